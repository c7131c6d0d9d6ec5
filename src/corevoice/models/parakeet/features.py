"""NeMo's log-mel features, normalised over each clip."""

import numpy as np

from corevoice.kernels import Engine, Floats
from corevoice.nn.mel import HOP, RATE, mel_filters
from corevoice.nn.parts import windows
from corevoice.nn.plain import PlainLinear
from corevoice.store.checkpoint import Settings

FEWEST_SAMPLES = 2 * HOP  # two frames, so that each band has a deviation
_FFT_SIZE, _WINDOW = 512, 400
_PREEMPHASIS = 0.97
_LOG_GUARD = 2.0**-24


def check_settings(processor: Settings, bands: int) -> None:
    """Refuses a checkpoint that was trained on other features than these."""
    (processor / "feature_extractor").require(
        sampling_rate=RATE,
        hop_length=HOP,
        n_fft=_FFT_SIZE,
        win_length=_WINDOW,
        preemphasis=_PREEMPHASIS,
        feature_size=bands,
    )


def _fourier_basis() -> Floats:
    """[the cosine and the sine of each bin, samples], under the window. As a product it is faster than NumPy's FFT."""
    angles = 2 * np.pi * np.arange(_FFT_SIZE) / _FFT_SIZE
    turns = np.outer(np.arange(_FFT_SIZE // 2 + 1), np.arange(_WINDOW)) % _FFT_SIZE
    basis = np.stack([np.cos(angles)[turns], np.sin(angles)[turns]], axis=1) * np.hanning(_WINDOW)
    return basis.reshape(-1, _WINDOW).astype(np.float32)


class Features:
    def __init__(self, engine: Engine, bands: int) -> None:
        self.bands = bands
        self._spectrum = PlainLinear(engine, _fourier_basis())
        # The power of a bin is the sum of two squares, which lie side by side.
        filters = np.repeat(mel_filters(bands, _FFT_SIZE), 2, axis=1)
        self._energies = PlainLinear(engine, filters, bias=np.full(bands, _LOG_GUARD, np.float32))

    def __call__(self, samples: Floats) -> Floats:
        """[a frame for each 10 ms, bands]"""
        emphasised = samples.copy()
        emphasised[1:] -= _PREEMPHASIS * samples[:-1]
        frames = windows(emphasised[:, None], _WINDOW, HOP, pad=_WINDOW // 2)[: len(samples) // HOP]
        spectrum = self._spectrum(frames)
        levels = np.log(self._energies(np.square(spectrum, out=spectrum))).astype(np.float64)
        normalised = (levels - levels.mean(axis=0)) / (levels.std(axis=0, ddof=1) + 1e-5)
        return np.asarray(normalised, np.float32)
