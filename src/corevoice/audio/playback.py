"""Plays through the system's default sound device."""

from collections.abc import Iterable
from types import ModuleType

import numpy as np

from corevoice._errors import Error, InputError
from corevoice.audio.clip import Audio
from corevoice.audio.resampling import Resampler


def output_device() -> tuple[ModuleType, str, int]:
    """The sounddevice module, and the default device's name and rate."""
    try:
        import sounddevice
    except OSError as error:
        raise InputError("Cannot play sound without PortAudio (libportaudio2). Install it, or give -o FILE.") from error
    try:
        device = sounddevice.query_devices(kind="output")
    except (sounddevice.PortAudioError, ValueError) as error:
        raise InputError("There is no sound device to play on. Give -o FILE.") from error
    return sounddevice, device["name"], int(device["default_samplerate"])


def play(chunks: Iterable[Audio]) -> None:
    sounddevice, name, rate = output_device()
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
