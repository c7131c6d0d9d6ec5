"""Finds the labels inside figures. Sentences, and the cells of tables, are never taken for labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from corevoice.io.documents.document import Furniture
from corevoice.io.documents.pdf.page import CAPTION, Box, Graphic, Line, Page, around, is_same_size, usual_size

_PART_CAPTION = re.compile(r"\([a-h]\) ")
_GAP_IN_A_FIGURE = 12  # points
_FULL_PAGE = 10  # lines
_MOST_DRAWINGS = 300
_FEWEST_LINES_OF_TEXT = 4  # which make a frame a box of text, to be read whole
_FEWEST_SLOPES = 6  # of a figure with no caption; a box with round corners has one or two
_FEWEST_ARROWS = 2  # of such a figure whose labels are all in small print


@dataclass(slots=True, eq=False)
class _Drawing:
    box: Box
    slopes: int
    has_image: bool
    is_grid: bool  # of straight rules alone, as a table is even where its caption calls it a figure


def mark_labels(page: Page, body_size: float) -> None:
    sentences = [line for line in page.lines if _is_sentence(line)]
    if len(sentences) > _FULL_PAGE:  # a summary or an appendix may be in smaller type than the rest
        body_size = min(body_size, usual_size(sentences))
    prose = [line for line in page.lines if line.is_prose and is_same_size(line.size, body_size)]
    drawings = _drawings([graphic for graphic in page.graphics if not _is_background(graphic.box, page, prose)])
    drawings = [drawing for drawing in drawings if min(drawing.box.width, drawing.box.height) > body_size]
    if not drawings:
        return
    captions = [line for line in page.lines if CAPTION.match(line.text)][:20]
    text = _running_text(page.lines, captions, body_size)
    figures = []
    for caption in captions:
        named = CAPTION.match(caption.text)
        if named and named["figure"]:
            figures += _figure_of(caption, [each for each in drawings if not each.is_grid], text, body_size)
        else:
            text.update(_table_below(caption, page, drawings))
    figures = [box for box in figures if sum(_is_in(line, box) for line in sentences) < _FEWEST_LINES_OF_TEXT]
    labels = [line for line in page.lines if line not in text and _is_label(line, figures, body_size)]
    small = [line for line in page.lines if line not in text and line.size < 0.9 * body_size]
    page.set_apart(_with_neighbours(labels, small), Furniture.FIGURES)
    for drawing in drawings:
        if not any(caption.box.is_near(drawing.box, 2 * body_size) for caption in captions):
            page.set_apart(_labels_without_caption(drawing, page, text, body_size), Furniture.FIGURES)


def _with_neighbours(labels: Sequence[Line], lines: Sequence[Line]) -> list[Line]:
    """A listing or a legend may run on past the edge of its drawing."""
    found = set(labels)
    for one, other in [*pairwise(lines), *pairwise(reversed(lines))]:
        is_next = abs(one.order - other.order) == 1 and one.box.is_near(other.box, 1.5 * one.size)
        if one in found and is_next and is_same_size(one.size, other.size) and not other.is_bold:
            found.add(other)
    return sorted(found, key=lambda line: line.order)


def _labels_without_caption(drawing: _Drawing, page: Page, text: set[Line], body_size: float) -> list[Line]:
    """An illustrated panel of text is drawn too, so one sentence in it keeps all of it."""
    inside = [line for line in page.lines if drawing.box.is_near(line.box, 0)]
    is_small = all(line.size < 0.9 * body_size for line in inside)
    if drawing.slopes < (_FEWEST_ARROWS if is_small else _FEWEST_SLOPES) or _is_ruled(drawing, page.graphics):
        return []
    for line in inside:
        if line in text or line.size > 1.2 * body_size or re.search(r"[^\W\d_]{3}[.!?。]$", line.text):
            return []
    near = [line for line in page.lines if line.text.isdecimal() and drawing.box.is_near(line.box, body_size)]
    return list(dict.fromkeys(inside + near)) if len(inside) > 1 else []


def _table_below(caption: Line, page: Page, drawings: Sequence[_Drawing]) -> list[Line]:
    """The rows that follow closely, which may end just above a figure."""
    middle, reach = (caption.left + caption.right) / 2, max(caption.width / 2, page.box.width / 5)
    below = [line for line in page.lines if line.top > caption.top and line.left - reach < middle < line.right + reach]
    pictures = [drawing.box for drawing in drawings if drawing.slopes or drawing.has_image]
    table: list[Line] = []
    bottom = caption.bottom
    for line in sorted(below, key=lambda line: line.top):
        if line.top - bottom > 2 * caption.size or any(box.is_near(line.box, 0) for box in pictures):
            break
        table.append(line)
        bottom = max(bottom, line.bottom)
    return table


def _is_background(box: Box, page: Page, prose: Sequence[Line]) -> bool:
    if box.area < 0.02 * page.box.area:
        return False
    return box.area > 0.7 * page.box.area or sum(_is_in(line, box) for line in prose) >= _FEWEST_LINES_OF_TEXT


def _drawings(graphics: Sequence[Graphic]) -> list[_Drawing]:
    """Graphics that touch, or nearly do."""
    drawings: list[_Drawing] = []
    for graphic in graphics:
        near = [drawing for drawing in drawings if drawing.box.is_near(graphic.box, _GAP_IN_A_FIGURE)]
        box = around([graphic.box, *(drawing.box for drawing in near)])
        slopes = graphic.is_drawn + sum(drawing.slopes for drawing in near)
        has_image = graphic.is_image or any(drawing.has_image for drawing in near)
        is_rule = min(graphic.box.width, graphic.box.height) < 3 and not graphic.is_drawn
        joined = _Drawing(box, slopes, has_image, is_rule and all(drawing.is_grid for drawing in near))
        drawings = [joined, *(drawing for drawing in drawings[:_MOST_DRAWINGS] if drawing not in near)]
    return drawings


def _is_ruled(drawing: _Drawing, graphics: Sequence[Graphic]) -> bool:
    """As a table is, which may have drawn ticks in its cells: with level rules from its top to its bottom."""
    rules = [each.box for each in graphics if each.box.height < 3 < each.box.width and each.box.is_near(drawing.box, 0)]
    from_the_left = {round(rule.top) for rule in rules if rule.left < drawing.box.left + 3}
    return len(from_the_left) > 2 and max(from_the_left) - min(from_the_left) > 0.95 * drawing.box.height


def _running_text(lines: Sequence[Line], captions: Sequence[Line], body_size: float) -> set[Line]:
    """Captions and lines of prose, with what shares their baselines, and the short lines that end their paragraphs."""
    text = set(captions)
    for line in lines:
        is_legible = is_same_size(line.size, body_size) or (line.size > 0.75 * body_size and _is_sentence(line))
        if line.is_prose and (is_legible or _PART_CAPTION.match(line.text)):
            text.add(line)
    for before, line in pairwise(lines):
        step = line.baseline - before.baseline
        is_beside = abs(step) < 0.5 * line.size and 0 < line.left - before.right < 3 * line.size
        is_below = 0 < step < 1.6 * line.size and line.overlap(before) > 0 and is_same_size(line.size, before.size)
        if before in text and (is_beside or is_below):
            text.add(line)
    for line, before in pairwise(reversed(lines)):  # a paragraph's first lines may lie on a picture
        is_above = 0 < line.baseline - before.baseline < 1.6 * line.size and abs(line.left - before.left) < line.size
        if line in text and line not in captions and before.is_prose and is_above and line.size == before.size:
            text.add(before)
    return text


def _is_sentence(line: Line) -> bool:
    return sum(word.isalpha() and word.islower() for word in line.text.split()) >= 7


def _figure_of(caption: Line, drawings: Sequence[_Drawing], text: set[Line], body_size: float) -> list[Box]:
    """The drawings above the caption, or failing those below it, with no running text between."""
    span = around(line.box for line in text if abs(line.baseline - caption.baseline) < 1 and _adjoins(line, caption))
    in_line = [drawing.box for drawing in drawings if drawing.box.left < span.right and span.left < drawing.box.right]
    barriers = [line for line in text if line.overlap(span) > 0 and _is_barrier(line, in_line, body_size)]
    ceiling = max((line.bottom for line in barriers if line.bottom < caption.top), default=float("-inf"))
    above = [box for box in in_line if ceiling < (box.top + box.bottom) / 2 < caption.top]
    if above and max(box.bottom for box in above) > caption.top - 8 * body_size:
        figure = around([*above, span])
        return [figure._replace(bottom=caption.top - body_size / 2)]
    return [box for box in in_line if 0 < box.top - caption.top < 4 * body_size]


def _is_barrier(line: Line, drawings: Sequence[Box], body_size: float) -> bool:
    """Whether a figure ends at this line of text, as it does not at the caption of one of its parts."""
    is_of_the_page = CAPTION.match(line.text) or line.size > 0.93 * body_size
    return (
        bool(is_of_the_page) and not _PART_CAPTION.match(line.text) and not any(_is_in(line, box) for box in drawings)
    )


def _adjoins(line: Line, caption: Line) -> bool:
    return line is caption or (caption.width < 9 * caption.size and 0 < line.left - caption.right < 2 * caption.size)


def _is_in(line: Line, box: Box) -> bool:
    return box.left < (line.left + line.right) / 2 < box.right and box.top < line.baseline < box.bottom


def _is_label(line: Line, figures: Sequence[Box], body_size: float) -> bool:
    """The numbers and names of axes stand just outside a drawing, but so may a heading."""
    if line.size > 1.5 * body_size and len(line.text.split()) > 1:  # a title on a banner
        return False
    is_small = line.size < 0.93 * body_size or (len(line.text) < 4 and line.size < 1.07 * body_size)
    reach = (2 if line.size > 0.8 * body_size else 4) * body_size
    return any(_is_in(line, box) or (is_small and box.is_near(line.box, reach)) for box in figures)
