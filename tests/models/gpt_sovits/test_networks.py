"""The GPT model and SoVITS against the original's vectors, in every version."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from gpt_sovits_vectors import PAIRS, config, from_pcm, recipe, tiny_pair, vectors, written

from corevoice.errors import InputError
from corevoice.kernels import pad_axis
from corevoice.models.gpt_sovits.features import spectrogram
from corevoice.models.gpt_sovits.sampling import STOP, Sampling
from corevoice.models.gpt_sovits.sovits import Rendering, Sovits
from corevoice.models.gpt_sovits.t2s import Sentence, TextToSemantic
from corevoice.models.gpt_sovits.versions import detect
from corevoice.nn import vocoder
from corevoice.nn.sampling import penalised
from corevoice.reporting import no_progress

GREEDY = Sampling(top_k=1)
every_size = pytest.mark.parametrize("pair", [*PAIRS, "full-size"], indirect=True)
every_version = pytest.mark.parametrize("pair", PAIRS, indirect=True)


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def pair(request, made, folder, engine):
    name = getattr(request, "param", "v2ProPlus")
    if name not in made:
        expected = vectors(PAIRS.get(name, name))
        if name in PAIRS:
            sources = tiny_pair(name, folder)
        else:
            parts = ("t2s", "sovits")
            sources = [written(folder / p, recipe(f"{name}/{p}"), config(f"configs/{p}-v2ProPlus")) for p in parts]
        language, voice = detect(*sources)
        assert voice.version == (name if name in PAIRS else "v2ProPlus")
        t2s = TextToSemantic(sources[0], language, engine, no_progress)
        sovits = Sovits(sources[1], voice, engine, no_progress)
        made[name] = SimpleNamespace(t2s=t2s, sovits=sovits, source=sources[0], **expected)
    return made[name]


def close(actual, expected, tolerance):
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def sentence(pair, case, **changes):
    phones, bert = (getattr(pair, f"t2s_{case}_{part}") for part in ("phones", "bert"))
    return replace(Sentence(phones, bert.T, pair.t2s_prompt, GREEDY), **changes)


def traced(t2s, sentence):
    batch = t2s.start([sentence])
    return np.array([batch[0].logits for _ in t2s.steps(batch)]), batch[0]


@every_version
@pytest.mark.parametrize(("case", "ending"), [("stop", "stop"), ("early", "stop"), ("cap", "limit")])
def test_logits_tokens_and_ending(pair, case, ending):
    logits, row = traced(pair.t2s, sentence(pair, case))
    close(logits[:16], getattr(pair, f"t2s_{case}_logits"), 1e-3)
    assert (row.tokens, row.ending) == (getattr(pair, f"t2s_{case}_tokens").tolist(), ending)
    assert row.state is None


@every_version
def test_without_a_prompt_or_a_penalty(pair):
    logits, row = traced(pair.t2s, sentence(pair, "stop", prompt=()))
    close(logits[:4], pair.t2s_free_logits, 1e-3)
    assert row.tokens == pair.t2s_free_tokens.tolist()
    [row] = pair.t2s.generate([sentence(pair, "stop", sampling=Sampling(top_k=1, repetition_penalty=1))])
    assert row.tokens == pair.t2s_stop_tokens_no_penalty.tolist()


@pytest.mark.parametrize("pair", ["full-size"], indirect=True)
def test_tokens_at_full_size(pair):
    sampling = Sampling(top_k=1, max_tokens=30)
    logits, row = traced(pair.t2s, Sentence(pair.t2s_phones, pair.t2s_bert.T, pair.t2s_prompt, sampling))
    close(logits[:16], pair.t2s_logits, 1e-3)
    assert row.tokens == pair.t2s_tokens.tolist()


def test_a_seeded_sentence_is_the_same_alone_in_a_batch_and_joining_late(pair):
    cases = enumerate(["stop", "early", "cap", "cap"])
    sentences = [sentence(pair, case, sampling=Sampling(), seed=seed) for seed, case in cases]
    alone = [pair.t2s.generate([one])[0].tokens for one in sentences]
    assert alone[2] != alone[3]
    assert [row.tokens for row in pair.t2s.generate(sentences)] == alone
    batch = pair.t2s.start(sentences[:2])
    for step, _ in enumerate(pair.t2s.steps(batch)):
        if step == 5:
            batch += pair.t2s.start(sentences[2:])
    assert [row.tokens for row in batch] == alone


def test_no_features_are_zero_features_and_a_count_can_be_fixed(pair):
    given = sentence(pair, "early", sampling=Sampling(top_k=1, min_tokens=150, max_tokens=150))
    none, zeros = pair.t2s.generate([replace(given, bert=None), replace(given, bert=given.bert * 0)])
    assert none.tokens == zeros.tokens and len(none.tokens) == 150


@pytest.mark.parametrize(("storage", "least"), [("int8", 0.999), ("int4", 0.95)])
def test_quantised_logits_follow_the_exact_ones(pair, engine, storage, least):
    t2s = TextToSemantic(pair.source, pair.t2s.sizes, engine, no_progress, storage)
    [row] = t2s.start([sentence(pair, "stop")])
    assert least < np.corrcoef(row.logits, pair.t2s_stop_logits[0])[0, 1] < 1 - 1e-9


@every_version
def test_sampling_probabilities(pair):
    seen = np.isin(np.arange(STOP + 1), pair.sample_history)
    for (top_k, top_p, temperature, penalty), expected in zip(pair.sample_settings, pair.sample_probs, strict=True):
        scores = penalised(pair.sample_logits, seen, float(penalty))
        tokens, probabilities = Sampling(int(top_k), top_p, temperature).candidates(scores)
        np.testing.assert_allclose(np.bincount(tokens, probabilities, STOP + 1), expected, atol=1e-6)


def test_draws_follow_the_probabilities_and_a_leading_stop_ends_the_sentence():
    logits, seen, random = np.full(STOP + 1, -30, np.float32), np.zeros(STOP + 1, bool), np.random.default_rng(0)
    logits[[3, 7, STOP]] = np.log([0.5, 0.3, 0.2])
    draws = np.bincount([Sampling().choose(logits, seen, 11, random) for _ in range(2000)]) / 2000
    np.testing.assert_allclose(draws[[3, 7, STOP]], [0.5, 0.3, 0.2], atol=0.04)
    logits[STOP] = logits[3] + 0.01
    assert {Sampling().choose(logits, seen, 11, random) for _ in range(50)} == {STOP}
    assert {Sampling().choose(logits, seen, 10, random) for _ in range(50)} == {3, 7}


def speaker(pair, index):
    pcm, embedding = getattr(pair, f"ref{index}_pcm"), getattr(pair, f"ref{index}_sv", None)
    return pair.sovits.speaker_vector(spectrogram(from_pcm(pcm)), embedding)


@every_size
def test_the_reference(pair):
    assert pair.sovits.prompt_tokens(pair.ssl.T).tolist() == pair.ssl_codes.tolist()
    close(spectrogram(from_pcm(pair.ref0_pcm)), pair.ref0_spec.T, 1e-3)
    close(speaker(pair, 0), pair.ge, 1e-3)
    close(pair.sovits.style_encoder(pair.ref0_spec.T.copy()), pair.style, 1e-3)


@every_size
def test_each_stage_of_the_prior_and_the_flow(pair):
    pair.sovits.components.load("vits")
    prior = pair.sovits.prior
    frames = prior.encode_tokens(pair.codes)
    close(frames, pair.enc_ssl.T, 1e-3)
    text = prior.encode_text(pair.phones)
    close(text, pair.enc_text.T, 1e-3)
    frames = prior.join(frames, prior.remember(text), pair.ge)
    close(frames, pair.mrte.T, 1e-3)
    frames = prior.encode_joined(frames)
    close(frames, pair.enc2.T, 1e-3)
    mean, log_deviation = prior.distribution(frames)
    close(mean, pair.mean.T, 1e-3)
    close(log_deviation, pair.log_std.T, 1e-3)
    close(pair.sovits.flow(mean, pair.ge), pair.z.T, 1e-3)


@every_size
def test_waveforms(pair):
    def render(codes=pair.codes, phones=pair.phones, voice=pair.ge, noise_scale=0, **options):
        return pair.sovits.render(codes, phones, voice, noise_scale=noise_scale, **options)

    close(render(voice=speaker(pair, 0)), pair.wave, 1e-4)
    close(render(voice=(speaker(pair, 0) + speaker(pair, 1)) / 2), pair.wave_two_refs, 1e-4)
    close(render(speed=1.3), pair.wave_speed_1_3, 1e-4)
    close(render(speed=0.8), pair.wave_speed_0_8, 1e-4)
    close(render(pair.codes[:2], pair.phones[:3]), pair.wave_short, 1e-4)
    close(render(noise=pair.noise.T, noise_scale=0.5), pair.wave_noise, 1e-4)
    close(render(pair.codes[:10]), pair.stream_first, 1e-4)


def test_the_stages_can_make_the_originals_second_chunk(pair):
    pair.sovits.components.load("vits")
    prior, flow = pair.sovits.prior, pair.sovits.flow
    text = prior.remember(prior.encode_text(pair.phones))
    early, late = (
        prior.encode_joined(prior.join(prior.encode_tokens(pair.codes[:n]), text, pair.ge)) for n in (10, 20)
    )
    angles = np.arange(4)[:, None] * np.pi / 8
    late[16:20] = np.sin(angles) * late[16:20] + np.cos(angles) * early[16:]
    z = pad_axis(flow(prior.distribution(late[16:])[0], pair.ge))
    close(pair.sovits.generator.stream(pair.ge).push(z, last=True), pair.stream_second, 1e-4)


@pytest.mark.parametrize("pair", ["v2ProPlus", "v2"], indirect=True)  # the two sets of upsampling kernels
def test_the_decoder_gives_one_signal_however_it_is_cut(pair, monkeypatch):
    pair.sovits.components.load("vits")
    random, generator = np.random.default_rng(0), pair.sovits.generator
    z = pad_axis(random.standard_normal((90, pair.sovits.sizes.latent), np.float32))
    whole = generator.decoder(z, pad_axis(pair.ge[None]))
    monkeypatch.setattr(vocoder, "_WINDOW_FLOATS", 1 << 13)
    for cuts in ([], [1, 2, 2, 17, 40, 90], sorted(random.integers(0, 90, 12))):
        stream, chunks = generator.stream(pair.ge), np.split(z, cuts)
        close(np.concatenate([stream.push(chunk, chunk is chunks[-1]) for chunk in chunks]), whole, 2e-5)


@pytest.mark.parametrize("speed", [1, 0.8, 1.3])
@pytest.mark.parametrize("look_ahead", [0, 2])
def test_a_streamed_sentence_voices_each_token_once(pair, speed, look_ahead):
    tokens = np.random.default_rng(0).integers(0, 1024, 64)
    whole = pair.sovits.render(tokens, pair.phones, pair.ge, speed, noise=1)
    rendering = Rendering(pair.sovits, pair.phones, pair.ge, speed, noise=1, look_ahead=look_ahead)
    chunks = [rendering.push(chunk) for chunk in np.split(tokens, [0, 1, 16, 32, 48])] + [rendering.push([], True)]
    assert [len(chunk) > 0 for chunk in chunks] == [False, False, True, True, True, True, True]
    streamed = np.concatenate(chunks)
    assert len(streamed) == len(whole)
    # Frames that were settled early differ somewhat from the whole's, but far less than a frame out of place does.
    for part in np.array_split(np.arange(len(whole)), 4):
        assert np.std((streamed - whole)[part]) < 0.7 * np.std((np.roll(whole, 640) - whole)[part])


def test_a_stream_that_waits_for_every_token_is_the_whole(pair):
    rendering = Rendering(pair.sovits, pair.phones, pair.ge, noise=pair.noise.T, look_ahead=20)
    assert not len(rendering.push(pair.codes[:12]))
    close(rendering.push(pair.codes[12:], last=True), pair.wave_noise, 1e-4)
    with pytest.raises(InputError, match="has ended"):
        rendering.push([1])


def test_a_seed_fixes_the_noise(pair):
    first, again, other = (pair.sovits.render(pair.codes, pair.phones, pair.ge, noise=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.t2s.start([Sentence([])]), "Phones must be a list"),
        (lambda p: p.t2s.start([Sentence([732])]), "from 0 to 731"),
        (lambda p: p.t2s.start([Sentence([1], prompt=[-1])]), "Prompt tokens must"),
        (lambda p: p.t2s.start([Sentence([1] * 4001)]), "up to 4000"),
        (lambda p: p.t2s.start([Sentence([1], np.zeros((2, 1024)))]), r"must be \[1, 1024\]"),
        (lambda p: Sampling(top_k=0), "top_k"),
        (lambda p: Sampling(top_p=float("nan")), "top_p"),
        (lambda p: Sampling(repetition_penalty=0), "repetition_penalty"),
        (lambda p: p.sovits.render([], [1], p.ge), "Semantic tokens"),
        (lambda p: p.sovits.render([1024], [1], p.ge), "from 0 to 1023"),
        (lambda p: p.sovits.render([1], [1], p.ge, speed=0), "Speed"),
        (lambda p: p.sovits.render([1], [1], p.ge[1:]), "another model"),
        (lambda p: p.sovits.render([1], [1], p.ge, noise=np.zeros((1, 24))), "The noise must"),
        (lambda p: p.sovits.speaker_vector(p.ref0_spec.T), "needs the speaker model"),
        (lambda p: spectrogram(np.zeros(700, np.float32)), "too short"),
    ],
)
def test_refusals(pair, call, message):
    with pytest.raises(InputError, match=message):
        call(pair)
