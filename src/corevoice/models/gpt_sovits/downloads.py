"""What GPT-SoVITS would fetch for a piece of work. Some parts serve only a new recording, or only Mandarin."""

from collections.abc import Iterable, Mapping

from corevoice.models.gpt_sovits import SHARED, text_encoding
from corevoice.models.gpt_sovits.assets import Assets
from corevoice.models.gpt_sovits.frontend import language_mode
from corevoice.models.gpt_sovits.frontend.language_runs import language_runs
from corevoice.store.sources import Source


def sources_to_load(source: Source, options: Mapping[str, object]) -> list[Source]:
    if source.entry is not None and source.entry.repository == source.name:  # a hub id holds the whole pair
        return [source]
    assets = Assets(source, options)  # it finds published files in an installation too
    return [assets.gpt, assets.sovits]


def sources_to_speak(
    source: Source, options: Mapping[str, object], has_reference: bool, texts: Iterable[tuple[str, str | None]]
) -> list[Source]:
    """`texts` come with their languages."""
    assets = Assets(source, options)
    parts = []
    if has_reference:
        parts.append(assets.shared("hubert"))
    if has_reference and assets.version in ("v2Pro", "v2ProPlus"):
        parts.append(assets.shared("sv"))
    if any(_has_mandarin(text, language, assets.version) for text, language in texts):
        parts.append(assets.shared("bert"))
        if assets.version != "v1" and not assets.g2pw_on_disk():
            parts.append(Source.of(SHARED["g2pw"]))
    return parts


def _has_mandarin(text: str, language: str | None, version: str) -> bool:
    mode = text_encoding.mode_for(text, language_mode(language, version) if language else None)
    return any(run_language == "zh" for run_language, _ in language_runs(text, mode))
