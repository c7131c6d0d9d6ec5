"""Text that is still arriving, read by index as if it were whole, and the changes that are made to it.

A look at text that has not arrived waits for it, so no result depends on how the text was cut into fragments.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

LONGEST_LINE = 2000  # characters: the farthest that any rule looks back or along a line
MOST_SPACES = 4  # that go with something silent after them

LINE_END = re.compile("\n")
NOT_SPACE = re.compile(r"[^ \t\r]")
_NOT_LETTER = re.compile(r"[^\w'’]")
_LONGEST_WORD = 24


class Edit(NamedTuple):
    start: int
    end: int
    spoken: str  # in place of that span


class Passage(NamedTuple):
    """A span that has been dealt with. What its edits do not cover is kept."""

    start: int
    end: int
    edits: Sequence[Edit] = ()  # in order
    kind: Literal["", "reasoning", "code", "maths"] = ""
    notice: str = ""  # tells the user what was left out


def replaced(start: int, end: int, spoken: str) -> Passage:
    return Passage(start, end, [Edit(start, end, spoken)])


class Source:
    def __init__(self, fragments: Iterable[str]) -> None:
        self._fragments = iter(fragments)
        self._text = ""
        self._offset = 0  # of `_text` in the whole
        self.arrived = 0  # characters
        self.done = 0  # what lies more than a line before this may be forgotten

    def read_more(self) -> bool:
        """Waits for the next fragment. False if there is none."""
        for fragment in self._fragments:
            keep_from = max(self._offset, self.done - 2 * LONGEST_LINE)
            self._text = self._text[keep_from - self._offset :] + fragment
            self._offset = keep_from
            self.arrived += len(fragment)
            return True
        return False

    def at(self, index: int) -> str:
        """Empty after the end of the text."""
        while index >= self.arrived:
            if not self.read_more():
                return ""
        return self._text[index - self._offset]

    def between(self, start: int, end: int) -> str:
        """Of a span that has arrived."""
        return self._text[max(start - self._offset, 0) : end - self._offset]

    def before(self, index: int, count: int = 1) -> str:
        return self.between(index - count, index)

    def line_before(self, index: int, count: int = 200) -> str:
        return self.before(index, count).rpartition("\n")[2]

    def find_arrived(self, characters: re.Pattern[str], start: int, end: int) -> int:
        """The index of the first of these single characters, or else `end`."""
        found = characters.search(self._text, start - self._offset, end - self._offset)
        return found.start() + self._offset if found else end

    def find(self, characters: re.Pattern[str], start: int, reach: float = LONGEST_LINE) -> int:
        """The index of the first of these single characters, or else the end of the reach or of the text."""
        limit = start + reach
        if not self.at(start):
            return min(start, self.arrived)
        while True:
            end = int(min(limit, self.arrived))
            start = self.find_arrived(characters, start, end)
            if start < end or end == limit or not self.read_more():
                return start

    def has(self, expected: str, index: int) -> bool:
        """Whether `expected`, which is in lower case, stands there in any case."""
        return all(self.at(index + place).lower() == character for place, character in enumerate(expected))

    def word_at(self, index: int) -> str:
        return self.between(index, self.find(_NOT_LETTER, index, _LONGEST_WORD))

    def is_blank_from(self, index: int) -> bool:
        """Up to the end of that line."""
        return self.at(self.find(NOT_SPACE, index, 80)) in ("\n", "")

    def spaces_before(self, index: int) -> int:
        """Where they start."""
        return index - MOST_SPACES + len(self.before(index, MOST_SPACES).rjust(MOST_SPACES, "x").rstrip(" "))

    def silent(self, start: int, end: int) -> Passage:
        """The spaces before it go too, unless they may be all that parts two words."""
        following = self.at(end)
        if not following.strip() or following in ",.;:!?)，。；：！？）":
            start = max(self.spaces_before(start), self.done)
        return replaced(start, end, "")
