from corevoice.kernels.arrays import Floats

def targets() -> list[str]: ...

class Engine:
    def __init__(self, target: str, threads: int) -> None: ...
    def convolve(
        self,
        x: Floats,
        weights: Floats,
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
    ) -> None: ...
    def lstm(self, gates: Floats, weights: Floats, out: Floats) -> None: ...
    def attend(self, qkv: Floats, heads: int, out: Floats) -> None: ...
    def layer_norm(self, x: Floats, scale: Floats, shift: Floats, epsilon: float, out: Floats) -> None: ...
