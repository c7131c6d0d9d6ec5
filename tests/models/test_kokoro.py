"""Kokoro against its published graph, and the rules of one pass."""

import json
import shutil

import numpy as np
import pytest
from measures import VECTOR_TARGETS, band_distance, snr
from oracles import KokoroOracle, kokoro_stage_pairs

import corevoice
from corevoice.models import catalogue
from corevoice.models.kokoro import PUBLISHED, silence
from corevoice.models.kokoro.voices import PublishedVoices, parse_blend
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS
from corevoice.tts.trimming import speech_span

PHONEMES = "ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ, ænd ɹˈʌnz."


@pytest.fixture(scope="module")
def oracle(published):
    return KokoroOracle(published("kokoro")[0])


@pytest.fixture(scope="module")
def reference(oracle):
    return oracle(PHONEMES, "af_heart")


@pytest.mark.parametrize("instruction_set", VECTOR_TARGETS)
def test_every_stage_matches_the_graph(reference, instruction_set, monkeypatch):
    monkeypatch.setenv("COREVOICE_ISA", instruction_set)
    model = corevoice.load("kokoro", "fp32")._model
    assert model.runtime.engine.instruction_set == instruction_set
    pairs = kokoro_stage_pairs(model._network, reference, PHONEMES, "af_heart")
    levels = {stage: snr(ours, theirs) for stage, ours, theirs in pairs}
    assert min(levels.values()) > 60, levels


@pytest.mark.parametrize(
    ("phonemes", "voice", "speed"),
    [(PHONEMES, "af_heart", 1), (PHONEMES, "bm_george", 1.3), ("ɡˈʊd ˈivnɪŋ.", "am_adam", 0.8), ("ˈA", "af_sky", 1)],
)
def test_a_whole_pass_matches_the_graph(kokoro, oracle, phonemes, voice, speed):
    ours, theirs = kokoro.render(phonemes, voice, speed).samples, oracle(phonemes, voice, speed)["waveform"]
    assert len(ours) == len(theirs)
    assert band_distance(ours, theirs) <= 1.0


@pytest.mark.parametrize("voice", ["af_heart", "am_onyx", "bf_lily"])
def test_acoustic_int16_keeps_the_timing_and_nearly_the_waveform_of_fp32(voice):
    exact, rounded = (corevoice.load("kokoro", mode).render(PHONEMES, voice) for mode in ("fp32", "acoustic_int16"))
    assert 40 < snr(rounded.samples, exact.samples) < 100
    assert band_distance(rounded.samples, exact.samples) < 0.05


@pytest.mark.parametrize("voice", ["af_heart", "am_onyx"])
def test_an_int8_generator_stays_near_fp32(voice):
    exact = corevoice.load("kokoro", "fp32").render(PHONEMES, voice).samples
    rounded = corevoice.load("kokoro", "generator=int8").render(PHONEMES, voice).samples
    assert 18 < snr(rounded, exact) < 40 and band_distance(rounded, exact) < 0.4


@pytest.mark.parametrize("voice", ["af_heart", "bf_emma"])
def test_only_speaking_below_fp32_skips_silence_and_the_speech_hardly_changes(voice):
    def passes(tts):
        network = tts.pipeline(voice=voice).voice.network
        return (network("hˈʌʃ nˈW, plˈiz.", 1.0, is_trimmed).samples for is_trimmed in (False, True))

    assert np.array_equal(*passes(corevoice.load("kokoro", "fp32")))
    whole, skipped = passes(corevoice.load("kokoro", "acoustic_int16"))
    assert np.mean(whole == 0) < 0.01 and np.mean(skipped == 0) > 0.25
    start, end = speech_span(whole, 24000)
    assert speech_span(skipped, 24000) == pytest.approx((start, end), abs=120)
    assert band_distance(skipped[start:end], whole[start:end]) < 0.35


def test_speech_that_was_taken_for_silence_is_rendered_after_all(monkeypatch):
    network = corevoice.load("kokoro", "acoustic_int16").pipeline().voice.network
    monkeypatch.setattr(silence, "_QUIET_ENERGY", 8.0)
    assert np.array_equal(network(PHONEMES, 1.0, True).samples, network(PHONEMES, 1.0, False).samples)


def test_every_stage_in_int16_stays_near_the_graph(reference):
    pairs = kokoro_stage_pairs(corevoice.load("kokoro", "int16")._model._network, reference, PHONEMES, "af_heart")
    levels = {stage: snr(ours, theirs) for stage, ours, theirs in pairs}
    assert min(levels.values()) > 45, levels


@pytest.mark.parametrize(
    ("precision", "message"),
    [("full_int8", "Choose auto, fp32, int16, acoustic_int16"), ("generator=bf16", "takes fp32, int16 or int8")],
)
def test_a_precision_that_it_lacks_is_refused_with_those_that_it_has(precision, message):
    with pytest.raises(corevoice.InputError, match=message):
        corevoice.load("kokoro", precision)


def test_thread_count_changes_no_bit():
    """On five threads, the two paragraphs are rendered side by side."""
    one, five = (corevoice.load("kokoro", "auto", threads).speak("Hello.\n\nYes, world.") for threads in (1, 5))
    assert np.array_equal(one.samples, five.samples) and one.words == five.words


def test_the_symbol_table_is_the_published_one():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(
        catalogue.ENTRIES["kokoro"].repository, "tokenizer.json", revision=catalogue.ENTRIES["kokoro"].revision
    )
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        assert json.load(file)["model"]["vocab"] == SYMBOL_IDS | {"$": 0}


def test_a_pass_takes_510_symbols_and_no_more(kokoro):
    long = "ðə lˈæmp ɪz ˈɑn ænd " * 30
    assert kokoro.render(long[:510], speed=4).duration > 5
    with pytest.raises(corevoice.Error, match="510 phonemes, not 511"):
        kokoro.render(long[:511])


@pytest.mark.parametrize(("phonemes", "message"), [("gʊd", "ɡ"), ("h3lO", "'3'"), ("", "nothing"), (None, "nothing")])
def test_no_symbol_is_skipped(kokoro, phonemes, message):
    with pytest.raises(corevoice.Error, match=message):
        kokoro.render(phonemes)


def test_all_54_voices_are_stored_and_differ(kokoro):
    assert kokoro.voices == list(PUBLISHED)
    assert len({PublishedVoices().table(name).tobytes() for name in kokoro.voices}) == 54
    assert sum(name[0] in "ab" for name in kokoro.voices) == 28


@pytest.mark.parametrize(
    ("blend", "shares"),
    [
        ("af_bella(2)+af_sky(1)", {"af_bella": 2 / 3, "af_sky": 1 / 3}),
        (" AF_Bella + af_sky ( .5 )", {"af_bella": 2 / 3, "af_sky": 1 / 3}),
        ("af_sky+af_sky+am_adam(0)", {"af_sky": 1}),
    ],
)
def test_blends(blend, shares):
    assert parse_blend(blend, PUBLISHED) == pytest.approx(shares)


@pytest.mark.parametrize("blend", ["", "af_sky+", "af_sky(-1)", "af_sky(0)", "af_sky(nan)", "af_sky(2", "../af_sky"])
def test_bad_blends_are_refused(blend):
    with pytest.raises(corevoice.InputError):
        parse_blend(blend, PUBLISHED)


def test_a_blend_is_the_weighted_mean_of_its_voices(kokoro, tmp_path):
    table = PublishedVoices().table
    (0.75 * table("af_bella") + 0.25 * table("af_sky")).tofile(tmp_path / "mine.bin")
    own = corevoice.load("kokoro", voices=tmp_path)
    assert own.voices == ["mine"]
    assert np.array_equal(own.render("həlˈO.").samples, kokoro.render("həlˈO.", "af_bella(3)+af_sky").samples)


def test_voices_in_an_archive_as_kokoro_onnx_keeps_them(kokoro, tmp_path):
    with (tmp_path / "voices-v1.0.bin").open("wb") as file:
        np.savez(file, bf_emma=PublishedVoices().table("bf_emma")[:, None])
    own = corevoice.load("kokoro", voices=tmp_path)
    assert np.array_equal(own.render("həlˈQ.", "bf_emma").samples, kokoro.render("həlˈQ.", "bf_emma").samples)


@pytest.mark.parametrize(("data", "message"), [(b"<html>", "6 bytes"), (b"\xff" * 522240, "NaN")], ids=["page", "nan"])
def test_a_bad_voice_file_is_named(tmp_path, data, message):
    (tmp_path / "bad.bin").write_bytes(data)
    with pytest.raises(corevoice.InputError, match=f"bad.bin.*{message}"):
        corevoice.load("kokoro", voices=tmp_path)


def test_a_folder_of_the_users_needs_no_network(kokoro, published, tmp_path, monkeypatch):
    folder = tmp_path / "mine" / "voices"
    folder.mkdir(parents=True)
    (folder.parent / "model.onnx").symlink_to(published("kokoro")[0])
    PublishedVoices().table("af_heart").tofile(folder / "af_heart.bin")
    expected = kokoro.render("həlˈO.").samples
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path / "home"))
    assert np.array_equal(corevoice.load(folder.parent).render("həlˈO.").samples, expected)
    assert not (tmp_path / "home" / "models").exists()
    shutil.rmtree(tmp_path / "home")


def test_another_graph_is_refused_by_its_first_missing_tensor(published, tmp_path, monkeypatch):
    (tmp_path / "model.onnx").symlink_to(published("en_US-ljspeech-medium")[0])
    PublishedVoices().table("af_heart").tofile(tmp_path / "af_heart.bin")
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path / "home"))
    with pytest.raises(corevoice.InputError, match=r"no tensor encoder\.bert\.embeddings"):
        corevoice.load(tmp_path)
    assert not list((tmp_path / "home" / "prepared").iterdir())


def test_a_release_with_other_symbols_is_refused(published, tmp_path, monkeypatch):
    (tmp_path / "model.onnx").symlink_to(published("kokoro")[0])
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": {"vocab": SYMBOL_IDS | {"A": 7}}}))
    PublishedVoices().table("af_heart").tofile(tmp_path / "af_heart.bin")
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path / "home"))
    with pytest.raises(corevoice.InputError, match=r"symbols of Kokoro v1\.0"):
        corevoice.load(tmp_path)
