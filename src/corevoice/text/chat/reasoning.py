"""A model's reasoning, which is silent, told from a sentence that only mentions its tags."""

import math
import re

from corevoice.text.chat.source import NOT_SPACE, Edit, Passage, Source, replaced
from corevoice.text.words import word_set

TAG_NAMES = word_set("think thinking thought thoughts reason reasoning seed:think")

_CLOSERS = {f"<{name}>": f"</{name}>" for name in sorted(TAG_NAMES)} | {
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
}
_LONE_TAGS = [*_CLOSERS.values(), "<answer>", "</answer>", "<|begin_of_solution|>", "<|end_of_solution|>"]
_DETAILS = re.compile(r"""(?i)<details\s(?:.*\s)?type=["']?reasoning\b""")
_TAG_END = re.compile("[>\n]")
_TAG_START = re.compile(r"[<\[◁]")
_SENTENCE_START = re.compile(r"(?:\A|[\n.!?:>。！？：])[\s*\ufeff]*\Z")
_NOUNS = word_set("tag tags block blocks element elements token tokens section sections marker markers")
_AFTER_A_NAME = _NOUNS | word_set("is are was and or means")
_ANY_TAG = re.compile(r"(?i)</?think>")


class Reasoning:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._never_closed: set[str] = set()  # so that the rest of the text is searched only once

    def at(self, index: int) -> Passage | None:
        source = self._source
        if source.has("<details ", index):
            end = source.find(_TAG_END, index, 300)
            if source.at(end) == ">" and _DETAILS.match(source.between(index, end)):
                return self._block(index, end + 1, "</details>")
        for opener, closer in _CLOSERS.items():
            if source.has(opener, index):
                return self._block(index, index + len(opener), closer)
        for tag in _LONE_TAGS:
            if source.has(tag, index) and not self._goes_on(index + len(tag)):
                return replaced(index, index + len(tag), " ")
        return None

    def _block(self, start: int, inside: int, closer: str) -> Passage | None:
        source = self._source
        starts_sentence = bool(_SENTENCE_START.search(source.before(start, 40)))
        may_be_named = self._goes_on(inside)
        if may_be_named and (not starts_sentence or self._next_word(inside) in _AFTER_A_NAME):
            return None
        is_sure = starts_sentence and not may_be_named
        end = self._end(inside, closer, None if is_sure else source.between(start, inside).lower())
        if end is None:
            opens_the_text = start < 40 and not source.before(start, 40).strip("\ufeff \t\r\n")
            if not (is_sure and opens_the_text):
                return None
            notice = f"All of the text is left out, as reasoning that no {closer} ends."
            return Passage(start, source.arrived, [Edit(start, source.arrived, "")], "reasoning", notice)
        if may_be_named and self._goes_on(end):
            return None
        return _left_out(start, end, "\n\n" if starts_sentence else " ")

    def _end(self, index: int, closer: str, opener: str | None) -> int | None:
        """After the closing tag. None if the text ends first, or if `opener` comes again."""
        source = self._source
        while closer not in self._never_closed:
            index = source.find(_TAG_START, index, math.inf)
            end = index + len(closer)
            if not source.at(index):
                self._never_closed.add(closer)
            elif opener and source.has(opener, index):
                break
            elif source.has(closer, index) and not self._is_named(index, end):
                return end
            index += 1
        return None

    def _is_named(self, start: int, end: int) -> bool:
        """Reasoning may itself speak of its closing tag."""
        return self._source.before(start) == "`" == self._source.at(end) or self._next_word(end) in _NOUNS

    def _goes_on(self, index: int) -> bool:
        """Whether a sentence goes on here, as it does after a name."""
        following = self._source.at(index)
        if following == " ":
            return self._source.at(index + 1).islower()
        return following in tuple(",.;:)!?`'’”…/")

    def _next_word(self, index: int) -> str:
        return self._source.word_at(self._source.find(NOT_SPACE, index, 2))


def unopened_reasoning(text: str) -> Passage | None:
    """Where a chat template writes the opening tag into the prompt, the reply has only the closing one."""
    tag = _ANY_TAG.search(text)
    if tag is None or tag[0][1] != "/":
        return None
    before, after = text[: tag.start()], text[tag.end() : tag.end() + 2]
    ends_sentence = before.rstrip(" ").endswith(tuple("\n.!?。！？"))
    is_named = re.match(r" [a-z]|[,.;:)`]", after) or before.count("```") % 2
    return _left_out(0, tag.end(), "\n\n") if ends_sentence and not is_named else None


def _left_out(start: int, end: int, gap: str) -> Passage:
    return Passage(start, end, [Edit(start, end, gap)], "reasoning", "Left out: the model's reasoning.")
