"""Reads the trained weights in the package's data."""

import contextlib
import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from corevoice.errors import Error

FOLDER = Path(__file__).with_name("data")


def read_arrays(name: str) -> dict[str, NDArray[Any]]:
    with _opened(name) as file:
        return dict(np.load(file))


def read_tables(name: str) -> dict[str, dict[str, float]]:
    with _opened(name) as file:
        return json.loads(gzip.decompress(file.read()))


@contextlib.contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    try:
        with (FOLDER / name).open("rb") as file:
            yield file
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"The English data file {name} is missing or damaged. Reinstall corevoice.") from error
