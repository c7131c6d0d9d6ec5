"""Kokoro at fp32 and at auto beside kokoro-onnx, in one run: speed, first audio, start-up, memory and fidelity."""

import os
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest import mock

import harness
import numpy as np
from harness import Peer, alternate, median, row, table, timed
from limits import Limits
from measures import band_distance, snr
from oracles import KokoroOracle, kokoro_stage_pairs

import corevoice
from corevoice.eval.bench import PARAGRAPH, SENTENCES
from corevoice.kernels import instruction_sets
from corevoice.models.kokoro import PUBLISHED
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.voices import PublishedVoices
from corevoice.text.words import phoneme_text


def phonemes(sentence):
    return phoneme_text(KokoroFrontend("en-us").words(sentence))


def load(instruction_set, threads):
    with mock.patch.dict(os.environ, COREVOICE_ISA=instruction_set):
        return [corevoice.load("kokoro", precision, threads) for precision in ("fp32", "auto")]


def speed(peer, models, rounds):
    """From text to audio. Both trim the silence, but not alike, so the ratio is of their times for one sentence."""
    fastest = models[-1]
    limits = Limits(fastest._model.runtime.engine)
    table("Sentence", "kokoro-onnx", "fp32", "Ratio", "auto", "Ratio", "Share of the limit")
    rows = {}
    for sentence in SENTENCES:
        calls = [partial(peer, "speak", sentence), *(partial(timed, tts.speak, sentence) for tts in models)]
        results = alternate(calls, rounds)
        least = limits.least_seconds(partial(fastest.speak, sentence))
        rows[f"{median(results[1], 'audio'):.1f} s"] = [*map(median, results), least]
    rows["All"] = np.sum(list(rows.values()), axis=0)
    for name, (theirs, *ours, least) in rows.items():
        row(name, *harness.beside_peer(theirs, ours), f"{100 * least / ours[-1]:.0f} %")
    print()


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

    table("", "kokoro-onnx", "corevoice", "Ratio")
    sentence = SENTENCES[2]
    compare("First audio of a paragraph", *alternate([partial(peer, "first_audio", PARAGRAPH), first_chunk], 2))
    compare("Process start to a one-sentence file", *commands(sentence, chosen.rounds))
    compare("Peak memory on a paragraph", *commands(PARAGRAPH, 1), key="peak", unit="MB", scale=1e-6, digits=0)


def fidelity(tts, graph):
    oracle, distances, lowest = KokoroOracle(graph), [], {}
    for sentence, voice in zip(
        map(phonemes, SENTENCES), ["am_adam", "bf_emma", "af_heart", "bm_george", "af_bella"], strict=True
    ):
        theirs = oracle(sentence, voice)
        samples = tts.render(sentence, voice).samples
        if len(samples) == len(theirs["waveform"]):
            distances.append(band_distance(samples, theirs["waveform"]))
        for stage, ours, expected in kokoro_stage_pairs(tts._model._network, theirs, sentence, voice):
            lowest[stage] = min(snr(ours, expected), lowest.get(stage, np.inf))
    print(f"\n{tts.precision}: {len(distances)} of the same length, at band distances of", np.round(distances, 2))
    print("Lowest dB of each stage:", ", ".join(f"{stage} {level:.0f}" for stage, level in lowest.items()))


def main():
    chosen, graph = harness.options(__doc__), harness.published("kokoro")
    best = instruction_sets()[0]
    exact, fastest = load(best, chosen.threads)
    with tempfile.TemporaryDirectory() as folder:
        voices, path = Path(folder, "voices.npz"), Path(folder, "out.wav")
        np.savez(voices, **{name: PublishedVoices().table(name)[:, None] for name in PUBLISHED})
        settings = ("kokoro-onnx", graph, voices, chosen.threads)
        with ExitStack() as peers:
            peer = peers.enter_context(Peer(*settings))
            speed(peer, [exact, fastest], chosen.rounds)
            narrowed = harness.without_avx512(folder) if best.startswith("avx512") else None
            if narrowed:
                speed(peers.enter_context(Peer(*settings, **narrowed)), load("avx2", chosen.threads), chosen.rounds)
            latency(fastest, peer, settings, chosen, path)
        if not chosen.quick:
            harness.scaling("kokoro", chosen.threads, path)
    fidelity(exact, graph)
    fidelity(fastest, graph)


if __name__ == "__main__":
    main()
