"""Parakeet TDT: its catalogue entry."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.store.sources import Entry

Name = Literal["parakeet", "parakeet-tdt-0.6b-v3"]

LANGUAGES = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split()  # noqa: SIM905 (of v3)

_V3 = Entry(
    "parakeet-tdt-0.6b-v3",
    "parakeet",
    "nvidia/parakeet-tdt-0.6b-v3",
    "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    {
        "config.json": None,
        "processor_config.json": None,
        "tokenizer.json": None,
        "model.safetensors": "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11",
    },
    "Recognises 25 European languages; 0.6B",
)

FAMILY = Family(
    "parakeet",
    "Parakeet",
    "asr",
    [_V3],
    aliases={"parakeet": _V3.name},
    model_type="parakeet_tdt",
    download_mb={"parakeet-tdt-0.6b-v3": 2510},
)
