"""Kokoro at fp32 beside kokoro-onnx, in one run: speed, first audio, start-up, memory and fidelity."""

import os
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest import mock

import harness
import numpy as np
from harness import Peer, alternate, median, real_time_factor, row, table, timed
from measures import band_distance, snr
from oracles import KokoroOracle, kokoro_stage_pairs

import corevoice
from corevoice.kernels import instruction_sets
from corevoice.measure.bench import PARAGRAPH, SENTENCES
from corevoice.models.kokoro.voices import PUBLISHED, PublishedVoices
from corevoice.text.frontends import KokoroFrontend
from corevoice.text.words import phoneme_text


def phonemes(sentence):
    return phoneme_text(KokoroFrontend("en-us").words(sentence))


def load(instruction_set, threads):
    with mock.patch.dict(os.environ, COREVOICE_ISA=instruction_set):
        return corevoice.load("kokoro", "fp32", threads)


def speed(models, peer, rounds):
    """The same phonemes into both. The peer always uses the widest instructions that the CPU has."""
    table(
        "Sentence",
        "kokoro-onnx, s per s",
        *(f"{name}, s per s" for name in models),
        *(f"{name} ratio" for name in models),
    )
    for sentence in map(phonemes, SENTENCES):
        contenders = [
            partial(peer, "render", sentence),
            *(partial(timed, tts.render, sentence) for tts in models.values()),
        ]
        results = alternate(contenders, rounds)
        theirs, *ours = map(real_time_factor, results)
        factors, ratios = (
            (f"{factor:.3f}" for factor in (theirs, *ours)),
            (f"{theirs / factor:.1f}×" for factor in ours),
        )
        row(f"{median(results[1], 'audio'):.1f} s", *factors, *ratios)


def latency(tts, peer, settings, chosen, path):
    def first_chunk():
        with closing(tts.stream(PARAGRAPH)) as stream:
            return timed(next, stream)

    def compare(what, theirs, ours, key="seconds", unit="s", scale=1.0, digits=2):
        peers, own = (median(results, key) * scale for results in (theirs, ours))
        row(what, f"{peers:.{digits}f} {unit}", f"{own:.{digits}f} {unit}", f"{peers / own:.1f}×")

    def commands(text, rounds):
        theirs = partial(harness.peer_command, settings, text, path)
        return alternate([theirs, partial(harness.our_command, "kokoro", chosen.threads, text, path)], rounds)

    print()
    table("", "kokoro-onnx", "corevoice", "Ratio")
    sentence = SENTENCES[2]
    compare(
        "Text to audio, one sentence",
        *alternate([partial(peer, "speak", sentence), partial(timed, tts.speak, sentence)], chosen.rounds),
    )
    compare("First audio of a paragraph", *alternate([partial(peer, "first_audio", PARAGRAPH), first_chunk], 2))
    compare("Process start to a one-sentence file", *commands(sentence, chosen.rounds))
    compare("Peak memory on a paragraph", *commands(PARAGRAPH, 1), key="peak", unit="MB", scale=1e-6, digits=0)


def fidelity(tts, graph):
    oracle, distances, lowest = KokoroOracle(graph), [], {}
    for sentence, voice in zip(
        map(phonemes, SENTENCES), ["am_adam", "bf_emma", "af_heart", "bm_george", "af_bella"], strict=True
    ):
        theirs = oracle(sentence, voice)
        distances.append(band_distance(tts.render(sentence, voice).samples, theirs["waveform"]))  # asserts the length
        for stage, ours, expected in kokoro_stage_pairs(tts._model._network, theirs, sentence, voice):
            lowest[stage] = min(snr(ours, expected), lowest.get(stage, np.inf))
    print(f"\nSame length in {len(distances)} voices; band distance {min(distances):.2f} to {max(distances):.2f} dB.")
    print("Lowest dB of each stage:", ", ".join(f"{stage} {level:.0f}" for stage, level in lowest.items()))


def main():
    chosen, graph = harness.options(__doc__), harness.published("kokoro")
    models = {name: load(name, chosen.threads) for name in instruction_sets()[:-1] or ["portable"]}
    fastest = next(iter(models.values()))
    with tempfile.TemporaryDirectory() as folder:
        voices, path = Path(folder, "voices.npz"), Path(folder, "out.wav")
        np.savez(voices, **{name: PublishedVoices().table(name)[:, None] for name in PUBLISHED})
        settings = ("kokoro-onnx", graph, voices, chosen.threads)
        with Peer(*settings) as peer:
            speed(models, peer, chosen.rounds)
            latency(fastest, peer, settings, chosen, path)
        if not chosen.quick:
            harness.scaling("kokoro", chosen.threads, path)
    fidelity(fastest, graph)


if __name__ == "__main__":
    main()
