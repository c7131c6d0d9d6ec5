"""Plain text: unwrapped paragraphs, and chapters by the wording of their headings."""

import re

from corevoice.text.documents.document import Block, Document, chapters
from corevoice.text.documents.headings import chapter_levels
from corevoice.text.documents.unwrapping import paragraphs


def read_plain(text: str) -> Document:
    texts = paragraphs(text)
    levels = chapter_levels(texts)
    blocks = [Block(paragraph, levels.get(index, 0)) for index, paragraph in enumerate(texts)]
    title, author = _field("Title", text), _field("Author", text)
    return Document(title, author, "", chapters(blocks, {index: texts[index] for index in levels}, title))


def _field(name: str, text: str) -> str:
    """A line such as "Title: Emma" near the top, as in Project Gutenberg's books."""
    match = re.search(rf"(?m)^{name}: +(\S.*)", text[:2000])
    return match[1].strip() if match else ""
