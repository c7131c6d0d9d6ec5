"""Citation marks and struck text, which are silent."""

import re

from corevoice.text.chat.source import Passage, Source
from corevoice.text.words import word_set

_LONGEST_MARK = 80  # characters
_LONGEST_STRUCK = 1000
_NUMBER = r"[1-9]\d{0,2}"
_NUMBERS = re.compile(rf"{_NUMBER}(?: ?[-–,;，、] ?{_NUMBER})*")
_NOT_OF_NUMBERS = re.compile(r"[^\d\-–,;，、 ]")
# The marks of particular services, and a footnote's.
_LABELS = ("cite", "citation:", "source:", "source ", "doc", "web:", "ref:", "oaicite:", "^")
_LABELLED = re.compile(r"(?i)cite_(?:start|end)|[a-z]+:? ?\d[\d,\-– ]*|\^\w+\^?")
_BRACKET = re.compile("[][\n]")
_WIDE_BRACKET = re.compile("[】\n]")
_PARENTHESIS = re.compile("[)\n]")
_PRIVATE_END = re.compile("[\ue201\n]")
_TILDE_OR_LINE_END = re.compile("[~\n]")
_TAG_OR_LINE_END = re.compile("[<\n]")

# After these, the bracket is a part of the sentence: "in [1, 3]", "see [2]".
_TAKE_A_NOUN = word_set(
    """a an the is are was be in on at of to by from over into within between and or than see cf like as with
    equals returns return gives get becomes yields prints reference references ref source press option en dans sur
    entre em von auf"""
)
_COLLECTIONS = re.compile(
    r"(?i)\b(?:inter[vw]all?[eos]{0,2}|rang[eo]s?|groups?|pairs?|domain|arrays?|lists?|vectors?|tuples?"
    r"|sets?|shape|indices|matrix|coordinates|input|output|result)\b\W{0,4}(?:\w+\W{1,3})?\Z|(?:区间|数组|列表)\W?\Z"
)
_VARIABLES = word_set(
    """arr array list lst nums numbers items values args argv row rows col cols grid matrix mat vec vector buf buffer
    str string tuple dict foo bar parts tokens lines shape stack queue"""
)
_LAST_TOKEN = re.compile(r"[A-Za-z0-9_.À-ɏ'’]*\Z")
_NAME_IN_CODE = re.compile(r"_[A-Za-z0-9]|^[a-z]+[A-Z]|[a-z]{2}\.[a-z]+\Z|^[A-Za-z][a-z]?\d*\Z")
_IN_CODE = re.compile(r"\w\([^()]*\Z|=.*\S\Z|\w\[0\]")
_SHORT_WORDS = word_set("it so up us on do go be in to of me we he no")


def citation_at(source: Source, index: int) -> Passage | None:
    """A run of marks such as "[1][2]" or "[1], [3]", but not an index, an interval or a reference's own number."""
    marks: list[str] = []
    end = following = index
    while len(marks) < 40:
        mark = _mark_at(source, following)
        if mark is None:
            break
        marks.append(mark[0])
        end = following = mark[1]
        if source.at(following) in (",", "-", "–"):
            following += 1
        if source.at(following) == " ":
            following += 1
    if not marks:
        return None
    if not all(marks) or _is_cited(source, index, end, marks):
        return source.silent(index, end)
    return Passage(index, end)


def _mark_at(source: Source, index: int) -> tuple[str, int] | None:
    """Its numbers and its end. A mark that can be nothing but a citation has no numbers given."""
    opener = source.at(index)
    if opener == "\ue200":  # ChatGPT's, between private characters
        end = source.find(_PRIVATE_END, index, 300)
        return ("", end + 1) if source.at(end) == "\ue201" and source.has("cite", index + 1) else None
    if opener == "【" and source.at(index + 1).isdigit():
        end = source.find(_WIDE_BRACKET, index, 200)
        inside = source.between(index + 1, end)
        if source.at(end) != "】" or not ("†" in inside or _NUMBERS.fullmatch(inside)):
            return None
        return "" if "†" in inside else inside, end + 1
    if opener != "[":
        return None
    depth = 2 if source.at(index + 1) == "[" else 1
    if any(source.has(label, index + 1) for label in _LABELS):
        end = source.find(_BRACKET, index + 1, _LONGEST_MARK)
        is_mark = source.at(end) == "]" and _LABELLED.fullmatch(source.between(index + 1, end))
        return ("", _after_link(source, end + 1)) if is_mark else None
    end = source.find(_NOT_OF_NUMBERS, index + depth, _LONGEST_MARK)
    numbers = source.between(index + depth, end)
    if not _NUMBERS.fullmatch(numbers) or not source.has("]" * depth, end):
        return None
    linked_end = _after_link(source, end + depth)
    return (numbers, linked_end) if depth == 1 or linked_end > end + depth else None


def _after_link(source: Source, index: int) -> int:
    if not source.has("(http", index) and not source.has("(#", index):
        return index
    end = source.find(_PARENTHESIS, index)
    return end + 1 if source.at(end) == ")" else index


def _is_cited(source: Source, start: int, end: int, marks: list[str]) -> bool:
    line = source.line_before(start, 60)
    text = line.rstrip(" *_")
    if not any(map(str.isalpha, line)):
        return bool(line.strip(" \t-*+>.)0123456789")) and text[-1:] not in tuple("=∈([,")
    for mark in marks:
        numbers = [int(number) for number in re.findall(r"\d+", mark)]
        if len(set(numbers)) < len(numbers) or (len(numbers) > 3 and numbers != sorted(numbers)):
            return False
    following = source.at(end + 1) if source.at(end) == " " else source.at(end)
    if following in tuple("=+×<>≤≥∪∩]") or text.endswith(("()", "],", *"=∈+×→∪∩[]")):
        return False
    if _IN_CODE.search(line):
        return False
    is_attached = not line.endswith(" ")
    token = _LAST_TOKEN.search(text)
    assert token
    if is_attached and token[0] not in _SHORT_WORDS:
        is_name = token[0] in _VARIABLES or _NAME_IN_CODE.search(token[0])
        return not is_name or token[0].endswith(".")
    has_commas = any("," in mark for mark in marks)
    if has_commas and (_COLLECTIONS.search(text) or text.endswith(":")):
        return False
    is_chain = len(marks) > 1 and not has_commas
    return is_chain or is_attached or token[0].lower() not in _TAKE_A_NOUN


def struck_at(source: Source, index: int) -> Passage | None:
    """Between "~~" and "~~", or in one of HTML's elements for it, within one paragraph."""
    if source.has("~~", index):
        if source.before(index) in ("~", "\\") or source.at(index + 2) in ("~", "") or source.at(index + 2).isspace():
            return None
        return _struck(source, index, "~~", _TILDE_OR_LINE_END)
    for name in ("del", "strike", "s"):
        inside = index + len(name) + 2
        is_a_models_start = name == "s" and index == 0
        if source.has(f"<{name}>", index) and source.at(inside).strip(" ,.") and not is_a_models_start:
            return _struck(source, index, f"</{name}>", _TAG_OR_LINE_END)
    return None


def _struck(source: Source, start: int, closer: str, events: re.Pattern[str]) -> Passage | None:
    index = start + 2
    while index - start < _LONGEST_STRUCK:
        index = source.find(events, index, _LONGEST_STRUCK)
        if source.has(closer, index) and not source.before(index).isspace():
            return source.silent(start, index + len(closer))
        if source.has(closer.replace("/", ""), index):  # the next one opens
            break
        if not source.at(index) or (source.at(index) == "\n" and source.is_blank_from(index + 1)):
            break
        index += 1
    return None
