"""Reads a file or stream within the limit, recognises its kind and hands it to that kind's reader."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from corevoice._errors import InputError
from corevoice._files import reason
from corevoice.text.decoding import decode_text, refuse_other_formats, text_codec
from corevoice.text.documents.document import MAX_CHARACTERS, Document, Limit

_HEAD = 1 << 14  # bytes or characters; the kind of a file shows in its start
_LARGEST_PIPED_BOOK = 200_000_000  # bytes, pictures included; a zip archive cannot be read as it flows

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".xht")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
_PROLOGUE = r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+"
_HTML_PAGE = _PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|title)[\s>]"
_HTML_FRAGMENT = _PROLOGUE + r"<(?:p|div|h[1-6]|section|article|main|[uo]l|table|blockquote|style|script)[\s>]"
_HTML_TAG = r"<[A-Za-z!/]|&#?\w+;"
_MARKDOWN_OPENING = r"\s*(?:#{1,6} +\S|(?:---|\+\+\+) *\n(?:.*\n){0,30}?(?i:title|author) *[:=])"
_MARKDOWN_SIGN = r"(?m)(?<=\n\n)#{1,6} +\S|^```|^\[[^\]\n]{1,80}\]: +(?:https?:|[/#])|\]\(https?:|^<!--"


def read_document(path: Path, encoding: str | None = None, max_characters: int = MAX_CHARACTERS) -> Document:
    """The document in a file or named pipe."""
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        if Path(path).is_dir():
            raise InputError(f"{name} is a folder. Give the path of a text, Markdown, HTML or EPUB file.")
        with Path(path).open("rb") as file:
            return read_stream(file, name, encoding, max_characters)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {reason(error)}. Check the path and its permissions.") from None


def read_stream(
    file: BinaryIO, name: str, encoding: str | None = None, max_characters: int = MAX_CHARACTERS
) -> Document:
    """The document in a buffered binary stream such as `sys.stdin.buffer`. An endless stream is refused.

    `name` appears in errors, and its extension helps to tell the kind.
    """
    if max_characters < 1:
        raise InputError(f"--max-characters must be at least 1, not {max_characters}.")
    limit, suffix = Limit(name, max_characters), Path(name).suffix.lower()
    head = file.read(_HEAD)
    if not head:
        raise InputError(f"{name} is empty. Give some text to speak.")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from corevoice.text.documents.epub import read_epub

        if not file.seekable():
            file = io.BytesIO(_whole(file, head, max(limit.bytes, _LARGEST_PIPED_BOOK), limit))
        document = read_epub(file, head, encoding, limit)
    else:
        refuse_other_formats(head, name)
        document = _read_text(_whole(file, head, limit.bytes, limit), suffix, encoding, limit)
    limit.check(sum(len(chapter.text) - chapter.text.count("\n\n") for chapter in document.chapters))
    if not document.chapters:
        raise InputError(f"{name} has no text to speak. If its pages are pictures, use an OCR program first.")
    return document


def _whole(file: BinaryIO, head: bytes, most: int, limit: Limit) -> bytes:
    if file.seekable():
        position = file.tell()
        if file.seek(0, io.SEEK_END) > most:
            raise limit.exceeded()
        file.seek(position)
    pieces, size = [head], len(head)
    while len(head) == _HEAD and (piece := file.read(1 << 20)):  # a terminal gives its end of input only once
        pieces.append(piece)
        size += len(piece)
        if size > most:
            raise limit.exceeded()
    return b"".join(pieces)


def _read_text(data: bytes, suffix: str, encoding: str | None, limit: Limit) -> Document:
    may_declare = suffix in _HTML_SUFFIXES or data[:_HEAD].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    if len(data) > max(limit.characters, _HEAD) and not may_declare and b"\x00" not in data[:_HEAD]:
        # Printable bytes are never more than characters, and are counted in a moment; decoding takes seconds.
        limit.check(len(data.rstrip()) - len(data.rstrip().translate(None, bytes(range(32, 127)))))
    text = (decode_markup if may_declare else decode_text)(data, limit.name, encoding)
    head = text[:_HEAD]
    if not text.strip():
        raise InputError(f"{limit.name} is empty. Give some text to speak.")
    is_markdown = suffix in _MARKDOWN_SUFFIXES or _looks_like_markdown(head)
    if (
        re.match(_HTML_PAGE, head)
        or (suffix in _HTML_SUFFIXES and re.search(_HTML_TAG, text))
        or (not is_markdown and re.match(_HTML_FRAGMENT, head))
    ):
        from corevoice.text.documents.html_text import read_html

        return read_html(text, limit)
    if suffix == ".epub":
        raise InputError(f"{limit.name} is a damaged EPUB book: it is not a zip archive. Get a new copy.")
    if re.match(r"\s*<\?xml\s", head):
        raise InputError(f"{limit.name} seems to be XML, but not XHTML. Convert it to text, HTML or EPUB.")
    limit.check(len(text.rstrip()))
    if is_markdown:
        from corevoice.text.documents.markdown import read_markdown

        return read_markdown(text, limit)
    from corevoice.text.documents.plain import read_plain

    return read_plain(text)


def _looks_like_markdown(head: str) -> bool:
    return bool(re.match(_MARKDOWN_OPENING, head)) or len(list(islice(re.finditer(_MARKDOWN_SIGN, head), 2))) == 2


def decode_markup(data: bytes, name: str, encoding: str | None = None) -> str:
    """Like `decode_text`, but it honours a declared charset unless the file has plainly been saved again."""
    start = re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", data[:_HEAD])
    declared = re.search(rb"(?i)<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=\s*[\"']?\s*([\w:.-]+)", start)
    codec = text_codec(declared[1].decode()) if declared and encoding is None else None
    if codec and not codec.startswith(("utf", "ascii")) and not _decodes(data, "utf-8") and _decodes(data, codec):
        encoding = codec
    return decode_text(data, name, encoding)


def _decodes(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeError:
        return False
    return True
