"""VITS: the prior on ONNX Runtime, then the flow and the HiFi-GAN decoder on our kernels."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from corevoice._reporting import Timings
from corevoice.kernels import PANEL, Engine, Floats, Intake, PackedConv, Workspace, pad_axis
from corevoice.layers.vocoder import Layer, Signal, Upsampler, leaky_relu, mean_of_blocks
from corevoice.layers.weights import Weights
from corevoice.models.piper.sessions import Graph, Request


def _shifted(conv: PackedConv, offset: Floats) -> PackedConv:
    return replace(conv, bias=conv.bias + offset)


class Coupling:
    """One step of the flow, run in reverse: half the channels steer a WaveNet whose output leaves the other half.

    `convert._coupling` says what has been folded into the weights.
    """

    def __init__(self, engine: Engine, weights: Weights, dilations: list[int]) -> None:
        self.engine, self.pre, self.dilations = engine, weights.conv("pre"), dilations
        self.gates, self.skips = (
            [weights.conv(f"{part}{i}") for i in range(len(dilations))] for part in ("gate", "skip")
        )
        self.residuals = [weights.conv(f"residual{i}") for i in range(len(dilations) - 1)]
        self.speaker = weights.conv("speaker") if weights.has_conv("speaker") else None

    def __call__(self, z: Floats, speaker: Floats | None) -> Floats:
        conv, gates = self.engine.conv, self.gates
        if self.speaker and speaker is not None:
            gates = list(map(_shifted, gates, conv(speaker, self.speaker).reshape(len(gates), -1)))
        steering, steered = (half.copy() for half in np.hsplit(z, 2))
        x = conv(steering, self.pre)
        for depth, (gate, dilation) in enumerate(zip(gates, self.dilations, strict=True)):
            signal, opening = np.hsplit(np.tanh(conv(x, gate, dilation=dilation)), 2)
            gated = opening + 1
            gated *= signal
            conv(gated, self.skips[depth], out=steered, gain=-1, accumulate=True)
            if depth < len(self.residuals):
                conv(gated, self.residuals[depth], out=x, accumulate=True)
        return np.hstack([steering, steered])


class Decoder:
    def __init__(self, engine: Engine, weights: Weights, shape: dict[str, Any]) -> None:
        def layer(found: dict[str, Any]) -> Layer:
            return Layer(leaky_relu(found["leak"]), weights.conv(found["conv"]), found["dilation"])

        self.engine, self.space, self.last_leak = engine, Workspace(), shape["last_leak"]
        self.pre, self.post = weights.conv("pre"), weights.conv("post")
        self.speaker = weights.conv("speaker") if weights.has_conv("speaker") else None
        self.stages = [
            (
                Upsampler(weights.conv(stage["conv"]), stage["stride"]),
                stage["leak"],
                stage["first"],
                [[list(map(layer, step)) for step in block] for block in stage["blocks"]],
            )
            for stage in shape["stages"]
        ]

    def __call__(self, z: Floats, speaker: Floats | None) -> Floats:
        engine, pre = self.engine, self.pre
        if self.speaker and speaker is not None:
            pre = _shifted(pre, engine.conv(speaker, self.speaker)[0])
        x = engine.conv(z, pre)
        for up, leak, first, blocks in self.stages:
            x = up(engine, self.space, x, leak, first, rows=len(x) * up.stride)
            x = mean_of_blocks(engine, self.space, blocks, Signal(x))
        out = engine.conv(x, self.post, Intake(leak=self.last_leak), out=self.space.take("upsampled", len(x), PANEL))
        return np.tanh(out[:, 0])


class Network:
    has_durations = True

    def __init__(self, engine: Engine, weights: Weights, timings: Timings) -> None:
        shape, self.timings = weights.file.notes("prior"), timings
        self.prior = Graph(weights.array("prior").tobytes(), engine.threads)
        self.speakers = weights.array("speakers") if "speakers" in weights.file else None
        self.flow = [Coupling(engine, weights / f"flow.{i}", dilations) for i, dilations in enumerate(shape["flow"])]
        self.decoder = Decoder(engine, weights / "decoder", shape)

    def __call__(self, request: Request) -> tuple[Floats, Floats | None]:
        """The samples, and each id's frames. The noise depends on the seed and the ids alone."""
        random = np.random.default_rng([request.seed, zlib.crc32(request.ids.astype("<i4").tobytes())])
        with self.timings.stage("prior"):
            noise = random.standard_normal((1, 2, len(request.ids)), np.float32)
            mean, deviation, frames = self.prior.run(request, noise)
            z = (mean + request.noise_scale * deviation * random.standard_normal(mean.shape, np.float32))[0].T
        speaker = None if self.speakers is None else pad_axis(self.speakers[None, request.speaker])
        with self.timings.stage("flow"):
            for coupling in self.flow:
                z = coupling(z[:, ::-1], speaker)
        with self.timings.stage("decoder"):
            return self.decoder(np.ascontiguousarray(z), speaker), frames.ravel()
