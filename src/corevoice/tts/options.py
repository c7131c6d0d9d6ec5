"""The options of the TTS pipeline, which every model takes. A family's own are declared in its folder."""

from dataclasses import dataclass
from typing import Any, ClassVar

from corevoice.models import catalogue
from corevoice.options import Option, declared, option

SLOWEST = 0.25
FASTEST = 4.0


@dataclass(frozen=True)
class SynthesisOptions:
    KEYED: ClassVar = ("voice", "speed", "language", "loudness")

    voice: str | None = option(None, "A voice, a saved voice, a blend or a speaker.", title="A voice", short_flag="-v")
    dialogue_voice: str | None = option(
        None, "A second voice, which reads quoted speech.", title="A dialogue voice", in_requests=False
    )
    voice_tags: bool = option(True, "Obey [voice:NAME] and [rate:1.2] in the text.", in_requests=False)
    speed: float = option(1.0, "How fast it speaks.", between=(SLOWEST, FASTEST), title="Speed")
    language: str | None = option(None, "The text's language, if it is not the voice's.", title="A language")
    lexicon: Any = option(None, "Your own pronunciations.", is_file=True)
    loudness: float | None = option(
        -16.0,
        "The level in LUFS, or off.",
        between=(-50, -10),
        title="Loudness in LUFS",
        can_be_off=True,
        metavar="LUFS",
        in_manifests=False,
    )


def every_option() -> list[Option]:
    """The pipeline's, and then those of all the families."""
    own = declared(SynthesisOptions)
    names = {each.name for each in own}
    return [*own, *(each for each in catalogue.synthesis_options() if each.name not in names)]
