"""HTML, XHTML and an EPUB's XML files as trees, by Lexbor's HTML5 parser.

An XML parser would refuse the sloppy files that books hold. So what XML has and HTML lacks is first rewritten as HTML:
tags that close themselves, CDATA, prefixes and declared entities. Nothing is fetched.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corevoice.io.documents.document import Limit


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form header hgroup hr legend li main menu nav ol p pre section summary table tbody textarea tfoot thead tr
    ul xmp"""
)
VOID = names("area base br col embed hr img input link meta param source track wbr")
_FORMATTING = names("b big code em font i nobr s small strike strong tt u")

_RAW_TEXT = names("iframe noembed noframes script style textarea title xmp")  # what follows is text up to the end tag
# These need no end tag, so they add nothing to the depth while they stand in their own kind of container.
_ENDED_BY_THE_NEXT = names("a body head html option p tbody td tfoot th thead tr")
_CONTAINERS = {"li": "ul ol", "dd": "dl", "dt": "dl", "rb": "ruby", "rp": "ruby", "rt": "ruby"}
# The parser's time grows with the square of the depth: 20,000 nested lists take 3 s. It also copies all unclosed
# formatting elements into each later paragraph. Tags beyond these depths are left out, and their text is kept.
_DEEPEST, _DEEPEST_FORMATTING = 200, 8
_SHORT_TEXT = 30  # characters of a mark or label

_MARKUP = re.compile(
    r"""<(?:(?P<end>/)?(?P<tag>[A-Za-z][\w:.-]*+)(?=[\s/>])"""
    r"""(?P<attributes>(?:=\s*+"(?:[^"<]*+|[^"]{0,999}+)"(?=[\s/>])|=\s*+'[^'<]*+'|[^<>])*+)>"""
    r"|(?P<comment>!--)|!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|(?P<doctype>!(?i:DOCTYPE)[^<>\[]*+\[.*?(?:\]\s*>|\Z))|(?P<declaration>[!?][^<>]*+>))?",
    re.DOTALL,
)
_ENTITY = r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"&<%]{0,40}|&#\w{1,8};)")?"""  # one that nests or fetches stays empty
_OFFICE_PREFIX = r"(?:[ovwx]|st\d):"  # Word's <o:p> is no paragraph


class Element:
    """A node of the tree. An element that was not found is empty, and false."""

    __slots__ = ("attributes", "node", "tag")

    def __init__(self, node: LexborNode | None) -> None:
        self.node = node
        self.tag = (node.tag or "").lower() if node else ""
        self.attributes = node.attributes if node else {}

    def __bool__(self) -> bool:
        return self.node is not None

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def children(self) -> "Iterator[Element | str]":
        child = self.node.first_child if self.node else None
        while child is not None:
            if child.is_text_node:
                yield child.text_content or ""
            elif child.is_element_node:
                yield Element(child)
            child = child.next

    def elements(self, *selectors: str) -> "list[Element]":
        """The descendants that match one of the CSS `selectors`, in order."""
        if self.node is None:
            return []
        return [Element(node) for node in self.node.css(",".join(selectors)) if node.mem_id != self.node.mem_id]

    def first(self, *selectors: str) -> "Element":
        found = self.elements(*selectors)
        return found[0] if found else Element(None)

    def text(self) -> str:
        return " ".join(self.node.text().split()) if self.node else ""

    def text_before(self) -> str:
        """The text that stands directly before it, in the same parent."""
        previous = self.node.prev if self.node else None
        return (previous.text_content or "") if previous is not None and previous.is_text_node else ""

    def text_after(self) -> str:
        following = self.node.next if self.node else None
        return (following.text_content or "") if following is not None and following.is_text_node else ""

    def is_short(self) -> bool:
        return len(self.text()) <= _SHORT_TEXT


class TreeParser:
    """Parses the files of one document, which share one allowance of tags."""

    def __init__(self, limit: Limit) -> None:
        self._limit, self._tags = limit, 0

    def parse(self, markup: str) -> Element:
        """The <html> element."""
        self._tags += markup.count("<") - markup.count("</")
        if self._tags > self._limit.tags:
            raise self._limit.exceeded()
        return Element(LexborHTMLParser(_Rewriter(markup).as_html()).root)


class _Rewriter:
    """Rewrites XHTML as HTML, and ends or removes whatever is left open and would swallow the rest of the page."""

    def __init__(self, markup: str) -> None:
        self._markup, self._position = markup, 0
        self._entities: dict[str, str] = {}
        self._never_found: set[str] = set()  # patterns, so that no search runs to the end twice
        self._open_tags: Counter[str] = Counter()
        self._depth = self._formatting_depth = 0

    def as_html(self) -> str:
        parts = ["<!DOCTYPE html>"]
        found = _MARKUP.search(self._markup)
        while found:
            parts.append(self._with_entities(self._markup[self._position : found.start()]))
            self._position = found.end()
            parts.append(self._rewritten(found))
            found = _MARKUP.search(self._markup, self._position)
        parts.append(self._with_entities(self._markup[self._position :]))
        return "".join(parts)

    def _with_entities(self, text: str) -> str:
        if not self._entities:
            return text
        return re.sub(r"&([\w.-]+);", lambda entity: self._entities.get(entity[1], entity[0]), text)

    def _rewritten(self, found: re.Match[str]) -> str:
        if found["tag"]:
            written = found["tag"].lower()
            tag = written if re.match(_OFFICE_PREFIX, written) else written.rpartition(":")[2]
            return self._end_tag(tag) if found["end"] else self._start_tag(tag, written, found["attributes"])
        if found["data"]:
            return html.escape(found["data"])
        if found["comment"]:
            self._position -= 2  # "<!-->" is a whole comment
            end = self._search("--!?>")
            self._position = end.end() if end else found.end()
        elif found["doctype"]:
            self._entities = dict(re.findall(_ENTITY, found[0]))
        return "&lt;" if found[0] == "<" else ""

    def _search(self, pattern: str) -> re.Match[str] | None:
        if pattern in self._never_found:
            return None
        found = re.compile(pattern, re.IGNORECASE).search(self._markup, self._position)
        if found is None:
            self._never_found.add(pattern)
        return found

    def _start_tag(self, tag: str, written: str, attributes: str) -> str:
        closes_itself = attributes.endswith("/") and not re.search(r"=[^\s\"']*/$", attributes[-200:])
        if attributes.count('"') % 2 and "'" not in attributes:  # an unclosed value
            attributes = ""
        start = f"<{tag}{attributes}>"
        if tag in ("plaintext", "frameset"):  # these have no end
            return ""
        if tag in VOID:
            return start
        if closes_itself:
            return f"<{tag}{attributes.removesuffix('/')}></{tag}>"
        if tag in _RAW_TEXT and written == tag:
            return self._raw_text(tag, start)
        if tag in _ENDED_BY_THE_NEXT or any(self._open_tags[name] for name in _CONTAINERS.get(tag, "").split()):
            return start
        if self._depth >= _DEEPEST or (tag in _FORMATTING and self._formatting_depth >= _DEEPEST_FORMATTING):
            return "<hr>" if tag in BLOCKS else ""
        self._count(tag, 1)
        return start

    def _end_tag(self, tag: str) -> str:
        if self._open_tags[tag]:
            self._count(tag, -1)
        return f"</{tag}>"

    def _count(self, tag: str, change: int) -> None:
        self._open_tags[tag] += change
        self._depth += change
        if tag in _FORMATTING:
            self._formatting_depth += change

    def _raw_text(self, tag: str, start: str) -> str:
        """The whole element. If it is never closed, it ends at the next tag."""
        end = self._search(rf"</{tag}(?![\w-])")
        if end is None:
            end = self._search(r"<[a-z/]|\Z")
            assert end is not None
            is_in_head = re.match(r"(?i)<(?:/head|body|meta|link)", self._markup[end.start() : end.start() + 6])
            if tag not in ("script", "style") and not is_in_head:
                return ""
        content = self._markup[self._position : end.start()]
        self._position = end.start()
        content = re.sub(r"<!\[CDATA\[|\]\]>|<!--", "", content)
        return f"{start}{self._with_entities(content)}</{tag}>"
