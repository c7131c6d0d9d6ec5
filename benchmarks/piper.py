"""Piper voices beside piper-tts, in one run: speed from text to audio, start-up and fidelity."""

import tempfile
from functools import partial
from pathlib import Path

import harness
from harness import Peer, alternate, median, real_time_factor, row, table, timed
from measures import snr
from oracles import piper_without_noise

import corevoice
from corevoice.measure.bench import SENTENCES

PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɒks dʒˈʌmps ˌəʊvə ðə lˈeɪzi dˈɒɡ."
VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high")


def main():
    chosen = harness.options(__doc__)
    table("Voice", "Sentence", "piper-tts, s per s", "corevoice, s per s", "Ratio")
    levels = []
    for name in VOICES:
        tts, graph = corevoice.load(name, "fp32", chosen.threads), harness.published(name)
        with Peer("piper-tts", graph, chosen.threads) as peer:
            for sentence in SENTENCES[::2]:
                results = alternate(
                    [partial(peer, "speak", sentence), partial(timed, tts.speak, sentence)], chosen.rounds
                )
                theirs, ours = map(real_time_factor, results)
                row(
                    name,
                    f"{median(results[1], 'audio'):.1f} s",
                    f"{theirs:.3f}",
                    f"{ours:.3f}",
                    f"{theirs / ours:.1f}×",
                )
        levels.append(snr(tts.render(PHONEMES, noise_scale=0, noise_w=0).samples, piper_without_noise(graph, PHONEMES)))
    print("\nWith noise off, dB from ONNX Runtime:", ", ".join(f"{level:.0f}" for level in levels))

    with tempfile.TemporaryDirectory() as folder:
        name, path = VOICES[0], Path(folder, "out.wav")
        settings = ("piper-tts", harness.published(name), chosen.threads)
        commands = [
            partial(harness.peer_command, settings, SENTENCES[2], path),
            partial(harness.our_command, name, chosen.threads, SENTENCES[2], path),
        ]
        theirs, ours = map(median, alternate(commands, chosen.rounds))
        print(f"Process start to a one-sentence file: piper-tts {theirs:.2f} s, corevoice {ours:.2f} s")
        if not chosen.quick:
            harness.scaling(name, chosen.threads, path)


if __name__ == "__main__":
    main()
