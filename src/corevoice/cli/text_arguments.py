"""Lets TEXT begin with a dash, as "-3°C" and "- milk" do, without being taken for an option."""

import os
import re

from corevoice.text.decoding import decode_text

_SHIELD = "\0"  # no real argument can hold it
_FLAGS = ("--json", "--live", "--per-chapter", "--timings", "--verbose")  # the options that take no value
_OPTION = re.compile(r"--?$|--[a-z][a-z-]*(=|$)|-[a-z]\S*$")


def shielded(arguments: list[str]) -> list[str]:
    if not {"say", "phonemes"}.intersection(arguments[:2]):
        return arguments
    marked, is_value = [], False
    for argument in arguments:
        is_option = not is_value and bool(_OPTION.match(argument))
        marked.append(_SHIELD + argument if argument.startswith("-") and not is_option and not is_value else argument)
        is_value = is_option and argument not in _FLAGS and bool(re.fullmatch(r"--[a-z-]+|-[a-z]", argument))
    return marked


def text_of(words: list[str] | None) -> str | None:
    """Bytes that the locale could not decode are read as a file's would be."""
    if not words:
        return None
    text = " ".join(word.removeprefix(_SHIELD) for word in words)
    return decode_text(os.fsencode(text), "TEXT") if re.search("[\udc80-\udcff]", text) else text
