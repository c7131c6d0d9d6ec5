"""Kokoro's front end: one sentence of text to words and their phonemes."""

import functools
from collections.abc import Callable, Sequence

from corevoice.models.kokoro.g2p import japanese, mandarin
from corevoice.models.kokoro.languages import kokoro_language
from corevoice.text.g2p import english, espeak_clauses, phoneme_set, scripts, sounds, symbols
from corevoice.text.g2p.foreign import pronounce_foreign, with_foreign_in_english, without_strays
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS
from corevoice.text.lexicon import UserLexicon
from corevoice.text.normalize.english import english_words
from corevoice.text.normalize.normaliser import normalise
from corevoice.text.normalize.signs import words_with_minus_signs
from corevoice.text.words import Word


class KokoroFrontend:
    """Phonemes in Kokoro's set, in the form that it was trained on for `language`."""

    def __init__(self, language: str, lexicon: UserLexicon | None = None) -> None:
        self.language = kokoro_language(language)
        self.lexicon = lexicon
        self._pronounce = _load_g2p(self.language)

    def words(self, text: str) -> list[Word]:
        if self.language in ("en-us", "en-gb"):
            words = english_words(text, self.language == "en-gb", self.lexicon)
        else:
            words = words_with_minus_signs(text, self.lexicon)
        for word in words:
            if word.phonemes:
                word.phonemes = symbols.own_phonemes(self._in_misaki_signs(word.phonemes), word.text, SYMBOL_IDS)
        words = self._pronounce(words)
        for word in words:
            word.phonemes = symbols.fitted(word.phonemes, SYMBOL_IDS)
            if word.text and not word.phonemes:
                raise scripts.unreadable(word.text, self.language)
        return words

    def _in_misaki_signs(self, phonemes: str) -> str:
        if self.language in ("en-us", "en-gb"):
            return english.ipa_to_misaki(phonemes, self.language == "en-gb")
        return phoneme_set.merge_ties(phoneme_set.with_espeak_ties(phonemes))


def _load_g2p(language: str) -> Callable[[list[Word]], list[Word]]:
    """What fills in the phonemes. A missing extra is refused here, before any text is read."""
    if language == "ja":
        return japanese.load_g2p()
    if language == "zh":
        return mandarin.load_g2p()
    if language.startswith("en-"):
        return functools.partial(_pronounce_english, language=language)
    return functools.partial(_pronounce_with_espeak, language=language)


def _pronounce_english(words: list[Word], language: str) -> list[Word]:
    british = language == "en-gb"
    words = with_foreign_in_english(words, functools.partial(sounds.in_english, british=british))
    english.pronounce(words, british)
    return words


def _pronounce_with_espeak(words: list[Word], language: str) -> list[Word]:
    def accent(foreign: Sequence[str]) -> str:
        return phoneme_set.with_ligatures(sounds.in_language(foreign, language))

    words = pronounce_foreign(words, scripts.scripts_of(language), accent, language)
    say = espeak_clauses.phonemiser(language, phoneme_set.merge_ties, ties=True)
    words = without_strays(normalise(words, language), language)
    words = espeak_clauses.audible(words, say, language)
    espeak_clauses.pronounce_clauses(words, say)
    return words
