"""The sounds that are not speech."""

import numpy as np

from corevoice.audio.clip import Audio

_RATE = 24000


def _notes(pitches: list[float], seconds: float, peak: float) -> Audio:
    times = np.arange(round(seconds * _RATE)) / _RATE
    swell = peak * np.minimum(times / 0.005, 1) * (1 - times / seconds) ** 2
    return Audio(np.concatenate([swell * np.sin(2 * np.pi * pitch * times) for pitch in pitches]), _RATE)


def chime() -> Audio:
    """Short and soft, since the microphone is listening meanwhile."""
    return _notes([880, 1320], 0.07, 0.15)


def bell() -> Audio:
    return _notes([1047, 1319, 1568, 0] * 2, 0.16, 0.4)
