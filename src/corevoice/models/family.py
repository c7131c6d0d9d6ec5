"""What is known of a family of models without importing its network."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from corevoice.options import NoOptions
from corevoice.store.sources import Entry

Task = Literal["tts", "asr"]


@dataclass(frozen=True)
class Voices:
    """Of a family whose models share named voices, so that a voice's name is enough to choose the model."""

    names: Sequence[str]
    default: str
    pattern: str  # matches the start of such a name, or of a blend of them
    aliases: Mapping[str, str]  # the voice that stands for each of OpenAI's


@dataclass(frozen=True, eq=False)
class Family:
    """Its folder's `__init__.py` makes one, and its `model.py` has the rest:

    - `match_files(name, listing, on_disk)` picks the files of one model from a folder's or a repository's listing;
    - `Model` is a `TTSModel` or an `ASRModel`;
    - `write_synthetic(name, folder)`, if it has one, writes a checkpoint of random weights for `bench`;
    - `open_graph(source, runtime, **options)`, if it has one, runs a user's ONNX file as it is, for `audit`;
    - `sources_to_load` and `sources_to_speak`, if it has them, name what it would download besides its entry.
    """

    name: str  # of its folder
    title: str
    task: Task
    entries: Sequence[Entry]  # its models in the catalogue
    parts: Sequence[Entry] = ()  # downloads that come with those, and are no models by themselves
    # The sizes of downloads, by name. A model's includes the parts that `models pull` fetches with it.
    download_mb: Mapping[str, int] = field(default_factory=dict)
    estimated_mb: Mapping[str, int] = field(default_factory=dict)  # the number of weights times the bytes of each
    aliases: Mapping[str, str] = field(default_factory=dict)  # further names of entries
    refusals: Mapping[str, str] = field(default_factory=dict)  # why each of these published models is not run
    model_type: str | None = None  # in config.json, if its checkpoints are laid out as transformers saves them
    layout: str = ""  # or else, in words, the files that it takes
    load_options: type = NoOptions
    options: type = NoOptions  # of each call
    clones: bool = False  # it speaks in the voice of a recording
    voices: Voices | None = None
    # For a family in which each voice is a model of its own. The family's name then loads them all as one model.
    voice_entry: Callable[[str], Entry | None] | None = None

    @property
    def module(self) -> Any:
        return importlib.import_module(f"corevoice.models.{self.name}.model")
