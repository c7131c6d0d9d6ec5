"""Which models and voices a request may name.

A name is looked up, never opened: it must be one that the operator configured, or a catalogue model that is on disk.
With `allow_downloads`, any catalogue model will do. A path or an address is only ever an unknown name.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from corevoice.errors import Error, InputError, unknown
from corevoice.models import catalogue
from corevoice.models.family import Family, Task
from corevoice.models.opening import find_source
from corevoice.reporting import log
from corevoice.server.errors import UnknownModel
from corevoice.server.model_pool import ModelSpec
from corevoice.server.settings import Settings
from corevoice.store import voices
from corevoice.store.home import model_folder, prepared_folder
from corevoice.store.sources import Source, stored_entries, stored_entry
from corevoice.text.language_names import NAMES
from corevoice.tts import saved_voices
from corevoice.tts.saved_voices import OPENAI_VOICES

# OpenAI's names stand for the defaults, and so do their dated forms.
OPENAI_MODELS: dict[Task, tuple[str, ...]] = {
    "tts": ("tts-1", "tts-1-hd", "gpt-4o-mini-tts"),
    "asr": ("whisper-1", "gpt-4o-transcribe", "gpt-4o-mini-transcribe", "gpt-transcribe"),
}

KINDS: dict[Task, str] = {"tts": "speech", "asr": "listening"}  # what lists and messages call a model's task

_ALWAYS_SENT = "kokoro"  # as the model, by Kokoro-FastAPI's clients, whatever the voice
_LONGEST_NAME = 200


class Choice(NamedTuple):
    spec: ModelSpec
    voice: str | None


class ModelInfo(NamedTuple):
    name: str
    task: Task
    languages: list[str]


class VoiceInfo(NamedTuple):
    name: str
    language: str
    model: str


@dataclass(frozen=True)
class _Offer:
    name: str
    spec: ModelSpec
    source: Source  # of the first member, if it has two

    @property
    def family(self) -> Family:
        return catalogue.FAMILIES[self.source.family]

    @property
    def task(self) -> Task:
        return self.family.task

    @property
    def is_published(self) -> bool:
        """A catalogue model as it is downloaded. Any other may be somebody's own voice, and bear their name."""
        is_in_catalogue = catalogue.is_auto(self.name) or catalogue.find(self.name) is not None
        return self.source.entry is not None and is_in_catalogue and not self.spec.options

    @property
    def is_on_disk(self) -> bool:
        if catalogue.is_auto(self.spec.source):
            return all(_offer(None, member).is_on_disk for member in self.spec.members)
        if self.source.entry is None or any(prepared_folder(self.source.name).glob("*.weights")):
            return True
        folder = model_folder(self.source.name)
        stored = stored_entry(folder)
        return stored is not None and all((folder / file).is_file() for file in stored.files)


class Names:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._defaults: dict[Task, _Offer] = {
            "tts": _offer(None, ModelSpec(settings.tts_model, settings.precision, settings.tts_load_options)),
            "asr": _offer(None, ModelSpec(settings.asr_model, settings.asr_precision)),
        }
        others = [_offer(name, ModelSpec(source)) for name, source in settings.models.items()]
        members = [_offer(None, spec) for spec in self._defaults["asr"].spec.members]
        self._configured: dict[str, _Offer] = {}
        for offer in [*self._defaults.values(), *others, *members]:
            self._configured.setdefault(offer.name.lower(), offer)
        self._contents: dict[str, list[tuple[str, str]]] = {}

    @property
    def default_tts_source(self) -> Source:
        return self._defaults["tts"].source

    def published_models(self) -> set[str]:
        """Those that may be named to a client without the key."""
        return {offer.name for offer in self._offers() if offer.is_published}

    def published_voices(self) -> list[VoiceInfo]:
        """Those that may be named to a client without the key: none that was saved or trained."""
        found = []
        for offer in self._offers():
            if offer.task == "tts" and offer.is_published:
                found += self._voices_of(offer)
        return self._default_first(found)

    def check(self) -> None:
        """Refuses now the settings that would fail every request. It reads no weights."""
        for task, offer in self._defaults.items():
            if offer.task != task:
                flag = "--model" if task == "asr" else "--listening-model"
                raise InputError(f"{offer.name} is not a {KINDS[task]} model. Give it with {flag}.")
            if offer.is_on_disk:
                offer.spec.open(self._settings.threads)
        if self._settings.voice:
            spec, voice = self.tts(None, None)
            spec.open(1).as_tts().voice(voice, None, None)

    def asr(self, model: str | ModelSpec | None = None) -> ModelSpec:
        return model if isinstance(model, ModelSpec) else self._named(model, "asr").spec

    def tts(self, model: str | ModelSpec | None = None, voice: str | None = None) -> Choice:
        """The model and voice to speak with. Another model's voice brings that model, unless the request chose one."""
        if isinstance(model, ModelSpec):
            return Choice(model, voice)
        if voice and len(voice) > 10 * _LONGEST_NAME:
            raise InputError("The voice's name is too long. GET /v1/audio/voices lists the voices.")
        voice = (voice or "").strip() or None
        is_default = _means_default(model, "tts")
        is_open = is_default or str(model).lower() == _ALWAYS_SENT  # the voice may then choose the model
        if is_default and not voice:
            voice = self._settings.voice
        if saved_voices.brings_its_model(voice) or (not is_open and voice in voices.names() and self._clones(model)):
            return self._saved(None if is_open else model, str(voice))

        # The voice is MODEL or MODEL:SPEAKER.
        head, _, speaker = (voice or "").partition(":")
        owner = self._find(head) if head else None
        if owner and owner.task == "tts" and (is_open or str(model).lower() == owner.source.family):
            return Choice(self._named(head, "tts").spec, speaker or None)
        offer = self._named(model, "tts")
        if owner and owner.spec == offer.spec:
            return Choice(offer.spec, speaker or None)

        # The voice is one that a family's models share, or OpenAI's name for one.
        if voice and offer.family.voices:
            aliases = offer.family.voices.aliases
            return Choice(offer.spec, re.sub(r"\w+", lambda word: aliases.get(word[0].lower(), word[0]), voice))
        if is_default and voice:
            for family in catalogue.FAMILIES.values():
                if family.voices and re.match(family.voices.pattern, voice):
                    return Choice(self._named(family.entries[0].name, "tts").spec, voice)
        if voice and voice.lower() not in OPENAI_VOICES:
            return Choice(offer.spec, voice)

        # No voice, or one of OpenAI's that this model lacks, means the default.
        own = self._settings.voice if offer is self._defaults["tts"] else None
        if own and own.lower() not in OPENAI_VOICES:
            return self.tts(model, own)
        return Choice(offer.spec, None)

    def models(self) -> list[ModelInfo]:
        """Those that are configured or on disk, the defaults first."""
        found = []
        for offer in self._offers():
            languages = dict.fromkeys(language for _, language in self._content(offer))
            found.append(ModelInfo(offer.name, offer.task, list(languages)))
        return found

    def voices(self, model: str | None = None) -> list[VoiceInfo]:
        """Of one model or of all, the default first. Each name is enough to choose its model too."""
        offers = [offer for offer in self._offers() if offer.task == "tts"]
        if model is not None:
            collection = model.lower() if model.lower() in catalogue.COLLECTIONS else None
            members = [offer for offer in offers if offer.source.family == collection]
            offers = members or [self._named(model, "tts")]
        found = []
        for offer in offers:
            found += self._voices_of(offer)
        for name in voices.names():
            with suppress(InputError):  # damaged, or from a newer version
                saved = voices.load(name)
                if model is None:
                    is_listed = saved_voices.brings_its_model(name)
                else:
                    is_listed = saved.family == offers[0].source.family
                if is_listed:
                    found.append(VoiceInfo(name, "any", _public_name(saved.model)))
        return self._default_first(found)

    def _default_first(self, found: list[VoiceInfo]) -> list[VoiceInfo]:
        shared = self._defaults["tts"].family.voices
        first = self._settings.voice or (shared.default if shared else None)
        return sorted(found, key=lambda voice: voice.name != first)

    def _voices_of(self, offer: _Offer) -> list[VoiceInfo]:
        content = self._content(offer)
        if len(content) == 1:
            return [VoiceInfo(offer.name, content[0][1], offer.name)]
        # A shared voice's bare name leads to the default model if that has such voices, and else to the published one.
        default = self._defaults["tts"]
        owner = default.name if default.family is offer.family else offer.family.entries[0].name
        prefix = "" if offer.family.voices and offer.name == owner else f"{offer.name}:"
        return [VoiceInfo(prefix + name, language, offer.name) for name, language in content]

    def _content(self, offer: _Offer) -> list[tuple[str, str]]:
        """Its voices with their languages, or a recogniser's languages alone."""
        if offer.family.clones:
            return []
        if offer.task == "asr" and not offer.is_on_disk:  # opening it would wait for the hub
            if offer.source.name == catalogue.AUTO_PREFERRED.name and not catalogue.is_auto(offer.spec.source):
                return [("", code) for code in catalogue.AUTO_PREFERRED.languages]
            english = offer.source.entry and offer.source.entry.summary.endswith("English")
            return [("", code) for code in (["en"] if english else NAMES)]
        if offer.name not in self._contents:
            try:
                model = offer.spec.open(1)
                if model.task == "asr":
                    self._contents[offer.name] = [("", code) for code in model.as_asr().languages]
                else:
                    self._contents[offer.name] = list(model.as_tts().voices())
            except Error as error:
                log.warning("%s", error)
        return self._contents.get(offer.name, [])

    def _offers(self) -> list[_Offer]:
        names = [*catalogue.ENTRIES, *(entry.name for entry in stored_entries())]
        found = map(self._find, names)
        stored = {offer.name.lower(): offer for offer in found if offer and offer.is_on_disk}
        return list((self._configured | stored).values())

    def _clones(self, model: str | None) -> bool:
        offer = self._find(model or "")
        return offer is not None and offer.family.clones

    def _saved(self, model: str | None, name: str) -> Choice:
        voice = voices.load(name)
        offer = self._named(model, "tts") if model else self._defaults["tts"]
        if offer.source.name == voice.model:
            return Choice(replace(offer.spec, options={**voice.load_options, **offer.spec.options}), name)
        return Choice(offer.spec if model else ModelSpec(voice.model, None, voice.load_options), name)

    def _find(self, name: str) -> _Offer | None:
        name = name.strip().lower()
        if name in self._configured or len(name) > _LONGEST_NAME:
            return self._configured.get(name)
        if name == self._defaults["tts"].source.family:
            return self._defaults["tts"]
        if catalogue.is_auto(name):
            return _offer(None, ModelSpec(name))
        entry = catalogue.find(catalogue.COLLECTIONS.get(name, name))
        if entry is None or entry.name in catalogue.PARTS:
            return None
        return self._configured.get(entry.name.lower()) or _Offer(entry.name, ModelSpec(entry.name), Source.of(entry))

    def _named(self, name: str | None, task: Task) -> _Offer:
        if name is None or (_means_default(name, task) and name.lower() not in self._configured):
            return self._defaults[task]
        offer = self._find(name)
        if offer is None and not _means_default(name, "asr" if task == "tts" else "tts"):
            known = [offer.name for offer in self._offers() if offer.task == task]
            raise UnknownModel(str(unknown("model", name[:_LONGEST_NAME], known, "GET /v1/models lists them.")))
        if offer is None or offer.task != task:
            raise InputError(
                f"{offer.name if offer else name} is not a {KINDS[task]} model. GET /v1/models tells each model's kind."
            )
        if not (offer.name.lower() in self._configured or self._settings.allow_downloads or offer.is_on_disk):
            raise UnknownModel(
                f"The server does not have {offer.name}. Run `corevoice models pull {offer.name}` there, "
                "or start it with --allow-downloads."
            )
        return offer


def _means_default(name: str | None, task: Task) -> bool:
    return not name or re.sub(r"-(\d{4}(-\d\d-\d\d)?|diarize)$", "", name.lower()) in OPENAI_MODELS[task]


def _offer(name: str | None, spec: ModelSpec) -> _Offer:
    if catalogue.is_auto(spec.source):
        first = find_source(spec.members[0].source)
        return _Offer(name or catalogue.AUTO, replace(spec, source=catalogue.AUTO), first)
    given = catalogue.COLLECTIONS.get(spec.source.lower(), spec.source)
    source = find_source(given)
    return _Offer(
        name or _public_name(source.name), replace(spec, source=source.name if source.entry else given), source
    )


def _public_name(name: str) -> str:
    """Tells nothing of the server's folders."""
    return Path(name).name.removesuffix(".onnx")
