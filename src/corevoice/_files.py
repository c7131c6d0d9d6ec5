"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file beside `path` that takes its place once the block ends without an error."""
    path = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    partial = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # there may be no older file, or no permissions on this file system
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def reason(error: OSError) -> str:
    """The system's words for `error`, without its number or the name of a temporary file."""
    return (error.strerror or str(error)).rstrip(".")
