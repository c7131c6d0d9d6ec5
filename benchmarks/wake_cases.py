"""What is said in the wake benchmark, by which voices, and over which noise."""

import hashlib
from functools import cache

import harness  # noqa: F401 (puts the tests' helpers on the path)
import numpy as np
import recordings
from recordings import RATE

import corevoice
from corevoice.audio.resampling import resample
from corevoice.store.home import home

PIPER_VOICES = ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"]
NAMES = ["Kitchen", "Living Room", "Bedroom", "Attic", "Upstairs", "Reading Lamp", "Front Door", "Ceiling Fan"]
COMMANDS = [
    "turn off the upstairs lights.",
    "what time is it?",
    "lock the front door.",
    "set a timer for ten minutes.",
    "dim the kitchen.",
    "play some jazz.",
    "is the fan on?",
]
NEAR_MISSES = {
    "Hey Atticus": [
        "Hey, attic lights.",
        "Hey Patrick, come here.",
        "I think Atticus is asleep.",
        "Hey, look at this cactus.",
        "Atticus Finch was a lawyer.",
        "Hey Marcus, lights off.",
        "Hey, at a guess, ten.",
        "The attic is cold.",
        "Hey, that tickles.",
        "Just say hey Atticus to it.",
        "Hey, add a cup of rice.",
        "Hey Alexis, sit down.",
        "Hey, articles are due.",
    ],
    "Okay Marisol": [
        "Okay Mary, sit down.",
        "Okay, a parasol then.",
        "I saw Marisol today.",
        "Okay Marcel, let's go.",
        "Okay, where is Paul?",
        "Marisol is on her way.",
        "Okay, marry Sam.",
    ],
}


@cache
def _speaker(name, threads):
    return corevoice.load(name, threads=threads)


def voices(threads):
    return [voice for voice in _speaker("kokoro", threads).voices if voice[0] in "ab"] + PIPER_VOICES


def spoken(text, voice, threads):
    """At 16 kHz. It is rendered once, and kept in the store's folder."""
    path = home() / "benchmarks" / "wake" / f"{voice}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.npy"
    if not path.exists():
        if voice in PIPER_VOICES:
            audio = _speaker(voice, threads).speak(text)
        else:
            audio = _speaker("kokoro", threads).speak(text, voice=voice)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, resample(audio.samples, audio.rate, RATE))
    return np.load(path)


def turns(texts, index, count):
    """The texts that fall to the voice of that number."""
    return [texts[(index * count + turn) % len(texts)] for turn in range(count)]


def in_a_room(speech, noise=None, decibels=10):
    """With a second before it and two after. Noise runs throughout, `decibels` under the speech while both sound."""
    samples = np.pad(speech, (RATE, 2 * RATE))
    if noise is None:
        return samples
    sounding = noise[: np.flatnonzero(noise)[-1] + 1]  # short sounds were padded with digital silence
    bed = np.resize(sounding, len(samples))
    gain = speech.std() / bed[RATE : RATE + len(speech)].std() * 10 ** (-decibels / 20)
    return np.clip(samples + gain * bed, -1, 1).astype(np.float32)


def noise_for(number):
    return recordings.noise()[number % len(recordings.noise())]
