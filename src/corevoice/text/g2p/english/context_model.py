"""Which part of speech fits a gap in a sentence, by a small recurrent network that never sees the word itself.

An update-gate RNN reads the tokens on each side, towards the gap. Two dense layers turn the two last states into
log probabilities. tools/train_context_model.py makes the weights.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corevoice.text.g2p.english.weights import read_arrays
from corevoice.text.words import Word

CLASSES = ("noun", "plural", "adjective", "base", "third", "past", "participle", "gerund", "adverb")
REACH = 8  # tokens on each side
EDGE = "."  # a full stop, and all that lies beyond the sentence: commands are often written without one
# A word with no vector takes that of the first of these that it ends with.
SUFFIXES = ("ing", "ed", "ly", "tion", "ous", "ive", "al", "ic", "ize", "ate", "ity", "er", "ss", "s", "")

_CONTRACTION = re.compile(r"(.+?)(n't|'s|'re|'m|'ve|'ll|'d|')")


class Token(NamedTuple):
    text: str  # a word in lower case, a clitic or a mark
    tag: str  # the grammar's for a word, if the sentence was parsed; otherwise the text
    capital: bool = False  # it has a capital that its place does not explain


class Tokens(NamedTuple):
    """A sentence, with REACH edges before and after it."""

    padded: list[Token]
    places: list[int]  # of each word in `padded`
    capitals_tell: bool  # they do not in a heading


@dataclass(frozen=True)
class _Network:
    """Both sides run as one RNN, since a call into NumPy costs more than its arithmetic here."""

    vocabulary: dict[str, int]
    vectors: NDArray[np.int8]  # (vocabulary, width)
    inputs: NDArray[np.float32]  # (2 * width, 4 * state): both gates, then both candidate states
    biases: NDArray[np.float32]  # (4, 4 * state), for 2 * (a capital on the left) + (a capital on the right)
    recurrent: NDArray[np.float32]  # (2 * state, 4 * state)
    hidden: NDArray[np.float32]  # (2 * state, units)
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]  # (units, classes)
    output_bias: NDArray[np.float32]


def tokenise(words: list[Word], texts: list[str], tags: list[str]) -> Tokens:
    capitals_tell = any(text.islower() for text in texts)
    edges = [Token(EDGE, EDGE)] * REACH
    padded, places = edges.copy(), []
    for index, (word, text) in enumerate(zip(words, texts, strict=True)):
        for mark in word.before:
            padded.append(Token(mark, mark))
        places.append(len(padded))
        lower = text.lower()
        capital = capitals_tell and index > 0 and text[:1].isupper()
        contraction = _CONTRACTION.fullmatch(lower) if "'" in lower else None
        if word.spelled:
            if not (index and words[index - 1].spelled):
                padded.append(Token("*", "name", capitals_tell))  # one unknown word for a run of letters
        elif contraction:
            padded += [Token(contraction[1], tags[index], capital), Token(contraction[2], contraction[2])]
        elif text:
            padded.append(Token(lower, tags[index], capital))
        for mark in word.after or ("-" if word.joined and not word.spelled else ""):
            padded.append(Token(mark, mark))
    return Tokens(padded + edges, places, capitals_tell)


def token_id(text: str, vocabulary: Mapping[str, int]) -> int:
    if text in vocabulary:
        return vocabulary[text]
    last_part = text.rpartition("-")[2]
    if last_part in vocabulary:
        return vocabulary[last_part]
    return vocabulary["*" + next(suffix for suffix in SUFFIXES if text.endswith(suffix))]


def class_scores(padded: list[Token], place: int) -> dict[str, float]:
    """For each of CLASSES, its log probability at `place`, give or take one constant."""
    network = _network()
    ids, capitals = [], []
    for distance in range(REACH, 0, -1):
        left, right = padded[place - distance], padded[place + distance]
        ids += [token_id(left.text, network.vocabulary), token_id(right.text, network.vocabulary)]
        capitals.append(2 * left.capital + right.capital)
    vectors = network.vectors.take(ids, axis=0).astype(np.float32).reshape(REACH, -1)
    size = len(network.recurrent)
    state = np.zeros(size, np.float32)
    for step in vectors.dot(network.inputs) + network.biases.take(capitals, axis=0):
        squashed = np.tanh(step + state.dot(network.recurrent))
        change = (squashed[size:] - state) * 0.5
        state += change + squashed[:size] * change  # the gate is (1 + tanh) / 2
    hidden = np.maximum(state.dot(network.hidden) + network.hidden_bias, 0)
    return dict(zip(CLASSES, (hidden @ network.output + network.output_bias).tolist(), strict=True))


@functools.cache
def _network() -> _Network:
    arrays = read_arrays("context_model.npz")
    vocabulary = {text: index for index, text in enumerate(arrays.pop("vocabulary").tobytes().decode().split())}
    vectors = arrays.pop("vectors")
    dense = {name: array.astype(np.float32) for name, array in arrays.items()}
    dense["inputs"], dense["recurrent"] = _both_sides(dense["inputs"]), _both_sides(dense["recurrent"])
    left_biases, right_biases = np.split(_both_sides(dense["biases"]), 2)
    dense["biases"] = (left_biases[:, None] + right_biases).reshape(4, -1)
    return _Network(vocabulary, vectors, **dense)


def _both_sides(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """From (side, rows, 2 * state) to the block matrix (2 * rows, 4 * state)."""
    sides, rows, columns = weights.shape
    blocks = np.zeros((sides, rows, 2, sides, columns // 2), np.float32)
    for side in range(sides):
        blocks[side, :, :, side] = weights[side].reshape(rows, 2, -1)
    return blocks.reshape(sides * rows, -1)
