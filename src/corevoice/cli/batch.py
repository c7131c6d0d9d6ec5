"""`corevoice batch`."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from corevoice.asr.formats import SUFFIXES, format_named
from corevoice.asr.options import TranscribeOptions
from corevoice.audio.cues import CaptionOptions
from corevoice.audio.formats import FORMATS
from corevoice.cli import terminal
from corevoice.cli.flags import (
    Encoding,
    Force,
    Given,
    Json,
    Pairs,
    Precision,
    Verbose,
    caption_options,
    only,
    with_flags,
    with_pairs,
)
from corevoice.cli.model_choice import model_name, with_saved_options
from corevoice.cli.speakers import prepare_speakers, with_speakers
from corevoice.errors import InputError, unknown
from corevoice.io.documents import ReadingOptions
from corevoice.io.files import as_path
from corevoice.io.outputs import Inputs
from corevoice.models import catalogue
from corevoice.models.opening import open_model
from corevoice.options import declared
from corevoice.reporting import log
from corevoice.tts.options import every_option
from corevoice.tts.saving import files_named_by
from corevoice.tts.synthesizer import read_lexicon

if TYPE_CHECKING:
    from corevoice.batch.manifest import Kind
    from corevoice.batch.report import Result

_FORMER_ASR = "whisper-base"  # the default of the last release, with which the batches that it began go on
_DOES = {"text": "speak", "audio": "transcribe"}


@with_flags(
    tts_options=every_option(),
    reading=only(declared(ReadingOptions), "notes", "keep_all"),
    asr_options=declared(TranscribeOptions),
    layout=declared(CaptionOptions),
    load_options=catalogue.load_options(),
)
def batch(
    manifest: Annotated[str, typer.Argument(metavar="MANIFEST", help="JSON Lines, CSV, or a folder of files.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            help=f"Give two if rows are of both kinds.  [default: {catalogue.DEFAULT_TTS}, {catalogue.DEFAULT_ASR}]",
        ),
    ] = None,
    formats: Annotated[
        list[str] | None, Option("--format", help="As for say and transcribe.  [default: wav, json]")
    ] = None,
    rate: Annotated[int | None, Option(help="Samples a second.  [default: the model's]")] = None,
    precision: Precision = "auto",
    encoding: Encoding = None,
    force: Force = False,
    processes: Annotated[int | None, Option(min=1, help="Rows at once.  [default: one for each core]")] = None,
    threads: Annotated[int | None, Option(min=1, help="In each process.  [default: 1, or the cores left]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    as_json: Json = False,
    verbose: Verbose = False,
    *,
    tts_options: Given,
    reading: Given,
    asr_options: Given,
    layout: Given,
    load_options: Given,
    option: Pairs = None,
) -> None:
    """Speak or transcribe many rows. A rerun does only what is missing or changed."""
    from corevoice.batch.cluster import Cluster
    from corevoice.batch.local import Local
    from corevoice.batch.manifest import read_folder, read_manifest
    from corevoice.batch.run import run_batch
    from corevoice.batch.worker import Job, TaskConfig

    start = time.perf_counter()
    source = as_path(manifest, "The manifest")
    folder = as_path(output, "The output")
    cluster = None if ray is None else Cluster(ray, processes, threads or 1)
    tts_options = with_pairs(tts_options, option, every_option()) | reading
    voice = tts_options.get("voice")
    named = _by_kind("--model", [(_kind_of(model, load_options), model) for model in models or ()])
    forms = _by_kind("--format", [_format(name) for name in formats or ()])
    captions = caption_options(layout, forms.get("audio"))
    preferred = next(iter(named)) if len(named) == 1 else None
    if not named and (voice or "reference" in tts_options) and not source.is_dir() and "audio" not in forms:
        preferred = "text"  # for rows that have both a recording and its transcript
    rows = read_folder(source, folder, preferred) if source.is_dir() else read_manifest(source, encoding, preferred)

    kinds = {row.kind for row in rows if not row.fault}
    for kind, own in (("text", tts_options | _given(rate=rate)), ("audio", asr_options)):
        if kind in kinds or not kinds:
            continue
        unused = [name for name in own if name not in ("language", "loudness")]
        if kind in named:
            unused.append("model")
        if kind in forms:
            unused.append("format")
        if unused:
            flags = {each.name: each.long_flag for each in declared(TranscribeOptions)}
            flag = flags.get(unused[0], f"--{unused[0].replace('_', '-')}")
            raise InputError(f"{source} has nothing to {_DOES[kind]}, which this {flag} is for. Change or remove it.")

    inputs = Inputs(files_named_by(tts_options))
    asr_options = with_speakers(asr_options, forms.get("audio", "json"), inputs)
    reference = tts_options.pop("reference", None)
    lexicon = tts_options.pop("lexicon", None)
    job: Job = {
        "text": TaskConfig(
            model_name(named.get("text"), voice),
            forms.get("text", "wav"),
            precision,
            with_saved_options(named.get("text"), voice, load_options),
            tts_options | _given(lexicon=read_lexicon(lexicon, encoding)),
            rate,
            None if reference is None else as_path(reference, "The reference").absolute(),
            encoding,
        ),
        "audio": TaskConfig(
            named.get("audio", catalogue.DEFAULT_ASR),
            forms.get("audio", "json"),
            precision,
            settings=asr_options,
            former_model=None if "audio" in named else _FORMER_ASR,
            captions=captions,
        ),
    }
    with terminal.progress_bar() as progress:
        runner = cluster or Local(processes, threads, progress)
        job = {kind: job[kind] for kind in kinds}
        if "audio" in job:
            prepare_speakers(TranscribeOptions.checked(job["audio"].opened().as_asr(), **asr_options), threads)
        results, report = run_batch(source, rows, job, folder, runner, progress, inputs, force)
    _sum_up(results, time.perf_counter() - start, report, as_json)
    if any(result.status in ("failed", "partial") or result.is_blocked for result in results):
        raise typer.Exit(1)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _kind_of(model: str, load_options: Given) -> "Kind":
    if model.lower() in catalogue.COLLECTIONS:
        return "text"
    return "text" if open_model(model, "auto", 1, None, **load_options).task == "tts" else "audio"


def _format(name: str) -> "tuple[Kind, str]":
    """The kind of row whose output has that format, and the format's own name."""
    transcript = format_named(name)
    if transcript:
        return "audio", transcript
    audio = name.lower().lstrip(".")
    if audio not in FORMATS:
        raise unknown("format", name, [*FORMATS, *SUFFIXES], f"Use one of: {', '.join([*FORMATS, *SUFFIXES])}.")
    return "text", audio


def _by_kind(flag: str, given: "list[tuple[Kind, str]]") -> "dict[Kind, str]":
    found = dict(given)
    if len(found) < len(given):
        raise InputError(f"{flag} was given twice for one kind of row. Give one to speak, and one to transcribe.")
    return found


def _sum_up(results: "list[Result]", seconds: float, report: Path, as_json: bool) -> None:
    counts = Counter[str](result.status for result in results)
    totals = {status: counts[status] for status in ("done", "unchanged", "failed", "partial", "kept")}
    shown = [f"{count} {status}" for status, count in totals.items() if count or status not in ("partial", "kept")]
    audio = sum(result.seconds for result in results if result.status == "done")
    log.info("%s; %.1f s of audio in %.1f s. See %s", ", ".join(shown), audio, seconds, report)
    if as_json:
        times = {"audio_seconds": round(audio, 3), "seconds": round(seconds, 3)}
        print(json.dumps({**totals, **times, "report": str(report)}))
