"""The user's own pronunciations: written forms with a respelling or /phonemes/ for each."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from corevoice._errors import InputError
from corevoice._files import read_limited
from corevoice.text.markup_characters import plain_character
from corevoice.text.markup_text import Insert

FORMAT_VERSION = 1
LONGEST_ENTRY = 200  # characters on either side
LARGEST_FILE = 50_000_000  # bytes

# A run of letters and digits with their vowel signs, or any one other character; each ideograph or kana is a token.
_TOKEN = "(?:[^\\W_\u3040-\u9fff]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff])+|\\S"
_CONTRACTIONS = frozenset(("s", "t", "d", "m", "ll", "re", "ve"))
_VERSION = (
    r"(?i)\W*(?:corevoice[ -])?(?:lexicon[ _-]?)?(?:format[ _-]?)?(?:version|format|v)[\s:=,;\"]*(\d+)(?:\.0)?\W*"
)
_WRITTEN_HEADS = r"words?|written(?: form)?|text|terms?|names?|graphemes?|spelling|original|from|key|phrase|entry"
_SAID_HEADS = (
    r"say(?: as| it as)?|said|spoken(?: form| as)?|pronunciations?|pronounced?(?: as)?|respelling|phonemes?|phonetic"
    r"|ipa|sounds like|replacement|reading|alias|to|value"
)

_Entry = tuple[str, object, object]  # where it stands, the written form, what to say


class UserLexicon:
    def __init__(self, entries: Iterable[_Entry] = ()) -> None:
        self._exact: dict[str, str] = {}
        self._any_case: dict[str, str] = {}
        self._most_tokens: dict[str, int] = {}  # in any entry that starts with this token
        for place, written, said in entries:
            self._add(place, written, said)

    def __len__(self) -> int:
        return len(self._exact)

    def entries(self) -> dict[str, str]:
        return dict(self._exact)

    def matches(self, text: str) -> Iterator[tuple[int, int, Insert]]:
        """The longest entry at each place in `text`, which has single spaces and plain marks."""
        tokens = list(re.finditer(_TOKEN, text))
        done = 0
        for index, token in enumerate(tokens):
            start, first = token.start(), token[0].casefold()
            if start < done or (first in _CONTRACTIONS and text[start - 1 : start] == "'" and start > 1):
                continue
            for last in reversed(tokens[index : index + self._most_tokens.get(first, 0)]):
                end = last.end()
                said = self._exact.get(text[start:end]) or self._any_case.get(text[start:end].casefold())
                ending = re.match(r"(?i)'(s|t|d|m|ll|re|ve)\b", text[end : end + 4])
                if said and not (ending and ending[1] in "tT"):
                    done = end + (ending.end() if ending else 0)
                    yield start, done, _insert(text[start:done], said, ending[1].lower() if ending else "")
                    break

    def _add(self, place: str, written: object, said: object) -> None:
        if not isinstance(written, str) or not isinstance(said, str):
            raise InputError(f"{place}: the word and what to say must both be text.")
        if written.strip() and not _as_matched(written):
            raise InputError(f"{place}: {written[:20]!r} is decoration, which is never spoken. Remove the entry.")
        written, said = _as_matched(written), " ".join(said.split())
        if not written or not any(map(str.isalnum, said)):
            raise InputError(f"{place} needs both a word and what to say, parted as on the other lines: Bo = boh")
        if max(len(written), len(said)) > LONGEST_ENTRY:
            raise InputError(f"{place} is over the limit of {LONGEST_ENTRY} characters for an entry. Shorten it.")
        if said.startswith("/") != said.endswith("/"):
            raise InputError(f"{place}: phonemes need a slash at each end, as in /{said.strip('/')}/.")
        if said[0] != "/" and re.search("[ˈˌːʃʒɪʊɹɑᵊ]", said):
            said = f"/{said.strip('[]')}/"  # no spelling has these signs
        if self._exact.setdefault(written, said) != said:
            raise InputError(f"{place} gives {written!r} a second pronunciation. Keep one of them.")
        if written.casefold() not in self._any_case or written.islower():
            self._any_case[written.casefold()] = said
        tokens = re.findall(_TOKEN, written)
        first = tokens[0].casefold()
        self._most_tokens[first] = max(self._most_tokens.get(first, 0), len(tokens))


def load_lexicon(source: str | os.PathLike[str] | Mapping[str, str]) -> UserLexicon:
    if isinstance(source, Mapping):
        return UserLexicon((f"Lexicon entry {written!r}", written, said) for written, said in source.items())
    from corevoice.text.decoding import decode_text

    name = os.fspath(source)
    data = read_limited(Path(name).expanduser(), LARGEST_FILE, "a lexicon")
    text = re.sub(r"(?m)^```\w*$", "", decode_text(data, name))  # as pasted from a chat
    is_json = re.match(r"\s*(?:\{|\[\s*[\[{\]])", text) or name.lower().endswith(".json")
    return UserLexicon(_json_entries(text, name) if is_json and text.strip() else _line_entries(text, name))


def _as_matched(written: str) -> str:
    """The form that `written` has in text once markup is removed."""
    written = re.sub(r"\*\*|`|</?[a-z]{1,6}>|&nbsp;", "", written)
    plain = "".join(plain_character(written, index) for index in range(len(written)))
    return " ".join(unicodedata.normalize("NFC", plain).split())


def _insert(written: str, said: str, ending: str) -> Insert:
    if said[0] != "/":
        if "-" in said and not said.isupper():  # capitals in "shiv-AWN" show stress, and are not to be spelled
            said = re.sub(r"(?<=-)[A-Z]{2,}\b|\b[A-Z]{2,}(?=-)", lambda part: part[0].lower(), said)
        return Insert(written, respelling=said + (f"'{ending}" if ending else ""))
    return Insert(written, phonemes=with_ending(said.strip("/ "), ending))


def with_ending(phonemes: str, ending: str) -> str:
    """Adds the sound of what follows an apostrophe, in signs that IPA and Kokoro's set share."""
    if ending == "s":
        return phonemes + ("ɪz" if phonemes[-1] in "szʃʒʧʤ" else "s" if phonemes[-1] in "ptkfθ" else "z")
    return phonemes + {"ll": "əl", "re": "ə", "ve": "əv"}.get(ending, ending)


def _check_version(version: object, place: str) -> None:
    if str(version) not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
        raise InputError(f"{place}: this corevoice reads lexicon format {FORMAT_VERSION}, not {version}. Upgrade it.")


def _json_entries(text: str, name: str) -> Iterator[_Entry]:
    import json

    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). Correct it there.") from error
    if isinstance(content, dict):
        if re.fullmatch(r"[\d.]+", str(content.get("version"))):
            _check_version(content.pop("version"), name)
        nested = [value for value in content.values() if isinstance(value, dict | list)]
        if len(nested) == 1 and content.keys() & {"entries", "words", "lexicon"}:
            content = nested[0]
    if isinstance(content, dict):
        yield from ((f"{name}, entry {written!r}", written, said) for written, said in content.items())
        return
    if not isinstance(content, list):
        raise InputError(f'{name} holds no entries. Write them as {{"Siobhan": "shiv-awn"}}.')
    for number, item in enumerate(content, 1):
        place = f"{name}, entry {number}"
        if isinstance(item, dict) and (columns := _header(list(item))):
            yield _entry(place, list(item.values()), columns)
        elif isinstance(item, list) and len(item) == 2:
            yield place, item[0], item[1]
        else:
            raise InputError(f'{place} is not a pair. Write it as {{"word": "Siobhan", "say": "shiv-awn"}}.')


def _line_entries(text: str, name: str) -> Iterator[_Entry]:
    lines = []
    for number, line in _records(text):
        place = f"{name}, line {number}"
        if version := re.fullmatch(_VERSION, line[:80]):
            _check_version(version[1], place)
        elif line.strip(' \t,;"|:-\xa0\x1a') and not re.match(r'\s*"?(?:#(?!\w+"?\s*[=,;\t])|//)|sep=.$', line):
            lines.append((place, line))
    # The separator that splits most lines; in a tie, the one least likely to be part of an entry.
    separator = max("\t=;|,:", key=lambda mark: sum(len(list(filter(None, _cells(ln, mark)))) > 1 for _, ln in lines))
    rows = [(place, _cells(line, separator)) for place, line in lines]
    for index, (_, header) in enumerate(rows[:10]):
        if columns := _header(header):
            for place, cells in rows[index + 1 :]:
                if any(cells[len(header) :]):
                    raise InputError(f"{place} has more cells than the header. Quote any that holds {separator!r}.")
                if cells != header:
                    yield _entry(place, cells, columns)
            return
    titles = 0
    while titles < min(3, len(rows) - 1) and _is_title(rows[titles][1]):
        titles += 1
    for place, cells in rows[titles:]:
        filled = list(filter(None, cells))
        if len(filled) > 2:
            raise InputError(
                f"{place} has {len(filled)} cells. Add a header row (word,say) or quote the {separator!r}."
            )
        yield _entry(place, filled, (0, 1))


def _records(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. A quoted cell may run over several lines."""
    number = 1
    for record in re.finditer(r'(?:(?<![^\n,;\t])"(?:[^"]|""){0,2000}+"(?![^\n,;\t])|[^\n])*+\n?', text):
        yield number, record[0].replace("\n", " ").rstrip(" ")
        number += record[0].count("\n")


def _is_title(cells: list[str]) -> bool:
    """A lone cell above the entries. Only its wording tells it from an entry that lacks its second half."""
    filled = list(filter(None, cells))
    wording = r"(?i)lexicon|pronunc|dictionary|glossary|\b(?:words|names|list|export\w*|generated)\b"
    return len(filled) == 1 and "=" not in filled[0] and bool(re.search(wording, filled[0]))


def _cells(line: str, separator: str) -> list[str]:
    import csv

    line = re.sub(r"\s#\s.*", "", line) if '"' not in line else line
    if separator in "=:":
        return [re.sub(r'^["“](.*)["”]$', r"\1", cell.strip()) for cell in re.split(f"{separator}>?", line, maxsplit=1)]
    # The slice keeps within csv's own limit; a cell that long is refused later.
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])]


def _header(cells: list[str]) -> tuple[int, ...] | None:
    """The column of the written form, then those that may hold what to say."""
    heads = [re.sub(r"[\s_-]+", " ", cell).strip(" :*").lower() for cell in cells]
    written = [index for index, head in enumerate(heads) if re.fullmatch(_WRITTEN_HEADS, head)]
    said = [index for index, head in enumerate(heads) if re.fullmatch(_SAID_HEADS, head)]
    return (written[0], *said) if written and said else None


def _entry(place: str, cells: list[str], columns: tuple[int, ...]) -> _Entry:
    written, *said = (cells[column] if column < len(cells) else "" for column in columns)
    return place, written, next(filter(None, said), "")
