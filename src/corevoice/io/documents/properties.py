"""Tells what an author stated about a PDF or a Word document from what a program filled in."""

import re
from collections.abc import Sequence
from dataclasses import replace

from corevoice.io.documents.document import Block, Metadata

_NO_TITLE = re.compile(
    r"(?i)^(?:microsoft (?:office )?\w+ - |untitled|unbenannt|sans titre|sin título|no title|doi:|arxiv:|about:blank"
    r"|\w+://|[a-z]:\\|/)|\.(?:do[ct][xm]?|dvi|e?ps|pdf|tex|rtf|txt|odt|indd|qx[dp]|fm|html?|md|pptx?|tiff?|jpe?g|png)$"
    r"|^(?:(?:word )?do[ck]ument[o ]?|slide |layout |title|powerpoint presentation|unknown)\d*$"
    r"|^[\W\d]*$|^[^\s_]*+_\S*$|^template\b|\btemplate(?: -|$)|^\d+ \d+\.\.\d+$"
)
_NO_AUTHOR = re.compile(
    r"(?i)(?:(?:microsoft office|windows|valued \w+) )?(?:user|customer|admin|administrator|owner|author|unknown"
    r"|anonymous|un-?named|python-docx|apache poi|usuario|utilisateur|benutzer|pc|hp|dell|lenovo)\d*|[\W\d]*"
)
_ENGLISH = frozenset(["the", "of", "and", "to", "that", "with", "was", "it", "this", "you"])  # a sixth of its words


def credible(stated: Metadata, blocks: Sequence[Block]) -> Metadata:
    """A word processor states the language of its own menus, which is often not that of an English text."""
    words = " ".join(block.text[:1000] for block in blocks[:1000]).lower().split()
    is_english = len(words) > 50 and sum(word in _ENGLISH for word in words) > 0.09 * len(words)
    is_mistaken = is_english and not stated.language.lower().startswith("en")
    is_unstated = not re.match(r"[A-Za-z]{2,3}(?:[-_]|$)", stated.language)
    return replace(
        stated,
        title="" if _NO_TITLE.search(stated.title[:500]) else stated.title,
        author="" if _NO_AUTHOR.fullmatch(stated.author) else stated.author,
        language="" if is_unstated or is_mistaken else stated.language,
    )
