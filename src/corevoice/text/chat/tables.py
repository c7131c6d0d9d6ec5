"""Markdown's tables. The headings are read once, and again before each cell that would not be clear without its own."""

import re
from collections.abc import Callable, Sequence

from corevoice.text.chat.source import LONGEST_LINE, NOT_SPACE, Passage, Source, replaced

BETWEEN_CELLS = "; "

_LONGEST_HEADING = 40  # characters; a longer one is not repeated
_MOST_WORDS = 3  # of a cell that takes its heading in a table of two columns
_NOT_OF_A_RULE = re.compile(r"[^-|: \t\r]")
_CELL_END = re.compile("[|\n]")
_BAR = re.compile(r"(?<!\\)\|")


def cell_opening(headings: Sequence[str], column: int, cell: str, row_so_far: str) -> str:
    """What is said before a cell that is not empty. The first cell names its row, unless it is only a number."""
    heading = headings[column].strip(" *_:") if column < len(headings) else ""
    is_clear_alone = len(headings) <= 2 and len(cell.split()) > _MOST_WORDS
    names_row = column == 0 and any(map(str.isalpha, cell))
    opening = ""
    if row_so_far:
        opening = " " if row_so_far.rstrip(" *_").endswith(tuple(".!?;:,。！？")) else BETWEEN_CELLS
    if not (is_clear_alone or names_row) and len(heading) <= _LONGEST_HEADING and any(map(str.isalnum, heading)):
        opening += f"{heading}: "
    return opening


def is_empty(cell: str) -> bool:
    return not cell.strip(" \t\r-–—")


class Table:
    """Follows the rows of the table in hand. The headings are known once the rule below them has come."""

    def __init__(self, source: Source, narrate: Callable[[str], str]) -> None:
        self._source = source
        self._narrate = narrate
        self._headings: list[str] = []
        self._column = 0  # of the cell after the next bar
        self._last_cell = ""  # of this row, of those that are not empty
        self.is_in_row = False

    @property
    def is_open(self) -> bool:
        return self.is_in_row or bool(self._headings)

    def line_at(self, index: int) -> Passage | None:
        """Takes the first character of each line that is not a space."""
        source = self._source
        first = source.at(index)
        self._column = 0
        self._last_cell = ""
        self.is_in_row = first == "|"
        if first in ("|", "-", ":"):
            end = source.find(_NOT_OF_A_RULE, index)
            rule = source.between(index, end)
            if source.at(end) in ("\n", "") and "|" in rule and "-" in rule and not self._headings:
                above = source.before(index, LONGEST_LINE).rpartition("\n")[0].rpartition("\n")[2]
                cells = _BAR.split(above.strip(" \t\r>").removeprefix("|").removesuffix("|"))
                self._headings = [" ".join(self._narrate(cell).split()) for cell in cells]
                self.is_in_row = False
                return replaced(index, end, "\n")
        if self._headings and first not in ("|", "\n", ""):  # a row may go without its outer bars
            self.is_in_row = source.at(source.find(_CELL_END, index)) == "|"
            if self.is_in_row:
                return self._cell(index, index)
        if not self.is_in_row:
            self._headings = []
        return None

    def bar_at(self, index: int) -> Passage | None:
        source = self._source
        start = max(source.spaces_before(index), source.done)
        if self.is_in_row:
            return self._cell(start, source.find(NOT_SPACE, index + 1))
        return replaced(start, index + 1, ",") if start < index and source.at(index + 1) == " " else None

    def _cell(self, start: int, inside: int) -> Passage:
        """`start` to `inside` is the bar before it."""
        end = self._source.find(_CELL_END, inside)
        cell = self._source.between(inside, end)
        column = self._column
        self._column += 1
        if is_empty(cell):
            return replaced(start, end, "")
        opening = cell_opening(self._headings, column, cell, self._last_cell)
        self._last_cell = cell
        return replaced(start, inside, opening)
