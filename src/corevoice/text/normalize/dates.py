"""Dates and times of day."""

import re

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize import cldr, german
from corevoice.text.normalize.agreement import following_noun, noun_gender
from corevoice.text.normalize.context import (
    WORD_END,
    any_of,
    apply_rule,
    is_word,
    words_after,
    words_before,
)
from corevoice.text.normalize.language import Language
from corevoice.text.normalize.numbers import say_year
from corevoice.text.normalize.signs import MINUS

_START, _END = r"(?<![\w.,/])", r"(?![.,/]?\d)"
FULL_DATE = (
    rf"{_START}(?:(?P<first>[0-3]?\d)(?P<mark>[-/]|\. ?)(?P<second>[0-3]?\d)(?P=mark)(?P<year>[12]\d{{3}}|\d\d)"
    rf"|(?P<iso_year>[12]\d{{3}})(?P<iso_mark>[-/.])(?P<iso_month>[01]?\d)(?P=iso_mark)(?P<iso_day>[0-3]?\d)){_END}"
)
_DAY_AND_MONTH = (
    rf"{_START}(?P<day>[0-3]?\d)(?P<mark>[-/.])(?P<month>1[0-2]|0?[1-9]){_END}(?P<stop>(?<=\.\d)\.|(?<=\.\d\d)\.)?"
)
_MONTH_AND_YEAR = (
    rf"{_START}(?:(?P<month>0[1-9]|1[0-2])[-/](?P<year>(?:19|20)\d\d)"
    rf"|(?P<iso_year>(?:19|20)\d\d)-(?P<iso_month>0[1-9]|1[0-2])){_END}"
)
_HOUR, _MINUTE = r"(?:[01]?\d|2[0-4])", r"[0-5]\d"
_HALF_DAY = r"(?i:(?P<half_day>[ap])(?:\. ?m\b\.?|m\b))"


def say_dates(text: AlignedText, language: Language) -> None:
    text.rewrite(r"(?:(?<=[./]\d{4})|(?<=\d\.))[-–](?=\d\d?[./])", f" {language.to} ")
    apply_rule(text, r"(?<![\w.])[^\W\d]{2,6}\b\.?", _short_name, language)
    apply_rule(text, FULL_DATE, _full_date, language)
    apply_rule(text, _MONTH_AND_YEAR, _month_and_year, language)
    apply_rule(text, _DAY_AND_MONTH, _day_and_month, language)
    months = any_of(language.names.months)
    if language.date.strip():  # "10 mayo 1990"
        bare_date = rf"(?i){_START}\d\d? (?:{months})(?: \d{{4}})?\b"
        text.rewrite(bare_date, lambda date: date[0].replace(" ", language.date))
    if language.first_day:
        apply_rule(text, rf"(?i){_START}0?1(?= (?:de )?(?:{months}){WORD_END})", _first_day, language)


def say_times(text: AlignedText, language: Language) -> None:
    text.rewrite(r"(?i)(?<=gmt|utc)-(?=\d)", f" {MINUS}")
    text.rewrite(rf"(?:(?<=\d[:h]\d\d)|(?<=\dh))(?:[-–]|— )(?={_HOUR}[:h])", f" {language.to} ")
    half_day = f"(?!am ){_HALF_DAY}" if language.code == "de" else _HALF_DAY  # "um 9 am Bahnhof"
    pattern = (
        rf"(?<![\w.,:])(?P<hour>{_HOUR})"
        rf"(?:(?P<mark>[:.]| ?[hH] ?)(?P<minute>{_MINUTE})(?:[:m](?P<second>{_MINUTE})s?)?)?"
        r"(?![.,:]?\d| ?min\b)"
        rf"(?P<word> ?(?i:{any_of(language.hour_words)}){WORD_END})?(?: ?{half_day})?(?!\w)"
    )
    apply_rule(text, pattern, _time, language)


def date_parts(match: re.Match[str]) -> tuple[int, int, str] | None:
    """The day, month and year of a FULL_DATE. The month comes first only if it must."""
    if match["iso_year"]:
        day, month, year = int(match["iso_day"]), int(match["iso_month"]), match["iso_year"]
    else:
        day, month, year = int(match["first"]), int(match["second"]), match["year"]
        if month > 12 and len(year) == 4:
            day, month = month, day
        is_version = match["mark"] == "." and len(year) == 2 and len(match["second"]) == 1
        if is_version:
            return None
    return (day, month, year) if 1 <= day <= 31 and 1 <= month <= 12 else None


def _full_date(match: re.Match[str], language: Language) -> str | None:
    parts = date_parts(match)
    if not parts:
        return None
    day, month, year = parts
    said_year = language.digits(year) if year[0] == "0" else say_year(int(year), language)
    return _joined([_day(day, match, language), language.names.months[month - 1], said_year], language)


def _month_and_year(match: re.Match[str], language: Language) -> str | None:
    month, year = int(match["month"] or match["iso_month"]), int(match["year"] or match["iso_year"])
    is_season = match["iso_year"] and month > year % 100  # "2003-04"
    is_act = match["year"] and words_before(match)[0].istitle() and words_before(match)[1]  # "la Ley 10/1995"
    if is_season or is_act:
        return None
    return _joined([language.names.months[month - 1], say_year(year, language)], language)


def _day_and_month(match: re.Match[str], language: Language) -> str | None:
    """Only where it can be no fraction, decimal, range or time."""
    day, month = int(match["day"]), int(match["month"])
    previous, after = words_before(match)[0].lower(), words_after(match)
    is_announced = previous in language.before_dates
    is_padded = len(match[0]) >= 5 and "0" in (match["day"][0], match["month"][0])
    if not 1 <= day <= 31 or after[0].lower() in language.hour_words or previous in language.before_times:
        return None
    if match["mark"] == ".":
        is_date = (is_announced and (match["stop"] or is_padded)) or (is_padded and match["day"][0] == "0")
        is_date = is_date and language.code in ("de", "fr")
    elif match["mark"] == "/":
        is_date = is_padded or (is_announced and (day > month or month > 10) and not following_noun(after, language))
    else:
        is_date = is_padded and (day > month or language.code == "hi")
    if not is_date:
        return None
    return _joined([_day(day, match, language), language.names.months[month - 1]], language)


def _short_name(match: re.Match[str], language: Language) -> str | None:
    """The start of a month's or a weekday's name, only within a date, since "mar" and "set" are also words."""
    start, has_stop = match[0].lower().rstrip("."), match[0].endswith(".")
    months = [name for name in language.names.months if name.lower().startswith(start) and len(start) > 2]
    weekdays = [name for name in language.names.weekdays if name.lower().startswith(start)]
    if not (months or weekdays) or start in language.months or start in language.function_words:
        return None
    before, after = words_before(match), words_after(match)
    day = before[1] if before[0] in ("de", ".", "er", "º", "°") else before[0]
    number, rest = after[1:3] if after[0] in ("de", ",") else after[:2]
    follows_day = day.isdigit() and len(day) <= 2
    precedes_day = re.fullmatch(r"\d\d?(?:\.\d.*)?", number)
    precedes_date = precedes_day and (rest in ("de", ".", "/") or rest.lower() in language.months or "." in number)
    if weekdays and has_stop and precedes_date:
        return weekdays[0]
    precedes_year = number.isdigit() and len(number) == 4
    is_in_date = (follows_day or precedes_year or precedes_day) if has_stop else (follows_day and precedes_year)
    return months[0] if months and is_in_date else None


def _first_day(match: re.Match[str], language: Language) -> str:
    return language.first_day


def _day(day: int, match: re.Match[str], language: Language) -> str:
    if language.code == "de":
        return german.ordinal(day, words_before(match), [""], language)
    return language.first_day if day == 1 and language.first_day else language.cardinal(day)


def _joined(parts: list[str], language: Language) -> str:
    return language.date.join(parts)


def _time(match: re.Match[str], language: Language) -> str | None:
    if not _is_time(match, language):
        return None
    hour, minute, second = int(match["hour"]), int(match["minute"] or 0), int(match["second"] or 0)
    hours = _duration(hour, "h", language)
    gender = noun_gender(hours.split()[-1], language)
    parts = {
        "hour": language.one_o_clock if hour == 1 else language.cardinal(hour, gender),
        "hours": hours,
        "minute": language.cardinal(minute, "feminine" if language.code == "fr" else ""),
        "minutes": _duration(minute, "min", language),
    }
    if second:
        words = language.time_with_seconds.format(**parts, seconds=_duration(second, "s", language))
    elif minute:
        words = language.time_with_minutes.format(**parts)
        following = words_after(match)[0]
        if match["word"] and language.time_at and is_word(following) and following not in language.function_words:
            words += f" {language.time_at}"
    else:
        words = (language.time_exact_with_word if match["word"] or not hour else language.time_exact).format(**parts)
    if not match["half_day"]:
        return words
    if match["half_day"] in "aA":
        return f"{words} {language.evening if hour == 12 else language.morning}"
    return f"{words} {language.evening if hour % 12 >= 8 else language.afternoon}"


def _is_time(match: re.Match[str], language: Language) -> bool:
    if match["half_day"]:
        return True
    if not match["minute"]:  # "5 h" is left to the units, which say it as well; "1 Uhr" has a form of its own
        return bool(match["word"]) and ((match["hour"] == "1" and language.code == "de") or match["hour"][0] == "0")
    if match["mark"] != "." or match["word"]:
        return True
    before, after = words_before(match), words_after(match)
    is_range_start = after[0] in ("-", "–", language.to) and after[2].lower() in language.hour_words
    counts_something = is_word(after[0]) and following_noun(after, language).endswith(tuple(language.plural_endings))
    return is_range_start or (before[0].lower() in language.before_times and not counts_something and after[0] != "%")


def _duration(value: int, unit: str, language: Language) -> str:
    noun = cldr.plural_form(language.names.units[unit], value, language.code).format("").strip()
    return f"{language.cardinal(value, noun_gender(noun, language))} {noun}"
