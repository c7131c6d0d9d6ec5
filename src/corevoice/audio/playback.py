"""Plays through the system's default sound device."""

from collections.abc import Iterable

import numpy as np

from corevoice._errors import Error
from corevoice.audio.clip import Audio
from corevoice.audio.devices import Device, find_device
from corevoice.audio.resampling import Resampler


def output_device() -> Device:
    return find_device("output", None, "give -o FILE")


def play(chunks: Iterable[Audio]) -> None:
    sounddevice, name, rate, _ = output_device()
    resampler = None
    try:
        with sounddevice.OutputStream(samplerate=rate, channels=1, dtype="float32", latency="high") as speaker:
            for chunk in chunks:
                resampler = resampler or Resampler(chunk.rate, rate)
                samples = resampler.push(chunk.samples)
                for tenth in np.array_split(samples, 1 + len(samples) * 10 // rate):  # Ctrl-C is heard between writes
                    speaker.write(tenth)
            if resampler:
                speaker.write(resampler.finish())
    except sounddevice.PortAudioError as error:
        raise Error(f"Cannot play on {name}: {error}. Give -o FILE instead.") from error
