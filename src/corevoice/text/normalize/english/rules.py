"""What a rule is and what it can see.

A rule gives its expansion as one string: words in lower case, letters to spell in capitals, "," for a short break.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

from corevoice.text.words import Word, word_set

_NEXT_WORD = re.compile(r"[ -]?([A-Za-z]{1,30})")


def table(entries: str) -> dict[str, str]:
    """From "key=some words; key=…"."""
    return dict(entry.strip().split("=", 1) for entry in entries.split(";"))


FUNCTION_WORDS = word_set(
    """a about after ago an and are as at away be because before but by can could does each for from had has have he
    his i if in into is it its left less more now of off on or our out over per plus she since so than that the their
    then there they this to today under until up was we were when which while will with would yes you"""
)
DETERMINERS = word_set("a an the this that my your his her its our their each every another")


def is_word(lowercase: str) -> bool:
    from corevoice.text.g2p import english

    return english.is_word(lowercase)


def is_name(capitalised: str) -> bool:
    from corevoice.text.g2p import english

    return english.is_name(capitalised)


@dataclass(slots=True)
class Context:
    """What a rule can see: the sentence, the index reached in it, and the words given so far."""

    text: str
    british: bool
    said: list[Word]
    index: int = 0
    number_end: int = -9  # where the last number, time or amount ended

    def previous(self, back: int = 1) -> str:
        """An earlier word as it was said, or "" if punctuation closed it off."""
        if len(self.said) < back or self.said[-back].after not in ("", ":"):
            return ""
        return self.said[-back].text

    def recent(self, count: int) -> set[str]:
        return {word.text.lower() for word in self.said[-count:]}

    def behind(self, count: int = 1) -> str:
        return self.text[max(self.index - count, 0) : self.index]

    def ahead(self, index: int, count: int) -> str:
        return self.text[index : index + count]

    def nearby(self) -> str:
        return self.text[max(self.index - 60, 0) : self.index + 60]

    def word_at(self, index: int) -> str:
        match = _NEXT_WORD.match(self.text, index)
        return match[1] if match else ""

    def after_name(self) -> bool:
        """Whether the last word has a capital that starting the sentence does not explain."""
        return self.previous()[:1].isupper() and len(self.said) > 1


Expander = Callable[[re.Match[str], Context], str | None]


@dataclass
class Rule:
    """Expands what its pattern matches, or declines with None. Patterns compile on first use, for a quick start."""

    source: str
    expand: Expander

    @functools.cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)


def rule(source: str) -> Callable[[Expander], Rule]:
    return lambda expand: Rule(source, expand)
