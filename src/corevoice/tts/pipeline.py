"""The TTS pipeline: segment, render, trim, pause, normalise the loudness, and stream, gather or write.

    text -> narration -> runs -> Voice.segments -> batches -> Voice.generate -> chunks, put in order
         -> trimmed, paused -> normalised

Every model, and every way in, goes through it. `Synthesizer.pipeline` makes one.
"""

import itertools
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from corevoice.audio.clip import Audio, TimedWord
from corevoice.audio.covers import Cover
from corevoice.audio.encoder import audio_file
from corevoice.audio.formats import Output
from corevoice.audio.loudness import StreamNormaliser, TwoPassNormaliser
from corevoice.audio.resampling import Resampler, resample
from corevoice.errors import Error
from corevoice.io.files import writing
from corevoice.io.outputs import Inputs
from corevoice.kernels import Floats
from corevoice.models.tts import Chunk, Voice
from corevoice.options import resume_key
from corevoice.reporting import Timings
from corevoice.text.chat.narration import Narration
from corevoice.text.fragments import Fragments, NothingToSay, Text
from corevoice.text.lexicon import UserLexicon
from corevoice.text.markup import LONGEST_PAUSE
from corevoice.text.segments import FINAL_PAUSE, SENTENCE_PAUSE, Segment
from corevoice.text.words import spoken_text
from corevoice.tts.cast import Cast, Run
from corevoice.tts.line_pauses import with_line_pauses
from corevoice.tts.options import SynthesisOptions
from corevoice.tts.prefetch import prefetch
from corevoice.tts.trimming import ChunkTrimmer, SegmentTrimmer
from corevoice.tts.word_times import timed_words, word_line

_SHORTEST_SECONDS = 0.5  # BS.1770 gives no loudness for a clip under 400 ms
_SEGMENTS_PER_LANE = 3  # in a batch, so that its lanes end about together
_LOUDNESS_STAGE = "levelling"  # its name in the reports of `bench`


class _Batch(NamedTuple):
    run: Run
    segments: list[Segment]
    first: int  # how many were spoken before these


class _Step(NamedTuple):
    """What one step of the model's work gave."""

    samples: Floats  # none, while the model only works
    finished: Segment | None = None  # the segment that these samples end, if they end one
    words: tuple[TimedWord, ...] = ()


class Pipeline:
    def __init__(self, cast: Cast, options: SynthesisOptions, lexicon: UserLexicon | None, timings: Timings) -> None:
        """The voices already have the language and the `lexicon`. All sound has the narrator's sample rate."""
        self.cast = cast
        self.voice = cast.narrator
        self.options = options
        self.timings = timings
        self._lexicon = lexicon

    @property
    def identity(self) -> str:
        """Differs whenever the same text would sound different. Saved progress holds hashes of it."""
        entries = sorted(self._lexicon.entries().items()) if self._lexicon else []
        keyed = repr((self.voice.identity, self.options.speed, self.options.loudness, entries))
        dialogue = self.cast.dialogue_voice.identity if self.cast.dialogue_voice else ""
        return keyed + resume_key(self.options) + dialogue

    def stream(self, text: Text) -> Generator[Audio, None, None]:
        """Chunks to play back to back. They are rendered ahead, on another thread."""
        return prefetch(self._streamed_batches(text), self._chunk_maker())

    def steps(self, text: Fragments) -> Iterator[Audio | None]:
        """The chunks of a stream, made on this thread as they are asked for. None marks a step that gave no sound.

        A text with no words raises `NothingToSay`.
        """
        chunks_of = self._chunk_maker()
        for batch in self._batches(text, streaming=True):
            yield from chunks_of(batch)

    def whole(
        self,
        text: Text,
        scratch: BinaryIO,
        rate: int,
        on_word: Callable[[TimedWord], object],
        on_progress: Callable[[int], object],
        side_by_side: bool = True,
    ) -> tuple[int, Iterator[Floats]]:
        """Renders all of `text` into `scratch`, and returns the number of samples and their blocks, at one gain.

        `on_progress` is told how many characters are done, at every step. A server, which gives way to other
        requests there, keeps the steps short by turning `side_by_side` off.
        """
        normaliser = TwoPassNormaliser(scratch, rate, self.options.loudness)
        parts = []
        done = 0
        for batch in self._batches(Fragments(text), streaming=False, side_by_side=side_by_side):
            for samples, finished, words in self._spoken(batch, streaming=False):
                parts.append(samples)
                if finished:
                    for word in words:
                        on_word(word.later(normaliser.length / rate))
                    with self.timings.stage(_LOUDNESS_STAGE):
                        normaliser.add(resample(np.concatenate(parts), self.voice.rate, rate), batch.run.voice)
                    parts = []
                    done = max(done, finished.end)
                on_progress(done)
        missing = round(_SHORTEST_SECONDS * rate) - normaliser.length
        if missing > 0:
            normaliser.add(np.zeros(missing, np.float32))
        with self.timings.stage(_LOUDNESS_STAGE):
            return normaliser.length, normaliser.normalised()

    @contextmanager
    def record(
        self,
        text: Text,
        path: Path,
        output: Output,
        on_progress: Callable[[int], object],
        tags: Mapping[str, str] | None = None,
        tail_seconds: float = 0,
        inputs: Inputs | None = None,
        cover: Cover | None = None,
    ) -> Iterator[tuple[int, Iterable[bytes]]]:
        """Writes one file in flat memory, then yields its number of samples and a `word_line` for each word."""
        # Scratch files go beside the output: the system's temporary folder is often held in memory.
        with writing(path), tempfile.TemporaryFile(dir=path.parent) as words:

            def keep_word(word: TimedWord) -> None:
                words.write(word_line(word))

            with tempfile.TemporaryFile(dir=path.parent) as scratch:
                length, blocks = self.whole(text, scratch, output.rate, keep_word, on_progress)
                tail = np.zeros(round(tail_seconds * output.rate), np.float32)
                encoder = audio_file(path, output, output.rate, inputs, tags=tags, cover=cover)
                with self.timings.stage("encoding"), encoder as file:
                    for block in blocks:
                        file.write(block)
                    file.write(tail)
            words.seek(0)
            yield length + len(tail), words

    def render(self, text: str) -> Floats:
        """One pass of the model, with none of the other steps."""
        return _finite(self.voice.render(text, self.options.speed), text)

    def short_silence(self, at_least: float = 0) -> Audio:
        """As long as the pause after a sentence."""
        return Audio(self._silence(max(at_least, SENTENCE_PAUSE)), self.voice.rate)

    def _streamed_batches(self, text: Text) -> Iterator[_Batch]:
        """A chat client sends a reply sentence by sentence, and one may be only an emoji or a rule."""
        fragments = Fragments(text)
        try:
            yield from self._batches(fragments, streaming=True)
        except NothingToSay as wordless:
            if fragments.is_blank:
                raise
            yield _Batch(Run(fragments, self.voice, 1), [Segment(pause=max(wordless.pause, SENTENCE_PAUSE))], 0)

    def _batches(self, text: Fragments, streaming: bool, side_by_side: bool = False) -> Iterator[_Batch]:
        """Each is to be spoken before the next is taken. Text that is still arriving is never waited for."""
        spoken = 0
        for run, group in itertools.groupby(_with_speech(self._segments(text, streaming)), lambda pair: pair[0]):
            segments = (segment for _, segment in group)
            lanes = run.voice.lanes() if side_by_side else 1
            for segment in segments:
                is_alone = text.is_arriving or (streaming and not spoken)
                size = 1 if is_alone else run.voice.batch_size()
                if lanes > 1 and not is_alone:
                    size = _SEGMENTS_PER_LANE * lanes
                others = itertools.islice(segments, size - 1)
                batch = _Batch(run, [segment, *others], spoken)
                yield batch
                spoken += sum(1 for each in batch.segments if each.text)

    def _segments(self, text: Fragments, streaming: bool) -> Iterator[tuple[Run, Segment]]:
        """Their offsets are those of `text`.

        Each voice ends its run as it would end a text, so the pause before the next run is made up here.
        """
        narration = Narration(text if text.is_arriving else "".join(text), self.voice.language)
        previous: Segment | None = None
        for run in self.cast.runs(Fragments(narration if text.is_arriving else "".join(narration))):
            # Only the opening of a stream is cut small, for its first sound.
            segments = run.voice.segments(run.text, run.speed, streaming and (previous is None or text.is_arriving))
            for place, segment in enumerate(segments):
                if not place and previous and not previous.is_fixed and segment.text:
                    yield run, Segment(pause=max(run.pause_before - previous.pause, FINAL_PAUSE))
                end = narration.source_offset(run.start + segment.end)
                yield run, replace(segment, end=end, written=narration.restored(segment.written, run.start))
                previous = segment

    def _chunk_maker(self) -> Callable[[_Batch], Iterator[Audio | None]]:
        """For the batches of one stream, whose loudness is normalised by all that each voice has given so far."""
        rate = self.voice.rate
        loudness = self.options.loudness
        normalisers: dict[Voice, StreamNormaliser] = {}

        def chunks_of(batch: _Batch) -> Iterator[Audio | None]:
            if loudness is not None and batch.run.voice not in normalisers:
                normalisers[batch.run.voice] = StreamNormaliser(rate, loudness)
            normaliser = normalisers.get(batch.run.voice)
            for samples, finished, words in self._spoken(batch, streaming=True):
                if normaliser and (len(samples) or finished):
                    with self.timings.stage(_LOUDNESS_STAGE):
                        samples = normaliser.push(samples, ends_in_silence=finished is not None)
                yield Audio(samples, rate, words) if len(samples) else None

        return chunks_of

    def _spoken(self, batch: _Batch, streaming: bool) -> Iterator[_Step]:
        texts = [segment.text for segment in batch.segments if segment.text]
        chunks = _in_order(batch.run.voice.generate(texts, batch.first, batch.run.speed, streaming))
        for segment in batch.segments:
            if segment.text:
                yield from self._trimmed(batch.run, segment, chunks)
            else:
                yield _Step(self._silence(segment.pause), segment)

    def _trimmed(self, run: Run, segment: Segment, chunks: Iterator[Chunk]) -> Iterator[_Step]:
        """Takes the chunks of one segment, trims the silence at its ends, and puts its pauses there instead."""
        rate = run.voice.rate
        trimmer = ChunkTrimmer(rate) if run.voice.renders_in_chunks else SegmentTrimmer(rate)
        resampler = Resampler(rate, self.voice.rate)
        pause_before = segment.pause_before
        for chunk in chunks:
            speech = trimmer.push(_finite(chunk.samples, segment.text), chunk.is_last)
            edges = None if chunk.edges is None else chunk.edges - trimmer.start
            if edges is not None:
                speech, edges = with_line_pauses(segment, speech, edges, rate)
            samples = resampler.push(speech)
            if len(speech) and pause_before:
                samples = np.concatenate([self._silence(pause_before), samples])
                pause_before = 0
            if not chunk.is_last:
                yield _Step(samples)
                continue
            if not trimmer.has_begun:
                said = spoken_text(segment.words) or segment.text
                raise Error(f"The model gave only silence for {said[:40]!r}. Try another voice or seed.")
            words = () if edges is None else timed_words(segment, edges / rate, len(speech) / rate)
            yield _Step(np.concatenate([samples, resampler.finish(), self._silence(segment.pause)]), segment, words)
            return

    def _silence(self, seconds: float) -> Floats:
        return np.zeros(round(seconds * self.voice.rate), np.float32)


def _with_speech(segments: Iterator[tuple[Run, Segment]]) -> Iterator[tuple[Run, Segment]]:
    """Holds back leading pauses until there is a word, so that a text with none is refused whole."""
    leading = []
    for run, segment in segments:
        leading.append((run, segment))
        if segment.text:
            yield from leading
            yield from segments
            return
    raise NothingToSay(min(sum(segment.pause for _, segment in leading), LONGEST_PAUSE))


def _in_order(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Holds back the chunks of later segments until those before them have ended."""
    waiting: dict[int, list[Chunk]] = {}
    current = 0
    for chunk in chunks:
        waiting.setdefault(chunk.place, []).append(chunk)
        while current in waiting:
            ready = waiting.pop(current)
            yield from ready
            if ready[-1].is_last:
                current += 1


def _finite(samples: Floats, said: str) -> Floats:
    if not np.isfinite(samples).all():
        raise Error(f"The model gave NaN for {said[:40]!r}. `corevoice doctor` checks the stored weights.")
    return samples
