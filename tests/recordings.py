"""Real recordings with their transcripts, kept beside the checkout in ../shared/audio. The benchmarks use these too."""

import csv
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import av
import numpy as np
import pytest

RATE = 16000
SHARED = Path(__file__).resolve().parents[2] / "shared"
AUDIO = SHARED / "audio"

needs_shared = pytest.mark.skipif(not AUDIO.is_dir(), reason="the recordings in ../shared/audio are absent")


@dataclass(frozen=True)
class Clip:
    path: Path
    transcript: str  # empty for noise
    language: str  # empty for noise
    rare_words: tuple[str, ...]
    seconds: float
    label: str  # what a noise is; empty for speech

    @property
    def name(self):
        return self.path.stem

    @cached_property
    def samples(self):
        return read_samples(self.path)


def read_samples(path):
    """Float32 mono at 16 kHz, read without the package's own reader."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as container:
        frames = [part for frame in [*container.decode(audio=0), None] for part in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


@cache
def clips():
    with (AUDIO / "manifest.tsv").open(encoding="utf-8", newline="") as file:
        return tuple(map(_clip, csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)))


def clip(name):
    return {clip.name: clip for clip in clips()}[name]


def english():
    return [clip for clip in clips() if clip.language == "en"]


def foreign():
    return [clip for clip in clips() if clip.language not in ("en", "")]


def noise():
    return [clip for clip in clips() if not clip.language]


def _clip(row):
    text, language = row["transcript_or_label"], row["language"]
    transcript, label = (text, "") if language else ("", text)
    rare_words = tuple(row["rare_words"].split())
    return Clip(AUDIO / row["file"], transcript, language, rare_words, float(row["seconds"]), label)
