"""A page as lines of text with their places. Lengths are in points, from the top left corner of the upright page."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from corevoice.io.documents.document import Furniture, is_finished, is_unspaced

# These stand in a line's text, which has no other control characters.
RAISED, RAISED_END = "\x02", "\x03"  # around a superscript
MARK, MARK_END = "\x04", "\x05"  # around the key of a note, in place of its mark
SUPERSCRIPT = re.compile(f"{RAISED}([^{RAISED}{RAISED_END}]*+){RAISED_END}")
NOTE_MARK = re.compile(f"{MARK}([^{MARK}{MARK_END}]*+){MARK_END}")
CELL_BREAK = "\t"  # a gap too wide for a space

_WORD = re.compile(r"[^\W\d_]{2}\S*+")
BULLETS = "•◦▪▫■□●○‣⁃∙►▶➢➤✓❖◆◇"
ITEM = re.compile(
    rf"[{BULLETS}]|[-–*·]\s|(?:\(?(?:\d{{1,3}}(?:\.\d{{1,2}})*|[a-zA-Z]|[ivx]{{2,4}})[.)]|\[\w{{1,8}}\])(?:\s|$)"
)
_FIGURE = r"fig(?:ure|ura|\.)?|abb(?:ildung|\.)|chart|diagram|exhibit|scheme|graphique|gráfico|рис(?:унок|\.)|图|図"
_TABLE = r"tab(?:le|leau|la|elle|ella|ela|\.)|listing|algorithm|box|plate|cuadro|таблица|表"
CAPTION = re.compile(
    rf"(?i:(?P<figure>{_FIGURE})|{_TABLE})\s?(?:[A-Z]?\d{{1,3}}(?:[-–.]\d{{1,3}})*+[a-z]?|[IVX]{{1,5}})"
    r"(?:\s?[.:|–—]|\s[^a-z]|$)"
)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def is_near(self, other: "Box", distance: float) -> bool:
        across = max(self.left - other.right, other.left - self.right)
        down = max(self.top - other.bottom, other.top - self.bottom)
        return across <= distance and down <= distance


_NOWHERE = Box(0, 0, 0, 0)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def upright(left: float, bottom: float, right: float, top: float, turn: int) -> Box:
    """A rectangle in PDF's coordinates, as a reader sees it whose text is `turn` quarters anticlockwise."""
    if turn == 1:
        return Box(bottom, left, top, right)
    if turn == 2:
        return Box(-right, bottom, -left, top)
    if turn == 3:
        return Box(-top, -right, -bottom, -left)
    return Box(left, -top, right, -bottom)


@dataclass(slots=True, eq=False)
class Line:
    """Text on one baseline. Until the columns are known, each wide gap ends a line."""

    text: str
    left: float
    right: float
    baseline: float
    size: float  # of most of its letters
    order: int  # in which the file draws it
    is_bold: bool = False
    is_artifact: bool = False  # the file's tags say that it is no part of the content
    page: int = 0
    column: Box = _NOWHERE
    furniture: Furniture | None = None
    note: str = ""  # the key of the footnote that it is in
    initial: str = ""  # the drop capital before it

    @property
    def top(self) -> float:
        return self.baseline - 0.7 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.2 * self.size

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.right, self.bottom)

    @property
    def plain(self) -> str:
        """Without superscripts and marks."""
        if RAISED not in self.text and MARK not in self.text:
            return self.text
        return NOTE_MARK.sub("", SUPERSCRIPT.sub("", self.text)).strip()

    @property
    def is_finished(self) -> bool:
        return is_finished(self.plain)

    @property
    def is_prose(self) -> bool:
        """Whether it has the length and the words of a line of running text."""
        if self.width < 9 * self.size or CELL_BREAK in self.text:
            return False
        return len(_WORD.findall(self.text)) >= 4 or is_unspaced(self.text[len(self.text) // 2])

    def overlap(self, other: "Line | Box") -> float:
        """Across the page."""
        return min(self.right, other.right) - max(self.left, other.left)


class Graphic(NamedTuple):
    box: Box
    is_image: bool = False
    is_drawn: bool = False  # with curves or slopes, unlike the rules and shading of a table


@dataclass(slots=True)
class Page:
    index: int
    box: Box
    lines: list[Line]
    graphics: list[Graphic] = field(default_factory=list)
    set_aside: list[Line] = field(default_factory=list)  # furniture, which has no place in the reading order
    sideways: list[Line] = field(default_factory=list)  # text to be read that runs in another direction
    is_garbled: bool = False

    def set_apart(self, lines: Sequence[Line], kind: Furniture) -> None:
        for line in lines:
            line.furniture = kind
        self.set_aside += lines
        self.lines = [line for line in self.lines if not line.furniture]


def usual_size(lines: Iterable[Line]) -> float:
    """The size that most of their letters have."""
    counts: Counter[float] = Counter()
    for line in lines:
        counts[round(line.size, 1)] += len(line.text)
    # Recognised text has a slightly different size on each line.
    common = [size for size, _ in counts.most_common(20)]
    return max(common, key=lambda size: sum(counts[near] for near in common if abs(near - size) < 0.3), default=10.0)


def is_same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.07 * max(one, other)


def rows(lines: Iterable[Line]) -> list[list[Line]]:
    """The lines that share a baseline, from the top down and from left to right."""
    found: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if found and line.baseline - found[-1][0].baseline < 0.5 * min(line.size, 1.5 * found[-1][0].size):
            found[-1].append(line)
        else:
            found.append([line])
    return [sorted(row, key=lambda line: line.left) for row in found]


def wording(text: str) -> str:
    """Its letters alone, by which two printings of a title are compared."""
    return "".join(re.findall(r"[^\W\d_]+", text.casefold()))
