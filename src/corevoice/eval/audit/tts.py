"""Audits a TTS model: the levels of its sound, its distance from fp32, and a round trip through an ASR model."""

import functools
import itertools
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from corevoice.asr.recognizer import Recognizer
from corevoice.audio.clip import Audio
from corevoice.errors import Error, InputError
from corevoice.eval.audit import texts as built_in_texts
from corevoice.eval.audit import waveform
from corevoice.eval.audit.clip_checks import USUAL_PACE, Clip, front_end_losses
from corevoice.eval.audit.evaluation import Evaluation, TimedJob, counted
from corevoice.eval.audit.failing_samples import sound_and_picture
from corevoice.eval.audit.measurement_cache import MeasurementCache
from corevoice.eval.audit.results import Limits, Problem, Row, weighted_mean
from corevoice.eval.audit.voices import base_language, chosen_voices
from corevoice.kernels import Floats
from corevoice.models.asr import ASRModel
from corevoice.models.base import BaseModel
from corevoice.models.tts import TTSModel
from corevoice.reporting import Progress, no_progress
from corevoice.text.chat.narration import narrated
from corevoice.text.fragments import Fragments
from corevoice.text.language_names import language_code
from corevoice.text.words import Word
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.synthesizer import Synthesizer
from corevoice.tts.text_checks import check_text

_USUAL_WER = 0.15
_FASTEST_PACE, _SLOWEST_PACE = 0.035, 0.11  # seconds for a symbol
_STEADY_SYMBOLS = 20  # a shorter text says little of a voice's pace
_MOST_SAMPLES = 3  # for a row
_KEPT_REFERENCES = 256  # spectrograms, of 20 kB a second
_MARGIN_SECONDS = 0.2  # of silence around what the judge hears


class Generation(NamedTuple):
    """A text as the model itself renders it, before anything is checked, trimmed or normalised."""

    passes: list[Floats]  # the samples of each segment
    work_seconds: float
    symbols: int  # that the model was given: English has about 16 a second
    words: list[Word] | None  # from the front end, if the model is given phonemes
    error: str | None = None  # why the model gave up

    @property
    def samples(self) -> Floats:
        return np.concatenate([np.zeros(0, np.float32), *self.passes])


def generate(pipeline: Pipeline, text: str) -> Generation:
    voice = pipeline.voice
    text = narrated(text, voice.language)
    segments = [segment for segment in voice.segments(Fragments(text), 1.0, streaming=False) if segment.text]
    words: list[Word] = []
    for segment in segments:
        words += segment.words
    if words:
        symbols = sum(len(segment.text) for segment in segments)
    else:  # the model reads text, in which a digit stands for a word
        symbols = len(text.encode()) + 5 * sum(map(str.isdigit, text))
    passes = []
    error = None
    start = time.perf_counter()
    try:
        with np.errstate(all="ignore"):  # an overflow shows in the samples
            for number, segment in enumerate(segments):
                chunks = voice.generate([segment.text], number, 1.0, streaming=False)
                passes.append(np.concatenate([chunk.samples for chunk in chunks]))
    except InputError:
        raise
    except Error as refusal:
        error = str(refusal)
    return Generation(passes, time.perf_counter() - start, symbols, words or None, error)


class TTSEvaluation(Evaluation):
    def __init__(
        self,
        model: TTSModel,
        exact: TTSModel | None,
        judge: ASRModel,
        voices: Sequence[str],
        texts: Sequence[str],
        limits: Limits,
        options: Mapping[str, Any],
    ) -> None:
        """`options` are those of `speak`. With no `texts`, each voice has the built-in ones of its language."""
        self._exact, self._judge, self._limits, self._options = exact, judge, limits, options
        self._has_own_texts = bool(texts)
        voiced = {name: self._pipeline(model, name).voice for name in chosen_voices(model, voices)}
        self._languages = {name: voice.language or "en" for name, voice in voiced.items()}
        bases = {name: base_language(language) for name, language in self._languages.items()}
        self._texts = {name: texts or built_in_texts.built_in(base) for name, base in bases.items()}
        for name, voice in voiced.items():
            check_text("\n\n".join(self._texts[name]), voice)
        self._sole_name = model.name if len(model.voices()) == 1 else "default"
        self._references: dict[tuple[str | None, str], Floats] = {}

        count = sum(map(len, self._texts.values()))
        self.workload = f"{counted(count, 'clip')} in {counted(len(voiced), 'voice')}, heard by {judge.name}"
        self.conditions = [voice.identity for voice in voiced.values()], self._texts, options, judge.name
        self.notes = []
        for base in dict.fromkeys(bases.values()):
            if not self._judges(base):
                fate = "is shown but fails no voice" if self._hears(base) else "is left out"
                why = f"{judge.name} does not write that language steadily enough"
                self.notes.append(f"In {base!r} the round trip {fate}: {why}.")
        if any(voice.draws_tokens for voice in voiced.values()):
            self._exact = None
            self.notes.append("There is no distance from fp32: the model draws its speech, so two runs always differ.")

    def rows(
        self, models: Sequence[BaseModel], cache: MeasurementCache, progress: Progress, brief: bool = False
    ) -> Iterator[Row]:
        names = list(self._texts)[: 1 if brief else None]
        total = len(models) * sum(len("".join(self._texts[name])) for name in names)  # characters
        done = 0
        self._judge.prepare()
        for name in names:
            label = name or self._sole_name
            clips = [list[Clip]() for _ in models]
            for text in self._texts[name]:
                for model, kept in zip(models, clips, strict=True):
                    progress(f"Auditing {label}", done, total)
                    measure = functools.partial(self._measured, model, name, text, is_first=not kept)
                    fields = cache.kept(f"{model.precision}\n{label}\n{text}", measure)
                    kept.append(Clip.from_json(fields))
                    done += len(text)
            for model, kept in zip(models, clips, strict=True):
                yield self._row(label, model.as_tts().precision_of(name), kept)
        progress("", 1, 1)

    def timed_jobs(self, model: BaseModel) -> list[TimedJob]:
        name, texts = next(iter(self._texts.items()))
        pipeline = self._pipeline(model, name)
        return [functools.partial(_spoken_seconds, pipeline, text) for text in texts[:3]]

    def _pipeline(self, model: BaseModel, name: str | None) -> Pipeline:
        return Synthesizer(model.as_tts()).pipeline(voice=name, **self._options)

    def _judges(self, language: str) -> bool:
        return language in built_in_texts.JUDGED and language in self._judge.languages

    def _hears(self, language: str) -> bool:
        return self._judges(language) or (self._has_own_texts and bool(language_code(language, self._judge.languages)))

    def _distance(self, model: BaseModel, name: str | None, text: str, samples: Floats, rate: int) -> float | None:
        """fp32's spectrogram is kept, whether it comes from a row of its own or is rendered for this."""
        if not self._exact or not len(samples):
            return None
        if (name, text) not in self._references:
            if len(self._references) == _KEPT_REFERENCES:
                del self._references[next(iter(self._references))]
            exact = samples if model is self._exact else generate(self._pipeline(self._exact, name), text).samples
            self._references[name, text] = waveform.spectrogram(exact, rate)
        if model is self._exact:
            return 0.0
        return waveform.distance(self._references[name, text], waveform.spectrogram(samples, rate))

    def _measured(self, model: BaseModel, name: str | None, text: str, is_first: bool) -> dict[str, object]:
        language = self._languages[name]
        base = base_language(language)
        pipeline = self._pipeline(model, name)
        voice = pipeline.voice
        if is_first:
            generate(pipeline, min(self._texts[name], key=len))  # so that no loading is timed
        made = generate(pipeline, text)
        samples = made.samples
        distance = self._distance(model, name, text, samples, voice.rate)
        losses = front_end_losses(text, made.words if self._judges(base) else None, language)
        levels = waveform.levels(made.passes, voice.rate)
        clip = Clip(text, language, made.symbols, made.work_seconds, levels, made.error, *losses, distance)
        clip = replace(clip, is_judged=self._judges(base))
        if self._hears(base):
            clip = self._round_trip(clip, samples, voice.rate)
        if len(samples) and (is_first or clip.problems()):
            clip = replace(clip, media=sound_and_picture(samples, voice.rate))
        return asdict(clip)

    def _round_trip(self, clip: Clip, samples: Floats, rate: int) -> Clip:
        """A word that seems to be missing gets a second, closer hearing before the voice is blamed."""
        if not clip.levels.speech_seconds:
            return replace(clip, heard="")
        audio = Audio(np.pad(waveform.finite(samples) / clip.levels.peak / 2, round(_MARGIN_SECONDS * rate)), rate)
        hear = functools.partial(Recognizer(self._judge).transcribe, audio, clip.language, progress=no_progress)
        first = replace(clip, heard=hear(detect_speech=False).text)
        if not (first.dropped and first.is_judged):
            return first
        beam = 1 if self._judge.greedy_only else 4
        second = replace(clip, heard=hear(detect_speech=False, beam=beam, full_window=True).text)
        return min(first, second, key=lambda each: (len(each.dropped), len(each.edits)))

    def _row(self, voice: str, precision: str, clips: Sequence[Clip]) -> Row:
        paces = [clip.levels.speech_seconds / clip.symbols for clip in clips if clip.symbols >= _STEADY_SYMBOLS]
        pace = min(max(statistics.median(paces or [USUAL_PACE]), _FASTEST_PACE), _SLOWEST_PACE)
        faults = [clip.problems(pace) for clip in clips]
        problems = list(itertools.chain.from_iterable(faults))
        seconds = sum(clip.levels.seconds for clip in clips)
        shown = [clip for clip, found in zip(clips, faults, strict=True) if found] or clips[:1]

        def mean(values: Iterator[float | None]) -> float | None:
            return weighted_mean(zip(values, (clip.levels.seconds for clip in clips), strict=True))

        row = Row(
            voice,
            precision,
            problems,
            seconds,
            sum(clip.work_seconds for clip in clips) / seconds if seconds else None,
            nan_share=mean(clip.levels.nan_share for clip in clips),
            clipped_share=mean(clip.levels.clipped_share for clip in clips),
            peak=max(clip.levels.peak for clip in clips),
            rms_db=_decibels(mean(clip.levels.power for clip in clips)),
            loudness_lufs=_decibels(mean(10 ** ((clip.levels.lufs or -np.inf) / 10) for clip in clips)),
            longest_silence_seconds=max(clip.levels.longest_silence for clip in clips),
            length_outliers=sum(problem.kind == "length" for problem in problems),
            distance_db=mean(clip.distance for clip in clips),
            failing_samples=[clip.failing_sample for clip in shown if clip.failing_sample][:_MOST_SAMPLES],
        )
        if clips[0].heard is not None:
            row = _with_words(row, clips)
        return replace(row, problems=[*problems, *self._overall_problems(row, clips[0].is_judged)])

    def _overall_problems(self, row: Row, is_judged: bool) -> Iterator[Problem]:
        if row.distance_db is not None and row.distance_db > self._limits.max_distance:
            limit = f"the limit is {self._limits.max_distance:g}"
            detail = f"{row.distance_db:.1f} dB from fp32, and {limit}: a weight is damaged, or rounded too coarsely"
            yield Problem("distance", detail)
        if is_judged and self._limits.too_many(row.errors, row.words, _USUAL_WER):
            yield Problem("wer", f"{row.errors} word errors in {row.words} words")


def _spoken_seconds(pipeline: Pipeline, text: str) -> float:
    return len(generate(pipeline, text).samples) / pipeline.voice.rate


def _decibels(power: float | None) -> float | None:
    return 10 * float(np.log10(power)) if power else None


def _with_words(row: Row, clips: Sequence[Clip]) -> Row:
    words = max(1, sum(len(clip.said) for clip in clips))
    edits, lost_words, alike = [], [], []
    for clip in clips:
        edits += clip.edits
        lost_words += clip.lost_words
        alike.append((Indel.normalized_similarity(" ".join(clip.said), " ".join(clip.written)), len(clip.said)))
    errors = len(edits)
    return replace(
        row,
        words=words,
        errors=errors,
        wer=errors / words,
        literal_wer=sum(Levenshtein.distance(clip.said, clip.written) for clip in clips) / words,
        similarity=weighted_mean(alike),
        recall=1 - sum(bool(edit.said) for edit in edits) / words,
        lost_words=lost_words,
    )
