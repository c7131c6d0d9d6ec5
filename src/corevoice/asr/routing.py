"""Routing: gives each speech segment of a recording in an unknown language to a model that knows that language.

The preferred model is the more accurate, but it cannot tell a language, and it writes nonsense or nothing for one
that it does not know. So the general model identifies the language, and transcribes what the other cannot.

1. Transcribe with the preferred model. Fluent English, or fluent text in the last segment's language, is believed.
2. Otherwise identify the first and the last seconds of speech, and transcribe with the model for that language.
3. Where the preferred model is doubtful or skips speech, identify that part too. If it is in another language, or the
   two ends differ, cut where the language changes, and start again with each side.
4. Give each of the preferred model's sentences the language that its own words, or else its own sound, clearly show.
5. Where the preferred model writes nothing, as it often does for a lone "Yeah", ask the general one.

A pass over 3 s costs the general model about what 1 s costs the preferred one. Clear English needs none, and another
language one or two at its start. While the speech is in a language that the preferred model lacks, step 1 is left out.
"""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from corevoice.asr import language_id
from corevoice.asr.hallucination_guards import seconds_to_say
from corevoice.asr.language_id import BLOCK_FRAMES, Guess, LanguageScores
from corevoice.asr.options import Options
from corevoice.asr.pipeline import RUNS_ON, ASRPipeline, is_worth_a_pass, mean_logprob
from corevoice.asr.segmentation import FRAME_SECONDS, VAD_ONSET, SpeechSegment
from corevoice.asr.transcript import Segment
from corevoice.asr.vad import Vad
from corevoice.asr.written_language import written_language
from corevoice.kernels import Floats
from corevoice.models.asr import RATE, ASRModel
from corevoice.text.alphabets import is_in_foreign_alphabet

_TWO_BLOCKS = 2 * BLOCK_FRAMES * FRAME_SECONDS  # seconds of speech, from which the end is identified as well
_LONG_LOOK_FRAMES = 4 * BLOCK_FRAMES  # of speech, where a block left the language in doubt
_ENGLISH_IS_POSSIBLE = math.log(0.002)
# Mean log-probabilities. Of Chinese, the preferred model has made "So yeah, I hate it." at -0.35.
_FLUENT = -0.15
_PASSABLE = -0.3
# Words by which a text's language is ahead. With 2, one of 3,600 sentences in 24 languages is taken for another.
_CLEAR_LEAD = 2
_WIDE_LEAD = 5
_CONFIDENT_WORD = 0.75  # a probability
_DOUBT_FRAMES = round(2.0 / FRAME_SECONDS)  # of speech
_DOUBTFUL_SHARE = 0.6  # of those frames, outside every confident word
_MOST_DOUBTS = 3  # that are looked into in one speech segment
_SLOW_WORD = 0.3  # seconds that a word may last beyond the time that its letters take


class RoutingPipeline:
    """As `ASRPipeline`, over two models."""

    def __init__(
        self, preferred: ASRModel, general: ASRModel, options: Options, vad: Vad | None, give_way: Callable[[], None]
    ) -> None:
        self._preferred = ASRPipeline(preferred, options, vad, give_way)
        self._general = ASRPipeline(general, options, vad, give_way)
        self._preferred_languages = preferred.languages
        self._general_window = general.window_seconds
        self._last_language: str | None = None
        self._last_end = -math.inf  # seconds, of the speech segment that had it
        self._tries_preferred = True  # before the language is identified
        self._partial_guess: Guess | None = None  # for the speech segment that is still open

    def work_ahead(self, batch: Sequence[SpeechSegment]) -> list[Callable[[], None]]:
        """For the model of the language that the talk is in."""
        if self._last_language and self._last_language not in self._preferred_languages:
            self._general.expect(self._last_language)
            return self._general.work_ahead([speech for speech in batch if speech.seconds <= self._general_window])
        self._preferred.expect(None)
        return self._preferred.work_ahead(batch)

    def transcribe(self, speech: SpeechSegment, partial: bool = False) -> list[Segment]:
        if partial:
            return self._transcribe_partial(speech)
        self._partial_guess = None
        return self._route(speech)

    def fork(self) -> "RoutingPipeline":
        forked = copy.copy(self)
        forked._preferred = self._preferred.fork()
        forked._general = self._general.fork()
        return forked

    def _transcribe_partial(self, speech: SpeechSegment) -> list[Segment]:
        if not is_worth_a_pass(speech):
            return []
        guess = self._partial_guess or self._guess(self._scores(_head(speech)), self._last_language)
        if guess.is_sure and not speech.is_short():
            self._partial_guess = guess
        pipeline = self._preferred if guess.language in self._preferred_languages else self._general
        pipeline.expect(guess.language)
        return pipeline.transcribe(speech, partial=True)

    def _route(self, speech: SpeechSegment) -> list[Segment]:
        if not is_worth_a_pass(speech):
            return []
        segments = self._by_preferred(speech) if self._tries_preferred else None
        guess = self._guess_from_text(speech, segments) if segments else None
        if segments and guess and not self._hides_another_language(speech, segments, guess.language):
            return self._remembered(self._with_languages(speech, segments, guess.language), speech, guess)

        is_mixed = guess is not None
        guess, ends_differ = self._identify(speech)
        is_mixed |= ends_differ
        if not is_mixed and guess.language in self._preferred_languages:
            if segments is None:
                segments = self._by_preferred(speech)
            is_mixed = self._hides_another_language(speech, segments, guess.language)
        split = self._split_by_language(speech) if is_mixed else None
        if split is not None:
            return split

        if guess.language in self._preferred_languages:
            if segments is None:
                segments = self._by_preferred(speech)
            segments = self._with_languages(speech, segments, guess.language)
        if not segments or guess.language not in self._preferred_languages:
            self._general.follow(self._preferred)
            segments = self._by_general(speech, guess.language)
        return self._remembered(segments, speech, guess)

    def _remembered(self, segments: list[Segment], speech: SpeechSegment, guess: Guess) -> list[Segment]:
        """What the next speech segment leans on. One doubtful word is not enough."""
        if segments and (guess.is_sure or not speech.is_short()):
            self._last_language = segments[-1].language
            self._last_end = speech.end
            # The general model can take English with an accent for the speaker's native language.
            is_preferred = self._last_language in self._preferred_languages
            self._tries_preferred = is_preferred or guess.english >= _ENGLISH_IS_POSSIBLE
        return segments

    def _by_preferred(self, speech: SpeechSegment, language: str | None = None) -> list[Segment]:
        self._preferred.expect(language)
        return self._preferred.transcribe(speech)

    def _by_general(self, speech: SpeechSegment, language: str) -> list[Segment]:
        if speech.seconds <= self._general_window:
            self._general.expect(language)
            return self._general.transcribe(speech)
        segments = []
        for half in speech.halves():
            segments += self._by_general(half.trimmed(), language)
        return segments

    # 1. The language by the text.

    def _guess_from_text(self, speech: SpeechSegment, segments: Sequence[Segment]) -> Guess | None:
        """Only English is taken on trust, since the preferred model writes Norwegian as passable Danish."""
        written = written_language(" ".join(segment.text for segment in segments))
        is_long = speech.speech_seconds() >= _TWO_BLOCKS  # so that step 3 will look into its doubtful parts
        if mean_logprob(segments) < (_PASSABLE if is_long and written.lead >= _WIDE_LEAD else _FLUENT):
            return None
        language = written.language or (self._last_language if speech.is_short() else None)
        if not language or language not in self._preferred_languages or language not in ("en", self._last_language):
            return None
        return Guess(language, is_sure=True, english=0.0 if language == "en" else -math.inf)

    # 2. The language by the sound.

    def _scores(self, speech: SpeechSegment) -> LanguageScores:
        return self._general.detect_language(speech)

    def _guess(self, scores: LanguageScores, last_language: str | None) -> Guess:
        return language_id.best_guess(scores, last_language, self._preferred_languages)

    def _identify(self, speech: SpeechSegment) -> tuple[Guess, bool]:
        """Its language, and whether it seems to end in another one than it begins in."""
        is_long = speech.speech_seconds() >= _TWO_BLOCKS
        if is_long and speech.start - self._last_end < RUNS_ON:
            first_language = self._last_language  # a full window cut it off, just where the last one was identified
        else:
            guess = self._guess_from(_head(speech), speech, self._last_language)
            if not is_long:
                return guess, False
            first_language = guess.language
        guess = self._guess_from(_tail(speech), speech, first_language)
        return guess, guess.language != first_language

    def _guess_from(self, block: SpeechSegment, speech: SpeechSegment, last_language: str | None) -> Guess:
        """By one block, or by more of the speech at the same end if that leaves a doubt."""
        guess = self._guess(self._scores(block), last_language)
        if guess.is_sure or speech.speech_seconds() < block.speech_seconds() + 1:
            return guess
        end = _head if block.start == speech.start else _tail
        return self._guess(self._scores(end(speech, _LONG_LOOK_FRAMES)), last_language)

    def _split_by_language(self, speech: SpeechSegment) -> list[Segment] | None:
        """The segments of each side of a change of language, or None if none is found."""
        switch = language_id.find_switch(speech, self._scores)
        if switch is None:
            return None
        segments = []
        for part, language in [
            (speech.part(0, switch.frame), switch.before),
            (speech.part(switch.frame), switch.after),
        ]:
            if part.speech_seconds():
                self._last_language = language
                self._last_end = -math.inf
                self._tries_preferred = language in self._preferred_languages
                segments += self._route(part.trimmed())
        return segments

    # 3. Another language in the middle.

    def _hides_another_language(self, speech: SpeechSegment, segments: Sequence[Segment], language: str) -> bool:
        if speech.speech_seconds() < language_id.SHORTEST_MIXED:
            return False
        for part in _doubtful_parts(speech, segments):
            if language_id.likeliest(language_id.with_prior(self._scores(part), language)) != language:
                return True
        return False

    # 4. The language of each sentence.

    def _with_languages(self, speech: SpeechSegment, segments: Sequence[Segment], language: str) -> list[Segment]:
        """The preferred model goes from one of its languages to another without a sign."""
        languages = [self._language_of(segment, speech, language) for segment in segments]
        text = " ".join(segment.text for segment in segments)
        if set(languages) == {language} and is_in_foreign_alphabet(text, language):
            # A lone word in the wrong alphabet is mostly misheard too, as "Laksa" for "Alexa".
            return self._by_general(speech, language) if speech.is_short() else self._by_preferred(speech, language)
        return [replace(segment, language=own) for segment, own in zip(segments, languages, strict=True)]

    def _language_of(self, sentence: Segment, speech: SpeechSegment, usual: str) -> str:
        written = written_language(sentence.text)
        if written.language and written.lead >= _CLEAR_LEAD:
            return written.language
        is_odd = written.language not in (None, usual) or is_in_foreign_alphabet(sentence.text, usual)
        if not is_odd or speech.speech_seconds() < language_id.SHORTEST_MIXED:
            return usual
        first, end = (round((time - speech.start) / FRAME_SECONDS) for time in (sentence.start, sentence.end))
        guess = self._guess(self._scores(_head(speech.part(first, end + 1))), usual)
        return guess.language if guess.is_sure and guess.language in self._preferred_languages else usual


def model_for_clip(members: Sequence[ASRModel], samples: Floats) -> ASRModel:
    """For a single pass, which has no VAD."""
    if len(members) == 1:
        return members[0]
    preferred, general = members
    start = samples[: round(general.window_seconds * RATE)]
    guess = language_id.best_guess(general.encode(start, True).detect_language().scores, None, preferred.languages)
    return preferred if guess.language in preferred.languages else general


def _head(speech: SpeechSegment, frames: int = BLOCK_FRAMES) -> SpeechSegment:
    return speech.speech_after(0, frames)


def _tail(speech: SpeechSegment, frames: int = BLOCK_FRAMES) -> SpeechSegment:
    return speech.speech_before(len(speech.probabilities), frames)


def _doubt(speech: SpeechSegment, segments: Sequence[Segment]) -> np.ndarray:
    """For each frame that has speech, whether no confident word accounts for it."""
    times = speech.start + FRAME_SECONDS * np.flatnonzero(speech.probabilities >= VAD_ONSET)
    is_doubtful = np.ones(len(times), bool)
    for segment in segments:
        for word in segment.words:
            if word.probability >= _CONFIDENT_WORD:
                end = min(word.end, word.start + seconds_to_say(word.text) + _SLOW_WORD)
                is_doubtful[(times >= word.start) & (times < end)] = False
    return is_doubtful


def _doubtful_parts(speech: SpeechSegment, segments: Sequence[Segment]) -> Iterator[SpeechSegment]:
    """The worst first. Each has 2 s of speech."""
    frames = np.flatnonzero(speech.probabilities >= VAD_ONSET)
    shares = np.convolve(_doubt(speech, segments), np.ones(_DOUBT_FRAMES) / _DOUBT_FRAMES, "valid")
    for _ in range(_MOST_DOUBTS):
        first = int(shares.argmax())
        if shares[first] < _DOUBTFUL_SHARE:
            return
        yield speech.part(int(frames[first]), int(frames[first + _DOUBT_FRAMES - 1]) + 1)
        shares[max(0, first - _DOUBT_FRAMES) : first + _DOUBT_FRAMES] = 0
