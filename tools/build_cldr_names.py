"""Rebuilds the names of months, units and currencies from the copy of Unicode's CLDR that Babel carries.

Babel takes 36 MB to install, and this is all that we use of it.

pip install babel==2.19.0
python tools/build_cldr_names.py
"""

import datetime
import gzip
import json
import re
from pathlib import Path

from babel import Locale, core, numbers

OUTPUT = Path(__file__).resolve().parents[1] / "src/corevoice/text/normalize/data/cldr_names.tsv.gz"

# espeak-ng's codes. Arabic and Hebrew are left out because CLDR writes them without their vowels.
LANGUAGES = """bg ca cs cy da de el es et eu fa fi fr hi hr hu hy id is it ka kk lb lt lv ml nb ne nl pl pt ro ru sk sl
    sq sr sv sw te tr uk ur vi"""
WITH_ISO_CODES = ("de", "es", "fr", "hi", "it", "pt")
LOCALES = {"sr": "sr_Latn"}
# "Canadian dollar" is "Canada its-dollar" in these, so its last word cannot stand alone.
POSSESSIVE = ("kk", "tr")

UNITS = """%=percent ‰=permille °=degree °C=celsius °F=fahrenheit K=kelvin km=kilometer m=meter dm=decimeter
    cm=centimeter mm=millimeter μm=micrometer nm=nanometer mi=mile yd=yard ft=foot in=inch km²=square-kilometer
    m²=square-meter cm²=square-centimeter ha=hectare ac=acre km³=cubic-kilometer m³=cubic-meter cm³=cubic-centimeter
    hl=hectoliter l=liter dl=deciliter cl=centiliter ml=milliliter gal=gallon qt=quart pt=pint t=tonne kg=kilogram
    g=gram mg=milligram μg=microgram lb=pound oz=ounce km/h=kilometer-per-hour m/s=meter-per-second mph=mile-per-hour
    yr=year d=day h=hour min=minute s=second ms=millisecond ns=nanosecond W=watt mW=milliwatt kW=kilowatt MW=megawatt
    GW=gigawatt kWh=kilowatt-hour hp=horsepower J=joule kJ=kilojoule cal=calorie kcal=kilocalorie V=volt A=ampere
    mA=milliampere Ω=ohm Hz=hertz kHz=kilohertz MHz=megahertz GHz=gigahertz Pa=pascal hPa=hectopascal kPa=kilopascal
    mbar=millibar atm=atmosphere mmHg=millimeter-ofhg kB=kilobyte MB=megabyte GB=gigabyte TB=terabyte Mb=megabit
    Gb=gigabit px=pixel"""
# Those that have a sign, which is read without the country.
SIGNED_CURRENCIES = """AUD BDT BOB BRL CAD CHF CRC DEM DKK ESP EUR FRF GBP ILS INR JPY KRW MXN NGN PEN PHP PLN PYG RUB
    THB TRY UAH USD VND"""
FORMER_CURRENCIES = ("DEM", "ESP", "FRF")
CURRENCIES_AS_OF = datetime.date(2025, 1, 1)
# The dollar and the pound of these countries have names of the regular shape, which those of the US and UK often lack.
REGULAR = {"USD": "CAD", "GBP": "EGP"}
QUALIFIED = ("ILS", "PEN")  # "new shekel", whose first word is no noun in any language

Forms = dict[str, str]  # by plural category


def compact(forms: Forms) -> Forms:
    """Without the categories that say the same as "other"."""
    spaced = {category: " ".join(form.split()) for category, form in sorted(forms.items())}
    return {category: form for category, form in spaced.items() if category == "other" or form != spaced["other"]}


def unit_names(locale: Locale) -> tuple[dict[str, Forms], dict[str, str]]:
    """The patterns of each unit that the language has a word for, and its symbols in the language's own script."""
    patterns = {key.partition("-")[2]: value for key, value in locale._data["unit_patterns"].items()}
    names, symbols = {}, {}
    for entry in UNITS.split():
        symbol, unit = entry.split("=")
        long = {}
        for category, form in patterns.get(unit, {}).get("long", {}).items():
            name = form.replace("{0}", "").strip()
            if category != "per" and name != symbol and not re.search("[%‰°²³/.॰]", name):
                long[category] = form
        if "other" not in long:
            continue
        names[symbol] = compact(long)
        short = patterns[unit].get("short", {}).get("other", "").replace("{0}", "").strip()
        if re.fullmatch("[а-яёі]{2,3}(?:/[а-я]{1,3}|[²³])?|м[²³]?|м/с", short):
            symbols[short] = symbol
    return names, symbols


def full_name(code: str, locale: Locale) -> Forms:
    forms = dict(locale._data["currency_names_plural"].get(code, {}))
    forms.setdefault("other", locale.currencies[code])
    if locale.language == "pt":  # CLDR gives these a capital
        forms = {category: form.lower() for category, form in forms.items()}
    return compact(forms)


def short_name(code: str, locale: Locale) -> Forms:
    """Without the country: the first word or the last, whichever the names of two dollars have in common."""
    canadian = full_name("CAD", locale)["other"].split()
    australian = full_name("AUD", locale)["other"].split()
    ends = [end for end in (0, -1) if canadian[end] == australian[end]]
    if not ends or locale.language in POSSESSIVE or code in QUALIFIED:
        return full_name(code, locale)
    regular = full_name(REGULAR.get(code, code), locale)
    return compact({category: form.split()[ends[0]] for category, form in regular.items()})


def own_currency(locale: Locale) -> str:
    territory = core.get_global("likely_subtags")[locale.language].split("_")[-1]
    return numbers.get_territory_currencies(territory, CURRENCIES_AS_OF)[0]


def currency_codes() -> list[str]:
    codes = set(FORMER_CURRENCIES)
    for territory in core.get_global("territory_currencies"):
        codes.update(numbers.get_territory_currencies(territory, CURRENCIES_AS_OF))
    return sorted(codes)


def names_in(language: str) -> dict[str, object]:
    locale = Locale.parse(LOCALES.get(language, language))
    units, unit_symbols = unit_names(locale)
    own = own_currency(locale)
    codes = [code for code in currency_codes() if code in locale.currencies]
    signed = sorted({*SIGNED_CURRENCIES.split(), own} & {*codes})
    return {
        "months": [locale.months["format"]["wide"][month] for month in range(1, 13)],
        "weekdays": [locale.days["format"]["wide"][day] for day in range(7)],
        "day_first": locale.date_formats["long"].pattern.startswith("d"),
        "units": units,
        "unit_symbols": unit_symbols,
        "currencies": {code: full_name(code, locale) for code in codes if language in WITH_ISO_CODES},
        "short_currencies": {code: short_name(code, locale) for code in signed},
        "currency_symbols": {numbers.get_currency_symbol(own, locale).rstrip("."): own},
    }


def main() -> None:
    lines = [f"{language}\t{json.dumps(names_in(language), ensure_ascii=False)}\n" for language in LANGUAGES.split()]
    OUTPUT.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
