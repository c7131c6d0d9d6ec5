import codecs
import gzip
import io
import random
import unicodedata
import wave
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice._errors import InputError
from corevoice.text.decoding import decode_text

WESTERN = [
    "It wasn’t “naïve” — the café charged €5…\nAt 21.5°C, ½ of it melts.\n",
    "Où est l’élève ? Il a créé « un cœur » à Noël.\n",
    "„Der Fuß“, sagte Müller, „ist größer.“ ÜBER ALLES\n",
    "¿Qué pasó? ¡El niño comió más! Él está aquí.\n",
    "A ação não é fácil, irmã. É a lição nº 3.\n",
    "Perché è così? Là c’è più città.\n",
    "Þetta er það sem við þýðum á íslensku.\n",
    "Hyvää päivää. På øen bor en ærlig mand.\n",
    "café",
    "£5",
    "Acme™ ©2020, 5 µm ±2, 3×4 m², 9 m³, it´s §4 • São Paulo’s Škoda\n",
]
OTHER_SCRIPTS = {
    "ja": "東京は雨です。明日は晴れるでしょう。",
    "zh": "今天天气很好，我们一起去公园散步。",
    "ru": "Сегодня хорошая погода, и мы идём гулять в парк.",
    "ko": "오늘은 날씨가 좋아서 공원에 갑니다.",
    "el": "Σήμερα ο καιρός είναι καλός και πάμε στο πάρκο.",
    "hi": "आज मौसम अच्छा है।",
}


@pytest.mark.parametrize("text", [*WESTERN, *OTHER_SCRIPTS.values(), "Hi", "Fine 😀\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_encodings_with_any_mark_and_line_end(text, encoding):
    for mark in ("", "\ufeff"):
        for line_end in ("\n", "\r\n", "\r", "\r\r\n"):
            assert decode_text((mark + text.replace("\n", line_end)).encode(encoding), "f") == text


@pytest.mark.parametrize("text", WESTERN)
def test_windows_1252(text):
    assert decode_text(text.encode("cp1252"), "f") == text


@pytest.mark.parametrize(
    "text", [*WESTERN[1:5], "It wasn’t.", "“Hello,” she said — twice…", "café", "la canción", "hölzern"]
)
def test_mac_roman(text):
    assert decode_text(text.encode("mac_roman"), "f") == text


def test_stray_marks_controls_and_decomposed_letters():
    messy = "\ufeff\ufeffcafé\n\f\ufefftwo\fthree \x1b[1mbold\x1b[0m\r\n\x1a"
    assert decode_text(unicodedata.normalize("NFD", messy).encode(), "f") == "café\ntwo\nthree bold\n"
    assert decode_text(b"padded\n" + bytes(500), "f") == "padded\n"
    assert decode_text(b"", "f") == ""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OTHER_SCRIPTS["ja"], "shift_jis"),
        (OTHER_SCRIPTS["ja"], "euc_jp"),
        (OTHER_SCRIPTS["zh"], "gbk"),
        ("今天天氣很好，我們一起去公園散步。", "big5"),
        (OTHER_SCRIPTS["ko"], "euc_kr"),
        (OTHER_SCRIPTS["ru"], "windows-1251"),
        (OTHER_SCRIPTS["ru"], "koi8-r"),
        (OTHER_SCRIPTS["el"], "windows-1253"),
        ("Właśnie się zaczęła długa podróż na południe.", "windows-1250"),
        ("Příliš žluťoučký kůň běžel přes řeku.", "windows-1250"),
        ("Bugün hava çok sıcak, dışarı çıkmayı düşünmüyorum, yağış yok.", "windows-1254"),
        ("Le café était fermé, für Müller.", "cp850"),
    ],
)
def test_other_legacy_encodings_are_refused_with_a_cure_that_works(text, encoding):
    with pytest.raises(InputError, match=f"may be {encoding}.*--encoding"):
        decode_text(text.encode(encoding), "f")
    assert decode_text(text.encode(encoding), "f", encoding) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("It wasn’t a café”".encode()[:-1], "It wasn’t a café"),
        ("plain until the café".encode()[:-1], "plain until the caf"),
        ("It wasn’t ".encode() + "a café.".encode("cp1252"), "It wasn’t a café."),
        ("naïve it".encode() + b"\xe2\x80s", "naïve its"),
        ("東京は雨です。".encode()[1:], "京は雨です。"),
        ("It wasn’t a café.".encode().decode("cp1252").encode(), "It wasn’t a café."),
    ],
)
def test_damage_to_utf8_stays_local_and_is_reported(data, text, caplog):
    assert decode_text(data, "notes.txt") == text
    assert "notes.txt" in caplog.text


def zipped(member):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, "x")
    return buffer.getvalue()


def wav():
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(100))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (rb"{\rtf1\ansi Hello}", "RTF"),
        (zipped("word/document.xml"), "Word"),
        (zipped("a.txt"), "zip"),
        (gzip.compress(b"Hello", mtime=0), "compressed"),
        (wav(), "sound"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (random.Random(1).randbytes(3000), "binary"),
        (bytes(100), "binary"),
        (b"the first line is narrow\n" + "and this one is wide\n".encode("utf-16-le"), "mix"),
        ("wide\n".encode("utf-16") + b"and this line is narrow\n\n", "mix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(data, kind):
    with pytest.raises(InputError, match=f"^f .*{kind}"):
        decode_text(data, "f")


@pytest.mark.parametrize("text", ["ID3 tags name a song.", "RIFF is a container.", "BMW makes cars.", "PK is short."])
def test_words_that_begin_like_a_signature_are_text(text):
    assert decode_text(text.encode(), "f") == text


def test_named_encoding():
    assert decode_text("é".encode(), "f", "latin-1") == "Ã©"
    assert decode_text(codecs.BOM_UTF8 + "é".encode(), "f", "latin-1") == "é"
    for wrong in ("klingon", "base64", ""):
        with pytest.raises(InputError, match="Unknown encoding"):
            decode_text(b"a", "f", wrong)
    with pytest.raises(InputError, match="not valid utf-8 at byte 3"):
        decode_text(b"caf\xe9 noir", "f", "utf-8")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE]), st.binary(max_size=60))
def test_any_bytes_give_clean_text_or_one_line(mark, data):
    try:
        text = decode_text(mark + data, "f")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert text.encode().decode() == unicodedata.normalize("NFC", text)
        assert not set(text) & set("\r\x00\ufeff")
