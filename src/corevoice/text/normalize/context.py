"""What every rule needs: the words around a match, and a way to put words in its place."""

import re
from collections.abc import Callable, Iterable

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize.language import Language

Rule = Callable[[re.Match[str], Language], str | None]
"""The words for a match, or None to leave it."""

# \w lacks the vowel signs of India's scripts.
LETTER = r"[\w\u0900-\u0dff]"
WORD_START = rf"(?<!{LETTER})"
WORD_END = rf"(?!{LETTER}|')"

_REACH = 80  # characters of context
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|{LETTER}+'?|\S")
_END_OF_SENTENCE = re.compile("[”) ]{0,8}$")


def any_of(signs: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))


def words_before(match: re.Match[str]) -> list[str]:
    """The words and marks before a match, nearest first, and then empty strings."""
    window = match.string[max(match.start() - _REACH, 0) : match.start()]
    return [*reversed(_TOKEN.findall(window)), "", "", ""]


def words_after(match: re.Match[str]) -> list[str]:
    return [*_TOKEN.findall(match.string, match.end(), match.end() + _REACH), "", "", ""]


def is_word(token: str) -> bool:
    return token[:1].isalpha()


def ends_sentence(match: re.Match[str]) -> bool:
    return bool(_END_OF_SENTENCE.match(match.string, match.end()))


def apply_rule(text: AlignedText, pattern: str, rule: Rule, language: Language) -> None:
    changes = []
    for match in re.finditer(pattern, text.text):
        words = rule(match, language)
        if words is not None:
            changes.append(_change(match, words))
    text.replace(changes)


def _change(match: re.Match[str], words: str) -> tuple[int, int, str]:
    """The words, set apart from their neighbours. An abbreviation's stop stays if it is also the sentence's."""
    if match[0].endswith(".") and ends_sentence(match):
        words = words.removesuffix(".") + "."
    # Words that were written out, as in "5 millones de euros", keep their own spans.
    written, said, end = match[0].split(" "), words.split(" "), match.end()
    while len(written) > 1 and len(said) > 1 and written[-1] == said[-1]:
        end -= len(written.pop()) + 1
        said.pop()
    before = " " if match.string[match.start() - 1 : match.start()].strip() else ""
    after = " " if match.string[end : end + 1].strip() else ""
    return match.start(), end, before + " ".join(said) + after
