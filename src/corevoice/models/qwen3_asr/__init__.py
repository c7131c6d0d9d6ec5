"""Qwen3-ASR: its catalogue entries."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.store.sources import Entry

Name = Literal["qwen3-asr-0.6b", "qwen3-asr-1.7b"]


def _entry(size: str, revision: str, *weights: str) -> Entry:
    name = f"Qwen3-ASR-{size}"
    files = dict.fromkeys(["config.json", "vocab.json", "merges.txt", "tokenizer_config.json", *weights])
    return Entry(name.lower(), "qwen3_asr", f"Qwen/{name}", revision, files, "Recognises 30 languages")


_ENTRIES = [
    _entry("0.6B", "5eb144179a02acc5e5ba31e748d22b0cf3e303b0", "model.safetensors"),
    _entry(
        "1.7B",
        "7278e1e70fe206f11671096ffdd38061171dd6e5",
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
    ),
]

FAMILY = Family(
    "qwen3_asr",
    "Qwen3-ASR",
    "asr",
    _ENTRIES,
    model_type="qwen3_asr",
    estimated_mb={"qwen3-asr-0.6b": 1900, "qwen3-asr-1.7b": 4700},
)
