"""Finds recordings and their transcripts in a folder, as people and corpora keep them."""

import csv
import io
import itertools
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corevoice._errors import InputError
from corevoice._reporting import log
from corevoice.measure.audit.texts import read_text

_SOUND = re.compile(r"\.(wav|flac|mp3|ogg|oga|opus|m4a|mp4|aac|webm|aiff?|wma|caf|amr)", re.IGNORECASE)
_SIDECARS = (".txt", ".lab", ".normalized.txt")
_MANIFEST = re.compile(
    r".*\.(tsv|csv|jsonl|trans\.txt)|(manifest|metadata|transcripts?)\.(txt|json)|text", re.IGNORECASE
)
_FILE_COLUMN = re.compile(r"(audio|wav|sound)?(file)?(name|path)?|recording|clip|id")
_TEXT_COLUMN = re.compile(r"transcri.*|(raw|normali[sz]ed)?text|sentence|reference|words")
_LANGUAGE_COLUMN = re.compile("lang(uage)?|locale")
_NUMBERED = re.compile(r"[\d./]")  # as the name of a recording is, and that of a column is not
_WRAPPING = re.compile(r"^(sep=.|```\w*)$", re.MULTILINE)  # a line for Excel, or for Markdown
_HEADING_LINES = 6  # a title may stand above the heading


class Recording(NamedTuple):
    path: Path
    transcript: str  # empty for noise
    language: str = ""


class _Entry(NamedTuple):
    file: str
    transcript: str
    language: str = ""


def sound_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give a folder of recordings.")
    found = (path for path in folder.rglob("*") if _SOUND.fullmatch(path.suffix) and not path.name.startswith("."))
    if not (files := sorted(found)):
        raise InputError(f"{folder} holds no recordings. Give a folder of files such as .wav, .flac or .mp3.")
    return files


def find_recordings(path: Path) -> list[Recording]:
    """`path` is a folder or a manifest. What lies in a folder named noise, or has an empty transcript, is noise."""
    if path.is_file():
        folder, found = path.parent, _listed(path, strict=True)
    else:
        folder, found = path, _in_folder(path)
    recordings = [
        each._replace(transcript="") if each.path.parent.name.lower() == "noise" else each for each in found.values()
    ]
    if not any(each.transcript for each in recordings):
        raise InputError(
            f"No recording in {folder} has a transcript. Put NAME.txt beside each, or list them in a manifest.tsv "
            "with the columns file and transcript."
        )
    return sorted(recordings)


def _in_folder(folder: Path) -> dict[Path, Recording]:
    files, found = [file.resolve() for file in sound_files(folder)], dict[Path, Recording]()
    others = {str(path.resolve()).lower(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    for file in files:
        names = [f"{stem}{suffix}".lower() for stem in (file.with_suffix(""), file) for suffix in _SIDECARS]
        if sidecar := next((others[name] for name in names if name in others), None):
            found[file] = Recording(file, " ".join(read_text(sidecar).split()))
    # A corpus often keeps its manifest beside the folder of recordings.
    for manifest in itertools.chain(others.values(), sorted(folder.resolve().parent.glob("*"))):
        if len(found) < len(files) and _MANIFEST.fullmatch(manifest.name) and manifest.is_file():
            found = _listed(manifest, files) | found
    if found and (bare := [file for file in files if file not in found]):
        log.warning("%d recordings have no transcript and are left out, such as %s", len(bare), bare[0])
    return found


def _listed(manifest: Path, files: Sequence[Path] = (), strict: bool = False) -> dict[Path, Recording]:
    """Unless it is `strict`, the file may be no manifest at all, and may list others than `files`."""
    try:
        entries = list(_entries(manifest))
    except InputError:
        if strict:
            raise
        return {}
    by_name: dict[str, list[Path]] = {}
    for file in files or [*(file.resolve() for file in manifest.parent.rglob("*") if _SOUND.fullmatch(file.suffix))]:
        for name in (file.name, file.stem):
            by_name.setdefault(_folded(name), []).append(file)
    found: dict[Path, Recording] = {}
    for entry in entries:
        written = entry.file.replace("\\", "/").replace("\0", "")
        named = by_name.get(_folded(written.rpartition("/")[2]), [])
        exact = (manifest.parent / written).resolve()
        if exact in named or (strict and _SOUND.fullmatch(exact.suffix) and exact.is_file()):
            named = [exact]
        elif len(named) > 1:
            raise InputError(f"{manifest} lists {entry.file!r}, which may be {named[0]} or {named[1]}. Give its path.")
        elif strict and not named:
            raise InputError(f"{manifest} lists {entry.file!r}, which is not in {manifest.parent}. Mend that row.")
        language = unicodedata.normalize("NFKC", entry.language).rstrip(".")
        found |= {file: Recording(file, " ".join(entry.transcript.split()), language) for file in named}
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _entries(manifest: Path) -> Iterator[_Entry]:
    text = _WRAPPING.sub("", read_text(manifest)).strip("\n ")
    try:
        rows = _json_rows(text) if text.startswith(("{", "[")) else _table_rows(text)
    except (ValueError, AttributeError, TypeError, RecursionError, csv.Error) as error:
        raise InputError(f"{manifest} is no manifest ({error}). Give a row of file and transcript for each.") from error
    for place, row in enumerate(rows[:_HEADING_LINES]):
        names = [re.sub("[^a-z]", "", cell.lower()) for cell in row]
        files, texts, languages = (
            [at for at, name in enumerate(names) if name and column.fullmatch(name)]
            for column in (_FILE_COLUMN, _TEXT_COLUMN, _LANGUAGE_COLUMN)
        )
        if (files and texts) or ((files or texts) and len(row) > 1 and not _NUMBERED.search(row[0])):
            if (len(row) > 2 or languages) and not (files and texts):
                raise InputError(f"{manifest} has the columns {', '.join(row)}. Name two of them file and transcript.")
            file = min(files, key=lambda at: names[at] in ("id", "name")) if files else 1 - texts[0]
            columns = [file, texts[0] if texts else 1 - file, *languages[:1]]
            body = (cells + [""] * len(row) for cells in rows[place + 1 :] if cells != row)
            return (_Entry(*(cells[at] for at in columns)) for cells in body if cells[file])
    return (_Entry(row[0], row[1]) for row in rows if len(row) > 1)


def _json_rows(text: str) -> list[list[str]]:
    items = json.loads(text) if text[0] == "[" else [json.loads(line) for line in text.split("\n") if line.strip()]
    names = list(dict.fromkeys(name for item in items for name in item))
    return [names, *([str(item.get(name) or "") for name in names] for item in items)]


def _table_rows(text: str) -> list[list[str]]:
    """The separator is the first that follows a word on most lines. A space serves LibriSpeech and Kaldi."""
    lines = [line for line in text.split("\n") if line.strip()]
    common = (mark for mark in "\t|" if 2 * sum(mark in line for line in lines) > len(lines))
    after_name = r'\s*("[^"]*"|[^\s,;]+|[^,;]+\.\w{3,4}|[A-Za-z_ ]+)\s*([,;])'
    marks = [match[2] for line in lines if (match := re.match(after_name, line))]
    has_names = any(re.match(r"\S*\d[^\s,;.]* +\w", line) for line in lines[:1])
    mark = next(common, None) or (max(",;", key=marks.count) if marks and not has_names else " ")
    if mark == " ":
        rows = [line.split(None, 1) for line in lines]
    elif mark in ",;":
        rows = list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=f'{mark} "' in text))
        first = next((row for row in rows if len(row) > 1), [""])
        if len(first) == 2 or (_NUMBERED.search(first[0]) and 2 in map(len, rows)):  # so any more are unquoted commas
            rows = [[row[0], mark.join(row[1:])] for row in rows if len(row) > 1]
    else:  # corpora write quotation marks bare, so one may never be closed
        rows = [[re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in line.split(mark)] for line in lines]
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
