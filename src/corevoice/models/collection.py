"""A family in which each voice is a model of its own, presented as one model with many voices."""

from collections.abc import Callable
from typing import Any

from corevoice.errors import unknown
from corevoice.models import catalogue
from corevoice.models.base import Runtime
from corevoice.models.tts import TTSModel, Voice, VoiceInfo
from corevoice.store.sources import Entry, stored_entries
from corevoice.text.lexicon import UserLexicon


class Collection(TTSModel):
    """A voice is a model's name, or `name:speaker`. Each is fetched when it is first used."""

    loads_on_demand = True

    def __init__(self, default: Entry, runtime: Runtime, open_member: Callable[[Entry], TTSModel]) -> None:
        first = open_member(default)
        super().__init__(default.family, runtime, first.setting)
        self.family = first.family
        self._default = default
        self._open_member = open_member
        self._members = {default.name: first}

    def prepare(self, verify: bool = False) -> None:
        self._member(self._default).prepare(verify)

    def voices(self) -> list[VoiceInfo]:
        entries = [*catalogue.ENTRIES.values(), *stored_entries()]
        names = sorted({entry.name for entry in entries if entry.family == self.name})
        return [VoiceInfo(name, name.split("-")[0].lower().replace("_", "-")) for name in names]

    def _voice(self, name: str | None, language: str | None, lexicon: UserLexicon | None, options: Any) -> Voice:
        speaker = (name or "").partition(":")[2]
        return self._member_named(name)._voice(speaker or None, language, lexicon, options)

    def precision_of(self, voice: str | None) -> str:
        """`auto` may mean something else for each."""
        return self._member_named(voice).precision

    def _member_named(self, voice: str | None) -> TTSModel:
        model = (voice or self._default.name).partition(":")[0]
        entry = catalogue.find(model)
        if entry is None or entry.family != self.name:
            cure = f"huggingface.co/{self._default.repository} lists them all."
            raise unknown("voice", model, [voice.name for voice in self.voices()], cure)
        return self._member(entry)

    def _member(self, entry: Entry) -> TTSModel:
        with self.lock:
            if entry.name not in self._members:
                self._members[entry.name] = self._open_member(entry)
            return self._members[entry.name]
