"""Chooses where the chapters of a PDF or a Word document start: by its outline, or else by its headings."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from corevoice.io.documents.document import Block, Furniture, heading_starts
from corevoice.io.documents.headings import CHAPTER, PART, chapter_levels, heading, level_named

_NUMBERED = re.compile(r"(?:\d{1,3}|[A-Z](?=\.)|[IVX]{1,5}(?=\.))(?:\.\d{1,3})*\.?\s")
_SECTION = re.compile(r"(?:\d{1,3}|[A-Z])\.\d{1,2}\b")
_BIBLIOGRAPHY = re.compile(r"(?i)references|bibliograph(?:y|ie)|works cited|literatur(?:verzeichnis)?|références")
_LONGEST_TITLE = 120  # characters
_SHORTEST_SECTION = 300
_MOST_FRONT_BLOCKS = 200
_LONGEST_WHOLE = 20_000
_CONTENTS_TITLE = re.compile(
    r"(?i)(?:\bcontents?|inhalt\w*|inhoud\w*|matières|sommaire|[ií]ndice|contenidos?|sumário|sommario|содержание|оглавление"
    r"|目 ?[次录錄]|목차|المحتويات|^pages?|^seite|^página)\W?$"
)


class Entry(NamedTuple):
    """A line of an outline."""

    index: int  # type: ignore[assignment]  # of the block that it leads to
    title: str
    depth: int  # from 1
    is_printed: bool  # that block has its title


def starts_by_outline(blocks: Sequence[Block], entries: Sequence[Entry]) -> dict[int, str]:
    """The entries at every depth, but for the sections of a numbered chapter."""
    starts: dict[int, str] = {}
    chapter_depth = None
    for entry in entries:
        start = with_label(blocks, entry.index)
        titles = [entry.title, blocks[start].text] if entry.is_printed else [entry.title]
        if chapter_depth is not None and entry.depth > chapter_depth and level_named(entry.title) != CHAPTER:
            continue
        if starts and entry.depth > entries[0].depth and any(_SECTION.match(title) for title in titles):
            continue
        is_part = any(level_named(title) == PART for title in titles)
        is_chapter = any(level_named(title) == CHAPTER or _NUMBERED.match(title + " ") for title in titles)
        chapter_depth = entry.depth if is_chapter and not is_part else None
        starts[start] = entry.title or blocks[entry.index].title
    return dict(sorted(starts.items()))


def with_bibliography(blocks: Sequence[Block], starts: dict[int, str]) -> dict[int, str]:
    """An outline often lacks it, and as a chapter of its own it can be left unread."""
    titles = [
        index for index, block in enumerate(blocks) if not block.furniture and _BIBLIOGRAPHY.fullmatch(block.text)
    ]
    if len(titles) != 1 or not starts or not (blocks[titles[0]].level or titles[0] > len(blocks) / 2):
        return starts
    return dict(sorted(({titles[0]: blocks[titles[0]].text} | starts).items()))


def starts_by_headings(blocks: Sequence[Block]) -> dict[int, str]:
    """The headings of the top level that repeats, and those that are worded as a chapter's, in any type."""
    read = [block if not (block.furniture or block.note) else Block(" ") for block in blocks]
    worded = chapter_levels([block.text or " " for block in read])
    numbered = [index for index in worded if level_named(read[index].text) != 0 or read[index].text[0] in "IVXL"]
    found = set(heading_starts(read))
    if len(numbered) > 1 or len(found) < 2:
        # Headings below the chapters are their sections.
        level = min((read[index].level for index in numbered if worded[index] == CHAPTER), default=None)
        found = {index for index in found if level is None or read[index].level <= level} | set(worded)
    parts = [index for index in found if level_named(read[index].text) == PART and read[index].level]
    if parts and not any(level_named(read[index].text) == CHAPTER for index in found):
        deeper = [block.level for block in read[min(parts) :] if block.level > read[min(parts)].level]
        top = min(deeper, default=None)
        found |= {index for index, block in enumerate(read) if block.level == top}
    if len(found) < 2:
        found |= set(_counted_sections(read))
    found |= _sections_of_the_whole(read, found)

    starts = {}
    for index in sorted(found):
        start = with_label(read, index)
        starts[start] = _whole_title(read, start)
    return starts


def _sections_of_the_whole(blocks: Sequence[Block], starts: set[int]) -> set[int]:
    """Where one chapter is nearly all of a long document, its own headings are the true chapters."""
    total = sum(len(block.text) for block in blocks)
    for start, end in pairwise(sorted({0, *starts, len(blocks)})):
        length = sum(len(block.text) for block in blocks[start:end])
        if length > max(0.85 * total, _LONGEST_WHOLE):
            inner = blocks[start + 1 : end]
            return {start + 1 + index for index in heading_starts(inner)}
    return set()


def with_contents_titled(blocks: Sequence[Block]) -> list[Block]:
    """Contents that were typed under their title are left out, as is the title of any, and "Page" above the numbers."""
    titled = list(blocks)
    for index, block in enumerate(blocks[:_MOST_FRONT_BLOCKS]):
        if len(block.text) < 40 and _CONTENTS_TITLE.search(block.text) and not block.text.endswith(":"):
            for typed in _typed_entries(blocks, index + 1):
                titled[typed] = blocks[typed]._replace(furniture=blocks[typed].furniture or Furniture.CONTENTS)
    for index in reversed(range(len(blocks) - 1)):
        is_above = titled[index + 1].furniture is Furniture.CONTENTS and not blocks[index].furniture
        if is_above and len(blocks[index].text) < 40 and _CONTENTS_TITLE.search(blocks[index].text):
            titled[index] = blocks[index]._replace(furniture=Furniture.CONTENTS)
    return titled


def _typed_entries(blocks: Sequence[Block], first: int) -> range:
    """Short lines from `first` on that end in page numbers, which never go down."""
    pages: list[int] = []
    end = first
    for index in range(first, len(blocks)):
        text = blocks[index].text
        number = re.search(r"[\s.](\d{1,4})$", text[-6:])
        if index - end > 2 or blocks[index].level or len(text) > 2 * _LONGEST_TITLE or _is_label(blocks[index]):
            break
        if number and int(number[1]) >= max(pages[-1:], default=0):
            pages.append(int(number[1]))
            end = index + 1
    return range(first, end if len(pages) > 2 else first)


def _counted_sections(blocks: Sequence[Block]) -> list[int]:
    """Short lines in any type that count up from 1. Unlike the items of a list, each has much text below it."""
    found: list[int] = []
    for index, block in enumerate(blocks):
        numbered = re.match(r"(\d{1,2})\.? (\w)", block.text)
        is_next = numbered is not None and int(numbered[1]) == len(found) + 1 and numbered[2].isupper()
        if is_next and len(block.text) <= _LONGEST_TITLE and not block.text.endswith((".", ",", ";")):
            below = takewhile(lambda later: not re.match(r"\d{1,2}\.? ", later.text), blocks[index + 1 : index + 9])
            if sum(len(later.text) for later in below) >= _SHORTEST_SECTION:
                found.append(index)
    return found if len(found) > 2 else []


def _is_label(block: Block) -> bool:
    """A chapter's number, with or without its word, on a line of its own."""
    if block.furniture or block.note or not block.text.strip():
        return False
    named = heading(block.text)
    if named:
        return named.level == CHAPTER and named.is_numbered and not named.has_title
    return bool(block.level and re.fullmatch(r"(?:\d{1,3}|[IVXL]{1,6})\.?", block.text))


def with_label(blocks: Sequence[Block], index: int) -> int:
    """Where the chapter starts whose title is at `index`."""
    return index - 1 if index and _is_label(blocks[index - 1]) and not _is_label(blocks[index]) else index


def _whole_title(blocks: Sequence[Block], start: int) -> str:
    title = blocks[start].title or blocks[start].text
    below = blocks[start + 1] if start + 1 < len(blocks) else Block("")
    if (
        _is_label(blocks[start])
        and below.level
        and len(below.text) <= _LONGEST_TITLE
        and not _NUMBERED.match(below.text)
    ):
        return f"{title.rstrip('.:')}: {below.title}"
    return title
