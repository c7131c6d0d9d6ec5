"""What a document would become, before any of it is spoken: its chapters, their lengths, and what is left out."""

import re
from typing import NamedTuple

from corevoice.io.documents import Document
from corevoice.io.documents.document import UNSPACED

# On the openings of two novels, pauses included, Kokoro's af_heart read 16.6 a second and Piper's ljspeech 15.8.
_CHARACTERS_A_SECOND = 16
_IDEOGRAPHS_A_SECOND = 5.3  # Kokoro's zf_xiaoxiao, on two sentences


class Entry(NamedTuple):
    number: int
    title: str
    words: int  # a Chinese or Japanese character counts as one
    seconds: int  # an estimate
    read: bool
    left_out: str  # why, if it is not read


def contents_of(document: Document, speed: float = 1.0) -> list[Entry]:
    entries = []
    for number, chapter in enumerate(document.chapters, 1):
        spaced, ideographs = re.subn(f"[{UNSPACED}]", "", chapter.text)
        words = sum(any(map(str.isalnum, word)) for word in spaced.split()) + ideographs
        seconds = (len(spaced) / _CHARACTERS_A_SECOND + ideographs / _IDEOGRAPHS_A_SECOND) / speed
        title = title_of(document, number)
        entries.append(Entry(number, title, words, max(1, round(seconds)), not chapter.left_out, chapter.left_out))
    return entries


def title_of(document: Document, number: int) -> str:
    return document.chapters[number - 1].title or (document.metadata.title if number == 1 else "") or f"Part {number}"


def omissions(document: Document) -> str:
    """A sentence for the user, or nothing if all is read."""
    if not document.left_out:
        return ""
    *others, last = document.left_out
    return f"Left out: {', '.join(others)} and {last}." if others else f"Left out: {last}."
