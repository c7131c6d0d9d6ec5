"""Takes a PDF through each step from its pages to its blocks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO

from corevoice.errors import InputError
from corevoice.io.documents.document import Block, Limit, Parsed
from corevoice.io.documents.outline import (
    starts_by_headings,
    starts_by_outline,
    with_bibliography,
    with_contents_titled,
)
from corevoice.io.documents.pdf.columns import in_reading_order
from corevoice.io.documents.pdf.contents import mark_contents, mark_index
from corevoice.io.documents.pdf.figures import mark_labels
from corevoice.io.documents.pdf.file import opened
from corevoice.io.documents.pdf.headings import bookmarked, levels_by_type, printed_title
from corevoice.io.documents.pdf.hyphens import LineJoiner
from corevoice.io.documents.pdf.lines import attach_initials
from corevoice.io.documents.pdf.margins import mark_heads_and_feet, mark_line_numbers, mark_side_heads
from corevoice.io.documents.pdf.notes import mark_footnotes, with_endnotes_linked, without_marks
from corevoice.io.documents.pdf.page import BULLETS, CELL_BREAK, Line, Page, usual_size
from corevoice.io.documents.pdf.paragraphs import Paragraph, Typesetting, paragraphs_of
from corevoice.io.documents.properties import credible
from corevoice.reporting import log

_RECOGNISE = "Give it a text layer with an OCR program, such as OCRmyPDF"
_MOST_ON_A_SCAN = 30  # characters, such as a stamp's
_FEWEST_DRAWN_LETTERS = 200  # on a page whose text was turned into curves


def read_pdf(file: BinaryIO, limit: Limit) -> Parsed:
    with opened(file, limit) as pdf:
        pages, bookmarks, stated, cover = pdf.pages(), pdf.bookmarks(), pdf.metadata(), pdf.cover()
    every_line = [line for page in pages for line in page.lines]
    body_size = usual_size([line for line in every_line if line.is_prose] or every_line)
    lines = _laid_out(pages, body_size)
    _report_unread_pages(pages, limit.name)

    typesetting = Typesetting(lines, body_size)
    paragraphs, blocks = _with_blocks(paragraphs_of(lines, typesetting), lines)
    blocks = with_contents_titled(blocks)
    title = printed_title(paragraphs, blocks, body_size)
    entries = bookmarked(paragraphs, blocks, bookmarks)
    levels = levels_by_type(paragraphs, blocks, typesetting, title)
    for entry in entries:
        if entry.is_printed:
            levels[entry.index] = entry.depth
    for index, level in levels.items():
        blocks[index] = blocks[index]._replace(level=level, title=blocks[index].text)
    blocks = with_endnotes_linked(blocks)

    starts = starts_by_outline(blocks, entries)
    if len(starts) < 2:
        starts = starts_by_headings(blocks)
    starts = with_bibliography(blocks, starts)
    metadata = credible(stated, blocks)
    if title is not None and not metadata.title:
        metadata = replace(metadata, title=blocks[title].text)
    return Parsed(blocks, starts, metadata, cover)


def _laid_out(pages: Sequence[Page], body_size: float) -> list[Line]:
    """All the lines in reading order, with each page's furniture after its text."""
    for page in pages:
        mark_line_numbers(page)
    mark_side_heads(pages)
    mark_heads_and_feet(pages, body_size)
    for page in pages:
        page.lines = attach_initials(page.lines, body_size)
        mark_labels(page, body_size)
        page.lines = in_reading_order(page.lines)
    mark_footnotes(pages, body_size)
    mark_contents(pages)
    mark_index(pages, body_size)
    lines = []
    for page in pages:
        lines += page.lines + in_reading_order(page.sideways) + page.set_aside
    return lines


def _report_unread_pages(pages: Sequence[Page], name: str) -> None:
    garbled = [page.index + 1 for page in pages if page.is_garbled]
    scanned = [page.index + 1 for page in pages if _is_scan(page)]
    readable = sum(bool(page.lines) and not _is_scan(page) for page in pages)
    # A library's cover sheet does not make a scan readable.
    if readable <= len(garbled + scanned) / 10:
        if len(garbled) > len(scanned):
            raise InputError(f"{name} is a PDF whose fonts do not say which letters they show. {_RECOGNISE}.")
        if scanned:
            raise InputError(f"{name} is a scanned PDF: its pages are pictures, with no text. {_RECOGNISE}.")
    if scanned:
        log.warning("%s has only a scan or picture on %s, which cannot be read.", name, _pages_named(scanned))
    if garbled:
        log.warning("%s has fonts that give no letters on %s, which cannot be read.", name, _pages_named(garbled))


def _is_scan(page: Page) -> bool:
    if sum(len(line.text) for line in page.lines) > _MOST_ON_A_SCAN or page.is_garbled:
        return False
    pictured = sum(graphic.box.area for graphic in page.graphics if graphic.is_image)
    if page.lines:
        return pictured > 0.7 * page.box.area
    return pictured > 0.2 * page.box.area or sum(graphic.is_drawn for graphic in page.graphics) > _FEWEST_DRAWN_LETTERS


def _pages_named(numbers: Sequence[int]) -> str:
    """As in "pages 2-4, 9"."""
    ranges = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    return ("pages " if len(numbers) > 1 else "page ") + ", ".join(ranges)


def _with_commas(line: Line) -> str:
    """Between the cells of a table, in place of gaps and of the dots that lead across them."""
    text = line.text if line.furniture else re.sub(r" ?(?:\. ?){6,}+\t?(?=.)", CELL_BREAK, line.text)
    return re.sub(f"(?<![,;:]){CELL_BREAK}", ", ", text)


def _with_blocks(paragraphs: Sequence[Paragraph], lines: Sequence[Line]) -> tuple[list[Paragraph], list[Block]]:
    """The blocks, and beside each the paragraph that it was made of."""
    joiner = LineJoiner([line.plain for line in lines if not line.furniture and not line.note])
    sources, blocks = [], []
    for paragraph in paragraphs:
        first = paragraph.first
        texts = [_with_commas(line) for line in paragraph.lines]
        text, marks = without_marks(joiner.join(texts).lstrip(BULLETS + ", "))
        if first.initial:
            sources.append(paragraph)
            blocks.append(Block(first.initial, is_initial=True))
        if text or marks:
            sources.append(paragraph)
            blocks.append(Block(text, furniture=first.furniture, marks=marks, note=first.note))
    return sources, blocks
