"""Numbers that count or measure: money, units, fractions, ordinals and ratios."""

import re
import unicodedata

from corevoice.text.normalize.english.codes import LABELS
from corevoice.text.normalize.english.numerals import NUMBER, cardinal, fraction, in_pairs, number, ordinal, plural
from corevoice.text.normalize.english.rules import DETERMINERS, FUNCTION_WORDS, Context, rule
from corevoice.text.normalize.english.units import CURRENCIES, PERIODS, SCALES, UNITS, inflected, unit
from corevoice.text.normalize.english.years import is_year
from corevoice.text.words import word_set

_CURRENCY = "|".join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))
_SCALE = (
    r"(?i:(?:k|mm?|b|t)\b|(?-i: [kmb])(?![\w/'-]|\.\w)| ?(?:mn|mil|bn|tn|thousand|[mb]illion|trillion|lakh|crore)\b)"
)
_AMOUNT = rf"(?:\d{{1,3}}(?:\.\d{{3}})*,\d\d(?![\d,])|{NUMBER})"
_SYMBOL = (
    r"(?:[°º] ?[CF]\b|[°º][cfKNSEW]\b|[%‰°º¢]|"
    r"(?:(?:sq|cu|fl)\.? )?[A-Za-zμΩ]{1,6}+(?:[²³]|(?<=[mtn])[23]\b)?(?![A-Za-z']|&))"
)
_VULGAR = "[¼-¾⅐-⅞]"
_FRACTION = (
    rf"(?:(\d{{1,4}})(?:[ -]|(?={_VULGAR})))?"
    rf"(?:({_VULGAR})|(\d{{1,4}})/(\d{{1,4}})(?:(?i:(st|nd|rd|th)s?)\b)?(?![\d/]|[.,]\d))"
)
# The stop after a shortened unit, where the sentence goes on.
_STOP = r"(?:(?<=ft|in|lb|bs|oz|ec|hr|rs|ns|mi|yd|ds|sp|al|qt|yr|mo|wk|eg|gs|wt|ts|fr|ls)\.(?= [a-z\d(]|,))"
_PAST_TENSES = word_set("went came gave took made got goes covers buys includes paid spent lost")
_COUNTED_OFF = word_set("page step part slide question episode")
_DESCRIBED = word_set(
    """race run dash sprint walk jack battery batteries bulb bulbs timeout timer cable drive lens bottle tank supply
    adapter charger fuse breaker outlet socket tablet tablets dose screen bill bills note notes coin coins voucher"""
)
_MEASURES = word_set("cup teaspoon tablespoon mile inch pound ounce hour gallon pint liter litre acre stick")
_NOT_NOUNS = FUNCTION_WORDS | word_set(
    """high long wide tall deep thick old later earlier outside inside remaining used free available apart short back
    extra"""
)
_RATINGS = word_set("rate rated rating score scored scores give gave gets got solid stars marks grade")


def _describes(end: int, context: Context) -> bool:
    """Whether the amount stands before a noun, as in "a 9 V battery", and so takes the singular."""
    following = context.word_at(end)
    if not following or following in _NOT_NOUNS:
        return context.previous().lower() in ("a", "an") and not following
    if following in _DESCRIBED:
        return True
    is_verb = following.endswith("ed") or following in _PAST_TENSES
    if is_verb and context.previous().lower() not in ("a", "an"):
        return False
    adjective = context.previous().lower() in ("new", "old", "small", "large", "big", "standard", "quick", "single")
    return context.previous(2 if adjective else 1).lower() in DETERMINERS - {"every", "another", "that"}


@rule(
    rf"({_CURRENCY})(?:(?<=Rs)\.)? ?({_AMOUNT})({_SCALE})?(?: ?[-–] ?\1?({_AMOUNT})(?![\d%])({_SCALE})?)?"
    rf"(?: ([A-Z]{{3}})\b(?<=USD|CAD|AUD|NZD|MXN))?"
)
def money(match: re.Match[str], context: Context) -> str | None:
    if match[4] and "=" in context.nearby():
        return " minus ".join(_money(match[1], match[group], match[group + 1], False, context) for group in (2, 4))
    currency, single = match[6] or match[1], _describes(match.end(), context)
    if not match[4]:
        return _money(currency, match[2], match[3], single, context)
    first = _money(currency, match[2], match[3], single, context) if "." in match[2] and not match[5] else None
    first = first or f"{number(_with_point(match[2]), context.british)} {_scale(match[3])}"
    return f"{first} to {_money(currency, match[4], match[5], single, context)}"


@rule(rf"({_CURRENCY})[-−]({_AMOUNT})({_SCALE})?")
def negative_money(match: re.Match[str], context: Context) -> str | None:
    return f"minus {_money(match[1], match[2], match[3], False, context)}"


@rule(rf"({_AMOUNT})({_SCALE})? ?({_CURRENCY})(?![\w$]| ?\d)")
def money_after(match: re.Match[str], context: Context) -> str | None:
    return _money(match[3], match[1], match[2], _describes(match.end(), context), context)


def _scale(written: str | None) -> str:
    return SCALES[written.strip().lower()] if written else ""


def _with_point(amount: str) -> str:
    return amount.replace(".", "").replace(",", ".") if amount[-3:-2] == "," else amount


def _money(currency: str, amount: str, scale: str | None, single: bool, context: Context) -> str:
    major, _, minor = CURRENCIES[currency].partition(",")
    amount = _with_point(amount)
    whole, _, decimals = amount.partition(".")
    if scale or len(decimals) > 2 or (decimals.strip("0") and not minor):
        return f"{number(amount, context.british)} {_scale(scale)} {inflected(major, single)}"
    cents = int(decimals.ljust(2, "0"))
    large = f"{number(whole or '0', context.british)} {inflected(major, single or whole == '1')}"
    if not cents:
        return large
    small = f"{cardinal(cents)} {inflected(minor, cents == 1 or (single and '|' not in minor))}"
    return f"{large} and {small}" if whole.strip("0") else small


@rule(r"""(\d\d?)' ?(\d\d?(?:\.\d)?)(?:"|''|(?![\w']))|(\d{1,3}(?:\.\d\d?)?)("|''|'(?!\w))""")
def feet_and_inches(match: re.Match[str], context: Context) -> str | None:
    if context.behind().isalpha() and context.behind() != "x":
        return None
    after_degrees = context.previous() in ("degree", "degrees")
    if match[1] and after_degrees:
        return f"{number(match[1])} minutes {number(match[2])} seconds"
    if match[1]:
        return f"{number(match[1])} foot {number(match[2])}"
    if re.search(rf"(?<![\w.,!?]){match[4][0]}[^{match[4][0]}]*\Z", context.behind(300)):
        return None  # the end of a quotation
    symbol = "ft" if match[4] == "'" else "in"
    name = "minute~" if after_degrees and symbol == "ft" else UNITS[symbol]
    return f"{number(match[3])} {inflected(name, match[3] == '1' or _describes(match.end(), context))}"


@rule(rf"({NUMBER})(?: ?(?:[-–]|(to|or|x|×)) ?({NUMBER}))?([ -]?)({_SYMBOL})({_STOP})?")
def measurement(match: re.Match[str], context: Context) -> str | None:
    before = context.behind()
    goes_on = before == "x" or (before in "hmd" and match[5] in ("h", "m", "min", "s", "ms"))  # "2x4cm", "1h30m"
    name = None if before.isalpha() and not goes_on else _unit(match, context)
    if name is None:
        return None
    first, link, second, gap = match.groups()[:4]
    words = number(first, context.british)
    if second:
        words += f" {'by' if link in ('x', '×') else link or 'to'} {number(second, context.british)}"
    hyphenated = gap == "-" or (context.text.startswith("-", match.end()) and context.word_at(match.end()) != "")
    single = (first == "1" and not second) or hyphenated or (name[:6] != "degree" and _describes(match.end(), context))
    return f"{words} {inflected(name, single, context.british)}"


def _unit(match: re.Match[str], context: Context) -> str | None:
    """The unit's name, unless the letters are more likely something else."""
    amount, gap, symbol, end = match[3] or match[1], match[4], match[5], match.end()
    following, labelled = context.word_at(end), context.previous().lower() in LABELS
    if symbol == "in":
        shaped = following in ("wide", "long", "tall", "high", "deep", "thick", "x", "by", "of")
        is_hyphenated = gap == "-" and not context.text.startswith("-", end)
        is_inches = not gap or match[6] or shaped or is_hyphenated or context.previous() in ("feet", "foot")
        return UNITS["in"] if is_inches else None
    if symbol == "st":
        return UNITS["st"] if (gap or amount[-1] != "1" or amount == "11") and not labelled else None
    if len(symbol) > 1 or not symbol.isalpha():
        return None if symbol in ("Ah", "PA", "ATM", "Cal", "Mo") and gap and following else unit(symbol)
    continues = context.text[end : end + 1].isdigit()
    is_duration = symbol in "hmd" and re.match(r"(?:\d\d?(?:h|min|ms?|s)?){1,3}+\b", context.ahead(end, 12))
    if labelled or (continues and not is_duration) or (gap and following.istitle() and symbol in "ANWCFJKLV"):
        return None
    if re.match(r"\.[A-Z]| (?:major|minor|sharp|flat)\b", context.text[end : end + 7]):  # initials, or a key
        return None
    if gap == "-" and symbol.isupper() and (not following or following in FUNCTION_WORDS):  # "133-A"
        return None
    if re.search(r"[A-Za-z]-\Z", context.behind(2)) and not context.previous().islower():  # "F-4s"
        return None
    if symbol == "A" and following.endswith("s") and following not in FUNCTION_WORDS:  # "3 A grades"
        return None
    if symbol == "c" and not gap and len(amount) <= 2:
        return UNITS["¢"] if re.search(r"cost|price|\$|each|pay|paid|only", context.nearby()) else None
    if symbol == "m":
        time_follows = re.match(r" ?\d\d?s\b| (?:ago|left|remaining)", context.text[end : end + 12])
        if context.previous() in ("hour", "hours") or time_follows:
            return "minute~"
        if not gap and following in ("people", "users", "views", "viewers", "followers", "copies", "years", "homes"):
            return "million"
    if symbol == "K" and (gap or (len(amount) == 4 and amount.isdigit())):
        return UNITS["K"]
    if symbol in "kKMB" and not gap:
        is_name = symbol in "kK" and amount in ("2", "4", "5", "8", "10", "401") and not following.endswith("s")
        return None if is_name or (symbol == "B" and following.istitle()) else SCALES[symbol.lower()]
    if symbol in "vw" and not gap:
        symbol = symbol.upper()
    if (symbol == "p" and (gap or len(amount) > 2)) or (symbol == "d" and amount in ("2", "3") and following):
        return None
    return UNITS.get(symbol)


@rule(rf"/ ?(100 ?)?({_SYMBOL}|[a-z]{{7}}\b)")
def per_unit(match: re.Match[str], context: Context) -> str | None:
    name = PERIODS.get(match[2]) or unit(match[2])
    if name is None:
        return None
    if context.index - context.number_end > 1:  # a word stands between, as in "5 cups/day"
        is_period = match[2] in ("day", "week", "month", "hour", "year")
        if not is_period or not re.search(r"\d \w+\Z", context.behind(20)):
            return None
    return f"per {'hundred' if match[1] else ''} {inflected(name, not match[1], context.british)}"


@rule(rf"({_SYMBOL})(?!\w)")
def unit_without_number(match: re.Match[str], context: Context) -> str | None:
    """After a power or "per", or squared: "10³ km", "per kg", "in m²"."""
    name, symbol = unit(match[1]), match[1]
    if name is None or symbol in ("in", "A", "st", "Ah"):
        return None
    is_per = context.previous().lower() == "per" or (symbol in ("lb", "oz") and context.previous() in ("a", "an"))
    after_power = re.search(r"\d(?:−?[⁰¹²³⁴-⁹]+|\^[-−]?\d+) \Z", context.behind(8))
    is_area = symbol[-1] in "²³" and (len(symbol) > 2 or context.previous() in ("in", "of", "per"))
    if after_power or is_area or (is_per and len(symbol) > 1):
        return inflected(name, is_per, context.british)
    return None


def _fraction_parts(match: re.Match[str], context: Context, following: str) -> tuple[int, int, bool]:
    """Numerator, denominator, and whether they are a fraction rather than a score or a pair."""
    if match[2]:
        top, _, bottom_digits = unicodedata.normalize("NFKC", match[2]).partition("⁄")
        return int(top), int(bottom_digits), True
    numerator, bottom = int(match[3]), int(match[4])
    if following == "of" or match[5]:
        return numerator, bottom, 0 < numerator < bottom
    is_rating = following in ("stars", "right", "correct") or (bottom == 5 and bool(context.recent(4) & _RATINGS))
    is_usual = bottom <= 9 or bottom in (16, 32, 64) or (numerator == 1 and following in _MEASURES)
    is_usual = is_usual and not is_rating and context.previous().lower() not in _COUNTED_OFF
    return numerator, bottom, 0 < numerator < bottom and is_usual


@rule(rf"{_FRACTION}[ -]?((?:fl )?[a-z]{{1,11}}\b|\"){_STOP}?")
def fraction_of_unit(match: re.Match[str], context: Context) -> str | None:
    symbol = match[6]
    name = None
    if symbol == '"':
        name = UNITS["in"]
    elif symbol != "in":
        name = unit(symbol)
    if name is None and symbol.removesuffix("s") in _MEASURES and not match[1]:
        name = symbol.removesuffix("s")
    top, bottom, proper = _fraction_parts(match, context, symbol)
    if name is None or not proper:
        return None
    measure = inflected(name, not match[1] or _describes(match.end(), context), context.british)
    if match[1] or context.previous().lower() in ("a", "an"):
        return f"{_fraction(match[1], top, bottom, context)} {measure}"
    article = "an" if measure[0] in "aeio" or measure == "hour" else "a"
    share = "half" if (top, bottom) == (1, 2) else f"{fraction(top, bottom)} of"
    return f"{share} {article} {measure}"


@rule(_FRACTION)
def fractional(match: re.Match[str], context: Context) -> str | None:
    following = context.word_at(match.end())
    top, bottom, proper = _fraction_parts(match, context, following)
    if not proper and match[1] and 1 < bottom < 10 and top < 10 and match[0][len(match[1])] == " ":
        return _fraction(match[1], top, bottom, context) if top > bottom else None  # "3 5/2"
    if not proper:
        link = _slash_word(top, bottom, context)
        return None if match[1] else f"{cardinal(top, context.british)} {link} {cardinal(bottom, context.british)}"
    if (top, bottom) == (1, 2) and not match[1] and following in ("a", "an", "the"):
        return "half"
    return _fraction(match[1], top, bottom, context)


def _fraction(whole: str | None, top: int, bottom: int, context: Context) -> str:
    if whole:
        return f"{number(whole, context.british)} and {fraction(top, bottom, after_whole=True)}"
    return fraction(top, bottom).removeprefix("one " if context.previous().lower() in ("a", "an") else "")


def _slash_word(top: int, bottom: int, context: Context) -> str:
    if "=" in context.nearby():
        return "divided by"
    if context.previous().lower() in _COUNTED_OFF:
        return "of"
    is_pair = (top, bottom) in ((24, 7), (9, 11), (20, 20)) or (top + bottom == 100 and top % 5 == 0 and bottom < 100)
    if is_pair and not context.recent(4) & _RATINGS:
        return ""
    return "out of" if top <= bottom else "over"


@rule(r"(\d{1,3}\.\d\d?)/(5|10|100)(?![\d/]| ?[kMG]Hz)")
def rating(match: re.Match[str], context: Context) -> str | None:
    return f"{number(match[1])} out of {number(match[2])}"


@rule(r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,12})(?i:(st|nd|rd|th)(s?))\b")
def nth(match: re.Match[str], context: Context) -> str | None:
    value = int(match[1].replace(",", ""))
    if match[1].startswith("00"):
        return None
    if match[2] == "st" and (value % 10 != 1 or value == 11) and context.british:
        return None  # stone
    return ordinal(value, context.british) + match[3].lower()


@rule(r"(\d{0,2}[23])d\b(?:\.(?= [a-z]|,))?")
def older_nth(match: re.Match[str], context: Context) -> str | None:
    """Older books write "the 2d of May" and "the 23d Regiment"."""
    following, value = context.word_at(match.end()), int(match[1])
    is_counted = following in ("of", "day", "inst", "instant", "ult", "century") or following.istitle()
    is_ordinal = context.previous().lower() == "the" and (is_counted or value > 20 or not following)
    if value % 100 in (12, 13) or not (is_ordinal or following in ("ed", "edition", "series")):
        return None
    return ordinal(value, context.british)


@rule(r"(4to|8vo)\b(?:\.(?=,| [a-z]))?")
def book_size(match: re.Match[str], context: Context) -> str | None:
    return "quarto" if match[1] == "4to" else "octavo"


@rule(r"(\d{1,9})/(\d{1,9})(?:/(\d{1,9}))?(?![\w/]|[.,]\d)")
def other_slashes(match: re.Match[str], context: Context) -> str | None:
    """What is neither a date nor a small fraction: "12639/12640", "31/31/100"."""
    parts = [number(part, context.british) for part in match.groups() if part]
    is_long = max(len(match[1]), len(match[2])) > 4
    if match[3] or (is_long and re.search(r"[A-Za-z]-?\Z", context.behind(2))):
        return " slash ".join(parts)
    return " over ".join(parts) if is_long and "=" not in context.nearby() else None


@rule(rf"({NUMBER})[eE]([-+−]?)(\d{{1,3}})\b")
def scientific(match: re.Match[str], context: Context) -> str | None:
    sign = "minus" if match[2] in ("-", "−") else ""
    return f"{number(match[1])} times ten to the power of {sign} {cardinal(int(match[3]))}"


@rule(r"(\d{3,4}) ?[x×] ?(\d{3,4})\b")
def resolution(match: re.Match[str], context: Context) -> str | None:
    return None if "=" in context.nearby() else f"{in_pairs(int(match[1]))} by {in_pairs(int(match[2]))}"


@rule(r"[1-9]\d{0,2}(?: \d{3}){1,5}(?![\d.,]?\d)")
def spaced_thousands(match: re.Match[str], context: Context) -> str | None:
    """Only where the groups could not be separate numbers."""
    return number(match[0].replace(" ", ","), context.british) if " 0" in match[0] or match[0].count(" ") > 1 else None


@rule(r"1(0{1,3})'?s(?= of\b)")
def multitudes(match: re.Match[str], context: Context) -> str | None:
    return ("tens", "hundreds", "thousands")[len(match[1]) - 1]


@rule(rf"({NUMBER})('?s\b)?")
def plain_number(match: re.Match[str], context: Context) -> str | None:
    written = match[1]
    if len(written) == 4 and written.isdigit() and written[0] != "0" and is_year(int(written), match.end(), context):
        words = in_pairs(int(written), context.british)
    elif len(written) == 2 and context.behind() == "'" and written[0] == "0":
        words = f"oh {number(written[1])}"
    else:
        words = number(written, context.british)
    if not match[2]:
        return words
    return f"{words}'s" if "'" in match[2] else plural(words)
