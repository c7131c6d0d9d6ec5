"""The places of a page's pictures, drawings and rules."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from corevoice.io.documents.pdf.page import Graphic, upright

_MOST_OBJECTS = 20_000  # a map may have millions, and the first of them show where it is
_DEEPEST_FORM = 8
_SEGMENTS_TRIED = 12


def read_graphics(page: Any, turn: int) -> list[Graphic]:
    objects = (pdfium.FPDFPage_GetObject(page, index) for index in range(pdfium.FPDFPage_CountObjects(page)))
    return list(islice(_graphics(objects, PdfMatrix(), turn, 0), _MOST_OBJECTS))


def _graphics(objects: Iterator[Any], placing: Any, turn: int, depth: int) -> Iterator[Graphic]:
    edges = [ctypes.c_float() for _ in range(4)]
    for drawn in objects:
        kind = pdfium.FPDFPageObj_GetType(drawn)
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            matrix = pdfium.FS_MATRIX()
            pdfium.FPDFPageObj_GetMatrix(drawn, matrix)
            inner = [pdfium.FPDFFormObj_GetObject(drawn, at) for at in range(pdfium.FPDFFormObj_CountObjects(drawn))]
            yield from _graphics(iter(inner), PdfMatrix.from_raw(matrix).multiply(placing), turn, depth + 1)
        elif kind != pdfium.FPDF_PAGEOBJ_TEXT and pdfium.FPDFPageObj_GetBounds(drawn, *edges):
            left, bottom, right, top = placing.on_rect(*(edge.value for edge in edges))
            is_drawn = kind == pdfium.FPDF_PAGEOBJ_PATH and _has_slopes(drawn)
            yield Graphic(upright(left, bottom, right, top, turn), kind == pdfium.FPDF_PAGEOBJ_IMAGE, is_drawn)


def _has_slopes(path: Any) -> bool:
    points = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(min(pdfium.FPDFPath_CountSegments(path), _SEGMENTS_TRIED)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value, pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO))
    for (x0, y0, _), (x1, y1, is_move) in pairwise(points):
        if not is_move and min(abs(x1 - x0), abs(y1 - y0)) > 0.1:
            return True
    return False
