"""A saved voice displaces no other, and is named to nobody who lacks the server's key."""

import json

import pytest
from serving import serving
from tiny_moss import LM, RECORDING, home  # noqa: F401

import corevoice
from corevoice.cli import application
from corevoice.cli.model_choice import model_name
from corevoice.server.model_names import Names
from corevoice.server.settings import Settings
from corevoice.store import voices

OTHER_RECORDING = corevoice.Audio(RECORDING.samples[::-1], RECORDING.rate)


@pytest.fixture
def moss():
    yield corevoice.load(LM, "fp32", 1)
    for name in voices.names():
        voices.remove(name)


@pytest.mark.parametrize("again", ["Anna", "anna", "ANNA"])
def test_a_taken_name_is_replaced_only_by_force(moss, again):
    moss.save_voice("Anna", RECORDING)
    first = voices.load("Anna").digest()
    with pytest.raises(corevoice.InputError, match=r"'Anna' is saved already.*--force"):
        moss.save_voice(again, OTHER_RECORDING)
    assert voices.load("Anna").digest() == first

    moss.save_voice(again, OTHER_RECORDING, force=True)
    assert voices.names() == [again] and voices.load(again).digest() != first


def test_the_command_needs_force_too(moss, tmp_path):
    RECORDING.save(tmp_path / "me.wav")
    command = ["voices", "save", "me", "--model", str(LM), "--reference", str(tmp_path / "me.wav")]
    moss.save_voice("Me", OTHER_RECORDING)
    with pytest.raises(corevoice.InputError, match="saved already"):
        application()(command, standalone_mode=False)
    application()([*command, "--force"], standalone_mode=False)
    assert voices.names() == ["me"]


@pytest.mark.parametrize(
    "name", ["af_heart", "AF_Heart", "en_US-john-medium", "de_DE-thorsten-high", "piper", "kokoro"]
)
def test_a_built_in_name_is_refused(moss, name):
    with pytest.raises(corevoice.InputError, match="built-in"):
        moss.save_voice(name, RECORDING, force=True)
    assert voices.names() == []


def test_one_of_openais_names_is_taken_only_by_force(moss):
    with pytest.raises(corevoice.InputError, match="OpenAI"):
        moss.save_voice("alloy", RECORDING)
    assert Names(Settings()).tts("tts-1", "alloy").voice == "af_alloy"
    moss.save_voice("alloy", RECORDING, force=True)
    assert Names(Settings()).tts("tts-1", "alloy").spec.source == str(LM)


def test_a_stored_voice_with_a_built_in_name_needs_its_model_named(moss):
    moss.save_voice("mine", RECORDING)
    voices.path_of("mine").rename(voices.path_of("af_heart"))
    names = Names(Settings(models={"moss": str(LM)}))
    assert model_name(None, "af_heart") == names.tts(None, "af_heart").spec.source == "kokoro"
    assert [voice.model for voice in names.voices() if voice.name == "af_heart"] == ["kokoro"]
    assert names.tts("moss", "af_heart").spec.source == str(LM)
    assert len(moss.speak("Still here.", voice="af_heart", frames=3).samples)


def test_the_server_keeps_clones_behind_its_key_and_asks_before_replacing(moss, tmp_path):
    moss.save_voice("Anna", RECORDING)
    key = {"X-API-Key": "sesame"}
    with serving(api_key="sesame", tts_model="kokoro", models={"annas-model": str(LM)}) as server:
        for path in ("/v1/audio/voices", "/v1/audio/voices?legacy=true", "/v1/audio/voices?model=tts-1"):
            listed = server.http.get(path).text
            assert "af_heart" in listed and "anna" not in listed.lower()
        assert "anna" not in server.http.get("/v1/audio/models").text
        for model in ("annas-model", "annas"):
            assert server.http.get("/v1/audio/voices", params={"model": model}).status_code == 401
        assert "Anna" in server.http.get("/v1/audio/voices", headers=key).text
        assert "annas-model" in server.http.get("/v1/audio/models", headers=key).text

        RECORDING.save(tmp_path / "me.wav")
        for replace, status, left in [(False, 400, "Anna"), (True, 200, "anna")]:
            form = {"settings": json.dumps({"model": "annas-model", "name": "anna", "replace": replace})}
            files = {"reference": (tmp_path / "me.wav").read_bytes()}
            assert server.http.post("/studio/api/voices", data=form, files=files, headers=key).status_code == status
            assert voices.names() == [left]
