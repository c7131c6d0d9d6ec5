import json
import re
import subprocess
import sys

import pytest
from heteronym_cases import DATA, labelled_sentences
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.errors import Error
from corevoice.text.g2p import english
from corevoice.text.g2p.english import classifier, context_model, grammar, heteronyms, weights, word_classes
from corevoice.text.g2p.english.lexicon import USUAL
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS
from corevoice.text.normalize.english import normalised_words


def phonemes_at(text, offset, british=False):
    words = normalised_words(text, british)
    english.pronounce(words, british)
    return next(word.phonemes for word in words if word.start <= offset < word.end)


def is_read_right(case):
    return bool(re.search(case.pattern, phonemes_at(case.text, case.offset)))


def class_at_gap(text):
    words = normalised_words(text)
    texts = [word.text for word in words]
    tokens = context_model.tokenise(words, texts, [""] * len(words))
    scores = context_model.class_scores(tokens.padded, tokens.places[texts.index("gap")])
    return max(scores, key=scores.get)


@pytest.mark.parametrize("case", list(labelled_sentences("heteronym_sentences.txt")), ids=lambda case: case.text)
def test_the_pronunciation_follows_the_sentence(case):
    assert is_read_right(case)


def test_dialogue_that_the_classifier_was_not_trained_on():
    cases = list(labelled_sentences("heteronym_dialogue.txt"))
    misread = [case.text for case in cases if not is_read_right(case)]
    assert len(misread) <= 0.05 * len(cases), misread


@pytest.mark.parametrize("british", [False, True])
@pytest.mark.parametrize("capitals", [str, str.lower, str.upper, str.title])
def test_the_reference_set_in_any_accent_and_capitals(british, capitals):
    misread = []
    for case in map(json.loads, (DATA / "heteronyms.jsonl").read_text("utf-8").splitlines()):
        offset = re.search(rf"\b{case['word']}\b", case["text"], re.IGNORECASE).start()
        phonemes = phonemes_at(capitals(case["text"]), offset, british)
        if not re.search(case["must"], phonemes) or re.search(case["must_not"], phonemes):
            misread.append(case["text"])
    assert misread == []


def test_only_words_that_depend_on_context_are_reported():
    words = normalised_words("Record that button for ten minutes and close it.")
    assert english.heteronym_phonemes(words, british=False) == {0: "ɹəkˈɔɹd", 7: "klˈOz"}
    assert not any(word.phonemes for word in words)


def test_a_users_pronunciation_is_not_chosen_again():
    words = normalised_words("Close the door.")
    words[0].phonemes = "klˈOs"
    assert english.heteronym_phonemes(words, british=False) == {}


@pytest.mark.parametrize("british", [False, True])
def test_every_cued_sense_has_a_pronunciation(british):
    for word, cued in heteronyms._senses().items():
        readings = heteronyms.readings(word, british)
        assert len(readings) > 1, word
        # A part of speech with no reading of its own means the usual one.
        assert {sense.label for sense in cued} <= {*readings, "noun", "verb", "adjective"}, word


def test_the_grammar_knows_every_listed_tag_and_frame():
    costs, frames = word_classes._listed()
    reached, pending, used = {grammar.START}, [grammar.START], set()
    tags = {tag for word in costs.values() for tag in word}
    while pending and used != tags:
        state = pending.pop(0)
        for tag in tags:
            for target, _ in grammar.moves(state, tag, "be"):
                used.add(tag)
                if target not in reached:
                    reached.add(target)
                    pending.append(target)
    assert used == tags
    assert set(frames.values()) <= grammar._FRAMES.keys()


@pytest.mark.parametrize("british", [False, True])
def test_every_classified_reading_has_a_sound_of_its_own(british):
    foreign = set("OæɾᵻT" if british else "Qaɒː")
    assert len(heteronyms.classified_labels()) == 162
    for word, labels in heteronyms.classified_labels().items():
        for text in (word, word.title(), word.upper()):
            readings = heteronyms.readings(text, british)
            sounds = {readings.get(label, readings[USUAL]) for label in labels}
            # A hanging mobile is an ordinary "mobile" in Britain.
            assert len(sounds) == len(labels) - (british and word == "mobile"), text
            assert set("".join(sounds)) <= SYMBOL_IDS.keys() - foreign, text


def test_the_weights_were_trained_for_the_listed_readings():
    wanted = set()
    for word, labels in heteronyms.classified_labels().items():
        for label in labels[1:]:
            wanted.update(classifier.table_names(word, label))
    assert classifier._tables().keys() == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("They didn't gap the offer.", "base"),
        ("The gap of the river is wide.", "noun"),
        ("Many gap were sold.", "plural"),
        ("It is a very gap house.", "adjective"),
        ("The bridge has been gap by the council.", "participle"),
    ],
)
def test_the_context_model_tells_what_fits_a_gap(text, wanted):
    assert class_at_gap(text) == wanted


NEIGHBOURS = "the to I n't 's ' - , . ? ( ) “ ” — USB 42 é 東京 [a](/ə/)"
PIECES = [*heteronyms.classified_labels(), *NEIGHBOURS.split()]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", "-", ""])), max_size=12), st.booleans())
def test_a_homograph_among_any_neighbours_gets_one_of_its_readings(pieces, british):
    words = normalised_words("".join(piece + gap for piece, gap in pieces), british)
    texts = [word.text for word in words]
    chosen = heteronyms.chosen_pronunciations(words, texts, british)
    for index, word in enumerate(words):
        if word.text in heteronyms.classified_labels() and not word.phonemes:
            assert chosen[index] in heteronyms.readings(word.text, british).values()


def test_the_classifier_is_loaded_only_for_a_homograph():
    script = (
        "import sys; from corevoice.text.g2p import english;"
        "from corevoice.text.normalize.english import normalised_words;"
        "english.pronounce(normalised_words('Good morning.'), False); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("kept", [None, 0, 1000])
@pytest.mark.parametrize(
    ("name", "read"), [("context_model.npz", weights.read_arrays), ("classifier.json.gz", weights.read_tables)]
)
def test_missing_or_damaged_weights_are_named(tmp_path, monkeypatch, name, read, kept):
    if kept is not None:
        (tmp_path / name).write_bytes((weights.FOLDER / name).read_bytes()[:kept])
    monkeypatch.setattr(weights, "FOLDER", tmp_path)
    with pytest.raises(Error, match=f"{name} is missing or damaged. Reinstall"):
        read(name)
