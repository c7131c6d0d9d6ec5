"""Rewrites a text as it arrives into what a narrator would read, and keeps the way back to its offsets."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from corevoice.reporting import log
from corevoice.text.chat import code, verdicts
from corevoice.text.chat.citations import citation_at, struck_at
from corevoice.text.chat.phrases import language_of
from corevoice.text.chat.reasoning import Reasoning, unopened_reasoning
from corevoice.text.chat.source import Edit, Passage, Source, replaced
from corevoice.text.chat.tables import Table
from corevoice.text.fragments import Text
from corevoice.text.segments import Written

_EVENT = re.compile(f"[\n$\\\\`~<|\\[【◁\ue200{verdicts.SIGNS}]")
# Outside a table, a line end matters only if a table may start after it.
_EVENT_IN_PROSE = re.compile(_EVENT.pattern + r"(?<!\n(?=[^ \t\r>|:-]))")
_NOT_MARGIN = re.compile(r"[^ \t\r>]")


def passages(text: Text, language: str) -> Iterator[tuple[Passage, str]]:
    """All of the text in order, each passage with what is written there. Nothing waits that could not be changed."""
    return _Scanner(text, language).passages()


def narrated(text: str, language: str) -> str:
    return "".join(Narration(text, language, tells=False))


class _Change(NamedTuple):
    start: int  # in the narrated text
    end: int
    source_start: int
    source_end: int
    written: str  # empty unless words are said in its place


class Narration:
    """Iterating gives the narrated text in fragments. `language` is a voice's, and may be empty."""

    def __init__(self, text: Text, language: str, tells: bool = True) -> None:
        """With `tells`, whatever is left out is logged."""
        self._passages = passages(text, language)
        self._tells = tells
        self._changes: list[_Change] = []
        self._length = 0

    def __iter__(self) -> Iterator[str]:
        for passage, written in self._passages:
            if passage.notice and self._tells:
                log.info("%s", passage.notice)
            parts = []
            done = passage.start
            for start, end, spoken in passage.edits:
                parts += [written[done - passage.start : start - passage.start], spoken]
                self._length += start - done
                shown = written[start - passage.start : end - passage.start] if spoken.strip() else ""
                first = start + len(shown) - len(shown.lstrip())
                self._changes.append(_Change(self._length, self._length + len(spoken), first, end, shown.strip()))
                self._length += len(spoken)
                done = end
            self._length += passage.end - done
            yield "".join(parts) + written[done - passage.start :]

    def source_offset(self, offset: int) -> int:
        """Where a character of the narrated text came from."""
        change = self._change_before(offset)
        if change is None:
            return offset
        return change.source_start if offset < change.end else change.source_end + offset - change.end

    def restored(self, written: dict[int, Written], start: int) -> dict[int, Written]:
        """The written words of a run at `start`, as they stand in the text that was given.

        All that is said for one item of a formula is one word. A table's heading joins the first word of its cell.
        """
        if not self._changes and not start:
            return written
        groups: list[list[Written]] = []
        previous: _Change | None = None
        for word in sorted(set(written.values()), key=lambda word: word.offset):
            change = self._change_at(start + word.offset)
            if previous and (change == previous or not previous.written.strip("|")):
                groups[-1].append(word)
            else:
                groups.append([word])
            previous = change
        restored: dict[Written, Written] = {}
        for group in groups:
            restored |= dict.fromkeys(group, self._as_one_word(group, start))
        return {key: restored[word] for key, word in written.items()}

    def _as_one_word(self, group: list[Written], start: int) -> Written:
        last = group[-1]
        display = "".join(word.display for word in group)
        change = self._change_at(start + last.offset)
        offset = self.source_offset(start + last.offset)
        return Written(change.written if change else last.text, offset, display)

    def _change_before(self, offset: int) -> _Change | None:
        """The last that starts there or earlier."""
        place = bisect.bisect_right(self._changes, offset, key=lambda change: change.start)
        return self._changes[place - 1] if place else None

    def _change_at(self, offset: int) -> _Change | None:
        change = self._change_before(offset)
        return change if change and offset < change.end else None


class _Scanner:
    def __init__(self, text: Text, language: str) -> None:
        self._source = Source([text] if isinstance(text, str) else text)
        self._opening = unopened_reasoning(text) if isinstance(text, str) else None
        self._voice_language = language
        self._reasoning = Reasoning(self._source)
        self._table = Table(self._source, lambda cell: narrated(cell.replace("|", " "), self._language()))
        self._prose_fence: code.Fence | None = None  # that is open

    def passages(self) -> Iterator[tuple[Passage, str]]:
        source = self._source
        index = 0  # all before it has been looked at
        if self._opening and source.at(0):
            yield self._taken(self._opening)
            index = source.done
        starts_line = True
        while True:
            if starts_line:
                index = source.find(_NOT_MARGIN, index, 80)
                passage = self._table.line_at(index)
                starts_line = False
            else:
                index = source.find_arrived(_EVENT if self._table.is_open else _EVENT_IN_PROSE, index, source.arrived)
                # Spaces are held back where they may go with something silent.
                keeps_spaces = source.between(index, index + 1) in ("$", "\\", "`")
                yield from self._kept(index if keeps_spaces else source.spaces_before(index))
                if index == source.arrived:
                    if not source.read_more():
                        break
                    continue
                passage = self._passage_at(index) or Passage(index, index + 1)
                starts_line = passage.kind == "reasoning" or source.between(index, passage.end) == "\n"
            if passage:
                yield from self._kept(passage.start)
                yield self._taken(passage)
                index = passage.end
        yield from self._kept(source.arrived)

    def _kept(self, end: int) -> Iterator[tuple[Passage, str]]:
        if end > self._source.done:
            yield self._taken(Passage(self._source.done, end))

    def _taken(self, passage: Passage) -> tuple[Passage, str]:
        self._source.done = passage.end
        return passage, self._source.between(passage.start, passage.end)

    def _language(self) -> str:
        return language_of(self._voice_language, self._source.before(self._source.done, 400))

    def _passage_at(self, index: int) -> Passage | None:
        source = self._source
        event = source.at(index)
        if event == "\n":
            return replaced(index, index + 1, "\n\n") if self._table.is_in_row else None
        if event == "|":
            return self._table.bar_at(index)
        if event in "`~":
            fence = code.fence_at(source, index)
            if fence:
                return self._fenced(fence)
            return code.inline_code(source, index, self._language()) if event == "`" else struck_at(source, index)
        if event in "$\\":
            from corevoice.text.chat.formulas import formula_at  # late, since prose has no need of it

            return formula_at(source, index, self._language()) or self._escape(index)
        if event in verdicts.SIGNS:
            return verdicts.verdict_at(source, index, self._language())
        reasoning = None if self._prose_fence else self._reasoning.at(index)
        return reasoning or (struck_at(source, index) if event == "<" else citation_at(source, index))

    def _escape(self, index: int) -> Passage | None:
        """A sign after a backslash opens nothing."""
        if self._source.at(index) != "\\" or self._source.at(index + 1) not in tuple("$|`~[\\"):
            return None
        return Passage(index, index + 2, [Edit(index, index + 1, "")] if self._source.at(index + 1) == "$" else [])

    def _fenced(self, fence: code.Fence) -> Passage:
        source = self._source
        if self._prose_fence and not fence.language and fence.marks.startswith(self._prose_fence.marks):
            self._prose_fence = None
        elif code.holds_prose(source, fence):
            self._prose_fence = fence
        else:
            from corevoice.text.chat.formulas import fenced_formula

            formula = fenced_formula(source, fence, self._language()) if fence.language == "math" else None
            return formula or code.code_block(source, fence, self._language())
        return Passage(fence.start, fence.end, [Edit(fence.start, fence.end, "\n")])
