"""The kernels, bound to an instruction set and a pool of threads."""

import numbers
from typing import NamedTuple

from corevoice._errors import InputError
from corevoice.kernels import _native
from corevoice.kernels.arrays import Floats, empty
from corevoice.kernels.cpu import chosen_instruction_set, usable_threads
from corevoice.kernels.packing import PackedConv

MAX_THREADS = 256


class Intake(NamedTuple):
    """What a convolution does to its input first: x * scale + shift, then snake if given, else leaky ReLU."""

    scale: Floats | None = None
    shift: Floats | None = None
    snake_alpha: Floats | None = None
    leak: float = 1.0


UNCHANGED = Intake()


class Engine:
    """Results are the same to the bit for any number of threads."""

    def __init__(self, threads: int | None = None, instruction_set: str | None = None) -> None:
        if threads is not None and not (isinstance(threads, numbers.Integral) and 1 <= threads <= MAX_THREADS):
            raise InputError(f"Threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}.")
        self.threads = usable_threads() if threads is None else int(threads)
        self.instruction_set = instruction_set or chosen_instruction_set()
        self._native = _native.Engine(self.instruction_set, self.threads)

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
    ) -> Floats:
        """gain * (GELU?(conv(intake(x))) + residual), stored in `out` or, with `accumulate`, added to it.

        `pad` zeros come before the input, by default enough to centre the kernel, and as many follow as
        `out`'s length needs. `moments`, [2, channels], receives the result's mean and variance.
        `out` may be `residual`, but not `x`.
        """
        if out is None:
            if accumulate:
                raise ValueError("there is no output to accumulate into")
            out = empty(len(x), len(conv.bias))
        if pad is None:
            pad = (conv.taps - 1) * dilation // 2
        self._native.convolve(
            x, conv.weights, conv.bias, out, conv.method, conv.taps, dilation, pad,
            *intake, gelu, residual, gain, accumulate, moments,
        )  # fmt: skip
        return out

    def lstm(self, gates: Floats, recurrent: Floats) -> Floats:
        """Both directions of an LSTM, from its projected inputs [rows, 2 * 4 * hidden] to [rows, 2 * hidden]."""
        out = empty(len(gates), gates.shape[1] // 4)
        self._native.lstm(gates, recurrent, out)
        return out

    def attention(self, qkv: Floats, heads: int) -> Floats:
        """Unmasked self-attention, from [rows, 3 * channels] to [rows, channels]."""
        out = empty(len(qkv), qkv.shape[1] // 3)
        self._native.attend(qkv, heads, out)
        return out

    def layer_norm(self, x: Floats, scale: Floats, shift: Floats, epsilon: float) -> Floats:
        out = empty(*x.shape)
        self._native.layer_norm(x, scale, shift, epsilon, out)
        return out
