"""Writes docs/reference from the code. Run it after changing a public name, a flag, a route or an option."""

import ast
import dataclasses
import inspect
import re
import textwrap
from pathlib import Path

import typer
from fastapi.routing import APIWebSocketRoute
from numpy.typing import ArrayLike
from pydantic import BaseModel

import corevoice
from corevoice.asr.options import TranscribeOptions
from corevoice.audio.cues import CaptionOptions
from corevoice.cli import application
from corevoice.models.catalogue import FAMILIES
from corevoice.options import declared
from corevoice.server.app import create_app
from corevoice.server.running import standard_plugins
from corevoice.server.service import Service
from corevoice.server.settings import Settings
from corevoice.tts.options import SynthesisOptions, every_option

FOLDER = Path(__file__).resolve().parent.parent / "docs/reference"
NOTICE = "<!-- tools/reference.py writes this page from the code. Change the code, and run it again. -->"


# Markdown


def prose(text):
    """Text from the code, in which `<` outside backticks is no tag."""
    parts = inspect.cleandoc(text or "").split("`")
    parts[::2] = [part.replace("<", "&lt;") for part in parts[::2]]
    return "`".join(parts)


def code_list(names):
    return ", ".join(f"`{name}`" for name in names)


def table(headings, rows):
    """Columns that are empty in every row are left out."""
    if not rows:
        return ""
    used = [index for index in range(len(headings)) if any(row[index] for row in rows)]

    def line(cells):
        escaped = [" ".join(cells[index].split()).replace("|", r"\|") for index in used]
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(headings), "|" + "---|" * len(used), *map(line, rows)])


def page(blocks):
    return "\n\n".join(block for block in [NOTICE, *blocks] if block) + "\n"


def number(value):
    if value == 2**64 - 1:
        return "2⁶⁴ − 1"
    return f"{value:g}" if isinstance(value, float) else str(value)


def default_text(value):
    if value is None or value in ("", [], {}, ()):
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, int | float):
        return number(value)
    return f"`{value}`"


# The Python API

PYTHON_INTRODUCTION = """\
These names are the whole public interface, and every submodule is private. Where a call takes `**options`, the
[options reference](options.md) lists them. [Text-to-speech](../text-to-speech.md#from-python) and
[speech-to-text](../speech-to-text.md#from-python) have examples."""

MADE_BY_USERS = ["Audio"]  # the other classes come from `load` and from the models, so their constructors are private
INTERNAL = "For the package's own"  # begins the docstring of a method that only the commands and servers may call


def type_text(annotation):
    if annotation is ArrayLike:
        return "ArrayLike"
    written = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(?:\w+\.)+(?=\w)", "", written)


def signature_block(name, function):
    signature = inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.name == "self":
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            parameters.append(f"**{parameter.name}")
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        parameters.append(f"{parameter.name}: {type_text(parameter.annotation)}{default}")
    result = f" -> {type_text(signature.return_annotation)}" if signature.return_annotation else ""
    written = f"{name}({', '.join(parameters)}){result}"
    if len(written) > 90:
        lines = "".join(f"    {parameter},\n" for parameter in parameters)
        written = f"{name}(\n{lines}){result}"
    return f"```text\n{written}\n```"


def attribute_row(name, annotation, meaning):
    types = [f"`{each}`" for each in annotation.split(" | ") if each]
    return [f"`{name}`", " or ".join(types), prose(meaning)]


def stored_attributes(kind):
    """A dataclass's fields, or what `__init__` sets. Each is explained by the comment beside it or above it."""
    source = textwrap.dedent(inspect.getsource(kind if dataclasses.is_dataclass(kind) else kind.__init__))
    lines = source.splitlines()
    rows = []
    for statement in ast.parse(source).body[0].body:
        if isinstance(statement, ast.AnnAssign):
            target, annotation = statement.target, ast.unparse(statement.annotation)
        elif isinstance(statement, ast.Assign):
            target, annotation = statement.targets[0], ""
        else:
            continue
        named = re.fullmatch(r"(?:self\.)?([a-z]\w*)", ast.unparse(target))
        is_local = isinstance(target, ast.Name) and not dataclasses.is_dataclass(kind)
        if not named or is_local:
            continue
        comment = lines[statement.end_lineno - 1].partition("  # ")[2]
        above = lines[statement.lineno - 2].strip()
        if above.startswith("# "):
            comment = above.removeprefix("# ")
        rows.append(attribute_row(named[1], annotation, comment))
    return rows


def class_blocks(name, kind):
    blocks = [f"## {name}"]
    if name in MADE_BY_USERS:
        blocks.append(signature_block(name, kind.__init__))
    blocks.append(prose(ast.get_docstring(ast.parse(inspect.getsource(kind)).body[0])))
    if issubclass(kind, Exception):
        return [*blocks, f"It is a subclass of {code_list(base.__name__ for base in kind.__bases__)}."]
    attributes, methods = stored_attributes(kind), []
    for member_name, member in vars(kind).items():
        if member_name.startswith("_"):
            continue
        if isinstance(member, property):
            annotation = type_text(inspect.signature(member.fget).return_annotation)
            attributes.append(attribute_row(member_name, annotation, member.__doc__))
        elif inspect.isfunction(member) and not (member.__doc__ or "").startswith(INTERNAL):
            methods += [f"### {name}.{member_name}", signature_block(member_name, member), prose(member.__doc__)]
    return [*blocks, table(["Attribute", "Type", "Meaning"], attributes), *methods]


def python_page():
    functions, classes, values = [], [], []
    for name in corevoice.__all__:
        value = getattr(corevoice, name)
        if inspect.isfunction(value):
            functions += [f"## {name}", signature_block(f"corevoice.{name}", value), prose(value.__doc__)]
        elif inspect.isclass(value):
            classes += class_blocks(name, value)
        else:
            values.append(f"`corevoice.{name}` is a `{type(value).__name__}`.")
    return page(["# Python API", PYTHON_INTRODUCTION, *values, *functions, *classes])


# The commands

COMMANDS_INTRODUCTION = """\
Results go to standard output, and progress and logs go to standard error. The exit status is 0 on success, 2 for
bad input, with one line that names the cause, and 1 for any other failure. Every command takes `--help`. The
[options reference](options.md) gives the bounds and defaults that differ from model to model."""

PLACEHOLDERS = {r"<(str|list\[str\])>": "TEXT", r"<int( range)?>": "N", r"<float( range)?>": "NUMBER"}


def parameter_row(parameter, context):
    """As --help shows it. Brackets after the help give the default and the bounds."""
    names, explanation = parameter.get_help_record(context)
    if parameter.param_type_name == "argument":
        names = names.split()[0]
    for python_type, placeholder in PLACEHOLDERS.items():
        names = re.sub(python_type, placeholder, names)
    return [f"`{names}`", prose(explanation)]


def command_blocks(command, context):
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    shown = [parameter for parameter in command.params if parameter.get_help_record(context)]
    blocks = [
        f"## {context.command_path}",
        f"    {usage.removesuffix(' []...')}",  # a hidden argument leaves its brackets
        prose(command.help),
        table(["Argument or flag", "Meaning"], [parameter_row(parameter, context) for parameter in shown]),
    ]
    for name, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            blocks += command_blocks(below, typer.Context(below, context, name))
    return blocks


def commands_page():
    root = typer.main.get_command(application())
    return page(["# Commands", COMMANDS_INTRODUCTION, *command_blocks(root, typer.Context(root, None, "corevoice"))])


# The routes

ROUTES_INTRODUCTION = """\
These are the public routes of `corevoice serve`. A running server has the same reference at `/docs` and
`/openapi.json`. [Serving](../serving.md) explains how they behave and gives the WebSockets' messages, and [Moving
from GPT-SoVITS's servers](../moving-from-gpt-sovits.md) covers that project's routes. The assistant adds [two
WebSockets of its own](../satellites.md#write-a-satellite-of-your-own)."""


def resolved(schema, definitions):
    if "$ref" in schema:
        return definitions[schema["$ref"].rpartition("/")[2]]
    return schema


def schema_text(schema, definitions):
    schema = resolved(schema, definitions)
    if "anyOf" in schema:
        kinds = [schema_text(each, definitions) for each in schema["anyOf"] if each.get("type") != "null"]
        return " or ".join(dict.fromkeys(kinds))
    if "enum" in schema or "const" in schema:
        return code_list(schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return f"list of {schema_text(schema['items'], definitions)}"
    if "properties" in schema:
        return f"object with {code_list(schema['properties'])}"
    if schema.get("format") == "binary" or "contentMediaType" in schema:
        return "file"
    kind = schema.get("type", "any")
    if "minimum" in schema:
        kind += f" from {number(schema['minimum'])}"
    if "maximum" in schema:
        kind += f" up to {number(schema['maximum'])}"
    return kind


def fields_table(heading, schema, definitions):
    """The synthesis options that it takes are only named, since they have a page of their own."""
    options = {option.name: option.help for option in every_option()}
    rows, option_names = [], []
    for name, field in schema.get("properties", {}).items():
        if name in options and field.get("description") == options[name]:
            option_names.append(name)
            continue
        default = "Required" if name in schema.get("required", ()) else default_text(field.get("default"))
        rows.append([f"`{name}`", schema_text(field, definitions), default, prose(field.get("description"))])
    fields = table([heading, "Type", "Default", "Meaning"], rows)
    if not option_names:
        return fields
    also = (
        f"It also takes these [options](options.md), and ignores any that the model lacks: {code_list(option_names)}."
    )
    return f"{fields}\n\n{also}: {code_list(option_names)}."


def operation_blocks(operation, definitions):
    parameters = operation.get("parameters", [])
    as_object = {
        "properties": {each["name"]: each["schema"] for each in parameters},
        "required": [each["name"] for each in parameters if each["required"]],
    }
    blocks = [prose(operation.get("description")), fields_table("Parameter", as_object, definitions)]
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        schema = resolved(content["schema"], definitions)
        blocks += [f"The body is `{media_type}`.", fields_table("Field", schema, definitions)]
    return blocks


def socket_blocks(route):
    """OpenAPI has no WebSockets. Each checks its query against the one pydantic model that its endpoint names."""
    named = inspect.getclosurevars(route.endpoint).globals.values()
    (query,) = (value for value in named if inspect.isclass(value) and issubclass(value, BaseModel))
    schema = query.model_json_schema()
    fields = fields_table("Parameter", schema, schema.get("$defs", {}))
    return [f"### WebSocket {route.path}", prose(route.endpoint.__doc__), fields]


def routes_page():
    service = Service(Settings())
    plugins = standard_plugins(service)
    document = create_app(service, plugins).openapi()
    definitions = document["components"]["schemas"]
    sections = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            tag = operation["tags"][0]
            section = sections.setdefault(tag, [f"## {tag[0].upper()}{tag[1:]}"])
            section += [f"### {method.upper()} {path}", *operation_blocks(operation, definitions)]
    blocks = ["# Routes", ROUTES_INTRODUCTION]
    for section in sections.values():
        blocks += section
    blocks.append("## WebSockets")
    for plugin in plugins:
        for router in plugin.routers:
            for route in router.routes:
                if isinstance(route, APIWebSocketRoute) and route.path.startswith("/v1/"):
                    blocks += socket_blocks(route)
    return page(blocks)


# The options

OPTIONS_INTRODUCTION = """\
An option's name is its keyword in Python. `say` and `batch` also take any synthesis option as `--option
NAME=VALUE`. The column "Also in" says whether it is a field of a [speech request](routes.md#post-v1audiospeech) and
a column of a [manifest](../batches.md#manifests). The library and the commands refuse an option that the model
lacks, but the server ignores one in a request. Where no default is shown, the option is unset or the model chooses
its value."""


def option_values(option):
    if option.choices:
        return code_list(option.choices)
    if option.between:
        lowest, highest = map(number, option.between)
        off = ", or `None` for off" if option.can_be_off else ""
        return f"{lowest} to {highest}{off}"
    if option.is_file:
        return "Paths" if option.repeated else "A path"
    if option.kind is bool:
        return "True or false"
    return f"Text of up to {option.longest:,} characters" if option.longest else "Text"


def options_table(options_type, per_call=True):
    """No request or manifest sets the options for loading a model, which are not `per_call`."""
    rows = []
    for option in declared(options_type):
        flags = [] if option.flag is None else filter(None, [option.long_flag, option.short_flag])
        places = []
        if per_call and option.in_requests and not option.is_file:
            places.append("requests")
        if per_call and option.in_manifests and not option.is_file:
            places.append("manifests")
        names = code_list([option.name, *option.aliases])
        default = default_text(option.default)
        rows.append([names, code_list(flags), option_values(option), default, ", ".join(places), prose(option.help)])
    return table(["Option", "Flag", "Values", "Default", "Also in", "Meaning"], rows)


def options_page():
    blocks = [
        "# Options",
        OPTIONS_INTRODUCTION,
        "## Text-to-speech",
        "Every TTS model takes these in `speak`, `stream`, `render` and `save`.",
        options_table(SynthesisOptions),
        "## Speech-to-text",
        "Every ASR model takes these in `transcribe`, and those before `diarize` in `stream` too. Here a request is a "
        "[transcription's form](routes.md#post-v1audiotranscriptions) or the query of "
        "[`/v1/listen`](routes.md#websocket-v1listen). The form calls the context `prompt`, and "
        "translation has [a route of its own](routes.md#post-v1audiotranslations).",
        options_table(TranscribeOptions),
        "## Captions",
        "`Transcript.srt`, `Transcript.vtt` and `Synthesizer.save` take these. They are also flags of `transcribe`, "
        "`batch` and `say`, and fields of a transcription's form.",
        options_table(CaptionOptions, per_call=False),
    ]
    for family in FAMILIES.values():
        blocks += [f"## {family.title}", f"The catalogue has {code_list(entry.name for entry in family.entries)}."]
        if declared(family.options):
            blocks += ["Each call takes these.", options_table(family.options)]
        if declared(family.load_options):
            blocks += ["`corevoice.load` takes these.", options_table(family.load_options, per_call=False)]
    return page(blocks)


PAGES = {"python.md": python_page, "commands.md": commands_page, "routes.md": routes_page, "options.md": options_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (FOLDER / name).write_text(make(), "utf-8", newline="\n")
