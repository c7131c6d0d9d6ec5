"""MOSS-TTS: its catalogue entries. Their shards are listed at the first download."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.models.moss_tts.options import LoadOptions, Options
from corevoice.store.sources import Entry

Name = Literal["moss-tts", "moss-tts-1.0"]


def _entry(name: str, repository: str, revision: str, summary: str) -> Entry:
    return Entry(name, "moss_tts", f"OpenMOSS-Team/{repository}", revision, {}, summary)


CODEC = _entry(
    "moss-audio-tokenizer", "MOSS-Audio-Tokenizer", "3cd226ba2947efa357ef453bcad111b6eafba782", "The MOSS codec"
)
_ENTRIES = [
    _entry(
        "moss-tts",
        "MOSS-TTS-v1.5",
        "cdd3b911b1585e3f2dbc7775ef10f9926f58850a",
        "MOSS-TTS v1.5: clones voices, 31 languages",
    ),
    # No commit of this one is known, so the first download takes the hub's newest and holds to it.
    _entry("moss-tts-1.0", "MOSS-TTS", "", "MOSS-TTS 1.0: clones voices, 20 languages"),
    CODEC,
]

FAMILY = Family(
    "moss_tts",
    "MOSS-TTS",
    "tts",
    _ENTRIES,
    parts=[CODEC],
    model_type="moss_tts_delay",
    load_options=LoadOptions,
    options=Options,
    clones=True,
    estimated_mb={"moss-tts": 24000, "moss-tts-1.0": 24000, "moss-audio-tokenizer": 7100},
)
