import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.text.sentences import LONGEST_SENTENCE, sentences


def texts(text):
    return [sentence.text for sentence in sentences([text])]


@pytest.mark.parametrize(
    "marked",
    [
        "Yes. ¦Done. ¦Anything else?",
        "Dr. Lee met Mr. J. R. Hale at 3.5 p.m. on Monday. ¦He left.",
        "They live on Ocean Dr. ¦The house is red. ¦Dr. Who is not.",
        "She moved to the U.S. ¦Then the U.S. Army called.",
        "See Fig. 4, e.g. The Wave. ¦I said no. ¦Six is too many.",
        "“Stop!” she said. ¦“Why?” ¦He knew.",
        "So do I. ¦Mary does too. ¦It is 230 V. ¦Check it.",
        "Visit example.com/a.b?c=1. ¦It works.",
        "Wait... what? ¦Well . . . maybe. ¦No.",
        "hello there. ¦how are you",
        "Read [this. Or that](https://example.com/a_(b)). ¦Good.",
        "今日は晴れです。¦「明日は？」と聞いた。¦他说：“好。”¦走吧！",
        "यह घर है। ¦वह कौन है? ¦هل أنت هنا؟ ¦نعم.",
        "« Bonjour ! » dit-il. ¦„Gut.“ ¦Er ging.",
        "Il dott. Rossi e la sig.ra Bianchi, pag. 5. ¦El Sr. Pérez vive en EE. UU. desde el 44 a. C. y más.",
        "M. Dupont et MM. Baring lisent le chap. IV du livre. ¦O Dr. Silva mora na Av. Paulista. ¦Fim.",
        "Am 3. Mai, bzw. Montag, 4. August, war ihr 80. Geburtstag. ¦Sie wurde 80. ¦Das war im 19. Jahrhundert.",
        "Er kam am 3. ¦Dann ging er. ¦I am 25. ¦John is 30. ¦April is 28.",
        "डॉ. शर्मा और प्रो. वर्मा बी.ए. पास हैं। ¦ठीक है. ¦चलो.",
        "**Done.** ¦Next one.",
        "# Title\n¦Text that is\nwrapped.\n\n¦1. One\n¦2. Two\n¦- Three\n  goes on\n¦| a |\n¦| b |",
        "Chapter 1\n¦It was dark when they came to the house of\nMary and sat down beside her at the age of\n12. ¦Then",
        "7.\n¦Winter.\n¦It snowed.",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_cuts_whole_and_letter_by_letter(marked, line_end):
    marked = marked.replace("\n", line_end)
    text = marked.replace("¦", "")
    assert texts(text) == [part.strip() for part in marked.split("¦")]
    assert list(sentences(text)) == list(sentences([text]))


def test_only_paragraphs_and_blocks_end_a_paragraph():
    found = sentences(["# Head\nOne.\nTwo. Three.\n\n- Four\n- Five. Six"])
    assert [sentence.ends_paragraph for sentence in found] == [True, False, False, True, True, False, True]


@pytest.mark.parametrize(
    ("text", "needed"), [("It is on. Next", 11), ("# Hi\nThere", 5), ("好。好好", 3), ("A b\n\nc", 5)]
)
def test_a_sentence_comes_as_soon_as_it_is_known(text, needed):
    characters = iter(text)
    next(sentences(characters))
    assert len(text) - len(list(characters)) == needed


@pytest.mark.parametrize("unit", ["the lamp is on and ", "one, two three ", "x", "晴", "[a b](/c/) ", "[", ". ", "a\n"])
def test_endless_text_is_still_cut(unit):
    for sentence in itertools.islice(sentences(itertools.repeat(unit)), 5):
        assert len(sentence.text) <= LONGEST_SENTENCE + 50
        assert set(sentence.text.split()) <= set(unit.split()) or " " not in unit
        assert sentence.text.count("](") == sentence.text.count(")")


PARTS = [*'.!?…。"”“«»)([]*#->|`\n\r \t\ufeff,', "Dr", "The", "word", "1", "I", "p.m", "](", "\n\n", "[pause:1.5s]"]
PARTS += ["long " * 149, "x" * 740, " " * 399, "- ", "1. "]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join), st.integers(1, 7))
def test_fragments_change_nothing_and_nothing_is_lost(text, size):
    whole = list(sentences([text]))
    assert list(sentences(text[start : start + size] for start in range(0, len(text), size))) == whole
    assert all(sentence.text and text.startswith(sentence.text, sentence.start) for sentence in whole)
    kept = "".join(sentence.text for sentence in whole)
    assert "".join(kept.replace("\ufeff", "").split()) == "".join(text.replace("\ufeff", "").split())
