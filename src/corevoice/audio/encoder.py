"""The one encoder behind every file and stream: mono samples in, a container's bytes out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np

from corevoice.audio.covers import Cover
from corevoice.audio.formats import Output
from corevoice.audio.limiter import Limiter
from corevoice.audio.resampling import Resampler
from corevoice.errors import Error, InputError
from corevoice.io.outputs import Inputs, write_output
from corevoice.kernels import Floats

_BLOCK = 1 << 16


class ChapterMark(NamedTuple):
    title: str
    start: float  # seconds
    end: float


class _Forward:
    """Hides a file's `seek`, so that FFmpeg writes a header that needs no second visit."""

    def __init__(self, sink: BinaryIO) -> None:
        self._sink = sink

    def write(self, data: bytes) -> int:
        self._sink.write(data)
        self._sink.flush()
        return len(data)


class Encoder:
    """One container, however many chunks are written. With `live`, bytes leave as soon as they exist."""

    def __init__(
        self,
        sink: BinaryIO,
        output: Output,
        source_rate: int,
        *,
        live: bool = False,
        tags: Mapping[str, str] | None = None,
        chapters: Sequence[ChapterMark] = (),
        cover: Cover | None = None,
    ) -> None:
        import av

        form = output.format
        if live and not form.streams:
            raise InputError(f"{output.name} cannot be streamed. Write it to a file, or choose aac.")
        # bitexact leaves out the encoder's name; rf64 lets a WAV file grow past 4 GB.
        options = {"fflags": "+bitexact"}
        if live:
            options["flush_packets"] = "1"
        if form.container == "ogg" and live:
            options["page_duration"] = "20000"  # microseconds; by default a second of sound is held back
        if form.container == "mp4":
            options["brand"] = "M4A "  # as FFmpeg's ipod muxer writes, which PyAV will not give a cover
        if form.container == "wav" and not live:
            options["rf64"] = "auto"
        target: Any = _Forward(sink) if live else sink
        self._container = av.open(target, "w", format=form.container, container_options=options)
        self._stream = cast(Any, self._container.add_stream(form.codec, rate=output.rate, layout="mono"))
        if form.bit_rate:
            self._stream.codec_context.bit_rate = min(form.bit_rate, 4 * output.rate)
        if form.codec == "libmp3lame":  # at a constant bit rate LAME turns the level down by 0.4 dB
            self._stream.codec_context.options = {"flags": "+qscale", "global_quality": str(2 * 118)}
        self._container.metadata.update({key: value for key, value in (tags or {}).items() if value})
        if chapters:
            self._container.set_chapters([_chapter(index, mark) for index, mark in enumerate(chapters)])
        picture = cover.add_to(self._container) if cover and form.holds_a_cover else None
        self._container.start_encoding()
        if picture is not None:
            self._container.mux(picture)
        self._lossless = not form.bit_rate
        self._rate = output.rate
        self._written = 0
        self._resampler = Resampler(source_rate, output.rate)
        self._limiter = Limiter(output.rate)  # after the resampler, which can add to a peak
        self._live = live

    def write(self, samples: Floats) -> None:
        self._limiter.foresee(samples)
        for first in range(0, len(samples), _BLOCK):
            block = samples[first : first + _BLOCK]
            if not np.isfinite(block).all():
                raise Error("The audio holds NaN or infinity, so it was not written.")
            is_last = first + _BLOCK >= len(samples)
            self._encode(self._limiter.push(self._resampler.push(block), drain=self._live and is_last))

    def close(self) -> None:
        """Drains the resampler, the limiter and the codec, which hold back the last of the sound."""
        self._encode(self._limiter.push(self._resampler.finish(), drain=True))
        self._container.mux(self._stream.encode(None))
        self._container.close()

    def abandon(self) -> None:
        with suppress(Exception):  # the first failure is the one to report
            self._container.close()

    def _encode(self, samples: Floats) -> None:
        import av

        if not len(samples):
            return
        if self._lossless:
            whole = np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(whole[None], format="s16", layout="mono")
        else:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], format="flt", layout="mono")
        frame.rate = self._rate
        frame.pts = self._written
        frame.time_base = Fraction(1, self._rate)
        self._written += len(samples)
        self._container.mux(self._stream.encode(frame))


def _chapter(index: int, mark: ChapterMark) -> Any:
    start = round(mark.start * 1000)
    end = round(mark.end * 1000)
    return {"id": index, "start": start, "end": end, "time_base": Fraction(1, 1000), "metadata": {"title": mark.title}}


@contextmanager
def encoding(sink: BinaryIO, output: Output, source_rate: int, **options: Any) -> Iterator[Encoder]:
    encoder = Encoder(sink, output, source_rate, **options)
    try:
        yield encoder
        encoder.close()
    except BaseException:
        encoder.abandon()
        raise


@contextmanager
def audio_file(
    path: Path, output: Output, source_rate: int, inputs: Inputs | None = None, **options: Any
) -> Iterator[Encoder]:
    """An encoder whose file appears at `path` whole or not at all."""
    with write_output(path, "sound", inputs) as file, encoding(file, output, source_rate, **options) as encoder:
        yield encoder


def read_samples(path: Path) -> Iterator[Floats]:
    """The blocks of a lossless file that `Encoder` wrote."""
    import av

    with path.open("rb") as file, av.open(file, "r") as container:
        for frame in container.decode(audio=0):
            yield frame.to_ndarray()[0] / np.float32(32768)
