"""Voice tags and the dialogue voice."""

import numpy as np
import pytest
from measures import loudness

import corevoice
from corevoice.errors import InputError


def part(audio, first, last):
    """From the start of one word to the end of another."""
    words = {word.text: word for word in audio.words}
    samples = audio.samples[round(words[first].start * audio.rate) : round(words[last].end * audio.rate)]
    return corevoice.Audio(samples, audio.rate)


def pitch(audio):
    """In hertz, roughly: the peak of the autocorrelation."""
    spectrum = np.abs(np.fft.rfft(audio.samples)) ** 2
    shortest = audio.rate // 300
    return audio.rate / (shortest + np.fft.irfft(spectrum)[shortest : audio.rate // 70].argmax())


def test_quoted_speech_has_its_own_voice_at_the_same_level(kokoro, hear):
    text = '"Bring the lamp over here at once," said the woman in a hurry.'
    audio = kokoro.speak(text, "af_nova", dialogue_voice="am_onyx")
    assert hear(audio) == "bring the lamp over here at once said the woman in a hurry"
    assert all(text[word.offset :].startswith(word.text) for word in audio.words)
    speech, narration = part(audio, "Bring", "once"), part(audio, "said", "hurry")
    assert pitch(speech) < 115 < 130 < pitch(narration)
    assert loudness(speech.samples, audio.rate)[0] == pytest.approx(loudness(narration.samples, audio.rate)[0], abs=1)


def test_tags_are_obeyed_in_a_stream_that_cuts_them(kokoro, hear):
    text = "First of all. [voice:am_onyx]Then the second one.\n\n[voice:default]And last comes this."
    chunks = list(kokoro.stream(iter([text[first : first + 4] for first in range(0, len(text), 4)])))
    assert hear(corevoice.Audio(np.concatenate([chunk.samples for chunk in chunks]), 24000)) == (
        "first of all then the second one and last comes this"
    )
    assert [pitch(chunk) < 115 for chunk in chunks if chunk.words] == [False, True, False]


def test_a_rate_tag_and_the_pause_between_runs(piper):
    audio = piper.speak("One more little thing.\n\n[rate:0.5]Two more little things.")
    words = {word.text: word for word in audio.words}
    assert part(audio, "Two", "things").duration > 1.4 * part(audio, "One", "thing").duration
    assert words["Two"].start - words["thing"].end > 0.55


def test_a_piper_voice_may_be_joined_by_another(piper):
    text = '"Bring the lamp over here," she said.'
    alone, joined = piper.speak(text), piper.speak(text, dialogue_voice="en_US-john-medium")
    assert pitch(part(joined, "Bring", "here")) < 0.75 * pitch(part(alone, "Bring", "here"))


def test_an_unknown_voice_is_refused_before_any_work_and_a_stage_direction_is_text(kokoro, tmp_path):
    with pytest.raises(InputError, match=r"\[voice:af_hart\].*af_heart"):
        kokoro.save("Fine. [voice:af_hart]Not so.", tmp_path / "a.wav")
    with pytest.raises(InputError, match="af_hart"):
        kokoro.speak("Fine.", dialogue_voice="af_hart")
    assert [word.text for word in kokoro.speak("[Voice: off stage] Hello.").words] == ["Voice", "off", "stage", "Hello"]
    assert kokoro.speak("[voice:nobody] Hi.", voice_tags=False).words[0].text.startswith("voice")
