"""The published graphs on ONNX Runtime, which our models are held to. The benchmarks use these too."""

import numpy as np
import onnx
import onnxruntime

from corevoice.models.kokoro.silence import Silence
from corevoice.models.kokoro.voices import PublishedVoices
from corevoice.models.piper.config import PiperConfig
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS

_GENERATOR = "/decoder/decoder/generator"
KOKORO_STAGES = {
    "albert": "/encoder/bert_encoder/Add",
    "durations": "/encoder/Div",
    "pitch": "/encoder/F0_proj/Conv",
    "energy": "/encoder/N_proj/Conv",
    "text": "/encoder/text_encoder/lstm/LSTM",
    "decoder": "/decoder/decoder/decode.3/Div_4",
    "source": f"{_GENERATOR}/Squeeze",
    "spectrum": f"{_GENERATOR}/Concat_3",
    "generator 1": f"{_GENERATOR}/Div_2",
    "generator 2": f"{_GENERATOR}/Div_4",
}


def kokoro_inputs(phonemes, voice):
    return np.array([0, *(SYMBOL_IDS[symbol] for symbol in phonemes), 0]), PublishedVoices().table(voice)[
        len(phonemes) - 1
    ]


class KokoroOracle:
    def __init__(self, path):
        model = onnx.load(path)
        model.graph.output.extend(onnx.ValueInfoProto(name=f"{node}_output_0") for node in KOKORO_STAGES.values())
        self.session = onnxruntime.InferenceSession(model.SerializeToString())

    def __call__(self, phonemes, voice, speed=1.0):
        """The waveform and each stage's output, by name."""
        ids, style = kokoro_inputs(phonemes, voice)
        outputs = self.session.run(None, {"input_ids": ids[None], "style": style[None], "speed": np.float32([speed])})
        return dict(zip(["waveform", *KOKORO_STAGES], (output.squeeze() for output in outputs), strict=True))


def kokoro_stage_pairs(network, theirs, phonemes, voice):
    """Our output and the graph's for each stage, every stage of ours being fed the graph's input to it."""
    ids, style = kokoro_inputs(phonemes, voice)
    timbre, manner = style.reshape(2, 1, -1)
    frames = np.maximum(np.round(theirs["durations"]), 1).astype(int)
    curves, text = np.stack([theirs["pitch"], theirs["energy"]], axis=1), theirs["text"].reshape(len(ids), -1)
    spectrum = np.pad(theirs["spectrum"].T, [(0, 0), (0, 10)])

    def rows(stage):
        return np.ascontiguousarray(theirs[stage].T)

    def as_complex(bins):  # an angle means nothing where the magnitude is rounding noise
        return bins[:, :11] * np.exp(1j * bins[:, 11:22])

    whole = Silence.none(frames.sum())
    encoded = network.prosody.encode(theirs["albert"], manner)
    ours = network.prosody.curves(encoded, frames, manner)
    yield "albert", network.albert(ids), theirs["albert"]
    yield "durations", network.prosody.durations(encoded), theirs["durations"]
    yield "pitch", ours[:, 0], theirs["pitch"]
    yield "energy", ours[:, 1], theirs["energy"]
    yield "text encoder", network.text_encoder(ids), text
    yield "decoder", network.decoder(np.repeat(text, frames, axis=0), curves, timbre), rows("decoder")
    yield "harmonic source", network.source.waveform(theirs["pitch"]), theirs["source"]
    yield "source spectrum", as_complex(network.source.spectrum(theirs["source"])), as_complex(spectrum)
    yield "generator 1", network.stages[0](rows("decoder"), spectrum, timbre, whole), rows("generator 1")
    yield "generator 2", network.stages[1](rows("generator 1"), spectrum, timbre, whole), rows("generator 2")
    yield "inverse stft", network.inverse_stft(rows("generator 2")), theirs["waveform"]


def piper_without_noise(graph, phonemes, speed=1.0, speaker=None):
    config = PiperConfig.read(f"{graph}.json")
    ids, _ = config.encode(phonemes)
    scales = np.float32([0, config.length_scale / speed, 0])
    inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}
    if speaker is not None:
        inputs["sid"] = np.array([speaker])
    return onnxruntime.InferenceSession(graph).run(None, inputs)[0].ravel()
