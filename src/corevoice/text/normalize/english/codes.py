"""Digits that name rather than count: telephone numbers, codes, versions, rooms and models."""

import re

from corevoice.text.normalize.english.numerals import cardinal, digits, in_pairs, number
from corevoice.text.normalize.english.roman import PARTS_OF_A_BOOK
from corevoice.text.normalize.english.rules import FUNCTION_WORDS, Context, rule
from corevoice.text.normalize.english.units import unit
from corevoice.text.words import word_set

LABELS = word_set(
    """room flight route highway gate seat suite apartment flat unit bus platform row model interstate terminal
    figure table form exit section chapter page step level grade class floor number question item version size
    opus"""
)
_SERIES = PARTS_OF_A_BOOK | word_set(
    "appendix track disc disk season step day week unit module session exercise question slide level stage phase issue"
)
_READ_IN_PAIRS = word_set("room flight route highway suite apartment flat boeing airbus error interstate bus")
_CALLS = word_set("call dial ring phone telephone text fax mobile cell called calling dialed dialled tel hotline")
_CODES = word_set(
    "code pin passcode password otp zip postcode extension serial cvv combination id isbn tracking confirmation"
)
_CODES_IF_LONG = word_set("number order account reference ticket invoice booking case card ref")
_LINKING = word_set("is was are to the your my now be number s of reads")
_VERSIONED = word_set(
    """version release build python ios ipados macos android ubuntu debian firmware java node ruby php linux kernel
    windows section chapter figure table clause rule article update v go rust django numpy"""
)
_GAP = r"(?: [-–] |[-–. ])"  # between the groups of a telephone number
_NAMED_AFTERWARDS = r"[\d -]+ is (?:your|the) (?:\S+ ){0,3}(?:code|PIN|passcode|OTP)\b"


def _is_counting(end: int, context: Context) -> bool:
    following = context.word_at(end)
    is_plural = following.endswith("s") and following.islower() and following not in FUNCTION_WORDS
    return is_plural or following == "people" or (len(following) > 1 and following != "in" and bool(unit(following)))


def _cue(context: Context) -> str:
    """The word that introduces a number, looking past "is" and the like."""
    for word in reversed(context.said[-4:]):
        if word.text.lower() not in _LINKING:
            if word.spelled:
                return "".join(each.text for each in context.said[-6:] if each.start == word.start).lower()
            return word.text.lower()
    return ""


def _is_code(length: int, context: Context) -> bool:
    cue = _cue(context)
    is_card = cue in ("in", "with") and context.recent(5) & {"card", "account", "number", "phone", "visa"}
    if cue in _CODES or (is_card and context.recent(2) & {"ending", "ends"}):
        return length >= 3 and not (length == 3 and context.recent(3) & {"error", "status"})
    if length >= 4 and re.match(_NAMED_AFTERWARDS, context.text[context.index : context.index + 70]):
        return True
    if cue == "enter":
        return length >= 4
    if cue in _CALLS:
        return length >= 3
    if length == 5 and re.search(r", [A-Z]{2} \Z", context.behind(5)):
        return True
    if length >= 4 and context.recent(5) & {"code", "pin", "passcode"} and context.previous() in ("is", "to"):
        return True
    return length >= 5 and (cue in _CODES_IF_LONG or context.previous().lower() == "number")


@rule(
    rf"(\+ ?|\((?=\+))?(?:\(\d{{2,5}}\){_GAP}?|\d{{3}}/(?=\d{{3}}[-/])|(?:\+\d{{1,3}}\)|\d{{1,15}}+){_GAP}?)"
    rf"(?:\(\d{{1,4}}\){_GAP}?|\d{{1,8}}+{_GAP}|(?<=/)\d{{3}}/){{0,5}}\d{{1,8}}+(?![\w%°]|[,:/]\d)"
)
def grouped_digits(match: re.Match[str], context: Context) -> str | None:
    groups = re.findall(r"\d+", match[0])
    shape, total = [len(group) for group in groups], sum(map(len, groups))
    dashed, dotted = "-" in match[0], "." in match[0]
    cued = _is_code(total, context) or bool(context.recent(4) & (_CALLS | {"number"}))
    if len(groups) < 2 or (dotted and shape[-3:] != [3, 3, 4] and len(groups) < 5):
        return None
    if "–" in match[0] and shape[-3:] != [3, 3, 4] and not (cued and shape == [3, 4]):
        return None  # a range
    if " - " in match[0] and not (shape[-3:] == [3, 3, 4] and (cued or match[0][0] in "(+")):
        return None  # a range or a difference
    if re.match(r"(?:1[4-9]|20)\d\d-\d+ ", match[0]) and not cued:
        return None  # years, and then another number
    if shape == [3, 4] and (dashed or "–" in match[0]):
        known = cued or not (_is_counting(match.end(), context) or (groups[0][-1] == "0" and groups[1][-2:] == "00"))
    else:
        known = (
            shape[-3:] in ([3, 3, 4], [3, 2, 4], [4, 4, 4])
            or (total >= 8 and (bool(match[1]) or match[0][0] in "(0" or (dashed and len(groups) > 2)))
            or (cued and total >= 6 and not _is_counting(match.end(), context))
            or shape == [5, 4]
        )
    if not known:
        return None
    said = [cardinal(int(each)) if each in ("800", "900") and each in groups[:2] else digits(each) for each in groups]
    return ("plus " if match[1] else "") + " , ".join(said)


@rule(r"0{1,3}(0|[1-9]\d{0,2})(?![\w%°]|[,:/]\d)")
def padded_number(match: re.Match[str], context: Context) -> str | None:
    """Zeros that only line up a numbered series are silent: "Chapter 01", "02. The Storm"."""
    rest = context.text[match.end() : match.end() + 4]
    is_heading = not context.said and len(match[0]) == 2 and re.match(r"(?:[.:)]| [-–—])(?: [A-Z]|\Z)|\Z", rest)
    is_continued = context.previous() in ("of", "to", "and") and context.recent(4) & _SERIES
    if is_heading or is_continued or context.previous().lower() in _SERIES:
        return cardinal(int(match[1]), context.british)
    return None


@rule(r"1-(8\d\d)-(?=[A-Z]{2})")
def freephone(match: re.Match[str], context: Context) -> str | None:
    return f"one {cardinal(800) if match[1] == '800' else digits(match[1])}"


@rule(r"\d++(?![\w%°]|[.,:/]\d)")
def code(match: re.Match[str], context: Context) -> str | None:
    length = len(match[0])
    if length < 3:
        return None
    if (
        match[0] == "911"
        and context.previous().lower() not in ("porsche", "of")
        and not _is_counting(match.end(), context)
    ):
        return digits(match[0])
    if _is_code(length, context) and not (_cue(context) in _CALLS and _is_counting(match.end(), context)):
        return digits(match[0])
    return digits(match[0]) if length >= 10 and not match[0].endswith("000") else None


@rule(r"[1-9]\d{2,3}(?![\d%°]|[.,:/]\d)")
def label(match: re.Match[str], context: Context) -> str | None:
    """Rooms, houses and models are read in pairs."""
    rest = context.text[match.end() : match.end() + 60]
    in_name = context.behind().isalpha() or (context.behind() in ("-", ".") and context.behind(2)[0].isupper())
    if in_name and context.recent(6) & {"otp", "passcode", "password", "pin"}:
        return digits(match[0])
    is_video = match[0] in ("360", "480", "720", "1080", "1440", "2160") and re.match(r"[pi]\b", rest)
    is_flight = "flight" in context.recent(3) and context.said[-1].spelled
    if (
        in_name
        or is_video
        or is_flight
        or (match[0] == "401" and rest[:3].lower().lstrip("(")[:1] == "k")
        or context.previous().lower() in _READ_IN_PAIRS
    ):
        return None if _is_counting(match.end(), context) and not in_name else in_pairs(int(match[0]), context.british)
    return None


@rule(r"\d{1,9}(?:\.(?:\d{1,9}(?!\d)|x\b)){1,8}+")
def version(match: re.Match[str], context: Context) -> str | None:
    parts = match[0].split(".")
    if len(parts) == 4 and all(part.isdigit() and len(part) <= 3 for part in parts) and _is_host(parts):
        return " dot ".join(digits(part) if len(part) == 3 else number(part) for part in parts)
    if len(parts) == 2 and parts[1] != "x":
        named = _cue(context) in _VERSIONED or context.behind().isalpha() or _is_product(parts[1], context)
        if not named or re.match(r" ?[%°]", context.text[match.end() :][:2]) or _is_counting(match.end(), context):
            return None
    elif len(parts[0]) <= 3 and all(len(part) == 3 for part in parts[1:]) and _cue(context) not in _VERSIONED:
        return number(",".join(parts), context.british)  # 1.000.000
    return " point ".join("X" if part == "x" else _version_part(part) for part in parts)


def _is_host(parts: list[str]) -> bool:
    is_in_range = all(int(part) < 256 for part in parts)
    return len(parts[0]) > 1 and (is_in_range or any(len(part) < 3 for part in parts[1:]))


def _is_product(minor: str, context: Context) -> bool:
    return len(minor) == 2 and context.after_name() and not context.said[-1].spelled


def _version_part(part: str) -> str:
    if len(part) == 2 and part[0] == "0":
        return f"oh {digits(part[1])}"
    if len(part) == 4:
        return in_pairs(int(part))
    return digits(part) if len(part) > 4 else number(part)


@rule(r"0[xX]([0-9A-Fa-f]{1,32})\b")
def hexadecimal(match: re.Match[str], context: Context) -> str | None:
    return " ".join(["zero X", *(cardinal(int(digit)) if digit.isdigit() else digit.upper() for digit in match[1])])
