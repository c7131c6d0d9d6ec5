"""The public functions, flags and routes, one fact to a line of surface.txt. No line may ever leave that file.

After adding to them, run `python tests/compatibility/test_surface.py`, which only adds lines.
"""

import dataclasses
import inspect
import os
import re
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
import typer.main

import corevoice
from corevoice import cli
from corevoice.assistant import running
from corevoice.assistant.core import Assistant
from corevoice.assistant.settings_file import SettingsFile
from corevoice.server.app import create_app
from corevoice.server.service import Service
from corevoice.server.settings import Settings

RECORD = Path(__file__).with_name("surface.txt")
FOR_OUR_PAGES = ("/studio/", "/assistant/api/", "/assistant/wake-test")
NOT_MADE_BY_USERS = (corevoice.Synthesizer, corevoice.Recognizer, corevoice.Encoded)


def function_facts(name, function):
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    yield f"{name} needs ({', '.join(one.name for one in named if one.default is one.empty)})"
    for place, one in enumerate(parameters):
        yield f"{name} takes {'' if one in named else '**'}{one.name}"
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {one.name} in place {place}"
        if one.default is None or isinstance(one.default, str | int | float):
            yield f"{name} takes {one.name}, by default {one.default!r}"


def class_facts(name, owner):
    if issubclass(owner, Exception):
        yield from (f"{name} is a {base.__name__}" for base in owner.__mro__[1:-2])
        return
    if owner not in NOT_MADE_BY_USERS:
        yield from function_facts(name, owner)
    fields = [field.name for field in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    assigned = re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(owner))
    for member in {*fields, *assigned, *vars(owner)}:
        if member.startswith("_"):
            continue
        if callable(value := getattr(owner, member, None)):
            yield from function_facts(f"{name}.{member}", value)
        else:
            yield f"{name} has {member}"


def library_facts():
    for name in corevoice.__all__:
        value = getattr(corevoice, name)
        yield from (class_facts if inspect.isclass(value) else function_facts)(f"corevoice.{name}", value)


def command_facts(name, command):
    required = [one.opts[0] for one in command.params if one.required]
    yield f"{name} needs ({', '.join(required)})"
    for one in command.params:
        yield from (f"{name} takes {flag}" for flag in [*one.opts, *one.secondary_opts])
    for word, below in getattr(command, "commands", {}).items():
        yield from command_facts(f"{name} {word}", below)


def field_facts(name, operation, schemas):
    fields = {one["name"]: one.get("required") for one in operation.get("parameters", ())}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schema = schemas.get(body["schema"].get("$ref", "").rpartition("/")[2], body["schema"])
        fields |= {field: field in schema.get("required", ()) for field in schema.get("properties", ())}
    yield f"{name} needs ({', '.join(sorted(field for field, required in fields.items() if required))})"
    yield from (f"{name} takes {field}" for field in fields)


def route_facts():
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, COREVOICE_HOME=folder),
        closing(Assistant(SettingsFile(None))) as assistant,
    ):
        parts = running.parts(service := Service(Settings()), assistant)
        described = create_app(service, parts).openapi()
    for route in (route for part in parts for router in part.routers for route in router.routes):
        yield from (f"{route.path} answers {method}" for method in getattr(route, "methods", None) or ["WEBSOCKET"])
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            yield from field_facts(f"{path} {method.upper()}", operation, described["components"]["schemas"])


def facts():
    found = {*library_facts(), *command_facts("corevoice", typer.main.get_command(cli.app)), *route_facts()}
    return {fact for fact in found if not fact.startswith(FOR_OUR_PAGES)}


def recorded():
    return set(RECORD.read_text("utf-8").splitlines())


@pytest.fixture(scope="module")
def present():
    return facts()


def test_all_that_was_recorded_still_holds(present):
    assert sorted(recorded() - present) == []


def test_all_that_is_public_is_recorded(present):
    assert sorted(present - recorded()) == [], f"run python {__file__}"


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda text, voice=None, speed=1.0, seed=None: None, False),
        (lambda text, voice=None: None, True),
        (lambda text, speed=1.0, voice=None: None, True),
        (lambda text, voice=None, *, speed=1.0: None, True),
        (lambda text, voice=None, speed=2.0: None, True),
        (lambda text, voice=None, speed=1.0, *, seed: None, True),
        (lambda words, voice=None, speed=1.0: None, True),
    ],
)
def test_a_break_loses_a_fact_and_an_addition_does_not(changed, breaks):
    before = set(function_facts("speak", lambda text, voice=None, speed=1.0: None))
    assert bool(before - set(function_facts("speak", changed))) is breaks


if __name__ == "__main__":
    RECORD.write_text("".join(f"{fact}\n" for fact in sorted(recorded() | facts())), "utf-8")
