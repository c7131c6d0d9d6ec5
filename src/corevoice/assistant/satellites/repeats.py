"""Two microphones in one room, such as this machine's and a tab on it, hear one command twice."""

from collections import deque
from typing import NamedTuple

from rapidfuzz import fuzz

_APART_SECONDS = 1.0
_LIKENESS = 70


class _Heard(NamedTuple):
    satellite: str
    area: str
    text: str
    ended: float


class Repeats:
    def __init__(self) -> None:
        self._latest = deque[_Heard](maxlen=16)

    def is_new(self, satellite: str, area: str, text: str, ended: float) -> bool:
        """`ended` is by the monotonic clock. A satellite without an area may be in any."""
        for other in self._latest:
            nearby = other.satellite != satellite and (other.area == area or not (other.area and area))
            if nearby and abs(other.ended - ended) < _APART_SECONDS and fuzz.ratio(other.text, text) >= _LIKENESS:
                return False
        self._latest.append(_Heard(satellite, area, text, ended))
        return True
