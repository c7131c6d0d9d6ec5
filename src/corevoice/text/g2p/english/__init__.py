"""English G2P in misaki's phoneme set, American and British."""

from corevoice.text.g2p.english.ipa import ipa_to_misaki, misaki_to_ipa
from corevoice.text.g2p.english.lookup import expressive_phonemes, is_word
from corevoice.text.g2p.english.pronunciation import heteronym_phonemes, pronounce
from corevoice.text.g2p.english.word_classes import is_name

__all__ = [
    "expressive_phonemes",
    "heteronym_phonemes",
    "ipa_to_misaki",
    "is_name",
    "is_word",
    "misaki_to_ipa",
    "pronounce",
]
