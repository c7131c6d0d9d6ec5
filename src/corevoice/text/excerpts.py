"""Quotes a text in a message."""

import textwrap


def opening_of(text: str, width: int = 40) -> str:
    """On one line. It ends with a whole word, unless that leaves too little, as in a script without spaces."""
    line = " ".join(text.split())
    words = textwrap.shorten(line, width, placeholder="…")
    return words if words == line or len(words) > width // 2 else f"{line[: width - 1]}…"
