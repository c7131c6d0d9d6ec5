"""WebSockets: text while someone speaks, and speech while text arrives."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field

from corevoice._errors import InputError
from corevoice.audio.clip import Audio
from corevoice.server import work
from corevoice.server.errors import Stalled
from corevoice.server.jobs import Inbox
from corevoice.server.openai.speech_request import RATE, Format, Speed
from corevoice.server.part import Part
from corevoice.server.service import Service
from corevoice.speaking.script import NothingToSay

_GOING_AWAY = 1001
_MOST_QUEUED = 16  # utterances behind the one that is being spoken


class Listening(BaseModel):
    model: str | None = None
    language: str | None = None
    context: str = ""
    rate: int = Field(16000, ge=8000, le=192000)
    pause: float = 0.7
    partial: bool = True


class Speaking(BaseModel):
    model: str | None = None
    voice: str | None = None
    speed: Speed = 1.0
    language: str | None = None
    format: Format = "pcm"
    rate: int = Field(RATE, ge=8000, le=48000)


def part(service: Service) -> Part:
    router = APIRouter()

    @router.websocket("/v1/listen")
    async def listen(socket: WebSocket, chosen: Annotated[Listening, Query()]) -> None:
        await socket.accept()
        await _listen(service, socket, chosen)

    @router.websocket("/v1/speak")
    async def speak(socket: WebSocket, chosen: Annotated[Speaking, Query()]) -> None:
        await socket.accept()
        await _Speaker(service, socket, chosen).run()

    return Part([router])


async def _listen(service: Service, socket: WebSocket, chosen: Listening) -> None:
    sound, stall_seconds = Inbox[Audio](), service.settings.limits.stall_seconds

    async def receive() -> None:
        odd = b""  # a message may end in the middle of a sample
        while isinstance(message := await _receive(socket, ["end"], stall_seconds), bytes):
            data = odd + message
            odd = data[len(data) // 2 * 2 :]
            await sound.put(Audio(np.frombuffer(data, "<i2", len(data) // 2), chosen.rate))
        sound.end()
        while True:  # only to notice the client's leaving
            await _receive(socket, ["end"])

    async def end_at_exit() -> None:
        await service.stopping.wait()
        sound.end()
        await asyncio.Future()

    async def send() -> None:
        options: dict[str, Any] = chosen.model_dump(exclude={"rate"})
        async with await service.listen(sound, **options) as updates:
            await socket.send_json({"type": "ready"})
            async for update in updates:
                segments = [segment.as_dict() for segment in update.segments]
                await socket.send_json(
                    {"type": "transcript", "text": update.text, "final": update.final, "segments": segments}
                )

    await _until_one_ends(send(), receive(), end_at_exit())
    await socket.send_json({"type": "done"})
    await socket.close(_GOING_AWAY if service.stopping.is_set() else 1000)


class _Speaker:
    """Text is read while earlier text is spoken, so that `cancel` takes effect at once."""

    def __init__(self, service: Service, socket: WebSocket, chosen: Speaking) -> None:
        self._service, self._socket, self._chosen = service, socket, chosen
        self._utterances: asyncio.Queue[Inbox[str]] = asyncio.Queue(_MOST_QUEUED)

    async def run(self) -> None:
        chosen = self._chosen
        (await self._service.speak_encoded(Inbox(), **chosen.model_dump())).close()  # checks the voice and loads it
        await self._socket.send_json({"type": "ready", "format": chosen.format, "rate": chosen.rate})
        while await _until_one_ends(self._receive(), self._speak(), self._idle_at_exit()):
            self._utterances = asyncio.Queue(_MOST_QUEUED)
            await self._socket.send_json({"type": "done", "cancelled": True})
        await self._socket.close(_GOING_AWAY)

    async def _receive(self) -> bool:
        """Returns when the client cancels."""
        limits, text, characters = self._service.settings.limits, None, 0
        while True:
            seconds = limits.stall_seconds if text else None  # between utterances, a socket may be idle
            message = await _receive(self._socket, ["text", "end", "cancel"], seconds)
            if isinstance(message, bytes) or not isinstance(fragment := message.get("text", ""), str):
                raise InputError('Send text as JSON, such as {"type": "text", "text": "Hello."}.')
            if message["type"] == "cancel":
                return True
            if text is None:
                await self._utterances.put(text := Inbox[str]())
            work.check_length(characters := characters + len(fragment), limits)
            await text.put(fragment)
            if message["type"] == "end":
                text.end()
                text, characters = None, 0

    async def _speak(self) -> None:
        while True:
            text = await self._utterances.get()
            with suppress(NothingToSay):  # a language model's reply may have no words
                async with await self._service.speak_encoded(text, **self._chosen.model_dump()) as chunks:
                    async for chunk in chunks:
                        await self._socket.send_bytes(chunk)
            await self._socket.send_json({"type": "done"})
            self._utterances.task_done()

    async def _idle_at_exit(self) -> None:
        await self._service.stopping.wait()
        await self._utterances.join()


async def _receive(socket: WebSocket, types: list[str], seconds: float | None = None) -> bytes | dict[str, Any]:
    try:
        async with asyncio.timeout(seconds):
            message = await socket.receive()
    except TimeoutError:
        raise Stalled(f"The client sent nothing for {seconds:g} s. Send `end`, or raise --max-stall.") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("bytes") is not None:
        return message["bytes"]
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(message["text"]), dict) and event.get("type") in types:
            return event
    raise InputError(f"A text message is a JSON object whose type is one of: {', '.join(types)}.")


async def _until_one_ends(*coroutines: Coroutine[Any, Any, Any]) -> Any:
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
