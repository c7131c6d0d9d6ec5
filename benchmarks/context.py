"""What a context does at each strength: to the words in it, to all other words, and to noises.

Every set has a half on which the constants of biasing and respelling were tuned, and a half that is only scored.
"""

import argparse
import itertools
import random
import re
from dataclasses import dataclass
from functools import cache, lru_cache

import context_cases
import numpy as np
from harness import row, table

import recordings  # isort: skip (harness puts it on the path)

import corevoice
from corevoice.eval.scoring import Errors, errors, words
from corevoice.text.frequency import frequency_rank, frequency_ranks

HALVES = ("tuning", "held-out")
VOICES = ("af_heart", "am_adam", "bf_emma", "bm_george", "am_michael")
VOICE_LANGUAGES = {"a": "en", "b": "en", "e": "es", "f": "fr", "i": "it", "p": "pt"}
RARE_FROM = 10_000  # a rank in the frequency list
LONG_CONTEXT = 1000  # words
NAME = re.compile(r"\{([^|}]+)\|?([^}]*)\}")


@dataclass(frozen=True)
class Case:
    audio: corevoice.Audio
    text: str
    context: tuple[str, ...]
    language: str = "en"


def rare_words(clip):
    """LibriSpeech's clips come with theirs, which lie outside the 5,000 commonest words of its training set."""
    if clip.name.startswith("libri"):
        return clip.rare_words
    written = re.findall(r"[\w']+", clip.transcript)
    return tuple(word for word in written if word.isalpha() and frequency_rank(word) >= RARE_FROM)


def reader(clip):
    corpus, number, *_ = clip.name.split("-")
    return f"{corpus}-{number}" if corpus == "libri" else corpus


def clips(half):
    """No reader is in both halves."""
    readers = sorted(set(map(reader, recordings.english())))[half::2]
    chosen = [clip for clip in recordings.english() if reader(clip) in readers]
    return [Case(corevoice.Audio(clip.samples, 16000), clip.transcript, rare_words(clip)) for clip in chosen]


@cache
def kokoro():
    return corevoice.load("kokoro")


def speak(text, voice):
    audio = kokoro().speak(text, voice)
    return corevoice.Audio(np.pad(audio.samples, audio.rate // 2), audio.rate)


def spoken(line, voice):
    sentence, _, unsaid = line.partition(" | ")
    names = [right.removesuffix("'s") for right, _ in NAME.findall(sentence)]
    said = NAME.sub(lambda name: name[2] or name[1], sentence)
    return Case(speak(said, voice), NAME.sub(r"\1", sentence), (*names, *unsaid.split()), VOICE_LANGUAGES[voice[0]])


def sentences(listed, half):
    lines = listed.strip().splitlines()
    return [spoken(line, voice) for line, voice in list(zip(lines, itertools.cycle(VOICES)))[half::2]]


def other_languages(half):
    cases = []
    for line in context_cases.OTHER_LANGUAGES.strip().splitlines()[half::2]:
        voice, _, sentence = line.partition(" ")
        cases.append(spoken(sentence, voice))
    return cases


def with_distractors(cases, seed):
    """The words of all the cases, and rare words that nobody says."""
    own = sorted(set(itertools.chain.from_iterable(case.context for case in cases)))
    said = set(words(" ".join(case.text for case in cases)))
    rare = [word for word in list(frequency_ranks())[RARE_FROM:] if word not in said]
    return own + random.Random(seed).sample(rare, LONG_CONTEXT - len(own))


def remember_encodings(asr):
    """A speech segment then goes through the encoder once for all strengths."""
    encode_batch = asr._model.encode_batch

    @lru_cache(maxsize=16)
    def remembered(samples, shorten):
        return encode_batch([np.frombuffer(samples, np.float32).copy()], shorten)[0]

    asr._model.encode_batch = lambda batch, shorten=False: [remembered(each.tobytes(), shorten) for each in batch]


def score(case, heard):
    marked = [*case.context, *(f"{word}'s" for word in case.context)]
    # An elided article is a word of its own: "d'Élodie".
    reference, heard = (re.sub(r"\b([dl])['’]", r"\1 ", text) for text in (case.text, heard))
    return errors(reference, heard, marked, case.language)


def report(asr, title, cases, strengths, shared_context=None):
    counts = dict.fromkeys(strengths, Errors())
    for case, strength in itertools.product(cases, strengths):
        heard = asr.transcribe(case.audio, case.language, shared_context or case.context, strength=strength)
        counts[strength] += score(case, heard.text)
    cells = [f"{count.marked_errors} / {count.other_errors}" for count in counts.values()]
    total = counts[strengths[0]]
    row(title, f"{total.marked_words} / {total.other_words}", *cells)


def rare(asr, half, strengths):
    cases = clips(half)
    report(asr, "Clips, each with its rare words", cases, strengths)
    report(asr, "Clips, with the other half's text", cases, strengths, [case.text for case in clips(1 - half)])
    report(asr, f"Clips, with {LONG_CONTEXT:,} words", cases, strengths, with_distractors(cases, half))


def names(asr, half, strengths):
    report(asr, "Homophones", sentences(context_cases.HOMOPHONES, half), strengths)
    report(asr, "Rare names and terms", sentences(context_cases.RARE, half), strengths)
    report(asr, "Common words that sound like a name", sentences(context_cases.TRAPS, half), strengths)
    report(asr, "Names in four other languages", other_languages(half), strengths)


def noises(asr, half, strengths):
    chosen = recordings.noise()[half::2]
    context = ["Hey Atticus", "Jon", "Ha", "Hugh", *with_distractors([], half)]
    cells = []
    for strength in strengths:
        texts = [asr.transcribe(clip.path, context=context, strength=strength).text for clip in chosen]
        cells.append(str(sum(map(bool, texts))))
    row("Noises that give text", str(len(chosen)), *cells)


def main():
    parts = {part.__name__: part for part in (rare, names, noises)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["parakeet", "whisper-base"])
    parser.add_argument("--strengths", nargs="+", type=float, default=[0, 1, 4])
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=HALVES)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--threads", type=int)
    chosen = parser.parse_args()
    for model, half in itertools.product(chosen.models, chosen.halves):
        asr = corevoice.load(model, threads=chosen.threads)
        remember_encodings(asr)
        print(f"\n{model}, the {half} half: errors on words of the context / on other words\n")
        table("", "Words", *(f"Strength {strength:g}" for strength in chosen.strengths))
        for part in chosen.parts:
            parts[part](asr, HALVES.index(half), chosen.strengths)


if __name__ == "__main__":
    main()
