"""Which model a command means when it names none."""

from corevoice.store import catalogue


def model_name(model: str | None, voice: str | None) -> str:
    """Kokoro, unless the voice is plainly one of a collection's, such as en_US-john-medium."""
    if model is not None:
        return model
    entry = catalogue.find(voice.partition(":")[0]) if voice else None
    return entry.family if entry and entry.family in catalogue.COLLECTIONS else catalogue.KOKORO.name
