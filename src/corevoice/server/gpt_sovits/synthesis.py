"""What both servers do once a request has been understood: speak with the current pair, or change it."""

import asyncio
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from starlette.responses import Response

from corevoice.audio.clip import Audio
from corevoice.errors import InputError
from corevoice.models.gpt_sovits.generation import ChunkSizes
from corevoice.models.gpt_sovits.options import Options
from corevoice.models.gpt_sovits.versions import RATE
from corevoice.models.gpt_sovits.voice import SovitsVoice
from corevoice.options import by_keyword, declared
from corevoice.reporting import log
from corevoice.server import scheduler, tts_jobs
from corevoice.server.gpt_sovits.encoders import StreamEncoder, stream_encoder
from corevoice.server.gpt_sovits.folders import Absent, Folders
from corevoice.server.gpt_sovits.weight_pair import Pair, Role
from corevoice.server.limits import check_duration, check_length
from corevoice.server.model_pool import Loaded, ModelSpec
from corevoice.server.responses import streamed
from corevoice.server.service import Service
from corevoice.text.segments import SENTENCE_PAUSE
from corevoice.tts.text_checks import check_text

SPEEDS = 0.1, 10  # the bounds of a request's speed, which are wider than the library's since the originals have none
_BLOCK, _HELD_IN_MEMORY = 1 << 18, 1 << 23  # bytes


@dataclass(frozen=True)
class Speech:
    text: str
    split: Callable[[str], list[str]]
    language: str
    options: Mapping[str, Any]  # the model's own, the reference among them
    speed: float
    pause: float
    media_type: str
    streams: bool
    chunks: ChunkSizes | None = None  # of a stream within each segment
    bits: int = 16
    states_length: bool = True  # if it does not stream


@dataclass
class SovitsService:
    service: Service
    pair: Pair
    options: Mapping[str, Any] = field(default_factory=dict)  # the operator's, for every request

    def __post_init__(self) -> None:
        self.folders = Folders(self.service.settings.folders)
        self._changing = asyncio.Lock()

    async def answer(self, prepare: Callable[[], Speech]) -> Response:
        """`prepare` may read files. The headers wait for the first sound, so every refusal comes before them."""

        def prepared(_: object) -> tuple[Speech, ModelSpec]:
            return prepare(), pair.spec()

        pair = self.pair
        stated: dict[str, str] = {}  # headers that are known only once the sound is
        speech, spec = await self.service.call(None, prepared)
        check_length(len(speech.text), self.service.settings.limits)

        def steps(loaded: Loaded) -> Iterator[bytes]:
            encoder = stream_encoder(speech.media_type, speech.bits)
            blocks = self._encoded(loaded, speech, encoder)
            if speech.streams:
                yield encoder.header(0) + next(blocks)
                yield from blocks
                return
            with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as whole:
                for block in blocks:
                    whole.write(block)
                length = whole.tell()
                header = encoder.header(length)
                if speech.states_length:
                    stated["Content-Length"] = str(len(header) + length)
                whole.seek(0)
                yield header + whole.read(_BLOCK)
                yield from iter(lambda: whole.read(_BLOCK), b"")

        stream = await self.service.stream(spec, steps)
        return streamed(stream, f"audio/{speech.media_type}", stated)

    def _encoded(self, loaded: Loaded, speech: Speech, encoder: StreamEncoder) -> Iterator[bytes]:
        voice = self._voice(loaded, speech.language, speech.options)
        tts_jobs.expect_text(len(speech.text))
        if speech.text.strip() and not re.search(r"\w", speech.text):  # an emoji or a rule, sent by a chat client
            yield encoder.encode(np.zeros(round(SENTENCE_PAUSE * RATE), np.float32)) + encoder.finish()
            return
        segments = speech.split(speech.text)
        for segment in segments:
            check_text(segment, voice)
            scheduler.give_way()
        length = 0
        for samples in voice.original_segments(segments, speech.pause, speech.speed, speech.chunks):
            length += len(samples)
            check_duration(length / RATE, self.service.settings.limits)
            data = encoder.encode(samples) if len(samples) else b""
            if data:
                yield data
            scheduler.give_way()
        yield encoder.finish()

    def _voice(self, loaded: Loaded, language: str | None, options: Mapping[str, Any]) -> SovitsVoice:
        chosen = {**self.options, **options, "max_reference_seconds": self.reference_seconds}
        pipeline = loaded.synthesizer.pipeline(
            language=language, lexicon=self.service.lexicon, voice_tags=False, **chosen
        )
        return cast(SovitsVoice, pipeline.voice)  # a pair is always of that family

    @property
    def reference_seconds(self) -> float:
        bounds = by_keyword(declared(Options))["max_reference_seconds"].between
        assert bounds
        return min(self.service.settings.limits.reference_seconds, bounds[1])

    def extra_references(self, paths: Sequence[str]) -> list[Path]:
        """The original skips one that is absent, and so speaks in another timbre than was asked for."""
        return [self.folders.file(written) for written in dict.fromkeys(paths) if written]

    async def listen_to(self, read: Callable[[], Audio]) -> None:
        """Does now what it can of a later request's work on this reference."""
        reference, spec = await self.service.call(None, lambda _: (read(), self.pair.spec()))
        await self.service.call(spec, lambda loaded: self._voice(loaded, None, {"reference": reference}).prepare())

    async def load(self) -> None:
        await self.service.call(self.pair.spec(), lambda _: None, own=True)

    async def change(self, written: Mapping[Role, str]) -> None:
        """Requests that are running keep the pair that they began with, and so does the server if this fails."""

        def checked(_: object) -> tuple[Pair, ModelSpec | None]:
            with scheduler.aside():  # a new file is read whole, for its checksum
                pair = self.pair.with_files({role: self._weights(path) for role, path in written.items()})
            # Half a pair is not loaded, since the next request is likely to bring the other half.
            is_whole = len(written) == 2 or (pair.is_matched and len(pair.files) == 2)
            return pair, pair.spec() if is_whole else None

        async with self._changing:
            pair, spec = await self.service.call(None, checked)
            await self.service.call(spec, lambda _: None)
            self.pair = pair
        if not pair.is_matched:
            log.warning("Only one of the two weight files is of v1. Nothing can be spoken until the other is set.")

    def _weights(self, written: str) -> Path:
        try:
            return self.folders.file(written)
        except Absent:
            raise InputError(f"[Errno 2] No such file or directory: {written!r}") from None  # in the original's words
