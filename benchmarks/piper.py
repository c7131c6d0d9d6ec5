"""Piper voices beside piper-tts, in one run: speed from text to audio, start-up and fidelity."""

import tempfile
from functools import partial
from pathlib import Path

import harness
from harness import Peer, alternate, median, real_time_factor, row, table, timed
from limits import Limits
from measures import snr
from oracles import piper_without_noise

import corevoice
from corevoice.eval.bench import SENTENCES
from corevoice.kernels import Engine

PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɒks dʒˈʌmps ˌəʊvə ðə lˈeɪzi dˈɒɡ."
VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high")


def main():
    chosen = harness.options(__doc__)
    limits = Limits(Engine(chosen.threads))
    table("Voice", "Sentence", "piper-tts, s per s", "fp32", "Ratio", "auto", "Ratio", "Share of the limit")
    levels = []
    for name in VOICES:
        models = [corevoice.load(name, precision, chosen.threads) for precision in ("fp32", "auto")]
        graph = harness.published(name)
        with Peer("piper-tts", graph, chosen.threads) as peer:
            for sentence in SENTENCES[::2]:
                calls = [partial(peer, "speak", sentence), *(partial(timed, tts.speak, sentence) for tts in models)]
                results = alternate(calls, chosen.rounds)
                theirs, *ours = map(real_time_factor, results)
                share = limits.least_seconds(partial(models[-1].speak, sentence)) / median(results[-1])
                cells = [*harness.beside_peer(theirs, ours), f"{100 * share:.0f} %"]
                row(name, f"{median(results[1], 'audio'):.1f} s", *cells)
        expected = piper_without_noise(graph, PHONEMES)
        for tts in models:
            level = snr(tts.render(PHONEMES, noise_scale=0, noise_w=0).samples, expected)
            levels.append(f"{name} in {tts.precision} {level:.0f}")
    print("\nWith noise off, dB from ONNX Runtime:", ", ".join(levels))

    with tempfile.TemporaryDirectory() as folder:
        name, path = VOICES[0], Path(folder, "out.wav")
        settings = ("piper-tts", harness.published(name), chosen.threads)
        commands = [
            partial(harness.peer_command, settings, SENTENCES[2], path),
            partial(harness.our_command, name, chosen.threads, SENTENCES[2], path),
        ]
        theirs, ours = map(median, alternate(commands, chosen.rounds))
        print()
        table(name, "piper-tts", "corevoice", "Ratio")
        row("Process start to a one-sentence file", f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.2f}×")
        if not chosen.quick:
            harness.scaling(name, chosen.threads, path)


if __name__ == "__main__":
    main()
