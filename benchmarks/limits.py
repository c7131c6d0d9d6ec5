"""The least time that a call could take: each layer's products at the CPU's peak, or its weights at the read rate.

Attention, transforms, norms and all else count for nothing, so no program reaches it.
"""

import time
from unittest import mock

from corevoice.eval.machine import memory_read_rate
from corevoice.kernels import Engine
from corevoice.nn.parts import Linear

_TILE_POINTS = {"winograd8": 8, "winograd8_lean": 8, "fft16": 18, "fft32": 34}
_TILE_PRODUCTS = {"winograd8": 8, "winograd8_lean": 8, "fft16": 25, "fft32": 49}


def byte_peak(engine):
    """Multiplications and additions of bytes in a second, in registers. int16 is taken as half that, fp32 a quarter."""
    rates = []
    for _ in range(9):
        start = time.perf_counter()
        operations = engine.multiply_in_registers(5_000_000)
        rates.append(operations / (time.perf_counter() - start))
    return max(rates)


def layers_of(call):
    """For each layer that `call` runs: its operations times the bytes of a number, and the bytes of its weights."""
    found = []
    conv, linear = Engine.conv, Linear.__call__

    def counted_conv(engine, x, packed, *arguments, **options):
        out = conv(engine, x, packed, *arguments, **options)
        products = packed.taps
        if packed.method != "direct":
            products = _TILE_PRODUCTS[packed.method] / (_TILE_POINTS[packed.method] + 1 - packed.taps)
        width = 4 if packed.steps is None else 2 if packed.column_sums is None else 1
        found.append((2 * out.size * x.shape[1] * products * width, packed.weights.nbytes))
        return out

    def counted_linear(layer, x, residual=None):
        outputs = sum(len(matrix.outputs) for matrix in layer.matrices)
        width = {"fp32": 4, "bf16": 2}.get(layer.storage, 1)
        found.append((2 * x.size * outputs * width, layer.panels.nbytes))
        return linear(layer, x, residual)

    with mock.patch.object(Engine, "conv", counted_conv), mock.patch.object(Linear, "__call__", counted_linear):
        call()
    return found


class Limits:
    def __init__(self, engine):
        self.peak = byte_peak(engine)
        self.read_rate = memory_read_rate(engine)
        print(f"{engine.instruction_set}: {self.peak / 1e9:.0f} Gop/s of bytes, {self.read_rate / 1e9:.0f} GB/s\n")

    def least_seconds(self, call):
        return sum(max(work / self.peak, weights / self.read_rate) for work, weights in layers_of(call))
