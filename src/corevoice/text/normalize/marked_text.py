"""A sentence's Words as one text with their punctuation, for rules that read across it, and back."""

import re
from dataclasses import replace

from corevoice.text.aligned_text import INSERT, AlignedText
from corevoice.text.words import CLOSING_MARKS, OPENING_MARKS, Word


class MarkedText:
    """A mark has an empty span, so that it widens no word's. INSERT stands for a pause or a word that has phonemes."""

    def __init__(self, words: list[Word]) -> None:
        self._held: list[Word] = []
        self._parts: list[str] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        for word, following in zip(words, [*words[1:], None], strict=True):
            self._add_word(word)
            if following and not _are_parted_by_a_stop_alone(word, following):
                self._add(" ", word.end, word.end)
        self.text = AlignedText("".join(self._parts), self._starts, self._ends)

    def words(self) -> list[Word]:
        text = self.text
        text.rewrite(r"[.?](?=[^\s.?])", lambda stop: f"{stop[0]} " if self._is_mark(stop.start()) else stop[0])
        text.rewrite(r"(?<=\w') +", "")  # no word is given with a last apostrophe, so a rule has elided this one
        held = iter(self._held)
        words: list[Word] = []
        opening = ""
        for token in re.finditer(rf"{INSERT}|[^\s{INSERT}]+", text.text):
            rest = token[0].lstrip(OPENING_MARKS)
            bare = rest.rstrip(CLOSING_MARKS)
            opening += token[0][: len(token[0]) - len(rest)]
            start = token.end() - len(rest)
            if bare:
                word = next(held) if bare == INSERT else self._word(start, start + len(bare))
                if not word.text and words and words[-1].text and words[-1].pause is None:
                    words[-1].pause = word.pause
                    continue
                word.before, opening = opening, ""
                words.append(word)
            if words:
                words[-1].after += rest[len(bare) :]
        return words

    def _word(self, start: int, end: int) -> Word:
        word = self.text.word(start, end)
        word.end = max(word.end, word.start + 1)  # the word for a dash
        return word

    def _is_mark(self, index: int) -> bool:
        return self.text.starts[index] == self.text.ends[index]

    def _add_word(self, word: Word) -> None:
        self._add(word.before, word.start, word.start)
        if word.phonemes or not word.text:
            self._held.append(replace(word, after=""))
            self._add(INSERT, word.start, word.end)
        elif len(word.text) == word.end - word.start:
            self._parts.append(word.text)
            self._starts += range(word.start, word.end)
            self._ends += range(word.start + 1, word.end + 1)
        else:
            self._add(word.text, word.start, word.end)
        self._add(word.after, word.end, word.end)
        if word.pause is not None and word.text and not word.phonemes:
            self._held.append(Word("", word.start, word.end, pause=word.pause))
            self._add(f" {INSERT}", word.end, word.end)

    def _add(self, text: str, start: int, end: int) -> None:
        self._parts.append(text)
        self._starts += [start] * len(text)
        self._ends += [end] * len(text)


def _are_parted_by_a_stop_alone(word: Word, following: Word) -> bool:
    """As in "3.º", "z.B." and "a.org/b?c"."""
    is_plain = word.pause is None and not following.phonemes and not following.before
    return word.after in (".", "?") and following.start == word.end + 1 and is_plain
