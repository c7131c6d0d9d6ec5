"""WebSockets: text while someone speaks, and speech while text arrives."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fastapi import APIRouter, WebSocket
from fastapi.exceptions import WebSocketRequestValidationError
from pydantic import BaseModel, Field, ValidationError

from corevoice.asr.options import Options as ASROptions
from corevoice.audio.clip import Audio
from corevoice.errors import InputError
from corevoice.options import declared
from corevoice.server import sockets
from corevoice.server.jobs import Inbox
from corevoice.server.limits import check_length
from corevoice.server.openai.speech_request import RATE, Format, Language, Speed, SynthesisFields
from corevoice.server.plugin import Plugin
from corevoice.server.request_options import given_options, request_fields
from corevoice.server.service import Service
from corevoice.text.fragments import NothingToSay
from corevoice.tts.options import SynthesisOptions

Options = TypeVar("Options", bound=BaseModel)

# What may be read ahead of the speech, in characters, and what the containers count for.
_MOST_AHEAD, _UTTERANCE_COST, _MESSAGE_COST = 2_000_000, 1000, 64


RecognitionFields = request_fields("RecognitionFields", declared(ASROptions), besides=["context"])


class ListenQuery(RecognitionFields):  # type: ignore[misc, valid-type]
    model: str | None = Field(None, description="One of /v1/models.")
    context: str = Field("", description="Names and rare words to expect.")
    rate: int = Field(16000, ge=8000, le=192000, description="Samples a second of the sound that is sent.")
    pause: float = Field(0.7, description="Seconds of silence after which the text is final.")
    partial: bool = Field(True, description="Send partial text while someone speaks.")

    def keywords(self) -> dict[str, Any]:
        """For `Service.listen`."""
        own = self.model_dump(include={"model", "context", "pause", "partial"})
        return own | given_options(self, RecognitionFields)


class SpeakQuery(SynthesisFields):  # type: ignore[misc]
    model: str | None = Field(None, description="One of /v1/models.")
    voice: str | None = Field(None, description="One of /v1/audio/voices, or a blend.")
    speed: Speed = SynthesisOptions.speed
    language: Language = Field(None, description="The language of the text, if it is not the voice's.")
    format: Format = Field("pcm", description="Of each utterance. `pcm` is 16-bit mono with no header.")
    rate: int = Field(RATE, ge=8000, le=48000, description="Samples a second.")

    def keywords(self) -> dict[str, Any]:
        """For `Service.speak_encoded`."""
        own = self.model_dump(exclude=set(SynthesisFields.model_fields))
        return own | {"if_taken": given_options(self, SynthesisFields)}


def plugin(service: Service) -> Plugin:
    router = APIRouter()

    @router.websocket("/v1/listen")
    async def listen(socket: WebSocket) -> None:
        """Takes 16-bit mono sound, and sends its text while someone speaks."""
        await transcribe_live(service, socket, await accepted(socket, ListenQuery))

    @router.websocket("/v1/speak")
    async def speak(socket: WebSocket) -> None:
        """Takes text as it is written, and sends its speech."""
        await _SpeakSession(service, socket, await accepted(socket, SpeakQuery)).run()

    return Plugin([router])


async def accepted(socket: WebSocket, options: type[Options]) -> Options:
    """The query is checked after the handshake, since a browser is never told why one was refused."""
    await socket.accept()
    try:
        return options.model_validate({name: value for name, value in socket.query_params.items() if value})
    except ValidationError as error:
        faults = [{**fault, "loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise WebSocketRequestValidationError(faults) from error


async def transcribe_live(service: Service, socket: WebSocket, chosen: ListenQuery) -> None:
    sound = Inbox[Audio]()

    async def receive() -> None:
        pcm = sockets.Pcm16()
        while True:
            message = await _receive(socket, ["end"], service.settings.limits.stall_seconds)
            if not isinstance(message, bytes):
                break
            await sound.put(Audio(pcm.push(message), chosen.rate))
        sound.end()
        while True:  # only to notice the client's leaving
            await _receive(socket, ["end"])

    async def end_at_exit() -> None:
        await service.stopping.wait()
        sound.end()
        await asyncio.Future()

    async def send() -> None:
        async with await service.listen(sound, **chosen.keywords()) as updates:
            await socket.send_json({"type": "ready"})
            async for update in updates:
                await socket.send_json({"type": "transcript", **update.as_dict()})

    await sockets.until_one_ends(send(), receive(), end_at_exit())
    await socket.send_json({"type": "done"})
    await socket.close(sockets.GOING_AWAY if service.stopping.is_set() else 1000)


@dataclass
class _Utterance:
    text: Inbox[str] = field(default_factory=Inbox)
    characters: int = 0
    cost: int = _UTTERANCE_COST


class _SpeakSession:
    """Text is read while earlier text is spoken, so that `cancel` takes effect at once."""

    def __init__(self, service: Service, socket: WebSocket, chosen: SpeakQuery) -> None:
        self._service, self._socket, self._chosen = service, socket, chosen
        self._forget()

    def _forget(self) -> None:
        self._utterances = asyncio.Queue[_Utterance]()
        self._ahead = 0  # the cost of those that have ended and are not yet spoken
        self._spoken = asyncio.Event()

    async def run(self) -> None:
        chosen = self._chosen
        trial = await self._service.speak_encoded(Inbox(), **chosen.keywords())  # checks the voice and loads it
        trial.close()
        await self._socket.send_json({"type": "ready", "format": chosen.format, "rate": chosen.rate})
        while await sockets.until_one_ends(self._receive(), self._speak(), self._idle_at_exit()):
            self._forget()
            await self._socket.send_json({"type": "done", "cancelled": True})
        await self._socket.close(sockets.GOING_AWAY)

    async def _receive(self) -> bool:
        """Returns when the client cancels."""
        limits = self._service.settings.limits
        utterance: _Utterance | None = None
        while True:
            seconds = limits.stall_seconds if utterance else None  # between utterances, a socket may be idle
            message = await _receive(self._socket, ["text", "end", "cancel"], seconds)
            if isinstance(message, bytes) or not isinstance(message.get("text", ""), str):
                raise InputError('Send text as JSON, such as {"type": "text", "text": "Hello."}.')
            if message["type"] == "cancel":
                return True
            if utterance is None:
                utterance = _Utterance()
                self._utterances.put_nowait(utterance)
            fragment = message.get("text", "")
            utterance.characters += len(fragment)
            utterance.cost += len(fragment) + _MESSAGE_COST
            check_length(utterance.characters, limits)
            await utterance.text.put(fragment)
            if message["type"] == "end":
                utterance.text.end()
                self._ahead += utterance.cost
                utterance = None
                while self._ahead > _MOST_AHEAD:
                    self._spoken.clear()
                    await self._spoken.wait()

    async def _speak(self) -> None:
        while True:
            utterance = await self._utterances.get()
            with suppress(NothingToSay):  # a language model's reply may have no words
                async with await self._service.speak_encoded(utterance.text, **self._chosen.keywords()) as chunks:
                    async for chunk in chunks:
                        await self._socket.send_bytes(chunk)
            await self._socket.send_json({"type": "done"})
            self._ahead -= utterance.cost
            self._spoken.set()
            self._utterances.task_done()

    async def _idle_at_exit(self) -> None:
        await self._service.stopping.wait()
        await self._utterances.join()


async def _receive(socket: WebSocket, types: list[str], seconds: float | None = None) -> bytes | dict[str, Any]:
    message = await sockets.receive(socket, seconds, "Send `end`")
    if isinstance(message, bytes):
        return message
    with suppress(ValueError, RecursionError):
        event = json.loads(message)
        if isinstance(event, dict) and event.get("type") in types:
            return event
    raise InputError(f"A text message is a JSON object whose type is one of: {', '.join(types)}.")
