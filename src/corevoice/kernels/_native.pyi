import numpy as np
from numpy.typing import NDArray

from corevoice.kernels.arrays import Floats
from corevoice.kernels.panels import Activation, Bytes, Format

LEVELS: tuple[int, ...]

def targets() -> list[str]: ...
def padded_inputs(format: Format, inputs: int) -> int: ...
def panel_bytes(format: Format, inputs: int) -> int: ...

class Norm:
    def __init__(self, scale: Floats, shift: Floats | None, epsilon: float, centred: bool) -> None: ...

class Layer:
    def __init__(
        self,
        weights: Bytes,
        format: Format,
        inputs: int,
        outputs: int,
        bias: Floats | None,
        norm: Norm | None,
        activation: Activation,
    ) -> None: ...

class Cache:
    def __init__(
        self, keys: Bytes, values: Bytes, format: Format, width: int, capacity: int, log2_counts: Floats | None = None
    ) -> None: ...

class Engine:
    def __init__(self, target: str, threads: int) -> None: ...
    def convolve(
        self,
        x: Floats,
        weights: Floats,
        steps: Floats | None,
        column_sums: NDArray[np.uint32] | None,
        bias: Floats,
        out: Floats,
        method: str,
        taps: int,
        dilation: int,
        pad: int,
        scale: Floats | None,
        shift: Floats | None,
        snake_alpha: Floats | None,
        leak: float,
        gelu: bool,
        residual: Floats | None,
        gain: float,
        accumulate: bool,
        moments: Floats | None,
        repeats: NDArray[np.float64] | None,
    ) -> None: ...
    def lstm(self, gates: Floats, weights: Floats, state: Floats, out: Floats) -> None: ...
    def linear(self, layer: Layer, x: Floats, out: Floats, column: int, residual: Floats | None) -> None: ...
    def attend_cached(
        self,
        cache: Cache,
        length: int,
        x: Floats,
        heads: int,
        reach: int,
        query_norm: Norm | None,
        key_norm: Norm | None,
        rotation: Floats | None,
        adjacent_pairs: bool,
        out: Floats | None,
        probabilities: Floats | None,
    ) -> None: ...
    def attend_relative(
        self,
        qkv: Floats,
        positions: Floats,
        position_values: Floats | None,
        content_bias: Floats,
        position_bias: Floats,
        out: Floats,
    ) -> None: ...
    def depthwise(self, x: Floats, weights: Floats, bias: Floats, stride: int, silu: bool, out: Floats) -> None: ...
    def stem(
        self, x: Floats, first: Floats, first_bias: Floats, second: Floats, second_bias: Floats, out: Floats
    ) -> None: ...
    def normalise(self, norm: Norm, x: Floats, gelu: bool, out: Floats) -> None: ...
    def quantise(self, weights: Floats, format: Format, out: Bytes) -> None: ...
    def sweep(self, bytes: Bytes) -> int: ...
    def peak(self, rounds: int) -> float: ...
