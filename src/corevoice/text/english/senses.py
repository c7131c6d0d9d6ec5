"""Senses that the part of speech cannot settle, chosen by the cues in senses.txt."""

import functools
from dataclasses import dataclass, field

from corevoice.text.english import endings, lexicon
from corevoice.text.english.grammar import VERB_FORMS
from corevoice.text.english.lexicon import USUAL
from corevoice.text.words import Word

_REACH = 15  # words on each side in which a "near" cue counts
_LONGEST_PHRASE = 3
_ADJACENT = 3.0  # a neighbour outweighs two cues further off
_PARTS_OF_SPEECH = {"noun": ("noun", "plural", "name"), "adjective": ("adjective",), "verb": VERB_FORMS}


@dataclass
class _Sense:
    label: str
    tags: set[str]  # empty for any
    needs_capital: bool
    cues: dict[str, set[str]] = field(default_factory=lambda: {"before:": set(), "after:": set(), "near:": set()})


def cued_label(words: list[Word], lower: list[str], index: int, tag: str) -> str | None:
    """The label of the sense with the strongest cues around the word, if there is any."""
    if not (senses := _senses().get(lower[index])):
        return None
    before, after = _phrases_beside(words, lower, index, -1), _phrases_beside(words, lower, index, 1)
    near: dict[str, float] = {}
    for other in range(max(0, index - _REACH), min(len(words), index + _REACH + 1)):
        for form in _forms(lower[other]) if other != index else ():
            near[form] = max(near.get(form, 0), 1 + 0.4 / abs(other - index))
    scores: dict[str, float] = {}
    for sense in senses:
        if (not sense.tags or tag in sense.tags) and (not sense.needs_capital or words[index].text.istitle()):
            adjacent = (before & sense.cues["before:"]) | (after & sense.cues["after:"])
            score = sum(_ADJACENT + cue.count("_") if cue != "*" else 2 for cue in adjacent)
            scores[sense.label] = (
                scores.get(sense.label, 0.0) + score + sum(near[cue] for cue in near.keys() & sense.cues["near:"])
            )
    best = max(scores, key=scores.__getitem__, default=USUAL)
    return best if scores.get(best) else None


def _phrases_beside(words: list[Word], lower: list[str], index: int, step: int) -> set[str]:
    """The runs of words that touch this one on one side, within its phrase, as senses.txt writes them."""
    run: list[str] = []
    phrases = set()
    for other in range(index + step, index + step * (_LONGEST_PHRASE + 1), step):
        if not 0 <= other < len(words) or words[min(other, other - step)].after:
            break
        phrases |= {"_".join([*run, form][::step]) for form in _forms(lower[other])}
        run.append(lower[other])
    return phrases | {"*" if run else "."}


@functools.lru_cache(maxsize=4096)
def _forms(word: str) -> tuple[str, ...]:
    return (word, *(stem for stem, _ in endings.stems(word)))


@functools.cache
def _senses() -> dict[str, list[_Sense]]:
    senses: dict[str, list[_Sense]] = {}
    for (spellings, label, *conditions), body in lexicon.data_sections("senses.txt"):
        tags = {tag for condition in conditions if condition != "capital" for tag in _PARTS_OF_SPEECH[condition]}
        sense = _Sense(USUAL if label == "usual" else label, tags, "capital" in conditions)
        for item in body:
            if item in sense.cues:
                cues = sense.cues[item]
            else:
                cues.add(item)
        for spelling in spellings.split("/"):
            senses.setdefault(spelling, []).append(sense)
    return senses
