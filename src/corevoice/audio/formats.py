"""The formats that can be written, and the choice among them."""

import io
import numbers
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from typing_extensions import TypeIs

from corevoice.errors import InputError

LOWEST_RATE, HIGHEST_RATE = 4000, 384000  # lower rates leave out the band that loudness is measured in


@dataclass(frozen=True)
class Format:
    container: str  # FFmpeg's names
    codec: str
    rates: tuple[int, ...] = ()  # empty if any will do
    bit_rate: int = 0  # zero if lossless
    streams: bool = True  # False if the writer must seek

    @property
    def holds_chapters(self) -> bool:
        return self.container in ("mp4", "mp3")

    @property
    def holds_a_cover(self) -> bool:
        return self.container in ("mp4", "mp3", "flac")


_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_AAC_RATES = (*_MP3_RATES, 64000, 88200, 96000)
_OPUS = Format("ogg", "libopus", (8000, 12000, 16000, 24000, 48000), 64000)
_MP4 = Format("mp4", "aac", _AAC_RATES, 80000, streams=False)
_RAW = Format("s16le", "pcm_s16le")

FORMATS = {
    "wav": Format("wav", "pcm_s16le"),
    "flac": Format("flac", "flac"),
    "mp3": Format("mp3", "libmp3lame", _MP3_RATES, 96000),
    "opus": _OPUS,
    "ogg": _OPUS,  # PyAV's wheels have no libvorbis
    "aac": Format("adts", "aac", _AAC_RATES, 80000),
    "m4a": _MP4,
    "m4b": _MP4,
    "pcm": _RAW,
    "raw": _RAW,
}


def checked_rate(rate: object, lowest: int = LOWEST_RATE, highest: int = HIGHEST_RATE) -> int:
    if not isinstance(rate, numbers.Integral) or not lowest <= int(rate) <= highest:
        raise InputError(f"A sample rate is a whole number from {lowest} to {highest}, not {rate!r}.")
    return int(rate)


def checked_input_rate(rate: object) -> int:
    """Sound that is only read may have any rate that recorders use. One below 1000 was meant as kilohertz."""
    return checked_rate(rate, 1000, 768000)


def format_name(path: Path | None, name: str | None) -> str:
    """`name` if there is one, else what the extension says."""
    chosen = str(name or (path.suffix if path else "wav")).lower().lstrip(".")
    if chosen not in FORMATS:
        problem = f"There is no format {name!r}" if name else f"The name {path} does not end in an audio format"
        raise InputError(f"{problem}. Use one of: {', '.join(FORMATS)}.")
    return chosen


def is_open_file(target: object) -> TypeIs[BinaryIO]:
    """Refuses one that cannot take sound."""
    if not hasattr(target, "write"):
        return False
    is_unwritable = isinstance(target, io.IOBase) and (target.closed or not target.writable())
    if isinstance(target, io.TextIOBase) or is_unwritable:
        raise InputError("The file is not open for writing bytes. Open it with 'wb'.")
    return True


def format_of_open_file(file: BinaryIO, name: str | None) -> str:
    """`name` if there is one, else what the file's own name says if it has an extension, else wav."""
    path = Path(str(getattr(file, "name", "")))
    return format_name(path if path.suffix else None, name)


@dataclass(frozen=True)
class Output:
    name: str
    rate: int

    @property
    def format(self) -> Format:
        return FORMATS[self.name]

    @classmethod
    def choose(cls, path: Path | None, name: str | None, rate: int | None, source_rate: int) -> "Output":
        name = format_name(path, name)
        wanted = source_rate if rate is None else checked_rate(rate)
        allowed = FORMATS[name].rates
        if not allowed or wanted in allowed:
            return cls(name, wanted)
        # Opus plays at 48 kHz whatever it is fed, so no rate that is asked of it can be wrong.
        if rate is not None and FORMATS[name] is not _OPUS:
            raise InputError(f"{name} cannot hold {rate} Hz. Choose one of: {', '.join(map(str, allowed))}.")
        return cls(name, next((higher for higher in allowed if higher > wanted), allowed[-1]))
