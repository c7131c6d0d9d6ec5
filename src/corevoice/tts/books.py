"""Speaks a document chapter by chapter, keeping each finished one so that an interrupted run resumes."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from corevoice.audio.captions import CAPTION_SUFFIXES, encoded_captions
from corevoice.audio.clip import TimedWord
from corevoice.audio.covers import Cover
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.encoder import ChapterMark, audio_file, read_samples
from corevoice.audio.formats import Output
from corevoice.errors import InputError
from corevoice.io.documents import Document
from corevoice.io.files import atomic_write, writing
from corevoice.io.outputs import Inputs, check_output
from corevoice.io.resume import STATE, Origin, OutputFolder, Status, open_folder, sha256
from corevoice.reporting import Progress, log
from corevoice.store.voices import SavedVoice
from corevoice.text.fragments import NothingToSay
from corevoice.tts.contents import title_of
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.version_1_captions import version_1_captions
from corevoice.tts.word_times import read_words

_CHAPTER_PAUSE = 1.5


@dataclass(frozen=True)
class ChapterFile:
    """A chapter, and the file that it is to become."""

    number: int
    title: str
    text: str
    file: str
    offset: int  # of its text in the document's
    tail_seconds: float
    tags: Mapping[str, str]
    cover: Cover | None


def plan_chapters(document: Document, output: Output, cover: Cover | None = None) -> list[ChapterFile]:
    """Those that are read. Each has its number in the whole document, whichever are chosen."""
    offset = 0
    planned = []
    for number, chapter in enumerate(document.chapters, 1):
        if chapter.left_out:
            continue
        title = title_of(document, number)
        file = _file_name(document, number, output)
        tags = book_tags(document) | {"title": title, "track": str(number)}
        tail_seconds = _CHAPTER_PAUSE if number < len(document.chapters) else 0
        planned.append(ChapterFile(number, title, chapter.text, file, offset, tail_seconds, tags, cover))
        offset += len(chapter.text) + 2
    return planned


def book_tags(document: Document) -> dict[str, str]:
    """By FFmpeg's names."""
    stated = document.metadata
    return {
        "title": stated.title,
        "album": stated.title,
        "artist": stated.author,
        "album_artist": stated.author,
        "date": stated.date,
        "publisher": stated.publisher,
        "comment": stated.description,
        "genre": stated.subject,
        "copyright": stated.rights,
    }


def _file_name(document: Document, number: int, output: Output) -> str:
    digits = max(2, len(str(len(document.chapters))))
    return f"{number:0{digits}} {_safe_name(title_of(document, number))}".strip() + f".{output.name}"


class Chapters:
    """A folder with a file for each chapter. Word times, and a voice that the model made up, are kept in its state.

    Chapters that are only the `parts` of one file must all be our own, so they give way to a user's file by taking
    another name.
    """

    def __init__(self, folder: OutputFolder, output: Output, parts: bool) -> None:
        self._folder = folder
        self._output = output
        self._parts = parts
        self.finished: list[ChapterFile] = []
        self.blocked: list[Path] = []  # the user's files, where newer outputs should have gone
        if folder.was_version_1:
            self._adopt_captions()

    def speak(self, planned: Sequence[ChapterFile], pipeline: Pipeline, progress: Progress) -> None:
        total = sum(len(chapter.text) + 2 for chapter in planned)
        if pipeline.voice.improvises and self._voice_path(pipeline).exists():
            try:
                pipeline.voice.improvised = SavedVoice.read(self._voice_path(pipeline))
            except InputError:
                log.warning("%s is damaged, so every chapter is spoken again", self._voice_path(pipeline))
        for place, chapter in enumerate(planned, 1):

            def report(done: int, chapter: ChapterFile = chapter, place: int = place) -> None:
                progress(f"Chapter {place}/{len(planned)}", chapter.offset + done, total)

            with suppress(NothingToSay):  # a page of ornaments or pictures
                self._finish(chapter, pipeline, report)
            report(len(chapter.text) + 2)
        if not self.finished and not self.blocked:
            raise NothingToSay

    def _finish(self, chapter: ChapterFile, pipeline: Pipeline, report: Callable[[int], None]) -> None:
        recipe = self._recipe(chapter, pipeline)
        if self._parts:
            name = self._folder.free_name(chapter.file, "sound", recipe)
            if name != chapter.file:
                log.warning("%s It is not part of the book.", self._folder.why_kept(chapter.file))
            chapter = replace(chapter, file=name)
        status = self._folder.status(chapter.file, "sound", recipe)
        if status is Status.CURRENT and self._has_words(chapter.file):
            log.info("Chapter %d is already done: %s", chapter.number, chapter.title)
        elif status in (Status.DUE, Status.CURRENT):
            status = self._render(chapter, pipeline, report)
        self._note(chapter.file, status)
        if status is not Status.BLOCKED:
            self.finished.append(chapter)

    def _render(self, chapter: ChapterFile, pipeline: Pipeline, report: Callable[[int], None]) -> Status:
        scratch = self._folder.scratch(chapter.number)
        words_path = self._words_path(chapter.file)
        recording = pipeline.record(
            chapter.text, scratch, self._output, report, chapter.tags, chapter.tail_seconds, cover=chapter.cover
        )
        with recording as (samples, words), atomic_write(words_path) as file:
            file.writelines(words)
        if pipeline.voice.improvised:
            pipeline.voice.improvised.write(self._voice_path(pipeline))
        origin = Origin(self._recipe(chapter, pipeline), details={"samples": samples, "words": sha256(words_path)})
        return self._folder.publish(chapter.file, "sound", scratch, origin)

    def _note(self, name: str, status: Status) -> None:
        if status in (Status.EDITED, Status.BLOCKED):
            self._folder.tell_kept(name)
        if status is Status.BLOCKED:
            self.blocked.append(self._folder.path / name)

    def write_captions(self, suffix: str, options: CaptionOptions) -> None:
        """Beside each chapter."""
        for chapter, mark in zip(self.finished, self.marks(), strict=True):
            name = _captions_name(chapter.file, suffix)
            if self._has_words(chapter.file):
                captions = encoded_captions(self._words(chapter.file), suffix, options, mark.end - mark.start)
                self._note(name, self._folder.write_text(name, captions))
            else:
                log.warning("The word times of %s are lost, so it gets no captions. --force redoes it.", chapter.file)

    def _adopt_captions(self) -> None:
        for file in filter(self._has_words, self._recorded_chapters()):
            for suffix in CAPTION_SUFFIXES:
                if (self._folder.path / _captions_name(file, suffix)).is_file():
                    self._folder.adopt(_captions_name(file, suffix), version_1_captions(self._words(file), suffix))

    def superseded(self, document: Document) -> list[str]:
        """Files from an earlier run that are no chapter of this one."""
        own = {_file_name(document, number, self._output) for number in range(1, len(document.chapters) + 1)}
        older = set(self._recorded_chapters()) - own
        return sorted(file for file in older if (self._folder.path / file).exists())

    def marks(self) -> list[ChapterMark]:
        marks = []
        start = 0
        for chapter in self.finished:
            end = start + self._folder.entries[chapter.file].origin.details["samples"]
            marks.append(ChapterMark(chapter.title, start / self._output.rate, end / self._output.rate))
            start = end
        return marks

    def seconds(self) -> float:
        return self.marks()[-1].end if self.finished else 0.0

    def all_words(self) -> Iterator[TimedWord]:
        for chapter, mark in zip(self.finished, self.marks(), strict=True):
            for word in self._words(chapter.file):
                yield replace(word.later(mark.start), offset=word.offset + chapter.offset)

    def bind(
        self,
        path: Path,
        output: Output,
        tags: Mapping[str, str],
        cover: Cover | None,
        inputs: Inputs,
        progress: Progress,
    ) -> None:
        """Joins the chapters, which must be lossless, into one file."""
        marks: Sequence[ChapterMark] = self.marks() if output.format.holds_chapters else ()
        if self.blocked or not all(self._folder.is_intact(chapter.file) for chapter in self.finished):
            raise InputError(f"A chapter in {self._folder.path} was changed meanwhile. Run the same command again.")
        with audio_file(path, output, self._output.rate, inputs, tags=tags, chapters=marks, cover=cover) as encoder:
            for done, chapter in enumerate(self.finished, 1):
                for block in read_samples(self._folder.path / chapter.file):
                    encoder.write(block)
                progress("Joining chapters", done, len(self.finished))

    def _recorded_chapters(self) -> list[str]:
        """A batch may have written into the same folder."""
        return [name for name, entry in self._folder.entries.items() if "samples" in entry.origin.details]

    def _recipe(self, chapter: ChapterFile, pipeline: Pipeline) -> str:
        """A hash of all that shapes the sound. Saved progress holds it, so its form must not change."""
        output = self._output
        settings: list[object] = [chapter.text, pipeline.identity, output.name, output.rate, chapter.tail_seconds]
        settings += [voice.identity for voice in pipeline.cast.tagged_voices(chapter.text)]
        if pipeline.voice.improvises:  # the voice that it made up shapes the sound as a setting does
            settings.append(pipeline.voice.improvised and pipeline.voice.improvised.digest())
        return hashlib.sha256(json.dumps(settings).encode()).hexdigest()

    def _voice_path(self, pipeline: Pipeline) -> Path:
        return self._folder.state / f"{hashlib.sha256(pipeline.identity.encode()).hexdigest()[:16]}.voice"

    def _words_path(self, file: str) -> Path:
        return self._folder.state / f"{file}.words"

    def _has_words(self, file: str) -> bool:
        """After a kill they may be those of a newer chapter than the file. Version 1 kept no hash of them."""
        path = self._words_path(file)
        expected = self._folder.entries[file].origin.details.get("words")
        return path.is_file() and expected in (None, sha256(path))

    def _words(self, file: str) -> Iterator[TimedWord]:
        with self._words_path(file).open("rb") as lines:
            yield from read_words(lines)


def check_chapters(path: Path, planned: Sequence[ChapterFile], captions_suffix: str | None, inputs: Inputs) -> None:
    if not path.absolute().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    for chapter in planned:
        check_output(path / chapter.file, "sound", inputs)
        if captions_suffix:
            check_output(path / _captions_name(chapter.file, captions_suffix), "text", inputs)


@contextmanager
def open_chapters(path: Path, output: Output, inputs: Inputs, force: bool, parts: bool = False) -> Iterator[Chapters]:
    """A new folder that gets no chapter is removed again. So are used `parts`, but for the user's files."""
    with writing(path):
        is_new = not path.exists()
    is_spent = False
    try:
        with open_folder(path, inputs, force) as folder:
            try:
                yield Chapters(folder, output, parts)
                if parts:
                    folder.remove_own_files()
                    is_spent = True
            finally:
                if is_new and not folder.entries:
                    is_spent = True
    finally:
        if is_spent:
            _remove_folder(path)


def _remove_folder(path: Path) -> None:
    with writing(path):
        shutil.rmtree(path / STATE)
        left = sorted(file.name for file in path.iterdir())
    if left:
        log.warning("%s is left, since it holds files of yours: %s", path, ", ".join(left))
    else:
        with suppress(OSError):  # it may be a link
            path.rmdir()


def _captions_name(file: str, suffix: str) -> str:
    return Path(file).with_suffix(suffix).name


def _safe_name(title: str) -> str:
    """A title as part of a file name on any system."""
    plain = " ".join(re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', " ", title).split())
    return plain.encode(errors="ignore")[:120].decode(errors="ignore").strip(". ")
