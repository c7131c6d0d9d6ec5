"""One sentence of text to words in a Piper voice's symbols: espeak-ng's own IPA, a clause at a time."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from corevoice._errors import InputError
from corevoice.text import english
from corevoice.text.languages import clauses, scripts
from corevoice.text.languages.amounts import read_amounts
from corevoice.text.languages.english_words import english_words
from corevoice.text.languages.passages import leave_out
from corevoice.text.languages.symbols import fitted, own_phonemes, warn_once
from corevoice.text.markup import plain_words
from corevoice.text.user_lexicon import UserLexicon
from corevoice.text.words import Word

# espeak-ng reads through these within a clause, and Piper's voices never saw them.
_ENCLOSING = "“”()"
# What espeak-ng reports as the end of a clause for the marks that Piper has no symbol for.
_CLAUSE_ENDS = str.maketrans({"—": ";", "…": ","} | dict.fromkeys(_ENCLOSING))
_KOKORO_ENGLISH = re.compile("[AIOQWYTᵊ]")


class PiperFrontend:
    """`symbols` are those that the voice has ids for.

    `british` chooses the spoken form of English and follows `espeak_voice` unless given. `phoneme_map` renames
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
        self._say = clauses.phonemiser(espeak_voice, _decomposed, ties=False)

    def words(self, text: str) -> list[Word]:
        if self._english:
            words = english_words(text, self._british, self.lexicon)
        else:
            words = plain_words(text, self.lexicon)
            if not self._letters:
                scripts.check_scripts(words, scripts.scripts_of(self.language), self.language)
                words = read_amounts(words, self.language)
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
        if self._english and _KOKORO_ENGLISH.search(phonemes):
            phonemes = english.kokoro_to_ipa(phonemes, self._british_accent)
        # Voices have an id for ʦ, but were trained on espeak-ng's "ts".
        return re.sub("[\u0361\u035c]", "", phonemes).replace("ʦ", "ts")

    def _pronounce(self, words: list[Word]) -> list[Word]:
        if self.language == "ar" and not any(re.search("[\u064b-\u0652]", word.text) for word in words):
            warn_once("Arabic without vowel marks is often misread. Add them to the text (tashkeel).")
        words = clauses.audible(words, self._say, self.language)
        chosen = english.heteronym_phonemes(words, self._british_accent) if self._english else {}
        chosen = {index: reading for index, reading in chosen.items() if not words[index].phonemes}
        clauses.pronounce_clauses(words, self._say, within=_ENCLOSING)
        for index, reading in chosen.items():
            ipa = english.kokoro_to_ipa(reading, self._british_accent)
            # Where espeak-ng chose the same reading, its own spelling of it is what the voice was trained on.
            if _outline(words[index].phonemes) != _outline(ipa):
                words[index].phonemes = ipa
                words[index].joined = words[max(index - 1, 0)].joined = False
        return words

    def _spell(self, words: list[Word]) -> list[Word]:
        kept: list[Word] = []
        for word in words:
            for letter in "" if word.phonemes else word.text:
                forms = (form(case) for case in (letter, letter.lower()) for form in (_decomposed, str))
                written = next((form for form in forms if self.symbols.issuperset(form)), "")
                if not written and letter.isalnum():
                    raise InputError(
                        f"This voice reads letters and has none for {letter!r} in {scripts.shortened(word.text)!r}. "
                        "Write it out in the voice's own alphabet."
                    )
                word.phonemes += written
            if word.phonemes or not word.text:
                kept.append(word)
            else:
                clauses.skip_sign(word.text, self.language)
                leave_out(word, kept)
        return kept


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _clause_end(marks: str) -> str:
    """espeak-ng ends a clause with one mark, however many are written."""
    return marks.translate(_CLAUSE_ENDS)[:1]


def _outline(ipa: str) -> str:
    """What tells a heteronym's readings apart, without the details in which two dictionaries differ."""
    syllables = re.findall("([ˈˌ]?)([aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ]+)", ipa.replace("æ", "a"))
    stressed = next((index for index, (stress, _) in enumerate(syllables) if stress == "ˈ"), 0)
    vowels = [vowel for index, (_, vowel) in enumerate(syllables) if index == stressed or vowel in ("eɪ", "aɪ")]
    ending = re.search("[szfvθð]$|(?<=[ɪəᵻ])d$", ipa)  # close, mouth, learned
    return f"{stressed} {vowels} {ending and ending[0]}"
