"""Writes a Word equation on one line, with the signs that text normalisation reads."""

import re
import unicodedata
from xml.etree.ElementTree import Element

from corevoice.io.documents.docx_parts import child, value
from corevoice.io.documents.symbols import as_power


def linear(element: Element) -> str:
    tag = element.tag
    if tag == "t":
        return re.sub(r"([=+−<>≤≥≠≈±×])", r" \1 ", unicodedata.normalize("NFKC", element.text or "").replace("-", "−"))
    if tag.endswith("Pr") or tag in ("del", "moveFrom"):
        return ""
    if tag == "f":
        return f" {_grouped(element, 'num')} / {_grouped(element, 'den')} "
    if tag in ("sSup", "sSub", "sSubSup"):
        return f"{_part(element, 'e')} {_part(element, 'sub')}".rstrip() + _power(element) + " "
    if tag == "rad":
        degree = _part(element, "deg")
        return f" {_grouped(element, 'e')}^(1/{degree}) " if degree not in ("", "2") else f" √{_grouped(element, 'e')} "
    if tag == "nary":
        limits = " → ".join(filter(None, [_part(element, "sub"), _part(element, "sup")]))
        sign = value(element, "naryPr/chr") or "∫"
        return f" {sign} {f'({limits})' if limits else ''} {_part(element, 'e')} "
    if tag == "d":
        opening, closing = child(element, "dPr/begChr").get("val", "("), child(element, "dPr/endChr").get("val", ")")
        return opening + ", ".join(linear(part).strip() for part in element.findall("e")) + closing
    separator = {"mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; ", "func": " ", "limLow": " ", "limUpp": " "}
    return separator.get(tag, "").join(filter(None, map(linear, element)))


def _part(element: Element, name: str) -> str:
    return " ".join(linear(child(element, name)).split())


def _grouped(element: Element, name: str) -> str:
    text = _part(element, name)
    return f"({text})" if re.search(r"[-−+/ ]", text) else text


def _power(element: Element) -> str:
    exponent = _grouped(element, "sup")
    if not exponent.strip("′'*"):
        return exponent
    return as_power(exponent.strip("()").replace("− ", "−")) or f"^{exponent}"
