"""The words for a target, such as "all the lights in the kitchen", and the entities that they fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from corevoice.assistant.commands.context import Context
from corevoice.assistant.commands.names import KINDS, Names, stem, stems
from corevoice.assistant.commands.numbers import Texts
from corevoice.assistant.commands.vocabulary import DETERMINERS
from corevoice.assistant.commands.words import Words, find, fits, leading, texts
from corevoice.assistant.home import Entity
from corevoice.text.words import word_set

_EVERYWHERE = (
    "([in | of | around | throughout] [the | my | our] [whole | entire] (house | home | flat | apartment) "
    "| everywhere | in (every room | all [the] rooms))"
)
_HERE = "([in] here | in (this | the) room | this room)"
_ALL = "(all [of] | every [single] | both [of] | any [of] | each)"
_PREPOSITIONS = word_set("in on at inside of out")
MUSIC = word_set("music song track playback audio sound podcast tune album playlist media")


@dataclass(frozen=True)
class Phrase:
    name: Texts  # the stems of all its words that name something
    nouns: Texts  # those of them that are not a place
    areas: frozenset[str] | None = None
    every: bool = False
    plural: bool = False
    pronoun: bool = False


def read_phrases(words: Words, context: Context, shared: bool = True) -> list[Phrase] | None:
    """One for each member of a list such as "the kitchen, hall and porch lights"."""
    whole = _phrase(words, context)
    if (whole and whole.name in context.names.entities) or "and" not in texts(words):
        return [whole] if whole else None
    parts: list[Words] = [()]
    for word in words:
        if parts[-1] and (word.text == "and" or (word.after_pause and word.text not in _PREPOSITIONS)):
            parts.append(())
        if word.text != "and":
            parts[-1] += (word,)
    phrases = [phrase for part in parts if part and (phrase := _phrase(part, context))]
    if len(phrases) < len(parts):
        return None
    if shared and len(phrases) > 1:
        first, last = phrases[0], phrases[-1]
        phrases = [_completed(phrase, last if last.nouns else first, context.names) for phrase in phrases]
        if last.areas and last.nouns and find("in", parts[-1]):  # "the lights and the fan in the bedroom"
            phrases = [_placed(phrase, last.areas, context) for phrase in phrases]
    return phrases


def _completed(phrase: Phrase, model: Phrase, names: Names) -> Phrase:
    """Gives "the kitchen" of "the kitchen and hall lights" its noun."""
    if not model.nouns or phrase.pronoun or phrase.name in names.entities or names.heads.intersection(phrase.nouns):
        return phrase
    head = model.nouns[-1:]
    return replace(phrase, name=phrase.name + head, nouns=phrase.nouns + head, plural=model.plural and not phrase.nouns)


def _placed(phrase: Phrase, areas: frozenset[str], context: Context) -> Phrase:
    moved = replace(phrase, areas=areas, name=())
    return moved if phrase.areas is None and not phrase.every and entities_fitting(moved, context) else phrase


def _phrase(words: Words, context: Context) -> Phrase | None:
    names = context.names
    if fits("[all of | both of] (it | that | this | them | those | these) [all | both | one]", words):
        return Phrase((), (), pronoun=True)
    if leading("it (in | here | upstairs | downstairs)", words):  # "make it warmer in the study"
        words = words[1:]
    if leading("the (one | ones) (in | on | upstairs | downstairs)", words):
        words = words[2:]
    plain = stems(tuple(word.text for word in words if word.text not in DETERMINERS))
    areas: frozenset[str] | None = None
    every = False
    if plain not in names.entities:
        if count := leading(_ALL, words):
            words, every = words[count:], True
        elif words and words[-1].text == "all":
            words, every = words[:-1], True
        if span := find(_EVERYWHERE, words):
            words, every = words[: span[0]] + words[span[1] :], True
        elif span := find(_HERE, words):
            if context.area is None:
                return None
            words, areas = words[: span[0]] + words[span[1] :], frozenset([context.area])
        if words and (words[-1].text in _PREPOSITIONS or words[-1].text in DETERMINERS):
            return None  # cut short
        if any(word.text in DETERMINERS and before.text not in _PREPOSITIONS for before, word in pairwise(words)):
            return None
        if len(words) > 1 and words[-1].text in ("one", "ones"):
            words = words[:-1]
        words = tuple(word for word in words if word.text not in _PREPOSITIONS)
    said = tuple(word.text for word in words if word.text not in DETERMINERS)
    name = stems(said)
    if not all(word in names.known or word in MUSIC for word in name):
        return None
    nouns, place = _without_place(name, names)
    if place is not None:
        nouns, wider = _without_place(nouns, names) if nouns not in names.entities else (nouns, None)
        areas = frozenset(place & (place if wider is None else wider) & (areas or place))
    plural = any(word.endswith("s") and stem(word) != word and stem(word) in nouns[-1:] for word in said)
    return Phrase(name, nouns, areas, every, plural)


def _without_place(name: Texts, names: Names) -> tuple[Texts, set[str] | None]:
    for length in range(min(len(name), names.longest), 0, -1):
        for start in (len(name) - length, 0):
            if (areas := names.places.get(name[start : start + length])) is not None:
                return name[:start] + name[start + length :], areas
    return name, None


def entities_fitting(phrase: Phrase, context: Context) -> list[Entity]:
    """Every exposed entity that the words fit."""
    names, exposed = context.names, context.home.exposed

    def having(words: Texts) -> set[str]:
        found = set.intersection(*(names.by_word.get(word, set()) for word in words)) if words else set(exposed)
        if words[-1:] == ("light",):  # a lamp on a plug is a light, and the "light level" sensor is not
            plugged = {one for one in names.by_word.get("lamp", ()) if one.startswith("switch.")}
            found |= plugged & having(words[:-1]) if plugged else set()
            return {one for one in found if one.startswith(("light.", "switch."))}
        return found

    def there(ids: Iterable[str]) -> set[str]:
        return {one for one in ids if phrase.areas is None or exposed[one].area in phrase.areas}

    kind = len(phrase.nouns) == 1 and (phrase.nouns[0] in KINDS or phrase.nouns == ("lamp",))
    group = kind and (phrase.plural or phrase.every or phrase.name == ("light",))
    found = names.entities.get(phrase.name, set())
    if phrase.name == phrase.nouns:
        found = there(found)
    if not found and not group and phrase.name in names.hidden:
        return []
    if group:
        found = found | there(having(phrase.nouns))
    found = found or there(names.entities.get(phrase.nouns, ())) or there(having(phrase.nouns))
    if not found and phrase.name and phrase.name != phrase.nouns:  # named after a place, but not put in one
        found = {one for one in having(phrase.name) if exposed[one].area is None}
    return [exposed[one] for one in sorted(found)]
