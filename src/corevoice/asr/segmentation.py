"""Segmentation: cuts a stream into speech segments by the VAD's probabilities, each short enough for one pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from corevoice.kernels import Floats
from corevoice.models.asr import RATE
from corevoice.models.silero import FRAME

FRAME_SECONDS = FRAME / RATE
VAD_ONSET = 0.5  # the VAD's probability at which speech starts
VAD_OFFSET = 0.35  # and below which it ends
_PADDING = 12  # frames kept around speech: the VAD is late, and misses faint ends
# Frames of speech in a row, for the assistant to spend a model's time. One word fills 11 to 29, and most coughs fewer.
_SHORTEST_RUN = 11
_SHORTEST_CLEAR_RUN = 4
_CLEAR = 0.995  # a level that the VAD reaches on most single words, and on no noise that was tried
_SHORT_SECONDS = 1.2
_SHORTEST_PAUSE = 5  # frames; the closure before a p, t or k is shorter
_BETWEEN_UTTERANCES = 10  # frames without speech; within a sentence, pauses of 6 are common
_BETWEEN_SHORT_UTTERANCES = 6
_BETWEEN_PLACES = 10  # frames, so that each place to cut at lies in a pause of its own
_QUIET = -35.0  # dB. A cough in a quiet room is at -20 or so
_LITTLE_ABOVE = 30.0  # dB over the background. That cough is 40 above it
_NORMAL_PEAK = 0.5
_MOST_GAIN = 300.0


class StreamingVad(Protocol):
    def push(self, samples: Floats) -> Floats: ...

    def finish(self) -> Floats: ...


def runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """[runs, 2]: the start and the end of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def peak_probability(probabilities: Floats) -> float:
    """The mean of the four likeliest frames, which even the shortest word fills."""
    return float(np.sort(probabilities)[-4:].sum()) / 4


@dataclass(frozen=True)
class SpeechSegment:
    start: float  # seconds
    samples: Floats
    probabilities: Floats  # of speech, by the VAD, for each frame
    is_cut: bool = False  # it filled the window, and the speech goes on in the next one

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def speech_seconds(self, start: float = 0.0, end: float | None = None) -> float:
        """Between two times of the recording."""
        last = None if end is None else self._frame_at(end)
        return FRAME_SECONDS * int(np.count_nonzero(self.probabilities[self._frame_at(start) : last] >= VAD_ONSET))

    def _frame_at(self, time: float) -> int:
        return max(0, round((time - self.start) / FRAME_SECONDS))

    def is_short(self) -> bool:
        """One or two words, if it is speech at all."""
        return self.speech_seconds() < _SHORT_SECONDS

    def is_clear(self) -> bool:
        return bool(np.sort(self.probabilities)[-4:].mean() >= _CLEAR)

    def may_be_speech(self) -> bool:
        """A strict test, for a microphone that is always open. Transcription weighs the model's evidence as well."""
        silent_frames = np.flatnonzero(np.r_[True, self.probabilities < VAD_ONSET, True])
        longest_run = int(np.diff(silent_frames).max()) - 1
        if self.is_short() and not self.is_clear():
            return longest_run >= _SHORTEST_RUN
        return longest_run >= _SHORTEST_CLEAR_RUN

    def part(self, first: int, end: int | None = None) -> "SpeechSegment":
        """By frames."""
        samples = self.samples[first * FRAME : None if end is None else end * FRAME]
        return SpeechSegment(self.start + first * FRAME_SECONDS, samples, self.probabilities[first:end])

    def normalised(self) -> Floats:
        """Its samples, raised to a usual level if they are quiet."""
        peak = float(np.abs(self.samples).max(initial=0))
        return self.samples * np.float32(np.clip(_NORMAL_PEAK / (peak + 1e-9), 1, _MOST_GAIN))

    def is_faint(self) -> bool:
        """Whether it is quiet, or little above its background."""
        levels = 20 * np.log10(self._levels() + 1e-9)
        return bool(levels.max() < max(_QUIET, np.percentile(levels, 10) + _LITTLE_ABOVE))

    def trimmed(self) -> "SpeechSegment":
        """Without the long silences at its ends."""
        frames = np.flatnonzero(self.probabilities >= VAD_OFFSET)
        if not len(frames):
            return self
        return self.part(max(int(frames[0]) - _PADDING, 0), int(frames[-1]) + _PADDING + 1)

    def speech_before(self, frame: int, frames: int) -> "SpeechSegment":
        """What ends at `frame`, and reaches back over so many frames of speech."""
        spoken = np.flatnonzero(self.probabilities[:frame] >= VAD_OFFSET)
        return self.part(int(spoken[-frames]) if len(spoken) >= frames else 0, frame)

    def speech_after(self, frame: int, frames: int) -> "SpeechSegment":
        spoken = frame + np.flatnonzero(self.probabilities[frame:] >= VAD_OFFSET)
        return self.part(frame, int(spoken[frames]) if len(spoken) > frames else None)

    def utterances(self) -> list[tuple[int, int]]:
        """The first frame and the end of each run of speech between pauses."""
        frames = np.flatnonzero(self.probabilities >= VAD_ONSET)
        pause = _BETWEEN_SHORT_UTTERANCES if self.is_short() else _BETWEEN_UTTERANCES
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > pause) + 1)
        return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]

    def halves(self) -> list["SpeechSegment"]:
        cut = self.quietest(len(self.probabilities) // 4, 3 * len(self.probabilities) // 4)
        return [half for half in (self.part(0, cut), self.part(cut)) if half.speech_seconds()]

    def _levels(self) -> Floats:
        """The RMS of each frame."""
        size = len(self.probabilities) * FRAME
        whole_frames = np.pad(self.samples[:size], (0, max(0, size - len(self.samples))))
        return whole_frames.reshape(-1, FRAME).std(axis=1)

    def pauses(self) -> list[tuple[float, float]]:
        """In seconds from its start. The VAD rides over short ones, which show as a level 30 dB down."""
        levels = self._levels()
        is_speech = self.probabilities >= VAD_OFFSET
        is_speech[:-2] |= is_speech[2:].copy()  # the VAD is about two frames late
        is_quiet = ~is_speech | (levels < 0.03 * np.percentile(levels, 95))
        pauses = []
        for first, end in runs(is_quiet).tolist():
            if end - first >= _SHORTEST_PAUSE or first == 0 or end == len(is_quiet):
                pauses.append((first * FRAME_SECONDS, end * FRAME_SECONDS))
        return pauses

    def quietest(self, first: int, end: int) -> int:
        """The frame in that range that is best to cut at: far inside a pause, or else where the sound is faintest."""
        return first + int(np.argmin(self._activity()[first:end]))

    def quiet_places(self, first: int, end: int, most: int) -> list[int]:
        """The frames in that range that are best to cut at, each apart from the others."""
        places: list[int] = []
        for frame in (first + np.argsort(self._activity()[first:end], kind="stable")).tolist():
            if all(abs(frame - place) >= _BETWEEN_PLACES for place in places):
                places.append(frame)
        return places[:most]

    def _activity(self) -> Floats:
        """For each frame, how much speech and sound there is around it."""
        levels = self._levels()
        activity = self.probabilities + levels / (2 * levels.max() + 1e-9)
        return _moving_average(activity, 3) + _moving_average(activity, 15)


def _moving_average(values: Floats, width: int) -> np.ndarray:
    first = width // 2
    return np.convolve(values, np.ones(width) / width, "full")[first : first + len(values)]


class Segmenter:
    """Holds no more than one speech segment of sound. Without a VAD, all but digital silence counts as speech."""

    def __init__(self, vad: StreamingVad | None, longest_seconds: float, pause_seconds: float) -> None:
        self._vad = vad
        self._longest = int(longest_seconds / FRAME_SECONDS)
        self._pause = max(round(pause_seconds / FRAME_SECONDS), 1)
        self._samples = np.zeros(0, np.float32)
        self._probabilities = np.zeros(0, np.float32)
        self._origin = 0  # the frame of the stream at which those begin. The frames below count from it
        self._first: int | None = None  # of the speech segment that is open
        self._last_speech = -2

    def push(self, samples: Floats, last: bool = False) -> list[SpeechSegment]:
        """The speech segments that these samples end. `last` ends the stream."""
        self._samples = np.concatenate([self._samples, samples])
        frames_before = self._origin + len(self._probabilities)
        probabilities = self._detect(samples, last)
        self._probabilities = np.concatenate([self._probabilities, probabilities])
        ended = []
        for number, probability in enumerate(probabilities.tolist(), frames_before):
            end = self._advance(number - self._origin, probability)
            if end is not None:
                ended.append(self._close(end))
        if self._first is None:
            self._drop(max(0, len(self._probabilities) - _PADDING))
        elif last:
            ended.append(self._close(self._last_speech + _PADDING + 1))
        return [speech for speech in ended if speech.speech_seconds()]

    def unfinished(self) -> SpeechSegment | None:
        if self._first is None:
            return None
        speech = self.held().part(self._first, len(self._probabilities))
        return speech if speech.speech_seconds() else None

    def silence(self) -> float:
        """Seconds since the last speech."""
        return FRAME_SECONDS * (len(self._probabilities) - 1 - self._last_speech)

    def if_pause_completes(self) -> SpeechSegment | None:
        """The open speech segment as it will end if no more speech comes, once all its sound is there."""
        end = self._last_speech + _PADDING + 1
        if self._first is None or end > len(self._probabilities):
            return None
        return self.held().part(self._first, end)

    def _detect(self, samples: Floats, last: bool) -> Floats:
        if self._vad:
            probabilities = self._vad.push(samples)
            return np.concatenate([probabilities, self._vad.finish()]) if last else probabilities
        new = self._samples[len(self._probabilities) * FRAME :]
        frames = np.pad(new, (0, -len(new) % FRAME)) if last else new[: len(new) // FRAME * FRAME]
        return np.asarray(frames.reshape(-1, FRAME).any(axis=1), np.float32)

    def _advance(self, frame: int, probability: float) -> int | None:
        """Takes in one frame. If the open speech segment must end with that, returns where."""
        threshold = VAD_OFFSET if self._last_speech == frame - 1 else VAD_ONSET
        if probability >= threshold:
            self._last_speech = frame
            if self._first is None:
                self._first = max(frame - _PADDING, 0)
        if self._first is None:
            return None
        silence = frame - self._last_speech
        if silence >= self._pause:
            return min(self._last_speech + _PADDING, frame) + 1
        if frame + 1 - self._first < self._longest:
            return None
        if silence >= _PADDING:
            return self._last_speech + _PADDING
        # It is full. The cut is in its second half, and leaves enough that the rest is not taken for a noise.
        return self.held().part(0, frame + 1).quietest(frame - self._longest // 2, frame - self._longest // 10)

    def held(self) -> SpeechSegment:
        return SpeechSegment(self._origin * FRAME_SECONDS, self._samples, self._probabilities)

    def _close(self, end: int) -> SpeechSegment:
        """Speech that lies after `end` opens the next one."""
        speech = self.held().part(self._first or 0, end)
        self._drop(end)
        self._first = 0 if self._last_speech >= 0 else None
        return replace(speech, is_cut=self._first is not None)

    def _drop(self, frames: int) -> None:
        self._samples = self._samples[frames * FRAME :]
        self._probabilities = self._probabilities[frames:]
        self._origin += frames
        self._last_speech -= frames


def batches(speech_segments: Iterable[SpeechSegment], seconds: float) -> Iterator[list[SpeechSegment]]:
    """Holds speech segments back until they last so many seconds together."""
    batch = []
    for speech in speech_segments:
        batch.append(speech)
        if sum(each.seconds for each in batch) >= seconds:
            yield batch
            batch = []
    if batch:
        yield batch


def with_end(blocks: Iterable[Floats]) -> Iterator[tuple[Floats, bool]]:
    """Each block, and whether it is the last, which is an empty one."""
    for block in blocks:
        yield block, False
    yield np.zeros(0, np.float32), True
