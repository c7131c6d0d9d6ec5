"""The library's refusals, as the studio words them."""

import ast
import re
from pathlib import Path

import pytest

import corevoice
from corevoice.server.studio.wording import for_a_page


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("The text is long. Send it in parts, or raise --max-text.", "The text is long. Send it in parts."),
        ("It needs 2 GB. Raise --memory, or choose a smaller one.", "It needs 2 GB. Choose a smaller one."),
        (
            "Unknown voice 'hart'. Did you mean 'af_heart'? `corevoice voices` lists them.",
            "Unknown voice 'hart'. Did you mean 'af_heart'? The Speak page lists the voices.",
        ),
        ("No voice matches '--help'. Leave out --seconds.", "No voice matches '--help'."),
    ],
)
def test_cures_that_need_a_terminal_are_replaced_or_left_out(message, expected):
    assert for_a_page(message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "my --notes.txt is empty. Give some text to speak.",
        "Cannot read the pause. It is in the sentence 'Well. He said --no. Then' of \"Tom's --day\".",
        "'" * 100_000,
    ],
    ids=["name", "quotation", "long"],
)
def test_the_words_of_the_user_are_kept(message):
    assert for_a_page(message) == message


def written(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(map(written, node.values))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "it"


def test_no_refusal_of_the_library_keeps_a_flag_in_its_cure():
    messages = []
    for package in ("tts", "asr", "models", "store", "io", "server"):
        for path in (Path(corevoice.__file__).parent / package).rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            if re.search(r" --[a-z]|`corevoice ", source):
                for node in ast.walk(ast.parse(source)):
                    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and node.exc.args:
                        messages.append(written(node.exc.args[0]))
    assert sum("--" in message for message in messages) > 20
    cures = [for_a_page(message).partition(". ")[2] for message in messages]
    assert [cure for cure in cures if re.search(r"--(?!allow-)[a-z]|`corevoice |COREVOICE_", cure)] == []
