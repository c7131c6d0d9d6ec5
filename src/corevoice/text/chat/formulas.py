"""Finds LaTeX in text, and tells its dollar signs from those of money."""

import re

from corevoice.text.chat import code
from corevoice.text.chat.latex import FUNCTIONS, parse
from corevoice.text.chat.maths import is_known, spoken_parts
from corevoice.text.chat.source import NOT_SPACE, Edit, Passage, Source
from corevoice.text.words import word_set

_LONGEST_INLINE = 600  # characters
_LONGEST_DISPLAYED = 6000
_DEEPEST = 12  # braces within braces
_EVENT = re.compile(r"[\\${}\n.!?。！？]")
_NOT_OF_A_NAME = re.compile(r"[^A-Za-z*]")
_NOT_LETTER = re.compile("[^A-Za-z]")
_BRACE = re.compile("[{}\n]")
_ENVIRONMENTS = word_set(
    """equation align aligned alignat gather gathered multline split eqnarray displaymath math cases array matrix
    pmatrix bmatrix Bmatrix vmatrix Vmatrix"""
)
_LATEX = re.compile(r"\\[A-Za-z%$]|\^|_\{|\b[A-Za-z]_\w\b")
_COMMAND = re.compile(r"\\[A-Za-z]+\*?(?: ?\{[^{}]*\})?|[_^]\{[^{}]*\}")
_WORD = re.compile(r"(?<![^\s(])[^\W\d_]{2,}(?![^\s,.;:)])|[^\W\d_a-zA-Zα-ωΑ-Ω]{2}")
_SHORT_WORDS = word_set("to or and of in on at is for vs per et ou und bis de")


def formula_at(source: Source, index: int, language: str) -> Passage | None:
    """`index` is that of a dollar sign or a backslash."""
    if source.at(index) == "$":
        return _between_dollars(source, index, language)
    following = source.at(index + 1)
    if following in ("(", "["):
        is_displayed = following == "["
        end = _closing(source, index, index + 2, "\\]" if is_displayed else "\\)")
        if end is None:
            return None
        latex = source.between(index + 2, end)
        # Markdown escapes brackets in the same way: "\[sic\]", "\[1\]".
        is_escape = is_displayed and not _starts_line(source, index) and latex.replace(" ", "x").isalnum()
        if is_escape or (not _LATEX.search(latex) and "=" not in latex and len(_words(latex)) > 1):
            return None
        return _spoken(source, index, index + 2, end, end + 2, language, is_displayed)
    if source.has("\\begin{", index):
        name = source.between(index + 7, source.find(_NOT_OF_A_NAME, index + 7, 20))
        inside = index + len(f"\\begin{{{name}}}")
        closer = f"\\end{{{name}}}"
        end = None
        if name.rstrip("*") in _ENVIRONMENTS and source.at(inside - 1) == "}":
            end = _closing(source, index, inside, closer.lower())
        if end is None:
            return None
        return _spoken(source, index, index, end + len(closer), end + len(closer), language, is_displayed=True)
    return _bare_command(source, index, language)


def fenced_formula(source: Source, fence: code.Fence, language: str) -> Passage | None:
    """GitHub's form of displayed mathematics."""
    lines, end = code.block_lines(source, fence, _LONGEST_DISPLAYED)
    if not lines or end - fence.start > _LONGEST_DISPLAYED:
        return None
    return _spoken(source, fence.start, lines[0][0], lines[-1][1], end, language, is_displayed=True)._replace(
        kind="code"
    )


def _between_dollars(source: Source, index: int, language: str) -> Passage | None:
    before = source.before(index, 2)
    if re.search(r"[A-Za-z0-9$]\Z", before) and source.at(index + 1) != "$" and source.at(index + 1) not in "\\_^":
        return None  # "US$", "5$"
    marks = "$$" if source.at(index + 1) == "$" else "$"
    inside = index + len(marks)
    end = _closing(source, index, inside, marks)
    if end is None:
        return Passage(index, inside)
    latex = source.between(inside, end)
    if marks == "$$":
        is_maths = latex.strip("$ \n") and (_LATEX.search(latex) or "=" in latex or not _words(latex))
    else:
        follows_amount = bool(re.fullmatch(r"\d\s", before)) and latex[:1].isspace()
        opens_variable = source.at(end + 1) == "{" or re.match("[A-Za-z_]{3}", source.word_at(end + 1))  # a shell's
        is_maths = not follows_amount and not opens_variable and _is_maths(latex, source.at(end + 1))
    if not is_maths:
        return Passage(index, inside)
    return _spoken(source, index, inside, end, end + len(marks), language, is_displayed=marks == "$$")


def _is_maths(latex: str, following: str) -> bool:
    """Of what stands between two single dollar signs."""
    words = _words(latex)
    text = latex.strip()
    is_tight = text == latex
    if not text or '"' in _COMMAND.sub("", text):
        return False
    if _LATEX.search(latex):
        return is_tight or len(words) < 2 or not text[0].isdigit()
    if following.isdigit() or (len(text) > 1 and text[-1] in "-–+/=:(,.*~" and following.isalnum()):
        return False  # "$5-$10", "$HOME/$USER"
    if not is_tight and not (latex[0].isspace() and latex[-1].isspace()) and not text.endswith("="):
        return False
    if not is_tight and text[0].isdigit() and text[-1] in "-–+/=(,":
        return False  # "$ 5 + $ 10"
    if re.search("[=<>]", text) or (is_tight and len(text.split()) == 1 and text.isascii()):
        return len(words) < 4 and not (text[0].isdigit() and _SHORT_WORDS.intersection(words))
    if text[0].isdigit():
        return not words
    return all(len(word) <= 3 and word.isascii() and word not in _SHORT_WORDS for word in words)


def _words(latex: str) -> list[str]:
    """Those that stand apart as in prose, outside any command."""
    return [word for word in _WORD.findall(_COMMAND.sub("0", latex)) if word not in FUNCTIONS]


def _starts_line(source: Source, index: int) -> bool:
    return not source.line_before(index).strip(" \t>*-")


def _closing(source: Source, start: int, index: int, closer: str) -> int | None:
    """Where `closer` stands. A lone dollar sign is given up where its sentence ends, so a price delays nothing."""
    is_dollar = closer == "$"
    is_inline = is_dollar or closer == "\\)"
    spans_paragraphs = not is_inline and (closer != "$$" or _starts_line(source, start) or source.is_blank_from(index))
    limit = index + (_LONGEST_INLINE if is_inline else _LONGEST_DISPLAYED)
    opener = source.between(start, index).lower()
    depth = 0
    while index < limit and depth < _DEEPEST:
        index = source.find(_EVENT, index, limit - index)
        event = source.at(index)
        if source.has(closer, index) and (depth <= 0 or not is_dollar):
            return index
        if not is_dollar and source.has(opener, index):
            break
        if not event or (event == "\n" and (is_dollar or (not spans_paragraphs and source.is_blank_from(index + 1)))):
            break
        is_prose_possible = closer[0] == "$" and not spans_paragraphs and depth <= 0
        if is_prose_possible and event in ".!?。！？" and _ends_sentence(source, index):
            break
        if event in "{}":
            depth += 1 if event == "{" else -1
        index += 2 if event == "\\" else 1
    return None


def _ends_sentence(source: Source, stop: int) -> bool:
    if not source.at(stop).isascii():
        return True
    index = stop + 1
    while index < stop + 4 and source.at(index) in tuple("\"'”’*_)"):
        index += 1
    if source.at(index) != " ":
        return False
    following = source.at(source.find(NOT_SPACE, index, 8))
    return following.isupper() if source.at(stop) == "!" else following not in ("$", "\\")


def _bare_command(source: Source, index: int, language: str) -> Passage | None:
    """Models also write "\\boxed{42}" or "3 \\times 4" with nothing around it."""
    before = source.before(index)
    end = source.find(_NOT_LETTER, index + 1, 20)
    is_path = before in ("\\", ":", ".") or (before.isascii() and before.isalpha()) or source.at(end) == "\\"
    if is_path or not is_known(source.between(index + 1, end)):
        return None
    depth = 0
    while source.at(end) == "{" or depth:
        end = source.find(_BRACE, end, _LONGEST_INLINE)
        if source.at(end) not in ("{", "}") or end - index > _LONGEST_INLINE or depth > _DEEPEST:
            return None
        depth += 1 if source.at(end) == "{" else -1
        end += 1
    return _spoken(source, index, index, end, end, language, is_displayed=False)


def _spoken(source: Source, start: int, first: int, last: int, end: int, language: str, is_displayed: bool) -> Passage:
    """The LaTeX lies from `first` to `last`, and its delimiters reach `start` and `end`."""
    latex = source.between(first, last)
    line = source.line_before(start)
    if line.lstrip().startswith(">"):
        latex = re.sub(r"\n[ >]+", lambda margin: " " * len(margin[0]), latex)
    stands_apart = is_displayed and not line.strip(" \t>")
    gap = "\n\n" if stands_apart else " " * line[-1:].isalnum()
    starts_sentence = not line.strip() or line.rstrip(" *_").endswith((".", "!", "?"))
    edits: list[Edit] = []
    done = start
    for part in spoken_parts(parse(latex), language):
        spoken = part.spoken
        if starts_sentence and not edits and spoken[0].isascii():
            spoken = spoken[0].upper() + spoken[1:]
        edits.append(Edit(done, first + part.start, "" if spoken[0] in ",.;:" else gap))
        edits.append(Edit(first + part.start, first + part.end, spoken))
        done = first + part.end
        gap = " "
    following = source.at(end)
    closing = " " if following.isalnum() and following.isascii() and source.word_at(end) not in ("th", "s") else ""
    if is_displayed and source.is_blank_from(end):
        closing = "\n\n"
    return Passage(start, end, [*edits, Edit(done, end, closing)], "maths")
