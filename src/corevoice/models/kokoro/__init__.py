"""Kokoro-82M: its catalogue entry, its voices' names and its options."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from corevoice.models.family import Family, Voices
from corevoice.options import option
from corevoice.store.sources import Entry

Name = Literal["kokoro"]

ENTRY = Entry(
    name="kokoro",
    family="kokoro",
    repository="onnx-community/Kokoro-82M-v1.0-ONNX",
    revision="1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    files={"onnx/model.onnx": "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"},
    summary="Kokoro-82M: 54 voices, 8 languages",
)

_BY_PREFIX = {
    "af": "alloy aoede bella heart jessica kore nicole nova river sarah sky",
    "am": "adam echo eric fenrir liam michael onyx puck santa",
    "bf": "alice emma isabella lily",
    "bm": "daniel fable george lewis",
    "ef": "dora",
    "em": "alex santa",
    "ff": "siwis",
    "hf": "alpha beta",
    "hm": "omega psi",
    "if": "sara",
    "im": "nicola",
    "jf": "alpha gongitsune nezumi tebukuro",
    "jm": "kumo",
    "pf": "dora",
    "pm": "alex santa",
    "zf": "xiaobei xiaoni xiaoxiao xiaoyi",
    "zm": "yunjian yunxi yunxia yunyang",
}


def _published_voices() -> Iterator[str]:
    for prefix, names in _BY_PREFIX.items():
        yield from (f"{prefix}_{name}" for name in names.split())


PUBLISHED = tuple(_published_voices())
DEFAULT_VOICE = "af_heart"
_FOR_OPENAI_VOICES = {
    "alloy": "af_alloy",
    "ash": "am_michael",
    "ballad": "bm_george",
    "cedar": "am_fenrir",
    "coral": "af_bella",
    "echo": "am_echo",
    "fable": "bm_fable",
    "marin": "af_heart",
    "nova": "af_nova",
    "onyx": "am_onyx",
    "sage": "af_sarah",
    "shimmer": "af_sky",
    "verse": "am_puck",
}


@dataclass(frozen=True)
class LoadOptions:
    voices: str | os.PathLike[str] | None = option(
        None, "A folder or an archive of your own voices.", is_file=True, flag="--voices-dir", metavar="FOLDER"
    )


@dataclass(frozen=True)
class Options:
    KEYED: ClassVar = ("seed",)

    seed: int | None = option(None, "Has no effect, since the model draws no random numbers.", between=(-1, 2**64 - 1))


FAMILY = Family(
    "kokoro",
    "Kokoro",
    "tts",
    [ENTRY],
    layout="Kokoro's model.onnx or its folder",
    load_options=LoadOptions,
    options=Options,
    voices=Voices(PUBLISHED, DEFAULT_VOICE, r"(?i)[a-z][fm]_", _FOR_OPENAI_VOICES),
    download_mb={"kokoro": 354},
)
