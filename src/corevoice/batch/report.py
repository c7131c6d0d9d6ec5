"""What became of each row, as a file for a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from corevoice._files import atomic_write, writing

REPORT = "report.csv"
_SHOWN = 300  # characters of a row's text
# Where a spreadsheet would begin a formula: at the start, and after a semicolon if that is its separator.
_FORMULA = re.compile(r'(^|;)(?="*[=+\-@＝＋－＠])')

Status = Literal["done", "unchanged", "failed", "pending"]


@dataclass(slots=True)
class Result:
    line: int
    id: str
    status: Status = "pending"
    output: str = ""
    seconds: float = 0.0
    text: str = ""
    message: str = ""


def shortened(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN - 1]}…"


def write_report(path: Path, results: Iterable[Result]) -> None:
    with writing(path), atomic_write(path) as file:
        file.write(codecs.BOM_UTF8)  # or Excel reads it in a legacy encoding
        table = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        table.writerow(["line", "id", "status", "output", "seconds", "text", "message"])
        for each in results:
            is_there = each.status in ("done", "unchanged")
            output, seconds = (each.output, f"{each.seconds:.2f}") if is_there else ("", "")
            cells = str(each.line or ""), each.id, each.status, output, seconds, each.text, each.message
            table.writerow(map(_as_text, cells))


def _as_text(cell: str) -> str:
    return _FORMULA.sub(r"\1'", re.sub(r"[\s\x00-\x1f]+", " ", cell).strip())
