"""Signs that stand for words, and what the dash, slash and colon mean between numbers."""

import re
import unicodedata
from fractions import Fraction

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize.english.dates import DAY_NAMES, MONTH_NAMES
from corevoice.text.normalize.english.numerals import cardinal, fraction, number
from corevoice.text.normalize.english.rules import Context, Rule, rule, table
from corevoice.text.normalize.english.units import CURRENCIES, UNITS, inflected

_NAMES = table(
    """&=and; @=at; %=percent; +=plus; −=minus; ±=plus or minus; ×=times; *=times; ÷=divided by; ≠=is not equal to;
    ≈=approximately; ≤=less than or equal to; ≥=greater than or equal to; ∞=infinity;
    √=the square root of; ∑=the sum of; ∫=the integral of; ∈=in; ∴=therefore; °=degrees; º=degrees; ª=A; §=section;
    ¶=paragraph; ©=copyright; №=number; →=to; ⇒=implies; ↑=up; ↓=down; ←=from; ♯=sharp; ♭=flat; ♀=female; ♂=male;
    ‰=per mille; ¢=cents; ∆=delta; ⋅=times; ¬=not; ≡=is equivalent to; ∅=the empty set; ∂=partial; ∝=proportional to"""
)
_NAMES |= {"=": "equals", "<": "less than", ">": "greater than"}
_OPERATORS = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "->": "→", "=>": "→", "+/-": "±", "+-": "±", "&&": "&"}
_SERIAL = r"\d+-(?:\d|[A-Za-z]{1,2}-[A-Za-z\d]\b|[A-Z]s?\b(?! [a-z]))"  # what follows the first dash of "1-413-b-5"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def symbol_name(symbol: str) -> str:
    """The words for a sign, or "" for one that is only decoration or punctuation."""
    if symbol in _NAMES:
        return _NAMES[symbol]
    if symbol in CURRENCIES:
        return inflected(CURRENCIES[symbol].partition(",")[0], single=False)
    category = unicodedata.category(symbol)
    if category[0] == "N":
        value = Fraction(unicodedata.numeric(symbol, 0)).limit_denominator(1000)
        if value.denominator == 1:
            return cardinal(abs(value.numerator))
        return fraction(abs(value.numerator), value.denominator)
    if category[0] == "L":
        return symbol
    if category in ("Sc", "Sm") and not symbol.isascii():
        return unicodedata.name(symbol, "").lower().removesuffix(" sign").replace("-", " ")
    return ""


def name_pictures(source: AlignedText) -> None:
    """The few emoji that stand for a word: "I ❤ you", "4 ★"."""
    source.rewrite(r"(?:(?<=\bI )|(?<=\b[Ww]e ))[❤♥]\ufe0f?(?= \w)", "love")
    source.rewrite(r"(?<=\d) ?[★⭐](?![★⭐])", " star ")


def greek_letter(letter: str) -> str | None:
    name = re.fullmatch(r"GREEK (?:SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    return name[1].lower().replace("lamda", "lambda") if name else None


def _after_number(context: Context) -> bool:
    return context.number_end == context.index or (context.number_end == context.index - 1 and context.behind() == " ")


@rule(r"[-–−](?= ?(?:[-−$£¥₠-₿]|[A-Z]{1,2}\$)?\.?[\d¼-¾⅐-⅞∞])")
def dash_before_number(match: re.Match[str], context: Context) -> str | None:
    spaced_before, spaced_after = context.behind() == " ", context.text[match.end()] == " "
    if _after_number(context) and (spaced_before == spaced_after or (spaced_after and "=" in context.nearby())):
        is_sum = re.search(r"[=+×*]|\b(?:what is|what's|calculate|equals)\b", context.nearby(), re.IGNORECASE)
        if match[0] == "−" or (is_sum and (spaced_before or "=" in context.nearby())):
            return "minus"
        rest = context.text[match.end() : match.end() + 12]
        chained = re.search(r"(?:[A-Za-z]|\d-|\b[A-Za-z]-)\d+\Z", context.behind(12)) or re.match(_SERIAL, rest)
        return "," if chained and ":" not in context.behind(4) else "to"
    if match[0] == "−" or (not spaced_after and not context.behind().isalnum() and context.behind() not in (")", "%")):
        return "minus"
    return "minus" if spaced_after and len(context.previous()) == 1 and "=" in context.nearby() else None


@rule(r"[-–](?= ?([A-Za-z]{1,9})\b)")
def dash_before_word(match: re.Match[str], context: Context) -> str | None:
    previous = context.said[-1].text.lower() if context.said else ""
    following = match[1].lower()
    if any(previous in names and following in names for names in (DAY_NAMES, MONTH_NAMES)):
        return "to"
    if _after_number(context) and (
        following in ("present", "noon", "midnight") or (match[1].istitle() and following in MONTH_NAMES)
    ):
        return "to"
    if len(previous) == len(following) == 1 and match[1].islower() and "=" in context.nearby():
        return "minus"
    return "to" if (previous, match[1]) == ("a", "Z") else None


@rule(r":(?=\d)")
def colon_in_number(match: re.Match[str], context: Context) -> str | None:
    if context.number_end != context.index:
        return None
    return "colon" if re.search(r"\.\d+\.\d+\Z", context.behind(10)) else "to"


@rule(r"/(?<=[\w%)]/)(?=[\w(])|(?<![^ \d])/(?= [a-z]|[$€£#%])|(?<= )/(?= )")
def slash(match: re.Match[str], context: Context) -> str | None:
    following = context.text[match.end() : match.end() + 2].lstrip()[:1]
    if "=" in context.nearby() or (
        _after_number(context) and following.isdigit() and re.fullmatch(r"\d ", context.behind(2))
    ):
        return "divided by"
    if context.behind() == " ":
        return ","
    if following.isdigit() and re.fullmatch(r"\W?[xyzknπ]", context.behind(2)):
        return "over"
    pair = {context.previous().lower(), context.word_at(match.end()).lower()}
    if pair in ({"he", "she"}, {"his", "her"}, {"him", "her"}, {"yes", "no"}, {"true", "false"}):
        return "or"
    return "" if context.behind().isupper() or pair == {"on", "off"} or following.isdigit() else "slash"


@rule(r"#(?=[\w%&$@!])|(?<=\b[A-G])#|#(?= \d)|(?<= )#(?= (?:key|sign|symbol|of|to|and|or|for)\b|[.,]|\Z)")
def hash_sign(match: re.Match[str], context: Context) -> str | None:
    rest = context.text[match.end() : match.end() + 8]
    if context.behind().isupper():
        return "sharp"
    if re.match(r" ?\d+\b| of", rest):
        return "" if context.previous().lower() == "number" else "number"
    return "hash" if context.behind().isalpha() or re.match(r"\W|\Z|[\dA-Fa-f]{6}\b", rest) else "hashtag"


@rule(r"~(?= ?[-$£€¥₹]?\d)")
def tilde(match: re.Match[str], context: Context) -> str | None:
    if context.number_end == context.index:
        return "to"
    return "" if context.previous() in ("about", "around") else "about"


@rule(r"(?:\^\(?|(?<=\d )\^ )([-−]?)(\d{1,6})\)?|\^(?=[a-z(])|([⁰¹²³⁴-⁹]{1,6})")
def power(match: re.Match[str], context: Context) -> str | None:
    exponent = (match[2] or match[3] or "").translate(_RAISED)
    negative = bool(match[1]) or context.behind() == "−"
    is_charge = match[3] and re.match(r"[+−](?![ \w])|[+−] [a-z]{2}", context.text[match.end() : match.end() + 4])
    if match[3] and not negative and (is_charge or context.behind() in ("", " ", "(", "/")):
        return number(exponent)  # of an ion or an isotope, or at the head of a note
    if exponent in ("2", "3") and not negative:
        return "squared" if exponent == "2" else "cubed"
    return f"to the power of {'minus' if match[1] else ''} {number(exponent) if exponent else ''}"


@rule(r"−(?=[⁰¹²³⁴-⁹])([⁰¹²³⁴-⁹]{1,6})")
def negative_power(match: re.Match[str], context: Context) -> str | None:
    return f"to the power of minus {number(match[1].translate(_RAISED))}"


@rule(r"[<>!=]=|[-=]>|\+/?-(?= ?\d)|&&")
def operator(match: re.Match[str], context: Context) -> str | None:
    return _NAMES[_OPERATORS[match[0]]]


@rule(r"(?<![^ ])(?:[:;]-?[)(DP]|<3)(?![\w.%°]| [a-z])|={3,}|[<>]{2,}|<(?=/?[A-Za-z]{2})|(?<=[A-Za-z/]{2})>(?! ?\d)")
def decoration(match: re.Match[str], context: Context) -> str | None:
    return ""


@rule(r">")
def end_of_tag(match: re.Match[str], context: Context) -> str | None:
    return "" if re.search(r"<[A-Za-z]{2,}(?:=|(?: [\w-]+=))[^<> ]*\Z", context.behind(60)) else None


@rule(r"[°º] ?([CF])\b")
def temperature_scale(match: re.Match[str], context: Context) -> str | None:
    return inflected(UNITS[f"°{match[1]}"], single=False)


@rule(r"[x×](?= ?\d)|(?<=\d)x\b")
def times(match: re.Match[str], context: Context) -> str | None:
    if not _after_number(context):
        return None
    if re.search(r"\d{3}[-. ]\d{4} \Z", context.behind(9)):
        return "extension"
    rest = context.text[match.end() : match.end() + 24]
    if not re.match(r" ?\d", rest):
        return None if re.match(r" ?[-+=]", rest) else "times"
    is_size = (
        re.match(r" ?[\d.]+ ?(?:[x×]|[cm]?m\b|in|f[eot]|px|\")", rest) or not context.behind(2).strip()[-1].isdigit()
    )
    return "by" if "=" not in context.nearby() and (is_size or (match[0] == "x" and rest[0] != " ")) else "times"


@rule(r"(?<= )\*(?= )")
def star_key(match: re.Match[str], context: Context) -> str | None:
    return "star" if context.previous().lower() in ("press", "dial", "the", "or", "then") else None


@rule(r"(?<=[A-Za-z]{2} )>(?= [A-Z][a-z])")
def menu_step(match: re.Match[str], context: Context) -> str | None:
    return ","


RULES: dict[str, tuple[Rule, ...]] = {
    "-": (operator, dash_before_number, dash_before_word),
    "–": (dash_before_number, dash_before_word),
    "−": (negative_power, dash_before_number),
    ":": (decoration, colon_in_number),
    ";": (decoration,),
    "#": (hash_sign,),
    "~": (tilde,),
    "×": (times,),
    **dict.fromkeys("°º", (temperature_scale,)),
    "*": (star_key,),
    **dict.fromkeys("<>=", (decoration, end_of_tag, menu_step, operator)),
    **dict.fromkeys("!+&", (operator,)),
    **dict.fromkeys("^⁰¹²³⁴⁵⁶⁷⁸⁹", (power,)),
}
