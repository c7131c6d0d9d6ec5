"""The notes of plain text, in the forms that Project Gutenberg uses: a mark "[1]", and "[Footnote 1: …]" or "[1] …"."""

import re
from collections.abc import Sequence

from corevoice.io.documents.document import Block

_LABEL = r"(?P<label>\d{1,4}|[A-Za-z]|[*†‡]{1,3})"
_MARK = re.compile(rf" ?\[{_LABEL}\]")
_BRACKETED_NOTE = re.compile(rf"\*?\[(?:Footnote|Sidenote)(?: {_LABEL})?: ?")
_LABELLED_NOTE = re.compile(rf"\[{_LABEL}\]:? +")
_MOST_PARAGRAPHS = 30  # of one note


def with_notes_found(blocks: Sequence[Block]) -> list[Block]:
    """A mark belongs to the next note with its label, since labels may start again on each page."""
    found = list(blocks)
    waiting: dict[str, list[int]] = {}  # the blocks with a mark that has no note yet, by label
    index = 0
    while index < len(found):
        text = found[index].text
        bracketed = _BRACKETED_NOTE.match(text)
        opening = bracketed or _LABELLED_NOTE.match(text)
        if opening and (bracketed or waiting.get(opening["label"])):
            key = str(index)
            for marked in waiting.pop(opening["label"], []):
                found[marked] = _with_mark_taken(found[marked], opening["label"], key)
            end = _closing(found, index) + 1 if bracketed else index + 1
            found[index] = found[index]._replace(text=text[opening.end() :])
            if bracketed:
                found[end - 1] = found[end - 1]._replace(text=found[end - 1].text.rstrip("*").removesuffix("]").strip())
            found[index:end] = [block._replace(note=key, level=0) for block in found[index:end]]
            index = end
            continue
        if "[" in text:
            for mark in _MARK.finditer(text, 1):
                waiting.setdefault(mark["label"], []).append(index)
        index += 1
    return found


def _with_mark_taken(block: Block, label: str, key: str) -> Block:
    text = re.sub(rf" ?\[{re.escape(label)}\]", "", block.text)
    return block._replace(text=text, marks=(*block.marks, key))


def _closing(blocks: Sequence[Block], first: int) -> int:
    """The block in which the bracket that `first` opens is closed. If none is, the note is one paragraph."""
    depth = 0
    for index, block in enumerate(blocks[first : first + _MOST_PARAGRAPHS], first):
        if index > first and _BRACKETED_NOTE.match(block.text):
            break
        depth += block.text.count("[") - block.text.count("]")
        if depth <= 0:
            return index
    return first
