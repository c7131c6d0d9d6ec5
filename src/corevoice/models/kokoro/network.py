"""Kokoro-82M from symbol ids to samples: StyleTTS 2 with an iSTFTNet generator.

ALBERT encodes the phonemes for the prosody predictor, which gives their durations, and the pitch and energy of each
25 ms frame. The decoder joins those with the text encoder's output, and generator.py turns the result into sound.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from corevoice.errors import Error
from corevoice.kernels import Engine, Floats, Workspace, pad_axis
from corevoice.models.kokoro.blocks import EPSILON, LEAK, Lstm, StyledBlock
from corevoice.models.kokoro.generator import STAGES, HarmonicSource, InverseStft, Stage
from corevoice.models.kokoro.silence import Silence
from corevoice.nn.activations import sigmoid
from corevoice.nn.vocoder import Signal, measured
from corevoice.nn.weights import Weights
from corevoice.reporting import Timings

_DURATION_BINS = 50

SAMPLES_PER_FRAME = 600
COMPONENTS = ("lm", "decoder", "generator")  # lm is all that decides timing and pitch


class Albert:
    """One transformer layer applied twelve times: [tokens] to [tokens, 512]."""

    LAYERS = HEADS = 12

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.symbols = weights.array("symbols")
        self.positions = weights.array("positions")
        self.norms = {name: weights.array(f"{name}_norm") for name in ("embedding", "attention", "output")}
        self.widen, self.qkv, self.mix = map(weights.conv, ("widen", "qkv", "mix"))
        self.up, self.down, self.narrow = map(weights.conv, ("up", "down", "narrow"))

    def __call__(self, ids: np.ndarray) -> Floats:
        linear = self.engine.conv
        x = linear(self._norm("embedding", self.symbols[ids] + self.positions[: len(ids)]), self.widen)
        for _ in range(self.LAYERS):
            attended = self.engine.attention(linear(x, self.qkv), self.HEADS)
            x = self._norm("attention", linear(attended, self.mix, residual=x))
            x = self._norm("output", linear(linear(x, self.up, gelu=True), self.down, residual=x))
        return linear(x, self.narrow)

    def _norm(self, name: str, x: Floats) -> Floats:
        scale, shift = self.norms[name]
        return self.engine.layer_norm(x, scale, shift, 1e-12)


class TextEncoder:
    """[tokens] to [tokens, 512]."""

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.symbols = weights.array("symbols")
        self.layers = [(weights.conv(f"conv{i}"), weights.array(f"norm{i}")) for i in range(3)]
        self.lstm = Lstm(engine, weights / "lstm")

    def __call__(self, ids: np.ndarray) -> Floats:
        x = self.symbols[ids]
        for conv, (scale, shift) in self.layers:
            x = self.engine.layer_norm(self.engine.conv(x, conv), scale, shift, EPSILON)
            x = np.maximum(x, LEAK * x)
        return self.lstm(x)


class Prosody:
    """Predicts how long each phoneme lasts, and the pitch and energy over that time."""

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.layers = [(Lstm(engine, weights / f"lstm{i}"), weights.conv(f"norm{i}")) for i in range(3)]
        self.duration_lstm = Lstm(engine, weights / "duration_lstm")
        self.duration = weights.conv("duration")
        self.shared = Lstm(engine, weights / "shared")
        self.branches = []
        for branch in (weights / "pitch", weights / "energy"):
            blocks = [StyledBlock(engine, branch / str(i), upsample=i == 1) for i in range(3)]
            self.branches.append((blocks, branch.conv("out")))

    def encode(self, x: Floats, style: Floats) -> Floats:
        """ALBERT's [tokens, 512] to [tokens, 640], the style riding along in the last channels."""
        styles = np.broadcast_to(style, (len(x), style.shape[1]))
        for lstm, norm in self.layers:
            scale, shift = self.engine.conv(style, norm).reshape(2, -1)
            x = self.engine.layer_norm(lstm(np.hstack([x, styles])), scale, shift, EPSILON)
        return np.hstack([x, styles])

    def durations(self, encoded: Floats) -> Floats:
        """Frames for each token at normal speed, before rounding."""
        logits = self.engine.conv(self.duration_lstm(encoded), self.duration)[:, :_DURATION_BINS]
        frames: Floats = sigmoid(logits).sum(axis=1)
        return frames

    def curves(self, encoded: Floats, frames: np.ndarray, style: Floats) -> Floats:
        """[2 * total frames, 2]: pitch in Hz, and energy."""
        shared = measured(self.shared(encoded, repeats=frames))
        curves = []
        for blocks, projection in self.branches:
            x = shared
            for block in blocks:
                x = block(x, style)
            curves.append(self.engine.conv(x.values, projection)[:, 0])
        return np.stack(curves, axis=1)


class Decoder:
    """Joins the phonemes with pitch and energy into the features that the generator turns into sound."""

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.curve_filters = weights.array("curve_filters")
        self.text = weights.conv("text")
        self.encode = StyledBlock(engine, weights / "encode")
        self.blocks = [StyledBlock(engine, weights / str(i), upsample=i == 3) for i in range(4)]

    def __call__(self, text: Floats, curves: Floats, style: Floats) -> Floats:
        """text [frames, 512] and curves [2 * frames, 2] to [2 * frames, 512]."""
        before, centre, after, bias = self.curve_filters
        halved = before * np.pad(curves, [(1, 0), (0, 0)])[:-1:2] + centre * curves[::2] + after * curves[1::2] + bias
        x = self.encode(measured(pad_axis(np.hstack([text, halved]))), style)
        reminder = measured(pad_axis(np.hstack([self.engine.conv(text, self.text), halved])))
        for block in self.blocks:
            x = block(Signal(np.hstack([x.values, reminder.values]), np.hstack([x.moments, reminder.moments])), style)
        return x.values


class Network:
    """One pass at a time in each lane: the generator's buffers are shared between passes."""

    def __init__(self, engine: Engine, components: Mapping[str, Weights], timings: Timings) -> None:
        lm, decoder, generator = (components[name] for name in COMPONENTS)
        self.engine = engine
        self.timings = timings
        space = Workspace()
        self.albert = Albert(engine, lm / "albert")
        self.prosody = Prosody(engine, lm / "prosody")
        self.text_encoder = TextEncoder(engine, decoder / "text")
        self.decoder = Decoder(engine, decoder / "decoder")
        self.source = HarmonicSource(generator / "source")
        self.stages = [Stage(engine, space, generator / f"generator.{i}", shape) for i, shape in enumerate(STAGES)]
        self.inverse_stft = InverseStft(engine, generator / "generator")

    def __call__(
        self, ids: np.ndarray, style: Floats, speed: float, skips_silence: bool = False
    ) -> tuple[Floats, np.ndarray]:
        """`ids` has a zero at each end, and `style` is [256]. Returns the samples and each id's frames."""
        timbre, manner = style.reshape(2, 1, -1)
        stage = self.timings.stage
        with stage("albert"):
            context = self.albert(ids)
        with stage("durations"):
            encoded = self.prosody.encode(context, manner)
            durations = self.prosody.durations(encoded) / np.float32(speed)
        if not np.isfinite(durations).all():
            raise Error("Kokoro predicted NaN durations. `corevoice doctor` checks the stored weights.")
        frames = np.maximum(np.round(durations), 1).astype(np.int64)
        with stage("pitch and energy"):
            curves = self.prosody.curves(encoded, frames, manner)

        whole = Silence.none(frames.sum())
        silence = Silence.predicted(curves[:, 1]) if skips_silence else whole
        # The source is NumPy's work, on one thread, so it is made meanwhile.
        tasks = [partial(self._features, ids, frames, curves, timbre), partial(self._spectrum, curves, silence)]
        x, spectrum = self.engine.side_by_side(tasks)
        samples = self._generate(x, spectrum, timbre, silence)
        if samples is None:
            samples = self._generate(x, self._spectrum(curves, whole), timbre, whole)
        assert samples is not None
        return samples, frames

    def _features(self, ids: np.ndarray, frames: np.ndarray, curves: Floats, timbre: Floats) -> Floats:
        with self.timings.stage("text encoder"):
            text = np.repeat(self.text_encoder(ids), frames, axis=0)
        with self.timings.stage("decoder"):
            return self.decoder(text, curves, timbre)

    def _spectrum(self, curves: Floats, silence: Silence) -> Floats:
        with self.timings.stage("harmonic source"):
            return self.source.spectrum(silence.shortened(self.source.waveform(curves[:, 0])))

    def _generate(self, x: Floats, spectrum: Floats, timbre: Floats, silence: Silence) -> Floats | None:
        x = silence.shortened(x)
        for number, generator in enumerate(self.stages, 1):
            with self.timings.stage(f"generator {number}"):
                x = generator(x, spectrum, timbre, silence)
        with self.timings.stage("inverse stft"):
            return silence.restored(self.inverse_stft(x))
