"""`corevoice say`."""

import codecs
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from corevoice.audio import playback
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.encoder import encoding as encoded
from corevoice.audio.formats import Output
from corevoice.cli import terminal
from corevoice.cli.flags import (
    Encoding,
    Force,
    Given,
    Model,
    Pairs,
    Precision,
    Threads,
    Verbose,
    caption_options,
    with_flags,
    with_pairs,
)
from corevoice.cli.model_choice import chosen_model
from corevoice.cli.text_arguments import text_of
from corevoice.errors import InputError
from corevoice.io.documents import MAX_CHARACTERS, Document, read_document, read_stream
from corevoice.io.files import writing
from corevoice.io.outputs import Inputs
from corevoice.models import catalogue
from corevoice.options import declared
from corevoice.reporting import log
from corevoice.text.fragments import Text
from corevoice.tts.options import every_option
from corevoice.tts.pipeline import Pipeline
from corevoice.tts.saving import Target, files_named_by, save
from corevoice.tts.synthesizer import Synthesizer, plain_document, read_lexicon
from corevoice.tts.text_checks import check_text


@with_flags(options=every_option(), layout=declared(CaptionOptions), load_options=catalogue.load_options())
def say(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to say.")] = None,
    text: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    file: Annotated[
        str | None, Option("--file", "-f", help="Text, Markdown, HTML or EPUB; - for standard input.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", help="An audio file, a folder/ for a file per chapter, or - to stream.")
    ] = None,
    model: Model = None,
    format: Annotated[str | None, Option(help="wav, flac, mp3, opus, ogg, aac, m4a, m4b or pcm.")] = None,
    rate: Annotated[int | None, Option(help="Samples a second.  [default: the model's]")] = None,
    captions: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Word times: a .srt, .vtt or .json file, or just that format, to write beside the audio.",
        ),
    ] = None,
    per_chapter: Annotated[bool, Option("--per-chapter", help="Take -o for a folder.")] = False,
    force: Force = False,
    live: Annotated[bool, Option("--live", help="Speak UTF-8 from standard input as it arrives.")] = False,
    encoding: Encoding = None,
    max_characters: Annotated[int, Option(min=1, help="The longest document to accept.")] = MAX_CHARACTERS,
    precision: Precision = "auto",
    threads: Threads = None,
    timings: Annotated[bool, Option("--timings", help="Print each stage's time and memory.")] = False,
    verbose: Verbose = False,
    *,
    layout: Given,
    options: Given,
    load_options: Given,
    option: Pairs = None,
) -> None:
    """Speak text into a file, or aloud."""
    start = time.perf_counter()
    if output in (None, "-") and (captions or per_chapter):
        raise InputError("Captions and chapters go with files. Give -o and a path.")
    if live and (words or text or file not in (None, "-") or output not in (None, "-")):
        raise InputError("--live reads standard input, and plays it or streams it with -o -. Leave out the rest.")
    cue_options = caption_options(layout, captions)
    options = with_pairs(options, option, every_option())
    inputs = Inputs(files_named_by({"model": model, **load_options, **options}))
    inputs.add("the text being read", file, terminal.STANDARD_INPUT)

    is_blocked = False
    with terminal.progress_bar() as progress:
        opened = chosen_model(model, options.get("voice"), precision, threads, progress, **load_options)
        tts = Synthesizer(opened, read_lexicon(options.pop("lexicon", None), encoding))
        pipeline = tts.pipeline(**options)  # refuses a bad option before any input is waited for
        if live:
            _stream(_arriving_text(encoding or "utf-8-sig"), pipeline, output, format, rate)
        else:
            texts = [text_of(words), None if text is None else text_of([text])]
            document = _document(texts, file, encoding, max_characters)
            if document.language:
                pipeline = tts.pipeline(document, **options)
            if output in (None, "-"):
                whole = "\n\n".join(chapter.text for chapter in document.chapters)
                check_text(whole, pipeline.voice)
                _stream(whole, pipeline, output, format, rate)
            else:
                target = Target(str(output), format, rate, captions, per_chapter, inputs, force, cue_options)
                saved = save(pipeline, document, target, progress)
                spent = time.perf_counter() - start
                how = f"{tts.name}, {opened.precision_of(pipeline.options.voice)}"
                log.info("Wrote %s: %.1f s of speech in %.1f s (%s)", output, saved.seconds, spent, how)
                is_blocked = bool(saved.blocked)
    if timings:
        print(terminal.timings_table(opened.runtime.timings, time.perf_counter() - start), file=sys.stderr)
    if is_blocked:
        raise typer.Exit(1)


def _document(texts: list[str | None], file: str | None, encoding: str | None, max_characters: int) -> Document:
    given = [text for text in texts if text is not None]
    if len(given) > 1 or (given and file is not None):
        raise InputError("The text was given twice. Give one of TEXT, --text and -f.")
    if given and given != ["-"]:
        return plain_document(given[0])
    if file not in (None, "-"):
        return read_document(Path(str(file)), encoding, max_characters)
    if sys.stdin is None or (sys.stdin.isatty() and not given and file is None):
        raise InputError("There is nothing to say. Give TEXT, or -f FILE, or pipe text in.")
    return read_stream(sys.stdin.buffer, "standard input", encoding, max_characters)


def _arriving_text(encoding: str) -> Iterator[str]:
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        # Unbuffered: a thread blocked in sys.stdin would hold its lock when the interpreter exits.
        for data in iter(lambda: os.read(sys.stdin.fileno(), 4096), b""):
            yield decoder.decode(data)
        yield decoder.decode(b"", final=True)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read standard input as {encoding} ({error}). Name its --encoding.") from error


def _stream(text: Text, pipeline: Pipeline, output: str | None, format: str | None, rate: int | None) -> None:
    """Aloud, or to standard output."""
    with closing(pipeline.stream(text)) as chunks:
        if output is None:
            return playback.play(chunks)
        if sys.stdout.isatty():
            raise InputError("Standard output is a terminal. Pipe it to a player, or give -o FILE.")
        chosen = Output.choose(None, format, rate, pipeline.voice.rate)
        with writing("standard output"), encoded(sys.stdout.buffer, chosen, pipeline.voice.rate, live=True) as encoder:
            for chunk in chunks:
                encoder.write(chunk.samples)
