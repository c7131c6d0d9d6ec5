"""The typed face of the native kernels. `definitions` says in NumPy what each computes."""

from corevoice.kernels.arrays import PANEL, Floats, Workspace, pad_axis, padded
from corevoice.kernels.cpu import instruction_sets, usable_threads
from corevoice.kernels.engine import Engine, Intake
from corevoice.kernels.packing import LAYOUT_VERSION, PackedConv, pack_conv, pack_linear, pack_recurrent, polyphase

__all__ = [
    "LAYOUT_VERSION",
    "PANEL",
    "Engine",
    "Floats",
    "Intake",
    "PackedConv",
    "Workspace",
    "instruction_sets",
    "pack_conv",
    "pack_linear",
    "pack_recurrent",
    "pad_axis",
    "padded",
    "polyphase",
    "usable_threads",
]
