"""A command to devices: whether it is an order at all, whom it is for, and whether its value is in range."""

from collections.abc import Callable

from corevoice.assistant.actions import Action, temperature_range
from corevoice.assistant.commands.context import Context
from corevoice.assistant.commands.frames import Frame, read_frame
from corevoice.assistant.commands.meanings import IN_DEGREES, Step, steps_for
from corevoice.assistant.commands.numbers import tidy
from corevoice.assistant.commands.result import Understanding, act, ask, refuse
from corevoice.assistant.commands.targets import Wanted, resolve
from corevoice.assistant.commands.words import Words, find, fits
from corevoice.assistant.home import Entity
from corevoice.text.words import word_set

_DOMAIN_OF = {
    "brightness": "light", "color": "light", "volume": "media_player", "soft": "media_player", "temperature": "climate",
    "speed": "fan", "position": "cover", "mute": "media_player", "unmute": "media_player",
}  # fmt: skip
_PROPERTY = "(brightness | volume | temperature | speed | position | color)"
_HANDLING = word_set("take give get bring pull move push roll lift drop")  # said of carrying things, too
_SUFFICIENT = word_set("turn switch set make change dim brighten mute unmute silence lock want")  # without a target
_LARGEST_TEMPERATURE_STEP = 10


def device_command(words: Words, context: Context) -> Understanding | None:
    frame = read_frame(words, context.names)
    if frame is None or not _is_an_order(frame, words, context):
        return None
    if frame.change is None and frame.number is None and frame.color is None:
        return _ask_for_value(frame, words, context)

    found = resolve(frame.target, _wanted(frame, words, lambda entity: bool(steps_for(frame, entity))), context)
    if not isinstance(found, list):
        return found if frame.verb not in ("", "want", "get", "give", "take") or (found and found.pending) else None
    grouped: dict[Step, list[str]] = {}
    for entity in found:
        if _may_be_talk(frame, words, entity):
            return None
        if entity.state == "cool" and frame.change in ("up", "down") and not frame.property and frame.number is None:
            return ask("Warmer or cooler?", "up and down are ambiguous for cooling", frame.target)
        for action, value in steps_for(frame, entity):
            if isinstance(value, float | int):
                value = tidy(_in_home_unit(value, frame.unit, action, context))
                if problem := _out_of_range(action, value, entity, context):
                    return refuse(problem, "value out of range")
            grouped.setdefault((action, value), []).append(entity.entity_id)
    return act(*(Action(action, tuple(ids), value) for (action, value), ids in grouped.items()))


def _is_an_order(frame: Frame, words: Words, context: Context) -> bool:
    if frame.number is not None and frame.unit is None:
        may_be_an_hour = frame.joint in ("at", "by") and frame.number <= 24
        if (
            may_be_an_hour
            and frame.change not in ("up", "down")
            and not (frame.verb in ("set", "put", "want") and frame.number > 12)
        ):
            return False  # "at seven"
        if frame.joint == "at" and frame.change:
            return False
        if frame.joint is None and frame.change in ("on", "off", "open", "close"):
            return False  # "turn on lamp 2"
    if frame.number is not None and not (frame.target or frame.property or frame.unit or frame.joint or frame.verb):
        return False
    if frame.verb in _HANDLING and frame.change in ("on", "off"):
        return frame.verb == "get" and bool(frame.target) and words[1].text not in ("on", "off", "out")
    if frame.verb and not (frame.target or find(_PROPERTY, words)):  # "cool", "slow down" and "lighten up" are talk
        return frame.verb in _SUFFICIENT
    if frame.verb:
        return not fits("(cool | cut | drop | stop | shut) (it | that | this) [out | off]", words) or bool(
            context.mentioned
        )
    if context.asking and frame.change in ("on", "off", "open", "close") and not find("please", words):
        return False
    if frame.property == "speed" and not (frame.target or context.mentioned):
        return False
    if words[0].text in ("on", "out", "it", "that", "this", "them") or (not frame.target and frame.change is None):
        return bool(frame.property or context.mentioned) and words[0].text not in ("on", "out")
    return bool(frame.target or frame.property or context.mentioned)


def _may_be_talk(frame: Frame, words: Words, entity: Entity) -> bool:
    """As "garage door open", "get the hoover out" and "bring the speaker down" may."""
    if entity.guards_entry and not frame.verb:
        return True
    if frame.change == "off" and find("out", words) and not find("off", words):
        return entity.domain != "light"
    moved = frame.change in ("up", "down") and not (frame.property or frame.extent or frame.number)
    if moved and (frame.verb in _HANDLING or frame.verb in ("put", "throw", "set", "want")):
        portable = entity.domain in ("light", "media_player", "fan") and not find("(lights | music | sound)", words)
        return portable or frame.verb == "take"
    return False


def _wanted(frame: Frame, words: Words, suits: Callable[[Entity], bool]) -> Wanted:
    implied = _DOMAIN_OF.get(frame.property or frame.change or "")
    if frame.unit in IN_DEGREES:
        implied = "climate"
    elif frame.color:
        implied = None if fits("(it | that | this | them)", frame.target) else "light"
    elif frame.change == "lock" and not frame.target and fits("lock up", words):
        implied = "lock"
    elif not implied and frame.change in ("up", "down") and frame.verb in ("turn", "crank", "pump", "bump"):
        implied = "media_player" if fits("(it | that | this)", frame.target) else None
    by_place = {"on": "light", "off": "light", "open": "cover", "close": "cover", "lock": "lock", "unlock": "lock"}
    implied_by_place = by_place.get(frame.change or "", "light" if frame.unit == "percent" else None)
    if frame.verb in ("start", "stop", "run", "want", "get", "give") or (
        frame.target and frame.target[-1].text == "all"
    ):
        implied_by_place = None
    if find("(house | home | flat | apartment | everywhere | all)", frame.target) and frame.change != "lock":
        implied_by_place = None
    state = "paused" if frame.change == "on" else "playing"
    return Wanted(suits, implied, implied_by_place, state, harmless=frame.change == "lock")


def _ask_for_value(frame: Frame, words: Words, context: Context) -> Understanding | None:
    if frame.verb not in ("set", "change", "adjust") or frame.extent:
        return None
    adjustable = {"brightness", "speed", "position", "target_temperature", "volume"}
    wanted = Wanted(lambda entity: bool(adjustable.intersection(entity.features)), _DOMAIN_OF.get(frame.property or ""))
    found = resolve(frame.target, wanted, context) if frame.target or frame.property else None
    return ask("To what?", "no value", words, "to") if isinstance(found, list) else None


def _in_home_unit(value: float, unit: str | None, action: str, context: Context) -> float:
    if unit not in ("C", "F") or unit in context.home.temperature_unit.upper():
        return value
    offset = 32 if action == "set_temperature" else 0
    return round((value - offset) / 1.8 * 2) / 2 if unit == "F" else round(value * 1.8 + offset)


def _out_of_range(action: str, value: float, entity: Entity, context: Context) -> str | None:
    if action == "set_temperature":
        lowest, highest = temperature_range(entity, context.home)
        return None if lowest <= value <= highest else f"The {entity.name} goes from {lowest:g} to {highest:g} degrees."
    if action.startswith("temperature"):
        limit = _LARGEST_TEMPERATURE_STEP
        return None if 0 < value <= limit else f"I can change the temperature by up to {limit} degrees at a time."
    return None if 0 <= value <= 100 else "That needs to be from 0 to 100 percent."
