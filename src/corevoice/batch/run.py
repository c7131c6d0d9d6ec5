"""One run: finds the rows that are missing or changed, has them done, and puts each result in its place."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from corevoice._errors import Error, InputError
from corevoice._files import reason, writing
from corevoice._reporting import Progress, log, no_progress
from corevoice.batch.ledger import Entry, Ledger, Stamp, held
from corevoice.batch.manifest import Row
from corevoice.batch.names import folded, output_name
from corevoice.batch.recipes import Recipes
from corevoice.batch.report import REPORT, Result, shortened, write_report
from corevoice.batch.work import Job, Outcome, Runner, Task

_MOST_ALIKE_FAULTS = 20  # in a row, after which the fault is plainly not the rows'


def run_batch(
    source: Path, rows: Sequence[Row], job: Job, folder: Path, runner: Runner, progress: Progress = no_progress
) -> list[Result]:
    """`source` is the manifest or folder that `rows` came from."""
    if os.path.realpath(source) == os.path.realpath(folder / REPORT):
        raise InputError(f"{source} would be replaced by the report. Rename it, or choose another folder.")
    run = _Run(source, rows, job, folder)
    with held(folder) as ledger:
        try:
            run.plan(ledger)
            run.work(ledger, runner, progress)
        finally:
            write_report(folder / REPORT, run.results)
    return run.results


class _Run:
    def __init__(self, source: Path, rows: Sequence[Row], job: Job, folder: Path) -> None:
        self._source, self._rows, self._folder = source, rows, folder
        self._recipes = {kind: Recipes(method) for kind, method in job.items()}
        for kind, recipes in self._recipes.items():
            if any(row.kind == kind and not row.fault and "voice" not in row.settings for row in rows):
                recipes.check()
        self._due: dict[int, str] = {}  # the recipe of each row that is to be done
        self._stamps: dict[int, Stamp] = {}  # of the inputs that are being worked on
        self.results = [Result(row.line, shortened(row.id), text=shortened(row.text)) for row in rows]

    def plan(self, ledger: Ledger) -> None:
        check_place, taken = self._place_checker(), dict[str, Row]()
        for number, (row, result) in enumerate(zip(self._rows, self.results, strict=True)):
            try:
                if row.fault:
                    raise InputError(row.fault)
                result.output = output_name(row.id, self._recipes[row.kind].suffix)
                if (first := taken.setdefault(folded(result.output), row)) is not row:
                    other = f"line {first.line}" if first.line else first.text
                    raise InputError(f"Its output would have the same name as that of {other}. Rename one.")
                check_place(result.output)
                recipe = self._recipes[row.kind].of(row)
            except InputError as error:
                self._fail(number, str(error))
                continue
            if entry := ledger.finished(result.output, recipe, row.files.get("input")):
                result.status = "unchanged"
                _fill(result, entry)
            else:
                self._due[number] = recipe

    def _place_checker(self) -> Callable[[str], None]:
        root = Path(os.path.realpath(self._folder))
        files = {self._source, *(path for row in self._rows for path in row.files.values())}
        files |= {each.method.reference for each in self._recipes.values() if each.method.reference}
        inputs = {folded(os.path.realpath(path)) for path in files}

        def check(name: str) -> None:
            if not (path := Path(os.path.realpath(root / name))).is_relative_to(root):
                raise InputError(f"{name} is a link to a place outside the folder. Remove it, or choose another id.")
            if folded(str(path)) in inputs:
                raise InputError(f"Its output {name} would replace an input. Choose another id or folder.")

        return check

    def work(self, ledger: Ledger, runner: Runner, progress: Progress) -> None:
        if not self._due:
            return
        kinds = {self._rows[number].kind for number in self._due}
        job, last, alike = {kind: self._recipes[kind].method for kind in kinds}, "", 0
        with runner(job, self._tasks(ledger), len(self._due)) as outcomes:
            for count, (task, outcome) in enumerate(outcomes, 1):
                self._settle(ledger, task, outcome)
                progress("Rows", count, len(self._due))
                last, alike = outcome.fault, 0 if outcome.blames_row else 1 + alike * (outcome.fault == last)
                if alike == _MOST_ALIKE_FAULTS:
                    raise Error(f"Stopped, since {alike} rows failed alike: {last}")

    def _tasks(self, ledger: Ledger) -> Iterator[Task]:
        for number in self._due:
            row = self._rows[number]
            try:
                if path := row.files.get("input"):  # now, so that a change during the work shows in the next run
                    self._stamps[number] = Stamp.of(path)
            except OSError as error:
                self._fail(number, f"Cannot read {row.text}: {reason(error)}.")
                continue
            shared = self._recipes[row.kind].method.reference
            files = ({"reference": shared} if shared else {}) | row.files
            yield Task(number, row.kind, row.text, files, row.settings, ledger.scratch(number))

    def _settle(self, ledger: Ledger, task: Task, outcome: Outcome) -> None:
        result, source = self.results[task.number], self._stamps.pop(task.number, None)
        if outcome.fault:
            return self._fail(task.number, outcome.fault)
        with writing(task.scratch):
            made = Stamp.of(task.scratch)
        text, seconds = shortened(outcome.text if task.kind == "audio" else task.text), round(outcome.seconds, 3)
        entry = Entry(result.output, self._due[task.number], source, made, seconds, text, outcome.warning)
        try:
            ledger.publish(entry, task.scratch)
        except InputError as error:  # such as a folder of that name. A full disk ends the run
            return self._fail(task.number, str(error))
        result.status = "done"
        _fill(result, entry)
        if outcome.warning:
            self._tell(task.number, f"Warning: {outcome.warning}")
        return None

    def _fail(self, number: int, fault: str) -> None:
        self.results[number].status, self.results[number].message = "failed", fault
        self._tell(number, fault)

    def _tell(self, number: int, message: str) -> None:
        row = self._rows[number]
        place = f"{self._source}, line {row.line}" if row.line else str(self._source / row.text)
        log.warning("%s", "".join(mark if mark.isprintable() else " " for mark in f"{place}: {message}"))


def _fill(result: Result, entry: Entry) -> None:
    result.seconds, result.text, result.message = entry.seconds, entry.text, entry.warning
