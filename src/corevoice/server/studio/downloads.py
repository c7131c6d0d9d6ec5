"""What a piece of work would download first, so that a page can ask before it begins."""

from collections.abc import Iterable
from typing import Any

from corevoice.eval.audit.running import USUAL_JUDGE
from corevoice.models import catalogue, speakers
from corevoice.models.gpt_sovits import SHARED, text_encoding
from corevoice.models.gpt_sovits.assets import Assets
from corevoice.models.gpt_sovits.frontend import language_mode
from corevoice.models.gpt_sovits.frontend.language_runs import language_runs
from corevoice.models.inventory import DOWNLOAD_MB
from corevoice.models.memory_budget import components_of
from corevoice.models.opening import find_source
from corevoice.server.model_pool import ModelSpec
from corevoice.store.home import prepared_folder
from corevoice.store.sources import Source, stored_entry

_MEASURED_MB = DOWNLOAD_MB | {
    "en_US-john-medium": 64,
    "en_GB-cori-high": 115,
    "pyannote-segmentation": 6,
    "campplus": 29,
}
# The number of weights times the bytes of each. A model's size includes the parts that `models pull` fetches with it.
_ESTIMATED_MB = {
    "whisper-medium": 3100,
    "whisper-large-v2": 6200,
    "whisper-large-v3": 3100,
    "whisper-large-v3-turbo": 1600,
    "whisper-tiny.en": 150,
    "whisper-base.en": 290,
    "whisper-small.en": 970,
    "whisper-medium.en": 3100,
    "qwen3-asr-0.6b": 1900,
    "qwen3-asr-1.7b": 4700,
    "moonshine-tiny": 110,
    "moonshine-base": 250,
    "moss-tts": 24000,
    "moss-tts-1.0": 24000,
    "moss-audio-tokenizer": 7100,
    "gpt-sovits-v1": 450,
    "gpt-sovits-v2": 450,
    "gpt-sovits-v2pro": 700,
    "gpt-sovits-v2proplus": 750,
    "gpt-sovits-hubert": 190,
    "gpt-sovits-sv": 210,
    "gpt-sovits-bert": 690,
    "gpt-sovits-g2pw": 600,
}


def download_size(name: str) -> dict[str, Any]:
    """Zero bytes for a model whose size is not known."""
    megabytes = _MEASURED_MB.get(name) or _ESTIMATED_MB.get(name, 0)
    return {"name": name, "bytes": megabytes * 10**6, "is_estimate": name not in _MEASURED_MB}


def missing_for(spec: ModelSpec) -> list[str]:
    """The names of the downloads that loading it would start."""
    sources = [find_source(member.source) for member in spec.members]
    source = sources[0]
    if source.family == "gpt_sovits" and (source.entry is None or source.name in catalogue.ENTRIES):
        assets = Assets(source, spec.options)  # it finds published files in an installation too
        return _missing([assets.gpt, assets.sovits])
    if source.entry is None and catalogue.FAMILIES[source.family].clones:  # a user's own model may lack its codec
        sources = [components.source for components in components_of(spec.open(1))]
    return _missing(sources)


def missing_for_speech(spec: ModelSpec, has_reference: bool, texts: Iterable[tuple[str, str | None]]) -> list[str]:
    """`texts` come with their languages. GPT-SoVITS fetches some parts only for a new recording, or for Mandarin."""
    missing = missing_for(spec)
    source = find_source(spec.source)
    if missing or source.family != "gpt_sovits":
        return missing
    assets = Assets(source, spec.options)
    parts = []
    if has_reference:
        parts.append(assets.shared("hubert"))
    if has_reference and assets.version in ("v2Pro", "v2ProPlus"):
        parts.append(assets.shared("sv"))
    if any(_has_mandarin(text, language, assets.version) for text, language in texts):
        parts.append(assets.shared("bert"))
        if assets.version != "v1" and not assets.g2pw_on_disk():
            parts.append(Source.of(SHARED["g2pw"]))
    return _missing(parts)


def missing_for_transcription(spec: ModelSpec, language: str | None, diarize: bool) -> list[str]:
    if catalogue.is_auto(spec.source) and language:  # one of its two members is enough for a stated language
        is_preferred = language in catalogue.AUTO_PREFERRED.languages
        spec = ModelSpec(catalogue.AUTO_PREFERRED.name if is_preferred else catalogue.AUTO_GENERAL.name)
    return missing_for(spec) + (_missing(speakers.speaker_sources(None)) if diarize else [])


def missing_for_audit(spec: ModelSpec) -> list[str]:
    """A voice is judged by a recogniser, and a recogniser is given synthetic speech."""
    speaks = catalogue.FAMILIES[find_source(spec.source).family].task == "tts"
    return missing_for(spec) + missing_for(ModelSpec(USUAL_JUDGE if speaks else catalogue.DEFAULT_TTS))


def _has_mandarin(text: str, language: str | None, version: str) -> bool:
    mode = text_encoding.mode_for(text, language_mode(language, version) if language else None)
    return any(run_language == "zh" for run_language, _ in language_runs(text, mode))


def _missing(sources: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(source.name for source in sources if not _is_on_disk(source)))


def _is_on_disk(source: Source) -> bool:
    if source.entry is None or any(prepared_folder(source.name).glob("*.weights")):
        return True
    stored = stored_entry(source.folder)
    return stored is not None and all((source.folder / file).is_file() for file in source.files or stored.files)
