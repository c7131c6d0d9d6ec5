"""Tells the format of a document: by its content first, and its extension second."""

import re
import zipfile
from itertools import islice
from typing import BinaryIO, Literal

from corevoice.errors import InputError

HEAD = 1 << 14  # bytes or characters; the format of a file shows in its start

HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".xht")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
_PROLOGUE = r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+"
# A tag that a word follows is being talked about, as in "<head> holds the title".
_HTML_PAGE = _PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|title)(?:\s[^<>]*+)?>(?!:?[ \t]+\w)"
_HTML_FRAGMENT = (
    _PROLOGUE + r"<(?:p|(?:div|h[1-6]|section|article|main|[uo]l|table|blockquote|style|script)(?!>:?[ \t]+\w))[\s>]"
)
_HTML_TAG = r"<[A-Za-z!/]|&#?\w+;"
_MARKDOWN_OPENING = r"\s*(?:#{1,6} +\S|(?:---|\+\+\+) *\n(?:.*\n){0,30}?(?i:title|author) *[:=])"
_MARKDOWN_SIGN = r"(?m)(?<=\n\n)#{1,6} +\S|^```|^\[[^\]\n]{1,80}\]: +(?:https?:|[/#])|\]\(https?:|^<!--"
# A block of reasoning, the rule under a table's headings, or a fence.
_CHAT_REPLY = (
    r"(?im)\A\s*<(?:think|thinking|reasoning|details type=.reasoning.[^<>]*)>"
    r"|^\|(?: *:?-{3,}:? *\|){2,} *$|^ {0,8}```\w+$"
)

OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a .docx file with a password

_SAVE = "Save it as .docx or plain text"
_TRANSCRIBE = "Give a text file; to get the words of a recording, transcribe it"
_RECOGNISE = "Take its text out with an OCR program first"
# Each signature holds more than letters, so that a text which begins "ID3" or "RIFF" is still a text.
_OTHER_FORMATS = (
    (rb"(?:\xef\xbb\xbf)?\s*\{\\rtf\d", "an RTF document", _SAVE),
    (rb"%!PS-Adobe", "a PostScript file", _SAVE),
    (OLD_OFFICE, "an old or locked Word or other Office document", "Save it as .docx without a password"),
    (rb"PK\x03\x04.*?opendocument", "an OpenDocument file", _SAVE),
    (rb"PK\x03\x04.*?(?:xl/|ppt/|\[Content_Types\])", "an Office document", _SAVE),
    (rb"PK\x03\x04.*?epub\+zip", "an EPUB book", "Give a plain text file here"),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive", "Unpack it and give a text file from it"),
    (rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a", "a compressed file", "Unpack it first"),
    (rb".{31}\x00.{28}BOOKMOBI", "a Kindle book", "Convert it to EPUB, for example with Calibre"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\x00|II\*\x00|MM\x00\*|BM.{4}\x00{4}", "an image", _RECOGNISE),
    (rb"RIFF.{4}WEBP|\x00.{3}ftyp(?:hei|avi|mif)", "an image", _RECOGNISE),
    (rb"(?:RIF[FX]|RF64).{4}(?:WAVE|AVI )|FORM.{4}AIF|\x00.{3}ftyp", "a sound or video file", _TRANSCRIBE),
    (rb"ID3[\x02-\x04]|OggS\x00|fLaC[\x00\x80]|\x1a\x45\xdf\xa3", "a sound or video file", _TRANSCRIBE),
    (rb"\xff[\xf1\xf3\xf9\xfb].*?\x00", "a sound or video file", _TRANSCRIBE),
)


def is_pdf(head: bytes, suffix: str) -> bool:
    """A server or a mail program may have put a few lines before the signature."""
    if suffix == ".pdf" and b"%PDF-" in head[:1024]:
        return True
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d\.\d\s*[\r\n%]", head))


def is_word_document(archive: BinaryIO, head: bytes, suffix: str) -> bool:
    """Of a zip archive, which may be damaged."""
    try:
        with zipfile.ZipFile(archive) as opened:
            names = opened.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return suffix == ".docx" or b"word/" in head
    return any(re.fullmatch(r"(?i)/?word[/\\][^/]+\.xml", name) for name in names)


def refuse_other_formats(head: bytes, name: str) -> None:
    """Raises if `head`, the start of a file, has the signature of a format that we do not read."""
    for signature, kind, cure in _OTHER_FORMATS:
        if re.match(signature, head[:HEAD], re.DOTALL):
            raise InputError(f"{name} seems to be {kind}, not text. {cure}.")


def text_format(text: str, suffix: str) -> Literal["html", "markdown", "plain"]:
    head = text[:HEAD]
    if suffix in HTML_SUFFIXES and re.search(_HTML_TAG, text):
        return "html"
    is_whole_page = text.rstrip().lower().endswith("</html>")
    if re.match(_HTML_PAGE, head) and (is_whole_page or suffix not in _MARKDOWN_SUFFIXES):
        return "html"
    if suffix in _MARKDOWN_SUFFIXES or _looks_like_markdown(head):
        return "markdown"
    return "html" if re.match(_HTML_FRAGMENT, head) else "plain"


def _looks_like_markdown(head: str) -> bool:
    signs = list(islice(re.finditer(_MARKDOWN_SIGN, head), 2))
    return bool(re.match(_MARKDOWN_OPENING, head) or re.search(_CHAT_REPLY, head)) or len(signs) == 2
