"""The voice of a model that reads phonemes and renders a segment in one pass, as Kokoro and Piper do."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from corevoice.kernels import Engine, Floats
from corevoice.models.tts import Chunk, Description, Voice
from corevoice.reporting import Timings, warn_once
from corevoice.text.chat.narration import narrated
from corevoice.text.fragments import Fragments
from corevoice.text.g2p import scripts
from corevoice.text.markup import shown_characters
from corevoice.text.segments import PhonemisedSentence, Segment, Written, phoneme_segments
from corevoice.text.sentences import Sentence, sentences
from corevoice.text.words import Word, phoneme_text, spoken_text

_HYPHENS = ("-", "‐", "‑")


class Rendering(NamedTuple):
    samples: Floats
    edges: np.ndarray | None  # as in a `Chunk`


class Passes:
    """Runs so many of a model's passes side by side. Callers take turns, since a lane has one set of buffers."""

    def __init__(self, engine: Engine, lanes: int) -> None:
        self.lanes = lanes
        self._engine = engine
        self._turn = threading.Lock()

    def run(self, passes: Sequence[Callable[[], Rendering]]) -> list[Rendering]:
        with self._turn:
            return self._engine.side_by_side(passes, self.lanes)


class PhonemeVoice(Voice):
    renders_in_chunks = draws_tokens = False

    def __init__(
        self,
        identity: str,
        rate: int,
        language: str,
        g2p: Callable[[str], list[Word]],
        network: Callable[[str, float, bool], Rendering],
        passes: Passes,
        timings: Timings,
        has_durations: Callable[[], bool] = lambda: True,
    ) -> None:
        """`g2p` gives a sentence's words with their phonemes.

        `network` takes phonemes, a speed, and whether the silence at the ends will be trimmed.
        """
        super().__init__(identity, rate, language)
        self.g2p = g2p
        self.network = network
        self._passes = passes
        self._timings = timings
        self._has_durations = has_durations

    def segments(self, text: Fragments, speed: float, streaming: bool) -> Iterator[Segment]:
        return phoneme_segments(self.sentences(text), speed, streaming, self._line_mark)

    def _line_mark(self) -> str | None:
        """The pause between two lines of one segment is put in afterwards, which takes word times and a gap.

        After a full stop alone, Kokoro ran 3 of 10 pairs of short words together (under 20 dB down); after a full
        stop and an ellipsis, none. Piper has no ellipsis, and leaves a gap without it.
        """
        if not self.has_word_times():
            return None
        return "…" if "…" in self.g2p("1…")[-1].after else ""

    def sentences(self, text: Fragments) -> Iterator[PhonemisedSentence]:
        for sentence in sentences(text):
            with self._timings.stage("front end"):
                words = self.g2p(sentence.text)
                written = _written(sentence, words)
            if any(word.foreign for word in words) and all(word.foreign or not word.text for word in words):
                script = scripts.main_script(sentence.text)
                warn_once(
                    f"A voice for {self.language} only approximates {scripts.title(script)}. {self.advice_on(script)}"
                )
            for word in words:
                word.start += sentence.start
                word.end += sentence.start
            is_last = text.finished and sentence.start + len(sentence.text) >= text.end_of_text
            yield PhonemisedSentence(words, sentence.ends_paragraph, is_last, written)

    def lanes(self) -> int:
        return self._passes.lanes

    def generate(self, texts: Sequence[str], first: int, speed: float, streaming: bool) -> Iterator[Chunk]:
        renderings = self._passes.run([partial(self.network, phonemes, speed, True) for phonemes in texts])
        for place, (samples, edges) in enumerate(renderings):
            yield Chunk(place, samples, True, edges)

    def render(self, text: str, speed: float) -> Floats:
        (rendering,) = self._passes.run([partial(self.network, text, speed, False)])
        return rendering.samples

    def describe(self, text: str) -> Description:
        words = []
        for sentence in self.sentences(Fragments(narrated(text, self.language))):
            words += [word for word in sentence.words if word.text]
        listed = [{"text": word.text, "phonemes": word.phonemes} for word in words]
        return Description({"spoken": spoken_text(words), "words": listed}, [spoken_text(words), phoneme_text(words)])

    def check(self, sentence: str) -> None:
        self.g2p(sentence)

    def is_foreign(self, word: str) -> bool:
        return any(part.foreign for part in self.g2p(word))

    def advice_on(self, script: str) -> str:
        return scripts.better_voice(script)

    def has_word_times(self) -> bool:
        return self._has_durations()


def _written_words(text: str, words: list[Word]) -> list[tuple[int, int, list[Word]]]:
    """The start and end of each word as it is written, with the spoken words that it became."""
    spans: list[tuple[int, int, list[Word]]] = []
    for word in words:
        if not word.text:
            continue
        if spans and _continues(text, spans[-1][1], word.start):
            start, end, members = spans.pop()
            members.append(word)
            spans.append((min(start, word.start), max(end, word.end), members))
        else:
            spans.append((word.start, word.end, [word]))
    return spans


def _written(sentence: Sentence, words: list[Word]) -> dict[int, Written]:
    """For captions: how each spoken word was written, by its start in the whole text."""
    text = sentence.text
    spans = _written_words(text, words)
    shown = shown_characters(text)
    written: dict[int, Written] = {}
    display_start = 0
    for index, (start, end, members) in enumerate(spans):
        is_last = index + 1 == len(spans)
        display_end = len(text) if is_last else _after_last_space(text, end, spans[index + 1][0])
        display = re.sub(r"\s+", " ", "".join(shown[display_start:display_end])).lstrip()
        if is_last:
            display = display.rstrip() + "\n"
        display_start = display_end
        plain = "".join(shown[start:end]).strip()
        entry = Written(plain, sentence.start + max(start, text.find(plain, start, end)), display)
        for word in members:
            written[sentence.start + word.start] = entry
    return written


def _after_last_space(text: str, end: int, following: int) -> int:
    """Between two words, what touches the second after a space is its own; a mark that stands alone is the first's."""
    for place in reversed(range(end, following)):
        if text[place].isspace():
            return place + 1
    return following


def _continues(text: str, end: int, start: int) -> bool:
    """Whether a word at `start` is more of the written word that reaches `end`, as in "3kWh" or "well-known"."""
    if start == end:
        # Chinese and Japanese have no gaps.
        return text[start : start + 1] < "\u2e80" and text[end - 1 : end] < "\u2e80"
    return start < end or text[end:start] in _HYPHENS
