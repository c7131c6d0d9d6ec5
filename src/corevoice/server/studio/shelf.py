"""The books that the studio keeps. Each is a folder in the store:

book.json    what the page shows and the user chose; it holds the format version of all the folder
source       the file as it was sent
texts.json   each chapter's text, as it was read from that
edits/       the text of each chapter that the user changed
cover        a JPEG or a PNG
made.json    the chapters that have been spoken, and the finished audiobook
chapters/    those chapters, lossless, so that no change to another, or to the format, speaks them again
output/      the audiobook
"""

import hashlib
import json
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from pydantic import BaseModel, Field

from corevoice.audio.covers import Cover
from corevoice.errors import InputError
from corevoice.io.documents import MAX_CHARACTERS, Chapter, Document, Metadata, ReadingOptions, read_stream
from corevoice.io.documents.chapters import NOT_CHOSEN
from corevoice.io.files import atomic_write, writing
from corevoice.server.errors import NotFound, TooLarge
from corevoice.server.settings import Limits
from corevoice.server.studio.forms import Sent
from corevoice.store.home import home
from corevoice.store.resources import free_disk, in_units
from corevoice.tts.contents import contents_of, omissions
from corevoice.tts.options import FASTEST, SLOWEST

FORMAT_VERSION = 1

_ID = re.compile(r"[0-9a-f]{32}")
_LONGEST_NAME = 300  # characters of a title, an author or a file's name

Name = Annotated[str, Field(max_length=_LONGEST_NAME)]


class Unreadable(InputError):
    """A book's folder is damaged, or is of a newer format."""


class Choices(Sent):
    title: Name = ""
    author: Name = ""
    notes: Literal["skip", "paragraph", "chapter"] = "skip"
    keep_all: bool = False
    voice: Name | None = None
    dialogue_voice: Name | None = None
    speed: Annotated[float, Field(ge=SLOWEST, le=FASTEST)] = 1.0
    format: Literal["m4b", "mp3", "chapters"] = "m4b"  # the last is a zip archive of an MP3 for each chapter
    ticks: dict[int, bool] = Field(default_factory=dict)  # by number, for the chapters that the user has decided on


class ChapterFacts(BaseModel):
    title: str
    left_out: str  # why it is not read unless it is ticked
    words: int
    seconds: int  # an estimate, at the usual speed
    digest: str  # of its text
    is_edited: bool = False


class Record(BaseModel):
    version: int = FORMAT_VERSION
    file: str
    added: float
    choices: Choices
    metadata: Metadata
    omissions: str
    chapters: list[ChapterFacts]
    cover: str | None = None  # the picture's digest

    def is_read(self, number: int) -> bool:
        return self.choices.ticks.get(number, not self.chapters[number - 1].left_out)

    def read_numbers(self) -> list[int]:
        return [number for number in range(1, len(self.chapters) + 1) if self.is_read(number)]

    def chapter_recipe(self, number: int) -> str:
        """Differs once the user has changed anything that shapes the chapter's sound."""
        choices = self.choices
        return _digest([self.chapters[number - 1].digest, choices.voice, choices.dialogue_voice, choices.speed])

    def recipe(self) -> str:
        """The same for the audiobook."""
        chapters = [(self.chapter_recipe(number), self.chapters[number - 1].title) for number in self.read_numbers()]
        return _digest([chapters, self.choices.format, self.choices.title, self.choices.author, self.cover])


class SpokenChapter(BaseModel):
    recipe: str
    file: str | None  # in chapters/; None for a page of ornaments, which has no sound
    seconds: float


class Audiobook(BaseModel):
    recipe: str
    file: str  # in output/
    seconds: float
    bytes: int


class Made(BaseModel):
    chapters: dict[int, SpokenChapter] = Field(default_factory=dict)
    audiobook: Audiobook | None = None
    is_unfinished: bool = False  # the last run did not reach its end
    problem: str | None = None


class Book:
    """Every file is replaced whole, so reading needs no lock. Those who change the record take turns."""

    def __init__(self, folder: Path) -> None:
        self.id = folder.name
        self.folder = folder
        self.cover_path = folder / "cover"
        self.chapters_folder = folder / "chapters"
        self.output_folder = folder / "output"

    def record(self) -> Record:
        try:
            fields = json.loads((self.folder / "book.json").read_bytes())
            if fields["version"] == FORMAT_VERSION:
                return Record.model_validate(fields)
        except (OSError, ValueError, LookupError, TypeError):
            raise _damaged() from None
        raise Unreadable("This book was kept by a newer corevoice. Upgrade the server, or remove the book.")

    def made(self) -> Made:
        try:
            return Made.model_validate_json((self.folder / "made.json").read_bytes())
        except FileNotFoundError:
            return Made()
        except (OSError, ValueError):
            return Made(problem="The record of what was made of this book is damaged. Make it again.")

    def save_made(self, made: Made) -> None:
        _write(self.folder / "made.json", made.model_dump_json().encode())

    def document(self) -> Document:
        """As it is to be spoken: with the edits, the ticks, and the user's title and author."""
        record = self.record()
        chapters = []
        for number, (facts, text) in enumerate(zip(record.chapters, self._texts(record), strict=True), 1):
            chapters.append(Chapter(facts.title, text, "" if record.is_read(number) else NOT_CHOSEN))
        return Document(chapters, replace(record.metadata, title=record.choices.title, author=record.choices.author))

    def cover(self) -> Cover | None:
        return Cover.of(self.cover_path.read_bytes(), "The cover") if self.cover_path.exists() else None

    def text(self, number: int) -> str:
        record = self.record()
        _check_number(record, number)
        return self._texts(record)[number - 1]

    def fill(self, file: BinaryIO, name: str) -> None:
        """Makes a new book of `file`. A cover that is no picture is left out, as the page then shows."""
        document = read_stream(file, name)
        with writing("the book"):
            (self.folder / "edits").mkdir(parents=True)
            file.seek(0)
            with (self.folder / "source").open("wb") as copy:
                shutil.copyfileobj(file, copy)
        title = one_line(document.metadata.title) or Path(name).stem
        choices = Choices(title=title, author=one_line(document.metadata.author))
        record = Record(file=name, added=time.time(), choices=choices, metadata=Metadata(), omissions="", chapters=[])
        self._take_texts(record, document)
        self._save(record)
        if document.cover:
            with suppress(InputError):
                self.set_cover(document.cover, "The cover")

    def choose(self, choices: Choices) -> None:
        record = self.record()
        for number in choices.ticks:
            _check_number(record, number)
        if (choices.notes, choices.keep_all) != (record.choices.notes, record.choices.keep_all):
            options = ReadingOptions(notes=choices.notes, keep_all=choices.keep_all)
            try:
                with (self.folder / "source").open("rb") as source:
                    document = read_stream(source, record.file, options=options)
            except OSError:
                raise _damaged() from None
            if len(document.chapters) != len(record.chapters):
                if any(facts.is_edited for facts in record.chapters):
                    raise InputError("That would number the chapters anew. Undo your edits of their text first.")
                choices.ticks = {}
            self._take_texts(record, document)
        record.choices = choices
        self._save(record)

    def edit(self, number: int, text: str | None) -> None:
        """None brings back the book's own text."""
        record = self.record()
        _check_number(record, number)
        texts = self._own_texts(record)
        own = texts[number - 1]
        text = own if text is None else text.replace("\r\n", "\n").strip()
        if not text:
            raise InputError("A chapter needs some text. To leave it out, untick it.")
        if sum(map(len, self._texts(record))) - len(self.text(number)) + len(text) > MAX_CHARACTERS:
            raise TooLarge(f"The book would be over the limit of {MAX_CHARACTERS:,} characters. Shorten the text.")
        if text != own:
            _write(self._edit_path(number), text.encode())
        before = record.chapters[number - 1]
        record.chapters[number - 1] = _facts(Chapter(before.title, text, before.left_out), is_edited=text != own)
        self._save(record)
        if text == own:
            self._edit_path(number).unlink(missing_ok=True)

    def set_cover(self, picture: bytes, name: str) -> None:
        record = self.record()
        data = Cover.of(picture, name).data
        _write(self.cover_path, data)
        record.cover = hashlib.sha256(data).hexdigest()[:16]
        self._save(record)

    def _take_texts(self, record: Record, document: Document) -> None:
        """An edited chapter keeps the user's text."""
        edited = {number: facts for number, facts in enumerate(record.chapters, 1) if facts.is_edited}
        record.chapters = []
        for entry, chapter in zip(contents_of(document), document.chapters, strict=True):
            facts = edited.get(entry.number) or _facts(replace(chapter, title=one_line(entry.title)))
            facts.left_out = chapter.left_out
            record.chapters.append(facts)
        record.metadata = Metadata(**{name: _whole(getattr(document.metadata, name)) for name in Metadata.__slots__})
        record.omissions = omissions(document)
        texts = [_whole(chapter.text) for chapter in document.chapters]
        _write(self.folder / "texts.json", json.dumps(texts, ensure_ascii=False).encode())

    def _own_texts(self, record: Record) -> list[str]:
        try:
            texts: list[str] = json.loads((self.folder / "texts.json").read_bytes())
        except (OSError, ValueError):
            raise _damaged() from None
        if len(texts) != len(record.chapters):
            raise _damaged()
        return texts

    def _texts(self, record: Record) -> list[str]:
        texts = self._own_texts(record)
        for number, facts in enumerate(record.chapters, 1):
            if facts.is_edited:
                try:
                    texts[number - 1] = self._edit_path(number).read_bytes().decode()
                except (OSError, ValueError):
                    raise _damaged() from None
        return texts

    def _edit_path(self, number: int) -> Path:
        return self.folder / "edits" / f"{number}.txt"

    def _save(self, record: Record) -> None:
        _write(self.folder / "book.json", record.model_dump_json().encode())


class Shelf:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    @property
    def folder(self) -> Path:
        return home() / "studio" / "books"

    def books(self) -> list[Book]:
        return [Book(folder) for folder in self.folder.glob("*") if _ID.fullmatch(folder.name)]

    def find(self, id: str) -> Book:
        if not (_ID.fullmatch(id) and (self.folder / id).is_dir()):
            raise NotFound("The server does not have this book. It may have been removed.")
        return Book(self.folder / id)

    def add(self, file: BinaryIO, name: str) -> Book:
        """It appears whole or not at all. Only one may be added at a time."""
        if len(self.books()) >= self.limits.books:
            raise TooLarge(f"The studio keeps at most {self.limits.books} books. Remove one first.")
        self.check_room(file.seek(0, 2))
        file.seek(0)
        incoming = self.folder / "incoming"
        shutil.rmtree(incoming, ignore_errors=True)  # what a killed server left
        try:
            Book(incoming).fill(file, one_line(re.split(r"[/\\]", name)[-1][-_LONGEST_NAME:]) or "The book")
            with writing("the book"):
                return Book(incoming.rename(self.folder / secrets.token_hex(16)))
        finally:
            shutil.rmtree(incoming, ignore_errors=True)

    def remove(self, book: Book) -> None:
        with writing("the book"):
            shutil.rmtree(book.folder)

    def check_room(self, needed: float) -> None:
        taken = bytes_in(self.folder)
        if taken + needed > self.limits.books_bytes:
            raise TooLarge(
                f"This needs about {in_units(needed)}, and the books already take {in_units(taken)} of the "
                f"{in_units(self.limits.books_bytes)} that the studio may keep. Remove a book, or tick fewer chapters."
            )
        free = free_disk(self.folder)
        if needed > free:
            raise TooLarge(
                f"This needs about {in_units(needed)}, and the server's disk has {in_units(free)} free. "
                "Remove a book or a model, or tick fewer chapters."
            )


def bytes_in(folder: Path) -> int:
    """Files come and go while a book is being made."""
    total = 0
    with suppress(OSError):
        for path in folder.rglob("*"):
            with suppress(OSError):
                total += path.stat().st_size if path.is_file() else 0
    return total


def one_line(text: str) -> str:
    """Short, and with no control character, nor any mark that turns the direction of the text around it."""
    plain = re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", _whole(text))
    return " ".join(plain.split())[:_LONGEST_NAME]


def _whole(text: str) -> str:
    """Half of a surrogate pair cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()


def _facts(chapter: Chapter, is_edited: bool = False) -> ChapterFacts:
    (entry,) = contents_of(Document([chapter]))
    return ChapterFacts(
        title=chapter.title,
        left_out=chapter.left_out,
        words=entry.words,
        seconds=entry.seconds,
        digest=_digest([chapter.text]),
        is_edited=is_edited,
    )


def _digest(values: Iterable[Any]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def _check_number(record: Record, number: int) -> None:
    if not 1 <= number <= len(record.chapters):
        raise NotFound(f"The book has no chapter {number}. Reload the page.")


def _damaged() -> Unreadable:
    return Unreadable("What the server kept of this book is damaged. Remove it, and add its file again.")


def _write(path: Path, data: bytes) -> None:
    with writing("the book"), atomic_write(path) as file:
        file.write(data)
