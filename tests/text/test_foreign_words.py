"""Words in a script that the voice's language does not use are spoken by every front end."""

import importlib.util
import json
import logging
import random
import re
import unicodedata
from pathlib import Path

import pytest

from corevoice.errors import InputError
from corevoice.models.gpt_sovits import text_encoding
from corevoice.models.gpt_sovits.frontend import Frontend
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.languages import KOKORO_LANGUAGES
from corevoice.models.phoneme_voice import PhonemeVoice
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.reporting import Timings, warn_once
from corevoice.text.fragments import Fragments
from corevoice.text.normalize.emoticons import without_emoticons
from corevoice.text.words import phoneme_text
from corevoice.tts.text_checks import check_script, check_text

SYMBOLS = json.loads((Path(__file__).parent / "data/en_US-ljspeech-medium.onnx.json").read_bytes())["phoneme_id_map"]
UKRAINIAN = "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя ,."
AMERICAN = {
    "你好": "nihˈW",
    "北京": "bˈA ʤˈiŋ",
    "спасибо": "spɑsˈibɑ",
    "Київ": "kˈijiv",
    "Σίβυλλα": "sˈivilɑ",
    "ἀποθανεῖν": "ɑpOθɑnˈin",
    "مرحبا": "mɑɹhɑbˈɑ",
    "שלום": "ʃɑlˈOm",
    "שָׁלוֹם": "ʃˈɑlOm",
    "กรุงเทพ": "kɹˈuŋtɛp",
    "안녕하세요": "ˈɑnjɑŋhɑsɛjO",
    "こんにちは": "kOniʧˈiwɑ",
    "コーヒー": "kˈOhi",
    "नमस्ते": "nəmˈɑstA",
    "გამარჯობა": "ɡˈɑmɑɹʤObɑ",
    "ሰላም": "sˈəlɑm",
    "សួស្តី": "sˈuOstA",
    "ສະບາຍດີ": "sɑbˈIdi",
    "ᎣᏏᏲ": "OsˈijO",
}
FRONTENDS = [
    *(f"kokoro {language}" for language in KOKORO_LANGUAGES.values()),
    *(f"piper {language}" for language in ["en-us", "en", "de", "ru", "ar", "he", "cmn", "ja", "ko", "vi"]),
    "letters uk",
]
# "letter", as espeak-ng says it when it describes one, in English, German and Spanish.
DESCRIBED = re.compile("[lɭ][ˈˌ]?[ɛe]\u031e?[tTɾ][əɚ]|uːxʃt|imbolo")
FACES = [r"¯\_(ツ)_/¯", "¯(ツ)/¯", "ಠ_ಠ", "(╯°□°)╯︵┻━┻", "( ͡° ͜ʖ ͡°)", "ʕ•ᴥ•ʔ", "(´・ω・`)", "(ノಠ益ಠ)ノ", "Σ(ﾟДﾟ)"]


def frontend(name):
    kind, language = name.split()
    if kind == "kokoro":
        return KokoroFrontend(language)
    return PiperFrontend(language, UKRAINIAN if kind == "letters" else SYMBOLS, letters=kind == "letters")


def phonemes(name, text):
    return phoneme_text(frontend(name).words(text))


def voice(language="en-us"):
    return PhonemeVoice("test", 24000, language, KokoroFrontend(language).words, None, None, Timings())


def phones(text, mode, version="v2"):
    return " ".join(Frontend(version, allow_pypinyin=True).convert([text], mode)[0].symbols)


@pytest.fixture
def no_extras(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)


@pytest.mark.parametrize(("word", "expected"), AMERICAN.items())
def test_an_english_voice_says_a_word_of_any_script(no_extras, word, expected):
    assert phonemes("kokoro en", f"She said “{word}” twice.") == f"ʃˌi sˈɛd “{expected}” twˈIs."


@pytest.mark.parametrize("name", FRONTENDS)
def test_every_front_end_says_every_script_and_keeps_its_place(name):
    for word in AMERICAN:
        words = frontend(name).words(f"1, {word}, 2.")
        inside = [each for each in words if each.start >= 3 and each.end <= 3 + len(word)]
        assert len(phoneme_text(inside)) >= 4, word
        assert not DESCRIBED.search(phoneme_text(words)), word


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("kokoro fr", "გამარჯობა", "ɡˈamaʁʤoba"),  # the French r
        ("piper en-us", "你好", "nihˈaʊ"),
        ("piper he", "שָׁלוֹם", "ʃˈalom"),  # espeak-ng names each vowel point
        ("piper ru", "қазақ", "kazˈak"),
        ("piper ja", "東京", "tˈokjo"),
        ("kokoro en", "東京は雨", "tˈOkjO wˈɑ ˈɑmA"),
        ("kokoro en", "η θάλασσα", "ˈi θˈɑlɑsɑ"),
        ("kokoro en", "5個", "fˈIv ɡˈO"),
        ("letters uk", "так Σίβυλλα", "так сивила"),
        ("letters uk", "-2", "минуз два"),
    ],
)
def test_the_sounds_are_those_of_the_voice(name, text, expected):
    assert phonemes(name, text) == expected


def test_a_latin_letter_that_espeak_lacks_loses_its_accents():
    assert phonemes("piper de", "Nguyễn") == phonemes("piper de", "Nguyen")


@pytest.mark.parametrize("name", ["kokoro en", "kokoro es", "kokoro ja", "kokoro zh", "piper de", "piper ja"])
def test_no_letter_is_refused_or_described(name):
    letters = [chr(code) for code in range(0x250, 0x3400) if unicodedata.category(chr(code))[0] in "LM"]
    generator = random.Random(1)
    for _ in range(150):
        first = generator.randrange(len(letters) - 20)
        word = "".join(generator.choices(letters[first : first + 20], k=generator.randint(1, 3)))
        assert not DESCRIBED.search(phonemes(name, f"1 {word} 2")), word


def test_a_character_that_the_dictionary_lacks_is_still_said():
    assert "彁" in [word.text for word in KokoroFrontend("ja").words("これは彁です")]


def test_a_sign_with_no_known_sound_is_reported(caplog):
    warn_once.cache_clear()
    assert phonemes("kokoro en", "See 𓂀 here.") == phonemes("kokoro en", "See here.")
    assert "𓂀" in caplog.text


@pytest.mark.parametrize("face", FACES)
def test_an_emoticon_has_no_sound(face):
    for name in ("kokoro en", "kokoro ja", "piper de"):
        assert phonemes(name, f"OK {face}") == phonemes(name, "OK")
        assert phonemes(name, face) == ""
    assert phones(f"Who knows {face}", "auto") == phones("Who knows", "auto")
    assert not list(text_encoding.segments([face], False, None, "cut5"))


@pytest.mark.parametrize(
    "text", ["20 (°C/°F) é", "(ア・イ・ウ)", "the kana (ツ) is tsu", "(α・β)", "(30°, 40°)", "имя_файла"]
)
def test_brackets_that_are_no_face_are_kept(text):
    assert without_emoticons(text) == text


@pytest.mark.parametrize("mode", ["en", "auto"])
def test_gpt_sovits_says_other_scripts_without_extras(no_extras, mode):
    assert phones("Say 你好 now", mode) == "S EY1 N IY0 HH AW1 N AW1"
    for word in AMERICAN:
        said = phones(f"Say {word} now", mode).split()
        assert len(said) >= 8 and "UNK" not in said, word


@pytest.mark.parametrize(
    ("text", "mode", "version", "expected"),
    [
        ("他说привет。", "zh", "v2", "t a1 sh uo1 P R IY0 V EH1 T"),
        ("他说ありがとう", "zh", "v2", "AA0 R IY0 G AA1 T OW0"),
        ("这です", "ja", "v2", "JH"),
        ("大韓 민국", "ko", "v2", "HH AA1 N"),
        ("안녕", "auto", "v1", "AA1 N Y AA0 NG"),
    ],
)
def test_gpt_sovits_says_what_a_language_cannot_read_with_english_sounds(text, mode, version, expected):
    assert expected in phones(text, mode, version)


def test_gpt_sovits_knows_what_it_can_only_approximate(monkeypatch):
    sovits = Frontend("v2", allow_pypinyin=True)
    assert [sovits.is_foreign(word, "auto") for word in ("你你", "да")] == [False, True]
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert sovits.is_foreign("你你", "auto")


def test_a_long_text_in_another_script_is_refused_with_the_voice_to_use():
    with pytest.raises(InputError, match=r"Cyrillic.*Piper voice"):
        check_text("Привет, как дела? " * 50, voice())
    with pytest.raises(InputError, match=r"Japanese.*jf_alpha"):
        check_script("今日は晴れです。" * 80, voice())
    check_script("今日は晴れです。" * 80, voice("ja"))


def test_a_chapter_or_a_paragraph_in_another_script_stops_no_book():
    foreign = "Привет, как дела? " * 50
    check_text(foreign, voice(), title="")
    check_text(f"{'It was a long letter. ' * 10}\n\n{foreign}", voice())


def test_a_streamed_foreign_sentence_is_spoken_with_one_warning(caplog):
    warn_once.cache_clear()
    with caplog.at_level(logging.WARNING, "corevoice"):
        lines = list(voice().sentences(Fragments(iter(["He said 你好. ", "Спасибо! ", "Спасибо!"]))))
    assert [phoneme_text(line.words) for line in lines] == ["hˌi sˈɛd nihˈW.", "spɑsˈibɑ!", "spɑsˈibɑ!"]
    assert [record.getMessage().count("Cyrillic") for record in caplog.records] == [2]
