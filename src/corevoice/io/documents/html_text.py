"""HTML: the text that a reader of the page would read, block by block."""

import itertools
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from corevoice.io.documents.document import (
    UNSPACED,
    Block,
    Furniture,
    Limit,
    Metadata,
    Parsed,
    heading_starts,
    is_finished,
    opening_title,
    whole_number,
)
from corevoice.io.documents.drop_capitals import INITIAL
from corevoice.io.documents.html_notes import Mark, with_notes_linked
from corevoice.io.documents.html_roles import (
    drawn_initial,
    furniture_of,
    is_drop_capital,
    is_line_number,
    is_marker,
    is_navigation,
    is_note,
    is_page_number,
    is_table_of_contents,
)
from corevoice.io.documents.html_tree import BLOCKS, HEADINGS, Element, TreeParser, names
from corevoice.io.documents.plain import paragraphs
from corevoice.io.documents.styles import Styles, StyleSheet

SILENT_TAGS = names(
    """annotation annotation-xml audio canvas datalist desc iframe metadata noembed noframes noscript rp rt rtc script
    select style template title video xml"""
)
_GUTENBERG_TITLE = re.compile(
    r"(?i)The Project Gutenberg e-?(?:Book|text) of (?P<title>.+?)(?:,? by (?P<author>.+?))?\.?"
)
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LINE_BREAK, _CELL_BREAK = "\x00", "\x01"  # decoding leaves no such characters in the text
_NOTE_MARK = "\x02"  # holds the place of a mark until its line is known
_note_numbers = itertools.count()  # so that the notes of all a book's pages have keys of their own
_SPACE_IN_IDEOGRAPHS = f"(?<=[{UNSPACED}])[ \t]*+\n[ \t\n]*+(?=[{UNSPACED}])"


def read_html(markup: str, limit: Limit) -> Parsed:
    page = TreeParser(limit).parse(markup)
    flow = Flow(page)
    marks = [Mark(block, label, flow.anchors.get(unquote(href.partition("#")[2]))) for block, label, href in flow.marks]
    blocks = with_notes_linked(flow.blocks, marks)
    title = page.first("title:not(svg title)").text() or opening_title(blocks)
    gutenberg = _GUTENBERG_TITLE.fullmatch(title[:500])
    metadata = Metadata(
        title=gutenberg["title"] if gutenberg else title,
        author=_stated(page, "author", "dc.creator") or (gutenberg and gutenberg["author"]) or "",
        language=stated_language(page),
        description=_stated(page, "description", "dc.description"),
        rights=_stated(page, "dc.rights"),
    )
    return Parsed(blocks, heading_starts(blocks), metadata, left_out=tuple(flow.left_out))


def stated_language(page: Element) -> str:
    body = page.first("body")
    return (page.get("lang") or page.get("xml:lang") or body.get("lang") or body.get("xml:lang")).strip()


def _stated(page: Element, *meta_names: str) -> str:
    values = [meta.get("content") for meta in page.elements("meta") if meta.get("name").lower() in meta_names]
    return " ".join(", ".join(dict.fromkeys(values)).split())


@dataclass(slots=True)
class _OpenElement:
    """An element whose children are being read."""

    element: Element
    children: Iterator[Element | str]
    is_block: bool = False
    is_heading: bool = False
    next_number: int = 1  # of an ordered list
    furniture: Furniture | None = None  # of all that is in it
    note: str = ""  # the key of the note that it is in
    is_link: bool = False  # it is, or is in, a link to another place in the document


class Flow:
    """The blocks inside an element, and for each anchor the index of the block that it is in or before."""

    def __init__(self, root: Element, linked_sheets: Sequence[StyleSheet] = ()) -> None:
        self.blocks: list[Block] = []
        self.anchors: dict[str, int] = {}
        self.marks: list[tuple[int, str, str]] = []  # of notes: the index of its block, its label and its address
        self.left_out: dict[Furniture, None] = {}  # in order
        self._styles = Styles(root, linked_sheets)
        self._open = [_OpenElement(root, root.children())]
        self._waiting_marks: deque[Element] = deque()  # one for each _NOTE_MARK in the parts
        self._linked = 0  # letters of the parts that are in links
        self._parts: list[str] = []
        self._waiting_anchors: list[str] = []
        self._level = 0  # of the heading being read
        self._number = ""  # of the list item being read, until its first block takes it
        self._preformatted = False
        self._walk()
        self._flush()
        self.anchors = dict.fromkeys(self._waiting_anchors, len(self.blocks)) | self.anchors

    def _walk(self) -> None:
        while True:
            parent = self._open[-1]
            child = next(parent.children, None)
            if child is None and len(self._open) == 1:
                return
            if child is None:
                self._leave(parent)
                self._open.pop()
            elif isinstance(child, str):
                self._write(child)
            elif self._is_silent(child):
                self._pass_over(child)
            elif child.tag not in BLOCKS and not parent.note and is_note(child):
                self._hold_mark(child)
            else:
                self._open.append(self._enter(child, parent))

    def _pass_over(self, element: Element) -> None:
        self._waiting_anchors += _anchors(element)
        if element.tag in BLOCKS and not self._level:
            self._flush()
        if is_page_number(element):
            self.left_out[Furniture.PAGE_NUMBERS] = None
        elif is_line_number(element):
            self.left_out[Furniture.LINE_NUMBERS] = None
        elif is_table_of_contents(element):
            self.left_out[Furniture.CONTENTS] = None
        elif is_marker(element):
            for inner in element.elements("[id],[name]"):
                self._waiting_anchors += _anchors(inner)
            if _address(element):
                self._hold_mark(element)

    def _hold_mark(self, element: Element) -> None:
        """`element` is the mark of a note, or else a note that stands inside its sentence."""
        self._parts.append(_NOTE_MARK)
        self._waiting_marks.append(element)

    def _enter(self, element: Element, parent: _OpenElement) -> _OpenElement:
        tag = element.tag
        opened = _OpenElement(element, element.children(), next_number=whole_number(element.get("start"), 1))
        opened.is_block = tag in BLOCKS or self._is_set_apart(element)
        opened.is_link = parent.is_link or (tag == "a" and _is_internal(element.get("href")))
        opened.furniture, opened.note = parent.furniture, parent.note
        if tag in BLOCKS and element.attributes:
            opened.furniture = parent.furniture or furniture_of(element)
            if is_note(element):
                opened.note = f"element {next(_note_numbers)}"
        if self._level and tag in BLOCKS and tag != "div" and "".join(self._parts).strip():  # an unclosed heading
            self._flush()
            self._level = 0
        opened.is_heading = tag in HEADINGS and not self._level
        if opened.is_block:
            self._break()
        self._waiting_anchors += _anchors(element)

        if opened.is_heading:
            self._level = int(tag[1])
        elif tag == "li" and parent.element.tag == "ol":
            number = whole_number(element.get("value"), parent.next_number)
            self._number = f"{number}. "
            parent.next_number = number + 1
        elif tag == "pre":
            self._preformatted = True
        elif tag == "br":
            self._parts.append("\n" if self._preformatted else _LINE_BREAK)
        elif tag in ("td", "th"):
            self._parts.append(_CELL_BREAK)
        elif tag == "img" and drawn_initial(element):
            self._write_initial(drawn_initial(element))
        elif is_drop_capital(element) and (tag in BLOCKS or element.text_after()[:1] in ("", "\n")):
            self._write_initial(element.text())
            opened.children = iter(())
        elif tag == "sup" and re.fullmatch(r"[-+−]?\d{1,4}", element.text()):
            self._write(element.text().translate(_SUPERSCRIPTS))  # 10<sup>3</sup> is not 103
            opened.children = iter(())
        elif tag in ("text", "label", "input", "img", "button"):
            self._parts.append(" ")
        return opened

    def _leave(self, opened: _OpenElement) -> None:
        if opened.is_heading:
            self._flush()
            self._level = 0
        elif opened.is_block:
            self._break()
        if opened.element.tag == "pre":
            self._preformatted = False
        elif opened.element.tag == "li":
            self._number = ""

    def _write(self, text: str) -> None:
        if self._waiting_anchors and text.strip():
            for anchor in self._waiting_anchors:
                self.anchors.setdefault(anchor, len(self.blocks))
            self._waiting_anchors = []
        if self._open[-1].is_link:
            self._linked += _letters(text)
        self._parts.append(text)

    def _write_initial(self, letter: str) -> None:
        """As a block of its own, since only the next word tells whether it is a word, a part of one, or a copy."""
        self._write(letter)
        if not self._level and len(self._parts) < 20 and INITIAL.fullmatch("".join(self._parts).strip()):
            self._flush()
            self.blocks[-1] = self.blocks[-1]._replace(is_initial=True)

    def _is_silent(self, element: Element) -> bool:
        """Whether it is surely hidden, or surely no part of the text. In doubt it is read."""
        if element.tag in ("html", "body", "main"):
            return False
        if element.tag == "button":
            is_title = bool(self._level or element.get("aria-expanded"))  # of a section that folds away
            is_in_sentence = bool(re.search(r"[\w,] +$", element.text_before()[-9:])) and not self._preformatted
            return element.is_short() and not is_title and not is_in_sentence
        if element.tag in SILENT_TAGS or is_navigation(element) or is_marker(element):
            return True
        if not element.attributes:
            return False
        # aria-hidden hides nothing from the eye. It marks icons and repeated words, but also the page behind a dialog.
        is_decoration = element.get("aria-hidden") == "true" and (element.tag not in BLOCKS or element.is_short())
        is_hidden = is_decoration or self._styles.hides(element)
        return is_hidden and not element.first("main", "article")  # a script shows these once the page has loaded

    def _is_set_apart(self, element: Element) -> bool:
        """Whether a style gives an inline element its own line. A drop capital has one too, but begins a word."""
        return self._styles.is_block(element) and not re.fullmatch(r"\W?\w?", element.text())

    def _break(self) -> None:
        if self._level:
            self._parts.append(_LINE_BREAK)
        else:
            self._flush()

    def _flush(self) -> None:
        text, self._parts = "".join(self._parts), []
        linked, self._linked = self._linked, 0
        if not text.strip():
            return
        if not text.isascii():
            text = unicodedata.normalize("NFC", re.sub("[\xad\u200b\u2060\ufeff]", "", text))
        if self._preformatted:
            text = re.sub(f"[{_LINE_BREAK}{_CELL_BREAK}]", " ", text)
        lines = paragraphs(text) if self._preformatted else _lines(text)
        within = self._open[-1]
        is_link = linked > 0 and linked >= 0.8 * _letters(text)
        for line in [" ".join(lines)] if self._level and lines else lines:
            plain = " ".join(line.replace(_NOTE_MARK, "").split())
            number = self._number if plain and not (self._level or within.note or within.furniture) else ""
            title = plain if self._level else ""
            block = Block(number + plain, self._level, title, within.furniture, note=within.note, is_link=is_link)
            self._append(block, line.count(_NOTE_MARK))
            self._number = "" if plain else self._number

    def _append(self, block: Block, mark_count: int) -> None:
        """With its marks, and followed by the notes that stood inside it."""
        marks = [self._waiting_marks.popleft() for _ in range(min(mark_count, len(self._waiting_marks)))]
        keys, notes = [], []
        for mark in marks:
            if is_marker(mark):
                self.marks.append((len(self.blocks), mark.text(), _address(mark)))
            else:
                keys.append(f"element {next(_note_numbers)}")
                notes += [inner._replace(note=keys[-1]) for inner in Flow(mark).blocks]
        if block.text or marks:
            self.blocks += [block._replace(marks=tuple(keys)), *notes]


def _lines(text: str) -> list[str]:
    """A block's text, cut at each <br> that does not fall inside a sentence."""
    if not text.isascii():
        text = re.sub(_SPACE_IN_IDEOGRAPHS, "", text)
    groups: list[list[str]] = []
    goes_on = False
    for written in text.split(_LINE_BREAK):
        cells = [" ".join(cell.split()) for cell in written.split(_CELL_BREAK)]
        line = ", ".join(filter(None, cells))
        if line and goes_on and line.lstrip(_NOTE_MARK)[:1].islower():
            groups[-1].append(line)
        elif line:
            groups.append([line])
        goes_on = bool(line) and not is_finished(line.rstrip(_NOTE_MARK))
    return [" ".join(group) for group in groups]


def _letters(text: str) -> int:
    """Page numbers and numerals are not counted, since the contents may have them outside their links."""
    return sum(map(len, re.findall(r"[^\W\d_]+", re.sub(r"\b[IVXLC]+\b", "", text))))


def _address(mark: Element) -> str:
    return mark.get("href") or mark.first("a[href]").get("href")


def _is_internal(href: str) -> bool:
    return href.startswith("#") or bool(re.fullmatch(r"[^:]+\.x?html?(?:#.*)?", href))


def _anchors(element: Element) -> list[str]:
    return [anchor for anchor in (element.get("id"), element.get("name")) if anchor]
