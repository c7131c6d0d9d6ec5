"""Finds the contents and the index by the page numbers at the ends of their lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corevoice.io.documents.document import Furniture
from corevoice.io.documents.pdf.margins import ROMAN
from corevoice.io.documents.pdf.page import CELL_BREAK, Line, Page, wording

_LEADER = r"(?:[.·…_] ?){3}"
_ENTRY = re.compile(rf"(?:(?P<leader>{_LEADER})\s?|\s)(?:(?:[A-Z\d]{{1,2}}-)?(?P<number>\d{{1,4}})|{ROMAN})$")
_INDEX_TITLE = re.compile(
    r"(?i)(?:appendix \w\W+)?(?:[\w ]{1,30} )?index(?: of [\w ]{1,30})?|(?:stichwort|sach)(?:verzeichnis|register)"
    r"|[ií]ndice (?:anal[ií]tico|alfab[eé]tico|remissivo)"
)
_INDEXED = re.compile(rf"(?:,|{_LEADER}|\w)\s+\d{{1,4}}(?:[-–]\d{{1,4}})?[,nf]?$")
_MOST_BETWEEN_ENTRIES = 3  # lines, of a long title or a part's
_FEWEST_ENTRIES = 3


def mark_contents(pages: Sequence[Page]) -> None:
    lines = [line for page in pages for line in page.lines if not line.note]
    last_places = {wording(line.plain)[:20]: index for index, line in enumerate(lines)}
    for run in _runs_of_entries(lines):
        entries = [_ENTRY.search(lines[index].text[-20:]) for index in run]
        numbers = [int(entry["number"]) for entry in entries if entry and entry["number"]]
        counts_up = sum(one <= other for one, other in pairwise(numbers)) >= 0.8 * (len(numbers) - 1)
        has_leaders = sum(bool(entry and entry["leader"]) for entry in entries) > len(run) / 3
        titles = [wording(_ENTRY.sub("", lines[index].plain[:200]))[:20] for index in run]
        again = sum(len(title) > 3 and last_places.get(title, 0) > run[-1] for title in titles)
        is_early = lines[run[0]].page <= len(pages) / 4
        if counts_up and (again >= len(run) / 2 or (has_leaders and (again or is_early))):
            for line in lines[run[0] : run[-1] + 1]:
                line.furniture = Furniture.CONTENTS


def _runs_of_entries(lines: Sequence[Line]) -> Iterator[list[int]]:
    run: list[int] = []
    for index, line in enumerate(lines):
        entry = _ENTRY.search(line.text[-20:])
        if not entry or (line.is_prose and not entry["leader"] and line.width > 0.9 * line.column.width):
            continue
        if run and index - run[-1] > _MOST_BETWEEN_ENTRIES + 1:
            yield from _trimmed(run, lines)
            run = []
        run.append(index)
    yield from _trimmed(run, lines)


def _trimmed(run: list[int], lines: Sequence[Line]) -> Iterator[list[int]]:
    """A date above the contents, or "Chapter 1" below them, ends in a number too, but not in one that stands apart."""
    apart = [index for index in run if re.search(f"{CELL_BREAK}|{_LEADER}", lines[index].text[-12:])]
    if len(apart) >= _FEWEST_ENTRIES:
        yield [index for index in run if apart[0] <= index <= apart[-1]]


def mark_index(pages: Sequence[Page], body_size: float) -> None:
    """From its title, for as long as the pages are full of page numbers."""
    is_open = False
    for page in pages[len(pages) // 2 :]:
        titles = [line for line in page.lines if line.size > 1.1 * body_size and _INDEX_TITLE.fullmatch(line.text)]
        if not (is_open or titles) or not page.lines:
            continue
        lines = page.lines if is_open else page.lines[page.lines.index(titles[0]) :]
        is_open = sum(bool(_INDEXED.search(line.text[-20:])) for line in lines) > 0.4 * len(lines)
        for line in lines if is_open else []:
            line.furniture = Furniture.INDEX
