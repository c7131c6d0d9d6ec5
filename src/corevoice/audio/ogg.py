"""Splits a chained Ogg file into its links. FFmpeg stops at a link whose rate or channels differ."""

from collections.abc import Iterator
from typing import BinaryIO, cast

from corevoice.audio.source import Source

OGG_MAGIC = b"OggS\0"
_HEADER, _FIRST_PAGE = 27, 2  # bytes, and a flag


class OggChain:
    """A file that ends with each link, and goes on when `links` is asked for the next."""

    def __init__(self, source: Source) -> None:
        self._source, self._buffer = source, bytearray()
        self._left, self._begun = 0, False  # bytes of the present page; whether the link's first pages are past

    def links(self) -> Iterator[Source]:
        while self._fill(_HEADER):
            self._begun = False
            yield Source(cast(BinaryIO, self), self._source.name)
            while self.read(1 << 16):
                pass

    def read(self, most: int) -> bytes:
        self._left = self._left or self._next_page()
        data = bytes(self._buffer[: min(most, self._left)])
        del self._buffer[: len(data)]
        self._left -= len(data)
        return data

    def _next_page(self) -> int:
        """The length of the next page, or of the damage before it. Zero at the end of a link."""
        buffer = self._buffer
        if not self._fill(_HEADER):
            return len(buffer)
        if start := buffer.find(OGG_MAGIC):
            return start if start > 0 else len(buffer) - len(OGG_MAGIC)
        if not buffer[5] & _FIRST_PAGE:
            self._begun = True
        elif self._begun:
            return 0
        self._fill(body := _HEADER + buffer[_HEADER - 1])
        self._fill(length := body + sum(buffer[_HEADER:body]))
        return min(length, len(buffer))

    def _fill(self, count: int) -> bool:
        while len(self._buffer) < count and (data := self._source.read(1 << 16)):
            self._buffer += data
        return len(self._buffer) >= count


def ogg_is_unfinished(tail: bytes) -> bool:
    """Whether the last page is short of its length, or is not marked as the last."""
    if (start := tail.rfind(OGG_MAGIC)) < 0:
        return False
    if len(page := tail[start:]) < _HEADER or not page[5] & 4:
        return True
    body = _HEADER + page[_HEADER - 1]
    return len(page) < body + sum(page[_HEADER:body])
