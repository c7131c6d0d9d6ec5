"""The characters that PDFium finds on a page, with their places, and with TeX's ligatures and accents undone."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import pypdfium2.raw as pdfium

from corevoice.io.documents.pdf.page import upright
from corevoice.io.documents.symbols import in_symbol_font

SLANTED = -1  # the turn of text that is neither level nor upright, such as a watermark

_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|cmb10|sfbx|sfsx|cmssbx|[-.]bd?$|TB$")
_SUPERIORS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_DINGBATS = re.compile(r"(?i)wingding|webding|dingbat|ornament")  # their pictures have the codes of letters
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
# A bitmap font from TeX names no characters, so its codes are those of TeX's two encodings.
_OT1 = dict(
    zip(
        '\x0b\x0c\r\x0e\x0f\x10\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x7f\\"{|',
        "ﬀﬁﬂﬃﬄı`´ˇ˘¯˚¸ßæœø¨“”–—",
        strict=True,
    )
)
_T1 = dict(zip("\x10\x11\x12\x13\x14\x15\x16\x1b\x1c\x1d\x1e\x1f\x88\xff", "“”„«»–—ﬀﬁﬂﬃﬄ•ß", strict=True))


class Space(IntEnum):
    NONE = 0
    GUESSED = 1  # by PDFium, from a gap
    WRITTEN = 2


@dataclass(slots=True, eq=False)
class Style:
    size: float
    turn: int  # quarters anticlockwise
    is_bold: bool
    font: str
    is_dingbat: bool
    is_artifact: bool
    bitmap_font: int  # which one, or 0


@dataclass(slots=True)
class Glyph:
    text: str
    left: float  # in the direction of its own text
    right: float
    baseline: float
    height: float  # above the baseline
    style: Style
    space: Space  # before it
    is_unmapped: bool  # the font does not say which character it is, so `text` is its code
    is_superior: bool = False  # a figure that its font draws raised, though it has the size and baseline of the text


def read_glyphs(text_page: Any) -> list[Glyph]:
    """In the order of drawing. A book has a million, so each costs as few calls as can be."""
    glyphs: list[Glyph] = []
    styles = _Styles(text_page)
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    ink = [ctypes.c_double() for _ in ("left", "right", "bottom", "top")]
    space, style, last_y, is_unmapped = Space.NONE, None, 0.0, False
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        if code in (10, 13, 32) and pdfium.FPDFText_IsGenerated(text_page, index):
            space = max(space, Space.GUESSED)
            continue
        if code in (9, 32, 160):
            space = Space.WRITTEN
            continue
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        # Asking for the style is slow, and it seldom changes between two letters of a word.
        if style is None or space or y.value != last_y or not 64 < code < 0xE000 or glyphs[-1].text < "A":
            style, last_y = styles.at(index), y.value
            is_unmapped = pdfium.FPDFText_HasUnicodeMapError(text_page, index) == 1
        text = "-" if code == 2 and pdfium.FPDFText_IsHyphen(text_page, index) else chr(min(code, 0x10FFFF))
        if style.turn > 0:
            start = upright(x.value, y.value, x.value, y.value, style.turn)
            end = upright(box.left, box.bottom, box.right, box.top, style.turn)
            glyphs.append(Glyph(text, start.left, end.right, start.top, start.top - end.top, style, space, is_unmapped))
        else:
            glyphs.append(Glyph(text, x.value, box.right, -y.value, box.top - y.value, style, space, is_unmapped))
        if text in _SUPERIORS:
            glyphs[-1].text, glyphs[-1].is_superior = unicodedata.normalize("NFKC", text), True
        elif text.isdecimal() and style.turn == 0:
            pdfium.FPDFText_GetCharBox(text_page, index, *ink)
            glyphs[-1].is_superior = ink[2].value - y.value > 0.25 * style.size > 0.25
        space = Space.NONE
    _measure_bitmap_fonts(glyphs)
    return glyphs


class _Styles:
    def __init__(self, text_page: Any) -> None:
        self._text_page = text_page
        self._known: dict[int, Style] = {}  # by the address of a text object
        self._name = ctypes.create_string_buffer(256)

    def at(self, index: int) -> Style:
        drawn = pdfium.FPDFText_GetTextObject(self._text_page, index)
        address = ctypes.addressof(drawn.contents) if drawn else 0
        if address not in self._known:
            self._known[address] = self._read(index, drawn)
        return self._known[address]

    def _read(self, index: int, drawn: Any) -> Style:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._text_page, index, matrix)
        nominal = pdfium.FPDFText_GetFontSize(self._text_page, index)
        quarters = math.atan2(nominal * matrix.b, nominal * matrix.a) / (math.pi / 2)
        turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else SLANTED
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
        size = abs(nominal) * scale

        self._name.value = b""
        pdfium.FPDFText_GetFontInfo(self._text_page, index, self._name, len(self._name), None)
        name = self._name.value.decode("latin-1").rpartition("+")[2]
        font = pdfium.FPDFTextObj_GetFont(drawn) if size < 2 or not name else None
        bitmap_font = ctypes.addressof(font.contents) if font else 0
        is_bold = bool(_BOLD.search(name))  # the weight that PDFium gives is that of bold for many a text font
        is_dingbat = bool(_DINGBATS.search(name))
        return Style(max(size, 1.0), turn, is_bold, name, is_dingbat, self._is_artifact(drawn), bitmap_font)

    def _is_artifact(self, drawn: Any) -> bool:
        name, length = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
        for index in range(pdfium.FPDFPageObj_CountMarks(drawn)):
            pdfium.FPDFPageObjMark_GetName(pdfium.FPDFPageObj_GetMark(drawn, index), name, 32, length)
            if bytes(name).startswith("Artifact".encode("utf-16-le")):
                return True
        return False


def _measure_bitmap_fonts(glyphs: Sequence[Glyph]) -> None:
    """Such a font may state any size, so it is taken from the tallest letters, which are 0.7 of it."""
    by_font = defaultdict(list)
    for glyph in glyphs:
        if glyph.style.bitmap_font:
            by_font[glyph.style.bitmap_font, round(glyph.style.size, 1)].append(glyph)
    for (_, stated), own in by_font.items():
        letters = [glyph.height for glyph in own if glyph.text.isalnum()]
        measured = max(letters or [glyph.height for glyph in own]) / 0.7
        if not 0.5 < measured / stated < 2:
            for glyph in own:
                glyph.style.size = max(measured, 4.0 if letters else 9.0)


def decoded(glyphs: Sequence[Glyph]) -> list[Glyph]:
    unmapped = [glyph for glyph in glyphs if glyph.is_unmapped]
    is_t1 = sum("\x1b" <= glyph.text <= "\x1f" for glyph in unmapped) > sum(
        "\x0b" <= glyph.text <= "\x0f" for glyph in unmapped
    )
    for index, glyph in enumerate(glyphs):
        is_ligature = "\x0b" <= glyph.text <= "\x0f" or "\x1b" <= glyph.text <= "\x1f"
        if glyph.is_unmapped and (_is_in_a_word(glyphs, index) if is_ligature else glyph.style.bitmap_font):
            glyph.text = (_T1 if is_t1 else _OT1).get(glyph.text, glyph.text)
    for glyph in glyphs:
        if glyph.style.is_dingbat and glyph.text < "\u2000":
            glyph.text = "•"
        elif "\uf000" < glyph.text < "\uf800":
            glyph.text = _from_private_use(glyph) or glyph.text
    return _with_accents_placed(glyphs)


def _is_in_a_word(glyphs: Sequence[Glyph], index: int) -> bool:
    """TeX's fonts for mathematics have Greek letters and signs at the codes of the ligatures."""
    font = (glyphs[index].style.font, glyphs[index].style.bitmap_font)
    near = glyphs[max(index - 2, 0) : index + 3]
    return sum(glyph.text.isalpha() and (glyph.style.font, glyph.style.bitmap_font) == font for glyph in near) >= 2


def _from_private_use(glyph: Glyph) -> str:
    """Windows puts the font Symbol there, Apple two ligatures, and Adobe small capitals and old-style figures."""
    code = ord(glyph.text)
    if glyph.style.font.startswith("Symbol") and code < 0xF100:
        return in_symbol_font(code)
    if code > 0xF720:
        return chr(code - 0xF700)
    return {0xF001: "ﬁ", 0xF002: "ﬂ"}.get(code, "")


def _with_accents_placed(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """TeX draws an accent as a character of its own over its letter, and PDFium may give it far from there."""
    kept: list[Glyph] = []
    space = Space.NONE
    for index, glyph in enumerate(glyphs):
        letter = _letter_under(glyph, glyphs[max(index - 150, 0) : index + 150]) if glyph.text in _ACCENTS else None
        if letter:
            letter.text = letter.text.replace("ı", "i") + _ACCENTS[glyph.text]
            space = glyph.space
            continue
        if space:
            glyph.space, space = max(space, glyph.space), Space.NONE
        kept.append(glyph)
    return kept


def _letter_under(accent: Glyph, near: Sequence[Glyph]) -> Glyph | None:
    middle = (accent.left + accent.right) / 2
    for glyph in near:
        is_under = glyph.left < middle < glyph.right and abs(glyph.baseline - accent.baseline) < 0.5 * glyph.style.size
        if is_under and unicodedata.category(glyph.text[0]) in ("Ll", "Lu"):
            return glyph
    return None


def is_garbled(glyphs: Sequence[Glyph]) -> bool:
    """Whether the fonts give codes in place of letters. Codes that spell words are letters all the same."""
    if len(glyphs) < 20:
        return False
    text = "".join(" " + glyph.text if glyph.space else glyph.text for glyph in glyphs)
    if len(re.findall("[\x00-\x08\x10-\x1a\x80-\x9f\ue000-\uf8ff\ufffd]", text)) > 0.3 * len(glyphs):
        return True
    if sum(glyph.is_unmapped for glyph in glyphs) < len(glyphs) / 2:
        return False
    words = [word for word in re.findall(r"\b[A-Za-z][a-z]+\b|\b[A-Z]{4,}\b", text) if re.search("(?i)[aeiouy]", word)]
    return sum(map(len, words)) < 0.25 * len(re.sub(r"[\d\s.,]", "", text))
