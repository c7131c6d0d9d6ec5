"""What each kernel computes, in plain NumPy and double precision, on weights as checkpoints hold them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels.engine import UNCHANGED, Intake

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
    if (alpha := intake.snake_alpha) is not None:
        x = x + np.sin(alpha * x) ** 2 / np.where(alpha == 0, 1, alpha)
    else:
        x = np.where(x < 0, intake.leak * x, x)
    reach, rows = (weight.shape[2] - 1) * dilation, rows or len(x)
    x = np.pad(x, [(reach // 2 if pad is None else pad, rows + reach), (0, 0)])
    y: Array = bias + sum(x[tap * dilation :][:rows] @ weight[:, :, tap].T for tap in range(weight.shape[2]))
    if gelu:
        y = 0.5 * y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
    return gain * (y if residual is None else y + residual)


def lstm(gates: Array, recurrent: Array) -> Array:
    rows, hidden = len(gates), recurrent.shape[2]
    out = np.zeros((rows, 2, hidden))
    for direction, order in enumerate([range(rows), range(rows)[::-1]]):
        state, cell = np.zeros(hidden), np.zeros(hidden)
        for row in order:
            summed = (gates[row].reshape(2, -1)[direction] + recurrent[direction] @ state).reshape(4, hidden)
            admit, emit, keep = (1 + np.tanh(summed[:3] / 2)) / 2
            cell = keep * cell + admit * np.tanh(summed[3])
            out[row, direction] = state = emit * np.tanh(cell)
    return out.reshape(rows, -1)


def attention(qkv: Array, heads: int) -> Array:
    query, key, value = qkv.astype(np.float64).reshape(len(qkv), 3, heads, -1).transpose(1, 2, 0, 3)
    scores = query @ key.transpose(0, 2, 1) / np.sqrt(query.shape[-1])
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed: Array = weights / weights.sum(axis=-1, keepdims=True) @ value
    return mixed.transpose(1, 0, 2).reshape(len(qkv), -1)


def layer_norm(x: Array, scale: Array, shift: Array, epsilon: float) -> Array:
    x = x.astype(np.float64)
    normal: Array = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + epsilon)
    return normal * scale + shift
