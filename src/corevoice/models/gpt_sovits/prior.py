"""SoVITS's `enc_p`: from semantic tokens, phones and a speaker to the mean and deviation of each latent frame."""

import numpy as np

from corevoice.kernels import Floats, KVCache
from corevoice.models.gpt_sovits.reference import codebook
from corevoice.models.gpt_sovits.versions import HUBERT_WIDTH, SovitsSizes
from corevoice.nn.parts import Norm, windows
from corevoice.nn.sampling import Tokens
from corevoice.nn.weight_spec import WeightSpec

_NEAR = 4  # positions to each side that have keys and values for their distance
_BAND = 2 * _NEAR + 1
_MRTE_WIDTH = 512
_MRTE_HEADS = 4


class _RelativeAttention:
    def __init__(self, spec: WeightSpec, width: int, heads: int) -> None:
        self._engine = spec.engine
        self._heads = heads
        self._qkv = spec.fused(*(spec.matrix(f"conv_{part}", width, width, 1, biased=True) for part in "qkv"))
        self._near_keys = spec.array("emb_rel_k", 1, _BAND, width // heads)
        self._near_values = spec.array("emb_rel_v", 1, _BAND, width // heads)
        self._out = spec.linear("conv_o", width, width, 1, biased=True)

    def add_to(self, x: Floats) -> Floats:
        keys = self._near_keys.values[0, :, None].repeat(self._heads, axis=1)
        values = self._near_values.values[0, :, None].repeat(self._heads, axis=1)
        return self._out(self._engine.attend_near(self._qkv(x), keys, values), x)


class _EncoderLayer:
    def __init__(self, spec: WeightSpec, index: int, sizes: SovitsSizes) -> None:
        width = sizes.hidden
        self._taps = sizes.taps
        self._attention = _RelativeAttention(spec / "attn_layers" / index, width, sizes.heads)
        self._up = spec.linear(
            f"ffn_layers.{index}.conv_1", sizes.filter, width, sizes.taps, biased=True, activation="relu"
        )
        self._down = spec.linear(f"ffn_layers.{index}.conv_2", width, sizes.filter, sizes.taps, biased=True)
        places = (spec / f"norm_layers_{n}" / index for n in (1, 2))
        self._norms = [Norm(at.array("gamma", width), at.array("beta", width), 1e-5, centred=True) for at in places]

    def __call__(self, x: Floats) -> Floats:
        x = self._norms[0](self._attention.add_to(x))
        taps = self._taps
        hidden = self._up(windows(x, taps, 1, taps // 2))
        return self._norms[1](self._down(windows(hidden, taps, 1, taps // 2), x))


class _Encoder:
    def __init__(self, spec: WeightSpec, layers: int, sizes: SovitsSizes) -> None:
        self._layers = [_EncoderLayer(spec, index, sizes) for index in range(layers)]

    def __call__(self, x: Floats) -> Floats:
        """May change `x`."""
        for layer in self._layers:
            x = layer(x)
        return x


class Prior:
    """All arrays are [rows, channels], with two frames to a token."""

    def __init__(self, root: WeightSpec, sizes: SovitsSizes) -> None:
        spec = root / "enc_p"
        width = sizes.hidden
        wide = _MRTE_WIDTH
        self._engine = spec.engine
        self._codebook = codebook(root)
        self._from_codes = spec.linear("ssl_proj", width, HUBERT_WIDTH, 1, biased=True)
        self._token_encoder = _Encoder(spec / "encoder_ssl", sizes.layers // 2, sizes)
        self._phones = spec.table("text_embedding", sizes.phones, width)
        self._text_encoder = _Encoder(spec / "encoder_text", sizes.layers, sizes)
        self._widen_frames = spec.linear("mrte.c_pre", wide, width, 1, biased=True)
        self._widen_text = spec.linear("mrte.text_pre", wide, width, 1, biased=True)
        cross = spec / "mrte.cross_attention"
        self._query = cross.linear("conv_q", wide, wide, 1, biased=True)
        self._mix = cross.linear("conv_o", wide, wide, 1, biased=True)
        self._key_value = cross.fused(*(cross.matrix(f"conv_{part}", wide, wide, 1, biased=True) for part in "kv"))
        self._narrow = spec.linear("mrte.c_post", width, wide, 1, biased=True)
        self._narrow_speaker = root.linear("ge_to512", wide, sizes.speaker, biased=True) if sizes.is_pro else None
        self.encode_joined = _Encoder(spec / "encoder2", sizes.layers // 2, sizes)
        self._project = spec.linear("proj", 2 * sizes.latent, width, 1, biased=True)

    def encode_tokens(self, tokens: Tokens) -> Floats:
        return self._token_encoder(self._from_codes(self._codebook[tokens]).repeat(2, axis=0))

    def encode_text(self, phones: Tokens) -> Floats:
        return self._text_encoder(self._phones[phones])

    def remember(self, text: Floats) -> KVCache:
        cache = KVCache(_MRTE_HEADS, _MRTE_WIDTH // _MRTE_HEADS, len(text))
        self._engine.attend(cache, self._key_value(self._widen_text(text)), heads=0)
        return cache

    def join(self, frames: Floats, text: KVCache, speaker: Floats) -> Floats:
        """The multi-reference timbre encoder: each frame looks at the phones, and takes on the speaker."""
        x = self._widen_frames(frames)
        self._mix(self._engine.attend(text, self._query(x), _MRTE_HEADS), x)
        x += self._narrow_speaker(speaker[None]) if self._narrow_speaker else speaker
        return self._narrow(x)

    def distribution(self, frames: Floats) -> list[Floats]:
        """The mean, and the logarithm of the deviation."""
        return np.hsplit(self._project(frames), 2)
