"""Joins a drop capital, which a document sets apart or draws as a picture, to the word that it begins."""

import re
from collections.abc import Sequence

from corevoice.io.documents.document import Block
from corevoice.io.documents.vocabulary import Vocabulary

INITIAL = re.compile(r"[\"'“‘«¿¡—]{0,2}(?P<letter>[^\W\d_])['’]?")
_FIRST_WORD = re.compile(r"[\"'“‘«¿¡—]{0,2}(?P<word>[^\W\d_]+)")
_WORDS_OF_ONE_LETTER = "AIOYEÀÉÈÓUЯАВИКОСУ"  # in the languages whose books have drop capitals


def with_initials_joined(blocks: Sequence[Block]) -> list[Block]:
    """The capital's own block is left empty, so that every block keeps its index."""
    joined = list(blocks)
    vocabulary = Vocabulary(lambda: "\n".join(block.text for block in blocks if not _may_be_initial(block)))
    for index, block in enumerate(blocks[:-1]):
        following = blocks[index + 1]
        if not _may_be_initial(block) or (following.level and not block.is_initial):
            continue
        text = _joined(block, following.text, vocabulary)
        if text:
            joined[index] = block._replace(text="")
            joined[index + 1] = following._replace(text=text)
    return joined


def _may_be_initial(block: Block) -> bool:
    return len(block.text) < 5 and not block.level and block.text.isupper() and bool(INITIAL.fullmatch(block.text))


def _joined(initial: Block, rest: str, vocabulary: Vocabulary) -> str | None:
    """None if the letter is something else, such as a numeral or the heading of a glossary's section."""
    letter = initial.text.rstrip("'’")[-1]
    first = _FIRST_WORD.match(rest)
    if first is None:
        return initial.text + rest if initial.is_initial else None
    word = first["word"]
    is_whole = vocabulary.knows(letter + word)
    if word[0] == letter and not is_whole:  # a picture of the letter that the text has too
        return rest if initial.is_initial else None
    if not initial.is_initial and not (word.islower() or (word.isupper() and is_whole)):
        return None
    if not initial.is_initial and word[0] == letter.lower() and not is_whole:
        return None
    if letter in _WORDS_OF_ONE_LETTER and initial.text[-1] == letter and _stands_apart(letter, word, vocabulary):
        return f"{initial.text} {rest}"
    return initial.text + rest


def _stands_apart(letter: str, word: str, vocabulary: Vocabulary) -> bool:
    """Tells "A man" from "Alice", and "A long time" from "Along the road" by which the document has more often."""
    if word.istitle() and len(word) > 1:
        return True
    apart, together = vocabulary.count(f"{letter} {word}"), vocabulary.count(letter + word)
    if apart or together:
        return apart >= together
    # The document has `word` here at least, so that once says nothing.
    is_word = vocabulary.count(word) > 1 or vocabulary.is_english(word)
    return is_word and not vocabulary.is_english(letter + word)
