"""Which model a command means, and the options that it is to be given."""

import re

from corevoice._errors import InputError
from corevoice.store import catalogue, voices

_HAVE_FLAGS = ("model", "voice", "name", "speed", "language", "lexicon", "loudness")


def model_name(model: str | None, voice: str | None) -> str:
    """Kokoro, unless the voice is a saved one, or plainly one of a collection's, such as en_US-john-medium."""
    if model is not None:
        return model
    if voice and voice in voices.names():
        return voices.load(voice).model
    entry = catalogue.find(voice.partition(":")[0]) if voice else None
    return entry.family if entry and entry.family in catalogue.COLLECTIONS else catalogue.KOKORO.name


def model_options(pairs: list[str] | None, **flags: object) -> dict[str, object]:
    """The `flags` together with each --option NAME=VALUE. A value that looks like a number or a truth is one."""
    options = dict(flags)
    for pair in pairs or ():
        written, equals, value = pair.partition("=")
        name = written.strip().replace("-", "_")
        if not equals or not name or name in _HAVE_FLAGS:
            raise InputError(f"--option takes one of the model's own, such as top_k=25, not {pair!r}.")
        if options.get(name) is not None:
            raise InputError(f"The option {name} was given twice. Give it once.")
        options[name] = _typed(value)
    return options


def _typed(value: str) -> object:
    if re.fullmatch(r"[+-]?\d{1,30}", value):
        return int(value)
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", value):
        return float(value)
    return {"true": True, "false": False}.get(value, value)
