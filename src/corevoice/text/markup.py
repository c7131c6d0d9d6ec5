"""Markup in any language: Markdown, HTML tags, inline phonemes and pauses, and typographic characters."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Protocol

from corevoice.errors import InputError
from corevoice.text.aligned_text import INSERT, AlignedText, Change, Insert, WordList
from corevoice.text.words import Word

LONGEST_PAUSE = 60.0  # seconds

_PAUSE = r"(?i)\[ ?pause ?: ?([^\[\]]{0,40})\](?!\()"
_DURATION = r"(?i)(\d+(?:[.,]\d*)?|\.\d+) ?(ms|s|secs?|seconds?)?"
_LINK = r"!?\[([^\[\]]{0,300})\]\(((?:[^()\r\n]|\([^()\s]{0,80}\)){0,2000}+)\)"
_REFERENCE = (
    r"(?m)^ {0,3}\[[^\[\]]{1,80}\]: +<?(?:https?:|[/#])\S+.*|\[\^\w{1,20}\]:?"
    r"|(?<![A-Za-z0-9\]])\[([^\[\]\d]{2,300})\]\[[\w -]{0,40}\]"  # but not the indices of grid[row][column]
)
_PHONETIC = "[\u0250-\u02ff\u1d00-\u1dbfæðθŋ ]|^[a-z]*(?:[AIOQWY]|[a-z][ST])[a-zAIOQSTWY]{0,3}$"
_DESTINATION = r"""<[^<>]*>|\S*(?: +["'(].*)?|.*[/\\].*|.*\.\w{2,4}"""  # of a link, with its title
_TAG = (
    r"(?i)<((?:https?://|mailto:|[\w.+-]{1,64}@)[^\s<>]{1,2000})>|<!--[^<>]{0,2000}-->"
    r"|</?(?:(br|p|div|li|[uo]l|h[1-6r]|t[dhr]|table|details|summary)|[abisu]|em|strong|code|span|su[bp]|kbd|mark|del|img)"
    r"(?: [\w-]{1,30}=[^<>]{0,500})? ?/?>"
)
_BLOCK_MARKS = (
    r"(?m)^ *+(?:>(?![\d=$]) *+)*+(?:(?:```|~~~)[\w+#-]* *$|[-*_=|:+ ]{3,}+$|#{1,6} +|[-*+] +(?:\[[ xX]\] )?|\|)?"
    r"|(?<= )#{2,6} *$|\| *$"
)
# An asterisk between numbers or spaces is a sign, and an underscore inside a word belongs to it.
_INLINE_MARKS = (
    r"((?<=[\d)]) ?\* ?(?=[\d(])|(?<=\w) \* (?=\w))"
    r"|(?<=[^\W_])(_+)(?=[^\W_])|\\([^\w\s*`\\])|\\?[*_`]+|~~+"
)
_LINE_MARKS = re.compile(r"[\n#|>]|^\W")
_MARKDOWN = re.compile(r"[*_`~\\]")
_MAY_HOLD_MARKUP = re.compile(r"[*_`~\\\[<&#|>\ufffc]|^\s*[-+]", re.MULTILINE)
_CONTRACTION = re.compile(r"(?<=n)`t\b|(?<=[a-zI])`(?:s|m|d|ll|re|ve)\b")
_UNUSUAL = re.compile(r"[^ -~\n]")
_SPACES = re.compile(r"[ \n]{2,}|\n")
_DOTS = re.compile(r"\.(?: ?\.){2,}|--+(?![a-z])|(?<! )--+")
_WRAPPED_IDEOGRAPHS = "(?<=[\u3000-\u9fff\uff00-\uffef])[ \t]*(?:\r\n?|\n)[ \t]*(?=[\u3000-\u9fff])"
# A stop or comma stays inside a word or number ("3,5", "ejemplo.com"), but not in Chinese or Japanese.
_PLAIN_WORD = (
    r"(?:[^\s,.!?;:—…\"“”()\[\]{}\ufffc]|(?<=\d)[.,:](?=\d)|(?<=[A-Za-z])[.:](?=[a-z/])|(?<=\b[A-Z])\.(?=[A-Z]\b))+|\S"
)


# Each plain form, and the typographic, invisible or decorative characters that it replaces.
_VARIANTS = {
    "'": "’‘‚‛ʼ´‹›′＇",
    '"': "“”«»″＂〝〞",
    "“": "„‟「『《〈",
    "”": "」』》〉",
    "(": "【〔〖",
    ")": "】〕〗",
    "-": "‐‑﹣",
    "–": "‒",
    "—": "―⸺⸻",
    "…": "…⋯‥",
    ".": "。｡।॥۔։።။។៕།",
    ",": "、､،፣",
    "?": "؟፧\u037e‽",
    ";": "؛",
    "/": "⁄∕",
    "°": "˚",
    "μ": "µ",
    "10": "🔟",
    "+": "➕",
    "−": "➖",
    "÷": "➗",
    " ": "¡¿・•‣⁃™®℠†‡\ufffd",
    "": "\u20e3\u034f\u3164ℹ",
}
_PLAIN: dict[str, str] = {}
for _plain_form, _variants in _VARIANTS.items():
    _PLAIN |= dict.fromkeys(_variants, _plain_form)
_KEPT = frozenset("ºª©№〇" + INSERT)
_JOINERS = "\u200c\u200d"
# Technical pictures, shapes, dingbats and emoji.
_DECORATIVE = ((0x2194, 0x21FF), (0x2300, 0x245F), (0x2500, 0x27BF), (0x2800, 0x2BFF), (0x1F000, 0x1FBFF))
_MEANINGFUL = frozenset("♯♭♀♂⇒")


class Lexicon(Protocol):
    """`lexicon.UserLexicon`, whose entries are matched once the markup is removed."""

    def matches(self, text: str) -> Iterable[tuple[int, int, Insert]]: ...


def plain_words(text: str, lexicon: Lexicon | None = None) -> list[Word]:
    """The words of one sentence in any language, with digits and symbols left as they are."""
    source = AlignedText.of(text)
    remove_markup(source, lexicon)
    words = WordList(source)
    for token in re.finditer(_PLAIN_WORD, source.text):
        start, end = token.span()
        bare = token[0].strip("'")
        if token[0] == INSERT:
            words.insert(start, plain_words)
        elif not token[0].strip("-–"):
            words.mark("—", start)
        elif token[0] in ',.!?;:—…"“”()[]{}' or not bare:
            words.mark(token[0][0], start)
        else:
            opens = token[0][0] == "'"
            if opens:
                words.mark("“", start)
            first = start + token[0].index(bare)
            words.add(bare, first, first + len(bare))
            if token[0][-1] == "'" and source.text[end : end + 1] != INSERT and (opens or words.in_quotes):
                words.mark("”", end - 1)
    return words.words


def remove_markup(source: AlignedText, lexicon: Lexicon | None) -> None:
    """Leaves one line with single spaces and plain marks, where overrides and lexicon entries have become Inserts."""
    text = source.text
    if "[" in text:
        source.rewrite(_PAUSE, _pause)
        source.rewrite(_LINK, _link)
        source.rewrite(_LINK, _link)  # an image inside a link
        source.rewrite(_REFERENCE, lambda match: slice(*match.span(1)) if match[1] else "")
    _remove_html(source)
    if not text.isascii() and ("\n" in text or "\r" in text):
        source.rewrite(_WRAPPED_IDEOGRAPHS, "")
    source.rewrite(_UNUSUAL, lambda match: plain_character(match.string, match.start()))
    if not unicodedata.is_normalized("NFC", source.text):
        accented = re.compile(".[\u0300-\u036f\u3099\u309a]{1,8}")
        source.rewrite(accented, lambda match: unicodedata.normalize("NFC", match[0]))
    if source.text.startswith("# ") and source.text.endswith(" #"):
        source.replace([(len(source.text) - 2, len(source.text), "")])
    if _LINE_MARKS.search(source.text):
        marks = re.finditer(_BLOCK_MARKS, source.text)
        source.replace((*mark.span(), "") for mark in marks if mark[0])
        source.rewrite(r"\|+", ", ")
    if _MARKDOWN.search(source.text):
        source.rewrite(_INLINE_MARKS, _inline_mark)
    source.rewrite(_SPACES, " ")
    if lexicon is not None:
        source.replace(lexicon.matches(source.text))
    source.rewrite(_DOTS, lambda match: "…" if match[0][0] == "." else "—")


def without_markup(text: str) -> str:
    """For a model that reads text: without Markdown's marks and HTML's tags, but with all else as it was written."""
    if not _MAY_HOLD_MARKUP.search(text):
        return text

    def label(link: re.Match[str]) -> Change:
        change = _link(link)
        return change.written if isinstance(change, Insert) else change

    source = AlignedText.of(text)
    source.rewrite(_LINK, label)
    source.rewrite(_LINK, label)  # an image inside a link
    _remove_html(source)
    source.replace((*mark.span(), "") for mark in re.finditer(_BLOCK_MARKS, source.text) if mark[0])
    source.rewrite(_INLINE_MARKS, _inline_mark)
    return source.text


def _remove_html(source: AlignedText) -> None:
    if "<" in source.text:
        source.rewrite(_TAG, _tag)
    if "&" in source.text and ";" in source.text:
        import html

        source.rewrite(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]))


def shown_characters(text: str) -> list[str]:
    """What a reader sees in place of each character of one sentence: itself, or nothing if it is markup."""
    if not _MAY_HOLD_MARKUP.search(text):
        return list(text)
    source, shown = AlignedText.of(text), [character if character.isspace() else "" for character in text]
    remove_markup(source, None)
    for plain, start, end in zip(source.text, source.starts, source.ends, strict=True):
        is_insert = plain == INSERT and start in source.inserts
        is_entity = text[start] == "&" and end - start > 1
        if is_insert or is_entity:
            shown[start:end] = [""] * (end - start)
            shown[start] = source.inserts[start].written if plain == INSERT else plain
        else:
            shown[start:end] = text[start:end]
    return shown


def _pause(match: re.Match[str]) -> Change:
    duration = re.fullmatch(_DURATION, match[1].strip())
    written = " ".join(match[0].split())
    if duration is None:
        if not any(map(str.isdigit, match[1])):
            return match[0]  # a stage direction
        raise InputError(f"Cannot read the length of {written}. Write it as [pause:1.5s] or [pause:300ms].")
    seconds = float(duration[1].replace(",", "."))
    if (duration[2] or "").lower() == "ms":
        seconds /= 1000
    if seconds > LONGEST_PAUSE:
        raise InputError(f"{written} is over the limit of {LONGEST_PAUSE:g} s for a pause. Use a shorter one.")
    return Insert(pause=seconds)


def _link(match: re.Match[str]) -> Change:
    """Tells `[word](/wˈɜɹd/)` from a link to a folder by the signs that only phonemes have."""
    label, target = " ".join(match[1].strip("*_` ").split()), match[2].strip()
    inner = target[1:-1].strip()
    between_slashes = bool(inner) and target[0] == target[-1] == "/" and not re.search(r"[/%#=_]", inner)
    if label and between_slashes and re.search(_PHONETIC, inner) and not (inner.isascii() and inner.isupper()):
        return Insert(label, phonemes=inner)
    if not re.fullmatch(_DESTINATION, target):  # "[sic](as he wrote it)" is a remark
        return match[0]
    return slice(*match.span(1))


def _tag(match: re.Match[str]) -> Change:
    """A tag is silent, unless the sentence is about it: "`<div>`", "the <table> element", "List<A>"."""
    if match[1]:  # an address
        return slice(*match.span(1))
    before, after = match.string[: match.start()][-8:], match.string[match.end() : match.end() + 300]
    is_code = before.endswith("`") and after.startswith("`")
    is_named = re.match(r" (?:tag|element)s?\b", after) and not match[0].startswith("</")
    is_type = re.fullmatch("<[A-Z]>", match[0]) and before[-1:].isalpha() and f"</{match[0][1]}>" not in after.upper()
    if is_code or is_named or is_type:
        return match[0]
    return " " if match[2] else ""


def _asterisks_in_a_word(match: re.Match[str]) -> str:
    """What they mean in "2*x", "2**8" and "f***ing"; nothing where they may close or open an emphasis."""
    before, after = match.string[max(0, match.start() - 300) : match.start()], match.string[match.end() :][:300]
    is_inside_word = re.match(r"[\w)]", before[-1:]) and re.match(r"[\w(]", after)
    if not is_inside_word or re.search(r"(?<![\w)*])\*+\w", before):
        return ""
    operand = r"(?:\d+|[A-Za-z])"
    if len(match[0]) <= 2 and re.search(rf"(?:\b{operand}|\))\Z", before[-12:]) and re.match(rf"{operand}\b|\(", after):
        return "*" if match[0] == "*" else "^"
    return "" if "*" in before + after else " "


def _inline_mark(match: re.Match[str]) -> Change:
    if match[3]:
        return slice(*match.span(3))
    if match[1] or match[2]:
        return match[0]
    sign = "" if match[0].strip("*") else _asterisks_in_a_word(match)
    if sign:
        return sign
    return "'" if match[0] == "`" and _CONTRACTION.match(match.string, match.start()) else ""


def plain_character(text: str, index: int) -> str:
    character = text[index]
    if character in _JOINERS:  # part of the spelling in Arabic and Indic scripts
        return character if "\u0600" <= text[index - 1 : index] <= "\u0dff" else ""
    if character in "“”" and any("\u3000" <= near <= "\uff65" for near in text[max(index - 1, 0) : index + 2]):
        return character  # with no spaces around it, only its shape tells which way it faces
    return _plain(character)


@functools.lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character in _KEPT or character in _MEANINGFUL:
        return character
    if character in _PLAIN:
        return _PLAIN[character]
    if character.isspace():
        return "\n" if character in "\r\f\v\x85\u2028\u2029" else " "
    code, category = ord(character), unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "No":
        return _plain_number(character)
    if any(first <= code <= last for first, last in _DECORATIVE) and category != "Sm":
        return " "
    if category[0] == "C" or 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF:
        return ""
    if category == "Sk" or 0x25FB <= code <= 0x25FE or character in "⤴⤵↔〰〽":
        return " "
    compatible = unicodedata.normalize("NFKC", character)
    if compatible == character or 0x0900 <= code <= 0x0EFF:
        return character
    return "".join(_PLAIN.get(part, part) for part in compatible)


def _plain_number(character: str) -> str:
    """Fractions and raised digits keep their meaning; circled and other digits become ordinary ones."""
    form, value = unicodedata.decomposition(character), unicodedata.numeric(character, 0.0)
    if form.startswith("<sub>"):
        return str(int(value))
    if form.startswith(("<fraction>", "<super>")) or not value.is_integer():
        return character
    return f" {int(value)} "
