"""Chooses among the readings of words such as "record", "read" and "bass"."""

from corevoice.text.english.lexicon import USUAL
from corevoice.text.english.lookup import readings
from corevoice.text.words import Word


def chosen_readings(words: list[Word], texts: list[str], british: bool) -> dict[int, str]:
    """By index, the reading of each word that has several. `texts` are the words' normalised spellings."""
    chosen = {}
    for index, word in enumerate(words):
        found = readings(texts[index], british) if word.text and not word.phonemes and not word.spelled else None
        if found and found.keys() - {USUAL, "final"}:
            before = texts[index - 1].lower() if index else "to"
            chosen[index] = found.get("verb" if before in ("to", "please", "i", "we") else "noun", found[USUAL])
    return chosen
