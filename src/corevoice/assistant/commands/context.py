"""What a sentence is understood against."""

from dataclasses import dataclass

from corevoice.assistant.commands.names import Names
from corevoice.assistant.home import Entity, Home


@dataclass(frozen=True)
class Context:
    home: Home
    names: Names
    area: str | None
    timers: tuple[str | None, ...] = ()
    mentioned: tuple[Entity, ...] = ()  # what "it" and "them" mean
    mentioned_timer: tuple[str | None, ...] = ()  # the timer that "it" means, if it means one
    chosen: frozenset[str] = frozenset()  # entities picked in answer to "which one?"
    cased: bool = False  # the transcript has capitals, so a name would have one
    asking: bool = False  # the sentence ends in a question mark
