"""The fast path: a sentence to actions, by grammar alone, acting only when every word is accounted for."""

from collections.abc import Sequence
from typing import Literal

from corevoice.assistant.commands.result import Understanding
from corevoice.assistant.home import Home

__all__ = ["Understanding", "bias_phrases", "is_complete", "short_answer", "understand"]


def understand(
    text: str,
    home: Home,
    area: str | None = None,
    *,
    timers: Sequence[str | None] = (),
    previous: Understanding | None = None,
) -> Understanding:
    raise NotImplementedError


def is_complete(
    text: str,
    home: Home,
    area: str | None = None,
    *,
    timers: Sequence[str | None] = (),
    previous: Understanding | None = None,
) -> bool:
    raise NotImplementedError


def short_answer(text: str) -> Literal["yes", "no", "cancel", "stop"] | None:
    raise NotImplementedError


def bias_phrases(home: Home, area: str | None = None, limit: int = 60) -> list[str]:
    raise NotImplementedError
