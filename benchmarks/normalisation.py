"""The front end on NVIDIA NeMo's text normalisation cases: prints each case that it reads otherwise than NeMo does.

git clone https://github.com/NVIDIA/NeMo-text-processing
python benchmarks/normalisation.py NeMo-text-processing en [--half tuning|held-out] [--model kokoro|piper]

A case agrees if its words or its phonemes are those of one of NeMo's readings. Most of the rest differ only in style
("one hundred and five"), so the printed cases have to be read to count the wrong ones.
"""

import argparse
import hashlib
import json
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from corevoice.errors import InputError
from corevoice.models.kokoro.frontend import KokoroFrontend
from corevoice.models.kokoro.languages import kokoro_language
from corevoice.models.piper.frontend import PiperFrontend
from corevoice.text.sentences import sentences
from corevoice.text.words import phoneme_text, spoken_text

# Piper's voices share one table of symbols, so none has to be downloaded.
PIPER_CONFIG = Path(__file__).resolve().parent.parent / "tests/text/data/en_US-ljspeech-medium.onnx.json"
ESPEAK_VOICES = {"en": "en-us", "fr": "fr-fr", "pt": "pt-br", "zh": "cmn"}
SPOKEN_FORM_FIRST = ("de", "ru")  # their files have the columns the other way round
SEED = "corevoice"


class Case(NamedTuple):
    kind: str
    written: str
    readings: list[str]


def read_cases(folder, language):
    cases = []
    for path in sorted(folder.glob("test_cases_*.txt")):
        kind, lines = path.stem.removeprefix("test_cases_"), path.read_text("utf-8").splitlines()
        if "with_audio" in kind:
            cases += cases_in_blocks(kind, lines)
        else:
            cases += cases_in_lines(kind, lines, language in SPOKEN_FORM_FIRST)
    return [case for case in cases if case.written.strip() and case.readings]


def cases_in_lines(kind, lines, spoken_first):
    """Each line is "written~reading~another reading"."""
    for line in lines:
        columns = line.split("~")
        if spoken_first:
            columns.reverse()
        yield Case(kind, columns[0], columns[1:])


def cases_in_blocks(kind, lines):
    """A line "~written" is followed by a line for each reading."""
    cases = []
    for line in lines:
        if line.startswith("~"):
            cases.append(Case(kind, line.replace("~", ""), []))
        elif cases and line.strip():
            cases[-1].readings.append(line.strip())
    return cases


def half_of(case):
    digest = hashlib.sha256(f"{SEED} {case.written}".encode()).digest()
    return "held-out" if digest[0] % 2 else "tuning"


def load_frontend(model, language):
    if model == "kokoro":
        return KokoroFrontend(language)
    symbols = json.loads(PIPER_CONFIG.read_text("utf-8"))["phoneme_id_map"]
    return PiperFrontend(ESPEAK_VOICES.get(language, language), symbols)


def default_model(language):
    try:
        kokoro_language(language)
    except InputError:
        return "piper"
    return "kokoro"


def read_aloud(frontend, text):
    """The spoken form and the phonemes, as `corevoice phonemes` prints them."""
    words = []
    try:
        for sentence in sentences([text]):
            words += frontend.words(sentence.text)
    except InputError as error:
        return f"refused: {error}", ""
    return spoken_text(words), phoneme_text(words)


def bare(text):
    """Without case, stress, punctuation or spaces."""
    kept = [sign for sign in unicodedata.normalize("NFC", text.lower()) if unicodedata.category(sign)[0] in "LMNS"]
    return re.sub("[ˈˌ]", "", "".join(kept))


def agrees(frontend, spoken, phonemes, reading):
    if bare(spoken) == bare(reading):
        return True
    # Where NeMo leaves digits or signs as they are, equal phonemes would only compare our reading with itself.
    is_in_words = not re.search(r"[\d$€£¥₹%#&*+/<=>@^_]", reading)
    return is_in_words and bool(phonemes) and bare(phonemes) == bare(read_aloud(frontend, reading)[1])


def report(frontend, cases):
    differing = 0
    for case in cases:
        spoken, phonemes = read_aloud(frontend, case.written)
        if any(agrees(frontend, spoken, phonemes, reading) for reading in case.readings):
            continue
        differing += 1
        if re.search(r"\d", spoken):  # espeak-ng reads these digits, and only the phonemes show how
            spoken += f"  /{phonemes}/"
        print(f"{case.kind}: {case.written}\n    ours: {spoken}\n    NeMo: {' | '.join(case.readings[:3])}")
    print(f"\n{differing} of {len(cases)} cases differ.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="a clone of NVIDIA/NeMo-text-processing")
    parser.add_argument("language", help="as NeMo's folders are named: en, es, de and so on")
    parser.add_argument("--half", choices=("tuning", "held-out"), help="only these cases, chosen by a seeded hash")
    parser.add_argument("--model", choices=("kokoro", "piper"), help="by default Kokoro, if it has the language")
    arguments = parser.parse_args()
    folder = arguments.checkout / "tests/nemo_text_processing" / arguments.language / "data_text_normalization"
    if not folder.is_dir():
        parser.error(f"There is no folder {folder}. Give a clone of NeMo-text-processing and one of its languages.")
    chosen = [case for case in read_cases(folder, arguments.language) if arguments.half in (None, half_of(case))]
    report(load_frontend(arguments.model or default_model(arguments.language), arguments.language), chosen)
