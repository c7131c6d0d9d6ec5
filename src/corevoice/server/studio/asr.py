"""The routes of the studio's Transcribe page."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response, UploadFile, WebSocket

from corevoice.asr.options import TranscribeOptions
from corevoice.audio.decoder import open_recording
from corevoice.audio.encoder import encoding
from corevoice.audio.formats import Output
from corevoice.errors import Error
from corevoice.models.asr import RATE
from corevoice.options import declared
from corevoice.server import live, scheduler
from corevoice.server.errors import JsonResponse, TooLarge
from corevoice.server.limits import check_duration, check_length
from corevoice.server.request_options import given_options, request_fields
from corevoice.server.responses import MEDIA_TYPES, from_file
from corevoice.server.service import Service
from corevoice.server.studio.exports import SentTranscript
from corevoice.server.studio.forms import Sent
from corevoice.server.studio.transcriptions import Transcriptions

_MOST_SEGMENT_BYTES = 16_000_000  # four hours of speech take about 5 MB
_BLOCK_BYTES = 1 << 20

RecognitionFields = request_fields("RecognitionFields", declared(TranscribeOptions), besides=["context"])


class TranscriptionForm(RecognitionFields, Sent):  # type: ignore[misc, valid-type]
    model: str | None = None
    context: str | None = None


def add_routes(router: APIRouter, service: Service) -> None:
    transcriptions = Transcriptions(service)

    @router.post("/transcripts")
    async def start(settings: Annotated[str, Form()], file: UploadFile) -> dict[str, str]:
        asked = TranscriptionForm.read(settings)
        check_length(len(asked.context or ""), service.settings.limits)
        spec = service.names.asr(asked.model)
        options = given_options(asked, RecognitionFields) | {"context": asked.context}
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - the job closes it; the upload is closed with this request
        await asyncio.to_thread(shutil.copyfileobj, file.file, copy)
        return {"id": transcriptions.start(spec, copy, options)}

    @router.get("/transcripts/{id}")
    async def follow(id: str, known: Annotated[int, Query(ge=0)] = 0) -> Response:
        return JsonResponse(transcriptions.find(id).as_dict(known), headers={"Cache-Control": "no-store"})

    @router.delete("/transcripts/{id}")
    async def remove(id: str) -> dict[str, Any]:
        transcriptions.remove(id)
        return {}

    @router.websocket("/listen")
    async def listen(socket: WebSocket) -> None:
        """/v1/listen, with its refusals in the studio's words."""
        await live.transcribe_live(service, socket, await live.accepted(socket, live.ListenQuery))

    @router.post("/captions")
    def export(file: UploadFile) -> dict[str, str]:
        content = file.file.read(_MOST_SEGMENT_BYTES + 1)
        if len(content) > _MOST_SEGMENT_BYTES:
            raise TooLarge("The transcript is too long to be written as a file here. Copy its text instead.")
        return {"text": SentTranscript.read(content).written()}

    @router.post("/playable")
    async def playable(file: UploadFile) -> Response:
        """The sound as FLAC, for a recording that the browser cannot play, such as WMA, AMR or ALAC."""
        flac = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed once it has been sent

        def convert(_: object) -> None:
            samples = 0
            with open_recording(file.file) as recording, encoding(flac, Output("flac", RATE), RATE) as encoder:
                for block in recording.mono(RATE):
                    samples += len(block)
                    check_duration(samples / RATE, service.settings.limits)
                    encoder.write(block)
                    scheduler.give_way()

        def blocks() -> Iterator[bytes]:
            with flac:
                flac.seek(0)
                yield from iter(lambda: flac.read(_BLOCK_BYTES), b"")

        try:
            await service.call(None, convert)
        except Error:
            flac.close()
            raise
        return from_file(blocks(), None, MEDIA_TYPES["flac"])
