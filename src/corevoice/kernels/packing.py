"""Rearranges a checkpoint's weights into the layout that native/kernels.h describes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels.arrays import PANEL, Floats, empty, pad_axis
from corevoice.kernels.tiles import FFT_SIZES, weight_transform

LAYOUT_VERSION = 3  # raise it when the layout or a transform changes, so that prepared weights are made again
_SLAB = 256
_LEAN_SLAB = 128
_LONGEST_COLUMN = 32000  # native/target/int16.h says why
_INT8_SLAB = 128  # channels
_LONGEST_SLAB_HALF = 177  # native/target/int8.h says why
_TINY = 1e-30  # smaller weights become zero: they would make denormal products, which are slow


@dataclass(frozen=True)
class PackedConv:
    weights: Floats  # [products, channels in * channels out]
    bias: Floats  # [channels out]
    method: str
    taps: int
    steps: Floats | None = None  # [products, channels out]: a unit's worth, if each float's bits are integers
    column_sums: NDArray[np.uint32] | None = None  # [products, slabs * channels out], if those are int8


def best_method(taps: int, channels_in: int, channels_out: int) -> str:
    """`benchmarks/convolution.py` measures the choices."""
    if taps == 1 or taps > 16 or channels_in < 32:
        return "direct"
    # Wide layers run at a low frame rate, where reading the weights takes as long as using them.
    weights = channels_in * channels_out
    if taps <= 3:
        return "winograd8_lean" if weights > 256 * 256 else "winograd8"
    if taps <= 5 and weights >= 256 * 256:
        return "winograd8"
    # At 256 channels and 7 taps, fft16 is up to 8 % slower than fft32 but has half the weights.
    return "fft16" if taps <= 5 or (taps <= 7 and weights >= 256 * 256) else "fft32"


def _pack_matrix(matrix: NDArray[Any], slab: int = _SLAB) -> NDArray[Any]:
    """[inputs, outputs], both multiples of 16, to one flat matrix."""
    slabs = [matrix[first : first + slab] for first in range(0, len(matrix), slab)]
    return np.concatenate([rows.reshape(len(rows), -1, PANEL).transpose(1, 0, 2).ravel() for rows in slabs])


def pack_conv(weight: Floats, bias: Floats | None, method: str | None = None) -> PackedConv:
    """`weight` is [channels out, channels in, taps], as in PyTorch and ONNX."""
    weight = pad_axis(pad_axis(weight, 0), 1)
    channels_out, channels_in, taps = weight.shape
    method = method or best_method(taps, channels_in, channels_out)
    padded_bias = np.zeros(channels_out, np.float32) if bias is None else pad_axis(bias)
    if method == "winograd8_lean":
        return PackedConv(_interleaved_taps(weight), padded_bias, method, taps)
    by_tap = np.stack([_pack_matrix(weight[:, :, tap].T) for tap in range(taps)]).astype(np.float64)
    transform = weight_transform(method, taps)
    packed = empty(len(transform), channels_in * channels_out)
    for product, mix in zip(packed, transform, strict=True):
        product[:] = np.einsum("t,tw->w", mix, by_tap)
        product[np.abs(product) < _TINY] = 0
    return PackedConv(packed, padded_bias, method, taps)


def _interleaved_taps(weight: Floats) -> Floats:
    channels_out, channels_in, taps = weight.shape
    panels = np.where(np.abs(weight) < _TINY, 0, weight).reshape(-1, PANEL, channels_in, taps).transpose(0, 2, 3, 1)
    packed = empty(taps, channels_in * channels_out)
    slabs = [panels[:, first : first + _LEAN_SLAB].ravel() for first in range(0, channels_in, _LEAN_SLAB)]
    np.concatenate(slabs, out=packed.ravel())
    return packed


def in_int16(conv: PackedConv) -> PackedConv:
    """The same convolution with 16-bit integer products."""
    channels_out = len(conv.bias)
    if conv.method == "winograd8_lean":  # integers cannot be transformed as they are used
        return in_int16(pack_conv(_plain_taps(conv), conv.bias, "winograd8"))
    pairs = -(-conv.weights.shape[1] // (channels_out * 2 * PANEL))
    packed = empty(len(conv.weights), pairs * PANEL * channels_out)
    steps = empty(len(conv.weights), channels_out)
    for flat, words, step in zip(conv.weights, packed, steps, strict=True):
        matrix = _unpack_matrix(flat, channels_out)
        length = np.sqrt(np.square(matrix, dtype=np.float64).sum(axis=0))
        step[:] = np.where(length < 1e-15, 0, length / _LONGEST_COLUMN)
        units = np.zeros((pairs * 2 * PANEL, channels_out), np.int16)
        with np.errstate(invalid="ignore"):  # a NaN stays in its column's step
            units[: len(matrix)] = np.rint(matrix / np.where(step == 0, 1, step))
        paired = np.ascontiguousarray(units.reshape(pairs, 2, PANEL, channels_out).transpose(0, 2, 3, 1))
        words.view(np.uint32)[:] = _pack_matrix(paired.view(np.uint32).reshape(-1, channels_out))
    return replace(conv, weights=packed, steps=steps)


def can_be_int8(conv: PackedConv) -> bool:
    """Winograd's transforms would magnify so coarse a rounding, where an FFT's do not."""
    return conv.method in FFT_SIZES and conv.weights.shape[1] // len(conv.bias) % _INT8_SLAB == 0


def in_int8(conv: PackedConv) -> PackedConv:
    """The same convolution with 8-bit integer products."""
    outputs = len(conv.bias)
    packed = empty(len(conv.weights), conv.weights.shape[1] // 4)
    steps = empty(len(conv.weights), outputs)
    column_sums = []
    for flat, words, step in zip(conv.weights, packed, steps, strict=True):
        # [slabs, panels of words, halves of a word, bytes of a half, words, outputs]
        values = _unpack_matrix(flat, outputs).reshape(-1, 2, 2, 2, PANEL, outputs)
        longest = np.sqrt(np.square(values, dtype=np.float64).sum(axis=(1, 3, 4))).max(axis=(0, 1))
        # x86 adds the two products of a half before it widens them, so the two weights together must fit a byte too.
        peak = np.maximum(np.abs(values).max(axis=3), np.abs(values.sum(axis=3))).max(axis=(0, 1, 2, 3))
        step[:] = np.where(longest < 1e-15, 0, np.maximum(longest / _LONGEST_SLAB_HALF, peak / 127))
        with np.errstate(invalid="ignore"):  # a NaN stays in its column's step
            units = np.rint(values / np.where(step == 0, 1, step)).astype(np.int8)
        by_word = np.ascontiguousarray(units.reshape(-1, 4, PANEL, outputs).transpose(0, 2, 3, 1))
        words.view(np.uint32)[:] = _pack_matrix(by_word.view(np.uint32).reshape(-1, outputs), _INT8_SLAB // 4)
        half_sums = units.sum(axis=(1, 3, 4), dtype=np.int16).transpose(0, 2, 1)
        column_sums.append(np.ascontiguousarray(half_sums).view(np.uint32).ravel())
    return replace(conv, weights=packed, steps=steps, column_sums=np.stack(column_sums))


def _unpack_matrix(flat: Floats, outputs: int) -> Floats:
    slabs = np.split(flat, range(_SLAB * outputs, len(flat), _SLAB * outputs))
    return np.vstack([s.reshape(outputs // PANEL, -1, PANEL).transpose(1, 0, 2).reshape(-1, outputs) for s in slabs])


def _plain_taps(conv: PackedConv) -> Floats:
    """Undoes `_interleaved_taps`."""
    flat = conv.weights.ravel()
    outputs = len(conv.bias)
    size = _LEAN_SLAB * outputs * conv.taps
    slabs = [s.reshape(outputs // PANEL, -1, conv.taps, PANEL) for s in np.split(flat, range(size, len(flat), size))]
    return np.concatenate(slabs, axis=1).transpose(0, 3, 1, 2).reshape(outputs, -1, conv.taps)


def pack_linear(weight: Floats, bias: Floats | None) -> PackedConv:
    """`weight` is [outputs, inputs]."""
    return pack_conv(weight[:, :, None], bias)


def polyphase(weight: Floats, stride: int) -> Floats:
    """Turns a transposed convolution's [in, out, size] into an ordinary one's [stride * out, in, taps].

    Each row of that convolution, padded fully on both sides, holds `stride` rows of the transposed one.
    """
    channels_in, channels_out, size = weight.shape
    phases = np.pad(weight, [(0, 0), (0, 0), (0, -size % stride)]).reshape(channels_in, channels_out, -1, stride)
    return phases[:, :, ::-1].transpose(3, 1, 0, 2).reshape(stride * channels_out, channels_in, -1)


def pack_recurrent(weight: Floats) -> Floats:
    """An LSTM's recurrent weights, [directions, 4 * hidden, hidden] with gates in ONNX's order."""
    hidden = weight.shape[2]
    packed = empty(len(weight), 4 * hidden * hidden)
    packed[:] = weight.reshape(len(weight), -1, PANEL, hidden).transpose(0, 1, 3, 2).reshape(packed.shape)
    return packed
