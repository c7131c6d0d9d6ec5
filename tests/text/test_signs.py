"""The minus and the other signs that change a number's meaning are said in every language."""

import json
import re
from pathlib import Path

import espeakng_loader
import pytest

from corevoice.models.gpt_sovits.frontend import Frontend
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.languages import KOKORO_LANGUAGES
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.g2p import espeak
from corevoice.text.lexicon import load_lexicon
from corevoice.text.normalize import sign_names
from corevoice.text.normalize.signs import with_minus_signs
from corevoice.text.words import phoneme_text, spoken_text

SYMBOLS = json.loads((Path(__file__).parent / "data/en_US-ljspeech-medium.onnx.json").read_bytes())["phoneme_id_map"]
DATA = Path(espeakng_loader.get_data_path())
# Those with a dictionary, less three that have no words for numbers.
ESPEAK = sorted({path.name.removesuffix("_dict") for path in DATA.glob("*_dict")} - {"chr", "cv", "sjn"})
READERS = [
    *(f"piper {language}" for language in ESPEAK),
    *(f"kokoro {language}" for language in KOKORO_LANGUAGES.values()),
    *(f"sovits {mode}" for mode in ("en", "all_zh", "all_yue", "all_ja", "all_ko")),
]
NEGATIVE = ["{}5", "{}5 °C", "{}3,5", "{}3.5%", "{}$5", "{}5 €", "({}5)", "7, {}5", "{}½"]
NEGATIVE += ["(a) {}5", "a “{}5”", "a: {}5", "7% {}5", "a={}5"]
SIGNED = ["+5", "±5", "5 × 7", "5 ÷ 7", "5 = 7", "5 ≠ 7", "5 < 7", "5>7", "5 ≤ 7", "5 ≥ 7", "≈5", "5 %", "5‰", "5°"]
SIGNED += ["5 €", "$5", "£5", "¥5", "5 ₽", "√5", "5^7"]


def sounds(reader, text):
    """Without stress, spaces and marks, so that only a difference in words shows."""
    kind, language = reader.split()
    if kind == "sovits":
        sovits = Frontend("v2", allow_pypinyin=True)
        converted = sovits.convert(sovits.split(text, language), language)
        said = "".join(symbol for phones in converted for symbol in phones.symbols)
        return re.sub(r"UNK|[-,.空停\[\]\d]", "", said)
    frontend = KokoroFrontend(language) if kind == "kokoro" else PiperFrontend(language, SYMBOLS)
    return re.sub("[ ˈˌ,.;—()]", "", phoneme_text(frontend.words(text)))


@pytest.mark.parametrize("reader", READERS)
def test_a_minus_is_said_however_it_is_written(reader):
    for form in NEGATIVE:
        said = {sounds(reader, form.format(dash)) for dash in "-−–"}
        assert len(said) == 1, form
        assert len(said.pop()) > len(sounds(reader, form.format(""))), form


@pytest.mark.parametrize("reader", READERS)
def test_ranges_lists_and_names_gain_no_minus(reader):
    minus = sounds(reader, "-8").removesuffix(sounds(reader, "8"))
    for text in ("3-8", "3–8", "3 - 8", "- 8", "A-8", "3%-8%"):
        if len(minus) > 2:  # anything shorter also occurs by chance
            assert minus not in sounds(reader, text), text


@pytest.mark.parametrize("reader", READERS)
def test_no_sign_of_a_quantity_is_dropped(reader):
    for text in SIGNED:
        assert sounds(reader, text) != sounds(reader, re.sub(r"\D+", " ", text).strip()), text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("pl", "Jest -5 °C", "Jest minus 5 stopni Celsjusza"),
        ("ru", "Сегодня −5°", "Сегодня минус 5 градусов"),
        ("da", "–5 kr", "minus 5 kroner"),
        ("sk", "od -5 do -3", "od mínus 5 do mínus 3"),
        ("tr", "-%5", "eksi %5"),
        ("ru", "₽100, Ту-154", "100 рублей, Ту-154"),
        ("uk", "3,5 і 3-5", "3 кома 5 і 3 5"),
        ("nl", "om 10.30", "om 10.30"),
        ("fr", "5 - 3 = 2", "cinq moins trois égale deux"),
        ("es", "$-5 y -.5", "menos cinco dólares y menos cero punto cinco"),
        ("de", "10⁶", "zehn hoch sechs"),
        ("de", "Datei > Öffnen", "Datei Öffnen"),
    ],
)
def test_what_is_said(language, text, expected):
    assert spoken_text(PiperFrontend(language, SYMBOLS).words(text)) == expected


@pytest.mark.parametrize(
    "text", ["今日は-5度", "気温-5℃", "温度是-5", "기온은-5도", "x=-5", "**-5**", "5~-3", "a -R$5"]
)
def test_a_dash_that_is_a_minus(text):
    assert with_minus_signs(text) == text.replace("-", "−")


@pytest.mark.parametrize(
    "text", ["धारा-370", "ב-5", "1.-5. Mai", "5€-10€", "5度-7度", "코로나-19", "2024-01-05", "(a)-5", "- 5", "5- ja 6-"]
)
def test_a_dash_that_is_none(text):
    assert with_minus_signs(text) == text


def test_a_lexicon_entry_keeps_its_hyphen():
    assert spoken_text(PiperFrontend("pl", SYMBOLS, load_lexicon({"-5": "piwnica"})).words("-5")) == "piwnica"


def test_gpt_sovits_keeps_a_minus_after_a_mark():
    sovits = Frontend("v2", allow_pypinyin=True)
    assert "零下五度" in sovits.convert(sovits.split("今天的气温,-5度", "zh", "cut0"), "zh")[0].normalised


def test_each_row_of_names_is_whole_and_can_be_said():
    for row in sign_names._ROWS.strip().replace("\n    ", " ").splitlines():
        language = row.partition(":")[0].split()[-1]
        assert row.count(",") in (0, len(sign_names._COLUMNS) - 1), language
        for name in sign_names.sign_names(language).values():
            assert not espeak.describes_letters(name, language), (language, name)
