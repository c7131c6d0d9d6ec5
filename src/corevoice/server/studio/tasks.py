"""Downloads, benches and audits. Each is a `corevoice` command in a process of its own, so that it can be ended."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from corevoice.io.files import atomic_write, reason
from corevoice.models import catalogue
from corevoice.reporting import log
from corevoice.server.errors import Busy, NotFound
from corevoice.server.studio.downloads import download_size
from corevoice.server.studio.wording import for_a_page
from corevoice.store.home import home

Kind = Literal["download", "bench", "audit"]
Flags = Sequence[tuple[str, str]]

_MOST_ACTIVE, _MOST_KEPT = 16, 50
_RECORD_VERSION = 1  # of the file beside each report, which says what was measured
_SECONDS_TO_TIDY = 10  # for a command that was asked to end, before it is killed
_FAILURE = "corevoice: "  # begins the one line of a command that fails
_UNMEASURED: dict[str, Any] = {"task": "", "done": 0, "total": 0}


@dataclass(eq=False)
class Task:
    id: int
    kind: Kind
    model: str
    flags: Flags
    report: Path
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    progress: dict[str, Any] = field(default_factory=_UNMEASURED.copy)
    problem: str | None = None
    is_cancelled: bool = False
    process: "subprocess.Popen[str] | None" = None
    fetched: dict[str, float] = field(default_factory=dict)  # bytes, by the task that names the file

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")

    def as_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("id", "kind", "model", "state", "problem")}
        return plain | self.progress | {"modes": [value for flag, value in self.flags if flag == "precision"]}

    def take_progress(self, told: dict[str, Any]) -> None:
        """The files of a download are added up, so that its bar fills once."""
        if self.kind == "download" and told["task"].startswith("Downloading"):
            self.fetched[told["task"]] = told["done"]
            done = sum(self.fetched.values())
            total = max(download_size(self.model)["bytes"], done - told["done"] + told["total"])
            self.progress = {"task": "Downloading", "done": done, "total": total}
        else:
            self.progress = told if told["done"] < told["total"] else _UNMEASURED

    def save(self) -> None:
        fields = {name: getattr(self, name) for name in ("kind", "model", "flags", "problem")}
        try:
            with atomic_write(self.report.with_suffix(".json")) as file:
                file.write(json.dumps({"version": _RECORD_VERSION, **fields}).encode())
        except OSError as error:
            log.warning("%s will not be listed after a restart: %s", self.report, reason(error))


def _saved_tasks(folder: Path) -> dict[int, Task]:
    """The measurements of earlier servers, the oldest first."""
    tasks = {}
    for path in sorted(folder.glob("*.json")):
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] == _RECORD_VERSION and path.with_suffix(".html").exists():
                flags = [(flag, value) for flag, value in saved["flags"]]
                task = Task(int(path.stem), saved["kind"], saved["model"], flags, path.with_suffix(".html"), "done")
                task.problem = saved["problem"]
                tasks[task.id] = task
        except (OSError, ValueError, LookupError, TypeError):
            log.warning("%s is damaged, so its report is not listed", path)
    return tasks


class Tasks:
    """Measurements run one at a time, so that none skews another. Downloads run two at a time beside them."""

    def __init__(self, threads: int | None) -> None:
        self._threads = threads
        self._reports = home() / "studio" / "reports"
        self._tasks = _saved_tasks(self._reports)
        self._last_id = max(self._tasks, default=0)
        self._lock = threading.RLock()
        self._downloads, self._measurements = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self._stand_in: tempfile.TemporaryDirectory[str] | None = None

    def all(self) -> list[Task]:
        """The newest first."""
        with self._lock:
            return list(reversed(self._tasks.values()))

    def find(self, id: int) -> Task:
        task = self._tasks.get(id)
        if task is None:
            raise NotFound(f"There is no job {id}. It may have been removed.")
        return task

    def start(self, kind: Kind, model: str, source: str, flags: Flags = ()) -> Task:
        """`source` is what the command loads for `model`. If the same work is under way, that is returned."""
        with self._lock:
            active = [task for task in self.all() if task.is_active]
            for task in active:
                if (task.kind, task.model, task.flags) == (kind, model, flags):
                    return task
            if len(active) >= _MOST_ACTIVE:
                raise Busy(f"{_MOST_ACTIVE} jobs are waiting already. Let some finish, or cancel one.")
            alike = [task for task in self.all() if (task.kind == "download") == (kind == "download")]
            for old in [task for task in alike if not task.is_active][_MOST_KEPT - 1 :]:
                self.forget(old)
            id = self._last_id = max(self._last_id + 1, time.time_ns() // 10**6)  # it also tells when it began
            task = self._tasks[id] = Task(id, kind, model, flags, self._reports_folder() / f"{id}.html")
            lane = self._downloads if kind == "download" else self._measurements
            lane.submit(self._run, task, self._arguments(task, source))
            return task

    def cancel(self, task: Task) -> None:
        with self._lock:
            if task.state == "waiting":
                task.state = "cancelled"
            elif task.is_active and task.process and not task.is_cancelled:
                task.is_cancelled = True
                task.process.terminate()
                killer = threading.Timer(_SECONDS_TO_TIDY, task.process.kill)
                killer.daemon = True
                killer.start()

    def forget(self, task: Task) -> None:
        with self._lock:
            if task.is_active:
                raise Busy(f"The {task.kind} of {task.model} is under way. Cancel it first.")
            task.report.with_suffix(".json").unlink(missing_ok=True)
            task.report.unlink(missing_ok=True)
            self._tasks.pop(task.id, None)

    def close(self) -> None:
        for task in self.all():
            self.cancel(task)
        for lane in (self._downloads, self._measurements):
            lane.shutdown()
        if self._stand_in:
            self._stand_in.cleanup()

    def _reports_folder(self) -> Path:
        """With a store that is read-only, reports last until the server stops."""
        with suppress(OSError):
            self._reports.mkdir(parents=True, exist_ok=True)
        if os.access(self._reports, os.W_OK):
            return self._reports
        self._stand_in = self._stand_in or tempfile.TemporaryDirectory(prefix="corevoice-reports-")
        return Path(self._stand_in.name)

    def _arguments(self, task: Task, source: str) -> list[str]:
        """A value is joined to its flag, and the model follows --, so that neither can be taken for a flag."""
        if task.kind == "download" and source in catalogue.PARTS and source not in catalogue.ENTRIES:
            return [f"{__package__}.pull_part", source]
        if task.kind == "download":
            return ["corevoice", "models", "pull", "--", source]
        flags = [*task.flags, ("html", task.report), ("threads", self._threads)]
        return ["corevoice", task.kind, *(f"--{flag}={value}" for flag, value in flags if value), "--", source]

    def _run(self, task: Task, arguments: list[str]) -> None:
        with self._lock:
            if task.state != "waiting":
                return
            try:
                task.process = process = subprocess.Popen(
                    [sys.executable, "-P", "-m", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    env=os.environ | {"_COREVOICE_JSON_PROGRESS": "1"},
                    encoding="utf-8",
                    errors="replace",
                )
            except OSError as error:
                task.problem, task.state = f"Its process could not be started: {reason(error)}.", "failed"
                return
            task.state = "running"
        problem = None
        with process:
            for line in process.stderr or ():
                if line.startswith(_FAILURE):
                    problem = for_a_page(line.removeprefix(_FAILURE).strip())
                elif line.startswith('{"task"'):
                    with suppress(ValueError):  # another thread may have written into the line
                        task.take_progress(json.loads(line))
                elif not task.progress["total"]:  # with no bar to show, the command's log tells what it is doing
                    task.progress = _UNMEASURED | {"task": for_a_page(line.strip())}
        if task.report.exists():
            task.problem = "It found faults, which the report names." if process.returncode else None
            task.save()
            task.state = "done"
        elif process.returncode == 0:
            task.state = "done"
        elif task.is_cancelled:
            task.state = "cancelled"
        else:
            task.problem, task.state = problem or f"Its process ended with status {process.returncode}.", "failed"
