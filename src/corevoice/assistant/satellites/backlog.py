"""Sound that has arrived and waits to be heard."""

import asyncio
import time
from collections import deque

import numpy as np

from corevoice.kernels import Floats
from corevoice.models.recognition import RATE

_MOST_SAMPLES = 30 * RATE
_STALE_SECONDS = 15.0  # a command that waited so long is no longer what anyone expects


class Backlog:
    def __init__(self) -> None:
        self._blocks = deque[tuple[float, Floats]]()  # with when each arrived
        self._received = self._waiting = 0  # samples
        self._latest = time.monotonic()
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()

    @property
    def time(self) -> float:
        """The stream's time at its newest sample."""
        return self._received / RATE

    @property
    def is_empty(self) -> bool:
        return not self._blocks

    def clock_at(self, stream_time: float) -> float:
        """The monotonic clock's reading when that moment of a live stream arrived."""
        return self._latest - (self.time - stream_time)

    async def put(self, samples: Floats) -> None:
        """Waits while half a minute is unheard."""
        while self._waiting >= _MOST_SAMPLES:
            self._emptied.clear()
            await self._emptied.wait()
        if len(samples):
            self._latest = time.monotonic()
            self._blocks.append((self._latest, samples))
            self._received, self._waiting = self._received + len(samples), self._waiting + len(samples)
            self._filled.set()

    async def take(self) -> tuple[Floats, bool]:
        """All that waits, and whether it waited too long. It is then given as silence, so that times stay true."""
        await self._filled.wait()
        stale = time.monotonic() - self._blocks[0][0] > _STALE_SECONDS
        samples = np.concatenate([block for _, block in self._blocks])
        self._blocks.clear()
        self._waiting = 0
        self._filled.clear()
        self._emptied.set()
        return np.zeros_like(samples) if stale else samples, stale
