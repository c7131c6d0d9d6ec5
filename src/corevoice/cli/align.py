"""`corevoice align`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from corevoice.asr.formats import format_named, formatted
from corevoice.asr.options import Options
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.damage import tells_of_lost_sound
from corevoice.cli import terminal
from corevoice.cli.flags import Encoding, Force, Given, Threads, Verbose, caption_options, only, with_flags
from corevoice.cli.transcribe import destination
from corevoice.errors import InputError, unknown
from corevoice.io.documents import MAX_CHARACTERS, read_document, read_stream
from corevoice.io.files import as_path
from corevoice.io.outputs import Inputs, write_output
from corevoice.io.resume import Status, open_folder
from corevoice.loading import load_asr
from corevoice.models.catalogue import DEFAULT_ASR
from corevoice.options import declared
from corevoice.reporting import log

_STANDARD_INPUT = "-"
_FORMATS = ("text", "json", "srt", "vtt")


@with_flags(options=only(declared(Options), "language", "detect_speech"), layout=declared(CaptionOptions))
def align(
    audio: Annotated[str, typer.Argument(metavar="AUDIO", help="Audio or video; - for a pipe.")],
    text_file: Annotated[
        str, typer.Argument(metavar="TEXT_FILE", help="Text, Markdown, HTML, EPUB, PDF or DOCX; - for a pipe.")
    ],
    model: Annotated[str, Option("--model", "-m", help="A recogniser's name, hub id or path.")] = DEFAULT_ASR,
    format: Annotated[str | None, Option(help="text, json, srt or vtt.  [default: as -o's name says, or text]")] = None,
    output: Annotated[str | None, Option("--output", "-o", help="A file, or a folder/ to put it in.")] = None,
    force: Force = False,
    encoding: Encoding = None,
    max_characters: Annotated[int, Option(min=1, help="The longest text to accept.")] = MAX_CHARACTERS,
    precision: Annotated[str, Option("--precision", "--mode", help="auto, fp32, full_int8 and others.")] = "auto",
    threads: Threads = None,
    verbose: Verbose = False,
    *,
    options: Given,
    layout: Given,
) -> None:
    """Time a text that you already have, as captions or word by word."""
    format = _format(format, output)
    captions = caption_options(layout, format)
    if audio == text_file == _STANDARD_INPUT:
        raise InputError("Only one of AUDIO and TEXT_FILE can be a pipe. Give the other as a file.")
    inputs = Inputs().add("the recording", audio, terminal.STANDARD_INPUT).add("the text being aligned", text_file)
    path, names = destination([audio], output, format, inputs)
    text = _read_text(text_file, encoding, max_characters)

    with terminal.progress_bar() as progress:
        asr = load_asr(model, precision, threads, progress=progress)
        transcript = asr.align(sys.stdin.buffer if audio == _STANDARD_INPUT else audio, text, **options)

    result = formatted(transcript, audio, format, captions)
    if path is None:
        print(result, end="")
    elif names:
        _write_in_folder(path, names[audio], result, inputs, force)
    else:
        with write_output(path, "text", inputs) as file:
            file.write(result.encode(errors="backslashreplace"))
        log.info("Wrote %s", path)
    if tells_of_lost_sound(" ".join(transcript.warnings)):
        raise typer.Exit(2)


def _format(named: str | None, output: str | None) -> str:
    format = format_named(named or Path(output or "").suffix)
    if named is None and format is None:
        return "text"
    if format is None or format not in _FORMATS:
        raise unknown("format", named or format, _FORMATS, "Choose text, json, srt or vtt.")
    return format


def _read_text(file: str, encoding: str | None, max_characters: int) -> str:
    if file == _STANDARD_INPUT:
        document = read_stream(sys.stdin.buffer, "standard input", encoding, max_characters)
    else:
        document = read_document(as_path(file, "The text"), encoding, max_characters)
    return document.text


def _write_in_folder(path: Path, name: str, result: str, inputs: Inputs, force: bool) -> None:
    """The name is our choice, so a file of the user's that has it is kept."""
    with open_folder(path, inputs, force, wait=True) as folder:
        if folder.write_text(name, [result.encode(errors="backslashreplace")]) is not Status.CURRENT:
            folder.tell_kept(name)
            raise typer.Exit(1)
    log.info("Wrote %s", path / name)
