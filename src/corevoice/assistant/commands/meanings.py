"""What a command means for each kind of device."""

from collections.abc import Callable

from corevoice.assistant.actions import supports
from corevoice.assistant.commands.frames import Frame
from corevoice.assistant.commands.words import find
from corevoice.assistant.home import Entity

Step = tuple[str, float | str | None]  # an action and its value

IN_DEGREES = ("degrees", "C", "F")
_FAN_STEP = 25


def steps_for(frame: Frame, entity: Entity) -> list[Step]:
    """Empty if the command means nothing for this entity, or asks for a feature that it lacks."""
    meant = _MEANINGS.get(entity.domain, _switch)(frame, entity)
    return meant if all(supports(entity, action) for action, _ in meant) else []


def _level(frame: Frame, setting: str, stepping: str, lowest: int = 0) -> list[Step]:
    """For a property that is set to a number, or moved up or down."""
    moving = frame.change in ("up", "down")
    if frame.number is None:
        if moving and frame.extent == "fully":
            return [(setting, 100 if frame.change == "up" else lowest)]
        return [(f"{stepping}_{frame.change}", None)] if moving else []
    if moving and frame.joint in ("by", None) and frame.number != 100:
        return [(f"{stepping}_{frame.change}", frame.number)]
    return [(setting, frame.number)] if frame.joint != "by" and (moving or frame.change in (None, "on")) else []


def _switch(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property or frame.color or frame.number is not None or frame.extent == "slightly":
        return []
    if frame.change == "toggle" and entity.state not in ("unknown", "unavailable"):
        return [("turn_on" if entity.state == "off" else "turn_off", None)]
    return [(f"turn_{frame.change}", None)] if frame.change in ("on", "off") else []


def _light(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property not in (None, "brightness", "color", "soft") or frame.unit in IN_DEGREES:
        return []
    if frame.number is not None and frame.number < 10 and not (frame.unit or frame.joint or frame.property):
        return []  # "dim lamp 2"
    level = _level(frame, "set_brightness", "brightness", lowest=1)
    if frame.color:
        whole = level or (frame.number is None and frame.change in (None, "on"))
        return [("set_color", frame.color), *level] if whole else []
    if frame.change == "on" and frame.extent == "fully" and "brightness" in entity.features:
        return [("set_brightness", 100)]
    return (level if frame.property != "color" else []) or _switch(frame, entity)


def _fan(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property not in (None, "speed") or frame.unit in IN_DEGREES or frame.color:
        return []
    if frame.number is not None and frame.unit is None and 0 < frame.number < 10:
        return []  # a numbered speed, of which fans have different counts
    level = _level(frame, "set_fan_speed", "fan", lowest=_FAN_STEP)
    if level and level[0][0] != "set_fan_speed":
        now, step = entity.attributes.get("percentage") or 0, frame.number or _FAN_STEP
        if not isinstance(now, int | float):
            return []
        return [("set_fan_speed", min(max(now + (step if frame.change == "up" else -step), 0), 100))]
    return level or _switch(frame, entity)


def _cover(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property not in (None, "position") or frame.unit in IN_DEGREES or frame.color:
        return []
    drawn = "open" if entity.state == "closed" else "close"
    moves = {"open": "open", "up": "open", "close": "close", "down": "close", "draw": drawn}
    if entity.domain == "valve":
        moves = {"open": "open", "on": "open", "close": "close", "off": "close"}
    elif entity.guards_entry or entity.device_class == "awning":  # an awning opens downwards
        moves = {"open": "open", "close": "close"} | (
            {"up": "open", "down": "close"} if frame.verb in ("raise", "lower") and entity.guards_entry else {}
        )
    move = moves.get(frame.change or "")
    if frame.number is None:
        return [(move, None)] if move and frame.extent != "slightly" else []
    if frame.joint == "by" or (frame.change and not move):
        return []
    if move == "close" and frame.joint is None:  # "three quarters closed" leaves a quarter open
        return [("set_position", 50)] if frame.number == 50 else []
    return [("set_position", frame.number)]


def _lock(frame: Frame, entity: Entity) -> list[Step]:
    plain = not (frame.property or frame.color or frame.number is not None or frame.extent == "slightly")
    return [(frame.change, None)] if plain and frame.change in ("lock", "unlock") and frame.change else []


def _climate(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property not in (None, "temperature") or frame.unit == "percent" or frame.color:
        return []
    if frame.extent == "fully" and frame.change in ("up", "down"):
        return []
    level = _level(frame, "set_temperature", "temperature")
    switched: list[Step] = [("turn_on", None)] if level and frame.change == "on" and entity.state == "off" else []
    return switched + level or _switch(frame, entity)


def _player(frame: Frame, entity: Entity) -> list[Step]:
    if frame.property not in (None, "volume", "soft") or frame.unit in IN_DEGREES or frame.color:
        return []
    if frame.change in ("mute", "unmute") and frame.change:
        return [(frame.change, None)] if frame.number is None else []
    if frame.change in ("on", "off") and frame.number is None:
        if frame.property or find("(sound | audio)", frame.target):
            return [("unmute" if frame.change == "on" else "mute", None)]
        if find("(music | song | track | playback | podcast | tunes)", frame.target) or "power" not in entity.features:
            return [("media_pause" if frame.change == "off" else "media_resume", None)]
    if (
        entity.device_class == "tv"
        and frame.number
        and not (frame.property or frame.unit or frame.change in ("up", "down"))
    ):
        return []  # a channel, as likely
    return _level(frame, "set_volume", "volume") or _switch(frame, entity)


def _vacuum(frame: Frame, entity: Entity) -> list[Step]:
    return [({"turn_on": "vacuum_start"}.get(action, "vacuum_dock"), None) for action, _ in _untoggled(frame, entity)]


def _scene(frame: Frame, entity: Entity) -> list[Step]:
    return [("activate", None) for action, _ in _untoggled(frame, entity) if action == "turn_on"]


def _untoggled(frame: Frame, entity: Entity) -> list[Step]:
    return [] if frame.change == "toggle" else _switch(frame, entity)


_MEANINGS: dict[str, Callable[[Frame, Entity], list[Step]]] = {
    "light": _light, "fan": _fan, "cover": _cover, "valve": _cover, "lock": _lock, "climate": _climate,
    "media_player": _player, "vacuum": _vacuum, "scene": _scene, "script": _scene,
}  # fmt: skip
