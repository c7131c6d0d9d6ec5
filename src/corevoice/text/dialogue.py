"""Finds direct speech in a paragraph, by its quotation marks or by the dashes that Romance and Slavic books use."""

import re
from collections.abc import Iterator

# Each opening mark, and what closes it. A single mark is an apostrophe unless punctuation stands beside it.
_SINGLE_CLOSER = r"(?<=[.,!?;:…—–-])['’](?!\w)|(?<=\w)['’](?=[.,!?;:—])"
_CLOSERS = {
    '"': r'["”]',
    "“": r'[”"]',
    "„": r"[“”]",
    "«": "»",
    "»": "[«»]",
    "”": "”",
    "「": "」",
    "『": "』",
    "‘": _SINGLE_CLOSER,
    "'": _SINGLE_CLOSER,
}
_OPENER = re.compile(r"""[“„«「『]|(?<![\w=.,!?)\]])["”»‘'](?=\S)""")
_AFTER_CLOSER = re.compile(r"[.,!?;:…—)\]*_]*\s*")
_INTRODUCED = re.compile(
    r"(?:^|[.,:;!?…—。：，、！？」]|--|\b(?:said|says|say|asked|asks|cried|replied|answered|shouted|whispered))[\s*_(]*$"
)
_ENDS_A_CLAUSE = re.compile(r"[.,!?;:…—。，！？-][\s*_'’”]*$")
_ELIDED = re.compile(r"T(?:is|was|were|will|would)\b|[a-z\d]")  # 'Twas, 'em, '90s
_OPENING_DASH = re.compile(r"\s*(?:[—―]|--(?!-))")
_NARRATORS_DASH = re.compile(r"(?<=\s)(?:[—―]|--)|(?:[—―]|--)[.,;:]?(?:\s+|$)")


def speech_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """The start and end of each, with its marks and the space after it."""
    dash = _OPENING_DASH.match(paragraph)
    if dash and _ENDS_A_CLAUSE.search(paragraph[-8:]):  # "—Shakespeare" under a motto has no stop
        return _dashed(paragraph, dash.end())
    return _quoted(paragraph)


def _dashed(paragraph: str, position: int) -> Iterator[tuple[int, int]]:
    """In "—Ven —dijo ella—. Es tarde." the further dashes enclose the narrator's words."""
    start: int | None = 0
    for dash in _NARRATORS_DASH.finditer(paragraph, position):
        if start is None:
            start = dash.end() if dash[0][-1].isspace() else dash.start()
        else:
            yield start, dash.start()
            start = None
    if start is not None:
        yield start, len(paragraph)


def _quoted(paragraph: str) -> Iterator[tuple[int, int]]:
    """Speech that goes on in the next paragraph has no closing mark."""
    unclosed: set[str] = set()  # marks, so that no search runs to the end twice
    opener = _OPENER.search(paragraph)
    while opener:
        start = opener.start()
        closer = None if opener[0] in unclosed else re.compile(_CLOSERS[opener[0]]).search(paragraph, opener.end())
        before = paragraph[max(0, start - 20) : start]
        if closer is None:
            unclosed.add(opener[0])
            is_elision = opener[0] in "'‘" and _ELIDED.match(paragraph, opener.end())
            if _INTRODUCED.search(before) and not is_elision:
                yield start, len(paragraph)
                return
            opener = _OPENER.search(paragraph, opener.end())
            continue
        after = _AFTER_CLOSER.match(paragraph, closer.end())
        assert after
        inside = paragraph[opener.end() : closer.start()]
        if _is_speech(before, inside, after[0].strip(), after.end() == len(paragraph)):
            yield start, after.end()
        opener = _OPENER.search(paragraph, closer.end())


def _is_speech(before: str, inside: str, after: str, is_last: bool) -> bool:
    """Rather than a title, or a word that is only mentioned."""
    is_punctuated = bool(_ENDS_A_CLAUSE.search(inside[-8:]))
    is_sentence = inside.lstrip(" *_¿¡")[:1].isupper() and len(inside.split()) >= 3
    if _INTRODUCED.search(before):
        is_unspaced = inside[:1] >= "\u3040"  # Japanese has no stop before the closing mark
        return is_punctuated or is_last or is_unspaced or (bool(after) and (is_sentence or after[0] == ","))
    is_title = all(word[0].isupper() or len(word) < 4 for word in inside.split())
    return is_sentence and is_punctuated and not is_title
