"""The routes of the studio's Books page."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import FileResponse

from corevoice.errors import InputError
from corevoice.io.documents import MAX_CHARACTERS
from corevoice.io.documents.document import LARGEST_COVER
from corevoice.io.documents.script import script_of
from corevoice.server.errors import Busy, NotFound, TooLarge
from corevoice.server.studio.audiobooks import Audiobooks
from corevoice.server.studio.shelf import Book, Choices, Shelf, Unreadable, bytes_in, one_line
from corevoice.store.resources import in_units

UPLOADS = ("books", "books/{id}/cover", "books/{id}/chapters/{number}")

_TYPES = {".m4b": "audio/mp4", ".mp3": "audio/mpeg", ".zip": "application/zip", ".flac": "audio/flac"}
_PRIVATE = {"Cache-Control": "private, no-cache"}
_LONGEST_STEM = 120  # bytes, which leaves room in any file system's names


def add_routes(router: APIRouter, shelf: Shelf, audiobooks: Audiobooks) -> None:
    changes = threading.Lock()  # it also keeps to one the books that are being parsed

    @contextmanager
    def changing(id: str) -> Iterator[Book]:
        with changes:
            book = shelf.find(id)
            if audiobooks.running(book):
                raise Busy("This book is being made. Stop that first; the finished chapters are kept.")
            yield book

    def summary(book: Book) -> dict[str, Any]:
        run = audiobooks.running(book)  # first, so that a run which has just ended is never shown without its result
        record = book.record()
        made = book.made()
        audiobook = None
        if made.audiobook:
            audiobook = made.audiobook.model_dump() | {"is_current": made.audiobook.recipe == record.recipe()}
        return {
            "id": book.id,
            "file": record.file,
            "added": record.added,
            "title": record.choices.title or record.file,
            "author": record.choices.author,
            "cover": record.cover,
            "stage": run.stage.as_dict() if run else None,
            "speaking": run.chapter if run else None,
            "is_unfinished": made.is_unfinished,
            "problem": made.problem,
            "audiobook": audiobook,
        }

    def whole(book: Book) -> dict[str, Any]:
        facts = summary(book)
        record = book.record()
        made = book.made()
        chapters = []
        for number, chapter in enumerate(record.chapters, 1):
            spoken = made.chapters.get(number)
            state = {
                "number": number,
                "is_read": record.is_read(number),
                "is_spoken": spoken is not None and spoken.recipe == record.chapter_recipe(number),
                "sound": {"seconds": spoken.seconds, "recipe": spoken.recipe} if spoken and spoken.file else None,
            }
            chapters.append(chapter.model_dump(exclude={"digest"}) | state)
        reading = {"language": record.metadata.language, "omissions": record.omissions, "chapters": chapters}
        return facts | reading | {"choices": record.choices.model_dump()}

    def cured(book: Book) -> dict[str, Any]:
        """After a change, the last run's problem may no longer be true."""
        made = book.made()
        if made.problem:
            made.problem = None
            book.save_made(made)
        return whole(book)

    @router.get("/books")
    def books() -> dict[str, Any]:
        listed = []
        for book in shelf.books():
            try:
                facts = summary(book)
            except Unreadable as error:
                facts = {"id": book.id, "title": "A book", "added": 0, "problem": str(error), "is_unreadable": True}
            listed.append(facts | {"bytes": bytes_in(book.folder)})
        listed.sort(key=lambda facts: -facts["added"])
        return {"books": listed, "most_books": shelf.limits.books, "most_bytes": shelf.limits.books_bytes}

    @router.post("/books")
    def add(file: UploadFile) -> dict[str, Any]:
        with changes:
            return summary(shelf.add(file.file, file.filename or ""))

    @router.get("/books/{id}")
    def show(id: str) -> dict[str, Any]:
        return whole(shelf.find(id))

    @router.patch("/books/{id}")
    def choose(id: str, asked: Choices) -> dict[str, Any]:
        """Changes only the choices that are sent."""
        with changing(id) as book:
            choices = book.record().choices.model_copy(update=asked.model_dump(exclude_unset=True))
            choices.title = one_line(choices.title)
            choices.author = one_line(choices.author)
            book.choose(choices)
            return cured(book)

    @router.delete("/books/{id}")
    def remove(id: str) -> dict[str, Any]:
        with changes:
            book = shelf.find(id)
            audiobooks.forget(book)
            shelf.remove(book)
        return {}

    @router.get("/books/{id}/cover")
    def cover(id: str) -> Response:
        book = shelf.find(id)
        if not book.cover_path.exists():
            raise NotFound("This book has no cover.")
        picture = book.cover_path.read_bytes()
        kind = "image/png" if picture.startswith(b"\x89PNG") else "image/jpeg"
        return Response(picture, media_type=kind, headers={"Cache-Control": "private, max-age=3600"})

    @router.put("/books/{id}/cover")
    def set_cover(id: str, file: UploadFile) -> dict[str, Any]:
        picture = file.file.read(LARGEST_COVER + 1)
        if len(picture) > LARGEST_COVER:
            raise TooLarge(f"The picture is over the limit of {in_units(LARGEST_COVER)}. Give a smaller one.")
        with changing(id) as book:
            shelf.check_room(len(picture))
            book.set_cover(picture, one_line(file.filename or "It"))
            return cured(book)

    @router.get("/books/{id}/chapters/{number}")
    def chapter_text(id: str, number: int) -> dict[str, str]:
        return {"text": shelf.find(id).text(number)}

    @router.put("/books/{id}/chapters/{number}")
    def edit(id: str, number: int, file: UploadFile) -> dict[str, Any]:
        """The text comes as a file, since a chapter may be longer than any other body."""
        data = file.file.read(4 * MAX_CHARACTERS + 1)
        if len(data) > 4 * MAX_CHARACTERS:
            raise TooLarge(f"The text is over the limit of {MAX_CHARACTERS:,} characters. Shorten it.")
        try:
            text = data.decode()
        except UnicodeError:
            raise InputError("The text is not in UTF-8. Reload the page.") from None
        with changing(id) as book:
            shelf.check_room(len(data))
            book.edit(number, text)
            return cured(book)

    @router.delete("/books/{id}/chapters/{number}")
    def undo_edit(id: str, number: int) -> dict[str, Any]:
        with changing(id) as book:
            book.edit(number, None)
            return cured(book)

    @router.get("/books/{id}/chapters/{number}/sound")
    def chapter_sound(id: str, number: int) -> Response:
        book = shelf.find(id)
        spoken = book.made().chapters.get(number)
        return _file(book.chapters_folder, spoken.file if spoken else None, {})

    @router.get("/books/{id}/text")
    def text(id: str) -> Response:
        """What `say --dry-run` writes."""
        book = shelf.find(id)
        return Response(script_of(book.document()), media_type="text/plain", headers=_PRIVATE | _saved_as(book, ".txt"))

    @router.post("/books/{id}/run")
    def start(id: str) -> dict[str, Any]:
        with changes:
            book = shelf.find(id)
            audiobooks.start(book)
        return whole(book)

    @router.delete("/books/{id}/run")
    def stop(id: str) -> dict[str, Any]:
        book = shelf.find(id)
        audiobooks.stop(book)
        return whole(book)

    @router.get("/books/{id}/audiobook")
    def audiobook(id: str) -> Response:
        book = shelf.find(id)
        made = book.made().audiobook
        name = made.file if made else ""
        return _file(book.output_folder, name, _saved_as(book, Path(name).suffix))


def _file(folder: Path, name: str | None, headers: dict[str, str]) -> Response:
    """It answers requests for a range, so a player can seek."""
    if not name or not (folder / name).is_file():
        raise NotFound("That has not been made yet. Make the audiobook first.")
    return FileResponse(folder / name, media_type=_TYPES[Path(name).suffix], headers=_PRIVATE | headers)


def _saved_as(book: Book, suffix: str) -> dict[str, str]:
    """The header that names a download after the book. All but letters and digits are escaped in it."""
    plain = " ".join(re.sub(r'[<>:"/\\|?*]', " ", book.record().choices.title).split())
    stem = plain.encode()[:_LONGEST_STEM].decode(errors="ignore").strip(". ") or "book"
    return {"Content-Disposition": f"attachment; filename*=utf-8''{quote(stem + suffix, safe='')}"}
