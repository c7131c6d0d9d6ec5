"""Takes the page numbers and running heads out of plain text that was copied from pages, as pdftotext gives it."""

import re
from collections import Counter
from collections.abc import Sequence

from corevoice.io.documents.document import Furniture, is_finished
from corevoice.io.documents.headings import heading

_NUMBER = r"(?P<number>\d{1,4})"
_LONE_NUMBER = re.compile(rf"(?i)[-–—\[(]? ?(?:page |p\. ?)?{_NUMBER}(?: ?(?:of|/) ?\d{{1,4}})? ?[-–—\])]?")
_NUMBER_AND_HEAD = re.compile(rf"{_NUMBER}\s\D{{2,100}}")
_HEAD_AND_NUMBER = re.compile(rf"\D{{2,100}}\s{_NUMBER}")
_PAGE_MARK = re.compile(r"\[(?:Pg|Page) (?:\d{1,4}|[ivxlc]{1,7})\] ?")  # as in Project Gutenberg's texts
_NUMBER_IN_BRACES = re.compile(r"(?<![\w^}\\])\{(\d{1,4})\} ?")
_PAGE_LINES = range(8, 160)
_FEWEST_PAGES = 3


def without_pagination(text: str) -> tuple[str, list[Furniture]]:
    """The text, in which a sentence that a page's end cut is whole again, and what was taken out."""
    text, marks = _PAGE_MARK.subn("", text)
    in_braces = [int(number) for number in _NUMBER_IN_BRACES.findall(text)]
    if len(in_braces) > _FEWEST_PAGES and in_braces == sorted(set(in_braces)):  # a note's label would come twice
        text, marks = _NUMBER_IN_BRACES.subn("", text)
    lines = text.split("\n")
    numbered = _numbered_lines(lines)
    if not numbered:
        return text, [Furniture.PAGE_NUMBERS] if marks else []
    heads = _running_heads(lines, numbered)
    has_heads = heads or not all(_LONE_NUMBER.fullmatch(lines[index].strip()) for index in numbered)
    found = [Furniture.PAGE_NUMBERS, Furniture.RUNNING_HEADS] if has_heads else [Furniture.PAGE_NUMBERS]
    return _without(lines, {*numbered, *heads}), found


def _numbered_lines(lines: Sequence[str]) -> list[int]:
    """Lines whose numbers count up a page apart. Unlike those of chapters or stanzas, some stand inside a sentence."""
    chains: dict[int, list[int]] = {}  # by the number that would come next
    every_chain: list[list[int]] = []
    for index, line in enumerate(lines):
        number = _page_number(line.strip())
        if number is None:
            continue
        # The first page of a chapter often has no number.
        for missing in (0, 1, 2):
            chain = chains.get(number - missing)
            if chain and (index - chain[-1]) // (missing + 1) in _PAGE_LINES:
                del chains[number - missing]
                break
        else:
            chain = []
            every_chain.append(chain)
        chain.append(index)
        if len(chain) >= len(chains.get(number + 1, ())) or index - chains[number + 1][-1] > _PAGE_LINES.stop:
            chains[number + 1] = chain
    found = []
    for chain in every_chain:
        if len(chain) < _FEWEST_PAGES or not _are_alike([lines[index] for index in chain]):
            continue
        heads = set(_running_heads(lines, chain))
        if sum(_cuts_a_sentence(lines, index, heads) for index in chain) >= len(chain) / 4:
            found += chain
    return found


def _page_number(line: str) -> int | None:
    if not line or len(line) > 120 or not re.search(r"^\W{0,2}\d|\d\W{0,2}$", line):
        return None
    lone = _LONE_NUMBER.fullmatch(line)
    if lone:
        return int(lone["number"])
    named = heading(line)
    if named and not named.has_title:
        return None
    head = _NUMBER_AND_HEAD.fullmatch(line) or _HEAD_AND_NUMBER.fullmatch(line)
    return int(head["number"]) if head else None


def _are_alike(lines: Sequence[str]) -> bool:
    """Verses and notes are numbered too, but each has words of its own."""
    return len({_wording(line) for line in lines}) <= max(2, len(lines) / 3)


def _wording(line: str) -> str:
    return " ".join(re.findall(r"[^\W\d]+", line.lower()))


def _neighbours(lines: Sequence[str], index: int, step: int) -> list[int]:
    """The nearest two lines with text on one side."""
    near = range(index + step, index + 8 * step, step)
    return [place for place in near if 0 <= place < len(lines) and lines[place].strip()][:2]


def _cuts_a_sentence(lines: Sequence[str], index: int, heads: set[int]) -> bool:
    above = [lines[place].strip() for place in _neighbours(lines, index, -1) if place not in heads]
    below = [lines[place].strip() for place in _neighbours(lines, index, 1) if place not in heads]
    return bool(above and below) and not is_finished(above[0]) and below[0][0].islower()


def _running_heads(lines: Sequence[str], numbered: Sequence[int]) -> list[int]:
    """The lines next to the page numbers that look like titles, and come again there."""
    beside: set[int] = set()
    for index in numbered:
        beside.update(_neighbours(lines, index, -1)[:1], _neighbours(lines, index, 1)[:1])
    heads = set()
    for line, count in Counter(lines[place].strip() for place in beside).items():
        is_title = line.isupper() or not (line[0].islower() or line.endswith((",", ";")) or is_finished(line))
        if is_title and count > 1:
            heads.add(line)
    return [place for place in beside if lines[place].strip() in heads]


def _without(lines: Sequence[str], removed: set[int]) -> str:
    kept: list[str] = []
    at_break = False
    for index, line in enumerate(lines):
        if index in removed:
            at_break = True
            while kept and not kept[-1].strip():
                kept.pop()
        elif line.strip() or not at_break:
            if at_break and kept and (is_finished(kept[-1].rstrip()) or heading(line.strip())):
                kept.append("")
            kept.append(line)
            at_break = False
    return "\n".join(kept)
