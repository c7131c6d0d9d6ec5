"""Unicode's CLDR: number words and plural rules from unicode-rbnf, and names from tools/build_cldr_names.py."""

import functools
import gzip
import json
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

Forms = dict[str, str]
"""A noun by plural category. "other" is always there, and stands for the categories that are not."""

_NAMES = Path(__file__).parent / "data/cldr_names.tsv.gz"


@dataclass(frozen=True)
class Names:
    months: list[str]  # as they stand in a date
    weekdays: list[str]
    day_first: bool
    units: dict[str, Forms]  # by international symbol; "{0}" is the place of the number
    unit_symbols: dict[str, str]  # the international symbol for each of the language's own
    currencies: dict[str, Forms]  # by ISO code: "US dollars"; only in the languages that have a table of facts
    short_currencies: dict[str, Forms]  # "dollars"
    currency_symbols: dict[str, str]  # the ISO code for the language's own symbol, such as "kr"


@functools.cache
def names(language: str) -> Names | None:
    with gzip.open(_NAMES, "rt", encoding="utf-8") as lines:
        for line in lines:
            code, _, entry = line.partition("\t")
            if code == language:
                return Names(**json.loads(entry))
    return None


def plural_form(forms: Forms, number: int | Decimal, language: str) -> str:
    from unicode_rbnf.plural_rules import get_plural_category

    return forms.get(get_plural_category(language, number), forms["other"])


def spell(value: int, language: str, rules: str) -> str:
    """`rules` names a rule set, such as "ordinal-feminine-plural". It is shortened until the language has it."""
    engine = _engine(language)
    name = f"spellout-{rules}"
    while name not in engine.rulesets and "-" in name:
        name = name.rpartition("-")[0]
    return engine.format_number(value, ruleset_names=[name]).text


@functools.cache
def _engine(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("no" if language == "nb" else language)
