"""Decides how a text or a document becomes files: one recording, a bound book, or a file for each chapter."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from corevoice.audio.captions import CAPTION_SUFFIXES, check_captions_path, encoded_captions
from corevoice.audio.clip import TimedWord
from corevoice.audio.covers import Cover
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.formats import Output
from corevoice.errors import InputError
from corevoice.io.documents import Document
from corevoice.io.documents.reader import read_cover
from corevoice.io.files import as_path
from corevoice.io.outputs import Inputs, check_named_output, write_output
from corevoice.io.resume import Status, open_shared_folder
from corevoice.reporting import Progress, log
from corevoice.store.home import home
from corevoice.tts.books import book_tags, check_chapters, open_chapters, plan_chapters
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.text_checks import check_document, check_readable
from corevoice.tts.word_times import read_words

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Target:
    path: PathLike
    format: str | None = None
    rate: int | None = None
    captions: PathLike | None = None  # a path, or just a format to have them beside the audio
    per_chapter: bool = False
    inputs: Inputs = field(default_factory=Inputs)
    force: bool = False  # replaces the user's files under the names that are chosen here
    caption_options: CaptionOptions = field(default_factory=CaptionOptions)
    cover: PathLike | None = None  # in place of the document's


class Saved(NamedTuple):
    seconds: float
    blocked: list[Path]  # the user's files, which were kept though newer outputs should have gone there


def files_named_by(options: Mapping[str, object]) -> dict[Path, str]:
    """The lexicon, the recordings and any other file among a model's options, each with its role for `Inputs`."""
    files = {}
    for name, value in options.items():
        if name.endswith("_text"):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            # os.path's functions, unlike Path's, never raise.
            if isinstance(each, str | os.PathLike) and os.path.isfile(os.path.expanduser(each)):  # noqa: PTH111, PTH113
                files[Path(each).expanduser().absolute()] = f"given as the {name.replace('_', ' ')}"
    return files


def save(pipeline: Pipeline, document: Document, target: Target, progress: Progress) -> Saved:
    """Everything that can be refused is refused before any speech is rendered."""
    path = as_path(target.path, "The output")
    in_folder = target.per_chapter or os.fspath(target.path).endswith(("/", os.sep))
    output = Output.choose(None if in_folder else path, target.format, target.rate, pipeline.voice.rate)
    if not in_folder:
        check_named_output(path, "sound", target.inputs)
    elif path.is_file():
        raise InputError(f"Cannot write chapters into {path}: it is a file. Name a folder.")
    captions = _captions_path(target, path, in_folder)
    check_readable(document)
    voices = [pipeline.voice, pipeline.cast.dialogue_voice, *pipeline.cast.tagged_voices(document.text)]
    check_document(document, pipeline.voice)
    if captions and not all(voice.has_word_times() for voice in voices if voice):
        raise InputError("This voice does not tell when it says each word, so it has no captions. Leave them out.")

    if in_folder:
        return _save_chapters(pipeline, document, target, output, captions, progress)
    if len(document.chapters) == 1 and output.name != "m4b":
        return _save_recording(pipeline, document, target, output, captions, progress)
    return _save_book(pipeline, document, target, output, captions, progress)


def _save_recording(
    pipeline: Pipeline, document: Document, target: Target, output: Output, captions: Path | None, progress: Progress
) -> Saved:
    text, tags, cover = document.text, book_tags(document), _cover(document, target, output)

    def report(done: int) -> None:
        progress("Speaking", done, len(text))

    with pipeline.record(text, Path(target.path), output, report, tags, 0, target.inputs, cover) as (samples, words):
        blocked = _save_captions(captions, read_words(words), samples / output.rate, target)
    progress("Speaking", 1, 1)
    return Saved(samples / output.rate, blocked)


def _save_chapters(
    pipeline: Pipeline, document: Document, target: Target, output: Output, captions: Path | None, progress: Progress
) -> Saved:
    folder = Path(target.path)
    planned = plan_chapters(document, output, _cover(document, target, output))
    check_chapters(folder, planned, captions.suffix if captions else None, target.inputs)
    with open_chapters(folder, output, target.inputs, target.force) as chapters:
        chapters.speak(planned, pipeline, progress)
        if captions:
            chapters.write_captions(captions.suffix, target.caption_options)
        older = chapters.superseded(document)
        if older:
            log.warning("%s also holds chapters of an earlier run, now out of place: %s", folder, ", ".join(older))
        return Saved(chapters.seconds(), chapters.blocked)


def _save_book(
    pipeline: Pipeline, document: Document, target: Target, output: Output, captions: Path | None, progress: Progress
) -> Saved:
    path = Path(target.path)
    lossless = Output("flac", output.rate)
    folder = path.with_name(f"{path.name}.parts")
    planned = plan_chapters(document, lossless)
    cover = _cover(document, target, output)
    check_chapters(folder, planned, None, target.inputs)
    with open_chapters(folder, lossless, target.inputs, target.force, parts=True) as chapters:
        chapters.speak(planned, pipeline, progress)
        with pipeline.timings.stage("encoding"):
            chapters.bind(path, output, book_tags(document), cover, target.inputs, progress)
        return Saved(chapters.seconds(), _save_captions(captions, chapters.all_words(), chapters.seconds(), target))


def _cover(document: Document, target: Target, output: Output) -> Cover | None:
    if target.cover is not None:
        if not output.format.holds_a_cover:
            raise InputError(f"{output.name} cannot hold a cover. Choose m4b, m4a, mp3 or flac, or leave it out.")
        return Cover.of(read_cover(as_path(target.cover, "A cover")), str(target.cover))
    if document.cover is None or not output.format.holds_a_cover:
        return None
    try:
        return Cover.of(document.cover, "It")
    except InputError:
        log.warning("The book's cover is left out, since it is not a picture that can be read. --cover gives another.")
        return None


def _save_captions(path: Path | None, words: Iterable[TimedWord], seconds: float, target: Target) -> list[Path]:
    """Gives `path` in a list if a file of the user's there kept new captions out."""
    if path is None:
        return []
    captions = encoded_captions(words, path.suffix, target.caption_options, seconds)
    if not is_captions_format(target.captions):
        with write_output(path, "text", target.inputs) as file:
            file.writelines(captions)
        return []
    with open_shared_folder(path.parent, home(), target.inputs, target.force) as folder:
        status = folder.write_text(path.name, captions)
        if status is not Status.CURRENT:
            folder.tell_kept(path.name)
    return [path] if status is Status.BLOCKED else []


def is_captions_format(captions: PathLike | None) -> bool:
    return f".{captions}".lower() in CAPTION_SUFFIXES


def _captions_path(target: Target, audio: Path, in_folder: bool) -> Path | None:
    if target.captions is None:
        return None
    path = as_path(target.captions, "Captions")
    if is_captions_format(target.captions):
        path = (audio / "chapter" if in_folder else audio).with_suffix(f".{path}".lower())
    elif in_folder:
        raise InputError("With a file for each chapter, captions go beside each. Give just srt, vtt or json.")
    if not in_folder:
        check_captions_path(path, target.inputs)
    return path
