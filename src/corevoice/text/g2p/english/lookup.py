"""One word's phonemes out of context: the lexicon, then regular endings, then its parts, then espeak-ng."""

import functools
import re
import unicodedata

from corevoice.errors import InputError
from corevoice.text.g2p import espeak
from corevoice.text.g2p.english import endings, interjections, ipa, lexicon, stress
from corevoice.text.g2p.english.lexicon import USUAL, Entry
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS

_LONGEST_GUESS = 40  # letters; espeak-ng silently cuts a much longer word short
_PART_BOUNDARY = re.compile(r"[-_\s]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# In the lexicon, but in capitals they are nearly always initials.
_NOT_WORDS = frozenset(["aa", "ab", "ae", "ag", "ba", "bi", "da", "dr", "es", "fa", "ga", "gi", "io", "ka", "mi", "mr"])


def is_word(lowercase: str) -> bool:
    """Whether this is a dictionary word, a name or a regular form of one, as opposed to an initialism."""
    lowercase = lowercase.replace("’", "'")
    if len(lowercase) < 2 or lowercase in _NOT_WORDS:
        return lowercase in ("a", "i")
    found = pronunciations(lowercase, False)
    if found is None or not re.search("[aeiouy]|hm|shh|nth", _plain(lowercase)):
        return False
    letters = [letter for letter in lowercase.upper() if "A" <= letter <= "Z"]
    return stress.unstressed(found[USUAL]) != stress.unstressed("".join(letter_name(each, False) for each in letters))


@functools.lru_cache(maxsize=8192)
def pronunciations(word: str, british: bool) -> Entry | None:
    """The pronunciations of a listed word or of a regular form of one, in any capitals."""
    return _pronunciations(word, british, endings_left=2)  # "blogger's" has one, "bloggings" two


@functools.lru_cache(maxsize=8192)
def word_phonemes(word: str, british: bool) -> str:
    """The usual pronunciation of any word. It is never empty."""
    found = pronunciations(word, british)
    if found is not None:
        return found[USUAL]
    expressive = expressive_phonemes(word, british)
    if expressive:
        return expressive
    possessive = re.fullmatch(r"(.*[^\W_])'[sS]|([A-Z]+)s", word)
    if possessive:
        return endings.with_ending(word_phonemes(possessive[1] or possessive[2], british), "s", british)
    parts = [part for part in _PART_BOUNDARY.split(word) if part]
    if len(parts) > 1 and not word.startswith(("Mc", "Mac")):
        sounds = [_part_phonemes(part, british) for part in parts]
        return "".join(stress.as_compound(sounds, starts_with_letter=len(parts[0]) == 1))
    return _guess(word, british)


@functools.lru_cache(maxsize=8192)
def expressive_phonemes(word: str, british: bool) -> str | None:
    """The pronunciation of an interjection such as "Hmph", or of a drawn-out word such as "Nooo"."""
    sound = interjections.sound_phonemes(word, british)
    if sound:
        return sound
    plain = interjections.without_drawl(word)
    return word_phonemes(plain, british) if plain else None


def letter_name(letter: str, british: bool) -> str:
    """`letter` may have an ending, as the last of "DVD's" has."""
    if letter[1:] in ("'s", "s", "'d"):
        return endings.with_ending(letter_name(letter[0], british), "ed" if letter[-1] == "d" else "s", british)
    found = lexicon.entry(letter.upper(), british)
    return found[USUAL] if found else _guess(letter, british)


def _pronunciations(word: str, british: bool, endings_left: int) -> Entry | None:
    found = _listed(word, british)
    if found is not None or not endings_left:
        return found
    for stem, ending in endings.stems(word.lower() if word.isupper() else word):
        found = _pronunciations(stem, british, endings_left - 1 if ending in ("s", "") else 0)
        if found is None:
            continue
        if ending in ("ed", "ing"):
            found = {USUAL: found.get("verb", found[USUAL])}
        elif "'" in word:
            found = {USUAL: found.get("noun", found[USUAL])}
        inherited = (label for label in found if label in (USUAL, "noun", "verb"))
        return {label: endings.with_ending(found[label], ending, british) for label in inherited}
    return None


def _listed(word: str, british: bool) -> Entry | None:
    lower = word.lower()
    if len(word) == 1:
        return lexicon.entry(word.upper(), british)
    found = lexicon.entry(lower, british)
    # "Polish" and "Mobile" may only be starting a sentence, so their senses decide and not their capitals.
    if found is None or not (len(found) > 1 or word.isupper()):
        found = lexicon.entry(word, british) or found or lexicon.entry(lower.capitalize(), british)
    if found is None and _plain(word) != word:
        found = _listed(_plain(word), british)
        if found and lower.endswith("é") and not found[USUAL].endswith("A"):  # "lamé" is not "lame"
            return None
    return found


def _plain(word: str) -> str:
    return "".join(sign for sign in unicodedata.normalize("NFD", word) if not unicodedata.combining(sign))


def _part_phonemes(part: str, british: bool) -> str:
    return "ə" if part == "a" else word_phonemes(part, british)


def _guess(word: str, british: bool) -> str:
    # espeak-ng spells capitals, but text normalisation has already marked those that it wants spelled.
    text = word.capitalize() if word.isupper() else word
    text = re.sub("[\u0180-\u024f\u1e00-\u1eff]", lambda letter: _plain(letter[0]), text)  # it would say their codes
    voice = "en-gb" if british else "en-us"
    clauses = []
    for start in range(0, len(text), _LONGEST_GUESS):
        clauses += espeak.phonemise(text[start : start + _LONGEST_GUESS], voice, ties=True)
    tied = " ".join(clauses)
    phonemes = "".join(symbol for symbol in ipa.from_espeak(tied, british) if symbol in SYMBOL_IDS).strip(" .")
    if not stress.unstressed(phonemes):
        raise InputError(f"English has no pronunciation for {word[:60]!r}. Respell it, or add it to your lexicon.")
    return phonemes
