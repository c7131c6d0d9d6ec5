"""What every reader gives, the document that is made of it, and where a paragraph can end."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from corevoice.errors import InputError

MAX_CHARACTERS = 10_000_000
LARGEST_COVER = 20_000_000  # bytes

UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"  # Chinese and Japanese
_CLOSERS = "\"'”’“»«›)]}」』）】》*_ "
STOPS = tuple(".!?…:。！？：।॥؟۔")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|Mme|Sra?|e\.g|i\.e|vs|cf)\.$")


class Furniture(StrEnum):
    """What a document has beside its text, and a narrator would not read. The value is how the user is told of it."""

    CONTENTS = "the contents"
    ILLUSTRATIONS = "a list of illustrations or tables"
    INDEX = "the index"
    GUTENBERG_HEADER = "Project Gutenberg's header"
    GUTENBERG_LICENCE = "Project Gutenberg's licence"
    TRANSCRIBERS_NOTES = "the transcriber's notes"
    PAGE_NUMBERS = "page numbers"
    LINE_NUMBERS = "line numbers"
    RUNNING_HEADS = "running heads and feet"
    FIGURES = "labels inside figures"
    OUTSIDE_PAGES = "pages outside the reading order"
    NOTES = "notes"


class Block(NamedTuple):
    """A paragraph, heading, list item or table row. Its text is one line, and has no note marks."""

    text: str
    level: int = 0  # of a heading, from 1
    title: str = ""  # a heading's text without its marks
    furniture: Furniture | None = None
    marks: tuple[str, ...] = ()  # the keys of the notes that it refers to
    note: str = ""  # the key of the note that it is a paragraph of
    is_link: bool = False  # nearly all of it leads to another place in the document
    is_initial: bool = False  # a drop capital, which begins the next block


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str = ""
    author: str = ""
    language: str = ""  # as the document states it, such as "en-GB"
    date: str = ""
    publisher: str = ""
    description: str = ""
    subject: str = ""
    rights: str = ""


@dataclass(frozen=True, slots=True)
class Parsed:
    """What the reader of a format gives: all the blocks in reading order, before any is left out."""

    blocks: Sequence[Block]
    starts: Mapping[int, str]  # the titles of the chapters, by the index of their first blocks
    metadata: Metadata = Metadata()
    cover: bytes | None = None  # an image file
    left_out: tuple[Furniture, ...] = ()  # what the reader found and gave no blocks for
    is_final: bool = False  # all of it is to be read as it stands


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str  # empty where the document gives none
    text: str  # all that is spoken, heading included; each paragraph is one line, with a blank line between
    left_out: str = ""  # why it is not read; empty if it is


@dataclass(frozen=True, slots=True)
class Document:
    chapters: list[Chapter]  # those that are left out too, so that each keeps its number
    metadata: Metadata = Metadata()
    cover: bytes | None = field(default=None, repr=False)
    left_out: tuple[Furniture, ...] = ()

    @property
    def read_chapters(self) -> list[Chapter]:
        return [chapter for chapter in self.chapters if not chapter.left_out]

    @property
    def text(self) -> str:
        return "\n\n".join(chapter.text for chapter in self.read_chapters)


@dataclass(frozen=True, slots=True)
class Limit:
    """The most that the document called `name` may hold."""

    name: str
    characters: int

    @property
    def bytes(self) -> int:
        """Four for a character in the widest encodings, and room for the markup of a small document."""
        return 4 * self.characters + (1 << 20)

    @property
    def tags(self) -> int:
        return self.characters // 5 + 50_000

    def exceeded(self) -> InputError:
        return InputError(
            f"{self.name} is too large for the limit of {self.characters:,} characters. "
            "Split it, or raise the limit with --max-characters."
        )

    def check(self, characters: int) -> None:
        if characters > self.characters:
            raise self.exceeded()


def whole_number(written: str, default: int) -> int:
    return int(written) if written.isdecimal() and len(written) < 9 else default


def is_unspaced(character: str) -> bool:
    return character >= "\u2e80" and bool(re.match(f"[{UNSPACED}]", character))


def is_finished(line: str) -> bool:
    """Whether a paragraph of prose could end as `line` does."""
    if line.endswith(("」", "』", '—"', "—”", "—’", '--"')):
        return True
    return line.rstrip(_CLOSERS).endswith(STOPS) and not _TITLE.search(line[-6:])


def heading_starts(blocks: Sequence[Block]) -> dict[int, str]:
    """Chapter titles by first block: the headings of the top level that repeats, and any above it."""
    counts = Counter(block.level for block in blocks if block.level)
    repeated = [level for level, count in counts.items() if count > 1]
    if not repeated:
        return {0: blocks[0].title} if blocks and blocks[0].level else {}
    top = min(repeated)
    return {index: block.title for index, block in enumerate(blocks) if 0 < block.level <= top}


def opening_title(blocks: Sequence[Block]) -> str:
    """The first block, if it is a heading above all others."""
    if blocks and blocks[0].level and not any(0 < block.level <= blocks[0].level for block in blocks[1:]):
        return blocks[0].title
    return ""
