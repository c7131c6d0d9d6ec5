"""Tells a file that is cut off from a whole one, by the container's own structure. FFmpeg just stops at either."""

import re
import struct
from collections.abc import Iterator

from corevoice.audio.source import Source

_MOST_BOXES = 100_000
_MP3_KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),  # MPEG-1
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}


def mp4_boxes(source: Source) -> Iterator[tuple[bytes, int]]:
    """The kind of each outermost box, and where it ends. A pipe is followed only as far as its sound."""
    if source.peek(4, 4) != b"ftyp":
        return
    position = 0
    for _ in range(_MOST_BOXES):
        if len(header := source.peek(position, 8)) < 8 or not header[4:].strip().isalnum():
            return
        size, kind = struct.unpack(">I4s", header)
        if size == 1:
            size = int.from_bytes(source.peek(position + 8, 8))
        position += size
        yield kind, position
        if size < 8 or (source.live and kind == b"mdat"):
            return


def promised_bytes(source: Source) -> int:
    """The least that the file holds if it is whole; zero if its header does not say."""
    head = source.peek(0, 128)
    if head[:4] in (b"RIFF", b"FORM"):  # AVI and AIFF
        size = int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
        return size if size < 0x7F000000 else 0
    if head[:4] == b"\x1a\x45\xdf\xa3" and (segment := head.partition(b"\x18\x53\x80\x67")[2]):  # Matroska
        width = 9 - segment[0].bit_length()
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(segment[:width]) & unknown
        return 0 if size == unknown else len(head) - len(segment) + width + size
    if head[:3] == b"ID3":
        head = source.peek(10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10]))), 64)
    # An MP3's first frame may count its frames and bytes. Writers differ on whether the tag is among them.
    if counts := re.match(rb"(?s)\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", head):
        return int.from_bytes(counts[1])
    return max((end for _, end in mp4_boxes(source)), default=0)


def mp3_frame_is_short(frame: bytes, rate: int) -> bool:
    if len(frame) < 4 or frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:
        return False
    first_version = bool(frame[1] & 8)
    return len(frame) < (144_000 if first_version else 72_000) * _MP3_KILOBITS[first_version][frame[2] >> 4] // rate
