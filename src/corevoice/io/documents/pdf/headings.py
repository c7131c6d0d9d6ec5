"""Finds the headings among a PDF's paragraphs, by its outline or else by their type."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from corevoice.io.documents.document import Block, is_finished
from corevoice.io.documents.headings import heading
from corevoice.io.documents.outline import Entry, with_label
from corevoice.io.documents.pdf.page import BULLETS, CELL_BREAK, is_same_size, wording
from corevoice.io.documents.pdf.paragraphs import Paragraph, Typesetting

_LONGEST = 200  # characters
_SECTION = re.compile(
    r"(?:(?P<number>(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*)\.?|[IVX]{1,5}\.)\s+(?=[^\W\d_a-z]|[“\"])"
)
_UNNUMBERED = re.compile(r"(?i)abstract|references|bibliography|acknowledge?ments?|appendix")


class Bookmark(NamedTuple):
    title: str
    depth: int  # from 1
    page: int
    height: float | None  # on the page, where the file states one


class _Type(NamedTuple):
    """In the order of rank."""

    smallness: float
    depth: int  # of its number: 2 for "3.1"
    is_light: bool
    is_lower_case: bool


def printed_title(paragraphs: Sequence[Paragraph], blocks: Sequence[Block], body_size: float) -> int | None:
    """The index of the first page's largest text, unless that is the first of many such headings."""
    read = [index for index, block in enumerate(blocks) if len(wording(block.text)) > 2 and not _is_aside(block)]
    first_page = [index for index in read if paragraphs[index].first.page == paragraphs[read[0]].first.page]
    if not first_page:
        return None
    largest = max(first_page, key=lambda index: (round(paragraphs[index].first.size), paragraphs[index].first.is_bold))
    size, text = paragraphs[largest].first.size, blocks[largest].text
    alike = sum(is_same_size(paragraphs[index].first.size, size) for index in read)
    is_title_page = paragraphs[-1].first.page > 4 and all(len(blocks[index].text) < 400 for index in first_page)
    is_chapter = heading(text) or _SECTION.match(text) or with_label(blocks, largest) != largest
    if is_chapter or len(text) > _LONGEST or _UNNUMBERED.fullmatch(text):
        return None
    if size > 1.15 * body_size:
        return largest if alike <= 2 or is_title_page else None
    is_manuscripts = paragraphs[largest].first.is_bold and largest in first_page[:4] and len(text.split()) > 3
    return largest if is_manuscripts else None


def _is_aside(block: Block) -> bool:
    return bool(block.furniture or block.note or block.is_initial)


def levels_by_type(
    paragraphs: Sequence[Paragraph], blocks: Sequence[Block], typesetting: Typesetting, title: int | None
) -> dict[int, int]:
    """A type is one of headings if text follows it, as it does not follow the authors' names or a table's head."""
    by_type = defaultdict(list)
    sizes: list[float] = []
    front = range(0) if title is None else _title_and_byline(paragraphs, blocks, title)
    for index, (paragraph, block) in enumerate(zip(paragraphs, blocks, strict=True)):
        if index not in front and _may_be_heading(paragraph, block, typesetting):
            line = paragraph.first
            size = next((size for size in sizes if abs(size - line.size) < 0.04 * size), line.size)
            sizes += [] if size in sizes else [size]
            section = _SECTION.match(block.text)
            depth = section["number"].count(".") + 1 if section and section["number"] else 1
            by_type[_Type(-size, depth, not line.is_bold, not block.text.isupper())].append(index)

    for kind, indices in list(by_type.items()):
        # Between "3 Design" and "4 Results", a heading with no number is a lower one, even in the same type.
        numbered = [index for index in indices if _SECTION.match(blocks[index].text)]
        for index in indices[:] if len(numbered) > 2 else []:
            if numbered[0] < index < numbered[-1] and not _is_named(blocks[index].text):
                indices.remove(index)
                by_type[kind._replace(depth=kind.depth + 2)].append(index)

    levels: dict[int, int] = {}
    level = 1 if title is None else 2
    for _, indices in sorted(by_type.items()):
        heads_text = [index for index in indices if _heads_text(blocks, index)]
        if len(heads_text) >= len(indices) / 2:
            levels |= dict.fromkeys(indices, level)
            level += 1
    return levels


def _title_and_byline(paragraphs: Sequence[Paragraph], blocks: Sequence[Block], title: int) -> range:
    """Up to the first heading that is known by its wording, or by its type's use on later pages."""
    page = paragraphs[title].first.page
    later = [each.first for each in paragraphs if each.first.page > page and len(each.lines) == 1 and not each.is_aside]
    for index in range(title + 1, min(title + 50, len(blocks) - 1)):
        line = paragraphs[index].first
        below = next((block.text for block in blocks[index + 1 : index + 9] if not _is_aside(block)), "")
        if line.page > page or _UNNUMBERED.fullmatch(blocks[index].text) or len(blocks[index].text) > _LONGEST:
            return range(index)
        is_used = any(abs(other.size - line.size) < 0.2 and other.is_bold == line.is_bold for other in later)
        is_above_text = len(below) > _LONGEST or (is_finished(below) and len(below) > 20)
        if _is_named(blocks[index].text) or (is_above_text and (is_used or not later)):
            return range(index)
    return range(title + 1)


def _may_be_heading(paragraph: Paragraph, block: Block, typesetting: Typesetting) -> bool:
    line, text = paragraph.first, block.text
    if _is_aside(block) or paragraph.is_caption or len(text) > _LONGEST or len(paragraph.lines) > 3:
        return False
    if len(wording(text)) < 3:
        return line.size > 1.3 * typesetting.body_size and bool(re.fullmatch(r"\d{1,3}\.?|[IVXL]{1,6}\.?", text))
    if text[0].islower() or line.text[0] in BULLETS or CELL_BREAK in line.text or re.search("[=@]|[,;]$", text):
        return False
    if line.size > 1.12 * typesetting.body_size:
        return True
    if line.size < 0.85 * typesetting.body_size or (text.endswith((".", ":")) and not _SECTION.match(text)):
        return False
    is_all_bold = all(map(typesetting.stands_out, paragraph.lines))
    return is_all_bold or (text.isupper() and _is_named(text))


def _is_named(text: str) -> bool:
    return bool(_SECTION.match(text) or _UNNUMBERED.fullmatch(text) or heading(text))


def _heads_text(blocks: Sequence[Block], index: int) -> bool:
    below = [block.text for block in blocks[index + 1 : index + 12] if not _is_aside(block)][:3]
    return any(len(text) > _LONGEST or (is_finished(text) and len(text) > 20) for text in below)


def bookmarked(paragraphs: Sequence[Paragraph], blocks: Sequence[Block], bookmarks: Sequence[Bookmark]) -> list[Entry]:
    """Each bookmark at the block that has its title, or else at the first below the place that it leads to."""
    by_page = defaultdict(list)
    for index, paragraph in enumerate(paragraphs):
        if not blocks[index].note and paragraph.first.column.area:  # what is set aside is in no column
            by_page[paragraph.first.page].append(index)
    entries = []
    for bookmark in bookmarks:
        near = by_page[bookmark.page] or by_page[bookmark.page + 1] or by_page[bookmark.page + 2]
        height = bookmark.height if by_page[bookmark.page] else None
        below = [index for index in near if height is None or paragraphs[index].first.baseline > height - 3]
        # A bookmark that was set just before a page's end leads to the page before its heading.
        tried = below + near + by_page[bookmark.page + 1][:2]
        named = [index for index in tried if _has_title(blocks[index].text, bookmark.title)]
        found = named or below or by_page[bookmark.page + 1]
        if found:
            entries.append(Entry(found[0], bookmark.title, bookmark.depth, is_printed=bool(named)))
    return entries


def _has_title(text: str, title: str) -> bool:
    """Either may have a label, such as "Chapter IV", that the other lacks."""
    if len(text) > _LONGEST + len(title):
        return False
    printed, listed = wording(text), wording(title)
    if not printed or not listed:
        return text.strip(". ") == title.strip(". ")
    shorter, longer = sorted((printed, listed), key=len)
    return longer.endswith(shorter) and len(longer) - len(shorter) <= min(16, 3 * len(shorter))
