"""Says a formula as a lecturer would. Commas show what belongs together."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from corevoice.text.chat import latex
from corevoice.text.chat.latex import Node
from corevoice.text.chat.phrases import SIGNS, has_phrase, phrase
from corevoice.text.normalize.english import numerals
from corevoice.text.normalize.english.units import UNITS

_LARGE_OPERATORS = frozenset("∑∏∫∬∭∮⋃⋂")
_SUMS = frozenset("+−±∓")
_PUNCTUATION = {",": ",", ".": ".", ";": ";", "\\\\": ";", "\\quad": ",", "\\qquad": ","}
_UNSPOKEN = frozenset(["&", "}", "{", ")", "]", "(", "[", "\\}", "^", "_", "\\_", "\\rangle", "\\|", "\\"])
_USUAL_FUNCTIONS = frozenset("fgh")
_LETTER_A = "[A](/ˈeɪ/)"  # or else it would be the article
_LARGEST_DENOMINATOR = 10  # that is said as an ordinal, as in "three tenths"
_SCALES = {"C": "Celsius", "F": "Fahrenheit"}
_ORDINAL_ENDINGS = ("th", "st", "nd", "rd")


class Part(NamedTuple):
    start: int  # in the LaTeX
    end: int
    spoken: str


def spoken_parts(nodes: Sequence[Node], language: str) -> list[Part]:
    """One for each item of the formula that has a sound, so that each can be timed."""
    parts: list[Part] = []
    for node, said in zip(nodes, _Reader(language).items(nodes), strict=True):
        spoken = _tidied(said)
        if spoken[:1] in (",", ".", ";") and (not parts or parts[-1].spoken[-1] in ",.;"):
            if parts and spoken[0] != ",":
                parts[-1] = parts[-1]._replace(spoken=parts[-1].spoken[:-1] + spoken[0])
            spoken = spoken[1:].lstrip()
        if spoken:
            parts.append(Part(node.start, node.end, spoken))
    if parts and nodes[-1].text != ",":
        parts[-1] = parts[-1]._replace(spoken=parts[-1].spoken.rstrip(",;"))
    return [part for part in parts if part.spoken]


def is_known(command: str) -> bool:
    structures = (latex.WITH_ONE_ARGUMENT, latex.WITH_TWO_ARGUMENTS, latex.TEXTS, latex.STYLES)
    is_sign = f"\\{command}" in SIGNS or bool(_greek_letter(command))
    return len(command) > 1 and (is_sign or any(command in names for names in structures))


def _tidied(said: str) -> str:
    said = re.sub(r" (?=[,;]|\.(?!\d))", "", " ".join(said.split()))
    return re.sub(r"[,;]{2,}+\.?|,\.", lambda marks: max(marks[0], key=",;.".index), said)


def _greek_letter(command: str) -> str:
    name = command.removeprefix("var").replace("ambda", "amda")
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name[:1].isupper() else 'SMALL'} LETTER {name.upper()}")
    except KeyError:
        return ""


def _sign_of(node: Node | None) -> str:
    """The character for a sign, however it was written."""
    return SIGNS.get(node.text, node.text) if node and node.kind == "sign" else ""


def _base(node: Node) -> Node:
    return node.children[0] if node.kind == "scripts" else node


def _is_operand(node: Node | None) -> bool:
    if node is None or _sign_of(_base(node)) in _LARGE_OPERATORS:
        return False
    if node.kind == "sign":
        return node.text in ("!", "'") or bool(_greek_letter(node.text[1:]))
    return _base(node).kind not in ("function", "text")


def _has_sum(nodes: Sequence[Node]) -> bool:
    return any(_sign_of(node) in _SUMS for node in nodes[1:])


def _only(group: Node) -> str:
    """The text of its one item."""
    return group.children[0].text if len(group.children) == 1 else ""


class _Reader:
    def __init__(self, language: str) -> None:
        self._language = language
        self._is_english = language == "en"

    def items(self, nodes: Sequence[Node], within: str = "") -> list[str]:
        """`within` names the brackets around them, or "lim"."""
        said: list[str] = []
        for place, node in enumerate(nodes):
            before = nodes[place - 1] if place else None
            after = nodes[place + 1] if place + 1 < len(nodes) else None
            if node.kind == "sign":
                spoken = self._sign(node, before, after, within)
            elif node.kind == "number":
                spoken = self._number(node, before, after)
            elif self._is_english and said and said[-1].endswith("degrees") and node.text.strip() in _SCALES:
                spoken = _SCALES[node.text.strip()]
            elif self._is_applied(nodes, place):
                spoken = self._arguments(node)
            else:
                spoken = self._joint(before, node, after) + self._node(node)
            if after and _base(node).kind == "function" and self._takes_of(node, after):
                spoken += " " + self._say("of")
            said.append(spoken)
        return said

    def _say(self, key: str, *parts: str) -> str:
        return phrase(key, self._language).format(*parts)

    def _all(self, nodes: Sequence[Node], within: str = "") -> str:
        return " ".join(self.items(nodes, within))

    def _closed(self, group: Node) -> str:
        """With a comma after it, if its end would not be heard otherwise."""
        return self._all(group.children) + ("," if _has_sum(group.children) or len(group.children) > 3 else "")

    def _node(self, node: Node) -> str:
        if node.kind == "letter":
            return _LETTER_A if self._is_english and node.text in "aA" else node.text
        if node.kind == "text":
            return self._text(node.text)
        if node.kind == "function":
            return (
                self._say(node.text) if node.text in latex.FUNCTIONS and self._has(node.text) else self._text(node.text)
            )
        if node.kind == "brackets":
            return self._brackets(node)
        if node.kind == "command":
            return self._command(node)
        if node.kind == "scripts":
            return self._scripts(*node.children)
        if node.kind == "table":
            return self._table(node.text, node.children)
        return self._all(node.children if node.kind == "group" else [node])

    def _has(self, key: str) -> bool:
        return has_phrase(key, self._language)

    def _text(self, written: str) -> str:
        def inner(formula: re.Match[str]) -> str:
            return self._all(latex.parse(formula[1]))

        text = re.sub(r"(?<!\\)\$([^$]+)\$", inner, written)
        text = re.sub(r"\\(?:[A-Za-z]+|[,;:! ])|[{}~]", " ", text).replace("\\", "").strip()
        if not self._is_english:
            return text
        above, slash, below = text.partition("/")
        if slash and above and " " not in text and not (above in UNITS and below in UNITS) and text not in UNITS:
            return f"{above} per {below}"  # a unit that the usual rules do not know
        return _LETTER_A if text == "A" else text

    def _number(self, node: Node, before: Node | None, after: Node | None) -> str:
        """In English it is written out, so that "2m" is not a length. Before a unit it is left for the usual rules."""
        if _sign_of(before) == "\\$":
            return f"${node.text}"
        has_unit = after is not None and _base(after).kind == "text"
        if not self._is_english or has_unit or not re.fullmatch(r"[0-9]{0,3}(?:,?[0-9]{3})*(?:\.[0-9]+)?", node.text):
            return node.text
        return numerals.number(node.text)

    def _sign(self, node: Node, before: Node | None, after: Node | None, within: str) -> str:
        sign = _sign_of(node)
        if sign in _PUNCTUATION:
            return _PUNCTUATION[sign]
        if sign in _UNSPOKEN:
            return ""
        if sign == "\\$":
            return "" if after and after.kind == "number" else self._say("$")
        if sign == "→" and within == "lim":
            return self._say("approaches")
        if sign in ("|", ":", "∣"):
            if within == "\\{\\}":
                return self._say("such that")
            if sign == ":":
                return self._say("ratio") if before and after and before.kind == after.kind == "number" else ","
            return self._say("given" if within else "divides") if after else ""
        if sign in ("∼", "≈") and before is None and self._has("roughly"):
            return self._say("roughly")
        if sign == "∼" and after and _base(after).text.isupper() and self._has("distributed"):
            return self._say("distributed")
        if sign == "′" and _sign_of(after) == "′":
            return self._say("double")
        if sign in _LARGE_OPERATORS:
            return f"{self._say(sign)} {self._say('of') if after else ''}"
        if sign in SIGNS.values() or self._has(sign):
            return self._say(sign)
        greek = _greek_letter(sign[1:]) if sign.startswith("\\") else ""
        if greek and not self._is_english:
            return greek
        return sign.lstrip("\\").removeprefix("var").lower() if greek else sign.lstrip("\\")

    def _is_applied(self, nodes: Sequence[Node], place: int) -> bool:
        """Whether these brackets hold the arguments of a function, as in "f(x + 1)" and "v(t)" but not "n(n + 1)"."""
        brackets = _base(nodes[place])
        if not place or brackets.kind != "brackets" or brackets.text not in ("()", "[]"):
            return False
        name = _base(nodes[place - 1])
        if name.kind == "function" or _sign_of(name) == "′":
            return True
        if name.kind == "text":
            return name.text.isalpha() and name.end == brackets.start
        is_named = name.kind in ("letter", "command") or (name.kind == "sign" and _is_operand(name))
        if not is_named or name.text in latex.WITH_TWO_ARGUMENTS or name.text in ("sqrt", "!"):
            return False
        if name.text in _USUAL_FUNCTIONS or (brackets.text == "[]" and (name.text == "E" or name.kind == "command")):
            return True
        if nodes[place - 1].text == "\\pi" or "." in _only(brackets):
            return False
        if nodes[place].kind == "scripts" or not brackets.children or brackets.children[0].text.endswith("frac"):
            return False
        is_recurrence = name.text.isupper() and brackets.children[0].text in ("n", "k")  # "T(n - 1)"
        return is_recurrence or not _has_sum(brackets.children)

    def _arguments(self, node: Node) -> str:
        brackets = _base(node)
        said = f"{self._say('of')} {self._all(brackets.children, brackets.text)}"
        if len(brackets.children) > 1:
            said += ","
        return self._with_scripts(said, brackets, *node.children[1:]) if node.kind == "scripts" else said

    def _takes_of(self, function: Node, after: Node) -> bool:
        """ "Sine x", but "log base two of x". Brackets bring their own word."""
        if _base(after).text in ("()", "[]") or (after.kind == "sign" and not _is_operand(after)):
            return False
        return function.kind == "scripts" or function.text not in ("sin", "cos", "tan", "log", "sec", "csc", "cot")

    def _joint(self, before: Node | None, node: Node, after: Node | None) -> str:
        """The word that is not written between two factors, or between a whole number and its fraction."""
        if before is None or not _is_operand(before):
            return ""
        is_fraction = node.kind == "command" and node.text.endswith("frac")
        if is_fraction and before.kind == "number" and all(_only(part).isdigit() for part in node.children):
            return self._say("and") + " "
        follows_fraction = before.kind == "command" and before.text.endswith("frac") and _is_operand(node)
        is_bracketed = _base(node).kind in ("brackets", "table") or _base(before).text == "()"
        is_differential = node.text == "d" and after is not None and _is_operand(after)
        if is_fraction or node.text == "sqrt" or (is_bracketed and _is_operand(node) and not is_differential):
            return self._say("×") + " "
        return ", " if follows_fraction else ""

    def _brackets(self, node: Node) -> str:
        items = node.children
        if len(items) == 1 and items[0].kind == "table":
            return self._table("cases" if node.text == "\\{" else items[0].text, items[0].children)
        commas = [place for place, item in enumerate(items) if item.text == ","]
        if node.text in ("[]", "[)", "(]") and len(commas) == 1:
            return self._say("interval", self._all(items[: commas[0]]), self._all(items[commas[0] + 1 :])) + ","
        said = self._all(items, node.text)
        comma = "," if len(items) > 1 else ""
        if node.text in ("||", "\\|\\|", "\\{\\}", "\\lfloor\\rfloor", "\\lceil\\rceil"):
            return self._say(node.text, said) + comma
        if _has_sum(items) and not commas:
            return self._say("quantity", said) + ","
        return said + comma

    def _command(self, node: Node) -> str:
        name, first = node.text, node.children[0]
        if name.endswith("frac"):
            return self._fraction(first, node.children[1])
        if name.endswith("binom"):
            return self._say("choose", self._closed(first), self._closed(node.children[1]))
        if name in latex.WITH_TWO_ARGUMENTS:  # something set above or below a sign
            return f"{self._all(node.children[1].children)}, {self._all(first.children)},"
        if name == "not" and _only(first) in ("=", "\\in"):
            return self._say("≠" if _only(first) == "=" else "∉")
        said = self._closed(first)
        if name == "sqrt":
            degree = node.children[1].children if len(node.children) > 1 else []
            written = degree[0].text if len(degree) == 1 else ""
            if not degree or written in ("2", "3"):
                return self._say("cube root" if written == "3" else "square root", said)
            return self._say("root", self._ordinal(degree), said)
        if name == "mathbb":
            return self._say(f"set {_only(first)}") if self._has(f"set {_only(first)}") else said
        if name in ("underbrace", "overbrace"):
            return said
        return self._say({"abs": "||", "norm": "\\|\\|"}.get(name, name.removeprefix("wide")), said)

    def _ordinal(self, nodes: Sequence[Node]) -> str:
        written = nodes[0].text if len(nodes) == 1 else ""
        if not self._is_english:
            return self._all(nodes)
        if re.fullmatch("[0-9]{1,6}", written):
            return numerals.ordinal(int(written))
        return "nth" if written == "n" else f"{self._all(nodes)}-th"

    def _fraction(self, above: Node, below: Node) -> str:
        numerator, denominator = _only(above), _only(below)
        is_small = re.fullmatch("[1-9]", numerator) and re.fullmatch("[0-9]{1,2}", denominator)
        if self._is_english and is_small and int(numerator) < int(denominator) <= _LARGEST_DENOMINATOR:
            return numerals.fraction(int(numerator), int(denominator))
        return self._say("over", self._closed(above), self._closed(below))

    def _scripts(self, base: Node, below: Node, above: Node) -> str:
        if _sign_of(base) in _LARGE_OPERATORS or (_sign_of(base) == "|" and below.children):
            lower, upper = self._all(below.children), self._all(above.children)
            name = self._say("evaluated" if _sign_of(base) == "|" else _sign_of(base))
            limits = self._say("from to", lower, upper) if upper else self._say("ranging", lower)
            return f"{name} {limits} {'' if _sign_of(base) == '|' else self._say('of')}"
        if base.kind == "function" and below.children:
            name = self._node(base)
            if base.text.startswith("lim"):
                return self._say("limit", name, self._all(below.children, "lim"))
            said = f"{name} {self._say('base' if base.text == 'log' else 'ranging', self._all(below.children))}"
            return self._with_power(said, base, above)
        if base.text in ("underbrace", "overbrace"):
            return f"{self._node(base)}, {self._all(below.children + above.children)},"
        if base.kind == "number" and not below.children and _only(above) in _ORDINAL_ENDINGS:
            return self._ordinal([base])
        if base.text == "()" and base.kind == "brackets" and not _has_sum(base.children):
            is_compound = len(base.children) > 1 or _only(base).endswith("frac")
            said = self._say("quantity", self._all(base.children)) + "," if is_compound else self._all(base.children)
            return self._with_scripts(said, base, below, above)
        is_space = base.text == "mathbb" and above.children  # "R n"
        return self._with_scripts(self._all(base.children if is_space else [base]), base, below, above)

    def _with_scripts(self, said: str, base: Node, below: Node, above: Node) -> str:
        if below.children:
            said = self._say("sub", said, self._closed(below))
        return self._with_power(said, base, above)

    def _with_power(self, said: str, base: Node, above: Node) -> str:
        if not above.children:
            return said
        written = "".join(_sign_of(node) or node.text or node.kind for node in above.children)
        is_capital = base.kind == "letter" and base.text.isupper()
        if written in _ORDINAL_ENDINGS and self._is_english:
            return self._ordinal([base])
        if written == "−1" and (is_capital or base.kind == "function" or base.text in _USUAL_FUNCTIONS):
            key = "inverse"
        elif written == "⊤" or (written == "T" and (base.kind != "number" and base.text != "e")):
            key = "transpose"
        else:
            key = f"^{written}"
        if self._has(key):
            return self._say(key, said)
        if written == "()" and len(above.children[0].children) == 1:  # an index
            return self._say("sub", said, self._all(above.children))
        if written == "∘":
            return f"{said} {self._say('°')}"
        if not written.strip("′+−") and written:
            return f"{said} {self._all(above.children)}"
        return self._say("power", said, self._all(above.children)) + ("," if len(above.children) > 1 else "")

    def _table(self, name: str, rows: Sequence[Node]) -> str:
        said_rows = []
        for row in rows:
            said_rows.append(", ".join(self._all(cell.children) for cell in row.children))
        if not name.endswith("matrix") or not rows:
            return ", " + "; ".join(said_rows) + ";"
        columns = max(len(row.children) for row in rows)
        if columns == 1 or len(rows) == 1:
            return self._say("vector", ", ".join(said_rows)) + ","
        key = "determinant" if name == "vmatrix" else "matrix"
        return self._say(key, "; ".join(said_rows), str(len(rows)), str(columns)) + ";"
