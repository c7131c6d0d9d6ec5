"""The library's refusals name their cure for someone at a terminal. This rewords them for someone at a page."""

import re
from dataclasses import replace

from corevoice.server.errors import Refusal, refusal_of

_QUOTED = re.compile(r"""(?<!\w)(?:'[^']{0,200}'|"[^"]{0,200}")""")  # the user's own words, which may look like flags
_FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z]|`corevoice |COREVOICE_|GET /|another (?:path|disk)")
_FOR_THE_OPERATOR = re.compile(r"Start (?:it|the server) with --allow-")  # no page can cure what is forbidden
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) ")
_BETWEEN_CURES = re.compile(r", or |, (?=set )")

# A sentence that holds the first is replaced by the second. Any other just loses the cures that need a terminal.
_CURES = [
    ("accept a changed file", "Try again, or remove the model under Models and download it anew."),
    ("holds the model with", "Check the server's connection to the internet, and try again."),
    ("COREVOICE_HUB", "Check the server's connection to the internet, and try again."),
    ("--voices-dir", "Check the server's connection to the internet, and try again."),
    ("checks its weights", "Remove the model under Models, and download it again."),
    ("`corevoice doctor`", "Remove the model under Models, and download it again."),
    ("`corevoice models pull", "Download it under Models."),
    ("`corevoice voices save`", "Make a voice under Clone."),
    ("`corevoice voices", "The Speak page lists the voices."),
    ("GET /v1/audio/voices", "The Speak page lists the voices."),
    ("GET /v1/models", "The Models page lists the models."),
    ("`corevoice phonemes`", "Write the phonemes in espeak-ng's IPA."),
    ("--reference and", "Make a voice from one under Clone."),
    ("Leave out --voice", "Leave Voices empty."),
    ("COREVOICE_HOME", "Make room on the server's disk."),
    ("another disk", "Make room on the server's disk."),
    ("another path", "The server must be allowed to write to its store."),
    ("--precision", "Make room on the server, or choose a smaller model."),
]


def for_a_page(message: str) -> str:
    """The first sentence is the cause, and is kept."""
    hidden = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), message)
    starts = [0, *(gap.end() for gap in _BETWEEN_SENTENCES.finditer(hidden))]
    sentences = []
    for start, end in zip(starts, [*starts[1:], len(message)], strict=True):
        sentence = message[start:end].strip()
        if start and _FOR_A_TERMINAL.search(hidden[start:end]) and not _FOR_THE_OPERATOR.match(sentence):
            sentence = _cure(sentence)
        if sentence and sentence not in sentences:
            sentences.append(sentence)
    return " ".join(sentences)


def _cure(sentence: str) -> str:
    for sign, cure in _CURES:
        if sign in sentence:
            return cure
    cures = [cure for cure in _BETWEEN_CURES.split(sentence.rstrip(".")) if not _FOR_A_TERMINAL.search(cure)]
    joined = ", or ".join(cures)
    return f"{joined[0].upper()}{joined[1:]}." if joined else ""


def reworded(refusal: Refusal) -> Refusal:
    return replace(refusal, message=for_a_page(refusal.message))


def problem_of(error: BaseException) -> str:
    return reworded(refusal_of(error)).message
