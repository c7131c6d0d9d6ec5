"""Whisper tiny and Silero against what their makers' code gives."""

from pathlib import Path

import numpy as np
import pytest
from cut_down_whisper import write_cut_down_whisper
from recordings import read_samples

import corevoice
from corevoice.asr.biasing import ContextBias
from corevoice.asr.options import Options
from corevoice.kernels import Engine
from corevoice.models.asr import DecodingOptions
from corevoice.models.encoder_decoder.alignment import token_times
from corevoice.models.encoder_decoder.model import Task
from corevoice.models.opening import open_model
from corevoice.models.silero import Silero, SileroStream

FOLDER = Path(__file__).with_name("whisper")
ORACLE = np.load(FOLDER / "oracle.npz")
LANGUAGES = {"speech": "en", "spanish": "es"}


@pytest.fixture(scope="module")
def asr():
    return corevoice.load("whisper-tiny", precision="fp32")


@pytest.fixture(scope="module", params=LANGUAGES)
def case(request, asr):
    samples = read_samples(FOLDER / f"{request.param}.flac")
    expected = {key.partition(".")[2]: ORACLE[key] for key in ORACLE if key.startswith(f"{request.param}.")}
    return samples, asr.encode(corevoice.Audio(samples, 16000)), Task(LANGUAGES[request.param]), expected


def test_each_stage(asr, case):
    samples, encoded, task, expected = case
    encoder = asr._model.encoder
    assert abs(encoder.features(samples, 3000)[ORACLE["mel_frames"]].T - expected["mel"]).max() < 2e-4
    assert abs(encoder(samples)[0][ORACLE["encoder_rows"]] - expected["encoder"]).max() < 1e-3
    assert asr._model.prompt(task) == expected["start_ids"].tolist()
    assert abs(encoded._audio.prefill(task).logits[ORACLE["logit_ids"]] - expected["first_logits"]).max() < 2e-4


def test_language_and_silence_probabilities(case):
    _, encoded, _, expected = case
    languages, no_speech = encoded._audio.detect_language()
    found = np.exp([languages[code] for code in expected["language_codes"]])
    assert abs(found - expected["language_probabilities"]).max() < 1e-4
    assert no_speech == pytest.approx(expected["greedy.no_speech"], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("greedy", {}),
        ("prompted", {"context": str(ORACLE["prompt"])}),
        ("beam", {"beam": 5}),
        ("translation", {"translate": True}),
    ],
)
def test_searches_give_the_same_tokens(case, name, options):
    _, encoded, _, expected = case
    decoded = encoded.decode(**options)
    assert decoded.tokens == [*expected[f"{name}.tokens"], 50257] and decoded.text == expected[f"{name}.text"]


@pytest.mark.parametrize(("name", "prompt"), [("greedy", ""), ("prompted", str(ORACLE["prompt"]))])
def test_mean_log_probability(asr, case, name, prompt):
    _, encoded, task, expected = case
    bias = ContextBias(asr._model, [], strength=1, prompt=prompt)
    hypothesis = encoded._audio.decode(DecodingOptions(task.language), bias)
    assert hypothesis.mean_logprob == pytest.approx(expected[f"{name}.mean_log_probability"], abs=1e-3)


def test_word_times(asr, case):
    samples, encoded, task, expected = case
    tokens = expected["greedy.tokens"].tolist()
    times = token_times(encoded._audio.cross_attention(task, tokens), len(samples) // 320 / 50)
    ends = np.cumsum([len(text) for text in asr._model.vocabulary.pieces(tokens)])
    after = np.searchsorted(ends, np.cumsum([len(word) for word in expected["words"]])) + 1
    missed = abs(times[after] - expected["word_times"][:, 1])
    assert np.median(missed) < 0.001 and missed.max() < 0.07


@pytest.mark.parametrize("precision", ["bf16", "selective_int8", "full_int8"])
def test_reduced_precision_gives_the_same_text(precision):
    decoded = corevoice.load("whisper-tiny", precision=precision).decode(FOLDER / "speech.flac")
    assert decoded.text == ORACLE["speech.greedy.text"]


def test_fp32_numbers_that_fit_16_bits_are_stored_so(asr):
    assert asr._model._specs["encoder"].part_group.bytes_per_row() == pytest.approx(2 * 7.6e6, rel=0.01)


@pytest.mark.parametrize("block", [100, 512, 1600, 10**6])
def test_silero_in_blocks_of_any_size(block):
    samples, detector = read_samples(FOLDER / "speech.flac"), SileroStream(Silero(Engine(2)))
    found = [detector.push(samples[first : first + block]) for first in range(0, len(samples), block)]
    assert (
        abs(np.concatenate([*found, detector.finish()]) - np.load(FOLDER / "silero.npz")["probabilities"]).max() < 2e-5
    )


def test_a_checkpoint_of_turbos_kind_knows_its_languages_but_does_not_translate(asr, tmp_path):
    model = open_model(write_cut_down_whisper(tmp_path), "fp32")
    assert model.languages == asr.languages and model.prompt(Task("de")) == asr._model.prompt(Task("de"))
    with pytest.raises(corevoice.InputError, match="cannot translate"):
        Options.checked(model, translate=True)
