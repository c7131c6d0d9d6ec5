"""An option is declared once, and the flags, request fields, columns and resume key follow from that."""

import subprocess
import sys
import typing
from dataclasses import dataclass

import pytest
import typer.main

import corevoice
from corevoice import cli
from corevoice.asr.options import TranscribeOptions
from corevoice.batch.manifest import read_manifest
from corevoice.cli.flags import with_pairs
from corevoice.models import catalogue
from corevoice.options import checked, declared, option, resume_key
from corevoice.server.openai.speech_request import SpeechRequest
from corevoice.tts.options import SynthesisOptions, every_option


@dataclass(frozen=True)
class Toy:
    KEYED: typing.ClassVar = ("old",)

    old: int = option(1, "Old.", between=(0, 9), aliases=["ancient"])
    new: float = option(0.5, "New.", between=(0, 1))
    level: float | None = option(-16.0, "Level.", between=(-50, 0), can_be_off=True)
    loud: bool = option(False, "Loud.")
    style: str | None = option(None, "Style.", choices=["calm", "wild"])


def test_values_are_checked_and_none_is_the_default():
    assert checked(Toy, {"ancient": 3, "new": 1, "style": None, "absent": None}, "toy") == Toy(old=3, new=1.0)
    assert checked(Toy, {"level": None}, "toy").level is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"old": 10}, "old must be a whole number from 0 to 9"),
        ({"old": 1.5}, "whole number"),
        ({"old": True}, "whole number"),
        ({"new": float("nan")}, "new must be a number from 0 to 1"),
        ({"loud": "no"}, "true or false"),
        ({"style": "clam"}, "Did you mean 'calm'"),
        ({"old": 1, "ancient": 2}, "twice"),
        ({"lowd": True}, "toy has no option 'lowd'. Did you mean 'loud'"),
    ],
)
def test_a_bad_value_is_refused_by_name(given, message):
    with pytest.raises(corevoice.InputError, match=message):
        checked(Toy, given, "toy")


def test_a_new_option_joins_the_resume_key_only_once_it_is_set():
    assert resume_key(Toy()) == resume_key(Toy(old=5)) == ""
    assert len({resume_key(Toy(new=value)) for value in (0.5, 0.6, 0.7)}) == 3


def test_options_on_the_command_line():
    pairs = ["top-k=5", "top_p=.5", "quality=true", "prompt_text=2024", "pypinyin=true", "loudness=off"]
    assert with_pairs({}, pairs, every_option()) == {
        **{"top_k": 5, "top_p": 0.5, "quality": "true", "reference_text": "2024"},
        **{"pypinyin": True, "loudness": None},
    }
    for bad in ("top_k", "top_k=many", "seed=2", "model=x"):
        with pytest.raises(corevoice.InputError):
            with_pairs({"seed": 1}, [bad], every_option())


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("say", [*every_option(), *catalogue.load_options()]),
        ("batch", [*every_option(), *declared(TranscribeOptions), *catalogue.load_options()]),
        ("transcribe", declared(TranscribeOptions)),
    ],
    ids=["say", "batch", "transcribe"],
)
def test_every_option_has_its_flag(command, options):
    flags = []
    for parameter in typer.main.get_command(cli.application()).commands[command].params:
        flags += parameter.opts
    assert len(flags) == len(set(flags))
    assert {each.long_flag for each in options if each.flag is not None} <= set(flags)


def test_a_request_may_set_options_but_never_name_a_file():
    fields = SpeechRequest.model_fields.keys()
    assert {"noise_scale", "temperature", "loudness", "seed"} <= fields
    assert not fields & {"reference", "aux_references", "continuation", "lexicon", "frames", "max_tokens"}


def test_a_row_may_set_options_but_a_data_sets_own_columns_are_left(tmp_path):
    (tmp_path / "rows.csv").write_text("id;text;Noise Scale;top_k;prompt_free;duration\na;Hi.;0,5;7;TRUE;3.2\n")
    [row] = read_manifest(tmp_path / "rows.csv")
    assert row.settings == {"noise_scale": 0.5, "top_k": 7, "prompt_free": True}


def test_families_agree_on_what_a_shared_name_means():
    seen = {each.name: each for each in declared(SynthesisOptions)}
    for family in catalogue.FAMILIES.values():
        for each in declared(family.options):
            first = seen.setdefault(each.name, each)
            for fact in ("kind", "is_file", "repeated", "flag", "in_requests", "in_manifests"):
                assert getattr(each, fact) == getattr(first, fact), (each.name, fact)


def test_the_typed_names_are_the_catalogues():
    for names, task in [(catalogue.TTSName, "tts"), (catalogue.ASRName, "asr")]:
        typed = set()
        for literal in typing.get_args(names):
            typed.update(typing.get_args(literal))
        expected = set()
        for family in [family for family in catalogue.FAMILIES.values() if family.task == task]:
            expected.update(family.aliases, (entry.name for entry in family.entries))
            expected.update({family.name} & catalogue.COLLECTIONS.keys())
        assert typed - {catalogue.AUTO} == expected - catalogue.PARTS.keys()


def test_the_catalogue_imports_no_network():
    code = "import sys, corevoice.models.catalogue; print([name for name in sys.modules if name.endswith('.network')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
