"""Notes that only their wording shows, as in Project Gutenberg's books: "[Footnote 1: …]", "[1] …" or "(*) …"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from corevoice.io.documents.document import Block, Parsed

_LABEL = r"\d{1,4}|[A-Za-z]|[*+†‡]{1,3}"
_MARK = re.compile(
    rf"(?P<space> )?(?:\[(?P<square>{_LABEL})\]|\((?P<round>\d{{1,3}}|[*+†‡]{{1,3}})\)|\{{(?P<curly>\d{{1,4}})\}})"
)
_BRACKETED_NOTE = re.compile(rf"\*?\[(?:Footnote|Sidenote)(?: (?P<label>{_LABEL}))?: ?")
_INNER_NOTE = re.compile(r" ?\[(?:Footnote|Sidenote): ((?:[^\[\]]|\[[^\[\]]{0,200}\]){1,5000}+)\]")
_MOST_BETWEEN_NOTES = 5  # paragraphs; with more, the first note may have stood at the foot of a page
_MOST_PARAGRAPHS = 30  # of one note
_FARTHEST_ROUND = 10  # blocks from its mark: farther off, "(1) …" is more likely an item of a list


def with_notes_found(blocks: Sequence[Block]) -> list[Block]:
    """A mark belongs to the next note with its label, since labels may start again on each page."""
    found = list(blocks)
    waiting: dict[str, list[tuple[int, str]]] = {}  # by mark, as in "[1]": the block of each, and how it is written
    last_labelled = None  # the block of the last note such as "[1] …"
    for index in range(len(found)):
        text = found[index].text
        if found[index].note:
            continue
        bracketed = _BRACKETED_NOTE.match(text)
        labelled = _MARK.match(text)
        if bracketed:
            end = closing_block(found, index)
            found[end] = found[end]._replace(text=found[end].text.rstrip("*").removesuffix("]"))
            _make_note(found, range(index, end + 1), bracketed.end(), waiting.pop(f"[{bracketed['label']}]", []))
        elif labelled and _is_note(labelled, index, waiting.get(labelled[0], [])):
            marks = waiting.pop(labelled[0])
            if last_labelled is not None and marks[-1][0] < last_labelled:
                _extend_note(found, last_labelled, index)
            _make_note(found, range(index, index + 1), labelled.end(), marks)
            last_labelled = index
        else:
            for mark in _MARK.finditer(text, 1):
                if not (mark["space"] and (mark["round"] or "").isdigit()):  # "as in (1)"
                    waiting.setdefault(mark[0].strip(), []).append((index, mark[0]))
    return found


def _is_note(label: re.Match[str], index: int, marks: Sequence[tuple[int, str]]) -> bool:
    """A bibliography's entries are labelled alike, but their citations stand apart from the words."""
    if not marks or not label.string[label.end() :].strip():
        return False
    block, written = marks[-1]
    if label["round"]:
        return index - block <= _FARTHEST_ROUND
    return not written.startswith(" ")


def _make_note(blocks: list[Block], indices: range, opening: int, marks: Sequence[tuple[int, str]]) -> None:
    """`opening` is the length of its label."""
    key = f"written at {indices[0]}"
    for index in indices:
        text = blocks[index].text[opening:].lstrip(": ") if index == indices[0] else blocks[index].text
        blocks[index] = blocks[index]._replace(text=text.strip(), note=key, level=0)
    for index, written in dict.fromkeys(marks):
        block = blocks[index]
        text, title = block.text.replace(written, ""), block.title.replace(written, "")
        blocks[index] = block._replace(text=text, title=title, marks=(*block.marks, key))


def _extend_note(blocks: list[Block], first: int, end: int) -> None:
    """Over what lies between it and the next note of the same list."""
    between = range(first + 1, end)
    if len(between) <= _MOST_BETWEEN_NOTES and not any(blocks[index].level or blocks[index].marks for index in between):
        for index in between:
            blocks[index] = blocks[index]._replace(note=blocks[index].note or blocks[first].note)


def with_inner_notes_apart(parsed: Parsed) -> Parsed:
    """Takes each "[Footnote: …]" out of the paragraph that it stands in, and puts it after that."""
    if not any("note: " in block.text for block in parsed.blocks):
        return parsed
    blocks: list[Block] = []
    starts = {}
    for index, block in enumerate(parsed.blocks):
        if index in parsed.starts:
            starts[len(blocks)] = parsed.starts[index]
        texts = [] if block.note else _INNER_NOTE.findall(block.text)
        keys = [f"inside {index}, {number}" for number in range(len(texts))]
        if texts:
            block = block._replace(text=_INNER_NOTE.sub("", block.text).strip(), marks=(*block.marks, *keys))
        blocks += [block, *(Block(text, note=key) for text, key in zip(texts, keys, strict=True))]
    return replace(parsed, blocks=blocks, starts=starts)


def closing_block(blocks: Sequence[Block], first: int) -> int:
    """The block in which the square bracket that `first` opens is closed, or `first` if none is."""
    depth = 0
    for index, block in enumerate(blocks[first : first + _MOST_PARAGRAPHS], first):
        if index > first and _BRACKETED_NOTE.match(block.text):
            break
        depth += block.text.count("[") - block.text.count("]")
        if depth <= 0:
            return index
    return first
