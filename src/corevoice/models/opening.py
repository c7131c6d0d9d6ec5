"""From a name, a hub id or a path to a model."""

import os
import re
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from corevoice.errors import InputError, unknown
from corevoice.io.files import reason
from corevoice.kernels import Engine
from corevoice.models import campplus, catalogue, pyannote
from corevoice.models.asr import ASRModel
from corevoice.models.auto import AutoRecognizer
from corevoice.models.base import BaseModel, Runtime
from corevoice.models.collection import Collection
from corevoice.models.memory_budget import fitted
from corevoice.reporting import Progress, Timings, log, no_progress
from corevoice.store import downloads
from corevoice.store.checkpoint import Settings, weight_files
from corevoice.store.home import model_folder
from corevoice.store.sources import Entry, Source, stored_entry

_CONFIG = "config.json"
_LIST_THEM = "`corevoice models list` shows the names; a hub id or a folder also serves."


def open_model(
    model: str | os.PathLike[str],
    precision: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: object,
) -> BaseModel:
    """Checks the request and finds the model, without touching its weights."""
    runtime = Runtime(Engine(threads), Timings(), progress or no_progress, precision)

    def of_family(source: Source) -> Any:
        def in_precision(mode: str) -> BaseModel:
            return family_model(source, replace(runtime, precision=mode), **options)

        return fitted(in_precision, precision, source)

    opened: BaseModel
    default = catalogue.COLLECTIONS.get(model.lower()) if isinstance(model, str) else None
    if catalogue.is_auto(model):
        opened = AutoRecognizer(runtime, _prepared_once(lambda name: of_family(find_source(name))))
        opened.refuse_options(options, "none when it is loaded")
    elif default:
        opened = Collection(catalogue.ENTRIES[default], runtime, lambda entry: of_family(Source.of(entry)))
    else:
        opened = of_family(find_source(model))
    engine = runtime.engine
    log.debug("%s: %s on %d threads of %s", opened.name, opened.precision, engine.threads, engine.instruction_set)
    return opened


def _prepared_once(open_named: Callable[[str], ASRModel]) -> Callable[[str], ASRModel]:
    lock = threading.Lock()
    models: dict[str, ASRModel] = {}

    def prepared(name: str) -> ASRModel:
        with lock:
            if name not in models:
                model = open_named(name)
                model.prepare()
                models[name] = model
            return models[name]

    return prepared


def family_model(source: Source, runtime: Runtime, **options: object) -> BaseModel:
    """As its family makes it, whatever was tuned and whatever fits."""
    return catalogue.FAMILIES[source.family].module.Model(source, runtime, **options)


def find_source(model: str | os.PathLike[str]) -> Source:
    """A name in the catalogue wins over a path of the same spelling; write ./kokoro for the folder."""
    if not isinstance(model, str | os.PathLike) or not os.fspath(model).strip():
        raise InputError(f"A model is a name or a path, not {model!r}. {_LIST_THEM}")
    if catalogue.is_auto(model):
        raise InputError(f"{model} stands for two models. Name one: {' or '.join(catalogue.AUTO_MEMBERS)}.")
    entry = catalogue.find(model) if isinstance(model, str) else None
    if entry:
        return Source.of(entry)
    name = os.fspath(model)
    path = Path(name).expanduser()
    if os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it never raises)
        return _on_disk(Path(os.path.abspath(path)))  # noqa: PTH100 (resolving a link would lose the file's name)
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not name.endswith(".onnx"):
        return _on_hub(name)
    if isinstance(model, os.PathLike) or re.search(r"[/\\]|\.onnx$", name):
        raise InputError(f"There is no model at {name}. {_LIST_THEM}")
    catalogue.refuse_unsupported(name)
    if name in (pyannote.ENTRY.name, campplus.ENTRY.name):
        raise InputError(f"{name} only tells speakers apart. Use it by --diarize, or by corevoice.Diarizer.")
    raise unknown("model", name, [*catalogue.ENTRIES, *catalogue.COLLECTIONS, catalogue.AUTO], _LIST_THEM)


def _on_disk(path: Path) -> Source:
    is_folder = path.is_dir()
    if path.suffix == ".safetensors" and not is_folder:
        return _on_disk(path.parent)
    folder = path if is_folder else path.parent
    try:
        if is_folder:
            found = [*folder.iterdir(), *folder.glob("onnx/*")]
        else:
            found = [path, *(file for file in folder.iterdir() if file.suffix.lower() == ".json")]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {reason(error)}.") from error
    listing = sorted({file.relative_to(folder).as_posix() for file in found})
    family, files = _family_and_files(str(path), listing, True, lambda: Settings.read(folder / _CONFIG))
    return Source(str(folder if files[0] == _CONFIG else folder / files[0]), family, folder, tuple(files))


def _on_hub(repository: str) -> Source:
    entry = stored_entry(model_folder(repository))
    if entry:
        return Source.of(entry)
    try:
        revision, listing = downloads.hub_listing(repository)
    except downloads.Unavailable as error:
        known = [entry.repository for entry in catalogue.ENTRIES.values()]
        raise unknown("model", repository, known, f"It is no folder here, and {error}.") from error

    def config() -> Settings:
        with tempfile.TemporaryDirectory() as folder:
            return Settings.read(downloads.hub_file(repository, revision, _CONFIG, Path(folder)))

    family, files = _family_and_files(repository, listing, False, config)
    return Source.of(Entry(repository, family, repository, revision, dict.fromkeys(files)))


def _family_and_files(
    name: str, listing: list[str], on_disk: bool, config: Callable[[], Settings]
) -> tuple[str, list[str]]:
    by_type = {family.model_type: family for family in catalogue.FAMILIES.values() if family.model_type}
    others = [family for family in catalogue.FAMILIES.values() if not family.model_type]
    candidates = others
    if _CONFIG in listing and weight_files(listing):
        model_type = config().get("model_type", str)
        if model_type not in by_type:
            raise InputError(f"{name} is a model of type {model_type!r}. corevoice runs: {', '.join(by_type)}.")
        candidates = [by_type[model_type]]
    for family in candidates:
        files = family.module.match_files(name, listing, on_disk)
        if files:
            return family.name, files
    layouts = ", or ".join(["a folder with config.json and model.safetensors", *(family.layout for family in others)])
    raise InputError(f"{name} does not hold one model that corevoice knows. Give {layouts}.")
