"""The kernels, bound to an instruction set and a pool of threads."""

import numbers
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from corevoice.errors import InputError
from corevoice.kernels._native import Layer, Norm
from corevoice.kernels.arrays import Floats, empty
from corevoice.kernels.cpu import chosen_instruction_set, usable_threads
from corevoice.kernels.kv_cache import KVCache
from corevoice.kernels.lanes import Lanes, Result
from corevoice.kernels.packing import PackedConv
from corevoice.kernels.panels import Bytes, Format, pack_panels

MAX_THREADS = 256


class Intake(NamedTuple):
    """What a convolution does to its input first: x * scale + shift, then snake if given, else leaky ReLU."""

    scale: Floats | None = None
    shift: Floats | None = None
    snake_alpha: Floats | None = None
    leak: float = 1.0


class Turn(NamedTuple):
    """What attention does to each query and new key first: a norm over its head, then a rotation."""

    query_norm: Norm | None = None
    key_norm: Norm | None = None
    rotation: Floats | None = None  # [rows, 2 * pairs]: the cosines, then the sines
    adjacent_pairs: bool = False  # element 2i turns with 2i + 1, rather than i with i + pairs


UNCHANGED = Intake()
UNTURNED = Turn()


class Engine:
    """Results are the same to the bit for any number of threads."""

    def __init__(self, threads: int | None = None, instruction_set: str | None = None) -> None:
        if threads is not None and not (isinstance(threads, numbers.Integral) and 1 <= threads <= MAX_THREADS):
            raise InputError(f"Threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}.")
        self.threads = usable_threads() if threads is None else int(threads)
        self.instruction_set = instruction_set or chosen_instruction_set()
        self._lanes = Lanes(self.instruction_set, self.threads)
        self._pool = self._lanes.pool

    def side_by_side(self, tasks: Sequence[Callable[[], Result]], most_lanes: int = MAX_THREADS) -> list[Result]:
        """The result of each task. They start in order, the first on the calling thread, and share the threads."""
        return self._lanes.run(tasks, most_lanes)

    @property
    def gains_by_int16(self) -> bool:
        """Whether int16 takes fewer instructions than fp32 here. It does not on NEON, or on AVX-512 without VNNI."""
        return self.instruction_set.startswith(("avx2", "avx512+vnni", "portable+ssse3"))

    def conv(
        self,
        x: Floats,
        conv: PackedConv,
        intake: Intake = UNCHANGED,
        *,
        dilation: int = 1,
        pad: int | None = None,
        gelu: bool = False,
        residual: Floats | None = None,
        gain: float = 1.0,
        accumulate: bool = False,
        out: Floats | None = None,
        moments: Floats | None = None,
        repeats: np.ndarray | None = None,
    ) -> Floats:
        """gain * (GELU?(conv(intake(x))) + residual), stored in `out` or, with `accumulate`, added to it.

        `pad` zeros come before the input, by default enough to centre the kernel, and as many follow as
        `out`'s length needs. `moments`, [2, channels], receives the result's mean and variance. Each row of
        `repeats` has a first row, an end row, and how many more times those count in the moments.
        `out` may be `residual`, but not `x`.
        """
        if out is None:
            if accumulate:
                raise ValueError("there is no output to accumulate into")
            out = empty(len(x), len(conv.bias))
        if pad is None:
            pad = (conv.taps - 1) * dilation // 2
        self._pool().convolve(
            x, conv.weights, conv.steps, conv.column_sums, conv.bias, out, conv.method, conv.taps, dilation, pad,
            *intake, gelu, residual, gain, accumulate, moments, repeats,
        )  # fmt: skip
        return out

    def lstm(self, gates: Floats, recurrent: Floats, state: Floats | None = None) -> Floats:
        """An LSTM in one direction or two, from its projected inputs [rows, directions * 4 * hidden].

        `state`, [directions, 2 * hidden], carries the output and the cell from one call to the next.
        """
        out = empty(len(gates), gates.shape[1] // 4)
        if state is None:
            state = np.zeros((len(recurrent), 2 * out.shape[1] // len(recurrent)), np.float32)
        self._pool().lstm(gates, recurrent, state, out)
        return out

    def pack(self, weight: Floats, format: Format) -> Bytes:
        """The weights of a `Layer`, from [outputs, inputs]."""
        return pack_panels(self._pool(), weight, format)

    def linear(self, layer: Layer, x: Floats, out: Floats, column: int = 0, residual: Floats | None = None) -> Floats:
        """activation(norm(x) · weights + bias) + residual, into `out` from `column` on. `out` may be `residual`.

        The rows of `x` may lie anywhere and overlap. A row's result does not depend on the other rows.
        """
        self._pool().linear(layer, x, out, column, residual)
        return out

    def attend(
        self,
        cache: KVCache,
        x: Floats,
        heads: int,
        reach: int = 0,
        turn: Turn = UNTURNED,
        out: Floats | None = None,
        probabilities: Floats | None = None,
    ) -> Floats:
        """Each row of `x` holds `heads` queries and then, optionally, keys and values that join the cache first.

        A row sees itself and `reach - 1` positions before it, or with a reach of 0 the whole cache. With no heads this
        only fills the cache. `probabilities`, [heads, rows, positions], receives what each query attended to.
        """
        rows, channels = x.shape
        added = rows if channels > heads * cache.width else 0
        if cache.length + added > cache.capacity:
            cache.make_room(added, reach)
        if out is None:
            out = np.empty((rows, heads * cache.width), np.float32)
        self._pool().attend_cached(cache.native, cache.length, x, heads, reach, *turn, out, probabilities)
        cache.length += added
        return out

    def attention(self, qkv: Floats, heads: int) -> Floats:
        """Unmasked self-attention, from [rows, 3 * channels] to [rows, channels]."""
        cache = KVCache(heads, qkv.shape[1] // (3 * heads), len(qkv))
        return self.attend(cache, qkv, heads, out=empty(len(qkv), qkv.shape[1] // 3))

    def attend_relative(
        self, qkv: Floats, positions: Floats, content_bias: Floats, position_bias: Floats, out: Floats | None = None
    ) -> Floats:
        """Unmasked self-attention with Transformer-XL's relative positions. The biases are [heads, width].

        `positions`, [2 * rows - 1, channels], has a key for each distance, from rows - 1 down to 1 - rows.
        """
        if out is None:
            out = empty(len(qkv), content_bias.size)
        self._pool().attend_relative(qkv, positions, None, content_bias, position_bias, out)
        return out

    def attend_near(self, qkv: Floats, near_keys: Floats, near_values: Floats) -> Floats:
        """Unmasked self-attention in which nearby rows have a key and a value for their distance added, as in VITS.

        Both tables are [an odd number of distances, heads, width], from the furthest row before to the furthest after.
        """
        no_bias = np.zeros(near_keys.shape[1:], np.float32)
        out = empty(len(qkv), no_bias.size)
        keys, values = (table.reshape(len(table), -1) for table in (near_keys, near_values))
        self._pool().attend_relative(qkv, keys, values, no_bias, no_bias, out)
        return out

    def depthwise(
        self, x: Floats, taps: Floats, bias: Floats, stride: int = 1, silu: bool = False, out: Floats | None = None
    ) -> Floats:
        """Convolves each channel of [rows, columns, channels] by itself. `taps` has the same axes, and is centred."""
        if out is None:
            rows, columns, channels = x[::stride, ::stride].shape
            out = empty(rows * columns, channels).reshape(rows, columns, channels)
        self._pool().depthwise(x, taps, bias, stride, silu, out)
        return out

    def stem(self, x: Floats, first: Floats, first_bias: Floats, second: Floats, second_bias: Floats) -> Floats:
        """From [rows, columns] to a quarter of each, with channels: a convolution, ReLU, and a depthwise one.

        Both are 3 x 3 with a stride of 2, and their taps are [9, a multiple of 16 channels].
        """
        rows, columns = x[::4, ::4].shape
        out = empty(rows * columns, len(first_bias)).reshape(rows, columns, -1)
        self._pool().stem(x, first, first_bias, second, second_bias, out)
        return out

    def normalise(self, x: Floats, norm: Norm, out: Floats | None = None, gelu: bool = False) -> Floats:
        """The norm, and then GELU if asked for. `out` may be `x`."""
        if out is None:
            out = empty(*x.shape)
        self._pool().normalise(norm, x, gelu, out)
        return out

    def layer_norm(self, x: Floats, scale: Floats, shift: Floats, epsilon: float) -> Floats:
        return self.normalise(x, Norm(scale, shift, epsilon, centred=True))

    def sweep(self, data: Bytes) -> int:
        """Sums `data` as 32-bit words, as fast as these threads can read it."""
        return self._pool().sweep(data)

    def multiply_in_registers(self, rounds: int) -> float:
        """Multiplies bytes as fast as these threads can, and returns the number of multiplications and additions."""
        return self._pool().peak(rounds)
