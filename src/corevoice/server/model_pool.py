"""Loads models when they are wanted, within a memory budget, and unloads those that have been idle."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from corevoice.asr.recognizer import Recognizer
from corevoice.errors import InputError
from corevoice.kernels import Engine
from corevoice.models import catalogue
from corevoice.models.asr import ASRModel
from corevoice.models.auto import AutoRecognizer
from corevoice.models.base import BaseModel, Runtime
from corevoice.models.memory_budget import components_of
from corevoice.models.opening import open_model
from corevoice.reporting import Timings, log, no_progress
from corevoice.server import heap, scheduler
from corevoice.server.errors import Busy
from corevoice.store.home import prepared_folder
from corevoice.store.resources import in_units
from corevoice.tts.synthesizer import Synthesizer

_WORKING_BYTES = 100_000_000  # a model's buffers
_UNPREPARED_BYTES = 300_000_000  # stands for the weights of a graph until they have been converted
_ROOM_SECONDS = 30.0  # that a request waits for the models in use to make room for its own


@dataclass(frozen=True)
class ModelSpec:
    """What to load. It is trusted: nothing in it may come from a request unchecked."""

    source: str
    precision: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    stamp: object = None  # anything that differs once the files have been rewritten

    @property
    def key(self) -> str:
        options = sorted((name, str(value)) for name, value in self.options.items() if value is not None)
        return repr((self.source, self.precision or "auto", options, self.stamp))

    @property
    def members(self) -> list["ModelSpec"]:
        """Those that have the weights."""
        return [replace(self, source=name) for name in catalogue.members_of(self.source)]

    def open(self, threads: int | None) -> BaseModel:
        return open_model(self.source, self.precision or "auto", threads, None, **self.options)


class Loaded:
    def __init__(self, model: BaseModel) -> None:
        self.model = model

    @cached_property
    def synthesizer(self) -> Synthesizer:
        return Synthesizer(self.model.as_tts())

    @cached_property
    def recognizer(self) -> Recognizer:
        return Recognizer(self.model.as_asr(), scheduler.give_way)


class LoadedInfo(NamedTuple):
    name: str
    bytes: int
    users: int


@dataclass
class _Slot:
    names: set[str]  # of all that it takes from the store
    loaded: Loaded | None = None
    bytes: int = 0
    users: int = 0
    is_pinned: bool = False
    idle_since: float = 0.0
    loading: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_idle(self) -> bool:
        return not (self.users or self.is_pinned)


@dataclass
class _Loan:
    """The members of the default recogniser that one job has asked for. It keeps them to its end."""

    leases: ExitStack
    members: dict[str, ASRModel] = field(default_factory=dict)


_loan: ContextVar[_Loan] = ContextVar("loan")


class Pool:
    def __init__(self, budget: float, threads: int | None) -> None:
        self.budget, self._threads = budget, threads
        self._slots: dict[str, _Slot] = {}
        self._withdrawn: list[str] = []
        self._changed = threading.Condition()

    def loaded(self) -> list[LoadedInfo]:
        with self._changed:
            slots = [slot for slot in self._slots.values() if slot.bytes]
            return [LoadedInfo(slot.loaded.model.name, slot.bytes, slot.users) for slot in slots if slot.loaded]

    @contextmanager
    def lease(self, spec: ModelSpec, pin: bool = False) -> Iterator[Loaded]:
        """Blocks while the model is fetched and loaded, which takes no turn: others go on meanwhile."""
        with self._lease(spec, pin) as loaded, ExitStack() as leases:
            leases.callback(_loan.reset, _loan.set(_Loan(leases)))
            yield loaded

    def _lend(self, spec: ModelSpec, name: str) -> ASRModel:
        """A member is loaded, counted and unloaded like any model, and shared with the requests that name it."""
        loan = _loan.get()
        if name not in loan.members:
            beside = sum(map(_size_of, loan.members.values()))
            with scheduler.aside():
                loaded = loan.leases.enter_context(self._lease(replace(spec, source=name), beside=beside))
            loan.members[name] = loaded.model.as_asr()
        return loan.members[name]

    @contextmanager
    def _lease(self, spec: ModelSpec, pin: bool = False, beside: int = 0) -> Iterator[Loaded]:
        """`beside` are the bytes of models that the same job holds, for which it would wait in vain."""
        with self._changed:
            slot = self._slots.setdefault(spec.key, _Slot({spec.source}))
            slot.users += 1
        try:
            with slot.loading:
                loaded = slot.loaded = slot.loaded or self._load(spec, slot, beside)
            slot.is_pinned |= pin
            yield loaded
        finally:
            with self._changed:
                slot.users -= 1
                slot.idle_since = time.monotonic()
                if not (slot.loaded or slot.users):
                    del self._slots[spec.key]
                self._changed.notify_all()

    def unload_idle(self, seconds: float) -> None:
        with self._changed:
            before = time.monotonic() - seconds
            self._unload([key for key, slot in self._slots.items() if slot.is_idle and slot.idle_since <= before])

    @contextmanager
    def withdrawn(self, name: str) -> Iterator[None]:
        """Unloads a model and keeps it from loading, so that its files can be removed."""
        with self._changed:
            keys = [key for key, slot in self._slots.items() if name in slot.names]
            if not all(self._slots[key].is_idle for key in keys):
                raise Busy(f"{name} is in use. Try again when it is not.")
            self._unload(keys)
            self._withdrawn.append(name)
        try:
            yield
        finally:
            with self._changed:
                self._withdrawn.remove(name)

    def _load(self, spec: ModelSpec, slot: _Slot, beside: int) -> Loaded:
        if catalogue.is_auto(spec.source):
            runtime = Runtime(Engine(self._threads), Timings(), no_progress, spec.precision or "auto")
            return Loaded(AutoRecognizer(runtime, partial(self._lend, spec)))
        self._claim(slot, {spec.source})
        model = spec.open(self._threads)
        self._claim(slot, {model.name, *(components.source.name for components in components_of(model))})
        self._make_room(slot, model.name, _size_of(model), beside)
        model.prepare()
        slot.bytes = _size_of(model)
        log.info("Loaded %s in %s", model.name, model.precision)
        return Loaded(model)

    def _claim(self, slot: _Slot, names: set[str]) -> None:
        with self._changed:
            going = names.intersection(self._withdrawn)
            if going:
                raise Busy(f"{going.pop()} is being removed. Choose another model.")
            slot.names |= names

    def _make_room(self, slot: _Slot, name: str, size: int, beside: int) -> None:
        needs = f"{name} needs {in_units(size)} of the server's {in_units(self.budget)} for models"

        def held() -> int:
            return sum(other.bytes for other in self._slots.values() if other is not slot and not other.is_idle)

        with self._changed:
            pinned = sum(other.bytes for other in self._slots.values() if other.is_pinned)
            if size + max(pinned, beside) > self.budget:
                raise InputError(f"{needs}, which is more than can be freed. Raise --memory, or choose a smaller one.")
            if not self._changed.wait_for(lambda: size + held() <= self.budget, _ROOM_SECONDS):
                raise Busy(f"{needs}, and the rest are in use. Try again, or raise --memory.")
            slot.bytes = size
            while sum(other.bytes for other in self._slots.values()) > self.budget:
                idle = {key: other.idle_since for key, other in self._slots.items() if other.is_idle and other.bytes}
                self._unload([min(idle, key=idle.__getitem__)])

    def _unload(self, keys: list[str]) -> None:
        for key in keys:
            slot = self._slots.pop(key)
            if slot.bytes:
                log.info("Unloaded %s", slot.loaded and slot.loaded.model.name)
            slot.loaded = None
        if keys:
            heap.give_back()


def _size_of(model: BaseModel) -> int:
    parts = components_of(model)
    if parts:
        return _WORKING_BYTES + sum(components.need(list(components.usual)).memory for components in parts)
    storages = getattr(getattr(model, "setting", None), "storages", {})  # a file for each component, or else one
    names = {model.precision, *(f"{component}-{storage}" for component, storage in storages.items())}
    files = [path for path in prepared_folder(model.name).glob("*.weights") if path.stem in names]
    return _WORKING_BYTES + (sum(path.stat().st_size for path in files) or _UNPREPARED_BYTES)
