"""The progress of long work, and the time that it still needs."""

from time import monotonic
from typing import Any

_SECONDS_TO_ESTIMATE = 2.0  # of a stage's work, before its pace says anything


class Stage:
    """How far one stage has come, such as finding the speakers or transcribing."""

    def __init__(self, name: str, share: float | None = None) -> None:
        self.name = name
        self.share = share
        # The pace counts from the first report, which leaves out the loading of a model.
        self._first = (monotonic(), share or 0.0)
        self._reported = self._first[0]

    def advance(self, share: float) -> None:
        self.share = share
        self._reported = monotonic()

    @property
    def seconds_left(self) -> float | None:
        started, first_share = self._first
        worked = self._reported - started
        if self.share is None or self.share <= first_share or worked < _SECONDS_TO_ESTIMATE:
            return None
        return worked * (1 - self.share) / (self.share - first_share)

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name, "share": self.share, "seconds_left": self.seconds_left}
