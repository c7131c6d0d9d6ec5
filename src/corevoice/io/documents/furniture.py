"""Finds by its wording what a narrator would not read: Project Gutenberg's additions, the contents and the index.

A list is left out only if its entries show what it is, by a link, a page number or a heading that comes again. In doubt
a block is read.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corevoice.io.documents.document import Block, Furniture, is_finished
from corevoice.io.documents.headings import heading
from corevoice.io.documents.plain_notes import closing_block

_GUTENBERG_START = re.compile(
    r"(?i)\*{3} ?START OF (?:TH\w+ )?(?:COPYRIGHTED )?PROJECT GUTENBERG|\*END\* ?THE SMALL PRINT"
)
_GUTENBERG_END = re.compile(r"(?i)\W{0,5}END OF (?:TH\w+ )?(?:COPYRIGHTED )?PROJECT GUTENBERG")
_GUTENBERG_CREDIT = re.compile(
    r"(?i)\W{0,2}(?:(?:this )?e-?(?:text|book) (?:was )?)?(?:produced|prepared|transcribed|scanned) (?:by|from)\b"
    r"|.*(?:pgdp\.net|Distributed Proofread|Project Gutenberg|gutenberg\.(?:org|net)|EBOOK \[# ?\d)"
)
_LONGEST_CREDIT = 600  # characters
_TRANSCRIBERS_NOTE = re.compile(
    r"(?i)[\W_]{0,5}(?:(?:original )?transcriber(?:['’]?s|s['’]) (?:notes?|changes|amendments)\b"
    r"|typographical errors corrected(?: in text| by the etext transcriber)?:)"
)
_LIST_OF = r"(?:list|table|index) of (?:the )?"
_LIST_TITLES = {
    Furniture.CONTENTS: (
        rf"(?:{_LIST_OF}|brief |detailed )?contents(?: of (?:the )?(?:\w+ )?vol\w*\.?(?: \w+)?| and \w+)?"
        rf"|{_LIST_OF}chapters|table(?: des matières)?|sommaire|inhalt(?:sverzeichnis|sübersicht)?|inhoud(?:sopgave)?"
        r"|[ií]ndice(?: general| generale| geral)?|tabla(?: de contenidos?)?|contenidos?|sumário|sommario"
        r"|spis treści|содержание|оглавление|目 ?[次录錄]|विषय.?सूची"
    ),
    Furniture.ILLUSTRATIONS: rf"(?:{_LIST_OF})?(?:illustrations|plates|maps)|{_LIST_OF}(?:figures|tables)",
    Furniture.INDEX: r"(?:general |subject |alphabetical )?index(?: (?:of|to) [\w ,]{1,40})?",
}
_LIST_TITLE = re.compile(
    "(?i)\\W{0,3}(?:" + "|".join(f"(?P<{kind.name}>{titles})" for kind, titles in _LIST_TITLES.items()) + ")\\W{0,3}"
)
_NOTES_TITLE = re.compile(
    r"(?i)\W{0,3}(?:(?:foot|end) ?-?)?(?:notes?|notas|anmerkungen|fu(?:ß|ss)noten)(?: to .{1,40})?\W{0,3}"
)
_PAGE_NUMBER = re.compile(
    r"(?:(?:[.·…] ?){2}\s*(?:\d{1,4}|[ivxlc]{1,7})|\S\s+\d{1,4}(?:[-–]\d{1,4})?|,\s+[ivxlc]{1,7})$"
)
_LINK_BACK = re.compile(r"(?i)\W{0,3}(?:(?:back|return|go) to (?:the )?)?(?:toc|top|(?:table of )?contents)\W{0,3}")
_PAGE_AND_NEXT_ENTRY = re.compile(
    r" \d{1,4} [IVXLC]{1,8}\. |^[IVXLC]{1,8}\. \D{3,80} \d{1,4}\b"
)  # in lines that were joined
_NUMBERED = re.compile(r"[IVXLC]{1,8}\.? +[^\W\d]")
_LEADER = re.compile(r"(?:[.·] ?){4}\s*(?:\d{1,4}|[ivxlc]{1,7})$")
_INDEXED_PAGES = re.compile(r", \d{1,4}(?:[-–]\d{1,4})?(?: ?(?:n|ff?|sq))?(?:[,;.]|$)")
_LONGEST_HEADING = 200  # characters
_LONGEST_SUMMARY = 600  # of a chapter, in the contents
_MOST_BETWEEN_ENTRIES = 4  # blocks, such as "PAGE", a part's title or a summary
_MOST_UNNUMBERED_ENTRIES = 100
_FEWEST_UNTITLED_ENTRIES = 3


def with_furniture_marked(blocks: Sequence[Block]) -> list[Block]:
    marked = list(blocks)
    for find in (_gutenberg, _transcribers_notes, _lists, _titles_of_notes):
        for kind, indices in list(find(marked)):
            for index in indices:
                marked[index] = marked[index]._replace(furniture=marked[index].furniture or kind)
    return marked


def _gutenberg(blocks: Sequence[Block]) -> Iterator[tuple[Furniture, range]]:
    """Several books may have been joined into one file, so a licence ends at the next header's mark."""
    outside_from: int | None = 0  # None within a book
    has_ended = False
    for index, block in enumerate(blocks):
        if "*" in block.text and _GUTENBERG_START.search(block.text):
            first = index if outside_from is None else outside_from
            yield Furniture.GUTENBERG_HEADER, range(first, _after_credits(blocks, index + 1))
            outside_from, has_ended = None, False
        elif not has_ended and _GUTENBERG_END.match(block.text):
            outside_from, has_ended = index, True
    if has_ended and outside_from is not None:
        yield Furniture.GUTENBERG_LICENCE, range(outside_from, len(blocks))


def _after_credits(blocks: Sequence[Block], first: int) -> int:
    end = first
    while end < len(blocks):
        text = blocks[end].text
        is_rest_of_mark = end == first and text.endswith("***")
        if not is_rest_of_mark and (len(text) > _LONGEST_CREDIT or not _GUTENBERG_CREDIT.match(text)):
            break
        end += 1
    return end


def _transcribers_notes(blocks: Sequence[Block]) -> Iterator[tuple[Furniture, range]]:
    """A paragraph or a numbered list, with its title. At the end of a book, all up to the licence."""
    for index, block in enumerate(blocks):
        title = _TRANSCRIBERS_NOTE.match(block.text)
        if title is None or block.furniture:
            continue
        end = index + 1 if block.text[title.end() :].strip(":._]| ") else min(index + 2, len(blocks))
        if block.text.startswith("["):
            end = max(end, closing_block(blocks, index) + 1)
        while end < len(blocks) and not blocks[end].level and re.match(r"\d\d?\. [^a-z].*[a-z]{3}", blocks[end].text):
            end += 1
        for later in range(index + 1, min(index + 100, len(blocks))):
            if blocks[later].furniture is Furniture.GUTENBERG_LICENCE:
                is_at_the_end = later - index < index / 10 and not block.text.endswith("]")
                end = later if is_at_the_end else end
                break
            if blocks[later].level or heading(blocks[later].text or " "):
                end = min(end, later)
                break
        yield Furniture.TRANSCRIBERS_NOTES, range(index, end)


def _titles_of_notes(blocks: Sequence[Block]) -> Iterator[tuple[Furniture, range]]:
    for index, (block, following) in enumerate(pairwise(blocks)):
        if following.note and not block.note and _NOTES_TITLE.fullmatch(block.text):
            yield Furniture.NOTES, range(index, index + 1)


def _lists(blocks: Sequence[Block]) -> Iterator[tuple[Furniture, range]]:
    entries = _Entries(blocks)
    index = 0
    last_end = None  # of a list with no title
    while index < len(blocks):
        block = blocks[index]
        title = _LIST_TITLE.fullmatch(block.title or block.text) if len(block.text) < 60 else None
        end = index
        if block.furniture or block.note:
            pass
        elif block.is_link and _LINK_BACK.fullmatch(block.text):
            yield Furniture.CONTENTS, range(index, index + 1)
        elif title and title.lastgroup:
            end = entries.end_of_list(index + 1)
            if end == index + 1 and block.text.lower().startswith("list of"):
                end = _end_of_short_lines(blocks, index + 1)
            is_only_a_title = index + 1 < len(blocks) and blocks[index + 1].furniture is Furniture.CONTENTS
            if end > index + 1 or is_only_a_title:
                yield Furniture[title.lastgroup], range(index, end)
        else:
            while end < len(blocks) and entries.is_surely_entry(end):
                end += 1
            if sum(map(_entries_in, blocks[index:end])) >= _FEWEST_UNTITLED_ENTRIES:
                is_next_part = last_end is not None and index - last_end == 1 and not is_finished(blocks[last_end].text)
                yield Furniture.CONTENTS, range(index - 1 if is_next_part else index, end)
                last_end = end
        index = max(end, index + 1)


def _entries_in(block: Block) -> int:
    """The lines of a list may have been joined into one paragraph, which then has no sentence's end."""
    label = block.text.partition(" ")[0]
    return block.text.count(f" {label} ") + 1 if heading(block.text) and not is_finished(block.text) else 1


def _has_page_number(block: Block) -> bool:
    if _PAGE_AND_NEXT_ENTRY.search(block.text) and not is_finished(block.text):
        return True
    if len(block.text) > _LONGEST_HEADING or not _PAGE_NUMBER.search(block.text):
        return False
    named = heading(block.text)
    if named:  # "Chapter 3" has none, and "Chapter 3. The Year 1812" may have
        return named.has_title and not re.search(r"\b(?:1[5-9]|20)\d\d$", block.text)
    return not block.level


def _end_of_short_lines(blocks: Sequence[Block], first: int) -> int:
    """The next heading, if only short lines lie before it; otherwise `first`."""
    for index in range(first, min(first + _MOST_UNNUMBERED_ENTRIES, len(blocks))):
        if blocks[index].level:
            return index
        if len(blocks[index].text) > _LONGEST_HEADING:
            break
    return first


class _Entries:
    """Tells the entries of a list from the text that follows it."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def end_of_list(self, first: int) -> int:
        """The index after its last entry, or `first` if the blocks there are no such list."""
        entries: list[int] = []
        for index in range(first, len(self._blocks)):
            block = self._blocks[index]
            if block.furniture in (Furniture.PAGE_NUMBERS, Furniture.RUNNING_HEADS) or not block.text:
                continue
            if block.furniture or (entries and self._begins_the_text(index, entries)):
                break
            if self._is_entry(index):
                entries.append(index)
                continue
            between = [
                each for each in self._blocks[entries[-1] + 1 if entries else first : index] if not each.furniture
            ]
            is_section = block.level and len(block.text) > 2 and not heading(block.text)
            if len(between) >= _MOST_BETWEEN_ENTRIES or len(block.text) > _LONGEST_SUMMARY or is_section:
                break
        if len(entries) > 2 and self._repeats(entries[-1], entries[0]):
            entries.pop()
        is_one_paragraph = len(entries) == 1 and len(self._blocks[entries[0]].text) > _LONGEST_HEADING / 2
        if len(entries) < 2 and not is_one_paragraph:
            return first
        return self._with_last_lines(entries)

    def _repeats(self, index: int, entry: int) -> bool:
        """Whether the block at `index` is the heading that `entry` names."""
        block = self._blocks[index]
        if block.is_link or _has_page_number(block):
            return False
        return _starts_alike(_words(block.text), _words(self._blocks[entry].text))

    def _with_last_lines(self, entries: list[int]) -> int:
        """The last entry has as many short lines below it, such as a summary, as the two before it have."""
        end = entries[-1] + 1
        if len(entries) > 2 and entries[-1] - entries[-2] == entries[-2] - entries[-3]:
            for block in self._blocks[end : 2 * entries[-1] - entries[-2]]:
                if block.level or heading(block.text or " ") or len(block.text) > _LONGEST_SUMMARY:
                    break
                end += 1
        return end

    def _begins_the_text(self, index: int, entries: Sequence[int]) -> bool:
        """Whether this is the heading that one of the first entries names, or another list's title."""
        block = self._blocks[index]
        if (block.is_link and not block.level) or _has_page_number(block):
            return False
        if block.level and _LIST_TITLE.fullmatch(block.title):
            return True
        if not block.level and not any(self._repeats(index, entry) for entry in entries[:3]):
            return False
        # The contents of a second volume repeat those of the first, but no prose follows them.
        below = range(index + 1, min(index + 4, len(self._blocks)))
        return not any(self._is_entry(later) and not self._blocks[later].level for later in below[1:]) or any(
            len(self._blocks[later].text) > _LONGEST_SUMMARY for later in below
        )

    def is_surely_entry(self, index: int) -> bool:
        """Even with no title above its list."""
        block = self._blocks[index]
        if block.level or block.furniture or block.note or not block.text:
            return False
        if block.is_link or _LEADER.search(block.text[-20:]):
            return True
        if len(block.text) <= _LONGEST_HEADING and _NUMBERED.match(block.text):
            return self._last_lines.get(tuple(_words(block.text)), 0) > index and not block.text.endswith(".")
        named = heading(block.text)
        return named is not None and self._last_places.get(named.label, 0) > index

    def _is_entry(self, index: int) -> bool:
        block = self._blocks[index]
        if block.is_link:
            return True
        if _has_page_number(block):
            return True
        named = heading(block.text) if block.text else None
        if len(_INDEXED_PAGES.findall(block.text)) > len(block.text) // 60:
            return True
        if named and self._last_places.get(named.label, 0) > index:
            return True
        words = _words(block.text)
        phrases = [" ".join(pair) for pair in pairwise(words)] or words
        again = sum(self._last_places.get(phrase, 0) > index for phrase in phrases)
        return again > len(phrases) / 2

    @functools.cached_property
    def _last_lines(self) -> dict[tuple[str, ...], int]:
        """Of the words of each short block that prose follows, as it follows a heading and not a list's item."""
        places = {}
        for index, block in enumerate(self._blocks):
            below = self._blocks[index + 1 : index + 30]
            if len(block.text) <= _LONGEST_HEADING and any(len(later.text) > _LONGEST_SUMMARY for later in below):
                places[tuple(_words(block.text))] = index
        return places

    @functools.cached_property
    def _last_places(self) -> dict[str, int]:
        """Of each label, pair of words and lone word in a block that could be a heading."""
        places = {}
        for index, block in enumerate(self._blocks):
            named = heading(block.text) if block.text else None
            is_short = len(block.text) <= _LONGEST_HEADING and (block.text.isupper() or not is_finished(block.text))
            if block.furniture or not (block.level or named or is_short):
                continue
            words = _words(block.text)
            for phrase in [" ".join(pair) for pair in pairwise(words)] + (words if len(words) < 3 else []):
                places[phrase] = index
            if named:
                places[named.label] = index
        return places


def listed_headings(blocks: Sequence[Block]) -> list[int]:
    """The blocks that the contents name, in a text that has no other sign of its headings."""
    marked = with_furniture_marked(blocks)
    entries = [index for index, block in enumerate(marked) if block.furniture is Furniture.CONTENTS]
    titles = {tuple(_words(re.sub(r"(?i)(?:_?page_?)?\s*\d+$", "", marked[index].text))) for index in entries} - {()}
    found = []
    for index in range(entries[-1] + 1 if entries else len(marked), len(marked)):
        block = marked[index]
        if len(block.text) <= _LONGEST_HEADING and not block.furniture and tuple(_words(block.text)) in titles:
            titles.remove(tuple(_words(block.text)))
            found.append(index)
    return found


def _words(text: str) -> list[str]:
    """Without the number that an entry may begin with."""
    return re.findall(
        r"[^\W_]+", re.sub(r"^\W*(?:\d+(?:\.\d+)*\.?|[IVXLC]+\.|(?!I )[IVXLC]+(?= [A-Z]))\s+(?=\w)", "", text).lower()
    )


def _starts_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    shared = min(len(one), len(other))
    return shared > 0 and one[:shared] == other[:shared]
