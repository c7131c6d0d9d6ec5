"""Interjections and drawn-out words, which a dictionary lacks and espeak-ng would spell: "Hmph", "Shhhh", "Nooo"."""

import functools
import itertools
import re

from corevoice.text.g2p.english import lexicon
from corevoice.text.words import word_set

# The spellings of each sound in lower case, then its American and British phonemes.
_SOUNDS = (
    (r"h+'?m+|h+r+m+|h+n+m*", "hˈəm", "hˈəm"),
    (r"m+h+m*", "əmhˈəm", "əmhˈəm"),
    (r"mm+", "ˈəmm", "ˈəmm"),
    (r"h+'?r*m+(?:p+[hf]+|f+)|hu+m+p+[hf]+", "hˈʌmf", "hˈʌmf"),
    (r"har+u+m+p+h+", "həɹˈʌmf", "həɹˈʌmf"),
    (r"m+(?:p+[hf]+|ff+)", "ˈʌmf", "ˈʌmf"),
    (r"s+h+|sch{2,}", "ʃʃ", "ʃʃ"),
    (r"p+s+h+t*", "pʃ", "pʃ"),
    (r"psha+w+", "pʃˈɔ", "pʃˈɔː"),
    (r"p+s+t+|pss+", "psst", "psst"),
    (r"p+h?f+s*t+|p+ff+|ff+t+|p+h+t+", "pft", "pft"),
    (r"t+s+k+|t+c+h+", "tˈəsk", "tˈəsk"),
    (r"b+rr+", "bˈɜɹ", "bˈɜː"),
    (r"g+rr+h*", "ɡˈɜɹ", "ɡˈɜː"),
    (r"p+rrr+", "pˈɜɹ", "pˈɜː"),
    (r"w+h+rr+", "wˈɜɹ", "wˈɜː"),
    (r"b+rr+m+", "bɹˈʌm", "bɹˈʌm"),
    (r"v+rr+m+", "vɹˈum", "vɹˈuːm"),
    (r"t+sss+|t+s+hh+", "tss", "tss"),
    (r"b+zz+", "bˈʌz", "bˈʌz"),
    (r"b+zz+t+", "bˈʌzt", "bˈʌzt"),
    (r"zzz+", "zz", "zz"),
    (r"h+sss+|ssss+", "hˈɪs", "hˈɪs"),
    (r"h?n+g+h+|h?nn+g+", "ˈʌŋ", "ˈʌŋ"),
    (r"a+hh+|aa+h+|aaaa+", "ˈɑ", "ˈɑː"),
    (r"a+r+g+h+|aa+g+h+|arrr+g*", "ˈɑɹɡ", "ˈɑːɡ"),
    (r"a+ww+|aa+w+", "ˈɔ", "ˈɔː"),
    (r"e+ww+|ee+w+", "ˈiu", "ˈiːuː"),
    (r"oo+h+|oooo+", "ˈu", "ˈuː"),
    (r"u+hh+|uu+h+", "ˈʌ", "ˈʌ"),
    (r"u+h*mm+|u+h+m", "ˈʌm", "ˈʌm"),
    (r"u+r*g+hh+|u+r+g+h|uu+g+h", "ˈʌɡ", "ˈʌɡ"),
    (r"e+rrr+", "ˈɜɹ", "ˈɜː"),
    (r"m+w+a+h+", "mwˈɑ", "mwˈɑː"),
)
_LONG_RUN = re.compile(r"(([a-z])\2{2,})")
_LONGEST = 60  # letters
# With the last letter doubled each is in the dictionary too, as a rarer word: "noo", "yess".
_OFTEN_DRAWN_OUT = word_set("no so go yo oh hello hey hi yes me he ha ho what why now")


def sound_phonemes(word: str, british: bool) -> str | None:
    """The phonemes of an interjection, in any capitals and with its letters repeated any number of times."""
    found = _any_sound().fullmatch(word.lower()) if len(word) <= _LONGEST else None
    if found is None or found.lastindex is None:
        return None
    _, american, british_phonemes = _SOUNDS[found.lastindex - 1]
    return british_phonemes if british else american


def without_drawl(word: str) -> str | None:
    """The listed word that this draws out with three or more of one letter: "good" for "Goooood"."""
    parts = _LONG_RUN.split(word.lower())
    between, letters = parts[::3], parts[2::3]
    if not 1 <= len(letters) <= 4 or len(set(word.lower())) == 1:
        return None
    spellings = []
    for counts in itertools.product((2, 1), repeat=len(letters)):
        runs = [letter * count for letter, count in zip(letters, counts, strict=True)]
        spellings.append("".join(start + run for start, run in zip(between, [*runs, ""], strict=True)))
    if spellings[-1] in _OFTEN_DRAWN_OUT:
        return spellings[-1]
    return next((spelling for spelling in spellings if len(spelling) > 1 and lexicon.entry(spelling, False)), None)


@functools.cache
def _any_sound() -> re.Pattern[str]:
    return re.compile("|".join(f"({spellings})" for spellings, _, _ in _SOUNDS))
