"""Ordinals, and the Roman numerals of rulers, centuries and chapters."""

import re

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize import german
from corevoice.text.normalize.agreement import article_gender, following_noun, name_gender, noun_gender
from corevoice.text.normalize.context import (
    WORD_END,
    WORD_START,
    any_of,
    apply_rule,
    ends_sentence,
    is_word,
    words_after,
    words_before,
)
from corevoice.text.normalize.english import numerals as english
from corevoice.text.normalize.language import FEMININE, MASCULINE, Language
from corevoice.text.normalize.numbers import say_year
from corevoice.text.words import word_set

_LARGEST_ORDINAL = {"it": 9999}  # CLDR's Italian goes wrong above it
_WHOLE = r"(?<![\w.,])(?P<number>[1-9]\d{0,2}(?:[ .]\d{3}){1,3}|\d{1,12})"
# A lone X after any other name is a letter.
_TENTHS = word_set(
    """alfonso afonso alphonse alfons carlos carlo charles karl luis luís louis luigi ludwig pío pio pie pius león leão
    léon leone leo gregorio grégoire gregor inocencio innocent innocenzo clemente clément constantino christian"""
)
# In German, a numeral after any other name is an ordinal only with its stop.
_GERMAN_RULERS = _TENTHS | word_set("benedikt elisabeth friedrich georg heinrich napoleon otto paul philipp wilhelm")
_LOWER_CASE_WORDS = word_set("cc cl cm dl ml mm div mix")
# After these, a number with a stop at the start of a German sentence is no list's mark.
_NUMBERED_IN_GERMAN = word_set(
    """kapitel teil buch band akt aufzug auftritt szene abschnitt auflage jahrhundert jahrhunderts geburtstag jahrestag
    platz preis stock etage klasse liga bundesliga weltkrieg advent tag woche quartal runde spieltag satz gesang"""
)


def say_ordinals(text: AlignedText, language: Language) -> None:
    suffixes = any_of(language.ordinal_suffixes)
    apply_rule(text, rf"{_WHOLE}(?:\.|\.? (?=[ºª]|ème))?(?P<suffix>{suffixes}){WORD_END}", _with_suffix, language)
    apply_rule(text, r"(?<![\w.,])(\d{1,4})(?:st|nd|rd|th)\b", _english_ordinal, language)
    if language.code == "de":
        apply_rule(text, r"(?<![\w.,])(?P<number>\d{1,9})\.(?!\d)", _with_stop, language)
    elif language.code != "hi":
        pattern = r"(?<![\w.,−])(?P<number>\d{1,3})(?P<stop>\.)?°(?! ?[CFK]\b| ?\d)"
        apply_rule(text, pattern, _with_degree_sign, language)


def say_roman_numerals(text: AlignedText, language: Language) -> None:
    text.rewrite(r"(?:(?<=\b[IVX])|(?<=[IVX]{2})|(?<=[IVX]e))[-–](?=[IVX]{1,6}e?\b)", f" {language.to} ")
    suffixes = any_of(suffix for suffix in language.ordinal_suffixes if suffix[0] in "eèrºª")
    stop = r"\.?" if language.code == "de" else ""
    numeral = "(?P<numeral>[IVXLCDM]{1,15}|[ivxlcdm]{1,15})"
    pattern = rf"{WORD_START}{numeral}(?: (?=ème))?(?P<suffix>{suffixes}|°)?{WORD_END}{stop}"
    apply_rule(text, pattern, _roman, language)


def _ordinal(value: int, form: str, after: list[str], language: Language) -> str:
    if value > _LARGEST_ORDINAL.get(language.code, value) or (value == 0 and language.code != "de"):
        return language.cardinal(value)
    if form == MASCULINE and following_noun(after, language):
        form = "masculine-adjective"  # "tercer piso"
    return language.ordinal(value, form)


def _with_suffix(match: re.Match[str], language: Language) -> str | None:
    value, after = int(re.sub(r"\D", "", match["number"])), words_after(match)
    is_temperature = match["suffix"] == "º" and (after[0] in ("C", "F") or words_before(match)[0] == "−")
    if is_temperature:
        return None
    return _inflected(value, match["suffix"], after, language)


def _inflected(value: int, suffix: str, after: list[str], language: Language) -> str:
    form = language.ordinal_suffixes.get(suffix, MASCULINE)
    if language.code == "pt" and value == 3 and "feira" in after[:2]:
        return "terça"
    if language.code == "fr" and value == 2 and suffix.startswith(("nd", "d")):
        return "second" + suffix.partition("d")[2]
    if language.code == "fr" and value == 1 and suffix == "e":
        form = noun_gender(following_noun(after, language), language)
    return _ordinal(value, form, after, language)


def _english_ordinal(match: re.Match[str], language: Language) -> str:
    return english.ordinal(int(match[1]))


def _with_degree_sign(match: re.Match[str], language: Language) -> str | None:
    """Many keyboards have ° and lack º."""
    value, before, after = int(match["number"]), words_before(match), words_after(match)
    if language.enumerator:
        is_item = before[0] in ("", ":", ";") and is_word(after[0]) and 1 <= value <= 20
        return language.enumerator.format(language.ordinal(value, FEMININE)) if is_item else None
    noun = following_noun(after, language)
    is_degrees = noun.lower().startswith(("cent", "cels", "lat", "long", "nor", "su", "est", "oest", "ovest", "grad"))
    is_day = value == 1 and language.months.intersection(word.lower() for word in after[:2])
    has_article = article_gender(before[0], language) and not before[0].endswith(("s", "i"))
    if match["stop"] or is_day or has_article or (len(noun) > 2 and not is_degrees):
        gender = FEMININE if article_gender(before[0], language) == FEMININE else MASCULINE
        return _ordinal(value, gender, after, language)
    return None


def _with_stop(match: re.Match[str], language: Language) -> str | None:
    """German writes an ordinal with a full stop, which may also end the sentence."""
    value, before, after = int(match["number"]), words_before(match), words_after(match)
    has_article = german.is_determiner(before[0]) and before[0].lower() not in ("ein", "ihr", "sein")
    if 1100 <= value <= 2099 and not has_article:
        return None
    if ends_sentence(match) and before[0] and not has_article:
        return None
    is_numbered = after[0].lower() in _NUMBERED_IN_GERMAN or after[0].lower() in language.months
    is_list_mark = before[0] in ("", ":", ";") and not is_numbered and after[0] not in (language.to, "und")
    if is_list_mark and 1 <= value <= 20:
        return language.enumerator.format(language.ordinal(value)) + ("," if after[0] else "")
    if after[0].istitle() and after[0].lower() in language.function_words and not has_article:
        return None  # another sentence follows
    return german.ordinal(value, before, after, language)


def _roman(match: re.Match[str], language: Language) -> str | None:
    numeral, before, after = match["numeral"], words_before(match), words_after(match)
    value = english.roman_value(numeral.upper())
    if value is None or _is_a_word(match, language):
        return None
    previous = before[0].lower()
    stop = "." if match[0].endswith(".") else ""
    is_small = not set(numeral.upper()) - set("IVX")
    if match["suffix"]:
        return _inflected(value, match["suffix"], after, language) if is_small or len(numeral) > 1 else None
    if previous in language.centuries and is_small:
        return _regnal(value, MASCULINE, language) + stop
    if previous in language.labels and (len(numeral) > 1 or numeral in "IVXL"):
        if value > 999:
            return say_year(value, language) + stop
        gender = noun_gender(previous, language)
        return (language.ordinal(value, gender) if language.ordinal_chapters else language.cardinal(value)) + stop
    if not before[0] and value < 400 and _is_heading(match, language):
        return (language.ordinal(value) if language.ordinal_chapters else language.cardinal(value)) + stop
    if value > 999 and len(numeral) > 4:
        return say_year(value, language) + stop
    return _small_roman(match, value, language) if is_small or (value < 90 and len(numeral) > 2) else None


def _is_heading(match: re.Match[str], language: Language) -> bool:
    """Whether a sentence's first word numbers a chapter, and is no initial, article or acronym."""
    numeral, after = match["numeral"], words_after(match)
    has_stop = match[0].endswith(".") or after[0] == "."
    title = after[1] if after[0] in (".", ":", "—", ")") else after[0]
    if not title:
        return numeral != "C"
    if title.lower() in _NUMBERED_IN_GERMAN | language.centuries or not title[0].isupper():
        return False
    if len(numeral) > 1:
        return numeral[0] in "IVX" or len(numeral) > 2
    is_article = numeral.lower() in language.function_words and not has_stop
    is_initial = has_stop and title.lower() not in language.function_words
    return numeral in "IVX" and not is_article and not is_initial


def _small_roman(match: re.Match[str], value: int, language: Language) -> str | None:
    """One that follows a name or stands before a noun."""
    numeral, before, after = match["numeral"], words_before(match), words_after(match)
    has_stop = match[0].endswith(".")
    if _follows_a_name(match, language):
        if language.code != "de":
            return _regnal(value, name_gender(before[0], language), language)
        if has_stop or before[0].lower() in _GERMAN_RULERS:
            return german.ruler(value, before, language)
    is_in_german_phrase = german.is_determiner(before[0]) or after[0].lower() in _NUMBERED_IN_GERMAN
    if has_stop and is_word(after[0]) and is_in_german_phrase:
        return german.ordinal(value, before, after, language)
    article, noun = article_gender(before[0], language), following_noun(after, language)
    is_before_noun = noun and language.code not in ("de", "hi") and (before[0] or noun in language.centuries)
    if is_before_noun and (article or (len(numeral) > 1 and before[0].lower() in language.function_words)):
        return _ordinal(value, article or noun_gender(noun, language), after, language)
    if len(numeral) == 1:
        is_in_series = before[0] in (language.to, language.and_) and before[2].lower() in language.centuries
        if not is_in_series:
            return None
    words = language.ordinal(value) if language.ordinal_chapters else language.cardinal(value)
    return words + "." if has_stop else words


def _follows_a_name(match: re.Match[str], language: Language) -> bool:
    numeral, name, after = match["numeral"], words_before(match)[0], words_after(match)
    if len(name) < 3 or not is_word(name) or name[0].islower() or name.lower() in language.function_words:
        return False
    if len(numeral) > 1:
        return True
    if match[0].endswith("."):
        after.insert(0, ".")
    is_initial = after[0] == "." and after[1].istitle() and after[1].lower() not in language.function_words
    is_letter = after[0] == "-" or (numeral == "X" and not _TENTHS & {name.lower(), name.lower().removesuffix("s")})
    return not is_initial and not is_letter


def _is_a_word(match: re.Match[str], language: Language) -> bool:
    """Whether the letters are a word such as "di", "Ver" or the Italian article "I", and no numeral."""
    numeral, suffix = match["numeral"], match["suffix"]
    previous, following = words_before(match)[0].lower(), words_after(match)[0]
    is_labelled = previous in language.labels
    if numeral.islower():
        if match[0] in language.function_words or numeral in _LOWER_CASE_WORDS:
            return True
        if suffix:
            return following not in language.centuries
        is_no_word = re.fullmatch("iii?|vii+|x(?:i[ivx]+|v[ivx]*)", numeral)
        return previous not in language.centuries and not (is_labelled and len(numeral) > 1) and not is_no_word
    if suffix and suffix[0] not in "ºª°":
        means_first = suffix.startswith(("er", "r", "ère"))
        return language.code != "fr" or means_first != (numeral == "I")
    if numeral.lower() not in language.function_words or not is_word(following):
        return False
    if following.isupper() and len(following) > 1:  # a heading in capitals
        return not is_labelled or numeral not in ("I", "VI")
    is_plural = following.endswith("i") and following.lower() not in language.function_words
    return numeral == "I" and is_plural and not is_labelled


def _regnal(value: int, gender: str, language: Language) -> str:
    if value <= len(language.regnal_numerals):
        return language.regnal_numerals[value - 1]
    return language.ordinal(value, gender) if value <= language.last_ordinal_ruler else language.cardinal(value)
