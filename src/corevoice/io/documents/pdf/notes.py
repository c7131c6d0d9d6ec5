"""Finds footnotes and endnotes, and tells their raised marks from powers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from corevoice.io.documents.document import Block
from corevoice.io.documents.pdf.page import (
    CAPTION,
    MARK,
    MARK_END,
    NOTE_MARK,
    RAISED,
    RAISED_END,
    SUPERSCRIPT,
    Box,
    Line,
    Page,
    is_same_size,
)
from corevoice.io.documents.symbols import as_power

_SIGNS = "*∗⋆?†‡§¶‖"
_LABEL = re.compile(
    rf"{RAISED}\(?(?P<raised>\d{{1,4}}|[a-z]|[ivx]{{2,5}}|[{_SIGNS}]{{1,3}})[.)]?{RAISED_END}\s*"
    rf"|(?P<sign>[{_SIGNS.replace('?', '')}]{{1,3}})\s*|\[?(?P<number>\d{{1,4}})(?:[.)\]]?\s+|(?=[A-Z][a-z]))"
)
_CITATION = re.compile(rf"[\[(]?(?:\d{{1,3}}|[{_SIGNS}]{{1,3}})(?:[-–,] ?(?:\d{{1,3}}|[a-z{_SIGNS}]))*+[\])]?,?")
# A power follows a number, a variable, a unit, a function or a bracket with such things in it.
_ENDS_IN_A_WORD = re.compile(r"(?:[^\W\d_]{3}[)\]]?|\S[.,]|\d{4}\)|[;:!?”’\"。，]) ?$")
_TAKES_A_POWER = re.compile(r"(?i)\b(?:sin|cos|tan|log|exp|sec|mol|min|[kcm]?met(?:er|re)s?|miles?|feet|inch(?:es)?)$")
_ENDINGS = re.compile(r"(?i)st|nd|rd|th|e|er|re|ère|ème|me|lle|o|a|os|as|tm|[^\w]+")  # "19th", "1er", "Mme"
_NOTES_TITLE = re.compile(r"(?i)(?:end ?|foot)?notes|notas|anmerkungen|endnoten")
_SMALL = 0.94  # of the text's size
_MOST_LINES = 300  # of a page that are searched for notes


def mark_footnotes(pages: Sequence[Page], body_size: float) -> None:
    """The pages' lines are in reading order."""
    open_note: Line | None = None  # the last line of the last note
    for page in pages:
        for foot in _feet(page, body_size):
            _read_foot(foot, page, open_note, body_size)
            open_note = foot[-1] if foot[-1].note else open_note
        _mark_notes_within(page, body_size)


def _mark_notes_within(page: Page, body_size: float) -> None:
    """Those under a table, and the addresses under the authors' names, end at the first gap."""
    for index, (above, line) in enumerate(pairwise(page.lines[:_MOST_LINES]), 1):
        if line.note or line.size > _SMALL * body_size:
            continue
        opening, key = _LABEL.match(line.text), f"{page.index}.{index}"
        is_labelled = opening is not None and opening["raised"] and _has_words(line.text[opening.end() :])
        if opening and is_labelled and _take_mark(page.lines[:index], opening["raised"], key, is_sure=False):
            line.note, line.text = key, line.text[opening.end() :]
        elif is_same_size(above.size, line.size) and 0 < line.baseline - above.baseline < 1.4 * line.size:
            line.note = above.note


def _has_words(text: str) -> bool:
    return sum(map(str.isalpha, text)) > 1


def _feet(page: Page, body_size: float) -> list[list[Line]]:
    """The runs of small print that have nothing else below them, and those of any size from a first note on."""
    feet: list[list[Line]] = []
    lowest = sorted(page.lines, key=lambda line: -line.baseline)[:_MOST_LINES]
    ruled = [line for above, line in pairwise(page.lines[-_MOST_LINES:]) if _begins_notes(above, line, page)]
    covered: list[Line] = []  # lines of the text, which no note stands above
    in_a_foot = set()
    for line in lowest:
        is_small = line.size < _SMALL * body_size
        is_ruled = any(line.baseline >= first.baseline and line.column == first.column for first in ruled)
        if (is_small or is_ruled) and not any(line.overlap(below) > 0 for below in covered):
            in_a_foot.add(line)
        elif len(line.text) > 3:
            covered.append(line)
    was_in = False
    for index, line in enumerate(page.lines):
        if line in in_a_foot:
            if not was_in or line.baseline < page.lines[index - 1].baseline - line.size:
                feet.append([])
            feet[-1].append(line)
        was_in = line in in_a_foot
    return feet


def _begins_notes(above: Line, line: Line, page: Page) -> bool:
    """By its label, which is a mark on this page too, and a rule or a gap above it."""
    opening = _LABEL.match(line.text)
    if not opening or opening["sign"] or line.top - above.bottom < 0.5 * line.size:
        return False
    mark = RAISED + (opening["raised"] or opening["number"]) + RAISED_END
    if not any(mark in other.text[1:] for other in page.lines):
        return False
    return bool(opening["raised"] and line.is_prose) or _has_rule_above(line, page)


def _has_rule_above(line: Line, page: Page) -> bool:
    """From the margin, and with none below it, unlike those of a table."""
    lowest = max(other.baseline for other in page.lines)
    rules = [rule for rule in _rules(page) if rule.top < lowest + line.size]  # not that of the running foot
    for rule in rules:
        is_placed = -2 < line.top - rule.top < 2 * line.size and -1 < (line.left - rule.left) / line.size < 3
        if is_placed and not any(
            other.top > line.top and line.overlap(other) > line.width / 2 for other in rules[-50:]
        ):
            return True
    return False


def _has_short_rule_above(line: Line, page: Page) -> bool:
    """As only footnotes have."""
    rules = [rule for rule in _rules(page) if -2 < line.top - rule.top < 2 * line.size and line.overlap(rule) > 0]
    return _has_rule_above(line, page) and all(rule.width < 0.6 * line.column.width for rule in rules)


def _rules(page: Page) -> list[Box]:
    return [graphic.box for graphic in page.graphics if graphic.box.height < 2.5 and graphic.box.width > 20]


def _read_foot(foot: Sequence[Line], page: Page, open_note: Line | None, body_size: float) -> None:
    text = [line for line in page.lines if line not in foot and not line.note]
    is_below_text = any(line.baseline < foot[0].baseline and line.overlap(foot[0].column) > 0 for line in text)
    is_under_rule = is_below_text and foot[0].is_prose and _has_short_rule_above(foot[0], page)
    key = ""
    for index, line in enumerate(foot):
        opening = _LABEL.match(line.text)
        own_key = f"{page.index}.{page.lines.index(line)}"
        if opening and _has_words(line.text[opening.end() :]):
            label = opening["raised"] or opening["sign"] or opening["number"]
            is_marked = _take_mark([*text, *foot[:index]], label, own_key, is_sure=not opening["number"])
            is_low = line.baseline > page.box.top + 0.6 * page.box.height
            if is_under_rule and not is_marked and (index == 0 or foot[index - 1].is_finished):
                is_marked = _take_level_mark(text, label, own_key) or index == 0
            if is_marked or (is_below_text and is_low and not opening["number"] and line.is_prose):
                key, line.text = own_key, line.text[opening.end() :]
        if not key and is_below_text and not CAPTION.match(foot[0].text):
            is_ruled = _has_rule_above(line, page)
            is_open = open_note and open_note.page >= page.index - 1 and is_same_size(open_note.size, line.size)
            is_cut = open_note and not open_note.is_finished and open_note.is_prose and line.text[0].islower()
            if open_note and is_open and line.is_prose and (is_ruled or (is_cut and index == 0)):
                key = open_note.note
            elif index == 0 and (is_under_rule or _is_imprint(foot, page, text, body_size)):
                key = own_key
        line.note = key


def _is_imprint(foot: Sequence[Line], page: Page, text: Sequence[Line], body_size: float) -> bool:
    """The small print under the text of a paper's first page: its copyright, its dates and its authors' addresses."""
    above = [line for line in text if line.overlap(foot[0].column) > 0 and line.baseline < foot[0].baseline]
    is_low = foot[0].baseline > page.box.top + 0.66 * page.box.height
    is_apart = foot[0].top - max(line.bottom for line in above) > 0.5 * body_size
    words = " ".join(line.text for line in foot)
    is_worded = re.search(r"(?i)©|copyright|permission to|licen[cs]e|received|e-?mail|\S@\S|supported|\bdoi\b", words)
    return page.index < 2 and is_low and is_apart and bool(is_worded)


def _take_mark(lines: Sequence[Line], label: str, key: str, is_sure: bool) -> bool:
    """Puts the note's key in place of its marks. One that could be a power is taken only if there is no other."""
    label = label.replace("∗", "*")
    found = []
    for line in lines:
        for raised in SUPERSCRIPT.finditer(line.text):
            if label in re.split(r"[,\s]+", raised[1].strip("()[]").replace("∗", "*")):
                found.append((line, raised))
    marks = [(line, raised) for line, raised in found if _follows_a_word(line.text, raised.start())]
    if not marks and (is_sure or len(found) == 1):
        marks = [(line, raised) for line, raised in found if raised.start()][-1:]
    for line, raised in reversed(marks):
        others = [part for part in re.split(r"[,\s]+", raised[1].strip("()[]")) if part.replace("∗", "*") != label]
        rest = RAISED + ",".join(others) + RAISED_END if any(others) else ""
        line.text = line.text[: raised.start()] + rest + MARK + key + MARK_END + line.text[raised.end() :]
    if marks or label[0] not in _SIGNS:
        return bool(marks)
    for line in lines:  # an asterisk or a dagger is raised by its shape
        sign = re.search(rf"(?<=[\w.,;:!?”’)]){re.escape(label)}(?![\w*])", line.text.replace("∗", "*"))
        if sign:
            line.text = line.text[: sign.start()] + MARK + key + MARK_END + line.text[sign.end() :]
            return True
    return False


def _take_level_mark(lines: Sequence[Line], label: str, key: str) -> bool:
    """Some fonts cannot raise a figure, and recognised text may not say that it is. It then follows a stop."""
    mark = re.compile(rf"(?<=[^\W\d_][.,;:)”]) ?{re.escape(label)}(?= |$)|(?<=[)”][.,]) ?{re.escape(label)}(?= |$)")
    marked = [line for line in lines if mark.search(line.text)]
    if len(marked) == 1:
        marked[0].text = mark.sub(MARK + key + MARK_END, marked[0].text, count=1)
    return len(marked) == 1


def _follows_a_word(text: str, position: int) -> bool:
    before = NOTE_MARK.sub("", text[max(position - 40, 0) : position])
    return bool(_ENDS_IN_A_WORD.search(before)) and not _TAKES_A_POWER.search(before)


def without_marks(text: str) -> tuple[str, tuple[str, ...]]:
    """The text to speak, and its marks: the keys of footnotes, and "#3" for a raised 3 with no note on its page."""

    def spoken(raised: re.Match[str]) -> str:
        inner = raised[1].strip()
        if _CITATION.fullmatch(inner) and _follows_a_word(text, raised.start()):
            return "".join(f"{MARK}#{number}{MARK_END}" for number in re.findall(r"\d+", inner))
        if raised.start() == 0:
            return inner + " "
        if as_power(inner):
            return as_power(inner)
        if _ENDINGS.fullmatch(inner) or re.match(r"[A-Za-z]", text[raised.end() : raised.end() + 1]):
            return inner
        return f" {inner}" if _follows_a_word(text, raised.start()) else f"^{inner}"

    marked = SUPERSCRIPT.sub(spoken, text)
    plain = NOTE_MARK.sub("", re.sub(f" (?={MARK}[^{MARK}{MARK_END}]*+{MARK_END}[.,;:])", "", marked))
    return " ".join(plain.split()), tuple(NOTE_MARK.findall(marked))


def with_endnotes_linked(blocks: Sequence[Block]) -> list[Block]:
    """Numbered paragraphs under a title such as "Notes" are the notes of the marks that wait for one."""
    linked = list(blocks)
    waiting: defaultdict[str, list[int]] = defaultdict(list)  # blocks, by label; numbers start again in each chapter
    is_in_notes, key = False, ""
    for index, block in enumerate(blocks):
        if block.furniture or block.note:
            continue
        opening = _LABEL.match(block.text) if is_in_notes else None
        label = f"#{opening['number']}" if opening else ""
        if opening and waiting[label]:
            key, marked = f"end {index}", waiting[label].pop(0)
            marks = tuple(key if mark == label else mark for mark in linked[marked].marks)
            linked[marked] = linked[marked]._replace(marks=marks)
            linked[index] = Block(block.text[opening.end() :], note=key)
        elif _NOTES_TITLE.fullmatch(block.text):
            is_in_notes = True
        elif not (block.level and any(waiting.values())):
            is_in_notes = is_in_notes and not block.level
            for mark in block.marks:
                if mark.startswith("#"):
                    waiting[mark].append(index)
    return linked
