"""A manifest or a folder to rows. A bad row is kept, with what is wrong with it."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Literal

from corevoice.asr.options import TranscribeOptions
from corevoice.batch.output_names import folded, id_from
from corevoice.errors import InputError
from corevoice.io.encoding import decode_text
from corevoice.io.files import read_limited, reason
from corevoice.io.outputs import has_recording_suffix
from corevoice.io.tables import Columns, Record, column_places, read_corpus_list, read_table
from corevoice.options import Option, declared
from corevoice.reporting import log
from corevoice.tts.options import every_option

Kind = Literal["text", "audio"]  # what a row holds: the first is spoken and the second transcribed

LARGEST_MANIFEST = 250_000_000  # bytes
_SETTINGS: dict[Kind, list[Option]] = {  # the options that a row may set for itself
    "text": [option for option in every_option() if option.in_manifests and not option.is_file],
    "audio": [option for option in declared(TranscribeOptions) if option.in_manifests],
}
_COLUMNS: Columns = {
    "id": ("id", "uttid", "utteranceid", "key", "name"),
    "text": ("text", "sentence"),
    "audio": ("audio", "audiofile", "audiopath", "audiofilepath", "path", "file"),
    "file_name": ("filename",),  # these two are Hugging Face's
    "transcript": ("transcription", "transcript"),
    "reference": ("reference",),
    **{option.name: (option.name.replace("_", ""),) for option in [*_SETTINGS["text"], *_SETTINGS["audio"]]},
    "language": ("language", "lang"),
}
_CONTENT_COLUMNS: dict[Kind, tuple[str, ...]] = {
    "text": ("text", "transcript"),
    "audio": ("audio", "file_name", "corpus_name"),  # the last is the first cell of a list without a header
}
_DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown", ".htm", ".html", ".xhtm", ".xhtml", ".epub", ".pdf", ".docx")
_UNCERTAIN_SUFFIXES = (".pcm", ".raw", ".ts")  # sound without a header, or as often something else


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
    records = read_records(text, str(path)) if text.strip() else []
    if not records:
        raise InputError(f"{path} has no rows. Give each an id, and a text or an audio file.")
    return [_row(record, path.parent, preferred) for record in _with_ids(records)]


def read_records(text: str, name: str) -> list[Record]:
    table = read_table(text, name, _COLUMNS, _is_header)
    if table is None:
        return _corpus_records(text, name)
    if table.unused:
        log.info("%s: not used: %s", name, ", ".join(repr(heading[:40]) for heading in table.unused[:10]))
    return table.records


def _is_header(columns: Collection[str]) -> bool:
    has_text = "text" in columns or "transcript" in columns
    return "audio" in columns or "file_name" in columns or ("id" in columns and has_text)


def _corpus_records(text: str, name: str) -> list[Record]:
    """The rows of a list such as LJSpeech's metadata.csv, which has no header."""
    separator, records, unused = read_corpus_list(text)
    sound = [record.cells for record in records if not record.fault]
    # A first row such as "number,line" is a header that we do not know. Names of recordings are numbered, or files.
    is_numbered = bool(sound) and bool(re.search(r"\d|\.\w{3,4}$", sound[0]["name"]))
    is_barred = bool(sound) and separator == "|" and not column_places(list(sound[0].values()), _COLUMNS)
    is_text_first = sum(cells["name"].count(" ") > cells["text"].count(" ") + 1 for cells in sound) > len(sound) / 2
    is_list = (is_numbered or is_barred) and separator != " " and not is_text_first
    if not is_list or (unused and separator != "|"):
        raise InputError(f"{name} has no header that names its columns. Begin it with the line id,text or id,audio.")
    if unused:
        log.info("%s: not used: %s", name, ", ".join(f"column {place}" for place in unused))

    found = []
    for record in records:
        listed = record.cells.get("name", "")
        cells = {"text": record.cells.get("text", ""), "corpus_name": listed}
        if _kind_of_file(listed) != "audio":
            cells["id"] = listed
        found.append(record._replace(cells=cells))
    return found


def _with_ids(records: list[Record]) -> Iterator[Record]:
    """Where there is no id column, a row is named after its recording.

    A data set may use a name again in another folder, and then the folders are part of the id.
    """
    stems = Counter(folded(_recording(record.cells).stem) for record in records if "id" not in record.cells)
    for record in records:
        if "id" in record.cells or not _recording(record.cells).name:
            yield record
            continue
        path = _recording(record.cells)
        is_shared = stems[folded(path.stem)] > 1 and "audio" not in record.cells and not path.anchor
        folders = path.parent.parts if is_shared else ()
        yield record._replace(cells=record.cells | {"recording_id": id_from((*folders, path.stem))})


def _recording(cells: dict[str, str]) -> PureWindowsPath:
    """A Windows path, since that takes either kind of slash."""
    return PureWindowsPath(_content(cells, "audio"))


def _content(cells: dict[str, str], kind: Kind) -> str:
    for column in _CONTENT_COLUMNS[kind]:
        if cells.get(column):
            return cells[column]
    return ""


def _row(record: Record, folder: Path, preferred: Kind | None) -> Row:
    cells = record.cells
    row = Row(record.line, cells.get("id") or cells.get("recording_id", ""), fault=record.fault)
    if row.fault:
        return row
    try:
        row.kind = _kind(cells, folder, preferred)
        row.text = _content(cells, row.kind)
        if not row.text:
            raise InputError(f"It has no {row.kind}. Fill that cell.")
        row.settings = {
            each.name: _typed(each, cells[each.name]) for each in _SETTINGS[row.kind] if cells.get(each.name)
        }
        if row.kind == "audio" and "corpus_name" in cells:
            row.files["input"] = _corpus_recording(row.text, folder)
        elif row.kind == "audio":
            row.files["input"] = _located(row.text, folder)
        elif cells.get("reference"):
            row.files["reference"] = _located(cells["reference"], folder)
    except InputError as error:
        row.fault = str(error)
    return row


def _kind(cells: dict[str, str], folder: Path, preferred: Kind | None) -> Kind:
    """Whether the row is spoken or transcribed. A data set's row can be either, so a model decides if one is named."""
    has_text, has_audio = _content(cells, "text"), _content(cells, "audio")
    if "corpus_name" in cells:
        return preferred or "text"
    if not has_text and not has_audio:
        raise InputError("It has no text and no audio. Give one.")
    if preferred and not cells.get("text") and not cells.get("audio"):
        return preferred
    if not has_audio:
        return "text"
    if not has_text:
        return "audio"
    if preferred:
        return preferred
    if not cells.get("text"):  # a transcript describes its recording
        return "audio"
    if not cells.get("audio") and ("id" in cells or _find(cells["file_name"], folder) is None):
        return "text"  # the file's name is a remark, or that of the output
    raise InputError("It has both a text and audio. Give one --model, which either speaks or listens.")


def _typed(option: Option, cell: str) -> object:
    """Spreadsheets write numbers in more ways than a command line does."""
    if option.kind is float:
        return _number(option.name, cell)
    if option.kind is int:
        return _whole_number(option.name, cell)
    return option.parse(cell)


def _number(name: str, cell: str) -> float:
    plain = unicodedata.normalize("NFKC", cell)
    number = re.fullmatch(r"(?i)\+?(\d{0,9}[.,]?\d{1,20}(?:e[+-]?\d{1,2})?) ?([x×%]?)", plain)
    if number is None:
        raise InputError(f"Its {name} must be a number such as 1.2, not {cell[:40]!r}.")
    value = float(number[1].replace(",", "."))
    return value / 100 if number[2] == "%" else value


def _whole_number(name: str, cell: str) -> int:
    number = re.fullmatch(r"(-?\d{1,20})(?:[.,]0{1,2})?", unicodedata.normalize("NFKC", cell))
    if number is None:
        raise InputError(f"Its {name} must be a whole number without separators, not {cell[:40]!r}.")
    return int(number[1])


def _located(written: str, folder: Path) -> Path:
    path = _find(written, folder)
    if path is None:
        raise InputError(f"There is no file {written[:300]!r} in {folder.absolute()}. Check the path.")
    return path


def _corpus_recording(name: str, folder: Path) -> Path:
    """LJSpeech keeps the recording of NAME at wavs/NAME.wav, and its imitators nearby."""
    for subfolder in ("wavs/", "", "wav/"):
        for suffix in (".wav", "", ".flac", ".mp3", ".ogg"):
            path = _find(subfolder + name + suffix, folder)
            if path:
                return path
    raise InputError(f"There is no recording of {name[:300]!r} in {folder.absolute()} or its wavs folder. Add it.")


def _find(written: str, folder: Path) -> Path | None:
    """Beside the manifest, or else in the current folder. The name may have come from Windows or macOS."""
    for root in (folder, Path()):
        for spelling in (written, written.strip('"').replace("\\", "/")):
            for name in (spelling, unicodedata.normalize("NFD", spelling)):
                if "\0" in name:
                    continue
                path = root / os.path.expanduser(name)  # noqa: PTH111 (os.path's functions, unlike Path's, never raise)
                if os.path.isfile(path):  # noqa: PTH113
                    return path.absolute()
    return None


def _kind_of_file(name: str) -> Kind | None:
    path = Path(name)
    if path.suffix.lower() in _DOCUMENT_SUFFIXES and not path.name.startswith("~$"):  # Word's lock on an open file
        return "text"
    if has_recording_suffix(path) and path.suffix.lower() not in _UNCERTAIN_SUFFIXES:
        return "audio"
    return None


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

    visited = {skipped}
    others = []
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if os.path.realpath(root) in visited:  # a link may lead back up
            folders.clear()
            continue
        visited.add(os.path.realpath(root))
        shown = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        folders[:] = sorted(name for name in shown if not _links_into(Path(root, name), folder))
        for name in sorted(name for name in names if not name.startswith(".")):
            kind = _kind_of_file(name)
            if kind is None:
                others.append(name)
                continue
            path = Path(root, name)
            within = path.relative_to(folder)
            fault = "" if path.is_file() else "It is not a file, or is a broken link."
            id = id_from(within.with_suffix("").parts)
            yield Row(0, id, kind, within.as_posix(), {"input": path.absolute()}, fault=fault)
    if others:
        log.info("%s: %d files of other kinds are left out, such as %s", folder, len(others), others[0])


def _links_into(path: Path, folder: Path) -> bool:
    """Whether `path` is a second name for a part of `folder`, or for a folder above it."""
    if not path.is_symlink():
        return False
    target, top = Path(os.path.realpath(path)), Path(os.path.realpath(folder))
    return target.is_relative_to(top) or top.is_relative_to(target)
