import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.text.dialogue import speech_spans
from corevoice.tts.roles import changing_at_words, tagged_pieces, with_dialogue


@pytest.mark.parametrize(
    "marked",  # the speech is between < and >
    [
        '<"Come in," >she said, <"and shut the door.">',
        "He said, <“It is late.” >Nobody moved.",
        "<‘It’s the boys’ turn,’ >said Ann.",
        "<'Don't,' >he said.",
        "<“It goes on in the next paragraph.>",
        "<„Komm herein“, >sagte sie.",
        "<»Komm herein!« >rief sie.",
        "Il dit : <« Entrez donc. » >Puis il sortit.",
        "<—Ven >—dijo ella—. <Es tarde.>",
        "<— Bonjour !>",
        "<「おはよう」>と彼は言った。",
        "<\"She said 'never' to me,\" >he cried.",
        'The so-called "experts" read "War and Peace."',
        'It is 5" wide and 7" long.',
        "'Twas in the '90s, at the Smiths' house.",
        "—Shakespeare",
        "He waited—and waited—in vain.",
    ],
)
def test_direct_speech_is_found(marked):
    text = marked.replace("<", "").replace(">", "")
    for start, end in reversed(list(speech_spans(text))):
        text = f"{text[:start]}<{text[start:end]}>{text[end:]}"
    assert text == marked


def runs(fragments):
    pieces = changing_at_words(with_dialogue(tagged_pieces(fragments, lambda name: True), "d"))
    return [
        (role, "".join(piece.text for piece in own))
        for role, own in itertools.groupby(pieces, lambda piece: piece.role)
    ]


PARTS = ["[voice:a]", "[voice:default]", "[rate:1.5]", '"Go," ', "he said. ", "\n\n", "[v", "]", " ", "[voice:b](x)"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=10), st.integers(1, 7))
def test_runs_keep_the_texts_offsets_however_it_arrives(parts, size):
    text = "".join(parts)
    whole = runs([text])
    assert sum(len(run) for _, run in whole) == len(text)
    assert runs([text[first : first + size] for first in range(0, len(text), size)]) == whole
