"""Keeps pieces in a file until the last has come and their common gain is known, so that memory stays flat."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from corevoice.audio.loudness import Outline, find_gain
from corevoice.audio.meter import STEP
from corevoice.kernels import Floats


class Spool:
    """The file holds, for each piece, its outline if it is to be levelled and then its samples."""

    def __init__(self, file: BinaryIO, rate: int, loudness: float | None) -> None:
        self._file, self._rate, self._loudness = file, rate, loudness
        self._lengths: list[int] = []
        self.length = 0

    def add(self, samples: Floats) -> None:
        if self._loudness is not None:
            outline = Outline.of(samples, self._rate)
            self._file.write(outline.peaks.tobytes() + outline.energies.tobytes())
        self._file.write(samples.tobytes())
        self._lengths.append(len(samples))
        self.length += len(samples)

    def levelled(self) -> Iterator[Floats]:
        gain = None if self._loudness is None else find_gain(self._outlines, self._rate, self._loudness)
        return self._pieces(gain)

    def _pieces(self, gain: float | None) -> Iterator[Floats]:
        self._file.seek(0)
        for length in self._lengths:
            yield self._read(length) if gain is None else self._outline(length).amplify(self._read(length), gain)

    def _outlines(self) -> Iterator[Outline]:
        self._file.seek(0)
        for length in self._lengths:
            yield self._outline(length)
            self._file.seek(4 * length, os.SEEK_CUR)

    def _outline(self, length: int) -> Outline:
        steps = -(-length // STEP)
        return Outline(self._read(steps), self._read(steps), length, self._rate)

    def _read(self, count: int) -> Floats:
        return np.frombuffer(self._file.read(4 * count), np.float32)
