"""Who may ask: the checks of Host, Origin and the API key."""

import hashlib
import hmac
import ipaddress
import re
from contextlib import suppress

from starlette.requests import HTTPConnection

from corevoice.server.errors import Forbidden, Unauthorized
from corevoice.server.settings import Settings, is_loopback

# Endings that no public name has. Another site could point any other name at this machine, and so share its origin.
_OWN_MACHINE = (".localhost", ".docker.internal", ".containers.internal")
_OWN_NETWORK = (".local", ".internal", ".home.arpa", ".lan")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key
        self._is_shared = not is_loopback(settings.host)
        self._origins = {origin.lower().rstrip("/") for origin in settings.allowed_origins}
        self._hosts = {_host_name(host) for host in ("localhost", settings.host, *settings.allowed_hosts)}
        self.cookie_name = f"corevoice-{settings.port}"  # browsers share cookies between ports
        self.cookie = hmac.new((self._key or "").encode(), b"browser", hashlib.sha256).hexdigest()

    def check_host(self, connection: HTTPConnection) -> None:
        name = _host_name(connection.headers.get("host", "localhost"))
        if name in self._hosts or "*" in self._hosts or name.endswith(_OWN_MACHINE):
            return
        if self._is_shared and ("." not in name or name.endswith(_OWN_NETWORK)):
            return
        with suppress(ValueError):
            ipaddress.ip_address(name)
            return
        raise Forbidden(f"The server does not answer to the name {name!r}. Start it with --allow-host for that name.")

    def allows(self, origin: str) -> bool:
        return "*" in self._origins or origin.lower() in self._origins

    def check_site(self, connection: HTTPConnection, is_page: bool) -> None:
        """An image or a link sends no Origin. Sec-Fetch-Site gives those away, or Referer where it is not sent."""
        headers = connection.headers
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if origin is None:
            if site in ("same-origin", "none") or (is_page and headers.get("sec-fetch-dest", "document") == "document"):
                return
            if site is None and "referer" not in headers:
                return
            origin = "/".join(headers.get("referer", "").split("/")[:3])
        is_own = origin.lower().partition("://")[2] == headers.get("host", "").lower() and site in (None, "same-origin")
        if not (is_own or self.allows(origin)):
            raise Forbidden(
                f"Pages of {origin or 'another site'} may not use this server. Start it with --allow-origin for them."
            )

    def check_key(self, connection: HTTPConnection) -> None:
        if not self.is_trusted(connection):
            raise Unauthorized("The API key is missing or wrong. Send it in the header `Authorization: Bearer KEY`.")

    def is_trusted(self, connection: HTTPConnection) -> bool:
        """Whether it carries the key, or the server has none."""
        if not self._key:
            return True
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        offered = [
            (token.strip() if scheme.lower() == "bearer" else "", self._key),
            (connection.headers.get("x-api-key", ""), self._key),
            (connection.query_params.get("api_key", ""), self._key),
            (connection.cookies.get(self.cookie_name, ""), self.cookie),
        ]
        return any(hmac.compare_digest(given.encode(errors="replace"), right.encode()) for given, right in offered)


def _host_name(host: str) -> str:
    """Without a scheme, a port, brackets or a last dot."""
    host = host.strip().lower().rpartition("://")[2].rstrip("/")
    match = re.fullmatch(r"\[([^\]]*)\](?::\d*)?|([^:]*):\d*", host)
    if match:
        host = match[1] or match[2] or ""
    return host.rstrip(".")
