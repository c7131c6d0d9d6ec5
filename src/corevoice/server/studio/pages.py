"""Serves a package's static files, under a policy that lets a page load nothing else."""

from collections.abc import Mapping
from pathlib import Path

from fastapi import Response

from corevoice.server.errors import NotFound

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"
_COMMON = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-cache"}

# Trusted Types with no policy makes innerHTML and its kin throw, so no text can become markup.
_PAGE = _COMMON | {
    "X-Frame-Options": "DENY",
    "Content-Security-Policy": (
        f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
        "media-src 'self' blob:; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
}
REPORT_HEADERS = _COMMON | {
    "X-Frame-Options": "SAMEORIGIN",
    "Content-Security-Policy": (
        f"{_NOTHING_ELSE}; style-src 'unsafe-inline'; img-src data:; media-src data:; frame-ancestors 'self'"
    ),
}


class StaticFiles:
    """A request can only name one of the files that were listed at the start, and never a path."""

    def __init__(self, folder: Path) -> None:
        self._files: Mapping[str, Path] = {path.name: path for path in folder.iterdir() if path.suffix in _TYPES}

    def response(self, name: str) -> Response:
        path = self._files.get(name)
        if path is None:
            raise NotFound("The studio has no such file. Reload the page.")
        return Response(path.read_bytes(), headers=_PAGE, media_type=_TYPES[path.suffix])
