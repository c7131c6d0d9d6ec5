"""A tiny MOSS-TTS with random weights, and what the original code makes of it.

`python tests/tiny_moss.py` prints the table of divergences in docs/quality.md.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from language_models import divergence
from measures import snr

import corevoice
from corevoice.models.opening import open_model

TINY = Path(__file__).parent / "models" / "moss" / "tiny-a"
LM, CODEC = TINY / "lm", TINY / "codec"
EXPECTED = dict(np.load(TINY / "expected.npz"))
REQUESTS = json.loads((TINY / "requests.json").read_text("utf-8"))
RECORDING = corevoice.Audio(EXPECTED["enc_pcm"], 24000)
PLAIN = REQUESTS["plain"]["fields"]["text"]
MODES = ("bf16", "selective_int8", "full_int8", "selective_int4", "lm=int4,codec=int8")


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("home")
        patch.setenv("COREVOICE_HOME", str(folder))
        yield folder


def network_in(precision):
    model = open_model(LM, precision, 1, codec=CODEC)
    model.prepare()
    return model.network


def teacher_forced(lm, request):
    """The hidden row from which each of the original's rows was chosen."""
    prompt, rows, state = EXPECTED[f"{request}_prompt"], EXPECTED[f"{request}_rows"], lm.decoder.state()
    return np.concatenate([lm([part], [state]) for part in [prompt, *rows[:-1, None]]])


def distance_from_fp32(precision):
    """Over four requests: the audio heads' divergence and agreement, the mean shift of the log odds of stopping,
    and the codec's signal-to-noise ratio."""

    def outputs(network):
        lm, codec = network.lm, network.codec
        hidden = np.concatenate([teacher_forced(lm, name) for name in ("plain", "clone", "continuation", "penalty")])
        odds = np.diff(lm.text_logits(hidden, [lm.layout.gen, lm.layout.delay]))
        samples = codec.decode(EXPECTED["dec_codes"], codec.decoder.state())
        return lm.audio_logits(hidden).reshape(-1, lm.layout.pad), odds, samples

    (logits, odds, samples), exact = outputs(network_in(precision)), outputs(network_in("fp32"))
    noise = np.inf if np.array_equal(samples, exact[2]) else snr(samples, exact[2])
    return *divergence(logits, exact[0]), np.abs(odds - exact[1]).mean(), noise


if __name__ == "__main__":
    for mode in MODES:
        print("| `{}` | {:.1e} | {:.1%} | {:.3f} | {:.0f} dB |".format(mode, *distance_from_fp32(mode)))
