"""The plain form of each typographic, invisible or decorative character."""

import functools
import unicodedata

from corevoice.text.markup_text import INSERT

_PLAIN = {
    character: plain
    for plain, characters in {
        "'": "’‘‚‛ʼ´‹›′＇",
        '"': "“”«»″＂〝〞",
        "“": "„‟「『《〈",
        "”": "」』》〉",
        "(": "【〔〖",
        ")": "】〕〗",
        "-": "‐‑﹣",
        "–": "‒",
        "—": "―⸺⸻",
        "…": "…⋯‥",
        ".": "。｡।॥۔։።။។៕།",
        ",": "、､،፣",
        "?": "؟፧\u037e‽",
        ";": "؛",
        "/": "⁄∕",
        "°": "˚",
        "μ": "µ",
        "10": "🔟",
        "+": "➕",
        "−": "➖",
        "÷": "➗",
        " ": "¡¿・•‣⁃™®℠†‡\ufffd",
        "": "\u20e3\u034f\u3164ℹ",
    }.items()
    for character in characters
}
_KEPT = frozenset("ºª©№〇" + INSERT)
_JOINERS = "\u200c\u200d"
# Technical pictures, shapes, dingbats and emoji.
_DECORATIVE = ((0x2194, 0x21FF), (0x2300, 0x245F), (0x2500, 0x27BF), (0x2800, 0x2BFF), (0x1F000, 0x1FBFF))
_MEANINGFUL = frozenset("♯♭♀♂⇒")


def plain_character(text: str, index: int) -> str:
    character = text[index]
    if character in _JOINERS:  # part of the spelling in Arabic and Indic scripts
        return character if "\u0600" <= text[index - 1 : index] <= "\u0dff" else ""
    if character in "“”" and any("\u3000" <= near <= "\uff65" for near in text[max(index - 1, 0) : index + 2]):
        return character  # with no spaces around it, only its shape tells which way it faces
    return _plain(character)


@functools.lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character in _KEPT or character in _MEANINGFUL:
        return character
    if character in _PLAIN:
        return _PLAIN[character]
    if character.isspace():
        return "\n" if character in "\r\f\v\x85\u2028\u2029" else " "
    code, category = ord(character), unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "No":
        return _plain_number(character)
    if any(first <= code <= last for first, last in _DECORATIVE) and category != "Sm":
        return " "
    if category[0] == "C" or 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF:
        return ""
    if category == "Sk" or 0x25FB <= code <= 0x25FE or character in "⤴⤵↔〰〽":
        return " "
    compatible = unicodedata.normalize("NFKC", character)
    if compatible == character or 0x0900 <= code <= 0x0EFF:
        return character
    return "".join(_PLAIN.get(part, part) for part in compatible)


def _plain_number(character: str) -> str:
    """Fractions and raised digits keep their meaning; circled and other digits become ordinary ones."""
    form, value = unicodedata.decomposition(character), unicodedata.numeric(character, 0.0)
    if form.startswith("<sub>"):
        return str(int(value))
    if form.startswith(("<fraction>", "<super>")) or not value.is_integer():
        return character
    return f" {int(value)} "
