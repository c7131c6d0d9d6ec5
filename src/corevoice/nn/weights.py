"""How packed layers go into a prepared file and come out again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels import PANEL, Floats, PackedConv, can_be_int8, in_int8, in_int16
from corevoice.kernels.tiles import FFT_SIZES
from corevoice.store.tensor_file import Tensor, TensorFile


def stored(name: str, conv: PackedConv) -> Iterator[Tensor]:
    yield Tensor(f"{name}.weights", conv.weights, {"method": conv.method, "taps": conv.taps})
    yield Tensor(f"{name}.bias", conv.bias)
    if conv.steps is not None:
        yield Tensor(f"{name}.steps", conv.steps)
    if conv.column_sums is not None:
        yield Tensor(f"{name}.column_sums", conv.column_sums)


def narrowed(tensors: Iterable[Tensor], wanted: Callable[[str], bool] = bool, int8: bool = False) -> Iterator[Tensor]:
    """`tensors`, with int16 in each `stored` layer whose name is `wanted` and that is wide enough to gain by it.

    With `int8`, those of them that can have int8 have that.
    """
    remaining = iter(tensors)
    for tensor in remaining:
        if not (tensor.notes and "method" in tensor.notes and wanted(tensor.name)):
            yield tensor
            continue
        conv = PackedConv(np.asarray(tensor.values), np.asarray(next(remaining).values), **tensor.notes)
        channels = min(len(conv.bias), conv.weights.shape[1] // len(conv.bias))
        if int8 and channels > 4 * PANEL and can_be_int8(conv):
            conv = in_int8(conv)
        elif channels > 2 * PANEL or (channels == 2 * PANEL and conv.method in FFT_SIZES):
            # With 32 channels, rounding the inputs costs all that the products save, but in an FFT's tiles: 14 % less.
            conv = in_int16(conv)
        yield from stored(tensor.name.removesuffix(".weights"), conv)


@dataclass(frozen=True)
class Weights:
    """The part of a prepared file under one dotted prefix: `weights / "decoder"` goes a level down."""

    file: TensorFile
    prefix: str = ""

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self.file, f"{self.prefix}{name}.")

    def array(self, name: str) -> Floats:
        return self.file[self.prefix + name]

    def has_conv(self, name: str) -> bool:
        return f"{self.prefix}{name}.weights" in self.file

    def conv(self, name: str) -> PackedConv:
        notes = self.file.notes(f"{self.prefix}{name}.weights")
        weights = self.array(f"{name}.weights")
        bias = self.array(f"{name}.bias")
        integer_parts = (f"{name}.steps", f"{name}.column_sums")
        return PackedConv(weights, bias, notes["method"], notes["taps"], *map(self._if_stored, integer_parts))

    def _if_stored(self, name: str) -> NDArray[Any] | None:
        return self.array(name) if self.prefix + name in self.file else None
