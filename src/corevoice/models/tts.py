"""What the TTS pipeline needs of a model: the one protocol that every voice meets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from corevoice.audio.clip import Audio
from corevoice.audio.decoder import read_mono
from corevoice.audio.resampling import resample
from corevoice.errors import InputError
from corevoice.io.files import as_path
from corevoice.kernels import Floats
from corevoice.models.base import BaseModel
from corevoice.models.family import Family
from corevoice.options import checked, resume_key
from corevoice.store.voices import SavedVoice
from corevoice.text.fragments import Fragments
from corevoice.text.lexicon import UserLexicon
from corevoice.text.segments import Segment

SILENCE_POWER = 10 ** (-55 / 10)  # 35 dB below speech as the cloning models give it


class VoiceInfo(NamedTuple):
    name: str
    language: str


class Chunk(NamedTuple):
    """Some of a segment's sound, as the model made it."""

    place: int  # of its segment in the batch
    samples: Floats  # may be empty: a model yields at every step of its work, so that it can be stopped there
    is_last: bool  # of that segment
    # [symbols + 1]: the sample at which each symbol of the segment's text starts, then the end. None if not known.
    edges: np.ndarray | None = None


class Description(NamedTuple):
    """What the model would be given for a text, as `corevoice phonemes` shows it."""

    fields: dict[str, Any]  # for JSON
    lines: list[str]


class Voice(ABC):
    """A model that is prepared to speak in one way. It says how text is divided, and renders the segments."""

    renders_in_chunks: ClassVar[bool]  # or else each segment is a single chunk
    draws_tokens: ClassVar[bool]  # then the least change of precision gives other speech altogether

    def __init__(self, identity: str, rate: int, language: str, improvises: bool = False) -> None:
        # Differs whenever the same text would sound different. Saved progress holds a hash of it, so its form must
        # not change.
        self.identity = identity
        self.rate = rate
        self.language = language  # empty if the model is left to tell it
        # A model that was given no voice makes one up in its first segment, and keeps it. A book stores it.
        self.improvises = improvises
        self.improvised: SavedVoice | None = None

    @abstractmethod
    def segments(self, text: Fragments, speed: float, streaming: bool) -> Iterator[Segment]:
        """Divides a text. If it is still arriving, no segment should wait for more than it needs."""

    def batch_size(self) -> int:
        """How many segments `generate` should be given next."""
        return 1

    def lanes(self) -> int:
        """How many whole segments it would render side by side. That is faster, but none ends before all do."""
        return 1

    @abstractmethod
    def generate(self, texts: Sequence[str], first: int, speed: float, streaming: bool) -> Iterator[Chunk]:
        """Renders the texts of segments side by side. `first` counts those before, so that each has its own noise.

        With `streaming`, the sound of the first is wanted as early as can be. A segment left unfinished is an `Error`.
        """

    @abstractmethod
    def render(self, text: str, speed: float) -> Floats:
        """One pass over what the model reads, phonemes or text, for `Synthesizer.render`."""

    @abstractmethod
    def describe(self, text: str) -> Description: ...

    def check(self, sentence: str) -> None:
        """Raises what speaking it would raise for its text."""
        self.describe(sentence)

    def is_foreign(self, word: str) -> bool:
        """Whether `word` is in a script that the model lacks, and would be said with another language's sounds."""
        return False

    def advice_on(self, script: str) -> str:
        """What to do with a text that is all in a foreign script."""
        return "Choose a language that the model has, and install its extra."

    def has_word_times(self) -> bool:
        return False


class TTSModel(BaseModel):
    task = "tts"
    purpose = "speaks, with `corevoice say`"

    family: Family
    frame_rate: float | None = None  # of a model whose option `frames` sets the length of a segment

    def as_tts(self) -> "TTSModel":
        return self

    @abstractmethod
    def voices(self) -> list[VoiceInfo]: ...

    def precision_of(self, voice: str | None) -> str:
        return self.precision

    def voice(self, name: str | None, language: str | None, lexicon: UserLexicon | None, **given: object) -> Voice:
        """Checks the family's options, and loads no weights."""
        options: Any = checked(self.family.options, given, self.name)
        voice = self._voice(name, language, lexicon, options)
        voice.identity += resume_key(options)
        return voice

    @abstractmethod
    def _voice(self, name: str | None, language: str | None, lexicon: UserLexicon | None, options: Any) -> Voice: ...

    def voice_to_save(self, reference: object, **given: object) -> SavedVoice:
        """What `voice` needs in order to speak like a recording, to be saved under a name."""
        raise InputError(f"{self.name} cannot take a voice from a recording. Choose a model such as moss-tts.")


def read_reference(given: object, rate: int, min_seconds: float, max_seconds: float) -> Floats:
    """The samples of a path or an `Audio` that a voice is to be taken from."""
    if isinstance(given, Audio):
        if given.duration > max_seconds:
            raise InputError(f"The recording is longer than the limit of {max_seconds:g} s. Give a part of it.")
        name = "The recording"
        samples = resample(given.samples, given.rate, rate)
    else:
        path = as_path(given, "A recording that is not an Audio")
        name = str(path)
        samples = read_mono(path, rate, max_seconds)
    if len(samples) < round(min_seconds * rate):
        raise InputError(f"{name} is shorter than {min_seconds:g} s. Give a few seconds of speech.")
    if not np.isfinite(samples).all() or not samples.any():
        problem = "NaN or infinity" if samples.any() else "only silence"
        raise InputError(f"{name} holds {problem}. Give clear speech.")
    return samples
