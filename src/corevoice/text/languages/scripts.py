"""Which scripts a language can read. Given another, espeak-ng describes the letters ("Chinese letter") or is silent."""

import functools
import itertools
import unicodedata
from collections.abc import Iterable

from corevoice._errors import InputError
from corevoice.text.words import Word

# By the first word of a letter's Unicode name. Every language also reads Latin, as English if need be.
_LANGUAGES = {
    "ARABIC": "ar fa ps sd ug ur",
    "ARMENIAN": "hy hyw",
    "BENGALI": "as bn bpy",
    "CHEROKEE": "chr",
    "CJK": "cmn hak yue zh",
    "CYRILLIC": "ab ba be bg bs crh cv kk ky mk mn nog os ru sr tt uk uz",
    "DEVANAGARI": "hi kok mr ne",
    "ETHIOPIC": "am ti",
    "GEORGIAN": "ka",
    "GREEK": "el grc",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "MALAYALAM": "ml",
    "MYANMAR": "my shn",
    "ORIYA": "or",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
_JAPANESE = 'a Japanese Kokoro voice such as jf_alpha (needs `pip install ".[ja]"`)'
_MANDARIN = 'a Mandarin Kokoro voice such as zf_xiaobei (needs `pip install ".[zh]"`)'
_VOICES = {
    "CJK": f"{_MANDARIN} or {_JAPANESE}",
    "DEVANAGARI": "a Hindi Kokoro voice such as hf_alpha",
    "HIRAGANA": _JAPANESE,
    "KATAKANA": _JAPANESE,
}


def scripts_of(language: str) -> frozenset[str]:
    """What espeak-ng reads in `language`, such as "ru" or "en-us"."""
    family = language.lower().replace("_", "-").partition("-")[0]
    return frozenset({"LATIN"} | {script for script, codes in _LANGUAGES.items() if family in codes.split()})


@functools.lru_cache(maxsize=4096)
def script(character: str) -> str:
    """The script of a letter, or "" for anything else, modifier letters among them."""
    plain = unicodedata.normalize("NFKC", character)[0]
    if unicodedata.category(plain) not in ("Lu", "Ll", "Lt", "Lo"):
        return ""
    name = unicodedata.name(plain, "UNKNOWN").split()[0]
    return "CJK" if name == "IDEOGRAPHIC" else name


def check_scripts(words: Iterable[Word], readable: frozenset[str], language: str) -> None:
    """Refuses the first word that would be misread. A lone Greek letter is a symbol, and passes."""
    for word in words:
        if word.phonemes or word.text.isascii():
            continue
        runs = [(name, len(list(letters))) for name, letters in itertools.groupby(map(script, word.text))]
        foreign = [name for name, length in runs if name and name not in readable and (name, length) != ("GREEK", 1)]
        if foreign:
            # Kana beside Chinese characters settles which language they are.
            kana = [name for name, _ in runs if name in ("HIRAGANA", "KATAKANA")]
            name = kana[0] if kana and foreign[0] == "CJK" else foreign[0]
            raise InputError(f"A voice for {language} cannot read {shortened(word.text)!r}. {_cure(name)}")


def unreadable(text: str, language: str) -> InputError:
    """The error for a word in the right script that still has no reading."""
    return InputError(
        f"A voice for {language} has no reading for {shortened(text)!r}. Respell it, or write [word](/phonemes/)."
    )


def shortened(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"


def greek_name(letter: str) -> str:
    plain = unicodedata.normalize("NFKD", letter)[0]
    name = unicodedata.name(plain).split()[-1].lower()
    return {"lamda": "lambda"}.get(name, name)


def _cure(name: str) -> str:
    respell = "it in Latin letters or as [word](/phonemes/), in the text or in a --lexicon."
    if name in _VOICES:
        return f"Use {_VOICES[name]}, or write {respell}"
    if name in _LANGUAGES:
        codes = ", ".join(_LANGUAGES[name].split())
        return f"Use a Piper voice for a language written in {name.title()} ({codes}), or write {respell}"
    return f"No voice reads the {name.title()} script; write {respell}"
