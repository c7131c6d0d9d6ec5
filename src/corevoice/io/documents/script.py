"""The text that `say --dry-run` writes: all that would be spoken, with lines that keep its metadata and chapters.

[title: Emma]
[author: Jane Austen]

[chapter: Chapter I]

Chapter I

Emma Woodhouse, handsome, clever, and rich, ...
"""

import dataclasses
import re

from corevoice.io.documents.document import Block, Document, Metadata, Parsed

_NAMES = "|".join(["chapter", *(field.name for field in dataclasses.fields(Metadata))])
_DIRECTIVE = re.compile(rf"(?im)^[ \t]*\[(?P<name>{_NAMES}):(?P<value>.*)\][ \t]*$")
_CHAPTER = re.compile(r"(?im)^[ \t]*\[chapter:.*\][ \t]*$")


def script_of(document: Document) -> str:
    fields = [f"[{name}: {_one_line(value)}]" for name, value in dataclasses.asdict(document.metadata).items() if value]
    parts = ["\n".join(fields)] if fields else []
    chapters = document.read_chapters
    for chapter in chapters:
        if fields or chapter.title or len(chapters) > 1:
            parts.append(f"[chapter: {_one_line(chapter.title)}]")
        parts.append(chapter.text)
    return "\n\n".join(parts) + "\n"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def is_script(text: str) -> bool:
    return bool(_CHAPTER.search(text))


def read_script(text: str) -> Parsed:
    """Nothing is left out of it, since its author has already chosen. Metadata stands before the first chapter."""
    fields: dict[str, str] = {}
    blocks: list[Block] = []
    starts: dict[int, str] = {}
    position = 0
    for directive in _DIRECTIVE.finditer(text):
        name = directive["name"].lower()
        if name != "chapter" and starts:
            continue
        blocks += _paragraphs(text[position : directive.start()])
        position = directive.end()
        if name == "chapter":
            starts[len(blocks)] = directive["value"].strip()
        else:
            fields[name] = directive["value"].strip()
    blocks += _paragraphs(text[position:])
    return Parsed(blocks, starts, Metadata(**fields), is_final=True)


def _paragraphs(text: str) -> list[Block]:
    return [Block(paragraph.strip()) for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]
