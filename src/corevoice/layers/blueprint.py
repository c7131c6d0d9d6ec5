"""A network names the tensors that it needs as it is built, without reading any. Checking a checkpoint, converting
it and loading the result all follow from that one description."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from corevoice._reporting import Progress
from corevoice.kernels import Engine
from corevoice.kernels.strips import Activation
from corevoice.layers.parts import Array, Linear, Matrix, Norm, Shelf, Table
from corevoice.layers.precision import Storage
from corevoice.store.checkpoint import Checkpoint, Shape, weight_files
from corevoice.store.prepared import prepared_weights
from corevoice.store.sources import Source
from corevoice.store.tensor_file import Tensor

_RECIPE = 1  # raise it when the same parts come to be stored differently


@dataclass(frozen=True)
class Blueprint:
    """Makes the parts under one dotted prefix of a checkpoint: `plan / "decoder"` goes a level down."""

    shelf: Shelf
    storage: Storage
    prefix: str = ""

    def __truediv__(self, name: str | int) -> "Blueprint":
        return replace(self, prefix=f"{self.prefix}{name}.")

    @property
    def engine(self) -> Engine:
        return self.shelf.engine

    def exact(self) -> "Blueprint":
        return replace(self, storage="fp32")

    def sensitive(self) -> "Blueprint":
        """For layers that suffer most from 4 bits."""
        return replace(self, storage="int8") if self.storage == "int4" else self

    def array(self, name: str, *shape: int) -> Array:
        return Array(self.shelf, self.prefix + name, shape)

    def table(self, name: str, rows: int, width: int) -> Table:
        return Table(self.shelf, f"{self.prefix}{name}.weight", (rows, width))

    def layer_norm(self, name: str, width: int, epsilon: float = 1e-5, shifted: bool = True) -> Norm:
        shift = self.array(f"{name}.bias", width) if shifted else None
        return Norm(self.array(f"{name}.weight", width), shift, epsilon, centred=True)

    def rms_norm(self, name: str, width: int, epsilon: float) -> Norm:
        return Norm(self.array(f"{name}.weight", width), None, epsilon, centred=False)

    def matrix(
        self, name: str, *shape: int, biased: bool = False, rows: range | None = None, gain: str | None = None
    ) -> Matrix:
        return Matrix(self.prefix + name, shape, biased, rows, gain and self.prefix + gain)

    def fused(self, *matrices: Matrix, norm: Norm | None = None, activation: Activation = "none") -> Linear:
        return Linear(self.shelf, matrices, self.storage, activation, norm)

    def linear(
        self, name: str, *shape: int, biased: bool = False, norm: Norm | None = None, activation: Activation = "none"
    ) -> Linear:
        return self.fused(self.matrix(name, *shape, biased=biased), norm=norm, activation=activation)


class Components:
    """One checkpoint's components. Each has a prepared file for each storage, so that modes share what they can."""

    def __init__(self, source: Source, engine: Engine, progress: Progress, spare: Sequence[str] = ()) -> None:
        """`spare` names tensors that the checkpoint may hold though nothing uses them."""
        self._source, self._engine, self._progress, self._spare = source, engine, progress, spare
        self._plans: dict[str, Blueprint] = {}

    def plan(self, component: str, storage: Storage) -> Blueprint:
        self._plans[component] = Blueprint(Shelf(self._engine), storage)
        return self._plans[component]

    def shapes(self) -> dict[str, Shape]:
        parts = (part for plan in self._plans.values() for part in plan.shelf.parts)
        return {name: shape for part in parts for name, shape in part.shapes().items()}

    def load(self, *components: str, verify: bool = False) -> None:
        """Maps the components named, or all, first downloading and converting whatever is missing."""
        for component in components or self._plans:
            plan = self._plans[component]
            if verify or not hasattr(plan.shelf, "file"):
                recipe = hashlib.sha256(repr((_RECIPE, plan.shelf.parts)).encode()).hexdigest()[:16]
                name, convert = f"{component}-{plan.storage}", partial(self._convert, component)
                plan.shelf.file = prepared_weights(self._source, name, recipe, convert, verify)

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        checkpoint = Checkpoint([self._source.file(name) for name in weight_files(self._source.files)])
        checkpoint.check(self.shapes(), self._spare)
        return checkpoint

    def _convert(self, component: str, _config: Path) -> Iterator[Tensor]:
        checkpoint, parts = self._checkpoint, self._plans[component].shelf.parts

        def tensors() -> Iterator[Tensor]:
            for done, part in enumerate(parts, 1):
                yield from part.convert(checkpoint)
                self._progress(f"Converting the {component}", done, len(parts))

        return tensors()
