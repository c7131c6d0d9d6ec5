"""Trains and scores the English homograph classifier.

FOLDER holds wordids.tsv of Google's Wikipedia homograph data, and train.tsv, which joins its train files. A tenth of
the sentences, chosen by their CRC, is never trained on. Training needs scikit-learn.

    python tools/train_homographs.py cross-validate FOLDER    # within the nine tenths: choose settings by this
    python tools/train_homographs.py train FOLDER             # writes the weights
    python tools/train_homographs.py score FOLDER             # the tenth, through Kokoro's and Piper's front ends
"""

import argparse
import csv
import gzip
import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.g2p.english import classifier, heteronyms, ipa_to_misaki, weights
from corevoice.text.g2p.english.lexicon import USUAL
from corevoice.text.g2p.english.pronunciation import normalised_spellings
from corevoice.text.normalize.english import normalised_words
from corevoice.text.words import Word

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import heteronym_cases

HELD_OUT, FOLDS = 0, range(1, 10)  # the tenths
INVERSE_PENALTY = 3.0
SPEECH_WEIGHT = 3.0  # of one of our own sentences, beside one of Wikipedia's
SMALLEST_WEIGHT = 0.01  # smaller ones are dropped, and the rest are rounded to it
# A feature is scaled before the L2 penalty, so a larger scale lets it weigh more. The columns are for the table of one
# verb, of all verbs, of the verbs with one kind of rival, of one sense, and of all senses.
SCALES = {
    "bias": (1.6, 1.0, 0.5, 1.6, 1.0),
    "register": (0.5, 0.3, 0.0, 0.5, 0.0),
    "shape": (0.7, 0.5, 0.2, 2.0, 0.0),
    "shapes": (0.5, 0.5, 0.2, 1.0, 0.0),
    "tag": (0.3, 0.3, 0.1, 0.7, 0.0),
    "word": (0.8, 0.25, 0.1, 1.0, 0.0),
    "class": (0.4, 0.3, 0.2, 0.7, 0.0),
    "near": (0.0, 0.0, 0.0, 0.35, 0.0),
    "odds": (0.2, 0.5, 0.2, 0.5, 0.0),
    "rules": (0.2, 0.2, 0.0, 0.2, 0.5),
    "cues": (0.2, 0.5, 0.0, 0.2, 0.5),
}

# The data's readings that are senses and not parts of speech, and our labels for them.
SENSES = {
    **{"aged_adj": "elderly", "august_adj": "grand", "august_nam": "name", "axes_nou-vrb": "tools"},
    **{"bass_corp": "fish", "blessed_adj": "holy", "bologna": "sausage", "bow_nou-ship": "bend"},
    **{"celtic_adj-nou-sports": "team", "invalid_nou": "patient", "jesus_es": "spanish", "job_bible": "bible"},
    **{"lead_nou": "metal", "learned_adj": "scholarly", "mate_nou": "drink", "minute_adj": "tiny"},
    **{"mobile_geo": "city", "mobile_nou-art": "art", "nestle_nam": "name", "pasty_adj": "adjective"},
    **{"polish_geo": "nation", "ravel_nam": "name", "read_past": "past", "reading_geo": "city"},
    **{"rodeo_geo": "street", "row_2": "quarrel", "sake_jp": "drink", "wound_vrb": "past"},
}


class Example(NamedTuple):
    text: str
    offset: int  # of the homograph, in characters
    word: str
    label: str
    tenth: int
    source: str


Parsed = tuple[Example, classifier.Case]


def read_tsv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def wikipedia_examples(folder: Path) -> Iterator[Example]:
    labels = {}
    for row in read_tsv(folder / "wordids.tsv"):
        ours = heteronyms.classified_labels()[row["homograph"]]
        is_verb = "verb" in ours and (row["label"] == "verb" or row["wordid"].endswith("vrb"))
        labels[row["wordid"]] = "verb" if is_verb else SENSES.get(row["wordid"], ours[0])
    for row in read_tsv(folder / "train.tsv"):
        encoded = row["sentence"].encode()
        offset, tenth = len(encoded[: int(row["start"])].decode()), zlib.crc32(encoded) % 10
        yield Example(row["sentence"], offset, row["homograph"], labels[row["wordid"]], tenth, "Wikipedia")


def speech_examples() -> Iterator[Example]:
    """Our own sentences, which keep the encyclopedia's odds from ruling dialogue and commands."""
    for number, case in enumerate(heteronym_cases.labelled_sentences("heteronym_sentences.txt")):
        word = re.split(r"\W", case.text[case.offset :])[0].lower()
        fitting = [label for label, sound in sounds(word, False).items() if re.search(case.pattern, sound)]
        if len(fitting) == 1:
            yield Example(case.text, case.offset, word, fitting[0], FOLDS[number % len(FOLDS)], "speech")


def sounds(word: str, british: bool) -> dict[str, str]:
    """Of each reading that the classifier chooses among."""
    found = heteronyms.readings(word, british)
    return {label: found.get(label, found[USUAL]) for label in heteronyms.classified_labels().get(word, ())}


def parsed(examples: list[Example]) -> Iterator[Parsed]:
    """All but the few in a compound that the lexicon lists whole, such as "present-day"."""
    for example in examples:
        words = normalised_words(example.text)
        texts = normalised_spellings(words)
        for index, word in enumerate(words):
            if word.start <= example.offset < word.end and texts[index].lower() == example.word:
                yield example, heteronyms.classifier_case(words, texts, index)
                break


def scale(table: str, feature: str, word: str) -> float:
    if table.startswith(word + " "):
        column = 0 if table.endswith(" verb") else 3
    else:
        column = {"verb": 1, "sense": 4}.get(table, 2)
    return SCALES[feature.partition("=")[0]][column]


def design(cases: list[Parsed]) -> tuple[list[dict[tuple[str, str], float]], list[tuple[Example, str]], dict]:
    """A row for each reading but the first: its scaled features by (table, feature), what it is, and the scales."""
    rows, readings, scales = [], [], {}
    for example, case in cases:
        context = classifier.context_features(case)
        for label in case.labels[1:]:
            row = {}
            for feature, value in (context | classifier.rule_features(case, label)).items():
                for table in classifier.table_names(example.word, label):
                    if (table, feature) not in scales:
                        scales[table, feature] = scale(table, feature, example.word)
                    if scales[table, feature]:
                        row[table, feature] = value * scales[table, feature]
            rows.append(row)
            readings.append((example, label))
    return rows, readings, scales


def sample_weight(example: Example, case: classifier.Case) -> float:
    if example.source == "speech":
        return SPEECH_WEIGHT
    # The data gives the adjective of "she was upset" the noun's stress. Speakers give it the verb's.
    if (example.word, example.label, case.verdict) == ("upset", "noun", "verb"):
        return 0
    return 1


class Trainer:
    def __init__(self, cases: list[Parsed]) -> None:
        from sklearn.feature_extraction import DictVectorizer

        rows, readings, self.scales = design(cases)
        self.vectoriser = DictVectorizer(sort=False)
        self.matrix = self.vectoriser.fit_transform(rows)
        self.matrix.indices = self.matrix.indices.astype(np.int32)  # liblinear takes no others
        self.matrix.indptr = self.matrix.indptr.astype(np.int32)
        self.is_right = np.array([example.label == label for example, label in readings])
        self.tenths = np.array([example.tenth for example, _ in readings])
        self.weights = np.array([sample_weight(example, case) for example, case in cases for _ in case.labels[1:]])

    def tables(self, without: int = HELD_OUT) -> classifier.Tables:
        from sklearn.linear_model import LogisticRegression

        kept = (self.tenths != without) & (self.weights > 0)
        model = LogisticRegression(
            C=INVERSE_PENALTY,
            solver="liblinear",
            dual=True,
            fit_intercept=False,
            tol=0.01,
            max_iter=2000,
            random_state=0,
        )
        model.fit(self.matrix[kept], self.is_right[kept], self.weights[kept])
        tables = defaultdict(dict)
        for (table, feature), coefficient in zip(self.vectoriser.feature_names_, model.coef_[0].tolist(), strict=True):
            weight = coefficient * self.scales[table, feature]
            if abs(weight) >= SMALLEST_WEIGHT:
                tables[table][feature] = round(weight, 2)
        return tables


def cross_validate(cases: list[Parsed]) -> None:
    trainer = Trainer(cases)
    total, right, right_by_rules = Counter(), Counter(), Counter()
    for fold in FOLDS:
        tables = trainer.tables(without=fold)
        for example, case in cases:
            if example.tenth == fold:
                total[example.source] += 1
                right[example.source] += classifier.chosen_label(case, tables) == example.label
                right_by_rules[example.source] += case.verdict == example.label
    for source, count in total.items():
        print(f"{source}: {share(right[source], count)}; the rules alone {share(right_by_rules[source], count)}")


def share(right: int, count: int) -> str:
    return f"{right} of {count}, {right / count:.2%}"


def is_said_right(example: Example, words: list[Word], british: bool) -> bool:
    """Whether the phonemes are nearer to the right reading than to any other. A tie is wrong."""
    word = next(word for word in words if word.start <= example.offset < word.end)
    said = comparable(ipa_to_misaki(word.phonemes, british))
    readings = sounds(example.word, british)
    wanted = readings[example.label]
    others = set(readings.values()) - {wanted}
    distance = Levenshtein.distance(said, comparable(wanted))
    return all(distance < Levenshtein.distance(said, comparable(other)) for other in others)


def comparable(phonemes: str) -> str:
    """The main stress and the vowel of "-ate" count double, and what dictionaries write differently not at all."""
    alike = {"ˌ": "", "ː": "", "T": "t", "ɾ": "t", "ʊ": "u"} | dict.fromkeys("ᵊᵻɪ", "ə")
    return phonemes.replace("əw", "u").translate(str.maketrans(alike | {"ˈ": "ˈˈ", "A": "AA"}))


def score(examples: list[Example]) -> None:
    symbols = json.loads((heteronym_cases.DATA / "en_US-ljspeech-medium.onnx.json").read_bytes())["phoneme_id_map"]
    for accent in ("en-us", "en-gb"):
        for name, frontend in {"Kokoro": KokoroFrontend(accent), "Piper": PiperFrontend(accent, symbols)}.items():
            right = sum(is_said_right(each, frontend.words(each.text), accent == "en-gb") for each in examples)
            print(f"{name}, {accent}: {share(right, len(examples))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["cross-validate", "train", "score"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    examples = [*wikipedia_examples(arguments.folder), *speech_examples()]
    if arguments.command == "score":
        score([example for example in examples if example.tenth == HELD_OUT])
        return
    cases = list(parsed([example for example in examples if example.tenth != HELD_OUT]))
    if arguments.command == "cross-validate":
        cross_validate(cases)
        return
    written = json.dumps(Trainer(cases).tables(), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    (weights.FOLDER / "classifier.json.gz").write_bytes(gzip.compress(written.encode(), mtime=0))


if __name__ == "__main__":
    main()
