"""Chat replies through the pipeline: pauses between lines, word offsets, and the models that divide text themselves."""

from itertools import pairwise

import numpy as np
import pytest

from corevoice.models.gpt_sovits import text_encoding
from corevoice.models.moss_tts import segments as moss_segments
from corevoice.text.chat.narration import narrated
from corevoice.text.sentences import sentences

LISTS = ["You will need:\n- flour\n- salt\n- yeast\n- water", "1. Wash\n2. Rinse\n3. Dry"]


def streamed(tts, text):
    """Its samples, and its words at their times in the whole."""
    parts, words = [], []
    for chunk in tts.stream(iter(text)):
        words += [word.later(sum(map(len, parts)) / chunk.rate) for word in chunk.words]
        parts.append(chunk.samples)
    return np.concatenate(parts), chunk.rate, words


def check_pauses(text, samples, rate, words):
    gaps = [(one.end, other.start) for one, other in pairwise(words) if "\n" in text[one.offset : other.offset]]
    assert len(gaps) == sum(any(map(str.isalnum, line)) for line in text.split("\n")) - 1
    for start, end in gaps:
        assert np.sum(np.abs(samples[round(start * rate) : round(end * rate)]) < 1e-4) >= 0.15 * rate


@pytest.mark.parametrize("text", [*LISTS, "# Tea\n| A | B |\n|-|-|\n| x | y |"])
def test_every_line_is_followed_by_a_pause(piper, text):
    audio = piper.speak(text)
    check_pauses(text, audio.samples, audio.rate, audio.words)
    check_pauses(text, *streamed(piper, text))


def test_kokoro_renders_short_items_together_and_parts_them(kokoro):
    text = "- salt\n- yeast"
    audio = kokoro.speak(text)
    check_pauses(text, audio.samples, audio.rate, audio.words)


@pytest.mark.parametrize(
    "text",
    [
        "Need:\na) tea\nb) rice",
        "Need:\n🍞 bread\n🥛 milk",
        "Need:\n– tea\n– rice",
        "Need:\n(1) tea\n(2) rice",
        "Need:\n**Tea:** one cup of the kind that you like most\n**Rice:** two",
    ],
)
def test_other_kinds_of_list(text):
    found = list(sentences(text))
    assert [sentence.text for sentence in found] == text.split("\n") and all(each.ends_paragraph for each in found)


def test_words_keep_their_offsets_and_no_voice_takes_a_quotation_from_the_reasoning(piper):
    text = (
        '<think>\nHe said, "Go home now."\n\nHm.</think>\nSo ~~no~~ $x^2 = 4$ [1].\n\n| Who | Age |\n|-|-|\n| Bo | 9 |'
    )
    words = piper.speak(text, dialogue_voice=piper.voices[0]).words
    assert [word.text for word in words] == ["So", "x^2", "=", "4", "Who", "Age", "Bo", "9"]
    assert all(text.startswith(word.text, word.offset) for word in words)
    assert "".join(word.display for word in words) == "So x squared equals four.\nWho; Age\nBo; Age: 9\n"


REPLY = "<think>Hm.</think>\n## Tea\nSee **the** [site](https://a.org) for $x^2$ [1]\n- salt\n- rice"


@pytest.mark.parametrize("arriving", [False, True])
def test_models_that_read_text_get_the_words_alone_and_a_segment_for_each_line(arriving):
    text = narrated(REPLY, "")
    lines = ["Tea", "See the site for x squared", "salt", "rice"]
    assert [segment.text for segment in moss_segments.segments(text, arriving)] == lines
    assert [segment.text.strip(".") for segment in text_encoding.segments(text, arriving, "en", "cut5")] == lines


def test_a_voice_that_moss_makes_up_is_not_taken_from_a_lone_word():
    first, *rest = moss_segments.segments(["- some tea\n" * 12], eager=False, needs_reference=True)
    assert moss_segments.spoken_seconds(first.text) >= moss_segments.SHORTEST
    assert {segment.text for segment in rest} == {"some tea"}
