"""What the reader of Markdown documents needs, so that a reply in a file is read as one that is given as text."""

import re
from collections.abc import Sequence

from corevoice.reporting import log
from corevoice.text.chat.narration import passages
from corevoice.text.chat.reasoning import TAG_NAMES
from corevoice.text.chat.tables import cell_opening, is_empty
from corevoice.text.sentences import PICTURES

REASONING_TAGS = TAG_NAMES

_DISPLAYED = re.compile(r"(?:\$\$|\\\[|\\begin\{).*(?:\$\$|\\\]|\\end\{[\w*]+\})")
_OWN_LINE = re.compile(
    rf"[•‣・{PICTURES}]|\d\ufe0f|(?:[a-hA-H]\)|\((?:\d{{1,2}}|[a-h])\)) |\*\*[^*]{{1,60}}(?::\*\*|\*\*:|\*\*\Z)"
)


def ready_for_markdown(text: str) -> str:
    """Without its reasoning, and with each formula on one line, where no "-" or "|" of it can be taken for Markdown."""
    parts = []
    notices = set()
    is_in_row = False
    for passage, written in passages(text, "en"):
        if passage.kind == "reasoning":
            notices.add(passage.notice)
            written = passage.edits[0].spoken
        elif passage.kind == "maths":
            written = re.sub(r"\n(?:> ?)*", " ", written)
            if is_in_row:
                written = written.replace("\\|", "\\Vert ").replace("|", "\\vert ")
        elif written.strip(" ").startswith("|") or written == "\n":
            is_in_row = written != "\n"
        parts.append(written)
    for notice in sorted(notices):
        log.info("%s", notice)
    return "".join(parts)


def starts_own_line(previous: str, line: str) -> bool:
    """Whether `line` is meant to stand apart, though Markdown would join it to the one before."""
    return bool(_OWN_LINE.match(line) or _DISPLAYED.fullmatch(line) or _DISPLAYED.fullmatch(previous))


def spoken_row(headings: Sequence[str], cells: Sequence[str]) -> str:
    row = ""
    for column, cell in enumerate(cells):
        if not is_empty(cell):
            row += cell_opening(headings, column, cell, row) + cell
    return row
