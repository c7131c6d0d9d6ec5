"""One sentence of text to words in a Piper voice's symbols: espeak-ng's own IPA, a clause at a time."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from corevoice.errors import InputError
from corevoice.reporting import warn_once
from corevoice.text.aligned_text import leave_out
from corevoice.text.g2p import english, espeak, espeak_clauses, scripts, sounds
from corevoice.text.g2p.foreign import pronounce_foreign, with_foreign_in_english, without_strays
from corevoice.text.g2p.symbols import fitted, own_phonemes
from corevoice.text.lexicon import UserLexicon
from corevoice.text.normalize.english import english_words
from corevoice.text.normalize.normaliser import normalise
from corevoice.text.normalize.signs import MEANINGFUL, words_with_minus_signs
from corevoice.text.words import Word

# espeak-ng reads through these within a clause, and Piper's voices never saw them.
_ENCLOSING = "“”()"
# What espeak-ng reports as the end of a clause for the marks that Piper has no symbol for.
_CLAUSE_ENDS = str.maketrans({"—": ";", "…": ","} | dict.fromkeys(_ENCLOSING))
_MISAKI_ENGLISH = re.compile("[AIOQWYTᵊ]")


class PiperFrontend:
    """`symbols` are those that the voice has ids for.

    `british` chooses English text normalisation and follows `espeak_voice` unless given. `phoneme_map` renames
    symbols as the voice's training did. With `letters`, the voice takes spelling and not phonemes.
    """

    def __init__(
        self,
        espeak_voice: str,
        symbols: Collection[str],
        lexicon: UserLexicon | None = None,
        *,
        british: bool | None = None,
        phoneme_map: Mapping[str, str] | None = None,
        letters: bool = False,
    ) -> None:
        self.language = espeak_voice
        self.symbols = frozenset(symbols)
        self.lexicon = lexicon
        self._english = espeak_voice.lower().partition("-")[0] == "en"
        # Plain "en" is espeak-ng's British accent, and some American voices were trained on it.
        self._british_accent = not espeak_voice.lower().startswith("en-us")
        self._british = self._british_accent if british is None else british
        self._renamed = {ord(symbol): new for symbol, new in (phoneme_map or {}).items()}
        self._letters = letters
        self._say = espeak_clauses.phonemiser(espeak_voice, _decomposed, ties=False)

    def words(self, text: str) -> list[Word]:
        words = (
            english_words(text, self._british, self.lexicon)
            if self._english
            else words_with_minus_signs(text, self.lexicon)
        )
        for word in words:
            if word.phonemes:
                word.phonemes = _decomposed(own_phonemes(self._as_ipa(word.phonemes), word.text, self.symbols))
        words = self._spell(words) if self._letters else self._pronounce(words)
        for word in words:
            word.before = ""
            word.after = "".join(mark for mark in _clause_end(word.after) if mark in self.symbols)
            word.phonemes = fitted(word.phonemes.translate(self._renamed), self.symbols)
            if word.text and not word.phonemes:
                raise scripts.unreadable(word.text, self.language)
        return words

    def _as_ipa(self, phonemes: str) -> str:
        if self._english and _MISAKI_ENGLISH.search(phonemes):
            phonemes = english.misaki_to_ipa(phonemes, self._british_accent)
        # Voices have an id for ʦ, but were trained on espeak-ng's "ts".
        return re.sub("[\u0361\u035c]", "", phonemes).replace("ʦ", "ts")

    def _accent(self, foreign: Sequence[str]) -> str:
        if self._english:
            return english.misaki_to_ipa(sounds.in_english(foreign, self._british_accent), self._british_accent)
        return sounds.in_language(foreign, self.language)

    def _pronounce(self, words: list[Word]) -> list[Word]:
        if self._english:
            words = with_foreign_in_english(words, self._accent)
            self._pronounce_interjections(words)
        else:
            words = pronounce_foreign(words, scripts.scripts_of(self.language), self._accent, self.language)
            words = without_strays(normalise(words, self.language), self.language)
        if self.language == "ar" and not any(re.search("[\u064b-\u0652]", word.text) for word in words):
            warn_once("Arabic without vowel marks is often misread. Add them to the text (tashkeel).")
        words = espeak_clauses.audible(words, self._say, self.language)
        chosen = english.heteronym_phonemes(words, self._british_accent) if self._english else {}
        chosen = {index: pronunciation for index, pronunciation in chosen.items() if not words[index].phonemes}
        espeak_clauses.pronounce_clauses(words, self._say, within=_ENCLOSING)
        for index, pronunciation in chosen.items():
            ipa = english.misaki_to_ipa(pronunciation, self._british_accent)
            # Where espeak-ng chose the same pronunciation, its own spelling of it is what the voice was trained on.
            if _outline(words[index].phonemes) != _outline(ipa):
                words[index].phonemes = ipa
                words[index].joined = words[max(index - 1, 0)].joined = False
        return words

    def _pronounce_interjections(self, words: list[Word]) -> None:
        """espeak-ng would spell "Shhh" and "Brrr"."""
        for word in words:
            if word.phonemes or word.spelled:
                continue
            phonemes = english.expressive_phonemes(word.text, self._british_accent)
            if phonemes:
                word.phonemes = english.misaki_to_ipa(phonemes, self._british_accent)

    def _spell(self, words: list[Word]) -> list[Word]:
        if not self._english and espeak.has_language(self.language):
            words = normalise(words, self.language)
        kept: list[Word] = []
        for word in words:
            word.phonemes = word.phonemes or self._spelling(word)
            if word.phonemes or not word.text:
                kept.append(word)
            else:
                espeak_clauses.skip_sign(word.text, self.language)
                leave_out(word, kept)
        return kept

    def _spelling(self, word: Word) -> str:
        """For a voice that reads letters. A number or a word with other letters is spelled as it sounds."""
        written = [self._letter(letter) for letter in word.text]
        lacking = [letter for letter, form in zip(word.text, written, strict=True) if not form and letter.isalnum()]
        is_sign = not any(written) and MEANINGFUL.fullmatch(word.text)
        if not lacking and not is_sign:
            return "".join(written)
        said = self._sounds(word.text)
        spelling = sounds.in_alphabet(said, self.symbols)
        word.foreign = any(map(scripts.script, lacking))
        if lacking and not spelling and (said or word.text.isascii()):
            raise InputError(
                f"This voice reads letters and has none for {lacking[0]!r} in {scripts.shortened(word.text)!r}. "
                "Write it out in the voice's own alphabet."
            )
        return spelling

    def _letter(self, letter: str) -> str:
        for form in (_decomposed(letter), letter, _decomposed(letter.lower()), letter.lower()):
            if self.symbols.issuperset(form):
                return form
        return ""

    def _sounds(self, text: str) -> list[str]:
        language = self.language if espeak.has_language(self.language) else "en-us"
        parts = pronounce_foreign([Word(text, 0, len(text))], {"LATIN"}, "".join, language)
        ipa = [part.phonemes or " ".join(espeak.phonemise(part.text, language, ties=True)) for part in parts]
        return sounds.from_ipa(" ".join(ipa))


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _clause_end(marks: str) -> str:
    """espeak-ng ends a clause with one mark, however many are written."""
    return marks.translate(_CLAUSE_ENDS)[:1]


def _outline(ipa: str) -> str:
    """What tells a heteronym's pronunciations apart, without the details in which two dictionaries differ."""
    syllables = re.findall("([ˈˌ]?)([aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ]+)", ipa.replace("æ", "a"))
    stressed = next((index for index, (stress, _) in enumerate(syllables) if stress == "ˈ"), 0)
    vowels = [vowel for index, (_, vowel) in enumerate(syllables) if index == stressed or vowel in ("eɪ", "aɪ")]
    # close and mouth, uses, axes, learned, document, Nestle
    ending = re.search("[szfvθð]$|[sz](?=[ɪəᵻ]z$)|iːz$|(?<=[ɪəᵻ])d$|ɛnt$|li$", ipa)
    return f"{ipa.startswith('s')} {stressed} {vowels} {ending and ending[0]}"  # Celtic starts with s or k
