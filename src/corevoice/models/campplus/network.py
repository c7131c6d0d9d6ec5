"""CAM++ (Wang and others, 2023): a densely connected TDNN with context-aware masking.

    filterbank -> 2-D residual convolutions (the head) -> three dense blocks -> mean and deviation over time -> 192

A batch norm that follows a convolution is folded into it. One that comes before it is its `Intake`.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corevoice.errors import InputError
from corevoice.kernels import PANEL, Engine, Floats, Intake, pack_conv, pack_linear
from corevoice.kernels.arrays import empty
from corevoice.nn.activations import sigmoid
from corevoice.nn.mel import KALDI_BANDS
from corevoice.nn.parts import windows
from corevoice.nn.weights import Weights, stored
from corevoice.store.tensor_file import Tensor
from corevoice.store.torch_archive import TorchArchive

EMBEDDING = 192

_HEAD_CHANNELS = 32
_HEAD_BLOCKS = {"layer1.0": 2, "layer1.1": 1, "layer2.0": 2, "layer2.1": 1}  # with the stride over bands
_HEAD_BANDS = KALDI_BANDS // 8
_TDNN_TAPS = 5
_BOTTLENECK = 128
_GROWTH = 32
_DENSE_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers, dilation
_SEGMENT = 100  # frames of 20 ms that share a mask
_EPSILON = 1e-5
_RELU = Intake(leak=0)


class _Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._archive = TorchArchive(path)
        self._shapes = self._archive.shapes()

    def tensor(self, name: str, *shape: int) -> Floats:
        if self._shapes.get(name) != shape:
            raise InputError(
                f"{self._path} is not a CAM++ of {EMBEDDING} values: it has no tensor {name} of {list(shape)}. "
                "Give campplus_cn_en_common.pt."
            )
        return self._archive.read(name)

    def batch_norm(self, name: str, channels: int, affine: bool = True) -> tuple[Floats, Floats]:
        """As a scale and a shift."""
        scale = 1 / np.sqrt(self.tensor(f"{name}.running_var", channels) + _EPSILON)
        shift = -scale * self.tensor(f"{name}.running_mean", channels)
        if not affine:
            return scale, shift
        gain = self.tensor(f"{name}.weight", channels)
        return gain * scale, gain * shift + self.tensor(f"{name}.bias", channels)

    def folded(self, conv: str, norm: str, *shape: int, affine: bool = True) -> tuple[Floats, Floats]:
        """The weight and the bias of a convolution together with the batch norm after it."""
        scale, shift = self.batch_norm(norm, shape[0], affine)
        return (self.tensor(f"{conv}.weight", *shape).T * scale).T, shift


def convert(path: Path) -> Iterator[Tensor]:
    checkpoint = _Checkpoint(path)
    yield from _convert_head(checkpoint)

    shape = (_BOTTLENECK, _HEAD_CHANNELS * _HEAD_BANDS, _TDNN_TAPS)
    weight, bias = checkpoint.folded("xvector.tdnn.linear", "xvector.tdnn.nonlinear.batchnorm", *shape)
    by_tap_and_band = weight.reshape(_BOTTLENECK, _HEAD_CHANNELS, _HEAD_BANDS, _TDNN_TAPS).transpose(0, 3, 2, 1)
    yield from stored("tdnn", pack_linear(by_tap_and_band.reshape(_BOTTLENECK, -1), bias))

    channels = _BOTTLENECK
    for block, (layers, _) in enumerate(_DENSE_BLOCKS, 1):
        for layer in range(1, layers + 1):
            yield from _convert_dense_layer(checkpoint, f"xvector.block{block}.tdnnd{layer}", channels)
            channels += _GROWTH
        name = f"xvector.transit{block}"
        yield Tensor(f"{name}.norm", np.stack(checkpoint.batch_norm(f"{name}.nonlinear.batchnorm", channels)))
        shape = (channels // 2, channels, 1)
        if block == len(_DENSE_BLOCKS):
            conv = pack_conv(*checkpoint.folded(f"{name}.linear", "xvector.out_nonlinear.batchnorm", *shape))
        else:
            conv = pack_conv(checkpoint.tensor(f"{name}.linear.weight", *shape), None)
        yield from stored(f"{name}.linear", conv)
        channels //= 2

    shape = (EMBEDDING, 2 * channels, 1)
    dense = checkpoint.folded("xvector.dense.linear", "xvector.dense.nonlinear.batchnorm", *shape, affine=False)
    yield from stored("dense", pack_conv(*dense))


def _convert_head(checkpoint: _Checkpoint) -> Iterator[Tensor]:
    weight, bias = checkpoint.folded("head.conv1", "head.bn1", _HEAD_CHANNELS, 1, 3, 3)
    yield from stored("head.conv1", pack_linear(weight.reshape(_HEAD_CHANNELS, -1), bias))
    norms = {"head.conv2": "head.bn2"}
    for block, stride in _HEAD_BLOCKS.items():
        norms |= {f"head.{block}.conv1": f"head.{block}.bn1", f"head.{block}.conv2": f"head.{block}.bn2"}
        if stride > 1:
            name = f"head.{block}.shortcut"
            weight, bias = checkpoint.folded(f"{name}.0", f"{name}.1", _HEAD_CHANNELS, _HEAD_CHANNELS, 1, 1)
            yield from stored(name, pack_linear(weight[:, :, 0, 0], bias))
    for conv, norm in norms.items():
        weight, bias = checkpoint.folded(conv, norm, _HEAD_CHANNELS, _HEAD_CHANNELS, 3, 3)
        for band in range(3):
            yield from stored(f"{conv}.{band}", pack_conv(weight[:, :, band], bias if band == 0 else None))


def _convert_dense_layer(checkpoint: _Checkpoint, name: str, inputs: int) -> Iterator[Tensor]:
    yield Tensor(f"{name}.norm", np.stack(checkpoint.batch_norm(f"{name}.nonlinear1.batchnorm", inputs)))
    bottleneck = checkpoint.folded(f"{name}.linear1", f"{name}.nonlinear2.batchnorm", _BOTTLENECK, inputs, 1)
    yield from stored(f"{name}.linear1", pack_conv(*bottleneck))
    local = checkpoint.tensor(f"{name}.cam_layer.linear_local.weight", _GROWTH, _BOTTLENECK, 3)
    yield from stored(f"{name}.local", pack_conv(local, None, "direct"))
    for number, shape in [(1, (_BOTTLENECK // 2, _BOTTLENECK)), (2, (_GROWTH, _BOTTLENECK // 2))]:
        weight = checkpoint.tensor(f"{name}.cam_layer.linear{number}.weight", *shape, 1)
        bias = checkpoint.tensor(f"{name}.cam_layer.linear{number}.bias", shape[0])
        yield from stored(f"{name}.mask{number}", pack_conv(weight, bias))


class _Conv2d:
    """3 × 3, as three convolutions along time, one for each of the bands that an output sees.

    Images are [bands + 2, frames + 1, channels]. The first band, the last band and the last frame are zeros, so that a
    convolution can run over all the bands as one long signal.
    """

    def __init__(self, weights: Weights, name: str, stride: int = 1) -> None:
        self._convs = [weights.conv(f"{name}.{band}") for band in range(3)]
        self._stride = stride

    def __call__(self, engine: Engine, x: Floats, residual: Floats | None = None) -> Floats:
        """With the ReLU that follows."""
        bands = (len(x) - 2) // self._stride
        if self._stride == 1:
            neighbours = [x[:-2], x[1:-1], x[2:]]
        else:
            even = np.ascontiguousarray(x[:-1:2])
            neighbours = [even[:-1], x[1:-1:2], even[1:]]
        image = _blank_image(bands, x.shape[1] - 1)
        out = _rows(image[1:-1])
        engine.conv(_rows(neighbours[0]), self._convs[0], residual=residual, out=out)
        for band, conv in zip(neighbours[1:], self._convs[1:], strict=True):
            engine.conv(_rows(band), conv, accumulate=True, out=out)
        return _rectified(image)


def _blank_image(bands: int, frames: int) -> Floats:
    image = empty((bands + 2) * (frames + 1), _HEAD_CHANNELS).reshape(bands + 2, frames + 1, _HEAD_CHANNELS)
    image[0] = 0
    image[-1] = 0
    return image


def _rectified(image: Floats) -> Floats:
    image[:, -1] = 0
    return np.maximum(image, 0, out=image)


def _rows(image: Floats) -> Floats:
    return np.ascontiguousarray(image).reshape(-1, image.shape[2])


class _ResidualBlock:
    def __init__(self, weights: Weights, stride: int) -> None:
        self._conv1 = _Conv2d(weights, "conv1", stride)
        self._conv2 = _Conv2d(weights, "conv2")
        self._shortcut = weights.conv("shortcut") if stride > 1 else None

    def __call__(self, engine: Engine, x: Floats) -> Floats:
        residual = engine.conv(_rows(x[1:-1:2]), self._shortcut) if self._shortcut else _rows(x[1:-1])
        return self._conv2(engine, self._conv1(engine, x), residual)


class _Head:
    def __init__(self, weights: Weights) -> None:
        self._conv1 = weights.conv("conv1")
        self._blocks = [_ResidualBlock(weights / name, stride) for name, stride in _HEAD_BLOCKS.items()]
        self._conv2 = _Conv2d(weights, "conv2", stride=2)

    def __call__(self, engine: Engine, features: Floats) -> Floats:
        """From [frames, 80] to [frames, 10 bands * 32 channels]."""
        frames = len(features)
        neighbourhoods = sliding_window_view(np.pad(features.T, [(1, 1), (1, 2)]), (3, 3))
        patches = np.zeros((KALDI_BANDS, frames + 1, PANEL), np.float32)
        for tap, (band, frame) in enumerate(np.ndindex(3, 3)):
            patches[:, :, tap] = neighbourhoods[:, :, band, frame]
        x = _blank_image(KALDI_BANDS, frames)
        engine.conv(_rows(patches), self._conv1, out=_rows(x[1:-1]))
        x = _rectified(x)
        for block in self._blocks:
            x = block(engine, x)
        return self._conv2(engine, x)[1:-1, :-1].transpose(1, 0, 2).reshape(frames, -1)


def _norm_and_relu(weights: Weights) -> Intake:
    scale, shift = weights.array("norm")
    return Intake(scale, shift, leak=0)


class _DenseLayer:
    def __init__(self, weights: Weights, dilation: int) -> None:
        self._intake = _norm_and_relu(weights)
        self._bottleneck = weights.conv("linear1")
        self._local = weights.conv("local")
        self._mask = [weights.conv("mask1"), weights.conv("mask2")]
        self._dilation = dilation

    def __call__(self, engine: Engine, x: Floats, starts: np.ndarray, lengths: np.ndarray) -> Floats:
        """The 32 channels that it adds. Each segment's mask comes from its own mean and that of the whole."""
        hidden = engine.conv(x, self._bottleneck, self._intake)
        np.maximum(hidden, 0, out=hidden)
        sums = np.add.reduceat(hidden, starts)
        context = sums / lengths[:, None].astype(np.float32) + sums.sum(axis=0) / len(x)
        logits = engine.conv(engine.conv(context, self._mask[0]), self._mask[1], _RELU)
        mask = sigmoid(logits)
        return engine.conv(hidden, self._local, dilation=self._dilation) * np.repeat(mask, lengths, axis=0)


class _DenseBlock:
    """With the transit layer that follows it and halves its channels."""

    def __init__(self, weights: Weights, number: int, layers: int, dilation: int) -> None:
        block = weights / f"block{number}"
        self._layers = [_DenseLayer(block / f"tdnnd{layer}", dilation) for layer in range(1, layers + 1)]
        self._intake = _norm_and_relu(weights / f"transit{number}")
        self._transit = weights.conv(f"transit{number}.linear")

    def __call__(self, engine: Engine, x: Floats) -> Floats:
        starts = np.arange(0, len(x), _SEGMENT)
        lengths = np.diff(starts, append=len(x))
        for layer in self._layers:
            x = np.concatenate([x, layer(engine, x, starts, lengths)], axis=1)
        return engine.conv(x, self._transit, self._intake)


class CamPlusPlus:
    """It keeps no state, so threads may share one."""

    def __init__(self, weights: Weights) -> None:
        self._head = _Head(weights / "head")
        self._tdnn = weights.conv("tdnn")
        self._blocks = [
            _DenseBlock(weights / "xvector", number, layers, dilation)
            for number, (layers, dilation) in enumerate(_DENSE_BLOCKS, 1)
        ]
        self._dense = weights.conv("dense")

    def __call__(self, engine: Engine, filterbank: Floats) -> Floats:
        """The embedding of at least three frames of Kaldi's filterbank."""
        x = self._head(engine, filterbank - filterbank.mean(axis=0))
        x = np.ascontiguousarray(windows(x, _TDNN_TAPS, stride=2, pad=_TDNN_TAPS // 2))
        x = np.maximum(engine.conv(x, self._tdnn), 0)
        for block in self._blocks:
            x = block(engine, x)
        x = np.maximum(x, 0)
        statistics = np.concatenate([x.mean(axis=0), x.std(axis=0, ddof=1)])
        return engine.conv(statistics[None], self._dense)[0]
