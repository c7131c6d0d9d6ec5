"""The library's way in: `load` and its typed forms."""

import os
from typing import overload

from corevoice.asr.recognizer import Recognizer
from corevoice.models import catalogue
from corevoice.models.base import BaseModel
from corevoice.models.catalogue import ASRName, TTSName
from corevoice.models.opening import open_model
from corevoice.reporting import Progress
from corevoice.tts.synthesizer import LexiconSource, Synthesizer


@overload
def load(
    model: TTSName,
    precision: str = ...,
    threads: int | None = ...,
    *,
    lexicon: LexiconSource | None = ...,
    progress: Progress | None = ...,
    **options: object,
) -> Synthesizer: ...


@overload
def load(
    model: ASRName,
    precision: str = ...,
    threads: int | None = ...,
    *,
    lexicon: None = ...,
    progress: Progress | None = ...,
    **options: object,
) -> Recognizer: ...


@overload
def load(
    model: str | os.PathLike[str],
    precision: str = ...,
    threads: int | None = ...,
    *,
    lexicon: LexiconSource | None = ...,
    progress: Progress | None = ...,
    **options: object,
) -> Synthesizer | Recognizer: ...


def load(
    model: str | os.PathLike[str],
    precision: str = "auto",
    threads: int | None = None,
    *,
    lexicon: LexiconSource | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Synthesizer | Recognizer:
    """Loads a model by catalogue name, hub id or path, first downloading and preparing it if need be.

    A text-to-speech model gives a `Synthesizer`, and a speech-to-text model a `Recognizer`. `threads` defaults to the
    physical cores that this process may use. `lexicon` applies to all that is spoken. `options` are the model's own.
    """
    opened = open_model(model, precision, threads, progress, **options)
    if opened.task == "tts":
        return _synthesizer(opened, lexicon)
    opened.refuse_options({"lexicon": lexicon}, "a context, at each call")
    return _recognizer(opened)


def load_tts(
    model: str | os.PathLike[str] = catalogue.DEFAULT_TTS,
    precision: str = "auto",
    threads: int | None = None,
    *,
    lexicon: LexiconSource | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Synthesizer:
    """As `load`, for a text-to-speech model. Any other is refused, so its type is known for a path or a hub id too."""
    return _synthesizer(open_model(model, precision, threads, progress, **options), lexicon)


def load_asr(
    model: str | os.PathLike[str] = catalogue.DEFAULT_ASR,
    precision: str = "auto",
    threads: int | None = None,
    *,
    progress: Progress | None = None,
    **options: object,
) -> Recognizer:
    """As `load`, for a speech-to-text model. Any other is refused, so its type is known for a path or a hub id too.

    `auto` is Parakeet for its languages and Whisper for the others. Each is fetched by the first call that needs it.
    """
    return _recognizer(open_model(model, precision, threads, progress, **options))


def _synthesizer(model: BaseModel, lexicon: LexiconSource | None) -> Synthesizer:
    synthesizer = Synthesizer(model.as_tts(), lexicon)
    model.prepare()
    return synthesizer


def _recognizer(model: BaseModel) -> Recognizer:
    recognizer = Recognizer(model.as_asr())
    model.prepare()
    return recognizer
