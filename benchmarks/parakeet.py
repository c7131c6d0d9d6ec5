"""Parakeet beside ONNX Runtime and ggml, on the recordings in ../shared/audio: speed, errors, start and memory.

The long recording is also given to Whisper, beside faster-whisper's batched pipeline and whisper.cpp.
"""

import argparse
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import harness
import numpy as np
import recordings
import soundfile
from built import built_once
from harness import row, table
from limits import Limits, byte_peak
from recogniser import whisper_folder
from recordings import RATE

import corevoice
from corevoice.eval.machine import cpu_name
from corevoice.eval.scoring import Errors, errors
from corevoice.kernels import Engine
from corevoice.models import catalogue
from corevoice.store.sources import Source

Peer = partial(harness.Peer, requirements="parakeet_peers.txt")
PAUSE = 0.5  # seconds between the clips of the long recording
PEERS_WINDOW = 20  # seconds, as onnx-asr's own VAD cuts
BATCHED = {"language": "en", "batch_size": 8, "beam_size": 1, "temperature": 0, "without_timestamps": True}


def checkpoint(name="parakeet"):
    return harness.published(name).parent


def onnx_files():
    def export(folder):
        with Peer("parakeet-onnx-files") as peer:
            peer("write", checkpoint(), folder)

    return built_once("parakeet-onnx-1", export)


def ggml_files(whisper_cpp):
    def convert(folder):
        with Peer("ggml-files") as peer:
            peer("parakeet", checkpoint(), folder / "f16.bin")
        for kind in ("q8_0", "q4_0"):
            command = [whisper_cpp / "parakeet-quantize", folder / "f16.bin", folder / f"{kind}.bin", kind]
            subprocess.run(command, check=True, capture_output=True)
        (folder / "f16.bin").unlink()

    return built_once("parakeet-ggml-1", convert)


def ggml_whisper(whisper_cpp, size):
    def convert(folder):
        with Peer("ggml-files") as peer:
            peer("whisper", checkpoint(f"whisper-{size}"), folder / "f16.bin")
        command = [whisper_cpp / "whisper-quantize", folder / "f16.bin", folder / "q8_0.bin", "q8_0"]
        subprocess.run(command, check=True, capture_output=True)

    return built_once(f"whisper-{size}-ggml-1", convert) / "q8_0.bin"


def peer_settings(chosen):
    """What starts each of Parakeet's peers. The ratios refer to the fastest."""
    library, files = chosen.whisper_cpp / "libparakeet.so", ggml_files(chosen.whisper_cpp)
    settings = {
        "onnx-asr": ("onnx-asr", onnx_files(), chosen.threads),
        "sherpa-onnx": ("sherpa-onnx", onnx_files(), chosen.threads),
        "whisper.cpp-q8_0": ("whisper.cpp", library, files / "q8_0.bin", chosen.threads),
        "whisper.cpp-q4_0": ("whisper.cpp", library, files / "q4_0.bin", chosen.threads),
    }
    return {name: settings[name] for name in chosen.peers or settings}


def ours(asr, path, **options):
    """The whole pipeline: VAD, decoding, guards and word times."""
    audio, start = corevoice.Audio(np.load(path), RATE), time.perf_counter()
    text = asr.transcribe(audio, **options).text
    return {"text": text, "seconds": time.perf_counter() - start}


def percent(count):
    return f"{100 * count.rate:.1f} % ({count.errors})"


def peak(chosen, folder):
    """How near the encoder comes to what the CPU can multiply."""
    most = byte_peak(Engine(chosen.threads))
    print(f"Bytes multiplied in registers: {most / 1e9:.0f} Gop/s\n")

    table("The encoder, with all that is no product", "5 s", "15 s", "30 s")
    speech = np.concatenate([clip.samples for clip in recordings.english()[:10]])
    for precision in ("full_int8", "auto"):
        asr, cells = corevoice.load("parakeet", precision, chosen.threads), []
        for seconds in (5, 15, 30):
            audio = corevoice.Audio(speech[: seconds * RATE], RATE)
            (runs,) = harness.alternate([partial(timed_encoding, asr, audio)], 5)
            rate = encoder_operations(seconds) / statistics.median(runs)
            cells.append(f"{seconds / statistics.median(runs):.0f}× real time, {100 * rate / most:.0f} % of the peak")
        row(asr.precision, *cells)


def timed_encoding(asr, audio):
    start = time.perf_counter()
    asr.encode(audio)
    return time.perf_counter() - start


def encoder_operations(seconds):
    """Of the blocks' integer products alone."""
    config = Source.of(catalogue.find("parakeet")).settings("config.json") / "encoder_config"
    width, hidden = config.size("hidden_size"), config.size("intermediate_size")
    weights = 4 * width * hidden + 4 * width**2 + 3 * width**2  # feed-forward, attention, convolution
    frames = seconds / 0.08
    return 2 * config.size("num_hidden_layers") * weights * frames


def european():
    return [clip for clip in recordings.foreign() if clip.language not in ("ja", "zh")]


def race(contenders, folder):
    """They take turns at each clip. For each: its seconds, and its errors in English and in the other languages."""
    seconds = dict.fromkeys(contenders, 0.0)
    english, others = dict.fromkeys(contenders, Errors()), dict.fromkeys(contenders, Errors())
    for clip, name, result in harness.take_turns(contenders, recordings.english() + european(), folder):
        seconds[name] += result["seconds"]
        counts = english if clip.language == "en" else others
        counts[name] += errors(clip.transcript, result["text"], language=clip.language)
    return seconds, english, others


def clips(chosen, folder):
    settings = peer_settings(chosen)
    with ExitStack() as stack:
        contenders = {name: partial(stack.enter_context(Peer(*each)), "transcribe") for name, each in settings.items()}
        contenders["parakeet"] = partial(ours, corevoice.load("parakeet", threads=chosen.threads))
        contenders["auto"] = partial(ours, corevoice.load("auto", threads=chosen.threads))
        seconds, english, others = race(contenders, folder)
    sound = sum(clip.seconds for clip in recordings.english() + european())
    fastest = min(seconds[name] for name in settings)
    table("Clips", "Times real time", "Beside the fastest peer", "Word errors, English", "European")
    for name, time_taken in seconds.items():
        speeds = [f"{sound / time_taken:.1f}", f"{fastest / time_taken:.2f}×"]
        row(name, *speeds, percent(english[name]), percent(others[name]))


def precisions(chosen, folder):
    table("Precision", "Word errors, English", "European")
    with Peer("parakeet-original", checkpoint(), chosen.threads) as original:
        contenders = {"The original, fp32": partial(original, "transcribe")}
        for precision in chosen.precisions:
            contenders[precision] = partial(ours, corevoice.load("parakeet", precision, chosen.threads))
        _, english, others = race(contenders, folder)
    for name in contenders:
        row(name, percent(english[name]), percent(others[name]))


def long_recording(minutes):
    """The English clips again and again, in another order each time: the samples of each, and the whole text."""
    random = np.random.default_rng(0)
    parts, texts = [], []
    while True:
        for clip in random.permutation(recordings.english()):
            parts.append(np.pad(clip.samples, (0, int(PAUSE * RATE))))
            texts.append(clip.transcript)
            if sum(map(len, parts)) >= 60 * minutes * RATE:
                return parts, " ".join(texts)


def windows(parts):
    """Cut in the pauses. The peers get these as a gift: they spend no time on a VAD, and it makes no mistake."""
    cuts = [0]
    for index in range(1, len(parts)):
        if sum(map(len, parts[cuts[-1] : index + 1])) > PEERS_WINDOW * RATE:
            cuts.append(index)
    return [np.concatenate(parts[first:end]) for first, end in itertools.pairwise([*cuts, len(parts)])]


def peer_on_windows(settings, parts, folder):
    seconds, texts = 0.0, []
    with Peer(*settings) as peer:
        for window in windows(parts):
            np.save(folder / "window.npy", window)
            answer = peer("transcribe", folder / "window.npy")
            seconds += answer["seconds"]
            texts.append(answer["text"])
    return {"seconds": seconds, "text": " ".join(texts), "peak": answer["peak"]}


def our_command(model, path, threads, *flags, **environment):
    """A whole run of `corevoice transcribe`, from the start of the process."""
    command = [sys.executable, "-m", "corevoice", "transcribe", path, "-m", model, "--threads", str(threads)]
    command += ["--format", "json", "--timings", *flags]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=harness.ENVIRONMENT | environment)
    seconds = time.perf_counter() - start
    megabytes = float(re.search(r"peak .* (\d+) MB", done.stderr)[1])
    return {"seconds": seconds, "text": json.loads(done.stdout)["text"], "peak": 1e6 * megabytes}


def whisper_cli(chosen, size, path):
    """Greedy, with no retry at a higher temperature."""
    command = [chosen.whisper_cpp / "whisper-cli", "-m", ggml_whisper(chosen.whisper_cpp, size), "-f", path]
    command += ["-t", str(chosen.threads), "-l", "en", "-bs", "1", "-bo", "1", "--no-fallback", "--no-prints"]
    start = time.perf_counter()
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {"seconds": time.perf_counter() - start, "text": re.sub(r"\[.*?\]", "", lines)}


def long_table(title, peers, own, sound, text):
    table(title, "Times real time", "Beside the fastest peer", "Word errors", "Peak memory")
    fastest = min(result["seconds"] for result in peers.values())
    for name, result in (peers | own).items():
        memory = f"{result['peak'] / 1e6:.0f} MB" if "peak" in result else ""
        speeds = [f"{sound / result['seconds']:.1f}", f"{fastest / result['seconds']:.2f}×"]
        row(name, *speeds, percent(errors(text, result["text"])), memory)


def long(chosen, folder):
    parts, text = long_recording(chosen.minutes)
    samples, path = np.concatenate(parts), folder / "long.wav"
    soundfile.write(path, samples, RATE)
    peers = {name: peer_on_windows(settings, parts, folder) for name, settings in peer_settings(chosen).items()}
    own = {model: our_command(model, path, chosen.threads) for model in ("parakeet", "auto")}
    long_table(f"{chosen.minutes} minutes", peers, own, len(samples) / RATE, text)
    print_share("parakeet", samples, own["parakeet"]["seconds"], chosen.threads)


def print_share(model, samples, seconds, threads):
    """The layers are counted on the first two minutes."""
    part = corevoice.Audio(samples[: 120 * RATE], RATE)
    print()
    least = Limits(Engine(threads)).least_seconds(partial(corevoice.load(model).transcribe, part, "en"))
    print(f"{model} reaches {100 * least * len(samples) / len(part.samples) / seconds:.0f} % of its limit.\n")


def long_whisper(chosen, folder):
    parts, text = long_recording(chosen.minutes)
    samples, path = np.concatenate(parts), folder / "long.wav"
    soundfile.write(path, samples, RATE)
    np.save(folder / "long.npy", samples)
    for size in chosen.sizes:
        model = f"whisper-{size}"
        with Peer("faster-whisper-batched", whisper_folder(size), chosen.threads) as peer:
            peers = {"faster-whisper, batched, int8": peer("transcribe", folder / "long.npy", BATCHED)}
        if size in chosen.ggml_sizes:
            peers["whisper.cpp, q8_0"] = whisper_cli(chosen, size, path)
        corevoice.load(model)  # so that no download or conversion is timed
        own = our_command(model, path, chosen.threads, "--language", "en")
        long_table(f"{chosen.minutes} minutes, Whisper {size}", peers, {model: own}, len(samples) / RATE, text)
        print_share(model, samples, own["seconds"], chosen.threads)


def peer_start(settings, path):
    start = time.perf_counter()
    with Peer(*settings) as peer:
        answer = peer("transcribe", path)
        return {"seconds": time.perf_counter() - start, "peak": answer["peak"]}


def start(chosen, folder):
    samples = min(recordings.english(), key=lambda clip: abs(clip.seconds - 5)).samples
    np.save(folder / "clip.npy", samples)
    soundfile.write(folder / "clip.wav", samples, RATE)
    settings = peer_settings(chosen)
    contenders = {name: partial(peer_start, each, folder / "clip.npy") for name, each in settings.items()}
    for model in ("parakeet", "auto"):
        contenders[model] = partial(our_command, model, folder / "clip.wav", chosen.threads)
    table("From the start of a process to the text of 5 s", "Time", "Peak memory")
    for name, runs in zip(contenders, harness.alternate(contenders.values(), 3), strict=True):
        row(name, f"{harness.median(runs):.2f} s", f"{harness.median(runs, 'peak') / 1e6:.0f} MB")
    first = our_command(checkpoint(), folder / "clip.wav", chosen.threads, COREVOICE_HOME=str(folder / "home"))
    row("parakeet, converting its weights", f"{first['seconds']:.2f} s", f"{first['peak'] / 1e6:.0f} MB")


def main():
    parts = {part.__name__: part for part in (peak, clips, precisions, long, long_whisper, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whisper-cpp", type=Path, required=True, help="the bin folder of a build for this CPU")
    parser.add_argument("--threads", type=int, default=Engine().threads)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peers", nargs="+", help="only these of Parakeet's, by the names in the tables")
    parser.add_argument("--precisions", nargs="+", default=["fp32", "full_int8", "auto", "encoder=int4,lm=int8"])
    parser.add_argument("--sizes", nargs="+", default=["base", "small"], help="of Whisper")
    parser.add_argument("--ggml-sizes", nargs="*", default=["base", "small"], help="those that whisper.cpp is given")
    parser.add_argument("--minutes", type=int, default=30)
    chosen = parser.parse_args()
    print(f"{cpu_name()}, {Engine().instruction_set}, {chosen.threads} threads")
    with tempfile.TemporaryDirectory() as folder:
        for part in chosen.parts:
            print()
            parts[part](chosen, Path(folder))


if __name__ == "__main__":
    main()
