"""Finds what stands in the margins: running heads and feet, page numbers and line numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from corevoice.io.documents.document import Furniture
from corevoice.io.documents.headings import heading
from corevoice.io.documents.pdf.page import CAPTION, RAISED, Line, Page, is_same_size, rows, wording

ROMAN = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_LONE_NUMBER = re.compile(
    rf"(?i)[-–—\[(|·•~ ]{{0,3}}(?:(?:page|p\.|seite|p[aá]gina) ?)?(?:(?:[a-z\d]{{1,2}}[-–])?\d{{1,4}}|{ROMAN})"
    r"(?: ?(?:of|/|von|de|sur|di) ?\d{1,4})?[-–—\])|·•~ ]{0,3}"
)
_IMPRINT = re.compile(
    r"(?i)©|\bcopyright\b|\bdoi\b|\bIS[SB]N\b|\barXiv:|\bvol(?:\.|ume) ?\d|\bproceedings of\b|\bpreprint\b"
    r"|\bjournal\b|\bdownloaded from\b|\ball rights reserved\b|\bpublished (?:in|as|by)\b|\bto appear in\b|\$\d+\.00"
)
_MOST_ROWS = 4  # of one head or foot
_MARGIN = 0.25  # of the page's height; a small book may be printed on large paper
_NEAR_PAGES = 6
_SAME_HEIGHT = 5  # points; scanned pages do not lie alike
_FEWEST_LINE_NUMBERS = 4


@dataclass(slots=True, eq=False)
class _Row:
    """A row near a page's edge."""

    page: Page
    lines: list[Line]
    place: float  # from the nearer edge, and negative from the bottom
    is_apart: bool  # from the next row towards the middle of the page
    is_far_apart: bool  # farther than paragraphs are
    is_in_paragraph: bool  # it is prose, and so is the next row, which follows closely
    text: str
    wording: str
    offsets: set[int]  # of the numbers at its ends from the page's index
    recurs: bool = False
    is_constant: bool = False  # several pages near it have its very words there

    @property
    def size(self) -> float:
        return max(self.lines, key=lambda line: len(line.text)).size


def mark_heads_and_feet(pages: Sequence[Page], body_size: float) -> None:
    edges = [(_edge(page, 1), _edge(page, -1)) for page in pages]
    by_page = [[*head, *foot] for head, foot in edges]
    for index, own in enumerate(by_page):
        near = [row for rows_there in _around(by_page, index) for row in rows_there]
        for row in own:
            repetitions = [other for other in near if _is_repetition(row, other)]
            row.recurs = bool(repetitions)
            row.is_constant = bool(row.wording) and sum(other.wording == row.wording for other in repetitions) >= 3

    found = []
    for index, page in enumerate(pages):
        near = [row for rows_there in _around(by_page, index) for row in rows_there]
        for edge in edges[index]:
            # A head ends at a gap, and has nothing but furniture between it and the page's edge.
            count = 0
            for position, row in enumerate(edge, 1):
                if not _is_furniture(row, near, pages, body_size):
                    break
                is_number = bool(_LONE_NUMBER.fullmatch(row.text)) and row.recurs
                is_small = row.is_constant and row.size < 0.93 * body_size
                count = position if row.is_apart or is_number or is_small else count
            found += [(page, row) for row in edge[: max(count, _imprint(edge, body_size))]]
    for page, row in found:
        kind = Furniture.PAGE_NUMBERS if _LONE_NUMBER.fullmatch(row.text) else Furniture.RUNNING_HEADS
        page.set_apart([line for line in row.lines if not line.furniture], kind)


def _imprint(edge: Sequence[_Row], body_size: float) -> int:
    """How many rows name the journal or the rights, above or below the first page of a paper."""
    count = next((position for position, row in enumerate(edge, 1) if row.is_apart), 0)
    if not count or edge[0].page.index > 1 or abs(edge[0].place) > 0.14 * edge[0].page.box.height:
        return 0
    is_small = all(
        row.size < (1.1 if count == 1 and (row.place > 0 or row.is_far_apart) else 0.95) * body_size
        for row in edge[:count]
    )
    text = " ".join(row.text for row in edge[:count])
    return count if is_small and len(text) < 250 and RAISED not in text and _IMPRINT.search(text) else 0


def _around(by_page: Sequence[list[_Row]], index: int) -> list[list[_Row]]:
    return [*by_page[max(index - _NEAR_PAGES, 0) : index], *by_page[index + 1 : index + 1 + _NEAR_PAGES]]


def _edge(page: Page, step: int) -> list[_Row]:
    """The rows from the top down if `step` is 1, and from the bottom up if it is -1."""
    every = rows(page.lines)[::step]
    steps = sorted(abs(one[0].baseline - other[0].baseline) for one, other in pairwise(every))
    found = []
    for index, lines in enumerate(every[:_MOST_ROWS]):
        baseline = lines[0].baseline
        place = baseline - (page.box.top if step == 1 else page.box.bottom)
        if abs(place) > _MARGIN * page.box.height:
            break
        is_apart = is_far_apart = True
        if index + 1 < len(every):
            inner = every[index + 1][0]
            usual = max(1.25 * min(inner.size, lines[0].size), min(steps[len(steps) // 2], 2.4 * inner.size))
            is_apart = abs(inner.baseline - baseline) > (1.2 * usual if len(steps) > 4 else 1.8 * lines[0].size)
            is_far_apart = abs(inner.baseline - baseline) > 2.2 * usual
        is_in_paragraph = not is_apart and lines[0].is_prose and every[index + 1][0].is_prose
        text = " ".join(line.text for line in lines)
        ends = [word for line in lines for word in re.findall(r"^\W{0,3}\d{1,5}\b|\b\d{1,5}\W{0,3}$", line.text)]
        offsets = {int(re.sub(r"\D", "", number)) - page.index for number in ends}
        found.append(_Row(page, lines, place, is_apart, is_far_apart, is_in_paragraph, text, wording(text), offsets))
    return found


def _is_repetition(row: _Row, other: _Row) -> bool:
    """Whether it has the other's words, or the page number that follows from the other's."""
    if abs(row.place - other.place) > 2 * _SAME_HEIGHT:
        return bool(_LONE_NUMBER.fullmatch(row.text) and row.offsets & other.offsets)
    if len(row.wording) > 2 and row.wording == other.wording:
        return row.text == other.text or not _is_chapter_label(row)
    is_numbered = row.offsets & other.offsets and is_same_size(row.size, other.size)
    return bool(is_numbered) and not _is_chapter_label(row)


def _is_chapter_label(row: _Row) -> bool:
    return len(row.lines) == 1 and heading(row.text) is not None


def _is_furniture(row: _Row, near: Sequence[_Row], pages: Sequence[Page], body_size: float) -> bool:
    if all(line.is_artifact for line in row.lines) and row.size < 1.3 * body_size:
        return True
    if _LONE_NUMBER.fullmatch(row.text):
        is_chapter_number = row.place > 0 and not row.recurs and not _is_outside_text(row, pages)
        is_counted = sum(bool(row.offsets & other.offsets) for other in near) >= 3 and row.size < 1.7 * body_size
        return is_counted or (row.size < 1.3 * body_size and not is_chapter_number)
    if row.text.startswith(RAISED) or CAPTION.match(row.text):
        return False
    level = [other for other in near if abs(other.place - row.place) <= _SAME_HEIGHT]
    if row.size > 1.2 * body_size:
        return row.page.index > 0 and sum(other.text == row.text for other in level) >= 3
    is_sentence = is_same_size(row.size, body_size) and len(row.lines) == 1 and row.lines[0].is_finished
    if row.is_in_paragraph and is_same_size(row.size, body_size):
        return False
    if is_sentence and not row.is_far_apart and not _IMPRINT.search(row.text):
        return False
    if row.recurs:
        return (row.is_constant and not is_same_size(row.size, body_size)) or _is_outside_text(row, pages)
    # A head that names its section may stand on one page alone, but where the other heads do.
    heads = [other for other in level if other.recurs and other.is_apart and is_same_size(other.size, row.size)]
    return len(heads) >= 2 and any(other.wording for other in heads) and _is_outside_text(row, pages)


def _is_outside_text(row: _Row, pages: Sequence[Page]) -> bool:
    """Whether few of the pages near it have running text at its height."""
    index = row.page.index
    near = [page for page in pages[max(index - _NEAR_PAGES, 0) : index + _NEAR_PAGES] if page is not row.page]
    return sum(_has_text_at(page, row.place) for page in near) <= len(near) / 4


def _has_text_at(page: Page, place: float) -> bool:
    """Whether a paragraph of several lines reaches that far out."""
    height = place + (page.box.top if place > 0 else page.box.bottom)
    inwards = 1 if place > 0 else -1
    depths = sorted((line.baseline - height) * inwards / line.size for line in page.lines if line.is_prose)
    if not depths or depths[0] > 0.5:
        return False
    return len({round(depth) for depth in depths if -0.5 < depth < 4.6}) >= 4


def mark_side_heads(pages: Sequence[Page]) -> None:
    """Some journals and books print their heads and page numbers beside the text."""
    found = defaultdict(list)
    for page in pages:
        prose = [line for line in page.lines if line.is_prose]
        if len(prose) < 5:
            continue
        left, right = median(line.left for line in prose), median(line.right for line in prose)
        for line in page.lines:
            is_outside = max(left - line.right, line.left - right) > 1.2 * line.size
            if is_outside and not line.is_prose and sum(line.overlap(other) > 0 for other in prose) < len(prose) / 5:
                is_number = line.text.isdecimal() and len(line.text) < 6
                constant = int(line.text) - page.index if is_number else line.text
                found[constant, round(line.left / 20), round(line.baseline / 4)].append((page, line))
    for (constant, _, _), places in found.items():
        span = places[-1][0].index - places[0][0].index + 1
        if len(places) >= max(3, span / 3) and (isinstance(constant, int) or len(constant) > 1):
            for page, line in places:
                page.set_apart([line], Furniture.PAGE_NUMBERS if isinstance(constant, int) else Furniture.RUNNING_HEADS)


def mark_line_numbers(page: Page) -> None:
    numbers = [line for line in page.lines if line.text.isdecimal() and len(line.text) < 6]
    if len(numbers) < _FEWEST_LINE_NUMBERS:
        return
    prose = [line for line in page.lines if line.is_prose]
    for column in _aligned(numbers):
        steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(column))
        counts_up = any(steps[step] >= 0.8 * (len(column) - 1) for step in (1, 5, 10))
        is_outside = sum(line.overlap(column[-1]) > 0 for line in prose) <= len(prose) / 10
        if counts_up and is_outside and _numbers_running_text(column, page.lines):
            page.set_apart(column, Furniture.LINE_NUMBERS)


def _aligned(numbers: Sequence[Line]) -> Iterator[list[Line]]:
    columns = defaultdict(list)
    start = float("-inf")
    for line in sorted(numbers, key=lambda line: line.left):
        if line.left > start + 2 * line.size:
            start = line.left
        columns[start].append(line)
    for column in columns.values():
        if len(column) >= _FEWEST_LINE_NUMBERS:
            yield sorted(column, key=lambda line: line.baseline)


def _numbers_running_text(column: Sequence[Line], lines: Sequence[Line]) -> bool:
    """The rows of a table and the items of a list are numbered too, but each of those begins anew."""
    numbered = set(column)
    firsts = []
    for row in rows(lines):
        words = [line for line in row if line not in numbered]
        if len(words) < len(row):
            firsts.append(words[0].text[0] if words else "")
    is_sparse = int(column[1].text) - int(column[0].text) > 1
    return is_sparse or sum(not first or first.islower() for first in firsts) >= len(firsts) / 3
