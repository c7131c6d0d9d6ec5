"""What every request passes through, whatever its protocol: the guards, the limits, the error shape and the count."""

import asyncio
import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from corevoice.reporting import log
from corevoice.server.access import Access
from corevoice.server.errors import Refusal, Stalled, refusal_of, usual_shape
from corevoice.server.limits import check_size
from corevoice.server.metrics import Metrics
from corevoice.server.plugin import Plugin
from corevoice.server.service import Service
from corevoice.server.sign_in import sign_in_page

_HEADERS = {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "SAMEORIGIN"}
_HELD_IN_MEMORY = ("json", "urlencoded")
_LEFT = 499  # nginx's status for a client that left before its answer


class Watchdog:
    """Watches over one HTTP request: its body's size, a client that stalls, and a client that leaves."""

    def __init__(self, receive: Receive, send: Send, stall_seconds: float) -> None:
        self._receive, self._send, self._stall_seconds = receive, send, stall_seconds
        self.headers: Mapping[str, str] = {}  # added to the response, unless it has its own
        self.status: int | None = None
        self.is_complete = self.has_body = False

    async def run(self, app: ASGIApp, scope: Scope, most_bytes: int, flag: str) -> None:
        """The app is cancelled if the client leaves before it has been answered, or sends too much."""
        body: asyncio.Queue[Message] = asyncio.Queue(1)

        async def handle() -> None:
            await app(scope, body.get, self.send)

        handler = asyncio.create_task(handle())
        reader = asyncio.create_task(self._read(body, most_bytes, flag))
        try:
            await asyncio.wait([handler, reader], return_when=asyncio.FIRST_COMPLETED)
            if handler.done() or self.is_complete:
                await handler
            else:
                await reader
        finally:
            handler.cancel()
            reader.cancel()
            await asyncio.gather(handler, reader, return_exceptions=True)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            own = list(message.get("headers", []))
            added = [(name.lower().encode(), value.encode("latin-1")) for name, value in self.headers.items()]
            message = {**message, "headers": own + [pair for pair in added if pair[0] not in dict(own)]}
        elif not message.get("more_body"):
            self.is_complete = True
        try:
            async with asyncio.timeout(self._stall_seconds):
                await self._send(message)
        except TimeoutError:
            raise self._stalled("read") from None

    async def _read(self, body: asyncio.Queue[Message], most_bytes: int, flag: str) -> None:
        """Returns when the client has left."""
        size = 0
        while True:
            try:
                async with asyncio.timeout(None if self.has_body else self._stall_seconds):
                    message = await self._receive()
            except TimeoutError:
                raise self._stalled("sent") from None
            if message["type"] == "http.disconnect":
                return
            size += len(message.get("body", b""))
            check_size(size, most_bytes, flag)
            self.has_body = not message.get("more_body")
            await body.put(message)

    def _stalled(self, verb: str) -> Stalled:
        return Stalled(f"The client {verb} nothing for {self._stall_seconds:g} s. Keep up, or raise --max-stall.")


class _Route(NamedTuple):
    pattern: re.Pattern[str]
    methods: set[str]
    path: str
    plugin: Plugin

    @classmethod
    def of(cls, route: Any, plugin: Plugin) -> "_Route":
        return cls(route.path_regex, getattr(route, "methods", None) or {"WEBSOCKET"}, route.path, plugin)

    def refusal_of(self, error: Exception) -> Refusal:
        refusal = refusal_of(error)
        return self.plugin.reword(refusal) if self.plugin.reword else refusal


_NO_ROUTE = _Route(re.compile(""), set(), "other", Plugin())


class GuardMiddleware:
    def __init__(self, app: ASGIApp, service: Service, plugins: Sequence[Plugin], metrics: Metrics) -> None:
        self._app, self._service, self._metrics = app, service, metrics
        self._access = Access(service.settings)
        self._limits = service.settings.limits
        self._uploads: set[Watchdog] = set()
        self._routes: list[_Route] = []
        for plugin in plugins:
            for router in plugin.routers:
                self._routes += [_Route.of(route, plugin) for route in router.routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        route = self._route_of(scope)
        if scope["type"] == "websocket":
            return await self._socket(route, scope, receive, send)
        return await self._http(route, scope, receive, send)

    def _route_of(self, scope: Scope) -> _Route:
        """With a wrong method it is any route of that path, so that the refusal has its protocol's shape."""
        matching = [route for route in self._routes if route.pattern.match(scope["path"])]
        for route in matching:
            if scope.get("method", "WEBSOCKET") in route.methods:
                return route
        return matching[0] if matching else _NO_ROUTE

    def _admit(self, route: _Route, connection: HTTPConnection) -> None:
        method = connection.scope.get("method")
        self._access.check_host(connection)
        self._access.check_site(connection, is_page=method == "GET" and route.path in route.plugin.pages)
        if route.path not in route.plugin.keyless and not _is_preflight(connection):
            self._access.check_key(connection)

    async def _http(self, route: _Route, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        connection = HTTPConnection(scope)
        watchdog = Watchdog(receive, send, self._limits.stall_seconds)
        watchdog.headers = _HEADERS | self._sharing(connection)
        try:
            self._admit(route, connection)
            app = Response(status_code=204) if _is_preflight(connection) else self._app
            await watchdog.run(app, scope, *self._most_bytes(route, connection.headers, watchdog))
        except Exception as error:
            refusal = route.refusal_of(error)
            if watchdog.status is None:
                await _refusing(route, connection, refusal)(scope, receive, watchdog.send)
            else:  # returning without an end makes the server break the connection
                log.warning("Broke off the answer to %s: %s", route.path, refusal.message)
                watchdog.status = refusal.status
        finally:
            self._uploads.discard(watchdog)
            status = watchdog.status or _LEFT
            seconds = time.perf_counter() - started
            self._metrics.count(route.path, status, seconds)
            log.debug("%s %s: %d in %.0f ms", scope["method"], route.path, status, seconds * 1e3)

    def _most_bytes(self, route: _Route, headers: Headers, watchdog: Watchdog) -> tuple[int, str]:
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        most, flag = self._limits.body_bytes, "--max-text"
        if route.path in route.plugin.uploads and not kind.endswith(_HELD_IN_MEMORY):
            self._service.check_queue(arriving=sum(not upload.has_body for upload in self._uploads))
            self._uploads.add(watchdog)
            most, flag = self._limits.upload_bytes, "--max-upload"
        check_size(int(headers.get("content-length", 0)), most, flag)
        return most, flag

    def _sharing(self, connection: HTTPConnection) -> dict[str, str]:
        """The CORS headers, for an origin that the operator has allowed."""
        origin = connection.headers.get("origin")
        if origin is None or not self._access.allows(origin):
            return {}
        return {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Allow-Methods": "*",
            "Access-Control-Allow-Headers": connection.headers.get("access-control-request-headers", "*"),
            "Access-Control-Expose-Headers": "*",
            "Vary": "Origin",
        }

    async def _socket(self, route: _Route, scope: Scope, receive: Receive, send: Send) -> None:
        sent: set[str] = set()  # the types of the messages
        status = 101

        async def noting(message: Message) -> None:
            sent.add(message["type"])
            await send(message)

        try:
            self._admit(route, HTTPConnection(scope))
            await self._app(scope, receive, noting)
        except Exception as error:
            if isinstance(error, WebSocketDisconnect) or "websocket.close" in sent:
                return
            refusal = route.refusal_of(error)
            status = refusal.status
            with suppress(OSError, RuntimeError):  # the client has gone
                if "websocket.accept" not in sent:
                    return await usual_shape(refusal)(scope, receive, send)
                await send({"type": "websocket.send", "text": json.dumps(refusal.as_event())})
                code = 1011 if status >= 500 else {413: 1009, 429: 1013}.get(status, 1008)
                await send({"type": "websocket.close", "code": code})
        finally:
            self._metrics.count(route.path, status, None)


def _is_preflight(connection: HTTPConnection) -> bool:
    return connection.scope.get("method") == "OPTIONS" and "access-control-request-method" in connection.headers


def _refusing(route: _Route, connection: HTTPConnection, refusal: Refusal) -> Response:
    if (
        refusal.status == 401
        and connection.scope["method"] == "GET"
        and "text/html" in connection.headers.get("accept", "")
    ):
        response = sign_in_page()
    else:
        response = (route.plugin.error_shape or usual_shape)(refusal)
    usual = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(refusal.status, {})
    response.headers.update(usual | dict(getattr(refusal.cause, "headers", None) or {}))
    return response
