"""A PDF file through PDFium: its pages, bookmarks, metadata and cover, and its faults as clear errors."""

import ctypes
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import pypdfium2
import pypdfium2.raw as pdfium

from corevoice.errors import InputError
from corevoice.io.documents.document import Furniture, Limit, Metadata
from corevoice.io.documents.pdf.glyphs import SLANTED, Glyph, decoded, is_garbled, read_glyphs
from corevoice.io.documents.pdf.graphics import read_graphics
from corevoice.io.documents.pdf.headings import Bookmark
from corevoice.io.documents.pdf.lines import read_lines
from corevoice.io.documents.pdf.page import Box, Page, upright

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in two threads, even for two files
_FULL_PAGE = 8000  # characters
_FEWEST_SIDEWAYS_LINES = 4  # of prose; fewer are a stamp or the name of an axis
_LONGEST_WATERMARK = 100  # characters
_COVER_PIXELS = 900  # along its longer side


@contextmanager
def opened(file: BinaryIO, limit: Limit) -> Iterator["PdfFile"]:
    with _ONE_AT_A_TIME:
        try:
            with closing(pypdfium2.PdfDocument(file)) as document:
                yield PdfFile(document, limit)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
                raise InputError(
                    f"{limit.name} is a PDF file that is locked with a password or DRM. "
                    "Open it in a PDF viewer and save a copy without the lock."
                ) from None
            raise InputError(f"{limit.name} is a damaged PDF file, or an incomplete one. Get a new copy.") from None


class PdfFile:
    def __init__(self, document: Any, limit: Limit) -> None:
        self._document, self._limit = document, limit

    def pages(self) -> list[Page]:
        if len(self._document) * _FULL_PAGE > self._limit.characters:
            self._check_size()
        pages, characters = [], 0
        for index in range(len(self._document)):
            with closing(self._document[index]) as page:
                text = page.get_textpage()
                characters += _characters(text)
                self._limit.check(characters)
                pages.append(_read_page(index, page, read_glyphs(text.raw)))
        return pages

    def _check_size(self) -> None:
        """Counting is ten times as fast as reading."""
        if len(self._document) > self._limit.tags // 20:
            raise self._limit.exceeded()
        characters = 0
        for index in range(len(self._document)):
            with closing(self._document[index]) as page:
                characters += _characters(page.get_textpage())
            self._limit.check(characters)

    def bookmarks(self) -> list[Bookmark]:
        found = []
        for bookmark in self._document.get_toc():
            place = bookmark.get_dest()
            if place and place.get_index() is not None:
                title = _utf16(pdfium.FPDFBookmark_GetTitle, bookmark.raw)
                found.append(Bookmark(title, bookmark.level + 1, place.get_index(), _height(place)))
        return found

    def metadata(self) -> Metadata:
        title, author, description, subject = (
            _utf16(pdfium.FPDF_GetMetaText, self._document.raw, key)
            for key in (b"Title", b"Author", b"Subject", b"Keywords")
        )
        language = _utf16(pdfium.FPDFCatalog_GetLanguage, self._document.raw)
        return Metadata(title, author, language, description=description, subject=subject)

    def cover(self) -> bytes:
        """The first page as a PNG file."""
        import av

        with closing(self._document[0]) as page:
            picture = page.render(_COVER_PIXELS / max(*page.get_size(), 1), rev_byteorder=True)
            frame = av.VideoFrame.from_ndarray(picture.to_numpy()[:, :, :3].copy(), format="rgb24")
            picture.close()
        encoder = av.CodecContext.create("png", "w")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "rgb24"
        return b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))


def _characters(text_page: Any) -> int:
    return len("".join(text_page.get_text_range().split()))


def _utf16(getter: Any, *arguments: Any) -> str:
    """PDFium's getters give the length of their text when they are called with no buffer."""
    buffer = (ctypes.c_ushort * (getter(*arguments, None, 0) // 2 + 1))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    words = bytes(buffer).decode("utf-16-le", "ignore").split()
    return " ".join("".join(filter(str.isprintable, word)) for word in words).strip()


def _height(place: Any) -> float | None:
    mode, view = place.get_view()
    if mode == pdfium.PDFDEST_VIEW_XYZ and len(view) > 1 and view[1]:
        return -view[1]
    if mode in (pdfium.PDFDEST_VIEW_FITH, pdfium.PDFDEST_VIEW_FITBH) and view and view[0]:
        return -view[0]
    return None


def _read_page(index: int, source: Any, glyphs: list[Glyph]) -> Page:
    """The page is turned so that most of its text is upright."""
    left, bottom, right, top = source.get_bbox()
    if is_garbled(glyphs):
        return Page(index, upright(left, bottom, right, top, 0), [], is_garbled=True)
    by_turn = defaultdict(list)
    for glyph in decoded(glyphs):
        by_turn[glyph.style.turn].append(glyph)
    main = max(range(4), key=lambda turn: len(by_turn[turn]))
    page = Page(index, upright(left, bottom, right, top, main), [], read_graphics(source.raw, main))
    for turn, own in by_turn.items():
        visible = upright(left, bottom, right, top, turn)
        lines = [replace(line, page=index) for line in read_lines(own) if line.box.is_near(visible, 0)]
        if turn == main:
            page.lines = lines
        elif turn != SLANTED and sum(line.is_prose for line in lines) >= _FEWEST_SIDEWAYS_LINES:
            page.sideways += lines
        else:
            for line in lines:
                is_stamp = len(line.text) < _LONGEST_WATERMARK if turn == SLANTED else _is_at_an_edge(line.box, visible)
                page.set_apart([line], Furniture.RUNNING_HEADS if is_stamp else Furniture.FIGURES)
    return page


def _is_at_an_edge(line: Box, page: Box) -> bool:
    return min(line.top - page.top, page.bottom - line.bottom) < 0.1 * page.height
