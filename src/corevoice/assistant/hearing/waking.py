"""Whether an utterance was meant to wake the assistant, and if not, why not."""

from collections.abc import Sequence
from dataclasses import dataclass

from corevoice.assistant.hearing.echoes import OwnVoice
from corevoice.assistant.hearing.phrase import Match, WakePhrase
from corevoice.assistant.hearing.sounds import plain
from corevoice.assistant.hearing.tape import Tape
from corevoice.listening.transcript import Word, joined

# At the middle sensitivity. Chosen on "Hey Atticus" in benchmarks/wake.py.
_TOLERANCE, _SUPPORT, _SUPPORT_ALONE = 0.13, 0.08, 0.15
_ABOVE_THE_ROOM, _FAINTEST = 6.0, -60.0  # dB
_PAUSE, _LOUDER = 0.3, 6.0  # seconds and dB that set the phrase apart from the words before it
_FILLERS = frozenset({"um", "uh", "er", "oh", "ah", "ok", "okay", "so", "well", "right", "hey", "yeah", "and", "now"})
_UNFINISHED = 0.3  # seconds from the edge of a window within which a word may be only part of one


@dataclass(frozen=True)
class Verdict:
    """`reason` is why it does not wake, and is empty if it does."""

    words: Sequence[Word]
    match: Match | None
    reason: str = ""

    @property
    def heard(self) -> str:
        return joined(self.words)


def stands_out(tape: Tape, words: Sequence[Word]) -> bool:
    """A recogniser makes words of noise, and of voices in the next room. Neither is louder than the room."""
    start, end = words[0].start, words[-1].end
    return tape.loudness(start, end) >= max(tape.room_level(start) + _ABOVE_THE_ROOM, _FAINTEST)


class Judge:
    def __init__(self, phrase: WakePhrase, sensitivity: float, tape: Tape, voice: OwnVoice) -> None:
        self._phrase, self._tape, self._voice = phrase, tape, voice
        self._tolerance, self._strictness = _TOLERANCE * (0.25 + 1.5 * sensitivity), 3 ** (1 - 2 * sensitivity)

    def verdict(self, words: Sequence[Word], continues: bool = False, cut_at: float | None = None) -> Verdict:
        """With `continues` the audio begins in the middle of speech, and with `cut_at` it ends so, at that time."""
        verdict = Verdict(words, None, "The wake phrase was not heard.")
        interrupts = bool(words) and self._voice.overlaps(words[0].start, words[-1].end)
        for match in self._phrase.matches(words, self._tolerance, name_alone=interrupts):
            if continues and match.first == 0 and _runs_on(words, match):
                continue  # it only seems to open a sentence
            if cut_at is not None and match.end == len(words) and words[-1].end > cut_at - _UNFINISHED:
                continue  # the next window will have it whole
            if not (verdict := Verdict(words, match, self._objection(words, match))).reason:
                break
        return verdict

    def _objection(self, words: Sequence[Word], match: Match) -> str:
        said, alone = words[match.first : match.end], match.end == len(words)
        if match.support < (_SUPPORT_ALONE if alone else _SUPPORT) * self._strictness:
            return "Without the hint, the recogniser does not hear the wake phrase in it."
        if self._voice.overlaps(said[0].start, said[-1].end):
            is_echo = self._phrase.is_named_in(self._voice.text, self._tolerance)
            return "It was the assistant's own voice." if is_echo else ""
        if not match.greeted and _runs_on(words, match):
            return "The name was mentioned, not called."
        if not self._opens(words, match):
            return "The wake phrase was in the middle of a sentence."
        if alone and not stands_out(self._tape, said):
            return "It was hardly louder than the room."
        return ""

    def _opens(self, words: Sequence[Word], match: Match) -> bool:
        first = match.first
        while first and plain(words[first - 1].text) in _FILLERS:
            first -= 1
        if first == 0:
            return True
        before, opening, loudness = words[first - 1], words[first], self._tape.loudness
        if before.text[-1] in ".?!…":
            return True
        if opening.text[0].islower() and _runs_on(words, match):
            return False
        louder = loudness(opening.start, words[match.end - 1].end) - loudness(before.end - 1.5, before.end)
        return opening.start - before.end >= _PAUSE or louder >= _LOUDER


def _runs_on(words: Sequence[Word], match: Match) -> bool:
    """A name that is called is followed by a comma or a stop."""
    return match.end < len(words) and words[match.end - 1].text[-1].isalnum()
