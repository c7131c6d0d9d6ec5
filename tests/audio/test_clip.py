import numpy as np
import pytest
from media import tone

from corevoice import Audio, InputError

TONE = tone(1.5)


@pytest.mark.parametrize(
    "samples",
    [
        TONE.astype(np.float64),
        TONE.tolist(),
        (TONE * 2**15).astype(">i2"),
        (TONE * 2**31).astype(np.int32),
        np.round(TONE * 128 + 128).astype(np.uint8),
        TONE[None],
        TONE[:, None],
        np.stack([TONE, TONE]),
        np.stack([TONE, -TONE]),
        (np.stack([TONE, TONE], axis=1) * 2**15).astype(np.int16),
    ],
)
def test_audio_takes_what_users_hold(samples):
    found = Audio(samples, 16000).samples
    assert found.dtype == np.float32 and found.shape == TONE.shape and np.abs(found - TONE).max() < 0.005


def test_ordinary_stereo_becomes_its_mean():
    stereo = np.stack([TONE, tone(1.5, hertz=300, level=0.1)])
    assert np.allclose(Audio(stereo, 16000).samples, stereo.mean(axis=0), atol=1e-6)


def test_nan_is_left_for_the_consumer():
    stereo = np.stack([TONE, TONE])
    stereo[0, 5], stereo[1, 9] = np.nan, np.inf
    assert np.flatnonzero(~np.isfinite(Audio(stereo, 16000).samples)).tolist() == [5, 9]


@pytest.mark.parametrize("shape", [(0,), (0, 2), (2, 0)])
def test_no_samples(shape):
    assert Audio(np.zeros(shape), 16000).samples.shape == (0,)


@pytest.mark.parametrize("rate", [1234, 768000])
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
def test_an_unusual_rate_can_be_saved(rate, name, tmp_path):
    Audio(tone(0.2, rate, 100), rate).save(tmp_path / name)
    assert (tmp_path / name).stat().st_size > 200


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros((2, 9)), 16000, "frames from channels"),
        (np.zeros((80, 3000)), 16000, "frames from channels"),
        (np.zeros((1, 2, 300)), 16000, "frames from channels"),
        (0.5, 16000, "frames from channels"),
        ([1, 2, 3], 16000, "not int64"),
        ([[0.1], [0.1, 0.2]], 16000, "equal length"),
        ("text", 16000, "must be floats"),
        (TONE, 16, "sample rate"),
    ],
)
def test_refusals(samples, rate, message):
    with pytest.raises(InputError, match=message):
        Audio(samples, rate)
