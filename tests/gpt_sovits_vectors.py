"""GPT-SoVITS's test checkpoints, made from their recipes, and what the original computes from them."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

from corevoice.models.gpt_sovits.archives import archive_source
from corevoice.store.torch_writer import write_torch_archive

CARRIED = Path(__file__).parent / "models/gpt_sovits"
SHARED = Path(__file__).parents[2] / "shared/gpt-sovits"
PAIRS = {"v2ProPlus": "tiny-a/v2ProPlus", "v2": "tiny-a/v2", "v2Pro": "tiny-b/v2Pro", "v1": "tiny-b/v1"}


def find(name):
    for root in (CARRIED, SHARED):
        if (root / name).exists():
            return root / name
    pytest.skip(f"needs ../shared/gpt-sovits/{name}")


def vectors(folder):
    """Features are widened to fp32."""
    with np.load(find(f"{folder}/expected.npz")) as arrays:
        return {name: a.astype(np.float32) if a.dtype == np.float16 else a for name, a in arrays.items()}


def rows(name):
    return [line.split("\t") for line in find(f"{name}.tsv").read_text().splitlines()[1:]]


def recipe(name):
    for tensor, dtype, shape, offset, scale, checksum in rows(name):
        uniform = np.random.default_rng(zlib.crc32(f"{name}/{tensor}".encode())).random(json.loads(shape))
        values = np.asarray(float(offset) + float(scale) * (2 * uniform - 1)).astype(dtype)
        assert zlib.crc32(values.tobytes()) == int(checksum, 16), tensor
        yield tensor, values


def config(name):
    return json.loads(find(f"{name}.json").read_text())


def written(path, tensors, settings=None, mark=""):
    write_torch_archive(path, tensors, settings, mark)
    return archive_source(path)


def tiny_pair(version, folder):
    """The sources of the GPT model and of SoVITS."""
    name = f"{PAIRS[version]}/sovits"
    mark = {"v2Pro": "05", "v2ProPlus": "06"}.get(version, "")
    t2s = archive_source(find(f"{PAIRS[version]}/t2s.ckpt"))
    return t2s, written(folder / f"{version}.pth", recipe(name), config(name), mark)


def with_config(name, folder):
    """HuBERT or BERT, as a folder of the published form."""
    folder.mkdir(exist_ok=True)
    shutil.copyfile(find(f"{name}.json"), folder / "config.json")
    return written(folder / "pytorch_model.bin", recipe(name))


def from_pcm(pcm):
    return pcm.astype(np.float32) / 32768
