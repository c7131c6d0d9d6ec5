"""The typed face of the native kernels. `definitions` says in NumPy what each computes."""

from corevoice.kernels._native import Layer, Norm
from corevoice.kernels.arrays import PANEL, Floats, Workspace, pad_axis, padded
from corevoice.kernels.cpu import instruction_sets, usable_threads
from corevoice.kernels.engine import Engine, Intake, Turn
from corevoice.kernels.kv_cache import KVCache
from corevoice.kernels.packing import (
    LAYOUT_VERSION,
    PackedConv,
    can_be_int8,
    in_int8,
    in_int16,
    pack_conv,
    pack_linear,
    pack_recurrent,
    polyphase,
)

__all__ = [
    "LAYOUT_VERSION",
    "PANEL",
    "Engine",
    "Floats",
    "Intake",
    "KVCache",
    "Layer",
    "Norm",
    "PackedConv",
    "Turn",
    "Workspace",
    "can_be_int8",
    "in_int8",
    "in_int16",
    "instruction_sets",
    "pack_conv",
    "pack_linear",
    "pack_recurrent",
    "pad_axis",
    "padded",
    "polyphase",
    "usable_threads",
]
