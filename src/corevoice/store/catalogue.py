"""The models known by name, each pinned to one revision of its repository."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    name: str
    family: str  # a package in corevoice.models
    repository: str
    revision: str
    # SHA-256 by path in the repository, the checkpoint first. None trusts the first download and holds it to that.
    files: dict[str, str | None] = field(hash=False)
    summary: str = ""


KOKORO = Entry(
    name="kokoro",
    family="kokoro",
    repository="onnx-community/Kokoro-82M-v1.0-ONNX",
    revision="1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    files={"onnx/model.onnx": "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"},
    summary="Kokoro-82M: 54 voices, 8 languages",
)

_PIPER_REPOSITORY = "rhasspy/piper-voices"
_PIPER_VOICE = re.compile(r"(?:piper[-:/])?([a-z]{2,3})_([a-z]{2})-([\w-]+)-(x_low|low|medium|high)", re.IGNORECASE)


def _piper_voice(name: str, graph_sha256: str | None = None, config_sha256: str | None = None) -> Entry | None:
    if not (match := _PIPER_VOICE.fullmatch(name)):
        return None
    language, region, speaker, quality = match.groups()
    locale, quality = f"{language.lower()}_{region.upper()}", quality.lower()
    name = f"{locale}-{speaker}-{quality}"
    graph = f"{language.lower()}/{locale}/{speaker}/{quality}/{name}.onnx"
    files = {graph: graph_sha256, f"{graph}.json": config_sha256}
    return Entry(name, "piper", _PIPER_REPOSITORY, "787e2bde51f316fdd6727dbe37b765f37c766413", files, "A Piper voice")


_PIPER_VOICES = [
    _piper_voice(
        "en_US-ljspeech-medium",
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
    _piper_voice(
        "en_US-john-medium",
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    ),
    _piper_voice(
        "en_GB-cori-high",
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    ),
]

ENTRIES = {entry.name: entry for entry in [KOKORO, *_PIPER_VOICES] if entry}

# Names that stand for a family in which each voice is a model of its own, and the voice to use by default.
COLLECTIONS = {"piper": "en_US-ljspeech-medium", _PIPER_REPOSITORY: "en_US-ljspeech-medium"}

_BY_NAME = {name.lower(): entry for name, entry in ENTRIES.items()} | {KOKORO.repository.lower(): KOKORO}


def find(name: str) -> Entry | None:
    """The entry that `name` stands for, in any letter case. Every name shaped like a Piper voice's has one."""
    voice = _piper_voice(name)
    return _BY_NAME.get((voice.name if voice else name).lower(), voice)
