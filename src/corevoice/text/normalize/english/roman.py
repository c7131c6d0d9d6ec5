"""Roman numerals: which letters are one, and whether it is said as "chapter three" or as "Ramses the third"."""

import re

from corevoice.text.normalize.english.numerals import cardinal, in_pairs, ordinal, roman_value
from corevoice.text.normalize.english.rules import DETERMINERS, FUNCTION_WORDS, Context, is_name, is_word, rule
from corevoice.text.normalize.english.scripture import BOOKS
from corevoice.text.words import word_set

# These run to a hundred or more, so that after them "L" and "CC" are numerals too.
_LONG_SERIES = word_set("chapter chapters psalm psalms canto sonnet stanza ode hymn epistle sermon")
PARTS_OF_A_BOOK = _LONG_SERIES | word_set(
    """part parts act acts scene book books volume volumes tome section sections article lecture lesson letter essay
    stave page pages plate plates figure figures table tables episode"""
)
_DIVISIONS = PARTS_OF_A_BOOK | word_set(
    """appendix title phase stage type class grade level tier war bowl season series mark round schedule division
    category year vatican annex unit number amendment experiment theorem proposition adventure tale fable
    dialogue experiments phases stages types classes wars appendices"""
)
_TITLES = word_set(
    """king queen pope antipope emperor empress tsar czar tsarina prince princess kaiser sultan pharaoh shah caliph emir
    khan duke duchess archduke count countess earl elector margrave landgrave doge patriarch catholicos maharaja"""
)
# Any name may be a ruler's. These are the ones that the dictionary has as common words too.
_NAMES_LIKE_WORDS = word_set(
    """abbas albert alexis ashot baldwin basil bela bernard carl carlos carol clement constance denis ernest ernst guy
    harry innocent jeroboam justin khan lewis maria martin nebuchadnezzar oleg otto paschal pippin pius rainier ralph
    robert roger sam seti shah timothy urban valens victor walter william"""
)
_GIVEN_NAMES = word_set(
    """august ben bill billy bob bobby chuck dean dick don ed frank glen grant hal hank herb jack jay jimmy joe johnny
    josh ken lance lee mark miles nick pat ray rob rod ted tom wade will"""
)
# Names of missions, machines, treaties and films, whose numerals are cardinal.
_NAMED_THINGS = word_set(
    """apollo ariane artemis atlas basel diablo gemini halloween itanium kombat lateran mariner mayflower mercury
    pentium pioneer playstation rambo saturn shrek skylab soyuz sputnik starcraft titan ultima vostok warcraft xeon
    zelda zeppelin"""
)
_NOT_RULERS = word_set(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
    september october november december christmas easter god english french mister missus miz tis twas lmao"""
)
_REIGNING = word_set("reigned ruled succeeded abdicated ascended conquered crowned deposed")
_OF_A_PERSON = _REIGNING | word_set("died married invaded defeated decreed")
_BEFORE_OF_A_RULER = word_set(
    """reign reigns rule death accession coronation court time days age tomb army son sons daughter wife widow father
    mother brother sister grandson nephew heir successor portrait statue execution"""
)
# A name after one of these may be a place or an object, with the pronoun to follow: "At Lima I slept".
_BEFORE_AN_OBJECT = word_set(
    """at in into near off on from to towards toward of for with about like during tell ask see thank thanks dear oh yes
    no well sorry hi hey hello okay please look listen"""
)
_OPEN_A_CLAUSE = word_set("that when and but while because if as then")
_IRREGULAR_PAST = word_set(
    """was had became took built made led fought won lost sent gave began came went rose fell held left brought drew set
    overthrew rebuilt spent kept met wrote chose fled sought"""
)
_BEFORE_A_VERB = word_set("also later never could did")
_NEVER_AFTER_THE_PRONOUN = word_set(
    """a an and or the of in on at to by for from with as who whom whose which is has does his her he she it they
    after before during until"""
)
_ONLY_AFTER_THE_PRONOUN = word_set(
    "am have do don think know need want love hope wish believe suppose mean say beg shall can will must"
)
_MEDICAL = r"(?i)\bIV (?:drip|fluids?|line|bag|push|access)\b|\b(?:mg|doses?|administer\w*|infus\w+|give|patients?)\b"
_COUNTED_IN_ORDER = word_set("century centuries dynasty dynasties olympiad")
_MORE_OFTEN_INITIALS = word_set("IV VI XL XXL XX XXX XI LI LIV LV CV CD DC MD MC MM CM ML MI DI CI CC CLI DIV MIX MCC")
_MORE_OFTEN_WORDS = word_set("vi xi li xx xxx xl lx lv cv cc cl ci cx xc liv lix civ cli")

_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")
# Those that a text may hold in lower case: up to the last psalm, and a little more.
IN_LOWER_CASE = frozenset("c" * (n // 100) + _TENS[n // 10 % 10] + _UNITS[n % 10] for n in range(1, 200))


@rule(r"([IVXL]{1,8})(?:st|nd|rd|th)\b")
def with_ordinal_ending(match: re.Match[str], context: Context) -> str | None:
    value = roman_value(match[1])
    if value is None or (match[0] in ("Ind", "Ist", "Ith", "Lst") and context.previous().lower() != "the"):
        return None
    return f"the {ordinal(value)}" if _follows_a_name(context) else ordinal(value)


# Older books put a stop after a numeral, even where the sentence goes on.
@rule(r"([IVXLCDM]{1,15})(?:\.?('[sS])\b|(?![\w'&]|\.(?![A-Z]{2})\w|-[a-z])(?:\.(?=[,;:)]| [a-z(]))?)")
def in_capitals(match: re.Match[str], context: Context) -> str | None:
    value = roman_value(match[1])
    if value is None:
        return None
    words = _reading(match, value, context)
    return words + "'s" if words and match[2] else words


@rule(r"([ivxlc]{1,9})(?![\w']|\.\w|-[a-z])(?:\.(?=[,;:)]| [a-z(]))?")
def in_lower_case(match: re.Match[str], context: Context) -> str | None:
    written, rest = match[1], context.text[match.end(1) : match.end(1) + 8]
    value, previous = roman_value(written.upper()), context.previous()
    if value is None or written in ("l", "c"):
        return None
    is_listed = rest.startswith((")", ".)")) and context.behind() in ("(", "") and written != "x" and value < 40
    is_in_book = previous.lower() in BOOKS and rest[:1] in (".", ",") and previous not in ("job", "mark")
    is_cited = is_in_book or (previous.istitle() and re.match(r"\. \d", rest) and written != "v")  # "Iliad ix. 3"
    if len(written) == 1:
        is_known = previous.lower() in PARTS_OF_A_BOOK and bool(re.match(r"[.,;:)]|\Z| of\b", rest))
    elif written in _MORE_OFTEN_WORDS:
        is_known = previous.lower() in _DIVISIONS or _continues_a_series(context)
    else:
        is_known = written != "iv" or previous.lower() in _DIVISIONS or _continues_a_series(context)
    return cardinal(value, context.british) if is_listed or is_cited or is_known else None


def may_follow(previous: str) -> bool:
    """Whether "I" can be anything but the pronoun after this word."""
    return previous[:1].isupper() or previous in _DIVISIONS or previous == "the"


def _reading(match: re.Match[str], value: int, context: Context) -> str | None:
    written, previous = match[1], context.previous()
    following = context.word_at(match.end()).lower()
    if not context.said and _is_heading(match, context):
        return cardinal(value, context.british)
    if written == "I" and not may_follow(previous):
        return None
    if previous.lower() in _DIVISIONS:
        return cardinal(value, context.british) if _numbers_a_division(match, value, context) else None
    if written == "IV" and re.search(_MEDICAL, context.nearby()):
        return None
    if value < 40 and _numbers_a_person(match, context):
        return f"the {ordinal(value)}"
    if previous.lower() == "the" and value < 40 and _numbers_a_person_after_the(match, context):
        return ordinal(value)
    if written != "I" and value < 40 and _continues_a_series(context):  # "Books II and IV", "Ramses II and III"
        if context.previous(2).endswith(("first", "second", "third", "th")):
            return f"the {ordinal(value)}"
        return cardinal(value)
    if following in _COUNTED_IN_ORDER and value < 40:
        return ordinal(value)
    if len(written) == 1:
        return cardinal(value) if previous.lower() in _NAMED_THINGS and _is_lone_numeral(match, context) else None
    if previous[:1].isupper() and value < 40 and written != "XXX" and previous.lower() not in FUNCTION_WORDS:
        return cardinal(value)
    if written in _MORE_OFTEN_INITIALS or (value >= 40 and len(written) < 4):
        return None
    return in_pairs(value, context.british) if value > 1000 else cardinal(value, context.british)


def _is_heading(match: re.Match[str], context: Context) -> bool:
    """For a numeral that opens its sentence: "XX", "IV. The Roof" or "V. Results", but not "V. Woolf"."""
    written, rest = match[1], context.text[match.end(1) : match.end(1) + 40]
    if re.search("[DM]", written) or written in ("C", "CC", "CV", "CI", "CLI") or context.behind() in ('"', "'", "“"):
        return False
    if not rest.strip(". "):
        return written != "L"
    title = re.match(r"(?:[.:)] ?—?| [-–—] )[ \"']*([A-Z][A-Za-z]*)(\.?)", rest)
    if len(written) > 1:
        return bool(title) or (len(rest) > 12 and rest.isupper() and rest[0] == " " and written != "XL")
    if title is None or written == "L" or (title[2] and len(title[1]) == 1):
        return False
    is_sentence = re.search(r" [a-z]+ .*\.\Z", rest) or (len(rest) == 40 and re.search(r" [a-z]{4}", rest))
    return rest[0] != "." or not (is_sentence or is_name(title[1].title()))


def _numbers_a_division(match: re.Match[str], value: int, context: Context) -> bool:
    written, division = match[1], context.previous()
    if division.lower() in _LONG_SERIES and written != "I":
        return value < 400
    if len(written) > 1:
        return value < 100 or written not in _MORE_OFTEN_INITIALS
    if written != "I":
        return value <= 10 and not (division == "letter" and context.previous(2).lower() in DETERMINERS)
    # "World War I ended", but "the part I like" and "In the Appendix I have shown".
    following, earlier = context.word_at(match.end()), context.previous(2).lower()
    if division.islower():
        return following in ("", "of", "and", "is") and not (division == "letter" and earlier in DETERMINERS)
    is_noun = earlier in ("this", "that", "last", "next") or (
        earlier in DETERMINERS and division.lower() in PARTS_OF_A_BOOK
    )
    if is_noun or following in ("am", "have", "shall"):
        return following in ("of", "")
    return not (earlier in DETERMINERS and following.lower() in _ONLY_AFTER_THE_PRONOUN)


def _continues_a_series(context: Context) -> bool:
    return bool(re.search(r"\b(?:[IVXL]{1,8}|[ivxl]{1,8})\.?(?:,? (?:and|or|to|through) |[-–])\Z", context.behind(20)))


def _name_length(context: Context) -> int:
    """How many words with capitals stand just before the numeral, up to four."""
    length = 0
    while length < 4 and context.previous(length + 1)[:1].isupper():
        if context.previous(length + 1).lower() in FUNCTION_WORDS | _BEFORE_AN_OBJECT:
            break
        length += 1
    return length


def _is_personal_name(word: str) -> bool:
    lower = word.lower()
    if len(word) < 3 or not (word.istitle() or word.isupper() or word.startswith(("Mc", "Mac"))):
        return False
    if lower in _NAMED_THINGS or lower in _NOT_RULERS or lower in _DIVISIONS:
        return False
    return lower in _NAMES_LIKE_WORDS or is_name(word.title())


def _follows_a_name(context: Context) -> bool:
    return _is_personal_name(context.previous()) and not context.said[-1].spelled


def _numbers_a_person(match: re.Match[str], context: Context) -> bool:
    """Whether this is a ruler's or an heir's numeral, by the name before it or by what is said of them."""
    written, length = match[1], _name_length(context)
    if not length or context.said[-1].spelled or context.previous().lower() in _NAMED_THINGS:
        return False
    names = [context.previous(back).lower() for back in range(1, length + 2)]
    introduction, rest = names[-1], context.text[match.end() : match.end() + 24]
    if names[0] in _TITLES and names[0] not in _NAMES_LIKE_WORDS:
        return False
    is_titled = not _TITLES.isdisjoint(names[1:])
    if is_titled and (written != "I" or context.word_at(match.end()) not in _ONLY_AFTER_THE_PRONOUN):
        return True
    is_reign = introduction == "of" and context.previous(length + 2).lower() in _BEFORE_OF_A_RULER
    if not _follows_a_name(context):
        is_heir = length > 1 and written in ("II", "III", "IV", "V") and _has_given_name(length, context)
        has_realm = re.match(r" of [A-Z]| \((?:r\.|reigned)", rest) and context.previous().istitle()
        is_styled = context.word_at(match.end() + 1).lower() in _TITLES and rest[:1] == ","
        is_ruling = is_reign or has_realm or is_styled or context.word_at(match.end()) in _OF_A_PERSON
        return is_heir or (len(written) > 1 and bool(is_ruling))
    if introduction in ("a", "an", "my", "your") and length > 1:  # "a Canon Rebel II"
        return False
    if len(written) > 1:
        return written != "XXX"
    if (names[0], written) == ("malcolm", "X"):
        return False
    return (is_reign and not rest.startswith((" have", " am"))) or _is_lone_numeral(match, context)


def _has_given_name(length: int, context: Context) -> bool:
    """As in "Davis Love III" and "John D. Young IV", where the surname is a common word."""
    earlier = context.said[-length:-1]
    if any(word.text.lower() in _NAMED_THINGS or word.text.lower() in _DIVISIONS for word in earlier):
        return False
    first = earlier[-1] if not earlier[-1].spelled or len(earlier) == 1 else earlier[-2]
    if first.spelled:
        return bool(re.search(r"[A-Z]\. \w+ \Z", context.behind(30)))
    return first.text.lower() in _GIVEN_NAMES or (first.text.istitle() and _is_personal_name(first.text))


def _is_lone_numeral(match: re.Match[str], context: Context) -> bool:
    """After a name: tells "Darius I invaded" from "At Lima I slept", and "Henry V" from "Henry V. Miller"."""
    rest, following = context.text[match.end() : match.end() + 3], context.word_at(match.end())
    if re.match(r"\. [A-Z]", rest) or (following.istitle() and match[1] != "I" and following.lower() not in _TITLES):
        return False
    if match[0] != "I" or not following or following.lower() in _NEVER_AFTER_THE_PRONOUN:
        return True
    if following.lower() in _ONLY_AFTER_THE_PRONOUN:
        return False
    introduction = context.previous(_name_length(context) + 1).lower()
    if following in _REIGNING or introduction in ("under", "by"):
        return True
    # Only where the name can be the verb's subject.
    is_deed = following.lower() in _IRREGULAR_PAST | _BEFORE_A_VERB or following.lower().endswith("ed")
    if introduction in _BEFORE_AN_OBJECT or not is_deed:
        return False
    is_chat = len(context.previous()) < 4 and not is_word(context.previous().lower())  # "Btw I called"
    if is_chat or re.search(r"(?i)\b(?:my|me|your?)\b", context.nearby()):
        return False
    if introduction in ("after", "before", "until", "since"):
        return following == "died"
    if re.search(r"\b[A-Z][a-z]+ and [A-Z]\w+ \Z", context.behind(40)):  # "between Rome and Naples I slept"
        return False
    after_a_year = re.search(r"\d (?:[A-Z]\w+ ){1,3}\Z", context.behind(40))
    return not introduction or introduction in _OPEN_A_CLAUSE or bool(after_a_year)


def _numbers_a_person_after_the(match: re.Match[str], context: Context) -> bool:
    """As in "Henry the VIII"."""
    following = context.word_at(match.end())
    if match[1] in ("I", "V", "X", "IV") and following and following not in FUNCTION_WORDS:
        return False
    return _is_personal_name(context.previous(2))
