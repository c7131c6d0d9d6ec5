"""With no model named: Parakeet for its languages and Whisper for the others, on their published weights."""

import asyncio
import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import recordings
import soxr
from browsing import own_store
from recordings import RATE, SHARED, needs_shared
from serving import free_port, serving
from short_speech import one_after_another, text_in, trimmed
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient

import corevoice
from corevoice import Audio
from corevoice.asr import recognizer
from corevoice.asr.language_id import best_guess
from corevoice.asr.written_language import written_language
from corevoice.eval.scoring import errors
from corevoice.models import catalogue
from corevoice.models.asr import DecodingOptions
from corevoice.models.inventory import DOWNLOAD_MB
from corevoice.models.parakeet.model import Model as Parakeet
from corevoice.store.home import model_folder

PARAKEET, WHISPER = catalogue.AUTO_MEMBERS
SPEECH = Path(__file__).parents[1] / "models/whisper/speech.flac"


@pytest.fixture(scope="module")
def auto():
    asr = corevoice.load_asr(threads=2)
    asr._model.members_for(DecodingOptions())
    return asr


@pytest.fixture
def passes(auto, monkeypatch):
    """The name of the model for each pass of an encoder."""
    names = []
    for model in auto._model.members_for(DecodingOptions()):
        method = "encode_batch" if model.name == PARAKEET else "encode"  # in which the other ends
        encode = getattr(model, method)

        def noted(*arguments, model=model, encode=encode, **keywords):
            names.append(model.name)
            return encode(*arguments, **keywords)

        monkeypatch.setattr(model, method, noted)
    return names


@pytest.fixture(scope="module")
def japanese(kokoro):
    audio = kokoro.speak("明日の天気を教えてください。", "jf_alpha")
    return soxr.resample(audio.samples, audio.rate, RATE)


def test_clear_english_costs_one_pass_of_parakeet(auto, passes, speech):
    result = auto.transcribe(Audio(speech, RATE), context="Atticus")
    assert passes == [PARAKEET] and {segment.language for segment in result.segments} == {"en"}
    assert result.text.startswith("Hey Atticus, turn on the kitchen lights") and result.text.endswith("tomorrow.")
    assert result.segments[0].support["Atticus"] > 0.3


def test_short_utterances_share_a_pass_which_changes_nothing(auto, passes, speech, monkeypatch):
    talk = Audio(np.tile(np.pad(speech[: 3 * RATE], (0, 3 * RATE)), 2), RATE)
    together = auto.transcribe(talk)
    assert together.text.count("kitchen") == 2 and passes == [PARAKEET]
    monkeypatch.setattr(Parakeet, "batch_seconds", 0.0)
    assert auto.transcribe(talk) == together and passes == [PARAKEET] * 3


def test_each_language_of_a_recording_gets_its_model_and_its_name(auto, speech, spanish, japanese):
    gap = np.zeros(RATE // 2, np.float32)
    result = auto.transcribe(Audio(np.concatenate([spanish, gap, japanese, gap, speech]), RATE))
    assert list(dict.fromkeys(segment.language for segment in result.segments)) == ["es", "ja", "en"]
    assert "天気" in text_in("ja", result) and "kitchen lights" in text_in("en", result)


def test_speech_segments_side_by_side_give_the_text_of_one_at_a_time(auto, speech, japanese, monkeypatch):
    """The passes that are made ahead guess the language from the speech before their batch, which here is wrong."""
    parts = [speech[: 3 * RATE], japanese, japanese, speech[: 3 * RATE]]
    talk = Audio(np.concatenate([np.pad(part, (0, 3 * RATE)) for part in parts]), RATE)
    monkeypatch.setattr(recognizer, "_LANE_SECONDS", 3.0)
    monkeypatch.setattr(Parakeet, "batch_seconds", 0.0)
    side_by_side = auto.transcribe(talk)
    languages = [language for language, _ in itertools.groupby(segment.language for segment in side_by_side.segments)]
    assert languages == ["en", "ja", "en"]
    assert corevoice.Recognizer(auto._model, give_way=lambda: None).transcribe(talk) == side_by_side


def test_whisper_is_asked_where_parakeet_writes_nothing(auto, speech, monkeypatch):
    monkeypatch.setattr("corevoice.models.parakeet.model.greedy_search", lambda *_: iter(()))
    assert "kitchen lights" in auto.transcribe(Audio(speech[: 3 * RATE], RATE)).text
    assert auto.transcribe(Audio(speech[: 3 * RATE], RATE), language="en").text == ""


def test_live_text_is_japanese_from_the_start(auto, japanese):
    updates = list(auto.stream(Audio(part, RATE) for part in np.array_split(japanese, 2)))
    assert updates[-1].final and "天気" in updates[-1].text and not any(update.text.isascii() for update in updates)


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ({"language": "de"}, PARAKEET),
        ({"language": "ja"}, WHISPER),
        ({"translate": True}, WHISPER),
        ({"beam": 2}, WHISPER),
    ],
)
def test_a_call_that_needs_one_model_gets_only_that(auto, options, model):
    assert [member.name for member in auto._model.members_for(DecodingOptions(**options))] == [model]


def test_what_is_said_of_the_members_is_true_of_their_files(auto):
    members = auto._model.members_for(DecodingOptions())
    for stated, model in zip([catalogue.AUTO_PREFERRED, catalogue.AUTO_GENERAL], members, strict=True):
        size = sum((model_folder(model.name) / file).stat().st_size for file in catalogue.ENTRIES[model.name].files)
        assert sorted(stated.languages) == sorted(model.languages)
        assert size / 1e6 == pytest.approx(DOWNLOAD_MB[model.name], abs=2)


@pytest.mark.parametrize(
    ("probabilities", "last", "expected"),
    [
        ({"el": 0.5, "en": 0.2, "ja": 0.3}, None, "en"),
        ({"ja": 0.6, "en": 0.3, "de": 0.1}, None, "en"),
        ({"ja": 0.6, "en": 0.3, "de": 0.1}, "ja", "ja"),
        ({"ja": 0.5, "zh": 0.4, "en": 0.1}, None, "ja"),
        ({"bs": 0.4, "hr": 0.35, "sl": 0.24, "en": 0.01}, None, "hr"),
    ],
)
def test_only_a_sure_guess_leaves_english_or_parakeet(probabilities, last, expected):
    scores = {language: np.log(probability) for language, probability in probabilities.items()}
    assert best_guess(scores, last, catalogue.AUTO_PREFERRED.languages).language == expected


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("What time is it in Paris?", "en"),
        ("Das Licht ist nicht an.", "de"),
        ("Nevím, co to je, ale už jsem to viděl.", "cs"),
        ("Neviem, čo to je, ale už som to videl.", "sk"),
        ("Я не знаю, що це таке.", "uk"),
        ("Ashita no tenki o oshiete kudasai, onegaishimasu, arigato gozaimasu sayonara.", None),
        ("1, 2, 3", None),
    ],
)
def test_the_language_of_a_text(text, language):
    assert written_language(text).language == language


@needs_shared
@pytest.mark.parametrize("name", ["fleurs-ja-1837", "fleurs-zh-1883"])
def test_real_speech_in_a_language_that_parakeet_lacks(auto, name):
    clip = recordings.clip(name)
    result = auto.transcribe(clip.path)
    assert result.language == clip.language and errors(clip.transcript, result.text, language=clip.language).rate < 0.5


@needs_shared
def test_two_of_parakeets_languages_with_no_gap_keep_their_names(auto):
    clips = [recordings.english()[1], recordings.clip("fleurs-fr-000")]
    result = auto.transcribe(one_after_another(trimmed(clips[0].samples), 0, trimmed(clips[1].samples)))
    for clip in clips:
        assert errors(clip.transcript, text_in(clip.language, result), language=clip.language).rate < 0.3


@needs_shared
def test_a_lone_alexa_stays_english(auto):
    for path in sorted((SHARED / "assistant/people/wake/alexa").iterdir())[:6]:
        result = auto.transcribe(path)
        assert (result.language, result.text.strip(".!")) == ("en", "Alexa"), path
    assert auto.transcribe(path, "en").text.isascii() and auto.transcribe(path, "ru").text.endswith("кса.")


def command(*arguments, folder, status=0):
    done = subprocess.run([sys.executable, "-m", "corevoice", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def test_offline_with_only_whisper(tmp_path, monkeypatch):
    with own_store(tmp_path, WHISPER):
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        [message] = command("transcribe", SPEECH, folder=tmp_path, status=1).stderr.splitlines()
        assert "2.5 GB" in message and "--model whisper-base" in message and f"models pull {PARAKEET}" in message
        assert "kitchen" in command("transcribe", SPEECH, "--translate", folder=tmp_path).stdout


def test_the_size_is_said_before_the_weights_are_asked_for(auto, tmp_path, monkeypatch):
    stored = model_folder(PARAKEET)
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("COREVOICE_SKIP_FIT_CHECK", "1")
    shutil.copytree(stored, model_folder(PARAKEET), ignore=shutil.ignore_patterns("*.safetensors"))
    *earlier, failure = command("transcribe", SPEECH, folder=tmp_path, status=1).stderr.splitlines()
    assert "2.5 GB of it to download" in " ".join(earlier) and "model.safetensors" in failure


def test_a_batch_that_whisper_base_began_goes_on_with_it_until_auto_is_named(auto, tmp_path):
    def batch(*flags):
        done = command("batch", "calls", "-o", "out", "--processes", "1", *flags, folder=tmp_path)
        return done.stderr

    (tmp_path / "calls").mkdir()
    for name in "ab":
        Audio(np.zeros(RATE, np.float32), RATE).save(tmp_path / f"calls/{name}.wav")
        told = batch("--model", WHISPER) if name == "a" else batch()
    assert "begun with whisper-base" in told and "1 to do" in told
    shutil.copy(SPEECH, tmp_path / "calls/c.flac")
    assert "3 to do" in batch("--model", "auto")
    assert json.loads((tmp_path / "out/c.json").read_text("utf-8"))["language"] == "en"
    assert "3 unchanged" in batch()


async def by_wyoming(port, samples, language):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        sound = AudioChunk(RATE, 2, 1, (samples * 32767).astype("<i2").tobytes())
        for message in (Transcribe(language=language), AudioStart(RATE, 2, 1), sound, AudioStop()):
            await client.write_event(message.event())
        while not Transcript.is_type((event := await client.read_event()).type):
            assert event.type != "error", event.data
        return Transcript.from_event(event)


def test_the_server_loads_each_model_when_a_request_needs_it(auto, speech, japanese, tmp_path):
    def loaded():
        return {model.name for model in server.service.pool.loaded()}

    Audio(japanese, RATE).save(tmp_path / "japanese.wav")
    port = free_port()
    with serving(asr_model=catalogue.DEFAULT_ASR, wyoming_port=port) as server:
        assert "kitchen" in asyncio.run(by_wyoming(port, speech[: 3 * RATE], "en")).text and loaded() == {PARAKEET}
        fields = {"model": "whisper-1", "response_format": "verbose_json"}
        files = {"file": (tmp_path / "japanese.wav").read_bytes()}
        answer = server.http.post("/v1/audio/transcriptions", files=files, data=fields).json()
        assert answer["language"] == "japanese" and "天気" in answer["text"] and loaded() == {PARAKEET, WHISPER}
        usable = server.http.get("/studio/api/usable").json()
        first = usable["recognizers"][0]
        assert (first["name"], usable["downloads"]["auto"]) == ("auto", []) and "ja" in first["languages"]
        server.service.pool.unload_idle(0)
