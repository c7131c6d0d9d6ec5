"""A number as it is written, and its words."""

import re
from dataclasses import dataclass
from decimal import Decimal

from corevoice.text.normalize.language import Language, in_gender, noun_forms

NUMBER = r"(?<!\d)(?:[1-9]\d{0,2}(?:[ ']\d{3}(?!\d)){1,9}(?:[.,]\d++)?|\d++(?:[.,]\d++)*+)"

_MOST_DIGITS = 18
_MOST_SIGNIFICANT_DIGITS = 12  # a longer run is a code


@dataclass(frozen=True)
class Number:
    whole: str
    mark: str = ""
    decimals: str = ""

    @property
    def is_code(self) -> bool:
        """Whether it is said digit by digit."""
        has_leading_zero = len(self.whole) > 1 and self.whole[0] == "0"
        is_long = len(self.whole) > _MOST_DIGITS or len(self.whole.rstrip("0")) > _MOST_SIGNIFICANT_DIGITS
        return has_leading_zero or is_long

    @property
    def value(self) -> Decimal:
        """Enough of it to choose a plural form."""
        return Decimal(f"{self.whole[-_MOST_DIGITS:]}.{self.decimals[:6]}")


def parse_number(written: str, decimal_mark: str, is_money: bool = False) -> Number | None:
    """Texts mix conventions, so the shape decides where it can. None for a version or a list, such as "1.2.3"."""
    groups, marks = re.split("[.,]", re.sub("[ ']", "", written)), re.findall("[.,]", written)
    if not marks:
        return Number(groups[0])
    may_be_thousands = len(groups[-1]) == 3 and len(groups[0]) <= 3 and groups[0][0] != "0" and len(set(marks)) == 1
    is_grouped = may_be_thousands and all(len(group) in (2, 3) for group in groups[1:])
    if is_grouped and (is_money or marks != [decimal_mark]):
        return Number("".join(groups))
    if marks[-1] in marks[:-1]:
        return None
    return Number("".join(groups[:-1]), marks[-1], groups[-1])


def say_number(number: Number, language: Language, gender: str = "") -> str:
    if number.is_code:
        whole = language.digits(number.whole)
    else:
        whole = language.cardinal(int(number.whole), "" if number.decimals else gender)
    if not number.decimals:
        return whole
    as_number = language.decimals_as_number and len(number.decimals) <= 2 and number.decimals[0] != "0"
    decimals = language.cardinal(int(number.decimals)) if as_number else language.digits(number.decimals)
    return f"{whole} {_mark_name(number.mark, language)} {decimals}"


def say_groups(written: str, language: Language) -> str:
    """A version, a section's number or a list: each group as a number, with the points between them."""
    words = []
    for part in re.findall(r"\d+|\.", written):
        words.append(language.address_signs["."] if part == "." else say_number(Number(part), language))
    return " ".join(words)


def say_year(year: int, language: Language) -> str:
    if not language.years_in_hundreds or not 1100 <= year <= 1999:
        return language.cardinal(year)
    hundreds, rest = divmod(year, 100)
    words = language.years_in_hundreds.format(language.cardinal(hundreds), language.cardinal(rest) if rest else "")
    return words.strip()


def say_fraction(numerator: int, denominator: int, language: Language) -> str:
    named = language.named_fractions.get(f"{numerator}/{denominator}")
    forms = _denominator(denominator, language)
    if named:
        return named
    if not forms or numerator >= denominator:
        return f"{language.cardinal(numerator)} {language.over} {language.cardinal(denominator)}"
    return f"{language.cardinal(numerator, 'masculine')} {noun_forms(forms)['one' if numerator == 1 else 'other']}"


def say_mixed(whole: int, numerator: int, denominator: int, language: Language, gender: str = "") -> str:
    named = language.named_fractions.get(f"{whole} {numerator}/{denominator}")
    if named:
        return named
    if (numerator, denominator) == (1, 2):
        return in_gender(language.and_a_half, gender).format(language.cardinal(whole, gender))
    return f"{language.cardinal(whole, gender)} {language.and_} {say_fraction(numerator, denominator, language)}"


def _denominator(value: int, language: Language) -> str:
    """Its singular and plural, or "" if it has no name."""
    if str(value) in language.denominators:
        return language.denominators[str(value)]
    if not language.denominator_rules or not (2 <= value <= 100 or value in (*range(200, 1001, 100), 10**6)):
        return ""
    if language.large_denominator and 10 < value < 100:
        return language.large_denominator.format(language.spell(value, "numbering-fraction"))
    return "|".join(language.spell(value, rules) for rules in language.denominator_rules.split("|"))


def _mark_name(mark: str, language: Language) -> str:
    return language.sign(mark) or language.sign(language.decimal_mark)
