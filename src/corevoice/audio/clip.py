"""Sound held in memory."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from corevoice._errors import InputError
from corevoice._files import as_path
from corevoice.audio.encoder import audio_file
from corevoice.audio.formats import Output, checked_rate
from corevoice.kernels import Floats


@dataclass(frozen=True, slots=True)
class TimedWord:
    """A word as it was written, and when it is heard. "$5" is one, though it is said as two."""

    text: str
    start: float  # seconds
    end: float
    offset: int  # of `text` in the text that was given, in characters
    display: str = field(default="", repr=False)  # `text` with its punctuation and the space or line end after it

    def later(self, seconds: float) -> "TimedWord":
        return replace(self, start=self.start + seconds, end=self.end + seconds)


class Audio:
    """Mono float32 `samples`, at `rate` a second. Speech also has `words`, timed from the start of this clip."""

    def __init__(self, samples: ArrayLike, rate: int, words: Iterable[TimedWord] = ()) -> None:
        array = np.asarray(samples)
        if array.ndim != 1 or array.dtype.kind != "f":
            raise InputError(f"Samples must be one row of floats from -1 to 1, not {array.dtype} {list(array.shape)}.")
        self.samples: Floats = array.astype(np.float32, copy=False)
        self.rate = checked_rate(rate)
        self.words = tuple(words)

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def save(self, path: str | os.PathLike[str], *, rate: int | None = None, format: str | None = None) -> None:
        """Writes the samples at their present level, in the format that the extension names."""
        file = as_path(path, "The output")
        with audio_file(file, Output.choose(file, format, rate, self.rate), self.rate) as encoder:
            encoder.write(self.samples)

    def __repr__(self) -> str:
        return f"Audio({self.duration:.2f} s at {self.rate} Hz)"
