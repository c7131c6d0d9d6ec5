"""Unpacks a member of the zip archive that an EPUB book or a Word document is."""

import zipfile
import zlib
from collections.abc import Callable

from corevoice.errors import InputError

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def unpacked(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, format: str, damaged: Callable[[str], InputError]
) -> bytes:
    """Never much more than the size that it states. `damaged` makes the error from what is wrong with the member."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
        raise damaged(f"is packed in a way that {format} does not allow")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # with a size, a false header cannot make it unpack more
    except ZIP_FAULTS:
        raise damaged("cannot be unpacked") from None
