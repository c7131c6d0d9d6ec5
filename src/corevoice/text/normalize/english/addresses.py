"""Web and e-mail addresses, file names and paths."""

import re

from corevoice.text.normalize.english.capitals import letters_or_word
from corevoice.text.normalize.english.numerals import digits, in_pairs, number
from corevoice.text.normalize.english.rules import Context, is_word, rule
from corevoice.text.normalize.english.symbols import symbol_name
from corevoice.text.words import word_set

_ENDINGS = word_set(
    """com org net edu gov mil int io ai co uk us ca de fr jp cn au nz eu ru ch nl se es br tv fm ly gg me info biz
    app dev xyz tech online site blog shop store cloud news local example test
    pdf txt doc docx xls xlsx ppt pptx csv tsv json jsonl yaml yml toml xml html htm css js ts py rs go c h cpp java rb
    sh md png jpg jpeg gif svg webp mp3 mp4 m4a m4b wav flac ogg mov avi mkv zip tar gz exe dll log ini cfg conf env
    epub onnx sql db bin iso php"""
)
_SPELLED = word_set("io ai uk us ca de fr au eu se es ly edu api url usb id ui os py ini cfg iso faq usr etc ac avi")
_SEPARATORS = {".": "dot", "/": "slash", "\\": "backslash", ":": "colon", "-": "dash", "_": "underscore"}
_SEPARATORS |= {"?": "question mark", "#": "hash", "~": "tilde", "'": "", ",": ",", ";": ",", "(": "", ")": ""}
_TAIL = r"""(?:[^\s"“”<>()\[\]…—\ufffc]{0,2000}[\w/])?"""


def _expand(address: str) -> str:
    said = []
    for part in re.findall(r"[A-Z]?[a-z]+(?![^\W\d_A-Z])|[0-9]+|[^\W\d_]+|.", address.rstrip("/")):
        if part.isascii() and part.isdigit():
            singly = len(part) > 4 or part[0] == "0" or (len(part) == 3 and part[1:] != "00")
            if singly:
                said.append(digits(part))
            elif len(part) == 4:
                said.append(in_pairs(int(part)))
            else:
                said.append(number(part))
        elif part.isalpha():
            spelled = part.lower() in _SPELLED or (len(part) == 1 and part.isascii())
            spelled = spelled and (part.lower() != "us" or said[-1:] == ["dot"])
            said.append(part.upper() if spelled else letters_or_word(part))
        else:
            said.append(_SEPARATORS[part] if part in _SEPARATORS else " ".join(map(symbol_name, part)))
    return " ".join(said)


@rule(r"(?:mailto:)?(\w[\w.+&'-]{0,63}+@[\w-]{1,63}+(?:\.[\w-]{1,63}){1,6}(?:/\w[\w/-]{0,200})?)")
def email(match: re.Match[str], context: Context) -> str | None:
    return _expand(match[1].lower())


@rule(rf"(?i)(?:https?://|(?=www\.|[a-z]{{2,8}}://|localhost:\d))(\w{_TAIL})")
def url(match: re.Match[str], context: Context) -> str | None:
    return _expand(match[1])


@rule(rf"(\w[\w-]{{0,62}}+(?:\.[\w-]{{1,63}}+){{0,6}}\.([A-Za-z][A-Za-z\d]{{0,6}}))\b(?::\d{{2,5}})?(?:/{_TAIL})?")
def host_or_file(match: re.Match[str], context: Context) -> str | None:
    ending = match[2].lower() if match[1].isupper() or match[2] == "NET" else match[2]
    in_code = match[1].islower() and len(ending) > 2 and ("_" in match[1] or context.text.startswith("(", match.end()))
    # A word after the stop more likely lacks a space before it: "the end.and then".
    is_other_domain = match[1].islower() and match[1][0].isalpha() and len(ending) == 3 and not is_word(ending)
    if not (ending in _ENDINGS or in_code or (is_other_domain and ending.isalpha())) or re.fullmatch(
        r"\w(?:\.\w)+", match[1]
    ):
        return None
    return _expand(match[0])


@rule(rf"(?<![^ (\"“])(?:(?:~|\.\.?)?/(?=[\w.-]{{1,64}}/|[a-z]{{2}})|[A-Z]:\\|\.(?=[A-Za-z]{{2}})){_TAIL}")
def path(match: re.Match[str], context: Context) -> str | None:
    return _expand(match[0])
