"""A sentence's phonemes: each word's pronunciation, its weak forms, and stress across the words that are joined."""

import unicodedata
from collections.abc import Iterator

from corevoice.text.g2p.english import stress
from corevoice.text.g2p.english.grammar import FINITE
from corevoice.text.g2p.english.heteronyms import chosen_pronunciations
from corevoice.text.g2p.english.lexicon import USUAL
from corevoice.text.g2p.english.lookup import letter_name, pronunciations, word_phonemes
from corevoice.text.g2p.english.word_classes import likeliest_tag
from corevoice.text.words import Word

# The lexicon keeps the flap and the glottal stop for the endings' sake; misaki gives T and t.
_AS_IN_MISAKI = str.maketrans({"ɾ": "T", "ʔ": "t"})
_NEVER_AFTER_AN_ARTICLE = frozenset(
    ["and", "or", "is", "was", "are", "has", "to", "of", "in", "on", "at", "for", "with", "the", "through", "from"]
)
_NAMED_BY_LETTER = frozenset(
    ["plan", "vitamin", "grade", "type", "class", "option", "section", "appendix", "exhibit", "gate", "letter", "an"]
)


def pronounce(words: list[Word], british: bool) -> None:
    """Fills in the phonemes of each word that has none, in misaki's set."""
    texts = normalised_spellings(words)
    ours = [bool(word.text) and not word.phonemes for word in words]
    chosen = chosen_pronunciations(words, texts, british)
    shouted = not any(text != text.upper() for text in texts)
    # From the end, because "the" and "to" depend on the sound that follows.
    for index in reversed(range(len(words))):
        if not ours[index]:
            continue
        word, text, next_sound = words[index], texts[index], _next_sound(words, index)
        weak = _weak_form(text, next_sound, british)
        if word.spelled or (text in ("a", "A") and _is_letter_a(words, texts, index)):
            word.phonemes = letter_name(text, british).translate(_AS_IN_MISAKI)
        elif weak:
            word.phonemes = weak
        else:
            label = USUAL if next_sound else "final"
            if _is_pointing(texts, index, next_sound):
                label = "determiner"
            phonemes = (
                chosen.get(index) or (pronunciations(text, british) or {}).get(label) or word_phonemes(text, british)
            )
            word.phonemes = _with_capitals_stressed(phonemes, text, shouted).translate(_AS_IN_MISAKI)
    for run in _joined_runs(words, ours):
        _share_stress(run)


def heteronym_phonemes(words: list[Word], british: bool) -> dict[int, str]:
    """By index, the chosen pronunciation of each word whose sound depends on its part of speech or its sense."""
    chosen = chosen_pronunciations(words, normalised_spellings(words), british)
    return {index: each.translate(_AS_IN_MISAKI) for index, each in chosen.items()}


def normalised_spellings(words: list[Word]) -> list[str]:
    return [unicodedata.normalize("NFKC", word.text).replace("’", "'").replace("‘", "'") for word in words]


def _next_sound(words: list[Word], index: int) -> str:
    """The first sound of the next word, or "" where the phrase ends here."""
    if words[index].after.strip("”") or words[index].pause or index + 1 == len(words):
        return ""
    return words[index + 1].phonemes.lstrip("ˈˌ")[:1]


def _weak_form(text: str, next_sound: str, british: bool) -> str | None:
    before_vowel = bool(next_sound) and next_sound in stress.VOWELS + "eo"
    match text.lower():
        case "a":
            return "ɐ"
        case "an":
            return "ɐn"
        case "the":
            return "ði" if before_vowel else "ðə"
        case "to":
            if not next_sound:
                return word_phonemes("to", british)
            return "tʊ" if before_vowel else "tə"
        case "in":
            return "ɪn" if next_sound else "ˈɪn"
        case "i":
            return "ˌI"
        case "am" if next_sound and text == "am":
            return "ɐm"
    return None


def _is_letter_a(words: list[Word], texts: list[str], index: int) -> bool:
    word = words[index]
    if word.after.strip("…—") or index + 1 == len(words):
        return not word.after.startswith(("…", "—"))
    following = texts[index + 1]
    if following.lower() in _NEVER_AFTER_AN_ARTICLE and not words[index + 1].joined:
        return True
    if texts[index] == "a":
        return False
    if word.joined or index == 0 or word.before or words[index - 1].after:
        return word.joined
    # A capital inside a sentence is the letter, unless its neighbours have capitals too, as in a title.
    return following.islower() or texts[index - 1].lower() in _NAMED_BY_LETTER


def _is_pointing(texts: list[str], index: int, next_sound: str) -> bool:
    """Whether this is the stressed "that" of "that door" or "I like that", and not one that opens a clause."""
    if texts[index].lower() != "that":
        return False
    if not next_sound or index == 0:
        return True
    before = likeliest_tag(texts[index - 1].lower())
    if before in ("preposition", "to"):
        return True
    after = likeliest_tag(texts[index + 1].lower())
    if after in (*FINITE, "base", "modal", "adverb"):
        return before not in ("noun", "plural", "he", "determiner")
    following = texts[index + 1]
    return following == "one" or (after in ("noun", "adjective", "particle") and following.islower())


def _with_capitals_stressed(phonemes: str, text: str, shouted: bool) -> str:
    if text.isupper() and not shouted:
        return stress.emphasised(phonemes)
    return phonemes if text.islower() else stress.at_least_secondary(phonemes)


def _joined_runs(words: list[Word], ours: list[bool]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word, is_ours in zip(words, ours, strict=True):
        if is_ours:
            run.append(word)
        if not (is_ours and word.joined and not word.after):
            if len(run) > 1:
                yield run
            run = []
    if len(run) > 1:
        yield run


def _share_stress(run: list[Word]) -> None:
    """Of a run of letters only the last keeps its stress, and stands for them all in a compound."""
    parts = []
    for word, following in zip(run, [*run[1:], None], strict=True):
        if word.spelled and following and following.spelled:
            word.phonemes = stress.lowered(word.phonemes)
        else:
            parts.append(word)
    starts_with_letter = len(run) == len(parts) and len(run[0].text) == 1
    shared = stress.as_compound([part.phonemes for part in parts], starts_with_letter)
    for word, phonemes in zip(parts, shared, strict=True):
        word.phonemes = phonemes
