"""Loudness normalisation: brings speech to a loudness in LUFS, and holds its true peaks under a ceiling.

A whole text gets one gain for each voice, in two passes. A stream's gain follows all that it has given so far.
"""

import math
import os
from collections.abc import Hashable, Iterator, Mapping
from typing import BinaryIO, NamedTuple

import numpy as np

from corevoice.audio.limiter import limited_gains
from corevoice.audio.meter import STEP, Meter, step_energies
from corevoice.audio.resampling import resample
from corevoice.kernels import Floats
from corevoice.reporting import log

_FIRST_SECONDS = 0.4  # BS.1770 measures nothing shorter
_OVERLAP_SECONDS = 0.04


class Envelope(NamedTuple):
    """All that normalisation needs to know of a segment: its true peak and its weighted energy in each step."""

    peaks: Floats
    energies: Floats
    length: int
    rate: int

    @classmethod
    def of(cls, samples: Floats, rate: int) -> "Envelope":
        oversampled = np.abs(resample(np.pad(samples, (0, -len(samples) % STEP)), rate, 4 * rate))
        peaks = np.maximum.reduceat(oversampled, np.arange(0, len(oversampled), 4 * STEP))
        return cls(peaks, step_energies(samples, rate), len(samples), rate)

    def gains(self, gain_db: float) -> Floats:
        return limited_gains(self.peaks, 10 ** (gain_db / 20), self.rate)

    def energies_at(self, gain_db: float) -> Floats:
        return self.energies * np.square(self.gains(gain_db))

    def amplify(self, samples: Floats, gain_db: float) -> Floats:
        gains = self.gains(gain_db)
        slopes = np.diff(gains, append=gains[-1])
        curve = gains[:, None] + slopes[:, None] * (np.arange(STEP, dtype=np.float32) / STEP)
        return np.multiply(samples, curve.ravel()[: len(samples)], dtype=np.float32)


class TwoPassNormaliser:
    """Keeps segments in a file until the last has come and their gain is known, so that memory stays flat.

    Each begins and ends in silence, so the limiter needs no memory from one to the next. The file holds each one's
    envelope and then its samples. With no `target` it holds only the samples, and they come back unchanged.
    """

    def __init__(self, file: BinaryIO, rate: int, target: float | None) -> None:
        self._file = file
        self._rate = rate
        self._target = target
        self._segments: list[tuple[int, Hashable]] = []  # the length and the voice of each
        self.length = 0

    def add(self, samples: Floats, voice: Hashable = None) -> None:
        """The segments of one `voice` share a gain."""
        if self._target is not None:
            envelope = Envelope.of(samples, self._rate)
            self._file.write(envelope.peaks.tobytes() + envelope.energies.tobytes())
        self._file.write(samples.tobytes())
        self._segments.append((len(samples), voice))
        self.length += len(samples)

    def normalised(self) -> Iterator[Floats]:
        """Finds the gains now, and applies them as the segments are asked for."""
        if self._target is None:
            return self._amplified(None)
        voices = {voice for _, voice in self._segments}
        return self._amplified({voice: self._find_gain(voice, self._target) for voice in voices})

    def _find_gain(self, voice: Hashable, target: float) -> float:
        """The gain in dB that brings all that `voice` says to `target` once its peaks are limited."""
        level = self._lufs_at(voice, None)
        if level is None:
            return 0.0
        gain = target - level
        slope = 1.0
        level = self._lufs_at(voice, gain) or target
        for _ in range(8):
            if abs(target - level) < 0.05:
                break
            step = (target - level) / slope
            before = level
            gain += step
            level = self._lufs_at(voice, gain) or target
            slope = min(1.0, max(0.25, (level - before) / step))  # the limiter takes back part of each further decibel
        if abs(target - level) > 0.5:
            log.warning("Reached %.1f LUFS, not %.1f: louder would pass the peak ceiling", level, target)
        return gain

    def _lufs_at(self, voice: Hashable, gain: float | None) -> float | None:
        """With no `gain`, as the segments came, and not limited."""
        meter = Meter(self._rate)
        self._file.seek(0)
        for length, own in self._segments:
            envelope = self._read_envelope(length)
            if own == voice:
                meter.add(envelope.energies if gain is None else envelope.energies_at(gain), length)
            self._file.seek(4 * length, os.SEEK_CUR)
        return meter.lufs()

    def _amplified(self, gains: Mapping[Hashable, float] | None) -> Iterator[Floats]:
        self._file.seek(0)
        for length, voice in self._segments:
            if gains is None:
                yield self._read(length)
            else:
                envelope = self._read_envelope(length)
                yield envelope.amplify(self._read(length), gains[voice])

    def _read_envelope(self, length: int) -> Envelope:
        steps = math.ceil(length / STEP)
        peaks = self._read(steps)
        energies = self._read(steps)
        return Envelope(peaks, energies, length, self._rate)

    def _read(self, count: int) -> Floats:
        return np.frombuffer(self._file.read(4 * count), np.float32)


class StreamNormaliser:
    """Normalises each chunk as it comes, by the loudness of all so far and what the limiter has taken from it.

    A chunk may end in the middle of a word. Its end is then normalised again with the next, and the two are
    crossfaded, so that the gain never steps.
    """

    def __init__(self, rate: int, target: float) -> None:
        self._rate = rate
        self._target = target
        self._meter = Meter(rate)
        self._offered = self._kept = 1e-12  # energy before and after limiting, as if at unit gain
        self._overlap = round(_OVERLAP_SECONDS * rate)
        self._least = round(_FIRST_SECONDS * rate)  # samples to wait for
        self._held = self._held_normalised = np.zeros(0, np.float32)

    def push(self, samples: Floats, ends_in_silence: bool) -> Floats:
        self._held = np.concatenate([self._held, samples])
        if not len(self._held) or (len(self._held) < self._least and not ends_in_silence):
            return self._held[:0]
        normalised = self._normalised(self._held).copy()
        overlap = len(self._held_normalised)
        normalised[:overlap] += (self._held_normalised - normalised[:overlap]) * np.linspace(1, 0, overlap)
        end = len(normalised) if ends_in_silence else len(normalised) - self._overlap
        self._held = self._held[end:]
        self._held_normalised = normalised[end:]
        self._least = 3 * self._overlap
        return normalised[:end]

    def _normalised(self, samples: Floats) -> Floats:
        envelope = Envelope.of(samples, self._rate)
        self._meter.add(envelope.energies, envelope.length)
        lufs = self._meter.lufs()
        if lufs is None:
            return samples
        gain = self._target - lufs
        self._offered += float(envelope.energies.sum())
        for _ in range(4):
            kept = self._kept + float(envelope.energies_at(gain).sum()) / 10 ** (gain / 10)
            gain = self._target - lufs + 10 * math.log10(self._offered / kept)
        self._kept = kept
        return envelope.amplify(samples, gain)
