"""What a language has no phones for. A word is refused and a sign is reported; neither vanishes in silence."""

import re
import unicodedata

from corevoice._errors import InputError
from corevoice.text.languages.clauses import skip_sign
from corevoice.text.languages.scripts import shortened


def check_unread(text: str, language: str) -> None:
    if word := re.search(r"[^\W_]+", text):
        raise unreadable(word[0], language)
    for sign in text:
        if unicodedata.category(sign) != "Sk" and sign not in "~～|":  # these only decorate
            skip_sign(sign, language)


def unreadable(word: str, language: str) -> InputError:
    return InputError(
        f"GPT-SoVITS cannot read {shortened(word)!r} as {language}. Choose its language or auto, or respell it."
    )
