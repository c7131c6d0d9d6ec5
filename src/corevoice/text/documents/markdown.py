"""Markdown: blocks by CommonMark's rules. Inline marks stay in the text, for the spoken form to deal with."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

from corevoice.text.documents.document import Block, Document, Limit, chapters, heading_starts, opening_title
from corevoice.text.documents.joining import Joiner, is_finished

_FRONT_MATTER = r"(?s)\s*(?:---[ \t]*\n(.*?\n)??(?:---|\.\.\.)|\+\+\+[ \t]*\n(.*?\n)??\+\+\+)[ \t]*(?:\n|\Z)"
_SETTING = r"[\w\"'-]+[ \t]*[:=](?:\s.*|[\"'\[].*)?"
_CODE = r"(?<!`)(?P<ticks>`++)[^`]{1,500}+(?P=ticks)"
_SILENT = _CODE + r"|\s?<!--(?:(?!<!--).)*?-->|\[\^[^\]\s]{1,40}\]"
_REFERENCE = _CODE + r"|!?\[(?P<text>[^\[\]]{1,300})\](?:\[(?!pause)(?P<label>[^\[\]]{0,80})\])?(?!\()"
_DEEPEST = 40  # markdown-it drops what is nested deeper than its limit


def read_markdown(text: str, limit: Limit) -> Document:
    if text.count("|") + text.count("\n") - text.count("\n\n") > limit.tags // 2:  # each costs over 1 kB to parse
        raise limit.exceeded()
    fields, body = _front_matter(text)
    blocks = list(_Reader(body, limit).blocks())
    title = fields.get("title") or opening_title(blocks)
    author, language = fields.get("author") or fields.get("authors"), fields.get("lang") or fields.get("language")
    return Document(title, author or "", language or "", chapters(blocks, heading_starts(blocks), title))


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields of a YAML or TOML header, and the rest. Prose between two rules is not a header."""
    if header := re.match(r"%[ \t]+(.+)\n(?:%[ \t]*(.*)\n)(?:%.*\n)?", text):  # Pandoc's title block
        return {"title": header[1].strip(), "author": header[2].strip()}, text[header.end() :]
    header = re.match(_FRONT_MATTER, text)
    if header is None:
        return {}, text
    lines = [line for line in (header[1] or header[2] or "").split("\n") if line.strip() and line[0] != "#"]
    if not lines and (header[1] or header[2] or "").strip():
        return {}, text
    values: dict[str, list[str]] = {}
    key = ""
    for line in lines:
        if re.fullmatch(_SETTING, line):
            key, value = re.split("[:=]", line, maxsplit=1)
            values[key := key.strip("\"' \t").lower()] = [value.strip()]
        elif key and line[0] in " \t-[]":
            values[key].append(line.strip())
        else:
            return {}, text
    return {key: _value(lines) for key, lines in values.items()}, text[header.end() :]


def _value(lines: list[str]) -> str:
    """A setting's scalar, or its list of scalars or of mappings with a name, on one line."""
    if names := [line.partition("name:")[2] for line in lines if re.match(r"(?:- +)?name:", line)]:
        items = names
    elif not lines[0] and lines[-1].startswith("- "):
        items = [line[2:] for line in lines if line.startswith("- ")]
    elif lines[0].startswith("[") and lines[-1].endswith("]"):
        items = re.findall(r"\"[^\"]*\"|'[^']*'|[^,\s][^,]*", " ".join(lines)[1:-1])
    else:
        items = [" ".join(lines[1:] if re.fullmatch("[>|][+-]?", lines[0]) else lines)]
    return ", ".join(_scalar(item.strip()) for item in items)


def _scalar(written: str) -> str:
    if quoted := re.match(r'"((?:[^"\\]|\\.)*)"', written):
        return re.sub(r'\\(["\\])', r"\1", quoted[1])
    if quoted := re.match(r"'((?:[^']|'')*)'", written):
        return quoted[1].replace("''", "'")
    return written.partition(" #")[0].strip()


class _Reader:
    def __init__(self, text: str, limit: Limit) -> None:
        # A footnote's text is spoken where it stands; with its label it could pass for a reference definition.
        self.text = re.sub(r"(?m)^\[\^[^\]\s]{1,40}\]:[ \t]*", "\n", text)
        self.limit, self.joiner = limit, Joiner(text)
        self.parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
        self.parser.core.ruler.disable(["inline", "text_join"])
        self.environment: dict[str, Any] = {}

    def blocks(self) -> Iterator[Block]:
        tokens = self.parser.parse(self.text, self.environment)
        if any(token.level >= _DEEPEST - 1 for token in tokens):
            tokens = self.parser.parse(re.sub(r"(?m)^(?:[ \t>]|[-*+] |\d+[.)] )+", "\n", self.text), self.environment)
        return (block for block in self._blocks(tokens) if block.text.strip())

    def _blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        cells: list[str] = []
        counters: list[int | None] = []  # of each open list; None for bullets
        number = ""
        for index, token in enumerate(tokens):
            if token.type in ("ordered_list_open", "bullet_list_open"):
                counters.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            elif token.type in ("ordered_list_close", "bullet_list_close"):
                counters.pop()
            elif token.type == "list_item_open":
                number = "" if counters[-1] is None else f"{counters[-1]}. "
                counters[-1] = None if counters[-1] is None else counters[-1] + 1
            elif token.type in ("fence", "code_block"):
                from corevoice.text.documents.unwrapping import paragraphs

                yield from map(Block, paragraphs(token.content))
            elif token.type == "html_block":
                yield from self._html(token.content)
            elif token.type == "tr_close":
                yield Block(", ".join(filter(None, cells)))
                cells = []
            elif token.type == "inline":
                opener, lines = tokens[index - 1], self._lines(token.content)
                if opener.type == "heading_open":
                    text = re.sub(r" ?\{[#.-][^{}]*\}$", "", " ".join(lines))  # Pandoc's attributes
                    yield Block(text, int(opener.tag[1]), self._without_marks(text))
                elif opener.tag in ("td", "th"):
                    cells.append(" ".join(lines))
                else:
                    for line in lines:
                        yield Block(number + (re.sub(r"^\[[ xX]\] ", "", line) if counters else line))
                        number = ""

    def _html(self, markup: str) -> list[Block]:
        from corevoice.text.documents.html_text import Flow
        from corevoice.text.documents.html_tree import TreeParser

        if markup.lstrip().startswith("<!--") and "-->" not in markup:  # unclosed, it would silence all that follows
            markup = markup.replace("<!--", "")
        return Flow(TreeParser(self.limit).parse(markup)).blocks

    def _lines(self, content: str) -> list[str]:
        """One paragraph's source, unwrapped but for its hard breaks."""
        if "<!--" in content or "[^" in content:
            content = re.sub(_SILENT, lambda match: match[0] if match["ticks"] else "", content, flags=re.DOTALL)
        if "[" in content and self.environment.get("references"):
            content = re.sub(_REFERENCE, self._reference, content)
        groups: list[list[str]] = [[]]
        hard = False
        for line in content.split("\n"):
            text = line.strip().removesuffix("\\").rstrip()
            if not text or re.match(r":::+ *(?:\{.*\}|[\w-]*)$|\[TOC\]$", text):
                continue
            if hard and (is_finished(groups[-1][-1]) or not text[0].islower()):
                groups.append([])
            groups[-1].append(text)
            hard = line.endswith(("  ", "\\"))
        return [self.joiner.join(group) for group in groups if group]

    def _reference(self, link: re.Match[str]) -> str:
        if link["ticks"] or link["text"].lower().startswith("pause:"):
            return link[0]
        defined = normalizeReference(link["label"] or link["text"]) in self.environment["references"]
        return link["text"] if defined else link[0]

    def _without_marks(self, text: str) -> str:
        text = re.sub(r"\[pause:[^\[\]]*\]", "", text)
        if re.search(r"[*_`~\[<&\\]", text) and len(text) < 1000:
            spans = self.parser.inline.parse(text, self.parser, self.environment, [])
            text = "".join(span.content for span in spans if span.type != "html_inline")
        return " ".join(text.split())
