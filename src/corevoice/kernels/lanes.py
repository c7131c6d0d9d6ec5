"""Lanes: whole tasks side by side, each on a share of an engine's threads.

Threads within one kernel wait for each other at its end, and all wait for the Python between two kernels. Tasks in
lanes wait for neither, and a slow core only takes fewer of them. No result depends on a kernel's threads, so a lane
can be given more of them at any moment: those of the lanes that have finished.
"""

import contextvars
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from corevoice.kernels import _native

Result = TypeVar("Result")


@dataclass(eq=False)
class _Lane:
    owner: "Lanes"
    number: int
    pool: _native.Engine


class _ThisThread(threading.local):
    lane: _Lane | None = None


_this_thread = _ThisThread()


def lane_number() -> int:
    """Of the calling thread. Outside any lane it is 0."""
    return _this_thread.lane.number if _this_thread.lane else 0


class Lanes:
    def __init__(self, instruction_set: str, threads: int) -> None:
        self._instruction_set = instruction_set
        self._threads = threads
        self._whole = _native.Engine(instruction_set, threads)
        self._pools = {(threads, 0): self._whole}  # by their threads, and a number

    def pool(self) -> _native.Engine:
        """The threads that the caller's next kernel runs on."""
        lane = _this_thread.lane
        return lane.pool if lane and lane.owner is self else self._whole

    def run(self, tasks: Sequence[Callable[[], Result]], most_lanes: int) -> list[Result]:
        count = min(self._threads, most_lanes, len(tasks))
        is_nested = _this_thread.lane is not None and _this_thread.lane.owner is self
        if count < 2 or is_nested:
            return [task() for task in tasks]
        results: list[Any] = [None] * len(tasks)
        waiting = deque(range(count, len(tasks)))  # each lane starts with the task of its own number
        working = [_Lane(self, number, self._whole) for number in range(count)]
        lock = threading.Lock()

        def serve(lane: _Lane) -> None:
            outer = _this_thread.lane
            _this_thread.lane = lane
            try:
                index: int | None = lane.number
                while index is not None:
                    results[index] = tasks[index]()
                    with lock:
                        index = waiting.popleft() if waiting else None
            finally:
                _this_thread.lane = outer
                with lock:
                    waiting.clear()  # it is empty unless this lane failed
                    working.remove(lane)
                    self._share_out(working)

        self._share_out(working)
        first, *others = working
        with ThreadPoolExecutor(len(others), "corevoice-lane") as executor:
            futures = [executor.submit(contextvars.copy_context().run, serve, lane) for lane in others]
            serve(first)
        for future in futures:
            future.result()
        return results

    def _share_out(self, lanes: Sequence[_Lane]) -> None:
        for number, lane in enumerate(lanes):
            key = (self._threads // len(lanes), number)
            if key not in self._pools:
                self._pools[key] = _native.Engine(self._instruction_set, key[0])
            lane.pool = self._pools[key]
