"""Chooses among the pronunciations of words such as "record", "read" and "bass".

Rules give a verdict from cue words, tense and the parse. For the commonest homographs, a classifier has the last word.
"""

import functools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corevoice.text.g2p.english import endings, lexicon, tagger
from corevoice.text.g2p.english.grammar import VERB_FORMS
from corevoice.text.g2p.english.lexicon import USUAL, Entry
from corevoice.text.g2p.english.lookup import pronunciations
from corevoice.text.words import Word

if TYPE_CHECKING:
    from corevoice.text.g2p.english.classifier import Case
    from corevoice.text.g2p.english.context_model import Tokens

_REACH = 15  # words on each side in which a "near" cue, or a sign of the tense, counts
_LONGEST_PHRASE = 3
# The weights of cues. One that is further off weighs about 1.
_TOUCHING = 3.0  # a neighbour that is named
_GENERAL = 2.0  # a kind of neighbour
_PARTS_OF_SPEECH = {"noun": ("noun", "plural", "name"), "adjective": ("adjective",), "verb": VERB_FORMS}

_STOPS = frozenset(".!?")
_ALIKE_IN_THE_PAST = ("read", "reread", "misread", "proofread")
_PAST_TIMES = frozenset(["yesterday", "ago", "last", "earlier", "once", "already", "recently", "just", "somewhere"])
_HABITS = frozenset(["every", "each", "usually", "always", "often", "sometimes", "rarely", "seldom", "daily", "now"])
_HABITS |= {"normally", "generally", "mostly", "nowadays", "whenever", "if", "regularly", "typically", "tomorrow"}
_DEFINITE = frozenset(["the", "my", "your", "his", "her", "our", "their", "both"])
_PAST_AUXILIARIES = frozenset(["did", "didn't", "couldn't"])
_BECOMING = frozenset(["get", "gets", "got", "gotten", "getting", "grow", "grew", "grown", "become", "became"])
# The labels that suit each tag, best first.
_LABELS = {
    **dict.fromkeys(["noun", "plural", "name"], ("noun",)),
    **dict.fromkeys(VERB_FORMS, ("verb",)),
    **dict.fromkeys(["past", "participle"], ("past", "verb")),
    "adjective": ("adjective",),
    "adverb": ("adverb",),
}
_PARSED = {"habit"}.union(*_LABELS.values())
_ONLY_STRESS = {USUAL, "final", "determiner"}


@dataclass
class _Sense:
    label: str
    tags: set[str]  # empty for any
    needs_capital: bool
    cues: dict[str, set[str]] = field(default_factory=lambda: {"before:": set(), "after:": set(), "near:": set()})


@dataclass
class _Sentence:
    words: list[Word]
    texts: list[str]
    lower: list[str]
    tags: list[str]

    @functools.cached_property
    def tokens(self) -> "Tokens":
        from corevoice.text.g2p.english.context_model import tokenise

        return tokenise(self.words, self.texts, self.tags)

    def tag(self, index: int) -> str:
        return self.tags[index] if 0 <= index < len(self.tags) else ""

    def around(self, index: int) -> list[int]:
        """The other words within reach, short of any full stop."""
        first = last = index
        while first > max(0, index - _REACH) and _STOPS.isdisjoint(self.words[first - 1].after):
            first -= 1
        while last < min(len(self.words) - 1, index + _REACH) and _STOPS.isdisjoint(self.words[last].after):
            last += 1
        return [other for other in range(first, last + 1) if other != index]


def chosen_pronunciations(words: list[Word], texts: list[str], british: bool) -> dict[int, str]:
    """By index, the pronunciation of each word that has several. `texts` are the words' normalised spellings."""
    varying: dict[int, Entry] = {}
    for index, word in enumerate(words):
        found = readings(texts[index], british) if word.text and not word.phonemes and not word.spelled else None
        if found and len(found) > 1 and not found.keys() <= _ONLY_STRESS:
            varying[index] = found
    if not varying:
        return {}
    lower = [text.lower() for text in texts]
    needs_parse = any(_needs_parse(lower[index], found) for index, found in varying.items())
    sentence = _Sentence(words, texts, lower, tagger.tags(words, texts) if needs_parse else [""] * len(words))
    return {index: found.get(_label(sentence, index, found), found[USUAL]) for index, found in varying.items()}


@functools.lru_cache(maxsize=8192)
def readings(text: str, british: bool) -> Entry | None:
    """The lexicon's entry, with the rarer readings from readings.txt."""
    added = _added_readings(british).get(text.lower())
    if added is None:
        return pronunciations(text, british)
    return {**(pronunciations(text.lower(), british) or {}), **added}  # the capital of "Job" may only start a sentence


@functools.cache
def classified_labels() -> dict[str, tuple[str, ...]]:
    """The words that the classifier reads, and the labels that it chooses among."""
    labels: dict[str, tuple[str, ...]] = {}
    for heading, words in lexicon.data_sections("homographs.txt"):
        labels |= dict.fromkeys(words, tuple(USUAL if label == "usual" else label for label in heading))
    return labels


def classifier_case(words: list[Word], texts: list[str], index: int) -> "Case":
    """What the classifier is told about one word, for training it."""
    sentence = _Sentence(words, texts, [text.lower() for text in texts], tagger.tags(words, texts))
    return _case(sentence, index)


@functools.cache
def _added_readings(british: bool) -> dict[str, dict[str, str]]:
    added: dict[str, dict[str, str]] = {}
    for (word, label), (us, gb) in lexicon.data_sections("readings.txt"):
        added.setdefault(word, {})[label] = gb if british else us
    return added


def _needs_parse(word: str, found: Entry) -> bool:
    if word in classified_labels() or not _PARSED.isdisjoint(found):
        return True
    return any(sense.tags for sense in _senses().get(word, ()))


def _label(sentence: _Sentence, index: int, found: Entry) -> str:
    word = sentence.lower[index]
    if word in ("used", "use") and _is_habit(sentence, index):
        return "habit"
    if word not in classified_labels():
        return _verdict(sentence, index, found, _cue_weights(sentence, index))
    from corevoice.text.g2p.english import classifier  # it needs NumPy, which text normalisation does without

    return classifier.chosen_label(_case(sentence, index))


def _case(sentence: _Sentence, index: int) -> "Case":
    from corevoice.text.g2p.english.classifier import Case

    word = sentence.lower[index]
    labels, found = classified_labels()[word], readings(word, False) or {}
    # The rules have several labels for one sound, such as "verb" and "rip" for "tear". The classifier has one.
    by_sound = {found.get(label, found[USUAL]): label for label in labels}
    cues = _cue_weights(sentence, index)
    merged: defaultdict[str, float] = defaultdict(float)
    for label, weight in cues.items():
        merged[by_sound[found.get(label, found[USUAL])]] += weight
    verdict = by_sound.get(found[_verdict(sentence, index, found, cues)], labels[0])
    return Case(sentence.tokens, sentence.tokens.places[index], sentence.texts[index], labels, verdict, merged)


def _verdict(sentence: _Sentence, index: int, found: Entry, cues: dict[str, float]) -> str:
    """The rules' choice: by the strongest cues, or else by tense, or else by part of speech."""
    word, tag = sentence.lower[index], sentence.tags[index]
    labels: tuple[str, ...]
    if any(cues.values()):
        labels = (max(cues, key=cues.__getitem__),)
    elif word in _ALIKE_IN_THE_PAST and tag in VERB_FORMS:
        labels = ("past",) if _is_past(sentence, index) else ()
    else:
        labels = _LABELS.get(tag, ())
    return next((label for label in labels if label in found), USUAL)


def _cue_weights(sentence: _Sentence, index: int) -> dict[str, float]:
    """For the label of each sense that could apply, the weight of its cues around the word."""
    words, lower, tags = sentence.words, sentence.lower, sentence.tags
    senses = [
        sense
        for sense in _senses().get(lower[index], ())
        if (not sense.tags or tags[index] in sense.tags) and (not sense.needs_capital or words[index].text.istitle())
    ]
    if not senses:
        return {}
    weights = {
        "before:": _touching(words, lower, tags, index, -1),
        "after:": _touching(words, lower, tags, index, 1),
        "near:": _near(lower, index),
    }
    scores: defaultdict[str, float] = defaultdict(float)
    for sense in senses:
        for kind, present in weights.items():
            scores[sense.label] += sum(weight for cue, weight in present.items() if cue in sense.cues[kind])
    return scores


def _touching(words: list[Word], lower: list[str], tags: list[str], index: int, step: int) -> dict[str, float]:
    """The cues that stand on one side of the word within its phrase, as senses.txt writes them, and their weights."""
    run: list[str] = []
    cues: dict[str, float] = {}
    for other in range(index + step, index + step * (_LONGEST_PHRASE + 1), step):
        if not 0 <= other < len(words) or words[min(other, other - step)].after:
            break
        for form in _forms(lower[other]):
            phrase = [*run, form][::step]  # in the order of the text
            cues["_".join(phrase)] = _TOUCHING + len(run)
        run.append(lower[other])
    general = ("*", f"<{tags[index + step]}>") if run else (".",)
    return cues | dict.fromkeys(general, _GENERAL)


def _near(lower: list[str], index: int) -> dict[str, float]:
    cues: dict[str, float] = {}
    for other in range(max(0, index - _REACH), min(len(lower), index + _REACH + 1)):
        if other == index:
            continue
        for form in _forms(lower[other]):
            cues[form] = max(cues.get(form, 0), 1 + 0.4 / abs(other - index))  # the nearer cue breaks a tie
    return cues


@functools.lru_cache(maxsize=4096)
def _forms(word: str) -> tuple[str, ...]:
    return (word, *(stem for stem, _ in endings.stems(word)))


@functools.cache
def _senses() -> dict[str, list[_Sense]]:
    senses: dict[str, list[_Sense]] = {}
    for (spellings, label, *conditions), body in lexicon.data_sections("senses.txt"):
        tags: set[str] = set()
        for condition in conditions:
            if condition != "capital":
                tags.update(_PARTS_OF_SPEECH[condition])
        sense = _Sense(USUAL if label == "usual" else label, tags, "capital" in conditions)
        for item in body:
            if item in sense.cues:
                cues = sense.cues[item]
            else:
                cues.add(item)
        for spelling in spellings.split("/"):
            senses.setdefault(spelling, []).append(sense)
    return senses


def _is_past(sentence: _Sentence, index: int) -> bool:
    """For a verb whose past is spelled like its present. After "I", "you" or a plural only the context tells."""
    tag, others = sentence.tags[index], sentence.around(index)
    previous = index - 2 if sentence.tag(index - 1) == "adverb" else index - 1
    if previous >= 0 and (sentence.tags[previous] == "and" or sentence.words[previous].after == ","):
        verbs = [sentence.tags[other] for other in others if other < index and sentence.tags[other] in VERB_FORMS]
        verbs = [verb for verb in verbs if verb != "gerund"]
        if sentence.tags[previous] == "and" and verbs:
            return verbs[-1] in ("past", "participle")
    if tag != "present":
        return tag in ("past", "participle")
    is_definite = not _DEFINITE.isdisjoint(sentence.lower[max(0, index - 4) : index])
    evidence = -1.0 if sentence.tag(previous) == "plural" and not is_definite else 0.0
    for other in others:
        word, other_tag = sentence.lower[other], sentence.tags[other]
        if word in _PAST_TIMES:
            evidence += 2
        if word in _HABITS:
            evidence -= 1.5
        if other_tag == "past" or word in _PAST_AUXILIARIES:
            evidence += 2
        elif other_tag in ("present", "third", "base", "modal"):
            evidence -= 1
    # With nothing else to go by, "I read the book" is an event and "I read books" a habit.
    is_particular = sentence.tag(index + 1) in ("determiner", "article", "object", "name", "subordinator")
    if sentence.lower[index + 1 : index + 3] == ["a", "lot"]:
        is_particular = False
    elif sentence.lower[index + 1 : index + 2] == ["about"]:
        is_particular = True
    evidence += 0.5 if is_particular else -0.5
    return evidence > 0


def _is_habit(sentence: _Sentence, index: int) -> bool:
    """True of "we used to swim" and "I am used to it", but not of "it is used to cut wood"."""
    if sentence.lower[index + 1 : index + 2] != ["to"] or sentence.words[index].after:
        return False
    if sentence.lower[index] == "use":
        return not {"did", "didn't"}.isdisjoint(sentence.lower[max(0, index - 3) : index])
    following = index + 3 if sentence.tag(index + 2) == "adverb" else index + 2
    if sentence.tag(following) != "base" or (index and sentence.lower[index - 1] in _BECOMING):
        return True
    # In "the key he used to open it" the object has gone before.
    has_object = sentence.tag(index - 1) in ("he", "they") and sentence.tag(index - 2) in ("noun", "plural")
    return sentence.tags[index] == "past" and not (
        has_object and not sentence.words[index - 2].after and sentence.tag(following + 1) in ("determiner", "object")
    )
