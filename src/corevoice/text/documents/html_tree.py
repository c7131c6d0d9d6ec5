"""A forgiving parser for HTML, XHTML and an EPUB's XML files.

`html.parser` takes quadratic time on unclosed tags in Python 3.11 and raises on some marked sections, and XML parsers
refuse the sloppy files that books hold. This one runs in linear time, fetches nothing and expands no nested entity.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from corevoice.text.documents.document import Limit


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form header hgroup hr legend li main menu nav ol p pre section summary table tbody tfoot thead tr ul"""
)

_DEEPEST = 150  # deeper elements become siblings, so that a walk may recurse
_SHORT_TEXT, _SHORT_NODES = 30, 12
_EMPTY = names("area base br col embed hr img input link meta param source track wbr")
_RAW_TEXT = names("script style title textarea")
# A start tag ends the nearest open element of the first set, unless one of the second is nearer.
_CELL_ENDS = (names("td th"), names("table"))
_TERM_ENDS = (names("dd dt"), names("dl"))
_RUBY_ENDS = (names("rb rp rt"), names("ruby"))
_IMPLIED_ENDS = {
    **dict.fromkeys(BLOCKS, (names("p"), names("td th li blockquote button object"))),
    **dict.fromkeys(("td", "th"), _CELL_ENDS),
    **dict.fromkeys(("dd", "dt"), _TERM_ENDS),
    **dict.fromkeys(("rb", "rp", "rt"), _RUBY_ENDS),
    "li": (names("li"), names("ul ol menu")),
    "tr": (names("tr"), names("table")),
    "a": (names("a"), BLOCKS),
}
_MARKUP = re.compile(
    r"""<(?:(?P<end>/)?(?P<tag>[A-Za-z][\w:.-]*+)(?=[\s/>])"""
    r"""(?P<attributes>(?:=\s*+"(?:[^"<]*+|[^"]{0,999}+)"(?=[\s/>])|=\s*+'[^'<]*+'|[^<>])*+)>"""
    r"|!--(?:-?>|.*?(?:--!?>|\Z))|!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|(?P<doctype>!(?i:DOCTYPE)[^<>\[]*+\[.*?(?:\]\s*>|\Z))|[!?/][^<>]*+>)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*)))?""")
_ENTITY = r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"&<%]{0,40}|&#\w{1,8};)")?"""


@dataclass(slots=True)
class Element:
    tag: str  # in lower case, without a namespace prefix
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Element | str]" = field(default_factory=list)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def elements(self, *tags: str) -> "Iterator[Element]":
        """The descendants with one of `tags`, in order."""
        pending = self.children[::-1]
        while pending:
            if isinstance(child := pending.pop(), Element):
                if child.tag in tags:
                    yield child
                pending += child.children[::-1]

    def first(self, *tags: str) -> "Element":
        """The first such descendant, or an empty element."""
        return next(self.elements(*tags), Element(""))

    def text(self) -> str:
        return " ".join(self._written().split())

    def short_text(self) -> str | None:
        """The text of a mark or label, or None if there is more. Its cost does not grow with the element's size."""
        pending: list[Element | str] = [self]
        text = ""
        for _ in range(_SHORT_NODES):
            node = pending.pop()
            if isinstance(node, str):
                text += node[:200]
            else:
                pending += node.children[:_SHORT_NODES][::-1]
            if not pending:
                text = " ".join(text.split())
                return text if len(text) <= _SHORT_TEXT else None
        return None

    def _written(self) -> str:
        return "".join(child if isinstance(child, str) else child._written() for child in self.children)


class TreeParser:
    """Parses the files of one document, which share one allowance of tags."""

    def __init__(self, limit: Limit) -> None:
        self._limit, self._tags = limit, 0

    def parse(self, markup: str) -> Element:
        self._open, self._counts = [Element("")], Counter[str]()
        self._entities: dict[str, str] = {}
        self._tags += markup.count("<") - markup.count("</")
        if self._tags > self._limit.tags:
            raise self._limit.exceeded()
        position, unended = 0, set()
        while match := _MARKUP.search(markup, position):
            self._add_text(markup[position : match.start()])
            position, tag = match.end(), (match["tag"] or "").lower()
            if match["data"]:
                self._open[-1].children.append(match["data"])
            elif match["doctype"]:
                self._entities = dict(re.findall(_ENTITY, match[0]))
            elif match["end"]:
                self._end(tag.rpartition(":")[2])
            elif tag and self._start(tag.rpartition(":")[2], match["attributes"]) and tag in _RAW_TEXT:
                end = None if tag in unended else re.compile(f"</{tag}(?![\\w-])", re.I).search(markup, position)
                if end is None:  # an unclosed title or script must not swallow the page
                    unended.add(tag)
                    end = re.compile(r"<[A-Za-z/]|\Z").search(markup, position)
                assert end
                self._add_text(markup[position : end.start()])
                self._end(tag)
                position = end.start()
        self._add_text(re.sub(r"</?[A-Za-z]\w*\s+[\w-]+=[^<>]*+\Z", "", markup[position:]))  # cut off inside a tag
        return self._open[0]

    def _add_text(self, text: str) -> None:
        if text:
            self._open[-1].children.append(self._unescaped(text))

    def _unescaped(self, text: str) -> str:
        if "&" not in text:
            return text
        if self._entities:
            text = re.sub(r"&([\w.-]+);", lambda entity: self._entities.get(entity[1], entity[0]), text)
        return html.unescape(re.sub(r"&#\d{12,};?", "", text))  # Python refuses to convert very long numbers

    def _start(self, tag: str, written: str) -> bool:
        """Adds an element, and tells whether it stays open."""
        if tag in BLOCKS and tag != "div" and self._open[-1].tag in HEADINGS:
            self._close(len(self._open) - 1)
        ended, barriers = _IMPLIED_ENDS.get(tag, ((), ()))
        if any(self._counts[other] for other in ended):
            for depth in range(len(self._open) - 1, 0, -1):
                if self._open[depth].tag in ended:
                    self._close(depth)
                    break
                if self._open[depth].tag in barriers:
                    break
        if len(self._open) > _DEEPEST:
            self._close(_DEEPEST)
        attributes = {name.lower(): self._unescaped(a or b or c) for name, a, b, c in _ATTRIBUTE.findall(written)}
        element = Element(tag, attributes)
        self._open[-1].children.append(element)
        closes_itself = written.endswith("/") and not re.search(r"=[^\s\"']*/$", written[-200:])
        # An EPUB's package file has <meta> elements with content; their text falls to the parent, where none is read.
        if tag in _EMPTY or closes_itself:
            return False
        self._open.append(element)
        self._counts[tag] += 1
        return True

    def _end(self, tag: str) -> None:
        ended = HEADINGS if tag in HEADINGS else (tag,)
        if any(self._counts[other] for other in ended):
            self._close(next(depth for depth in range(len(self._open) - 1, 0, -1) if self._open[depth].tag in ended))
        elif tag in ("p", "br"):
            self._open[-1].children.append(Element(tag))

    def _close(self, depth: int) -> None:
        while len(self._open) > depth:
            self._counts[self._open.pop().tag] -= 1
