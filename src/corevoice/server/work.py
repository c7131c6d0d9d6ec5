"""Speaking and listening as jobs. All of this runs on a job's thread, in turn."""

import io
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO, cast

from corevoice.audio.clip import Audio, TimedWord
from corevoice.audio.decoder import open_recording
from corevoice.audio.encoder import encoding
from corevoice.audio.formats import Output
from corevoice.listening.recognizer import Recognizer, Sound
from corevoice.listening.transcript import Segment, Transcript
from corevoice.models.recognition import RATE
from corevoice.server import scheduler
from corevoice.server.errors import TooLarge
from corevoice.server.settings import Limits
from corevoice.speaking.delivery import Delivery
from corevoice.speaking.script import NothingToSay, Text, check_text
from corevoice.speaking.voicing import merged_words

_CHARACTERS_A_SECOND = 15

Steps = Iterator[Audio]


def check_length(characters: int, limits: Limits) -> None:
    if characters > limits.text_characters:
        raise TooLarge(
            f"The text is over the limit of {limits.text_characters:,} characters. Send it in parts, "
            "or raise --max-text."
        )


def check_duration(seconds: float, limits: Limits) -> None:
    if seconds > limits.audio_seconds:
        raise TooLarge(
            f"The audio is over the limit of {limits.audio_seconds:g} s. Send it in parts, or raise --max-audio."
        )


def expect_text(characters: int) -> None:
    scheduler.current().sound_seconds = characters / _CHARACTERS_A_SECOND


def check_speech(delivery: Delivery, text: str) -> None:
    """Raises before the first sound what a later sentence would."""
    if not text.strip():
        raise NothingToSay
    check_text(text, delivery.voice, give_way=scheduler.give_way)


def streamed_speech(delivery: Delivery, text: Text, limits: Limits) -> Steps:
    seconds = 0.0
    for audio in delivery.steps(text if isinstance(text, str) else _counted(text, limits)):
        if audio is None:
            scheduler.give_way()
        else:
            check_duration(seconds := seconds + audio.duration, limits)
            yield audio


def whole_speech(delivery: Delivery, text: Text, limits: Limits) -> Steps:
    """What `Synthesizer.speak` gives, in blocks. The first has the times of all the words."""
    rate, words = delivery.voice.rate, list[TimedWord]()
    with tempfile.TemporaryFile() as file:
        scratch = cast(BinaryIO, _Scratch(file, lambda size: check_duration(size / 4 / rate, limits)))
        text = text if isinstance(text, str) else "".join(_counted(text, limits))
        _, blocks = delivery.whole(text, scratch, rate, words.append, lambda _: scheduler.give_way())
        for block in blocks:
            yield Audio(block.copy(), rate, merged_words(words))
            words = []


def encoded(steps: Steps, format: str, rate: int | None) -> Generator[bytes | None, None, None]:
    """One container. Nothing is yielded before the first sound, so a refusal still precedes the response."""
    sink, encoder = io.BytesIO(), None
    with ExitStack() as stack:
        for audio in steps:
            if encoder is None:
                output = Output.choose(None, format, rate, audio.rate)
                encoder = stack.enter_context(encoding(sink, output, audio.rate, live=True))
            encoder.write(audio.samples)
            yield _taken(sink)
    yield _taken(sink)


def transcribed(
    recognizer: Recognizer, audio: Sound, limits: Limits, on_segment: Callable[[Segment], object] | None, **options: Any
) -> Transcript:
    if isinstance(audio, Audio):
        scheduler.current().sound_seconds = audio.duration
        check_duration(audio.duration, limits)
    else:
        _check_recording(audio, limits)
    return recognizer.transcribe(
        audio, on_segment=on_segment, on_heard=lambda seconds: check_duration(seconds, limits), **options
    )


def _check_recording(audio: Any, limits: Limits) -> None:
    """A header that gives no length, or too much, may be wrong: then the sound is counted before any is transcribed."""
    is_file = hasattr(audio, "read")
    if is_file:
        audio.seek(0)
    with open_recording(audio) as recording:
        ticket = scheduler.current()
        ticket.sound_seconds = recording.seconds
        if recording.seconds is None or recording.seconds > limits.audio_seconds:
            samples = 0
            for block in recording.mono(RATE):
                check_duration((samples := samples + len(block)) / RATE, limits)
                ticket.sound_seconds = samples / RATE
                scheduler.give_way()
    if is_file:
        audio.seek(0)


class _Scratch:
    """A file that reports its size before it grows."""

    def __init__(self, file: BinaryIO, check: Callable[[int], None]) -> None:
        self._file, self._check, self.read, self.seek = file, check, file.read, file.seek

    def write(self, data: bytes) -> int:
        self._check(self._file.tell() + len(data))
        scheduler.give_way()  # silences have no progress to report, and a text may be made of them
        return self._file.write(data)


def _counted(fragments: Iterable[str], limits: Limits) -> Iterator[str]:
    characters = 0
    for fragment in fragments:
        check_length(characters := characters + len(fragment), limits)
        yield fragment


def _taken(sink: io.BytesIO) -> bytes | None:
    data = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return data or None
