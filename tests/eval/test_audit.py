"""Faults planted in a real voice are caught and named, and the sound voice raises no alarm."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import corevoice
from corevoice.eval.audit import report, running, tts
from corevoice.eval.audit.measurement_cache import MeasurementCache
from corevoice.eval.audit.results import Audit
from corevoice.eval.audit.running import Plan, evaluation_for
from corevoice.eval.audit.texts import built_in
from corevoice.eval.audit.voices import chosen_voices
from corevoice.eval.worker import Subject
from corevoice.models.opening import open_model
from corevoice.models.phoneme_voice import Rendering
from corevoice.reporting import no_progress

PIPER = "en_US-ljspeech-medium"
TEXT = "The meteorological office expects miserable weather in February."


@pytest.fixture
def texts(tmp_path):
    def write(*lines):
        path = tmp_path / "texts.txt"
        path.write_text("\n".join(lines), "utf-8")
        return path

    return write


@pytest.fixture(scope="module")
def model():
    return open_model(PIPER, "fp32", 1)


@pytest.fixture
def planted(model, texts, monkeypatch):
    """The row of a voice whose phonemes, samples or words pass through a fault."""

    def row(phonemes=lambda words: words, samples=lambda x: x, words=lambda found: found, **plan):
        def faulty(*arguments, **options):
            voice = type(model).voice(model, *arguments, **options)

            g2p, network = voice.g2p, voice.network

            def render(given, *settings):
                return Rendering(samples(network(" ".join(phonemes(given.split())), *settings).samples.copy()), None)

            voice.network, voice.g2p = render, lambda text: words(g2p(text))
            return voice

        monkeypatch.setattr(model, "voice", faulty)
        [found] = evaluation_for(model, None, Plan(texts=texts(TEXT), **plan)).rows(
            [model], MeasurementCache(), no_progress
        )
        json.dumps(found.as_json(), allow_nan=False)
        return found

    return row


def details(row, kind):
    return " ".join(problem.detail for problem in row.problems if problem.kind == kind)


def test_a_sound_voice_raises_no_alarm_on_the_built_in_texts(model):
    [row] = evaluation_for(model, model, Plan()).rows([model], MeasurementCache(), no_progress)
    assert row.problems == []
    assert (row.voice, row.nan_share, row.clipped_share, row.distance_db, row.length_outliers) == (PIPER, 0, 0, 0, 0)
    assert 40 < row.audio_seconds < 60
    assert 110 < row.words < 150
    assert row.wer <= min(0.05, row.literal_wer)
    assert min(row.recall, row.similarity) > 0.94
    assert -30 < row.loudness_lufs < -15
    assert "meteorological" not in [lost.word for lost in row.lost_words]


def test_nan_in_a_part_of_a_clip(planted):
    row = planted(samples=lambda x: np.where(np.arange(len(x)) < len(x) // 10, np.float32("nan"), x))
    assert row.nan_share == pytest.approx(0.1, abs=0.001)
    assert details(row, "nan").startswith("10 % of the samples are NaN")
    assert row.failing_samples


@pytest.mark.parametrize("ceiling", [1.0, 0.2])
def test_saturation_at_full_scale_and_below_it(planted, ceiling):
    row = planted(samples=lambda x: ceiling * np.clip(8 * x, -1, 1))
    assert row.clipped_share > 0.02
    assert "saturated" in details(row, "clipping")


def test_silence_throughout_and_in_a_part(planted):
    row = planted(samples=np.zeros_like)
    assert "no sound" in details(row, "silence")
    assert (row.wer, row.loudness_lufs, row.rms_db) == (1, None, None)
    row = planted(samples=lambda x: np.insert(x, len(x) // 2, np.zeros(50_000, np.float32)))
    assert "s are silent" in details(row, "silence")


def test_a_word_that_the_model_drops(planted):
    row = planted(phonemes=lambda words: words[:4] + words[5:])
    assert [problem.kind for problem in row.problems] == ["dropped"]
    assert "the model lost 'miserable'" in details(row, "dropped")
    assert [(lost.word, lost.lost_by) for lost in row.lost_words] == [("miserable", "model")]


def test_a_word_that_the_front_end_drops_or_mispronounces(planted, tmp_path):
    row = planted(
        words=lambda found: [replace(word, phonemes="") if at == 1 else word for at, word in enumerate(found)]
    )
    assert details(row, "dropped").startswith("the front end lost 'meteorological'")
    assert "model" not in details(row, "dropped")
    lexicon = tmp_path / "lexicon.json"
    lexicon.write_text(json.dumps({"miserable": "/bəˈnænə/"}))
    assert ("miserable", "front end") in [(lost.word, lost.lost_by) for lost in planted(lexicon=lexicon).lost_words]


def test_a_phrase_that_is_said_again_or_copied(planted):
    assert "office expects" in details(planted(phonemes=lambda words: words[:4] + words[2:]), "repeated")
    assert "sound comes again" in details(planted(samples=lambda x: np.append(x[:50_000], x[30_011:])), "repeated")


def test_speech_that_is_cut_short(planted):
    assert "speech lasts" in details(planted(samples=lambda x: x[: len(x) // 5]), "length")


def test_a_model_that_gives_up_fails_its_row(planted):
    def refuse(_):
        raise corevoice.Error("It predicted NaN durations.")

    assert details(planted(samples=refuse), "nan").startswith("It predicted NaN durations")


def test_a_damaged_weight_shows_as_distance_from_fp32(model, texts):
    damaged = open_model(PIPER, "int16", 1)
    evaluation = evaluation_for(damaged, model, Plan(texts=texts("Good morning."), judge="whisper-tiny"))
    [sound] = evaluation.rows([damaged], MeasurementCache(), no_progress)
    damaged._network.flow.reverse()  # each coupling now has another's weights
    [row] = evaluation.rows([damaged], MeasurementCache(), no_progress)
    assert sound.problems == []
    assert "a weight is damaged" in details(row, "distance")


def test_a_damaged_weight_in_a_kokoro_file_is_named(published, texts, tmp_path, own_store):
    graph = onnx.load(published("kokoro")[0])
    own_store("kokoro", "whisper-tiny")
    [node] = [each for each in graph.graph.node if each.name.endswith("resblocks.3/convs1.0/Conv")]
    [weight] = [each for each in graph.graph.initializer if each.name == node.input[1]]
    array = numpy_helper.to_array(weight)
    weight.CopyFrom(numpy_helper.from_array(np.random.default_rng(0).permuted(array), weight.name))
    path = tmp_path / "damaged.onnx"
    onnx.save(graph, path)
    plan = Plan(["af_heart"], texts("Good morning."), judge="whisper-tiny")
    [row] = running.audit(Subject(str(path), threads=1), [], plan).rows
    path.unlink()
    assert row.precision == "onnx"
    assert details(row, "damaged weight") == f"{weight.name} is not the published one"


def command(folder, *arguments, status=0):
    line = [sys.executable, "-m", "corevoice", "audit", *map(str, arguments), "--threads", "1"]
    done = subprocess.run(line, capture_output=True, cwd=folder, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done


def nan_graph(path, ids, speed_type):
    inputs = [(ids, TensorProto.INT64, [1, None]), ("style", TensorProto.FLOAT, [1, 256]), ("speed", speed_type, [1])]
    output = helper.make_tensor_value_info("audio", TensorProto.FLOAT16, [None])
    weight = numpy_helper.from_array(np.full(12000, np.nan, np.float16), "gain")
    nodes = [helper.make_node("Identity", ["gain"], ["audio"])]
    graph = helper.make_graph(nodes, "half", [helper.make_tensor_value_info(*x) for x in inputs], [output], [weight])
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)


def test_the_command_fails_a_file_that_gives_nan(texts, tmp_path, own_store):
    own_store("kokoro", "whisper-tiny")
    nan_graph(tmp_path / "half.onnx", "tokens", TensorProto.INT32)  # as kokoro-onnx has them
    flags = [
        "--voice",
        "af_heart",
        "bm_fable",
        "--precision",
        "fp32",
        "--texts",
        texts("Yes."),
        "--judge",
        "whisper-tiny",
    ]
    result = json.loads(command(tmp_path, "half.onnx", *flags, "--json", status=1).stdout)
    assert result["passed"] is False
    assert [
        (row["voice"], row["precision"], row["passed"], row["nan_share"], row["wer"]) for row in result["rows"]
    ] == [
        (voice, *figures)
        for voice in ("af_heart", "bm_fable")
        for figures in [("fp32", True, 0, 0), ("onnx", False, 1, 1)]
    ]
    assert [(each["precision"], each["failed"], each["wer"]) for each in result["summary"]] == [
        ("fp32", 0, 0),
        ("onnx", 2, 1),
    ]
    page = (tmp_path / "audit-half.onnx.html").read_text("utf-8")
    assert "gain holds NaN" in page
    assert page.count('src="data:audio/mpeg') == page.count('src="data:image/png') == 4
    assert not re.search(r"<script|https?:", page)


def test_the_command_prints_a_table_and_passes(texts, tmp_path, own_store):
    own_store(PIPER, "whisper-tiny")
    done = command(
        tmp_path, "piper", "--texts", texts("It costs $21."), "--judge", "whisper-tiny", "--no-html", "--mode", "fp32"
    )
    assert re.search(rf"^{PIPER} +fp32 +passed +0.0 %", done.stdout, re.MULTILINE)
    assert done.stdout.endswith("Passed.\n")
    assert not list(tmp_path.glob("*.html"))


@pytest.mark.parametrize(
    ("model", "plan", "message"),
    [
        ("kokoro", Plan(["af_hart"]), "af_heart"),
        ("kokoro", Plan(["q*"]), "No voice matches"),
        ("kokoro", Plan(phrase="Hello"), "Leave out --phrase"),
        ("kokoro", Plan(judge="kokoro"), "does not listen"),
        ("whisper-tiny", Plan(judge="whisper-base"), "Leave out --judge"),
        ("whisper-tiny", Plan(phrase="?!"), "has no words"),
    ],
)
def test_a_bad_request_is_refused(model, plan, message):
    with pytest.raises(corevoice.InputError, match=message):
        running.audit(Subject(model), [], plan)


def test_a_file_that_is_not_kokoro_is_refused(tmp_path):
    other = tmp_path / "other.onnx"
    nan_graph(other, "pixels", TensorProto.FLOAT)
    broken = tmp_path / "broken.onnx"
    broken.write_bytes(b"<html>Not found</html>")
    for path, message in [(other, "takes pixels"), (broken, "cannot load")]:
        with pytest.raises(corevoice.InputError, match=message):
            running.audit(Subject(str(path)))


def test_voices_by_name_pattern_and_language():
    kokoro = open_model("kokoro")
    assert [len(chosen_voices(kokoro, [wanted])) for wanted in ("en", "EN_GB", "all", "a[fm]_*")] == [28, 8, 54, 20]
    assert chosen_voices(kokoro, ["af_heart,fr", "AF_HEART", "af_sky+af_bella"]) == [
        "af_heart",
        "ff_siwis",
        "af_sky+af_bella",
    ]
    assert [name[:2] for name in chosen_voices(kokoro, [])] == ["af", "af", "am", "bm"]


def test_a_language_that_the_judge_spells_badly_has_no_round_trip(monkeypatch):
    monkeypatch.setattr(tts.built_in_texts, "built_in", lambda code, whole=built_in: whole(code)[1:2])
    kokoro = open_model("kokoro", "fp32", 1)
    evaluation = evaluation_for(kokoro, None, Plan(["hf_alpha", "ef_dora"]))
    assert evaluation.notes == [
        "In 'hi' the round trip is left out: whisper-base does not write that language steadily enough."
    ]
    [row] = evaluation.rows([kokoro], MeasurementCache(), no_progress, brief=True)
    assert (row.problems, row.wer, row.nan_share) == ([], None, 0)


def test_a_judge_with_no_beam_search_hears_a_second_time_too(texts, monkeypatch):
    monkeypatch.setattr(tts, "generate", lambda voice, text, whole=tts.generate: whole(voice, "Good morning."))
    piper = open_model(PIPER, "auto", 1)
    evaluation = evaluation_for(piper, None, Plan(texts=texts("Good morning, elephant."), judge="parakeet"))
    [row] = evaluation.rows([piper], MeasurementCache(), no_progress)
    assert "dropped" in [problem.kind for problem in row.problems]


def test_an_interrupted_audit_goes_on_and_a_finished_one_starts_afresh(texts, own_store, monkeypatch):
    store, taken, generate = own_store(PIPER, "whisper-tiny"), [], tts.generate
    plan = Plan(texts=texts("Yes.", "Good morning.", "Good evening."), judge="whisper-tiny")
    monkeypatch.setattr(tts, "generate", lambda voice, text: taken.append(text) or generate(voice, text))

    def interrupt(task, done, total):
        if "Good morning." in taken and task.startswith("Auditing"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.audit(Subject(PIPER, threads=1), ["fp32"], plan, interrupt)
    [kept] = (store / "audits").iterdir()
    kept.write_bytes(kept.read_bytes() + b'\n["cut sh')
    taken.clear()
    [row] = running.audit(Subject(PIPER, threads=1), ["fp32"], plan).rows
    assert (taken, row.words, row.problems, len(row.failing_samples)) == (["Good evening."], 5, [], 1)
    assert not kept.exists()


def test_a_users_text_stays_text_on_the_page(planted):
    row = replace(planted(), voice="<b>me</b>")
    page = report.as_page(Audit("<script>", "cpu", "avx2", 1, "work", [], [row]))
    assert "<b>" not in page
    assert "<script>" not in page
