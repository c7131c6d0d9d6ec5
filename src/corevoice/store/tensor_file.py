"""The file that holds prepared weights: written tensor by tensor, and mapped into memory to be read.

Layout: the tensors, each starting on a multiple of 64 bytes; a JSON index; then the index's length and
CRC-32 and a magic word. safetensors cannot serve: it needs every shape before the first byte is written,
and does not align tensors to cache lines.
"""

import json
import math
import mmap
import os
import struct
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corevoice._files import atomic_write

_MAGIC = b"corevox1"  # the last character is the format's version
_FOOTER = struct.Struct("<QI8s")


class Damaged(Exception):
    """The file is not what was written."""


class Tensor(NamedTuple):
    name: str
    values: NDArray[Any] | Iterable[NDArray[Any]]  # or its slices along the first axis, made as they are written
    notes: dict[str, Any] | None = None


def write(path: Path, tensors: Iterable[Tensor], header: dict[str, Any]) -> None:
    entries, checksum = {}, 0

    def append(data: bytes | memoryview) -> None:
        nonlocal checksum
        file.write(data)
        checksum = zlib.crc32(data, checksum)

    with atomic_write(path) as file:
        for name, values, notes in tensors:
            entry: dict[str, Any] = {"at": file.tell(), "notes": notes or {}}
            for piece in [values] if isinstance(values, np.ndarray) else values:
                shape = (entry["shape"][0] + len(piece), *piece.shape[1:]) if "shape" in entry else piece.shape
                entry |= {"shape": shape, "type": piece.dtype.str}
                append(np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data)
            append(bytes(-file.tell() % 64))
            entries[name] = entry
        # The file's date is set to `sealed`, which lies in the past and which any file system can hold.
        # While it keeps that date nothing has written to it, and loading need not read it all.
        sealed = int(time.time()) // 2 * 2 - 4
        index = json.dumps({"header": header, "tensors": entries, "crc32": checksum, "sealed": sealed}).encode()
        file.write(index + _FOOTER.pack(len(index), zlib.crc32(index), _MAGIC))
    with suppress(OSError):
        os.utime(path, (sealed, sealed))


class TensorFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size < _FOOTER.size:
                raise Damaged("it is cut short")
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        length, checksum, magic = _FOOTER.unpack(self._map[-_FOOTER.size :])
        self._data_size = status.st_size - _FOOTER.size - length
        if magic != _MAGIC or self._data_size < 0:
            raise Damaged("it is cut short or in another format")
        index = self._map[self._data_size : -_FOOTER.size]
        if zlib.crc32(index) != checksum:
            raise Damaged("its index fails its checksum")
        self._index = json.loads(index)
        self.header: dict[str, Any] = self._index["header"]
        self.untouched: bool = status.st_mtime == self._index["sealed"]

    def verify(self) -> None:
        """Reads the whole file against its checksum."""
        checksum, step = 0, 1 << 22
        with self.path.open("rb") as file:
            for first in range(0, self._data_size, step):
                checksum = zlib.crc32(file.read(min(step, self._data_size - first)), checksum)
        if checksum != self._index["crc32"]:
            raise Damaged("its weights fail their checksum")
        with suppress(OSError):  # a read-only copy is verified at every load
            os.utime(self.path, (self._index["sealed"],) * 2)

    def __contains__(self, name: str) -> bool:
        return name in self._index["tensors"]

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._index["tensors"][name]
        return np.frombuffer(self._map, entry["type"], math.prod(entry["shape"]), entry["at"]).reshape(entry["shape"])

    def notes(self, name: str) -> dict[str, Any]:
        return dict(self._index["tensors"][name]["notes"])
