"""Piper's settings file, phonemes and ids."""

import json
import logging
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corevoice.errors import InputError
from corevoice.models.piper.config import PiperConfig
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.g2p import symbols
from corevoice.text.lexicon import load_lexicon
from corevoice.text.normalize.language import LANGUAGES
from corevoice.text.words import phoneme_text, spoken_text

DATA = Path(__file__).parents[1] / "text/data"
CONFIG_PATH = DATA / "en_US-ljspeech-medium.onnx.json"
SETTINGS = json.loads(CONFIG_PATH.read_bytes())
SYMBOLS = set(SETTINGS["phoneme_id_map"])
# From piper-tts 1.8.0, and from piper-phonemize 1.1.0 where its older espeak-ng differs.
VECTORS = list(map(json.loads, (DATA / "piper-phonemes.jsonl").read_bytes().splitlines()))
# Piper misreads a heteronym in the first two, and runs the words round an ellipsis together.
IMPROVED = ("Please close", "They live", "Well...")


def phonemes(text, voice="en-us", available=SYMBOLS, lexicon=None):
    return phoneme_text(PiperFrontend(voice, available, lexicon).words(text))


def config(folder, **changes):
    path = folder / "voice.onnx.json"
    path.write_text(json.dumps(SETTINGS | changes))
    return PiperConfig.read(path)


@pytest.mark.parametrize("voice", sorted({vector["voice"] for vector in VECTORS}))
def test_plain_sentences_are_phonemised_as_piper_does(voice):
    for vector in VECTORS:
        # We write numbers out, and espeak-ng stresses their words a little otherwise than their digits.
        is_rewritten = voice[:2] in LANGUAGES and any(map(str.isdigit, vector["text"]))
        if vector["voice"] == voice and not vector["text"].startswith(IMPROVED) and not is_rewritten:
            expected = {vector["piper_tts"], vector.get("piper_phonemize")}
            if voice == "en-us":  # ours has the newer vowel of "more", and not yet the newer glide
                expected.add(vector.get("piper_phonemize", "").replace("oːɹ", "ɔːɹ"))
            assert phonemes(vector["text"], voice) in expected


def test_ids_are_pipers():
    vectors = [vector for vector in VECTORS if "ids" in vector]
    encode = PiperConfig.read(CONFIG_PATH).encode
    assert len(vectors) > 5
    assert [encode(vector["piper_tts"])[0] for vector in vectors] == [vector["ids"] for vector in vectors]


def test_each_id_knows_its_character_and_vowel_pairs_merge(tmp_path):
    table = {"_": [0], "^": [1], "$": [2], "a": [3], "ɪ": [4], "m": [5, 6], "aɪ": [7]}
    merged = config(tmp_path, phoneme_id_map=table, vowel_clusters=[["a", "ɪ"]])
    assert merged.encode("maɪa") == ([1, 0, 5, 6, 0, 7, 0, 3, 0, 2], [-1, -1, 0, 0, 0, 1, 1, 3, 3, -1])
    with pytest.raises(InputError, match=r"no symbol 'ʤ' \(U\+02A4\)"):
        merged.encode("aʤ")


def test_words_that_espeak_runs_together_each_get_their_share():
    words = PiperFrontend("en-us", SYMBOLS).words("Out of the house")
    assert [word.phonemes for word in words] == ["ˌaʊɾ", "əv", "ðə", "hˈaʊs"]
    assert [word.joined for word in words] == [True, False, False, False]


def test_english_has_the_shared_text_normalisation_and_heteronyms():
    assert phonemes("The fee is **$640**.") == phonemes("The fee is six hundred forty dollars.")
    assert "klˈoʊz" in phonemes("Please close the door.")
    assert phonemes("The ATM works.") == "ðɪ ˌeɪtˌiːˈɛm wˈɜːks."


def test_an_american_voice_on_the_british_accent_reads_as_an_american():
    assert spoken_text(PiperConfig.read(CONFIG_PATH).frontend().words("640")) == "six hundred forty"


@pytest.mark.parametrize(
    ("written", "expected"),
    [("ʤˈæm", "dʒˈæm"), ("ʧˈAn", "tʃˈeɪn"), ("gˈoʊ", "ɡˈoʊ"), ("d͡ʒˈæm", "dʒˈæm"), ("ˈɪç", "ˈɪc\u0327")],
)
def test_users_phonemes_lose_no_sound(written, expected):
    assert phonemes(f"[it](/{written}/)") == expected
    assert phonemes("Siobhan", lexicon=load_lexicon({"Siobhan": f"/{written}/"})) == expected


def test_users_phonemes_that_the_voice_lacks_are_refused_by_name():
    with pytest.raises(InputError, match=r"hold 'ɦ' \(U\+0266\).*nearest is 'h'"):
        phonemes("[ha](/ɦˈa/)", available=SYMBOLS - {"ɦ"})


def test_a_voice_without_the_syllabic_mark_gets_a_schwa_and_no_warning(caplog):
    assert "ʔn\u0329" in phonemes("Ask for the kitten.")
    assert "ʔən" in phonemes("Ask for the kitten.", available=SYMBOLS - {"\u0329"})
    assert not caplog.records


def test_a_symbol_with_no_near_one_is_warned_about_once(caplog):
    symbols.warn_once.cache_clear()
    with caplog.at_level(logging.WARNING, "corevoice"):
        assert {phonemes("think thin", available=SYMBOLS - {"θ"}) for _ in range(5)} == {"ˈɪŋk ˈɪn"}
    assert len(caplog.records) == 1


def test_the_settings_are_read(tmp_path):
    read = config(tmp_path, num_speakers=3, speaker_id_map={"ann": 2}, phoneme_map={"h": ["x"]})
    assert (read.sample_rate, read.espeak_voice, read.language, read.speakers) == (22050, "en", "en_US", {"ann": 2})
    assert (read.noise_scale, read.length_scale, read.noise_w) == (0.667, 1.0, 0.333)
    assert phoneme_text(read.frontend().words("hello")) == "xəlˈəʊ"


def test_a_voice_that_reads_letters(tmp_path):
    table = {symbol: [index] for index, symbol in enumerate("_^$ ,такийґ")}
    frontend = config(tmp_path, phoneme_type="text", espeak={"voice": "uk"}, phoneme_id_map=table).frontend()
    assert phoneme_text(frontend.words("Так, такий!")) == "так, такий"
    with pytest.raises(InputError, match="none for '5'"):
        frontend.words("так 5")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_by_an_editor_read_the_same(tmp_path, encoding):
    path = tmp_path / "voice.json"
    path.write_text(
        json.dumps(SETTINGS | {"num_symbols": 256.0}, ensure_ascii=False, indent=2), encoding, newline="\r\n"
    )
    assert PiperConfig.read(path) == PiperConfig.read(CONFIG_PATH)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *[({"phoneme_type": kind}, f"type '{kind}'") for kind in ("pinyin", "hebrew", "japanese", "thai")],
        ({"audio": {}}, "has no audio.sample_rate"),
        ({"audio": {"sample_rate": "22050"}}, "audio.sample_rate must be"),
        ({"espeak": None}, "has no espeak.voice"),
        ({"phoneme_id_map": {"a": [1]}}, "phoneme_id_map must be"),
        ({"num_symbols": 10}, "phoneme_id_map must be"),
        ({"speaker_id_map": {"ann": 1}}, "speaker_id_map must be"),
        ({"vowel_clusters": [["a", "ɪ"]]}, "vowel_clusters must be"),
        ({"inference": {"noise_w": float("nan")}}, "noise_w must be"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        config(tmp_path, **changes)


@pytest.mark.parametrize(
    "data", [None, b"", b"[]", b"{", b"\x08\x07\x12\x00\xff", pytest.param(b"[" * 9999, id="deep")]
)
def test_a_file_that_is_not_settings_is_refused(tmp_path, data):
    path = tmp_path / "voice.json"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=r"voice\.json"):
        PiperConfig.read(path)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "voice", "code"]), inner),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(name=st.sampled_from([*SETTINGS, "vowel_clusters", "hop_length", "default_speaker_id"]), value=VALUES)
def test_any_value_in_the_settings_is_usable_or_refused(tmp_path, name, value):
    try:
        read = config(tmp_path, **{name: value})
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert read.encode("a")[0] == [1, 0, 14, 0, 2]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    voice=st.sampled_from(["en-us", "de", "ru", "fr", "cmn", "vi"]),
    parts=st.lists(st.sampled_from([*'a1 ,.-"()$%', "of the ", "да", "[pause:1s]"]) | st.characters(), max_size=12),
)
def test_any_text_can_be_encoded_or_is_refused(voice, parts):
    try:
        words = PiperFrontend(voice, SYMBOLS).words("".join(parts))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(word.phonemes for word in words if word.text)
        assert set(phoneme_text(words)) <= SYMBOLS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The heater uses too much power.", "jˈuːzᵻz"),
        ("Label both axes of the graph.", "iːz"),
        ("Please document your changes.", "mˌɛnt"),
        ("Celtic beat Rangers on Saturday.", "sˈɛltɪk"),
    ],
)
def test_readings_with_the_same_stress_are_told_apart(text, expected):
    assert expected in phonemes(text)
