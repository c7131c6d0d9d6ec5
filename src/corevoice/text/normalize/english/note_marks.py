"""Raised digits and letters: a note's mark is silent ("grew.³"), and a power is left to be read ("m²", "10³")."""

import re
import unicodedata

from corevoice.text.aligned_text import AlignedText
from corevoice.text.words import word_set

_DIGITS = "[⁰¹²³⁴-⁹]{1,3}+"
_LETTER = "[ᵃᵇᶜᵈᵉᶠᵍʰ]"
_RAISED = re.compile(f"{_DIGITS}|{_LETTER}|ⁿ")
# "³", "¹,²", "⁴⁻⁶", "⁽⁷⁾", or a letter after punctuation. The "²⁺" of an ion and the "¹⁴" of "¹⁴C" are not marks.
_MARKS = re.compile(
    rf"(?<=[^\s⁰¹²³⁴-⁹⁻⁺−^(\[/⁄-])(?:⁽?{_DIGITS}(?:(?:[,˒⁻–-]|, ){_DIGITS}){{0,12}}+⁾?(?![⁰¹²³⁴-⁹⁺⁻⁄])"
    rf"|(?<=[.,;:!?\"”’]){_LETTER}(?!\w))"
)
_FRACTION = rf"{_DIGITS}[/⁄][₀-₉]"  # its raised part would pass for a mark or a power
_BASE = re.compile(r"(?:[^\W\d_⁰¹²³⁴-⁹]+|\d[\d.,]*(?<=\d)|\([^()]*\)|\[[^\[\]]*\])\Z")
_UNITS = word_set("km cm mm nm μm µm dm mi yd ft sec kg hz")
_RAISED_WORDS = word_set("sin cos tan sec log pi meter meters metre metres inch inches feet mile miles second chi")
_SHORT_WORDS = word_set("ad ah am an as at be by do go he if in is it me my no of oh on or ox so to up us we ye al")


def remove_note_marks(source: AlignedText) -> None:
    if not _RAISED.search(source.text):
        return
    source.rewrite(_FRACTION, lambda match: " " + unicodedata.normalize("NFKC", match[0]))
    source.rewrite(_MARKS, _mark_or_power)
    source.rewrite(r"(?<=[^\W_])ⁿ(?!\w)", "^n")


def _mark_or_power(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - 40, 0) : match.start()].rstrip("*_`")
    after = match.string[match.end() : match.end() + 4]
    if match[0].isdigit() and _takes_a_power(before, match[0], after):
        return match[0]
    return " " if after[:1].isalnum() else ""


def _takes_a_power(before: str, exponent: str, after: str) -> bool:
    found = _BASE.search(before)
    if found is None:
        return False
    base, lead = found[0], before[: found.start()]
    in_formula = bool(re.search(r"[=+×·−/] ?\d*\Z|\d\Z", lead) or re.match(r" ?[=+×·−/]", after))
    if base[0] in "([":  # "(a + b)²", but not "(Smith 1990)²"
        return in_formula or not re.search(r"[A-Za-z]{4}|\b\d{4}\b", base)
    if base[0].isdigit():
        is_year = re.fullmatch(r"1[1-9]\d\d|20\d\d", base) and not in_formula
        return not is_year and not lead.endswith(("$", "£", "€"))
    if len(base) == 1:
        return not lead.endswith(("'", "’", ".")) and (base != "I" or in_formula) and not _is_decade(base, lead)
    if base.lower() in _UNITS or base in _RAISED_WORDS:
        return exponent in ("²", "³") or (exponent == "⁴" and base in _UNITS)
    if base == "in" and re.search(r"\d \Z", lead):
        return True
    if len(base) == 2 and base.islower() and base not in _SHORT_WORDS and not lead.endswith(("'", "’")):
        return not (base in ("st", "nd", "rd", "th") and lead[-1:].isdigit())  # a product: "mc²", "πr²"
    return len(base) <= 3 and in_formula and bool(re.search("[=²³]", before + after))


def _is_decade(letter: str, lead: str) -> bool:
    return letter == "s" and bool(re.search(r"\b\d{3}0\Z", lead))
