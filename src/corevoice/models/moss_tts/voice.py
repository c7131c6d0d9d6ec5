"""A MOSS-TTS voice: its references and options, prepared to render segments."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np

from corevoice.errors import Error, InputError
from corevoice.kernels import Floats
from corevoice.models.moss_tts import FAMILY, segments
from corevoice.models.moss_tts.cleaning import cleaned, unmarked
from corevoice.models.moss_tts.codec import Codes
from corevoice.models.moss_tts.delay_pattern import Run, step
from corevoice.models.moss_tts.generation import Generation
from corevoice.models.moss_tts.network import Network
from corevoice.models.moss_tts.options import LONGEST_TEXT, Options
from corevoice.models.moss_tts.variants import LANGUAGES, Variant, sampling_for
from corevoice.models.tts import Chunk, Description, Voice
from corevoice.options import keyed_values
from corevoice.reporting import Timings, log
from corevoice.store.voices import SavedVoice
from corevoice.text.chat.narration import narrated
from corevoice.text.excerpts import opening_of
from corevoice.text.fragments import Fragments
from corevoice.text.markup import without_markup
from corevoice.text.segments import PARAGRAPH_PAUSE, SENTENCE_PAUSE, Segment, with_pauses_between

_USUAL_LIMIT = 1000  # rows, as in the original
_LIMIT_OVER_ESTIMATE = 3
_MOST_QUIET_SECONDS = 5.12  # beyond the pauses that the text asks for
_BATCH_POSITIONS = 4096  # of references, which each segment of a batch holds a copy of: 0.6 GB at 16 bits

Speaker = Floats | SavedVoice | None  # a recording, a saved voice, or an empty place among several


@dataclass(frozen=True)
class Request:
    options: Options
    variant: Variant
    language: str  # a key of LANGUAGES, or empty
    speakers: Sequence[Speaker]
    continuation: Floats | None


def saved_voice(network: Network, codes: Codes) -> SavedVoice:
    return SavedVoice(FAMILY.name, {"codes": codes}, {"codec": network.codec.quantiser.fingerprint})


class MossVoice(Voice):
    renders_in_chunks = draws_tokens = True

    def __init__(
        self, model: str, network: Network, request: Request, lock: AbstractContextManager[object], timings: Timings
    ) -> None:
        self._network = network
        self._request = request
        self._options = request.options
        self._lock = lock
        self._timings = timings
        self._sampling = sampling_for(request.options, request.variant)
        self._is_unsplit = request.options.duration is not None
        self._frame_rate = network.codec.rate / network.codec.hop
        sounds = [_digest(sound) for sound in (*request.speakers, request.continuation)]
        keyed = keyed_values(replace(request.options, batch=1))
        identity = f"({model!r}, {keyed}, {self._sampling!r}, {request.language!r}, {sounds!r})"
        super().__init__(identity, network.codec.rate, request.language, improvises=not any(sounds))

    def segments(self, text: Fragments, speed: float, streaming: bool) -> Iterator[Segment]:
        return with_pauses_between(self._divided(text), SENTENCE_PAUSE / speed, PARAGRAPH_PAUSE / speed)

    def _divided(self, text: Fragments) -> Iterator[Segment]:
        if not self._is_unsplit:
            yield from segments.segments(text, text.is_arriving, self.improvises and not self.improvised)
            return
        whole = "".join(text)  # a duration is that of the whole
        if any(map(str.isalnum, whole)):
            yield Segment(without_markup(whole), len(whole), True)

    def describe(self, text: str) -> Description:
        divided = self._divided(Fragments(narrated(text, self.language)))
        texts = [segments.with_own_pauses(segment.text) for segment in divided]
        spoken = " ".join(cleaned(each, self._is_unsplit) for each in texts)
        return Description({"spoken": spoken, "words": []}, [spoken])

    def batch_size(self) -> int:
        if self.improvises and not self.improvised:
            return 1
        with self._lock:
            held = sum(len(codes) for codes in (*self._references(), self._prefix()) if codes is not None)
        return max(1, min(self._options.batch, _BATCH_POSITIONS // max(held, 1)))

    def render(self, text: str, speed: float) -> Floats:
        generation = self._generation(text, 0, speed, streaming=False, whole_lines=True)
        parts = []
        for chunk in self._chunks([generation]):
            parts.append(chunk.samples)
            if generation.fell_silent:
                break
        fault = self._fault(generation, text)
        if fault:
            if self._options.max_tokens is None:
                raise Error(fault)
            log.warning("%s", fault)
        return np.concatenate(parts)

    def generate(self, texts: Sequence[str], first: int, speed: float, streaming: bool) -> Iterator[Chunk]:
        generations = [
            self._generation(text, first + place, speed, streaming and not place, self._is_unsplit)
            for place, text in enumerate(texts)
        ]
        for chunk in self._chunks(generations):
            generation = generations[chunk.place]
            if chunk.is_last or generation.fell_silent:
                fault = self._fault(generation, texts[chunk.place])
                if fault:
                    raise Error(fault)
            if chunk.is_last and self.improvises and not self.improvised:
                self.improvised = saved_voice(self._network, np.stack(generation.frames))
            yield chunk

    def _chunks(self, generations: Sequence[Generation]) -> Iterator[Chunk]:
        active = dict(enumerate(generations))
        stage = "prefill"
        while active:
            runs = [generation.run for generation in active.values() if not generation.run.is_over]
            if runs:
                with self._lock, self._timings.stage(stage):
                    step(self._network.lm, runs)
            stage = "language model"
            for place, generation in list(active.items()):
                samples = np.zeros(0, np.float32)
                if generation.is_due():
                    with self._lock, self._timings.stage("codec decoder"):
                        samples = generation.sound()
                if generation.run.is_over:
                    del active[place]
                yield Chunk(place, samples, generation.run.is_over)

    def _generation(self, text: str, number: int, speed: float, streaming: bool, whole_lines: bool) -> Generation:
        network = self._network
        options = self._options
        if len(text) > LONGEST_TEXT:
            raise InputError(
                f"One pass takes {LONGEST_TEXT} characters, not {len(text)}. Use speak with no duration, which splits."
            )
        paused = segments.pause_seconds(text)
        seconds = options.duration or segments.spoken_seconds(text) / speed + paused
        expected = max(1, round(seconds * self._frame_rate))
        fields = self._fields(text, whole_lines) | {"tokens": expected if options.duration or speed != 1 else None}
        with self._lock:
            network.load()
            references = self._references()
            prefix = self._prefix()
            with self._timings.stage("front end"):
                opening, rest = network.prompter(fields, references, prefix)
            prompt = np.concatenate([opening, rest])
            overhead = network.lm.layout.codebooks + 3
            room = network.lm.context - len(prompt)
            if room < overhead:
                raise InputError(
                    f"The prompt takes {len(prompt)} of the model's {network.lm.context} positions. "
                    "Give a shorter text or recording."
                )
            enough = overhead + (options.frames or max(_USUAL_LIMIT - overhead, _LIMIT_OVER_ESTIMATE * expected))
            limit = min(room, options.max_tokens or enough)
            state = network.state_after(opening, len(rest) + min(limit, overhead + (options.frames or expected)))
        random = np.random.default_rng([options.seed, number])
        run = Run(network.lm.layout, prompt, state, self._sampling, random, limit, options.frames)
        most_quiet = None if options.frames else math.ceil((_MOST_QUIET_SECONDS + paused) * self._frame_rate)
        return Generation(run, network.codec, streaming, most_quiet)

    def _fields(self, text: str, whole_lines: bool) -> dict[str, object]:
        options = self._options
        before = self._options.continuation_text or ""
        before = before if whole_lines else unmarked(before)
        gap = " " if before and before[-1] < "\u2e80" else ""  # Chinese and Japanese have no gaps
        said = cleaned(segments.with_own_pauses(before + gap + text), whole_lines)
        if not said:
            raise InputError(f"There is nothing to say in {text[:40]!r}. Give some words.")
        return {
            "instruction": options.instruction,
            "quality": options.quality,
            "sound_event": options.sound_event,
            "ambient_sound": options.ambient_sound,
            "language": LANGUAGES.get(self.language),
            self._request.variant.field: said,
        }

    def _references(self) -> list[Codes | None]:
        return [self._codes(speaker) for speaker in ([self.improvised] if self.improvised else self._request.speakers)]

    def _prefix(self) -> Codes | None:
        return self._codes(self._request.continuation)

    def _codes(self, speaker: Speaker) -> Codes | None:
        network = self._network
        layout = self._network.lm.layout
        if speaker is None:
            return None
        if not isinstance(speaker, SavedVoice):
            return network.encode(speaker)[:, : layout.codebooks]
        network.load()
        codes = speaker.arrays.get("codes", np.zeros(0))
        fits = codes.ndim == 2 and codes.dtype == np.int32 and len(codes) and codes.shape[1] >= layout.codebooks
        if speaker.notes.get("codec") != network.codec.quantiser.fingerprint:
            raise InputError("The voice was made with another codec. Save it again with this model.")
        if not fits or codes.min() < 0 or codes.max() >= layout.pad:
            raise InputError("The voice's codes do not fit this model. Save it again with this model.")
        return codes[:, : layout.codebooks]

    def _fault(self, generation: Generation, text: str) -> str | None:
        opening = opening_of(text)
        if generation.fell_silent:
            return (
                f"MOSS-TTS went on in silence in {opening!r}, and was stopped. Try another seed or a finer precision."
            )
        if not generation.run.finished:
            return (
                f"MOSS-TTS had not finished {opening!r} at the limit of {generation.run.limit} tokens, "
                "and was stopped. Try another seed, or raise max_tokens."
            )
        return None


def _digest(sound: Speaker) -> str | None:
    if isinstance(sound, SavedVoice):
        return sound.digest()
    return None if sound is None else hashlib.sha256(sound.tobytes()).hexdigest()
