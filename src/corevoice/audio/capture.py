"""Live sound, from a microphone or a pipe, as blocks of mono samples."""

import queue
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any, BinaryIO

from corevoice._errors import Error
from corevoice._reporting import log
from corevoice.audio.decoder import open_recording
from corevoice.audio.devices import Device, find_device
from corevoice.audio.formats import checked_input_rate
from corevoice.audio.resampling import resampled
from corevoice.kernels import Floats

_BLOCKS_PER_SECOND = 10
_BACKLOG_SECONDS = 300
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default: 32 s of 16-bit sound at 16 kHz, rather than 2 s
_INSTEAD = "pipe audio to standard input"


def microphone(rate: int, device: str | int | None = None) -> Generator[Floats, None, None]:
    """Blocks of about 100 ms. The device is found now; it records from the first block until the generator is closed.

    `device` is a number or part of a name. Sound waits for a busy consumer, up to five minutes of it.
    """
    found = find_device("input", device, _INSTEAD)
    try:
        found.sounddevice.check_input_settings(found.number, channels=1, dtype="float32", samplerate=rate)
        own_rate = rate
    except found.sounddevice.PortAudioError:
        own_rate = found.rate

    def blocks() -> Generator[Floats, None, None]:
        with closing(_recorded(found, own_rate)) as recorded:
            yield from resampled(recorded, own_rate, rate)

    return blocks()


def _recorded(device: Device, rate: int) -> Generator[Floats, None, None]:
    backlog: queue.Queue[Floats] = queue.Queue(_BACKLOG_SECONDS * _BLOCKS_PER_SECOND)
    lost = warned = False

    def keep(samples: Floats, frames: int, time: object, status: Any) -> None:
        nonlocal lost
        lost = lost or status.input_overflow or backlog.full()
        with suppress(queue.Full):
            backlog.put_nowait(samples[:, 0].copy())

    try:
        with device.sounddevice.InputStream(
            rate, rate // _BLOCKS_PER_SECOND, device.number, channels=1, dtype="float32", latency="high", callback=keep
        ) as stream:
            while stream.active or not backlog.empty():
                if lost and not warned:
                    log.warning("Some sound from %s was lost, because it came faster than it was used", device.name)
                    warned = True
                try:
                    block = backlog.get(timeout=0.5)
                except queue.Empty:
                    continue
                yield block
    except device.sounddevice.PortAudioError as error:
        raise Error(f"Cannot record from {device.name}: {error}. Choose another device, or {_INSTEAD}.") from error
    raise Error(f"{device.name} stopped recording. Check that it is still connected.")


def pipe(stream: BinaryIO, rate: int, raw_rate: int | None) -> Iterator[Floats]:
    """Blocks as they arrive: of any container, or of headerless 16-bit little-endian mono PCM at `raw_rate`."""
    raw_rate = None if raw_rate is None else checked_input_rate(raw_rate)
    if sys.platform == "linux":
        import fcntl

        # A recorder drops sound when its pipe is full. Anything but a pipe refuses this, and has no need of it.
        with suppress(OSError, AttributeError):
            fcntl.fcntl(stream.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    with open_recording(stream, "standard input", raw_rate=raw_rate) as recording:
        yield from recording.mono(rate)
