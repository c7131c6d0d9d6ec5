"""Markdown: blocks by CommonMark's rules. Inline marks, LaTeX and fenced code stay in the text, for `text` to read."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from corevoice.io.documents.document import (
    Block,
    Limit,
    Metadata,
    Parsed,
    heading_starts,
    is_finished,
    opening_title,
)
from corevoice.io.documents.html_text import SILENT_TAGS, Flow
from corevoice.io.documents.html_tree import BLOCKS, VOID, TreeParser
from corevoice.io.documents.plain import Joiner, paragraphs
from corevoice.text.chat import documents as chat

_FRONT_MATTER = r"(?s)\s*(?:---[ \t]*\n(.*?\n)??(?:---|\.\.\.)|\+\+\+[ \t]*\n(.*?\n)??\+\+\+)[ \t]*(?:\n|\Z)"
_SETTING = r"[\w\"'-]+[ \t]*[:=](?:\s.*|[\"'\[].*)?"
_FIELDS = {"title", "author", "authors", "lang", "language"}
_CODE = r"(?<!`)(?P<ticks>`++)[^`]{1,500}+(?P=ticks)"
_SILENT = _CODE + r"|\s?<!--(?:(?!<!--).)*?-->|\[\^(?P<note>[^\]\s]{1,40})\]"
_REFERENCE = _CODE + r"|!?\[(?P<text>[^\[\]]{1,300})\](?:\[(?!pause)(?P<label>[^\[\]]{0,80})\])?(?!\()"
_NOTE_LABEL = re.compile(r" {0,3}\[\^([^\]\s]{1,40})\]:[ \t]*")
_LINK_ALONE = re.compile(r"[*_]{0,3}(?:[\d.]{1,12} )?\[(?P<label>[^\[\]]+)\]\(<?#(?P<anchor>[^\s()<>]+)>?\)[*_]{0,3}")
_ANCHOR = re.compile(r"""\{#([^\s{}]+)|\b(?:id|name)=["']([^"'\n]+)""")
_START_TAG = re.compile(r"<(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>[^<>]*+)>?")
_COMMENT_MARK = re.compile(r"(?<!`)(?:<!--|-->)")
_REACH = 200_000  # characters within which an element must end
_DEEPEST = 40  # markdown-it drops what is nested deeper than its limit


def read_markdown(text: str, limit: Limit) -> Parsed:
    if text.count("|") + text.count("\n") - text.count("\n\n") > limit.tags // 2:  # each costs over 1 kB to parse
        raise limit.exceeded()
    fields, body = _front_matter(text.replace("\xa0", " "))  # as in text copied from a web page
    blocks = list(_Reader(chat.ready_for_markdown(body), limit).blocks())
    title = fields.get("title") or opening_title(blocks)
    author, language = fields.get("author") or fields.get("authors"), fields.get("lang") or fields.get("language")
    return Parsed(blocks, heading_starts(blocks), Metadata(title, author or "", language or ""))


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields of a YAML or TOML header, and the rest. Prose between two rules is not a header."""
    title_block = re.match(r"%[ \t]+(.+)\n(?:%[ \t]*(.*)\n)(?:%.*\n)?", text)  # Pandoc's
    if title_block:
        return {"title": title_block[1].strip(), "author": title_block[2].strip()}, text[title_block.end() :]
    header = re.match(_FRONT_MATTER, text)
    if header is None:
        return {}, text
    content = header[1] or header[2] or ""
    lines = [line for line in content.split("\n") if line.strip() and line[0] != "#"]
    if not lines and content.strip():
        return {}, text
    values: dict[str, str] = {}
    key = ""
    for line in lines:
        if re.fullmatch(_SETTING, line):
            key, value = re.split("[:=]", line, maxsplit=1)
            key = key.strip("\"' \t").lower()
            values[key] = value.strip()
        elif key and line[0] in " \t-[]":
            values[key] += "\n " + line
        else:
            return {}, text
    return {key: _field(values[key]) for key in values.keys() & _FIELDS}, text[header.end() :]


def _field(written: str) -> str:
    """A scalar, or a list of scalars or of mappings with a name. TOML's strings and lists are also YAML's."""
    try:
        value = yaml.load(f"field: {written[:2000]}", yaml.BaseLoader)["field"]
    except (yaml.YAMLError, RecursionError):  # as with the unquoted colon of "title: Tides: a Log"
        value = written
    items = value if isinstance(value, list) else [value]
    names = [item.get("name") if isinstance(item, dict) else item for item in items]
    return ", ".join(" ".join(name.split()) for name in names if isinstance(name, str))


def _html_block(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """CommonMark's rule, but for a line that only talks about a tag, which would hide all up to that tag's end."""
    start = state.bMarks[line] + state.tShift[line]
    return (
        state.src.startswith("<", start) and _is_markup(state.src, start) and html_block(state, line, end_line, silent)
    )


def _is_markup(text: str, start: int) -> bool:
    """Whether the "<" at `start` opens HTML, rather than a mention such as "<textarea> takes text" or "List<T>"."""
    if text.startswith("<!--", start):
        next_mark = _COMMENT_MARK.search(text, start + 4)
        return next_mark is not None and next_mark[0] == "-->"
    if text.startswith("</", start):
        return True
    tag = _START_TAG.match(text, start)
    if tag is None:
        return text[start : start + 9].lower() == "<!doctype"
    name = tag["name"].lower()
    if tag[0].endswith("/>") or name in ("br", "hr") or (name in VOID and "=" in tag["attributes"]):
        return True
    # A page does not show its title, but Markdown has no other place for one. Real reasoning is gone by now.
    if name == "title" or name in chat.REASONING_TAGS:
        return False

    next_tag = re.compile(rf"(?i)(?<!`)<(/?){re.escape(name)}(?![\w:-])").search(text, tag.end(), tag.end() + _REACH)
    is_closed = next_tag is not None and next_tag[1] == "/"
    if name in ("script", "style") and next_tag and is_closed:
        content = text[tag.end() : next_tag.start()]
        is_prose = re.match(r"[:,]? +\w", content) and not re.search("[{;=(]", content.partition("\n")[0])
        return not is_prose
    if is_closed or "=" in tag["attributes"]:
        return is_closed or name not in ("pre", "script", "style", "textarea")
    is_mentioned = re.compile(r"[:,]? +\w").match(text, tag.end()) or tag["name"] in ("A", "B", "I", "P", "S", "U")
    return name in BLOCKS and not is_mentioned


def _with_mentions_escaped(markup: str, containers: set[str]) -> str:
    """`markup` is one block of HTML. Elements named in `containers` may end in a later one."""

    def escaped(found: re.Match[str]) -> str:
        tag = _START_TAG.match(markup, found.start())
        if tag and tag["name"].lower() in containers:
            return found[0]
        if found["ticks"] or not _is_markup(markup, found.start()):
            return html.escape(found[0], quote=False)
        return found[0]

    return re.sub(_CODE + "|<", escaped, markup)


def _is_address(destination: str) -> bool:
    """Tells the reference definition "[docs]: example.com" from a line of dialogue, "[Ana]: Hello."."""
    return not destination or bool(re.search(r"[/#]|\w[.:]\w|^[A-Z_]{5,}$", destination))


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _as_item(number: str, line: str) -> str:
    return number + re.sub(r"^\[[ xX]\] ", "", line)


class _Reader:
    def __init__(self, text: str, limit: Limit) -> None:
        # A footnote runs on by the rules of a list's item, so it is parsed as one.
        lines = text.split("\n")
        self.notes: dict[int, str] = {}  # labels, by line
        for number, line in enumerate(lines):
            label = _NOTE_LABEL.match(line)
            if label:
                self.notes[number] = label[1]
                lines[number] = "+   " + line[label.end() :]
        self.text = "\n".join(lines)
        self.labels = set(self.notes.values())
        self.marks: list[str] = []  # of the block in hand
        self.anchors = {_letters_of(explicit or named) for explicit, named in _ANCHOR.findall(text)}
        self.containers = set(re.findall(r"(?<!`)</([\w:-]+)>", text.lower())) - SILENT_TAGS
        self.limit, self.joiner = limit, Joiner(text)
        self.parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
        self.parser.core.ruler.disable(["inline", "text_join"])
        self.parser.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
        self.parser.validateLink = _is_address  # type: ignore[method-assign, assignment]
        self.environment: dict[str, Any] = {}

    def blocks(self) -> Iterator[Block]:
        tokens = self.parser.parse(self.text, self.environment)
        if any(token.level >= _DEEPEST - 1 for token in tokens):
            self.text = re.sub(r"(?m)^(?:[ \t>]|[-*+] |\d+[.)] )+", "\n", self.text)
            self.notes = {}
            tokens = self.parser.parse(self.text, self.environment)
        for opener, token in pairwise(tokens):
            if opener.type == "heading_open":
                self.anchors.add(_letters_of(token.content))
        return (block for block in self._blocks(tokens) if block.text.strip() or block.marks)

    def _blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        source_lines = self.text.split("\n")
        headings: list[str] = []  # of the table in hand
        cells: list[str] = []
        row = ""  # as it was written
        counters: list[int | None] = []  # of each open list; None for bullets
        number = ""
        note = ""  # the label of the one in hand
        for index, token in enumerate(tokens):
            if token.type in ("ordered_list_open", "bullet_list_open"):
                counters.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            elif token.type in ("ordered_list_close", "bullet_list_close"):
                counters.pop()
            elif token.type == "list_item_open":
                counter, number = counters[-1], ""
                if counter is not None:
                    number = f"{counter}. "
                    counters[-1] = counter + 1
                if token.map:
                    note = self.notes.get(token.map[0], note)
            elif token.type == "list_item_close" and len(counters) == 1:
                note = ""
            elif token.type == "fence" and token.content.strip():
                code = token.content.strip("\n")
                yield Block(f"{token.markup}{token.info}\n{code}\n{token.markup}", note=note)
            elif token.type == "code_block":
                yield from (Block(paragraph, note=note) for paragraph in paragraphs(token.content))
            elif token.type == "html_block":
                markup = _with_mentions_escaped(token.content, self.containers)
                blocks = Flow(TreeParser(self.limit).parse(markup)).blocks
                yield from (block._replace(note=note or block.note) for block in blocks)
            elif token.type == "table_open":
                headings = []
            elif token.type == "tr_open" and token.map:
                row = source_lines[token.map[0]].lstrip("> \t").removeprefix("|")
            elif token.type == "tr_close":
                cells += map(str.strip, escapedSplit(row)[len(cells) :])  # the parser drops those beyond the header's
                yield Block(chat.spoken_row(headings, cells), marks=self._taken_marks(), note=note)
                headings = headings or cells
                cells = []
            elif token.type == "inline":
                opener, lines = tokens[index - 1], self._lines(token.content)
                if opener.type == "heading_open":
                    text = re.sub(r" ?\{[#.-][^{}]*\}$", "", " ".join(lines))  # Pandoc's attributes
                    yield Block(text, int(opener.tag[1]), self._without_marks(text), marks=self._taken_marks())
                elif opener.tag in ("td", "th"):
                    cells.append(" ".join(lines))
                else:
                    is_link = bool(counters) and len(lines) == 1 and self._leads_to_heading(lines[0])
                    *first_lines, last_line = lines or [""]
                    for line in first_lines:
                        yield Block(_as_item(number, line) if counters else line, note=note)
                        number = ""
                    text = _as_item(number, last_line) if counters else last_line
                    yield Block(text, marks=self._taken_marks(), note=note, is_link=is_link)
                    number = ""

    def _taken_marks(self) -> tuple[str, ...]:
        marks, self.marks = tuple(self.marks), []
        return marks

    def _leads_to_heading(self, line: str) -> bool:
        """Programs make a heading's anchor in different ways, but all keep its letters and digits."""
        link = _LINK_ALONE.fullmatch(line)
        return link is not None and any(_letters_of(unquote(part)) in self.anchors for part in link.groups())

    def _lines(self, content: str) -> list[str]:
        """One paragraph's source, unwrapped but for its hard breaks."""
        if "<!--" in content or "[^" in content:
            content = re.sub(_SILENT, self._unless_silent, content, flags=re.DOTALL)
        if "[" in content and self.environment.get("references"):
            content = re.sub(_REFERENCE, self._reference, content)
        groups: list[list[str]] = [[]]
        hard = False
        for line in content.split("\n"):
            text = line.strip().removesuffix("\\").rstrip()
            if not text or re.match(r":::+ *(?:\{.*\}|[\w-]*)$|\[TOC\]$", text):
                continue
            is_broken = hard and (is_finished(groups[-1][-1]) or not text[0].islower())
            if is_broken or (groups[-1] and chat.starts_own_line(groups[-1][-1], text)):
                groups.append([])
            groups[-1].append(text)
            hard = line.endswith(("  ", "\\"))
        return [self.joiner.join(group) for group in groups if group]

    def _unless_silent(self, found: re.Match[str]) -> str:
        if found["note"] in self.labels:
            self.marks.append(found["note"])
        is_pattern = found["note"] and found["note"] not in self.labels and not found["note"].isalnum()  # [^a-z]
        return found[0] if found["ticks"] or is_pattern else ""

    def _reference(self, link: re.Match[str]) -> str:
        if link["ticks"] or link["text"].lower().startswith("pause:"):
            return link[0]
        defined = normalizeReference(link["label"] or link["text"]) in self.environment["references"]
        return link["text"] if defined else link[0]

    def _without_marks(self, text: str) -> str:
        text = re.sub(r"\[pause:[^\[\]]*\]|~~[^~]+~~", "", text)
        if re.search(r"[*_`~\[<&\\]", text) and len(text) < 1000:
            spans = self.parser.inline.parse(text, self.parser, self.environment, [])
            text = "".join(span.content for span in spans if not _is_formatting(span, text))
        return " ".join(text.split())


def _is_formatting(span: Token, text: str) -> bool:
    return span.type == "html_inline" and _is_markup(text, text.find(span.content))
