"""The unit that passes from text normalisation through G2P to synthesis and captions."""

from collections.abc import Iterable
from dataclasses import dataclass

OPENING_MARKS = "“("
CLOSING_MARKS = ",.!?;:—…”)"


@dataclass(slots=True)
class Word:
    """One word as it is said. "$5" is two, "five" and "dollars", and both span the whole of "$5"."""

    text: str
    start: int  # its span in the text that was given, in characters
    end: int
    before: str = ""  # from OPENING_MARKS
    after: str = ""  # from CLOSING_MARKS
    spelled: bool = False  # one letter, said by its name
    joined: bool = False  # no space follows it in the phonemes
    phonemes: str = ""  # the user's own, if it has any before it is pronounced
    pause: float | None = None  # seconds of silence after it, where the text asks for them
    foreign: bool = False  # in a script that the voice's language does not use
    line_pause: float = 0  # seconds of silence to put after it, where it ends a line in the middle of a segment


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def spoken_text(words: Iterable[Word]) -> str:
    return " ".join(word.before + word.text + word.after for word in words if word.text)


def written_phonemes(word: Word) -> str:
    """What `word` adds to the model's input, with its marks and the space after it."""
    marked = word.before + word.phonemes + word.after
    return marked if not marked or (word.joined and not word.after) else marked + " "


def phoneme_text(words: Iterable[Word]) -> str:
    return "".join(map(written_phonemes, words)).rstrip(" ")
