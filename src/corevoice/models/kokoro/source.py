"""The harmonic source: sines at the predicted pitch and its overtones, and their short-time spectrum."""

import numpy as np

from corevoice.kernels import Floats, padded
from corevoice.layers.weights import Weights

RATE = 24000
HARMONICS = 9
FRAME, HOP = 20, 5
BINS = FRAME // 2 + 1
_STEP = 300  # samples for each value of the pitch curve
_VOICED_HZ = 10


class HarmonicSource:
    def __init__(self, weights: Weights) -> None:
        self.mix, self.window = weights.array("mix"), weights.array("window")

    def waveform(self, pitch: Floats) -> Floats:
        """Pitch in Hz [steps] to [300 * steps] samples.

        The phase is kept in fp32, as in the original. Its rounding noise is the floor of the upper bins,
        whose angles the generator reads.
        """
        cycles = np.arange(1, HARMONICS + 1, dtype=np.float32)[:, None] * pitch / np.float32(RATE) % 1
        phase = np.cumsum(cycles, axis=1) * np.float32(2 * np.pi) * np.float32(_STEP)
        position = (np.arange(len(pitch) * _STEP, dtype=np.float32) + 0.5) / np.float32(_STEP) - 0.5
        later = position - np.floor(position)
        earlier = 1 - later
        later[: _STEP // 2] = later[-_STEP // 2 :] = 0
        earlier[: _STEP // 2] = earlier[-_STEP // 2 :] = 1
        mixed = np.zeros(len(position), np.float32)
        for weight, knots in zip(self.mix, np.pad(phase, [(0, 0), (1, 1)], "edge"), strict=False):
            held = np.repeat(knots, _STEP)[_STEP // 2 : -_STEP // 2]
            mixed += 0.1 * weight * np.sin(held[:-_STEP] * earlier + held[_STEP:] * later)
        samples: Floats = np.tanh(mixed * np.repeat(pitch > _VOICED_HZ, _STEP) + self.mix[-1])
        return samples

    def spectrum(self, samples: Floats) -> Floats:
        """[samples / 5 + 1, 32]: 11 magnitudes, 11 angles and padding."""
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, FRAME // 2, "reflect"), FRAME)[::HOP]
        bins = np.fft.rfft(frames * self.window.astype(np.float64)).astype(np.complex64)
        out = np.zeros((len(bins), padded(2 * BINS)), np.float32)
        out[:, :BINS], out[:, BINS : 2 * BINS] = np.abs(bins), np.angle(bins)
        # The first and last bins are real. Where they are negative, ONNX Runtime's rounding mostly gives
        # +π for the first and -π for the last; the opposite sign on the first costs 2 dB of band distance.
        out[:, 2 * BINS - 1] *= -1
        return out
