"""Makes the shelf's books into audiobooks, one at a time, taking turns with the server's other work."""

import secrets
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from corevoice.audio.clip import TimedWord
from corevoice.audio.encoder import ChapterMark, Encoder, audio_file, read_samples
from corevoice.audio.formats import Output
from corevoice.errors import Error, InputError
from corevoice.io.documents import Document
from corevoice.io.files import atomic_write, writing
from corevoice.io.outputs import Inputs
from corevoice.kernels import Floats
from corevoice.models.tts import Voice
from corevoice.server import scheduler, tts_jobs
from corevoice.server.errors import TooLarge
from corevoice.server.model_pool import Loaded, ModelSpec
from corevoice.server.scheduler import Stopped, Ticket
from corevoice.server.service import Service
from corevoice.server.studio.downloads import missing_for
from corevoice.server.studio.shelf import Audiobook, Book, Choices, Shelf, SpokenChapter
from corevoice.server.studio.stages import Stage
from corevoice.server.studio.wording import problem_of
from corevoice.text.fragments import NothingToSay, Text
from corevoice.tts.books import ChapterFile, Chapters, book_tags, open_chapters, plan_chapters
from corevoice.tts.cast import Cast
from corevoice.tts.options import SynthesisOptions
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.text_checks import check_document

_LOSSLESS_BYTES_A_SECOND = 30_000  # FLAC at 24 kHz
_LOSSY_BYTES_A_SECOND = 12_000  # MP3 at 96 kbit/s; M4B takes less


class _SharingPipeline(Pipeline):
    """Keeps its steps short, so that a request need not wait long for its turn, and each chapter within the limit."""

    def __init__(self, service: Service, loaded: Loaded, choices: Choices, leases: ExitStack) -> None:
        self._service = service
        self._loaded = loaded
        self._leases = leases
        options = SynthesisOptions(voice=choices.voice, dialogue_voice=choices.dialogue_voice, speed=choices.speed)
        voice = service.names.tts(None, choices.voice).voice
        narrator = loaded.synthesizer.pipeline(voice=voice, speed=choices.speed, lexicon=service.lexicon).voice
        cast = Cast(narrator, self._voice_named, options)
        super().__init__(cast, options, service.lexicon, loaded.model.runtime.timings)

    def _voice_named(self, name: str) -> Voice:
        """Any voice that the server lists, with its own model. Another name, such as a blend, is for the narrator's."""
        service = self._service
        loaded = self._loaded
        voice: str | None = name
        if any(listed.name == name for listed in service.names.voices()):
            spec, voice = service.names.tts(None, name)
            _check_downloaded(spec)
            with scheduler.aside():
                loaded = self._leases.enter_context(service.pool.lease(spec))
        return loaded.synthesizer.pipeline(voice=voice, lexicon=service.lexicon).voice

    def whole(
        self,
        text: Text,
        scratch: BinaryIO,
        rate: int,
        on_word: Callable[[TimedWord], object],
        on_progress: Callable[[int], object],
        side_by_side: bool = False,
    ) -> tuple[int, Iterator[Floats]]:
        limited = tts_jobs.limited_scratch(scratch, rate, self._service.settings.limits)
        length, blocks = super().whole(text, limited, rate, on_word, on_progress, side_by_side)
        return length, _giving_way(blocks)


def _check_downloaded(spec: ModelSpec) -> None:
    missing = missing_for(spec)
    if missing:
        raise InputError(f"A voice of this book needs {missing[0]}, which the server lacks. Download it under Models.")


def _giving_way(blocks: Iterator[Floats]) -> Iterator[Floats]:
    for block in blocks:
        yield block
        scheduler.give_way()


class Run:
    """One attempt at one book. Its thread writes `stage` and `chapter`, and requests read them."""

    future: Future[None]

    def __init__(self, service: Service, shelf: Shelf, book: Book) -> None:
        """Refuses at once what the estimates show to be too much."""
        self._service = service
        self._shelf = shelf
        self._book = book
        self._record = book.record()
        self._made = book.made()
        self._spec = service.names.tts(None, self._record.choices.voice).spec
        self._ticket: Ticket | None = None
        self._is_stopped = False
        self.stage = Stage("Waiting for its turn")
        self.chapter: int | None = None  # the number of the one that is being spoken
        self._check_size()
        self._made.is_unfinished = True
        self._made.problem = None
        book.save_made(self._made)

    def stop(self) -> None:
        self._is_stopped = True
        self.stage = Stage("Stopping")
        self.future.cancel()
        if self._ticket:
            self._ticket.stop()

    def run(self) -> None:
        try:
            self._make()
            self._made.is_unfinished = False
        except Stopped:
            pass
        except Exception as error:
            self._made.problem = problem_of(error)
        with suppress(Error):  # with the disk full, the book is still known to be unfinished
            self._book.save_made(self._made)
        self._remove_unused_files()

    def _check_size(self) -> None:
        record = self._record
        if not record.read_numbers():
            raise InputError("No chapter is ticked. Tick those that are to be read.")
        longest = self._service.settings.limits.audio_seconds
        needed = 0.0
        for number in record.read_numbers():
            seconds = record.chapters[number - 1].seconds / record.choices.speed
            if seconds > longest:
                raise TooLarge(
                    f"Chapter {number} would last about {seconds / 60:,.0f} min, and this server speaks at most "
                    f"{longest / 60:,.0f} min in one piece. Untick it, or give the file more headings."
                )
            needed += seconds * _LOSSY_BYTES_A_SECOND
            if not self._is_spoken(number):
                needed += seconds * _LOSSLESS_BYTES_A_SECOND
        self._shelf.check_room(needed)

    def _is_spoken(self, number: int) -> bool:
        spoken = self._made.chapters.get(number)
        return spoken is not None and spoken.recipe == self._record.chapter_recipe(number)

    def _enter(self, stage: Stage) -> None:
        self._check_stopped()
        self.stage = stage

    def _check_stopped(self) -> None:
        if self._is_stopped:
            raise Stopped

    def _make(self) -> None:
        self._enter(Stage("Loading the model"))
        _check_downloaded(self._spec)
        document = self._book.document()
        with self._service.turn(self._spec) as loaded, ExitStack() as stack:
            self._ticket = scheduler.current()
            self._enter(Stage("Checking the text"))
            pipeline = _SharingPipeline(self._service, loaded, self._record.choices, stack)
            pipeline.cast.tagged_voices(document.text)
            check_document(document, pipeline.voice, scheduler.give_way)
            lossless = Output("flac", pipeline.voice.rate)
            chapters = stack.enter_context(open_chapters(self._book.chapters_folder, lossless, Inputs(), force=True))
            self._speak(plan_chapters(document, lossless), chapters, pipeline)
            if not chapters.finished:
                raise NothingToSay
            with scheduler.aside():  # encoding uses one core, and no model
                self._bind(document, chapters, lossless.rate)

    def _speak(self, planned: Sequence[ChapterFile], chapters: Chapters, pipeline: Pipeline) -> None:
        """`chapters` decides what must be spoken again. Our own record only spares the estimate those that need not."""
        total = sum(len(chapter.text) for chapter in planned)
        done = sum(len(chapter.text) for chapter in planned if self._is_spoken(chapter.number))
        stage = Stage("Speaking", done / total)
        self._enter(stage)

        def report(chapter: ChapterFile, before: int, due: int, _task: str, position: float, _total: float) -> None:
            stage.advance((before + min(position - chapter.offset, due)) / total)
            scheduler.give_way()

        for chapter in planned:
            due = 0 if self._is_spoken(chapter.number) else len(chapter.text)
            self.chapter = chapter.number
            finished = len(chapters.finished)
            with suppress(NothingToSay):
                chapters.speak([chapter], pipeline, partial(report, chapter, done, due))
            done += due
            spoken = SpokenChapter(recipe=self._record.chapter_recipe(chapter.number), file=None, seconds=0)
            if len(chapters.finished) > finished:
                mark = chapters.marks()[-1]
                spoken.file = chapter.file
                spoken.seconds = mark.end - mark.start
            if self._made.chapters.get(chapter.number) != spoken:
                self._made.chapters[chapter.number] = spoken
                self._book.save_made(self._made)
                self._shelf.check_room(spoken.seconds * _LOSSY_BYTES_A_SECOND)
        self.chapter = None

    def _bind(self, document: Document, chapters: Chapters, rate: int) -> None:
        """The last audiobook stays until the new one is whole."""
        format = self._record.choices.format
        output = Output.choose(None, "m4b" if format == "m4b" else "mp3", None, rate)
        path = self._book.output_folder / f"{secrets.token_hex(8)}.{'zip' if format == 'chapters' else format}"
        with writing("the audiobook"):
            path.parent.mkdir(exist_ok=True)
        seconds = chapters.seconds()
        stage = Stage("Writing the audiobook", 0)
        self._enter(stage)

        def copy(chapter: ChapterFile, mark: ChapterMark, encoder: Encoder) -> None:
            position = mark.start
            for block in read_samples(self._book.chapters_folder / chapter.file):
                self._check_stopped()
                encoder.write(block)
                position += len(block) / rate
                stage.advance(min(position / seconds, 1))

        cover = self._book.cover()
        marks = chapters.marks()
        if format == "chapters":
            with writing("the audiobook"), atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
                part = path.with_suffix(".mp3")
                for chapter, mark in zip(chapters.finished, marks, strict=True):
                    with audio_file(part, output, rate, tags=chapter.tags, cover=cover) as encoder:
                        copy(chapter, mark, encoder)
                    archive.write(part, Path(chapter.file).with_suffix(".mp3").name)
        else:
            with audio_file(path, output, rate, tags=book_tags(document), chapters=marks, cover=cover) as encoder:
                for chapter, mark in zip(chapters.finished, marks, strict=True):
                    copy(chapter, mark, encoder)
        size = path.stat().st_size
        self._made.audiobook = Audiobook(recipe=self._record.recipe(), file=path.name, seconds=seconds, bytes=size)

    def _remove_unused_files(self) -> None:
        """Older audiobooks, chapters under a former title, and what a killed server left."""
        used = {spoken.file for spoken in self._made.chapters.values()}
        if self._made.audiobook:
            used.add(self._made.audiobook.file)
        for path in [*self._book.output_folder.glob("*"), *self._book.chapters_folder.glob("*.flac")]:
            if path.name not in used:
                path.unlink(missing_ok=True)


class Audiobooks:
    def __init__(self, service: Service, shelf: Shelf) -> None:
        self._service = service
        self._shelf = shelf
        self._runs: dict[str, Run] = {}  # the last of each book
        self._lane = ThreadPoolExecutor(1, "corevoice-book")
        self._lock = threading.Lock()

    def running(self, book: Book) -> Run | None:
        run = self._runs.get(book.id)
        return run if run and not run.future.done() else None

    def start(self, book: Book) -> None:
        with self._lock:
            if not self.running(book):
                self._service.check_queue()
                run = Run(self._service, self._shelf, book)
                run.future = self._lane.submit(run.run)
                self._runs[book.id] = run

    def stop(self, book: Book) -> None:
        """Returns once its files are left alone."""
        run = self.running(book)
        if run:
            run.stop()
            if not run.future.cancelled():
                wait([run.future])

    def forget(self, book: Book) -> None:
        self.stop(book)
        self._runs.pop(book.id, None)

    def close(self) -> None:
        for run in list(self._runs.values()):
            run.stop()
        self._lane.shutdown()
