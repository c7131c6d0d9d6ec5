"""Groups lines into paragraphs, and makes whole those that a column's end, a figure or a footnote has cut."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from corevoice.io.documents.document import is_unspaced
from corevoice.io.documents.headings import heading
from corevoice.io.documents.pdf.page import BULLETS, CAPTION, CELL_BREAK, ITEM, Line, is_same_size

_INDENT = 0.6  # ems
_MOST_PAGES_OF_FIGURES = 3
_MOST_INTERRUPTIONS = 300  # paragraphs; each row of a table is one


@dataclass(slots=True, eq=False)
class Paragraph:
    lines: list[Line]

    @property
    def first(self) -> Line:
        return self.lines[0]

    @property
    def last(self) -> Line:
        return self.lines[-1]

    @property
    def is_aside(self) -> bool:
        return bool(self.first.furniture or self.first.note)

    @property
    def is_caption(self) -> bool:
        return bool(CAPTION.match(self.first.text))


class Typesetting:
    """What is usual in a document."""

    def __init__(self, lines: Sequence[Line], body_size: float) -> None:
        self.body_size = body_size
        steps: Counter[float] = Counter()
        for above, below in pairwise(lines):
            is_in_sentence = above.is_prose and not above.is_finished and above.column == below.column
            if is_in_sentence and is_same_size(above.size, body_size) and below.baseline > above.baseline:
                steps[round((below.baseline - above.baseline) / body_size, 1)] += 1
        self.leading = min(steps.most_common(1)[0][0], 3.0) if steps else 1.2  # ems
        prose = [line for line in lines if line.is_prose]
        self.is_bold = sum(line.is_bold for line in prose) > len(prose) / 2

    def is_body(self, line: Line) -> bool:
        return is_same_size(line.size, self.body_size) and line.is_bold == self.is_bold

    def stands_out(self, line: Line) -> bool:
        return line.size > 1.12 * self.body_size or (line.is_bold and not self.is_bold)


def paragraphs_of(lines: Sequence[Line], typesetting: Typesetting) -> list[Paragraph]:
    """`lines` are in reading order."""
    parts = []
    for run in _runs(lines, typesetting):
        _undo_false_cells(run)
        parts += _split(run, typesetting)
    return _rejoined(parts, typesetting)


def _runs(lines: Sequence[Line], typesetting: Typesetting) -> Iterator[list[Line]]:
    """Lines of one kind that follow closely in one column."""
    for _, group in groupby(lines, key=lambda line: (line.page, line.column, line.furniture, line.note)):
        run: list[Line] = []
        for line in group:
            if run and not _follows_closely(run[-1], line, typesetting):
                yield run
                run = []
            run.append(line)
        yield run


def _follows_closely(above: Line, line: Line, typesetting: Typesetting) -> bool:
    step = (line.baseline - above.baseline) / max(above.size, line.size)
    runs_on = _runs_on(above, line) and above.is_prose
    is_cut = above.is_prose and not above.is_finished and above.column.right - above.right < 3 * above.size
    is_large = max(above.size, line.size) > 1.12 * typesetting.body_size
    may_differ = (runs_on or (is_cut and not is_large)) and 0.75 < above.size / line.size < 1.33  # small capitals
    if not is_same_size(above.size, line.size) and not may_differ:
        return False
    widest = max(typesetting.leading * 1.15 + 0.05, 1.6 if is_large else 1.3)
    return 0.3 < step <= (widest + 0.5 if runs_on else widest) and line.overlap(above) > -2 * line.size


def _runs_on(above: Line, line: Line) -> bool:
    """Whether the words alone show that the sentence goes on."""
    if above.is_finished or ITEM.match(line.text):
        return False
    return line.text.lstrip("(“‘\"'")[:1].islower() or bool(re.search(r"[^\W\d][-‐\xad]$", above.text[-2:]))


def _undo_false_cells(run: Sequence[Line]) -> None:
    """A justified line with few words has gaps as wide as a table's, but it ends where lines of prose near it do."""
    for index, line in enumerate(run):
        near = run[max(index - 3, 0) : index + 4]
        is_justified = any(other.is_prose and abs(other.right - line.right) < 0.3 * line.size for other in near)
        is_heading = line.is_bold and re.fullmatch(r"\d[\d.]*+\s\D*+", line.text)
        is_in_sentence = re.fullmatch(r"\S++(?:\t[a-z]++\W?){3,}+", line.text)
        if CELL_BREAK in line.text and (is_justified or is_heading or is_in_sentence) and not line.furniture:
            line.text = line.text.replace(CELL_BREAK, " ")


def _split(run: Sequence[Line], typesetting: Typesetting) -> list[Paragraph]:
    margin = _right_margin(run)
    paragraphs = [Paragraph([run[0]])]
    for index, line in enumerate(run[1:], 1):
        following = run[index + 1] if index + 1 < len(run) else None
        if _begins_paragraph(paragraphs[-1], line, following, margin, typesetting):
            paragraphs.append(Paragraph([]))
        paragraphs[-1].lines.append(line)
    return paragraphs


def _right_margin(run: Sequence[Line]) -> float:
    """A quotation or an abstract has a margin of its own, but a list of short lines has the column's."""
    rights = sorted((line.right for line in run), reverse=True)
    is_running_text = any(above.is_prose and _runs_on(above, line) for above, line in pairwise(run))
    is_justified = len(rights) > 2 and rights[0] - rights[1] < 1
    return rights[len(rights) // 8] if is_running_text or is_justified else run[0].column.right


def _has_room(line: Line, following: Line, margin: float) -> bool:
    """Whether the next word would have fitted on `line`, which was then ended on purpose."""
    word = following.text[:2] if is_unspaced(following.text[0]) else following.text.split()[0]
    needed = (len(word) + 1) * following.width / len(following.text)
    return margin - line.right > 1.25 * needed + line.size


def _begins_paragraph(
    paragraph: Paragraph, line: Line, following: Line | None, margin: float, typesetting: Typesetting
) -> bool:
    above = paragraph.last
    if line.initial or line.text[0] in BULLETS or line.furniture or CELL_BREAK in line.text:
        return True
    if CELL_BREAK in above.text:
        return not (_runs_on(above, line) and line.left > above.left + line.size)
    has_room = _has_room(above, line, margin)
    if _runs_on(above, line):
        if abs(line.left - above.left) < 1 or _are_centred(above, line):
            return False
        is_near_margin = margin - above.right < 0.35 * (margin - above.left)
        if above.is_prose or is_near_margin or typesetting.stands_out(line) or above.text[-1] in "-‐,":
            return has_room and not is_near_margin and abs(line.left - above.left) > line.size and not line.is_prose
    if above.is_bold != line.is_bold and (has_room or (above.is_finished and line.is_bold)):
        return True
    if typesetting.stands_out(above) and typesetting.stands_out(line) and not above.text.endswith((".", "?", "!")):
        is_label = heading(above.plain or " ") is not None and len(above.plain.split()) < 3
        return is_label or bool(re.match(r"\d+(?:\.\d+)*\.? ", line.text))
    # Lines that are set ragged may stop well short, so inside a sentence it takes more room to end a paragraph.
    is_in_sentence = len(paragraph.lines) > 1 and above.is_prose and not above.is_finished and not ITEM.match(line.text)
    if has_room and not (
        is_in_sentence and abs(line.left - above.left) < 1 and above.width > 0.7 * (margin - above.left)
    ):
        return not (_are_centred(above, line) and paragraph.is_caption and not above.is_finished)
    if ITEM.match(line.text) and (above.is_finished or _are_items(paragraph.first, line)):
        return True
    shift = (line.left - above.left) / line.size
    if shift > _INDENT:
        stays_in = following is not None and abs(following.left - line.left) < _INDENT * line.size
        hangs = len(paragraph.lines) == 1 and (bool(ITEM.match(above.text)) or (stays_in and not line.is_finished))
        return above.is_finished and not hangs
    if shift < -_INDENT:
        return len(paragraph.lines) > 1 and above.is_finished
    # Two indented lines in a row are two paragraphs, if the next one goes back to the margin.
    goes_back = following is not None and line.left - following.left > _INDENT * line.size
    return goes_back and len(paragraph.lines) == 1 and above.is_finished


def _are_centred(above: Line, line: Line) -> bool:
    return abs(above.left + above.right - line.left - line.right) < line.size


def _are_items(first: Line, line: Line) -> bool:
    return (
        bool(ITEM.match(first.text))
        and (first.text[0] in BULLETS) == (line.text[0] in BULLETS)
        and abs(first.left - line.left) < line.size
    )


def _rejoined(parts: Sequence[Paragraph], typesetting: Typesetting) -> list[Paragraph]:
    """What interrupts a paragraph comes after it."""
    paragraphs = []
    taken = set()
    for index, paragraph in enumerate(parts):
        if index in taken:
            continue
        paragraphs.append(paragraph)
        rest = _continuation(paragraph, parts, index, typesetting)
        while rest is not None and rest not in taken:
            paragraph.lines += parts[rest].lines
            taken.add(rest)
            rest = _continuation(paragraph, parts, rest, typesetting)
    return paragraphs


def _continuation(paragraph: Paragraph, parts: Sequence[Paragraph], index: int, typesetting: Typesetting) -> int | None:
    """The part that goes on from `paragraph`, whose last part so far is at `index`."""
    last = paragraph.last
    if last.furniture or CELL_BREAK in last.text or not (last.is_prose or len(paragraph.lines) > 1):
        return None
    between: list[Paragraph] = []
    for later in range(index + 1, len(parts)):
        part = parts[later]
        if part.first.page > last.page + _MOST_PAGES_OF_FIGURES + 1 or len(between) > _MOST_INTERRUPTIONS:
            return None
        if last.note and part.first.note == last.note:
            return None if last.is_finished else later
        if last.note or part.is_aside:
            continue
        is_alike = is_same_size(part.first.size, last.size) and not part.is_caption
        if is_alike and _goes_on(paragraph, part, between, typesetting):
            return later
        is_text = is_alike and not part.first.is_bold and _is_as_wide(part, last)
        is_open = not last.is_finished and typesetting.is_body(last) and not paragraph.is_caption
        if (is_text and not (between and between[-1].is_caption and len(between[-1].lines) == 1)) or not is_open:
            return None
        between.append(part)
    return None


def _is_as_wide(part: Paragraph, line: Line) -> bool:
    """Unlike the cells of a table, which may be in the type of the text."""
    return len(part.lines) > 1 and part.first.is_prose and part.first.width > 0.75 * line.width


def _goes_on(paragraph: Paragraph, part: Paragraph, between: Sequence[Paragraph], typesetting: Typesetting) -> bool:
    last, first = paragraph.last, part.first
    if first.initial or CELL_BREAK in first.text or first.text[0] in BULLETS:
        return False
    margin = max(line.right for line in paragraph.lines[-8:] if line.column == last.column)
    is_full = not _has_room(last, first, margin if len(paragraph.lines) > 2 else last.column.right)
    is_elsewhere = first.page != last.page or first.column != last.column
    if between:
        # An equation or a quotation belongs to its sentence. A figure, a table or a box of other type does not.
        has_caption = any(other.is_caption for other in between)
        is_box = is_elsewhere and not any(typesetting.is_body(other.first) for other in between)
        if not is_full or not (first.is_prose or first.is_finished):
            return False
        if not (has_caption or (is_box and _runs_on(last, first) and _is_set_beside(last, between[0].first))):
            return False
    elif not is_elsewhere:
        return is_full and _runs_on(last, first) and first.is_prose
    if paragraph.is_caption and first.page != last.page:
        return False
    if _runs_on(last, first):
        return is_full or last.is_prose
    is_full = is_full and last.width > 0.6 * first.width
    if not is_full or typesetting.stands_out(first) or typesetting.stands_out(last) or heading(first.plain or " "):
        return False
    if not last.is_finished:
        return not (ITEM.match(first.text) and _is_item(paragraph)) and (first.is_prose or first.is_finished)
    # A full line that ends a sentence ends its paragraph only if the next is indented, or if none ever is.
    left = part.lines[1].left if len(part.lines) > 1 else first.column.left
    is_flush = abs(first.left - left) < _INDENT * first.size and not ITEM.match(first.text)
    reaches_margin = len(paragraph.lines) > 1 and margin - last.right < 0.3 * last.size
    return is_flush and reaches_margin and first.is_prose and not last.plain.endswith(":")


def _is_item(paragraph: Paragraph) -> bool:
    return bool(ITEM.match(paragraph.first.text))


def _is_set_beside(last: Line, line: Line) -> bool:
    """Whether `line` is anywhere but just below `last`, where a display would be."""
    is_below = line.page == last.page and line.overlap(last) > 0 and 0 < line.top - last.bottom < 1.2 * last.size
    return not is_below and not last.plain.endswith((":", ","))
