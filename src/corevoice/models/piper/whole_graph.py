"""A Piper voice on ONNX Runtime: to check our network against, and to run a graph that we do not recognise."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from corevoice.errors import InputError
from corevoice.kernels import Floats
from corevoice.models.piper.network import Request
from corevoice.reporting import Timings


class GraphRejected(InputError):
    """ONNX Runtime cannot load or run the graph."""


@contextmanager
def _runtime_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no base class
        detail = " ".join(str(error).split())[:200].rstrip(".")
        raise GraphRejected(f"ONNX Runtime cannot run this as a Piper voice: {detail}.") from error


class WholeGraph:
    """A voice run as it was published. It draws its own noise, so a seed does not fix it."""

    def __init__(self, graph: bytes, threads: int, timings: Timings) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # every sentence has another shape
        # Its threads must sleep as soon as a run ends, or they spin against ours.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with _runtime_failures():
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._timings = timings
        self.has_durations = len(self._session.get_outputs()) > 1

    def __call__(self, request: Request) -> tuple[Floats, Floats | None]:
        """The samples, and each id's frames if the graph tells them."""
        offered = {
            "input": request.ids[None].astype(np.int64),
            "input_lengths": np.array([len(request.ids)], np.int64),
            "scales": np.array([request.noise_scale, request.length_scale, request.noise_w], np.float32),
            "sid": np.array([request.speaker], np.int64),
        }
        wanted = {given.name for given in self._session.get_inputs()}
        with self._timings.stage("whole graph"), _runtime_failures():
            samples, *others = self._session.run(None, {name: offered[name] for name in wanted & offered.keys()})
        frames = others[-1].ravel() if others and others[-1].size == len(request.ids) else None
        return samples.ravel().astype(np.float32, copy=False), frames
