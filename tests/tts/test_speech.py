"""Real speech from the library calls, judged by a real recogniser and an independent meter."""

import difflib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from measures import decoded, loudness, silences

import corevoice
from corevoice.models.kokoro import PUBLISHED
from corevoice.models.kokoro.network import Network
from corevoice.tts.trimming import speech_span

PARAGRAPH = "When the last train had gone, she locked the office. The streets were quiet. Nobody saw her leave."


def likeness(heard, said):
    return difflib.SequenceMatcher(None, heard, said).ratio()


def joined(chunks):
    chunks = list(chunks)
    return corevoice.Audio(np.concatenate([chunk.samples for chunk in chunks]), chunks[0].rate)


@pytest.mark.parametrize("voice", [name for name in PUBLISHED if name[0] in "ab"])
def test_every_english_voice_is_understood_and_level(kokoro, hear, voice):
    audio = kokoro.speak("The meteorological office is closed.", voice=voice)
    assert audio.samples.dtype == np.float32 and audio.rate == 24000
    assert likeness(hear(audio), "the meteorological office is closed") > 0.9
    lufs, peak = loudness(audio.samples, audio.rate)
    assert lufs == pytest.approx(-16, abs=0.5) and peak <= -1


@pytest.mark.parametrize(
    ("voice", "language", "text"),
    [
        ("ef_dora", "es", "la casa de mi madre es muy grande"),
        ("ff_siwis", "fr", "la maison de ma mère est très grande"),
        ("if_sara", "it", "la casa di mia madre è molto grande"),
        ("pf_dora", "pt", "a casa da minha mãe é muito grande"),
        ("jf_alpha", "ja", "今日は天気がいいですね"),
        ("zf_xiaoxiao", "zh", "我今天很想喝一杯水"),
    ],
)
def test_the_voice_implies_the_language(kokoro, hear, voice, language, text):
    assert likeness(hear(kokoro.speak(text, voice), language), text) > 0.8


def test_every_other_voice_speaks(kokoro):
    texts = {"e": "Hola.", "f": "Salut.", "h": "नमस्ते।", "i": "Ciao.", "j": "はい。", "p": "Olá.", "z": "你好。"}
    clips = [kokoro.speak(texts[name[0]], name) for name in PUBLISHED if name[0] in texts]
    assert len(clips) == 26 and all(0.5 <= clip.duration < 2 and len(clip.words) == 1 for clip in clips)


@pytest.mark.parametrize("model", ["kokoro", "piper"])
def test_the_spoken_form_and_the_lexicon_reach_the_ear(request, hear, model):
    audio = request.getfixturevalue(model).speak(
        "It is **-3°C** in the Xq, so [wear](/tˈAk/) a coat.", lexicon={"Xq": "garden"}
    )
    heard = hear(audio).replace("three", "3")
    assert "3 degrees celsius in the garden" in heard and "take a" in heard


def test_a_word_outside_the_lexicon_is_spoken(kokoro):
    name = kokoro.speak("Ask Zorvane about it.").words[1]
    assert name.text == "Zorvane" and name.end - name.start > 0.3


def test_text_past_the_models_limit_is_all_spoken(kokoro):
    audio = kokoro.speak("the lamp is on and " * 40, speed=2)
    assert len(audio.words) == 200 and all(word.end > word.start for word in audio.words)
    assert silences(audio.samples, audio.rate)[2] < 0.3


@pytest.mark.parametrize("model", ["kokoro", "piper"])
def test_duration_follows_speed(request, model):
    tts = request.getfixturevalue(model)
    slow, usual, fast = (tts.speak("Good evening to all of you.", speed=speed).duration for speed in (0.8, 1, 1.3))
    assert slow > 1.08 * usual and fast < 0.92 * usual


def test_edges_are_trimmed_and_gaps_are_short(kokoro):
    audio = kokoro.speak("Yes. Done. Anything else? I will be here all day.")
    lead, tail, gap = silences(audio.samples, audio.rate)
    assert lead < 0.1 and tail < 0.2 and 0.2 < gap < 0.6


def test_a_written_pause_is_silence_of_that_length(kokoro):
    audio = kokoro.speak("Ready [pause:1.5s] go.")
    assert silences(audio.samples, audio.rate)[2] == pytest.approx(1.6, abs=0.1)


def test_trimming_keeps_speech_after_a_long_quiet():
    tone, quiet = np.sin(np.arange(8000, dtype=np.float32)), np.zeros(24000, np.float32)
    first, last = speech_span(np.concatenate([quiet, tone, quiet, tone / 10, quiet]), 16000)
    assert 23000 < first < 24000 and 64000 < last < 65500


@pytest.mark.parametrize(("name", "rate"), [("a.wav", None), ("a.mp3", 44100), ("a.opus", None), ("a.flac", 8000)])
def test_saved_files_are_level_in_any_format(piper, tmp_path, name, rate):
    seconds = piper.save(PARAGRAPH, tmp_path / name, rate=rate)
    samples, rate = decoded(tmp_path / name)
    lufs, peak = loudness(samples, rate)
    assert lufs == pytest.approx(-16, abs=0.5) and peak <= -1
    assert len(samples) / rate == pytest.approx(seconds, abs=0.03)


def test_the_level_can_be_changed_or_left_alone(kokoro):
    quiet, raw = kokoro.speak(PARAGRAPH[:52], loudness=-27), kokoro.speak("Good evening.", loudness=None)
    assert loudness(quiet.samples, 24000)[0] == pytest.approx(-27, abs=0.5)
    rendered = kokoro.render("ɡˈʊd ˈivnɪŋ.")
    assert np.linalg.norm(raw.samples) == pytest.approx(np.linalg.norm(rendered.samples), rel=0.02)


def test_a_stream_is_understood_level_and_without_long_gaps(kokoro, hear):
    chunks = list(kokoro.stream(PARAGRAPH, voice="am_michael"))
    assert [word.text for word in chunks[0].words] == ["When", "the", "last", "train", "had", "gone"]
    audio = joined(chunks)
    assert hear(audio) == PARAGRAPH.lower().replace(",", "").replace(".", "")
    lufs, peak = loudness(audio.samples, audio.rate)
    assert lufs == pytest.approx(-16, abs=1) and peak <= -1
    assert max(silences(audio.samples, audio.rate)) < 0.6


def test_a_stream_speaks_before_its_text_has_all_come(piper):
    heard_first = threading.Event()

    def fragments():
        yield from PARAGRAPH[:60]
        assert heard_first.wait(60)
        yield from PARAGRAPH[60:]

    stream = piper.stream(fragments())
    first = next(stream)
    heard_first.set()
    assert np.array_equal(joined([first, *stream]).samples, joined(piper.stream(PARAGRAPH)).samples)


def test_a_stream_renders_ahead_but_not_without_bound_and_stops_when_closed(piper):
    taken, ahead = [], threading.Event()

    def endless():
        while True:
            taken.append(None)
            if len(taken) == 5:
                ahead.set()
            yield "This sentence comes again. "

    stream = piper.stream(endless())
    next(stream)
    assert ahead.wait(60)
    stream.close()
    for thread in threading.enumerate():
        if thread.name == "corevoice-stream":
            thread.join(60)
    assert len(taken) < 9


def test_nan_in_the_second_segment_reaches_the_consumer_and_spares_the_old_file(kokoro, monkeypatch, tmp_path):
    original, calls = Network.__call__, []

    def spoil_every_second(*arguments):
        calls.append(None)
        samples, frames = original(*arguments)
        samples[len(samples) // 2] *= np.nan if len(calls) % 2 == 0 else 1
        return samples, frames

    monkeypatch.setattr(Network, "__call__", spoil_every_second)
    stream = kokoro.stream(PARAGRAPH)
    assert next(stream).duration > 1
    with pytest.raises(corevoice.Error, match="NaN"):
        next(stream)
    path = tmp_path / "old.wav"
    path.write_bytes(b"precious")
    with pytest.raises(corevoice.Error, match="NaN"):
        kokoro.save(PARAGRAPH, path)
    assert path.read_bytes() == b"precious" and list(tmp_path.iterdir()) == [path]


def test_leaving_in_the_middle_of_a_stream_exits_cleanly(kokoro):
    code = f"import corevoice; stream = corevoice.load('kokoro').stream({PARAGRAPH!r}); next(stream)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_threads_may_share_a_model(kokoro):
    voices = ["af_heart", "bm_lewis", "am_puck", "ff_siwis"]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda voice: kokoro.speak("Bonjour.", voice).samples, voices))
    for voice, samples in zip(voices, together, strict=True):
        assert np.array_equal(samples, kokoro.speak("Bonjour.", voice).samples)


@pytest.mark.parametrize("model", ["kokoro", "piper"])
def test_words_are_timed_and_lead_back_to_the_text(request, hear, model):
    text = "“A **well-known** cook paid $4.50,” she said.\r\nThen [pause:1s] elephants walked home."
    audio = request.getfixturevalue(model).speak(text)
    expected = ["A", "well-known", "cook", "paid", "$4.50", "she", "said", "Then", "elephants", "walked", "home"]
    assert [word.text for word in audio.words] == expected
    assert all(text.startswith(word.text, word.offset) for word in audio.words)
    assert "".join(word.display for word in audio.words).startswith("“A well-known cook paid $4.50,” she said.\n")
    times = [time for word in audio.words for time in (word.start, word.end)]
    assert times == sorted(times) and times[-1] <= audio.duration
    first, last = round(audio.words[2].start * audio.rate), round(audio.words[4].end * audio.rate)
    assert hear(corevoice.Audio(audio.samples[first:last], audio.rate)).endswith("paid $4 50")


@pytest.mark.parametrize("method", ["speak", "stream"])
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "nothing to say"),
        ([], {}, "nothing to say"),
        (None, {}, "string"),
        ([b"bytes"], {}, "bytes"),
        ("Hi.", {"voice": "af_hart"}, "Did you mean 'af_heart'"),
        ("Hi.", {"voice": 3}, "name"),
        ("Hi.", {"speed": 0}, "Speed"),
        ("Hi.", {"speed": float("nan")}, "Speed"),
        ("Hi.", {"speed": "fast"}, "Speed"),
        ("Hi.", {"loudness": 3}, "Loudness"),
        ("Hi.", {"temperature": 0}, "no option 'temperature'"),
    ],
)
def test_refusals(kokoro, method, text, options, message):
    with pytest.raises(corevoice.InputError, match=message):
        result = getattr(kokoro, method)(text, **options)
        list(result)


@pytest.mark.parametrize(("text", "seconds"), [("👍", 0.3), ("...", 0.3), ("---", 0.3), ("... 🎉 [pause:1s]", 1)])
def test_a_fragment_with_no_words_is_a_short_silence_in_a_stream(piper, text, seconds):
    for given in (text, iter([text])):
        [chunk] = piper.stream(given)
        assert chunk.duration == pytest.approx(seconds) and not chunk.samples.any()
    around = piper.stream(iter(["Good news. ", text, "\n\nIt works."]))
    assert [word.text for chunk in around for word in chunk.words] == ["Good", "news", "It", "works"]
    with pytest.raises(corevoice.InputError, match="nothing to say"):
        piper.speak(text)


@pytest.mark.parametrize(
    "options", [{"captions": True}, {"path": None}, {"path": "a\0.wav"}, {"lexicon": 3}, {"format": 3}]
)
def test_arguments_of_the_wrong_kind_are_refusals(piper, tmp_path, options):
    with pytest.raises(corevoice.InputError):
        piper.save("Hi.", **{"path": tmp_path / "a.wav"} | options)
