"""Finds the fastest precision that keeps a model's quality on this machine, one component at a time."""

import gc
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from corevoice.errors import InputError
from corevoice.eval.audit.evaluation import TimedJob
from corevoice.eval.audit.measurement_cache import MeasurementCache
from corevoice.eval.audit.results import Row, pooled
from corevoice.eval.audit.running import Plan, evaluation_for, graph_source
from corevoice.eval.machine import cpu_name
from corevoice.eval.worker import Subject
from corevoice.models.base import BaseModel
from corevoice.models.memory_budget import DoesNotFit, components_of, tuning_conditions
from corevoice.models.opening import family_model
from corevoice.reporting import Progress, log, no_progress
from corevoice.store import tuned
from corevoice.store.home import prepared_folder

USUAL_ROUNDS = 3
_LEAST_GAIN = 1.02  # less is within the noise of a quiet machine


@dataclass(frozen=True)
class Trial:
    precision: str
    speedup: float | None = None  # over fp32
    wer: float | None = None
    exact_wer: float | None = None  # fp32's, on the same test set
    distance_db: float | None = None
    objection: str | None = None

    @property
    def damage(self) -> tuple[float, float]:
        return self.distance_db or 0, self.wer or 0


@dataclass(frozen=True)
class Tuning:
    model: str
    cpu: str
    instruction_set: str
    threads: int
    precision: str  # the one chosen
    speedup: float
    trials: list[Trial]  # of single components, on a part of the test set
    confirmations: list[Trial]  # of whole settings, on all of it


def speedups(timed_jobs: Sequence[Sequence[TimedJob]], rounds: int) -> list[float]:
    """Of each list of jobs over the first. They take turns in changing order, so that a busy spell falls on all
    alike, and each job counts by its best time, since other work can only slow it."""
    spoken = []
    for each in timed_jobs:  # this also warms them up
        spoken.append(sum(job() for job in each))
    best = [[math.inf] * len(each) for each in timed_jobs]
    for turn in range(rounds):
        for place in range(len(timed_jobs[0])):
            for step in range(len(timed_jobs)):
                who = (turn + place + step) % len(timed_jobs)
                start = time.perf_counter()
                timed_jobs[who][place]()
                best[who][place] = min(best[who][place], time.perf_counter() - start)
    rates = [seconds / sum(times) for seconds, times in zip(spoken, best, strict=True)]
    return [rate / rates[0] for rate in rates[1:]]


def tune(
    subject: Subject, plan: Plan | None = None, rounds: int = USUAL_ROUNDS, progress: Progress = no_progress
) -> Tuning:
    """Saves its choice for `auto`. Of the weights that it converts, only the chosen ones stay."""
    if graph_source(subject.model):
        raise InputError(f"{subject.model} is a single graph. Audit it, or tune kokoro or the folder that holds it.")
    source = subject.source()
    subject = replace(subject, model=source.name) if source.entry else subject  # a collection means its default
    exact = replace(subject, precision="fp32").open(progress)
    if not exact.setting.storages:
        raise InputError(f"{exact.name} runs only in fp32, so there is nothing to tune. `corevoice audit` checks it.")
    tuned.read(source.name)  # refuses a newer file before the work
    search = _Search(subject, exact, plan or Plan(), rounds, progress)
    with search.tidying():
        trials, confirmations = search.run()
    sound = [trial for trial in confirmations if not trial.objection]
    best = max(sound, key=lambda trial: trial.speedup or 0, default=Trial(exact.precision, 1.0))
    engine = exact.runtime.engine
    speedup = best.speedup or 1.0
    result = Tuning(
        exact.name, cpu_name(), engine.instruction_set, engine.threads, best.precision, speedup, trials, confirmations
    )
    replace(subject, precision=best.precision).open(progress).prepare()
    tuned.save(source.name, tuned.Setting(tuning_conditions(exact, source), best.precision, speedup))
    return result


class _Search:
    def __init__(self, subject: Subject, exact: BaseModel, plan: Plan, rounds: int, progress: Progress) -> None:
        self._subject, self._exact, self._limits = subject, exact, plan.limits
        self._rounds, self._progress = rounds, progress
        self._evaluation = evaluation_for(exact, exact, plan)
        self._exact_rows: dict[bool, list[Row]] = {}

    def run(self) -> tuple[list[Trial], list[Trial]]:
        setting = self._exact.setting
        self._exact.prepare()
        storages = [storage for storage in setting.choices if storage != "fp32"]
        tried: dict[str, dict[str, Trial]] = {}  # by component, and then by storage
        trials: list[Trial] = []
        for name in setting.storages:
            tried[name] = {storage: self._trial(f"{name}={storage}") for storage in storages}
            trials += tried[name].values()
        ranked = {name: _fastest_first(by_storage) for name, by_storage in tried.items()}
        confirmations: dict[str, Trial] = {}
        # Damage adds up. While the whole has too much, the part that does most gives way to its next best.
        while any(ranked.values()):
            chosen = {name: options[0] for name, options in ranked.items() if options}
            whole = self._trial(",".join(f"{name}={storage}" for name, storage in chosen.items()), brief=False)
            confirmations[whole.precision] = whole
            if not whole.objection:
                break
            damages = {name: tried[name][storage].damage for name, storage in chosen.items()}
            worst = max(damages, key=damages.__getitem__)
            ranked[worst].pop(0)
        # Gains too small to see alone may add up in the setting that the model ships with.
        runtime = replace(self._exact.runtime, precision="auto")
        shipped = family_model(self._subject.source(), runtime, **self._subject.options).precision
        if shipped not in (*confirmations, self._exact.precision):
            confirmations[shipped] = self._trial(shipped, brief=False)
        return trials, list(confirmations.values())

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Removes the model's weights that were converted meanwhile."""
        names = [self._subject.source().name, *(each.source.name for each in components_of(self._exact))]

        def stored() -> set[Path]:
            paths: set[Path] = set()
            for name in names:
                paths.update(prepared_folder(name).glob("*.weights"))
            return paths

        before = stored()
        try:
            yield
        finally:
            gc.collect()  # Windows removes no file that is mapped
            for path in stored() - before:
                with suppress(OSError):
                    path.unlink()

    def _trial(self, precision: str, brief: bool = True) -> Trial:
        log.info("%s %s", "Trying" if brief else "Confirming", precision)
        if brief not in self._exact_rows:
            self._exact_rows[brief] = list(
                self._evaluation.rows([self._exact], MeasurementCache(), self._progress, brief)
            )
        with self.tidying():
            trial = self._measured(precision, brief)
        return replace(trial, precision=precision) if brief else trial

    def _measured(self, precision: str, brief: bool) -> Trial:
        try:
            model = replace(self._subject, precision=precision).open(self._progress)
            model.prepare()
        except (InputError, DoesNotFit) as refusal:
            return Trial(precision, objection=f"skipped: {refusal}")
        rows = list(self._evaluation.rows([model], MeasurementCache(), self._progress, brief))
        exact_rows = self._exact_rows[brief]
        [speedup] = speedups(
            [self._evaluation.timed_jobs(self._exact), self._evaluation.timed_jobs(model)], self._rounds
        )
        ours, exact = pooled(rows), pooled(exact_rows)
        # What fails in fp32 too is no damage of this precision's.
        known = set()
        for row in exact_rows:
            known |= {(row.voice, problem.kind) for problem in row.problems}
        objections = []
        for row in rows:
            objections += [problem.detail for problem in row.problems if (row.voice, problem.kind) not in known]
        if self._limits.rose(ours.errors, exact.errors, ours.words):
            objections.append(f"{ours.errors} word errors in {ours.words} words, where fp32 makes {exact.errors}")
        if speedup < _LEAST_GAIN:
            objections.append("no faster than fp32")
        return Trial(model.precision, speedup, ours.wer, exact.wer, ours.distance_db, next(iter(objections), None))


def _fastest_first(by_storage: Mapping[str, Trial]) -> list[str]:
    sound = [storage for storage, trial in by_storage.items() if not trial.objection]
    return sorted(sound, key=lambda storage: -(by_storage[storage].speedup or 0))
