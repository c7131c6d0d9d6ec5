"""A GPT-SoVITS voice: a reference and options, prepared to render segments."""

import itertools
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corevoice.audio.clip import Audio
from corevoice.errors import Error, InputError, within
from corevoice.kernels import Floats
from corevoice.models.gpt_sovits import conditioning, text_encoding
from corevoice.models.gpt_sovits.frontend import language_mode
from corevoice.models.gpt_sovits.generation import ChunkSizes, Generation
from corevoice.models.gpt_sovits.network import Network, digest
from corevoice.models.gpt_sovits.options import LONGEST_SEGMENT, USUAL_CUT, USUAL_PAUSE, Options
from corevoice.models.gpt_sovits.versions import RATE
from corevoice.models.tts import Chunk, Description, Voice
from corevoice.options import keyed_values
from corevoice.reporting import Timings, log
from corevoice.store.voices import SavedVoice
from corevoice.text.chat.narration import narrated
from corevoice.text.fragments import Fragments
from corevoice.text.lexicon import UserLexicon
from corevoice.text.markup import without_markup
from corevoice.text.segments import PARAGRAPH_PAUSE, Segment, with_pauses_between

_NOTHING = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Request:
    options: Options
    recordings: Sequence[Audio]
    saved: SavedVoice | None
    lexicon: UserLexicon | None
    timbre: Sequence[Audio] = ()  # if any, these give the timbre in place of the reference


def pcm16(samples: Floats) -> NDArray[np.int16]:
    """As the original converts, by truncation, but that +1.0 does not overflow."""
    return np.clip(samples * 32768, -32768, 32767).astype(np.int16)


class SovitsVoice(Voice):
    renders_in_chunks = draws_tokens = True

    def __init__(
        self, model: str, network: Network, request: Request, lock: AbstractContextManager[object], timings: Timings
    ) -> None:
        self._network = network
        self._request = request
        self._options = request.options
        self._lock = lock
        self._timings = timings
        options = request.options
        version = network.assets.version
        self._mode = language_mode(options.language, version) if options.language else None
        if options.reference_language:
            language_mode(options.reference_language, version)
        sounds = [request.saved.digest()] if request.saved else [digest(one) for one in request.recordings]
        sounds += [f"timbre {digest(one)}" for one in request.timbre]
        language = "" if not self._mode or "auto" in self._mode else self._mode.removeprefix("all_")
        identity = f"({model!r}, {keyed_values(replace(options, batch=1))}, {sounds!r})"
        super().__init__(identity, RATE, language.replace("yue", "zh-yue"))

    def segments(self, text: Fragments, speed: float, streaming: bool) -> Iterator[Segment]:
        found = text_encoding.segments(text, text.is_arriving, self._mode, self._options.cut or USUAL_CUT)
        chosen = self._options.pause
        if chosen is None:
            return with_pauses_between(found, USUAL_PAUSE, PARAGRAPH_PAUSE / speed)
        return with_pauses_between(found, chosen, chosen)

    def describe(self, text: str) -> Description:
        """Of `text` as one segment. It downloads nothing, so pypinyin stands in for a g2pW that is absent."""
        text = without_markup(narrated(text, self.language))
        if not text.strip():
            return Description({"phones": []}, [])
        pypinyin = self._options.pypinyin or self._network.assets.g2pw_on_disk() is None
        with self._lock:
            [phones] = self._network.text_encoder.phones([text], self._mode, self._request.lexicon, pypinyin)
        return Description({"phones": list(phones.symbols)}, [" ".join(phones.symbols)])

    def check(self, sentence: str) -> None:
        # One character is refused wherever a run of them would be, and leaves g2pW nothing to work on.
        brief = sentence if self._mode == "en" else re.sub("[\u4e00-\u9fa5]+", "一", sentence)
        with self._lock:
            self._network.text_encoder.phones([brief], self._mode, self._request.lexicon, self._options.pypinyin)

    def is_foreign(self, word: str) -> bool:
        return self._network.text_encoder.is_foreign(word, self._mode)

    def batch_size(self) -> int:
        return self._options.batch

    def generate(self, texts: Sequence[str], first: int, speed: float, streaming: bool) -> Iterator[Chunk]:
        return self._chunks(texts, first, speed, ChunkSizes() if streaming else None, accepts_faults=False)

    def render(self, text: str, speed: float) -> Floats:
        """One segment. If a `cut` is named, the original's whole answer instead: each segment with its silence."""
        options = self._options
        texts = text_encoding.split(text if options.cut else " ".join(text.split()), self._mode, options.cut or "cut0")
        if len(texts) > 1 and not options.cut:
            raise InputError(f"One pass takes {LONGEST_SEGMENT} characters, not {len(text)}. Use speak, which splits.")
        usual_pause = USUAL_PAUSE if options.cut else 0
        pause = usual_pause if options.pause is None else options.pause
        return np.concatenate(list(self.original_segments(texts, pause, speed)))

    def original_segments(
        self, texts: Sequence[str], pause: float, speed: float, chunks: ChunkSizes | None = None
    ) -> Iterator[Floats]:
        """Segments as the original gives them: untrimmed, each with its silence. Steps of work give no samples.

        A segment that fails is an error, unless the caller set `max_tokens` and so asked for it to be cut short.
        """
        accepts_faults = self._options.max_tokens is not None
        batch = self._options.batch
        for first in range(0, len(texts), batch):
            for chunk in self._chunks(texts[first : first + batch], first, speed, chunks, accepts_faults):
                yield np.pad(chunk.samples, (0, int(RATE * pause))) if chunk.is_last else chunk.samples

    def prepare(self) -> None:
        """Encodes the reference now, rather than at the first segment."""
        with self._lock:
            _ = self._conditioning

    def _chunks(
        self, texts: Sequence[str], first: int, speed: float, chunks: ChunkSizes | None, accepts_faults: bool
    ) -> Iterator[Chunk]:
        """The segments gain their tokens side by side, and are rendered in order."""
        speed = within("Speed times speed_factor", speed * self._options.speed_factor, 0.1, 10)
        waiting = deque(enumerate(self._generations(texts, first)))
        while waiting:
            with self._lock, self._timings.stage("text to semantic"):
                next(self._network.t2s.steps([generation.row for _, generation in waiting]), None)
                for _, generation in waiting:
                    fault = generation.fault()
                    if fault and not accepts_faults and not generation.retry():
                        raise Error(fault)
            yield Chunk(waiting[0][0], _NOTHING, False)
            while waiting:
                place, generation = waiting[0]
                end = generation.due(chunks)
                if not end:
                    break
                with self._lock, self._timings.stage("vits"):
                    samples = generation.sound(end, speed)
                if generation.is_over:
                    waiting.popleft()
                    fault = generation.fault()
                    if fault:
                        log.warning("%s", fault)
                yield Chunk(place, samples, generation.is_over)

    def _generations(self, texts: Sequence[str], first: int) -> list[Generation]:
        network = self._network
        options = self._options
        request = self._request
        if not (request.saved or request.recordings or options.frames):
            raise InputError(
                "GPT-SoVITS speaks in the voice of a recording. Give --reference and --reference-text, or --voice."
            )
        with self._lock:
            phones = network.text_encoder.phones(texts, self._mode, request.lexicon, options.pypinyin)
            prompt = self._conditioning
            encoded_texts = network.text_encoder.encode(phones)
            with self._timings.stage("text to semantic"):
                numbered = zip(texts, encoded_texts, itertools.count(first))
                return [Generation(network, prompt, options, *segment) for segment in numbered]

    @cached_property
    def _conditioning(self) -> conditioning.Conditioning:
        network = self._network
        request = self._request
        network.load()
        if request.recordings:
            found = conditioning.from_recordings(network, request.recordings, self._options, request.lexicon)
        elif request.saved:
            found = conditioning.from_saved(network, request.saved)
        else:
            found = conditioning.for_measuring(network)
        if request.timbre:
            found = replace(found, speaker=network.speaker_vector(request.timbre))
        return found.without_prompt() if self._options.prompt_free else found
