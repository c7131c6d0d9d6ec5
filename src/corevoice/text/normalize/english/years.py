"""Years and decades, and how they are told from counts."""

import re

from corevoice.text.normalize.english.dates import MONTHS
from corevoice.text.normalize.english.numerals import cardinal, in_pairs, plural, two_digits
from corevoice.text.normalize.english.rules import DETERMINERS, FUNCTION_WORDS, Context, rule
from corevoice.text.normalize.english.units import unit
from corevoice.text.words import word_set

_ERA = r"(?:B\.? ?C\.? ?E|B\.? ?C|A\.? ?D|C\.? ?E|A\. ?H|AH|b\. ?c(?:\. ?e)?|a\. ?d|bce?)\b"
_REST_OF_RANGE = r"(?:(?: ?[-–] ?| to | or | and )\d[\d,]{0,9}+)"
_ERA_FOLLOWS = rf"{_REST_OF_RANGE}? ?{_ERA}"

_YEAR_CUES = word_set(
    """in since until till during year circa copyright before after spring summer autumn fall winter early late mid
    born died dated established founded class vintage flourished reigned anno"""
) | set(MONTHS)
_APPROXIMATELY = word_set("about around approximately roughly")
_ARITHMETIC = word_set("equals plus minus times add subtract multiply divide divided multiplied")
_COUNT_VERBS = word_set(
    """are were have has had owe reached sold counted scored cost costs weighs weighed holds held need needs numbered
    numbering lost killed paid spent earns earned contains"""
)
_COUNT_CUES = _COUNT_VERBS | word_set("nearly almost over under only exactly than least most just all totals answer")
_TALLIES = word_set(
    "total sum count score population price rating elevation altitude capacity batch size length maximum"
)
_COUNTED = word_set(
    """people men women children feet sheep fish cattle infantry cavalry staff police more other new square percent per
    million"""
)
_NOT_PLURALS = FUNCTION_WORDS | word_set("perhaps towards afterwards onwards upwards always sometimes")
_BEFORE_A_CLAUSE = ("", "and", "but", "that", "when")
_MEASURES = word_set("pounds dollars tons miles yards meters metres acres years words calories")
_AGE_CUES = word_set("the his her their my your our early mid late low high upper lower and or roaring swinging")


def is_year(value: int, end: int, context: Context) -> bool:
    """Whether the four digits that end at `end` name a year rather than count something."""
    rest = context.text[end : end + 24]
    if re.match(_ERA_FOLLOWS, rest) or re.search(rf"\b{_ERA}\.? \Z", context.behind(9)):
        return True
    following = context.word_at(end)
    if not 1000 <= value <= 2199 or _is_unit(following) or re.match(r" [/*+×÷=] \d", rest):
        return False
    range_end = re.match(_REST_OF_RANGE, rest)
    is_range = range_end and context.previous().lower() not in _YEAR_CUES
    measure = context.word_at(end + range_end.end()) if range_end and is_range else ""
    if _is_unit(measure) or measure in _MEASURES or measure in _COUNTED - {"new", "more", "other", "people"}:
        return False
    is_plural = following.islower() and following[-1] == "s" and not following.endswith(("ss", "us", "is"))
    if following in _COUNTED or (is_plural and following not in _NOT_PLURALS):
        return _is_year_before_a_plural(value, following, context)
    previous, earlier = context.previous().lower(), context.previous(2).lower()
    if previous in _YEAR_CUES or context.recent(1) & set(MONTHS):
        return True
    if previous == "than":
        return earlier in ("earlier", "later")
    modern = 1900 <= value <= 2100
    is_sum = context.recent(3) & _ARITHMETIC or following in _ARITHMETIC
    if previous in _COUNT_CUES or previous in _ARITHMETIC or context.recent(4) & _TALLIES or (is_sum and not modern):
        return False
    if previous in _APPROXIMATELY:
        is_dated = bool(context.recent(5) & {"date", "year"})
        return is_dated or not (earlier in _COUNT_VERBS or earlier in ("is", "only") or following == "of")
    if following == "of" and previous not in DETERMINERS and not modern:
        return False
    return value >= 1400 or _may_be_an_early_year(value, previous, context)


def _is_unit(word: str) -> bool:
    return len(word) > 1 and word != "in" and bool(unit(word))


def _is_year_before_a_plural(value: int, plural_noun: str, context: Context) -> bool:
    """Tells "In 1348 rats came" and "the 1832 riots" from "in 1348 cases" and "the 1500 soldiers"."""
    previous, modern = context.previous().lower(), 1900 <= value <= 2100
    back = 2 if previous in _APPROXIMATELY else 1
    cue, opens_clause = context.previous(back).lower(), context.previous(back + 1).lower() in _BEFORE_A_CLAUSE
    if cue in _YEAR_CUES:
        is_sample = (
            plural_noun in ("cases", "patients", "participants", "samples", "trials") or plural_noun in _MEASURES
        )
        return (modern and back == 1) or (cue in ("in", "since", "until", "year") and opens_clause and not is_sample)
    if not modern and ((value % 50 == 0 and previous != "by") or plural_noun in _MEASURES or plural_noun in _COUNTED):
        return False
    return previous in DETERMINERS or context.previous() == "By"


def _may_be_an_early_year(value: int, previous: str, context: Context) -> bool:
    """Below 1400 a number is more often a count, unless a preposition or its place in the sentence makes it a date."""
    if previous in DETERMINERS or previous in ("by", "from", "of", "between", "to", "and", "through", "for", "towards"):
        return True
    if previous == "as":
        return context.previous(2) in ("early", "late", "back")
    is_set_apart = not previous or context.behind() in ("(", "[") or previous == "date"
    return is_set_apart and value != 1024 and context.behind(2).strip() != "="


@rule(rf"(\d{{1,4}})(?={_ERA_FOLLOWS})")
def year_of_an_era(match: re.Match[str], context: Context) -> str | None:
    """Comes before the units, which would take the "A" of "340 A.D." for amperes."""
    if context.text.startswith((" AH", "AH"), match.end()) and len(match[1]) < 3:
        return None  # a battery
    value = int(match[1])
    return in_pairs(value, context.british) if value >= 1000 else cardinal(value, context.british)


@rule(rf"{_ERA}(?:\.|(?![-']))")
def era(match: re.Match[str], context: Context) -> str | None:
    is_dated = context.index - context.number_end in (0, 1) or context.previous().lower() in ("century", "millennium")
    if is_dated or (re.match(r" \d", context.text[match.end() : match.end() + 2]) and match[0].isupper()):
        return re.sub(r"[. ]", "", match[0]).upper()
    return None


@rule(
    r"(\d{3}0|[1-9]0)(?:'?[sS]\b|(?<=\d{4}) s\b(?![.']\w)|(?<=\d{4})(?=[-–/]\d0s\b))"
    r"(?:(?:[-–—/]| [-–] )'?(\d{3}0|\d0)'?s\b)?"
)
def decade(match: re.Match[str], context: Context) -> str | None:
    if " s" in match[0] and not (1500 <= int(match[1]) <= 2090 and context.previous().lower() in _AGE_CUES | {""}):
        return None
    if len(match[1]) == 2 and context.behind() != "'" and "'" not in match[0]:
        named = context.word_at(match.end()) in ("music", "style", "rock", "pop", "fashion", "movies", "hits")
        if match[2] and int(match[1]) >= 50:  # "70s-80s bands"
            named = context.word_at(match.end()) not in FUNCTION_WORDS | {"", "timeout", "delay", "long", "later"}
        follows_another = re.search(r"\d0'?s,? (?:to |through )?\Z|\d{3}0[-–/]\Z", context.behind(16))
        continues = follows_another and "seconds" not in context.recent(2)
        if not named and not continues and context.previous().lower() not in _AGE_CUES:
            return None
    words = _decade(match[1])
    if not match[2]:
        return words
    return f"{words} {'and' if '/' in match[0] else 'to'} {_decade(match[2])}"


def _decade(written: str) -> str:
    return "two thousands" if written == "00" else plural(in_pairs(int(written)))


@rule(r"(1\d{3}|20\d\d)\??(?: ?[-–] ?|/)(1\d{3}|20\d\d|\d\d?)(?![\w%°]|[-.,/]\d)")
def year_range(match: re.Match[str], context: Context) -> str | None:
    first, second = int(match[1]), int(match[2])
    if len(match[2]) == 2 and first % 100 >= second > 0 and second <= 12 and "-" in match[0] and first >= 1900:
        return f"{MONTHS[second - 1]} {in_pairs(first, context.british)}"
    if len(match[2]) == 1:  # "1873-7"
        if second <= first % 10:
            return None
        second += first % 100 - first % 10
    if not is_year(first, match.end(), context) or "=" in context.nearby():
        return None
    end = in_pairs(second, context.british) if second > 99 else two_digits(second)
    return f"{in_pairs(first, context.british)} to {end}"
