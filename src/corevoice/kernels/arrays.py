"""Activations as the kernels take them: [rows, channels], with channels padded by zeros to a multiple of 16."""

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels.lanes import lane_number

Floats = NDArray[np.float32]

PANEL = 16  # floats in a cache line


def padded(channels: int) -> int:
    return -(-channels // PANEL) * PANEL


def pad_axis(array: Floats, axis: int = -1) -> Floats:
    """Adds zeros along `axis` up to a multiple of 16."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, padded(array.shape[axis]) - array.shape[axis])
    return np.pad(array, widths)


def empty(rows: int, channels: int) -> Floats:
    """An array that starts on a cache line, so that no vector load straddles two."""
    memory = np.empty(rows * channels + PANEL, np.float32)
    skip = -(memory.__array_interface__["data"][0] // 4) % PANEL
    return memory[skip : skip + rows * channels].reshape(rows, channels)


class Workspace:
    """Large buffers that each lane keeps between passes, since fresh memory costs a page fault for every 4 KB."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[int, str], Floats] = {}

    def take(self, name: str, rows: int, channels: int) -> Floats:
        """The buffer called `name`, with undefined contents. It is valid until that name is taken again."""
        key = (lane_number(), name)
        size = rows * channels
        if key not in self._buffers or self._buffers[key].size < size:
            self._buffers.pop(key, None)
            self._buffers[key] = empty(1, 1 << (size - 1).bit_length())[0]  # untouched pages cost nothing
        return self._buffers[key][:size].reshape(rows, channels)
