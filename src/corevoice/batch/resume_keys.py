"""The key by which a rerun knows that a row's output is up to date, which io/resume.py keeps as its recipe.

It sums up all that the output depends on. Making it checks the row's settings, before any work.
"""

import hashlib
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from corevoice.asr.formats import SUFFIXES
from corevoice.asr.options import TranscribeOptions
from corevoice.audio.formats import Output
from corevoice.batch.manifest import Row
from corevoice.batch.worker import TaskConfig
from corevoice.errors import Error, InputError
from corevoice.io.documents import ReadingOptions
from corevoice.models import catalogue
from corevoice.models.asr import ASRModel
from corevoice.models.opening import find_source
from corevoice.options import checked, declared, resume_key
from corevoice.tts.synthesizer import Synthesizer

_FORMER_AUTO = {"acoustic_int8": ("acoustic_int16", "int16")}  # what `auto` meant in the last release


class ResumeKeys:
    """Of one kind of row. No weights are loaded."""

    def __init__(self, config: TaskConfig) -> None:
        self._model = model = config.opened()
        # Every worker is to use what `auto` chose here, whatever memory it finds.
        self.config = config if model.loads_on_demand else replace(config, precision=model.precision)
        is_auto = config.precision == "auto"
        self._former_precisions = _FORMER_AUTO.get(self.config.precision, ()) if is_auto else ()
        self.suffix = SUFFIXES[config.format] if model.task == "asr" else f".{config.format}"
        self._remembered = lru_cache(4096)(self._identity)

    def check(self) -> None:
        """Refuses the settings that all rows share, unless rows may complete them."""
        self._identity(())

    def of(self, row: Row) -> str:
        """The content of the row's input file is not part of it."""
        own = dict(row.settings)
        if "reference" in row.files:
            own["reference"] = row.files["reference"]
        identity = self._remembered(tuple(own.items()))
        if self.config.encoding and "input" in row.files:
            identity += self.config.encoding
        return hashlib.sha256(ascii((identity, row.text)).encode()).hexdigest()[:32]

    def former(self, rows: Sequence[Row], stored: Set[str]) -> "ResumeKeys | None":
        """Those of what the same command line used to mean, if that made the `stored` keys of these rows."""
        configs = [replace(self.config, precision=precision) for precision in self._former_precisions]
        if self.config.former_model:
            configs.append(replace(self.config, model=self.config.former_model))
        if not configs or not rows or not stored or self._made_any(rows, stored):
            return None
        for config in configs:
            try:
                former = ResumeKeys(config)
            except Error:  # the model has no such mode, or its config is not here, so it did no work on this machine
                continue
            if former._made_any(rows, stored):
                return former
        return None

    def _made_any(self, rows: Iterable[Row], stored: Set[str]) -> bool:
        for row in rows:
            with suppress(InputError):  # a row with bad settings is reported when it is planned
                if self.of(row) in stored:
                    return True
        return False

    def config_for(self, rows: Iterable[Row]) -> TaskConfig:
        """With what those rows ask of a recogniser, so that only the models that they need are fetched."""
        if self._model.task == "tts":
            return self.config
        decodings = set()
        for own in {tuple(row.settings.items()) for row in rows}:
            settings: dict[str, Any] = {**self.config.settings, **dict(own)}
            decodings.add(TranscribeOptions.checked(self._model.as_asr(), **settings).decoding)
        return replace(self.config, decodings=tuple(decodings))

    def _identity(self, own: tuple[tuple[str, object], ...]) -> str:
        """A folder's progress holds hashes of this, so its form must not change."""
        model, config = self._model, self.config
        settings: dict[str, Any] = {**config.settings, **dict(own)}
        how: object
        if model.task == "tts":
            if config.reference:
                settings.setdefault("reference", config.reference)
            given = {each.name: settings.pop(each.name, None) for each in declared(ReadingOptions)}
            reading = resume_key(checked(ReadingOptions, given, model.name))
            pipeline = Synthesizer(model.as_tts()).pipeline(**settings)
            how = pipeline.identity + reading, Output.choose(None, config.format, config.rate, pipeline.voice.rate).rate
        else:
            how = recognition_identity(model.as_asr(), config.model, settings)
        return ascii((model.name, config.precision, config.format + resume_key(config.captions), how))


def recognition_identity(model: ASRModel, name: str, settings: dict[str, Any]) -> object:
    """The weights that `name` leads to, and the options. It refuses bad `settings`."""
    weights = " ".join(find_source(member).fingerprint() for member in catalogue.members_of(name))
    return weights, TranscribeOptions.checked(model, **settings).identity
