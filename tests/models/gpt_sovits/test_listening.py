"""HuBERT, BERT, the speaker model and their inputs, against the original's vectors."""

import wave

import numpy as np
import pytest
from gpt_sovits_vectors import PAIRS, find, from_pcm, recipe, tiny_pair, vectors, with_config, written

from corevoice._errors import InputError
from corevoice._reporting import no_progress
from corevoice.models.gpt_sovits import bert, speaker
from corevoice.models.gpt_sovits.features import at_model_rate, filterbank, sinc_resample
from corevoice.models.gpt_sovits.hubert import Hubert
from corevoice.models.gpt_sovits.sovits import Sovits
from corevoice.models.gpt_sovits.versions import detect

both_sets = pytest.mark.parametrize("name", ["tiny-a", "tiny-b"])


def close(actual, expected, tolerance=1e-3):
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


@both_sets
def test_resampling_and_the_filterbank(name):
    expected = vectors(f"{name}/shared")
    for rates in ((44100, 32000), (16000, 32000), (32000, 16000)):
        close(sinc_resample(from_pcm(expected["resample_in"]), *rates), expected["sinc_{}_{}".format(*rates)], 1e-4)
    close(filterbank(from_pcm(expected["pcm16k"])), expected["fbank"])


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44101, 48000, 192000])
def test_a_tone_survives_resampling_from_any_rate(rate):
    tone = sinc_resample(np.sin(np.arange(rate // 10 + 1) * 2000 / rate).astype(np.float32), rate, 32000)
    assert len(tone) == -(-(rate // 10 + 1) * 32000 // rate)
    close(tone[50:-50], np.sin(np.arange(len(tone)) / 16)[50:-50], 2e-3)


@pytest.mark.parametrize(("peak", "after"), [(0.5, 0.5), (1.5, 1), (4, 2)])
def test_a_loud_reference_is_at_most_halved(peak, after):
    assert at_model_rate(np.array([0, -peak], np.float32), 32000)[1] == -after


@both_sets
def test_hubert(name, folder, engine):
    expected = vectors(f"{name}/shared")
    hubert = Hubert(with_config(f"{name}/shared/hubert", folder / f"{name}-hubert"), engine, no_progress)
    close(hubert(from_pcm(expected["pcm16k"])), expected["hubert_out"])
    assert len(hubert(np.zeros(400, np.float32))) == 1
    with pytest.raises(InputError, match="too short"):
        hubert(np.zeros(399, np.float32))


@pytest.mark.parametrize("version", ["v2", "v1"])
def test_prompt_tokens_of_a_recording(version, folder, engine):
    name = PAIRS[version].split("/")[0]
    with wave.open(str(find(f"{name}/shared/ref.wav"))) as file:
        samples = from_pcm(np.frombuffer(file.readframes(file.getnframes()), np.int16))
    hubert = Hubert(with_config(f"{name}/shared/hubert", folder / f"{name}-hubert"), engine, no_progress)
    sources = tiny_pair(version, folder)
    tokens = Sovits(sources[1], detect(*sources)[1], engine, no_progress).prompt_tokens(hubert.of_prompt(samples))
    assert tokens.tolist() == np.load(find(f"{PAIRS[version]}/pipeline.npz"))["prompt_tokens"].tolist()


@both_sets
def test_bert_alone_and_in_batches(name, folder, engine, monkeypatch):
    expected = vectors(f"{name}/shared")
    model = bert.Bert(with_config(f"{name}/shared/bert", folder / f"{name}-bert"), engine, no_progress)
    sentence, other = (expected["bert_ids"], expected["bert_word2ph"]), ([101, 7, 102], [2])
    [alone] = model([sentence])
    close(alone, expected["bert_out"].T)
    monkeypatch.setattr(bert, "_ROWS_AT_A_TIME", 20)
    assert all(np.array_equal(found, alone) for found in model([other, sentence, other, sentence])[1::2])
    assert not any("layer.2." in name for name in model.components.shapes())
    with pytest.raises(InputError, match="1 tokens for 2 characters"):
        model([([101, 7, 102], [2, 2])])
    with pytest.raises(InputError, match="reads 510 characters"):
        model([([1] * 513, [1] * 511)])


@both_sets
def test_the_speaker_model(name, folder, engine, monkeypatch):
    expected = vectors(f"{name}/shared")
    model = speaker.SpeakerModel(written(folder / f"{name}.ckpt", recipe(f"{name}/shared/sv")), engine, no_progress)
    close(model(from_pcm(expected["pcm16k"])), expected["sv_out"])
    if name == "tiny-a":
        samples = np.tile(from_pcm(expected["pcm16k"]), 4)
        whole = model(samples)
        monkeypatch.setattr(speaker, "_WINDOW", 264)
        close(model(samples), whole, 1e-4)
