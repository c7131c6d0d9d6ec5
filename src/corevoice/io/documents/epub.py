"""EPUB 2 and 3: the spine gives the text, and the table of contents cuts it into chapters."""

import functools
import posixpath
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from corevoice.errors import InputError
from corevoice.io.documents.archives import ZIP_FAULTS, unpacked
from corevoice.io.documents.document import LARGEST_COVER, Block, Furniture, Limit, Metadata, Parsed, heading_starts
from corevoice.io.documents.formats import refuse_other_formats
from corevoice.io.documents.headings import CHAPTER, level_named
from corevoice.io.documents.html_notes import Mark, with_notes_linked
from corevoice.io.documents.html_text import Flow, stated_language
from corevoice.io.documents.html_tree import Element, TreeParser
from corevoice.io.documents.styles import StyleSheet, linked_sheets, read_style_sheet
from corevoice.io.encoding import decode_text
from corevoice.reporting import log

_CONTAINER, _ENCRYPTION = "meta-inf/container.xml", "meta-inf/encryption.xml"
_LONGEST_CAPTION = 100  # characters beside the links of a page of contents


class _Entry(NamedTuple):
    """A line of the table of contents."""

    title: str
    path: str
    anchor: str
    children: "list[_Entry]"


def read_epub(file: BinaryIO, head: bytes, encoding: str | None, limit: Limit) -> Parsed:
    """`file` is any zip archive, and `head` its start."""
    claims_to_be = b"epub+zip" in head[:200] or limit.name.lower().endswith(".epub")
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_FAULTS:
        if not claims_to_be:
            refuse_other_formats(head, limit.name)
        raise _damaged(limit.name, "its zip archive is incomplete") from None
    with archive:
        files = _Files(archive, encoding, limit)
        package = files.package_path()
        if package is None:
            if not claims_to_be or "[content_types].xml" in files or "content.xml" in files:
                refuse_other_formats(head[:100] + " ".join(archive.namelist()).encode(), limit.name)
            raise _damaged(limit.name, "it has no package file")
        return _Book(files, package, limit).parsed()


def _damaged(name: str, fault: str) -> InputError:
    return InputError(f"{name} is a damaged EPUB book: {fault}. Get a new copy.")


def _key(path: str) -> str:
    """Books made on Windows and macOS refer to their files in any letter case and Unicode form."""
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/"))).lstrip("/").lower()


class _Files:
    """The archive's members, read within the limit."""

    def __init__(self, archive: zipfile.ZipFile, encoding: str | None, limit: Limit) -> None:
        self._archive, self._encoding, self._limit = archive, encoding, limit
        self._members = {_key(member.filename): member for member in archive.infolist()}
        for member in archive.infolist():
            if not member.flag_bits & 0x800:  # many tools write UTF-8 names without saying so
                self._members.setdefault(_key(member.filename.encode("cp437").decode(errors="replace")), member)
        self._parser = TreeParser(limit)
        self._bytes = 0  # unpacked so far
        self._locked: set[str] = set()
        if _ENCRYPTION in self:  # it also lists obfuscated fonts, which are never read
            references = self.tree(_ENCRYPTION).elements("cipherreference")
            self._locked = {self.resolve("", reference.get("uri"))[0] for reference in references}

    def __contains__(self, path: str) -> bool:
        return path in self._members

    def package_path(self) -> str | None:
        roots = self.tree(_CONTAINER).elements("rootfile") if _CONTAINER in self else ()
        named = [self.resolve("", root.get("full-path"))[0] for root in roots]
        present = [path for path in self._members if path.endswith(".opf") and "__macosx" not in path]
        return next((path for path in named + present if path in self), None)

    def resolve(self, base: str, href: str) -> tuple[str, str]:
        """The path and anchor that `href` means in the file at `base`."""
        target, _, anchor = href.strip().partition("#")
        paths = [_key(posixpath.join(posixpath.dirname(base), form)) for form in (unquote(target), target)]
        present = [path for path in paths if path in self] or paths
        return present[0] if target else base, unquote(anchor)

    def check_size(self, paths: Sequence[str]) -> None:
        if self._bytes + sum(self._members[path].file_size for path in paths if path in self) > self._limit.bytes:
            raise self._limit.exceeded()

    def read(self, path: str) -> bytes:
        self.check_size([path])
        data = self._unpacked(path)
        self._bytes += len(data)
        return data

    def picture(self, path: str) -> bytes | None:
        """None if it cannot be had. The book's words do not depend on it."""
        if path not in self or self._members[path].file_size > LARGEST_COVER:
            return None
        try:
            return self._unpacked(path)
        except InputError as error:
            log.warning("The cover is left out. %s", error)
            return None

    def _unpacked(self, path: str) -> bytes:
        name = self._limit.name
        if path not in self:
            raise _damaged(name, f"{path!r} is missing")
        member = self._members[path]
        if path in self._locked or member.flag_bits & 1:
            raise InputError(f"{name} is encrypted with DRM or a password. Get a copy without it from its publisher.")
        return unpacked(self._archive, member, "EPUB", lambda fault: _damaged(name, f"{path!r} {fault}"))

    def tree(self, path: str) -> Element:
        return self._parser.parse(decode_text(self.read(path), f"{path!r} in {self._limit.name}", self._encoding))


class _Book:
    def __init__(self, files: _Files, path: str, limit: Limit) -> None:
        self.files, self.path, self.limit = files, path, limit
        self.package = files.tree(path)
        self.items = {item.get("id"): item for item in self.package.elements("item")}
        self.navigation = [self._path(item) for item in self.items.values() if "nav" in item.get("properties").split()]
        self.blocks: list[Block] = []
        self.places: dict[str, dict[str, int]] = {}  # block indices by file and anchor; "" is the file's start
        self.marks: list[tuple[int, str, tuple[str, str]]] = []  # of notes: block, label, and path and anchor
        self.left_out: dict[Furniture, None] = {}  # in order
        self.sheets: dict[tuple[str, bool], StyleSheet] = {}
        self.page_languages: Counter[str] = Counter()  # characters on the pages that state each

    def parsed(self) -> Parsed:
        self._read_pages(self._spine())
        starts = self._starts()
        return Parsed(self._with_notes(), starts, self._metadata(), self._cover(), tuple(self.left_out))

    def _read_pages(self, paths: Sequence[str]) -> None:
        self.files.check_size(paths)
        characters = sum(len(block.text) for block in self.blocks)
        for path in paths:
            blocks = self._page(path)
            characters += sum(len(block.text) for block in blocks)
            self.limit.check(characters)
            self.blocks += blocks

    def _with_notes(self) -> list[Block]:
        """The blocks of the spine, and then the notes from pages outside it."""
        in_spine = len(self.blocks)
        pages = {self._path(item) for item in self.items.values() if not _is_media(item)} - self.places.keys()
        named = dict.fromkeys(path for _, _, (path, _) in self.marks)
        self._read_pages([path for path in named if path in pages and path in self.files])
        marks = [
            Mark(block, label, self.places.get(path, {}).get(anchor)) for block, label, (path, anchor) in self.marks
        ]
        blocks = with_notes_linked(self.blocks, marks)
        return blocks[:in_spine] + [block for block in blocks[in_spine:] if block.note]

    def _metadata(self) -> Metadata:
        stated = self.package.first("metadata")
        language = stated.first("language").text()
        if language.lower() in ("", "und") and self.page_languages:  # "und" is undetermined
            [(language, _)] = self.page_languages.most_common(1)
        creators = list(stated.elements("creator"))
        authors = [creator for creator in creators if creator.get("opf:role") in ("", "aut")] or creators
        description = TreeParser(self.limit).parse(stated.first("description").text())  # shops put HTML in it
        return Metadata(
            title=stated.first("title").text(),
            author=", ".join(filter(None, (author.text() for author in authors))),
            language=language,
            date=stated.first("date").text().partition("T")[0],
            publisher=stated.first("publisher").text(),
            description=" ".join(block.text for block in Flow(description).blocks),
            subject="; ".join(subject.text() for subject in stated.elements("subject")),
            rights=stated.first("rights").text(),
        )

    def _cover(self) -> bytes | None:
        """As EPUB 3 marks it, as EPUB 2 does, or by its name."""
        pictures = [item for item in self.items.values() if item.get("media-type").startswith("image/")]
        named = {meta.get("content") for meta in self.package.elements("meta") if meta.get("name") == "cover"}
        marked = [item for item in pictures if "cover-image" in item.get("properties").split()]
        marked += [item for item in pictures if item.get("id") in named or item.get("href") in named]
        marked += [item for item in pictures if posixpath.basename(item.get("href")).lower().startswith("cover.")]
        return self.files.picture(self._path(marked[0])) if marked else None

    def _path(self, item: Element) -> str:
        return self.files.resolve(self.path, item.get("href"))[0]

    def _spine(self) -> list[str]:
        """The pages in reading order, without pictures and those marked as outside it."""
        references = list(self.package.elements("itemref"))
        if not references:
            raise _damaged(self.limit.name, "it lists no pages")
        linear = [reference for reference in references if reference.get("linear") != "no"] or references
        if len(linear) < len(references):
            self.left_out[Furniture.OUTSIDE_PAGES] = None
        paths: list[str] = []
        for reference in linear:
            item = self.items.get(reference.get("idref"))
            if item is None:
                raise _damaged(self.limit.name, f"the page {reference.get('idref')!r} is not in its manifest")
            fallback = self.items.get(item.get("fallback"))
            if not _is_media(item):
                paths.append(self._path(item))
            elif fallback and not _is_media(fallback):
                paths.append(self._path(fallback))
            elif item.get("media-type") == "image/svg+xml" and self._path(item) in self.files:  # it may hold text
                paths.append(self._path(item))
        return list(dict.fromkeys(paths))

    def _page(self, path: str) -> list[Block]:
        page = self.files.tree(path)
        sheets = []
        for href, is_conditional in linked_sheets(page):
            sheet_path = self.files.resolve(path, href)[0]
            if sheet_path in self.files:
                sheets.append(self._sheet(sheet_path, is_conditional))
        flow = Flow(page, sheets)
        anchors = {"": 0} | flow.anchors
        if self._is_contents(path, page, flow.blocks):
            self.left_out[Furniture.CONTENTS] = None
            return []
        self.left_out |= flow.left_out
        for block, label, href in flow.marks:
            self.marks.append((len(self.blocks) + block, label, self.files.resolve(path, href) if href else ("", "")))
        self.places[path] = {anchor: len(self.blocks) + index for anchor, index in anchors.items()}
        if stated_language(page):
            self.page_languages[stated_language(page)] += sum(len(block.text) for block in flow.blocks)
        return flow.blocks

    def _sheet(self, path: str, is_conditional: bool) -> StyleSheet:
        if (path, is_conditional) not in self.sheets:
            css = self.files.read(path).decode("utf-8-sig", "replace")
            self.sheets[path, is_conditional] = read_style_sheet(css, is_conditional)
        return self.sheets[path, is_conditional]

    def _is_contents(self, path: str, page: Element, blocks: Sequence[Block]) -> bool:
        """Whether the book names this page as its table of contents, and it holds little but links."""
        if path not in self.navigation and path not in self._guide_contents:
            return False
        linked = sum(len(link.text()) + 4 for link in page.elements("a")) if path not in self.navigation else 0
        return sum(len(block.text) for block in blocks) - linked <= _LONGEST_CAPTION

    @functools.cached_property
    def _guide_contents(self) -> set[str]:
        return {self._path(place) for place in self.package.elements("reference") if place.get("type") == "toc"}

    def _starts(self) -> dict[int, str]:
        """By the table of contents; if that divides nothing, by headings; failing those, by file."""
        listed: dict[int, str] = {}
        for entries in self._tables():
            listed = self._listed_starts(entries)
            if len(listed) > 1:
                return listed
        by_heading = heading_starts(self.blocks)
        if len(by_heading) > 1:
            return by_heading
        firsts = [places[""] for places in self.places.values() if places[""] < len(self.blocks)]
        return listed or {index: self.blocks[index].title for index in firsts}

    def _listed_starts(self, entries: list[_Entry]) -> dict[int, str]:
        starts: dict[int, str] = {}
        for entry in _chapter_entries(entries):
            places = self.places.get(entry.path)
            if places is None or (entry.anchor not in places and places[""] in starts):
                continue
            index = places.get(entry.anchor, places[""])
            if index < len(self.blocks):  # of entries with no text between them, such as a cover, the last is kept
                starts[index] = entry.title or self.blocks[index].title
        return starts

    def _tables(self) -> Iterator[list[_Entry]]:
        for path in self.navigation:
            if path in self.files:
                lists = list(self.files.tree(path).elements("nav"))
                marked = [nav for nav in lists if "toc" in f"{nav.get('epub:type')} {nav.get('role')}"]
                for nav in (marked or lists)[:1]:
                    yield list(self._entries(nav, "li", path))
        for item in self.items.values():
            is_ncx = "dtbncx" in item.get("media-type") or item.get("href").endswith(".ncx")
            path = self._path(item)
            if is_ncx and path in self.files:
                yield list(self._entries(self.files.tree(path).first("navmap"), "navpoint", path))

    def _entries(self, parent: Element, tag: str, base: str) -> Iterator[_Entry]:
        for child in parent.children():
            if isinstance(child, str):
                continue
            if child.tag != tag:
                yield from self._entries(child, tag, base)
                continue
            label = child.first("a", "span", "navlabel")
            href = child.first("a").get("href") or child.first("content").get("src")
            title = " ".join(block.text for block in Flow(label).blocks)
            yield _Entry(title, *self.files.resolve(base, href), list(self._entries(child, tag, base)))


def _is_media(item: Element) -> bool:
    return item.get("media-type").startswith(("image/", "audio/", "video/"))


def _chapter_entries(entries: list[_Entry]) -> Iterator[_Entry]:
    """The entries at every depth, but for the sections of what the book calls a chapter."""
    for entry in entries:
        yield entry
        if not _is_numbered_chapter(entry) or any(map(_is_numbered_chapter, _every_entry(entry.children))):
            yield from _chapter_entries(entry.children)


def _every_entry(entries: list[_Entry]) -> Iterator[_Entry]:
    for entry in entries:
        yield entry
        yield from _every_entry(entry.children)


def _is_numbered_chapter(entry: _Entry) -> bool:
    return level_named(entry.title) == CHAPTER
