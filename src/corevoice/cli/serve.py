"""`corevoice serve`, and its flags for the other commands that start a server."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from corevoice.cli.flags import Command, Encoding, Precision, Threads, Verbose, with_pairs, with_parameters
from corevoice.cli.model_choice import model_name
from corevoice.errors import InputError, within
from corevoice.models import catalogue
from corevoice.models.inventory import download_of
from corevoice.reporting import log
from corevoice.server.settings import KEY_VARIABLE, Limits, Settings
from corevoice.store.resources import in_units

_USUAL, _LIMITS = Settings(), Limits()


def _many(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=f"{help} May be repeated.")


def _settings(
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 is all of them.")] = _USUAL.host,
    port: Annotated[int, Option(min=1, max=65535, help="For HTTP and WebSockets.")] = _USUAL.port,
    wyoming_port: Annotated[
        int | None, Option(min=1, max=65535, help="Also serve Home Assistant, usually on 10300.")
    ] = None,
    wyoming_host: Annotated[str, Option(help="Wyoming has no key, so --host does not move it.")] = _USUAL.wyoming_host,
    wyoming_peer: Annotated[
        list[str] | None, _many("--wyoming-peer", "ADDRESS", "An IP address or network that may command the assistant.")
    ] = None,
    api_key: Annotated[str | None, Option(envvar=KEY_VARIABLE, help="Require this key of HTTP clients.")] = None,
    no_api_key: Annotated[bool, Option("--no-api-key", help="Let other machines in without a key.")] = False,
    tls_certificate: Annotated[Path | None, Option(metavar="FILE", help="Serve HTTPS with this PEM file.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its key, if that is a file apart.")] = None,
    allow_host: Annotated[list[str] | None, _many("--allow-host", "NAME", "Another name of this server.")] = None,
    allow_origin: Annotated[list[str] | None, _many("--allow-origin", "URL", "A site whose pages may call it.")] = None,
    allow_folder: Annotated[
        list[Path] | None, _many("--allow-folder", "FOLDER", "Where the paths in GPT-SoVITS requests may lie.")
    ] = None,
    enable_control: Annotated[bool, Option("--enable-control", help="Let GPT-SoVITS's /control stop it.")] = False,
    model: Annotated[
        str | None, Option("--model", "-m", help=f"The default for speech.  [default: {catalogue.DEFAULT_TTS}]")
    ] = None,
    voice: Annotated[str | None, Option("--voice", "-v", help="The default voice.")] = None,
    precision: Precision = _USUAL.precision,
    option: Annotated[list[str] | None, _many("--option", "NAME=VALUE", "For loading --model, as codec=DIR.")] = None,
    asr_model: Annotated[str, Option("--listening-model", help="The default for recognition.")] = _USUAL.asr_model,
    asr_precision: Annotated[str, Option("--listening-precision", help="As --precision.")] = _USUAL.asr_precision,
    allow_model: Annotated[
        list[str] | None, _many("--allow-model", "[NAME=]MODEL", "A name, hub id or path that requests may use.")
    ] = None,
    allow_downloads: Annotated[
        bool, Option("--allow-downloads", help="Let requests name catalogue models that are not on disk.")
    ] = False,
    lexicon: Annotated[str | None, Option(metavar="FILE", help="Your own pronunciations.")] = None,
    encoding: Encoding = None,
    preload: Annotated[bool, Option("--preload", help="Load the two defaults at the start, and keep them.")] = False,
    threads: Threads = None,
    memory: Annotated[
        float | None, Option(metavar="GB", help="For loaded models.  [default: 80 % of what is available]")
    ] = None,
    idle: Annotated[
        float, Option(metavar="SECONDS", help="Unload a model after this. 0: never.")
    ] = _USUAL.idle_seconds,
    drain: Annotated[float, Option(metavar="SECONDS", help="For requests to finish at exit.")] = _USUAL.drain_seconds,
    max_text: Annotated[int, Option(min=1, metavar="CHARACTERS", help="Of one request.")] = _LIMITS.text_characters,
    max_upload: Annotated[float, Option(metavar="MB", help="Of one request.")] = _LIMITS.upload_bytes / 1e6,
    max_audio: Annotated[float, Option(metavar="SECONDS", help="Heard or spoken in one.")] = _LIMITS.audio_seconds,
    max_reference: Annotated[float, Option(metavar="SECONDS", help="To clone from.")] = _LIMITS.reference_seconds,
    max_waiting: Annotated[int, Option(min=0, metavar="REQUESTS", help="More get 429.")] = _LIMITS.waiting,
    max_stall: Annotated[
        float, Option(metavar="SECONDS", help="That a client may stop sending or reading for.")
    ] = _LIMITS.stall_seconds,
    max_books: Annotated[int, Option(min=0, metavar="N", help="That the studio keeps.")] = _LIMITS.books,
    max_books_disk: Annotated[float, Option(metavar="GB", help="For all of them.")] = _LIMITS.books_bytes / 1e9,
    verbose: Verbose = False,
) -> Settings:
    return Settings(
        host=host,
        port=port,
        wyoming_host=wyoming_host or _USUAL.wyoming_host,
        wyoming_port=wyoming_port,
        wyoming_peers=tuple(wyoming_peer or ()),
        api_key=api_key,
        no_api_key=no_api_key,
        tls_certificate=tls_certificate and tls_certificate.expanduser(),
        tls_key=tls_key and tls_key.expanduser(),
        allowed_hosts=tuple(allow_host or ()),
        allowed_origins=tuple(allow_origin or ()),
        folders=tuple(folder.expanduser().absolute() for folder in allow_folder or ()),
        control=enable_control,
        tts_model=model_name(model, voice),
        voice=voice,
        precision=precision,
        tts_load_options=with_pairs({}, option, catalogue.load_options()),
        asr_model=asr_model,
        asr_precision=asr_precision,
        models=dict(map(_named_model, allow_model or ())),
        allow_downloads=allow_downloads,
        lexicon=Path(lexicon).expanduser() if lexicon else None,
        lexicon_encoding=encoding,
        preload=preload,
        threads=threads,
        memory_bytes=None if memory is None else 1e9 * within("--memory", memory, 0.1, 1e6),
        idle_seconds=within("--idle", idle, 0, 1e9),
        drain_seconds=within("--drain", drain, 0, 1e9),
        limits=Limits(
            text_characters=max_text,
            upload_bytes=round(1e6 * within("--max-upload", max_upload, 0.001, 1e9)),
            audio_seconds=within("--max-audio", max_audio, 1, 1e9),
            reference_seconds=within("--max-reference", max_reference, 1, 1e9),
            waiting=max_waiting,
            stall_seconds=within("--max-stall", max_stall, 0.1, 1e9),
            books=max_books,
            books_bytes=round(1e9 * within("--max-books-disk", max_books_disk, 0, 1e9)),
        ),
    )


def _named_model(given: str) -> tuple[str, str]:
    name, equals, source = given.partition("=")
    if not equals:
        name, source = Path(given).name.removesuffix(".onnx"), given
    if not name.strip() or ":" in name:
        raise InputError(f"--allow-model needs a name without a colon for {given!r}. Write NAME=MODEL.")
    return name.strip(), source


def with_server_flags(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Gives a command the server's flags, which reach it as its first argument. Its own flags replace namesakes."""

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command).parameters.values()
        left_out = {*without, *(flag.name for flag in own)}
        shared = [flag for flag in inspect.signature(_settings).parameters.values() if flag.name not in left_out]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            chosen = {flag.name: given.pop(flag.name) for flag in shared}
            command(_settings(**chosen), **given)

        return with_parameters(run, [*own, *shared])

    return decorate


@with_server_flags()
def serve(settings: Settings) -> None:
    """Serve the OpenAI, GPT-SoVITS and Wyoming protocols, and a web studio."""
    settings.check()  # before the slow imports

    from corevoice.server.running import run, standard_plugins
    from corevoice.server.service import Service

    service = Service(settings)
    size = download_of(settings.asr_model)
    if size:  # a request would wait for it, and its client could not say why
        cure = f"`corevoice models pull {settings.asr_model}` does that ahead of time"
        log.info("The default recogniser downloads up to %s at its first use. %s.", in_units(size), cure)
    run(service, standard_plugins(service))
