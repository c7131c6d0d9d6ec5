"""The object that `corevoice.load` returns for a TTS model."""

import io
import os
import shutil
import tempfile
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from corevoice.audio.clip import Audio, TimedWord, made_from
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.formats import format_of_open_file, is_open_file
from corevoice.errors import InputError
from corevoice.io.documents import Chapter, Document, ReadingOptions, read_document
from corevoice.io.documents.chapters import chosen_of
from corevoice.io.files import as_path
from corevoice.io.outputs import Inputs
from corevoice.models import catalogue
from corevoice.models.opening import open_model
from corevoice.models.tts import TTSModel, Voice
from corevoice.options import by_keyword, checked, declared
from corevoice.reporting import Progress, log
from corevoice.text.fragments import Fragments, NothingToSay, Text
from corevoice.text.lexicon import UserLexicon, load_lexicon
from corevoice.tts import saved_voices
from corevoice.tts.cast import Cast
from corevoice.tts.contents import omissions
from corevoice.tts.document_voice import voice_and_language, warn_of_other_language
from corevoice.tts.options import SynthesisOptions
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.saving import PathLike, Target, files_named_by, is_captions_format, save
from corevoice.tts.text_checks import check_text
from corevoice.tts.word_times import merged_words

LexiconSource = str | os.PathLike[str] | Mapping[str, str] | UserLexicon


class Synthesizer:
    """Speaks text. Threads may share one; their passes through the model take turns.

    The methods that speak take the synthesis options as keywords: `language`, `lexicon`, `loudness` and the model's
    own, such as `seed`.
    """

    def __init__(self, model: TTSModel, lexicon: LexiconSource | None = None) -> None:
        self._model = model
        self._lexicon = read_lexicon(lexicon) or None
        self._lexicon_file = files_named_by({"lexicon": lexicon})
        self.name: str = model.name
        self.precision: str = model.precision
        self.threads: int = model.runtime.engine.threads

    @property
    def voices(self) -> list[str]:
        """The names that `voice` takes."""
        return [voice.name for voice in self._model.voices()]

    def speak(
        self,
        text: str | Iterable[str],
        voice: str | None = None,
        speed: float = SynthesisOptions.speed,
        *,
        progress: Progress | None = None,
        **options: object,
    ) -> Audio:
        """All of `text` as one clip. A list of texts is spoken with a pause between them."""
        pipeline = self.pipeline(voice=voice, speed=speed, **options)
        whole = _joined(text)
        pipeline.cast.tagged_voices(whole)
        check_text(whole, pipeline.voice)
        report = progress or self._model.runtime.progress

        def on_progress(done: int) -> None:
            report("Speaking", done, len(whole))

        rate = pipeline.voice.rate
        words: list[TimedWord] = []
        length, blocks = pipeline.whole(whole, io.BytesIO(), rate, words.append, on_progress)
        samples = np.empty(length, np.float32)
        position = 0
        for block in blocks:
            samples[position : position + len(block)] = block
            position += len(block)
        report("Speaking", 1, 1)
        return made_from(Audio(samples, rate, merged_words(words)), self._files(options))

    def stream(
        self,
        text: str | Iterable[str],
        voice: str | None = None,
        speed: float = SynthesisOptions.speed,
        **options: object,
    ) -> Generator[Audio, None, None]:
        """Chunks to play back to back, the first after one clause. Later ones are rendered in the background.

        `text` may be an iterator of fragments, which are read on another thread. A list of texts is spoken with a pause
        between them, unless its items bring their own spaces, as fragments do. Closing the generator stops the work.
        """
        pipeline = self.pipeline(voice=voice, speed=speed, **options)
        if isinstance(text, list | tuple) and all(item == item.strip() for item in Fragments(text)):
            text = _joined(text)
        return pipeline.stream(_checked(text))

    def render(
        self, phonemes: str, voice: str | None = None, speed: float = SynthesisOptions.speed, **options: object
    ) -> Audio:
        """One pass of the model, with no splitting, trimming or normalising. It takes text if the model reads text."""
        pipeline = self.pipeline(voice=voice, speed=speed, **options)
        if not isinstance(phonemes, str) or not phonemes.strip():
            raise InputError("There is nothing to render. Give a string of phonemes, or of text if the model reads it.")
        return made_from(Audio(pipeline.render(phonemes), pipeline.voice.rate), self._files(options))

    def save(
        self,
        text: str | Iterable[str] | os.PathLike[str],
        path: PathLike | BinaryIO,
        voice: str | None = None,
        speed: float = SynthesisOptions.speed,
        *,
        format: str | None = None,
        rate: int | None = None,
        captions: PathLike | None = None,
        per_chapter: bool = False,
        force: bool = False,
        encoding: str | None = None,
        cover: PathLike | None = None,
        progress: Progress | None = None,
        **options: object,
    ) -> float:
        """Speaks into a file in flat memory, as `corevoice say -o` does, and returns the seconds written.

        `text` is as for `speak`, or the `Path` of a text, Markdown, HTML, EPUB, PDF or Word document, perhaps in an
        `encoding`. `path` may be a file that is open for writing bytes. A chapter or captions that would replace a file
        of yours are left out with a warning, unless `force` is set. `options` may also hold `caption_width` and
        `caption_lines`, and for a document `chapters`, `notes` and `keep_all`. `cover` is a picture, or a book that
        has one.
        """
        layout = CaptionOptions.of({each.name: options.pop(each.name, None) for each in declared(CaptionOptions)})
        given = {each.name: options.pop(each.name, None) for each in declared(ReadingOptions)}
        reading = checked(ReadingOptions, given, self.name)
        inputs = Inputs(self._files(options) | files_named_by({"cover": cover}))
        if isinstance(text, os.PathLike):
            document = read_document(Path(text), encoding, options=reading)
            if document.left_out:
                log.info("%s", omissions(document))
            inputs.add("the text being read", text)
        else:
            document = chosen_of(plain_document(_joined(text)), reading.chapters)
        pipeline = self.pipeline(document, voice=voice, speed=speed, **options)
        report = progress or self._model.runtime.progress
        if not is_open_file(path):
            target = Target(path, format, rate, captions, per_chapter, inputs, force, layout, cover)
            return save(pipeline, document, target, report).seconds

        if per_chapter or is_captions_format(captions):
            raise InputError("An open file has no folder for chapters or captions to go in. Give a path.")
        with tempfile.TemporaryDirectory() as folder:  # most formats return to their header, which a pipe cannot
            made = Path(folder, f"speech.{format_of_open_file(path, format)}")
            target = Target(made, None, rate, captions, inputs=inputs, caption_options=layout, cover=cover)
            saved = save(pipeline, document, target, report)
            with made.open("rb") as file:
                shutil.copyfileobj(file, path)
        return saved.seconds

    def save_voice(self, name: str, reference: PathLike | Audio, *, force: bool = False, **options: object) -> None:
        """Prepares a voice from a recording once, for `voice=name` in this process and later ones.

        A name that is taken is refused, unless `force` replaces that voice.
        """
        saved_voices.save_voice(self._model, name, reference, force, **options)

    def pipeline(self, document: Document | None = None, /, **options: object) -> Pipeline:
        """For the package's own commands and servers. It checks every option, and loads no weights.

        If the options name no voice and no language, the language that a `document` states chooses them.
        """
        shared = by_keyword(declared(SynthesisOptions))
        of_pipeline = {name: value for name, value in options.items() if name in shared}
        of_model = {name: value for name, value in options.items() if name not in shared}
        chosen = checked(SynthesisOptions, of_pipeline, self.name)
        lexicon = self._lexicon if chosen.lexicon is None else read_lexicon(chosen.lexicon)
        voice = self._model.voice(chosen.voice, chosen.language, lexicon, **of_model)
        if document and (chosen.voice is not None or chosen.language is not None):
            warn_of_other_language(voice, document.metadata.language)
        elif document:
            name, language = voice_and_language(self._model, voice, document.metadata.language)
            if name or language:
                chosen = replace(chosen, voice=name, language=language)
                voice = self._model.voice(name, language, lexicon, **of_model)

        def voice_named(name: str) -> Voice:
            shared = {keyword: value for keyword, value in of_model.items() if not self._makes_the_voice(keyword)}
            return self._model_with(name).voice(name, chosen.language, lexicon, **shared)

        return Pipeline(Cast(voice, voice_named, chosen), chosen, lexicon, self._model.runtime.timings)

    def _model_with(self, voice: str) -> TTSModel:
        """Where each voice is a model of its own, a second voice may be another of those."""
        entry = catalogue.find(voice.partition(":")[0])
        is_sibling = (
            entry is not None and entry.family == self._model.family.name and entry.family in catalogue.COLLECTIONS
        )
        return self._collection if is_sibling and not self._model.loads_on_demand else self._model

    @cached_property
    def _collection(self) -> TTSModel:
        runtime = self._model.runtime
        return open_model(self._model.family.name, runtime.precision, self.threads, runtime.progress).as_tts()

    def _makes_the_voice(self, keyword: str) -> bool:
        """Whether that option of the model is the narrator's alone, as a recording and its transcript are."""
        found = by_keyword(declared(self._model.family.options)).get(keyword)
        return found is not None and (found.is_file or found.name.startswith(("reference_", "continuation_")))

    def takes(self, option: str) -> bool:
        """For the package's own servers: whether it has that synthesis option."""
        return option in by_keyword([*declared(SynthesisOptions), *declared(self._model.family.options)])

    def _files(self, options: dict[str, Any]) -> dict[Path, str]:
        return self._lexicon_file | files_named_by(options)

    def __repr__(self) -> str:
        return f"Synthesizer({self.name!r}, precision={self.precision!r}, threads={self.threads})"


def plain_document(text: str) -> Document:
    if not text.strip():
        raise NothingToSay
    return Document([Chapter(title="", text=text)])


def read_lexicon(source: LexiconSource | None, encoding: str | None = None) -> UserLexicon | None:
    if source is None or isinstance(source, UserLexicon):
        return source
    if isinstance(source, Mapping):
        return load_lexicon(source)
    lexicon = load_lexicon(as_path(source, "A lexicon that is not a mapping"), encoding)
    if not lexicon:
        log.warning("The lexicon %s has no entries", source)
    return lexicon


def _checked(text: Text) -> Text:
    if isinstance(text, bytes) or not isinstance(text, Iterable):
        raise InputError(f"Text must be a string or an iterator of strings, not {type(text).__name__}.")
    if isinstance(text, str) and not text.strip():
        raise NothingToSay
    return text


def _joined(text: Text) -> str:
    """The items of a list are paragraphs, and those of an iterator are fragments."""
    gap = "\n\n" if isinstance(text, list | tuple) else ""
    return gap.join(Fragments(_checked(text)))
