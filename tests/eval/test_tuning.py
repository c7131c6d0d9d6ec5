"""`corevoice tune`, and what `auto` does with its choice."""

import itertools
import logging
import shutil
from pathlib import Path

import pytest

import corevoice
from corevoice.eval import tuning
from corevoice.eval.audit import asr
from corevoice.eval.audit.results import Row
from corevoice.eval.audit.running import Plan
from corevoice.eval.worker import Subject
from corevoice.models import memory_budget as fit
from corevoice.models.opening import find_source, open_model
from corevoice.nn.precision import Precision
from corevoice.store import sources, tuned
from corevoice.store.home import prepared_folder

PIPER = "en_US-ljspeech-medium"
TINY = Path(__file__).parents[1] / "models" / "tiny" / "moonshine"
SAMPLE = Path(__file__).with_name("tuned-1.json")


@pytest.fixture
def small(tmp_path, monkeypatch, caplog):
    """A recogniser of random weights in a store of its own."""
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path / "store"))
    monkeypatch.setattr(logging.getLogger("corevoice"), "propagate", True)
    caplog.set_level(logging.INFO, "corevoice")
    return str(shutil.copytree(TINY, tmp_path / "small"))


@pytest.fixture
def tuned_with(small, monkeypatch):
    """Tunes with an evaluation in which each part's storage has a known gain and known errors, and both add up."""

    def tune(gains, errors):
        def total(table, model):
            return sum(table.get(f"{name}={storage}", 0) for name, storage in model.setting.storages.items())

        class Evaluation:
            def rows(self, models, *_):
                return [Row(None, each.precision, [], 1, 1, words=200, errors=total(errors, each)) for each in models]

            def timed_jobs(self, model):
                return 1 + total(gains, model)

        monkeypatch.setattr(tuning, "evaluation_for", lambda *_: Evaluation())
        monkeypatch.setattr(tuning, "speedups", lambda speeds, _: [speeds[1] / speeds[0]])
        return tuning.tune(Subject(small, threads=1))

    return tune


def stored(name):
    return sorted(path.stem for path in prepared_folder(name).glob("*.weights"))


def test_the_fastest_within_the_budget_is_saved_and_auto_says_so(tuned_with, small, caplog):
    result = tuned_with({"encoder=bf16": 0.3, "encoder=int8": 0.1, "lm=int8": 0.2, "lm=int4": 0.5}, {"lm=int4": 9})
    assert (result.precision, result.speedup) == ("encoder=bf16,lm=int8", 1.5)
    assert "9 word errors" in next(trial.objection for trial in result.trials if trial.precision == "lm=int4")
    assert stored(small) == ["encoder-bf16", "lm-int8"]
    assert corevoice.load(small).precision == "encoder=bf16,lm=int8"
    assert "auto chose encoder=bf16,lm=int8, which `corevoice tune` found" in caplog.text
    assert open_model(small, "fp32").precision == "fp32"
    sources.remove(small)
    assert open_model(small).precision == "full_int8"


def test_damage_that_adds_up_makes_a_part_give_way(tuned_with):
    result = tuned_with({"encoder=int4": 0.3, "lm=int4": 0.5, "encoder=bf16": 0.1}, {"encoder=int4": 4, "lm=int4": 3})
    assert [bool(trial.objection) for trial in result.confirmations[:2]] == [True, False]
    assert result.precision == "encoder=bf16,lm=int4"


def test_nothing_slower_than_fp32_is_chosen_even_if_it_is_the_default(tuned_with, small):
    assert tuned_with({"encoder=int8": -0.5, "lm=int8": 0.01}, {}).precision == "fp32"
    assert open_model(small).precision == "fp32"


def test_a_storage_that_the_model_refuses_is_skipped(tuned_with, monkeypatch):
    def parse(setting, *others, parse=Precision.parse):
        if "encoder=int4" in setting:
            raise corevoice.InputError("The encoder has no int4.")
        return parse(setting, *others)

    monkeypatch.setattr(Precision, "parse", parse)
    result = tuned_with({"encoder=int4": 1, "lm=int4": 0.5}, {})
    assert result.precision == "selective_int4"
    objections = {trial.precision: trial.objection for trial in result.trials}
    assert objections["encoder=int4"] == "skipped: The encoder has no int4."


@pytest.mark.parametrize("changed", tuned.Circumstances._fields)
def test_a_setting_holds_only_for_its_cpu_and_revision(small, changed):
    here = fit.tuning_conditions(open_model(small), find_source(small))
    tuned.save(small, tuned.Setting(here._replace(**{changed: "another"}), "bf16", 2))
    assert open_model(small).precision == "full_int8"
    tuned.save(small, tuned.Setting(here, "int4", 2))
    assert (open_model(small).precision, len(tuned.read(small))) == ("int4", 2)
    (Path(small) / "model.safetensors").touch()
    assert open_model(small).precision == "full_int8"


def test_a_stored_file_opens_and_a_newer_or_damaged_one_does_no_harm(small, caplog):
    prepared_folder(small).mkdir(parents=True)
    path = Path(shutil.copy(SAMPLE, prepared_folder(small) / "tuned.json"))
    [setting] = tuned.read(small)
    assert (setting.circumstances.instruction_set, setting.precision) == ("avx2", "encoder=int8,lm=int4")
    newer = SAMPLE.read_text().replace('"version": 1', '"version": 2')
    path.write_text(newer)
    assert open_model(small).precision == "full_int8"
    assert "from a newer corevoice" in caplog.text
    with pytest.raises(corevoice.Error, match="of version 2"):
        tuning.tune(Subject(small))
    assert path.read_text() == newer
    path.write_text('{"version": 1, "settings": [{"cpu"')
    assert open_model(small).precision == "full_int8"
    assert "is damaged" in caplog.text


def test_a_busy_spell_does_not_pick_the_winner(monkeypatch):
    now, calls = [0.0], itertools.count()

    def job(seconds):
        now[0] += seconds * (5 if 6 <= next(calls) < 13 else 1)
        return 1

    monkeypatch.setattr(tuning.time, "perf_counter", lambda: now[0])
    assert tuning.speedups([[lambda: job(1)] * 3, [lambda: job(1.25)] * 3], 3) == [pytest.approx(0.8)]


def test_tuning_a_real_model(tmp_path, own_store, monkeypatch):
    store = own_store(PIPER)
    noises = asr.built_in_noises()
    monkeypatch.setattr(asr, "built_in_noises", lambda: {"hiss": noises["hiss"]})
    monkeypatch.setattr(Precision, "choices", ["fp32", "int8"])
    texts = tmp_path / "texts.txt"
    texts.write_text("Close the door.")
    result = tuning.tune(Subject("whisper-tiny", threads=1), Plan(texts=texts, synthesiser=PIPER), rounds=1)
    assert [(trial.precision, trial.wer) for trial in result.trials] == [("encoder=int8", 0), ("lm=int8", 0)]
    assert result.speedup >= 1
    assert open_model("whisper-tiny").precision == result.precision
    assert len(stored("whisper-tiny")) == 2
    shutil.rmtree(store)
