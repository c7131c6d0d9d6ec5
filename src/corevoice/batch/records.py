"""The text of a manifest to its records: JSON Lines, or a table as spreadsheets save one."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from corevoice._errors import InputError
from corevoice._reporting import log

# Each column's headings, without case, spaces or marks. If several are present, the earliest here is taken.
_HEADINGS = {
    "id": ("id", "uttid", "utteranceid", "key", "name"),
    "text": ("text", "sentence"),
    "audio": ("audio", "audiofile", "audiopath", "audiofilepath", "path", "file"),
    "voice": ("voice",),
    "speed": ("speed",),
    "language": ("language", "lang"),
    "seed": ("seed",),
    "reference": ("reference",),
    "reference_text": ("referencetext",),
    "context": ("context",),
}
_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_LONGEST_CELL = 10_000_000  # characters, as for a document
_COMMENT = r"(?:#|//)[^\n]*"
_BETWEEN_OBJECTS = re.compile(rf"(?:[\s,\[\]]|{_COMMENT}|```\w*)*+")
# Numbers stay as they were written, so that the id 1.10 is not 1.1. pandas writes NaN for an empty cell.
_JSON = json.JSONDecoder(
    strict=False, parse_int=str, parse_float=str, parse_constant={"Infinity": "inf", "-Infinity": "-inf"}.get
)


class Record(NamedTuple):
    line: int  # on which it starts
    cells: dict[str, str]  # by column
    fault: str = ""


def read_records(text: str, name: str) -> Iterator[Record]:
    """The content tells the format, unless the first line is a bad one and the name says JSON."""
    between = _BETWEEN_OBJECTS.match(text)
    opens_object = between and text.startswith("{", between.end())
    if opens_object or (name.lower().endswith((".jsonl", ".ndjson", ".json")) and re.search(r"(?m)^[ \t]*\{", text)):
        return _objects(text, name)
    return _table(text.split("\n"), name)


@lru_cache(64)
def _columns(headings: tuple[str, ...]) -> dict[str, list[int]]:
    """Where each column is. One that has two places is ambiguous."""
    plain, found = [re.sub(r"\([^()]*\)|[\W_]", "", heading.casefold()) for heading in headings], {}
    for column, spellings in _HEADINGS.items():
        if spelling := next((each for each in spellings if each in plain), None):
            found[column] = [place for place, heading in enumerate(plain) if heading == spelling]
    return found


def _repeated(headings: tuple[str, ...]) -> str | None:
    return next((column for column, places in _columns(headings).items() if len(places) > 1), None)


def _unused(headings: tuple[str, ...]) -> list[str]:
    used = {places[0] for places in _columns(headings).values()}
    return [heading for place, heading in enumerate(headings) if heading.strip() and place not in used]


def _mention(unused: Sequence[str], name: str) -> None:
    if unused:
        log.info("%s: not used: %s", name, ", ".join(repr(heading[:40]) for heading in unused[:10]))


def _objects(text: str, name: str) -> Iterator[Record]:
    """One to a line, or spread over several, or in an array."""
    line, shapes = 1, dict[tuple[str, ...], None]()
    for block in re.split(r"(?m)^(?=\{)", text):  # a broken object cannot swallow the next
        counted = position = 0
        while (between := _BETWEEN_OBJECTS.match(block, position)) and (start := between.end()) < len(block):
            line, counted = line + block.count("\n", counted, start), start
            try:
                if block[start] != "{":
                    raise ValueError("it does not begin with {")
                fields, position = _JSON.raw_decode(block, start)
            except (ValueError, RecursionError) as error:
                why = error.msg.lower().removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
                yield Record(line, {}, f'It is no JSON object ({why}). Write it as {{"id": "a", "text": "Hello."}}.')
                position = block.find("\n", start) + 1 or len(block)
            else:
                if fields:
                    shapes[tuple(fields)] = None
                    yield _object(line, fields)
        line += block.count("\n", counted)
    _mention(list(dict.fromkeys(heading for shape in shapes for heading in _unused(shape))), name)


def _object(line: int, fields: dict[str, object]) -> Record:
    headings, values, cells = tuple(fields), list(fields.values()), dict[str, str]()
    if column := _repeated(headings):
        return Record(line, {}, f"It has {column} twice. Keep one.")
    for column, (place,) in _columns(headings).items():
        value = values[place]
        if column == "context" and isinstance(value, list):
            value = ", ".join(map(str, value))
        if not isinstance(value, str | None):
            return Record(line, cells, f"Its {column} is neither text nor a number. Write it in quotes.")
        cells[column] = (value or "").strip()
    return Record(line, cells)


def _table(lines: list[str], name: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    separator, first, headings = _header(lines[:_MOST_TITLE_LINES], name)
    if column := _repeated(headings):
        raise InputError(f"{name} has two {column} columns. Rename one.")
    _mention(_unused(headings), name)
    places = {column: place for column, (place,) in _columns(headings).items()}
    for line, _, row in _rows(lines, first, separator):
        if row is None:
            yield Record(line, {}, 'A quotation mark is not closed. Put the cell in quotes, and double each " in it.')
        elif any(row) and tuple(row) != headings and not re.fullmatch(r"# .*|```", separator.join(row).strip(" ,;\t")):
            cells = {column: row[place] if place < len(row) else "" for column, place in places.items()}
            is_wide = any(row[len(headings) :])
            fault = f"It has more cells than the header. Put a cell that holds {separator!r} in quotes."
            yield Record(line, cells, fault * is_wide)


def _header(lines: list[str], name: str) -> tuple[str, int, tuple[str, ...]]:
    """The separator, the lines before the first row, and the headings: of the line that names the most columns."""
    best, most = None, 0
    for separator in _SEPARATORS:
        for _, end, row in _rows(lines, 0, separator):
            named = _columns(headings := tuple(row or ()))
            if len(named) > most and ("audio" in named or {"id", "text"} <= named.keys()):
                best, most = (separator, end, headings), len(named)
    if best is None:
        raise InputError(f"{name} has no header that names its columns. Begin it with the line id,text or id,audio.")
    return best


def _rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each row's first and last line, and its cells. After a stray quotation mark, reading resumes a line later."""
    while start < len(lines):
        rest = (f"{lines[index]}\n" for index in range(start, len(lines)))
        reader, base = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True), start
        try:
            for row in reader:
                yield start + 1, base + reader.line_num, [cell.strip() for cell in row]
                start = base + reader.line_num
        except csv.Error:
            line, start = lines[start], start + 1
            yield start, start, None if line.count('"') % 2 else _as_typed(line, separator)


def _as_typed(line: str, separator: str) -> list[str]:
    """A line whose quotation marks are partly those of its text, as in: "Hello," she said."""
    cells = re.findall(rf'(?:^|[{separator}])((?:"[^"]*"|[^"{separator}])*)', line)
    wrapped = (re.fullmatch(r'"((?:[^"]|"")*)"|(.*)', cell.strip()) for cell in cells)
    return [found[2] if found[1] is None else found[1].replace('""', '"').strip() for found in wrapped if found]
