"""Makes a document of a reader's blocks: cuts them into chapters, leaves out the furniture, and places the notes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from corevoice.errors import InputError
from corevoice.io.documents.document import Block, Chapter, Document, Furniture, Parsed, is_finished
from corevoice.io.documents.drop_capitals import with_initials_joined
from corevoice.io.documents.furniture import with_furniture_marked
from corevoice.io.documents.plain_notes import with_inner_notes_apart
from corevoice.options import option

NOT_CHOSEN = "not chosen"
_RANGE = re.compile(r"(?P<first>\d{1,9})?(?:(?P<dash>[-–])(?P<last>\d{1,9})?)?")


@dataclass(frozen=True)
class ReadingOptions:
    chapters: Any = option(None, "The chapters to read, such as 2-5,9.", metavar="NUMBERS")
    notes: str = option(
        "skip",
        "skip, or read each note after its paragraph or chapter.",
        choices=("skip", "paragraph", "chapter"),
        title="placing of notes",
        metavar="PLACE",
    )
    keep_all: bool = option(False, "Also read the contents, the licence and the rest that is left out by default.")


def assembled(parsed: Parsed, options: ReadingOptions) -> Document:
    if not parsed.is_final:
        parsed = with_inner_notes_apart(parsed)
        parsed = replace(parsed, blocks=with_furniture_marked(with_initials_joined(parsed.blocks)))
    blocks = parsed.blocks
    if options.keep_all:
        blocks = [block if block.furniture is Furniture.NOTES else block._replace(furniture=None) for block in blocks]
    notes = _Notes(blocks, options.notes)
    chapters = []
    for title, own in _cut(blocks, parsed.starts, parsed.metadata.title):
        paragraphs = list(notes.read_with(own))
        written = [block for block in own if block.text]
        if paragraphs and own[0].furniture and title == own[0].title:
            title = next(
                (block.title for block in written if block.level and not block.furniture), parsed.metadata.title
            )
        if paragraphs:
            chapters.append(Chapter(title, "\n\n".join(paragraphs)))
        elif written:
            text = "\n\n".join(block.text for block in written)
            chapters.append(Chapter(title, text, left_out=" and ".join(_furniture_in(written))))

    left_out = dict.fromkeys([*_furniture_in(blocks), *parsed.left_out])
    if options.notes != "skip":
        left_out.pop(Furniture.NOTES, None)
    return chosen_of(Document(chapters, parsed.metadata, parsed.cover, tuple(left_out)), options.chapters)


def _furniture_in(blocks: Sequence[Block]) -> list[Furniture]:
    kinds = [block.furniture or (Furniture.NOTES if block.note else None) for block in blocks]
    return [kind for kind in dict.fromkeys(kinds) if kind]


def _cut(blocks: Sequence[Block], starts: Mapping[int, str], title: str) -> Iterator[tuple[str, Sequence[Block]]]:
    """Each chapter's title and blocks. What precedes the first start is a chapter under the document's `title`."""
    first = 0
    for start, end in pairwise(sorted({0, len(blocks), *starts})):
        # "Part One" alone would be a chapter one second long, so it opens the chapter below it.
        opens_next = end < len(blocks) and all(0 < block.level < blocks[end].level for block in blocks[start:end])
        if opens_next:
            continue
        is_title_page = not any(is_finished(block.text) for block in blocks[start:end] if not block.furniture)
        yield starts.get(first if is_title_page and blocks[first].level == 1 else start, title), blocks[first:end]
        first = end


class _Notes:
    """Each note is read once: after its first mark, or where it stands if nothing that is read refers to it."""

    def __init__(self, blocks: Sequence[Block], place: str) -> None:
        self._place = place
        self._unread: dict[str, list[str]] = {}  # paragraphs, by key
        self._marked: set[str] = set()
        if place == "skip":
            return
        for block in blocks:
            if block.note and block.text and block.furniture in (None, Furniture.NOTES):
                self._unread.setdefault(block.note, []).append(block.text)
            elif not block.furniture:
                self._marked.update(block.marks)

    def read_with(self, blocks: Sequence[Block]) -> Iterator[str]:
        """The paragraphs of one chapter."""
        due: list[str] = []
        has_ended = True  # the last sentence; a line of verse or a paragraph cut by a quotation leaves it open
        for block in blocks:
            if block.furniture or not (block.text or block.marks):
                continue
            if block.note:
                if block.note not in self._marked:
                    due.append(block.note)
                continue
            if self._place == "paragraph" and (has_ended or block.level):
                yield from self._taken(due)
                due = []
            if block.text:
                yield block.text
                has_ended = bool(block.level) or (is_finished(block.text) and not block.text.endswith(":"))
            due += block.marks
        yield from self._taken(due)

    def _taken(self, keys: Sequence[str]) -> Iterator[str]:
        for key in keys:
            yield from self._unread.pop(key, ())


def chosen_of(document: Document, choice: object) -> Document:
    """With just the chapters of `choice` to be read, even one that would be left out. None keeps the default."""
    if choice is None:
        return document
    numbers = chapter_numbers(choice, len(document.chapters))
    chapters = []
    for number, chapter in enumerate(document.chapters, 1):
        left_out = chapter.left_out or NOT_CHOSEN
        if number in numbers.named or (number in numbers.spanned and not chapter.left_out):
            left_out = ""
        chapters.append(replace(chapter, left_out=left_out))
    return replace(document, chapters=chapters)


@dataclass
class ChapterNumbers:
    named: set[int]
    spanned: set[int]  # by a range with an open end, such as "3-", which takes only those that are read by default


def chapter_numbers(choice: object, count: int) -> ChapterNumbers:
    """`choice` is a text such as "2-5,9", a number, or a list of numbers."""
    if isinstance(choice, list | tuple | set | range):
        choice = ",".join(map(str, choice))
    parts = re.sub(r"\s*([-–])\s*", r"\1", str(choice)).replace(",", " ").replace(";", " ").split()
    numbers = ChapterNumbers(set(), set())
    for part in parts or [""]:
        match = _RANGE.fullmatch(part)
        if match is None or not (match["first"] or match["last"]):
            raise InputError(f"Cannot read {part[:40]!r} as chapters. Give numbers and ranges, such as 2-5,9.")
        first = int(match["first"] or 1)
        last = int(match["last"] or count) if match["dash"] else first
        for number in (first, last):
            if not 1 <= number <= count:
                has = "one chapter" if count == 1 else f"chapters 1 to {count}"
                raise InputError(f"There is no chapter {number}: the document has {has}. --list-chapters shows them.")
        if first > last:
            raise InputError(f"The chapters {part} run backwards. Give {last}-{first}.")
        is_open = match["dash"] and not (match["first"] and match["last"])
        (numbers.spanned if is_open else numbers.named).update(range(first, last + 1))
    return numbers
