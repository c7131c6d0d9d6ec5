"""Voice activity detection (VAD) that does not depend on how loud the speech was recorded."""

from collections.abc import Callable

import numpy as np

from corevoice.asr.segmentation import SpeechSegment, peak_probability
from corevoice.kernels import Floats
from corevoice.models.silero import FRAME, Silero, SileroStream

_TARGET_LEVEL = 0.1  # the RMS, -20 dB of full scale, to which the loudest recent frame is raised
_MOST_GAIN = 30.0  # about 30 dB, with which nine tenths of speech at -70 dB are found
_RECENT_FRAMES = 15  # about half a second, after which a loud sound no longer holds the gain down
_WORTH_A_THREAD = 64 * FRAME  # samples
_HIGH_PASS_TAPS = 129  # takes out what lies under about 120 Hz: rumble, hum and breath on the microphone


class GainControl:
    """Filters out rumble and raises quiet frames. The result does not depend on the size of the blocks."""

    def __init__(self) -> None:
        window = np.hanning(_HIGH_PASS_TAPS + 2)[1:-1]
        self._filter = (-window / window.sum()).astype(np.float32)
        self._filter[_HIGH_PASS_TAPS // 2] += 1
        self._waiting = np.zeros(_HIGH_PASS_TAPS - 1, np.float32)
        self._recent_levels = np.zeros(_RECENT_FRAMES, np.float32)

    def push(self, samples: Floats) -> Floats:
        """The frames that these samples complete."""
        joined = np.concatenate([self._waiting, samples])
        history = _HIGH_PASS_TAPS - 1
        used = (len(joined) - history) // FRAME * FRAME
        self._waiting = joined[used:]
        if not used:
            return joined[:0]
        frames = np.convolve(joined[: history + used], self._filter, "valid").reshape(-1, FRAME)
        levels = np.concatenate([self._recent_levels, frames.std(axis=1)])
        self._recent_levels = levels[-_RECENT_FRAMES:]
        loudest = np.lib.stride_tricks.sliding_window_view(levels, _RECENT_FRAMES + 1).max(axis=1)
        gains = np.clip(_TARGET_LEVEL / (loudest + 1e-9), 1, _MOST_GAIN)
        return np.asarray(frames * gains[:, None], np.float32).ravel()


class Vad:
    """Silero on a stream as it is, and again after gain control; the higher probability counts.

    Gain control finds faint speech, but loses words in loud noise, so neither serves alone.
    """

    def __init__(self, network: Silero) -> None:
        self._network = network
        self._plain = SileroStream(network)
        self._amplified = SileroStream(network)
        self._gain_control = GainControl()
        self._pushed = 0  # samples

    def push(self, samples: Floats) -> Floats:
        """The probabilities of the frames that these samples complete."""
        self._pushed += len(samples)
        passes: list[Callable[[], Floats]] = [
            lambda: self._amplified.push(self._gain_control.push(samples)),
            lambda: self._plain.push(samples),
        ]
        if len(samples) < _WORTH_A_THREAD:
            return np.maximum(*(each() for each in passes))
        return np.maximum(*self._network.engine.side_by_side(passes))

    def finish(self) -> Floats:
        return self.push(np.zeros(-self._pushed % FRAME, np.float32))

    def confidence(self, speech: SpeechSegment) -> float:
        """That it is speech. It is run again by itself, since Silero grows deaf in a long silence."""
        if speech.is_clear() and not speech.is_short():
            return peak_probability(speech.probabilities)
        alone = SileroStream(self._network).push(speech.normalised())
        return max(peak_probability(speech.probabilities), peak_probability(alone))
