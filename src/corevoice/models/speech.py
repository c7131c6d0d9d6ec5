"""What the speaking pipeline needs of a model."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corevoice.kernels import Floats
from corevoice.models.base import BaseModel
from corevoice.text.user_lexicon import UserLexicon
from corevoice.text.words import Word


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


class SpeechModel(BaseModel):
    purpose = "speaks, with `corevoice say`"

    @abstractmethod
    def voices(self) -> list[VoiceInfo]: ...

    @abstractmethod
    def voice(
        self, name: str | None, language: str | None, lexicon: UserLexicon | None, **options: object
    ) -> Voice: ...
