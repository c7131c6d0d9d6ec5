"""How far apart two English spellings sound, by rule, so that names which no dictionary holds are covered too."""

import re
from functools import lru_cache

# Capitals are sounds without a letter: C chin, S shin, T thin; A day, I see, Y my, W go, U too, O law, Q now, R her.
# An r after a vowel is dropped, as half of the world's speakers drop it.
_RULES = tuple(
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("^kn|^gn", "n"), ("^wr", "r"), ("^who", "ho"), ("^wh", "w"), ("mb$", "m"), ("ph", "f"), ("[ts]ion", "Sn"),
        ("t?ch", "C"), ("sh", "S"), ("th", "T"), ("qu", "kw"), ("x", "ks"), ("s?c(?=[eiy])", "s"), ("ck?", "k"),
        ("dg|g(?=es?$)", "j"), ("z", "s"), ("eigh", "A"), ("igh|uy|^eye", "Y"), ("[ao]ugh", "O"), ("gh", "g"),
        ("air|are(?=s?$)|err", "er_"), ("(?:oor|our|oar|ore(?=s?$)|or(?![aeiouyr]))|a[uw]|a(?=l[lk])", "O"),
        ("[eiu]r(?![aeiouyr_])", "R"), ("ar(?![aeiouyr])", "a"),
        ("(?<![aeiou])a(?=[^aeiou][eR]s?$)|a[iy]", "A"), ("(?<![aeiou])[iy](?=[^aeiou][eR]s?$|nd)", "Y"),
        ("(?<![aeiou])o(?=[^aeiou]es?$)|o[awe]|o$", "W"), ("(?<![aeiou])u(?=[^aeiou]es?$)|oo|ew|u[ei]", "U"),
        ("e[eaiy]|ie|(?<=.)y(?=s?$)", "I"), ("ou", "Q"), ("(?<=.)y", "i"), ("(?<=[^aeiou])le(?=s?$)", "l"),
        ("(?<=..)e(?=s?$)|_", ""), (r"(.)\1", r"\1"),
    )
)  # fmt: skip
_VOWELS = frozenset("aeiouAIYWUOQR")
_ALIKE = {
    frozenset(pair): cost
    for cost, pairs in ((0.4, "pb td kg fv Cj mn sS CS"), (0.6, "Tt Tf Td Ts tC lr pt tk pk bd dg bv vw fp dj"))
    for pair in pairs.split()
}
OTHER_VOWEL = 0.3


@lru_cache(maxsize=8192)
def sound(word: str) -> str:
    for spelling, replacement in _RULES:
        word = spelling.sub(replacement, word)
    return word


def joined_sound(words: tuple[str, ...]) -> str:
    return re.sub(r"(.)\1", r"\1", "".join(map(sound, words)))


def distance(heard: str, meant: str) -> float:
    """An edit distance between sounds, in which an unrelated consonant costs 1."""
    dropped = [_dropping(wanted) for wanted in meant]
    row = [0.0]
    for cost in dropped:
        row.append(row[-1] + cost)
    for got in heard:
        added = _dropping(got)
        above, row = row, [row[0] + added]
        for at, wanted in enumerate(meant):
            row.append(min(above[at] + _swapping(got, wanted), above[at + 1] + added, row[at] + dropped[at]))
    return round(row[-1], 2)


def tolerance(meant: str) -> float:
    """The distance within which a word of this length is still recognisable."""
    return (0.0, 0.0, 0.3, 0.5, 0.75, 0.9, 0.9)[len(meant)] if len(meant) < 7 else 1.2


def _dropping(one: str) -> float:
    return 0.5 if one in _VOWELS or one in "hr" else 0.7


@lru_cache(maxsize=4096)
def _swapping(got: str, wanted: str) -> float:
    if got == wanted:
        return 0
    return OTHER_VOWEL if got in _VOWELS and wanted in _VOWELS else _ALIKE.get(frozenset((got, wanted)), 1)
