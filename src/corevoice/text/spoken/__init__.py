"""English as it is said: numbers, dates, symbols and abbreviations become words."""

from corevoice.text.spoken.reader import spoken_words

__all__ = ["spoken_words"]
