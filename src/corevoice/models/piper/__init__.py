"""Piper: its catalogue entries, one for each voice, and its options."""

import re
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from corevoice.models.family import Family
from corevoice.options import option
from corevoice.store.sources import Entry

Name = Literal["piper", "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"]

_REPOSITORY = "rhasspy/piper-voices"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_VOICE_NAME = re.compile(r"(?:piper[-:/])?([a-z]{2,3})_([a-z]{2})-([\w-]+)-(x_low|low|medium|high)", re.IGNORECASE)


def voice_entry(name: str) -> Entry | None:
    """Where the repository would have the voice, if `name` is shaped like one."""
    match = _VOICE_NAME.fullmatch(name)
    if match is None:
        return None
    language, region, speaker, quality = match.groups()
    locale = f"{language.lower()}_{region.upper()}"
    name = f"{locale}-{speaker}-{quality.lower()}"
    graph = f"{language.lower()}/{locale}/{speaker}/{quality.lower()}/{name}.onnx"
    return Entry(name, "piper", _REPOSITORY, _REVISION, dict.fromkeys([graph, f"{graph}.json"]), "A Piper voice")


def _with_digests(name: str, graph_sha256: str, config_sha256: str) -> Entry:
    entry = voice_entry(name)
    assert entry
    graph, config = entry.files
    return replace(entry, files={graph: graph_sha256, config: config_sha256})


_ENTRIES = [
    _with_digests(
        "en_US-ljspeech-medium",
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
    _with_digests(
        "en_US-john-medium",
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    ),
    _with_digests(
        "en_GB-cori-high",
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    ),
]


@dataclass(frozen=True)
class Options:
    KEYED: ClassVar = ("seed", "noise_scale", "noise_w")

    seed: int | None = option(
        None, "Chooses the random numbers. The same seed gives the same sound.", between=(0, 2**64 - 1)
    )
    noise_scale: float | None = option(None, "How much the sound varies.", between=(0, 2))
    noise_w: float | None = option(None, "How much the lengths of phonemes vary.", between=(0, 2))


FAMILY = Family(
    "piper",
    "Piper",
    "tts",
    _ENTRIES,
    layout="a Piper voice's .onnx file with its .onnx.json beside it",
    options=Options,
    voice_entry=voice_entry,
    download_mb={"en_US-ljspeech-medium": 64, "en_US-john-medium": 64, "en_GB-cori-high": 115},
)
