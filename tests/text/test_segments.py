"""How text is divided, with the real front end and no model."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.models.opening import open_model
from corevoice.text import segments
from corevoice.text.fragments import Fragments
from corevoice.text.words import phoneme_text, spoken_text

VOICE = open_model("kokoro").voice(None, None, None)


def divide(text, streaming=False, speed=1):
    return list(VOICE.segments(Fragments(text), speed, streaming))


def texts(text, **options):
    return [spoken_text(segment.words) for segment in divide(text, **options)]


PARTS = [
    "the ",
    "lamp ",
    "meteorological ",
    "and ",
    ", ",
    ". ",
    "\n\n",
    "OK",
    "— ",
    "[pause:1s]",
    "1234567 ",
    "zq" * 200,
]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(parts=st.lists(st.sampled_from(PARTS), max_size=120), streaming=st.booleans())
def test_no_phoneme_is_lost_and_every_segment_fits(parts, streaming):
    text = "".join(parts)
    found = divide(text, streaming)
    expected = "".join(word.phonemes for line in VOICE.sentences(Fragments(text)) for word in line.words)
    assert "".join(word.phonemes for segment in found for word in segment.words) == expected
    assert all(len(phoneme_text(segment.words)) <= segments.LONGEST + 1 for segment in found)


def test_a_long_sentence_is_cut_at_its_clauses():
    found = texts("She walked along the river for an hour or so, " * 9 + "and went home.")
    assert len(found) > 1 and all(text.endswith(("or so,", "home.")) for text in found)


def test_text_without_marks_is_cut_before_a_conjunction():
    first, *rest = texts("the lamp is on and " * 40)
    assert rest and all(text.startswith("and ") for text in rest) and first.startswith("the lamp")


def test_lone_words_join_a_neighbour():
    [segment] = divide("Winter\n\nThe snow came early that year.\n\nEnd")
    assert spoken_text(segment.words) == "Winter.… The snow came early that year.… End."
    assert [word.text for word in segment.words if word.line_pause] == ["Winter", "year"]


def test_lines_stay_apart_for_a_voice_with_no_word_times():
    found = segments.phoneme_segments(VOICE.sentences(Fragments("- tea\n- rice")), 1, False, line_mark=lambda: None)
    assert [segment.pause for segment in found] == [segments.PARAGRAPH_PAUSE, segments.FINAL_PAUSE]


def test_a_stream_starts_with_one_clause_and_grows_gradually():
    text = "When the rain stopped, " + "the children ran out to the field and played there " * 8 + "until dark."
    found = divide(text, streaming=True)
    assert spoken_text(found[0].words) == "When the rain stopped,"
    sizes = [segment.size for segment in found]
    assert all(size <= segments.GROWTH * before + 1 for size, before in zip(sizes[1:], itertools.accumulate(sizes)))  # noqa: B905


def test_pauses_follow_punctuation_and_speed():
    text = "When the rain had stopped, we all went outside to play. It was cold there.\n\nThen night came down."
    comma, stop, paragraph, end = (segment.pause for segment in divide(text, streaming=True))
    assert end < comma < stop < paragraph
    assert divide(text, streaming=True, speed=2)[0].pause == comma / 2


@pytest.mark.parametrize("streaming", [False, True])
def test_a_written_pause_is_kept_exactly(streaming):
    found = divide("Ready [pause:1.5s] go. [pause:300ms]", streaming, speed=2)
    assert [segment.pause for segment in found if segment.is_fixed] == [1.5, 0.3]


def test_fragments_divide_as_the_whole_does():
    text = "Dr. Lee paid $4.50, or so I heard. Really? Yes!\n\nThat was in 1999, long ago."
    assert [(segment.words, segment.pause) for segment in divide(iter(text), True)] == [
        (segment.words, segment.pause) for segment in divide(text, True)
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Ask [Bob](/bˈɑb/) about TCP/IP, A/B or x_y [sic].", "Ask Bob about TCP/IP, A/B or x_y [sic]."),
        ("*Ann*’s un**believ**able “tale” — truly…", "Ann’s unbelievable “tale” — truly…"),
        ("See [the site](http://a.com), <b>now</b> &amp; [pause:1s] later.", "See the site, now & later."),
        ("## « Two\r\n", "« Two"),
        ("- [x] costs $5 (45%)", "costs $5 (45%)"),
    ],
)
def test_captions_show_the_text_without_its_markup(text, shown):
    [line] = VOICE.sentences(Fragments(text))
    assert "".join(written.display for written in dict.fromkeys(line.written.values())) == shown + "\n"
