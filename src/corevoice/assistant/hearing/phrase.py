"""The wake phrase, and where a transcript holds something that sounds like it."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from corevoice._errors import InputError
from corevoice.assistant.hearing.sounds import Sounds, distance, plain, sounds_of, syllables
from corevoice.listening.transcript import Word

_GREETINGS = frozenset({"hey", "hi", "hello", "ok", "okay", "yo"})
_MOST_WORDS, _MOST_CHARACTERS = 5, 60
_GREETING_TOLERANCE = 1.5  # "hey" is short and unstressed: it is heard as "a", "pay" or "hi"


@dataclass(frozen=True)
class Match:
    """The words from `first` up to `end`."""

    first: int
    end: int
    difference: float  # of the name, for each of its sounds
    support: float  # the mean probability of the name's words, as the recogniser gives it with no bias
    greeted: bool  # the greeting was heard well, or the phrase has none


class WakePhrase:
    """A name, with or without a greeting before it."""

    def __init__(self, text: str) -> None:
        words = [word for word in re.split(r"[\s,.!?;:\"“”]+", unicodedata.normalize("NFKC", text)) if plain(word)]
        letters = [sign for sign in "".join(words) if sign.isalpha()]
        if len(letters) < 3 or len(words) > _MOST_WORDS or len(text) > _MOST_CHARACTERS or not text.isprintable():
            raise InputError(
                f"A wake phrase has 1 to {_MOST_WORDS} words and 3 to {_MOST_CHARACTERS} letters, on one line, "
                f"not {text!r:.70}. Try one like 'Hey Atticus'."
            )
        if not all(unicodedata.name(letter, "").startswith("LATIN") for letter in letters):
            raise InputError(f"The assistant listens in English. Spell {text!r} as it sounds, in Latin letters.")
        self.text = " ".join(words)
        greets = len(words) > 1 and plain(words[0]) in _GREETINGS
        self._greeting, self._name = (words[:1], words[1:]) if greets else ([], words)

    @cached_property
    def _sounds(self) -> Sounds:
        return sounds_of(self._name)

    @property
    def context(self) -> str:
        """For the recogniser, which writes a name with a capital however the user typed it."""
        return " ".join(word.capitalize() if word.islower() or word.isupper() else word for word in self.text.split())

    @property
    def advice(self) -> str | None:
        if len(self._sounds) < 5 or syllables(self._sounds) < 2:
            return "So short a name is easily missed or heard by mistake. One of three syllables works best."
        if len(self.text.split()) == 1:
            return f"Any sentence that begins with this word will wake the assistant. Try 'Hey {self.context}'."
        return None

    def matches(self, words: Sequence[Word], tolerance: float, name_alone: bool = False) -> Iterator[Match]:
        """In order. `tolerance` is the greatest `difference`; with `name_alone`, the greeting may be missing."""
        texts, after = [word.text for word in words], 0
        for difference, first, end in self._names(texts, tolerance):
            if first < after:
                continue
            support = math.prod(word.probability for word in words[first:end]) ** (1 / (end - first))
            before = distance(sounds_of(self._greeting), sounds_of(texts[max(first - 1, 0) : first]))
            if self._greeting and first and before <= _GREETING_TOLERANCE:
                yield Match(first - 1, end, difference, support, greeted=self._is_greeting(texts[first - 1]))
            elif name_alone or not self._greeting:
                yield Match(first, end, difference, support, greeted=not self._greeting)
            after = end

    def is_named_in(self, text: str, tolerance: float) -> bool:
        return any(self._names(text.split(), tolerance))

    def begins_with(self, word: Word) -> bool:
        """Whether the rest of the phrase may yet follow this word."""
        return len(parts := self.text.split()) > 1 and any(
            distance(sounds_of([part]), sounds_of([word.text])) <= 0.5 for part in parts[:-1]
        )

    def _is_greeting(self, word: str) -> bool:
        """It may lose an h, or gain a sound of the name's: "8 Atticus". But "a computer" is no call."""
        own, heard = (tuple(phone for phone in sounds_of(each) if phone != "h") for each in (self._greeting, [word]))
        is_article = plain(word) == "a" and not syllables(self._sounds[:1])
        return own in (heard, heard[:-1]) and not is_article

    def _names(self, texts: Sequence[str], tolerance: float) -> Iterator[tuple[float, int, int]]:
        """The best span that begins at each word, if it is near enough. A name may be heard as several words."""
        for first in range(len(texts)):
            ends = range(first + 1, min(first + len(self._name) + 2, len(texts)) + 1)
            nearest, end = min((distance(self._sounds, sounds_of(texts[first:end])), end) for end in ends)
            later = distance(self._sounds, sounds_of(texts[first + 1 : end]))
            if nearest <= tolerance * len(self._sounds) and nearest < later:
                yield nearest / len(self._sounds), first, end
