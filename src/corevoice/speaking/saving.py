"""Decides how a text or a document becomes files: one recording, a bound book, or a file for each chapter."""

import os
from dataclasses import dataclass
from pathlib import Path

from corevoice._errors import InputError
from corevoice._files import as_path, check_writable
from corevoice._reporting import Progress, log
from corevoice.audio.captions import check_captions_path, write_captions
from corevoice.audio.formats import Output
from corevoice.speaking.book import Chapters
from corevoice.speaking.delivery import Delivery
from corevoice.speaking.recording import check_timed, read_words, record
from corevoice.speaking.script import check_text
from corevoice.text.documents import Document

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Target:
    path: PathLike
    format: str | None = None
    rate: int | None = None
    captions: PathLike | None = None  # a path, or just a format to have them beside the audio
    per_chapter: bool = False
    source: PathLike | None = None  # the document's own file, which must not be written over


def save(delivery: Delivery, document: Document, target: Target, progress: Progress) -> float:
    """Returns the seconds of speech. Everything that can be refused is refused before any is rendered."""
    delivery.check_language(document.language)
    path = as_path(target.path, "The output")
    in_folder = target.per_chapter or os.fspath(target.path).endswith(("/", os.sep))
    output = Output.choose(None if in_folder else path, target.format, target.rate, delivery.voice.rate)
    if not in_folder:
        check_writable(path)
    elif path.is_file():
        raise InputError(f"Cannot write chapters into {path}: it is a file. Name a folder.")
    captions = _captions_path(target.captions, path, in_folder)
    for written in filter(None, (path, captions)):
        if target.source and os.path.realpath(written) == os.path.realpath(target.source):
            raise InputError(f"Cannot write {written}: it is the text being read. Choose another path.")
    for chapter in document.chapters:
        check_text(chapter.text, delivery.voice, chapter.title)
    if captions:
        check_timed(delivery)

    if in_folder:
        chapters = Chapters(path, output)
        with chapters.held():
            chapters.speak(document, delivery, progress)
            if captions:
                for finished, _ in chapters.finished:
                    write_captions((path / finished.file).with_suffix(captions.suffix), chapters.words(finished))
            if older := chapters.superseded():
                log.warning("%s also holds chapters of an earlier run, now out of place: %s", path, ", ".join(older))
        return chapters.marks()[-1].end

    if len(document.chapters) == 1 and output.name != "m4b":
        text = document.chapters[0].text
        with record(delivery, text, path, output, lambda done: progress("Speaking", done, len(text))) as (
            samples,
            words,
        ):
            if captions:
                write_captions(captions, read_words(words))
        progress("Speaking", 1, 1)
        return samples / output.rate

    chapters = Chapters(path.with_name(f"{path.name}.parts"), Output("flac", output.rate))
    with chapters.held():
        chapters.speak(document, delivery, progress)
        with delivery.timings.stage("encoding"):
            chapters.bind(path, output, document, progress)
        if captions:
            write_captions(captions, chapters.all_words())
    chapters.discard()
    return chapters.marks()[-1].end


def _captions_path(captions: PathLike | None, audio: Path, in_folder: bool) -> Path | None:
    if captions is None:
        return None
    name = str(as_path(captions, "Captions"))
    if name.lower() in ("srt", "vtt", "json"):
        path = (audio / "chapter" if in_folder else audio).with_suffix(f".{name.lower()}")
    elif in_folder:
        raise InputError("With a file for each chapter, captions go beside each. Give just srt, vtt or json.")
    else:
        path = Path(name)
    if not in_folder:
        check_captions_path(path)
    return path
