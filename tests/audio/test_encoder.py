import io
import wave

import numpy as np
import pytest
from measures import decoded, snr

import corevoice
from corevoice.audio.encoder import encoding
from corevoice.audio.formats import Output

RATE = 24000
TONE = (0.3 * np.sin(np.arange(2 * RATE + 1) * 2 * np.pi * 440 / RATE)).astype(np.float32)


def assert_whole_tone(samples, rate):
    """Nothing is missing from the end, and the pitch is kept. Codecs may add up to a few frames."""
    assert (
        np.count_nonzero(np.convolve(np.abs(samples), np.ones(rate // 440), "same") > 0.1 * rate / 440) / rate > 1.995
    )
    assert len(samples) / rate < 2 + max(0.1, 2100 / rate)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=1)


@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "opus", "ogg", "aac", "m4a", "M4B"])
@pytest.mark.parametrize("rate", [None, 8000, 44100])
def test_every_format_at_any_rate(tmp_path, name, rate):
    corevoice.Audio(TONE, RATE).save(path := tmp_path / f"tone.{name}", rate=rate)
    samples, found = decoded(path)
    assert found == (48000 if name in ("opus", "ogg") else rate or RATE)
    assert_whole_tone(samples, found)


def test_wav_and_raw_hold_the_samples_and_nothing_after(tmp_path):
    for name in ("a.wav", "a.pcm"):
        corevoice.Audio(TONE, 22050).save(tmp_path / name)
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.getparams()[:4] == (1, 2, 22050, len(TONE))
    raw = (tmp_path / "a.pcm").read_bytes()
    assert (tmp_path / "a.wav").read_bytes().endswith(raw)
    assert snr(np.frombuffer(raw, "<i2") / 32768, TONE) > 80


@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "opus", "aac"])
def test_a_stream_is_one_container_that_leaves_early(name):
    sink, sizes = io.BytesIO(), []
    with encoding(sink, Output.choose(None, name, 16000, RATE), RATE, live=True) as encoder:
        for part in np.array_split(TONE, 3):
            encoder.write(part)
            sizes.append(sink.tell())
    assert 500 < sizes[0] < sizes[1] < sizes[2]
    assert_whole_tone(*decoded(io.BytesIO(sink.getvalue())))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_is_never_written(tmp_path, bad):
    (path := tmp_path / "old.wav").write_bytes(b"precious")
    with pytest.raises(corevoice.Error, match="NaN"):
        corevoice.Audio(np.concatenate([TONE, TONE, [bad]]), RATE).save(path)
    assert path.read_bytes() == b"precious" and list(tmp_path.iterdir()) == [path]


def test_samples_beyond_full_scale_do_not_wrap(tmp_path):
    corevoice.Audio(np.float32([1, 1.5, -1.5]), RATE).save(tmp_path / "a.pcm")
    assert np.fromfile(tmp_path / "a.pcm", "<i2").tolist() == [32767, 32767, -32768]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.wav").symlink_to(tmp_path / "real.wav")
    corevoice.Audio(TONE, RATE).save(tmp_path / "link.wav")
    assert (tmp_path / "link.wav").is_symlink() and (tmp_path / "real.wav").stat().st_size > 2 * len(TONE)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.txt", {}, "audio format"),
        ("a", {}, "audio format"),
        ("a.mp3", {"rate": 30000}, "mp3 cannot hold 30000 Hz"),
        ("a.wav", {"rate": 0}, "sample rate"),
        ("missing/a.wav", {}, "no folder"),
    ],
)
def test_refusals(tmp_path, name, options, message):
    with pytest.raises(corevoice.InputError, match=message):
        corevoice.Audio(TONE, RATE).save(tmp_path / name, **options)
