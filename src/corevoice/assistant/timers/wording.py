"""Lengths of time, as they are said."""

from corevoice.assistant.commands.result import listed

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def duration(seconds: float, units: int = len(_UNITS)) -> str:
    """As in "1 hour and 30 minutes", rounded to at most `units` of them."""
    whole = max(1, round(seconds))
    largest = next(index for index, (_, size) in enumerate(_UNITS) if whole >= size)
    step = _UNITS[min(largest + units, len(_UNITS)) - 1][1]
    return listed([f"{count} {unit}{'s' * (count != 1)}" for count, unit in _parts(round(whole / step) * step)], "and")


def length_as_name(seconds: float) -> str:
    """The "10 minute" of "10 minute timer"."""
    return " ".join(f"{count} {unit}" for count, unit in _parts(max(1, round(seconds))))


def _parts(seconds: int) -> list[tuple[int, str]]:
    parts = []
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size)
        parts += [(count, unit)] * (count > 0)
    return parts
