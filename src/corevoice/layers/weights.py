"""How packed layers go into a prepared file and come out again."""

from collections.abc import Iterator
from dataclasses import dataclass

from corevoice.kernels import Floats, PackedConv
from corevoice.store.tensor_file import Tensor, TensorFile


def stored(name: str, conv: PackedConv) -> Iterator[Tensor]:
    yield Tensor(f"{name}.weights", conv.weights, {"method": conv.method, "taps": conv.taps})
    yield Tensor(f"{name}.bias", conv.bias)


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
        return PackedConv(self.array(f"{name}.weights"), self.array(f"{name}.bias"), notes["method"], notes["taps"])
