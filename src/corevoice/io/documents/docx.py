"""Word documents (.docx): the text as it would print with every tracked change accepted."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO
from xml.etree.ElementTree import Element

from corevoice.io.documents.archives import ZIP_FAULTS
from corevoice.io.documents.document import Block, Furniture, Limit, Metadata, Parsed, is_finished, opening_title
from corevoice.io.documents.docx_equations import linear
from corevoice.io.documents.docx_parts import Parts, child, damaged, switch, value
from corevoice.io.documents.docx_styles import Numbering, Styles
from corevoice.io.documents.outline import starts_by_headings, with_contents_titled
from corevoice.io.documents.properties import credible
from corevoice.io.documents.symbols import as_power, in_symbol_font
from corevoice.reporting import log

_SILENT = frozenset(["del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tblPr", "trPr", "tcPr", "sectPr", "rt"])
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_KINDS = ("footnote", "endnote")
_LONGEST_HEADING = 300  # characters; a paragraph of text may have been given a heading's style
_LONGEST_CELL = 200  # of a row that is read as one paragraph


def read_docx(file: BinaryIO, limit: Limit) -> Parsed:
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_FAULTS:
        raise damaged(limit.name, "its zip archive is incomplete") from None
    with archive:
        try:
            return _Reader(Parts(archive, limit), limit).parsed()
        except RecursionError:
            raise damaged(limit.name, "its parts are nested too deeply") from None


@dataclass(slots=True)
class _Field:
    """Something that Word fills in: its instruction, and then its result, which may be many paragraphs."""

    instruction: str = ""
    has_result: bool = False

    @property
    def name(self) -> str:
        return "".join(self.instruction.upper().split()[:1])

    @property
    def furniture(self) -> Furniture | None:
        if self.name == "TOC":
            return Furniture.ILLUSTRATIONS if re.search(r"\\[ca]\b", self.instruction) else Furniture.CONTENTS
        return Furniture.INDEX if self.name == "INDEX" else None


@dataclass(slots=True)
class _Text:
    """What has been read of a paragraph."""

    parts: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)  # of text, anchored in it
    furniture: Furniture | None = None
    raised: str = ""  # the superscript being read, which may span runs
    weights: set[bool] = field(default_factory=set)  # whether each run is bold
    linked: int = 0  # characters in links to other places in the document

    def write(self, text: str) -> None:
        follows_something = bool(self.parts) and not self.parts[-1][-1:].isspace()
        power = as_power(self.raised.strip()) if follows_something else ""
        self.parts += filter(None, [self.raised.replace(self.raised.strip(), power) if power else self.raised, text])
        self.raised = ""


class _Reader:
    def __init__(self, parts: Parts, limit: Limit) -> None:
        self._parts, self._limit = parts, limit
        self._styles = Styles(parts.of_kind("styles"))
        self._numbering = Numbering(parts.of_kind("numbering"))
        self._fields: list[_Field] = []  # that are open
        self._title = ""
        self._bold: set[str] = set()  # the texts of paragraphs that are all bold
        self._languages: Counter[str] = Counter()  # characters in each
        self._left_out: dict[Furniture, None] = {}  # in order
        self._unread: Counter[str] = Counter()

    def parsed(self) -> Parsed:
        body = child(self._parts.tree(self._parts.main), "body")
        blocks = with_contents_titled(list(self._blocks(body)))
        if not any(block.level for block in blocks):
            blocks = [self._as_bold_heading(block) for block in blocks]
        starts = starts_by_headings(blocks)
        marked = {mark for block in blocks for mark in block.marks}
        for kind in _NOTE_KINDS:
            for note in self._parts.of_kind(f"{kind}s"):
                key = f"{kind} {note.get('id')}"
                if key in marked:  # the others are separators, or were deleted with their marks
                    self._fields = []
                    blocks += [Block(block.text, note=key) for block in self._blocks(note)]
        if self._has_heads(body):
            self._left_out[Furniture.RUNNING_HEADS] = None
        for what, count in self._unread.items():
            log.warning("%s has %s that cannot be read (%d).", self._limit.name, what, count)
        return Parsed(blocks, starts, self._metadata(blocks), left_out=tuple(self._left_out))

    def _has_heads(self, body: Element) -> bool:
        links = [*body.iter("headerReference"), *body.iter("footerReference")]
        paths = {self._parts.linked(link.get("id", "")) for link in links}
        return any("".join(self._parts.tree(path).itertext()).strip() for path in paths)

    def _as_bold_heading(self, block: Block) -> Block:
        """For a document that uses no styles for its headings."""
        is_heading = block.text in self._bold and len(block.text) < 80 and not is_finished(block.text)
        return block._replace(level=1, title=block.text) if is_heading and not block.furniture else block

    def _metadata(self, blocks: list[Block]) -> Metadata:
        core = self._parts.of_kind("core-properties")
        title, author, language, description, subject = (
            " ".join(core.findtext(name, "").split())
            for name in ("title", "creator", "language", "description", "subject")
        )
        [(commonest, _)] = self._languages.most_common(1) or [("", 0)]
        stated = Metadata(title, author, language or commonest, description=description, subject=subject)
        metadata = credible(stated, blocks)
        return replace(metadata, title=metadata.title or self._title or opening_title(blocks))

    def _blocks(self, container: Element) -> Iterator[Block]:
        text = _Text()
        for element in _children(container):
            if element.tag == "p":
                self._read_inline(element, element, text)
                # A paragraph whose end was deleted runs into the next.
                if element.find("pPr/rPr/del") is None and element.find("pPr/rPr/moveFrom") is None:
                    yield from self._paragraph(element, text)
                    text = _Text()
            elif element.tag == "tr":
                yield from self._row(element)
            elif element.tag == "altChunk":
                self._unread["embedded documents"] += 1
            elif value(element, "sdtPr/docPartObj/docPartGallery") == "Table of Contents":
                yield from _as_contents(list(self._blocks(element)))
            else:
                yield from self._blocks(element)
        if text.parts:
            yield from self._paragraph(Element("p"), text)

    def _row(self, row: Element) -> Iterator[Block]:
        """As one paragraph, unless the table only lays out longer text."""
        if row.find("trPr/del") is not None:
            return
        blocks = [block for block in self._blocks(row) if block.text or block.marks]
        if len(blocks) < 2 or any(len(block.text) > _LONGEST_CELL or block.furniture for block in blocks):
            yield from blocks
            return
        texts = [block.text for block in blocks if block.text]
        parted = [text if is_finished(text) or text[-1] in ",;" else text + "," for text in texts[:-1]]
        marks = tuple(mark for block in blocks for mark in block.marks)
        yield Block(" ".join(parted + texts[-1:]), marks=marks)

    def _paragraph(self, paragraph: Element, text: _Text) -> Iterator[Block]:
        text.write("")
        written = "".join(text.parts)
        lines = _lines(written.replace("()", "") if text.marks else written)  # brackets that were around a mark
        label = self._numbering.label(self._styles.of_paragraph(paragraph)).strip()
        level = self._styles.level(paragraph)
        if label and (lines or level):
            lines[:1] = [" ".join([label, *lines[:1]])]
        whole = " ".join(lines)
        furniture = text.furniture or self._styles.furniture(paragraph)
        if self._styles.name(paragraph) == "title":
            self._title, level = self._title or whole, 0
        elif text.weights == {True}:
            self._bold.add(whole)

        if child(paragraph, "pPr/framePr").get("dropCap") in ("drop", "margin") and whole:
            yield Block(whole, is_initial=True)
        elif level and 0 < len(whole) <= (_LONGEST_HEADING / 3 if whole.endswith((".", ":")) else _LONGEST_HEADING):
            yield Block(whole, level, whole, furniture, tuple(text.marks))
        elif lines or text.marks:
            yield from (Block(line, furniture=furniture) for line in lines[:-1])
            is_link = text.linked > 0.8 * len(whole)
            yield Block("".join(lines[-1:]), furniture=furniture, marks=tuple(text.marks), is_link=is_link)
        for box in text.boxes:
            yield from self._blocks(box)

    def _read_inline(self, parent: Element, paragraph: Element, text: _Text) -> None:
        for element in _children(parent):
            if element.tag == "r":
                self._read_run(element, paragraph, text)
            elif element.tag in ("oMath", "oMathPara"):
                text.write(f" {linear(element).strip()}")
            elif element.tag == "fldSimple":
                self._fields.append(_Field(element.get("instr", ""), has_result=True))
                self._read_inline(element, paragraph, text)
                del self._fields[-1:]
            else:
                written = len(text.parts)
                self._read_inline(element, paragraph, text)
                if element.tag == "hyperlink" and element.get("anchor") and not element.get("id"):
                    text.linked += sum(map(len, text.parts[written:]))

    def _read_run(self, run: Element, paragraph: Element, text: _Text) -> None:
        is_hidden = self._styles.is_set(run, paragraph, "vanish")
        for element in _children(run):
            tag = element.tag
            if tag in ("fldChar", "instrText"):
                self._follow_field(element)
            elif is_hidden or not all(each.has_result for each in self._fields[-8:]):
                continue
            elif tag == "t":
                self._write(element.text or "", run, paragraph, text)
            elif tag in _CHARACTERS:
                text.write(_CHARACTERS[tag])
            elif tag == "sym":
                is_known = element.get("font") == "Symbol" and re.fullmatch(
                    "(?i)[0-9a-f]{2,4}", element.get("char", "")
                )
                text.write(in_symbol_font(int(element.attrib["char"], 16)) if is_known else " ")
            elif tag.removesuffix("Reference") in _NOTE_KINDS:
                text.marks.append(f"{tag.removesuffix('Reference')} {element.get('id')}")
                if element.get("customMarkFollows") in ("1", "true", "on"):
                    return
            elif tag == "ruby":
                self._read_inline(element, paragraph, text)
            else:
                self._read_drawing(element, text)

    def _write(self, written: str, run: Element, paragraph: Element, text: _Text) -> None:
        fields = self._fields[-8:]
        is_raised = value(self._styles.run_property(run, paragraph, "vertAlign"), "vertAlign") == "superscript"
        is_mark = value(run, "rPr/rStyle").lower() in ("footnotereference", "endnotereference") and len(written) < 4
        if is_mark or (is_raised and any(each.name == "NOTEREF" for each in fields)):
            return
        if child(run, "rPr/rFonts").get("ascii") == "Symbol":
            written = "".join(in_symbol_font(ord(character)) for character in written)
        if is_raised:
            text.raised += written
        else:
            text.write(written)
        if written.strip():
            text.furniture = text.furniture or next(filter(None, (each.furniture for each in fields)), None)
            text.weights.add(self._styles.is_set(run, paragraph, "b"))
            self._languages[self._styles.language(run, paragraph, written)] += len(written)

    def _follow_field(self, element: Element) -> None:
        kind = element.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
        elif kind == "end":
            del self._fields[-1:]
        elif self._fields and kind == "separate":
            self._fields[-1].has_result = True
        elif self._fields:
            self._fields[-1].instruction = (self._fields[-1].instruction + (element.text or ""))[:200]

    def _read_drawing(self, element: Element, text: _Text) -> None:
        if element.tag == "txbxContent":
            text.boxes.append(element)
            return
        if element.tag == "OLEObject" and re.match("Equation|MathType", element.get("ProgID", "")):
            self._unread["equations from the old Equation Editor or MathType"] += 1
        elif element.tag in ("chart", "relIds"):  # the latter is SmartArt
            self._left_out[Furniture.FIGURES] = None
        for inner in _children(element):
            self._read_drawing(inner, text)


def _children(parent: Element) -> Iterator[Element]:
    """Of a thing that is stored in several forms, as a text box is, just the first."""
    for element in parent:
        if element.tag == "AlternateContent":
            forms = [form for form in element if len(form)]
            yield from _children(forms[0]) if forms else ()
        elif element.tag not in _SILENT and not switch(element, "sdtPr/showingPlcHdr"):  # "Click here to enter text"
            yield element


def _as_contents(blocks: list[Block]) -> list[Block]:
    """The frame of the contents holds their title too. Text that was typed inside it, after them, is read."""
    last = max((index for index, block in enumerate(blocks) if block.furniture), default=len(blocks))
    contents = [block._replace(furniture=block.furniture or Furniture.CONTENTS) for block in blocks[: last + 1]]
    return contents + blocks[last + 1 :]


def _lines(text: str) -> list[str]:
    """A paragraph's text, cut at each line break that does not fall inside a sentence."""
    text = unicodedata.normalize(
        "NFC", re.sub("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ue000-\uf8ff]", "", text)
    )
    groups: list[list[str]] = []
    for written in text.split("\n"):
        line = " ".join(written.split())
        if line and groups and line[0].islower() and not is_finished(groups[-1][-1]):
            groups[-1].append(line)
        elif line:
            groups.append([line])
    return [" ".join(group) for group in groups]
