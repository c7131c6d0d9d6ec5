"""What an element of HTML is for, by its role, its class or its shape: a menu, a note, a mark or a drop capital."""

import re

from corevoice.io.documents.document import Furniture
from corevoice.io.documents.drop_capitals import INITIAL
from corevoice.io.documents.html_tree import BLOCKS, HEADINGS, Element, names

NOTE_LABEL = r"[\[(]?(?:\d{1,4}|[a-zA-Z]|[ivx]{1,5}|[*†‡§¶]{1,3}|note \d+)[\])]?"

# Roles are the values of `role` and of `epub:type`.
_CONTENTS_ROLES = names("doc-toc toc")
_NAVIGATION_ROLES = _CONTENTS_ROLES | names("navigation doc-pagelist landmarks page-list")
_PAGE_ROLES = names("pagebreak doc-pagebreak")
_PAGE_CLASSES = names("pagenum pageno pagebreak page-break page-number x-ebookmaker-pageno")
_LINE_CLASSES = names("linenum lnum lineno line-number linenumber linenos")
_MARK_ROLES = names("noteref backlink doc-noteref doc-backlink")
_MARK_CLASSES = names(
    """footnote-ref footnote-reference footnote-back footnote-backref fnanchor noteref headerlink mw-editsection
    mw-cite-backlink"""
)
_NOTE_ROLES = names("footnote endnote rearnote doc-footnote doc-endnote")
_NOTE_CLASSES = names("footnote foot endnote fnote sidenote marginnote")
_NOTES_ROLES = names("footnotes endnotes rearnotes doc-endnotes")
_NOTES_CLASSES = names("footnotes endnotes")
_FURNITURE_ROLES = {
    "index": Furniture.INDEX,
    "doc-index": Furniture.INDEX,
    "loi": Furniture.ILLUSTRATIONS,
    "lot": Furniture.ILLUSTRATIONS,
}
_TRANSCRIBERS_CLASSES = names("transnote tnote trans-note tnotes")
_LONGEST_NOTE = 20_000  # characters; an element with more was left open, and holds the book's text
_DROP_CAPITAL = re.compile(r"(?i)drop|initial|lettrine|first-?letter")
_DRAWN_LETTER = re.compile(
    r"(?i:\[?(?:illustrat\w+|decorat\w+|ornate|drop.?cap\w*|initial|capital|letter):? )*(.{1,4}?)\]?"
)


def _roles(element: Element) -> list[str]:
    return element.get("role").split() + element.get("epub:type").split()


def _classes(element: Element) -> list[str]:
    return element.get("class").lower().split()


def is_navigation(element: Element) -> bool:
    """A menu or a table of contents. One that is mostly prose was left open, and holds the page's text."""
    if element.tag != "nav" and _NAVIGATION_ROLES.isdisjoint(_roles(element)):
        return False
    linked = sum(len(link.text()) for link in element.elements("a"))
    prose = sum(len(paragraph.text()) for paragraph in element.elements("p:not(:has(a))"))
    return prose <= linked and not element.first("main", "article")


def is_table_of_contents(element: Element) -> bool:
    return not _CONTENTS_ROLES.isdisjoint(_roles(element)) or element.get("id").lower() == "toc"


def is_page_number(element: Element) -> bool:
    return _is_labelled(element, _PAGE_ROLES, _PAGE_CLASSES) and bool(element.text())


def is_line_number(element: Element) -> bool:
    return _is_labelled(element, frozenset(), _LINE_CLASSES) and element.text().strip("[]()").isdigit()


def is_marker(element: Element) -> bool:
    """The number of a page or a line, or the mark of a note."""
    if _is_labelled(element, _PAGE_ROLES | _MARK_ROLES, _PAGE_CLASSES | _MARK_CLASSES) or is_line_number(element):
        return True
    return element.tag in ("a", "sup") and _looks_like_a_mark(element)


def _is_labelled(element: Element, roles: frozenset[str], classes: frozenset[str]) -> bool:
    """As a marker. One that holds more than a label was left open, and holds the book's text."""
    if not element.attributes:
        return False
    has_class = element.tag not in BLOCKS and not classes.isdisjoint(_classes(element))
    return (has_class or not roles.isdisjoint(_roles(element))) and element.is_short()


def _looks_like_a_mark(element: Element) -> bool:
    """A short link that is raised or in square brackets, or a raised number in square brackets."""
    text = element.text()
    if text.startswith("↩"):
        return len(text) < 3
    if text in ("¶", "return"):  # a link to its own heading, or from a note back to its mark
        return element.get("href").startswith("#") if text == "¶" else "noteref" in element.get("href").lower()
    if not re.fullmatch(NOTE_LABEL, text):
        return False
    if element.tag == "sup":
        return text[0] in "[*†‡" or bool(element.first("a").get("href"))
    href = element.get("href")
    names_a_note = re.search(r"(?i)#.*(?:note|fn)", href) and not re.search(
        r"(?i)\b(?:note|notes|n\.) ?$", element.text_before()
    )
    return "#" in href and (text[0] in "[*†‡" or bool(element.first("sup")) or bool(names_a_note))


def is_note(element: Element) -> bool:
    if not element.attributes:
        return False
    if _NOTE_ROLES.isdisjoint(_roles(element)) and (element.tag == "a" or _NOTE_CLASSES.isdisjoint(_classes(element))):
        return False
    return len(element.text()) <= _LONGEST_NOTE and len(element.elements(*HEADINGS)) < 2


def furniture_of(element: Element) -> Furniture | None:
    """Of an element that holds blocks."""
    roles, classes = _roles(element), _classes(element)
    for role in roles:
        if role in _FURNITURE_ROLES:
            return _FURNITURE_ROLES[role]
    if not _NOTES_ROLES.isdisjoint(roles):
        return Furniture.NOTES
    # A class says less than a role: with further headings in it, the element may have been left open.
    if not _NOTES_CLASSES.isdisjoint(classes) and len(element.elements(*HEADINGS)) < 2:
        return Furniture.NOTES
    if not _TRANSCRIBERS_CLASSES.isdisjoint(classes) and len(element.text()) <= _LONGEST_NOTE:
        return Furniture.TRANSCRIBERS_NOTES
    return None


def is_drop_capital(element: Element) -> bool:
    if not _DROP_CAPITAL.search(element.get("class")):
        return False
    return element.text().isupper() and bool(INITIAL.fullmatch(element.text()))


def drawn_initial(picture: Element) -> str:
    """The letter of a decorated initial, or nothing if the picture is of something else."""
    described = _DRAWN_LETTER.fullmatch(picture.get("alt").strip())
    letter = described[1] if described else ""
    return letter if letter.isupper() and INITIAL.fullmatch(letter) else ""
