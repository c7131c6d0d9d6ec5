"""What the speaking pipeline needs of a model."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from corevoice._errors import InputError
from corevoice._reporting import Progress, Timings
from corevoice.kernels import Engine, Floats
from corevoice.text.user_lexicon import UserLexicon
from corevoice.text.words import Word


@dataclass(frozen=True)
class Runtime:
    """What a model runs on and reports to."""

    engine: Engine
    timings: Timings
    progress: Progress


class VoiceInfo(NamedTuple):
    name: str
    language: str


class Rendering(NamedTuple):
    samples: Floats
    edges: np.ndarray | None  # [symbols + 1]: the sample at which each starts, then the end; None if unknown


@dataclass(frozen=True)
class Voice:
    """A model set up to speak in one way."""

    # Differs whenever the same text would sound different. A book's saved progress holds a hash of it,
    # so its form must not change.
    identity: str
    rate: int
    language: str
    words: Callable[[str], list[Word]]  # one sentence to its words and their phonemes
    render: Callable[[str, float], Rendering]  # phonemes and speed, in one pass
    has_durations: Callable[[], bool] = lambda: True


class SpeechModel(ABC):
    """Making one reads no weights: `prepare` does, or else the first rendering."""

    precision: ClassVar[str] = "fp32"

    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.runtime = name, runtime
        self.lock = threading.RLock()  # passes share buffers, so they take turns

    @abstractmethod
    def prepare(self, verify: bool = False) -> None:
        """Downloads, converts and maps whatever is not ready. `verify` checks every stored byte."""

    @abstractmethod
    def voices(self) -> list[VoiceInfo]: ...

    @abstractmethod
    def voice(
        self, name: str | None, language: str | None, lexicon: UserLexicon | None, **options: object
    ) -> Voice: ...

    def refuse_options(self, options: dict[str, object], known: str) -> None:
        if unwanted := [name for name, value in options.items() if value is not None]:
            raise InputError(f"{self.name} has no option {unwanted[0]!r}. It takes {known}.")
