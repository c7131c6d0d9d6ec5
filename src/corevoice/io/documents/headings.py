"""Finds the chapters of a text that has no markup, by the wording of its headings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from corevoice.io.documents.document import is_finished

PART, CHAPTER = 1, 2  # heading levels

_LONGEST = 160  # characters
_LONGEST_UNFINISHED = 400  # old books sum a chapter up in its heading, but end it with no stop
_PARTS = "part|book|volume|act|partie|livre|parte|libro|livro|teil|buch|भाग"
_CHAPTERS = "chapter|chap\\.|stave|canto|chapitre|cap[ií]tulo|capitolo|kapitel|hoofdstuk|appendix|अध्याय"
_UNITS = "one|two|three|four|five|six|seven|eight|nine|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_NUMBER_WORDS = (
    f"(?:the )?(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y(?:[- ](?:{_UNITS}))?|ieth)"
    f"|(?:ten|eleven|(?:thir|four|fif|six|seven|eigh|nine)teen)(?:th)?|twelve|twelfth|last|{_UNITS})"
    "|premi(?:er|ère)|prim(?:ero|eiro|o)|un[o]?|deux|trois|dos|tres"
)
_ROMAN = "(?=[clxvi])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})(?<=[clxvi])"
_NAMED = (
    "pr[oó]logue?|[eé]pilogue?|pr[oó]logo|ep[ií]logo|pr[eé]face|foreword|afterword|introduction|conclusion"
    "|interlude|acknowledge?ments|appendix"
)
_HEADING = re.compile(
    rf"(?i)(?:(?:(?P<part>{_PARTS})|{_CHAPTERS})\s+(?P<number>\d{{1,4}}(?![.,:]?\d)|{_NUMBER_WORDS}|{_ROMAN}|[a-h])"
    rf"|{_NAMED})(?![\w'’])"
)
_IDEOGRAPHIC = (
    r"第\s?[\d一二三四五六七八九十百千零〇两]{1,8}\s?(?:([部卷巻])|[章回話话])"
    "|序章|終章|楔子|尾声|プロローグ|エピローグ"
)
_CONTENTS = r"(?i)(?:table of )?contents\W?|table des matières|[ií]ndice|inhalt|目[次录錄]"


class Heading(NamedTuple):
    level: int
    label: str  # "chapter 3"; the same in a table of contents as above the chapter
    has_title: bool

    @property
    def is_numbered(self) -> bool:
        return " " in self.label or self.label.startswith("第")


def heading(line: str) -> Heading | None:
    """`line` as a heading, unless it is a sentence that only begins like one."""
    if line[0].islower() or len(line) > _LONGEST_UNFINISHED or (len(line) > _LONGEST and is_finished(line)):
        return None
    if line[0] >= "\u3000":
        match = re.match(_IDEOGRAPHIC, line)
        rest = line[match.end() :] if match else ""
        if not match or "。" in rest or (rest[:1].isalpha() and re.search("^[はでのをにがもと中的里]|[，、]", rest)):
            return None
        return Heading(PART if match[1] else CHAPTER, match[0], bool(rest))
    match = _HEADING.match(line)
    if not match or re.search(r"(?:\. ?){4}", line):  # dots that lead to a page number
        return None
    rest = line[match.end() :].strip()
    title = rest.lstrip(".:-–— ")
    if title and title == rest:  # nothing parts the title from the label
        is_prose = title[0].islower() or title[0] in ",;)?!" or (title.endswith(".") and not _in_title_case(title))
        if is_prose or not match["number"]:
            return None
    if re.search(r"[a-z]{4}[.!?] \w.* [a-z]{4,}\.$", title) or (rest.startswith("-") and rest[1:2].islower()):
        return None
    return Heading(PART if match["part"] else CHAPTER, " ".join(match[0].lower().split()), bool(title))


def level_named(title: str) -> int:
    """PART or CHAPTER for a title such as "Book II" or "Chapter 3: Rain", and else 0."""
    named = heading(title[:60]) if title.strip() else None
    return named.level if named and named.is_numbered else 0


def _in_title_case(title: str) -> bool:
    return not any(word.islower() and len(word) > 4 for word in title.split())


def chapter_levels(paragraphs: Sequence[str]) -> dict[int, int]:
    """The level of each paragraph that heads a part or chapter, by index."""
    found = {}
    for index, text in enumerate(paragraphs):
        match = heading(text)
        if match:
            found[index] = match
    listed = _table_of_contents(paragraphs, found)
    levels = {index: match.level for index, match in found.items() if index not in listed}
    if not any(found[index].level == CHAPTER and found[index].is_numbered for index in levels):
        levels |= _numerals(paragraphs)
    return dict(sorted(levels.items()))


def _table_of_contents(paragraphs: Sequence[str], found: dict[int, Heading]) -> set[int]:
    """Headings that come again later and have no prose of their own, or that close a run of such headings."""
    last = {match.label: index for index, match in found.items()}
    indices, listed = list(found), set()
    run: set[str] = set()
    announced = False  # by a line such as "Contents", after which entries may carry a summary
    for previous, index, following in zip([-1, *indices], indices, [*indices[1:], len(paragraphs)], strict=False):
        label, body = found[index].label, paragraphs[index + 1 : following]
        announced |= any(re.fullmatch(_CONTENTS, text) for text in paragraphs[previous + 1 : index][-3:])
        prose = sum(len(text) for text in body if is_finished(text))
        may_have_summary = announced and label not in run
        is_short = sum(map(len, body)) < 300
        is_bare = prose < 300 if may_have_summary else (is_short and not prose)
        if last[label] > index and (is_bare or (run and label not in run)):
            listed.add(index)
            run.add(label)
        if index not in listed or not is_bare:
            run, announced = set(), False
    return listed


def _numerals(paragraphs: Sequence[str]) -> dict[int, int]:
    """Lone Roman numerals, or those before a title in capitals, that count up from I with prose between them."""
    levels: dict[int, int] = {}
    for index, text in enumerate(paragraphs[:-1]):
        match = re.fullmatch(r"([IVXLC]{1,8})(?:\.|\. [^a-z]{1,80})?", text)
        if match and any(map(is_finished, paragraphs[index + 1 : index + 3])):
            ends_in_prose = not re.match(r"[IVXLC]{1,8}(?:\.|$)", paragraphs[index + 1])
            if ends_in_prose and _value(match[1]) == len(levels) + 1:
                levels[index] = CHAPTER
    return levels if len(levels) > 1 else {}


def _value(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
