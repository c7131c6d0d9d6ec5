"""`corevoice voices` and `corevoice models`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from corevoice.cli import terminal
from corevoice.cli.flags import Given, Json, Model, Pairs, Precision, Threads, Verbose, only, with_flags, with_pairs
from corevoice.cli.model_choice import model_name
from corevoice.errors import InputError, unknown
from corevoice.models import catalogue, speakers
from corevoice.models.inventory import inventory
from corevoice.models.opening import find_source, open_model
from corevoice.reporting import log
from corevoice.store import sources
from corevoice.store import voices as stored_voices
from corevoice.tts import saved_voices
from corevoice.tts.options import every_option
from corevoice.tts.synthesizer import Synthesizer

app = typer.Typer(help="List, download and remove models.", rich_markup_mode=None)
voices_app = typer.Typer(rich_markup_mode=None)

_SPEAKER_MODELS = [entry.name for entry in speakers.ENTRIES]

Names = Annotated[list[str], typer.Argument(metavar="MODEL...", help="Names, hub ids or paths.")]


@voices_app.callback(invoke_without_command=True)
@with_flags(load_options=catalogue.load_options())
def voices(
    context: typer.Context,
    model: Model = None,
    as_json: Json = False,
    verbose: Verbose = False,
    *,
    load_options: Given,
) -> None:
    """List a model's voices and their languages, or save and remove voices of your own."""
    if context.invoked_subcommand:
        return
    found = open_model(model_name(model, None), **load_options).as_tts().voices()
    if not found:
        log.info("This model has no voices yet. `corevoice voices save` makes one from a recording")
    print(json.dumps([voice._asdict() for voice in found], ensure_ascii=False) if as_json else terminal.table(found))


@voices_app.command("save")
@with_flags(
    options=only(every_option(), "reference_text", "reference_language", "aux_references"),
    load_options=catalogue.load_options(),
)
def save_voice(
    name: Annotated[str, typer.Argument(help="What to call it.")],
    model: Annotated[str, typer.Option("--model", "-m", help="A model that clones voices.")],
    reference: Annotated[str, typer.Option(metavar="FILE", help="A recording of the voice.")],
    force: Annotated[bool, typer.Option("--force", help="Replace a saved voice of that name.")] = False,
    precision: Precision = "auto",
    threads: Threads = None,
    verbose: Verbose = False,
    *,
    options: Given,
    load_options: Given,
    option: Pairs = None,
) -> None:
    """Prepare a voice from a recording once, for --voice NAME."""
    saved_voices.check_name(name, force)
    options = with_pairs(options | {"reference": reference}, option, every_option())
    with terminal.progress_bar() as progress:
        opened = open_model(model, precision, threads, progress, **load_options).as_tts()
        Synthesizer(opened).save_voice(name, force=force, **options)
    log.info("Saved the voice %s", name)


@voices_app.command("rm")
def remove_voices(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="The voices to delete.")],
    verbose: Verbose = False,
) -> None:
    """Delete saved voices."""
    for name in names:
        stored_voices.remove(name)
        log.info("Removed the voice %s", name)


@app.command("list")
def list_models(as_json: Json = False, verbose: Verbose = False) -> None:
    """Show the models known by name, and what is on disk."""
    items = inventory()
    if as_json:
        print(json.dumps([item._asdict() for item in items], ensure_ascii=False))
        return
    rows = [
        (item.name, item.state, f"{item.bytes / 1e6:.0f} MB" if item.bytes else "-", item.summary) for item in items
    ]
    print(terminal.table([("Model", "State", "On disk", ""), *rows]))


@app.command()
@with_flags(load_options=catalogue.load_options())
def pull(names: Names, precision: Precision = "auto", verbose: Verbose = False, *, load_options: Given) -> None:
    """Download and prepare models, or check and repair them."""
    with terminal.progress_bar() as progress:
        others = [name for name in names if name not in _SPEAKER_MODELS]
        for model in [open_model(name, precision, None, progress, **load_options) for name in others]:
            model.prepare(verify=True)
            log.info("%s is ready", model.name)
        if len(others) < len(names):  # neither is of use alone
            speakers.SpeakerModels(None).prepare(verify=True)
            log.info("%s are ready", " and ".join(_SPEAKER_MODELS))


@app.command("rm")
def remove(names: Names, verbose: Verbose = False) -> None:
    """Delete what was downloaded and prepared for models. Your own files and saved voices stay."""
    stored = []
    for given in names:  # an unknown one is refused before any is removed
        for member in catalogue.members_of(given):
            stored += _stored_names(member)
    for name in stored:
        log.info("Removed %s" if sources.remove(name) else "Nothing is stored for %s", name)


def _stored_names(name: str) -> list[str]:
    """Never asks the hub, and knows a folder that has since been deleted."""
    known = [item.name for item in inventory()]
    entry = catalogue.find(catalogue.COLLECTIONS.get(name.lower(), name))
    if entry:
        return [entry.name]
    if name in known:
        return [name]
    if Path(name).exists():
        with suppress(InputError):
            source = find_source(Path(name))
            others = [str(source.folder / file) for file in source.files[1:]]
            return [source.name, *(path for path in others if path in known)]
    raise unknown("model", name, known, "`corevoice models list` shows what is stored.")
