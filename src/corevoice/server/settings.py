"""What the operator chose. Importing this loads nothing heavy."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corevoice.errors import InputError
from corevoice.models.catalogue import DEFAULT_ASR, DEFAULT_TTS

KEY_VARIABLE = "COREVOICE_API_KEY"


@dataclass(frozen=True)
class Limits:
    text_characters: int = 100_000
    upload_bytes: int = 200_000_000
    audio_seconds: float = 4 * 3600  # heard or spoken in one request
    reference_seconds: float = 300
    waiting: int = 64  # requests, besides the one that is computing
    stall_seconds: float = 300  # that a client may go without sending or reading, in the middle of a request
    books: int = 50  # that the studio keeps
    books_bytes: int = 20_000_000_000  # of all of them together

    @property
    def body_bytes(self) -> int:
        """Of any body but an upload. JSON may take 12 bytes for one character."""
        return 12 * self.text_characters + 65536


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8880
    wyoming_host: str = "127.0.0.1"  # never taken from `host`, since the API key does not cover Wyoming
    wyoming_port: int | None = None
    wyoming_peers: tuple[str, ...] = ()  # the addresses and networks, besides loopback, that may command the home
    api_key: str | None = field(default=None, repr=False)
    no_api_key: bool = False
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    folders: tuple[Path, ...] = ()
    control: bool = False

    tts_model: str = DEFAULT_TTS
    voice: str | None = None
    precision: str = "auto"  # this and `tts_load_options` are those of `tts_model`
    tts_load_options: Mapping[str, object] = field(default_factory=dict)
    asr_model: str = DEFAULT_ASR
    asr_precision: str = "auto"
    models: Mapping[str, str] = field(default_factory=dict)  # a name for requests, and its path or hub id
    allow_downloads: bool = False
    lexicon: Path | None = None
    lexicon_encoding: str | None = None

    preload: bool = False
    threads: int | None = None
    memory_bytes: float | None = None
    idle_seconds: float = 600  # zero keeps models loaded
    drain_seconds: float = 60
    limits: Limits = Limits()

    @property
    def url(self) -> str:
        """Where a browser on this machine finds the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        if ":" in host:
            host = f"[{host}]"
        scheme = "https" if self.tls_certificate else "http"
        return f"{scheme}://{host}:{self.port}"

    def trusts_wyoming_peer(self, peer: str) -> bool:
        try:
            address = ipaddress.ip_address(peer)
        except ValueError:
            return False
        if address.version == 6 and address.ipv4_mapped:
            address = address.ipv4_mapped
        return address.is_loopback or any(address in _network(named) for named in self.wyoming_peers)

    def check(self) -> None:
        if self.api_key is not None and not re.fullmatch(r"[!-~]+", self.api_key):
            raise InputError("An API key is made of ASCII letters, digits and signs, with no spaces. Choose another.")
        if self.api_key and self.no_api_key:
            raise InputError(f"--no-api-key was given together with a key, by --api-key or {KEY_VARIABLE}. Give one.")
        if not (is_loopback(self.host) or self.api_key or self.no_api_key):
            raise InputError(
                f"Other machines could use a server on {self.host or 'every address'}. "
                f"Give --api-key or set {KEY_VARIABLE}, or accept that with --no-api-key."
            )
        if not self.wyoming_host:  # a socket would take that for every address
            raise InputError("Wyoming needs an address to listen on. Give --wyoming-host one, or leave it out.")
        for peer in self.wyoming_peers:
            _network(peer)
        if self.tls_key and not self.tls_certificate:
            raise InputError("--tls-key needs its certificate. Give --tls-certificate too.")
        for origin in self.allowed_origins:
            if not re.fullmatch(r"\*|[\w+.-]+://[^/\s]+/?", origin):
                raise InputError(f"{origin!r} is not an origin. Give one such as https://example.org:8443.")
        for folder in self.folders:
            if not folder.is_dir():
                raise InputError(f"There is no folder {folder}. Give --allow-folder one that exists.")


def _network(peer: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        return ipaddress.ip_network(peer)
    except ValueError:
        raise InputError(
            f"--wyoming-peer takes an IP address such as 192.168.1.10 or a network such as 172.18.0.0/16, not {peer!r}."
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
