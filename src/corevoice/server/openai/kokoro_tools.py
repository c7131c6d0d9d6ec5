"""Kokoro-FastAPI's routes for phonemes and for voice files."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body
from pydantic import BaseModel
from starlette.responses import Response

from corevoice.models.kokoro import ENTRY, PUBLISHED
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.voices import PublishedVoices, parse_blend
from corevoice.server import scheduler, tts_jobs
from corevoice.server.limits import check_length
from corevoice.server.service import Service
from corevoice.store.torch_writer import tensor_archive
from corevoice.text.chat.narration import narrated
from corevoice.text.fragments import NothingToSay
from corevoice.text.g2p.phoneme_set import SYMBOL_IDS
from corevoice.text.sentences import sentences
from corevoice.text.words import phoneme_text


class PhonemeRequest(BaseModel):
    text: str
    language: str = "a"


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Kokoro-FastAPI"])

    @routes.post("/dev/phonemize")
    async def phonemize(request: PhonemeRequest) -> dict[str, Any]:
        """What Kokoro would be given for a text."""
        check_length(len(request.text), service.settings.limits)
        tts_jobs.check_language(request.language)

        def read(_: object) -> str:
            tts_jobs.expect_text(len(request.text))
            frontend = KokoroFrontend(request.language, service.lexicon)
            parts = []
            for sentence in sentences([narrated(request.text, frontend.language)]):
                parts.append(phoneme_text(frontend.words(sentence.text)))
                scheduler.give_way()
            return " ".join(filter(None, parts))

        phonemes = await service.call(None, read)
        if not phonemes:
            raise NothingToSay
        return {"phonemes": phonemes, "tokens": [SYMBOL_IDS[symbol] for symbol in phonemes]}

    @routes.post("/v1/audio/voices/combine", response_class=Response)
    def combine(voices: Annotated[str | list[str], Body(examples=["af_bella(2)+af_sky"])]) -> Response:
        """A blend as a PyTorch file, for other programs. Here a blend is spoken by its name, with no file."""
        blend = service.names.tts(ENTRY.name, voices if isinstance(voices, str) else "+".join(voices)).voice
        shares = parse_blend(blend or "", PUBLISHED)
        published = PublishedVoices()
        styles = np.sum([np.float32(share) * published.table(name) for name, share in shares.items()], axis=0)
        headers = {"Content-Disposition": f'attachment; filename="{"+".join(shares)}.pt"'}
        return Response(tensor_archive(styles[:, None]), media_type="application/octet-stream", headers=headers)

    return routes
