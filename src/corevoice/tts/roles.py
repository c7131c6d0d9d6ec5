"""Divides a text among voices: by its tags, `[voice:NAME]` and `[rate:1.2]`, and by its direct speech."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from corevoice.text.dialogue import speech_spans

VOICE_TAG = re.compile(
    r"\[(?:voice:([^\[\]]{1,500})|rate: ?(\d{1,3}(?:\.\d{0,9})?|\.\d{1,9}) ?)\](?!\()", re.IGNORECASE
)
NARRATOR = "default"  # in a tag: the voice that the text began in

_UNFINISHED_TAG = re.compile(r"(?i)\[(?:v|vo|voi|voic|voice|r|ra|rat|rate|(?:voice|rate):[^\[\]]{0,500}\]?)?\Z")
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n\s*|\n(?=\s*[\"“„«‘—―])")
_LONGEST_PARAGRAPH = 20_000  # characters that are waited for


class Role(NamedTuple):
    voice: str | None = None  # None for the narrator
    rate: float = 1.0


class Piece(NamedTuple):
    """The pieces of a text have as many characters as it has, since a tag becomes spaces."""

    text: str
    role: Role


def tagged_pieces(fragments: Iterable[str], is_voice: Callable[[str], bool]) -> Iterator[Piece]:
    """A tag whose name `is_voice` refuses stays text."""
    role = Role()
    for text in _with_whole_tags(fragments):
        position = 0
        for tag in VOICE_TAG.finditer(text):
            if tag[1] and tag[1].strip().lower() != NARRATOR and not is_voice(tag[1]):
                continue
            yield Piece(text[position : tag.start()] + " " * len(tag[0]), role)
            position = tag.end()
            if tag[2]:
                role = Role(role.voice, float(tag[2]))
            else:
                role = Role(None if tag[1].strip().lower() == NARRATOR else tag[1].strip())
        yield Piece(text[position:], role)


def _with_whole_tags(fragments: Iterable[str]) -> Iterator[str]:
    """Holds back only what may become a tag."""
    held = ""
    for fragment in fragments:
        text = held + fragment
        unfinished = _UNFINISHED_TAG.search(text, max(0, len(text) - 520))
        cut = unfinished.start() if unfinished else len(text)
        held = text[cut:]
        yield text[:cut]
    yield held


def with_dialogue(pieces: Iterable[Piece], voice: str) -> Iterator[Piece]:
    """Gives `voice` the direct speech in the narrator's text. It waits for the end of each paragraph."""
    held = Piece("", Role())
    for piece in pieces:
        if piece.role != held.role or len(held.text) > _LONGEST_PARAGRAPH:
            yield from _divided(held, voice)
            held = Piece("", piece.role)
        text = held.text + piece.text
        position = 0
        for end in _PARAGRAPH_END.finditer(text):
            yield from _divided(Piece(text[position : end.end()], piece.role), voice)
            position = end.end()
        held = Piece(text[position:], piece.role)
    yield from _divided(held, voice)


def _divided(paragraph: Piece, voice: str) -> Iterator[Piece]:
    text, role = paragraph
    position = 0
    for start, end in speech_spans(text.rstrip()) if role.voice is None else ():
        yield Piece(text[position:start], role)
        yield Piece(text[start:end], Role(voice, role.rate))
        position = end
    yield Piece(text[position:], role)


def changing_at_words(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Space and lone punctuation keep the role before them, so that every role has something to say."""
    role = None
    leading = ""
    for piece in pieces:
        gap = re.match(r"(?:\s|[.,;:!?…](?!\w))*", piece.text)
        assert gap
        if role is not None and piece.role == role:
            yield piece
        elif role is None and gap.end() == len(piece.text):
            leading += piece.text
        elif role is None:
            role = piece.role
            yield Piece(leading + piece.text, role)
        else:
            yield Piece(gap[0], role)
            if gap.end() < len(piece.text):
                role = piece.role
                yield Piece(piece.text[gap.end() :], role)
    if role is None:
        yield Piece(leading, Role())
