"""What a piece of work would download first, so that a page can ask before it begins."""

from collections.abc import Iterable
from typing import Any

from corevoice.eval.audit.running import USUAL_JUDGE
from corevoice.models import catalogue, speakers
from corevoice.models.inventory import DOWNLOAD_MB, ESTIMATED_MB
from corevoice.models.memory_budget import components_of
from corevoice.models.opening import find_source
from corevoice.server.model_pool import ModelSpec
from corevoice.store.home import prepared_folder
from corevoice.store.sources import Source, stored_entry


def download_size(name: str) -> dict[str, Any]:
    """Zero bytes for a model whose size is not known."""
    megabytes = DOWNLOAD_MB.get(name) or ESTIMATED_MB.get(name, 0)
    return {"name": name, "bytes": megabytes * 10**6, "is_estimate": name not in DOWNLOAD_MB}


def missing_for(spec: ModelSpec) -> list[str]:
    """The names of the downloads that loading it would start."""
    sources = [find_source(member.source) for member in spec.members]
    source = sources[0]
    module = catalogue.FAMILIES[source.family].module
    if hasattr(module, "sources_to_load"):
        return _missing(module.sources_to_load(source, spec.options))
    if source.entry is None and catalogue.FAMILIES[source.family].clones:  # a user's own model may lack its codec
        sources = [components.source for components in components_of(spec.open(1))]
    return _missing(sources)


def missing_for_speech(spec: ModelSpec, has_reference: bool, texts: Iterable[tuple[str, str | None]]) -> list[str]:
    """`texts` come with their languages, since a family may fetch some parts only for certain work."""
    missing = missing_for(spec)
    source = find_source(spec.source)
    module = catalogue.FAMILIES[source.family].module
    if missing or not hasattr(module, "sources_to_speak"):
        return missing
    return _missing(module.sources_to_speak(source, spec.options, has_reference, texts))


def missing_for_transcription(spec: ModelSpec, language: str | None, diarize: bool) -> list[str]:
    if catalogue.is_auto(spec.source) and language:  # one of its two members is enough for a stated language
        is_preferred = language in catalogue.AUTO_PREFERRED.languages
        spec = ModelSpec(catalogue.AUTO_PREFERRED.name if is_preferred else catalogue.AUTO_GENERAL.name)
    return missing_for(spec) + (_missing(speakers.speaker_sources(None)) if diarize else [])


def missing_for_audit(spec: ModelSpec) -> list[str]:
    """A voice is judged by a recogniser, and a recogniser is given synthetic speech."""
    speaks = catalogue.FAMILIES[find_source(spec.source).family].task == "tts"
    return missing_for(spec) + missing_for(ModelSpec(USUAL_JUDGE if speaks else catalogue.DEFAULT_TTS))


def _missing(sources: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(source.name for source in sources if not _is_on_disk(source)))


def _is_on_disk(source: Source) -> bool:
    if source.entry is None or any(prepared_folder(source.name).glob("*.weights")):
        return True
    stored = stored_entry(source.folder)
    return stored is not None and all((source.folder / file).is_file() for file in source.files or stored.files)
