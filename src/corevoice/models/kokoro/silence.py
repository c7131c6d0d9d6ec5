"""Spares the generator most of the silence at a segment's two ends, which the pipeline trims off in any case.

It is about 0.7 s, so a third of a short sentence. It cannot simply be left out, since each instance norm takes its mean
and variance over the whole. So a few of its frames stand in for the rest, and count that many times in the norms.
"""

import math
from typing import NamedTuple

import numpy as np

from corevoice.kernels import Floats

_QUIET_ENERGY = -3.5  # of the predicted energy, under which the sound is about 45 dB below speech
_MARGIN = 3  # quiet frames beside the speech that are rendered all the same
_EDGE = 2  # frames at each end, which the convolutions' padding makes unlike all others, and which stand for none
_FRAMES_PER_STAND_IN = 4  # that moves the bands of the speech by 0.2 dB; 2 move them by 0.1, and 6 by 0.3
_SILENT_POWER = 10 ** (-45 / 10)  # of the loudest frame's; the pipeline trims at -42 dB


class _End(NamedTuple):
    """Frames are counted from that end."""

    frames: int  # of silence
    rendered: np.ndarray  # those of the edge, and then the stand-ins

    @classmethod
    def of(cls, is_quiet: np.ndarray) -> "_End":
        inner = int(is_quiet.argmin()) - _MARGIN - _EDGE
        if inner < 2:
            return cls(0, np.arange(0))
        count = math.ceil(inner / _FRAMES_PER_STAND_IN)
        evenly_spaced = (2 * np.arange(count) + 1) * inner // (2 * count)
        return cls(_EDGE + inner, np.concatenate([np.arange(_EDGE), _EDGE + evenly_spaced]))

    @property
    def repeats(self) -> float:
        return (self.frames - len(self.rendered)) / (len(self.rendered) - _EDGE)


class Silence:
    def __init__(self, is_quiet: np.ndarray) -> None:
        """`is_quiet` has a value for each frame."""
        self._lead = _End.of(is_quiet)
        self._tail = _End.of(is_quiet[::-1])
        self._frames = len(is_quiet)
        speech = np.arange(self._lead.frames, self._frames - self._tail.frames)
        self._rendered = np.concatenate([self._lead.rendered, speech, self._frames - 1 - self._tail.rendered[::-1]])

    @classmethod
    def predicted(cls, energy: Floats) -> "Silence":
        """`energy` has two values for each frame."""
        return cls(energy.reshape(-1, 2).max(axis=1) < _QUIET_ENERGY)

    @classmethod
    def none(cls, frames: int) -> "Silence":
        return cls(np.zeros(frames, bool))

    def shortened(self, x: Floats) -> Floats:
        """The rows, of any rate, that are to be rendered."""
        by_frame = x.reshape(self._frames, -1, *x.shape[1:])
        return by_frame[self._rendered].reshape(-1, *x.shape[1:])

    def repeats(self, rows: int) -> np.ndarray:
        """For a shortened signal of so many rows: where the stand-ins are, and how many more times they count."""
        rate = rows // len(self._rendered)
        spans = []
        if self._lead.frames:
            spans.append((rate * _EDGE, rate * len(self._lead.rendered), self._lead.repeats))
        if self._tail.frames:
            spans.append((rows - rate * len(self._tail.rendered), rows - rate * _EDGE, self._tail.repeats))
        return np.array(spans, np.float64).reshape(-1, 3)

    def restored(self, samples: Floats) -> Floats | None:
        """At their whole length, with zeros for the silence. None if what was rendered of that is not silent."""
        by_frame = samples.reshape(len(self._rendered), -1)
        first = len(self._lead.rendered)
        end = len(by_frame) - len(self._tail.rendered)
        powers = by_frame.var(axis=1)
        if np.r_[powers[:first], powers[end:], 0].max() > _SILENT_POWER * powers.max():
            return None
        return np.pad(by_frame[first:end], [(self._lead.frames, self._tail.frames), (0, 0)]).ravel()
