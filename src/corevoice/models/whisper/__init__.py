"""Whisper: its catalogue entries."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.store.sources import Entry
from corevoice.text.language_names import NAMES

Name = Literal[
    "whisper-tiny",
    "whisper-base",
    "whisper-small",
    "whisper-medium",
    "whisper-large-v2",
    "whisper-large-v3",
    "whisper-large-v3-turbo",
    "whisper-tiny.en",
    "whisper-base.en",
    "whisper-small.en",
    "whisper-medium.en",
    "whisper-turbo",
    "whisper-large",
]

LANGUAGES = [code for code in NAMES if code not in ("fil", "yue")]  # of the multilingual sizes before large-v3


def _entry(size: str, summary: str, revision: str, weights_sha256: str | None = None) -> Entry:
    name = f"whisper-{size}"
    files = dict.fromkeys(["config.json", "generation_config.json", "tokenizer.json"]) | {
        "model.safetensors": weights_sha256
    }
    return Entry(name, "whisper", f"openai/{name}", revision, files, f"Recognises {summary}")


_ENTRIES = [
    _entry(
        "tiny",
        "99 languages; 39M parameters",
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    ),
    _entry(
        "base",
        "99 languages; 74M",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    ),
    _entry(
        "small",
        "99 languages; 244M",
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
    ),
    _entry("medium", "99 languages; 769M", "abdf7c39ab9d0397620ccaea8974cc764cd0953e"),
    _entry("large-v2", "99 languages; 1.5B", "ae4642769ce2ad8fc292556ccea8e901f1530655"),
    _entry("large-v3", "100 languages; 1.5B", "06f233fe06e710322aca913c1bc4249a0d71fce1"),
    _entry("large-v3-turbo", "100 languages; 809M", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9"),
    _entry("tiny.en", "English", "87c7102498dcde7456f24cfd30239ca606ed9063"),
    _entry("base.en", "English", "911407f4214e0e1d82085af863093ec0b66f9cd6"),
    _entry("small.en", "English", "e8727524f962ee844a7319d92be39ac1bd25655a"),
    _entry("medium.en", "English", "2e98eb6279edf5095af0c8dedb36bdec0acd172b"),
]

FAMILY = Family(
    "whisper",
    "Whisper",
    "asr",
    _ENTRIES,
    aliases={"whisper-turbo": "whisper-large-v3-turbo", "whisper-large": "whisper-large-v3"},
    model_type="whisper",
    download_mb={"whisper-tiny": 154, "whisper-base": 293, "whisper-small": 970},
    estimated_mb={
        "whisper-medium": 3100,
        "whisper-large-v2": 6200,
        "whisper-large-v3": 3100,
        "whisper-large-v3-turbo": 1600,
        "whisper-tiny.en": 150,
        "whisper-base.en": 290,
        "whisper-small.en": 970,
        "whisper-medium.en": 3100,
    },
)
