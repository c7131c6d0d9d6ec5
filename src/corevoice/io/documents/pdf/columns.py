"""Puts a page's lines in reading order.

The page is cut at its longest gutter into what is above, left, right and below, and each part is cut again. The order
in which the file draws its text is no guide by itself, but it tells a table, which is drawn row by row, from columns.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from corevoice.io.documents.pdf.lines import RIGHT_TO_LEFT
from corevoice.io.documents.pdf.page import (
    CELL_BREAK,
    ITEM,
    RAISED,
    RAISED_END,
    Box,
    Line,
    around,
    is_same_size,
    rows,
    usual_size,
)

_MOST_CUTS = 10  # within one another
_GUTTERS_TRIED = 8
_WIDEST_SPACE = 1.4  # ems

Strip = list[Line]  # the lines between two white bands that cross the part being cut


def in_reading_order(lines: Sequence[Line]) -> list[Line]:
    """Lines that share a row of a column become one."""
    ordered = []
    for column in _columns(lines, 0):
        box = _within_margins(column)
        for row in _rows_in_order(column):
            ordered.append(replace(_joined(row), column=box))
    return ordered


def _within_margins(column: Sequence[Line]) -> Box:
    """A long address may overhang the margin at which the justified lines end."""
    box = around(line.box for line in column)
    ends = Counter(round(line.right) for line in column if line.is_prose)
    [(right, count)] = ends.most_common(1) or [(0, 0)]
    is_margin = count >= max(3, 2 * sum(line.right > right + 5 for line in column))
    return box._replace(right=right) if is_margin else box


def _columns(lines: Sequence[Line], depth: int) -> Iterator[Sequence[Line]]:
    if not lines:
        return
    strips = _strips(lines)
    cuts = [cut for edge in _column_edges(lines) for cut in _cuts_at(edge, strips)] if depth < _MOST_CUTS else []
    if not cuts:
        yield lines
        return
    _, first, end, edge = max(cuts)
    left, right = _sides(_flat(strips[first:end]), edge)
    if sum(bool(RIGHT_TO_LEFT.search(line.text)) for line in lines) > len(lines) / 2:
        left, right = right, left
    for part in (_flat(strips[:first]), left, right, _flat(strips[end:])):
        yield from _columns(part, depth + 1)


def _flat(strips: Sequence[Strip]) -> list[Line]:
    return [line for strip in strips for line in strip]


def _strips(lines: Sequence[Line]) -> list[Strip]:
    strips: list[Strip] = []
    bottom = float("-inf")
    for line in sorted(lines, key=lambda line: line.top):
        if line.top > bottom:
            strips.append([])
        strips[-1].append(line)
        bottom = max(bottom, line.baseline)
    return strips


def _column_edges(lines: Sequence[Line]) -> list[float]:
    """Where much text starts that has other text to its left."""
    first_end = min(line.right for line in lines)
    starts: Counter[float] = Counter()
    for line in lines:
        if line.left > first_end:
            starts[line.left // 3 * 3] += len(line.text)
    return [edge for edge, _ in starts.most_common(_GUTTERS_TRIED)]


def _crosses(line: Line, edge: float) -> bool:
    """A line that is too long for its column may reach a little way into the next."""
    return edge - line.left > 1.5 * line.size and line.right - edge > 0.1 * line.width


def _sides(lines: Sequence[Line], edge: float) -> tuple[list[Line], list[Line]]:
    left = [line for line in lines if edge - line.left > 1.5 * line.size]
    return left, [line for line in lines if edge - line.left <= 1.5 * line.size]


def _cuts_at(edge: float, strips: Sequence[Strip]) -> Iterator[tuple[float, int, int, float]]:
    """Each run of strips that has columns on both sides of `edge`: its worth, first strip, end, and `edge`."""
    first = 0
    for is_crossed, group in groupby(strips, key=lambda strip: any(_crosses(line, edge) for line in strip)):
        run = list(group)
        for start, end in [] if is_crossed else pairwise(_sections(run, edge)):
            left, right = _sides(_flat(run[start:end]), edge)
            if _are_columns(left, right):
                worth = sum(len(line.text) for line in left + right)
                overhang = sum(line.right > edge for line in left) + sum(line.left < edge - 3 for line in right)
                yield worth - overhang, first + start, first + end, edge
        first += len(run)


def _sections(strips: Sequence[Strip], edge: float) -> list[int]:
    """Where to part the columns from the authors' names or a table above them, and from a heading below them.

    That is at a white band, where the file has drawn both sides of all above it before anything below it.
    """
    last_above = list(accumulate((max(line.order for line in strip) for strip in strips), max))
    first_below = list(accumulate((min(line.order for line in strip) for strip in reversed(strips)), min))[::-1]
    starts = [0]
    has_right = False
    for index, (above, below) in enumerate(pairwise(strips), 1):
        has_right = has_right or bool(_sides(above, edge)[1])
        band = below[0].top - max(line.bottom for line in above)
        is_row_by_row = all(_sides(below, edge)) and _switches(*_sides(_flat(strips[index : index + 4]), edge)) > 3
        is_wide = band > (3 if is_row_by_row else 0.7) * below[0].size
        if has_right and is_wide and last_above[index - 1] < first_below[index]:
            starts.append(index)
            has_right = False
    return [*starts, len(strips)]


def _switches(left: Sequence[Line], right: Sequence[Line]) -> int:
    """How often the file goes from drawing one side to drawing the other."""
    sides = sorted([(line.order, "left") for line in left] + [(line.order, "right") for line in right])
    return sum(one[1] != other[1] for one, other in pairwise(sides))


def _are_columns(left: Sequence[Line], right: Sequence[Line]) -> bool:
    if not (_has_words(left) and _has_words(right)):
        return False
    left_box, right_box = around(line.box for line in left), around(line.box for line in right)
    if left_box.bottom < right_box.top or right_box.bottom < left_box.top:
        return False
    left_rows, right_rows = len(rows(left)), len(rows(right))
    has_prose = any(line.is_prose for line in [*left, *right])
    switches = _switches(left, right)
    if switches <= 3 or switches < min(left_rows, right_rows) / 5:
        return max(left_rows, right_rows) > (2 * switches if has_prose else 8) and _is_dense(left, right)
    if _flows(left) and _flows(right):
        return True
    is_margin_note = not is_same_size(usual_size(left), usual_size(right))
    return (
        is_margin_note and (_flows(left) or _flows(right)) and len(rows([*left, *right])) > max(left_rows, right_rows)
    )


def _has_words(lines: Sequence[Line]) -> bool:
    """Unlike a column of bullets, page numbers or the numbers of equations."""
    return any(sum(map(str.isalpha, line.text)) > 3 for line in lines)


def _is_dense(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """Whether they are more than one row with a wide gap, such as a heading and its date."""
    if min(len(left), len(right)) > 1:
        return True
    alone, others = (left[0], right) if len(left) == 1 else (right[0], left)
    return not any(abs(line.order - alone.order) == 1 and abs(line.baseline - alone.baseline) < 1 for line in others)


def _flows(lines: Sequence[Line]) -> bool:
    """Whether sentences run on from line to line, as they do not from row to row of a table."""
    ordered = sorted(lines, key=lambda line: line.baseline)
    width = max(line.width for line in lines)
    running = 0
    for above, below in pairwise(ordered):
        is_next = below.baseline - above.baseline < 2.5 * below.size and not below.text[0].isupper()
        running += is_next and above.is_prose and above.width > 0.7 * width
    return running >= max(2, len(lines) / 2)


def _rows_in_order(column: Sequence[Line]) -> Iterator[list[Line]]:
    """From the top down; but where cells of several lines stand side by side, cell by cell as the file draws them."""
    band: list[list[Line]] = []
    first = last = 0
    for row in rows(column):
        orders = [line.order for line in row]
        if band and not any(first < order < last for order in orders):
            yield from _by_cell(band)
            band = []
        if band or (_has_gap(row) and not row[-1].text.isdecimal()) or (_has_gap(row) and len(row) > 2):
            first, last = (min(first, *orders), max(last, *orders)) if band else (min(orders), max(orders))
            band.append(row)
        else:
            yield row
    yield from _by_cell(band)


def _has_gap(row: Sequence[Line]) -> bool:
    return any(_is_gap(before, line) for before, line in pairwise(row))


def _is_gap(before: Line, line: Line) -> bool:
    """The gap after a bullet or a section's number is a space, however wide."""
    is_label = len(before.text) < 9 and sum(map(str.isalpha, before.text)) < 2
    return line.left - before.right > (3.5 if is_label else _WIDEST_SPACE) * max(before.size, line.size)


def _by_cell(band: Sequence[list[Line]]) -> Iterator[list[Line]]:
    if len(band) < 2 or (len(band) > 8 and all(len(row) == len(band[0]) for row in band)):  # drawn column by column
        yield from band
        return
    row: list[Line] = []
    for line in sorted(_flat(band), key=lambda line: line.order):
        if row and (abs(line.baseline - row[-1].baseline) > 0.5 * line.size or line.left < row[-1].left):
            yield row
            row = []
        row.append(line)
    yield row


def _text_beside(line: Line, longest: Line) -> str:
    """A note's label may have been drawn apart from its line."""
    is_raised = line.size < 0.9 * longest.size and longest.baseline - line.baseline > 0.15 * longest.size
    return (
        RAISED + line.text + RAISED_END if is_raised and len(line.text) < 5 and RAISED not in line.text else line.text
    )


def _joined(row: Sequence[Line]) -> Line:
    if len(row) == 1:
        return row[0]
    is_of_table = len(row) > 2 and not any(line.is_prose for line in row)
    longest = max(row, key=lambda line: len(line.text))
    parts = [_text_beside(row[0], longest)]
    for before, line in pairwise(row):
        gap = (line.left - before.right) / line.size
        is_cell = _is_gap(before, line) or (is_of_table and gap > 0.5 and not ITEM.fullmatch(before.text))
        parts += [CELL_BREAK if is_cell else " " if abs(gap) > 0.1 else "", _text_beside(line, longest)]
    if sum(bool(RIGHT_TO_LEFT.search(line.text)) for line in row) > len(row) / 2:
        parts.reverse()
    right = max(line.right for line in row)
    is_bold = all(line.is_bold for line in row if line is longest or len(line.text) > 8)
    return replace(longest, text="".join(parts), left=row[0].left, right=right, is_bold=is_bold, initial=row[0].initial)
