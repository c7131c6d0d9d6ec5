"""How far one signal is from another. The benchmarks use these too."""

import numpy as np


def snr(actual, expected):
    """The error's level below the expected signal's, in dB."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    error = np.sum(np.abs(actual - expected).astype(np.float64) ** 2)
    return 10 * np.log10(np.sum(np.abs(expected).astype(np.float64) ** 2) / max(error, 1e-300))


def band_distance(actual, expected, rate=24000):
    """Mean difference in dB over 48 log-spaced bands from 60 Hz up, in every 43 ms frame, silent ones included."""
    assert len(actual) == len(expected)
    size = 1024
    edges = np.geomspace(60, rate / 2, 49) * 4 * size / rate  # frames are padded fourfold, so no band is empty

    def levels(samples):
        frames = np.lib.stride_tricks.sliding_window_view(samples, size)[:: size // 4] * np.hanning(size)
        power = np.abs(np.fft.rfft(frames, 4 * size)) ** 2
        return np.add.reduceat(power, edges[:-1].round().astype(int), axis=1)

    ours, theirs = levels(actual), levels(expected)
    floor = theirs.max() * 1e-8
    return float(np.mean(np.abs(10 * np.log10((ours + floor) / (theirs + floor)))))
