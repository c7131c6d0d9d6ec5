"""iSTFTNet: upsamples the features sixtyfold, mixing in the harmonic source, and ends in an inverse STFT."""

from typing import NamedTuple

import numpy as np

from corevoice.kernels import Engine, Floats, Intake, PackedConv, Workspace, padded
from corevoice.models.kokoro.blocks import adaptive_norm
from corevoice.models.kokoro.silence import Silence
from corevoice.nn.vocoder import Layer, ResidualBlock, Upsampler, convolve, mean_of_blocks, residual_block
from corevoice.nn.weights import Weights

RATE = 24000
HARMONICS = 9
FRAME = 20
HOP = 5
BINS = FRAME // 2 + 1
_STEP = 300  # samples for each value of the pitch curve
_VOICED_HZ = 10


class HarmonicSource:
    """Sines at the predicted pitch and its overtones, and their short-time spectrum."""

    def __init__(self, weights: Weights) -> None:
        self.mix = weights.array("mix")
        self.window = weights.array("window")

    def waveform(self, pitch: Floats) -> Floats:
        """Pitch in Hz [steps] to [300 * steps] samples.

        The phase is kept in fp32, as in the original. Its rounding noise is the floor of the upper bins,
        whose angles the generator reads.
        """
        steps = len(pitch)
        down = _fractions(steps, 1 / _STEP)
        up = _fractions(steps * _STEP, _STEP)
        up[: _STEP // 2] = up[-_STEP // 2 :] = 0.5
        mixed = np.zeros(steps * _STEP, np.float32)
        for harmonic, weight in enumerate(self.mix[:HARMONICS], 1):
            parts = 4 if harmonic == HARMONICS else 2
            cycles = pitch * harmonic / np.float32(RATE) % 1
            phase = np.cumsum(_between(cycles, cycles, down, parts)) * np.float32(2 * np.pi) * np.float32(_STEP)
            held = np.repeat(np.pad(phase, 1, "edge"), _STEP)[_STEP // 2 : -_STEP // 2]
            mixed += 0.1 * weight * np.sin(_between(held[:-_STEP], held[_STEP:], up, parts))
        is_voiced = np.repeat(pitch > _VOICED_HZ, _STEP)
        return np.tanh(np.where(is_voiced, mixed, np.float32(0)) + self.mix[HARMONICS])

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


def _fractions(count: int, scale: float) -> Floats:
    """How far each output of a linear resize by `scale` lies between its two inputs."""
    position = (np.arange(count, dtype=np.float32) + 0.5) / np.float32(scale) - 0.5
    return (position - np.floor(position)).astype(np.float32, copy=False)


def _between(earlier: Floats, later: Floats, fraction: Floats, parts: int) -> Floats:
    """Linear interpolation, with each side added in `parts` parts as ONNX Runtime's Resize adds it.

    A phase reaches 1e5 radians, where the order of rounding shows: in any other, the sources agree to only 51 dB.
    """
    first = earlier * ((1 - fraction) / parts)
    second = later * (fraction / parts)
    total = np.add(first, second, dtype=np.float32)
    for _ in range(parts - 1):
        total += first
        total += second
    return total


class StageShape(NamedTuple):
    channels: int
    stride: int
    source_stride: int
    source_taps: int
    mirrored_rows: int  # added in front, to match the STFT's extra frame


STAGES = (StageShape(256, 10, 6, 7, 0), StageShape(128, 6, 1, 11, 1))


class SnakeLayer(NamedTuple):
    norm: PackedConv
    alpha: Floats
    conv: PackedConv
    dilation: int

    @classmethod
    def read(cls, weights: Weights, dilation: int) -> "SnakeLayer":
        return cls(weights.conv("norm"), weights.array("alpha"), weights.conv("conv"), dilation)

    def in_style(self, engine: Engine, style: Floats) -> Layer:
        def snake(moments: Floats) -> Intake:
            return Intake(*adaptive_norm(engine, self.norm, style, moments), snake_alpha=self.alpha)

        return Layer(snake, self.conv, self.dilation)


class SnakeBlock:
    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.steps = [
            (SnakeLayer.read(weights / f"{step}.1", dilation), SnakeLayer.read(weights / f"{step}.2", 1))
            for step, dilation in enumerate((1, 3, 5))
        ]

    def in_style(self, style: Floats) -> ResidualBlock:
        return [[layer.in_style(self.engine, style) for layer in step] for step in self.steps]


class Stage:
    def __init__(self, engine: Engine, space: Workspace, weights: Weights, shape: StageShape) -> None:
        self.engine = engine
        self.space = space
        self.shape = shape
        self.up = Upsampler(weights.conv("up"), shape.stride)
        self.source = weights.conv("source")
        self.source_block = SnakeBlock(engine, weights / "source_block")
        self.blocks = [SnakeBlock(engine, weights / f"block{i}") for i in range(3)]

    def __call__(self, x: Floats, spectrum: Floats, style: Floats, silence: Silence) -> Floats:
        engine = self.engine
        space = self.space
        shape = self.shape
        rows = len(x) * shape.stride + shape.mirrored_rows
        x = self.up(engine, space, x, leak=0.1, first=shape.stride // 2 - shape.mirrored_rows, rows=rows)
        if shape.mirrored_rows:
            x[0] = x[2]
        stride = shape.source_stride
        if stride > 1:
            spectrum = np.pad(spectrum, [(stride // 2, stride // 2 - 1), (0, 0)]).reshape(rows + 1, -1)
        # The last stage's result has been upsampled by now, so its buffer is free.
        free = space.take("blocks.mean", *x.shape)
        source = convolve(engine, spectrum, self.source, Intake(), pad=0, out=free, repeats=silence.repeats(rows))
        mixed = residual_block(engine, space, self.source_block.in_style(style), source, x, 1, accumulate=True)
        return mean_of_blocks(engine, space, [block.in_style(style) for block in self.blocks], mixed)


class InverseStft:
    def __init__(self, engine: Engine, weights: Weights) -> None:
        self.engine = engine
        self.post = weights.conv("post")
        self.synthesis = weights.conv("synthesis")
        self.window_sum = weights.array("window_sum")

    def __call__(self, x: Floats) -> Floats:
        """[frames, 128] to [5 * (frames - 1)] samples."""
        bins = self.engine.conv(x, self.post, Intake(leak=0.01))
        # Copied out first: NumPy is several times faster on one long row than on many short ones.
        magnitude = np.exp(bins[:, :BINS].copy())
        angle = np.sin(bins[:, BINS : 2 * BINS].copy())
        bins[:, :BINS], bins[:, BINS : 2 * BINS] = magnitude * np.cos(angle), magnitude * np.sin(angle)
        samples = self.engine.conv(bins, self.synthesis, pad=1)[:-1, :HOP].ravel()
        # The published graph divides by the window's overlap only within the first frame.
        samples[: FRAME // 2] /= self.window_sum[FRAME // 2 :]
        return samples
