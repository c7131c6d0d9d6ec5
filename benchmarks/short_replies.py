"""What ASR keeps and what it hallucinates: meeting turns, lone words, noises, quiet speech and mixed languages."""

import argparse
import itertools
from functools import partial

import harness  # noqa: F401 (puts the tests' helpers on the path)
import numpy as np
import recordings
import short_speech
import soxr
from recognition import load
from recordings import RATE

import corevoice
from corevoice import Audio
from corevoice.eval.scoring import Errors, errors, words
from corevoice.models.asr import DecodingOptions

REPLIES = ["Yes", "No", "Yeah", "Okay", "Stop", "Right", "Wait", "Good", "Nope", "Fine", "Ten", "Why"]
VOICES = ["af_bella", "am_eric", "bf_alice", "bm_lewis", "am_puck"]
STEADY_NOISES = ("rain", "washing-machine", "vacuum-cleaner", "keyboard", "clock-tick", "footsteps")


def turns(asr):
    answered = total = written = outside = 0
    for path, reference in short_speech.meetings().items():
        heard = short_speech.words_in(asr.transcribe(path).segments)
        answered += len(short_speech.overlapping(reference, heard))
        total += len(reference)
        written += len(heard)
        outside += len(heard) - len(short_speech.overlapping(heard, reference))
    return f"{answered} of {total} turns get a word; {outside} of {written} words lie outside every turn"


def synthetic_words():
    tts = corevoice.load("kokoro")
    for text, voice in zip(REPLIES * 3, itertools.cycle(VOICES)):
        audio = tts.speak(f"{text}.", voice)
        yield text, soxr.resample(audio.samples, audio.rate, RATE)


def real_words():
    """From each of 24 clips, its longest word, cut out at Whisper base's times."""
    cutter = corevoice.load("whisper-base")
    for clip in recordings.english()[1::2][:24]:
        heard = short_speech.words_in(cutter.transcribe(clip.path, "en").segments)
        right = [word for word in heard if set(words(word.text)) <= set(words(clip.transcript))]
        word = max(right, key=lambda word: len(word.text))
        yield word.text, clip.samples[round(word.start * RATE) : round(word.end * RATE)]


def lone_words(asr):
    """At -22 to -45 dB, and 0 to 20 dB over a real noise."""
    backgrounds = itertools.cycle([clip for clip in recordings.noise() if clip.label in STEADY_NOISES])
    conditions = itertools.cycle(itertools.product([-22, -32, -45], [0, 5, 10, 15, 20]))
    kept = right = total = 0
    for text, samples in [*synthetic_words(), *real_words()]:
        heard = asr.transcribe(short_speech.in_noise(samples, next(backgrounds).samples, *next(conditions))).text
        kept += bool(heard)
        right += words(heard) == words(text)
        total += 1
    return f"{kept} of {total} get text, and {right} the very word"


def noises(asr):
    """As they are, 30 dB down, and after a sentence, where a reply is to be expected."""
    sentence, clips = recordings.english()[1], recordings.noise()
    plain = quiet = after_talk = 0
    for clip in clips:
        plain += bool(asr.transcribe(clip.path).text)
        quiet += bool(asr.transcribe(Audio(clip.samples / 31.6, RATE)).text)
        segments = asr.transcribe(short_speech.one_after_another(sentence.samples, 2.5, clip.samples)).segments
        after_talk += any(segment.start > sentence.seconds + 1 for segment in segments)
    return f"of {len(clips)}, {plain} give text, {quiet} when 30 dB down and {after_talk} after a sentence"


def word_errors(asr, gain):
    found = Errors()
    for clip in recordings.english():
        found += errors(clip.transcript, asr.transcribe(Audio(clip.samples * np.float32(gain), RATE)).text)
    return f"{found.errors} errors in {found.words} words"


def speech(asr):
    return word_errors(asr, gain=1)


def quiet_speech(asr):
    """40 dB down."""
    return word_errors(asr, gain=0.01)


def languages(asr):
    """The first clip of each language, trimmed, in every order of two, with no gap."""
    clips = {}
    for clip in recordings.foreign():
        if clip.language in ("de", "fr", "es") and clip.language in asr.languages:
            clips.setdefault(clip.language, clip)
    pairs, right = list(itertools.permutations(clips.values(), 2)), 0
    for pair in pairs:
        first, second = (short_speech.trimmed(clip.samples) for clip in pair)
        heard = asr.transcribe(short_speech.one_after_another(first, 0, second))
        rates = []
        for clip in pair:
            text = short_speech.text_in(clip.language, heard)
            rates.append(errors(clip.transcript, text, language=clip.language).rate)
        right += max(rates) < 0.5
    return f"{right} of {len(pairs)} pairs give both, each in its language with under half of its words wrong"


def main():
    parts = {part.__name__: part for part in (turns, lone_words, noises, speech, quiet_speech, languages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="whisper-base")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    asr = load(chosen.model, chosen.threads)
    passes = []

    def counted(encode_batch, batch, shorten=False):
        passes.extend(len(samples) / RATE for samples in batch)
        return encode_batch(batch, shorten)

    def counted_singly(encode, samples, shorten=False):
        passes.append(len(samples) / RATE)
        return encode(samples, shorten)

    for model in asr._model.members_for(DecodingOptions()):
        if model.batch_seconds:  # its `encode` ends in `encode_batch`, and the others' the other way round
            model.encode_batch = partial(counted, model.encode_batch)
        else:
            model.encode = partial(counted_singly, model.encode)
    for part in chosen.parts:
        passes.clear()
        result = parts[part](asr)
        print(f"{part}: {result} ({len(passes)} passes of the encoder, over {sum(passes):.0f} s)", flush=True)


if __name__ == "__main__":
    main()
