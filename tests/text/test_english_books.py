"""What books and papers hold: headings, rulers, years, old money, addresses, note marks and interjections."""

import json
import random
import re
from pathlib import Path

import pytest

from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.normalize.english import normalised_words
from corevoice.text.normalize.english.numerals import cardinal, ordinal, roman_value
from corevoice.text.normalize.english.roman import IN_LOWER_CASE
from corevoice.text.sentences import sentences
from corevoice.text.words import phoneme_text, spoken_text

DATA = Path(__file__).parent / "data"


def read_lines(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


BOOK_TEXT = read_lines("book-text.jsonl")


def said(sentence):
    return " ".join(word.text for word in normalised_words(sentence)).lower().replace("-", " ")


@pytest.fixture(scope="module", params=["kokoro", "piper"])
def frontend(request):
    if request.param == "kokoro":
        return KokoroFrontend("en-us")
    config = json.loads((DATA / "en_US-ljspeech-medium.onnx.json").read_text("utf-8"))
    return PiperFrontend("en-us", config["phoneme_id_map"])


@pytest.mark.parametrize("case", read_lines("reported-english.jsonl"), ids=lambda case: case["text"])
def test_reported_lines(frontend, case):
    words = []
    for sentence in sentences([case["text"]]):
        words += frontend.words(sentence.text)
    reading = " ".join(word.text for word in words).lower()
    assert [pattern for pattern in case["must"] if not re.search(pattern, reading)] == []
    assert [pattern for pattern in case["never"] if re.search(pattern, reading)] == []


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in BOOK_TEXT}))
def test_labelled_sentences(kind):
    cases = [case for case in BOOK_TEXT if case["kind"] == kind]
    assert {case["text"]: said(case["text"]) for case in cases} == {case["text"]: case["say"] for case in cases}


def test_every_chapter_and_every_ruler():
    for numeral in sorted(IN_LOWER_CASE):
        value = roman_value(numeral.upper())
        assert said(f"CHAPTER {numeral.upper()} THE STORM") == f"chapter {cardinal(value)} the storm"
        assert said(f"Chapter {value:03}") == f"chapter {cardinal(value)}"
        if value < 30:
            assert said(f"Zorvane {numeral.upper()} built it.") == f"zorvane the {ordinal(value)} built it"


def test_every_part_of_a_sum_in_old_money_is_said():
    generator = random.Random(0)
    for _ in range(200):
        pounds, shillings, pence = generator.randint(2, 999), generator.randint(2, 19), generator.randint(7, 11)
        form = generator.choice(["£{} {}s. {}d.", "£{}. {}s. {}d.", "£{} {}s {}d", "{}l. {}s. {}d.", "£{}/{}/{}"])
        reading = f"{cardinal(pounds)} pounds {cardinal(shillings)} shillings and {cardinal(pence)} pence"
        assert said(f"It was {form.format(pounds, shillings, pence)} in all.") == f"it was {reading} in all"


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("George III. was mad.", "George the third was mad."),
        ("It is 5 per cent. of all.", "It is five per cent of all."),
        ("See Nat. Hist., page 4.", "See Nat. Hist, page four."),
        ("He paid £2 5s.", "He paid two pounds five shillings."),
        ("It grew.³ Then it fell,⁴ and died.", "It grew. Then it fell, and died."),
    ],
)
def test_a_stop_is_kept_only_where_it_may_end_a_sentence(text, spoken):
    assert spoken_text(normalised_words(text)) == spoken


@pytest.mark.parametrize(
    ("spellings", "sound"),
    [
        ("Hmph Hmmph Hrmph HMPH Hmf Humpf", "hˈʌmf"),
        ("Sh Shh Shhh Shhhhh Ssshhh SHHH Sh-h-h", "ʃʃ"),
        ("Brr Brrr Brrrrrr Br-r-r", "bˈɜ"),
        ("Grr Grrrr GRRR", "ɡˈɜ"),
        ("Pff Pffft Pfst", "ft"),
        ("Aaargh Arrrgh", "ɹɡ"),
        ("Bzzz", "bˈʌz"),
        ("Pleeease", "plˈi"),
        ("Goooood", "ɡˈʊd"),
        ("Yesss YESSS", "jˈɛs"),
    ],
)
def test_interjections_are_not_spelled(frontend, spellings, sound):
    for spelling in spellings.split():
        first, following = frontend.words(f"{spelling}! Not now.")[:2]
        assert sound in first.phonemes and len(first.phonemes) <= 6, spelling
        assert following.text == "Not"


@pytest.mark.parametrize("initials", ["ssh", "PST", "mm", "www", "AAA"])
def test_initials_that_look_like_interjections_are_spelled(frontend, initials):
    words = frontend.words(f"Use {initials} here.")
    assert [word.text for word in words if word.spelled] == list(initials.upper())


def test_a_drawn_out_word_sounds_as_the_plain_one(frontend):
    assert phoneme_text(frontend.words("Nooooo!")) == phoneme_text(frontend.words("No!"))


PARTS = """0 1 2 6 01 10 27 340 1520 1960 £ L l s d . . , - – / : ( ) ' ½ ³ ¹ ⁻ ₂ I V X IV xi St Ave Ct N NW OH Mass
    Cor Jan Tu A.D BC Chapter Henry King the of about and ed MS th &c Sh h mm per km vol"""


def test_no_mixture_of_these_forms_crashes_it_or_removes_a_word():
    generator, parts = random.Random(0), PARTS.split()
    for _ in range(3000):
        middle = "".join(part + generator.choice(["", " "]) for part in generator.choices(parts, k=6))
        words = normalised_words(f"Lamp {middle} window", british=generator.random() < 0.5)
        assert (words[0].text, words[-1].text) == ("Lamp", "window"), middle
        assert not any(re.search(r"[\d\s]", word.text) for word in words), middle


@pytest.mark.parametrize("unit", ["³", "a³,", "1s. ", "Henry I ", "X", "h-", "Aa ", "1 N ", "(1)-"])
def test_long_repetitive_input_loses_no_word(unit):
    words = normalised_words(f"Lamp {unit * (4000 // len(unit))} window")
    assert (words[0].text, words[-1].text) == ("Lamp", "window")


@pytest.mark.parametrize(
    "text",
    [
        "The book was 7s. 6d. net.",
        "He owed £27. 10s. 4½d. in all.",
        "It fell in 340 A. D. to them.",
        "She lives at 708 N. 1st St now.",
        "See vol. i. p. 36 and Eq. (3) there.",
        "Read Job xxiv. 2 and Matt. 5:3 again.",
        "Ask Wm. Salter.",
    ],
)
def test_a_stop_within_an_amount_or_a_reference_ends_no_sentence(text):
    for fragments in ([text + " Then go."], text + " Then go."):
        assert [sentence.text for sentence in sentences(fragments)] == [text, "Then go."]
