"""Chooses a homograph's reading by logistic regression, from its neighbours, the context model and the rules' verdict.

A word's first reading scores 0. Each other reading sums the weights of its own table and of the tables that it shares
with like readings, so a verb that training never saw is still told from its noun. tools/train_homographs.py makes them.
"""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

from corevoice.text.g2p.english.context_model import EDGE, Token, Tokens, class_scores
from corevoice.text.g2p.english.weights import read_tables
from corevoice.text.g2p.english.word_classes import likeliest_tag, word_class

Features = dict[str, float]  # a name is a kind, or "kind=what"
Tables = Mapping[str, Mapping[str, float]]

_TOPIC_REACH = 15  # tokens on each side
_TOPIC_TAGS = frozenset(["noun", "plural", "adjective", "base", "third", "past", "participle", "gerund"])
_SURE = 9.0  # log odds beyond this say no more
_STRONG_CUES = 5.0  # and nor do cues
_LIKELY = 1.5  # the highest cost of a tag that counts towards a neighbour's class
_SHORT = 10  # words
_CONVERSATIONAL = frozenset(["i", "me", "my", "you", "your", "we", "our", "please", "?", "!"])
_OPENERS = frozenset([EDGE, "“", ":", "?", "!"])
_CONTRASTS = {
    "verb": ("base", "third", "past", "participle"),
    "past": ("past", "participle"),
    "adjective": ("adjective",),
}


class Case(NamedTuple):
    """One use of a homograph."""

    tokens: Tokens
    place: int  # in `tokens.padded`
    text: str  # as written
    labels: tuple[str, ...]  # of its readings
    verdict: str  # the label that the rules chose
    cues: Mapping[str, float]  # by label, the weight of the cues from senses.txt


def chosen_label(case: Case, tables: Tables | None = None) -> str:
    tables = tables or _tables()
    context = context_features(case)
    scores = {case.labels[0]: 0.0}
    for label in case.labels[1:]:
        features = context | rule_features(case, label)
        scores[label] = 0.0
        for name in table_names(case.text.lower(), label):
            weights = tables.get(name, {})
            scores[label] += sum([weights[feature] * features[feature] for feature in features.keys() & weights.keys()])
    return max(scores, key=scores.__getitem__)


def table_names(word: str, label: str) -> tuple[str, ...]:
    """The reading's own table, then those that it shares."""
    if label != "verb":
        return f"{word} {label}", "sense"
    tags = word_class(word).costs
    rival = "plural" if "third" in tags else "adjective" if "adjective" in tags else "noun"
    return f"{word} {label}", "verb", f"verb or {rival}"


def context_features(case: Case) -> Features:
    padded, place = case.tokens.padded, case.place
    left, own, right = padded[place - 1 : place + 2]
    shape = _shape(case.text, left, case.tokens.capitals_tell)
    names = [
        "bias",
        f"register={_register(case.tokens)}",
        f"shape={shape}",
        f"shapes={left.capital:d} {shape} {right.capital:d}",
        f"tag={own.tag}",
        f"word={left.text} _",
        f"word=_ {right.text}",
        f"class={_class_name(left)} _",
        f"class=_ {_class_name(right)}",
    ]
    if "verb" not in case.labels:
        names += _topic(padded, place)
    return dict.fromkeys(names, 1.0) | _gap_odds(padded, place)


def rule_features(case: Case, label: str) -> Features:
    agrees = "yes" if case.verdict == label else "no"
    lead = case.cues.get(label, 0) - max([weight for other, weight in case.cues.items() if other != label], default=0)
    return {
        f"rules={agrees}": 1,
        f"rules={agrees} {_register(case.tokens)}": 1,
        f"rules={agrees} {'cued' if lead else 'parsed'}": 1,
        "cues": max(-_STRONG_CUES, min(_STRONG_CUES, lead)),
    }


def _shape(text: str, left: Token, capitals_tell: bool) -> str:
    if text.islower():
        return "lower"
    if not capitals_tell or text.isupper():
        return "heading"
    return "first" if left.text in _OPENERS else "capital"


def _register(tokens: Tokens) -> str:
    """The rules were written for speech, and deserve more trust there."""
    is_speech = len(tokens.places) <= _SHORT or not _CONVERSATIONAL.isdisjoint([token.text for token in tokens.padded])
    return "speech" if is_speech else "prose"


def _class_name(token: Token) -> str:
    return _likely_tags(token.text) if token.text[0].isalpha() else token.text


@functools.lru_cache(maxsize=8192)
def _likely_tags(word: str) -> str:
    return "/".join(sorted(tag for tag, cost in word_class(word).costs.items() if cost <= _LIKELY and tag != "present"))


def _topic(padded: list[Token], place: int) -> list[str]:
    others = padded[max(0, place - _TOPIC_REACH) : place] + padded[place + 1 : place + 1 + _TOPIC_REACH]
    words = [token.text for token in others if token.text.isalpha()]
    return [f"near={word.removesuffix('s')}" for word in words if likeliest_tag(word) in _TOPIC_TAGS]


def _gap_odds(padded: list[Token], place: int) -> Features:
    """Among the parts of speech that the word can have, the context model's log odds for each of _CONTRASTS."""
    possible = word_class(padded[place].text).costs
    chances = {name: math.exp(score) for name, score in class_scores(padded, place).items() if name in possible}
    features = {}
    for contrast, members in _CONTRASTS.items():
        inside = sum([chances[name] for name in chances if name in members])
        outside = sum([chances[name] for name in chances if name not in members])
        if inside and outside:
            features[f"odds={contrast}"] = max(-_SURE, min(_SURE, math.log(inside / outside)))
    return features


@functools.cache
def _tables() -> Tables:
    return read_tables("classifier.json.gz")
