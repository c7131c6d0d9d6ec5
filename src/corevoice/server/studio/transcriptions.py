"""The files that the studio is transcribing. Each goes on when its page closes, and waits to be collected."""

import asyncio
import secrets
from collections.abc import Mapping
from typing import IO, Any

from corevoice.asr.transcript import Segment, Transcript
from corevoice.server import asr_jobs, scheduler
from corevoice.server.errors import NotFound
from corevoice.server.model_pool import Loaded, ModelSpec
from corevoice.server.service import Service
from corevoice.server.studio.stages import Stage
from corevoice.server.studio.wording import problem_of

_MOST_UNCOLLECTED = 16


class Transcription:
    """One recording. The job's thread writes its stage and its segments, and the event loop reads them."""

    def __init__(self, service: Service, spec: ModelSpec, file: IO[bytes], options: Mapping[str, Any]) -> None:
        self._service = service
        self._file = file
        self._options = options
        self._stage = Stage("Loading the model")
        self._has_progress = False
        self._segments: list[Segment] = []
        self._transcript: Transcript | None = None
        self._problem: str | None = None
        self.task = asyncio.create_task(self._run(spec))

    def as_dict(self, known: int) -> dict[str, Any]:
        """For a page that has the first `known` segments."""
        whole = None
        if self._transcript:
            turns = [{"start": turn.start, "end": turn.end, "speaker": turn.speaker} for turn in self._transcript.turns]
            whole = {
                "text": self._transcript.text,
                "language": self._transcript.language,
                "duration": self._transcript.duration,
                "warnings": self._transcript.warnings,
                "turns": turns,
            }
        segments = [segment.as_dict() for segment in self._segments[known:]]
        return {"stage": self._stage.as_dict(), "segments": segments, "transcript": whole, "problem": self._problem}

    async def _run(self, spec: ModelSpec) -> None:
        try:
            self._transcript = await self._service.call(spec, self._transcribe)
        except Exception as error:
            self._problem = problem_of(error)
            self._file.close()  # the job may never have begun

    def _transcribe(self, loaded: Loaded) -> Transcript:
        self._stage = Stage("Starting")
        limits = self._service.settings.limits
        with self._file as file:
            sound: Any = file
            return asr_jobs.transcribed(
                loaded.recognizer, sound, limits, self._add, progress=self._report, **self._options
            )

    def _add(self, segment: Segment) -> None:
        self._segments.append(segment)
        seconds = scheduler.current().sound_seconds
        if seconds and not self._has_progress:  # the file's header gives no length, but the server has counted it
            self._advance("Transcribing", segment.end / seconds)

    def _report(self, name: str, done: float, total: float) -> None:
        if done < total:
            self._has_progress = name == "Transcribing"
            self._advance(name, done / total)

    def _advance(self, name: str, share: float) -> None:
        if name == self._stage.name:
            self._stage.advance(min(share, 1))
        else:
            self._stage = Stage(name, min(share, 1))


class Transcriptions:
    """An id cannot be guessed and none is listed, so only the page that sent a recording can read its text."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._by_id: dict[str, Transcription] = {}

    def start(self, spec: ModelSpec, file: IO[bytes], options: Mapping[str, Any]) -> str:
        ended = [id for id, transcription in self._by_id.items() if transcription.task.done()]
        for id in ended[:-_MOST_UNCOLLECTED]:
            del self._by_id[id]
        id = secrets.token_urlsafe(16)
        self._by_id[id] = Transcription(self._service, spec, file, options)
        return id

    def find(self, id: str) -> Transcription:
        if id not in self._by_id:
            raise NotFound("The server no longer has this work. It may have been restarted.")
        return self._by_id[id]

    def remove(self, id: str) -> None:
        """Stops its work, if any is left."""
        transcription = self._by_id.pop(id, None)
        if transcription:
            transcription.task.cancel()
