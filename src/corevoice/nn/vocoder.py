"""The blocks of HiFi-GAN and its descendants, with norms and activations fused into the convolutions."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from corevoice.kernels import PANEL, Engine, Floats, Intake, PackedConv, Workspace, pack_conv, pad_axis, polyphase
from corevoice.nn.weights import Weights

_WINDOW_FLOATS = 1 << 20  # of each of a stage's four buffers
_CACHED_FLOATS = 1 << 18  # likewise, where all four are to stay in the cache. Smaller windows cost more than they save
_NARROW = 64  # channels, up to which a layer does too little with a row to hide its way from memory


class Signal(NamedTuple):
    values: Floats  # [rows, channels]
    moments: Floats = np.empty(0, np.float32)  # [2, channels]: mean and variance for an instance norm, or empty
    repeats: np.ndarray | None = None  # rows that count several times in those, as `Engine.conv` takes them


Activation = Callable[[Floats], Intake]
"""Gives the work before a convolution, from the moments of its input."""


def leaky_relu(slope: float) -> Activation:
    return lambda moments: Intake(leak=slope)


def measured(values: Floats) -> Signal:
    return Signal(values, np.stack([values.mean(axis=0), values.var(axis=0)]))


def convolve(
    engine: Engine, x: Floats, conv: PackedConv, intake: Intake, measure: bool = True, **options: Any
) -> Signal:
    """`Engine.conv`, keeping the moments of the result if asked to `measure`."""
    if not measure:
        return Signal(engine.conv(x, conv, intake, **options))
    moments = np.empty((2, len(conv.bias)), np.float32)
    return Signal(engine.conv(x, conv, intake, moments=moments, **options), moments, options.get("repeats"))


class Layer(NamedTuple):
    activation: Activation
    conv: PackedConv
    dilation: int = 1


ResidualBlock = Sequence[Sequence[Layer]]
"""Steps of x + layers(x): two layers a step in HiFi-GAN's first kind of block, one in its second."""


def residual_block(
    engine: Engine, space: Workspace, block: ResidualBlock, x: Signal, out: Floats, gain: float, accumulate: bool
) -> Signal:
    """Stores gain * block(x) in `out`, or adds it. Moments are kept up only if `x` has them."""
    run = partial(convolve, engine, measure=x.moments.size > 0, repeats=x.repeats)
    spares = [space.take(name, *out.shape) for name in ("block.a", "block.b")]
    for index, (*first, last) in enumerate(block):
        hidden = x
        if first:
            [(activation, conv, dilation)] = first
            hidden = run(x.values, conv, activation(x.moments), dilation=dilation, out=spares[0])
        # A step writes to the spare that its last layer is not reading, which may be over its own residual.
        ending: dict[str, Any] = {"out": spares[1] if hidden.values is spares[0] else spares[0]}
        if index == len(block) - 1:
            ending = {"out": out, "gain": gain, "accumulate": accumulate}
        intake = last.activation(hidden.moments)
        x = run(hidden.values, last.conv, intake, dilation=last.dilation, residual=x.values, **ending)
    return x


def mean_of_blocks(engine: Engine, space: Workspace, blocks: Sequence[ResidualBlock], x: Signal) -> Floats:
    """Multi-receptive-field fusion. The result lives in `space` until the next call."""
    out = space.take("blocks.mean", *x.values.shape)
    for index, block in enumerate(blocks):
        residual_block(engine, space, block, x, out, 1 / len(blocks), accumulate=index > 0)
    return out


def pack_upsampler(weight: Floats, bias: Floats, stride: int) -> PackedConv:
    """`weight` is a transposed convolution's [channels in, channels out, size]."""
    return pack_conv(polyphase(pad_axis(weight, 1), stride), np.tile(pad_axis(bias), stride))


@dataclass(frozen=True)
class Upsampler:
    """A transposed convolution, run as one ordinary convolution that yields `stride` rows at a time."""

    conv: PackedConv
    stride: int

    def __call__(self, engine: Engine, space: Workspace, x: Floats, leak: float, first: int, rows: int) -> Floats:
        """`rows` rows of the full result, from row `first`. They live in `space` until the next call."""
        reach = self.conv.taps - 1
        out = space.take("upsampled", len(x) + reach, len(self.conv.bias))
        engine.conv(x, self.conv, Intake(leak=leak), pad=reach, out=out)
        return out.reshape(len(out) * self.stride, -1)[first : first + rows]


def shifted(conv: PackedConv, offset: Floats) -> PackedConv:
    return replace(conv, bias=conv.bias + offset)


class Stage(NamedTuple):
    up: Upsampler
    leak: float
    first: int  # the transposed convolution's padding
    blocks: Sequence[ResidualBlock]

    @property
    def reach(self) -> int:
        """How many rows of its input, to each side, a row's results depend on."""
        widest = max(_block_reach(block) for block in self.blocks)
        return math.ceil((widest + self.first) / self.up.stride)


class Decoder:
    """HiFi-GAN's generator. `shape` names its stages' layers in `weights`."""

    def __init__(self, engine: Engine, weights: Weights, shape: dict[str, Any]) -> None:
        def layer(found: dict[str, Any]) -> Layer:
            return Layer(leaky_relu(found["leak"]), weights.conv(found["conv"]), found["dilation"])

        def block(steps: list[list[dict[str, Any]]]) -> ResidualBlock:
            return [list(map(layer, step)) for step in steps]

        self.engine = engine
        self.space = Workspace()
        self.last_leak = shape["last_leak"]
        self.pre = weights.conv("pre")
        self.post = weights.conv("post")
        self.speaker = weights.conv("speaker") if weights.has_conv("speaker") else None
        self.stages = []
        for stage in shape["stages"]:
            up = Upsampler(weights.conv(stage["conv"]), stage["stride"])
            blocks = [block(steps) for steps in stage["blocks"]]
            self.stages.append(Stage(up, stage["leak"], stage["first"], blocks))

    def __call__(self, z: Floats, speaker: Floats | None) -> Floats:
        x = self.engine.conv(z, self.first_layer(speaker))
        for stage in self.stages[:-1]:
            x = self._in_windows(stage, partial(self.upsample, stage), x, stage.reach)
        last = self.stages[-1]
        reach = last.reach + math.ceil(self.post.taps // 2 / last.up.stride)
        return self._in_windows(last, lambda rows: self.samples(self.upsample(last, rows)), x, reach)

    def _in_windows(self, stage: Stage, run: Callable[[Floats], Floats], x: Floats, reach: int) -> Floats:
        """A narrow stage goes through all its layers a window at a time, and the windows run side by side."""
        stride = stage.up.stride
        size = max(16 * reach, _CACHED_FLOATS // len(stage.up.conv.bias))
        if len(stage.up.conv.bias) > _NARROW * stride or len(x) <= size:
            return run(x)
        if x.base is not None:
            x = x.copy()  # it may live in `space`, which the windows write over

        def window(start: int) -> Floats:
            before = min(start, reach)
            result = run(x[start - before : start + size + reach])
            return result[before * stride : (before + size) * stride].copy()

        return np.concatenate(self.engine.side_by_side([partial(window, start) for start in range(0, len(x), size)]))

    def first_layer(self, speaker: Floats | None) -> PackedConv:
        if self.speaker and speaker is not None:
            return shifted(self.pre, self.engine.conv(speaker, self.speaker)[0])
        return self.pre

    def upsample(self, stage: Stage, x: Floats) -> Floats:
        """The result lives in `space` until the next call."""
        x = stage.up(self.engine, self.space, x, stage.leak, stage.first, rows=len(x) * stage.up.stride)
        return mean_of_blocks(self.engine, self.space, stage.blocks, Signal(x))

    def samples(self, x: Floats) -> Floats:
        out = self.space.take("upsampled", len(x), PANEL)
        return np.tanh(self.engine.conv(x, self.post, Intake(leak=self.last_leak), out=out)[:, 0])


@dataclass
class _Window:
    """One step over a signal. Each row yields `stride` rows, which depend on `reach` rows to each side of it."""

    run: Callable[[Floats], Floats]
    stride: int
    reach: int
    most: int  # rows at a time
    held: Floats | None = None
    done: int = 0  # rows of `held` that are only context

    def push(self, x: Floats, last: bool) -> Iterator[tuple[Floats, bool]]:
        """Chunks of the result, each valid until the next is asked for, and whether it ends the signal."""
        x = x.copy() if self.held is None else np.concatenate([self.held, x])
        first = self.done
        ready = max(self.done, len(x) - (0 if last else self.reach))
        self.held = x[max(0, ready - self.reach) :].copy()
        self.done = min(ready, self.reach)
        count = math.ceil((ready - first) / self.most)
        edges = [first + (ready - first) * i // max(count, 1) for i in range(count + 1)]
        for start, end in pairwise(edges):
            before = min(start, self.reach)
            result = self.run(x[start - before : end + self.reach])
            yield result[before * self.stride : (before + end - start) * self.stride], last and end == ready


def _block_reach(block: ResidualBlock) -> int:
    return sum(layer.conv.taps // 2 * layer.dilation for layer in chain.from_iterable(block))


def _stage_window(decoder: Decoder, stage: Stage) -> _Window:
    most = max(8 * stage.reach, _WINDOW_FLOATS // len(stage.up.conv.bias))
    return _Window(partial(decoder.upsample, stage), stage.up.stride, stage.reach, most)


class DecoderStream:
    """Runs a decoder on frames as they arrive, in bounded memory, with the samples that one pass would give.

    Each stage repeats only its own few rows of context, so that small chunks cost little more than large ones.
    """

    def __init__(self, decoder: Decoder, speaker: Floats | None) -> None:
        pre = decoder.first_layer(speaker)
        post = decoder.post
        self._windows = [
            _Window(partial(decoder.engine.conv, conv=pre), 1, pre.taps // 2, _WINDOW_FLOATS // len(pre.bias)),
            *(_stage_window(decoder, stage) for stage in decoder.stages),
            _Window(decoder.samples, 1, post.taps // 2, _WINDOW_FLOATS // 16),
        ]

    def push(self, frames: Floats, last: bool) -> Floats:
        """The samples that no later frame can change."""
        return np.concatenate([np.empty(0, np.float32), *self._through(0, frames, last)])

    def _through(self, level: int, x: Floats, last: bool) -> Iterator[Floats]:
        if level == len(self._windows):
            yield x
            return
        for rows, ends in self._windows[level].push(x, last):
            yield from self._through(level + 1, rows, ends)
