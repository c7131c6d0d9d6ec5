"""The web studio: static pages, and the private routes under /studio/api that only they use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.routing import NoMatchFound

import corevoice
from corevoice.server.plugin import Plugin
from corevoice.server.service import Service
from corevoice.server.studio import asr, books, models, tts
from corevoice.server.studio.audiobooks import Audiobooks
from corevoice.server.studio.pages import StaticFiles
from corevoice.server.studio.shelf import Shelf
from corevoice.server.studio.tasks import Tasks
from corevoice.server.studio.wording import reworded
from corevoice.server.uploads import form_route

# If another plugin has a route of this name that takes a file's `name`, its page.js is added to the studio's pages.
EXTENSION = "studio_extension"

_API = "/studio/api"
_LIMITS = ("text_characters", "upload_bytes", "reference_seconds")


def plugin(service: Service) -> Plugin:
    forms = form_route(1 + tts.MOST_AUXILIARY, 1, service.settings.limits.body_bytes)
    pages = APIRouter(include_in_schema=False)
    api = APIRouter(prefix=_API, include_in_schema=False, route_class=forms)
    files = StaticFiles(Path(__file__).with_name("static"))
    tasks = Tasks(service.settings.threads)
    shelf = Shelf(service.settings.limits)
    audiobooks = Audiobooks(service, shelf)

    @pages.get("/")
    def index(request: Request) -> Response:
        # A key in the address would admit the page but not its files. Without it, the browser is asked to sign in.
        return RedirectResponse("/") if "api_key" in request.query_params else files.response("index.html")

    @pages.get("/studio/static/{name}")
    def static(name: str) -> Response:
        return files.response(name)

    @api.get("/about")
    def about(request: Request) -> dict[str, Any]:
        try:
            extension = str(request.app.url_path_for(EXTENSION, name="page.js"))
        except NoMatchFound:
            extension = None
        limits = {name: getattr(service.settings.limits, name) for name in _LIMITS}
        has_key = bool(service.settings.api_key)
        return {"version": corevoice.__version__, "extension": extension, "has_key": has_key, **limits}

    @asynccontextmanager
    async def ending_tasks() -> AsyncIterator[None]:
        try:
            yield
        finally:
            await asyncio.gather(asyncio.to_thread(tasks.close), asyncio.to_thread(audiobooks.close))

    tts.add_routes(api, service)
    asr.add_routes(api, service)
    models.add_routes(api, service, tasks)
    books.add_routes(api, shelf, audiobooks)
    uploads = [f"{_API}/{name}" for name in ("speech", "voices", "transcripts", "captions", "playable", *books.UPLOADS)]
    return Plugin([pages, api], reword=reworded, uploads=uploads, pages=["/"], lifespans=[ending_tasks()])
