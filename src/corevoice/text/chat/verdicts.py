"""Ticks, crosses and warning signs. They are said where they tell what the words beside them do not."""

import re

from corevoice.text.chat.phrases import phrase
from corevoice.text.chat.source import Passage, Source, replaced
from corevoice.text.words import word_set

_MEANINGS = dict.fromkeys("✅✔✓☑🗸🗹", "yes") | dict.fromkeys("❌✗✘✖✕❎☒🚫⛔", "no") | {"⚠": "warning"}
_ONLY_ALONE = {"👍": "yes", "👎": "no"}
SIGNS = "".join(_MEANINGS | _ONLY_ALONE)

_ANY_SIGN = re.compile(f"[{''.join(_MEANINGS)}⬜☐]")
_SIGN_OR_STOP = re.compile(f"[{''.join(_MEANINGS)}⬜☐.!?。！？\n]")
_NOT_PADDING = re.compile("[^ \t\r*_\ufe0f]")
_LINE_OPENING = re.compile(r"[\s>#*_+-]*(?:\d{1,3}[.)][\s*_]*)?")
_REACH = 150  # characters within which another sign shows that they are being contrasted
# Words that say it already: the first wherever they follow the sign, and the second where they are all of the remark.
_OPENINGS = {
    "yes": word_set("yes"),
    "no": word_set("no not don't don’t never avoid cannot can't can’t doesn't doesn’t incorrect wrong"),
    "warning": word_set("warning caution note important careful beware partial partially limited"),
}
_REMARKS = {
    "yes": word_set("yes done correct right true ok pass passed complete completed success supported good pros do"),
    "no": word_set("no fail fails failed failure error false incorrect wrong bad missing unsupported invalid cons"),
    "warning": word_set("warning"),
}


def verdict_at(source: Source, index: int, language: str) -> Passage | None:
    sign = source.at(index)
    meaning = _MEANINGS.get(sign) or _ONLY_ALONE[sign]
    word = phrase(meaning, language)
    end = index + 2 if source.at(index + 1) == "\ufe0f" else index + 1
    line = source.line_before(index)
    before = line.rstrip(" \t*_")
    after = source.find(_NOT_PADDING, end, 8)
    following = source.at(after)
    if sign in "✖✕" and before[-1:].isdigit() and following.isdigit():
        return replaced(index, end, "×")

    opens_line = bool(_LINE_OPENING.fullmatch(line))
    has_label = before.endswith(tuple("|:：=→-–—(")) and not opens_line
    ends_remark = following in ("", *"\n|,;.!?)，。；")
    if ends_remark and (has_label or (before.endswith(";") and sign not in _ONLY_ALONE)):
        return replaced(index, end, word)
    if sign in _ONLY_ALONE:
        return None
    opens_remark = not ends_remark and (opens_line or has_label or before.endswith(tuple(",;.!?，。；")))
    if _is_said_already(source, meaning, word, before, after, opens_remark):
        return None
    is_decoration = meaning != "no" and not (has_label or (meaning == "warning" and opens_remark))
    if is_decoration and not _has_company(source, index, end):
        return None
    if opens_line and not ends_remark:
        bullet = "" if line.strip(" \t*_>") or line.strip() == "*" else "- "
        return replaced(index, end, f"{bullet}{word.capitalize()}:" + ("" if source.at(end) == " " else " "))
    if opens_remark:
        return replaced(index, end, f" {word},")
    start = max(source.spaces_before(index), source.done)
    comma = "," if before[-1:].isalnum() else ""
    return replaced(start, end, f"{comma} {word}" + ("" if ends_remark else ","))


def _is_said_already(source: Source, meaning: str, word: str, before: str, after: int, opens_remark: bool) -> bool:
    if not opens_remark:
        last_words = re.findall(r"[\w'’]+", before[-30:].lower())[-1:]
        return any(last in _REMARKS[meaning] or last == word.lower() for last in last_words)
    written = source.word_at(after)
    next_word = written.lower()
    if next_word in _OPENINGS[meaning] or next_word == word.lower():
        return True
    return (
        next_word in _REMARKS[meaning] and not source.at(source.find(_NOT_PADDING, after + len(written), 8)).isalnum()
    )


def _has_company(source: Source, index: int, end: int) -> bool:
    """Another sign shortly before it, or in the rest of its sentence, or on the next line."""
    if _ANY_SIGN.search(source.before(index, _REACH)):
        return True
    line_ends = 0
    while end - index < _REACH and line_ends < 2:
        end = source.find(_SIGN_OR_STOP, end, _REACH)
        found = source.at(end)
        if _ANY_SIGN.match(found):
            return True
        if found != "\n" and not source.is_blank_from(end + 1):
            return False
        if not found:
            return False
        if found == "\n" and not source.is_blank_from(end + 1):
            line_ends += 1
        end += 1
    return False
