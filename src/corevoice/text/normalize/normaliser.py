"""Text normalisation in the languages that espeak-ng reads, English aside."""

import functools
import re
import unicodedata

from corevoice.text.aligned_text import AlignedText, reworded
from corevoice.text.normalize import abbreviations, amounts, cldr, codes, dates, ordinals
from corevoice.text.normalize.context import apply_rule
from corevoice.text.normalize.language import LANGUAGES, Language, load_language
from corevoice.text.normalize.marked_text import MarkedText
from corevoice.text.normalize.numbers import NUMBER
from corevoice.text.normalize.other_languages import say_dates_and_units
from corevoice.text.normalize.signs import CURRENCY, MEANINGFUL, MINUS, mark_powers, name_signs, sign_name
from corevoice.text.words import Word

_DIGIT = re.compile(r"[\d¼-¾⅐-⅞]")
_SIGN_OF_AN_ADDRESS = re.compile(r"[.@/\\][^\s\d]|\d\.\d+\.\d")
# A word that some rule may rewrite: one with a digit or a sign, or one that may be a Roman numeral.
_NOTABLE = re.compile(
    rf"[\d¼-¾⅐-⅞.@/\\§ºª°]|{CURRENCY}|^Ste?-"
    r"|\b(?:[IVXLCDM]+|x[ivx]*|[iv][ivx]+|m[cdm][mclxvi]+)(?:e|er|[èe]?re|[èe]me)?\b(?!')"
)


def normalise(words: list[Word], espeak_voice: str) -> list[Word]:
    code = espeak_voice.lower().partition("-")[0]
    if code in LANGUAGES:
        language = load_language(code)
        if any(_NOTABLE.search(word.text) or abbreviations.may_be_abbreviation(word, language) for word in words):
            sentence = _marked(words)
            _say_everything(sentence.text, language)
            words = sentence.words()
    elif any(_DIGIT.search(word.text) for word in words):
        names = cldr.names(code)
        if names:
            sentence = _marked(words)
            say_dates_and_units(sentence.text, code, names)
            words = sentence.words()
    return reworded(words, functools.partial(_name_remaining_signs, espeak_voice=espeak_voice))


def _marked(words: list[Word]) -> MarkedText:
    sentence = MarkedText(words)
    _tidy_numbers(sentence.text)
    return sentence


def _tidy_numbers(text: AlignedText) -> None:
    mark_powers(text)
    text.rewrite("٪", "%")
    text.rewrite("٫", ".")
    text.rewrite(rf"(?<!\d)(?<!\d )((?:US|R)?{CURRENCY}) ?{MINUS}(?=\d)", rf"{MINUS}\1")


def _say_everything(text: AlignedText, language: Language) -> None:
    """The most particular rules go first, since the last reads any number."""
    if _SIGN_OF_AN_ADDRESS.search(text.text):
        codes.say_addresses(text, language)
    abbreviations.say_abbreviations(text, language)
    ordinals.say_roman_numerals(text, language)
    if _DIGIT.search(text.text):
        codes.say_telephones(text, language)
        dates.say_dates(text, language)
        dates.say_times(text, language)
        ordinals.say_ordinals(text, language)
        # Some of these are signs only beside a digit.
        apply_rule(text, rf"(?<=\d) *\^(?= *[{MINUS}\d])|{MINUS}|{MEANINGFUL.pattern}", _operator, language)
        amounts.say_amounts(text, language)
    amounts.say_currency_signs(text, language)


def _operator(match: re.Match[str], language: Language) -> str | None:
    if re.match(f"[%‰°]|{CURRENCY}", match[0]):
        return None
    return sign_name(match[0].strip(), language.code) or None


def _name_remaining_signs(text: AlignedText, espeak_voice: str) -> list[Word]:
    _tidy_numbers(text)
    text.normalise_unicode()
    text.rewrite(rf"([$€£])\s?({NUMBER})", r"\2 \1")
    name_signs(text, espeak_voice)
    text.rewrite("[²³]", lambda match: f" {unicodedata.digit(match[0])} ")
    return text.split()
