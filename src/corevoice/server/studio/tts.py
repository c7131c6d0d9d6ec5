"""The studio's routes for speech, voices and cloning."""

import asyncio
import base64
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, File, Form, Response, UploadFile

from corevoice.audio.clip import Audio
from corevoice.audio.decoder import open_recording
from corevoice.errors import InputError
from corevoice.models.gpt_sovits import text_encoding
from corevoice.models.gpt_sovits.frontend import language_mode
from corevoice.server.errors import TooLarge, refusal_of
from corevoice.server.gpt_sovits.folders import Folders
from corevoice.server.limits import check_length
from corevoice.server.model_pool import ModelSpec
from corevoice.server.request_options import given_options, request_fields
from corevoice.server.responses import event_stream
from corevoice.server.service import Service
from corevoice.server.studio.downloads import download_size, missing_for, missing_for_speech
from corevoice.server.studio.forms import Sent
from corevoice.server.studio.wording import reworded
from corevoice.store import voices
from corevoice.tts import saved_voices
from corevoice.tts.options import SynthesisOptions, every_option

MOST_AUXILIARY = 16
_HIGHEST_RATE = 48000  # no model hears more of a reference


ModelFields = request_fields("ModelFields", every_option(), besides=["voice", "speed", "seed"])


class ModelOptions(ModelFields, Sent):  # type: ignore[misc, valid-type]
    """Those that a request may set. The path of a reference is not one of them."""


class Cloning(Sent):
    model: str | None = None
    gpt: str | None = None
    sovits: str | None = None
    options: ModelOptions = ModelOptions()


class Speech(Cloning):
    text: str
    voice: str | None = None
    speed: float = SynthesisOptions.speed
    seed: int | None = None


class PlannedSpeech(Speech):
    text: str = ""
    has_reference: bool = False


class NewVoice(Cloning):
    name: str
    replace: bool = False  # the user was asked, and agreed


class Cut(Sent):
    text: str
    cut: str
    language: str | None = None


Recordings = Annotated[list[UploadFile], File(default_factory=list, max_length=MOST_AUXILIARY)]


def add_routes(router: APIRouter, service: Service) -> None:
    limits = service.settings.limits

    def prepared(
        asked: Cloning, reference: UploadFile | None, auxiliary: list[UploadFile]
    ) -> tuple[str | ModelSpec | None, dict[str, Any]]:
        """The model, and the options to give it."""
        model = _trained(service, asked) if asked.gpt or asked.sovits else asked.model
        options = given_options(asked.options, ModelFields)
        if reference:
            options["reference"] = _decoded(reference, limits.reference_seconds)
        if auxiliary:
            options["aux_references"] = [_decoded(file, limits.reference_seconds) for file in auxiliary]
        return model, options

    @router.post("/speech")
    async def speech(
        settings: Annotated[str, Form()], auxiliary: Recordings, reference: UploadFile | None = None
    ) -> Response:
        asked = Speech.read(settings)
        model, options = await asyncio.to_thread(prepared, asked, reference, auxiliary)
        if reference and not isinstance(model, ModelSpec):  # or the server's default voice would come with it
            model = service.names.tts(model).spec
        seed: dict[str, Any] = {} if asked.seed is None else {"seed": asked.seed}
        stream = await service.speak(asked.text, model, asked.voice, asked.speed, **options, **seed)

        async def events() -> AsyncIterator[dict[str, Any]]:
            try:
                async for audio in stream:
                    pcm = np.rint(np.clip(audio.samples, -1, 1) * 32767).astype("<i2")
                    yield {"rate": audio.rate, "pcm": base64.b64encode(pcm.tobytes()).decode()}
                yield {"done": True}
            except Exception as error:
                yield reworded(refusal_of(error)).as_event()

        return event_stream(events(), stream)

    @router.get("/voices")
    def list_voices() -> list[dict[str, Any]]:
        downloads: dict[str, list[dict[str, Any]]] = {}  # by model
        listed = []
        for voice in service.names.voices():
            is_saved = saved_voices.brings_its_model(voice.name)
            if not is_saved and voice.model not in downloads:
                downloads[voice.model] = list(map(download_size, missing_for(service.names.tts(voice.model).spec)))
            listed.append(voice._asdict() | {"saved": is_saved, "downloads": downloads.get(voice.model, [])})
        return listed

    @router.post("/downloads/speech")
    def downloads_for_speech(asked: PlannedSpeech) -> list[dict[str, Any]]:
        check_length(len(asked.text), limits)
        model, options = prepared(asked, None, [])
        spec = service.names.tts(model, asked.voice).spec
        texts = [(asked.text, options.get("language"))]
        if options.get("reference_text"):
            texts.append((str(options["reference_text"]), options.get("reference_language")))
        return list(map(download_size, missing_for_speech(spec, asked.has_reference, texts)))

    @router.post("/voices")
    async def save(settings: Annotated[str, Form()], auxiliary: Recordings, reference: UploadFile) -> dict[str, str]:
        asked = NewVoice.read(settings)
        saved_voices.check_name(asked.name, asked.replace)  # before a model is loaded
        model, options = await asyncio.to_thread(prepared, asked, reference, auxiliary)
        spec = service.names.tts(model).spec
        await service.call(
            spec,
            lambda loaded: loaded.synthesizer.save_voice(asked.name, force=asked.replace, **options),
        )
        return {"name": asked.name}

    @router.delete("/voices/{name}")
    def remove(name: str) -> dict[str, str]:
        voices.remove(name)
        return {"name": name}

    @router.post("/cuts")
    def cuts(asked: Cut) -> list[str]:
        check_length(len(asked.text), limits)
        mode = language_mode(asked.language, "v2") if asked.language else None
        return text_encoding.split(asked.text, mode, asked.cut)


def _trained(service: Service, asked: Cloning) -> ModelSpec:
    """The picked weights, in place of those of the named model if there is one. API clients hear no change."""
    folders = Folders(service.settings.folders)
    picked = {role: folders.file(path) for role, path in [("gpt", asked.gpt), ("sovits", asked.sovits)] if path}
    stamp = [path.stat().st_mtime_ns for path in picked.values()]
    options = {role: str(path) for role, path in picked.items()}
    if not asked.model:
        return ModelSpec(options.pop("sovits" if asked.sovits else "gpt"), None, options, stamp)
    base = service.names.tts(asked.model).spec
    return replace(base, options={**base.options, **options}, stamp=stamp)


def _decoded(upload: UploadFile, most_seconds: float) -> Audio:
    with open_recording(upload.file, upload.filename or "The recording") as recording:
        rate = min(recording.rate, _HIGHEST_RATE)
        blocks = []
        length = 0
        for block in recording.mono(rate):
            length += len(block)
            if length > most_seconds * rate:
                raise TooLarge(f"{recording.name} is longer than the limit of {most_seconds:g} s. Give a part of it.")
            blocks.append(block)
    if not blocks:
        raise InputError(f"{recording.name} holds no sound. Give a few seconds of speech.")
    return Audio(np.concatenate(blocks), rate)
