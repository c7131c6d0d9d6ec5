"""`corevoice transcribe`."""

import json
import os
import shutil
import signal
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from corevoice._errors import InputError, unknown
from corevoice._files import as_path, atomic_write, check_writable, writing
from corevoice._loading import open_recognition_model
from corevoice._reporting import log
from corevoice.audio.clip import Audio
from corevoice.cli import terminal
from corevoice.listening.formats import SUFFIXES, format_named, formatted
from corevoice.listening.options import Options
from corevoice.listening.recognizer import Recognizer
from corevoice.listening.transcript import Update, captions
from corevoice.models.recognition import RATE

DEFAULT_MODEL = "whisper-base"
_STANDARD_INPUT = "-"


def transcribe(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...", help="Audio or video; - for a pipe.")] = None,
    model: Annotated[str, Option("--model", "-m", help="A name, hub id or path.")] = DEFAULT_MODEL,
    language: Annotated[str | None, Option(help="A code or an English name.  [default: detected]")] = None,
    context: Annotated[list[str] | None, Option(help="Names and rare words to expect. May be repeated.")] = None,
    strength: Annotated[float, Option(help="How hard the context pulls, from 0 to 4.")] = 1.0,
    format: Annotated[str | None, Option(help="text, json, srt or vtt.  [default: as -o's name says, or text]")] = None,
    output: Annotated[str | None, Option("--output", "-o", help="A file, or a folder/ for a file each.")] = None,
    translate: Annotated[bool, Option("--translate", help="Into English, with Whisper.")] = False,
    beam: Annotated[int, Option(help="Readings to follow at once; 1 is greedy.")] = 1,
    live: Annotated[bool, Option("--live", help="Follow a pipe or the microphone, with partial text.")] = False,
    device: Annotated[str | None, Option(help="The microphone, by number or part of its name.")] = None,
    raw_rate: Annotated[int | None, Option(help="With --live: the pipe is 16-bit mono PCM at this rate.")] = None,
    detect_speech: Annotated[bool, Option(help="Without it, the model hears everything, such as singing.")] = True,
    full_window: Annotated[bool, Option("--full-window", help="Always give Whisper its whole 30 s.")] = False,
    precision: Annotated[str, Option("--precision", "--mode", help="auto, fp32, full_int8 and others.")] = "auto",
    threads: terminal.Threads = None,
    timings: Annotated[bool, Option("--timings", help="Print each stage's time and memory.")] = False,
    verbose: terminal.Verbose = False,
) -> None:
    """Turn recordings, or live sound, into text or captions."""
    start, files, format = time.perf_counter(), files or [], _format(format, output)
    if live and (files not in ([], [_STANDARD_INPUT]) or output not in (None, "-")):
        raise InputError("--live reads a pipe or the microphone, and prints as it goes. Leave out FILE and -o.")
    if not live and (device is not None or raw_rate is not None):
        raise InputError("--device and --raw-rate go with --live. Add it, or leave them out.")
    if not live and not files and not _is_piped():
        raise InputError("There is nothing to transcribe. Give a FILE, pipe one in, or use --live for the microphone.")
    targets = _targets(files or [_STANDARD_INPUT], output, format)
    options: dict[str, Any] = {"language": language, "context": context, "strength": strength, "translate": translate}
    options |= {"beam": beam, "detect_speech": detect_speech, "full_window": full_window}

    with terminal.progress_bar() as progress:
        opened = open_recognition_model(model, precision, threads, progress)
        Options.checked(opened, **options)  # before any download
        opened.prepare()
        asr = Recognizer(opened)
        if live:
            sound = _live_sound(bool(files) or (device is None and _is_piped()), device, raw_rate)
            _show_live(asr.stream(sound, partial=format in ("json", "text"), **options), format)
        failures = 0 if live else sum(not _transcribed(asr, *job, format, len(targets) > 1, options) for job in targets)
    if timings:
        print(terminal.timings_table(opened.runtime.timings, time.perf_counter() - start), file=sys.stderr)
    if failures:
        if len(targets) > 1:
            log.info("%d of %d files could not be transcribed", failures, len(targets))
        raise typer.Exit(2)


def _is_piped() -> bool:
    """A service's /dev/null is no pipe."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (AttributeError, OSError, ValueError):
        return False


def _format(named: str | None, output: str | None) -> str:
    if named is None:
        return format_named(Path(output or "").suffix) or "text"
    if (format := format_named(named)) is None:
        raise unknown("format", named, SUFFIXES, "Choose text, json, srt or vtt.")
    return format


def _targets(files: list[str], output: str | None, format: str) -> list[tuple[str, Path | None]]:
    """Each input, and the file for its result."""
    if output in (None, "-"):
        return [(file, None) for file in files]
    path = as_path(output, "The output")
    if len(files) > 1 or path.is_dir() or str(output).endswith(("/", os.sep)):
        if path.suffix.lower() in SUFFIXES.values() and not path.is_dir():
            raise InputError(f"Several recordings need a folder, not {path}. Give one, such as -o transcripts/.")
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
        stems = [Path(file).stem if file != _STANDARD_INPUT else "standard-input" for file in files]
        paths = [path / f"{stem}{SUFFIXES[format]}" for stem in stems]
    else:
        paths = [path]
    inputs, taken = {os.path.realpath(file) for file in files}, dict[str, str]()
    for file, path in zip(files, paths, strict=True):
        if os.path.realpath(path) in inputs:
            raise InputError(f"Cannot write {path}: it is one of the recordings. Choose another path.")
        if (other := taken.setdefault(path.name.casefold(), file)) != file:
            raise InputError(f"{other} and {file} would both be written to {path}. Rename one, or run them apart.")
        check_writable(path)
    return list(zip(files, paths, strict=True))


def _transcribed(
    asr: Recognizer, file: str, path: Path | None, format: str, many: bool, options: dict[str, Any]
) -> bool:
    """A bad recording is reported, and the others go on."""
    try:
        transcript = asr.transcribe(sys.stdin.buffer if file == _STANDARD_INPUT else file, **options)
    except InputError as error:
        terminal.fail(str(error), error)
        return False
    if not transcript.segments:
        log.info("No speech was found in %s", file)
    text = formatted(transcript, file, format)
    if path:
        with writing(path), atomic_write(path) as stream:
            stream.write(text.encode(errors="backslashreplace"))
        log.info("Wrote %s (%s, %s)", path, asr.name, asr.precision)
    else:
        print(f"==> {file} <==\n{text}" if many and format != "json" else text, end="", flush=True)
    return True


def _live_sound(piped: bool, device: str | None, raw_rate: int | None) -> Iterator[Audio]:
    """Ctrl-C ends the sound, so that the last words are still made final."""
    from corevoice.audio import capture

    if piped and device is not None:
        raise InputError("The sound was given twice. Give one of - and --device.")
    blocks = capture.pipe(sys.stdin.buffer, RATE, raw_rate) if piped else capture.microphone(RATE, device)
    if not piped:
        log.info("Listening. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        for block in blocks:
            with _interrupt_deferred():
                yield Audio(block, RATE)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """A first Ctrl-C takes effect at the end of the block, and a second at once."""
    before, pressed = signal.getsignal(signal.SIGINT), list[bool]()

    def note(*_: object) -> None:
        pressed.append(True)
        signal.signal(signal.SIGINT, before)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if pressed:
        raise KeyboardInterrupt


def _show_live(updates: Iterable[Update], format: str) -> None:
    """Final text goes to standard output. Partial text goes there too in JSON, and else to standard error."""
    if format in ("srt", "vtt"):
        for cue in captions((segment for update in updates for segment in update.segments), web=format == "vtt"):
            print(cue, end="", flush=True)
        return
    for update in updates:
        if format == "json":
            segments = [segment.as_dict() for segment in update.segments]
            print(json.dumps({"text": update.text, "final": update.final, "segments": segments}, ensure_ascii=False))
        else:
            _show_partial("" if update.final else update.text)
            if update.final and update.text:
                print(update.text)
        sys.stdout.flush()


def _show_partial(text: str) -> None:
    if sys.stderr.isatty():
        from rich.cells import chop_cells

        tail = (chop_cells(text, shutil.get_terminal_size().columns - 1) or [""])[-1]
        print(f"\r\x1b[K{tail}", end="", file=sys.stderr, flush=True)
    elif text:
        print(f"... {text}", file=sys.stderr, flush=True)
