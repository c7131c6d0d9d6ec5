"""Text that remembers where each character came from, and the list of Words that is built from it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from corevoice.text.words import Word

INSERT = "\ufffc"  # stands in the text for an Insert

_OPENING = {"(": "(", "[": "(", "{": "(", "“": "“"}
_CLOSING = {")": ")", "]": ")", "}": ")", "”": "”", **{mark: mark for mark in ",.!?;:—…"}}
_MOST_MARKS = 4  # on one side of a word; more add nothing to the sound


@dataclass(frozen=True, slots=True)
class Insert:
    """What the user asked for in place of some text: a respelling, phonemes or a pause."""

    written: str = ""
    respelling: str = ""
    phonemes: str = ""
    pause: float | None = None


@dataclass(slots=True)
class TracedText:
    text: str
    starts: Sequence[int]  # of each character, in the original
    ends: Sequence[int]
    inserts: dict[int, Insert] = field(default_factory=dict)  # by start in the original

    @classmethod
    def of(cls, text: str) -> "TracedText":
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]

    def substitute(self, pattern: re.Pattern[str], change: "str | Callable[[re.Match[str]], Change]") -> None:
        self.replace(
            (*match.span(), change if isinstance(change, str) else change(match))
            for match in pattern.finditer(self.text)
        )

    def replace(self, changes: "Iterable[tuple[int, int, Change]]") -> None:
        """Applies changes to spans that are in order, not empty and do not overlap."""
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []

        def keep(part: slice) -> None:
            parts.append(self.text[part])
            starts.extend(self.starts[part])
            ends.extend(self.ends[part])

        done = 0
        for start, end, change in changes:
            if change == self.text[start:end]:
                continue
            keep(slice(done, start))
            done = end
            if isinstance(change, slice):
                keep(change)
                continue
            if isinstance(change, Insert):
                self.inserts[self.starts[start]] = change
                change = INSERT
            parts.append(change)
            starts.extend([self.starts[start]] * len(change))
            ends.extend([self.ends[end - 1]] * len(change))
        if done:
            keep(slice(done, None))
            self.text, self.starts, self.ends = "".join(parts), starts, ends


Change = str | slice | Insert  # new text, the part of the old text to keep, or an Insert


class WordList:
    """Collects Words and hangs punctuation on them. Indexes are those of the traced text."""

    def __init__(self, source: TracedText) -> None:
        self.source = source
        self.words: list[Word] = []
        self._opening = ""
        self.in_quotes = False

    def add(self, text: str, start: int, end: int, spelled: bool = False, joined: bool = False) -> Word:
        word = Word(text, self.source.starts[start], self.source.ends[end - 1], self._opening, "", spelled, joined)
        self._opening = ""
        self.words.append(word)
        return word

    def mark(self, mark: str, index: int) -> None:
        """Takes punctuation; a character that is not punctuation the model knows is ignored."""
        if mark in "\"'":
            mark = "“" if self._opens_quotation(index) else "”"
        if mark in "“”":
            self.in_quotes = mark == "“"
        if mark in _OPENING:
            self._opening = (self._opening + _OPENING[mark])[:_MOST_MARKS]
        elif mark in ")]}”" and self._opening:
            self._opening = self._opening[:-1]
        elif mark in _CLOSING and self.words and self.words[-1].text:
            last, mark = self.words[-1], _CLOSING[mark]
            repeats = last.after[-1:] == mark or (mark == "," and last.after[-1:] in tuple(".!?;:—"))
            if not repeats and len(last.after) < _MOST_MARKS:
                last.after += mark

    def insert(self, index: int, read: Callable[[str], list[Word]]) -> None:
        """Takes the Insert at `index`; `read` gives the Words of a respelling."""
        insert = self.source.inserts.get(self.source.starts[index])
        if insert is None:
            return
        if insert.pause is not None:
            if not self.words:
                self.words.append(Word("", *self.source.span(index, index + 1)))
            self.words[-1].pause = (self.words[-1].pause or 0.0) + insert.pause
        elif insert.phonemes:
            self.add(insert.written, index, index + 1).phonemes = insert.phonemes
        else:
            for part in read(insert.respelling):
                word = self.add(part.text, index, index + 1, part.spelled, part.joined)
                word.after, word.phonemes, word.pause = part.after, part.phonemes, part.pause

    def _opens_quotation(self, index: int) -> bool:
        before, after = self.source.text[index - 1 : index], self.source.text[index + 1 : index + 2]
        free_before, free_after = before in " ([{—\"'“", after in " )]},.!?;:"
        return free_before if free_before != free_after else bool(after) and not self.in_quotes
