"""The models known by name, each pinned to one revision of its repository."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    size: int
    sha256: str


@dataclass(frozen=True)
class Entry:
    name: str
    family: str  # a module of corevoice.models
    summary: str
    repository: str
    revision: str
    files: dict[str, File] = field(hash=False)  # by path in the repository, the checkpoint first


KOKORO = Entry(
    name="kokoro",
    family="kokoro",
    summary="Kokoro-82M v1.0 speech synthesis",
    repository="onnx-community/Kokoro-82M-v1.0-ONNX",
    revision="1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    files={"onnx/model.onnx": File(325532232, "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb")},
)

ENTRIES = {entry.name: entry for entry in [KOKORO]}


def find(name: str) -> Entry | None:
    """The entry with this name or repository, in any letter case."""
    wanted = name.lower()
    return next((entry for entry in ENTRIES.values() if wanted in (entry.name.lower(), entry.repository.lower())), None)
