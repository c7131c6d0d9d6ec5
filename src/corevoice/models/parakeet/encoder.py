"""FastConformer (Rekesh et al., 2023): conformer blocks over features that are subsampled eight times.

features [10 ms, bands] -> subsampling -> [80 ms, width] -> blocks -> [80 ms, width]
A block is half a feed-forward step, self-attention, a convolution module, another half step, and a layer norm.
The clips of a batch lie end to end, so that a linear layer reads its weights once for them all.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from corevoice.kernels import Floats
from corevoice.kernels.arrays import empty, pad_axis
from corevoice.nn.parts import Array, Matrix, Norm
from corevoice.nn.speech_blocks import equal_heads
from corevoice.nn.weight_spec import WeightSpec
from corevoice.store.checkpoint import Checkpoint, Settings

SUBSAMPLING = 8
_CHUNK = 32 * SUBSAMPLING  # features subsampled at once. The first two convolutions turn each into 8 KB
_MORE_FRAMES = 64  # by which the kept positions grow, so that they are seldom projected again
_USUAL_FRAMES = 375  # 30 s, for the estimate of memory


def _by_tap(weight: Array) -> Floats:
    """From [channels, 1, 3, 3] to [9, channels], with the channels padded."""
    return np.ascontiguousarray(pad_axis(weight.values.reshape(-1, 9).T))


class Subsampling:
    """Three 3 x 3 convolutions that each halve time and frequency. The last two are depthwise and then pointwise."""

    def __init__(self, spec: WeightSpec, config: Settings) -> None:
        config.require(subsampling_factor=SUBSAMPLING, subsampling_conv_kernel_size=3, subsampling_conv_stride=2)
        config.require(subsampler_hidden_act="relu")
        channels, bands = config.size("subsampling_conv_channels"), config.size("num_mel_bins")
        if bands % SUBSAMPLING:
            raise config.unfit("num_mel_bins", f"must be a multiple of {SUBSAMPLING}")
        self._engine = spec.engine
        self._channels = channels
        layers = spec.sensitive() / "layers"
        self._weights = [layers.array(f"{index}.weight", channels, 1, 3, 3) for index in (0, 2, 5)]
        self._biases = [layers.array(f"{index}.bias", channels) for index in (0, 2, 5)]
        self._pointwise = [
            layers.linear(f"{index}", channels, channels, 1, 1, biased=True, activation="relu") for index in (3, 6)
        ]
        inputs = channels * bands // SUBSAMPLING
        self._linear = spec.sensitive().linear("linear", config.size("hidden_size"), inputs, biased=True)

    @cached_property
    def _stem(self) -> list[Floats]:
        """The taps and the bias of the first convolution, and then those of the second."""
        arrays = []
        for weight, bias in zip(self._weights[:2], self._biases, strict=False):
            arrays += [_by_tap(weight), pad_axis(bias.values)]
        return arrays

    @cached_property
    def _last_taps(self) -> Floats:
        return np.ascontiguousarray(self._weights[2].values[:, 0].transpose(1, 2, 0))

    def __call__(self, features: Floats) -> Floats:
        """A frame sees the 7 features before its own and none after, so chunks that overlap by a frame join exactly."""
        chunks = [self._convolve(features[:_CHUNK])]
        for start in range(_CHUNK, len(features), _CHUNK):
            chunks.append(self._convolve(features[start - SUBSAMPLING : start + _CHUNK])[1:])
        return self._linear(np.concatenate(chunks))

    def _convolve(self, features: Floats) -> Floats:
        x = self._engine.stem(features, *self._stem)[:, :, : self._channels]  # [time, frequency, channels]
        x = self._pointwise[0](x.reshape(-1, self._channels)).reshape(x.shape)
        x = self._engine.depthwise(x, self._last_taps, self._biases[2].values, stride=2)
        x = self._pointwise[1](x.reshape(-1, self._channels)).reshape(x.shape)
        return x.transpose(0, 2, 1).reshape(len(x), -1)  # [time, channels * frequency]


@dataclass(frozen=True)
class HalvedMatrix(Matrix):
    def read(self, checkpoint: Checkpoint, kind: str, rows: range) -> Floats:
        return super().read(checkpoint, kind, rows) * np.float32(0.5)


class HalfFeedForward:
    def __init__(self, spec: WeightSpec, config: Settings, norm: Norm) -> None:
        width, hidden = config.size("hidden_size"), config.size("intermediate_size")
        biased = config.get("attention_bias", bool, True)
        self._up = spec.linear("linear1", hidden, width, biased=biased, norm=norm, activation="silu")
        self._down = spec.fused(HalvedMatrix(f"{spec.prefix}linear2", (width, hidden), biased))

    def __call__(self, x: Floats) -> Floats:
        return self._down(self._up(x), residual=x)


@lru_cache(maxsize=1)  # each block asks for the same
def sinusoids(frames: int, width: int) -> Floats:
    """[2 * frames - 1, width]: the encodings of the distances from frames - 1 down to 1 - frames."""
    rates = 1 / np.float32(10000) ** (np.arange(0, width, 2, dtype=np.float32) / np.float32(width))
    angles = np.arange(frames - 1, -frames, -1, dtype=np.float32)[:, None] * rates  # in fp32, as in training
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(angles), -1)


class RelativeAttention:
    """Transformer-XL's: a score is (q + u) · k + (q + v) · r, where r is a projection of the distance from q to k."""

    def __init__(self, spec: WeightSpec, config: Settings, norm: Norm) -> None:
        width, biased = config.size("hidden_size"), config.get("attention_bias", bool, True)
        heads = equal_heads(config, width, "num_attention_heads")
        config.require(num_key_value_heads=heads.keys)
        self._engine = spec.engine
        matrices = [spec.matrix(f"{part}_proj", width, width, biased=biased) for part in "qkv"]
        self._qkv = spec.fused(*matrices, norm=norm)
        self._relative_keys = spec.linear("relative_k_proj", width, width)
        self._u = spec.array("bias_u", heads.queries, heads.width)
        self._v = spec.array("bias_v", heads.queries, heads.width)
        self._out = spec.linear("o_proj", width, width, biased=biased)
        self._projected = np.empty((0, width), np.float32)
        spec.part_group.cache_bytes += 2 * _USUAL_FRAMES * width * 4

    def __call__(self, x: Floats, clips: Sequence[slice]) -> Floats:
        qkv = self._qkv(x)
        mixed = empty(*x.shape)
        for clip in clips:
            positions = self._positions(clip.stop - clip.start)
            self._engine.attend_relative(qkv[clip], positions, self._u.values, self._v.values, mixed[clip])
        return self._out(mixed, residual=x)

    def _positions(self, frames: int) -> Floats:
        """They depend on no input, so the longest clip's are kept. A shorter clip takes their middle."""
        projected = self._projected  # read once, since another thread may replace it
        if 2 * frames - 1 > len(projected):
            longest = math.ceil(frames / _MORE_FRAMES) * _MORE_FRAMES
            projected = self._relative_keys(sinusoids(longest, projected.shape[1]))
            self._projected = projected
        middle = len(projected) // 2
        return projected[middle - frames + 1 : middle + frames]


class ConvolutionModule:
    """A pointwise convolution with GLU, a depthwise one with batch norm and SiLU, and another pointwise one."""

    def __init__(self, spec: WeightSpec, config: Settings, norm: Norm) -> None:
        width, taps = config.size("hidden_size"), config.size("conv_kernel_size")
        if taps % 2 == 0:
            raise config.unfit("conv_kernel_size", "must be odd")
        biased = config.get("convolution_bias", bool, True)
        self._engine = spec.engine
        values = spec.matrix("pointwise_conv1", 2 * width, width, 1, biased=biased, rows=range(width))
        gates = spec.matrix("pointwise_conv1", 2 * width, width, 1, biased=biased, rows=range(width, 2 * width))
        self._gated = spec.fused(gates, values, norm=norm, activation="glu")
        self._weight = spec.array("depthwise_conv.weight", width, 1, taps)
        self._bias = spec.array("depthwise_conv.bias", width) if biased else None
        statistics = ("weight", "bias", "running_mean", "running_var")
        self._batch_norm = [spec.array(f"norm.{name}", width) for name in statistics]
        self._out = spec.linear("pointwise_conv2", width, width, 1, biased=biased)

    @cached_property
    def _depthwise(self) -> tuple[Floats, Floats]:
        """Its taps, [taps, 1, width], and its bias, with the batch norm folded in."""
        scale, shift, mean, variance = (array.values for array in self._batch_norm)
        gain = scale / np.sqrt(variance + np.float32(1e-5))
        bias = self._bias.values if self._bias else np.float32(0)
        return np.ascontiguousarray(self._weight.values.T * gain), (bias - mean) * gain + shift

    def __call__(self, x: Floats, clips: Sequence[slice]) -> Floats:
        taps, bias = self._depthwise
        gated = self._gated(x)
        mixed = empty(*x.shape)
        for clip in clips:
            self._engine.depthwise(gated[clip, None], taps, bias, silu=True, out=mixed[clip, None])
        return self._out(mixed, residual=x)


class ConformerBlock:
    """Each module's layer norm is part of its first linear layer, and its last one adds to `x` in place."""

    def __init__(self, spec: WeightSpec, config: Settings) -> None:
        def norm(name: str) -> Norm:
            return spec.layer_norm(f"norm_{name}", config.size("hidden_size"))

        self._feed_forward1 = HalfFeedForward(spec / "feed_forward1", config, norm("feed_forward1"))
        self._attention = RelativeAttention(spec / "self_attn", config, norm("self_att"))
        self._convolution = ConvolutionModule(spec / "conv", config, norm("conv"))
        self._feed_forward2 = HalfFeedForward(spec / "feed_forward2", config, norm("feed_forward2"))
        self._norm = norm("out")

    def __call__(self, x: Floats, clips: Sequence[slice]) -> Floats:
        x = self._feed_forward1(x)
        x = self._attention(x, clips)
        x = self._convolution(x, clips)
        x = self._feed_forward2(x)
        return self._norm(x)


class FastConformer:
    def __init__(self, spec: WeightSpec, config: Settings) -> None:
        config.require(hidden_act="silu")
        self.width = config.size("hidden_size")
        if self.width % 2:
            raise config.unfit("hidden_size", "must be even")
        self.input_scale = math.sqrt(self.width) if config.get("scale_input", bool, True) else 1.0
        self.subsampling = Subsampling(spec / "subsampling", config)
        layers = range(config.layers("num_hidden_layers"))
        self.blocks = [ConformerBlock(spec / "layers" / index, config) for index in layers]

    def __call__(self, batch: Sequence[Floats]) -> list[Floats]:
        """Each clip's frames, from its features. They are the same to the bit as if it had come alone."""
        subsampled = [self.subsampling(features) for features in batch]
        ends = itertools.accumulate(map(len, subsampled), initial=0)
        clips = [slice(start, end) for start, end in itertools.pairwise(ends)]
        x = np.concatenate(subsampled, out=empty(clips[-1].stop, self.width))
        x *= np.float32(self.input_scale)
        for block in self.blocks:
            x = block(x, clips)
        return [x[clip] for clip in clips]
