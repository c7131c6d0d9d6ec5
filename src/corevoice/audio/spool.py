"""Keeps pieces on disk until the last has come and their common gain is known, so that memory stays flat."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from corevoice.audio.loudness import Peaked, find_gain
from corevoice.kernels import Floats


class Spool:
    def __init__(self, file: BinaryIO, rate: int, loudness: float | None) -> None:
        self._file, self._rate, self._loudness = file, rate, loudness
        self._sizes: list[tuple[int, int]] = []
        self.length = 0

    def add(self, samples: Floats) -> None:
        piece = Peaked(samples, samples[:0]) if self._loudness is None else Peaked.of(samples, self._rate)
        for array in piece:
            self._file.write(array.tobytes())
        self._sizes.append((piece.samples.nbytes, piece.peaks.nbytes))
        self.length += len(samples)

    def levelled(self) -> Iterator[Floats]:
        if self._loudness is None:
            return (piece.samples for piece in self._pieces())
        gain = find_gain(self._pieces, self._rate, self._loudness)
        return (piece.amplified(gain, self._rate) for piece in self._pieces())

    def _pieces(self) -> Iterator[Peaked]:
        self._file.seek(0)
        for sizes in self._sizes:
            yield Peaked(*(np.frombuffer(self._file.read(size), np.float32) for size in sizes))
