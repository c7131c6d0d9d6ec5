"""The labelled sentences in tests/text/data. The tests read them, and tools/train_homographs.py trains on some."""

from pathlib import Path
from typing import NamedTuple

from corevoice.text.g2p.english.stress import VOWELS

DATA = Path(__file__).parent / "text/data"
PATTERNS = {
    "1": f"^[^{VOWELS}ᵊ]*ˈ",
    "2": f"[{VOWELS}ᵊ].*ˈ",
    "s": "s(ᵻz|t)?$",
    "z": "(?<!ᵻ)z(ᵻz|d)?$",
    "ate": "Ats?$",
    "it": "[əɪᵻ]ts?$",
    "ent": "ɛnt$",
    "unt": "[əᵊ]nt$",
}


class Labelled(NamedTuple):
    text: str
    offset: int  # of the word
    pattern: str  # which its American phonemes must hold


def labelled_sentences(name):
    for line in (DATA / name).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            wanted, marked = line.split(" ", 1)
            yield Labelled(marked.replace("*", ""), marked.index("*"), PATTERNS.get(wanted, wanted))
