"""Code. A few lines of it are read with their signs; a longer block is announced, and skipped."""

import math
import re
from typing import NamedTuple

from corevoice.text.chat.phrases import phrase
from corevoice.text.chat.source import LINE_END, Edit, Passage, Source
from corevoice.text.words import word_set

MOST_LINES = 3  # of a block that is read
MOST_CHARACTERS = 200

_LONGEST_INLINE = 300  # characters
_SAMPLED_LINES = 6  # tell code from prose, where no language is named
_NOT_BACKTICK = re.compile("[^`]")
_BACKTICK_OR_LINE_END = re.compile("[`\n]")
_BEFORE_A_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,3}[.)]) +)?")
_FENCE = re.compile(r"(`{3,}+(?=[^`]*\Z)|~{3,}+(?=[^~]*\Z))[ {.]*([\w+#-]*)(.*)")
_PROSE = word_set("text txt plain plaintext markdown md email quote poem none")
_LOOKS_LIKE_CODE = re.compile(
    r"[{}=\\\u2500-\u257f]|\w\(|\w_\w|</?\w+>|\);|^(?:def|class|import|return|const|#include|SELECT|FROM|WHERE|\$|//) "
)
_LANGUAGES = {
    "js": "JavaScript", "jsx": "JavaScript", "javascript": "JavaScript", "ts": "TypeScript", "tsx": "TypeScript",
    "typescript": "TypeScript", "py": "Python", "sh": "shell", "zsh": "shell", "console": "shell", "rb": "Ruby",
    "rs": "Rust", "cpp": "C plus plus", "c++": "C plus plus", "cs": "C sharp", "csharp": "C sharp", "c#": "C sharp",
    "yml": "YAML", "yaml": "YAML", "json": "JSON", "toml": "TOML", "html": "HTML", "xml": "XML", "css": "CSS",
    "sql": "SQL", "php": "PHP", "powershell": "PowerShell",
}  # fmt: skip
# Signs that prose has no word for, or would take for markup.
_SIGNS = re.compile(
    r"(?<![\w)\]-])--?(?=[A-Za-z])|\$(?!\d)|(?<=[A-Za-z)\]])\.(?=[A-Za-z_])|(?<![^ /])\.(?=[A-Za-z])"
    r"|\|\|?|\*++|\\|~(?!\d)|\+\+|[!=]==|::|(?<![\w&])#|\(\)"
)
_NAMES = {
    "-": "dash", "$": "dollar", ".": "dot", "|": "pipe", "||": "or", "*": "star", "\\": "backslash", "~": "tilde",
    "#": "hash", "++": "plus plus", "===": "equals", "!==": "is not equal to", "::": "", "()": "",
}  # fmt: skip
_LONE_NAMES = _NAMES | {
    "_": "underscore", "`": "backtick", "/": "slash", ",": "comma", ":": "colon", ";": "semicolon", "^": "caret",
    "!": "exclamation mark", "?": "question mark", '"': "double quote", "'": "single quote", "&": "ampersand",
    "(": "open parenthesis", ")": "close parenthesis", "[": "open bracket", "]": "close bracket", "{": "open brace",
    "}": "close brace", "<": "less than", ">": "greater than", "=": "equals", "+": "plus", "%": "percent", "@": "at",
    "()": "parentheses", "[]": "square brackets", "{}": "braces", "::": "double colon", "||": "double pipe",
    "!=": "not equal", "->": "arrow", "=>": "arrow",
}  # fmt: skip
_PRODUCT = re.compile(r"[\w)] \* [\w(]")
_FILE_OR_HOST = re.compile(r"\W*[\w./:~-]+\.(?:com|org|net|io|py|js|ts|md|txt|json|html|csv|pdf|ya?ml)\b\S*")


class Fence(NamedTuple):
    start: int  # of its marks
    end: int  # of its line
    marks: str
    language: str


def fence_at(source: Source, index: int) -> Fence | None:
    """The line that opens or closes a block, if its marks start at `index`."""
    if not source.has(source.at(index) * 3, index) or not _BEFORE_A_FENCE.fullmatch(source.line_before(index)):
        return None
    end = source.find(LINE_END, index)
    fence = _FENCE.match(source.between(index, end).rstrip())
    if fence is None or len(fence[3].split()) > 3:
        return None
    return Fence(index, end, fence[1], fence[2].lower())


def holds_prose(source: Source, fence: Fence) -> bool:
    """Models also put a letter or a poem between fences, and a story may part its scenes with tildes."""
    if fence.language and fence.language not in _PROSE:
        return False
    lines, _ = block_lines(source, fence, _SAMPLED_LINES)
    texts = [source.between(start, end) for start, end in lines]
    code = [text for text in texts if _LOOKS_LIKE_CODE.search(text) or sum(map(str.isalnum, text)) < len(text) / 2]
    return 2 * len(code) < len(texts) or not texts


def block_lines(source: Source, fence: Fence, most: float) -> tuple[list[tuple[int, int]], int]:
    """The spans of the block's first lines, without their margins, and the end of the last line that was read."""
    lines: list[tuple[int, int]] = []
    end = fence.end
    is_quoted = ">" in source.line_before(fence.start)
    while source.at(end) and len(lines) < most:
        start, end = end + 1, source.find(LINE_END, end + 1, math.inf)
        line = source.between(start, end).lstrip(" \t>" if is_quoted else " \t")
        text = line.rstrip()
        if text.startswith(fence.marks) and not text.strip(fence.marks[0]):
            break
        if text:
            lines.append((end - len(line), end - len(line) + len(text)))
    return lines, end


def code_block(source: Source, fence: Fence, language: str) -> Passage:
    lines, end = block_lines(source, fence, math.inf)
    if len(lines) > MOST_LINES or sum(last - first for first, last in lines) > MOST_CHARACTERS:
        name = _LANGUAGES.get(fence.language, "" if fence.language in _PROSE else fence.language.title())
        said = " ".join(phrase("code", language).format(name).split())
        edits = [Edit(fence.start, fence.end, f"\n\n{said}"), Edit(fence.end, end, "\n\n")]
        return Passage(fence.start, end, edits, "code", f"Left out: a block of code, of {len(lines)} lines.")
    edits = []
    done = fence.start
    for first, last in lines:
        prompt = 2 if source.between(first, last).startswith(("$ ", "# ")) else 0
        edits.append(Edit(done, first + prompt, "\n\n"))
        edits += _with_signs_named(source, first + prompt, last, language)
        done = last
    return Passage(fence.start, end, [*edits, Edit(done, end, "\n\n")], "code")


def inline_code(source: Source, index: int, language: str) -> Passage:
    """Backticks that nothing closes are kept, as the apostrophe of "don`t" is."""
    inside = source.find(_NOT_BACKTICK, index, 8)
    unclosed = Passage(index, inside)
    before = source.before(index)
    if before.isascii() and before.isalpha():
        return unclosed
    end = inside
    while end - inside < _LONGEST_INLINE:
        closer = source.find(_BACKTICK_OR_LINE_END, end, _LONGEST_INLINE)
        if source.at(closer) != "`":
            break
        end = source.find(_NOT_BACKTICK, closer, 8)
        if end - closer == inside - index:
            edits = _with_signs_named(source, inside, closer, language)
            return Passage(index, end, [Edit(index, inside, ""), *edits, Edit(closer, end, "")], "code")
    return unclosed


def _with_signs_named(source: Source, start: int, end: int, language: str) -> list[Edit]:
    """The signs have names in English alone. Quotation marks go, so that no dialogue voice takes a string."""
    code = source.between(start, end)
    signs = code.strip()
    if language == "en" and 0 < len(signs) <= 3 and all(sign in _LONE_NAMES for sign in signs):
        return [Edit(start, end, _LONE_NAMES.get(signs) or " ".join(_LONE_NAMES[sign] for sign in signs))]

    def named(sign: re.Match[str]) -> str:
        name = _NAMES[sign[0]] if sign[0] in _NAMES else " ".join(_NAMES[each] for each in sign[0][:3])
        return f" {name} "

    edits = []
    for word in re.finditer(r"\S+", code):
        spoken = word[0]
        is_product = spoken == "*" and _PRODUCT.match(code, max(word.start() - 2, 0))
        if language == "en" and is_product and not code.upper().startswith("SELECT"):
            spoken = "times"
        elif language == "en" and ("*" in spoken or "$" in spoken or not _FILE_OR_HOST.fullmatch(spoken)):
            spoken = _SIGNS.sub(named, spoken)
            spoken = spoken.replace(" /", " slash ").replace("/ ", " slash ")
        spoken = re.sub(r"</?([A-Za-z][\w-]*)(?:/?>|\Z)|[\"`]", r" \1 ", spoken)
        spoken = " ".join(spoken.replace("](", "] (").split())
        if spoken != word[0]:
            edits.append(Edit(start + word.start(), start + word.end(), spoken))
    return edits
