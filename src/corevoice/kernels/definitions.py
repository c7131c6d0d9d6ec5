"""What each kernel computes, in plain NumPy and double precision, on weights as checkpoints hold them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels._native import LEVELS
from corevoice.kernels.engine import UNCHANGED, Intake
from corevoice.kernels.panels import (
    BLOCK,
    GATED,
    LINEAR_PANEL,
    Activation,
    Bytes,
    Format,
    from_bf16,
    panel_bytes,
    to_bf16,
    to_multiple,
)

Array = NDArray[Any]


def conv(
    x: Array,
    weight: Array,
    bias: Array,
    intake: Intake = UNCHANGED,
    *,
    dilation: int = 1,
    pad: int | None = None,
    rows: int | None = None,
    gelu: bool = False,
    residual: Array | None = None,
    gain: float = 1.0,
) -> Array:
    x = x.astype(np.float64) * (1 if intake.scale is None else intake.scale)
    x = x + (0 if intake.shift is None else intake.shift)
    alpha = intake.snake_alpha
    if alpha is not None:
        x = x + np.sin(alpha * x) ** 2 / np.where(alpha == 0, 1, alpha)
    else:
        x = np.where(x < 0, intake.leak * x, x)
    reach = (weight.shape[2] - 1) * dilation
    rows = rows or len(x)
    x = np.pad(x, [(reach // 2 if pad is None else pad, rows + reach), (0, 0)])
    y: Array = bias + sum(x[tap * dilation :][:rows] @ weight[:, :, tap].T for tap in range(weight.shape[2]))
    if gelu:
        y = 0.5 * y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
    return gain * (y if residual is None else y + residual)


def round_to_int16(values: Array, axis: int) -> Array:
    """Each vector along `axis` as int16 products see it. The tiled methods round so after their transforms."""
    step = np.sqrt(np.square(values, dtype=np.float64).sum(axis=axis, keepdims=True) + 1e-30) / 32000
    return np.rint(values / step) * step


def lstm(gates: Array, recurrent: Array) -> Array:
    rows = len(gates)
    directions = len(recurrent)
    hidden = recurrent.shape[2]
    out = np.zeros((rows, directions, hidden))
    for direction, order in enumerate([range(rows), range(rows)[::-1]][:directions]):
        state = np.zeros(hidden)
        cell = np.zeros(hidden)
        for row in order:
            summed = (gates[row].reshape(directions, -1)[direction] + recurrent[direction] @ state).reshape(4, hidden)
            admit, emit, keep = _sigmoid(summed[:3])
            cell = keep * cell + admit * np.tanh(summed[3])
            out[row, direction] = state = emit * np.tanh(cell)
    return out.reshape(rows, -1)


def normalise(x: Array, scale: Array, shift: Array | None, epsilon: float, centred: bool) -> Array:
    x = x.astype(np.float64)
    if centred:
        x = x - x.mean(axis=-1, keepdims=True)
    normal: Array = x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + epsilon)
    return normal * scale + (0 if shift is None else shift)


def unpack(packed: Bytes, format: Format) -> Array:
    """The [outputs, inputs] matrix that panels stand for, both filled up to whole panels and blocks."""
    panels = len(packed)
    if format == "int7":
        return _unpack_int7(packed)
    if format in ("fp32", "fp16"):
        values = packed.view(np.float32 if format == "fp32" else np.float16).reshape(panels, -1, LINEAR_PANEL, 1)
    elif format in ("bf16", "bf16_products"):
        values = from_bf16(packed.view(np.uint16)).reshape(panels, -1, LINEAR_PANEL, 2)
    else:
        blocks = packed.shape[1] // panel_bytes(BLOCK, format)
        scales, codes = np.split(packed, [2 * LINEAR_PANEL * blocks], axis=1)
        codes = codes.reshape(panels, blocks, -1, LINEAR_PANEL, 4).astype(np.int64)
        integers = codes - 128 if format == "int8" else np.take(LEVELS, np.stack([codes & 15, codes >> 4], axis=3))
        in_order = (
            integers.reshape(panels, blocks, 8, LINEAR_PANEL, 4)
            .transpose(0, 1, 3, 4, 2)
            .reshape(panels, blocks, LINEAR_PANEL, -1)
        )
        values = in_order * from_bf16(scales.copy().view(np.uint16)).reshape(panels, blocks, LINEAR_PANEL, 1)
    return values.transpose(0, 2, 1, 3).reshape(panels * LINEAR_PANEL, -1).astype(np.float64)


def round_inputs(x: Array, format: Format) -> Array:
    """Rows as a product with weights in `format` sees them. In int7, rounding spreads into the zeros that fill them."""
    if format == "bf16_products":
        return from_bf16(to_bf16(x.astype(np.float32)))
    if format == "int7":
        return _round_int7(x)
    if format not in ("int8", "int4"):
        return x
    pairs = to_multiple(x.astype(np.float64), 1, BLOCK).reshape(len(x), -1, 2, 2, 8)  # block, half, partner, word
    peak = np.maximum(abs(pairs).max(axis=(2, 3, 4)), abs(pairs.sum(axis=3)).max(axis=(2, 3)))
    length = np.sqrt((pairs**2).sum(axis=(3, 4))).max(axis=2)
    scale = np.maximum(np.maximum(peak / 127, length / 179), 1e-18)[..., None, None, None]
    return (np.round(pairs / scale) * scale).reshape(len(x), -1)[:, : x.shape[1]]


def _rotation(size: int) -> tuple[Array, Array]:
    """int7's: the signs, and the Hadamard matrix that then mixes runs of 16 inputs, as many as a power of 2 allows."""
    signs = []
    state = 1
    for _ in range(1024):
        state = (state * 1664525 + 1013904223) % 2**32
        signs.append(-1 if state >= 2**31 else 1)
    hadamard = np.ones((1, 1))
    while size % (32 * len(hadamard)) == 0:
        hadamard = np.block([[hadamard, hadamard], [hadamard, -hadamard]])
    return np.resize(signs, size), hadamard


def _mixed(x: Array, hadamard: Array) -> Array:
    return (hadamard @ x.reshape(len(x), -1, len(hadamard), 16)).reshape(x.shape)


def _round_int7(x: Array) -> Array:
    padded = to_multiple(x.astype(np.float64), 1, 128)
    signs, hadamard = _rotation(padded.shape[1])
    rotated = _mixed(padded * signs, hadamard)
    halves = rotated.reshape(len(x), -1, 64)
    length = np.sqrt((halves**2).sum(axis=2)).max(axis=1)
    step = np.maximum(np.maximum(abs(rotated).max(axis=1) / 63, length / 177), 1e-18)[:, None]
    return _mixed(np.round(rotated / step) * step, hadamard) * signs / len(hadamard)


def _unpack_int7(packed: Bytes) -> Array:
    scales = packed[:, : 4 * LINEAR_PANEL].copy().view(np.float32).reshape(-1, 1)
    codes = packed[:, 4 * LINEAR_PANEL :].reshape(len(packed), -1, 32, LINEAR_PANEL, 4)
    rotated = codes.transpose(0, 3, 1, 4, 2).reshape(len(scales), -1) - 128.0
    signs, hadamard = _rotation(rotated.shape[1])
    return _mixed(rotated * scales, hadamard) * signs


def linear(x: Array, weight: Array, bias: Array, activation: Activation) -> Array:
    """With glu and swiglu, the first half of `weight` and `bias` makes the gates."""
    y: Array = x.astype(np.float64) @ weight.T + bias
    if activation in GATED:
        gates, values = np.split(y, 2, axis=1)
        return (_sigmoid(gates) if activation == "glu" else _silu(gates)) * values
    if activation == "gelu":
        return y * (1 + np.vectorize(math.erf)(y / math.sqrt(2))) / 2
    return {"none": y, "relu": np.maximum(y, 0), "tanh": np.tanh(y), "silu": _silu(y)}[activation]


def _sigmoid(x: Array) -> Array:
    return (1 + np.tanh(x / 2)) / 2


def _silu(x: Array) -> Array:
    return x * _sigmoid(x)


def _softmax(scores: Array) -> Array:
    weights: Array = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def depthwise(x: Array, taps: Array, bias: Array, stride: int = 1, silu: bool = False) -> Array:
    """`x` and `taps` are [rows, columns, channels]."""
    margins = [(size // 2, size // 2) for size in taps.shape[:2]]
    padded = np.pad(x.astype(np.float64), [*margins, (0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, taps.shape[:2], axis=(0, 1))[::stride, ::stride]
    y: Array = np.einsum("rkcij,ijc->rkc", patches, taps) + bias
    return _silu(y) if silu else y


def stem(x: Array, first: Array, first_bias: Array, second: Array, second_bias: Array) -> Array:
    copies = np.repeat(x[:, :, None], len(first_bias), axis=2)
    middle = np.maximum(depthwise(copies, first.reshape(3, 3, -1), first_bias, stride=2), 0)
    return depthwise(middle, second.reshape(3, 3, -1), second_bias, stride=2)


def rotate(x: Array, rotation: Array, adjacent_pairs: bool) -> Array:
    """`x` is [rows, heads, width]."""
    cosines, sines = np.split(rotation[:, None], 2, axis=2)
    pair = np.arange(cosines.shape[2])
    turned = x.astype(np.float64)
    first, second = (2 * pair, 2 * pair + 1) if adjacent_pairs else (pair, pair + len(pair))
    turned[..., first] = x[..., first] * cosines - x[..., second] * sines
    turned[..., second] = x[..., second] * cosines + x[..., first] * sines
    return turned


def attend(queries: Array, keys: Array, values: Array, reach: int = 0) -> tuple[Array, Array]:
    """The output and the probabilities, from [rows, heads, width] each. With a reach, the queries are the last rows."""
    keys = np.repeat(keys, queries.shape[1] // keys.shape[1], axis=1)
    values = np.repeat(values, queries.shape[1] // values.shape[1], axis=1)
    scores = queries.astype(np.float64).transpose(1, 0, 2) @ keys.transpose(1, 2, 0) / np.sqrt(queries.shape[2])
    if reach:
        behind = np.arange(len(keys) - len(queries), len(keys))[:, None] - np.arange(len(keys))
        scores[:, (behind < 0) | (behind >= reach)] = -np.inf
    weights = _softmax(scores)
    return (weights @ values.transpose(1, 0, 2)).transpose(1, 0, 2).reshape(len(queries), -1), weights


def attend_near(qkv: Array, near_keys: Array, near_values: Array) -> Array:
    rows = len(qkv)
    distances, heads, width = near_keys.shape
    queries, keys, values = qkv.astype(np.float64).reshape(rows, 3, heads, width).transpose(1, 0, 2, 3)
    query, key = np.indices((rows, rows))
    is_at = (key - query + distances // 2)[:, :, None] == np.arange(distances)  # [queries, keys, distances]
    keys = keys + np.einsum("qkd,dhw->qkhw", is_at, near_keys)
    values = values + np.einsum("qkd,dhw->qkhw", is_at, near_values)
    weights = _softmax(np.einsum("qhw,qkhw->qhk", queries, keys) / np.sqrt(width))
    mixed: Array = np.einsum("qhk,qkhw->qhw", weights, values)
    return mixed.reshape(rows, -1)


def attend_relative(qkv: Array, positions: Array, content_bias: Array, position_bias: Array) -> Array:
    rows = len(qkv)
    heads, width = content_bias.shape
    queries, keys, values = qkv.astype(np.float64).reshape(rows, 3, heads, width).transpose(1, 2, 0, 3)
    by_content = (queries + content_bias[:, None]) @ keys.transpose(0, 2, 1)
    by_position = (queries + position_bias[:, None]) @ positions.reshape(-1, heads, width).transpose(1, 2, 0)
    query, key = np.indices((rows, rows))
    scores = by_content + by_position[:, query, rows - 1 - (query - key)]
    mixed: Array = _softmax(scores / np.sqrt(width)) @ values
    return mixed.transpose(1, 0, 2).reshape(rows, -1)
