"""Whole numbers, decimals and fractions, with their currencies and units."""

import functools
import re
import unicodedata

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize import cldr, german
from corevoice.text.normalize.agreement import counted_gender, following_noun, noun_gender
from corevoice.text.normalize.context import (
    LETTER,
    WORD_END,
    WORD_START,
    any_of,
    apply_rule,
    is_word,
    words_after,
    words_before,
)
from corevoice.text.normalize.language import Language, in_gender, noun_forms
from corevoice.text.normalize.numbers import (
    NUMBER,
    Number,
    parse_number,
    say_fraction,
    say_groups,
    say_mixed,
    say_number,
    say_year,
)
from corevoice.text.words import word_set

__all__ = ["CURRENCY_SIGNS", "name_currencies", "say_amounts", "say_currency_signs"]

CURRENCY_SIGNS = {
    "$": "USD", "US$": "USD", "U$S": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "R$": "BRL", "₽": "RUB",
    "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS", "₫": "VND", "฿": "THB", "₦": "NGN", "৳": "BDT", "₡": "CRC",
    "₲": "PYG", "₱": "PHP", "₧": "ESP", "Mex$": "MXN", "MX$": "MXN", "C$": "CAD", "A$": "AUD", "zł": "PLN",
}  # fmt: skip
_UNIT_SPELLINGS = {
    "km2": "km²", "m2": "m²", "cm2": "cm²", "m3": "m³", "cm3": "cm³", "cc": "cm³", "Km": "km", "Kg": "kg", "KM": "km",
    "Km/h": "km/h", "km/hr": "km/h", "kmph": "km/h", "mi/h": "mph", "mi/hr": "mph", "L": "l", "mL": "ml", "gr": "g",
    "kph": "km/h", "mv": "mV",
    "KB": "kB", "kwh": "kWh", "KWh": "kWh", "KW": "kW", "hr": "h", "lbs": "lb",
}  # fmt: skip

# ISO codes that are a currency only in capitals and after a number.
_ALSO_WORDS = word_set("ALL AMD BAM BOB COP CUP CVE DEM ESP GEL MAD MOP PEN PHP RON SAR SEK SOS TOP TRY VES")
_FRACTION = (
    r"(?<!\d)(?:(?P<whole>\d{1,4}) )?(?P<numerator>\d{1,18})/(?P<denominator>\d{1,3}(?:\.\d{3}){1,3}|\d{1,18})(?![/\d])"
)


def name_currencies(aligned: AlignedText) -> None:
    """Says a currency sign that is left over by its English name, which is better than losing it."""
    aligned.rewrite(
        r"([฿₠-₿])( ?\d[\d.,]*)?", lambda m: f" {m[2] or ''} {unicodedata.name(m[1]).lower().removesuffix(' sign')} "
    )


def say_amounts(text: AlignedText, language: Language) -> None:
    """Reads every number that is left."""
    text.rewrite(r"(?<=\d) ?[º°] ?([CFcf]|[Kk])\b", lambda m: " K" if m[1] in "Kk" else f"°{m[1].upper()}")
    text.rewrite(r"(?<=\d),—(?= ?[€A-Z])", "")  # "10,- €"
    text.rewrite(r"[¼-¾⅐-⅞]", lambda m: " " + unicodedata.normalize("NFKC", m[0]).replace("⁄", "/"))
    apply_rule(text, r"(?<![\d.,])((?:1[89]|20)?[2-9]0|[12]\d[01]0)'?s\b", _plural_decade, language)
    text.rewrite(r"(?<=\d)  (?=\d/)", " ")
    apply_rule(text, r"(?<=[\d%°€])(?:[-–]|— )(?=[$€£₹]?(\d+))", _dash, language)
    apply_rule(text, r"(?<=\d) ?x ?(?=\d)", lambda match, language: language.sign("×"), language)
    if language.code == "de":
        apply_rule(text, r"(?<![\d.,])(\d{1,3}0)(ern?)\b", _decade, language)
    if language.code == "pt":  # the money of Brazil's classics: "1:070$000" is 1,070,000 réis
        text.rewrite(r"(?<![\d:])(?:(\d{1,4}):)?(\d{1,3})\$(\d{3})\b", r"\1\2\3 réis")
    apply_rule(text, r"(?<=\d):(?=\d)", lambda match, language: language.ratio, language)
    apply_rule(text, _pattern(language), _amount, language)


def say_currency_signs(text: AlignedText, language: Language) -> None:
    """Those that stand by no number."""
    signs = any_of(sign for sign in CURRENCY_SIGNS if not sign.isalpha())
    apply_rule(text, signs, lambda match, language: _currencies(language)[match[0]][1]["other"], language)


@functools.cache
def _currencies(language: Language) -> dict[str, tuple[str, cldr.Forms]]:
    """The ISO code and the name, for each way to write a currency."""
    names = language.names
    found = {code: (code, forms) for code, forms in names.currencies.items()}
    for sign, code in (CURRENCY_SIGNS | language.currency_symbols).items():
        if code in language.nouns:
            found[sign] = (code, noun_forms(language.nouns[code]))
        else:
            found[sign] = (code, names.short_currencies.get(code) or {"other": code})
    for sign in list(found):
        if (len(sign) > 2 and sign not in _ALSO_WORDS) or "$" in sign:
            found.setdefault(sign.lower(), found[sign])
    # "12,50 euros" has cents too.
    for sign in ("$", "€", "£", "R$", "₹"):
        found.setdefault(found[sign][1]["other"], found[sign])
    return found


@functools.cache
def _units(language: Language) -> dict[str, cldr.Forms]:
    units = {}
    for symbol, patterns in language.names.units.items():
        units[symbol] = {category: form.format("").strip().replace("’", "'") for category, form in patterns.items()}
    for symbol, noun in language.nouns.items():
        if symbol not in language.names.currencies:
            units[symbol] = noun_forms(noun)
    for spelling, symbol in (_UNIT_SPELLINGS | language.unit_symbols).items():
        if symbol in units:
            units[spelling] = units[symbol]
    return units


@functools.cache
def _scales(language: Language) -> dict[str, str]:
    lower_case = {written.lower(): scale for written, scale in language.scales.items() if len(written) > 4}
    return lower_case | language.scales


@functools.cache
def _pattern(language: Language) -> str:
    currencies, units = _currencies(language), any_of(_units(language))
    names = {forms["other"] for _, forms in currencies.values()}
    leading = any_of(currencies.keys() - names - _ALSO_WORDS - {"F"})
    return (
        rf"(?:(?:{WORD_START}|(?!\w))(?P<sign>{leading}) ?|(?<={LETTER})-)?(?:{_FRACTION}|(?P<number>{NUMBER}))"
        rf"(?: ?(?P<scale>{any_of(_scales(language))}){WORD_END})?"
        rf"(?(sign)(?: (?P<code>{any_of(language.names.currencies)})\b)?"
        rf"|(?: ?(?:d[ei] |d')?(?P<currency>{any_of(currencies)})(?:(?<!{LETTER})|{WORD_END})"
        rf"| ?(?P<unit>{units})(?:(?<=[%‰°])|(?<=\dh)(?=\d)|{WORD_END}))?)"
        rf"(?: ?/ ?(?P<per>{units}){WORD_END})?(?P<hyphen>-(?=\w))?"
    )


def _dash(match: re.Match[str], language: Language) -> str | None:
    """Between two numbers it is a range if they rise, and otherwise a score or a code."""
    behind = match.string[max(match.start() - 20, 0) : match.start()]
    start = re.search(r"(?<![-\d])(\d{1,12})(?:([.,])\d{1,3})?\D{0,2}\Z", behind)
    end = match[1]
    is_chain = not start or re.match(r"\d+[-–]\d|[89]00-", match.string[match.end() : match.end() + 20])
    if start and not is_chain and len(end) <= 12:
        last = start[1][:2] + end if (len(start[1]), len(end)) == (4, 2) else end  # "1914-18"
        is_amount = start[2] or not match.string[match.start() - 1].isdigit()
        is_rising = int(start[1]) < int(last) and not (len(start[1]) > 1 and start[1][0] == "0")
        if is_rising or is_amount or words_after(match)[1] == language.before_christ:
            return language.to
    return None if match[0] == "— " else ""


def _plural_decade(match: re.Match[str], language: Language) -> str | None:
    """The "s" of "los 80s" is silent, but "en 30s" has seconds."""
    is_decade = len(match[1]) == 4 or words_before(match)[0].endswith(("s", "anni"))
    return say_year(int(match[1]), language) if is_decade else None


def _decade(match: re.Match[str], language: Language) -> str:
    return say_year(int(match[1]), language) + match[2]


def _amount(match: re.Match[str], language: Language) -> str:
    sign = match["code"] or match["sign"] or match["currency"]
    code, noun = _currencies(language)[sign] if sign else ("", None)
    unread = ""
    if match["unit"] and _is_unit(match, language):
        noun = _units(language)[match["unit"]]
    elif match["unit"]:
        unread = match["unit"]

    if match["numerator"]:
        words = _fraction(match, noun, language)
    else:
        number = parse_number(
            match["number"], language.decimal_mark, is_money=bool(match["sign"]) and not match["scale"]
        )
        if number is None:
            words = " ".join(
                [say_groups(match["number"], language), match["scale"] or "", noun["other"] if noun else ""]
            )
        elif match["scale"]:
            words = _with_scale(number, match, noun, language)
        elif noun:
            words = _money(number, code, noun, match, language) or _counted(number, noun, match, language)
        else:
            words = _bare(number, match, language)
    if match["per"]:
        per = _units(language)[match["per"]]
        unread += f" {language.per} {per.get('one', per['other'])}"
    return " ".join(f"{words} {unread}".split())


def _is_unit(match: re.Match[str], language: Language) -> bool:
    """False where the symbol is rather a word, as in "en 2020 ha subido", or a letter, as in "4K" and "B-29s"."""
    unit, following = match["unit"], words_after(match)[0]
    touches = match.string[match.start("unit") - 1] != " "
    if touches and (unit in ("A", "K", "d") or match[0][0] == "-"):
        return False
    if match["hyphen"] and len(unit) == 1 and unit.isalpha():
        return False
    if unit.lower() in language.function_words or unit in ("A", "K", "L"):
        return not following[:1].isalnum() or following == language.of
    return True


def _counted(number: Number, noun: cldr.Forms, match: re.Match[str], language: Language) -> str:
    name = cldr.plural_form(noun, number.value, language.code)
    if name.split()[0] in language.function_words:  # "per cent"
        return f"{say_number(number, language)} {name}"
    if number.whole.endswith("000000") and not number.decimals:
        return f"{say_number(number, language)} {_of(name, language)}"
    return f"{_agreeing(number, noun_gender(noun.get('one', name), language), name, match, language)} {name}"


def _agreeing(number: Number, gender: str, following: str, match: re.Match[str], language: Language) -> str:
    """The number before the word `following`, which has this gender."""
    if gender and number == Number("1"):
        if language.code == "de":
            return german.one(gender, words_before(match), language)
        if language.code == "it" and gender == "feminine" and re.match("(?i)[aeiouàèéìòù]", following):
            return "un'"
        if language.code == "it" and gender == "masculine" and re.match("(?i)s[^aeiou]|[zxy]|gn|p[sn]", following):
            return "uno"
    return say_number(number, language, gender)


def _of(name: str, language: Language) -> str:
    if language.code == "fr" and name[0] in "aeiouéh":
        return f"d'{name}"
    return f"{language.of} {name}".strip()


def _with_scale(number: Number, match: re.Match[str], noun: cldr.Forms | None, language: Language) -> str:
    """As in "5 millones de dólares". A thousand is no noun, so the number before it agrees with what follows."""
    scale = _scales(language)[match["scale"]]
    name = noun["other"] if noun else ""
    if "|" in scale:
        is_written_out = match["scale"] in scale.split("|")
        words = _counted(number, noun_forms(match["scale"] if is_written_out else scale), match, language)
        return f"{words} {_of(name, language)}" if name else words
    counted = name or following_noun(words_after(match), language)
    gender = noun_gender(counted, language) if counted and not language.only_one_agrees else ""
    return f"{say_number(number, language, gender)} {scale} {name}"


def _money(number: Number, code: str, noun: cldr.Forms, match: re.Match[str], language: Language) -> str | None:
    """A sum with cents, in a currency whose cents have a name."""
    if not code or not 0 < len(number.decimals) <= 2:
        return None
    cents = Number(str(int(number.decimals.ljust(2, "0"))))
    whole = _counted(Number(number.whole), noun, match, language)
    if cents.whole == "0":
        return whole
    if code not in language.cents:
        return None
    named_cents = _counted(cents, noun_forms(language.cents[code]), match, language)
    if not number.whole.strip("0"):
        return named_cents
    is_named = language.always_names_cents or len(cents.whole) == 1
    return language.with_cents.format(whole, named_cents if is_named else say_number(cents, language))


def _bare(number: Number, match: re.Match[str], language: Language) -> str:
    """A number with no currency or unit."""
    before, after = words_before(match), words_after(match)
    if match["unit"]:  # it was a word
        after.insert(0, match["unit"])
    is_label = before[0].lower() in language.labels
    is_day = bool(language.months.intersection(word.lower() for word in after[:2]))
    if (is_label or is_day) and re.fullmatch("0[1-9]", match["number"]):  # "Capítulo 01"
        number = Number(number.whole[1])
    if number.decimals or number.is_code:
        return say_number(number, language)
    value = int(number.whole)
    start, end = match.span("number")
    if (language.code, value) == ("de", 1) and match["hyphen"] and not match.string[start - 1 : start].isalpha():
        return "ein"
    neighbours = match.string[start - 1 : start] + match.string[end : end + 1]
    if any(neighbour.isalpha() or neighbour == "-" for neighbour in neighbours):  # part of a name, such as "A1"
        return language.cardinal(value)
    if len(match["number"]) == 4 and 1000 < value < 2100:
        is_count = (
            value % 50 == 0 and following_noun(after, language) and before[0].lower() not in language.before_years
        )
        has_cue = before[0].lower() in language.before_years | language.months and value % 100
        if has_cue or (language.years_in_hundreds and not is_count):
            return say_year(value, language)
    gender = counted_gender(value, before, after, language)
    words = _agreeing(number, gender, after[0], match, language)
    is_millions = number.whole.endswith("000000") and gender and language.of
    return f"{words} {_of(after[0], language).removesuffix(after[0])}" if is_millions else words


def _fraction(match: re.Match[str], noun: cldr.Forms | None, language: Language) -> str:
    numerator, denominator = int(match["numerator"]), int(match["denominator"].replace(".", ""))
    after = words_after(match)
    name = noun.get("one", noun["other"]) if noun else ""
    if match["scale"]:
        name = f"{noun_forms(_scales(language)[match['scale']])['one']} {_of(noun['other'], language) if noun else ''}"
    counted = name or following_noun(after, language)
    gender = noun_gender(counted, language) if counted else ""
    whole = say_number(Number(match["whole"]), language) if match["whole"] else ""

    are_years = len(match["numerator"]) == 4 and 1100 < numerator < 2100 and (denominator - numerator) % 100 in (1, 2)
    are_days = is_word(after[0]) and after[0].lower() in language.months
    if are_years or are_days or match[0] == "24/7":
        return f"{whole} {say_year(numerator, language)} {say_year(denominator, language)} {name}"
    if numerator >= denominator or (1800 < denominator < 2100 and denominator != 2000):
        return f"{whole} {language.cardinal(numerator)} {language.over} {language.cardinal(denominator)} {name}"
    is_half = (numerator, denominator) == (1, 2)
    if not whole:
        before = words_before(match)
        ends_an_amount = before[1].isdigit() and following_noun([before[0], "", ""], language)  # "6 jours 1/2"
        if is_half and language.of and ends_an_amount and not name:
            return in_gender(language.and_a_half, noun_gender(before[0], language)).format("")
        if is_half and counted:
            return f"{in_gender(language.half, gender)} {name}"
        return f"{say_fraction(numerator, denominator, language)} {_of(name, language) if name else ''}"
    if noun and is_half and language.of and not match["scale"] and " " not in name:  # "dos kilos y medio"
        return in_gender(language.and_a_half, gender).format(_counted(Number(match["whole"]), noun, match, language))
    plural = noun["other"] if noun and not match["scale"] else name
    return f"{say_mixed(int(match['whole']), numerator, denominator, language, gender)} {plural}"
