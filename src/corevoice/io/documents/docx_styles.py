"""What a Word document's styles say of a paragraph or a run, and the numbers of its lists."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from corevoice.io.documents.document import Furniture, whole_number
from corevoice.io.documents.docx_parts import ABSENT, child, switch, value

# Word stores its own styles under their English names, but other programs store the translations.
_HEADING = re.compile(
    r"(?:heading|[uü]?berschrift|titre|t[ií]?tulo|titolo|kop|encabezado|rubrik|overskrift|otsikko|nagłówek|nadpis"
    r"|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
_CHAPTER = re.compile(r"chap(?:ter)?[ _-]?(?:title|head|heading|name|number)?")
_FURNITURE = (
    (re.compile(r"toc ?(?:\d|heading)|contents (?:\d|heading)"), Furniture.CONTENTS),
    (re.compile(r"table of figures"), Furniture.ILLUSTRATIONS),
    (re.compile(r"index (?:\d|heading)"), Furniture.INDEX),
)
_DEEPEST_INHERITANCE = 20
_LEVELS = 9  # of an outline or a list
_ROMAN = {
    1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL", 10: "X", 9: "IX", 5: "V", 4: "IV",
    1: "I",
}  # fmt: skip


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iter("style")}
        self._defaults = child(root, "docDefaults/rPrDefault")
        usual = [style for style in self._styles.values() if style.get("type") == "paragraph" and style.get("default")]
        self._usual = usual[0].get("styleId", "") if usual else ""

    def _lineage(self, identifier: str) -> Iterator[Element]:
        """The style, and those that it is based on."""
        for _ in range(_DEEPEST_INHERITANCE if identifier else 0):
            style = self._styles.get(identifier, Element("style", styleId=identifier))
            yield style
            identifier = value(style, "basedOn")
            if not identifier:
                return

    def name(self, paragraph: Element) -> str:
        return _name(next(self._lineage(value(paragraph, "pPr/pStyle")), ABSENT))

    def of_paragraph(self, paragraph: Element) -> list[Element]:
        """All that may hold its properties, the strongest first."""
        return [paragraph, *self._lineage(value(paragraph, "pPr/pStyle"))]

    def level(self, paragraph: Element) -> int:
        """As a heading, from 1; or 0."""
        for source in self.of_paragraph(paragraph):
            outline = whole_number(value(source, "pPr/outlineLvl"), -1)
            if outline >= 0:
                return outline + 1 if outline < _LEVELS else 0
            named = _HEADING.fullmatch(_name(source))
            if named or _CHAPTER.fullmatch(_name(source)):
                return int(named[1]) if named else 1
        return 0

    def furniture(self, paragraph: Element) -> Furniture | None:
        name = self.name(paragraph)
        return next((kind for pattern, kind in _FURNITURE if pattern.fullmatch(name)), None)

    def run_property(self, run: Element, paragraph: Element, name: str) -> Element:
        """The properties of the run, or else of the style, that sets it."""
        style = value(paragraph, "pPr/pStyle") or self._usual
        sources = [run, *self._lineage(value(run, "rPr/rStyle")), *self._lineage(style), self._defaults]
        for source in sources:
            properties = source.find("rPr")
            if properties is not None and properties.find(name) is not None:
                return properties
        return ABSENT

    def is_set(self, run: Element, paragraph: Element, name: str) -> bool:
        return bool(switch(self.run_property(run, paragraph, name), name))

    def language(self, run: Element, paragraph: Element, text: str) -> str:
        """A run has three: for East Asian scripts, for those from Hebrew to Thai, and for the rest."""
        first = text.lstrip()[0]
        script = "eastAsia" if first >= "\u2e80" else "bidi" if "\u0590" <= first < "\u0e80" else "val"
        return child(self.run_property(run, paragraph, f"lang[@{script}]"), "lang").get(script, "")


def _name(style: Element) -> str:
    return (value(style, "name") or style.get("styleId", "")).lower()


class Numbering:
    """Counts the items of each list, whose numbers are not in the text."""

    def __init__(self, root: Element) -> None:
        self._lists = {each.get("numId", ""): each for each in root.iter("num")}
        self._definitions = {each.get("abstractNumId", ""): each for each in root.iter("abstractNum")}
        self._linked = {value(each, "styleLink"): each for each in root.iter("abstractNum")}
        self._counts: dict[str, dict[int, int]] = {}  # by definition and level; lists of one definition count on
        self._started: set[tuple[str, int]] = set()

    def label(self, sources: list[Element]) -> str:
        """Of the next paragraph, whose properties are in `sources`. A bullet has none."""
        number = next(filter(None, (value(source, "pPr/numPr/numId") for source in sources)), "")
        if number not in self._lists:
            return ""
        stated = next(filter(None, (value(source, "pPr/numPr/ilvl") for source in sources)), "")
        depth = min(whole_number(stated, 0), _LEVELS - 1)
        counts = self._counts.setdefault(value(self._lists[number], "abstractNumId"), {})
        restart = value(self._override(number, depth), "startOverride")
        if restart and (number, depth) not in self._started:
            counts[depth] = whole_number(restart, 1)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else self._first(number, depth)
        self._started.add((number, depth))
        for deeper in range(depth + 1, _LEVELS):
            counts.pop(deeper, None)

        def written(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            count = counts.get(level, self._first(number, level))
            is_legal = switch(self._level(number, depth), "isLgl")
            return _formatted(count, "decimal" if is_legal else value(self._level(number, level), "numFmt"))

        level = self._level(number, depth)
        return "" if value(level, "numFmt") == "bullet" else re.sub("%([1-9])", written, value(level, "lvlText")[:80])

    def _first(self, number: str, depth: int) -> int:
        return whole_number(value(self._level(number, depth), "start"), 1)

    def _override(self, number: str, depth: int) -> Element:
        return child(self._lists[number], f"lvlOverride[@ilvl='{depth}']")

    def _level(self, number: str, depth: int) -> Element:
        own = self._override(number, depth).find("lvl")
        definition = self._definitions.get(value(self._lists[number], "abstractNumId"), ABSENT)
        if value(definition, "numStyleLink"):
            definition = self._linked.get(value(definition, "numStyleLink"), ABSENT)
        return child(definition, f"lvl[@ilvl='{depth}']") if own is None else own


def _formatted(count: int, format: str) -> str:
    if format == "none":
        return ""
    if format in ("upperLetter", "lowerLetter") and 0 < count <= 26 * 3:
        text = chr(ord("A") + (count - 1) % 26) * ((count + 25) // 26)
    elif format in ("upperRoman", "lowerRoman") and 0 < count < 4000:
        text = ""
        for worth, letters in _ROMAN.items():
            times, count = divmod(count, worth)
            text += letters * times
    else:
        return str(count)
    return text.lower() if format.startswith("lower") else text
