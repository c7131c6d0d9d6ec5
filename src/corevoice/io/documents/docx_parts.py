"""The XML parts of a Word document's zip archive, read within the limit."""

import posixpath
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from corevoice.errors import InputError
from corevoice.io.documents.archives import unpacked
from corevoice.io.documents.document import Limit

ABSENT = Element("absent")


def damaged(name: str, fault: str) -> InputError:
    return InputError(f"{name} is a damaged Word document: {fault}. Open it in Word and save it again.")


def value(element: Element, path: str) -> str:
    """Word keeps each setting in the `val` of an element of its own."""
    return child(element, path).get("val", "")


def child(element: Element, path: str) -> Element:
    found = element.find(path)
    return ABSENT if found is None else found


def switch(element: Element, path: str) -> bool | None:
    """None if it is not set here, and so is inherited."""
    found = element.find(path)
    return None if found is None else found.get("val") not in ("0", "false", "off")


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, public_id: str | None, system_id: str | None) -> None:
        raise ElementTree.ParseError("Word allows no document type, and so no entities")


class Parts:
    def __init__(self, archive: zipfile.ZipFile, limit: Limit) -> None:
        self._archive, self._limit = archive, limit
        self._members = {_key(member.filename): member for member in archive.infolist()}
        self._bytes = self._tags = 0  # read so far
        outer = self._related("")
        self.main = outer.get("officeDocument", "word/document.xml")
        if self.main not in self._members:
            raise damaged(limit.name, "its text is missing")
        self._paths = outer | self._related(self.main)

    def of_kind(self, kind: str) -> Element:
        """Such as "styles" or "footnotes". It is empty if the document has none."""
        return self.tree(self._paths.get(kind, f"word/{kind}.xml"))

    def linked(self, identifier: str) -> str:
        return self._paths.get(identifier, "")

    def _related(self, path: str) -> dict[str, str]:
        """The paths of the parts that the one at `path` refers to, by their kinds and by their identifiers."""
        folder, name = posixpath.split(path)
        paths = {}
        for link in self.tree(_key(posixpath.join(folder, "_rels", f"{name}.rels"))):
            kind = link.get("Type", "").rpartition("/")[2]
            target = _key(posixpath.join(folder, unquote(link.get("Target", ""))))
            paths[kind] = paths[link.get("Id", kind)] = target
        return paths

    def tree(self, path: str) -> Element:
        """Its names have no namespaces, which differ between the strict and the usual form of the format."""
        if path not in self._members:
            return ABSENT
        data = self._unpacked(path)
        self._tags += data.count(b"<") - data.count(b"</")
        if self._tags > self._limit.tags:
            raise self._limit.exceeded()
        try:
            root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_Builder()))
        except (ElementTree.ParseError, LookupError, ValueError):
            raise damaged(self._limit.name, f"{path!r} is not the XML that Word writes") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.attrib:
                element.attrib = {name.rpartition("}")[2]: text for name, text in element.items()}
        return root

    def _unpacked(self, path: str) -> bytes:
        member, name = self._members[path], self._limit.name
        self._bytes += member.file_size
        if self._bytes > self._limit.bytes:
            raise self._limit.exceeded()
        if member.flag_bits & 1:
            raise InputError(f"{name} is locked with a password. Save a copy without it.")
        return unpacked(self._archive, member, "Word", lambda fault: damaged(name, f"{path!r} {fault}"))


def _key(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/").lower()
