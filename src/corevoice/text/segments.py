"""Segments, which a model renders one at a time, and the pauses between them.

Every voice gives the pipeline `Segment`s. This module also divides text for the voices that read phonemes.
Sizes are in phoneme symbols, of which English has about 16 a second. Such a model (measured on Kokoro) is weak on a
lone word, best up to about 200 symbols, hurried beyond 400, and cannot take more than 510.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from corevoice.text.markup import LONGEST_PAUSE
from corevoice.text.words import Word, phoneme_text, written_phonemes

LONGEST = 230
SHORTEST = 12  # anything shorter joins a neighbour
# A stream starts small. Each later segment is at most GROWTH times all before it, so it is ready before
# they have played out on any machine that renders GROWTH times as fast as it speaks.
FIRST_CLAUSE = 16
FIRST_LONGEST = 100
GROWTH = 3

# In seconds.
PARAGRAPH_PAUSE = 0.65
SENTENCE_PAUSE = 0.3
STRONG_PAUSE = 0.2  # at a semicolon, a colon or a dash
COMMA_PAUSE = 0.12
BREATH_PAUSE = 0.02  # at a cut with no mark
FINAL_PAUSE = 0.05
_SHORTEST_PAUSE = 0.001

_STOPS, _STRONG_MARKS = frozenset(".!?…"), frozenset(";:—")
_CLAUSE_OPENERS = frozenset(
    ["and", "but", "or", "so", "because", "although", "though", "while", "when", "where", "which", "who", "that", "if"]
)
_PHRASE_OPENERS = frozenset(["after", "as", "at", "before", "by", "for", "from", "in", "into", "on", "to", "with"])

# Gives what is added to a line that shares its segment with the next, or None if no line may. It may load weights.
LineMark = Callable[[], str | None]


@dataclass(frozen=True)
class Written:
    """The part of the text that some words came from."""

    text: str
    offset: int
    display: str


@dataclass
class PhonemisedSentence:
    """One sentence. The spans of its words count from the start of the whole text."""

    words: list[Word]
    ends_paragraph: bool
    is_last: bool = False
    written: dict[int, Written] = field(default_factory=dict)  # by the start of each word


@dataclass
class Segment:
    text: str = ""  # what the model is given: phonemes, or text. Empty for a silence that the text asks for
    end: int = 0  # the characters of the whole text that are done once it is spoken
    ends_paragraph: bool = False
    pause_before: float = 0  # seconds of silence
    pause: float = 0  # after it
    # For a voice that reads phonemes:
    words: list[Word] = field(default_factory=list)
    written: dict[int, Written] = field(default_factory=dict)
    is_fixed: bool = False  # the text set the pause

    @property
    def size(self) -> int:
        return sum(map(_size, self.words))


def with_pauses_between(segments: Iterable[Segment], usual: float, after_paragraph: float) -> Iterator[Segment]:
    """Each pause goes before the next segment, so that none is left at the end of a text that was still arriving."""
    pause = 0.0
    for segment in segments:
        yield replace(segment, pause_before=pause)
        pause = after_paragraph if segment.ends_paragraph else usual


def phoneme_segments(
    sentences: Iterable[PhonemisedSentence], speed: float, streaming: bool, line_mark: LineMark
) -> Iterator[Segment]:
    for segment in _divided(sentences, speed, streaming, line_mark):
        if segment.words:
            text, end = phoneme_text(segment.words), segment.words[-1].end
            yield replace(segment, text=text, end=end, pause=min(segment.pause, LONGEST_PAUSE))
        # Pauses in a row add up, and hours of silence must not be one array.
        done = LONGEST_PAUSE if segment.words else 0
        while segment.pause - done >= _SHORTEST_PAUSE:
            yield Segment(pause=min(segment.pause - done, LONGEST_PAUSE), is_fixed=True)
            done += LONGEST_PAUSE


def _divided(
    sentences: Iterable[PhonemisedSentence], speed: float, streaming: bool, line_mark: LineMark
) -> Iterator[Segment]:
    runs = _joined_forward(itertools.chain.from_iterable(_runs(sentence, speed) for sentence in sentences), line_mark)
    if not streaming:
        runs = _joined_backward(runs, line_mark)
    size_so_far = 0
    for run in runs:
        while run.words:
            if not streaming:
                cut = _best_cut(run.words, LONGEST)
            elif size_so_far:
                cut = _best_cut(run.words, min(LONGEST, max(60, GROWTH * size_so_far)))
            else:
                cut = _first_clause(run.words) or _best_cut(run.words, FIRST_LONGEST)
            if cut == len(run.words):
                break
            head, run.words = run.words[:cut], run.words[cut:]
            pause = head[-1].line_pause or _pause(head[-1].after, BREATH_PAUSE) / speed
            segment = Segment(words=_closed(head, ","), pause=pause, written=run.written)
            size_so_far += segment.size
            yield segment
        size_so_far += run.size
        yield run


def _size(word: Word) -> int:
    return len(written_phonemes(word))


def _pause(marks: str, otherwise: float) -> float:
    if _STOPS.intersection(marks):
        return SENTENCE_PAUSE
    if _STRONG_MARKS.intersection(marks):
        return STRONG_PAUSE
    return COMMA_PAUSE if "," in marks or ")" in marks else otherwise


def _closed(words: list[Word], mark: str) -> list[Word]:
    """The model lets its voice fall or hang only at a mark, so a segment that has none is given one."""
    last = words[-1]
    return words if last.after.strip("”)") else [*words[:-1], replace(last, after=last.after + mark)]


def _runs(sentence: PhonemisedSentence, speed: float) -> Iterator[Segment]:
    """The sentence, divided where the text asks for a pause."""
    words: list[Word] = []
    for word in sentence.words:
        words += _fitted(word)
        if word.pause is not None:
            yield Segment(
                words=words and _closed(words, ","), pause=word.pause, is_fixed=True, written=sentence.written
            )
            words = []
    if words:
        pause = PARAGRAPH_PAUSE if sentence.ends_paragraph else _pause(words[-1].after, SENTENCE_PAUSE)
        yield Segment(
            words=_closed(words, "."),
            ends_paragraph=sentence.ends_paragraph,
            pause=FINAL_PAUSE if sentence.is_last else pause / speed,
            written=sentence.written,
        )


def _fitted(word: Word) -> Iterator[Word]:
    """The word, in parts if it alone would overfill a segment."""
    step = LONGEST // 2
    for first in range(0, len(word.phonemes), step):
        before = word.before[:4] if first == 0 else ""
        after = word.after[-4:] if first + step >= len(word.phonemes) else ""
        yield replace(word, phonemes=word.phonemes[first : first + step], before=before, after=after)


def _can_join(first: Segment, line_mark: LineMark) -> bool:
    return not first.is_fixed and (not first.ends_paragraph or line_mark() is not None)


def _merged(first: Segment, second: Segment, line_mark: LineMark) -> Segment:
    last = first.words[-1]
    if first.ends_paragraph:
        mark = line_mark() or ""
        last = replace(last, after=last.after.removesuffix(mark) + mark, line_pause=first.pause)
    return replace(second, words=[*first.words[:-1], last, *second.words], written=first.written | second.written)


def _joined_forward(runs: Iterable[Segment], line_mark: LineMark) -> Iterator[Segment]:
    waiting = None
    for run in runs:
        if waiting and run.words and _can_join(waiting, line_mark):
            run = _merged(waiting, run, line_mark)
        elif waiting:
            yield waiting
        waiting = run if run.size < SHORTEST and not run.is_fixed else None
        if not waiting:
            yield run
    if waiting:
        yield waiting


def _joined_backward(runs: Iterable[Segment], line_mark: LineMark) -> Iterator[Segment]:
    """Joins a short last sentence to the one before. A stream cannot: it would have to hold every segment back."""
    previous = None
    for run in runs:
        if previous and 0 < run.size < SHORTEST and _can_join(previous, line_mark):
            run = _merged(previous, run, line_mark)
        elif previous:
            yield previous
        previous = run
    if previous:
        yield previous


def _first_clause(words: list[Word]) -> int:
    """How many words make the first clause that can stand alone, or zero."""
    sizes = list(itertools.accumulate(map(_size, words)))
    for count, (word, size) in enumerate(zip(words, sizes, strict=True), 1):
        if FIRST_CLAUSE <= size <= min(FIRST_LONGEST, sizes[-1] - SHORTEST) and _pause(word.after, 0):
            return count
    return 0


def _break_strength(word: Word, following: Word) -> float:
    """A mark's pause. Any gap without one is weaker, and is ranked by the word that it opens."""
    pause = _pause(word.after, 0)
    if pause:
        return pause
    opener = following.text.lower()
    rank = 0
    if opener in _CLAUSE_OPENERS:
        rank = 2
    elif opener in _PHRASE_OPENERS:
        rank = 1
    if word.joined:
        rank -= 1
    return 0.01 * rank


def _best_cut(words: list[Word], limit: int) -> int:
    """How many words to take within `limit`: all, or up to the strongest break, the nearest to an even split."""
    sizes = list(itertools.accumulate(map(_size, words)))
    if sizes[-1] <= limit:
        return len(words)

    def merit(count: int) -> tuple[bool, float, float]:
        size = sizes[count - 1]
        both_stand = min(size, sizes[-1] - size) >= max(SHORTEST, limit // 6)
        unevenness = abs(size - min(limit, sizes[-1] / 2))
        return both_stand, _break_strength(words[count - 1], words[count]), -unevenness

    return max((count for count, size in enumerate(sizes, 1) if size <= limit), key=merit, default=1)
