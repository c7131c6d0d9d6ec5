"""The facts about a language that the shared rules need and CLDR lacks, read from data/LANGUAGE.toml."""

import functools
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from corevoice.text.normalize import cldr
from corevoice.text.normalize.sign_names import sign_names

LANGUAGES = ("de", "es", "fr", "hi", "it", "pt")

MASCULINE, FEMININE, NEUTER = GENDERS = ("masculine", "feminine", "neuter")

WordSet = frozenset[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """Where a value has several forms, "|" parts singular from plural and "/" parts the genders."""

    code: str

    # Numbers.
    decimal_mark: str = ","
    decimals_as_number: bool = True  # "3,14" ends in "fourteen", not "one four"
    only_one_agrees: bool = False  # no other number has a gender
    to: str  # between the ends of a range
    ratio: str  # for the colon of "3:2"
    over: str  # between the parts of a fraction that has no name
    per: str
    of: str = ""  # between millions, or a fraction, and their noun
    and_: str
    years_in_hundreds: str = ""
    mends: list[list[str]] = field(default_factory=list)  # of CLDR's words: its rules, a pattern and the replacement

    # Ordinals.
    ordinal_suffixes: dict[str, str]  # the form that each stands for
    enumerator: str = ""  # "firstly", from the feminine ordinal
    last_ordinal_ruler: int  # rulers and centuries above this take a cardinal
    regnal_numerals: list[str] = field(default_factory=list)  # where rulers have ordinals of their own
    ordinal_chapters: bool = False

    # Fractions.
    half: str  # before a noun
    and_a_half: str
    named_fractions: dict[str, str]
    denominators: dict[str, str] = field(default_factory=dict)  # those that are not the ordinal
    denominator_rules: str = ""  # CLDR's rules for the rest, in the singular and the plural
    large_denominator: str = ""  # from 11 to 99, where that is built on the cardinal

    # Dates and times.
    date: str  # between the day, the month and the year
    before_christ: str  # its first word
    first_day: str = ""
    time_exact: str
    time_exact_with_word: str  # where the text has one of `hour_words` after the time
    time_with_minutes: str
    time_with_seconds: str
    time_at: str = ""  # what that word becomes after minutes
    one_o_clock: str
    morning: str
    afternoon: str
    evening: str

    # Amounts.
    scales: dict[str, str]  # "million" and its abbreviations
    with_cents: str
    cents: dict[str, str]  # by ISO code
    always_names_cents: bool = False
    currency_symbols: dict[str, str] = field(default_factory=dict)
    nouns: dict[str, str] = field(default_factory=dict)  # by unit or ISO code, where speech differs from CLDR
    unit_symbols: dict[str, str] = field(default_factory=dict)

    # Codes.
    address_signs: dict[str, str]
    code_shape: str = ""  # a pattern for telephone numbers and postcodes that would pass for amounts
    digit_pairs: bool = False

    # Abbreviations. A title has its form before a name, then its form elsewhere.
    titles: dict[str, str]
    before_names: dict[str, str]
    before_numbers: dict[str, str]
    phrases: dict[str, str]  # these may end a sentence

    # Lists of words, in lower case. In those of a gender, "-a" is an ending.
    function_words: WordSet  # none is a noun that a number counts
    skipped_words: WordSet = frozenset()  # they may stand beside a number and show no gender
    masculine_articles: WordSet = frozenset()
    feminine_articles: WordSet = frozenset()
    masculine: WordSet = frozenset()
    feminine: WordSet = frozenset()
    neuter: WordSet = frozenset()
    plural_endings: WordSet = frozenset()
    queens: WordSet = frozenset()  # names of women that do not end in "a"
    labels: WordSet  # a number after one of these names a thing and counts nothing
    centuries: WordSet
    before_years: WordSet
    before_dates: WordSet
    before_times: WordSet
    hour_words: WordSet
    before_telephones: WordSet
    before_codes: WordSet  # a PIN or a postcode

    @functools.cached_property
    def names(self) -> cldr.Names:
        names = cldr.names(self.code)
        assert names
        return names

    @functools.cached_property
    def months(self) -> WordSet:
        return frozenset(month.lower() for month in self.names.months)

    def sign(self, sign: str) -> str:
        return sign_names(self.code)[sign]

    def cardinal(self, value: int, gender: str = "") -> str:
        """With a gender, the form before a noun; without, the form for counting."""
        agrees = gender and (value == 1 or not self.only_one_agrees)
        return self.spell(value, f"cardinal-{gender}" if agrees else "numbering")

    def ordinal(self, value: int, form: str = MASCULINE) -> str:
        return self.spell(value, f"ordinal-{form}")

    def digits(self, written: str) -> str:
        return " ".join(self.cardinal(int(digit)) for digit in written if digit.isdecimal())

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (a language lasts as long as the process)
    def spell(self, value: int, rules: str) -> str:
        words = cldr.spell(value, self.code, rules)
        for mended_rules, pattern, replacement in self.mends:
            if mended_rules in rules:
                words = re.sub(pattern, replacement, words)
        return words


@functools.cache
def load_language(code: str) -> Language:
    facts = tomllib.loads((Path(__file__).parent / f"data/{code}.toml").read_text("utf-8"))
    for name, listed in facts.pop("lists").items():
        facts[name] = frozenset(listed.split())
    return Language(code=code, **facts)


def in_gender(forms: str, gender: str) -> str:
    """From "medio/media". The first form serves for a gender that has none."""
    by_gender = dict(zip(GENDERS, forms.split("/"), strict=False))
    return by_gender.get(gender, by_gender[MASCULINE])


def noun_forms(forms: str) -> cldr.Forms:
    """From "metro|metros"."""
    one, _, other = forms.partition("|")
    return {"one": one, "other": other or one}
