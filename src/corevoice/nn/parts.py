"""The parts that a network is made of. Each knows how to come from a checkpoint, and how to run once it is stored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corevoice import kernels
from corevoice.kernels import Engine, Floats
from corevoice.kernels.arrays import empty
from corevoice.kernels.panels import (
    GATED,
    LINEAR_PANEL,
    Activation,
    Bytes,
    Format,
    from_bf16,
    gated,
    panel_bytes,
    to_multiple,
)
from corevoice.nn.precision import Storage
from corevoice.store.checkpoint import Checkpoint, Shape
from corevoice.store.tensor_file import Tensor, TensorFile

_SLICE = 1 << 23  # values converted at a time
_FEW_ROWS = 8  # for which aligning an output takes longer than it saves


@dataclass
class PartGroup:
    """What the parts of one component share: the engine and, once it is loaded, their prepared file."""

    engine: Engine
    parts: list["Part"] = field(default_factory=list)
    file: TensorFile = field(init=False)
    cache_bytes: int = 0  # of attention's keys and values, in ordinary use

    def shapes(self) -> dict[str, Shape]:
        """The tensors that its parts take from the checkpoint."""
        found: dict[str, Shape] = {}
        for part in self.parts:
            found |= part.shapes()
        return found

    def bytes_per_row(self) -> int:
        """The weights that one pass through every linear layer reads."""
        return sum(part.panels.nbytes for part in self.parts if isinstance(part, Linear))


@dataclass
class Part(ABC):
    """Its `repr` says all that decides how it is stored.

    A hash of it keys the prepared weights, so renaming a part's class or a field converts every user's weights again.
    """

    part_group: PartGroup = field(repr=False)

    def __post_init__(self) -> None:
        self.part_group.parts.append(self)

    @abstractmethod
    def shapes(self) -> dict[str, Shape]:
        """The tensors that it takes from the checkpoint."""

    @abstractmethod
    def convert(self, checkpoint: Checkpoint) -> Iterator[Tensor]: ...

    def stored_bytes(self, exact: int) -> int:
        """Its size once converted, if `exact` bytes hold one of the checkpoint's numbers."""
        return 4 * sum(map(math.prod, self.shapes().values()))


def _slices(rows: int, row_size: int) -> Iterator[tuple[int, int]]:
    step = max(1, _SLICE // (row_size * LINEAR_PANEL)) * LINEAR_PANEL
    return ((first, min(rows, first + step)) for first in range(0, rows, step))


def _exact_format(checkpoint: Checkpoint, shapes: dict[str, Shape]) -> Format:
    """The narrowest that loses nothing. Whisper's F32 files, for one, hold numbers that were trained in fp16."""
    if all(checkpoint.type(name) == "BF16" for name in shapes):
        return "bf16"
    for name, shape in shapes.items():
        if checkpoint.type(name) == "F16":
            continue
        for first, end in _slices(shape[0], math.prod(shape[1:])):
            values = checkpoint.read(name, first, end)
            if not np.array_equal(values.clip(-65504, 65504).astype(np.float16), values):
                return "fp32"
    return "fp16"


@dataclass
class Array(Part):
    """A small tensor, in fp32."""

    name: str
    shape: Shape

    def shapes(self) -> dict[str, Shape]:
        return {self.name: self.shape}

    def convert(self, checkpoint: Checkpoint) -> Iterator[Tensor]:
        yield Tensor(self.name, checkpoint.read(self.name))

    @cached_property
    def values(self) -> Floats:
        return self.part_group.file[self.name]


@dataclass
class Table(Array):
    """Rows to look up. They are never quantised: only those that are used take memory."""

    def convert(self, checkpoint: Checkpoint) -> Iterator[Tensor]:
        format = _exact_format(checkpoint, self.shapes())
        slices = (checkpoint.read(self.name, *rows) for rows in _slices(*self.shape))
        if format == "bf16":  # the low halves are zero, so nothing needs rounding
            yield Tensor(self.name, ((rows.view(np.uint32) >> 16).astype(np.uint16) for rows in slices))
        else:
            yield Tensor(self.name, (rows.astype(np.float16 if format == "fp16" else np.float32) for rows in slices))

    def stored_bytes(self, exact: int) -> int:
        return exact * math.prod(self.shape)

    @cached_property
    def _rows(self) -> NDArray[Any]:
        return self.part_group.file.sparse(self.name)

    def __getitem__(self, rows: ArrayLike) -> Floats:
        found = self._rows.take(np.asarray(rows, np.intp), axis=0)
        return from_bf16(found) if found.dtype == np.uint16 else found.astype(np.float32, copy=False)


@dataclass
class Norm:
    """Layer norm if `centred`, else RMS norm."""

    scale: Array
    shift: Array | None
    epsilon: float
    centred: bool

    @cached_property
    def native(self) -> kernels.Norm:
        return kernels.Norm(self.scale.values, self.shift.values if self.shift else None, self.epsilon, self.centred)

    def __call__(self, x: Floats) -> Floats:
        return self.scale.part_group.engine.normalise(x, self.native)


@dataclass(frozen=True)
class Matrix:
    """A checkpoint's `name`.weight, [outputs, inputs], or a convolution's, [outputs, inputs, taps...]."""

    name: str
    shape: Shape
    biased: bool = False
    rows: range | None = None  # the outputs that are wanted, if not all
    gain: str | None = None  # a tensor that scales each output, to be folded in

    @property
    def outputs(self) -> range:
        return range(self.shape[0]) if self.rows is None else self.rows

    def tensor(self, kind: str) -> str:
        """The checkpoint's name for its "weight" or "bias"."""
        return f"{self.name}.{kind}"

    def shapes(self) -> dict[str, Shape]:
        found = {self.tensor("weight"): self.shape}
        if self.biased:
            found[self.tensor("bias")] = self.shape[:1]
        if self.gain:
            found[self.gain] = self.shape[:1]
        return found

    def read(self, checkpoint: Checkpoint, kind: str, rows: range) -> Floats:
        """Its "weight" or "bias" as [outputs, inputs]. A convolution's inputs go tap by tap, with channels last."""
        if kind == "bias" and not self.biased:
            return np.zeros((len(rows), 1), np.float32)
        values = checkpoint.read(self.tensor(kind), rows.start, rows.stop)
        if values.ndim > 2:
            values = np.moveaxis(values, 1, -1)
        values = values.reshape(len(rows), -1)
        if self.gain:
            return values * checkpoint.read(self.gain, rows.start, rows.stop)[:, None]
        return values


@dataclass
class Linear(Part):
    """activation(norm(x) · weights + bias). Its matrices lie side by side, or are a GLU's gates and values."""

    matrices: Sequence[Matrix]
    storage: Storage
    activation: Activation = "none"
    norm: Norm | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.inputs = math.prod(self.matrices[0].shape[1:])
        self._rows = sum(len(matrix.outputs) for matrix in self.matrices)
        self.outputs = self._rows // 2 if self.activation in GATED else self._rows
        name = f"{self.matrices[0].name}:{self.matrices[0].outputs.start}"
        self._panels_name = f"{name}.strips"  # as prepared files spell it
        self._bias_name = f"{name}.bias"
        self._biased = any(matrix.biased for matrix in self.matrices)
        self._engine = self.part_group.engine

    def __call__(self, x: Floats, residual: Floats | None = None) -> Floats:
        """With a residual, adds to it in place."""
        if residual is not None:
            out = residual
        elif len(x) > _FEW_ROWS:
            out = empty(len(x), self.outputs)
        else:
            out = np.empty((len(x), self.outputs), np.float32)
        return self._engine.linear(self.native, x, out, 0, residual)

    @property
    def panels(self) -> Bytes:
        return self.part_group.file[self._panels_name]

    @cached_property
    def native(self) -> kernels.Layer:
        file = self.part_group.file
        format = file.notes(self._panels_name)["format"]
        bias = file[self._bias_name] if self._biased else None
        norm = self.norm.native if self.norm else None
        return kernels.Layer(self.panels, format, self.inputs, self.outputs, bias, norm, self.activation)

    def shapes(self) -> dict[str, Shape]:
        found: dict[str, Shape] = {}
        for matrix in self.matrices:
            found |= matrix.shapes()
        return found

    def convert(self, checkpoint: Checkpoint) -> Iterator[Tensor]:
        format = self._format(checkpoint)
        slices = (self._read(checkpoint, "weight", *rows) for rows in _slices(self.outputs, self.inputs))
        yield Tensor(self._panels_name, (self._engine.pack(rows, format) for rows in slices), {"format": format})
        if self._biased:
            bias = self._read(checkpoint, "bias", 0, self.outputs)
            yield Tensor(self._bias_name, to_multiple(bias, LINEAR_PANEL)[:, 0])

    def stored_bytes(self, exact: int) -> int:
        wide = exact == 4 or any(matrix.gain for matrix in self.matrices)
        format = cast(Format, self.storage) if self.storage != "fp32" or wide else "fp16"
        bias_bytes = 4 * LINEAR_PANEL if self._biased else 0
        return math.ceil(self._rows / LINEAR_PANEL) * (panel_bytes(self.inputs, format) + bias_bytes)

    def _format(self, checkpoint: Checkpoint) -> Format:
        if self.storage != "fp32":
            return "bf16_products" if self.storage == "bf16" else cast(Format, self.storage)
        if any(matrix.gain for matrix in self.matrices):
            return "fp32"
        return _exact_format(checkpoint, {matrix.tensor("weight"): matrix.shape for matrix in self.matrices})

    def _read(self, checkpoint: Checkpoint, kind: str, first: int, end: int) -> Floats:
        if self.activation in GATED:
            return gated(*(matrix.read(checkpoint, kind, matrix.outputs[first:end]) for matrix in self.matrices))
        slices = []
        for matrix in self.matrices:
            rows = matrix.outputs[max(first, 0) : max(end, 0)]
            if rows:
                slices.append(matrix.read(checkpoint, kind, rows))
            first -= len(matrix.outputs)
            end -= len(matrix.outputs)
        return slices[0] if len(slices) == 1 else np.vstack(slices)


Projection = Callable[[Floats], Floats]


class SideBySide:
    """Linear layers of one input whose outputs are joined, for when they differ in precision."""

    def __init__(self, *layers: Linear) -> None:
        self._layers = layers
        self._outputs = sum(layer.outputs for layer in layers)

    def __call__(self, x: Floats) -> Floats:
        out = np.empty((len(x), self._outputs), np.float32)
        column = 0
        for layer in self._layers:
            layer.part_group.engine.linear(layer.native, x, out, column)
            column += layer.outputs
        return out


def windows(x: Floats, taps: int, stride: int, pad: int = 0) -> Floats:
    """The overlapping rows that make a `Linear` a convolution over [time, channels]."""
    x = np.pad(x, [(pad, pad), (0, 0)]) if pad else np.ascontiguousarray(x)
    return np.lib.stride_tricks.sliding_window_view(x.ravel(), taps * x.shape[1])[:: stride * x.shape[1]]
