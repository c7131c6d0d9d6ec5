"""Dates, units and currencies in the languages that have no table of facts, from CLDR alone.

espeak-ng still reads their numbers.
"""

import functools
import re

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize import cldr
from corevoice.text.normalize.amounts import CURRENCY_SIGNS
from corevoice.text.normalize.context import WORD_END, WORD_START, any_of
from corevoice.text.normalize.dates import FULL_DATE, date_parts
from corevoice.text.normalize.numbers import NUMBER, parse_number
from corevoice.text.normalize.signs import MINUS, sign_name

# Where a day is an ordinal and CLDR has the words.
_DAY_RULES = {
    "bg": "ordinal-masculine", "da": "ordinal-common", "fi": "ordinal", "hr": "ordinal-masculine", "sr": "ordinal",
    "lb": "ordinal-masculine", "nb": "ordinal-masculine", "ru": "ordinal-neuter", "sv": "ordinal-reale",
}  # fmt: skip
# These mean something else in some language, or are feminine, which espeak-ng's "one" and "two" are not.
_UNSAFE_UNITS = "A K V d h s t ha in mi ac pt qt yr min ms ns hp gal cal ми мин мс нс год хв кал".split()  # noqa: SIM905


def say_dates_and_units(text: AlignedText, language: str, names: cldr.Names) -> None:
    if names.day_first:
        text.rewrite(FULL_DATE, lambda match: _date(match, language, names))
    if language in _DAY_RULES:
        day_before_month = rf"(?<![\w.,])([1-9]|[12]\d|3[01])\.(?= (?:{any_of(names.months)}){WORD_END})"
        text.rewrite(day_before_month, lambda match: _day(int(match[1]), language))
    pattern, nouns = _nouns(language)
    text.rewrite(pattern, lambda match: _amount(match, language, nouns))


def _date(match: re.Match[str], language: str, names: cldr.Names) -> str:
    parts = date_parts(match)
    if not parts:
        return match[0]
    day, month, year = parts
    return f"{_day(day, language)} {names.months[month - 1]} {year}"


def _day(day: int, language: str) -> str:
    return cldr.spell(day, language, _DAY_RULES[language]) if language in _DAY_RULES else str(day)


@functools.cache
def _nouns(language: str) -> tuple[str, dict[str, cldr.Forms]]:
    """The pattern of an amount, and what is said for each symbol, with "{0}" for the number."""
    names = cldr.names(language)
    assert names
    nouns = dict(names.units)
    nouns |= {symbol: names.units[unit] for symbol, unit in names.unit_symbols.items()}
    nouns = {symbol: forms for symbol, forms in nouns.items() if symbol not in _UNSAFE_UNITS}
    signs = CURRENCY_SIGNS | names.currency_symbols
    signs = {sign: code for sign, code in signs.items() if code in names.short_currencies}
    for sign, code in signs.items():
        nouns[sign] = {category: f"{{0}} {form}" for category, form in names.short_currencies[code].items()}
    # An ending after the symbol, as in "5 km-re" or "5 km:n", would have to be declined.
    pattern = (
        rf"(?P<minus>{MINUS})?(?:{WORD_START}(?P<sign>{any_of(signs)}) ?)?(?P<number>{NUMBER})"
        rf"(?(sign)| ?(?P<symbol>{any_of(nouns)}){WORD_END}(?![-:/][^\W\d]))(?:[-–](?=[\d$€£]))?"
    )
    return f"{pattern}|{NUMBER}", nouns  # a bare number is matched so that the search does not start again inside it


def _amount(match: re.Match[str], language: str, nouns: dict[str, cldr.Forms]) -> str:
    if not match["number"]:
        return match[0]
    number = parse_number(match["number"], "," if sign_name(",", language) else ".")
    is_scaled = match["sign"] and re.match(r" (?:m[il]|mn|bil|мл|мил|тыс)", match.string[match.end() : match.end() + 5])
    if not number or is_scaled:
        return match[0]
    form = cldr.plural_form(nouns[match["sign"] or match["symbol"]], number.value, language)
    return f"{form.format((match['minus'] or '') + match['number'])} "
