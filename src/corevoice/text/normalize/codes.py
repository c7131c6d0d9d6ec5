"""What is read a part at a time: web and e-mail addresses, paths, and telephone numbers."""

import re

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize.agreement import following_noun
from corevoice.text.normalize.context import apply_rule, is_word, words_after, words_before
from corevoice.text.normalize.language import Language
from corevoice.text.normalize.signs import CURRENCY, sign_name

_ENDINGS = "com|org|net|edu|gov|gob|info|io|eu|es|fr|it|pt|br|de|at|ch|in|uk|us|mx|ar|html|pdf|csv|txt|jpg|png"
_TOKEN = r"(?<![^\s“(])[^\s“”()]{0,2000}[^\s“”(),.;:!?—…]"
_ADDRESS = re.compile(
    r"(?i)(?:https?|ftp)://|www\.|[\w.+-]{0,64}@\w|/[a-z]+/|\\[a-z]+\\|(?:\d{1,3}\.){3}(?:\d\d?|1\d\d|2[0-5]\d)$"
    rf"|[\w.-]{{1,200}}\.(?-i:{_ENDINGS})(?:/|$)"
)
_GROUP = r"(?:\(\d{1,5}\)|\d{1,13}+)"
_BETWEEN_GROUPS = r"(?:[-–. ]|(?<=\))| ?/ ?|— )"
_TELEPHONE = rf"(?<![\w.,+])(?:\+ ?|\(\+\d{{1,3}}\) ?)?{_GROUP}(?:{_BETWEEN_GROUPS}{_GROUP}){{0,7}}(?![.,:]?\w)"
_SHORTEST_TELEPHONE = 7  # digits
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ .]\d{3})+")
_NO_TELEPHONE = re.compile(
    r"\d\d?([-./])\d\d?\1(?:\d\d){1,2}(?:(?!\1)\D.*)?"  # dates
    r"|\d{4}([-./])\d\d?\2\d\d?(?:(?!\2)\D.*)?|\d\d?[-./][12]\d{3}"
    r"|[012]?\d\.\d\d[-–—].*|(?:\(?(?:1\d|20)\d\d\D{0,3}+)++|\(\d+\)|0\.\d+"  # times, years, a remark or a decimal
)


def say_addresses(text: AlignedText, language: Language) -> None:
    apply_rule(text, _TOKEN, _address, language)


def say_telephones(text: AlignedText, language: Language) -> None:
    apply_rule(text, _TELEPHONE, _telephone, language)


def _address(match: re.Match[str], language: Language) -> str | None:
    """Runs of letters are left to espeak-ng, which spells those that are no word."""
    if not _ADDRESS.match(match[0]) or _THOUSANDS.fullmatch(match[0]):
        return None
    words = []
    for part in re.findall(r"\d+|[^\W\d_]+|.", match[0]):
        if part.isdecimal():
            words.append(language.digits(part))
        else:
            words.append(language.address_signs.get(part) or sign_name(part, language.code) or part)
    return " ".join(words)


def _telephone(match: re.Match[str], language: Language) -> str | None:
    if not _is_telephone(match, language):
        return None
    groups = re.findall(r"\d+", match[0])
    words = []
    if "+" in match[0]:
        words.append(language.sign("+"))
        if len(groups[0]) <= 3 and groups[0][0] != "0":  # the country's code
            words.append(language.cardinal(int(groups.pop(0))))
    for group in groups:
        words.append(_in_pairs(group, language) if language.digit_pairs else language.digits(group))
    return " ".join(words)


def _is_telephone(match: re.Match[str], language: Language) -> bool:
    written, before, after = match[0], words_before(match), words_after(match)
    digit_count = sum(map(str.isdecimal, written))
    is_amount = re.fullmatch(f"{CURRENCY}|%", after[0]) or re.fullmatch(CURRENCY, before[0])
    counts_something = _THOUSANDS.fullmatch(written) and following_noun(after, language)
    if digit_count >= 4 and written.isdecimal() and before[0].lower() in language.before_codes:
        return True
    if is_amount or counts_something or _NO_TELEPHONE.fullmatch(written):
        return False
    is_round = written.endswith("000")
    if language.code_shape and re.fullmatch(language.code_shape, written) and not is_round:
        is_postcode = bool(before[0]) and not is_word(after[0])
        return digit_count >= _SHORTEST_TELEPHONE or is_postcode
    if digit_count < _SHORTEST_TELEPHONE:
        return False
    is_announced = any(word.lower() in language.before_telephones for word in before[:6])
    is_count = is_round or (_THOUSANDS.fullmatch(written) and digit_count != 9)
    return (is_announced and not is_count) or _has_telephone_shape(written)


def _has_telephone_shape(written: str) -> bool:
    groups = re.findall(r"\d+", written)
    lengths = [len(group) for group in groups]
    if _THOUSANDS.fullmatch(written.lstrip("+ ")):
        return written[0] == "+" and lengths[0] == 2
    if written[0] in "0(+":
        return True
    if "/" in written or len(groups) == 1:
        return False
    if len(groups) == 2:  # "555-0142", but not a range or a decimal
        is_round = all(int(group) % 50 == 0 for group in groups)
        is_close = 0 < int(groups[1]) - int(groups[0]) < 1000 and lengths[0] == lengths[1]
        return "." not in written and min(lengths) >= 3 and not is_round and not is_close
    if "-" in written or lengths.count(2) >= 4:
        return sum(lengths) >= 8
    return "." not in written and sum(lengths) >= 9


def _in_pairs(group: str, language: Language) -> str:
    """As the French say it: "06" is "zéro six", and "12" is "douze"."""
    odd = len(group) % 2
    parts = [group] if len(group) == 3 else [group[:odd], *re.findall("..", group[odd:])]
    return " ".join(language.digits(part) if part[0] == "0" else language.cardinal(int(part)) for part in parts if part)
