"""The gender that a number takes from the words around it."""

from corevoice.text.normalize.context import is_word
from corevoice.text.normalize.language import FEMININE, MASCULINE, NEUTER, Language


def noun_gender(noun: str, language: Language) -> str:
    """By the listed word, or else by the longest listed ending. Of several words, the first decides."""
    word = noun.lower().partition(" ")[0]
    singulars = [word.removesuffix(ending) for ending in sorted(language.plural_endings, key=len)]
    forms = [word, *singulars]
    keys = list(forms)
    for start in range(len(word)):
        keys += [f"-{form[start:]}" for form in forms]
    for key in keys:
        for gender, listed in (
            (FEMININE, language.feminine),
            (MASCULINE, language.masculine),
            (NEUTER, language.neuter),
        ):
            if key in listed:
                return gender
    return MASCULINE


def name_gender(name: str, language: Language) -> str:
    name = name.lower()
    return FEMININE if name in language.queens or name.endswith("a") else MASCULINE


def article_gender(word: str, language: Language) -> str:
    if word.lower() in language.feminine_articles:
        return FEMININE
    return MASCULINE if word.lower() in language.masculine_articles else ""


def following_noun(after: list[str], language: Language) -> str:
    """The noun or adjective that a number belongs to, past "thousand" and the end of a range. Empty if it has none."""
    if after[0] in (language.to, language.and_, language.sign("or")) and after[1].isdigit():
        after = after[2:]
    skipped = ""
    for word in after:
        if word.lower() in language.skipped_words:
            skipped = word
        elif not is_word(word) or word.lower() in language.function_words or word.lower() in language.months:
            break
        elif language.code != "de" or word[0].isupper():  # German adjectives show the case, not the gender
            return word
        elif not word.endswith(("e", "en", "er", "es", "em")):
            break
    return "" if language.code == "de" else skipped


def counted_gender(value: int, before: list[str], after: list[str], language: Language) -> str:
    """The gender of a whole number in a sentence. Empty where it counts nothing, as in "page 21"."""
    article, noun = article_gender(before[0], language), following_noun(after, language)
    if value == 1 and before[0].lower() in language.labels:
        return ""
    is_plural = noun.lower().endswith(tuple(language.plural_endings)) or noun in language.skipped_words
    if not noun or (value > 1 and not is_plural):
        return FEMININE if article == FEMININE else ""
    return article or noun_gender(noun, language)
