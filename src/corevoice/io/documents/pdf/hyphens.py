"""Joins the lines of a paragraph in a document whose typesetter divides words."""

import re
from collections.abc import Sequence
from itertools import pairwise

from corevoice.io.documents.plain import Joiner
from corevoice.io.documents.vocabulary import WORD, Vocabulary

_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "et", "ou", "y", "o", "e")  # "pre- and post-war"
_FEWEST_DIVISIONS = 4


class LineJoiner:
    """Plain text keeps a hyphen in doubt. But where words are divided, few hyphens at line ends are the author's."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = "\n".join(lines)
        self._joiner, self._vocabulary = Joiner(text), Vocabulary(lambda: text)
        halves = [found for found in map(_halves, lines, lines[1:]) if found]
        known = sum(self._vocabulary.has(left + right) for left, right in halves)
        self._divides_words = known >= max(_FEWEST_DIVISIONS, len(halves) / 4)

    def join(self, lines: Sequence[str]) -> str:
        marked = [self._marked(line, following) for line, following in pairwise(lines)]
        return self._joiner.join([*marked, lines[-1]])

    def _marked(self, line: str, following: str) -> str:
        """With a soft hyphen at its end if the next line goes on with the same word or address."""
        if re.search(r"(?:https?:|www\.)\S*+(?<=[/._:=])$", line.rpartition(" ")[2][:300]):
            return line + "\xad" if line[-1] != "." or following[0].islower() else line
        halves = _halves(line, following)
        if not halves or not self._divides_words or self._is_compound(*halves):
            return line
        return line[:-1] + "\xad"

    def _is_compound(self, left: str, right: str) -> bool:
        words = self._vocabulary
        if right in _CONJUNCTIONS or words.has(f"{left}-{right}"):
            return True
        if len(left) > 5 and len(right) > 3 and words.knows(left) and words.knows(right):
            return True
        return words.has(left) and (words.has(right) or (len(left) > 2 and len(right) > 5 and words.is_english(right)))


def _halves(line: str, following: str) -> tuple[str, str] | None:
    left = re.search(f"({WORD})[-‐]$", line[-40:]) if line.endswith(("-", "‐")) else None
    right = re.match(WORD, following) if left else None
    if left and right and left[1][1:].islower() and right[0].islower():
        return left[1], right[0]
    return None
