"""English for any model, and English words that stand in another language's text."""

import re

from corevoice.text import english
from corevoice.text.languages.passages import Passage
from corevoice.text.languages.scripts import check_scripts, greek_name, script
from corevoice.text.spoken import spoken_words
from corevoice.text.user_lexicon import UserLexicon
from corevoice.text.words import Word

GREEK = "[\u0370-\u03ff\u1f00-\u1fff]"
LATIN = "[A-Za-zÀ-ÖØ-öø-ɏ\u1e00-\u1eff]"


def english_words(text: str, british: bool, lexicon: UserLexicon | None) -> list[Word]:
    """The spoken form, with other scripts refused and lone Greek letters named."""
    words = spoken_words(text, british, lexicon)
    check_scripts(words, frozenset({"LATIN"}), "English")
    return [part for word in words for part in _with_greek_named(word)]


def name_greek_letters(passage: Passage) -> None:
    passage.rewrite(GREEK, lambda match: f" {greek_name(match[0])} " if script(match[0]) else " ")


def borrowed(passage: Passage, start: int, end: int) -> list[Word]:
    """Latin letters of `passage` said as American English, in Kokoro's set."""
    words = [word for word in spoken_words(passage.text[start:end]) if word.text]
    english.pronounce(words, False)
    for word in words:
        word.start, word.end = passage.span(start + word.start, start + word.end)
    return words


def _with_greek_named(word: Word) -> list[Word]:
    if word.phonemes or not re.search(GREEK, word.text):
        return [word]
    passage = Passage(word.text, [(word.start, word.end)] * len(word.text))
    name_greek_letters(passage)
    passage.rewrite(r"(?<= )-|-(?= )", " ")
    parts = passage.split() or [word]
    parts[0].before, parts[-1].after, parts[-1].pause = word.before, word.after, word.pause
    return parts
