"""The words of a document and of English, by which a word that the typesetter divided is told from two."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

WORD = r"[^\W\d_]+"


class Vocabulary:
    def __init__(self, text: Callable[[], str]) -> None:
        """`text` is asked for only if it is needed, which it seldom is."""
        self._source = text

    def knows(self, word: str) -> bool:
        return self.has(word) or self.is_english(word)

    def has(self, word: str) -> bool:
        """Whether the document has this word or hyphenated pair, other than divided by a line's end."""
        return word.lower() in self._words

    def count(self, phrase: str) -> int:
        """How often the document has a word, or a word of one letter and the word after it."""
        return self._counts[phrase.lower()]

    def is_english(self, word: str) -> bool:
        from corevoice.text.g2p.english.lexicon import entry

        stem = re.sub("(?:s|ed|ing|ly)$", "", word.lower()) if len(word) > 5 else word
        return any(entry(form, False) for form in (word, word.lower(), word.title(), stem))

    @functools.cached_property
    def _text(self) -> str:
        return self._source().lower()

    @functools.cached_property
    def _counts(self) -> Counter[str]:
        return Counter(re.findall(WORD, self._text) + re.findall(rf"(?<![\w'’])(?=(\w {WORD}))", self._text))

    @functools.cached_property
    def _words(self) -> set[str]:
        tokens: set[str] = set()
        divided = False
        for line in self._text.split("\n"):
            found = line.split()
            start = 1 if divided else 0
            divided = bool(found) and found[-1].endswith(("-", "‐"))
            tokens.update(found[start:-1] if divided else found[start:])
        words: set[str] = set()
        for compound in re.findall(f"(?:{WORD}[-‐]?)++", " ".join(tokens)):
            parts = re.split("[-‐]", compound)
            words.update(parts, map("-".join, pairwise(parts)))
        return words
