"""Moonshine: its catalogue entries."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.store.sources import Entry

Name = Literal["moonshine-tiny", "moonshine-base"]


def _entry(name: str, revision: str) -> Entry:
    files = dict.fromkeys(["config.json", "tokenizer.json", "model.safetensors"])
    return Entry(name, "moonshine", f"moonshine-ai/{name}", revision, files, "Recognises English")


_ENTRIES = [
    _entry("moonshine-tiny", "390624ed33d594443aa4aa221f5b9f283b545b5a"),
    _entry("moonshine-base", "7a73d8d55ac0ba2ef3ae761593f6784b51f96dcf"),
]

FAMILY = Family(
    "moonshine",
    "Moonshine",
    "asr",
    _ENTRIES,
    model_type="moonshine",
    estimated_mb={"moonshine-tiny": 110, "moonshine-base": 250},
)
