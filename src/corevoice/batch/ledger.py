"""The output folder, and the record in it of what each file was made from.

The record is JSON Lines: a header with the version, then an `Entry` a line, of which the last for a name counts.
An entry is written before its file is moved into place, so a run that is killed leaves no file without one.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corevoice._errors import InputError
from corevoice._files import PARTIAL_SUFFIX, atomic_write, writing
from corevoice._reporting import log
from corevoice.store.downloads import sha256

FORMAT_VERSION = 1
_STATE, _RECORD = ".corevoice", "batch.jsonl"


class Stamp(NamedTuple):
    size: int
    modified: int  # nanoseconds
    sha256: str

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, sha256(path))

    def fits(self, path: Path) -> bool:
        """The file is read only if it has been touched or copied since."""
        try:
            status = path.stat()
            return status.st_size == self.size and (status.st_mtime_ns == self.modified or sha256(path) == self.sha256)
        except OSError:
            return False


class Entry(NamedTuple):
    name: str  # of the output, within the folder
    recipe: str  # a hash of the text, the model and the settings
    source: Stamp | None  # of the recording or document
    output: Stamp
    seconds: float
    text: str
    warning: str


class Ledger:
    def __init__(self, folder: Path, entries: Mapping[str, Entry], record: BinaryIO) -> None:
        self._folder, self._entries, self._record = folder, entries, record
        self._run = secrets.token_hex(4)  # a killed run's workers may outlive it for a moment

    def scratch(self, number: int) -> Path:
        return self._folder / _STATE / "work" / f"{self._run}-{number}"

    def finished(self, name: str, recipe: str, source: Path | None) -> Entry | None:
        """Its entry, if the output is there, whole, and made from the same."""
        entry = self._entries.get(name)
        if entry is None or entry.recipe != recipe or not entry.output.fits(self._folder / name):
            return None
        return entry if source is None or (entry.source and entry.source.fits(source)) else None

    def publish(self, entry: Entry, scratch: Path) -> None:
        with writing(self._folder / _STATE / _RECORD):
            self._record.write(_line(entry))
            self._record.flush()
        with writing(path := self._folder / entry.name):
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)


@contextmanager
def held(folder: Path) -> Iterator[Ledger]:
    """Keeps other runs out of `folder`. The system releases the lock of a run that is killed."""
    import filelock

    state, record = folder / _STATE, folder / _STATE / _RECORD
    with writing(folder):
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"Cannot write into {folder}: it is a file. Name a folder.")
        state.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(state / "lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another folder.") from None
    with lock:
        with writing(record):
            entries = _read(record)
            for stale in (each for place in (folder, state) for each in place.glob(f".*.????????{PARTIAL_SUFFIX}")):
                stale.unlink()
            with atomic_write(record) as file:  # without what was superseded or cut off
                file.write(json.dumps({"version": FORMAT_VERSION}).encode() + b"\n")
                file.writelines(map(_line, entries.values()))
            shutil.rmtree(state / "work", ignore_errors=True)
            (state / "work").mkdir(exist_ok=True)
            appended = record.open("ab")
        try:
            yield Ledger(folder, entries, appended)
        finally:
            with suppress(OSError):  # a full disk has been reported already
                appended.close()
            shutil.rmtree(state / "work", ignore_errors=True)


def _line(entry: Entry) -> bytes:
    return json.dumps(entry._asdict()).encode() + b"\n"


def _read(record: Path) -> dict[str, Entry]:
    entries, damaged = dict[str, Entry](), 0
    with suppress(FileNotFoundError), record.open("rb") as file:
        for line in file:
            try:
                fields = json.loads(line)
                if (version := fields.get("version")) is None:
                    entry = _entry(Entry(**fields))
                    entries[entry.name] = entry
            except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
                damaged += line.endswith(b"\n")  # a kill may cut the last one off
                continue
            if version not in (None, FORMAT_VERSION):
                raise InputError(
                    f"{record} is in progress format {version}, and this corevoice reads {FORMAT_VERSION}. "
                    "Upgrade it, or choose another folder."
                )
    if damaged:
        log.warning("%s has %d damaged lines; their rows are done again", record, damaged)
    return entries


def _entry(read: Entry) -> Entry:
    if not all(isinstance(each, str) for each in (read.name, read.text, read.warning)):
        raise TypeError
    source = Stamp(*read.source) if read.source else None
    return read._replace(source=source, output=Stamp(*read.output), seconds=float(read.seconds))
