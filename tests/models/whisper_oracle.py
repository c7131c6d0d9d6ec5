"""Records what OpenAI's own code gives for Whisper tiny on the clips in whisper/, into whisper/oracle.npz.

Run by hand, with torch, openai-whisper==20250625, safetensors, huggingface_hub and soundfile. The clips are Kokoro's.
Keys begin with a clip's name. A slice's indices are stored too: `mel_frames`, `encoder_rows` and `logit_ids`.
"""

import json
from pathlib import Path

import numpy as np
import soundfile
import torch
import whisper
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from whisper.timing import find_alignment
from whisper.tokenizer import get_tokenizer

REPOSITORY, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
FOLDER = Path(__file__).with_name("whisper")
CLIPS = {"speech": "en", "spanish": "es"}
PROMPT = "Atticus, Zorvane"

MEL_FRAMES = np.r_[0:3, 10:600:10, 1500, 2999]
ENCODER_ROWS = np.r_[0:2, 20:300:20, 750, 1499]
LOGIT_IDS = np.r_[0:50257:97, 50257:50420, 50420:51865:50]

# From the safetensors' names to the original's, applied in this order.
RENAMED = {
    "model.": "",
    "layers.": "blocks.",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def published(name):
    return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))


def original_name(name):
    for old, new in RENAMED.items():
        name = name.replace(old, new)
    return name


def load():
    config, generation = (
        json.loads(published(f"{name}.json").read_bytes()) for name in ("config", "generation_config")
    )
    audio = "num_mel_bins max_source_positions d_model encoder_attention_heads encoder_layers"
    text = "vocab_size max_target_positions d_model decoder_attention_heads decoder_layers"
    model = whisper.Whisper(whisper.ModelDimensions(*(config[key] for key in f"{audio} {text}".split())))
    tensors = load_file(published("model.safetensors"))
    model.load_state_dict({original_name(name): tensor for name, tensor in tensors.items()})
    heads = torch.zeros(config["decoder_layers"], config["decoder_attention_heads"], dtype=torch.bool)
    for layer, head in generation["alignment_heads"]:
        heads[layer, head] = True
    model.alignment_heads = heads.to_sparse()
    return model.eval()


def record(model, samples, language):
    tokenizer = get_tokenizer(multilingual=True, language=language, task="transcribe")
    mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(samples))
    encoded = model.encoder(mel[None])
    yield "mel", mel[:, MEL_FRAMES]  # [bands, frames]
    yield "encoder", encoded[0, ENCODER_ROWS]

    start = tokenizer.sot_sequence_including_notimestamps
    yield "start_ids", start
    yield "first_logits", model.decoder(torch.tensor([start]), encoded)[0, -1, LOGIT_IDS]  # before any mask

    _, languages = model.detect_language(encoded[0])
    codes = sorted(languages, key=tokenizer.to_language_token)
    yield "language_codes", codes
    yield "language_probabilities", np.float32([languages[code] for code in codes])

    searches = {
        "greedy": {},
        "timestamps": {"without_timestamps": False},
        "prompted": {"prompt": PROMPT},
        "beam": {"beam_size": 5},
        "translation": {"task": "translate"},
    }
    results = {}
    for name, options in searches.items():
        options = {"language": language, "without_timestamps": True, "fp16": False} | options
        results[name] = result = whisper.decode(model, encoded[0], **options)
        yield f"{name}.tokens", result.tokens  # without the end token
        yield f"{name}.text", result.text
        yield f"{name}.mean_log_probability", result.avg_logprob
        yield f"{name}.no_speech", result.no_speech_prob

    # Of the greedy tokens, before punctuation joins its word and long words are shortened.
    timings = find_alignment(model, tokenizer, results["greedy"].tokens, mel, len(samples) // 160)
    yield "words", [timing.word for timing in timings]
    yield "word_times", [(timing.start, timing.end) for timing in timings]
    yield "word_probabilities", [timing.probability for timing in timings]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    model = load()
    arrays = {"mel_frames": MEL_FRAMES, "encoder_rows": ENCODER_ROWS, "logit_ids": LOGIT_IDS, "prompt": PROMPT}
    for clip, language in CLIPS.items():
        samples, _ = soundfile.read(FOLDER / f"{clip}.flac", dtype="float32")
        arrays |= {f"{clip}.{key}": np.asarray(value) for key, value in record(model, samples, language)}
    np.savez_compressed(FOLDER / "oracle.npz", **arrays)
