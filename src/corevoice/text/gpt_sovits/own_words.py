"""The user's lexicon: respellings replace the text, and phonemes become English phones."""

import re
from dataclasses import dataclass, field

from corevoice._errors import InputError
from corevoice.text.user_lexicon import UserLexicon

_VOWELS = {
    "ɑ": "AA", "æ": "AE", "ʌ": "AH", "ə": "AH", "ᵊ": "AH", "ɐ": "AH", "ɔ": "AO", "W": "AW", "I": "AY", "ɛ": "EH",
    "ɜ": "ER", "A": "EY", "ɪ": "IH", "ᵻ": "IH", "i": "IY", "O": "OW", "Q": "OW", "Y": "OY", "ʊ": "UH", "u": "UW",
}  # fmt: skip
_CONSONANTS = {"ʧ": "CH", "ð": "DH", "ɡ": "G", "h": "HH", "ʤ": "JH", "ŋ": "NG", "ɹ": "R", "ʃ": "SH", "θ": "TH"}
_CONSONANTS |= {"j": "Y", "ʒ": "ZH"} | {letter: letter.upper() for letter in "bdfklmnpstvwzT"}
_STAND_IN = "qzxq"  # starts a word that no text holds and that every step leaves whole
_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")


@dataclass
class OwnWords:
    """For one call: the stand-in words that carry the user's phonemes through segmentation and normalisation."""

    lexicon: UserLexicon | None
    phones: dict[str, list[str]] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)

    def applied(self, text: str) -> str:
        parts, done = [], 0
        for start, end, insert in self.lexicon.matches(text) if self.lexicon else ():
            said = insert.respelling
            if insert.phonemes:
                said = _STAND_IN + str(len(self.phones)).translate(_AS_LETTERS)
                self.phones[said], self.written[said] = arpabet(insert.phonemes, insert.written), insert.written
            parts += [text[done:start], said]
            done = end
        return "".join(parts) + text[done:]

    def parts(self, word: str) -> list[str]:
        """`word` cut around any stand-ins."""
        return [part for part in re.split(f"({_STAND_IN}[a-j]+)", word) if part] if self.phones else [word]

    def restored(self, text: str) -> str:
        return "".join(self.written.get(part, part) for part in self.parts(text))


def arpabet(ipa: str, written: str) -> list[str]:
    from corevoice.text.english import ipa_to_kokoro

    signs = re.sub("ɜɹ|əɹ(?![ˈˌ])", "ɜ", ipa_to_kokoro(ipa, british=False)).replace(" ", "")
    phones, stress = [], "0" if "ˈ" in signs else "1"
    for sign in signs:
        if sign in "ˈˌ":
            stress = "1" if sign == "ˈ" else "2"
        elif sign in _VOWELS:
            phones.append(_VOWELS[sign] + stress)
            stress = "0"
        elif sign in _CONSONANTS:
            phones.append(_CONSONANTS[sign])
        else:
            raise InputError(f"GPT-SoVITS has no English sound {sign!r}, given for {written!r}. Respell the word.")
    return phones
