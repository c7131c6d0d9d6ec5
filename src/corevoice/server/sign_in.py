"""A browser's sign-in and sign-out."""

from pathlib import Path

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, Response

from corevoice.server.access import Access
from corevoice.server.settings import Settings

_COOKIE_SECONDS = 365 * 24 * 3600  # a tablet on the wall stays signed in; a new key signs every browser out


def sign_in_page() -> Response:
    """It is whole in itself, since a browser without the key is given no other file."""
    return HTMLResponse(Path(__file__).with_suffix(".html").read_bytes(), 401, {"Cache-Control": "no-store"})


def sign_in_router(settings: Settings) -> APIRouter:
    """Trades the API key for a cookie, since a browser can put no header on a WebSocket or an audio element."""
    routes = APIRouter(include_in_schema=False)
    access = Access(settings)

    @routes.post("/sign-in")
    async def sign_in(request: Request) -> Response:
        """The middleware has checked the key."""
        response = Response(status_code=204)
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(access.cookie_name, access.cookie, _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response

    @routes.post("/sign-out")
    async def sign_out(request: Request) -> Response:
        response = Response(status_code=204)
        response.delete_cookie(access.cookie_name, secure=request.scope["scheme"] == "https", httponly=True)
        return response

    return routes
