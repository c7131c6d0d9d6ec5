"""A Piper voice's .onnx.json, and the ids that its model reads."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from corevoice.errors import InputError
from corevoice.io.files import read_limited
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.lexicon import UserLexicon

PAD, START, END = "_", "^", "$"

_PHONEME_TYPES = ("espeak", "text")
_LARGEST_FILE = 10_000_000  # bytes; a voice with 900 speakers takes 30,000
_CURE = "Give the .onnx.json file that came with the voice."


@dataclass(frozen=True)
class PiperConfig:
    sample_rate: int
    hop_length: int  # samples in one frame of the model's durations
    espeak_voice: str
    language: str  # such as "en_US"; the espeak-ng voice where the file names none
    phoneme_type: str
    phoneme_id_map: Mapping[str, tuple[int, ...]]
    phoneme_map: Mapping[str, str]
    vowel_clusters: tuple[str, ...]  # runs of symbols that have one id, longest first
    num_speakers: int
    speakers: Mapping[str, int]  # may be empty, or name only some
    default_speaker: int
    noise_scale: float
    length_scale: float
    noise_w: float

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        fields = _Fields(Path(path))
        phoneme_type = fields.get("phoneme_type", "a name", _is_name, "espeak").lower().removeprefix("phonemetype.")
        if phoneme_type not in _PHONEME_TYPES:
            raise InputError(
                f"{path} has the phoneme type {phoneme_type!r}, which corevoice lacks. "
                f"Choose a voice of type {' or '.join(_PHONEME_TYPES)}."
            )
        symbol_count = fields.get("num_symbols", "a positive whole number", _is_count, math.inf)
        id_map = fields.get(
            "phoneme_id_map",
            f"a table from symbols, {PAD} {START} and {END} among them, to lists of ids below num_symbols",
            lambda table: _is_table(table, lambda ids: _is_ids(ids, symbol_count)) and {PAD, START, END} <= set(table),
        )
        clusters = fields.get(
            "vowel_clusters",
            "lists of symbols whose joined forms are in phoneme_id_map",
            lambda runs: isinstance(runs, list) and all(_is_symbols(run) and "".join(run) in id_map for run in runs),
            [],
        )
        renamed = fields.get(
            "phoneme_map",
            "a table from single symbols to lists of symbols",
            lambda table: _is_table(table, _is_symbols) and all(len(symbol) == 1 for symbol in table),
            {},
        )
        speakers = max(1, fields.get("num_speakers", "a whole number", lambda count: _is_id(count, math.inf), 1))
        voice = fields.get("espeak.voice", "a name", _is_name, None if phoneme_type == "espeak" else "")
        return cls(
            sample_rate=fields.get("audio.sample_rate", "a rate in hertz", lambda n: _is_id(n, 384_001) and n >= 4000),
            hop_length=fields.get("hop_length", "a positive whole number", _is_count, 256),
            espeak_voice=voice,
            language=fields.get("language.code", "a name", _is_name, voice),
            phoneme_type=phoneme_type,
            phoneme_id_map={symbol: tuple(ids) for symbol, ids in id_map.items()},
            phoneme_map={symbol: "".join(new) for symbol, new in renamed.items()},
            vowel_clusters=tuple(sorted(filter(None, map("".join, clusters)), key=len, reverse=True)),
            num_speakers=speakers,
            speakers=fields.get(
                "speaker_id_map",
                "a table from names to ids below num_speakers",
                lambda table: _is_table(table, lambda speaker: _is_id(speaker, speakers)),
                {},
            ),
            default_speaker=fields.get("default_speaker_id", "below num_speakers", lambda n: _is_id(n, speakers), 0),
            noise_scale=float(fields.get("inference.noise_scale", "a number from 0", _is_scale, 0.667)),
            length_scale=float(fields.get("inference.length_scale", "above 0", lambda n: _is_scale(n) and n > 0, 1)),
            noise_w=float(fields.get("inference.noise_w", "a number from 0", _is_scale, 0.8)),
        )

    def frontend(self, lexicon: UserLexicon | None = None) -> PiperFrontend:
        region = self.language.lower().replace("-", "_")
        return PiperFrontend(
            self.espeak_voice or self.language,
            self.phoneme_id_map.keys() - {PAD, START, END},
            lexicon,
            british=not region.startswith("en_us") if region.startswith("en_") else None,
            phoneme_map=self.phoneme_map,
            letters=self.phoneme_type == "text",
        )

    def encode(self, phonemes: str) -> tuple[list[int], list[int]]:
        """The model's ids, and for each the index in `phonemes` of its symbol.

        A pad belongs to the symbol before it. The start, its pad and the end have the index -1.
        """
        table = self.phoneme_id_map
        ids = [*table[START], *table[PAD]]
        owners = [-1] * len(ids)
        index = 0
        while index < len(phonemes):
            symbol = next((run for run in self.vowel_clusters if phonemes.startswith(run, index)), phonemes[index])
            if symbol not in table:
                raise InputError(
                    f"The voice has no symbol {symbol!r} (U+{ord(symbol):04X}). "
                    "Write the phonemes in espeak-ng's IPA, as `corevoice phonemes` prints them."
                )
            ids += table[symbol] + table[PAD]
            owners += [index] * (len(ids) - len(owners))
            index += len(symbol)
        return [*ids, *table[END]], owners + [-1] * len(table[END])


class _Fields:
    """The file's values, each checked as it is taken."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_limited(path, _LARGEST_FILE, "a Piper voice's .onnx.json")
        try:
            self.root = json.loads(data, parse_float=_number)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not JSON ({error}). {_CURE}") from error

    def get(self, name: str, wanted: str, is_valid: Callable[[Any], bool], default: object = None) -> Any:
        value = self.root
        for key in name.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if default is not None and value in (None, "", [], {}):
            return default
        if value is None:
            raise InputError(f"{self.path} has no {name}. {_CURE}")
        if not is_valid(value):
            raise InputError(f"In {self.path}, {name} must be {wanted}. {_CURE}")
        return value


def _number(written: str) -> float:
    """Some tools save the whole number 256 as 256.0."""
    value = float(written)
    return int(value) if value.is_integer() else value


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_id(value: Any, limit: float) -> bool:
    return type(value) is int and 0 <= value < limit


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_scale(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1000


def _is_ids(value: Any, limit: float) -> bool:
    return isinstance(value, list) and bool(value) and all(_is_id(entry, limit) for entry in value)


def _is_symbols(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _is_table(value: Any, is_entry: Callable[[Any], bool]) -> bool:
    return isinstance(value, dict) and all(map(is_entry, value.values()))
