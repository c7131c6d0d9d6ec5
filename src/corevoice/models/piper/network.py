"""VITS: ids -> the prior and the durations -> a sample of the prior for each frame -> flow -> HiFi-GAN's decoder."""

import zlib
from typing import NamedTuple

import numpy as np

from corevoice.errors import Error
from corevoice.kernels import Engine, Floats, pad_axis
from corevoice.models.piper.prior import DurationPredictor, TextEncoder
from corevoice.nn.flow import Coupling
from corevoice.nn.vocoder import Decoder
from corevoice.nn.weights import Weights
from corevoice.reporting import Timings


class Request(NamedTuple):
    ids: np.ndarray
    speaker: int
    noise_scale: float
    length_scale: float
    noise_w: float
    seed: int


class Network:
    has_durations = True

    def __init__(self, engine: Engine, weights: Weights, timings: Timings) -> None:
        shape = weights.file.notes("text.symbols")
        self.timings = timings
        self.text_encoder = TextEncoder(engine, weights / "text")
        self.duration_predictor = DurationPredictor(engine, weights / "durations")
        self.speakers = weights.array("speakers") if "speakers" in weights.file else None
        self.flow = [Coupling(engine, weights / f"flow.{i}", dilations) for i, dilations in enumerate(shape["flow"])]
        self.decoder = Decoder(engine, weights / "decoder", shape)

    def __call__(self, request: Request) -> tuple[Floats, Floats | None]:
        """The samples, and each id's frames. The noise depends on the seed and the ids alone."""
        random = np.random.default_rng([request.seed, zlib.crc32(request.ids.astype("<i4").tobytes())])
        speaker = None if self.speakers is None else pad_axis(self.speakers[None, request.speaker])
        with self.timings.stage("prior"):
            encoded = self.text_encoder(request.ids)
            noise = request.noise_w * random.standard_normal((2, len(request.ids)), np.float32)
            frames = np.ceil(self.duration_predictor(encoded, speaker, noise) * np.float32(request.length_scale))
            if not np.isfinite(frames).all():
                raise Error("Piper predicted NaN durations. `corevoice doctor` checks the stored weights.")
            mean, deviation = np.repeat(self.text_encoder.distribution(encoded), frames.astype(np.intp), axis=1)
            z = mean + request.noise_scale * deviation * random.standard_normal(mean.shape[::-1], np.float32).T
        with self.timings.stage("flow"):
            for coupling in self.flow:
                z = coupling(z[:, ::-1], speaker)
        with self.timings.stage("decoder"):
            return self.decoder(np.ascontiguousarray(z), speaker), frames
