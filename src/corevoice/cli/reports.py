"""`corevoice doctor` and `corevoice bench`."""

import dataclasses
import functools
import json
from typing import Annotated

import typer

from corevoice._loading import open_speech_model
from corevoice.cli import terminal
from corevoice.measure.bench import Result
from corevoice.measure.bench import bench as run_bench
from corevoice.measure.doctor import examine
from corevoice.measure.machine import cpu_name


def doctor(as_json: terminal.Json = False, verbose: terminal.Verbose = False) -> None:
    """Show what this machine offers, and check the kernels and the stored weights."""
    findings = list(examine())
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "findings": [finding._asdict() for finding in findings]}))
    else:
        print(terminal.table((subject, detail if ok else f"PROBLEM: {detail}") for subject, detail, ok in findings))
    raise typer.Exit(0 if healthy else 1)


def bench(
    model: Annotated[str, typer.Argument(help="A name, hub id or path.")],
    precision: Annotated[list[str] | None, typer.Option("--precision", "--mode", help="May be repeated.")] = None,
    voice: terminal.Voice = None,
    voices_dir: terminal.VoicesDir = None,
    threads: terminal.Threads = None,
    runs: Annotated[int, typer.Option(min=1, help="Timed runs over the sentences.")] = 3,
    as_json: terminal.Json = False,
    verbose: terminal.Verbose = False,
) -> None:
    """Measure load time, first audio, speed, memory and each stage on this machine."""
    with terminal.progress_bar() as progress:
        openers = [
            functools.partial(open_speech_model, model, mode, threads, progress, voices=voices_dir)
            for mode in precision or ["auto"]
        ]
        opened, *_ = [opener() for opener in openers]  # refuses a bad mode before any is measured
        results = [run_bench(opener, voice, runs, progress) for opener in openers]
    engine = opened.runtime.engine
    if as_json:
        machine = {"cpu": cpu_name(), "instruction_set": engine.instruction_set, "threads": engine.threads}
        print(json.dumps({"model": opened.name, **machine, "rows": [dataclasses.asdict(row) for row in results]}))
        return
    print(f"{opened.name} on {cpu_name()}, {engine.instruction_set}, {engine.threads} threads")
    for result in results:
        print(f"\n{_summary(result)}")


def _summary(result: Result) -> str:
    total = sum(result.stage_seconds.values())
    figures = [
        ("Precision", result.precision),
        ("Load time", f"{result.load_seconds:.2f} s"),
        ("First audio", f"{result.first_audio_seconds:.2f} s"),
        (
            "Real-time factor",
            f"{result.real_time_factor:.3f} ({1 / result.real_time_factor:.1f} times as fast as speech)",
        ),
        ("Peak memory", f"{result.peak_memory_mb:.0f} MB"),
    ]
    stages = [
        (name, f"{1e3 * seconds / result.audio_seconds:.1f}", f"{100 * seconds / total:.1f} %")
        for name, seconds in result.stage_seconds.items()
    ]
    return f"{terminal.table(figures)}\n\n{terminal.table([('Stage', 'ms per second of speech', 'Share'), *stages])}"
