"""How alike two spellings sound, so that "attic us" and "Adicus" both count as "Atticus"."""

import re
from collections.abc import Iterable
from functools import lru_cache

from corevoice.text.espeak import phonemise

Sounds = tuple[str, ...]

_PHONE = re.compile(r"[^\sˈˌː^\u0300-\u036f](?:ː?\^ɪ|ː?\^ʊ|\^ʃ|\^ʒ)?")
_VOWELS = "aæɐɑɒeɛəɚɜiɪᵻoɔuʊʌ"
# What a recogniser confuses in a name that it does not know, and what it drops.
_ALIKE = ["əɐɪᵻʌɚɛʊ", "æɐɑaɛəʌ", "iɪᵻeɛ", "ɑɒɔoʌə", "uʊo", "ɜɚ", "tdɾʔ", "kɡ", "pb", "szʃ", "mnŋ", "fvθ", "ðdv", "bv"]
_FAINT = "hʔɹjw"


def plain(text: str) -> str:
    return re.sub(r"[^\w']+", "", text.lower().replace("’", "'")).strip("'")


@lru_cache(maxsize=4096)
def _sounds_of_word(word: str) -> Sounds:
    return tuple(_PHONE.findall(" ".join(phonemise(word, "en-us", ties=True))))


def sounds_of(words: Iterable[str]) -> Sounds:
    return tuple(phone for word in words for part in word.split("-") for phone in _sounds_of_word(plain(part)[:40]))


def syllables(sounds: Sounds) -> int:
    return sum(phone[0] in _VOWELS for phone in sounds)


def distance(first: Sounds, second: Sounds) -> float:
    """An edit distance in which a whole wrong sound costs 1."""
    row = [0.0]
    for phone in second:
        row.append(row[-1] + _loss(phone))
    for own in first:
        above, row = row, [row[0] + _loss(own)]
        for index, phone in enumerate(second):
            row.append(min(above[index] + _change(own, phone), above[index + 1] + _loss(own), row[-1] + _loss(phone)))
    return row[-1]


def _loss(phone: str) -> float:
    return 0.5 if phone in _FAINT else 1.0


@lru_cache(maxsize=4096)
def _change(first: str, second: str) -> float:
    if first == second:
        return 0.0
    if any(first[0] in group and second[0] in group for group in _ALIKE):
        return 0.25
    vowels = (first[0] in _VOWELS) + (second[0] in _VOWELS)
    return (1.0, 2.0, 0.6)[vowels]
