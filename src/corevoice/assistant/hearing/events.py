"""What an ear reports."""

from dataclasses import dataclass

from corevoice.assistant.hearing.waking import Verdict
from corevoice.audio.clip import Audio


@dataclass(frozen=True)
class Woke:
    """The wake phrase was said. A command may be under way."""

    verdict: Verdict


@dataclass(frozen=True)
class Waiting:
    """The wake phrase came alone, so the next utterance is the command."""


@dataclass(frozen=True)
class Command:
    text: str  # without the wake phrase
    audio: Audio
    ended: float  # the stream's time at the end of speech
    follow_up: bool  # no wake phrase led to it, so it may not be meant for the assistant


@dataclass(frozen=True)
class Stop:
    """Someone wants the assistant to be quiet."""


@dataclass(frozen=True)
class Lapsed:
    """Nobody spoke in the time allowed."""


@dataclass(frozen=True)
class Ignored:
    """Speech that was not meant for the assistant."""

    verdict: Verdict


Event = Woke | Waiting | Command | Stop | Lapsed | Ignored
