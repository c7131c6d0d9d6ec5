"""Titles and other abbreviations, from the language's tables."""

import functools
import re

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize.agreement import name_gender
from corevoice.text.normalize.context import WORD_END, WORD_START, apply_rule, is_word, words_after, words_before
from corevoice.text.normalize.language import Language, in_gender
from corevoice.text.words import Word, word_set

_BEFORE_SURNAMES = word_set("de d' du des le la l' von van da di del")


def say_abbreviations(text: AlignedText, language: Language) -> None:
    apply_rule(text, _pattern(language), _abbreviation, language)
    if language.code == "fr":
        text.rewrite(r"\bSt(?=e?-[A-ZÉ])", "Saint")
    if language.code == "de":
        apply_rule(text, r"(?<=\w)str\.", lambda match, language: "Straße", language)


def may_be_abbreviation(word: Word, language: Language) -> bool:
    """A quick test that lets most sentences pass by every rule."""
    text = word.text.lower().rpartition("'")[2]
    return text in _first_words(language) or (word.after[:1] == "." and f"{text}." in _first_words(language))


def _all(language: Language) -> list[str]:
    return [*language.titles, *language.before_names, *language.before_numbers, *language.phrases]


@functools.cache
def _first_words(language: Language) -> frozenset[str]:
    """Each up to its first stop. Titles are also written with none."""
    words = {re.split(r"(?<=\.)| ", written.lower())[0] for written in _all(language)}
    return frozenset(words | {title.lower().removesuffix(".") for title in language.titles})


@functools.cache
def _pattern(language: Language) -> str:
    """Matches each with or without its last stop and its spaces."""
    patterns = []
    for written in sorted(_all(language), key=len, reverse=True):
        parts = written.removesuffix(".").replace(". ", ".").split(".")
        patterns.append(r"\. ?".join(map(re.escape, parts)))
    return rf"(?i){WORD_START}(?:{'|'.join(patterns)})(?:(?<=[º°§])|{WORD_END}(?!-)|(?=\d))\.?"


@functools.cache
def _by_key(language: Language) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for written in _all(language):
        found.setdefault(_key(written), []).append(written)
    return found


def _key(written: str) -> str:
    return written.casefold().replace(" ", "").removesuffix(".")


def _abbreviation(match: re.Match[str], language: Language) -> str | None:
    for written in _by_key(language).get(_key(match[0]), []):
        words = _expansion(written, match, language)
        if words:
            return words
    return None


def _expansion(written: str, match: re.Match[str], language: Language) -> str | None:
    """The words for the table's entry `written`, if the match is that abbreviation here."""
    following = words_after(match)[0]
    has_stop = "." in match[0] or not written.endswith(".")
    has_its_case = match[0].startswith(written[:2].rstrip(".")) or written.islower()
    is_name = is_word(following) and not following.islower() and following.lower() not in language.function_words
    if written in language.titles:
        before_name, _, elsewhere = language.titles[written].partition("|")
        if is_name and (has_stop or not match[0].isupper()):
            return before_name
        return (elsewhere or before_name) if has_stop else None
    if written in language.phrases:
        return _phrase(written, match, language) if has_stop or written == "etc." else None
    if not has_stop or not has_its_case:
        return None
    if written in language.before_numbers:
        is_roman = re.fullmatch("[IVXLC]+", following) and (len(following) > 1 or written.islower())
        is_unit = written in ("s.", "t.", "min.", "sec.") and words_before(match)[0].isdigit()
        is_number = following[:1].isdigit() and not is_unit
        return language.before_numbers[written] if is_number or is_roman else None
    may_be_name = is_name or following.lower() in _BEFORE_SURNAMES or (written.islower() and is_word(following))
    if may_be_name and not _is_initial(written, match, language):
        return in_gender(language.before_names[written], name_gender(following, language))
    return None


def _phrase(written: str, match: re.Match[str], language: Language) -> str | None:
    previous, following = words_before(match)[0], words_after(match)[0]
    follows_date = previous[:1].isdigit() or re.fullmatch("[IVX]+|secolo|siècle|Jahrhundert", previous)
    may_end_sentence = follows_date or written in ("etc.", "ecc.", "usw.")
    are_initials = match[0].isupper() and written[0].islower() and "." in written[:-1] and not follows_date
    if are_initials:
        return None
    is_capitalised = following.istitle() and (language.code != "de" or following.lower() in language.function_words)
    return language.phrases[written] + ("." if may_end_sentence and is_capitalised else "")


def _is_initial(written: str, match: re.Match[str], language: Language) -> bool:
    """Whether "M." or the like is a unit, or a letter of a name, as in "J. M. Barrie"."""
    before, after = words_before(match), words_after(match)
    if before[0].isdigit() and len(before[0]) < 4:
        return True
    if len(written) > 2:
        return False
    follows_initial = before[0] in (".", "-") and len(before[1]) == 1
    follows_name = before[0].istitle() and is_word(before[1]) and before[0].lower() not in language.function_words
    precedes_initial = len(after[0]) == 1 and after[1] == "." and language.code != "fr"
    return follows_initial or follows_name or precedes_initial
