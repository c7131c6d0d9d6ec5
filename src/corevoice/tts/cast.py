"""The voices of one text, and the runs of it that each of them reads."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from corevoice.errors import InputError
from corevoice.models.tts import Voice
from corevoice.reporting import warn_once
from corevoice.text.chat.narration import narrated
from corevoice.text.fragments import Fragments
from corevoice.text.segments import COMMA_PAUSE, PARAGRAPH_PAUSE, SENTENCE_PAUSE
from corevoice.tts.options import FASTEST, SLOWEST, SynthesisOptions
from corevoice.tts.roles import VOICE_TAG, Piece, Role, changing_at_words, tagged_pieces, with_dialogue

_STAGE_DIRECTION = re.compile(r"[^\W\d_]*(?:[ ,;.!?'’]+[^\W\d_]*)+")  # words with a space or a stop, as no name has
_ENDS_A_SENTENCE = re.compile(r"[.!?…。！？][\W_]*\Z")
_ENDS_A_PARAGRAPH = re.compile(r"\n[^\S\n]*\n\s*\Z")


@dataclass(eq=False)
class Run:
    """Text in one voice, at one speed."""

    text: Fragments
    voice: Voice
    speed: float
    start: int = 0  # of its text in the whole
    pause_before: float = 0  # seconds, since the run before it


class Cast:
    def __init__(self, narrator: Voice, voice_named: Callable[[str], Voice], options: SynthesisOptions) -> None:
        self.narrator = narrator
        self._voice_named = voice_named
        self._options = options
        self._voices: dict[str | None, Voice] = {None: narrator, options.voice: narrator}
        self.dialogue_voice = None if options.dialogue_voice is None else self._voice(options.dialogue_voice)

    def tagged_voices(self, text: str) -> list[Voice]:
        """Those that the tags of `text` name. It refuses a name that is no voice."""
        if not self._options.voice_tags or not VOICE_TAG.search(text):
            return []
        spoken = narrated(text, self.narrator.language)
        names = dict.fromkeys(piece.role.voice for piece in tagged_pieces([spoken], self._is_voice))
        return [self._voice(name) for name in names if name is not None]

    def runs(self, text: Fragments) -> Iterator[Run]:
        """Each is to be read to its end before the next is taken."""
        if not self._options.voice_tags and self.dialogue_voice is None:
            yield Run(text, self.narrator, self._options.speed)
            return
        passed = _Passed()
        for role, pieces in itertools.groupby(self._pieces(text), lambda piece: piece.role):
            speed = min(max(self._options.speed * role.rate, SLOWEST), FASTEST)
            start, pause = passed.length, passed.pause() / speed
            texts = passed.counted(pieces)
            own = Fragments(texts if text.is_arriving else "".join(texts))
            yield Run(own, self._voice(role.voice), speed, start, pause)

    def _pieces(self, text: Fragments) -> Iterator[Piece]:
        pieces: Iterable[Piece] = (Piece(fragment, Role()) for fragment in text)
        if self._options.voice_tags:
            pieces = tagged_pieces(text, self._is_voice)
        if self._options.dialogue_voice is not None:
            pieces = with_dialogue(pieces, self._options.dialogue_voice)
        return changing_at_words(pieces)

    def _voice(self, name: str | None) -> Voice:
        if name not in self._voices:
            assert name is not None
            self._voices[name] = self._voice_named(name)
        return self._voices[name]

    def _is_voice(self, written: str) -> bool:
        """False for a stage direction, such as "[Voice: off stage]". Any other name must be a voice's."""
        try:
            self._voice(written.strip())
        except InputError as error:
            if not _STAGE_DIRECTION.fullmatch(written):
                raise InputError(f"The tag [voice:{written[:60]}] cannot be obeyed. {error}") from error
            warn_once(f"[voice:{written[:60]}] names no voice, so it is read as text")
            return False
        return True


class _Passed:
    """The text of the runs so far."""

    def __init__(self) -> None:
        self.length = 0
        self._ending = ""  # its last word, and all after that

    def counted(self, pieces: Iterable[Piece]) -> Iterator[str]:
        for piece in pieces:
            self.length += len(piece.text)
            self._ending = re.sub(" +", " ", self._ending + piece.text[-2000:])[-40:]
            yield piece.text

    def pause(self) -> float:
        if not self.length:
            return 0
        if _ENDS_A_PARAGRAPH.search(self._ending):
            return PARAGRAPH_PAUSE
        return SENTENCE_PAUSE if _ENDS_A_SENTENCE.search(self._ending) else COMMA_PAUSE
