"""What a worker is told, what it does with one task, and what it answers."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from corevoice.asr.formats import formatted
from corevoice.asr.recognizer import Recognizer
from corevoice.audio.cues import CaptionOptions
from corevoice.batch.manifest import Kind
from corevoice.errors import Error, InputError
from corevoice.io.outputs import write_output
from corevoice.models.asr import DecodingOptions
from corevoice.models.base import BaseModel
from corevoice.models.opening import open_model
from corevoice.reporting import Progress, log
from corevoice.tts.synthesizer import Synthesizer

TRIES = 3  # of a task whose process dies
DIED = f"Its process died {TRIES} times. If memory ran out, run again with fewer --processes."


@dataclass(frozen=True)
class TaskConfig:
    """How the rows of one kind are done."""

    model: str
    format: str
    precision: str = "auto"
    load_options: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)  # keywords of `save` or `transcribe`; a row's own win
    rate: int | None = None
    reference: Path | None = None
    encoding: str | None = None  # of documents
    former_model: str | None = None  # if no model was named: the default of the last release
    decodings: tuple[DecodingOptions, ...] = ()  # each that a row asks of a recogniser
    captions: CaptionOptions = field(default_factory=CaptionOptions)

    def opened(self, threads: int = 1, progress: Progress | None = None) -> BaseModel:
        return open_model(self.model, self.precision, threads, progress, **self.load_options)

    def prepared(self, threads: int = 1, progress: Progress | None = None) -> BaseModel:
        model = self.opened(threads, progress)
        if not model.loads_on_demand:
            model.prepare()
        return model

    def prepared_members(self, progress: Progress | None = None) -> set[BaseModel]:
        """The models whose weights the rows need."""
        model = self.prepared(progress=progress)
        members: set[BaseModel] = set()
        for decoding in self.decodings:
            members.update(model.as_asr().members_for(decoding))
        return members or {model}


Job = Mapping[Kind, TaskConfig]


class Task(NamedTuple):
    number: int  # of its row
    kind: Kind
    text: str  # as in a `Row`
    files: Mapping[str, Path]
    settings: Mapping[str, object]
    scratch: Path  # where its result is to be put. Only the driver moves it to its place


class Outcome(NamedTuple):
    seconds: float = 0.0  # of audio
    text: str = ""  # that was heard
    warning: str = ""
    fault: str = ""
    blames_row: bool = True  # False if the fault is more likely the machine's or the model's


Results = Iterator[tuple[Task, Outcome]]
Runner = Callable[[Job, Iterator[Task], int], AbstractContextManager[Results]]
"""Given a job, its tasks and their number, does them in any order. Leaving the context stops the work."""


class Worker:
    def __init__(self, job: Job, threads: int) -> None:
        self._job, self._threads = job, threads
        self._models: dict[Kind, BaseModel] = {}

    def do(self, task: Task) -> Outcome:
        """Raises only if the model cannot be loaded."""
        config = self._job[task.kind]
        model = self._model(task.kind)
        settings = {**config.settings, **task.settings}
        with _warnings() as warnings:
            try:
                if task.kind == "audio":
                    outcome = _transcribe(Recognizer(model.as_asr()), task, config, settings)
                else:
                    outcome = _speak(Synthesizer(model.as_tts()), task, config, settings)
            except Exception as error:
                fault = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
                outcome = Outcome(fault=_as_written(fault, task), blames_row=isinstance(error, InputError))
        return outcome._replace(warning=_as_written(" ".join(warnings), task))

    def _model(self, kind: Kind) -> BaseModel:
        if kind not in self._models:
            self._models[kind] = self._job[kind].prepared(self._threads)
        return self._models[kind]


def _speak(tts: Synthesizer, task: Task, config: TaskConfig, settings: dict[str, Any]) -> Outcome:
    if "reference" in task.files:
        settings["reference"] = task.files["reference"]
    text = task.files.get("input", task.text)
    seconds = tts.save(text, task.scratch, format=config.format, rate=config.rate, encoding=config.encoding, **settings)
    return Outcome(seconds)


def _transcribe(asr: Recognizer, task: Task, config: TaskConfig, settings: dict[str, Any]) -> Outcome:
    transcript = asr.transcribe(task.files["input"], **settings)
    transcript = replace(transcript, warnings=tuple(_as_written(warning, task) for warning in transcript.warnings))
    with write_output(task.scratch, "text") as file:
        file.write(formatted(transcript, task.text, config.format, config.captions).encode(errors="backslashreplace"))
    if not transcript.segments:
        log.warning("No speech was found.")
    return Outcome(transcript.duration, transcript.text)


def _as_written(message: str, task: Task) -> str:
    """Calls the input what the user calls it, wherever this machine keeps it."""
    return message.replace(str(task.files["input"]), task.text) if "input" in task.files else message


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Takes the warnings out of the log, so that they can be told with their row."""
    taken: list[str] = []

    def take(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            taken.append(record.getMessage())
        return record.levelno < logging.WARNING

    log.addFilter(take)
    try:
        yield taken
    finally:
        log.removeFilter(take)
