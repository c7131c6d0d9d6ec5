"""Parses LaTeX's mathematics into a tree. It refuses nothing, since a model's LaTeX is often not quite right."""

import re
from dataclasses import dataclass, field
from typing import Literal

from corevoice.text.words import word_set

FUNCTIONS = word_set(
    """sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth log ln lg exp det dim ker deg arg gcd lcm min
    max sup inf lim limsup liminf argmin argmax Pr Re Im"""
)
ACCENTS = word_set("hat widehat bar overline vec overrightarrow dot ddot tilde widetilde")
WITH_ONE_ARGUMENT = ACCENTS | word_set("sqrt mathbb pmod not abs norm xrightarrow underbrace overbrace")
WITH_TWO_ARGUMENTS = word_set("frac dfrac tfrac cfrac binom dbinom tbinom overset underset stackrel")
TEXTS = word_set("text textbf textit textrm textsf texttt textnormal emph mbox hbox operatorname")
# These change only the look of their argument.
STYLES = word_set(
    "boxed fbox mathrm mathbf mathit mathsf mathtt mathcal mathscr mathfrak boldsymbol bm underline cancel ce mathop"
)

_SILENT = word_set(
    """left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr displaystyle textstyle limits
    scriptstyle nolimits nonumber notag hline rm bf it cal large Large small thinspace enspace , ; : ! > ( ) [ ]"""
) | {"", " ", "\n"}
_SILENT_WITH_ARGUMENT = word_set("label tag color textcolor phantom vphantom hphantom hspace vspace cline")
_ALIASES = {
    "\\lbrace": "\\{", "\\rbrace": "\\}", "\\lbrack": "[", "\\rbrack": "]", "\\vert": "|", "\\lvert": "|",
    "\\rvert": "|", "\\Vert": "\\|", "\\lVert": "\\|", "\\rVert": "\\|", "||": "\\|",
    "\\cr": "\\\\", "\\newline": "\\\\",
}  # fmt: skip
_CLOSERS = {
    "(": (")", "]"), "[": ("]", ")"), "\\{": ("\\}",), "\\langle": ("\\rangle",), "\\lfloor": ("\\rfloor",),
    "\\lceil": ("\\rceil",), "|": ("|",), "\\|": ("\\|",),
}  # fmt: skip
_TOKEN = re.compile(
    r"[\s~]*+(?P<token>\\(?:[A-Za-z]+|.?)"
    r"|(?P<number>(?<![(\[,])[1-9]\d{0,2}(?:(?:,|\{,\}|\\,|,\\!)\d{3}(?!\d))+(?:\.\d+)?|\d+(?:(?:\.|\{,\})\d+)?|\.\d+)"
    r"|(?P<letters>[A-Za-z]+)|\.\.\.|[<>!:]=|\|\|(?=[^|]{1,80}\|\|)|(?<=[^|])\|\|(?![\w\\])|.|)",
    re.DOTALL,
)
_WORD = re.compile(r"(?=.*[aeiou])(?!abcd|.*[^aeiouy]{5})[A-Z]?[a-z]{3,}")
_SHORT_WORDS = word_set("and for the new old net mod out sum if or")
_DEEPEST = 30

Kind = Literal["number", "letter", "sign", "text", "function", "group", "brackets", "command", "scripts", "table"]


@dataclass
class Node:
    """The children are a group's or bracket's items, a command's arguments, a table's rows, or a row's cells.

    Those of "scripts" are the base, the subscript and the superscript. A root's last child is its degree.
    """

    kind: Kind
    text: str  # as written; the name of a command or an environment; both brackets
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)


def parse(latex: str) -> list[Node]:
    return _Parser(latex).sequence(())


class _Parser:
    def __init__(self, latex: str) -> None:
        self._latex = latex
        self._position = 0
        self._depth = 0

    def sequence(self, ends: tuple[str, ...]) -> list[Node]:
        """Up to one of `ends`, which is not taken."""
        nodes = []
        while self._peek() and self._peek() not in ends:
            node = self._with_scripts(self._atom(ends), ends)
            is_plain_group = node.kind == "group" and not any(
                child.text in ("\\over", "\\choose") for child in node.children
            )
            nodes += node.children if is_plain_group else [node]
        return nodes

    def _next(self) -> re.Match[str]:
        """The next token that is not silent."""
        while True:
            match = _TOKEN.match(self._latex, self._position)
            assert match
            name = match["token"][1:] if match["token"].startswith("\\") else None
            if name in _SILENT_WITH_ARGUMENT:
                self._position = match.end()
                self._raw_argument()
            elif name in _SILENT or match["token"] == "$":
                is_blank_bracket = name in ("left", "right") and self._latex.startswith(".", match.end())
                self._position = match.end() + 1 if is_blank_bracket else match.end()
            else:
                return match

    def _peek(self) -> str:
        token = self._next()["token"]
        return _ALIASES.get(token, token)

    def _take(self, *expected: str) -> str:
        """The next token, if it is one of these."""
        token = self._peek()
        if token not in expected:
            return ""
        self._position = self._next().end()
        return token

    def _raw_argument(self) -> str:
        opening = re.compile(r"\*?\s*\{").match(self._latex, self._position)
        if opening is None:
            return ""
        depth = 1
        end = self._position = len(self._latex)
        for brace in re.compile(r"\\.|[{}]").finditer(self._latex, opening.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                end, self._position = brace.span()
                break
        return self._latex[opening.end() : end]

    def _atom(self, ends: tuple[str, ...]) -> Node:
        match = self._next()
        token = self._peek()
        start = match.start("token")
        if token in ("^", "_") and self._depth < _DEEPEST:
            return Node("group", "", start, start)
        self._position = match.end()
        if match["number"]:
            return Node("number", re.sub(r"[{}!]|\\(?=[,!])", "", token), start, self._position)
        if match["letters"]:
            return self._letters(token, start)
        if self._depth >= _DEEPEST:
            return Node("sign", token, start, self._position)
        self._depth += 1
        kind, text, children = self._structure(token, ends)
        self._depth -= 1
        return Node(kind, text, start, self._position, children)

    def _letters(self, letters: str, start: int) -> Node:
        if letters in FUNCTIONS:
            return Node("function", letters, start, self._position)
        if letters in _SHORT_WORDS or _WORD.fullmatch(letters[:40]):
            return Node("text", letters, start, self._position)
        self._position = start + 1
        return Node("letter", letters[0], start, self._position)

    def _structure(self, token: str, ends: tuple[str, ...]) -> tuple[Kind, str, list[Node]]:
        name = token[1:] if token.startswith("\\") else ""
        if token == "{":
            children = self.sequence(("}",))
            self._take("}")
            return "group", "", children
        if token in _CLOSERS and (token not in ("|", "\\|") or self._has_closing_bar(token)):
            outer = tuple(end for end in ends if end in ("}", "&", "\\\\", "\\end"))
            children = self.sequence(_CLOSERS[token] + outer)
            return "brackets", token + self._take(*_CLOSERS[token]), children
        if name in FUNCTIONS:
            return "function", name, []
        if name in TEXTS:
            return "function" if name == "operatorname" else "text", self._raw_argument(), []
        if name == "mathrm" and re.compile(r"\{[A-Za-z/ ~\\,]{2,}\}").match(self._latex, self._position):
            return "text", self._raw_argument(), []
        if name in STYLES:
            return "group", "", self._argument(ends).children
        if name == "begin":
            return self._environment()
        if name == "end":
            self._raw_argument()
            return "group", "", []
        if name in WITH_TWO_ARGUMENTS:
            return "command", name, [self._argument(ends, one_digit=True), self._argument(ends, one_digit=True)]
        if name in WITH_ONE_ARGUMENT:
            degree = [self._atom(ends)] if name == "sqrt" and self._peek() == "[" else []
            return "command", name, [self._argument(ends), *degree]
        if token == "\\\\":  # with the space that it may ask for
            spacing = re.compile(r"\[[\d.]+[a-z]{2}\]").match(self._latex, self._position)
            self._position = spacing.end() if spacing else self._position
        return "sign", token, []

    def _has_closing_bar(self, bar: str) -> bool:
        """False for the bar of "P(A|B)"."""
        depth = 0
        for match in _TOKEN.finditer(self._latex, self._position):
            token = _ALIASES.get(match["token"], match["token"])
            if token in ("|", "\\|") and (not depth or token == bar):
                return not depth and token == bar
            if token in ("(", "{", "[", "\\{"):
                depth += 1
            elif token in (")", "}", "]", "\\}"):
                depth -= 1
            if depth < 0:
                break
        return False

    def _argument(self, ends: tuple[str, ...], one_digit: bool = False) -> Node:
        """Always a group. LaTeX takes one digit of "2^10" too, but whoever wrote that meant both."""
        match = self._next()
        start = match.start("token")
        if not self._peek() or self._peek() in (*ends, "^", "_"):
            return Node("group", "", start, start)
        if one_digit and match["number"] and match["token"][0] != ".":
            self._position = start + 1
            return Node("group", "", start, start + 1, [Node("number", match["token"][0], start, start + 1)])
        nodes = [self._atom(ends)]
        if nodes[0].text == "-" and self._next()["number"]:
            nodes.append(self._atom(ends))
        return nodes[0] if nodes[0].kind == "group" else Node("group", "", start, nodes[-1].end, nodes)

    def _with_scripts(self, base: Node, ends: tuple[str, ...]) -> Node:
        scripts: dict[str, Node] = {}
        end = base.end
        while self._peek() in ("_", "^") and self._peek() not in scripts and self._depth < _DEEPEST:
            mark = self._take("_", "^")
            end = self._position
            scripts[mark] = self._argument(ends)
            end = scripts[mark].end if scripts[mark].children else end
        if not scripts:
            return base
        absent = Node("group", "", end, end)
        return Node("scripts", "", base.start, end, [base, scripts.get("_", absent), scripts.get("^", absent)])

    def _environment(self) -> tuple[Kind, str, list[Node]]:
        name = self._raw_argument().rstrip("*")
        if name in ("array", "alignat", "tabular"):
            self._raw_argument()  # its columns
        is_table = name.endswith(("matrix", "cases", "array")) and name != "eqnarray"
        if not is_table:  # equations, whose rows are read in turn
            nodes = self.sequence(("\\end",))
            self._take("\\end")
            self._raw_argument()
            return "group", "", nodes
        rows: list[list[Node]] = [[]]
        while True:
            start = self._position
            nodes = self.sequence(("&", "\\\\", "\\end"))
            if nodes:
                rows[-1].append(Node("group", "", start, self._position, nodes))
            if self._peek() == "\\\\":
                self._atom(())
                rows.append([])
            elif not self._take("&"):
                break
        self._take("\\end")
        self._raw_argument()
        return "table", name, [Node("group", "", row[0].start, row[-1].end, row) for row in rows if row]
