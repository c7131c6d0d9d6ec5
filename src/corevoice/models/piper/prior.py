"""VITS up to its prior (Kim et al., 2021): the text encoder, and the stochastic duration predictor run in reverse.

    ids -> text encoder -> each id's mean and deviation
                        -> duration predictor, from noise -> each id's frames

Arrays are [ids, channels]. All of it stays in fp32, since a duration is rounded up to whole frames.
"""

import itertools

import numpy as np

from corevoice.kernels import Engine, Floats, Intake, Norm
from corevoice.nn.vocoder import shifted
from corevoice.nn.weights import Weights

_SPLINE_BINS = 10
_SPLINE_BOUND = 5.0  # beyond which the spline is the identity
_LEAST = 1e-3  # of a bin's width and height, as shares of the whole, and of a slope
_RELU = Intake(leak=0)


def _layer_norm(weights: Weights, name: str) -> Norm:
    scale, shift = weights.array(name)
    return Norm(scale, shift, 1e-5, centred=True)


def _numbered(weights: Weights, conv: str) -> list[Weights]:
    """The parts 0, 1 and so on, as far as they have that convolution."""
    parts = (weights / str(index) for index in itertools.count())
    return list(itertools.takewhile(lambda part: part.has_conv(conv), parts))


class _EncoderLayer:
    def __init__(self, engine: Engine, weights: Weights) -> None:
        self._engine = engine
        self._qkv, self._out, self._up, self._down = map(weights.conv, ("qkv", "out", "up", "down"))
        self._near_keys, self._near_values = weights.array("near")  # each [distances, heads, width]
        self._norms = [_layer_norm(weights, name) for name in ("attention_norm", "output_norm")]

    def __call__(self, x: Floats) -> Floats:
        engine = self._engine
        mixed = engine.attend_near(engine.conv(x, self._qkv), self._near_keys, self._near_values)
        x = engine.normalise(engine.conv(mixed, self._out, residual=x), self._norms[0])
        hidden = engine.conv(x, self._up)
        return engine.normalise(engine.conv(hidden, self._down, _RELU, residual=x), self._norms[1])


class TextEncoder:
    def __init__(self, engine: Engine, weights: Weights) -> None:
        self._engine = engine
        self._symbols = weights.array("symbols")
        self._layers = [_EncoderLayer(engine, part) for part in _numbered(weights, "qkv")]
        self._projection = weights.conv("projection")

    def __call__(self, ids: np.ndarray) -> Floats:
        x = self._symbols[ids] * np.float32(np.sqrt(self._symbols.shape[1]))
        for layer in self._layers:
            x = layer(x)
        return x

    def distribution(self, encoded: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation."""
        mean, log_deviation = np.hsplit(self._engine.conv(encoded, self._projection), 2)
        return mean, np.exp(log_deviation)


class _SeparableLayer:
    """A dilated depthwise convolution of three taps and a pointwise one, each followed by a norm and GELU."""

    def __init__(self, engine: Engine, weights: Weights, dilation: int) -> None:
        self._engine = engine
        self._dilation = dilation
        self._depthwise = weights.array("depthwise")  # [3 taps and a bias, channels]
        self._pointwise = weights.conv("pointwise")
        self._norms = [_layer_norm(weights, name) for name in ("depthwise_norm", "pointwise_norm")]

    def __call__(self, x: Floats) -> Floats:
        engine = self._engine
        before, centre, after, bias = self._depthwise
        y = x * centre + bias
        y[self._dilation :] += x[: -self._dilation] * before
        y[: -self._dilation] += x[self._dilation :] * after
        y = engine.conv(engine.normalise(y, self._norms[0], gelu=True), self._pointwise)
        return x + engine.normalise(y, self._norms[1], gelu=True)


class _SeparableStack:
    """With the pointwise convolution that ends it."""

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self._engine = engine
        parts = _numbered(weights, "pointwise")
        self._layers = [_SeparableLayer(engine, part, dilation=3**depth) for depth, part in enumerate(parts)]
        self._projection = weights.conv("projection")

    def __call__(self, x: Floats) -> Floats:
        for layer in self._layers:
            x = layer(x)
        return self._engine.conv(x, self._projection)


class DurationPredictor:
    """A flow over two channels, of which the first ends as the logarithm of the duration."""

    def __init__(self, engine: Engine, weights: Weights) -> None:
        self._engine = engine
        self._pre = weights.conv("pre")
        self._speaker = weights.conv("speaker") if weights.has_conv("speaker") else None
        self._conditioning = _SeparableStack(engine, weights / "conditioning")
        couplings = _numbered(weights / "flow", "projection")
        self._couplings = [(part.array("pre"), _SeparableStack(engine, part)) for part in couplings]
        self._offset, self._gain = weights.array("affine")[:, 0]

    def __call__(self, encoded: Floats, speaker: Floats | None, noise: Floats) -> Floats:
        """Frames, before rounding. `noise` is [2, ids]."""
        pre = self._pre
        if self._speaker and speaker is not None:
            pre = shifted(pre, self._engine.conv(speaker, self._speaker)[0])
        condition = self._conditioning(self._engine.conv(encoded, pre))
        steered, steering = noise
        for (weight, bias), stack in self._couplings:
            shape = stack(steering[:, None] * weight + bias + condition)
            moved = _inverse_spline(steered, shape[:, : 3 * _SPLINE_BINS - 1], scale=len(weight) ** -0.5)
            steered, steering = steering, moved  # the channels swap after each coupling
        return np.exp((steering - self._offset) * self._gain)


def _knots(logits: Floats) -> Floats:
    """[ids, bins] to [ids, bins + 1]: where the bins begin and end."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares = _LEAST + (1 - _LEAST * _SPLINE_BINS) * shares / shares.sum(axis=1, keepdims=True)
    knots = np.full((len(logits), _SPLINE_BINS + 1), _SPLINE_BOUND, np.float32)
    knots[:, 0] = -_SPLINE_BOUND
    knots[:, 1:-1] = 2 * _SPLINE_BOUND * shares[:, :-1].cumsum(axis=1) - _SPLINE_BOUND
    return knots


def _inverse_spline(y: Floats, shape: Floats, scale: float) -> Floats:
    """Of a rational-quadratic spline (Durkan et al., 2019). `shape` has its widths, heights and inner slopes."""
    width_logits, height_logits, inner = np.hsplit(shape, [_SPLINE_BINS, 2 * _SPLINE_BINS])
    x_knots = _knots(width_logits * scale)
    y_knots = _knots(height_logits * scale)
    slopes = np.ones_like(x_knots)
    slopes[:, 1:-1] = _LEAST + np.logaddexp(0, inner)

    inside = y.clip(-_SPLINE_BOUND, _SPLINE_BOUND)
    rows = np.arange(len(y))
    bins = (inside[:, None] >= y_knots[:, 1:-1]).sum(axis=1)
    left, right = (rows, bins), (rows, bins + 1)
    width = x_knots[right] - x_knots[left]
    height = y_knots[right] - y_knots[left]
    mean_slope = height / width
    rise = inside - y_knots[left]
    bend = rise * (slopes[left] + slopes[right] - 2 * mean_slope)
    a = height * (mean_slope - slopes[left]) + bend
    b = height * slopes[left] - bend
    c = -mean_slope * rise
    root = 2 * c / (-b - np.sqrt(np.maximum(b * b - 4 * a * c, 0)))
    return np.where(y == inside, x_knots[left] + root * width, y)
