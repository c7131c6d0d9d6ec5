"""Puts glyphs together as lines, with their spaces and superscripts."""

import re
import statistics
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from corevoice.io.documents.document import is_unspaced
from corevoice.io.documents.drop_capitals import INITIAL
from corevoice.io.documents.pdf.glyphs import SLANTED, Glyph, Space
from corevoice.io.documents.pdf.page import RAISED, RAISED_END, Line

# Gaps are in ems. A gutter between columns may be as narrow as one.
_WIDEST_SPACE = 0.8
_UNEVEN_SPACES = 0.08  # by which those of one line may differ
_NARROWEST_SPACE = 0.18
_WIDEST_KERN = 0.09
_DROP_CAPITAL = 1.6  # times the size of the text
_COMPATIBLE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf\U0001d400-\U0001d7ff]+")  # ligatures, letter forms
_NOT_TEXT = re.compile("[\x00\x01\x06-\x1f\x7f-\x9f\u200b\ue000-\uf8ff\ufeff\ufffd-\uffff]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def read_lines(glyphs: Sequence[Glyph]) -> list[Line]:
    """`glyphs` all run in one direction."""
    lines: list[Line] = []
    drawn = set()
    for run in _with_loose_lines_whole(_runs(glyphs)):
        line = _line(run, len(lines))
        place = (line.text, round(line.left / 3), round(line.baseline / 3))  # a shadow or false bold is drawn twice
        if line.text and place not in drawn:
            lines.append(line)
            drawn.add(place)
    return lines


def _runs(glyphs: Sequence[Glyph]) -> Iterator[list[Glyph]]:
    run: list[Glyph] = []
    left = right = baseline = size = 0.0
    for glyph in glyphs:
        own = glyph.style.size
        if run:
            em = max(size, own)
            gap = max(glyph.left - right, left - glyph.right)
            is_apart = abs(glyph.baseline - baseline) > 0.62 * em or gap > _WIDEST_SPACE * em
            is_after_number = gap > 0.5 * em and len(run) < 5 and _text(run).isdigit()  # it may number the line
            is_after_initial = size > _DROP_CAPITAL * own and len(run) < 4 and INITIAL.fullmatch(_text(run))
            is_initial = own > _DROP_CAPITAL * size and glyph.left < right - size
            if (is_apart or is_after_number or is_after_initial or is_initial) and glyph.style.turn != SLANTED:
                yield run
                run = []
        if not run:
            left, right, baseline, size = glyph.left, glyph.right, glyph.baseline, own
        elif own >= 0.9 * size:
            baseline, size = glyph.baseline, own
        left, right = min(left, glyph.left), max(right, glyph.right)
        run.append(glyph)
    if run:
        yield run


def _with_loose_lines_whole(runs: Iterable[list[Glyph]]) -> Iterator[list[Glyph]]:
    """A narrow justified column stretches its spaces as wide as the gaps of a table, but stretches them all alike."""
    row: list[list[Glyph]] = []
    for run in runs:
        if row and not _is_next_word(row, run):
            yield from _as_line_or_cells(row)
            row = []
        row.append(run)
    yield from _as_line_or_cells(row)


def _is_next_word(row: Sequence[Sequence[Glyph]], run: Sequence[Glyph]) -> bool:
    first, last = run[0], row[-1][-1]
    gap = first.left - last.right
    if not first.space or abs(first.baseline - last.baseline) > 0.1 * first.style.size or gap < 0:
        return False
    return len(row) == 1 or abs(gap - (row[1][0].left - row[0][-1].right)) < _UNEVEN_SPACES * first.style.size


def _as_line_or_cells(row: Sequence[list[Glyph]]) -> Iterator[list[Glyph]]:
    glyphs = list(chain.from_iterable(row))
    spaces = [(glyph.left - before.right) / glyph.style.size for before, glyph in pairwise(glyphs) if glyph.space]
    is_even = len(spaces) > 1 and max(spaces) - min(spaces) < 2 * _UNEVEN_SPACES
    if len(row) > 1 and is_even and sum(glyph.text.isalpha() for glyph in glyphs) > len(glyphs) / 2:
        yield glyphs
    else:
        yield from row


def _text(run: Sequence[Glyph]) -> str:
    return "".join(glyph.text for glyph in run)


def _line(run: Sequence[Glyph], order: int) -> Line:
    by_size = sorted(run, key=lambda glyph: glyph.style.size)
    # Small capitals, and the exponents of a short formula, may outnumber the letters of full size.
    is_short_or_capitals = len(run) < 8 or _text(run).isupper()
    size = by_size[-1 if is_short_or_capitals else len(run) * 2 // 3].style.size
    baseline = statistics.median(glyph.baseline for glyph in run if glyph.style.size == size)
    return Line(
        _cleaned(_written(run, size, baseline)),
        min(glyph.left for glyph in run),
        max(glyph.right for glyph in run),
        baseline,
        size,
        order,
        is_bold=sum(glyph.style.is_bold for glyph in run) > 0.85 * len(run),
        is_artifact=run[0].style.is_artifact,
    )


def _written(run: Sequence[Glyph], size: float, baseline: float) -> str:
    gaps = [max(glyph.left - before.right, before.left - glyph.right) / size for before, glyph in pairwise(run)]
    tracking = max(statistics.median(gaps), 0.0) if len(gaps) > 3 else 0.0  # "C H A P T E R"
    is_spaced_out = tracking > _WIDEST_KERN and sum(glyph.text.isalpha() for glyph in run) > 0.75 * len(run)
    if is_spaced_out and all(glyph.space and glyph.text.isupper() for glyph in run[1:]):  # with the space bar
        run = [replace(glyph, space=Space.GUESSED) for glyph in run]
    parts = []
    was_raised = False
    for index, glyph in enumerate(run):
        is_small = glyph.style.size < 0.9 * size
        is_raised = is_small and baseline - glyph.baseline > 0.15 * size and glyph.text not in "’'”\"®™°"
        is_raised = is_raised or glyph.is_superior
        if was_raised and not is_raised:
            parts.append(RAISED_END)
        if index:
            before, gap = run[index - 1], gaps[index - 1]
            is_subscript = is_small and glyph.baseline - before.baseline > 0.1 * size and glyph.text.isalpha()
            # InDesign writes a space inside a ligature.
            is_in_ligature = gap < _WIDEST_KERN / 2 and index > 1 and run[index - 2].left == before.left
            if is_subscript or (
                _is_space(before, glyph, gap - tracking if is_spaced_out else gap) and not is_in_ligature
            ):
                parts.append(" ")
        if is_raised and not was_raised:
            parts.append(RAISED)
        is_bullet = index == 0 and "\uf020" < glyph.text <= "\uf0ff" and (len(run) == 1 or run[1].space)
        parts.append("•" if is_bullet else "" if glyph.text < " " else glyph.text)
        was_raised = is_raised
    return "".join(parts) + (RAISED_END if was_raised else "")


def _is_space(before: Glyph, glyph: Glyph, gap: float) -> bool:
    if glyph.space is Space.WRITTEN:
        return True
    if gap < -0.2 or (is_unspaced(before.text[0]) and is_unspaced(glyph.text[0])):
        return False
    if glyph.space is Space.GUESSED:
        return gap > _WIDEST_KERN or before.text in "fﬀ"  # an f overhangs the space after it
    return gap > _NARROWEST_SPACE


def _cleaned(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium gives halves of pairs
        text = _COMPATIBLE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", text)
    return " ".join(_NOT_TEXT.sub("", text).replace(RAISED + RAISED_END, "").split())


def attach_initials(lines: Sequence[Line], body_size: float) -> list[Line]:
    """Gives each drop capital to the line that it begins, and lets the lines beside it start at the margin."""
    capitals = [line for line in lines if line.size > _DROP_CAPITAL * body_size and INITIAL.fullmatch(line.text)]
    attached = set()
    for capital in capitals[:50]:
        beside = [
            line
            for line in lines
            if _DROP_CAPITAL * line.size < capital.size
            and capital.left < line.left < capital.right + 1.5 * line.size
            and capital.top < line.baseline < capital.baseline + 0.5 * line.size
        ]
        is_narrow_text = len(beside) > 1 and any(" " in line.text for line in beside)
        if capital.text.isupper() and (is_narrow_text or any(line.is_prose for line in beside)):
            min(beside, key=lambda line: line.baseline).initial = capital.text
            attached.add(capital)
            for line in beside:
                line.left = capital.left
    return [line for line in lines if line not in attached]
