"""Text normalisation in the languages that espeak-ng reads, English aside."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.languages import KOKORO_LANGUAGES
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.g2p import espeak
from corevoice.text.lexicon import load_lexicon
from corevoice.text.normalize import cldr
from corevoice.text.normalize.language import LANGUAGES, load_language
from corevoice.text.normalize.normaliser import normalise
from corevoice.text.normalize.signs import words_with_minus_signs
from corevoice.text.sentences import sentences
from corevoice.text.words import phoneme_text, spoken_text

DATA = Path(__file__).parent / "data"
SYMBOLS = json.loads((DATA / "en_US-ljspeech-medium.onnx.json").read_bytes())["phoneme_id_map"]
# Both are model-written and model-labelled.
SAME_PHONEMES = list(map(json.loads, (DATA / "same-phonemes.jsonl").read_bytes().splitlines()))
SPOKEN = [line.split("\t") for line in (DATA / "spoken-languages.tsv").read_text("utf-8").splitlines()]


def read(frontend, text):
    words = []
    for sentence in sentences([text]):
        words += frontend.words(sentence.text)
    return words


def normalised(text, language, lexicon=None):
    return normalise(words_with_minus_signs(text, lexicon), language)


def sounds(phonemes):
    return re.sub("[ ˈˌ]", "", phonemes)


@pytest.mark.parametrize("case", SAME_PHONEMES, ids=lambda case: case["text"])
def test_it_sounds_as_if_written_out(case):
    frontends = [PiperFrontend(case["language"], SYMBOLS)]
    if case["language"] in KOKORO_LANGUAGES.values():
        frontends.append(KokoroFrontend(case["language"]))
    for frontend in frontends:
        accepted = [sounds(phoneme_text(read(frontend, text))) for text in case["same_as"]]
        assert sounds(phoneme_text(read(frontend, case["text"]))) in accepted


@pytest.mark.parametrize(("language", "text", "said"), SPOKEN)
def test_what_is_said(language, text, said):
    assert spoken_text(read(PiperFrontend(language, SYMBOLS), text)) == said


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "Mi amigo vio el mar. Di la vitamina C a Malcolm X y a Juan V. García, en el CD."),
        ("fr", "Le vin de J. M. Barrie, ce Vers et Ces mots, dix fois."),
        ("it", "Leggo I promessi sposi, e vi dico di più."),
        ("it", "PARTE DI UN LIBRO"),
        ("pt", "Vi o mar e li o livro de John D. Rockefeller."),
        ("de", "Er nahm die Art von Vitamin C, so ist es."),
    ],
)
def test_words_that_look_like_numerals_or_abbreviations_stay(language, text):
    assert spoken_text(normalised(text, language)) == text


@pytest.mark.parametrize(
    ("language", "text", "spans"),
    [
        ("es", "El Sr. Gil, del 3.º, pagó 2 millones de euros.", "El Sr Gil del 3.º pagó 2 millones de euros"),
        ("de", "Am 3. Mai (z.B. um 8:05) kam Karl V.", "Am 3 Mai z.B z.B um 8:05 8:05 8:05 kam Karl V V"),
        ("fr", "Le **1/5/20**, 3-5 fois", "Le 1/5/20 1/5/20 1/5/20 3 - 5 fois"),
    ],
)
def test_each_word_spans_what_it_was_written_as(language, text, spans):
    assert [text[word.start : word.end] for word in normalised(text, language)] == spans.split()


def test_pauses_and_users_phonemes_keep_their_places():
    words = normalised("[pause:1s] 21 [pause:2s] (Bo), 2 casas", "es", load_lexicon({"Bo": "/bˈo/"}))
    assert [(word.before + word.text + word.after, word.phonemes, word.pause) for word in words] == [
        ("", "", 1),
        ("veintiuno", "", 2),
        ("(Bo),", "bˈo", None),
        ("dos", "", None),
        ("casas", "", None),
    ]


@pytest.mark.parametrize(
    ("voice", "numbers"), [("fr", [80, 86, 97, 99]), ("de", [14, 31, 44, 800, 2011, 2024]), ("it", [116, 1616])]
)
def test_number_words_have_the_consonants_of_their_digits(voice, numbers):
    def consonants(phonemes):
        return re.sub("[^bdfklmnpstvzʁ]", "", phonemes)

    for number in numbers:
        ours = phoneme_text(PiperFrontend(voice, SYMBOLS).words(str(number)))
        assert consonants(ours) == consonants("".join(espeak.phonemise(str(number), voice))), number


@pytest.mark.parametrize("code", LANGUAGES)
def test_no_two_numbers_have_the_same_words(code):
    language = load_language(code)
    values = [*range(1200), *range(1200, 10**7, 19997), *(7 * 13**power for power in range(6, 15))]
    assert len({language.cardinal(value) for value in values}) == len(values)
    assert len({language.ordinal(value) for value in range(1, 1200)}) == 1199


def test_a_language_that_cldr_names_are_not_kept_for_is_left_to_espeak():
    assert cldr.names("ar") is None
    assert spoken_text(normalised("5 km", "ar")) == "5 km"


def test_a_plain_sentence_loads_no_number_words():
    script = """import sys
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.text.normalize import cldr
KokoroFrontend("es").words("Hola, buenos días.")
print("unicode_rbnf" in sys.modules, cldr.names.cache_info().misses)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "0"]


PARTS = [*"0123456789 ,.-–:/%°ºª$€₹½²'()+x", " ", " ", "000", "1990", "12", "km", "h", "er", "e", "Uhr", "de ", "mayo"]
PARTS += ["XIV", "I", "Luis ", "Sr.", "M.", "am ", "millones", "casa", "वीं", "a@b.es", "[pause:1s]", "[a](/ˈa/)"]


@pytest.mark.parametrize("language", [*LANGUAGES, "ru", "sv"])
@settings(derandomize=True, max_examples=150, deadline=None)
@given(parts=st.lists(st.sampled_from(PARTS), max_size=12))
def test_any_text_keeps_its_words_in_order_and_no_digit(language, parts):
    text = "".join(parts)
    words = [word for word in normalised(text, language) if word.text]
    assert all(0 <= word.start < word.end <= len(text) for word in words)
    assert [word.start for word in words] == sorted(word.start for word in words)
    assert spoken_text(words).count("casa") == text.count("casa")
    assert sum(bool(word.phonemes) for word in words) == parts.count("[a](/ˈa/)")
    if language in LANGUAGES and "²" not in text:
        assert not re.search(r"\d", spoken_text(words))
