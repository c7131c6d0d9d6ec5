"""Dates and times of day."""

import re

from corevoice.text.normalize.english.numerals import cardinal, in_pairs, ordinal, two_digits
from corevoice.text.normalize.english.rules import FUNCTION_WORDS, Context, rule
from corevoice.text.normalize.english.units import unit
from corevoice.text.words import word_set

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october"),
    *("november", "december"),
)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH_NAMES = {name: name for name in MONTHS} | {name[:3]: name for name in MONTHS} | {"sept": "september"}
DAY_NAMES = {name: name for name in DAYS} | {name[:3]: name for name in DAYS}
DAY_NAMES |= {"tues": "tuesday", "weds": "wednesday", "thur": "thursday", "thurs": "thursday"}

_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|ST|ND|RD|TH|(?<=[23])d)?(?!\w|[.,:]\d|%|°)"
_DAYS = rf"{_DAY}(?:(?:[-–]| – ){_DAY})?"
_YEAR_AFTER = r"(?:(?:, ?| )([12]\d{3})(?![\w%]|[.,]\d))?"
_MONTH = r"([A-Za-z]{3,9})\b(?:(?<=\b\w{3})\.|(?<=(?i:sept))\.)?"
_MERIDIEM = r"(?: ?([AaPp])(?:\. ?[Mm]\b\.?|[Mm]\b))"
_PART_OF_DAY = r" (?:in the (?:morning|afternoon|evening)|at night|train)\b"
_RATIO_CUES = word_set("ratio ratios odds scale aspect mix dilute diluted won lost score majority")
_LENGTH_CUES = word_set(
    "time timer duration lasted lasts took takes finished remaining left elapsed runtime ran lap in"
)


def _date(month: str, days: list[str], year: str | None, context: Context, day_first: bool = False) -> str:
    ordinals = [ordinal(int(day)) for day in days if day]
    if day_first:
        article = "" if context.previous().lower() == "the" else "the "
        words = f"{article}{' to the '.join(ordinals)} of {month}"
    else:
        article = "the " if context.british else ""
        words = f"{month} {' to '.join(article + day for day in ordinals)}"
    if not year:
        return words
    return f"{words} , {in_pairs(int(year), context.british) if len(year) == 4 else two_digits(int(year))}"


def _month(written: str, context: Context, has_year: bool) -> str | None:
    """In lower case, "may" and "march" are more often verbs."""
    name = MONTH_NAMES.get(written.lower())
    is_verb = written in ("may", "march", "mar", "dec", "sep") and not has_year
    return None if is_verb and context.previous().lower() not in ("on", "of", "until", "by", "for") else name


@rule(rf"{_MONTH}(?: |(?<=\.)){_DAYS}{_YEAR_AFTER}(?! ?[ap]\.?m\b)")
def month_then_day(match: re.Match[str], context: Context) -> str | None:
    month = _month(match[1], context, bool(match[4]))
    return month and _date(month, [match[2], match[3]], match[4], context)


@rule(r"([A-Za-z]{3,9})\.?([-–/._])(\d\d?)(?:st|nd|rd|th)?(?:(?:\2|, )(\d{4}|\d\d))?(?![\w%]|[-./]\d)")
def month_joined_to_day(match: re.Match[str], context: Context) -> str | None:
    """As in "Jan-15-2020"."""
    month = _month(match[1], context, bool(match[4]))
    if not month or not 1 <= int(match[3]) <= 31:
        return None
    return _date(month, [match[3]], match[4], context)


@rule(r"([A-Za-z]{3,9})[-/]((?:19|20)\d\d)(?![\w%]|[-./]\d)")
def month_joined_to_year(match: re.Match[str], context: Context) -> str | None:
    return f"{MONTH_NAMES[match[1].lower()]} {in_pairs(int(match[2]), context.british)}"


@rule(r"(\d\d?)(?:st|nd|rd|th)?(?:-([A-Z][A-Za-z]{2,8})|([A-Za-z]{3})(\d{4}|\d\d))(?![\w-])")
def day_joined_to_month(match: re.Match[str], context: Context) -> str | None:
    """As in "15-Jan" and "15JAN2020"."""
    month = MONTH_NAMES.get((match[2] or match[3]).lower())
    if not month or not 1 <= int(match[1]) <= 31 or context.behind().isalpha():
        return None
    return _date(month, [match[1]], match[4], context, day_first=True)


@rule(rf"{_DAYS} (?:of )?{_MONTH}{_YEAR_AFTER}")
def day_then_month(match: re.Match[str], context: Context) -> str | None:
    month = _month(match[3], context, bool(match[4]))
    return month and _date(month, [match[1], match[2]], match[4], context, day_first=True)


@rule(rf"{_DAY}(?= ?[,.;)]|\Z| (?:and|or|at|in|for|this|next)\b)")
def further_day(match: re.Match[str], context: Context) -> str | None:
    """The second day in "December 24 and 25"."""
    earlier = re.search(
        r"([A-Z][a-z]{2,8})\.? \d\d?(?:st|nd|rd|th)?(?:, \d\d?)* (?:and|or|to|through|&) \Z", context.behind(40)
    )
    return ordinal(int(match[1])) if earlier and earlier[1].lower() in MONTH_NAMES else None


@rule(r"(\d{1,4})([-/.])(\d\d?|[A-Za-z]{3,9})\2(\d{4}|\d\d?)(?:T(?=\d\d:)|(?!\w|\2\d))")
def numeric_date(match: re.Match[str], context: Context) -> str | None:
    first, separator, middle, last = match.groups()
    if middle.isalpha():
        name = MONTH_NAMES.get(middle.lower())
        day, year = (last, first) if len(first) == 4 else (first, last)
        if not name or not 1 <= int(day) <= 31:
            return None
        return _date(name, [day], year, context, day_first=True)
    if len(first) == 4 and len(last) <= 2:
        year, month, day = first, middle, last
    elif len(first) <= 2 and (len(last) == 4 or (len(last) == 2 and separator == "/")):
        day_leads = int(first) > 12 or ((context.british or separator == ".") and int(middle) <= 12)
        year, month, day = (last, middle, first) if day_leads else (last, first, middle)
    else:
        return None
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    words = _date(MONTHS[int(month) - 1], [day], year, context, day_first=context.british)
    return f"{words} at" if match[0][-1] == "T" else words


@rule(r"(\d\d?)/(\d\d?)(?![\w/])")
def short_date(match: re.Match[str], context: Context) -> str | None:
    cued = context.previous().lower() in ("on", "due", "until", "dated", "since", "expires") or context.recent(1) & {
        *DAYS
    }
    month, day = int(match[1]), int(match[2])
    if month > 12 or (context.british and day <= 12):
        month, day = day, month
    following = context.word_at(match.end())
    if not cued or match[0] == "24/7" or following == "of" or unit(following or "?") not in (None, "inch|inches"):
        return None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    return _date(MONTHS[month - 1], [str(day)], None, context, day_first=context.british)


@rule(r"(0?[1-9]|1[0-2])/((?:19|20)\d\d|(?<=0\d/)\d\d)(?![\w/])")
def month_and_year(match: re.Match[str], context: Context) -> str | None:
    if context.word_at(match.end()) == "of":
        return None
    return f"{MONTHS[int(match[1]) - 1]} {in_pairs(int(match[2]), context.british)}"


@rule(r"(Mo|Tu|Th|Fr|Sa|Su)\b\.?(?=,? \(?\d\d?/\d)")
def shortest_day(match: re.Match[str], context: Context) -> str | None:
    return next(day for day in DAYS if day.startswith(match[1].lower()))


@rule(r"([A-Z][A-Za-z]{2,4})\b\.?")
def short_name(match: re.Match[str], context: Context) -> str | None:
    """A shortened month or weekday. "Jan", "Sun" and the like need a date or another of their kind beside them."""
    short = match[1].lower()
    names = DAY_NAMES if short in DAY_NAMES else MONTH_NAMES
    if short not in names or names[short] == short:
        return None
    rest = context.text[match.end() : match.end() + 24]
    neighbour = re.match(r"(?:,? | ?[-–/&] ?| (?:to|and|or|through) )([A-Z][A-Za-z]+|\d)", rest)
    beside = bool(neighbour and (neighbour[1].isdigit() or neighbour[1].lower() in DAY_NAMES | MONTH_NAMES))
    cues = ("on", "next", "last", "every", "until", "this") if names is DAY_NAMES else ("in", "since", "until")
    sure = short not in ("sun", "sat", "wed", "mon", "jan", "mar", "jun", "aug") and not match[1].isupper()
    if sure or beside or context.previous().lower() in cues or context.recent(2) & {*names.values()}:
        return names[short]
    return None


@rule(rf"(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?|\.([0-5]\d)(?={_MERIDIEM}))?(?:{_MERIDIEM}|Z\b|(?![\d]|:\d))")
def clock_time(match: re.Match[str], context: Context) -> str | None:
    hour, minutes, seconds, meridiem = int(match[1]), match[2] or match[4], match[3], match[6]
    if not (minutes or meridiem) or (meridiem and hour > 23):
        return None
    minute, previous = int(minutes or 0), context.previous().lower()
    if not meridiem:
        if hour > 24 and not seconds and not context.recent(4) & _LENGTH_CUES:
            return f"{cardinal(hour)} to {cardinal(minute)}"
        if not seconds and previous != "at" and (context.recent(4) | {context.word_at(match.end())}) & _RATIO_CUES:
            return None
        is_clock = previous in ("at", "until", "since") or (hour >= 10 and not context.recent(4) & _LENGTH_CUES)
        if seconds and (not is_clock or hour > 23):
            return _duration([(hour, "hour"), (minute, "minute"), (int(seconds), "second")])
    words = cardinal(hour)
    if minute:
        words += f" {two_digits(minute)}"
    elif not meridiem:
        if hour in (0, 24):
            words = "midnight"
        elif hour > 12:
            words += " hundred"
        else:
            words += f" {_o_clock(match, context)}"
    if seconds and int(seconds):
        words += f" and {_duration([(int(seconds), 'second')])}"
    if meridiem:
        return f"{words} {meridiem.upper()}M"
    return f"{words} UTC" if match[0][-1] == "Z" else words


def _o_clock(match: re.Match[str], context: Context) -> str:
    return "" if context.text.startswith((" o'clock", " noon", " midnight"), match.end()) else "o'clock"


def _duration(parts: list[tuple[int, str]]) -> str:
    said = [f"{cardinal(count)} {name}{'' if count == 1 else 's'}" for count, name in parts if count]
    said = said or ["zero seconds"]
    return said[0] if len(said) == 1 else f"{' '.join(said[:-1])} and {said[-1]}"


@rule(r"(\d\d?)\.([0-5]\d)(?![\w%°]|\.\d)|([01]\d|2[0-3])([0-5]\d)(?= ?(?:hours|hrs)\b)")
def other_time(match: re.Match[str], context: Context) -> str | None:
    """The British "at 7.30" and the military "at 0600 hours"."""
    time_follows = re.match(_PART_OF_DAY, context.ahead(match.end(), 20))
    if context.previous().lower() not in ("at", "until", "by") and not time_follows:
        return None
    if match[3]:
        return f"{two_digits(int(match[3]))} {two_digits(int(match[4])) if int(match[4]) else 'hundred'}"
    following = context.word_at(match.end())
    is_time = time_follows or (context.british and (not following or following in FUNCTION_WORDS))
    if not is_time or int(match[1]) > 23:
        return None
    return f"{cardinal(int(match[1]))} {two_digits(int(match[2])) if int(match[2]) else _o_clock(match, context)}"
