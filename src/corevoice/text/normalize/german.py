"""German's cases: the endings of "ein" and of ordinals, from the article or preposition before them."""

import re

from corevoice.text.normalize.agreement import following_noun, name_gender, noun_gender
from corevoice.text.normalize.language import FEMININE, MASCULINE, Language, in_gender
from corevoice.text.words import word_set

NOMINATIVE, ACCUSATIVE, DATIVE, GENITIVE = range(4)

# By case, then masculine/feminine/neuter.
_ONE = ("ein/eine/ein", "einen/eine/ein", "einem/einer/einem", "eines/einer/eines")
_THE = ("der/die/das", "den/die/das", "dem/der/dem", "des/der/des")
_STRONG_ENDINGS = ("r//s", "n//s", "m/r/m", "n/r/n")  # after the "e" of "dritte"
_WEAK_ENDINGS = ("//", "n//", "n/n/n", "n/n/n")

# A preposition that takes two cases is listed under the one that it usually has before a number.
_PREPOSITIONS = {
    ACCUSATIVE: word_set("auf bis durch für gegen ohne pro über um"),
    DATIVE: word_set("ab an aus außer bei gegenüber hinter in mit nach neben seit unter von vor zu zwischen"),
    GENITIVE: word_set("anlässlich aufgrund außerhalb binnen infolge innerhalb statt trotz während wegen"),
}
_TAKES_AN_OBJECT = word_set(
    """habe hast hat haben habt hatte hatten gibt gab kostet kosten kostete dauert dauerte brauche braucht brauchen
    kaufe kauft kaufte möchte nimm nehme nimmt nehmen wiegt zahlt zahlte bekommt erhält enthält bleibe bleibt wartet"""
)
_POSSESSIVES = ("ein", "kein", "mein", "dein", "sein", "ihr", "unser")
_BEFORE_EN = word_set("am beim dem den des im vom zum zur diesem diesen jedem jeden")
_BEFORE_E = word_set("das die ans aufs fürs ins diese dieses jede jedes")
_ARTICLES = _BEFORE_EN | _BEFORE_E | {"der", "dieser", "jeder"}


def is_determiner(word: str) -> bool:
    return word.lower() in _ARTICLES or _possessive_ending(word.lower()) is not None


def one(gender: str, before: list[str], language: Language) -> str:
    """The word for 1 before a noun."""
    return in_gender(_ONE[_case(before, language)], gender)


def ordinal(value: int, before: list[str], after: list[str], language: Language) -> str:
    # In "der 2. und 3. Band", the second ordinal has the article of the first.
    if before[0] in ("und", "oder") and before[1] == "." and before[2].isdigit():
        before = before[3:]
    noun = following_noun(after, language)
    gender = noun_gender(noun, language) if noun else MASCULINE
    return language.ordinal(value) + _ordinal_ending(before, gender, language)


def ruler(value: int, before: list[str], language: Language) -> str:
    """The article and the ordinal after a name, which is `before[0]`."""
    name = before[0]
    is_genitive = name.endswith("s") and not name.endswith(("us", "es", "as", "os", "is"))  # not "Pius"
    gender = name_gender(name[:-1] if is_genitive else name, language)
    while before[0].istitle() and before[0].lower() not in language.function_words:
        before = before[1:]
    if is_genitive or before[0].lower() == "des":
        case = GENITIVE
    elif before[0].lower() in ("dem", "vom", "zum", "beim"):
        case = DATIVE
    else:
        case = _case(before, language, verbs=False)
    ending = in_gender(_WEAK_ENDINGS[case], gender)
    return f"{in_gender(_THE[case], gender)} {language.ordinal(value).capitalize()}{ending}"


def _ordinal_ending(before: list[str], gender: str, language: Language) -> str:
    word = before[0].lower()
    possessive = _possessive_ending(word)
    if word in _BEFORE_E or possessive == "e":
        return ""
    if word in _BEFORE_EN or possessive:
        return "n"
    if word in _ARTICLES:  # "der" is the masculine's nominative, and the feminine's dative or genitive
        is_governed = _case(before[1:], language, verbs=False) != NOMINATIVE and before[1].lower() != "bis"
        return "n" if gender == FEMININE or is_governed else ""
    adjective = re.search("(?<=..e)[nrs]?$", before[0])
    if adjective and before[0].islower() and is_determiner(before[1]):  # "des späten 15. Jahrhunderts"
        return adjective[0]
    if word == "ab":  # the dative is also right, but seldom said
        return in_gender(_STRONG_ENDINGS[ACCUSATIVE], gender)
    return in_gender(_STRONG_ENDINGS[_case(before, language, verbs=False)], gender)


def _possessive_ending(word: str) -> str | None:
    for stem in _POSSESSIVES:
        if word.startswith(stem) and word[len(stem) :] in ("", "e", "em", "en", "er", "es"):
            return word[len(stem) :]
    return None


def _case(before: list[str], language: Language, verbs: bool = True) -> int:
    words = [word.lower() for word in before if word.lower() not in language.skipped_words]
    for case, prepositions in _PREPOSITIONS.items():
        if words[0] in prepositions:
            return case
    return ACCUSATIVE if verbs and _TAKES_AN_OBJECT.intersection(words[:2]) else NOMINATIVE
