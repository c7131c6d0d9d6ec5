"""Which letters are spelled and which are words."""

import itertools
import re

from corevoice.text.normalize.english.rules import DETERMINERS, FUNCTION_WORDS, Context, is_word, rule
from corevoice.text.words import word_set

_SAID_AS_WORDS = word_set(
    """nasa nato unesco unicef opec fifa uefa fema osha nafta covid sars aids laser radar scuba gif jpeg json yaml toml
    ascii ram rom sim pin lan wan oled captcha nasdaq ikea lego wifi posix unix cuda ajax swat potus awol fomo yolo
    asean darpa noaa naafi amoled cern imax nimby sku"""
)
# Dictionary words or pronounceable, and spelled all the same.
_SPELLED = word_set(
    """id eta la os est pa ma er ai ui ip ira ups usa ufo ceo eu un uk api url diy vip suv atm iou aka irs cia mit ibm
    asap ucla ieee nypd ncaa fyi pos ot oc ar doa doj dod epa eps roi ipo ide iso gui aba ama apa uae ev pe ob
    hiv ios usda fdic wnba naacp aarp aclu rsvp espn adhd ymca oecd iaea po"""
)
# Initials among ordinary text, words when their neighbours are shouted too.
_EITHER = word_set("it us am who led ad sat act sap gop mad ace pet era cat pac vat raf sec doe ut cop cod")
_EITHER_IF_NAMED = word_set("act mad ace pet cat cop")
_TAKE_A_PRONOUN = word_set("do did get got stop love hate is was that's turn help tell give let want need make try")
_AFTER_A_PRONOUN = FUNCTION_WORDS | {"", "again", "right"}
_WITHOUT_A_VOWEL = word_set("nth cwm mc")
_SOUNDS_OR_INITIALS = word_set("sh ssh mm pst psh pft mh hn tch mph mpf hrm pss fft")
# Parts of names, which a heading has in capitals.
_IN_NAMES = word_set("de da di du la le el al von van der des del ibn abu rio san fe au aux et les")
_ONSET = "(?:[bcfgp][lr]|[dt]r|[cpstw]h|s[cklmnptw]|s[pt]r|thr|qu|[^aeiou])"
_CODA = "(?:[lnrs][cdgkt]|ck|m[bp]|[cgst]h|[cfpx]t|ll|ss|ff|tt|nn|bb|tz|hn|[^aeiouhjqv])"
_PRONOUNCEABLE = rf"(?:{_ONSET}?[aeiouy]{{1,2}}{_CODA}?){{1,6}}s?"

SPELLED_IN_ANY_CASE = word_set("iOS IoT usb cpu gpu api url uk usa ai")


def letters_or_word(written: str) -> str:
    """The expansion of a run of letters that stands outside any sentence, as in an address."""
    lower = written.lower()
    if not written.isascii():
        return lower
    return written.upper() if _has_no_vowel(lower) or (written.isupper() and _is_initialism(lower)) else lower


def expansion(written: str, end: int, context: Context) -> str | None:
    """How to say a word that is not simply itself, or None for one that is."""
    stem, apostrophe, ending = written.partition("'")
    if not stem.isascii() or (apostrophe and ending not in ("s", "S", "d")):
        return None
    said = _letters(stem, end, context, bool(apostrophe))
    return said and said + apostrophe + ending.lower()


def _letters(stem: str, end: int, context: Context, has_ending: bool) -> str | None:
    lower = stem.lower()
    if len(stem) == 1:
        if lower not in "ai":
            return stem.upper()
        beside_digit = context.behind().isdigit() or context.text[end : end + 1].isdigit()
        return stem.upper() if beside_digit or (has_ending and stem == "A") else None
    if _is_interjection(stem, end, context):
        return None
    if stem.isupper():
        return stem if _is_spelled(stem, end, context) else None
    if stem[-1] == "s" and stem[:-1].isupper() and len(stem) > 2:
        return f"{stem[:-1]}'s" if _is_spelled(stem[:-1], end, context) else lower
    if stem == "PhDs":
        return "PHD's"
    if _has_no_vowel(lower) or stem in SPELLED_IN_ANY_CASE or stem == "mc":
        return stem.upper()
    if re.search("[A-Z]{2}", stem) and not stem.startswith("Mc"):
        parts = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", stem)
        return " ".join(part.upper() if len(part) == 1 else letters_or_word(part) for part in parts)
    return None


def _has_no_vowel(lower: str) -> bool:
    return not any(vowel in lower for vowel in "aeiouy") and lower not in _WITHOUT_A_VOWEL


def _is_interjection(written: str, end: int, context: Context) -> bool:
    """Tells "Sh!", "HMPH" and "NOOO" from "the ssh key" and "5 PM PST"."""
    from corevoice.text.g2p.english.interjections import sound_phonemes, without_drawl

    lower, mark = written.lower(), context.text[end : end + 1]
    if written.isupper() and len(written) > 3 and lower not in _SPELLED and without_drawl(lower):
        return True
    if not sound_phonemes(lower, False):
        return False
    if written.isupper():
        is_short = len(written) <= 3 and lower not in ("shh", "brr", "grr", "zzz", "hmm", "ahh", "ooh")
        return not is_short or (mark == "!" and not context.previous())
    if lower not in _SOUNDS_OR_INITIALS:
        return True
    stands_alone = not context.previous() and context.number_end < context.index - 1
    return stands_alone and (mark in tuple(",.!?…—") or (not mark and written.istitle()))


@rule(r"[A-Za-z]{1,6}(?:-[a-z]{1,4}){1,12}(?![\w'-])")
def hyphenated_sound(match: re.Match[str], context: Context) -> str | None:
    """As in "Sh-h-h", "Br-r-r", "No-o-o" and "Mm-hmm"."""
    from corevoice.text.g2p.english.interjections import sound_phonemes, without_drawl

    parts = match[0].lower().split("-")
    joined = "".join(parts)
    repeats = any(later[0] == earlier[-1] for earlier, later in itertools.pairwise(parts))
    if (repeats or joined[0] == "m") and len(joined) > 2 and sound_phonemes(joined, False):
        return joined
    if repeats and min(map(len, parts)) == 1 and without_drawl(joined):
        return joined
    sounds = [part for part in parts if part in _SOUNDS_OR_INITIALS]
    return " ".join(parts) if len(sounds) > 1 and len(set(sounds)) == 1 else None


def _is_initialism(lower: str) -> bool:
    if lower in _SAID_AS_WORDS or lower in _SPELLED:
        return lower in _SPELLED
    if len(lower) > 16 or is_word(lower):
        return _has_no_vowel(lower)
    if len(lower) >= 6:  # a name in a heading, unless no language could say it
        consonants = re.sub(r"sch|tch|[cgpstwz]h|ck|ng|t[sz]|([^aeiouy])\1", "c", lower)
        return bool(re.search(r"^(?!s|mc)[^aeiouy]{3}|[^aeiouy]{5}|^[^aeiouy]*[aeiouy][^aeiouy]{4}", consonants))
    starts_badly = len(lower) == 4 and lower[0] in "aeiou"
    return len(lower) <= 3 or starts_badly or not re.fullmatch(_PRONOUNCEABLE, re.sub(r"(.)\1\1+", r"\1", lower))


def _is_name_in_heading(lower: str, context: Context) -> bool:
    has_syllables = len(lower) >= 4 and not re.search(r"^[^aeiouy]{3}|[^aeiouy]{4}|^[aeiou][^aeiouy]{3}", lower)
    return has_syllables and lower not in _SPELLED and context.nearby().isupper()


def _is_spelled(stem: str, end: int, context: Context) -> bool:
    lower, previous, following = stem.lower(), context.previous(), context.word_at(end)
    if len(stem) == 2 and (context.text[end : end + 1].isdigit() or context.behind().isdigit()):
        return True
    neighbours = [following, "" if not context.said or context.said[-1].spelled else context.said[-1].text]
    shouted = any(len(word) > 1 and word.isupper() and not _is_initialism(word.lower()) for word in neighbours)
    if shouted and (lower in _IN_NAMES or _is_name_in_heading(lower, context)):
        return False
    if lower in _EITHER:
        if shouted or (previous == "I" and lower == "am"):
            return (lower == "us" and previous == "THE") or (lower == "it" and previous == "THE")
        if lower in ("it", "us") and previous.lower() in _TAKE_A_PRONOUN and following in _AFTER_A_PRONOUN:
            return False
        return lower not in _EITHER_IF_NAMED or (previous.lower() in DETERMINERS and following.islower())
    if len(stem) == 2 and not shouted and re.search(r"[\w.] [A-Z][a-z]+, \Z", context.behind(24)):  # "in Portland, OR"
        return not following or following in FUNCTION_WORDS or _is_initialism(lower)
    return _is_initialism(lower)
