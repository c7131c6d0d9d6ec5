"""A transcript with speakers, from diarization, from channels, or from both.

Who is who is known only once all of a recording has been heard. So it is read once, into a temporary file for each
track, and diarized. It is then transcribed as any other, and each segment gets its speaker as it comes.
"""

import heapq
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from corevoice.asr.channels import Crosstalk, gated
from corevoice.asr.diarization.diarizer import Diarizer
from corevoice.asr.diarization.turns import NumberedTurn
from corevoice.asr.diarization.words import TurnIndex, by_speaker
from corevoice.asr.options import TranscribeOptions
from corevoice.asr.sound import OpenSound
from corevoice.asr.transcript import Segment, Turn
from corevoice.errors import Error, InputError
from corevoice.io.files import reason
from corevoice.kernels import Floats
from corevoice.models.asr import RATE
from corevoice.reporting import Progress, log, report_unfinished

Transcribe = Callable[[Iterable[Floats], Callable[[float], None]], Iterator[Segment]]

_MOST_CHANNELS = 16
_GAP = 10 * RATE  # of silence between two channels as they are diarized, so that no window holds both


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(
            f"Cannot keep the sound in {tempfile.gettempdir()}: {reason(error)}. Make room, or set TMPDIR."
        ) from error


@dataclass
class _Track:
    """A channel, or the mix of them all."""

    file: IO[bytes]
    is_kept: np.ndarray | None = None  # of a channel: its frames that are no crosstalk

    def blocks(self) -> Iterator[Floats]:
        self.file.seek(0)
        blocks = (np.frombuffer(data, np.float32) for data in iter(lambda: self.file.read(4 * RATE), b""))
        return blocks if self.is_kept is None else gated(blocks, self.is_kept)


class WhoSaidWhat:
    """For one recording. `turns` is complete once `segments` has ended."""

    def __init__(
        self, sound: OpenSound, options: TranscribeOptions, diarizer: Diarizer | None, progress: Progress
    ) -> None:
        self._sound = sound
        self._options = options
        self._diarizer = diarizer
        self._progress = progress
        self._samples = 0  # of one track
        self._transcribed: dict[int, float] = {}  # seconds of each track
        self.turns: tuple[Turn, ...] = ()

    def segments(self, transcribe: Transcribe) -> Generator[Segment, None, None]:
        """By their starts. `transcribe` is given the samples of one track, and what to tell of its progress."""
        with ExitStack() as stack:
            tracks = self._tracks(stack)
            if self._diarizer:
                found = self._by_voice(self._diarizer, tracks, transcribe)
            else:
                found = self._by_channel(tracks, transcribe)
            yield from found

    def _tracks(self, stack: ExitStack) -> list[_Track]:
        sound = self._sound
        if sound.channels > _MOST_CHANNELS:
            raise InputError(f"{sound.name} has {sound.channels} channels, and at most {_MOST_CHANNELS} can be split.")
        if self._options.channels == "split" and sound.channels == 1:
            self._warn(f"{sound.name} has only one channel to split; diarization tells speakers apart in one")
        crosstalk = Crosstalk(sound.channels) if sound.channels > 1 else None
        with _writing():
            tracks = [_Track(stack.enter_context(tempfile.TemporaryFile())) for _ in range(sound.channels)]  # noqa: SIM115
        for block in sound.blocks:
            self._samples += len(block)
            if sound.seconds:
                report_unfinished(self._progress, "Reading", self._samples / RATE, sound.seconds)
            if crosstalk:
                crosstalk.push(block)
            with _writing():
                for track, samples in zip(tracks, block.reshape(len(block), len(tracks)).T, strict=True):
                    track.file.write(samples.tobytes())
                    track.file.flush()
        self._progress("Reading", 1, 1)
        if crosstalk:
            for track, is_kept in zip(tracks, crosstalk.finish(), strict=True):
                track.is_kept = is_kept
        return tracks

    def _by_channel(self, tracks: list[_Track], transcribe: Transcribe) -> Iterator[Segment]:
        def of_channel(number: int) -> Iterator[Segment]:
            for segment in self._transcribed_track(tracks, number, transcribe):
                yield from by_speaker(segment, [f"Channel {number + 1}"] * len(segment.words))

        turns = []
        for segment in _merged(map(of_channel, range(len(tracks)))):
            turns.append(Turn(segment.start, segment.end, str(segment.speaker)))
            yield segment
        self.turns = tuple(turns)

    def _by_voice(self, diarizer: Diarizer, tracks: list[_Track], transcribe: Transcribe) -> Iterator[Segment]:
        """Channels are diarized one after another as if they were one recording, so that they share their speakers."""
        span = (self._samples + _GAP) / RATE
        total = len(tracks) * span - _GAP / RATE
        found = diarizer.of_blocks(_in_a_row(tracks), total, self._options.speakers, self._progress)
        self._sound.warnings.extend(found.warnings)
        every_turn: list[NumberedTurn] = []

        def of_track(number: int) -> Iterator[Segment]:
            turns = _within(found.turns, number * span, self._samples / RATE)
            every_turn.extend(turns)
            index = TurnIndex(turns)
            for segment in self._transcribed_track(tracks, number, transcribe):
                speakers = index.speakers_of(segment.words)
                if not turns:  # the recogniser hears speech that the segmentation model missed
                    speakers = [-1 - number] * len(speakers)
                    every_turn.append(NumberedTurn(segment.start, segment.end, speakers[0]))
                yield from by_speaker(segment, [found.labels[speaker] for speaker in speakers])

        yield from _merged(map(of_track, range(len(tracks))))
        self.turns = found.labels.of_turns(sorted(every_turn))

    def _transcribed_track(self, tracks: list[_Track], number: int, transcribe: Transcribe) -> Iterator[Segment]:
        def on_done(seconds: float) -> None:
            self._transcribed[number] = seconds
            total = len(tracks) * self._samples / RATE
            report_unfinished(self._progress, "Transcribing", sum(self._transcribed.values()), total)

        return transcribe(tracks[number].blocks(), on_done)

    def _warn(self, warning: str) -> None:
        self._sound.warnings.append(warning)
        log.warning("%s", warning)


def _merged(channels: Iterable[Iterator[Segment]]) -> Iterator[Segment]:
    """The channels are transcribed by turns, so that segments come in order as the work goes."""
    return heapq.merge(*channels, key=lambda segment: segment.start)


def _in_a_row(tracks: list[_Track]) -> Iterator[Floats]:
    for track in tracks:
        if track is not tracks[0]:
            yield np.zeros(_GAP, np.float32)
        yield from track.blocks()


def _within(turns: list[NumberedTurn], start: float, seconds: float) -> list[NumberedTurn]:
    """Those in that stretch of time, timed from its start."""
    inside = []
    for turn in turns:
        first = round(max(turn.start - start, 0), 3)
        last = round(min(turn.end - start, seconds), 3)
        if first < last:
            inside.append(NumberedTurn(first, last, turn.speaker))
    return inside
