"""Speaks a document chapter by chapter, keeping each finished one so that an interrupted run resumes."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from corevoice._errors import InputError
from corevoice._files import PARTIAL_SUFFIX, atomic_write, writing
from corevoice._reporting import Progress, log
from corevoice.audio.clip import TimedWord
from corevoice.audio.encoder import ChapterMark, audio_file, read_samples
from corevoice.audio.formats import Output
from corevoice.models.speech import Narrator
from corevoice.speaking.delivery import Delivery
from corevoice.speaking.recording import read_words, record
from corevoice.speaking.script import NothingToSay
from corevoice.store.downloads import sha256
from corevoice.store.voices import PreparedVoice
from corevoice.text.documents import Document

_STATE = ".corevoice"  # in the chapters' folder: progress.json, a lock, word times, and any made-up voice
_PROGRESS_VERSION = 1
_CHAPTER_PAUSE = 1.5


@dataclass(frozen=True)
class Finished:
    """A chapter on disk, as progress.json records it."""

    file: str
    title: str
    recipe: str  # a hash of its text and every setting that shapes its sound
    sha256: str
    samples: int


class Chapters:
    """A folder with a file for each chapter."""

    def __init__(self, folder: Path, output: Output) -> None:
        self.folder, self.output, self._state = folder, output, folder / _STATE
        self.finished: list[tuple[Finished, int]] = []  # with the offset of each one's text in the document

    @contextmanager
    def held(self) -> Iterator[None]:
        import filelock

        if not self.folder.absolute().parent.is_dir():
            raise InputError(f"Cannot write {self.folder}: there is no folder {self.folder.parent}. Make it first.")
        with writing(self.folder):
            is_new = not self.folder.exists()
            self._state.mkdir(parents=True, exist_ok=True)
            try:
                lock = filelock.FileLock(self._state / "lock").acquire(timeout=0)
            except filelock.Timeout:
                raise InputError(
                    f"Another run is writing to {self.folder}. Wait for it, or choose another path."
                ) from None
            try:
                with lock:
                    for folder in (self.folder, self._state):
                        for stale in folder.glob(f".*.????????{PARTIAL_SUFFIX}"):
                            stale.unlink()
                    yield
            finally:
                if is_new and not self.finished:
                    self.discard()

    def speak(self, document: Document, delivery: Delivery, progress: Progress) -> None:
        known, total = self._read_progress(), sum(len(chapter.text) + 2 for chapter in document.chapters)
        digits, offset = max(2, len(str(len(document.chapters)))), 0
        improviser = delivery.voice if isinstance(delivery.voice, Narrator) and delivery.voice.improvises else None
        if improviser and self._voice_path(delivery).exists():
            try:
                improviser.kept = PreparedVoice.read(self._voice_path(delivery))
            except InputError:
                log.warning("%s is damaged, so every chapter is spoken again", self._voice_path(delivery))
        for number, chapter in enumerate(document.chapters, 1):
            title = chapter.title or (document.title if number == 1 else "") or f"Part {number}"
            file = f"{number:0{digits}} {_safe_name(title)}".strip() + f".{self.output.name}"
            tags = {"title": title, "album": document.title, "artist": document.author, "track": str(number)}
            tail = _CHAPTER_PAUSE if number < len(document.chapters) else 0
            settings = [chapter.text, delivery.identity, self.output.name, self.output.rate, tail]

            def report(
                done: int, before: int = offset, task: str = f"Chapter {number}/{len(document.chapters)}"
            ) -> None:
                progress(task, before + done, total)

            if file in known and self._is_intact(known[file], _recipe(settings, improviser)):
                log.info("Chapter %d is already done: %s", number, title)
                self.finished.append((known[file], offset))
            else:
                path = self.folder / file
                with suppress(NothingToSay):  # a page of ornaments or pictures
                    with record(delivery, chapter.text, path, self.output, report, tags, tail) as (samples, words):
                        self._keep_words(file, words)
                    if improviser and improviser.kept:
                        improviser.kept.write(self._voice_path(delivery))
                    known[file] = Finished(file, title, _recipe(settings, improviser), sha256(path), samples)
                    self._write_progress(known)
                    self.finished.append((known[file], offset))
            report(len(chapter.text) + 2)
            offset += len(chapter.text) + 2
        if not self.finished:
            raise NothingToSay

    def superseded(self) -> list[str]:
        """Files from an earlier run that are no chapter of this one."""
        current = {chapter.file for chapter, _ in self.finished}
        return sorted(file for file in self._read_progress() if file not in current and (self.folder / file).exists())

    def words(self, chapter: Finished) -> Iterator[TimedWord]:
        with self._words_path(chapter.file).open("rb") as lines:
            yield from read_words(lines)

    def marks(self) -> list[ChapterMark]:
        marks, start = [], 0
        for chapter, _ in self.finished:
            end = start + chapter.samples
            marks.append(ChapterMark(chapter.title, start / self.output.rate, end / self.output.rate))
            start = end
        return marks

    def all_words(self) -> Iterator[TimedWord]:
        for (chapter, offset), mark in zip(self.finished, self.marks(), strict=True):
            yield from (replace(word.later(mark.start), offset=word.offset + offset) for word in self.words(chapter))

    def bind(self, path: Path, output: Output, document: Document, progress: Progress) -> None:
        """Joins the chapters, which must be lossless, into one file."""
        tags = {"title": document.title, "album": document.title, "artist": document.author}
        marks: Sequence[ChapterMark] = self.marks() if output.format.holds_chapters else ()
        with audio_file(path, output, self.output.rate, tags=tags, chapters=marks) as encoder:
            for done, (chapter, _) in enumerate(self.finished, 1):
                for block in read_samples(self.folder / chapter.file):
                    encoder.write(block)
                progress("Joining chapters", done, len(self.finished))

    def discard(self) -> None:
        """Deletes what this class wrote, and the folder if nothing else is in it."""
        with writing(self.folder):
            for file in self._read_progress():
                (self.folder / file).unlink(missing_ok=True)
            for path in list(self._state.iterdir()):
                path.unlink()
            self._state.rmdir()
        with suppress(OSError):
            self.folder.rmdir()

    def _voice_path(self, delivery: Delivery) -> Path:
        return self._state / f"{hashlib.sha256(delivery.identity.encode()).hexdigest()[:16]}.voice"

    def _words_path(self, file: str) -> Path:
        return self._state / f"{file}.words"

    def _keep_words(self, file: str, lines: Iterable[bytes]) -> None:
        with atomic_write(self._words_path(file)) as kept:
            kept.writelines(lines)

    def _is_intact(self, chapter: Finished, recipe: str) -> bool:
        path = self.folder / chapter.file
        present = path.is_file() and self._words_path(chapter.file).is_file()
        return chapter.recipe == recipe and present and sha256(path) == chapter.sha256

    def _read_progress(self) -> dict[str, Finished]:
        path = self._state / "progress.json"
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] == _PROGRESS_VERSION:
                chapters = [Finished(**row) for row in saved["chapters"]]
                return {chapter.file: chapter for chapter in chapters if Path(chapter.file).name == chapter.file}
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError):
            log.warning("%s is damaged, so every chapter is spoken again", path)
            return {}
        raise InputError(f"{path} is from a newer corevoice. Upgrade, or choose another path.")

    def _write_progress(self, known: dict[str, Finished]) -> None:
        saved = {"version": _PROGRESS_VERSION, "chapters": [asdict(chapter) for chapter in known.values()]}
        with atomic_write(self._state / "progress.json") as file:
            file.write(json.dumps(saved, indent=1).encode())


def _recipe(settings: Sequence[object], improviser: Narrator | None) -> str:
    """A voice that the model made up shapes the sound as a setting does."""
    voice = [improviser.kept and improviser.kept.digest()] if improviser else []
    return hashlib.sha256(json.dumps([*settings, *voice]).encode()).hexdigest()


def _safe_name(title: str) -> str:
    """A title as part of a file name on any system."""
    plain = " ".join(re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', " ", title).split())
    return plain.encode(errors="ignore")[:120].decode(errors="ignore").strip(". ")
