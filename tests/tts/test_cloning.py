"""Speaking through a model that reads text itself: streams, batches, kept and saved voices, and runs that go wrong."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from measures import decoded, ebur128
from safetensors.numpy import load_file, save_file
from tiny_moss import CODEC, EXPECTED, LM, PLAIN, RECORDING, home  # noqa: F401

import corevoice
from corevoice.audio.loudness import StreamNormaliser
from corevoice.models.opening import open_model
from corevoice.store import sources, voices
from corevoice.text.excerpts import opening_of
from corevoice.tts.trimming import ChunkTrimmer

PARAGRAPHS = [f"This is paragraph number {number}, which is long enough to be a passage alone." for number in range(6)]
LONG = "\n\n".join(PARAGRAPHS)
SHORT = {"frames": 6, "loudness": None}


@pytest.fixture(scope="module")
def model():
    return open_model(LM, "fp32", 1)  # its codec lies beside it


@pytest.fixture(scope="module")
def moss(model):
    return corevoice.Synthesizer(model)


def joined(chunks):
    return np.concatenate([chunk.samples for chunk in chunks])


def test_a_transcript_that_is_not_used_leaves_a_book_up_to_date(moss):
    plain = moss.pipeline(reference=RECORDING)
    assert moss.pipeline(reference=RECORDING, reference_text="Some words.").identity == plain.identity


def test_a_stream_comes_as_frames_complete_and_equals_one_pass(moss):
    chunks = list(moss.stream(PLAIN, temperature=0, loudness=None))
    assert [len(chunk.samples) // 1920 for chunk in chunks] == [1, 4, 8, 16, 1]
    assert np.array_equal(joined(chunks), moss.render(PLAIN, temperature=0).samples)


def test_a_normalised_stream_reaches_its_loudness(moss):
    samples = joined(moss.stream(PLAIN, frames=60, loudness=-20))
    assert len(samples) == 60 * 1920
    assert ebur128(samples, 24000) == pytest.approx(-20, abs=1)


def test_the_seed_decides_the_draws(moss):
    first, again, other = (moss.speak(PLAIN, reference=RECORDING, seed=seed).samples for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_batches_and_streams_change_nothing(moss, model):
    def passes(**options):
        model.runtime.timings.clear()
        return moss.speak(LONG, **SHORT, **options).samples, model.runtime.timings.stages["language model"].calls

    (alone, many), (batched, few) = passes(batch=1), passes()
    assert few == many / 2  # the first segment, then four, then one
    assert len(alone) == 6 * 6 * 1920 + 5 * round(0.65 * 24000)
    for samples in (batched, joined(moss.stream(LONG, **SHORT)), joined(moss.stream(iter(LONG), **SHORT))):
        assert np.array_equal(samples, alone)


def test_the_first_segment_is_the_reference_of_the_rest(moss, model, monkeypatch):
    prompter, seen = model.network.prompter, []
    monkeypatch.setattr(model.network, "prompter", lambda *given: seen.append(given[1]) or prompter(*given))
    samples, codec = moss.speak(LONG, **SHORT).samples, model.network.codec
    assert [len(references) for references in seen] == [0, 1, 1, 1, 1, 1]
    for (codes,) in seen[1:]:
        assert np.array_equal(codec.decode(codes, codec.decoder.state()), samples[: 6 * 1920])


def test_arriving_text_is_not_waited_for(moss):
    more = threading.Event()

    def text():
        yield f"{PARAGRAPHS[0]} And then "
        more.wait(60)

    stream = moss.stream(text(), **SHORT)
    assert len(next(stream).samples)
    stream.close()
    more.set()


def test_closing_a_stream_stops_it_within_a_segment(moss, model):
    model.runtime.timings.clear()
    stream = moss.stream(PLAIN, frames=2000)
    next(stream)
    stream.close()
    assert model.runtime.timings.stages["language model"].calls < 200


def test_a_resumed_book_keeps_its_voice(moss, tmp_path):
    book = tmp_path / "book.md"
    book.write_text("".join(f"# Part {number}\n\n{text}\n\n" for number, text in enumerate(PARAGRAPHS[:3])))

    def chapters(name, **options):
        moss.save(book, tmp_path / name, per_chapter=True, format="wav", frames=6, **options)
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("*.wav"))]

    def interrupt(task, done, total):
        if task.startswith("Chapter 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        chapters("resumed", progress=interrupt)
    (first,) = (tmp_path / "resumed").glob("*.wav")
    written = first.stat().st_mtime_ns
    resumed = chapters("resumed")
    straight = chapters("straight")
    assert resumed == straight
    assert first.stat().st_mtime_ns == written
    next((tmp_path / "resumed").glob(".corevoice/*.voice")).write_bytes(b"damaged")
    assert chapters("resumed") == straight


def test_a_run_that_hits_the_limit_is_never_passed_off(moss, tmp_path, caplog):
    cut = {"temperature": 0, "max_tokens": 36}
    for call in (moss.speak, lambda text, **cut: list(moss.stream(text, **cut))):
        with pytest.raises(corevoice.Error, match="limit of 36 tokens"):
            call(PLAIN, **cut)
    with pytest.raises(corevoice.Error, match="limit of 36 tokens"):
        moss.save(PLAIN, tmp_path / "out.wav", **cut)
    assert list(tmp_path.iterdir()) == []
    np.testing.assert_allclose(moss.render(PLAIN, **cut).samples, EXPECTED["plain_wav"][: 4 * 1920], atol=1e-5)
    assert "limit of 36 tokens" in caplog.text
    assert len(moss.render(PLAIN, max_tokens=1).samples) == 0


def test_a_run_that_goes_on_in_silence_is_stopped(tmp_path, monkeypatch):
    tensors = {name: array for path in CODEC.glob("*.safetensors") for name, array in load_file(path).items()}
    tensors["decoder.6.output_proj.weight"] *= 1e-4
    save_file(tensors, tmp_path / "model.safetensors")
    shutil.copy(CODEC / "config.json", tmp_path)
    model = open_model(LM, "fp32", 1, codec=tmp_path)
    quiet = corevoice.Synthesizer(model)
    with pytest.raises(corevoice.Error, match="only silence"):
        quiet.speak(PLAIN, temperature=0)
    monkeypatch.setattr(model.network.lm, "text_logits", lambda hidden, ids: np.float32([[99, 0]]))  # never stops
    for text, most_steps in [(PLAIN, 100), (f"{PLAIN} [pause 5s]", 170)]:
        model.runtime.timings.clear()
        with pytest.raises(corevoice.Error, match="went on in silence"):
            quiet.speak(text)
        assert most_steps - 20 < model.runtime.timings.stages["language model"].calls < most_steps


def test_a_saved_voice_needs_no_encoder_and_outlives_its_model(moss):
    moss.save_voice("mine", reference=RECORDING)
    sources.remove(str(LM))
    sources.remove(str(CODEC))
    model = open_model(LM, "fp32", 1)
    fresh = corevoice.Synthesizer(model)
    assert "mine" in fresh.voices
    spoken = fresh.speak(PLAIN, voice="mine", **SHORT).samples
    assert not hasattr(model.network._encoding.part_group, "file")
    assert np.array_equal(spoken, moss.speak(PLAIN, reference=RECORDING, **SHORT).samples)


def test_a_voice_of_format_1_is_still_read(moss):
    voices.save("old", voices.SavedVoice.read(Path(__file__).parent / "format-1.voice"))
    cloned = moss.render("A jumps quick the quick.", "old", language="English", duration=1.6, temperature=0)
    np.testing.assert_allclose(cloned.samples, EXPECTED["clone_wav"], atol=1e-5)


def test_unfit_voices_are_refused(moss):
    stored, codes = (Path(__file__).parent / "format-1.voice").read_bytes(), {"codes": EXPECTED["ref_codes"]}
    voices.save("alien", voices.SavedVoice("other", codes, {}, "another-model"))
    voices.save("foreign", voices.SavedVoice("moss_tts", codes, {"codec": "0"}))
    voices.path_of("newer").write_bytes(stored.replace(b'version\\": 1', b'version\\": 2'))
    for name, message in [("alien", "another-model"), ("foreign", "another codec"), ("newer", "newer corevoice")]:
        with pytest.raises(corevoice.InputError, match=message):
            moss.speak(PLAIN, voice=name)
    random = np.random.default_rng(0)
    for place in random.integers(0, len(stored), 100):
        voices.path_of("hurt").write_bytes(stored[:place] + bytes([stored[place] ^ 1]) + stored[place + 1 :])
        try:
            assert np.array_equal(voices.load("hurt").arrays["codes"], codes["codes"])
        except corevoice.InputError as error:
            assert "hurt.voice" in str(error)
    with pytest.raises(corevoice.InputError, match="name"):
        moss.save_voice("../up", RECORDING)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"voice": "nobody"}, "Unknown voice"),
        ({"voice": "mine", "reference": RECORDING}, "Give one"),
        ({"reference": "missing.wav"}, "missing.wav"),
        ({"reference": corevoice.Audio(np.ones(100), 24000)}, "shorter than"),
        ({"reference": corevoice.Audio(np.zeros(9000), 24000)}, "only silence"),
        ({"reference": RECORDING, "max_reference_seconds": 0.5}, "limit of 0.5 s"),
        ({"continuation": RECORDING}, "continuation_text"),
        ({"language": "Klingon"}, "Unknown language"),
        ({"lexicon": {"a": "b"}}, "no lexicon"),
        ({"temprature": 1}, "Did you mean 'temperature'"),
        ({"temperature": float("nan")}, "temperature"),
        ({"max_tokens": 1.5}, "whole number"),
        ({"instruction": "word " * 1999}, "positions"),
    ],
)
def test_bad_options_are_refused(moss, options, message):
    with pytest.raises(corevoice.InputError, match=message):
        moss.speak(PLAIN, **options)


def test_no_words_and_captions_are_refused(moss, tmp_path):
    with pytest.raises(corevoice.InputError, match="nothing to say"):
        moss.speak("... !")
    with pytest.raises(corevoice.InputError, match="no captions"):
        moss.save(PLAIN, tmp_path / "out.wav", captions="srt")


def test_trimming_does_not_depend_on_the_chunks():
    random = np.random.default_rng(0)
    speech, gap = random.normal(0, 0.1, 2400).astype(np.float32), np.zeros(12000, np.float32)
    samples = np.concatenate([gap, speech, gap, speech, gap])
    for count in (0, 3, 40):
        trimmer, chunks = ChunkTrimmer(24000), np.split(samples, np.sort(random.integers(0, len(samples), count)))
        trimmed = np.concatenate([trimmer.push(chunk, chunk is chunks[-1]) for chunk in chunks])
        assert np.array_equal(trimmed, samples[12000 - 960 : -12000 + 1440])


def test_the_gain_of_a_stream_never_steps():
    tone = (np.sin(np.arange(48000) * 0.1 + 0.05) * np.geomspace(0.01, 0.3, 48000)).astype(np.float32)
    normaliser, edges = StreamNormaliser(24000, -16), [0, 1920, 9600, 24000, 40000, 48000]
    normalised = np.concatenate([normaliser.push(tone[a:b], b == 48000) for a, b in itertools.pairwise(edges)])
    is_clear = np.abs(tone) > 1e-4
    assert np.abs(np.diff(np.log(normalised[is_clear] / tone[is_clear]))).max() < 0.02


def test_the_commands(tmp_path):
    def run(*arguments, status=0):
        environment = os.environ | {"COREVOICE_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-m", "corevoice", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
        assert done.returncode == status, done.stderr
        return done.stdout

    RECORDING.save(tmp_path / "me.wav", rate=16000)
    run("voices", "save", "me", "--model", LM, "--codec", CODEC, "--reference", "me.wav")
    assert json.loads(run("voices", "--model", LM, "--json")) == [{"name": "me", "language": "any"}]
    run("say", "--voice", "me", "--text", PLAIN, "--mode", "full_int8", "--option", "frames=10", "--output", "out.wav")
    assert len(decoded(tmp_path / "out.wav")[0]) == 10 * 1920
    run("say", PLAIN, "--model", LM, "--max-tokens", "5", "-o", "cut.wav", status=1)
    assert json.loads(run("phonemes", "Wait... what?!", "--model", LM, "--json"))["spoken"] == "Wait。what？！"
    run("voices", "rm", "me")
    assert list((tmp_path / "home" / "voices").iterdir()) == []


def test_a_quotation_needs_no_spaces():
    assert opening_of("好" * 50) == "好" * 39 + "…"
    assert opening_of("word " * 20) == "word " * 7 + "word…" and opening_of("So\nshort") == "So short"
