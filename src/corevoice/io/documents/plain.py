"""Plain text: its wrapped lines joined into paragraphs, and its chapters found by the wording of their headings.

A wrapper ends a line only when the next word does not fit. So a line with room to spare was ended on purpose, and a
full line was not, unless indentation, a list mark or a heading says otherwise.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from corevoice.io.documents.document import STOPS, UNSPACED, Block, Metadata, Parsed, is_finished, is_unspaced
from corevoice.io.documents.furniture import listed_headings
from corevoice.io.documents.headings import CHAPTER, chapter_levels, heading
from corevoice.io.documents.pagination import without_pagination
from corevoice.io.documents.plain_notes import with_notes_found
from corevoice.io.documents.vocabulary import WORD, Vocabulary

_RULE = re.compile(r"(?:[-=*_~#+|─-╿] ?){3,}+")
_MARGIN = re.compile(r"\s*+(?:>(?![\d=$])\s*+)*+")  # with the quotation marks of e-mail
_ITEM = re.compile(r"(?P<bullet>[-*+•◦▪‣·–—]\s|[•・])|(?P<number>\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)]\s)")
_GOES_ON = re.compile(r"(?:[,，、\xad]|\w[-‐]|\b(?:an?|and|as|at|by|for|from|in|of|on|or|the|to|with|Mrs?\.|Dr\.))$")
_ROW_OF_CONTENTS = re.compile(r"(?: {4}|(?:\. ?){3} *|Page_? +)(?:\d{1,4}|[ivxl]{1,6})$")
_OPENERS = "\"'“‘([_*"
# Project Gutenberg marks where a picture stood. Only its caption is kept.
_PICTURE = re.compile(r"\[Illustration(?:: ?((?:[^\[\]]|\[[^\[\]]{0,200}\]){0,2000}+))?\]")
_CONJUNCTIONS = ("and", "or", "und", "oder")  # "pre- and post-war"


def read_plain(text: str) -> Parsed:
    body, left_out = without_pagination(text)
    texts = paragraphs(_PICTURE.sub(r"\1", body))
    levels = chapter_levels(texts)
    blocks = [
        Block(paragraph, levels.get(index, 0), paragraph if index in levels else "")
        for index, paragraph in enumerate(texts)
    ]
    listed = listed_headings(blocks)
    if len(listed) > 2 * len(levels):
        for index in listed:
            blocks[index] = Block(texts[index], CHAPTER, texts[index])
    blocks = with_notes_found(blocks)
    starts = {index: block.title for index, block in enumerate(blocks) if block.level}
    language = _field("Language", text) if "Project Gutenberg" in text[:2000] else ""
    metadata = Metadata(_field("Title", text), _field("Author", text), language)
    return Parsed(blocks, starts, metadata, left_out=tuple(left_out))


def _field(name: str, text: str) -> str:
    """A line such as "Title: Emma" near the top, as in Project Gutenberg's books."""
    match = re.search(rf"(?m)^{name}: +(\S.*)", text[:2000])
    return match[1].strip() if match else ""


class _Line(NamedTuple):
    text: str
    indent: int
    width: int  # indent included, with a tab as one
    tabs: int  # the further columns that its tabs take for wrappers that expand them


class _Wrapping(NamedTuple):
    width: int
    slack: int  # how far short of the width a wrapper that balances its lines may stop

    def filled(self, line: _Line, following: _Line) -> bool:
        overlong = line.width > 1.3 * self.width + 10 and " " in line.text
        # Chinese or Japanese that is wrapped at its few spaces has very uneven lines.
        uneven = is_unspaced(line.text[-1]) or is_unspaced(following.text[0])
        enough = 0.3 if uneven and not heading(line.text) else 0.75
        nearly_full = line.width > enough * self.width and not is_finished(line.text)
        return (nearly_full or _reach(line, following) > self.width - self.slack) and not overlong


def paragraphs(text: str) -> list[str]:
    """Each paragraph, heading and list item of `text` on one line."""
    text = _single_spaced(_unfolded(text))
    joiner, runs = Joiner(text), list(_runs(text, len))
    if re.search(f"[{UNSPACED}]", text):  # some wrappers count characters, and others give an ideograph two columns
        runs = max(runs, list(_runs(text, _columns)), key=_evenness)
    usual = _wrapping(runs)
    if usual and usual.width < 20 and not any(is_finished(run[-1].text) for run in runs):
        usual = None  # short lines and no sentence: a list
    found = []
    for run in runs:
        wrapping = usual
        if usual and sum(map(_continues, run[1:])) > 1:
            own = _wrapping([run])
            if own and not 0.85 < own.width / usual.width <= 1:
                wrapping = own
        found += [joiner.join(lines) for lines in _split(run, wrapping)]
    return [paragraph for paragraph in found if paragraph.strip()]


def _unfolded(text: str) -> str:
    """Undoes wrapping that cuts at a fixed column, in the middle of words, as `fold` and terminals do."""
    lines = text.split("\n")
    width = max(map(len, lines))
    full = [line for line in lines if len(line) == width]
    inexact = sum(0.75 * width < len(line) < width and not is_finished(line) for line in lines)
    cut_in_words = sum(line[-1:].isalpha() for line in full)
    cut_at_spaces = any(len(line) == width and " " in line[-1:] + after[:1] for line, after in pairwise(lines))
    justified = sum("  " in line.strip() for line in full) > len(full) / 2
    if len(full) < 4 or inexact > len(full) / 10 or cut_in_words < len(full) / 3 or justified or not cut_at_spaces:
        return text
    parts = []
    for line, after in pairwise([*lines, ""]):
        ends_sentence = is_finished(line) and after[:1].isupper()
        was_cut = len(line) == width and after and not ends_sentence
        parts.append(line if was_cut else line + "\n")
    return "".join(parts)


def _single_spaced(text: str) -> str:
    """Undoes a blank line after every line of wrapped text."""
    if re.search(r"\S[ \t]*\n[ \t]*\S", text):
        return text
    inside_sentences = len(re.findall(r"[a-z,] ?\n\n[a-z]", text))
    if inside_sentences < max(3, 0.3 * text.count("\n\n")) or text.count(".") < inside_sentences / 10:
        return text
    return text.replace("\n\n", "\n")


def _runs(text: str, measure: Callable[[str], int]) -> Iterator[list[_Line]]:
    """The runs of lines between blank lines and rules."""
    run: list[_Line] = []
    for line in text.split("\n"):
        written = line.rstrip()
        line = written.expandtabs()
        margin = _MARGIN.match(line)
        indent = margin.end() if margin else 0
        if indent < len(line) and not _RULE.fullmatch(line, indent):
            run.append(_Line(line[indent:], indent, measure(written), len(line) - len(written)))
        elif run:
            yield run
            run = []
    if run:
        yield run


def _columns(text: str) -> int:
    return len(text) if text.isascii() else 2 * len(text) - len(re.sub(f"[{UNSPACED}]+", "", text))


def _line_pairs(runs: Sequence[Sequence[_Line]]) -> Iterator[tuple[_Line, _Line]]:
    for run in runs:
        yield from pairwise(run)


def _evenness(runs: Sequence[Sequence[_Line]]) -> int:
    """How many lines end at the margin."""
    widths = sorted(line.width for line, _ in _line_pairs(runs))
    return sum(0.95 <= width / widths[-1 - len(widths) // 20] <= 1 for width in widths)


def _reach(line: _Line, following: _Line) -> int:
    """The width of `line` had the next word been put on it."""
    if is_unspaced(following.text[0]) and is_unspaced(line.text[-1]):
        return line.width + 4  # a stop may not begin a line, so it takes a character with it
    return line.width + line.tabs + 1 + _columns(following.text.partition(" ")[0])


def _continues(line: _Line) -> bool:
    return line.text.lstrip(_OPENERS)[:1].islower() and not _ITEM.match(line.text)


def _wrapping(runs: Sequence[Sequence[_Line]]) -> _Wrapping | None:
    """How the lines are wrapped, or None if the longest of them end where their sentences do."""
    pairs = list(_line_pairs(runs))
    # An address or a long word overhangs the margin, so it says nothing of the width.
    measured = [pair for pair in pairs if " " in pair[0].text or not pair[0].text.isascii()] or pairs
    widths = sorted(line.width for line, _ in measured)
    if not widths:
        return None
    width = widths[-1 - len(widths) // 20]
    full = [pair for pair in pairs if _reach(*pair) > 0.8 * width]
    broken = [
        (line, after)
        for line, after in full
        if _continues(after) or not (is_finished(line.text) or _ITEM.match(after.text) or heading(after.text))
    ]
    if len(broken) < len(full) / 3 or not any(_is_prose(*pair) for pair in broken):
        return None
    reaches = sorted(_reach(*pair) for pair in broken if _continues(pair[1]) or is_unspaced(pair[0].text[-1]))
    short_by = width - reaches[len(reaches) // 10] if reaches else -1
    return _Wrapping(width, 0 if short_by < 0 else max(2 * short_by + 2, width // 8))


def _is_prose(line: _Line, following: _Line) -> bool:
    """Whether a line end without a stop is in running text, rather than after a title or in a list of names."""
    if following.width > 1.3 * line.width + 10:
        return False
    return (
        _continues(following)
        or _columns(line.text) >= 30
        or bool(_GOES_ON.search(line.text))
        or line.text[-1] > "\u0590"
    )


def _split(run: Sequence[_Line], wrapping: _Wrapping | None) -> Iterator[list[str]]:
    has_stops = any(line.text.rstrip("\"'”’)").endswith(STOPS) and line.text[-1] != ":" for line in run)
    is_list = len(run) > 2 and not has_stops and all(line.text.count(" ") < 3 for line in run)
    margin = min(line.indent for line in run)
    # Where paragraphs begin with an indent, two indented lines in a row are two paragraphs.
    indents_paragraphs = any(
        line.indent > margin == after.indent and _continues(after) for line, after in pairwise(run)
    )
    first, lines = run[0], [run[0].text]
    for index, (line, following) in enumerate(pairwise(run), 1):
        full = bool(wrapping and wrapping.filled(line, following))
        next_is_full = bool(wrapping and index + 1 < len(run) and wrapping.filled(following, run[index + 1]))
        indented = following.indent > (margin if indents_paragraphs else line.indent)
        if _ROW_OF_CONTENTS.search(line.text[-12:]):
            breaks = True
        elif _ITEM.match(following.text):
            breaks = not full or is_finished(line.text) or _are_items(first.text, following.text)
        elif _at_heading(first, line, following, full, next_is_full):
            breaks = True
        elif is_list:
            breaks = not full and not line.text.endswith("-")
        elif indented and not _continues(following) and not _ITEM.match(first.text):
            breaks = is_finished(line.text) or not full or bool(heading(first.text))
        elif _ITEM.match(first.text) and following.indent <= first.indent < line.indent:
            breaks = not _continues(following)
        else:
            breaks = not full and not _runs_on(line, following)
        if breaks:
            yield lines
            first, lines = following, []
        lines.append(following.text)
    yield lines


def _are_items(first: str, following: str) -> bool:
    one, other = _ITEM.match(first), _ITEM.match(following)
    return bool(one and other and one.lastgroup == other.lastgroup)


def _at_heading(first: _Line, line: _Line, following: _Line, full: bool, next_is_full: bool) -> bool:
    """Whether a heading ends with `line` or begins with `following`, though no blank line shows it."""
    if _continues(following):
        return False
    above, below = heading(first.text), heading(following.text)
    if above and (below or (line is first and not above.has_title and not (full and line.text[-1] in ":-–—"))):
        return True
    return bool(below) and is_finished(line.text) and not (full and (next_is_full or is_finished(following.text)))


def _runs_on(line: _Line, following: _Line) -> bool:
    """Whether the sentence plainly goes on, whatever the width."""
    if is_finished(line.text):
        return False
    return _continues(following) or bool(_GOES_ON.search(line.text[-8:]))


class Joiner:
    """Joins lines of `text`, whose other words tell "exam-ple" from "well-known"."""

    def __init__(self, text: str) -> None:
        self._vocabulary = Vocabulary(lambda: text)

    def join(self, lines: Sequence[str]) -> str:
        """`lines` are stripped and not empty."""
        parts = [self._ending(line, following) for line, following in pairwise(lines)]
        joined = "".join([*parts, *lines[-1:]])
        return " ".join(joined.replace("\xad", "").split())

    def _ending(self, line: str, following: str) -> str:
        last, first = line[-1], following[0]
        if last == "\xad" or is_unspaced(last) or is_unspaced(first):
            return line
        if last not in "-‐–—" or not line[-80:].rstrip("-‐–—")[-1:].strip():
            return line + " "
        left, right = re.search(f"({WORD})[-‐]$", line[-40:]), re.match(WORD, following)
        if left and right and self._is_split(left[1], right[0]):
            return line[:-1]
        is_suspended = last == "-" and line[-2] != "-" and following.partition(" ")[0] in _CONJUNCTIONS
        return line + " " if is_suspended else line

    def _is_split(self, left: str, right: str) -> bool:
        """Whether the hyphen between these is the typesetter's. In doubt it stays, which loses least."""
        has_inner_capital = right[0].isupper() or left[1:].isupper()
        if has_inner_capital != (left + right).isupper() or self._vocabulary.has(f"{left}-{right}"):
            return False
        if self._vocabulary.knows(left + right):
            return True
        if right in _CONJUNCTIONS or len(left) == 1:
            return False
        words = [part for part in (left, right) if self._vocabulary.knows(part)]
        return len(words) < 2 and all(len(word) <= 3 for word in words)
