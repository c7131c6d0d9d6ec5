"""`corevoice gpt-sovits-api-v2` and `gpt-sovits-api`: GPT-SoVITS's two servers, started with their own flags."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from corevoice.cli.flags import Pairs, with_pairs
from corevoice.cli.serve import with_server_flags
from corevoice.errors import InputError, unknown
from corevoice.models.gpt_sovits.options import LoadOptions, Options
from corevoice.models.opening import find_source
from corevoice.options import by_keyword, checked, declared
from corevoice.reporting import log
from corevoice.server.settings import Settings

if TYPE_CHECKING:
    from corevoice.server.gpt_sovits.synthesis import SovitsService

_LOAD_OPTIONS = by_keyword(declared(LoadOptions))
_Address = Annotated[str, Option("-a", "--bind_addr", "--host", help="None or 0.0.0.0 is every address.")]
_Sv = Annotated[str | None, Option(metavar="FILE", help=_LOAD_OPTIONS["sv"].help)]
_G2pw = Annotated[str | None, Option("--g2pw", metavar="FOLDER", help=_LOAD_OPTIONS["g2pw"].help)]
_Port = Annotated[int, Option("-p", "--port", min=1, max=65535)]

_server_flags = with_server_flags(
    without=(
        *("wyoming_port", "wyoming_host", "wyoming_peer", "model", "voice", "asr_model", "asr_precision"),
        *("allow_model", "allow_downloads", "preload", "max_upload"),
    )
)


@_server_flags
def api_v2(
    settings: Settings,
    config: Annotated[
        Path | None, Option("-c", "--tts_config", help="[default: GPT_SoVITS/configs/tts_infer.yaml]", metavar="FILE")
    ] = None,
    host: _Address = "127.0.0.1",
    port: _Port = 9880,
    encoding: Annotated[str | None, Option(help="The YAML's encoding.  [default: detected]")] = None,
    sv: _Sv = None,
    g2pw: _G2pw = None,
    option: Pairs = None,
) -> None:
    """Serve as GPT-SoVITS's api_v2.py does."""
    settings = _listening_on(settings, host, port)

    from corevoice.server.gpt_sovits.plugins import api_v2_alone
    from corevoice.server.gpt_sovits.tts_config import USUAL_PATH, read_config
    from corevoice.server.running import run

    if config or USUAL_PATH.exists():
        files = read_config((config or USUAL_PATH).expanduser(), encoding)
    else:
        log.warning("There is no %s here; the base models of v2 are used. Name a file with -c.", USUAL_PATH)
        files = {"version": "v2"}
    version = files.pop("version")
    server = _sovits_service(settings, version, {**files, "sv": sv, "g2pw": g2pw}, option)
    if server.pair.version.lower() != version.lower():
        log.warning("The YAML's version, %s, has no effect: the weights are of %s", version, server.pair.version)
    run(server.service, [api_v2_alone(server)])


@_server_flags
def api(
    settings: Settings,
    sovits: Annotated[str, Option("-s", "--sovits_path", metavar="FILE", help="[default: a base model]")] = "",
    gpt: Annotated[str, Option("-g", "--gpt_path", metavar="FILE", help="[default: a base model]")] = "",
    reference: Annotated[str, Option("-dr", "--default_refer_path", metavar="FILE", help="A default reference.")] = "",
    reference_text: Annotated[str, Option("-dt", "--default_refer_text", help="What it says.")] = "",
    reference_language: Annotated[str, Option("-dl", "--default_refer_language", help="Its language.")] = "",
    device: Annotated[str, Option("-d", "--device", help="Has no effect.")] = "cpu",
    host: _Address = "127.0.0.1",
    port: _Port = 9880,
    full: Annotated[bool, Option("-fp", "--full_precision", help="The same as --precision fp32.")] = False,
    half: Annotated[bool, Option("-hp", "--half_precision", help="Has no effect.")] = False,
    stream_mode: Annotated[str, Option("-sm", "--stream_mode", help="normal or n streams each line.")] = "close",
    media_type: Annotated[str, Option("-mt", "--media_type", help="wav, ogg or aac. A stream is never wav.")] = "wav",
    sub_type: Annotated[str, Option("-st", "--sub_type", help="int16 or int32, for wav.")] = "int16",
    cut_marks: Annotated[str, Option("-cp", "--cut_punc", metavar="MARKS", help="Where to cut, such as ,.")] = "",
    hubert: Annotated[str, Option("-hb", "--hubert_path", metavar="FOLDER", help=_LOAD_OPTIONS["hubert"].help)] = "",
    bert: Annotated[str, Option("-b", "--bert_path", metavar="FOLDER", help=_LOAD_OPTIONS["bert"].help)] = "",
    sv: _Sv = None,
    g2pw: _G2pw = None,
    option: Pairs = None,
) -> None:
    """Serve as GPT-SoVITS's api.py does."""
    settings = _listening_on(replace(settings, precision="fp32") if full else settings, host, port)
    media_type, sub_type = media_type.lower(), sub_type.lower()
    streams = stream_mode.lower() in ("normal", "n")
    for kind, given, known in (
        ("media type", media_type, ["wav", "ogg", "aac"]),
        ("type", sub_type, ["int16", "int32"]),
    ):
        if given not in known:
            raise unknown(kind, given, known, f"Use one of {', '.join(known)}.")
    default = reference, reference_text, reference_language
    if reference and not Path(reference).expanduser().is_file():
        raise InputError(f"There is no default reference at {reference}. Check the path after -dr.")
    for applies, remark in (
        (device.lower() != "cpu", f"-d {device} has no effect; corevoice runs on the CPU"),
        (half, "-hp has no effect; --precision chooses the precision"),
        (not streams and stream_mode.lower() not in ("close", "c"), f"-sm {stream_mode} does not stream; normal does"),
        (streams and media_type == "wav", "A stream is sent as ogg, as in the original"),
        (sub_type == "int32" and (streams or media_type != "wav"), "-st has no effect on ogg or aac"),
        (any(default) and not all(default), "There is no default reference: it needs all of -dr, -dt and -dl"),
    ):
        if applies:
            log.warning("%s", remark)

    from corevoice.models.gpt_sovits.frontend import language_mode
    from corevoice.server.gpt_sovits.api import Defaults, Reference
    from corevoice.server.gpt_sovits.plugins import api_alone
    from corevoice.server.running import run

    files = {"gpt": gpt, "sovits": sovits, "hubert": hubert, "bert": bert, "sv": sv, "g2pw": g2pw}
    server = _sovits_service(settings, None if gpt else "v1", files, option)
    if reference_language:
        language_mode(reference_language, server.pair.version)
    defaults = Defaults(
        Reference(Path(reference).expanduser() if reference else "", reference_text, reference_language),
        cut_marks,
        "ogg" if streams and media_type == "wav" else media_type,
        int(sub_type.removeprefix("int")),
        streams,
    )
    run(server.service, [api_alone(server, defaults)])


def _listening_on(settings: Settings, host: str, port: int) -> Settings:
    settings = replace(settings, host="0.0.0.0" if host == "None" else host, port=port)
    settings.check()  # before the slow imports
    return settings


def _sovits_service(
    settings: Settings, version: str | None, files: dict[str, str | None], pairs: list[str] | None
) -> "SovitsService":
    """`version` is that of the base models, for when no SoVITS file tells it."""
    from corevoice.models.gpt_sovits.assets import version_named
    from corevoice.server.gpt_sovits.synthesis import SovitsService
    from corevoice.server.gpt_sovits.weight_pair import Pair
    from corevoice.server.service import Service

    given = {name: path for name, path in files.items() if path}
    options = with_pairs({}, pairs, declared(Options))
    checked(Options, options, "GPT-SoVITS")
    if "sovits" in given:
        model = "gpt-sovits"
    elif version is None:
        model = given["gpt"]
    else:
        model = f"gpt-sovits-{version_named(version)}"
    pair = Pair.found(find_source(model), given, settings.precision)
    if not settings.folders:
        # Where the original's relative paths begin. A whole disk or home folder is too much to assume.
        places = [Path.cwd()]
        if "installation" in given:
            places.append(Path(given["installation"]))
        folders = [each for each in places if not Path.home().is_relative_to(each) and each != each.parent]
        settings = replace(settings, folders=tuple(folders))
    return SovitsService(Service(settings), pair, options)
