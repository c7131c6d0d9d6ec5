"""Measures a speech model on the user's own machine."""

import statistics
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from corevoice._reporting import Progress
from corevoice.measure.machine import peak_memory_bytes
from corevoice.models.speech import SpeechModel
from corevoice.speaking.synthesizer import Synthesizer

# From about 2 to about 10 seconds of speech.
SENTENCES = (
    "The kitchen lights are off now.",
    "Rain is likely after lunch, so take a coat with you.",
    "When the last train had gone, she locked the office and walked home along the river.",
    "The old lighthouse keeper climbed the stairs each evening, trimmed the wick, and wrote the weather in his book.",
    "Nobody in the village could remember who had planted the orchard, but every autumn they gathered its apples, "
    "pressed them in the barn, and shared the cider.",
)
PARAGRAPH = " ".join([*SENTENCES[2:], SENTENCES[1]])


@dataclass(frozen=True)
class Result:
    precision: str
    load_seconds: float  # with the weights already prepared
    first_audio_seconds: float  # of a streamed paragraph, warm; the median
    real_time_factor: float  # seconds of work for a second of speech; the median
    audio_seconds: float  # spoken in one run
    peak_memory_mb: float
    stage_seconds: dict[str, float]  # the mean for one run


def bench(open_model: Callable[[], SpeechModel], voice: str | None, runs: int, progress: Progress) -> Result:
    open_model().prepare()  # downloading and converting happen once, and are no part of the load time
    start = time.perf_counter()
    model = open_model()
    model.prepare()
    load_seconds = time.perf_counter() - start
    tts = Synthesizer(model)

    def speak_all() -> tuple[float, float]:
        start = time.perf_counter()
        spoken = sum(tts.speak(sentence, voice, progress=lambda *_: None).duration for sentence in SENTENCES)
        return time.perf_counter() - start, spoken

    def first_audio() -> float:
        start = time.perf_counter()
        with closing(tts.stream(PARAGRAPH, voice)) as chunks:
            next(chunks)
            return time.perf_counter() - start

    progress("Measuring", 0, runs + 1)
    _, audio_seconds = speak_all()  # warms the caches
    model.runtime.timings.clear()
    seconds = []
    for run in range(runs):
        progress("Measuring", run + 1, runs + 1)
        seconds.append(speak_all()[0])
    stages = {name: total.seconds / runs for name, total in model.runtime.timings.stages.items()}
    first = statistics.median(first_audio() for _ in range(runs))
    progress("Measuring", 1, 1)
    factor = statistics.median(seconds) / audio_seconds
    return Result(model.precision, load_seconds, first, factor, audio_seconds, peak_memory_bytes() / 1e6, stages)
