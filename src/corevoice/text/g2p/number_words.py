"""Number words that espeak-ng says wrongly as they are spelled, although it says their parts and their digits well."""

import re

_GERMAN_PART = (
    "hundert|tausend|und|(?:zwan|drei|vier|fünf|sech|sieb|acht|neun)[zß]ig|(?:drei|vier|fünf|sech|sieb|acht|neun)?zehn"
    "|eins?|zwei|drei|vier|fünf|sechs|sieben|acht|neun|elf|zwölf|ers(?=t)|drit(?=t)|sieb(?=t)"
)
_ITALIAN_PART = (
    "cento?|mille|mila|(?:un|do|tre|quattor|quin|se)dici|dici(?:assette|otto|annove)|dieci|venti?"
    "|(?:tre|quara|cinqua|sessa|setta|otta|nova)nta?|uno?|due|tr[eé]|quattro|cinque|sei|sette|otto|nove"
)
_GERMAN = re.compile(rf"(?i)\b((?:{_GERMAN_PART}){{1,16}})((?:s?t?e[lmnrs]?|s?tens)?)\b")
_ITALIAN = re.compile(rf"(?i)\b(?:{_ITALIAN_PART}){{2,16}}\b")


def respell_numbers(text: str, espeak_voice: str) -> str:
    language = espeak_voice[:3].rstrip("-")
    if language == "de":
        return _GERMAN.sub(_german, text)
    if language == "it":
        return _ITALIAN.sub(_italian, text)
    if language == "fr" and "uatre-vingt" in text:
        # The "e" of "quatre" is heard, and the "t" of "vingt" is not. "80" would take a liaison before a vowel.
        text = re.sub(r"(?i)\bquatre-vingt-(?=un|huit|onz)", "quatreu vin ", text)
        return re.sub(r"(?i)\bquatre-vingts?\b", "80", text)
    return text


def _german(word: re.Match[str]) -> str:
    """In one word, "zweitausendvierzig" gets the stress and the consonants of other words."""
    parts = re.findall(f"(?i){_GERMAN_PART}", word[1])
    if "".join(parts) != word[1] or (len(parts) > 1 and not {"und", "hundert", "tausend"} & set(map(str.lower, parts))):
        return word[0]
    return " ".join(parts).replace("vierz", "firz") + word[2]


def _italian(word: re.Match[str]) -> str:
    """In one word, "centosedici" gets a voiced "s", and "duemilaundici" the wrong stress."""
    parted = re.sub("cent(?=ott)", "cento", word[0])
    return re.sub(
        r"(?<=cento|mille)(?!mila)(?=.)|(?<=mila)(?=.)|(?<=nt[ai])(?=se[it]|nove)|(?<=.{7})(?=mila)", " ", parted
    )
