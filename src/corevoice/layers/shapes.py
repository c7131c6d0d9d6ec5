"""The tensors that a network takes, for making a checkpoint of random ones."""

from collections.abc import Callable

from corevoice.kernels import Engine
from corevoice.layers.blueprint import Blueprint
from corevoice.layers.parts import Shelf
from corevoice.store.checkpoint import Shape


def shapes_of(build: Callable[[Blueprint], object]) -> dict[str, Shape]:
    build(plan := Blueprint(Shelf(Engine(1)), "fp32"))
    return plan.shelf.shapes()
