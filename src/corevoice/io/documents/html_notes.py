"""Follows the links of note marks to their notes, in a web page or across the pages of an EPUB."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from corevoice.io.documents.document import Block, Furniture
from corevoice.io.documents.html_roles import NOTE_LABEL
from corevoice.io.documents.plain_notes import with_notes_found

_MOST_PARAGRAPHS = 30  # of a note that no element encloses
_OPENING = re.compile(rf"(?P<label>{NOTE_LABEL}|[⁰¹²³⁴-⁹]{{1,4}}+)[.:]?(?:\s+|$|(?<=[\])*†‡⁰¹²³⁴-⁹]))")


class Mark(NamedTuple):
    """A note's mark in the text, or the link from a note back to it."""

    block: int
    label: str
    target: int | None  # the block that it leads to


def with_notes_linked(blocks: Sequence[Block], marks: Sequence[Mark]) -> list[Block]:
    """Every block of a note gets that note's key, and the block with its mark refers to it."""
    linked = list(blocks)
    backlinked = {mark.block for mark in marks if mark.target is not None and mark.target < mark.block}
    noted = [mark for mark in marks if _leads_to_a_note(mark, blocks, backlinked)]
    first_marks = {mark.target: mark for mark in reversed(noted) if mark.target is not None}
    marked_blocks = {mark.block for mark in noted}

    for start, following in pairwise([*sorted(first_marks), len(blocks)]):
        end = _end_of_note(blocks, start, following, marked_blocks)
        for index in range(start, end):
            linked[index] = blocks[index]._replace(note=f"at {start}", furniture=_unless_notes(blocks[index]))
        linked[start] = linked[start]._replace(text=_without_label(blocks[start].text, first_marks[start].label))
    for index, own in groupby(noted, lambda mark: mark.block):
        keys = [f"at {mark.target}" for mark in own]
        linked[index] = linked[index]._replace(marks=(*linked[index].marks, *keys))
    for index, block in enumerate(linked):
        if block.furniture is Furniture.NOTES and not block.level:  # among notes, with no mark that leads to it
            linked[index] = block._replace(note=block.note or f"at {index}", furniture=None)
        if linked[index].note:
            linked[index] = linked[index]._replace(text=_unbracketed(linked[index].text), level=0)
    return with_notes_found(linked)


def _unless_notes(block: Block) -> Furniture | None:
    return None if block.furniture is Furniture.NOTES else block.furniture


def _leads_to_a_note(mark: Mark, blocks: Sequence[Block], backlinked: set[int]) -> bool:
    """A short link may also lead to a section or a figure, which is part of the text."""
    if mark.target is None or not mark.block < mark.target < len(blocks):
        return False
    target = blocks[mark.target]
    if target.note or target.furniture is Furniture.NOTES:
        return True
    return not target.level and (mark.target in backlinked or _without_label(target.text, mark.label) != target.text)


def _end_of_note(blocks: Sequence[Block], start: int, following: int, marked_blocks: set[int]) -> int:
    """`following` is where the next note starts, or the end."""
    first = blocks[start]
    end = start + 1
    if first.note or first.furniture is Furniture.NOTES:
        while end < following and (blocks[end].note, blocks[end].furniture, blocks[end].level) == (
            first.note,
            first.furniture,
            0,
        ):
            end += 1
        return end
    between = range(end, following)
    is_text = any(blocks[index].level or index in marked_blocks for index in between)
    if following < len(blocks) and len(between) <= _MOST_PARAGRAPHS and not is_text:
        return following
    is_only_a_label = not _OPENING.sub("", first.text, count=1).strip("() ")
    return end + 1 if is_only_a_label and between else end


def _without_label(text: str, label: str) -> str:
    opening = _OPENING.match(text)
    if opening and unicodedata.normalize("NFKC", opening["label"]).strip("[]()") == label.strip("[]()"):
        return text[opening.end() :]
    return text


def _unbracketed(text: str) -> str:
    """Project Gutenberg writes "1 (return) [ The note.]", of which the link is silent."""
    text = re.sub(rf"^(?:{NOTE_LABEL} )?\(\s*\)\s*", "", text)
    return text.removeprefix("[").removesuffix("]").strip() if text.startswith("[ ") else text
