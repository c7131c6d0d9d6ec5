"""Whisper base on faster-whisper, built from OpenAI's own safetensors: its converter would need PyTorch."""

import json
import shutil
from pathlib import Path

import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

REPOSITORY, REVISION = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
LAYERS, HEADS = 6, 8


def load_whisper(folder):
    names = ["model.safetensors", "tokenizer.json", "generation_config.json"]
    weights, tokenizer, generation = (hf_hub_download(REPOSITORY, name, revision=REVISION) for name in names)
    spec = _spec(load_file(weights))
    settings, tokens = json.loads(Path(generation).read_bytes()), Tokenizer.from_file(tokenizer)
    spec.config.suppress_ids, spec.config.suppress_ids_begin = (
        settings["suppress_tokens"],
        settings["begin_suppress_tokens"],
    )
    spec.config.lang_ids = sorted(settings["lang_to_id"].values())
    spec.register_vocabulary([tokens.id_to_token(index) for index in range(spec.get_vocabulary_size())])
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    return WhisperModel(str(folder), device="cpu", compute_type="float32", cpu_threads=2)


def _spec(tensors):
    def linear(target, *names):
        weights = [tensors[f"{name}.weight"] for name in names]
        biases = [tensors.get(f"{name}.bias", np.zeros(len(weights[0]), np.float32)) for name in names]
        target.weight, target.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(target, name):
        target.gamma, target.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]

    def attention(target, name, fused):
        norm(target.layer_norm, f"{name}_layer_norm")
        for layer, parts in zip(target.linear, [*fused, ["out"]], strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in parts))

    spec = WhisperSpec(LAYERS, HEADS, LAYERS, HEADS)
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensors["model.decoder.embed_tokens.weight"]
    for half, root in [(spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")]:
        half.position_encodings.encodings = tensors[f"{root}.embed_positions.weight"]
        norm(half.layer_norm, f"{root}.layer_norm")
        for index, layer in enumerate(half.layer):
            name = f"{root}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", ["qkv"])
            if half is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", ["q", "kv"])
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    return spec
