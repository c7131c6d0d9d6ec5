"""A manifest or a folder to rows. A bad row is kept, with what is wrong with it."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Literal

from corevoice._errors import InputError
from corevoice._files import read_limited, reason
from corevoice.batch.names import id_from
from corevoice.batch.records import Record, read_records
from corevoice.text.decoding import decode_text

Kind = Literal["text", "audio"]  # what a row holds: the first is spoken and the second transcribed

LARGEST_MANIFEST = 250_000_000  # bytes
_SETTINGS: dict[Kind, tuple[str, ...]] = {
    "text": ("voice", "speed", "language", "seed", "reference_text"),
    "audio": ("language", "context"),
}
_SUFFIXES: dict[Kind, str] = {
    "text": "txt|md|markdown|x?html?|epub",
    "audio": "wave?|flac|mp[234]|mpe?g|mpga|og[agv]|opus|aac|m4[abv]|aif[cf]?|au|caf|amr|wm[av]|web[am]|mk[av]|mov"
    "|avi|3gp|ac3|wv|ape|sph|spx",
}


@dataclass(slots=True)
class Row:
    line: int  # 0 for a file in a folder
    id: str
    kind: Kind = "text"
    text: str = ""  # what to say, or else the input file as the user wrote it
    files: dict[str, Path] = field(default_factory=dict)  # "input", "reference"
    settings: dict[str, object] = field(default_factory=dict)
    fault: str = ""


def read_manifest(path: Path, encoding: str | None = None, preferred: Kind | None = None) -> list[Row]:
    """`preferred` decides for a row that has both a text and a recording."""
    data = read_limited(path, LARGEST_MANIFEST, "a manifest")
    text = decode_text(data, str(path), encoding)
    rows = [_row(record, path.parent, preferred) for record in (read_records(text, str(path)) if text.strip() else ())]
    if not rows:
        raise InputError(f"{path} has no rows. Give each an id, and a text or an audio file.")
    return rows


def _row(record: Record, folder: Path, preferred: Kind | None) -> Row:
    cells = record.cells
    row = Row(record.line, cells.get("id", ""), fault=record.fault)
    if row.fault:
        return row
    try:
        row.kind = _kind(cells, preferred)
        row.text = cells[row.kind]
        row.settings = {name: _typed(name, cells[name]) for name in _SETTINGS[row.kind] if cells.get(name)}
        if row.kind == "audio":
            if "id" not in cells:
                row.id = id_from((PureWindowsPath(row.text).stem,))
            row.files["input"] = _located(row.text, folder)
        elif cells.get("reference"):
            row.files["reference"] = _located(cells["reference"], folder)
    except InputError as error:
        row.fault = str(error)
    return row


def _kind(cells: dict[str, str], preferred: Kind | None) -> Kind:
    held = [kind for kind in _SETTINGS if cells.get(kind)]
    if not held:
        raise InputError("It has no text and no audio. Give one.")
    if len(held) == 1:
        return held[0]
    if preferred is None:
        raise InputError("It has both a text and audio. Give one --model, which either speaks or listens.")
    return preferred


def _typed(name: str, cell: str) -> object:
    plain = unicodedata.normalize("NFKC", cell) if name in ("speed", "seed") else ""
    if name == "speed":
        if not (number := re.fullmatch(r"(?i)\+?(\d{0,9}[.,]?\d{1,20}(?:e[+-]?\d{1,2})?) ?([x×%]?)", plain)):
            raise InputError(f"Its speed must be a number such as 1.2, not {cell[:40]!r}.")
        return float(number[1].replace(",", ".")) / (100 if number[2] == "%" else 1)
    if name == "seed":
        if not (number := re.fullmatch(r"(-?\d{1,20})(?:[.,]0{1,2})?", plain)):
            raise InputError(f"Its seed must be a whole number without separators, not {cell[:40]!r}.")
        return int(number[1])
    return cell


def _located(written: str, folder: Path) -> Path:
    """Beside the manifest, or else in the current folder. The name may have come from Windows or macOS."""
    for root in (folder, Path()):
        for spelling in (written, written.strip('"').replace("\\", "/")):
            for name in (spelling, unicodedata.normalize("NFD", spelling)):
                if "\0" not in name and os.path.isfile(path := root / os.path.expanduser(name)):  # noqa: PTH111, PTH113
                    return path.absolute()  # os.path's functions, unlike Path's, never raise
    raise InputError(f"There is no file {written[:300]!r} in {folder.absolute()}. Check the path.")


def read_folder(folder: Path, output: Path, preferred: Kind | None = None) -> list[Row]:
    """Its recordings or its documents, and those of the folders in it, but for `output` and what is hidden."""
    if os.path.realpath(folder) == os.path.realpath(output):
        raise InputError(f"{folder} cannot hold both the inputs and the outputs. Give -o a folder of its own.")
    rows = list(_files(folder, os.path.realpath(output)))
    if preferred:
        rows = [row for row in rows if row.kind == preferred]
    if len({row.kind for row in rows}) > 1:
        raise InputError(
            f"{folder} holds both recordings and documents. Say which with a --model, such as whisper-base or kokoro."
        )
    if not rows:
        wanted = {"text": "documents", "audio": "recordings", None: "recordings or documents"}[preferred]
        raise InputError(f"{folder} holds no {wanted}. Give another folder, or a manifest.")
    return rows


def _files(folder: Path, skipped: str) -> Iterator[Row]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {reason(error)}. Allow it, or list the files in a manifest.")

    for root, folders, names in os.walk(folder, onerror=refuse):
        shown = (name for name in folders if not name.startswith(".") and name != "__MACOSX")
        folders[:] = sorted(name for name in shown if os.path.realpath(Path(root, name)) != skipped)
        for path in (Path(root, name) for name in sorted(names) if not name.startswith(".")):
            for kind, suffixes in _SUFFIXES.items():
                if re.fullmatch(suffixes, path.suffix[1:].lower()):
                    within = path.relative_to(folder)
                    id, fault = id_from(within.with_suffix("").parts), "It is not a file, or is a broken link."
                    yield Row(
                        0, id, kind, within.as_posix(), {"input": path.absolute()}, {}, fault * (not path.is_file())
                    )
