"""A network names the tensors that it needs as it is built, without reading any. Checking a checkpoint, converting
it and loading the result all follow from that one description."""

import hashlib
import math
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from corevoice.errors import InputError
from corevoice.kernels import Engine
from corevoice.kernels.panels import Activation
from corevoice.nn.parts import Array, Linear, Matrix, Norm, PartGroup, Table
from corevoice.nn.precision import Storage
from corevoice.reporting import Progress
from corevoice.store.checkpoint import Checkpoint, Shape, weight_files
from corevoice.store.prepared import already_prepared, prepared_path, prepared_weights
from corevoice.store.resumable import Step, Steps, unfinished_bytes
from corevoice.store.sources import Source

_RECIPE = 1  # raise it when the same parts come to be stored differently


@dataclass(frozen=True)
class WeightSpec:
    """Makes the parts under one dotted prefix of a checkpoint: `spec / "decoder"` goes a level down."""

    part_group: PartGroup
    storage: Storage
    prefix: str = ""

    def __truediv__(self, name: str | int) -> "WeightSpec":
        return replace(self, prefix=f"{self.prefix}{name}.")

    @property
    def engine(self) -> Engine:
        return self.part_group.engine

    def exact(self) -> "WeightSpec":
        return replace(self, storage="fp32")

    def sensitive(self) -> "WeightSpec":
        """For layers that suffer most from 4 bits, or from int7's one scale for a row."""
        return replace(self, storage="int8") if self.storage in ("int7", "int4") else self

    def array(self, name: str, *shape: int) -> Array:
        return Array(self.part_group, self.prefix + name, shape)

    def table(self, name: str, rows: int, width: int) -> Table:
        return Table(self.part_group, f"{self.prefix}{name}.weight", (rows, width))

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
        return Linear(self.part_group, matrices, self.storage, activation, norm)

    def linear(
        self, name: str, *shape: int, biased: bool = False, norm: Norm | None = None, activation: Activation = "none"
    ) -> Linear:
        return self.fused(self.matrix(name, *shape, biased=biased), norm=norm, activation=activation)


def shapes_of(build: Callable[[WeightSpec], object]) -> dict[str, Shape]:
    """The tensors that a network takes, for making a checkpoint of random ones."""
    spec = WeightSpec(PartGroup(Engine(1)), "fp32")
    build(spec)
    return spec.part_group.shapes()


class Need(NamedTuple):
    """The memory and the disk that loading takes, in bytes."""

    memory: int = 0
    download: int = 0
    conversion: int = 0

    @property
    def disk(self) -> int:
        return self.download + self.conversion


class Components:
    """One checkpoint's components. Each has a prepared file for each storage, so that modes share what they can."""

    def __init__(self, source: Source, engine: Engine, progress: Progress, spare: Sequence[str] = ()) -> None:
        """`spare` names tensors that the checkpoint may hold though nothing uses them."""
        self.source = source
        self._engine = engine
        self._progress = progress
        self._spare = spare
        self._specs: dict[str, WeightSpec] = {}
        self._on_demand: set[str] = set()
        # Told which components are about to be fetched or mapped, so that it can refuse.
        self.guard: Callable[[Components, Sequence[str]], None] | None = None

    def spec(self, component: str, storage: Storage, on_demand: bool = False) -> WeightSpec:
        """A component that is loaded only `on_demand` is no part of what the model needs to start."""
        self._specs[component] = WeightSpec(PartGroup(self._engine), storage)
        # A group and its parts refer to each other, which would keep the weights mapped until a full collection.
        weakref.finalize(self, self._specs[component].part_group.parts.clear)
        if on_demand:
            self._on_demand.add(component)
        return self._specs[component]

    @property
    def usual(self) -> dict[str, WeightSpec]:
        """The components that every use loads."""
        return {name: spec for name, spec in self._specs.items() if name not in self._on_demand}

    def shapes(self) -> dict[str, Shape]:
        found: dict[str, Shape] = {}
        for spec in self._specs.values():
            found |= spec.part_group.shapes()
        return found

    def load(self, *components: str, verify: bool = False) -> None:
        """Maps the components named, or all, first downloading and converting whatever is missing."""
        wanted = [
            name for name in components or self._specs if verify or not hasattr(self._specs[name].part_group, "file")
        ]
        if wanted and self.guard:
            self.guard(self, wanted)
        for component in wanted:
            convert = partial(self._convert, component)
            self._specs[component].part_group.file = prepared_weights(
                self.source, *self.prepared_key(component), convert, verify
            )

    def release(self, component: str) -> None:
        """Lets the pages of a loaded component leave this process, until it is used again."""
        self._specs[component].part_group.file.release()

    def fetch(self) -> None:
        """Downloads and checks the checkpoint if a usual component is still to be converted from it."""
        if self.guard:
            self.guard(self, list(self.usual))
        if not self.is_prepared():
            _ = self._checkpoint

    def is_prepared(self) -> bool:
        return all(already_prepared(self.source, *self.prepared_key(component)) for component in self.usual)

    def need(self, components: Sequence[str]) -> Need:
        """What loading these would take. Nothing is downloaded but the config."""
        memory = conversion = 0
        converts = False
        for component in components:
            part_group = self._specs[component].part_group
            name, recipe = self.prepared_key(component)
            # Tables are left out of the memory: only the rows that are looked up become resident.
            file = already_prepared(self.source, name, recipe)
            if file:
                stored = file.path.stat().st_size
                memory += stored - sum(file[part.name].nbytes for part in part_group.parts if isinstance(part, Table))
            else:
                sizes = [(part, part.stored_bytes(self._number_bytes)) for part in part_group.parts]
                memory += sum(size for part, size in sizes if not isinstance(part, Table))
                path = prepared_path(self.source, name)
                replaced = unfinished_bytes(path) + (path.stat().st_size if path.is_file() else 0)
                conversion += max(0, sum(size for _, size in sizes) - replaced)
                converts = True
            memory += part_group.cache_bytes
        return Need(memory, self._bytes_to_download() if converts else 0, conversion)

    def prepared_key(self, component: str) -> tuple[str, str]:
        """The name and the recipe of its prepared file. A file with another recipe is converted again."""
        spec = self._specs[component]
        recipe = hashlib.sha256(repr((_RECIPE, spec.part_group.parts)).encode()).hexdigest()[:16]
        return f"{component}-{spec.storage}", recipe

    def _weight_paths(self) -> list[Path]:
        return [self.source.folder / name for name in weight_files(self.source.files)]

    def _bytes_to_download(self) -> int:
        present = [path for path in self._weight_paths() if path.is_file()]
        if not self.source.entry or present == self._weight_paths():
            return 0
        whole = self._number_bytes * sum(map(math.prod, self.shapes().values()))
        return max(0, whole - sum(path.stat().st_size for path in present))

    @cached_property
    def _number_bytes(self) -> int:
        """Of the largest tensor if the checkpoint is here, and else as its config says."""
        shapes = self.shapes()
        largest = max(shapes, key=lambda name: math.prod(shapes[name]))
        with suppress(InputError):  # converting downloads it, or names the fault
            checkpoint = Checkpoint(self._weight_paths())
            if largest in checkpoint:
                return 4 if checkpoint.type(largest) == "F32" else 2
        config = self.source.settings(self.source.files[0]).values
        for level in [config, *(value for value in config.values() if isinstance(value, dict))]:
            stated = level.get("dtype") or level.get("torch_dtype")
            if stated:
                return 2 if stated in ("bfloat16", "float16") else 4
        return 4

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        checkpoint = Checkpoint([self.source.file(name) for name in weight_files(self.source.files)])
        checkpoint.check(self.shapes(), self._spare)
        return checkpoint

    def _convert(self, component: str, _config: Path) -> Steps:
        checkpoint = self._checkpoint
        parts = self._specs[component].part_group.parts
        steps = [Step(part.stored_bytes(self._number_bytes), partial(part.convert, checkpoint)) for part in parts]
        return Steps(steps, partial(self._progress, f"Converting the {component}"))
