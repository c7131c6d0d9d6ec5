"""One run: finds the rows that are missing or changed, has them done, and puts each result in its place."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from corevoice.batch.manifest import Kind, Row
from corevoice.batch.output_names import folded, output_name
from corevoice.batch.report import REPORT, Result, adopt_report, publish_report, shortened
from corevoice.batch.resume_keys import ResumeKeys
from corevoice.batch.worker import Job, Outcome, Runner, Task
from corevoice.errors import Error, InputError
from corevoice.io.files import reason
from corevoice.io.outputs import Content, Inputs, check_output
from corevoice.io.resume import Origin, OutputFolder, Stamp, Status, open_folder
from corevoice.reporting import Progress, log, no_progress

_MOST_ALIKE_FAULTS = 20  # in a row, after which the fault is plainly not the rows'
_BECOMES: Mapping[Kind, Content] = {"text": "sound", "audio": "text"}


class Finished(NamedTuple):
    results: list[Result]
    report: Path


def run_batch(
    source: Path,
    rows: Sequence[Row],
    job: Job,
    path: Path,
    runner: Runner,
    progress: Progress = no_progress,
    inputs: Inputs | None = None,
    force: bool = False,
) -> Finished:
    """`source` is the manifest or folder that `rows` came from. `inputs` are the other files that the job names."""
    inputs = (inputs or Inputs()).add("the manifest", source)
    for row in rows:
        inputs.add("a file that a row reads", *row.files.values())
    for config in job.values():
        inputs.add("given as the reference", config.reference)
    check_output(path / REPORT, "text", inputs)
    run = _Run(source, rows, job)
    with open_folder(path, inputs, force) as folder:
        if folder.was_version_1:
            adopt_report(folder)
        try:
            run.plan(folder)
            run.work(folder, runner, progress)
        finally:
            report = publish_report(folder, run.results)
    return Finished(run.results, report)


class _Run:
    def __init__(self, source: Path, rows: Sequence[Row], job: Job) -> None:
        self._source, self._rows = source, rows
        self._resume_keys = {kind: ResumeKeys(config) for kind, config in job.items()}
        for kind, keys in self._resume_keys.items():
            if any(row.kind == kind and not row.fault and "voice" not in row.settings for row in rows):
                keys.check()
        self._due: dict[int, str] = {}  # the recipe of each row that is to be done
        self._stamps: dict[int, Stamp] = {}  # of the inputs that are being worked on
        self.results = [Result(row.line, shortened(row.id), text=shortened(row.text)) for row in rows]

    def plan(self, folder: OutputFolder) -> None:
        self._keep_former_model(folder)
        taken: dict[str, Row] = {}
        for number, (row, result) in enumerate(zip(self._rows, self.results, strict=True)):
            try:
                if row.fault:
                    raise InputError(row.fault)
                result.output = output_name(row.id, self._resume_keys[row.kind].suffix)
                first = taken.setdefault(folded(result.output), row)
                if first is not row:
                    other = f"line {first.line}" if first.line else first.text
                    raise InputError(f"Its output would have the same name as that of {other}. Rename one.")
                recipe = self._resume_keys[row.kind].of(row)
                status = folder.status(result.output, _BECOMES[row.kind], recipe, row.files.get("input"))
            except InputError as error:
                self._fail(number, str(error))
                continue
            if status is Status.DUE:
                self._due[number] = recipe
            elif status is Status.CURRENT:
                result.fill("unchanged", folder.entries[result.output].origin)
                if result.status == "partial":
                    self._tell(number, f"Warning: {result.message}")
            else:
                self._keep(folder, number, status)

    def _keep_former_model(self, folder: OutputFolder) -> None:
        """A batch that the last release began with its default model or precision goes on with that."""
        for kind, keys in self._resume_keys.items():
            rows = [row for row in self._rows if row.kind == kind and not row.fault]
            former = keys.former(rows, {entry.origin.recipe for entry in folder.entries.values()})
            if not former:
                continue
            self._resume_keys[kind] = former
            setting = "precision" if former.config.model == keys.config.model else "model"
            log.info(
                "%s was begun with %s, which is kept. --%s %s does it all again with today's default.",
                folder.path,
                getattr(former.config, setting),
                setting,
                getattr(keys.config, setting),
            )

    def work(self, folder: OutputFolder, runner: Runner, progress: Progress) -> None:
        if not self._due:
            return
        due: dict[Kind, list[Row]] = {}
        for number in self._due:
            due.setdefault(self._rows[number].kind, []).append(self._rows[number])
        job = {kind: self._resume_keys[kind].config_for(rows) for kind, rows in due.items()}
        last_fault = ""
        alike = 0  # rows in a row that failed with it, through no fault of their own
        with runner(job, self._tasks(folder), len(self._due)) as outcomes:
            for count, (task, outcome) in enumerate(outcomes, 1):
                self._settle(folder, task, outcome)
                progress("Rows", count, len(self._due))
                if outcome.blames_row or outcome.fault != last_fault:
                    alike = 0
                if not outcome.blames_row:
                    alike += 1
                last_fault = outcome.fault
                if alike == _MOST_ALIKE_FAULTS:
                    raise Error(f"Stopped, since {alike} rows failed alike: {last_fault}")

    def _tasks(self, folder: OutputFolder) -> Iterator[Task]:
        for number in self._due:
            row = self._rows[number]
            try:
                if "input" in row.files:  # now, so that a change during the work shows in the next run
                    self._stamps[number] = Stamp.of(row.files["input"])
            except OSError as error:
                self._fail(number, f"Cannot read {row.text}: {reason(error)}.")
                continue
            shared = self._resume_keys[row.kind].config.reference
            files = ({"reference": shared} if shared else {}) | row.files
            yield Task(number, row.kind, row.text, files, row.settings, folder.scratch(number))

    def _settle(self, folder: OutputFolder, task: Task, outcome: Outcome) -> None:
        result = self.results[task.number]
        source = self._stamps.pop(task.number, None)
        if outcome.fault:
            return self._fail(task.number, outcome.fault)
        text = shortened(outcome.text if task.kind == "audio" else task.text)
        details = {"seconds": round(outcome.seconds, 3), "text": text, "warning": outcome.warning}
        origin = Origin(self._due[task.number], source, details)
        try:
            status = folder.publish(result.output, _BECOMES[task.kind], task.scratch, origin)
        except InputError as error:  # such as a file where its folder should be. A full disk ends the run
            return self._fail(task.number, str(error))
        if status is not Status.CURRENT:
            return self._keep(folder, task.number, status)
        result.fill("done", origin)
        if outcome.warning:
            self._tell(task.number, f"Warning: {outcome.warning}")
        return None

    def _keep(self, folder: OutputFolder, number: int, status: Status) -> None:
        result = self.results[number]
        result.status = "kept"
        result.is_blocked = status is Status.BLOCKED
        result.message = f"{folder.why_kept(result.output)} --force replaces it."
        self._tell(number, result.message)

    def _fail(self, number: int, fault: str) -> None:
        self.results[number].status, self.results[number].message = "failed", fault
        self._tell(number, fault)

    def _tell(self, number: int, message: str) -> None:
        row = self._rows[number]
        place = f"{self._source}, line {row.line}" if row.line else str(self._source / row.text)
        log.warning("%s", "".join(mark if mark.isprintable() else " " for mark in f"{place}: {message}"))
