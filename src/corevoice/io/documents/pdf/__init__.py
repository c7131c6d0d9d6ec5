"""PDF with a text layer. The file says only where each character is drawn, so all else is found from the layout.

glyphs -> lines -> margins and figures set aside -> columns -> notes and contents -> paragraphs -> headings -> blocks
"""

from corevoice.io.documents.pdf.reader import read_pdf

__all__ = ["read_pdf"]
