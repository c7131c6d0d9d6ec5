"""Parakeet TDT against transformers, on small checkpoints of random weights. parakeet_oracle.py made the records."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from measures import snr
from recordings import read_samples
from safetensors.numpy import save_file
from tiny_parakeet import BLANK, CONFIGS, LENGTHS, PIECES, random_tensor
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import corevoice
from corevoice import Audio, InputError
from corevoice.asr.options import Options
from corevoice.asr.pipeline import ASRPipeline
from corevoice.asr.vad import Vad
from corevoice.models import catalogue
from corevoice.models.opening import open_model
from corevoice.models.parakeet.decoding import greedy_steps

HERE = Path(__file__).parent
ORACLE = np.load(HERE / "tiny/parakeet.npz")
SPEECH = read_samples(HERE / "whisper/speech.flac")


def write_checkpoint(folder, config):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    extractor = {"feature_size": config["encoder_config"]["num_mel_bins"], "n_fft": 512}
    (folder / "processor_config.json").write_text(json.dumps({"feature_extractor": extractor}))

    vocabulary = {piece: token for token, piece in enumerate(PIECES)}
    merges = [tuple(piece) for piece in PIECES if len(piece) == 2]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(["<unk>", "<blank>"])
    tokenizer.add_tokens(list("0123456789"))  # as the published one does
    tokenizer.save(str(folder / "tokenizer.json"))

    save_file({}, folder / "model.safetensors")
    shapes = open_model(folder, "fp32").components[0].shapes()
    tensors = {name: random_tensor(name, shape) for name, shape in shapes.items()}
    tensors["encoder.layers.0.conv.norm.num_batches_tracked"] = np.array(0)
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREVOICE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("parakeet")
    return {name: write_checkpoint(root / name, config) for name, config in CONFIGS.items()}


@pytest.fixture(scope="module")
def recognizers(folders):
    return {name: corevoice.load(folder, precision="fp32") for name, folder in folders.items()}


@pytest.fixture(scope="module")
def asr(recognizers):
    return recognizers["like-v3"]


def clip_of(name):
    return np.resize(SPEECH[8000:], LENGTHS[name])


def check_stages(stages, key):
    for stage, rows in stages.items():
        expected = ORACLE[f"{key}.{stage}"]
        kept = np.linspace(0, len(rows) - 1, len(expected)).round().astype(int)
        assert snr(np.array(rows)[kept], expected) > 80, stage


@pytest.mark.parametrize("clip", ["long", "short", "blip"])  # the longest first, so that the others reuse its positions
@pytest.mark.parametrize("name", CONFIGS)
def test_each_stage_of_the_encoder(recognizers, name, clip):
    network = recognizers[name]._model.network
    encoder = network.encoder
    features = network.features(clip_of(clip))
    subsampled = encoder.subsampling(features)
    scaled = subsampled * np.float32(encoder.input_scale)
    stages = {
        "features": features,
        "subsampling": subsampled,
        "first_block": encoder.blocks[0](scaled, [slice(0, len(scaled))]),
        "encoder": encoder([features])[0],
        "projected": network.encode([clip_of(clip)])[0],
    }
    check_stages(stages, f"{name}.{clip}")


@pytest.mark.parametrize("clip", LENGTHS)
@pytest.mark.parametrize("name", CONFIGS)
def test_each_step_of_the_search(recognizers, name, clip):
    model = recognizers[name]._model
    frames = model.network.encode([clip_of(clip)])[0]
    places = [step.place for step in greedy_steps(model.network, frames)]
    predictions = [place.history.prediction for place in places]
    logits = [model.network.joint(frames[place.frame], place.history.prediction) for place in places]
    stages = {"predictor": [each.output[0] for each in predictions], "joint": list(map(np.concatenate, logits))}
    check_stages(stages, f"{name}.{clip}")

    tokens, durations = ORACLE[f"{name}.{clip}.tokens"], ORACLE[f"{name}.{clip}.durations"]
    assert [place.frame for place in places] == [0, *np.cumsum(durations)[:-1]]
    assert recognizers[name].decode(Audio(clip_of(clip), 16000)).tokens == tokens[tokens != BLANK].tolist()


def test_a_clip_gives_the_same_bits_after_a_longer_one(folders):
    network = corevoice.load(folders["like-v3"], "full_int8")._model.network
    alone = network.encode([clip_of("short")])[0]
    network.encode([clip_of("long")])
    assert np.array_equal(network.encode([clip_of("short")])[0], alone)


@pytest.mark.parametrize("precision", ["fp32", "full_int8", "auto"])
def test_a_clip_gives_the_same_bits_in_a_batch(folders, precision):
    network = corevoice.load(folders["like-v3"], precision)._model.network
    batch = [clip_of("short"), clip_of("long"), clip_of("short")[:400]]
    for samples, together in zip(batch, network.encode(batch), strict=True):
        assert np.array_equal(together, network.encode([samples])[0])


@pytest.mark.parametrize(("precision", "decibels"), [("bf16", 35), ("auto", 30), ("encoder=int4,lm=int4", 12)])
def test_reduced_precision_stays_near(folders, asr, precision, decibels):
    reduced = corevoice.load(folders["like-v3"], precision)._model.network.encode([clip_of("short")])[0]
    assert decibels < snr(reduced, asr._model.network.encode([clip_of("short")])[0]) < 80


@pytest.mark.parametrize("samples", [0, 1, 319, 320])
def test_a_clip_too_short_for_two_frames(asr, samples):
    frames = asr._model.encode(SPEECH[8000:][:samples])._frames
    assert len(frames) == 1 and np.isfinite(frames).all()


def test_digits_are_text_and_letters_that_it_lacks_are_no_context(asr):
    model = asr._model
    assert model.detokenize([*model.tokenize("A 1990", first=True), BLANK, 0]) == "A 1990"
    assert model.tokenize("東京", first=False) == []
    assert asr.encode(Audio(SPEECH, 16000)).support("東京") == 0


def test_the_language_is_the_one_given_and_otherwise_unknown(asr):
    unknown = asr.transcribe(Audio(SPEECH, 16000), detect_speech=False)
    assert unknown.segments and {segment.language for segment in unknown.segments} == {None}
    assert unknown.language is None and unknown.as_dict()["language"] is None
    given = asr.transcribe(Audio(SPEECH, 16000), "English", detect_speech=False)
    assert given.text == unknown.text
    assert given.language == "en" and {segment.language for segment in given.segments} == {"en"}


def changed(folder, tmp_path, file, change):
    copy = shutil.copytree(folder, tmp_path / "changed")
    values = json.loads((copy / file).read_bytes())
    change(values)
    (copy / file).write_text(json.dumps(values))
    return copy


def test_the_vocabulary_of_v3_has_25_languages_and_no_other(folders, tmp_path):
    model = open_model(changed(folders["like-v3"], tmp_path, "config.json", lambda it: it.update(vocab_size=8193)))
    assert len(model.languages) == 25 and Options.checked(model, "Ukrainian").language == "uk"
    with pytest.raises(InputError, match="Japanese is not among the model's languages"):
        Options.checked(model, "ja")


@pytest.mark.parametrize(("option", "message"), [({"beam": 2}, "no beam search"), ({"translate": True}, "translate")])
def test_what_it_cannot_do_is_refused(asr, option, message):
    with pytest.raises(InputError, match=message):
        asr.transcribe(Audio(SPEECH, 16000), **option)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", lambda it: it.update(durations=[0, "1"]), "durations must be numbers of frames"),
        ("config.json", lambda it: it.update(durations=[0, 1]), r"joint.head.weight is \[82, 40\], not \[79, 40\]"),
        ("config.json", lambda it: it.update(blank_token_id=500), "blank_token_id cannot be 500"),
        ("config.json", lambda it: it.update(model_type="parakeet_ctc"), "type 'parakeet_ctc'"),
        ("config.json", lambda it: it["encoder_config"].update(subsampling_factor=4), "only 8 is supported"),
        ("config.json", lambda it: it["encoder_config"].update(conv_kernel_size=8), "must be odd"),
        ("config.json", lambda it: it["encoder_config"].update(attention_bias=True), "bias is missing"),
        ("processor_config.json", lambda it: it["feature_extractor"].update(n_fft=400), "only 512 is supported"),
    ],
)
def test_a_checkpoint_of_another_layout_is_refused(folders, tmp_path, file, change, message):
    with pytest.raises(InputError, match=message):
        corevoice.load(changed(folders["like-v3"], tmp_path, file, change))


@pytest.mark.parametrize("name", ["parakeet", "Parakeet-TDT-0.6B-v3", "nvidia/parakeet-tdt-0.6b-v3"])
def test_its_names(name):
    assert catalogue.find(name) is catalogue.ENTRIES["parakeet-tdt-0.6b-v3"]


class Script:
    """Stands in for the trained networks, and hears each of some texts with its probability.

    Each token takes two frames. A dash in a text is a blank, and so are the frames after the text.
    """

    blank = BLANK
    durations = (0, 1, 2)
    max_symbols = 10
    suppressed = frozenset()

    def __init__(self, model, texts, frames=24):
        self._frames = frames
        self._steps = {}
        for text, probability in texts.items():
            tokens = []
            for part in text.split(" "):
                tokens += [BLANK] if part == "-" else model.tokenize(part, first=False)
            self._steps[tuple(tokens)] = probability

    def encode(self, batch):
        return [np.arange(self._frames) for _ in batch]

    def predictor(self, token, before):
        return () if before is None else (*before, token)

    def joint(self, frame, written):
        step = frame // 2
        probabilities = np.full(BLANK + 1, 1e-12)
        for tokens, probability in self._steps.items():
            if tuple(token for token in tokens[:step] if token != BLANK) == written:
                probabilities[tokens[step] if step < len(tokens) else BLANK] += probability
        if probabilities.max() < 1e-11:
            probabilities[BLANK] = 1
        return np.log(probabilities, dtype=np.float32), np.float32([-20, -20, 0])


@pytest.fixture
def scripted(asr, monkeypatch):
    hiss = np.random.default_rng(0).uniform(-0.1, 0.1, 30720).astype(np.float32)  # 24 frames without a pause

    def transcribe(texts, **options):
        monkeypatch.setattr(asr._model, "network", Script(asr._model, texts))
        return asr.transcribe(Audio(hiss, 16000), detect_speech=False, **options)

    return transcribe


def test_words_have_the_times_and_probabilities_of_their_tokens(scripted):
    (segment,) = scripted({"Abc 42 - dog.": 0.8, "Abc 42 - dig.": 0.2}).segments
    assert [word.text for word in segment.words] == ["Abc", "42", "dog."]
    assert segment.text == "Abc 42 dog."
    assert [word.start for word in segment.words[1:]] == pytest.approx([0.68, 1.16])
    assert segment.end == pytest.approx(1.8)
    assert [word.probability for word in segment.words] == pytest.approx([1, 1, 0.8 ** (1 / 4)], abs=1e-4)


def test_a_word_of_the_context_wins_where_the_sound_nearly_says_it(scripted):
    texts = {"a Dan be.": 0.9, "a Dyn be.": 0.1}
    assert scripted(texts).text == "a Dan be."
    (segment,) = scripted(texts, context="Dyn, Eve").segments
    assert segment.text == "a Dyn be."
    assert segment.support == {"Dyn": pytest.approx(0.1 ** (1 / 3), rel=1e-3)}


@pytest.mark.parametrize(("probability", "strength", "text"), [(0.04, 1, "Dan"), (0.04, 2, "Dyn"), (0.01, 4, "Dan")])
def test_strength_raises_the_bonus_up_to_a_bound(scripted, probability, strength, text):
    """Three letters earn 3 nats at strength 1, 3.6 at 2, and never 4.5."""
    assert scripted({"a Dan": 1, "a Dyn": probability}, context="Dyn", strength=strength).text == f"a {text}"


def test_half_a_word_of_the_context_or_the_start_of_a_longer_one_gets_no_bonus(scripted):
    assert scripted({"a Dan": 0.9, "a Dyn": 0.1}, context="Dynamo").text == "a Dan"
    assert scripted({"a Dance": 0.9, "a Dynce": 0.1}, context="Dyn").text == "a Dance"


def test_a_context_writes_nothing_on_blanks(scripted):
    assert scripted({"-": 1}, context="Dyn, Eve", strength=4).text == ""


def test_support_is_for_a_phrase_anywhere_with_its_words_together(asr, monkeypatch):
    monkeypatch.setattr(asr._model, "network", Script(asr._model, {"a Be, - do ed": 0.9, "a Be, - di ed": 0.1}))
    encoded = asr.encode(Audio(SPEECH, 16000))
    assert encoded.support("be do") == pytest.approx(0.9 ** (1 / 5), rel=1e-3)
    assert encoded.support("di") == pytest.approx(0.1 ** (1 / 2), rel=1e-3)
    assert encoded.support("be ed") < 0.001


class Moody:
    """Writes one text for the whole of SPEECH, and another for any part of it."""

    def __init__(self, model, whole, part):
        self._whole = Script(model, {whole: 1})
        self._part = Script(model, {part: 1})

    def encode(self, batch):
        self._script = self._whole if len(batch[0]) > 0.8 * len(SPEECH) else self._part
        return self._script.encode(batch)

    def __getattr__(self, name):
        return getattr(self._script, name)


def test_words_are_kept_when_the_halves_of_a_speech_segment_give_none(asr, monkeypatch):
    monkeypatch.setattr(asr._model, "network", Moody(asr._model, whole="A be", part="-"))
    assert asr.transcribe(Audio(SPEECH, 16000)).text == "A be"


def test_speech_that_gets_no_text_is_tried_in_halves(asr, monkeypatch):
    monkeypatch.setattr(asr._model, "network", Moody(asr._model, whole="-", part="Do"))
    monkeypatch.setattr(ASRPipeline, "_with_missed_utterances", lambda self, candidate: [])
    assert asr.transcribe(Audio(SPEECH, 16000)).text.startswith("Do Do")


@pytest.mark.parametrize(
    ("vad", "texts", "written"),
    [
        (0.994, {"Be": 0.45, "De": 0.3, "E": 0.25}, ""),  # as on a cough
        (0.9995, {"Be": 0.45, "De": 0.3, "E": 0.25}, "Be"),
        (0.72, {"Be": 0.9, "De": 0.1}, "Be"),  # as on a faint reply
    ],
)
def test_a_short_sound_needs_the_vad_or_the_model_to_be_sure(asr, monkeypatch, vad, texts, written):
    monkeypatch.setattr(asr._model, "network", Script(asr._model, texts))
    monkeypatch.setattr(Vad, "confidence", lambda self, speech: vad)
    assert asr.transcribe(Audio(np.pad(SPEECH[8000:20000], 8000), 16000)).text == written


def test_no_frame_gets_more_than_ten_tokens(asr, monkeypatch):
    script = Script(asr._model, {}, frames=3)
    script.joint = lambda frame, written: (np.eye(BLANK + 1, dtype=np.float32)[20], np.float32([1, 0, 0]))
    monkeypatch.setattr(asr._model, "network", script)
    assert asr.decode(Audio(SPEECH, 16000)).tokens == [20] * 30
