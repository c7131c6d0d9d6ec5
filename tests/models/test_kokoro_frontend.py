"""Kokoro's front end in each of its languages."""

import importlib.util
import json
import logging
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.errors import InputError
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.g2p.mandarin import syllable_phonemes
from corevoice.models.kokoro.languages import KOKORO_LANGUAGES, kokoro_language
from corevoice.text.g2p import symbols
from corevoice.text.g2p.espeak_clauses import share_out
from corevoice.text.g2p.kana import kana_phonemes
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS
from corevoice.text.lexicon import load_lexicon
from corevoice.text.normalize.chinese_numerals import whole_number
from corevoice.text.sentences import sentences
from corevoice.text.words import phoneme_text

# misaki 0.9.4's output, with unidic-lite for Japanese.
DATA = Path(__file__).parents[1] / "text/data"
REFERENCE = list(map(json.loads, (DATA / "misaki-phonemes.jsonl").read_bytes().splitlines()))
# Where the reference's dictionary picks a stiffer or a wrong reading.
OUR_READINGS = {"βatakɯɕi": "βataɕi", "asɨβa": "aɕitaβa", "ɲiʔpoɴ": "ɲihoɴ", "joːçi": "joːbʲi"}
LANGUAGES = list(KOKORO_LANGUAGES.values())


def words(language, text, lexicon=None):
    module = {"ja": "pyopenjtalk", "zh": "rjieba"}.get(language)
    if module and importlib.util.find_spec(module) is None:
        pytest.skip(f"needs the extra {language}")
    return KokoroFrontend(language, lexicon).words(text)


def phonemes(language, text):
    return phoneme_text(words(language, text))


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *[("en", "en-us"), ("EN_GB", "en-gb"), ("British English", "en-gb"), ("fr", "fr-fr"), ("fr-CA", "fr-fr")],
        *[("pt", "pt-br"), ("pt_BR.UTF-8", "pt-br"), ("cmn", "zh"), ("zh-Hans-CN", "zh"), ("Spanish", "es")],
        *[(code, code) for code in LANGUAGES],
        *KOKORO_LANGUAGES.items(),
    ],
)
def test_a_language_has_many_spellings(name, code):
    assert kokoro_language(name) == code


@pytest.mark.parametrize("name", ["", "de", "zh-yue", "Spansh"])
def test_an_unknown_language_is_refused_with_the_choices(name):
    with pytest.raises(InputError, match=r"Unknown language .* Kokoro speaks en-us, en-gb, es"):
        kokoro_language(name)


@pytest.mark.parametrize("language", LANGUAGES[2:])
def test_phonemes_are_the_references(language):
    """But for spaces round marks, between Japanese words, and the Spanish marks that the model has no id for."""
    spaces = " " if language == "ja" else " (?=[;?!”])"
    cases = [case for case in REFERENCE if case["language"] == language]
    assert len(cases) >= 10
    for case in cases:
        if language not in ("ja", "zh") and re.search(r"\d", case["text"]):
            continue  # we write numbers out, and espeak-ng stresses their words a little otherwise than their digits
        expected = re.sub(f"[¿¡]|{spaces}", "", case["phonemes"])
        for theirs, ours in OUR_READINGS.items():
            expected = re.sub(f"(?<!m){theirs}", ours, expected)
        assert re.sub(spaces, "", phonemes(language, case["text"])) == expected


def test_each_word_keeps_its_place_and_its_liaison():
    text = "Les enfants ont un ami, parce que oui."
    found = words("fr", text)
    assert [text[word.start : word.end] for word in found] == re.findall(r"\w+", text)
    assert [word.phonemes for word in found[:5]] == ["lez", "ɑ̃fˈɑ̃z", "ˈɔ̃t", "œ̃n", "amˈi"]
    assert (found[5].phonemes, found[5].joined) == ("paʁs", True)


@pytest.mark.parametrize(
    ("language", "text", "spans"),
    [
        ("ja", "東京は23度です。", ["東京", "は", "23", "度", "です"]),
        ("zh", "我们用 Linux 工作。", ["我们", "用", "Linux", "工作"]),
        ("es", "Son **$5** hoy", ["Son", "$5", "$5", "hoy"]),
    ],
)
def test_spans_point_at_the_original_text(language, text, spans):
    assert [text[word.start : word.end] for word in words(language, text)] == spans


@pytest.mark.parametrize(
    ("clause", "alone", "shares"),
    [
        ("ɪnðə hˈaʊs", ["ˈɪn", "ðˈə", "hˈaʊs"], ["ɪn", "ðə ", "hˈaʊs "]),
        ("fəɹə wˈaɪl", ["fˈɔː", "ˈeɪ", "wˈaɪl"], ["fəɹ", "ə ", "wˈaɪl "]),
        ("ab kd ef", ["ab", "kd ef"], ["ab ", "kd ef "]),
    ],
)
def test_a_clause_is_shared_out(clause, alone, shares):
    assert share_out(clause, alone) == shares


@pytest.mark.parametrize(
    ("language", "text", "same_as"),
    [
        ("ja", "3本", "サンボン"),
        ("ja", "４月１日", "シガツツイタチ"),
        ("ja", "$5", "ゴドル"),
        ("ja", "-3℃", "マイナスサンド"),
        ("ja", "1,200円", "千二百円"),
        ("ja", "3〜5人", "三から五人"),
        ("ja", "10:30", "十時三十分"),
        ("ja", "ﾃﾞｰﾀ", "データ"),
        ("ja", "USB", "ユーエスビー"),
        ("zh", "2个", "两个"),
        ("zh", "第2个", "第二个"),
        ("zh", "2024年", "二零二四年"),
        ("zh", "45.5%", "百分之四十五点五"),
        ("zh", "-3°C", "零下三摄氏度"),
        ("zh", "￥1,200", "一千二百元"),
        ("zh", "10:05", "十点零五分"),
        ("zh", "3-5天", "三到五天"),
        ("zh", "2/3", "三分之二"),
    ],
)
def test_numbers_and_signs_in_japanese_and_mandarin(language, text, same_as):
    def sounds(text):
        return re.sub("[ɴɲŋm]", "n", phonemes(language, text).replace(" ", ""))

    assert sounds(text) == sounds(same_as)


@pytest.mark.parametrize(
    ("digits", "said"),
    [("10", "十"), ("110", "一百一十"), ("1005", "一千零五"), ("100200", "十万零二百"), ("007", "零零七")],
)
def test_mandarin_whole_numbers(digits, said):
    assert whole_number(digits) == said


def test_kana_and_pinyin_tables():
    assert [*map(kana_phonemes, ["シンブン", "きゅう", "ファン", "キッテ", "ウィ"])] == [
        *["ɕimbɯɴ", "kʲɨɯ", "ɸaɴ", "kʲiʔte", "βi"]
    ]
    assert [*map(syllable_phonemes, ["zhi1", "xuan2", "lv3", "yong4", "de5", "zzz1"])] == [
        *["ꭧɨ→", "ɕɥɛ↗n", "ly↓", "jʊ↘ŋ", "tɤ", ""]
    ]


@pytest.mark.parametrize(("language", "text"), [("ja", "私はZorvaneです"), ("zh", "我是Zorvane先生")])
def test_latin_words_are_spoken(language, text):
    assert phonemes("en", "Zorvane") in phonemes(language, text)


def test_long_japanese_is_whole_with_stops_or_without():
    once = phonemes("ja", "今日は晴れです。")
    assert [phonemes("ja", sentence.text) for sentence in sentences(["今日は晴れです。" * 60])] == [once] * 60
    assert phonemes("ja", "今日は晴れです。" * 60) == " ".join([once] * 60)
    assert phonemes("ja", "今日は晴れです" * 600).count("haɾe") == 600


@pytest.mark.parametrize(("language", "text"), [("es", "casa "), ("zh", "天气"), ("hi", "घर ")])
def test_a_long_clause_loses_nothing(language, text):
    assert phonemes(language, text * 1000).count(phonemes(language, text)[-3:]) == 1000


def test_a_lone_greek_letter_is_named():
    assert phonemes("en", "The α particle and λ.") == phonemes("en", "The alpha particle and lambda.")


@pytest.mark.parametrize(("language", "module"), [("ja", "pyopenjtalk"), ("zh", "rjieba"), ("zh", "pypinyin")])
def test_a_missing_extra_gives_the_command(monkeypatch, language, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=re.escape(f'pip install ".[{language}]"')):
        KokoroFrontend(language)


@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("en", "gˈeɪt", "ɡˈAt"),
        ("en", "ɡˈAt", "ɡˈAt"),
        ("es", "gˈat͡ʃo", "ɡˈaʧo"),
        ("es", "ˈero", "ˈero"),  # the English table would make this "ˈɛɹɔ"
        ("fr", "bˈõ", "bˈo\u0303"),
        ("ja", "toːkʲoː", "toːkʲoː"),
        ("zh", "ꭧʊ→ŋ", "ꭧʊ→ŋ"),
    ],
)
def test_users_phonemes_are_converted(language, written, expected):
    assert phonemes(language, f"[Москва](/{written}/)") == expected


@pytest.mark.parametrize("language", ["en", "es"])
def test_users_phonemes_that_the_model_lacks_are_refused_by_name(language):
    with pytest.raises(InputError, match=r"'click' hold 'ǂ' \(U\+01C2\)"):
        words(language, "[click](/ˈǂa/)")


@pytest.mark.parametrize("language", ["es", "ja", "zh"])
def test_the_lexicon_and_pauses_serve_every_language(language):
    found = words(language, "Siobhan [pause:2s] 5", load_lexicon({"Siobhan": "/ʃɪvˈɔn/"}))
    assert found[0].phonemes == "ʃɪvˈɔn"
    assert [word.pause for word in found if word.pause] == [2]


def test_a_missing_symbol_is_mapped_or_warned_about_once(caplog):
    symbols.warn_once.cache_clear()
    with caplog.at_level(logging.WARNING, "corevoice"):
        assert [symbols.fitted("ɦʐn\u0329 ǂa", SYMBOL_IDS) for _ in range(3)] == ["hʒᵊn a"] * 3
    assert [record.getMessage() for record in caplog.records] == [
        "The voice has no symbol for 'ǂ' (U+01C2); it is left out."
    ]


def test_threads_share_every_front_end():
    cases = [(case["language"], case["text"]) for case in REFERENCE[::3]]
    expected = [phonemes(*case) for case in cases]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda case: phonemes(*case), cases * 4)) == expected * 4


PARTS = [*"0123456789 ,.-:/%°$€₹½²'“”()!?~ーっα", " ", "casa", "km", "R$", "h", "[pause:1s]"]
OWN_PARTS = {"ja": ["東京", "です", "ン", "ャ", "人", "々"], "zh": ["天气", "年", "个", "嗯"], "hi": ["घर", "्", "५"]}


@pytest.mark.parametrize("language", LANGUAGES)
@settings(derandomize=True, max_examples=60, deadline=None)
@given(data=st.data())
def test_any_text_gives_valid_words_or_a_refusal(language, data):
    parts = st.sampled_from(PARTS + OWN_PARTS.get(language, []) * 3)
    text = "".join(data.draw(st.lists(parts | parts | st.characters(), max_size=12)))
    try:
        found = words(language, text)
    except InputError as error:
        assert "\n" not in str(error)
        return
    assert set(phoneme_text(found)) <= set(SYMBOL_IDS)
    assert all(word.phonemes and 0 <= word.start < word.end <= len(text) for word in found if word.text)
    assert any(word.text for word in found) or not re.search("[1-9]|casa", text.replace("[pause:1s]", ""))
