"""Puts the lines of one wrapped paragraph together again."""

import functools
import re
from collections.abc import Sequence
from itertools import pairwise

UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"  # Chinese and Japanese
CLOSERS = "\"'”’“»«›)]}」』）】》*_ "
STOPS = tuple(".!?…:。！？：।॥؟۔")

_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|Mme|Sra?|e\.g|i\.e|vs|cf)\.$")
_WORD = r"[^\W\d_]+"
_CONJUNCTIONS = ("and", "or", "und", "oder")  # "pre- and post-war"


def is_unspaced(character: str) -> bool:
    return character >= "\u2e80" and bool(re.match(f"[{UNSPACED}]", character))


def is_finished(line: str) -> bool:
    """Whether a paragraph of prose could end as `line` does."""
    if line.endswith(("」", "』", '—"', "—”", "—’", '--"')):
        return True
    return line.rstrip(CLOSERS).endswith(STOPS) and not _TITLE.search(line[-6:])


class Joiner:
    """Joins lines of `text`, whose other words tell "exam-ple" from "well-known"."""

    def __init__(self, text: str) -> None:
        self._text = text

    def join(self, lines: Sequence[str]) -> str:
        """`lines` are stripped and not empty."""
        joined = "".join([*(self._ending(line, following) for line, following in pairwise(lines)), *lines[-1:]])
        return " ".join(joined.replace("\xad", "").split())

    def _ending(self, line: str, following: str) -> str:
        last, first = line[-1], following[0]
        if last == "\xad" or is_unspaced(last) or is_unspaced(first):
            return line
        if last not in "-‐–—" or not line[-80:].rstrip("-‐–—")[-1:].strip():
            return line + " "
        left, right = re.search(f"({_WORD})[-‐]$", line[-40:]), re.match(_WORD, following)
        if left and right and self._is_split(left[1], right[0]):
            return line[:-1]
        is_suspended = last == "-" != line[-2] and following.partition(" ")[0] in _CONJUNCTIONS
        return line + " " if is_suspended else line

    def _is_split(self, left: str, right: str) -> bool:
        """Whether the hyphen between these is the typesetter's. In doubt it stays, which loses least."""
        if (right[0].isupper() or left[1:].isupper()) != (
            left + right
        ).isupper() or f"{left}-{right}".lower() in self._words:
            return False
        if self._is_word(left + right):
            return True
        if right in _CONJUNCTIONS or len(left) == 1:
            return False
        return not any(len(part) > 3 and self._is_word(part) for part in (left, right)) and not (
            self._is_word(left) and self._is_word(right)
        )

    def _is_word(self, word: str) -> bool:
        if word.lower() in self._words:
            return True
        from corevoice.text.english.lexicon import entry

        stem = re.sub("(?:s|ed|ing|ly)$", "", word.lower()) if len(word) > 5 else word
        return any(entry(form, False) for form in (word, word.lower(), stem))

    @functools.cached_property
    def _words(self) -> set[str]:
        """The words and hyphenated pairs of the text, leaving out those that a line end divides."""
        tokens: set[str] = set()
        divided = False
        for line in self._text.lower().split("\n"):
            found, was_divided = line.split(), divided
            divided = bool(found) and found[-1].endswith(("-", "‐"))
            tokens.update(found[was_divided : len(found) - divided])
        words: set[str] = set()
        for compound in re.findall(f"(?:{_WORD}[-‐]?)++", " ".join(tokens)):
            parts = re.split("[-‐]", compound)
            words.update(parts, map("-".join, pairwise(parts)))
        return words
