"""Plain text, Markdown, HTML, EPUB, PDF and Word documents as chapters of text to be spoken.

a file -> its format's reader -> blocks -> drop capitals joined, furniture found, notes placed -> chapters
"""

from corevoice.io.documents.chapters import ReadingOptions
from corevoice.io.documents.document import MAX_CHARACTERS, Chapter, Document, Metadata
from corevoice.io.documents.reader import read_document, read_stream

__all__ = ["MAX_CHARACTERS", "Chapter", "Document", "Metadata", "ReadingOptions", "read_document", "read_stream"]
