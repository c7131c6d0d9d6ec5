"""What `say` prints in place of speaking: the list of a document's chapters."""

import dataclasses
import json

from corevoice.cli import terminal
from corevoice.io.documents import Document
from corevoice.tts.contents import contents_of

_WIDEST_TITLE = 60  # characters


def chapters_json(document: Document, speed: float) -> str:
    chapters = [entry._asdict() for entry in contents_of(document, speed)]
    facts = {"has_cover": document.cover is not None, "left_out": document.left_out, "chapters": chapters}
    return json.dumps(dataclasses.asdict(document.metadata) | facts, ensure_ascii=False)


def chapters_table(document: Document, speed: float) -> str:
    entries = contents_of(document, speed)
    rows = [("No.", "Title", "Words", "Length", "Read")]
    for entry in entries:
        title = entry.title if len(entry.title) <= _WIDEST_TITLE else entry.title[: _WIDEST_TITLE - 1] + "…"
        is_read = "yes" if entry.read else f"no: {entry.left_out}"
        rows.append((str(entry.number), terminal.printable(title), f"{entry.words:,}", _clock(entry.seconds), is_read))
    read = [entry for entry in entries if entry.read]
    words, seconds = sum(entry.words for entry in read), sum(entry.seconds for entry in read)
    rows.append(("", "All that is read", f"{words:,}", _clock(seconds), f"{len(read)} of {len(entries)}"))
    return terminal.table(rows)


def _clock(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
