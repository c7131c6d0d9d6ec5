"""The cache of weights in the kernels' layout. Anything in it can be made again from the checkpoint."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corevoice._errors import Error
from corevoice._reporting import log
from corevoice.kernels import LAYOUT_VERSION
from corevoice.store import tensor_file
from corevoice.store.home import changing, home, prepared_folder
from corevoice.store.sources import Source
from corevoice.store.tensor_file import Damaged, Tensor, TensorFile


def prepared_weights(
    source: Source, precision: str, recipe: int | str, convert: Callable[[Path], Iterable[Tensor]], verify: bool = False
) -> TensorFile:
    """Maps the prepared weights, first making them with `convert` if they are missing, outdated or damaged.

    `convert` is given the first of the source's files, and `recipe` is its version.
    `verify` checks every byte even of a file that looks untouched.
    """
    path = prepared_folder(source.name) / f"{precision}.weights"
    header = {"model": source.name, "checkpoint": source.fingerprint(), "layout": LAYOUT_VERSION, "recipe": recipe}

    def current() -> TensorFile | None:
        try:
            file = TensorFile(path)
        except OSError:
            return None
        if file.header != header:
            return None
        if verify or not file.untouched:
            file.verify()
        return file

    with suppress(Damaged):
        if file := current():
            return file
    with changing(source.name):
        try:
            if file := current():  # another process made it while this one waited
                return file
        except Damaged as damage:
            log.warning("%s is damaged (%s); preparing it again", path, damage)
        tensors = convert(source.file(source.files[0]))
        log.info("Preparing the %s weights of %s, once, in %s", precision, source.name, path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        for leftover in path.parent.glob(".*"):  # of a conversion that was killed
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        try:
            tensor_file.write(path, tensors, header)
        finally:
            with suppress(OSError):
                path.parent.rmdir()  # succeeds only if the conversion failed and left it empty
        try:
            return TensorFile(path)
        except Damaged as damage:
            raise Error(f"{path} did not read back as it was written ({damage}). Check that disk.") from damage


def prepared_files() -> Iterator[Path]:
    return iter(sorted((home() / "prepared").glob("*/*.weights")))
