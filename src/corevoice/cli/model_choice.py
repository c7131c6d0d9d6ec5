"""Which model a command means, and the options that it is to be given."""

from collections.abc import Mapping

from corevoice.models import catalogue
from corevoice.models.opening import open_model
from corevoice.models.tts import TTSModel
from corevoice.reporting import Progress
from corevoice.store import voices
from corevoice.tts import saved_voices


def chosen_model(
    model: str | None,
    voice: str | None,
    precision: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    /,
    **options: object,
) -> TTSModel:
    load_options = with_saved_options(model, voice, options)
    return open_model(model_name(model, voice), precision, threads, progress, **load_options).as_tts()


def with_saved_options(model: str | None, voice: str | None, given: Mapping[str, object]) -> dict[str, object]:
    """A saved voice that supplies the model also supplies each of its options that is not given."""
    options = {name: value for name, value in given.items() if value is not None}
    if model is None and voice and saved_voices.brings_its_model(voice):
        return {**voices.load(voice).load_options, **options}
    return options


def model_name(model: str | None, voice: str | None) -> str:
    """The default, unless the voice is a saved one, or plainly one of a collection's, such as en_US-john-medium."""
    if model is not None:
        return model
    if voice and saved_voices.brings_its_model(voice):
        return voices.load(voice).model
    entry = catalogue.find(voice.partition(":")[0]) if voice else None
    return entry.family if entry and entry.family in catalogue.COLLECTIONS else catalogue.DEFAULT_TTS
