"""Levels speech to a loudness by ITU-R BS.1770, holding its true peaks under a ceiling.

Speech comes in pieces that begin and end in silence, so the limiter needs no memory from one to the next.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from corevoice._errors import within
from corevoice._reporting import log
from corevoice.audio.resampling import resample
from corevoice.kernels import Floats

DEFAULT_LUFS = -16.0
CEILING_DB = -2.0  # 1 dB below the promised -1 dBTP: lossy codecs and resampling add to a peak
_SILENCE_LUFS = -70.0
_STEP = 32  # samples for each value of a limiter's gain
_RAMP_SECONDS = 0.012  # longer than a period of a low voice, so that the gain does not ride the waveform


def checked_loudness(lufs: object) -> float | None:
    return None if lufs is None else within("Loudness in LUFS", lufs, -50, -10)


class Meter:
    """Integrated loudness of all that was added, by FFmpeg's ebur128 filter."""

    def __init__(self, rate: int) -> None:
        import av

        self._rate, self._added, self._lufs = rate, 0, _SILENCE_LUFS
        self._graph = av.filter.Graph()
        self._graph.threads = 1
        source = self._graph.add_abuffer(sample_rate=rate, format="dbl", layout="mono", time_base=Fraction(1, rate))
        self._graph.link_nodes(source, self._graph.add("ebur128", "metadata=1"), self._graph.add("abuffersink"))
        self._graph.configure()

    def add(self, samples: Floats) -> None:
        import av

        frame = av.AudioFrame.from_ndarray(samples.astype(np.float64)[None], format="dbl", layout="mono")
        frame.rate, frame.pts = self._rate, self._added
        self._added += len(samples)
        self._graph.push(frame)
        try:
            while True:
                self._lufs = float(self._graph.pull().metadata.get("lavfi.r128.I", self._lufs))
        except BlockingIOError:  # it wants more
            pass

    def lufs(self) -> float | None:
        """None for silence."""
        if (missing := self._rate // 2 - self._added) > 0:  # nothing is measured before 400 ms have passed
            self.add(np.zeros(missing, np.float32))
        return self._lufs if self._lufs > _SILENCE_LUFS else None


class Peaked(NamedTuple):
    """A piece, and its true peak in each step."""

    samples: Floats
    peaks: Floats

    @classmethod
    def of(cls, samples: Floats, rate: int) -> "Peaked":
        whole_steps = np.pad(samples, (0, -len(samples) % _STEP))
        fine = np.abs(resample(whole_steps, rate, 4 * rate))
        return cls(samples, np.maximum.reduceat(fine, np.arange(0, len(fine), 4 * _STEP)))

    def amplified(self, gain_db: float, rate: int) -> Floats:
        """The samples with the gain applied, and turned down smoothly around any peak that would pass the ceiling."""
        gain, ceiling = 10 ** (gain_db / 20), 10 ** (CEILING_DB / 20)
        if self.peaks.max() * gain <= ceiling:
            return self.samples * np.float32(gain)
        allowed = ceiling / np.maximum(self.peaks, ceiling / gain)
        # A minimum over one step more than the smoothing reaches keeps the smoothed gain within what is allowed.
        reach = math.ceil(_RAMP_SECONDS * rate / _STEP)
        padded = np.pad(allowed, 2 * reach + 1, "edge")
        lowest = np.minimum.reduce([padded[i : i + len(allowed) + 2 * reach] for i in range(2 * reach + 3)])
        window = np.hanning(2 * reach + 3)[1:-1]
        smooth = np.convolve(lowest, window / window.sum(), "valid").astype(np.float32)
        slopes = np.diff(smooth, append=smooth[-1])
        curve = smooth[:, None] + slopes[:, None] * (np.arange(_STEP, dtype=np.float32) / _STEP)
        return np.multiply(self.samples, curve.ravel()[: len(self.samples)], dtype=np.float32)


def _measure(pieces: Iterable[Floats], rate: int) -> float | None:
    meter = Meter(rate)
    for samples in pieces:
        meter.add(samples)
    return meter.lufs()


def find_gain(pieces: Callable[[], Iterable[Peaked]], rate: int, target: float) -> float:
    """The gain in dB that brings all the pieces to `target` once their peaks are limited."""
    if (level := _measure((piece.samples for piece in pieces()), rate)) is None:
        return 0.0
    gain, slope, last = target - level, 1.0, None
    for _ in range(8):
        level = _measure((piece.amplified(gain, rate) for piece in pieces()), rate) or target
        if abs(target - level) < 0.1:
            return gain
        if last:  # the limiter takes back part of each further decibel
            slope = min(1.0, max(0.25, (level - last[1]) / (gain - last[0])))
        last, gain = (gain, level), gain + (target - level) / slope
    assert last
    if abs(target - level) > 0.5:
        log.warning("Reached %.1f LUFS, not %.1f: louder would pass the peak ceiling", level, target)
    return last[0]


class StreamLeveller:
    """Levels each piece as it comes, by the loudness of all so far and what the limiter has taken from it."""

    def __init__(self, rate: int, target: float) -> None:
        self._rate, self._target, self._meter = rate, target, Meter(rate)
        self._offered = self._kept = 1e-12  # energy before and after limiting, as if at unit gain

    def level(self, samples: Floats) -> Floats:
        self._meter.add(samples)
        if (lufs := self._meter.lufs()) is None or not samples.any():
            return samples
        piece, gain = Peaked.of(samples, self._rate), self._target - lufs
        self._offered += float(np.square(samples).sum())
        for _ in range(3):
            levelled = piece.amplified(gain, self._rate)
            kept = self._kept + float(np.square(levelled).sum()) / 10 ** (gain / 10)
            gain = self._target - lufs + 10 * math.log10(self._offered / kept)
        self._kept = kept
        return levelled
