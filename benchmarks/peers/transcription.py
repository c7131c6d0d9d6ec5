"""The one request that every recogniser answers."""

import time

import numpy as np

RATE = 16000


class Recogniser:
    def transcribe(self, path, options=None):
        """`path` is a .npy file of float32 samples at 16 kHz. Reading it is not timed."""
        samples = self.prepare(np.load(path))
        start = time.perf_counter()
        text = self.text(samples, **(options or {}))
        return {"seconds": time.perf_counter() - start, "audio": len(samples) / RATE, "text": text.strip()}

    def prepare(self, samples):
        return samples
