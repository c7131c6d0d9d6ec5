"""An ear on a live stream, with the server's recogniser, the home's names and the settings of the moment."""

import asyncio
import time
from collections.abc import Callable

from corevoice._reporting import log
from corevoice.assistant.commands import bias_phrases, understand
from corevoice.assistant.conversation import Conversation
from corevoice.assistant.core import Assistant
from corevoice.assistant.hearing import WakePhrase
from corevoice.assistant.hearing.ear import Ear
from corevoice.assistant.hearing.events import Event, Lapsed
from corevoice.assistant.hearing.patience import patience
from corevoice.assistant.satellites.backlog import Backlog
from corevoice.assistant.settings import Settings
from corevoice.audio.clip import Audio
from corevoice.listening.transcript import Transcript
from corevoice.server.service import Service

_MUTED_SECONDS = 10.0  # without any sound at all, after which nothing more is expected


class Listening:
    """Put sound in `backlog`, and take `events`. Without a `conversation`, words are only found, not weighed."""

    def __init__(
        self,
        service: Service,
        assistant: Assistant,
        conversation: Conversation | None = None,
        settings: Callable[[], Settings] | None = None,
    ) -> None:
        self._service, self._assistant, self._conversation = service, assistant, conversation
        self._settings = settings or (lambda: assistant.settings.current)
        self._tuned = self._settings()
        self.phrase = WakePhrase(self._tuned.wake_phrase)
        self.backlog = Backlog()
        self.ear = Ear(
            self.phrase,
            self._recognise,
            sensitivity=self._tuned.wake_sensitivity,
            pause=self._tuned.end_of_speech_seconds,
            patience=self._patience,
        )
        self.recognition_seconds = 0.0  # of the latest pass
        self._warned = False

    async def prepare(self) -> None:
        """Loads what the first utterance would wait for, and raises what it would."""
        model = self._service.names.listening(self._tuned.recognizer)
        await self._service.call(model, lambda _: self.phrase.advice, own=True)

    async def events(self) -> list[Event]:
        """Of the next sound that arrives; often none."""
        try:
            async with asyncio.timeout(_MUTED_SECONDS):
                samples, stale = await self.backlog.take()
        except TimeoutError:
            self.ear.forget()
            return [Lapsed()]
        if (settings := self._settings()) is not self._tuned:
            self._tuned, self.phrase = settings, WakePhrase(settings.wake_phrase)
            self.ear.tune(self.phrase, settings.wake_sensitivity, settings.end_of_speech_seconds)
        if not stale:
            return await self.ear.hear(samples)
        if not self._warned:
            log.warning("Recognition fell behind, so some speech was skipped. Choose a smaller recogniser.")
            self._warned = True
        self.ear.forget()
        return [Lapsed(), *await self.ear.hear(samples)]

    @property
    def _room(self) -> str | None:
        area = self._assistant.area(self._conversation.room) if self._conversation else None
        return area.id if area else None

    async def _recognise(self, audio: Audio) -> Transcript:
        context, start = [self.phrase.context, *bias_phrases(self._assistant.home, self._room)], time.monotonic()
        transcript = await self._service.call(
            self._service.names.listening(self._tuned.recognizer),
            lambda loaded: loaded.recognizer.transcribe(audio, "en", context),
            own=True,
        )
        self.recognition_seconds = time.monotonic() - start
        return transcript

    def _patience(self, text: str) -> float:
        home, conversation = self._assistant.home, self._conversation
        if conversation and not conversation.is_complete(text):
            return patience(text, (), home)
        understood = understand(text, home, self._room)
        return patience(text, understood.actions if understood.outcome == "act" else (), home)
