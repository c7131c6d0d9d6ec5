"""Records what the makers' code gives for the random checkpoints in tiny/, into tiny/oracle.npz.

Run by hand, with torch, transformers==4.57.6, librosa and soundfile, and with qwen-asr==0.0.6 and accelerate
installed without their dependencies. A clip is whisper/speech.flac, cut or repeated by `np.resize` to its stored
length. Greedy ids include the stop id if one came; a margin is the best logit less the second best.
"""

import sys
import types
from pathlib import Path

import numpy as np
import soundfile
import torch
from transformers import MoonshineForConditionalGeneration

HERE = Path(__file__).parent
CONTEXT = "Technical terms: Atticus, Zorvane"
PROMPTS = {"plain": ("", None), "context": (CONTEXT, None), "forced": (CONTEXT, "English")}
SEARCH = {"max_new_tokens": 24, "do_sample": False, "output_logits": True}
ENCODER_STEP = 8  # every eighth row of an encoder's output is kept


def steps(output, prompt_length):
    logits = torch.cat(output.logits)
    best = logits.topk(2).values
    yield "prompt_ids", output.sequences[0, :prompt_length]
    yield "greedy_ids", output.sequences[0, prompt_length:]
    yield "first_logits", logits[0]
    yield "last_logits", logits[-1]
    yield "margins", best[:, 0] - best[:, 1]


def load_qwen():
    sys.modules["nagisa"] = types.ModuleType("nagisa")  # imported for the aligner, which is not used
    from qwen_asr import Qwen3ASRModel

    asr = Qwen3ASRModel.from_pretrained(str(HERE / "tiny/qwen3-asr"), dtype=torch.float32, attn_implementation="eager")
    tower = asr.model.thinker.audio_tower

    def with_windows(layer, arguments, keywords):  # on a CPU the makers' code leaves its 8 s windows out
        return arguments, keywords | {"attention_mask": tower._prepare_attention_mask(*arguments)}

    for layer in tower.layers:
        layer.register_forward_pre_hook(with_windows, with_kwargs=True)
    return asr


def qwen(asr, samples):
    for name, (context, language) in PROMPTS.items():
        text = asr._build_text_prompt(context, language)
        inputs = asr.processor(text=[text], audio=[samples], return_tensors="pt", padding=True)
        output = asr.model.generate(**inputs, eos_token_id=asr.model.generation_config.eos_token_id, **SEARCH)
        for key, value in steps(output, inputs["input_ids"].shape[1]):
            yield f"{name}.{key}", value
    encoded = asr.model.thinker.get_audio_features(inputs["input_features"], inputs["feature_attention_mask"])
    yield "encoder", encoded[::ENCODER_STEP]


def moonshine(model, samples):
    waveform = torch.from_numpy(samples)[None]
    yield from steps(model.generate(waveform, return_dict_in_generate=True, **SEARCH), 1)
    yield "encoder", model.model.encoder(waveform).last_hidden_state[0, ::ENCODER_STEP]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    speech, _ = soundfile.read(HERE / "whisper/speech.flac", dtype="float32")
    models = {
        qwen: load_qwen(),
        moonshine: MoonshineForConditionalGeneration.from_pretrained(HERE / "tiny/moonshine"),
    }
    arrays = {"qwen.context": CONTEXT, "encoder_step": ENCODER_STEP}
    for clip, length in {"blip": 11200, "short": len(speech), "long": 2 * len(speech)}.items():
        arrays[f"{clip}.length"] = length
        for record, model in models.items():
            values = record(model, np.resize(speech, length))
            arrays |= {f"{record.__name__}.{clip}.{key}": value.numpy() for key, value in values}
    np.savez_compressed(HERE / "tiny/oracle.npz", **arrays)
