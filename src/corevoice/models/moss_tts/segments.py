"""Gathers sentences into segments. Each costs the model a prompt and a row for every codebook, so few are best."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator

from corevoice.models.moss_tts.cleaning import unmarked
from corevoice.text.markup import without_markup
from corevoice.text.segments import Segment
from corevoice.text.sentences import sentences

# Seconds. A shorter segment joins the next, since the first may have to serve as the reference for all the others.
SHORTEST = 4.0
LONGEST = 24.0

_PAUSE = re.compile(r"(?i)\[pause ?:? ?(\d{1,5}(?:\.\d{1,5})?) ?(m?s)]")
_UNBROKEN = re.compile(r"\[[^][]{0,40}]|(?<!\w)/[^/]{1,120}/")  # a directive, or IPA
_BREAKS = [re.compile(r"[,;:]\s|[—，、；：]"), re.compile(r"\s")]


def _character_seconds(character: str) -> float:
    """The original's estimates: 3.098 frames for a Chinese character and 0.867 for an English one."""
    return 0.08 * (3.098 if "\u3040" <= character <= "\ud7a3" else 0.867)


def _seconds(pause: re.Match[str]) -> float:
    return float(pause[1]) / (1000 if pause[2].lower() == "ms" else 1)


def pause_seconds(text: str) -> float:
    return sum(map(_seconds, _PAUSE.finditer(text)))


def spoken_seconds(text: str) -> float:
    return sum(map(_character_seconds, _PAUSE.sub("", text)))


def with_own_pauses(text: str) -> str:
    """Respells [pause:300ms], which the other models take, as [pause 0.3s]."""
    return _PAUSE.sub(lambda pause: f"[pause {_seconds(pause):g}s]" if ":" in pause[0] else pause[0], text)


def segments(fragments: Iterable[str], eager: bool, needs_reference: bool = False) -> Iterator[Segment]:
    """`eager` gives each segment as soon as it is long enough, rather than wait for text that may fill it.

    A heading, a list's item or a row ends its segment, so that it has its pause, unless that segment is the first
    and `needs_reference`. Marks that start a line are dropped here, where it is still known which sentences start one.
    """
    held = ""
    end = 0
    ends_paragraph = False
    starts_line = True
    for sentence in sentences(fragments):
        text = without_markup(sentence.text)
        for first, last in _spans(text):
            part = " ".join(text[first:last].split())
            part = unmarked(part) if starts_line else part
            starts_line = sentence.ends_paragraph and last == len(text)
            if spoken_seconds(held) >= SHORTEST and spoken_seconds(held + part) > LONGEST:
                yield Segment(held, end, ends_paragraph)
                held = ""
                needs_reference = False
            if not held and not any(map(str.isalnum, part)):
                continue
            if not held:
                held = part
            elif ends_paragraph:
                held += "\n" + part
            elif sentence.start + first > end or part[:1].isascii():
                held += " " + part
            else:
                held += part  # Chinese and Japanese have no gaps
            end = sentence.start + (len(sentence.text) if last == len(text) else last)
            ends_paragraph = starts_line
            ends_line = ends_paragraph and sentence.is_line and not needs_reference
            if ends_line or ((eager or ends_paragraph) and spoken_seconds(held) >= SHORTEST):
                yield Segment(held, end, ends_paragraph)
                held = ""
                needs_reference = False
    if held:
        yield Segment(held, end, True)


def _spans(sentence: str) -> Iterator[tuple[int, int]]:
    """Cuts a sentence that is too long at marks, or else at spaces."""
    elapsed = [0.0, *itertools.accumulate(map(_character_seconds, sentence))]
    masked = _UNBROKEN.sub(lambda match: "x" * len(match[0]), sentence)
    first = 0
    while elapsed[-1] - elapsed[first] > LONGEST:
        allowed = min(LONGEST, (elapsed[-1] - elapsed[first]) * 0.7)
        least = bisect.bisect(elapsed, elapsed[first] + allowed * 0.4)
        most = bisect.bisect(elapsed, elapsed[first] + allowed)
        last = _last_break(masked, least, most)
        yield first, last
        first = last
    yield first, len(sentence)


def _last_break(text: str, least: int, most: int) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, least, most)]
        if ends:
            return ends[-1]
    return most
