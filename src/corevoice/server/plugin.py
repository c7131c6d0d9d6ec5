"""What a protocol or a feature adds to the server."""

from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter

from corevoice.server.errors import ErrorShape, Refusal


@dataclass(frozen=True)
class Plugin:
    """`uploads`, `pages` and `keyless` hold paths as the routers spell them."""

    routers: Sequence[APIRouter] = ()
    error_shape: ErrorShape | None = None
    reword: Callable[[Refusal], Refusal] | None = None  # for clients who could not act on the usual message
    uploads: Collection[str] = ()  # take a file, and do not hold it in memory
    pages: Collection[str] = ()  # change nothing, so a link on another site may open them
    keyless: Collection[str] = ()
    tasks: Sequence[Callable[[], Coroutine[Any, Any, object]]] = ()  # one that raises stops the server
    lifespans: Sequence[AbstractAsyncContextManager[object]] = ()  # entered before any request, left after the last
