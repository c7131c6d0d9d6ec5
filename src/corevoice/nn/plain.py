"""A linear layer over weights that are at hand and small, so that nothing is stored.

NumPy's own product would start its threads, which spin against the kernels'.
"""

from corevoice.kernels import Engine, Floats, Layer
from corevoice.kernels.arrays import empty
from corevoice.kernels.panels import LINEAR_PANEL, Activation, to_multiple


class PlainLinear:
    def __init__(
        self, engine: Engine, weight: Floats, bias: Floats | None = None, activation: Activation = "none"
    ) -> None:
        self._engine = engine
        self._outputs = len(weight)
        bias = None if bias is None else to_multiple(bias, LINEAR_PANEL)
        self._layer = Layer(engine.pack(weight, "fp32"), "fp32", weight.shape[1], len(weight), bias, None, activation)

    def __call__(self, x: Floats) -> Floats:
        return self._engine.linear(self._layer, x, empty(len(x), self._outputs))
