"""HTML: the text that a reader of the page would read, block by block."""

import re
import unicodedata
from collections.abc import Iterable

from corevoice.text.documents.document import Block, Document, Limit, chapters, heading_starts, opening_title
from corevoice.text.documents.html_tree import BLOCKS, HEADINGS, Element, TreeParser, names
from corevoice.text.documents.joining import UNSPACED, is_finished

_SILENT_TAGS = names(
    """annotation annotation-xml audio button canvas datalist desc iframe metadata nav noembed noframes noscript rp rt
    rtc script select style template textarea title video xml"""
)
_NAVIGATION = names("navigation doc-toc doc-pagelist toc landmarks page-list")  # as role or epub:type
_MARKER_ROLES = names("pagebreak noteref backlink doc-pagebreak doc-noteref doc-backlink")
_MARKER_CLASSES = names(
    """pagenum pageno pagebreak page-break page-number footnote-ref footnote-reference footnote-back footnote-backref
    fnanchor noteref headerlink mw-editsection mw-cite-backlink"""
)
_NOTE_MARK = r"[\[(]?(?:\d{1,4}|[a-z]|[ivx]{1,5}|[*†‡§¶]{1,3}|note \d+)[\])]?"
_HIDDEN = r"(?i)display\s*:\s*none|visibility\s*:\s*hidden"
_OWN_LINE = r"(?i)display\s*:\s*block"
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LINE_BREAK, _CELL_BREAK = "\x00", "\x01"  # decoding leaves no such characters in the text
_SPACE_IN_IDEOGRAPHS = f"(?<=[{UNSPACED}])[ \t]*+\n[ \t\n]*+(?=[{UNSPACED}])"


def read_html(markup: str, limit: Limit) -> Document:
    page = TreeParser(limit).parse(markup)
    blocks = Flow(page).blocks
    drawn = {id(title) for picture in page.elements("svg") for title in picture.elements("title")}
    title = next((title.text() for title in page.elements("title") if id(title) not in drawn), "")
    title = title or opening_title(blocks)
    authors = [meta.get("content") for meta in page.elements("meta") if _names_author(meta)]
    language = page.first("html").get("lang") or page.first("html").get("xml:lang")
    author = " ".join(", ".join(dict.fromkeys(authors)).split())
    return Document(title, author, language.strip(), chapters(blocks, heading_starts(blocks), title))


def _names_author(meta: Element) -> bool:
    return meta.get("name").lower() in ("author", "dc.creator")


def display_rules(sheet: str) -> dict[str, str]:
    """The declarations of a style sheet that hide or set apart, by selector: only ".name", "tag.name" and "#name"."""
    rules, depth, selectors, start = {}, 0, "", 0
    sheet = re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet)
    for brace in re.finditer("[{}]", sheet):
        between, start = sheet[start : brace.start()], brace.end()
        if brace[0] == "{":
            depth, selectors = depth + 1, between.rpartition(";")[2]
            continue
        if depth == 1 and re.search("(?i)display|visibility", between):  # deeper rules are for print or small screens
            for selector in map(str.strip, selectors.split(",")):
                if re.fullmatch(r"\w*[.#][\w-]+", selector):
                    rules[selector] = between
        depth = max(depth - 1, 0)
    return rules


class Flow:
    """The blocks of a page, and for each anchor the index of the block that it is in or before."""

    def __init__(self, page: Element, linked_rules: Iterable[dict[str, str]] = ()) -> None:
        self.blocks: list[Block] = []
        self.anchors: dict[str, int] = {}
        self._rules = [*linked_rules, display_rules("".join(style.text() for style in page.elements("style")))]
        self._pieces: list[str] = []
        self._waiting_anchors: list[str] = []
        self._level, self._number, self._preformatted = 0, "", False
        self._children(page)
        self._flush()
        self.anchors = dict.fromkeys(self._waiting_anchors, len(self.blocks)) | self.anchors

    def _children(self, parent: Element) -> None:
        start = parent.get("start")
        number = int(start) if start.isdecimal() and len(start) < 9 else 1
        for child in parent.children:
            if isinstance(child, str):
                self._write(child)
            elif child.tag == "li" and parent.tag == "ol":
                self._flush()
                self._number, number = f"{number}. ", number + 1
                self._element(child)
                self._number = ""
            else:
                self._element(child)

    def _write(self, text: str) -> None:
        if self._waiting_anchors and text.strip():
            for anchor in self._waiting_anchors:
                self.anchors.setdefault(anchor, len(self.blocks))
            self._waiting_anchors = []
        self._pieces.append(text)

    def _element(self, element: Element) -> None:
        tag, style = element.tag, self._style(element)
        anchors = list(filter(None, (element.get("id"), element.get("name"))))
        if tag in _SILENT_TAGS or (tag != "body" and _is_silent(element, style)):
            self._waiting_anchors += anchors
            if tag in BLOCKS and not self._level:
                self._flush()
            return
        is_block = tag in BLOCKS or _is_set_apart(element, style)
        is_heading = tag in HEADINGS and not self._level
        if is_block:
            self._break()
        self._waiting_anchors += anchors
        if is_heading:
            self._level = int(tag[1])
        if tag == "br":
            self._pieces.append("\n" if self._preformatted else _LINE_BREAK)
        elif tag in ("td", "th"):
            self._pieces.append(_CELL_BREAK)
        elif tag == "img" and re.fullmatch('[“"‘]?[A-Z]', element.get("alt")):  # a decorated initial
            self._write(element.get("alt"))
        elif tag == "sup" and (power := re.fullmatch(r"[-+−]?\d{1,4}", element.short_text() or "")):
            self._write(power[0].translate(_SUPERSCRIPTS))  # 10<sup>3</sup> is not 103
            return
        elif tag in ("text", "label", "input", "img"):
            self._pieces.append(" ")
        self._preformatted |= tag == "pre"
        self._children(element)
        if is_heading:
            self._flush()
            self._level = 0
        elif is_block:
            self._break()
        self._preformatted &= tag != "pre"

    def _style(self, element: Element) -> str:
        if not element.attributes:
            return ""
        selectors = [f".{name}" for name in element.get("class").split()] + [f"#{element.get('id')}"]
        selectors += [element.tag + selector for selector in selectors]
        ruled = [rules[selector] for rules in self._rules for selector in selectors if selector in rules]
        return element.get("style") if "display" in element.get("style") else ";".join([*ruled, element.get("style")])

    def _break(self) -> None:
        if self._level:
            self._pieces.append(_LINE_BREAK)
        else:
            self._flush()

    def _flush(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        if not text.strip():
            return
        if not text.isascii():
            text = unicodedata.normalize("NFC", re.sub("[\xad\u200b\u2060\ufeff]", "", text))
        if self._preformatted:
            from corevoice.text.documents.unwrapping import paragraphs

            lines = paragraphs(re.sub(f"[{_LINE_BREAK}{_CELL_BREAK}]", " ", text))
        else:
            lines = _lines(text)
        if self._level and lines:
            self.blocks.append(Block(" ".join(lines), self._level, " ".join(lines)))
            return
        for line in lines:
            self.blocks.append(Block(self._number + line))
            self._number = ""


def _lines(text: str) -> list[str]:
    """A block's text, cut at each <br> that does not fall inside a sentence."""
    if not text.isascii():
        text = re.sub(_SPACE_IN_IDEOGRAPHS, "", text)
    groups: list[list[str]] = []
    goes_on = False
    for written in text.split(_LINE_BREAK):
        line = ", ".join(filter(None, (" ".join(cell.split()) for cell in written.split(_CELL_BREAK))))
        if line and goes_on and line[0].islower():
            groups[-1].append(line)
        elif line:
            groups.append([line])
        goes_on = bool(line) and not is_finished(line)
    return [" ".join(group) for group in groups]


def _is_set_apart(element: Element, style: str) -> bool:
    """Whether a style gives an inline element its own line. A drop capital has such a style too, but begins a word."""
    return bool(style and re.search(_OWN_LINE, style)) and not re.fullmatch(r"\W?\w?", element.short_text() or "long")


def _is_silent(element: Element, style: str) -> bool:
    if not element.attributes and element.tag != "sup":
        return False
    roles = f"{element.get('role')} {element.get('epub:type')}".split()
    if "hidden" in element.attributes or element.get("aria-hidden") == "true" or not _NAVIGATION.isdisjoint(roles):
        return True
    if style and re.search(_HIDDEN, style):
        return True
    classes = element.get("class").lower().split()
    if not _MARKER_ROLES.isdisjoint(roles) or (element.tag not in BLOCKS and not _MARKER_CLASSES.isdisjoint(classes)):
        return element.short_text() is not None  # a marker that holds more was left open, and holds the book's text
    return element.tag in ("a", "sup") and _is_note_mark(element)


def _is_note_mark(element: Element) -> bool:
    """A short link that is raised or in square brackets, or a raised number in square brackets."""
    text = element.short_text() or ""
    if text.startswith("↩"):
        return len(text) < 3
    if not re.fullmatch(_NOTE_MARK, text):
        return False
    if element.tag == "sup":
        return text[0] in "[*†‡" or bool(element.first("a").get("href"))
    return "#" in element.get("href") and (text[0] in "[*†‡" or bool(element.first("sup").tag))
