"""Tasks side by side on shares of an engine's threads."""

import threading
from functools import partial

import numpy as np
import pytest

from corevoice.kernels import Engine, Workspace, pack_conv


@pytest.mark.parametrize("threads", [1, 2, 3, 8])
@pytest.mark.parametrize("count", [0, 1, 2, 5, 20])
def test_results_are_those_of_one_task_at_a_time(threads, count):
    random = np.random.default_rng(count)
    conv = pack_conv(random.standard_normal((64, 64, 7), np.float32), None)
    signals = [random.standard_normal((random.integers(1, 3000), 64), np.float32) for _ in range(count)]
    engine = Engine(threads)
    results = engine.side_by_side([partial(engine.conv, signal, conv) for signal in signals])
    assert len(results) == count
    for signal, result in zip(signals, results, strict=True):
        assert np.array_equal(result, Engine(1).conv(signal, conv))


def test_the_first_task_stays_on_the_calling_thread_and_each_lane_has_its_own_buffers():
    space = Workspace()
    both_have_started = threading.Barrier(2, timeout=30)

    def task():
        both_have_started.wait()
        return threading.get_ident(), space.take("buffer", 4, 16)

    (first_thread, first_buffer), (second_thread, second_buffer) = Engine(2).side_by_side([task, task])
    assert first_thread == threading.get_ident() != second_thread
    assert not np.shares_memory(first_buffer, second_buffer)


def test_a_task_may_have_tasks_of_its_own():
    engine = Engine(2)
    inner = [threading.get_ident] * 2
    for threads in engine.side_by_side([partial(engine.side_by_side, inner)] * 2):
        assert len(set(threads)) == 1


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_reaches_the_caller_and_the_engine_goes_on(failing):
    engine = Engine(2)
    tasks = [lambda: 1, lambda: 1]
    tasks[failing] = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        engine.side_by_side(tasks)
    assert engine.side_by_side([lambda: 1, lambda: 2]) == [1, 2]
