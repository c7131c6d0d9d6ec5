"""GPT-SoVITS beside gpt-sovits-cpufast in one run, at real size, on the same random weights and counts of tokens."""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import harness
import psutil
from harness import HERE, alternate, median, row, table

import corevoice
from corevoice.audio.decoder import read_mono
from corevoice.eval.bench import CLIP, SENTENCES
from corevoice.eval.machine import cpu_name, peak_memory_bytes
from corevoice.kernels import Engine
from corevoice.models.gpt_sovits import BASE_MODELS, SHARED, synthetic
from corevoice.models.opening import open_model
from corevoice.tts.synthesizer import Synthesizer

FORK = "gpt-sovits-cpufast==0.1.0"
PARTS = ("speed", "start", "memory")
# A sentence of 3 to 4 s, and the transcript of a reference of 5 s.
TEXTS = {
    "en": ("Rain is likely after lunch, so take a coat with you.", "The old keeper climbed the stairs each evening."),
    "all_zh": ("午饭以后可能会下雨，出门的时候记得带上外套。", "老人每天傍晚都会爬上灯塔，记下当天的天气。"),
}
STAGES = {"front end": ("front end", "bert"), "text to semantic": ("text to semantic",), "vits": ("vits",)}
SHORT_TOKENS = 25


def fork_python():
    """The fork pins NumPy 1 and installs names such as `config`, so it shares its environment with no other peer."""
    folder, requirements = HERE.parent / ".venv-gpt-sovits", HERE / "gpt_sovits_peer.txt"
    python, wanted = folder / "bin/python", FORK + requirements.read_text()
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for arguments in (["-r", requirements], ["--no-deps", FORK]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
        data = folder / "nltk_data"
        if not data.exists():
            corpora = ["cmudict", "averaged_perceptron_tagger", "averaged_perceptron_tagger_eng"]
            subprocess.run([python, "-m", "nltk.downloader", "-e", "-d", data, *corpora], check=True)
        stamp.write_text(wanted)
    return python


class Fork(harness.Peer):
    """What it prints goes to fork.log."""

    def __init__(self, folder, *settings):
        command = [fork_python(), HERE / "peers/serve.py", json.dumps(settings)]
        self.log, environment = folder / "fork.log", harness.ENVIRONMENT | {"GPT_SOVITS_DATA_DIR": str(folder)}
        with self.log.open("a") as log:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=environment)

    def __exit__(self, kind, *error):
        super().__exit__(kind, *error)
        if kind is RuntimeError:
            print(self.log.read_text()[-3000:], file=sys.stderr)


def fork_of(version, chosen):
    return Fork(chosen.folder, "gpt-sovits-cpufast", version, *BASE_MODELS[version].files, chosen.threads)


def install(chosen):
    """An installation as the original lays it out, which both sides read in place."""
    models = chosen.folder / "GPT_SoVITS/pretrained_models"
    hubert, bert, speaker = (models / next(iter(SHARED[name].files)) for name in ("hubert", "bert", "sv"))
    writers = {speaker: synthetic.write_random_speaker_model}
    for version in chosen.versions:
        for file, write in zip(
            BASE_MODELS[version].files, (synthetic.write_random_t2s, synthetic.write_random_sovits), strict=True
        ):
            writers[models / file] = partial(write, version=version)
    for path, write in writers.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)
    reference = chosen.folder / "reference.wav"
    if not reference.exists():
        synthetic.write_random_hubert(hubert.parent)
        synthetic.write_random_bert(bert.parent)
        with Fork(chosen.folder, "gpt-sovits-installer") as installer:
            installer("install")
        corevoice.Audio(read_mono(CLIP, 32000, 30)[: 5 * 32000], 32000).save(reference)
    for version in chosen.versions:
        tts = corevoice.load(BASE_MODELS[version].name, "fp32", chosen.threads)
        for language, (_, transcript) in TEXTS.items():
            tts.save_voice(
                f"{version}-{language}", reference, reference_text=transcript, reference_language=language, force=True
            )


def our_run(model, voice, language, tokens):
    timings = model.runtime.timings
    timings.clear()
    start = time.perf_counter()
    Synthesizer(model).speak(TEXTS[language][0], voice, language=language, cut="cut0", frames=tokens)
    figures = {"seconds": time.perf_counter() - start}
    for stage, names in STAGES.items():
        figures[stage] = sum(total.seconds for name, total in timings.stages.items() if name in names)
    return figures


def fork_run(fork, folder, language, tokens):
    text, transcript = TEXTS[language]
    return fork("speak", text, language, folder / "reference.wav", transcript, tokens)


def speed(chosen):
    print(f"\nWarm, {chosen.tokens} tokens ({chosen.tokens / 25:g} s of speech); seconds, and times the fork's speed\n")
    table("Version", "Language", "Runtime", "End to end", "Front end, with g2pW and BERT", "Text to semantic", "VITS")
    modes = ("fp32", "selective_int8")
    for version in chosen.versions:
        models = [open_model(BASE_MODELS[version].name, mode, chosen.threads) for mode in modes]
        with fork_of(version, chosen) as fork:
            for language in chosen.languages:
                contenders = [partial(fork_run, fork, chosen.folder, language, chosen.tokens)]
                contenders += [
                    partial(our_run, one, f"{version}-{language}", language, chosen.tokens) for one in models
                ]
                medians = []
                for runs in alternate(contenders, chosen.rounds):
                    medians.append([median(runs, key) for key in ("seconds", *STAGES)])
                theirs, *ours = medians
                row(version, language, "The fork", *(f"{seconds:.3f}" for seconds in theirs))
                for mode, figures in zip(modes, ours, strict=True):
                    cells = (f"{own:.3f} ({other / own:.1f}×)" for own, other in zip(figures, theirs, strict=True))
                    row(version, language, f"corevoice, {mode}", *cells)


def start(chosen):
    """The fork cannot save a voice, so it reads its reference at each start."""
    version = chosen.versions[-1]

    def theirs():
        began = time.perf_counter()
        with fork_of(version, chosen) as fork:
            peak = fork_run(fork, chosen.folder, "en", SHORT_TOKENS)["peak"]
            return {"seconds": time.perf_counter() - began, "peak": peak}

    def ours():
        command = [sys.executable, "-m", "corevoice", "say", TEXTS["en"][0], "--voice", f"{version}-en", "-o", "-"]
        command += ["--format", "pcm", "--cut", "cut0", "--option", f"frames={SHORT_TOKENS}"]
        command += ["--threads", str(chosen.threads)]
        environment = harness.ENVIRONMENT | {
            name: os.environ[name] for name in ("COREVOICE_HOME", "GPT_SOVITS_DATA_DIR")
        }
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            if not process.stdout.read():
                raise RuntimeError("corevoice gave no audio")
            return {"seconds": time.perf_counter() - began}

    # No round to warm up: the fork's start is long, and the files were just written or read.
    fork, own = zip(*((theirs(), ours()) for _ in range(max(1, chosen.rounds // 2))), strict=True)
    print(f"\nProcess start to the first second of audio, {version}, English\n")
    table("The fork", "corevoice, with a saved voice", "Share", "The fork's peak memory")
    share, peak = median(own) / median(fork), median(fork, "peak")
    row(f"{median(fork):.2f} s", f"{median(own):.2f} s", f"{share:.2f}", f"{peak / 1e6:.0f} MB")


def serve_requests(version, threads, count):
    """Each text is new. Returns the peak after a sentence of 10 s, then what is resident after each short request."""
    tts, voice = corevoice.load(BASE_MODELS[version].name, "fp32", threads), f"{version}-en"
    tts.speak(SENTENCES[-1], voice, cut="cut0", frames=250)
    peak, resident = peak_memory_bytes(), []
    for number in range(count):
        tts.speak(f"This is request {number}.", voice, frames=4 + number % 5, seed=number)
        resident.append(psutil.Process().memory_info().rss)
    return peak, resident, peak_memory_bytes()


def memory(chosen):
    version, count = chosen.versions[-1], chosen.requests
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        first_peak, resident, peak = pool.apply(serve_requests, (version, chosen.threads, count))
    marks = sorted({max(1, count * share // 30) for share in (1, 10, 20, 30)})
    print(f"\nMB with a saved English voice, {version}, fp32\n")
    table("Peak for 10 s of speech", *(f"Resident after request {mark}" for mark in marks), "Peak at the end")
    sizes = [first_peak, *(resident[mark - 1] for mark in marks), peak]
    row(*(f"{size / 1e6:.0f}" for size in sizes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--versions", nargs="+", choices=BASE_MODELS, default=["v2", "v2ProPlus"])
    parser.add_argument("--languages", nargs="+", choices=TEXTS, default=list(TEXTS))
    parser.add_argument("--threads", type=int, default=Engine().threads)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=75)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--folder", type=Path, help="keeps the random weights, about 5 GB, for another run")
    chosen = parser.parse_args()
    print(f"{cpu_name()}, {chosen.threads} threads, medians of {chosen.rounds} alternating rounds")
    with tempfile.TemporaryDirectory() as scratch:
        chosen.folder = (chosen.folder or Path(scratch)).absolute()
        os.environ.update(COREVOICE_HOME=str(chosen.folder / "store"), GPT_SOVITS_DATA_DIR=str(chosen.folder))
        install(chosen)
        for part in chosen.parts:
            {"speed": speed, "start": start, "memory": memory}[part](chosen)


if __name__ == "__main__":
    main()
