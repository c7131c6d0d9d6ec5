"""The whole pipeline, on real models."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import recordings
import soxr
from recordings import needs_shared
from short_speech import words_in

import corevoice
from corevoice import Audio, InputError
from corevoice.eval.scoring import Errors, errors, words

TEXT = "Hey Atticus, turn on the kitchen lights. Then tell me about the weather for tomorrow."
STORY = "When the last train had gone, she locked the office and walked home. Nobody could remember who planted it."


def clip(*parts):
    """Samples, and numbers that stand for seconds of silence."""
    return Audio(np.concatenate([np.zeros(int(16000 * part)) if np.isscalar(part) else part for part in parts]), 16000)


def test_text_segments_and_language(whisper, speech):
    result = whisper.transcribe(clip(speech))
    assert (result.text, result.language, result.duration) == (TEXT, "en", round(len(speech) / 16000, 3))
    assert [segment.text for segment in result.segments] == [TEXT[:40], TEXT[41:]] and not result.warnings


def test_word_times_agree_with_the_synthesiser(asr, said):
    audio = said(STORY)
    heard = words_in(asr.transcribe(audio).segments)
    assert words(" ".join(word.text for word in heard)) == words(STORY)
    missed = np.abs(
        [(ours.start - real.start, ours.end - real.end) for ours, real in zip(heard, audio.words, strict=True)]
    )
    assert missed.mean() < 0.08 and missed.max() < 0.3


def test_times_count_from_the_start_of_a_long_recording(asr, speech):
    """Eight sayings run on without a pause long enough to end a speech segment, so it has to be cut."""
    result, seconds = asr.transcribe(clip(70, *[speech, 0.3] * 8, 5, speech)), len(speech) / 16000
    assert words(result.text).count("kitchen") == words(result.text).count("weather") == 9
    starts = [word.start for word in words_in(result.segments) if "Hey" in word.text]
    expected = [70 + index * (seconds + 0.3) for index in range(9)]
    expected[-1] += 5
    assert starts == pytest.approx(expected, abs=0.25)


def test_each_speech_segment_has_its_own_language(whisper, speech, spanish):
    result = whisper.transcribe(clip(speech, 3, spanish))
    assert [segment.language for segment in result.segments[::2]] == ["en", "es"] and result.language == "en"
    assert "playa" in result.text and "beach" in whisper.transcribe(clip(spanish), translate=True).text


@pytest.mark.parametrize("language", ["en", "EN", "en-US", "en_GB.UTF-8", "English", "auto"])
def test_spellings_of_a_language(moonshine, speech, language):
    assert moonshine.transcribe(clip(speech[:32000]), language).language == "en"


@pytest.mark.parametrize(
    "options", [{"beam": 3}, {"full_window": True}, {"detect_speech": False}, {"beam": 2, "context": "Atticus"}]
)
def test_other_ways_to_decode(whisper, speech, options):
    assert words(whisper.transcribe(clip(speech), **options).text) == words(TEXT)


def test_any_rate_type_and_source(whisper, speech, tmp_path):
    stereo = (soxr.resample(speech, 16000, 48000)[:, None] * [30000, 20000]).astype(np.int16)
    path = tmp_path / "speech.m4a"
    Audio(stereo, 48000).save(path)
    for audio in (
        Audio(stereo, 48000),
        Audio(soxr.resample(speech, 16000, 8000), 8000),
        path,
        io.BytesIO(path.read_bytes()),
    ):
        assert words(whisper.transcribe(audio).text) == words(TEXT)


@pytest.mark.parametrize("detect_speech", [True, False])
@pytest.mark.parametrize("seconds", [0, 0.001, 3])
def test_silence_gives_nothing_whatever_the_context(asr, seconds, detect_speech):
    result = asr.transcribe(clip(seconds), context="Marigold", detect_speech=detect_speech)
    assert (result.text, result.segments, result.language) == ("", (), None)


def test_hiss_and_hum_give_nothing(asr):
    hum = 0.2 * np.sin(2 * np.pi * 100 * np.arange(80000) / 16000)
    assert asr.transcribe(clip(hum, np.random.default_rng(0).normal(0, 0.05, 80000)), context="Hey Atticus").text == ""


@pytest.mark.parametrize(("text", "voice"), [("Yes.", "af_heart"), ("Stop.", "am_adam"), ("Next.", "bf_emma")])
def test_one_word_is_not_taken_for_noise(whisper, said, text, voice):
    assert words(whisper.transcribe(said(text, voice), "en").text) == words(text)


@pytest.mark.parametrize("options", [{}, {"detect_speech": False}])
def test_a_short_command_in_room_tone_is_written_once(speech, options):
    samples = clip(1, speech[14000:36000], 5 if options else 1).samples
    noisy = clip(samples + np.random.default_rng(0).normal(0, 0.002 if options else 0.02, len(samples)))
    asr = corevoice.load("whisper-tiny")
    assert not asr._model.shortens
    asr._model.shortens = True  # which makes it the likeliest to repeat itself
    heard = asr.transcribe(noisy, "en", **options).text
    assert words(heard) == words("Turn on the kitchen lights.")


def test_a_stammer_and_then_hum_does_not_run_on(asr, speech):
    hum = 0.05 * np.sin(2 * np.pi * 120 * np.arange(20 * 16000) / 16000)
    result = asr.transcribe(clip(*[speech[:4000]] * 5, speech, hum))
    assert "weather for tomorrow" in result.text and len(words(result.text)) < 25


def test_a_loop_is_cut_and_flagged(moonshine, speech, monkeypatch):
    """The model is left only one token to say."""
    [token] = moonshine._model.tokenize("no", first=False)
    monkeypatch.setattr(moonshine._model, "suppress_tokens", lambda logits, first: logits[:, token].fill(1000))
    result = moonshine.transcribe(clip(speech))
    assert (
        set(result.text.split()) == {"no"}
        and len(result.text) < 9
        and result.segments[0].looped
        and "repeated itself" in result.warnings[0]
    )


def test_speech_after_an_early_stop_is_still_heard(whisper, speech, monkeypatch):
    """The model is made to end at the first full stop of every pass."""
    model = whisper._model
    step = type(whisper.encode(clip(0.1))._audio).step
    [full_stop], [end] = model.vocabulary.encode("."), model.stop_tokens

    def stopping(output, tokens, states):
        logits = step(output, tokens, states)
        logits[np.equal(tokens, full_stop), end] = 1000
        return logits

    monkeypatch.setattr("corevoice.models.whisper.model._EncoderOutput.step", stopping)
    assert words(whisper.transcribe(clip(speech)).text) == words(TEXT)


def test_threads_share_a_recogniser_and_their_number_changes_nothing(whisper, speech, spanish):
    clips = [clip(speech), clip(spanish)] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(whisper.transcribe, clips))
    alone = corevoice.load("whisper-base", threads=1)
    assert together == [alone.transcribe(audio) for audio in clips[:2]] * 2


def test_progress_and_segments_are_reported_as_they_come(moonshine, speech):
    events = []
    result = moonshine.transcribe(
        clip(speech, 30, speech), progress=lambda *state: events.append(state), on_segment=events.append
    )
    shares = [event[1] / event[2] for event in events if isinstance(event, tuple)]
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 3
    assert events.index(result.segments[0]) < 3 and events.index(result.segments[-1]) > 4


def test_progress_does_not_run_ahead_with_the_speech_that_waits_in_a_batch(moonshine, speech):
    events = []
    moonshine.transcribe(clip(*[speech, 3] * 5), progress=lambda *state: events.append(state), on_segment=events.append)
    for index, event in enumerate(events):
        if isinstance(event, corevoice.Segment):
            assert all(earlier[1] < event.end + 3 for earlier in events[:index] if isinstance(earlier, tuple))
    assert sum(isinstance(event, corevoice.Segment) for event in events) >= 5


def test_a_stream_gives_partial_then_final_text_before_the_sound_ends(whisper, speech):
    samples, sent = soxr.resample(clip(1, speech, 2, speech).samples, 16000, 44100), []

    def chunks():
        for first in range(0, len(samples), 4410):
            sent.append(first / 44100)
            yield Audio(samples[first : first + 4410], 44100)

    updates = [(sent[-1], update) for update in whisper.stream(chunks(), "en")]
    (first_at, first), (_, second) = (pair for pair in updates if pair[1].final)
    assert words(first.text) == words(second.text) == words(TEXT) and first_at < 2 + len(speech) / 16000
    assert not updates[0][1].final and updates[0][1].text.startswith("Hey") and second.segments[0].start > 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda asr, audio: asr.transcribe(audio.samples), r"Audio\(samples, rate\)"),
        (lambda asr, audio: list(asr.stream([audio.samples])), r"Audio\(samples, rate\)"),
        (lambda asr, audio: asr.stream(audio), "iterable of Audio"),
        (lambda asr, audio: asr.transcribe(Audio(audio.samples * np.nan, 16000)), "NaN"),
        (lambda asr, audio: asr.transcribe(Audio(audio.samples * 32768, 16000)), "from -1 to 1"),
        (lambda asr, audio: asr.transcribe("missing.wav"), "missing.wav"),
        (lambda asr, audio: asr.transcribe(audio, "Englsh"), "Did you mean 'English'"),
        (lambda asr, audio: asr.transcribe(audio, "de"), "German is not among"),
        (lambda asr, audio: asr.transcribe(audio, translate=True), "cannot translate"),
        (lambda asr, audio: asr.transcribe(audio, context=[1]), "list of strings"),
        (lambda asr, audio: asr.transcribe(audio, context="x" * 100_001), "100,000 characters"),
        (lambda asr, audio: asr.transcribe(audio, strength=-1), "from 0 to 4"),
        (lambda asr, audio: asr.transcribe(audio, beam=0), "from 1 to 16"),
        (lambda asr, audio: asr.transcribe(audio, voice="x"), "no option 'voice'"),
        (lambda asr, audio: asr.decode(audio, max_tokens=0), "max_tokens"),
        (lambda asr, audio: asr.decode(audio, strength=2), "no option 'strength'"),
        (lambda asr, audio: asr.decode(clip(65)), "takes 64 s"),
        (lambda asr, audio: asr.encode(audio).support(" "), "A phrase is"),
    ],
)
def test_refusals(moonshine, speech, call, message):
    with pytest.raises(InputError, match=message):
        call(moonshine, clip(speech[:16000]))


@needs_shared
def test_real_noise(asr, whisper):
    texts = [asr.transcribe(noise.path, context="Hey Atticus").text for noise in recordings.noise()]
    assert sum(map(bool, texts)) <= (0 if asr is whisper else 3) and not any(
        "atticus" in text.lower() for text in texts
    )


@needs_shared
def test_real_speech(asr):
    found = sum((errors(one.transcript, asr.transcribe(one.path).text) for one in recordings.english()[::3]), Errors())
    assert found.rate < 0.14


@needs_shared
def test_nothing_is_skipped_when_readers_follow_one_another(whisper):
    readers = [one for one in recordings.english() if one.name.startswith("libri")][::3]
    heard = whisper.transcribe(clip(*(one.samples for one in readers)), "en").text
    assert errors(" ".join(one.transcript for one in readers), heard).rate < 0.15


@needs_shared
@pytest.mark.parametrize("language", ["de", "ja", "zh"])
def test_real_speech_in_other_languages(whisper, language):
    one = next(one for one in recordings.foreign() if one.language == language)
    result = whisper.transcribe(one.path)
    assert result.language == language and errors(one.transcript, result.text, language=language).rate < 0.4
    assert (" " in result.text) == (language == "de")
