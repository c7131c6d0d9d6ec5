"""What tools/fuzz.py starts from, and the faults that mutating bytes seldom reaches."""

import json
import random

import pytest
from parsers import PARSERS

ODD = [None, True, -1, 0, 10**400, 1e308, float("nan"), "", "\ud800", "\0", "9" * 5000, [], [None], [[]], {}, {"a": []}]


@pytest.mark.parametrize("name", PARSERS)
def test_the_seeds_are_sound(name, tmp_path):
    assert all(PARSERS[name].accepts(seed, tmp_path) for seed in PARSERS[name].seeds)


def with_one_odd_value(value, draw):
    if not isinstance(value, dict | list) or not value or draw.random() < 0.15:
        return draw.choice(ODD)
    place, changed = draw.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
    changed[place] = with_one_odd_value(value[place], draw)
    return changed


@pytest.mark.parametrize("name", ["piper", "lexicon", "manifest", "progress", "home"])
def test_json_with_a_value_of_another_kind_is_read_or_refused(name, tmp_path):
    parser, draw, verdicts = PARSERS[name], random.Random(0), set()
    seed = parser.seeds[-1]
    documents = [json.loads(text) for text in (seed.splitlines() if name == "progress" else [seed])]
    for _ in range(400):
        lines = [json.dumps(each) for each in documents]
        place = draw.randrange(len(lines))
        lines[place] = json.dumps(with_one_odd_value(documents[place], draw))
        verdicts.add(parser.accepts("\n".join([*lines, ""]).encode(), tmp_path))
    assert False in verdicts


def test_prepared_weights_with_a_zeroed_footer_count_as_damaged(tmp_path):
    seed = PARSERS["prepared"].seeds[0]
    assert not PARSERS["prepared"].accepts(seed[:-20] + bytes(12) + seed[-8:], tmp_path)
