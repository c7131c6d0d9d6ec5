"""Synthesis and encoding within the server's limits. It runs on a job's thread, in turn."""

import io
import itertools
import re
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, cast

from corevoice.audio.clip import Audio, TimedWord
from corevoice.audio.encoder import encoding
from corevoice.audio.formats import Output
from corevoice.errors import InputError
from corevoice.server import scheduler
from corevoice.server.limits import check_duration, check_length
from corevoice.server.settings import Limits
from corevoice.text.fragments import Fragments, NothingToSay, Text
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.synthesizer import Synthesizer
from corevoice.tts.text_checks import check_text
from corevoice.tts.word_times import merged_words

_CHARACTERS_A_SECOND = 15
_ANY_RATE = 24000
_SHORT_START_SECONDS = 0.25  # enough for every codec to give a packet

Steps = Iterator[Audio]


class Run(NamedTuple):
    """Text in one voice, at one speed."""

    text: Text
    voice: str | None = None
    speed: float = 1.0


class Sink(io.BytesIO):
    """What an encoder has written and the client has not yet been sent."""

    def taken(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def expect_text(characters: int) -> None:
    """Tells the scheduler how long the job is, so that shorter ones may pass it."""
    scheduler.current().sound_seconds = characters / _CHARACTERS_A_SECOND


def check_output(format: str, rate: int | None) -> None:
    Output.choose(None, format, rate, _ANY_RATE)


def check_language(language: object) -> None:
    """espeak-ng would take any other name for the path of a voice file."""
    if isinstance(language, str) and not re.fullmatch(r"[^\W_][\w -]{0,39}", language):
        raise InputError(f"{language[:40]!r} is not a language. Give a code such as en-us.")


def synthesized(tts: Synthesizer, runs: Sequence[Run], whole: bool, limits: Limits, options: dict[str, Any]) -> Steps:
    """Raises at once what any voice or later sentence would raise. The sound is made as it is asked for."""
    pipelines: dict[tuple[str | None, float], Pipeline] = {}
    for text, voice, speed in runs:
        if (voice, speed) not in pipelines:
            pipelines[voice, speed] = tts.pipeline(voice=voice, speed=speed, voice_tags=False, **options)
        if isinstance(text, str):
            if not text.strip():
                raise NothingToSay
            check_text(text, pipelines[voice, speed].voice, give_way=scheduler.give_way)

    def sound() -> Steps:
        seconds = 0.0
        last_voice = runs[0].voice
        has_text = False
        wordless_pause = 0.0
        for text, voice, speed in runs:
            pipeline = pipelines[voice, speed]
            fragments = Fragments(text if isinstance(text, str) else _counted(text, limits))
            try:
                steps = _whole(pipeline, "".join(fragments), limits) if whole else pipeline.steps(fragments)
                for audio in steps:
                    if audio is None:
                        scheduler.give_way()
                        continue
                    if seconds and voice != last_voice:
                        yield pipeline.short_silence()
                    seconds += audio.duration
                    check_duration(seconds, limits)
                    last_voice = voice
                    yield audio
            except NothingToSay as wordless:  # one run may be only markup, which none but the front end can tell
                wordless_pause = wordless.pause
            has_text = has_text or not fragments.is_blank
        if not has_text:
            raise NothingToSay
        if not seconds:  # a chat client sends a reply sentence by sentence, and one may be only an emoji or a rule
            check_duration(wordless_pause, limits)
            yield pipeline.short_silence(at_least=wordless_pause)

    return sound()


def _whole(pipeline: Pipeline, text: str, limits: Limits) -> Steps:
    """What `Synthesizer.speak` gives, in blocks. The first has the times of all the words."""
    rate = pipeline.voice.rate
    words: list[TimedWord] = []
    with tempfile.TemporaryFile() as file:
        scratch = limited_scratch(file, rate, limits)
        _, blocks = pipeline.whole(
            text, scratch, rate, words.append, lambda _: scheduler.give_way(), side_by_side=False
        )
        for block in blocks:
            yield Audio(block.copy(), rate, merged_words(words))
            words = []


def encoded(steps: Steps, format: str, rate: int | None) -> Generator[bytes | None, None, None]:
    """One container. Nothing is yielded before the first sound, so a refusal still precedes the response."""
    sink = Sink()
    for _ in recorded(steps, sink, format, rate, live=True):
        yield sink.taken() or None
    yield sink.taken() or None


def with_short_start(steps: Steps) -> Steps:
    """So that the first bytes need not wait until the whole first clause is encoded."""
    first = next(steps)
    cut = round(_SHORT_START_SECONDS * first.rate)
    yield Audio(first.samples[:cut], first.rate)
    if len(first.samples) > cut:
        yield Audio(first.samples[cut:], first.rate)
    yield from steps


def recorded(steps: Steps, sink: BinaryIO, format: str, rate: int | None, live: bool = False) -> Steps:
    """Passes the sound on, and writes it to `sink` on the way."""
    first = next(steps)
    with encoding(sink, Output.choose(None, format, rate, first.rate), first.rate, live=live) as encoder:
        for audio in itertools.chain([first], steps):
            encoder.write(audio.samples)
            yield audio


def limited_scratch(file: BinaryIO, rate: int, limits: Limits) -> BinaryIO:
    """For `Pipeline.whole`. It refuses more sound than one request may make."""
    return cast(BinaryIO, _Scratch(file, lambda size: check_duration(size / 4 / rate, limits)))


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
        characters += len(fragment)
        check_length(characters, limits)
        yield fragment
