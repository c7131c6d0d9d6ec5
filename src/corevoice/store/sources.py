"""A model's files, wherever they come from: the catalogue, another hub repository, or the user's folder."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from corevoice._errors import Error, InputError
from corevoice._files import atomic_write, reason
from corevoice._reporting import log
from corevoice.store import downloads
from corevoice.store.catalogue import Entry
from corevoice.store.home import changing, model_folder, prepared_folder

_ORIGIN = "origin.json"
_ORIGIN_VERSION = 1


@dataclass(frozen=True)
class Source:
    name: str  # a catalogue name, a hub id or an absolute path
    family: str
    folder: Path
    files: tuple[str, ...]  # what the family reads from `folder`, the checkpoint first
    entry: Entry | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Source":
        return cls(entry.name, entry.family, model_folder(entry.name), tuple(entry.files), entry)

    def fingerprint(self) -> str:
        """Changes when the checkpoint does, without reading it."""
        if self.entry:
            return self.entry.files[self.files[0]].sha256
        try:
            status = (self.folder / self.files[0]).stat()
        except OSError as error:
            raise InputError(f"Cannot read {self.folder / self.files[0]}: {reason(error)}.") from error
        return f"{status.st_size}:{status.st_mtime_ns}"

    def file(self, name: str) -> Path:
        """The path of `name`. A catalogue's file is checked, and downloaded if it is missing or damaged."""
        path = self.folder / name
        if self.entry is None or self._is_sound(self.entry, name):
            return path
        with changing(self.name):
            if not self._is_sound(self.entry, name):  # another process may have fetched it meanwhile
                self._download(self.entry, name)
        return path

    def _is_sound(self, entry: Entry, name: str) -> bool:
        try:
            return downloads.sha256(self.folder / name) == entry.files[name].sha256
        except OSError:
            return False

    def _download(self, entry: Entry, name: str) -> None:
        path, pinned = self.folder / name, entry.files[name]
        if path.exists():
            log.warning("%s is damaged; downloading it again", path)
        log.info("Downloading %s from %s (%.0f MB)", name, entry.repository, pinned.size / 1e6)
        with downloads.staging(self.folder) as incoming:
            try:
                fetched = downloads.hub_file(entry.repository, entry.revision, name, incoming)
            except downloads.Unavailable as error:
                raise Error(f"{error}. Try again, or give a folder that holds the model with --model.") from error
            if downloads.sha256(fetched) != pinned.sha256:
                raise Error(f"The download of {entry.repository}/{name} does not match its pinned SHA-256. Try again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            fetched.replace(path)


def stored_repository(folder: Path) -> Source | None:
    """The hub repository outside the catalogue that was downloaded whole into `folder`, if one was."""
    try:
        origin = json.loads((folder / _ORIGIN).read_bytes())
        if all((folder / name).stat().st_size == size for name, size in origin["files"].items()):
            return Source(origin["repository"], origin["family"], folder, tuple(origin["files"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return None


def download_repository(repository: str, revision: str, family: str, files: list[str]) -> Source:
    folder = model_folder(repository)
    with changing(repository):
        if stored := stored_repository(folder):
            return stored
        with downloads.staging(folder) as incoming:
            for name in files:
                fetched = downloads.hub_file(repository, revision, name, incoming)
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                fetched.replace(folder / name)
        sizes = {name: (folder / name).stat().st_size for name in files}
        origin = {"version": _ORIGIN_VERSION, "repository": repository, "revision": revision, "family": family}
        with atomic_write(folder / _ORIGIN) as file:
            file.write(json.dumps({**origin, "files": sizes}).encode())
    return Source(repository, family, folder, tuple(files))


def remove(name: str) -> bool:
    """Deletes what was downloaded and prepared for `name`, never a user's own files. False if there was nothing."""
    with changing(name):
        folders = [folder for folder in (prepared_folder(name), model_folder(name)) if folder.exists()]
        for folder in folders:
            shutil.rmtree(folder)
    return bool(folders)
