"""A program that follows the released manual keeps working.

released/ holds what that manual shows: its examples, its command lines, and the flags and request fields that it names.
"""

import shlex
from contextlib import closing
from pathlib import Path

import pytest
import typer.main
from examples import examples_in, run_example

import corevoice
from corevoice import cli
from corevoice.assistant import running
from corevoice.assistant.core import Assistant
from corevoice.assistant.settings_file import SettingsFile
from corevoice.server.app import create_app
from corevoice.server.service import Service
from corevoice.server.settings import Settings

RELEASED = Path(__file__).with_name("released")


def lines_of(name):
    return (RELEASED / name).read_text("utf-8").splitlines()


def command_of(words):
    """The command that the first words name, and the arguments that follow."""
    command, arguments = typer.main.get_command(cli.application()), words[1:]
    while arguments and arguments[0] in getattr(command, "commands", {}):
        command = command.commands[arguments.pop(0)]
    return command, arguments


@pytest.mark.parametrize(("kind", "code"), examples_in(RELEASED / "examples.md"), ids=lambda value: value[:30])
def test_an_example_runs(kind, code, tmp_path):
    done = run_example(kind, code, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("line", lines_of("commands.txt"))
def test_a_command_line_is_understood(line):
    command, arguments = command_of(shlex.split(line))
    with command.make_context("corevoice", arguments) as context:
        assert context.params


@pytest.mark.parametrize("line", lines_of("flags.txt"), ids=lambda line: line.partition(":")[0])
def test_a_command_has_its_flags(line):
    words, _, flags = line.partition(":")
    command, _ = command_of(words.split())
    present = set()
    for parameter in command.params:
        present.update(parameter.opts, parameter.secondary_opts)
    assert set(flags.split()) <= present


def fields_of(operation, schemas):
    fields = {parameter["name"] for parameter in operation.get("parameters", ())}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        name = body["schema"].get("$ref", "").rpartition("/")[2]
        fields.update(schemas.get(name, body["schema"]).get("properties", ()))
    return fields


def test_the_routes_take_their_fields(tmp_path, monkeypatch):
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path))
    service = Service(Settings())
    with closing(Assistant(SettingsFile(None))) as assistant:
        plugins = running.plugins(service, assistant)
        described = create_app(service, plugins).openapi()
    served = {"GET /docs", "GET /health", "GET /metrics", "GET /openapi.json"}  # the app's own
    for plugin in plugins:
        for router in plugin.routers:
            for route in router.routes:
                served.update(f"{method} {route.path}" for method in getattr(route, "methods", None) or ["WEBSOCKET"])

    for line in lines_of("routes.txt"):
        route, _, fields = line.partition(":")
        assert route in served
        if fields:
            method, path = route.split()
            operation = described["paths"][path][method.lower()]
            assert set(fields.split()) <= fields_of(operation, described["components"]["schemas"]), route


def test_a_program_that_speaks(tmp_path):
    told = []
    tts = corevoice.load("en_US-ljspeech-medium", "fp32", 1, lexicon={"Hi": "Hello"}, progress=lambda *_: None)
    assert isinstance(tts, corevoice.Synthesizer)
    assert (tts.name, tts.precision, tts.threads, len(tts.voices)) == ("en_US-ljspeech-medium", "fp32", 1, 1)

    options = {"language": "en-us", "seed": 3, "noise_scale": 0.5, "noise_w": 0.7, "loudness": -20}
    audio = tts.speak("Hi, you.", None, 1.1, progress=lambda *step: told.append(step), **options)
    word = audio.words[0]
    assert isinstance(word, corevoice.TimedWord) and (word.text, word.offset, word.display) == ("Hi", 0, "Hi, ")
    assert word.start < word.end < audio.duration == len(audio.samples) / audio.rate and told
    assert all(isinstance(chunk, corevoice.Audio) for chunk in tts.stream(iter(["Hi, ", "you."]), None, 1.1, **options))
    assert tts.render("həlˈoʊ", None, 1.1).duration > 0.2

    corevoice.Audio(audio.samples, audio.rate).save(tmp_path / "clip", rate=16000, format="flac")
    assert (tmp_path / "clip").read_bytes().startswith(b"fLaC")
    (tmp_path / "book.md").write_text("# One\n\nHi.\n\n# Two\n\nBye.\n")
    how = {"format": "mp3", "rate": 16000, "captions": "srt", "per_chapter": True}
    assert tts.save(tmp_path / "book.md", tmp_path / "book", None, 1.1, **how, **options) > 1
    assert {"01 One.mp3", "02 Two.srt"} <= {path.name for path in (tmp_path / "book").iterdir()}
    with pytest.raises(corevoice.InputError) as refusal:
        tts.speak("")
    assert isinstance(refusal.value, corevoice.Error)


def test_a_program_that_listens(piper):
    clip, segments = piper.speak("Turn on the kitchen lights."), []
    asr = corevoice.load("whisper-base")
    options = {"strength": 1, "translate": False, "beam": 2, "detect_speech": True, "full_window": False}
    result = asr.transcribe(clip, "en", "kitchen", on_segment=segments.append, progress=lambda *_: None, **options)
    assert isinstance(asr, corevoice.Recognizer) and isinstance(result, corevoice.Transcript)
    assert "kitchen" in result.text and "-->" in result.srt() and result.vtt().startswith("WEBVTT")
    assert result.as_dict().keys() >= {"text", "language", "duration", "warnings", "segments"}
    [segment] = segments
    assert isinstance(segment, corevoice.Segment) and isinstance(segment.words[0], corevoice.Word)
    assert (segment.language, segment.looped) == ("en", False) and segment.start < segment.end
    assert dict(segment.support)["kitchen"] > 0.3

    encoded = asr.encode(clip)
    decoded = encoded.decode(context="", max_tokens=2, language="en", translate=False, beam=1)
    assert isinstance(encoded, corevoice.Encoded) and isinstance(decoded, corevoice.Decoded)
    assert len(decoded.tokens) == 2 and asr.decode(clip).text.startswith(decoded.text)
    [update] = asr.stream([clip], pause=0.7, partial=False)
    assert isinstance(update, corevoice.Update) and update.final and update.segments and "kitchen" in update.text
