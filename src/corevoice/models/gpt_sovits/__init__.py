"""GPT-SoVITS v1, v2, v2Pro and v2ProPlus: their catalogue entries."""

from typing import Literal

from corevoice.models.family import Family
from corevoice.models.gpt_sovits.options import LoadOptions, Options
from corevoice.store.sources import Entry

Name = Literal["gpt-sovits", "gpt-sovits-v1", "gpt-sovits-v2", "gpt-sovits-v2pro", "gpt-sovits-v2proplus"]

_REPOSITORY = "lj1995/GPT-SoVITS"
_REVISION = "336b2ec4e8d4ac74740798dd40af44e74659ecaf"
_MIRROR = "XXXXRT/GPT-SoVITS-Pretrained"
_MIRROR_REVISION = "0c47645e02a7bc3688d7b263b0042c81e3cd82cd"


def _entry(name: str, summary: str, *files: str) -> Entry:
    name = f"gpt-sovits-{name.lower()}"
    mirror = f"{_MIRROR}/pretrained_models"
    return Entry(name, "gpt_sovits", _REPOSITORY, _REVISION, dict.fromkeys(files), summary, mirror)


def _base_pair(version: str, gpt: str, sovits: str) -> Entry:
    return _entry(version, f"GPT-SoVITS {version}: clones voices", gpt, sovits)


def _transformer(name: str, summary: str, folder: str) -> Entry:
    return _entry(name, summary, f"{folder}/pytorch_model.bin", f"{folder}/config.json")


BASE_MODELS = {
    "v1": _base_pair("v1", "s1bert25hz-2kh-longer-epoch=68e-step=50232.ckpt", "s2G488k.pth"),
    "v2": _base_pair(
        "v2",
        "gsv-v2final-pretrained/s1bert25hz-5kh-longer-epoch=12-step=369668.ckpt",
        "gsv-v2final-pretrained/s2G2333k.pth",
    ),
    "v2Pro": _base_pair("v2Pro", "s1v3.ckpt", "v2Pro/s2Gv2Pro.pth"),
    "v2ProPlus": _base_pair("v2ProPlus", "s1v3.ckpt", "v2Pro/s2Gv2ProPlus.pth"),
}
# What the versions share. Each is listed among the models once it is on disk.
SHARED = {
    "hubert": _transformer("hubert", "GPT-SoVITS's HuBERT, for new references", "chinese-hubert-base"),
    "bert": _transformer("bert", "GPT-SoVITS's BERT, for Mandarin", "chinese-roberta-wwm-ext-large"),
    "sv": _entry("sv", "GPT-SoVITS's speaker model, for new references", "sv/pretrained_eres2netv2w24s4ep4.ckpt"),
    "g2pw": Entry("gpt-sovits-g2pw", "gpt_sovits", _MIRROR, _MIRROR_REVISION, {"G2PWModel.zip": None}, "g2pW", _MIRROR),
}

FAMILY = Family(
    "gpt_sovits",
    "GPT-SoVITS",
    "tts",
    list(BASE_MODELS.values()),
    parts=list(SHARED.values()),
    aliases={"gpt-sovits": "gpt-sovits-v2proplus"},
    refusals={
        f"gpt-sovits-{version}": f"GPT-SoVITS {version} is not supported. Use v1, v2, v2Pro or v2ProPlus."
        for version in ("v3", "v4")
    },
    layout="a GPT-SoVITS .ckpt and .pth",
    load_options=LoadOptions,
    options=Options,
    clones=True,
    estimated_mb={
        "gpt-sovits-v1": 450,
        "gpt-sovits-v2": 450,
        "gpt-sovits-v2pro": 700,
        "gpt-sovits-v2proplus": 750,
        "gpt-sovits-hubert": 190,
        "gpt-sovits-sv": 210,
        "gpt-sovits-bert": 690,
        "gpt-sovits-g2pw": 600,
    },
)
