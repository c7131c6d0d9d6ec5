"""Whisper on faster-whisper, built from OpenAI's own safetensors: its converter would need PyTorch."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from built import built_once
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

REVISIONS = {
    "tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


def load_whisper(folder):
    """Whisper base in float32, built in `folder`. A second thread would spin against the other test process."""
    _convert("base", folder)
    return WhisperModel(str(folder), device="cpu", compute_type="float32", cpu_threads=1)


def whisper_folder(size):
    """CTranslate2's folder for openai/whisper-`size`."""
    return built_once(f"ctranslate2-whisper-{size}-{REVISIONS[size][:8]}", partial(_convert, size))


def _convert(size, folder):
    def published(name):
        return Path(hf_hub_download(f"openai/whisper-{size}", name, revision=REVISIONS[size]))

    config, settings = (json.loads(published(f"{name}.json").read_bytes()) for name in ("config", "generation_config"))
    spec = _spec(config, load_file(published("model.safetensors")))
    spec.config.suppress_ids = settings["suppress_tokens"]
    spec.config.suppress_ids_begin = settings["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(settings["lang_to_id"].values())
    spec.config.alignment_heads = settings["alignment_heads"]
    tokens = Tokenizer.from_file(str(published("tokenizer.json")))
    spec.register_vocabulary([tokens.id_to_token(index) for index in range(spec.get_vocabulary_size())])
    spec.validate()
    spec.optimize("float16")  # as OpenAI trained them and as faster-whisper's own downloads hold them
    spec.save(str(folder))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(published(name), folder / name)


def _spec(config, tensors):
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

    sizes = "encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads"
    spec = WhisperSpec(*(config[name] for name in sizes))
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
