"""Silero VAD: for each 32 ms, the probability that someone is speaking."""

from pathlib import Path

import numpy as np

from corevoice.kernels import Engine, Floats, pack_recurrent
from corevoice.nn.activations import sigmoid
from corevoice.nn.parts import windows
from corevoice.nn.plain import PlainLinear

FRAME = 512  # samples at 16 kHz
_CONTEXT = 64  # samples of the frame before, which the network is given with each
_GATES = [0, 3, 1, 2]  # from input, forget, cell, output to the kernel's order


def _as_one_matrix(weight: Floats, steps: int, stride: int) -> Floats:
    """A convolution of 3 taps over a frame's few steps, from [steps * inputs] to [its steps * outputs]."""
    starts = range(0, steps, stride)
    matrix = np.zeros((len(starts), len(weight), steps + 2, weight.shape[1]), np.float32)
    for index, start in enumerate(starts):
        matrix[index, :, start : start + 3] = weight.transpose(0, 2, 1)
    return matrix[:, :, 1:-1].reshape(len(starts) * len(weight), -1)


class Silero:
    """All but the recurrence is worked out for many frames at once."""

    def __init__(self, engine: Engine) -> None:
        from safetensors.numpy import load_file

        weights = load_file(Path(__file__).with_name("silero_vad_16k.safetensors"))
        self.engine = engine
        self._stft = PlainLinear(engine, weights["stft_conv.weight"][:, 0])
        self._layers = []
        for number, steps, stride in [(1, 4, 1), (2, 4, 2), (3, 2, 2), (4, 1, 1)]:
            matrix = _as_one_matrix(weights[f"conv{number}.weight"], steps, stride)
            bias = np.resize(weights[f"conv{number}.bias"], len(matrix))
            self._layers.append(PlainLinear(engine, matrix, bias, "relu"))

        def gates(name: str) -> Floats:
            values = weights[f"lstm_cell.{name}"]
            return values.reshape(4, -1)[_GATES].reshape(values.shape)

        self._layers.append(PlainLinear(engine, gates("weight_ih"), gates("bias_ih") + gates("bias_hh")))
        self._recurrent = pack_recurrent(gates("weight_hh")[None])
        self._classifier = PlainLinear(engine, weights["final_conv.weight"][:, :, 0], weights["final_conv.bias"])

    def probabilities(self, samples: Floats, state: Floats) -> Floats:
        """Of whole frames that come after 64 samples of what went before. `state` is updated."""
        frames = np.pad(windows(samples[:, None], _CONTEXT + FRAME, FRAME), [(0, 0), (0, 64)], "reflect")
        steps = np.lib.stride_tricks.sliding_window_view(frames, 256, axis=1)[:, ::128].reshape(-1, 256)
        squares = np.square(self._stft(steps))
        x = np.sqrt(squares[:, :129] + squares[:, 129:]).reshape(len(frames), -1)
        for layer in self._layers:
            x = layer(x)
        logits = self._classifier(np.maximum(self.engine.lstm(x, self._recurrent, state), 0))[:, 0]
        return sigmoid(logits)


class SileroStream:
    """Follows one stream, which may come in blocks of any size."""

    def __init__(self, network: Silero) -> None:
        self._network = network
        self._state = np.zeros((1, 256), np.float32)  # of the LSTM
        self._waiting = np.zeros(_CONTEXT, np.float32)

    def push(self, samples: Floats) -> Floats:
        """The probabilities of the frames that these samples complete."""
        joined = np.concatenate([self._waiting, samples])
        used = (len(joined) - _CONTEXT) // FRAME * FRAME
        self._waiting = joined[used:]
        return self._network.probabilities(joined[: _CONTEXT + used], self._state) if used else joined[:0]

    def finish(self) -> Floats:
        return self.push(np.zeros((_CONTEXT - len(self._waiting)) % FRAME, np.float32))
