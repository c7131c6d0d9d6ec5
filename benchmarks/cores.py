"""Each model's serial share, and the speed that it predicts for more cores than this machine has.

A model is told that it has 8 threads, and is then run on one, with a clock on each kernel and each task in a lane.
"""

import argparse
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from unittest import mock

import harness
import numpy as np
import recordings

import corevoice
from corevoice.eval.bench import SENTENCES
from corevoice.eval.machine import cpu_name
from corevoice.kernels import _native
from corevoice.kernels.lanes import Lanes

CORES = 8


class Clock:
    """Stands in for a pool of threads, and sorts the time by whether more cores would share it."""

    def __init__(self, instruction_set):
        self._pool = _native.Engine(instruction_set, 1)
        self._in_lanes = False
        self.seconds = Counter()

    def __getattr__(self, kernel):
        def timed(*arguments):
            start = time.perf_counter()
            result = getattr(self._pool, kernel)(*arguments)
            seconds = time.perf_counter() - start
            self.seconds["kernels"] += seconds
            if not self._in_lanes:
                # An LSTM has a thread for each direction, so one direction's time is serial.
                self.seconds["shared"] += seconds * (1 - 1 / len(arguments[1])) if kernel == "lstm" else seconds
            return result

        return timed

    def side_by_side(self, tasks, most_lanes):
        if self._in_lanes or min(len(tasks), most_lanes) < 2:
            return [task() for task in tasks]
        self._in_lanes = True
        start = time.perf_counter()
        results = [task() for task in tasks]
        self.seconds["shared"] += time.perf_counter() - start
        self._in_lanes = False
        return results


def shares(name, work, rounds):
    """The serial share, and that of all but the kernels, in the fastest round."""
    clock = Clock(corevoice.kernels.Engine().instruction_set)
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(Lanes, "pool", lambda _: clock))
        patches.enter_context(mock.patch.object(Lanes, "run", lambda _, *given: clock.side_by_side(*given)))
        model = corevoice.load(name, threads=CORES)
        runs = []
        for _ in range(rounds):
            clock.seconds.clear()
            start = time.perf_counter()
            work(model)
            total = time.perf_counter() - start
            runs.append((total, 1 - clock.seconds["shared"] / total, 1 - clock.seconds["kernels"] / total))
    return min(runs)[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    chosen = parser.parse_args()
    clips = [np.pad(clip.samples, (0, recordings.RATE // 2)) for clip in recordings.english()]

    def speak(text, tts):
        tts.speak(text)

    def transcribe(samples, asr):
        asr.transcribe(corevoice.Audio(np.concatenate(samples), recordings.RATE), "en")

    cases = []
    for name in ("kokoro", "en_US-ljspeech-medium"):
        cases.append((name, "A sentence", partial(speak, SENTENCES[2]), 4 * chosen.rounds))
        cases.append((name, "Ten paragraphs", partial(speak, "\n\n".join(SENTENCES * 2)), chosen.rounds))
    for name in ("parakeet", "whisper-base"):
        cases.append((name, "A clip", partial(transcribe, clips[:1]), 4 * chosen.rounds))
        cases.append((name, "Two minutes", partial(transcribe, clips[:18]), chosen.rounds))
    print(f"{cpu_name()}\n")
    harness.table("Model", "Input", "Serial", "Outside the kernels", f"Predicted for {CORES} cores, beside one")
    for name, title, work, rounds in cases:
        serial, python = shares(name, work, rounds)
        # Lanes share the kernels' work, but may have to take turns at the rest, which holds Python's lock.
        predicted = 1 / max(serial + (1 - serial) / CORES, python)
        harness.row(name, title, f"{100 * serial:.1f} %", f"{100 * python:.1f} %", f"{predicted:.1f}×")


if __name__ == "__main__":
    main()
