import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.errors import InputError
from corevoice.io.documents import Chapter, Document, Metadata, ReadingOptions, read_stream
from corevoice.io.documents.document import Furniture


def paragraphs(source, name):
    chapters = read_stream(io.BytesIO(source.encode()), name).chapters
    return [paragraph for chapter in chapters for paragraph in chapter.text.split("\n\n")]


MARKDOWN = """---
title: "Tides: a Log"
author:
  - A. Harlow
  - name_less
lang: en-GB
---
# Tides

## The *first* day {#one}

Say [Mara](/mˈɑɹə/) [pause:1.5s] and
see [the chart][c].<!-- not
this -->

<!--

## Nor this
-->
### Noon

```sh
## not a heading
```

Second day
----------

It rained.[^1]

[^1]: Hard.

[c]: https://example.com/chart
  "The chart"
"""


def test_a_piped_chat_reply_is_markdown():
    assert paragraphs("<think>\nLet me see.\n</think>\n\nIt is Lisbon.", "standard input") == ["It is Lisbon."]


def test_markdown_book():
    first = "Tides\n\nThe *first* day\n\nSay [Mara](/mˈɑɹə/) [pause:1.5s] and see the chart.\n\nNoon\n\n"
    first += "```sh\n## not a heading\n```"
    chapters = [Chapter("The first day", first), Chapter("Second day", "Second day\n\nIt rained.")]
    for name in ("a.md", "A.MARKDOWN", "a.txt", "standard input"):
        assert read_stream(io.BytesIO(MARKDOWN.encode()), name) == Document(
            chapters, Metadata("Tides: a Log", "A. Harlow, name_less", "en-GB"), left_out=(Furniture.NOTES,)
        )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\nIt began here.\n\n---\nAnd went on.", ["It began here.", "And went on."]),
        ("+++\ntitle = 'T'\n+++\nBody.", ["Body."]),
        ("- one\n  more\n- [x] two\n\n3. three\n3. four", ["one more", "two", "3. three", "4. four"]),
        ("| A | B |\n|---|---|\n| 1 | 2 |", ["A; B", "A: 1; B: 2"]),
        ("> Quoted\n> words.", ["Quoted words."]),
        ("First line  \nSecond line", ["First line", "Second line"]),
        ("Use `<!-- x -->` here.", ["Use `<!-- x -->` here."]),
        ("<div>Boxed<script>no</script></div>\n\nAfter.", ["Boxed", "After."]),
        ("<!-- never closed\n\nKept.", ["<!-- never closed", "Kept."]),
        ("[pause:2s][sic] [a]\n\n[a]: /x", ["[pause:2s][sic] a"]),
        ("東京は\n雨です。", ["東京は雨です。"]),
        ("| Day |\n|---|\n| 1 | more |", ["Day", "Day: 1; more"]),
        ("| x | y |\n|---|---|\n| low | $|a|$ |", ["x; y", "low; y: $\\vert a\\vert $"]),
        ("<think>\n# Plan\n\n```\nHm.\n</think>\nYes.", ["Yes."]),
        ('<details type="reasoning">\n<summary>Thought</summary>\n\n> Hm.\n</details>\n\nYes.', ["Yes."]),
        ("<think> and </think> enclose it.", ["<think> and </think> enclose it."]),
        ("So\n$$\na\n- b\n\n= c\n$$\nholds.", ["So", "$$ a - b = c $$", "holds."]),
        ("✅ Fast\n❌ Cheap\n**Size:** small", ["✅ Fast", "❌ Cheap", "**Size:** small"]),
        ("[Ana]: Hello.\n\n[Bo]: Bye!", ["[Ana]: Hello.", "[Bo]: Bye!"]),
        ("Match [^a-z] here.[^1]", ["Match [^a-z] here."]),
        ("<script>\nx = 1\n\ny = 2\n</script>\n\n<style>p {}</style>\n\nText.", ["Text."]),
        ("<Note>\n\nInside.\n\n</Note>", ["Inside."]),
        ("<div>\nA List<T> in a <textarea> or `<script>`.\n</div>", ["A List<T> in a <textarea> or `<script>`."]),
        (">" * 60 + " Deep.", ["Deep."]),
    ],
)
def test_markdown_blocks(source, expected):
    assert paragraphs(source, "a.md") == expected


NOTED = """It rained[^rain] all day.[^2] We left.

- Boots[^3]

The end.

[^rain]: Hard,
and long.

    It flooded.
[^2]: Monday.
[^3]: Wet.

After the notes.
"""


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("skip", "It rained all day. We left.|Boots|The end.|After the notes."),
        (
            "paragraph",
            "It rained all day. We left.|Hard, and long.|It flooded.|Monday.|Boots|The end.|Wet.|After the notes.",
        ),
        (
            "chapter",
            "It rained all day. We left.|Boots|The end.|After the notes.|Hard, and long.|It flooded.|Monday.|Wet.",
        ),
    ],
)
def test_markdown_footnotes_are_placed(place, expected):
    document = read_stream(io.BytesIO(NOTED.encode()), "a.md", options=ReadingOptions(notes=place))
    assert document.text.split("\n\n") == expected.split("|")


def test_links_to_its_own_headings_are_a_markdown_files_contents():
    contents = "1. [Start](#getting-started)\n2. [Café](#caf%C3%A9)\n   - **[More](#end)**\n\n"
    others = "- [Shop](https://example.com)\n- [Gone](#nowhere)\n- [Lost](#nothing)\n"
    body = f"## Getting started\n\nOne.\n\n## Café\n\nTwo.\n\n## The rest {{#end}}\n\n{others}"
    document = read_stream(io.BytesIO((contents + body).encode()), "a.md")
    assert document.left_out == (Furniture.CONTENTS,)
    assert document.text.startswith("Getting started") and all(word in document.text for word in ("Shop", "Gone"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>un<b>believ</b>able <i>two</i> <i>words</i>", ["unbelievable two words"]),
        ("<P>One<P>Two<DIV>Three</DIV>Four", ["One", "Two", "Three", "Four"]),
        ("<p>caf&eacute;&nbsp;&amp; R&D &#8217; 1 < 2 ex&shy;tra", ["café & R&D ’ 1 < 2 extra"]),
        ("<script>if (a<b) x('<p>no')</script><style>p{}</style><nav><a>Home</nav><p>Yes", ["Yes"]),
        ("<head><title/><script src='a'/><p>Yes", ["Yes"]),
        ("<head><title>Unclosed<body><p>Yes", ["Yes"]),
        ("<p hidden>no<p style='display: none'>no<p aria-hidden=true>no<p>Yes", ["Yes"]),
        ("<style>.x{display:none} @media print{.y{display:none}}</style><p class='a x'>no<p class=y>Yes", ["Yes"]),
        ("<p><ruby>東京<rp>(<rt>とうきょう<rp>)</ruby>は\n雨", ["東京は雨"]),
        ('<p>con<span epub:type="pagebreak">12</span>tinued<span class="pagenum">[13]</span>', ["continued"]),
        ('<p>A<sup><a href="#n">1</a></sup> b<a href="#n">[2]</a> c<a role="doc-noteref">3</a>', ["A b c"]),
        ('<p>10<sup>3</sup> on the 1<sup>st</sup>, see <a href="#c">4</a>', ["10³ on the 1st, see 4"]),
        ("<ul><li>a<li>b<ol start=3><li><p>c<li>d</ol></ul>", ["a", "b", "3. c", "4. d"]),
        ("<table><tr><th>A<th>B<tr><td>1<td><td>2</table>", ["A, B", "1, 2"]),
        ("<p>One line<br>goes on.<br/>Next<br><br>last", ["One line goes on.", "Next", "last"]),
        ("<h2>Chapter 1<br>Rain</h3>Text<h2>Open<p>More", ["Chapter 1 Rain", "Text", "Open", "More"]),
        ("<pre>It was a long\nline.\n\nNext.</pre>", ["It was a long line.", "Next."]),
        ('<p title="a > b"><img alt="T">he <img alt="A map">end<!-- <p>no --><![if x]>', ["The end"]),
        ('<p class="open>Kept</p><p class="b">too', ["Kept", "too"]),
        ("<font>" * 2000 + "Deep", ["Deep"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_html_blocks(source, expected):
    assert paragraphs(source, "a.HTML") == expected


@pytest.mark.parametrize("name", ["a.md", "a.txt", "standard input"])
@pytest.mark.parametrize(
    "tag", ["textarea", "script", "style", "title", "xmp", "pre", "nav", "iframe", "template", "head", "T", "?php"]
)
def test_a_tag_that_is_only_mentioned_hides_nothing(tag, name):
    lines = [f"<{tag}> is one way.", f"Put <{tag}> there.", f"Close it with `</{tag}>` later.", "The end."]
    assert paragraphs("\n\n".join(lines), name) == lines
    assert paragraphs("# Forms\n\n" + "\n\n".join(lines), name) == ["Forms", *lines]


@pytest.mark.parametrize(
    ("css", "body"),
    [
        (".tab{display:none}.tab.active{display:block}", "<div class='tab active'>Yes</div>"),
        (".tab.active{display:block}.tab{display:none}", "<div class=tab>Yes</div>"),
        (".a{display:none}@media (min-width:40em){.a{display:flex}}", "<p class=a>Yes"),
        ("@media (max-width:40em){.a{display:none}}", "<p class=a>Yes"),
        (".a{display:none}@layer x{@supports (a:b){.md\\:block{display:block}}}", "<p class='a md:block'>Yes"),
        (".a{display:none}#b{display:block}", "<p class=a id=b>Yes"),
        (".a{display:none}input:checked+div{display:block}", "<input><div class=a>Yes</div>"),
        (".a{display:none}.open>:not(b){display:block}", "<div class=open><p class=a>Yes</div>"),
        (".a{display:none;&.on{display:block}}", "<p class=a>Yes"),
        (".a{display:none;display:grid}", "<p class=a>Yes"),
        (".a{--display:none;content:'display:none'}.a:before{display:none}", "<p class=a>Yes"),
        (".a{display:none}", "<p class=a style='display:block'>Yes"),
        (".a{visibility:hidden}", "<div class=a><p style='visibility:visible'>Yes</div>"),
        (".a{visibility:hidden}.b{visibility:visible}", "<div class=a><p class=b>Yes</div>"),
        ("", "<noscript><style>.a{display:none}</style></noscript><p class=a>Yes"),
        (".a{display:block}", "<p class=a hidden>Yes"),
        ("</style><style media=print>.a{display:none}", "<p class=a>Yes"),
        ("", "<p hidden=until-found>Yes"),
        ("", "<div aria-hidden=true><main>Yes</main></div>"),
        ("", "<h2><button>Yes</button></h2>"),
        ("", "<nav><p>Yes"),
        ("", "<textarea>Yes</textarea>"),
        ("", "<!-- <p>Yes"),
    ],
)
def test_text_that_may_be_visible_is_read(css, body):
    page = f"<style>p{{display:block}}.gone{{display:none}}.gone::after{{display:block}}{css}</style>"
    assert paragraphs(f"{page}<p class=gone>No</p>{body}", "a.html") == ["Yes"]


def test_a_button_is_read_only_inside_a_sentence():
    page = "<p>Press <button>Start</button> to go. <button>Share</button><pre>ls <button>Copy</button></pre>"
    assert paragraphs(page, "a.html") == ["Press Start to go.", "ls"]


@pytest.mark.parametrize("unit", ["<div>", "<ul><li>", "<li><dd>", "<h1><a>", "<table><td>", "<b id={}><p>"])
def test_deep_nesting_loses_no_text(unit):
    page = "".join(unit.format(depth) + "w " for depth in range(5000))
    assert " ".join(paragraphs(page, "a.html")).count("w") == 5000


SAVED = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ANSI": lambda text: text.encode("cp1252"),
    "copied from a page": lambda text: text.replace("> ", ">\xa0").replace("# ", "#\xa0").encode(),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# One\n\n<textarea> takes the café’s\ntext.\n\n- a list\n"),
        ("a.html", "<meta charset=utf-8>\n<h1>One</h1>\n<p>The café wasn’t\nopen.</p>\n"),
    ],
)
def test_a_document_reads_alike_however_it_was_saved(name, text, form):
    assert read_stream(io.BytesIO(SAVED[form](text)), name) == read_stream(io.BytesIO(text.encode()), name)


def test_html_page_is_recognised_by_content():
    page = """<!-- saved --><!DOCTYPE html><html lang=fr><title> Tides </title><meta name=Author content="A. Harlow">
    <h1>Tides</h1><p>Opening.<h2>One</h2><p>A.<h3>Sub</h3><h2>Two</h2><p>B."""
    chapters = [Chapter("Tides", "Tides\n\nOpening."), Chapter("One", "One\n\nA.\n\nSub"), Chapter("Two", "Two\n\nB.")]
    assert read_stream(io.BytesIO(page.encode()), "a.txt") == Document(chapters, Metadata("Tides", "A. Harlow", "fr"))


@pytest.mark.parametrize(
    ("declaration", "text", "saved_as"),
    [
        ("<meta charset=Shift_JIS>", "東京は雨です", "shift_jis"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">', "Привет", "cp1251"),
        ("<?xml version='1.0' encoding='iso-8859-2'?>", "Łódź", "iso8859-2"),
        ("<meta charset=iso-8859-1>", "“café”", "cp1252"),
        ("<meta charset=iso-8859-1>", "“café”", "utf-8"),
        ("<meta charset=iso-8859-1>", "“café”", "utf-16"),
        ("<meta charset=utf-8>", "“café”", "cp1252"),
        ("<meta charset=nonsense>", "“café”", "utf-8"),
    ],
)
def test_declared_charset(declaration, text, saved_as):
    assert read_stream(io.BytesIO(f"{declaration}<p>{text}".encode(saved_as)), "a.html").chapters[0].text == text


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
@pytest.mark.parametrize(
    "unit", ["<a ", '<a b="', "<a b='", "<!--", "<title>", "<sup>", "[", "`", " ", "a", "a-\n", "é"]
)
def test_long_repetitive_input_is_read(name, unit):
    assert read_stream(io.BytesIO(f"<b>Word</b> {unit * 10_000}.".encode()), name).chapters


PARTS = '< > </ <p> </p> <h1> <li> <ol> <td> <pre> <br> <!-- --> <a " = & &#0; # \n \n\n - 1. | --- ``` [ ] : word'


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([" ", *PARTS.split(" ")]), max_size=40), st.sampled_from(["a.md", "a.html"]))
def test_any_markup_gives_clean_paragraphs_or_a_refusal(parts, name):
    try:
        found = paragraphs("".join(parts), name)
    except InputError as error:
        assert re.search("empty|no text", str(error))
    else:
        assert all(paragraph == paragraph.strip() != "" and paragraph.isprintable() for paragraph in found)
