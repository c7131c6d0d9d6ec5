"""One way of speaking, with its settings checked, and the two forms it delivers: a stream and a whole."""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from corevoice._reporting import Timings, log
from corevoice.audio.clip import Audio, TimedWord
from corevoice.audio.loudness import StreamLeveller
from corevoice.audio.resampling import resample
from corevoice.audio.spool import Spool
from corevoice.kernels import Floats
from corevoice.models.speech import Voice
from corevoice.speaking.ahead import ahead
from corevoice.speaking.pieces import Piece, pieces
from corevoice.speaking.script import NothingToSay, Text, read_lines
from corevoice.speaking.voicing import voiced

_SHORTEST_SECONDS = 0.5  # BS.1770 gives no loudness for a clip under 400 ms


@dataclass(frozen=True)
class Delivery:
    voice: Voice
    speed: float
    loudness: float | None
    timings: Timings = field(compare=False)
    lexicon: dict[str, str] = field(default_factory=dict)  # already in `voice`; here to tell deliveries apart

    @property
    def identity(self) -> str:
        return repr((self.voice.identity, self.speed, self.loudness, sorted(self.lexicon.items())))

    def check_language(self, declared: str) -> None:
        """Only warns, since documents often declare a language that their authors never set."""
        theirs, ours = (re.split("[-_]", code.lower())[0] for code in (declared, self.voice.language))
        if len(theirs) == 2 and theirs != ours:
            log.warning("The document says it is in %r, but this voice reads %r; see `corevoice voices`", theirs, ours)

    def stream(self, text: Text) -> Generator[Audio, None, None]:
        leveller = None if self.loudness is None else StreamLeveller(self.voice.rate, self.loudness)

        def chunk(piece: Piece) -> Audio:
            audio = voiced(piece, self.voice, self.speed)
            if leveller:
                with self.timings.stage("levelling"):
                    audio.samples = leveller.level(audio.samples)
            return audio

        return ahead(self._pieces(text, streaming=True), chunk)

    def whole(
        self,
        text: Text,
        scratch: BinaryIO,
        rate: int,
        on_word: Callable[[TimedWord], object],
        on_progress: Callable[[int], object],
    ) -> tuple[int, Iterator[Floats]]:
        """Renders all of `text` into `scratch`, and returns the number of samples and their levelled blocks.

        `on_progress` is told how many characters are done.
        """
        spool = Spool(scratch, rate, self.loudness)
        for piece in self._pieces(text, streaming=False):
            audio = voiced(piece, self.voice, self.speed)
            for word in audio.words:
                on_word(word.later(spool.length / rate))
            with self.timings.stage("levelling"):
                spool.add(resample(audio.samples, audio.rate, rate))
            if piece.words:
                on_progress(piece.words[-1].end)
        if (missing := round(_SHORTEST_SECONDS * rate) - spool.length) > 0:
            spool.add(np.zeros(missing, np.float32))
        with self.timings.stage("levelling"):
            return spool.length, spool.levelled()

    def _pieces(self, text: Text, streaming: bool) -> Iterator[Piece]:
        """Holds back leading pauses until there is a word, so that a text with none is refused whole."""
        lines = read_lines(text, self.voice, self.timings)
        found = (piece for piece in pieces(lines, self.speed, streaming) if piece.words or piece.pause >= 0.001)
        leading = []
        for piece in found:
            leading.append(piece)
            if piece.words:
                yield from leading
                yield from found
                return
        raise NothingToSay
