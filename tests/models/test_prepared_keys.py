"""The keys of prepared weights are those that the first release computed.

A key hashes the `repr` of a network's parts, so renaming a part's class or a field, or making the parts in another
order, would convert every user's weights again.
"""

import hashlib
import shutil
from pathlib import Path

import pytest
from gpt_sovits_vectors import CARRIED

from corevoice.kernels import Engine
from corevoice.models.gpt_sovits.archives import archive_source
from corevoice.models.gpt_sovits.bert import Bert
from corevoice.models.gpt_sovits.hubert import Hubert
from corevoice.models.gpt_sovits.speaker import SpeakerModel
from corevoice.models.opening import open_model
from corevoice.reporting import no_progress
from corevoice.store.prepared import prepared_files
from corevoice.store.tensor_file import TensorFile

HERE = Path(__file__).parent
MOSS = HERE / "moss/tiny-a/lm"
QWEN = HERE / "tiny/qwen3-asr"
MOONSHINE = HERE / "tiny/moonshine"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path / "home"))


def keys_of(*checkpoints):
    keys = []
    for components in checkpoints:
        keys += [" ".join(components.prepared_key(name)) for name in components._specs]
    return keys


@pytest.mark.parametrize(
    ("model", "precision", "released"),
    [
        (MOSS, "fp32", ["lm-fp32 1e91212c27ff9cd5", "codec-fp32 95a7ff3647f2a79b", "encoder-fp32 3e7933fd13fced97"]),
        (MOSS, "int4", ["lm-int4 f1731b1cfafe0bbf", "codec-int8 69b945aa55ce436e", "encoder-int8 646f2e1db47874c8"]),
        (QWEN, "fp32", ["encoder-fp32 a23cb1fc7f3c5e35", "lm-fp32 4697eac9b5894e1b"]),
        (QWEN, "int4", ["encoder-int8 27e15dacbed083e4", "lm-int4 26ff874801366f79"]),
        (MOONSHINE, "fp32", ["encoder-fp32 4205af431a48de88", "lm-fp32 4a7913384b64a517"]),
        (MOONSHINE, "full_int8", ["encoder-int8 6cdb776a4450617c", "lm-int8 627ebef26af34c53"]),
        (
            "gpt-sovits-v1",
            "fp32",
            [
                "lm-fp32 aff7fc914cdd6122",
                "vits-fp32 ee0d5342bb95c433",
                "prompt-fp32 2d508156e076ef7a",
                "style-fp32 5c853044d4352022",
            ],
        ),
        (
            "gpt-sovits-v2proplus",
            "selective_int8",
            [
                "lm-int8 27b2f5a05de8e0a7",
                "vits-fp32 ad4c716ab517d7a5",
                "prompt-fp32 2d508156e076ef7a",
                "style-fp32 33098136ece603bb",
            ],
        ),
    ],
)
def test_a_models_keys(model, precision, released):
    assert keys_of(*open_model(model, precision, 1).components) == released


@pytest.mark.parametrize(
    ("network", "config", "released"),
    [
        (Hubert, "hubert.json", "hubert-fp32 a31bb54847c5b101"),
        (Bert, "bert.json", "bert-fp32 1f14a120aec50ef9"),
        (SpeakerModel, None, "speaker-fp32 3a383d1605a7933b"),
    ],
)
def test_the_keys_of_gpt_sovits_encoders(tmp_path, network, config, released):
    if config:
        shutil.copyfile(CARRIED / "tiny-a/shared" / config, tmp_path / "config.json")
    source = archive_source(tmp_path / "pytorch_model.bin")
    assert keys_of(network(source, Engine(1), no_progress).components) == [released]


def test_a_prepared_file_keeps_the_names_of_its_tensors():
    """A file whose key still matches is read by these names."""
    open_model(MOONSHINE, "full_int8", 1).prepare()
    names = [sorted(TensorFile(path)._index["tensors"]) for path in prepared_files()]
    assert hashlib.sha256(repr(names).encode()).hexdigest()[:16] == "5fc1462a91e89971"
