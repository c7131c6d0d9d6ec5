"""What a narrator leaves out of a book, where the notes go, and which chapters are read."""

import io
import textwrap

import pytest
from epubs import epub
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.errors import InputError
from corevoice.io.documents import Chapter, Document, Metadata, ReadingOptions, read_stream
from corevoice.io.documents.script import script_of


def read(source, name="a.txt", **options):
    data = source if isinstance(source, bytes) else source.encode()
    return read_stream(io.BytesIO(data), name, options=ReadingOptions(**options))


def page(body, **options):
    return read(epub({"a.xhtml": body}, contents=None), "a.epub", **options).text.split("\n\n")


GUTENBERG = """The Project Gutenberg eBook of Tides

This ebook is for the use of anyone anywhere.

Title: Tides

Author: A. Harlow

Language: English

*** START OF THE PROJECT GUTENBERG EBOOK TIDES ***

Produced by Somebody and the Online Distributed Proofreading Team

TIDES

CONTENTS

CHAPTER                       PAGE

I. The Storm                     1

II. The Morning                 14

CHAPTER I.

The Storm

The lamp was lit[1] at dusk. [Pg 2] It burned all night.

[Illustration]

[Footnote 1: It took whale oil.

So did the others.]

CHAPTER II.

The Morning

By dawn the sea was still.

[Illustration: The harbour.]

INDEX

Lamp, 1, 7

Sea, the, 14-16

End of the Project Gutenberg EBook of Tides

*** END OF THE PROJECT GUTENBERG EBOOK TIDES ***

Updated editions will replace the previous one.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_gutenberg_text_keeps_only_the_book(line_end):
    document = read(GUTENBERG.replace("\n", line_end))
    assert document.metadata == Metadata("Tides", "A. Harlow", "English")
    assert document.chapters == [
        Chapter("Tides", "TIDES"),
        Chapter("CHAPTER I.", "CHAPTER I.\n\nThe Storm\n\nThe lamp was lit at dusk. It burned all night."),
        Chapter("CHAPTER II.", "CHAPTER II.\n\nThe Morning\n\nBy dawn the sea was still.\n\nThe harbour."),
    ]
    gutenberg = ["Project Gutenberg's header", "Project Gutenberg's licence"]
    assert set(document.left_out) == {*gutenberg, "the contents", "notes", "the index", "page numbers"}


def test_all_can_be_kept():
    text = read(GUTENBERG, keep_all=True, notes="chapter").text
    for words in (
        "anyone anywhere",
        "II. The Morning 14",
        "night.\n\nIt took whale oil.\n\nSo did the others.",
        "Updated",
    ):
        assert words in text


@pytest.mark.parametrize(
    "text",
    [
        "Contents\n\nTwo cables\n\nOne charger\n\nPlug it in first.",
        "Index\n\nThe index rose by 3\n\nIt fell again on Monday, and nobody knew why.",
        "The end of Project Gutenberg was never in sight.\n\nIt goes on.",
        "Choose (1) or (2).\n\n(1) Stay.\n\n(2) Go.",
        "As Ames showed [1], it floats.\n\n[1] Ames, On Floating.",
        "B\n\nbat: a mammal.\n\nC\n\nCat: another.",
    ],
)
def test_what_only_resembles_furniture_is_read(text):
    document = read(text)
    assert (document.text, document.left_out) == (text, ())


def test_linked_contents_need_no_title_and_a_link_back_is_silent():
    links = "".join(f'<p>{n}. <a href="#c{n}">Tale {n}</a></p>' for n in (1, 2, 3))
    tales = "".join(f'<h2 id="c{n}">Tale {n}</h2><p><a href="#top">ToC</a></p><p>It ended.</p>' for n in (1, 2, 3))
    assert page(links + tales) == ["Tale 1", "It ended.", "Tale 2", "It ended.", "Tale 3", "It ended."]


def test_numbered_contents_need_no_title():
    titles = ["Of Rain", "Of the Wind", "Of Sun"]
    listed = "".join(f"{'I' * number}. {title}\n\n" for number, title in enumerate(titles, 1))
    document = read(listed + "".join(f"{title}\n\n{'It was so. ' * 60}\n\n" for title in titles))
    assert [chapter.title for chapter in document.read_chapters] == titles and "II." not in document.text


def test_contents_that_were_joined_into_one_paragraph():
    titles = ["Chapter 1. Rain", "Chapter 2. Wind", "Chapter 3. Sun"]
    assert page(f"<p>{' '.join(titles)}</p>" + "".join(f"<h2>{title}</h2>" for title in titles)) == titles


def test_the_contents_of_a_text_give_its_chapters():
    tales = ["THE MERMAID", "THE GIANT", "THE BELL"]
    listed = "".join(f"{title.title()}      {number}\n\n" for number, title in enumerate(tales, 4))
    document = read(f"CONTENTS\n\n{listed}" + "".join(f"{title}\n\nIt was long ago.\n\n" for title in tales))
    assert [chapter.title for chapter in document.read_chapters] == tales


@pytest.mark.parametrize("foot", ["{n}", "- {n} -", "Page {n} of 9", "THE TIDES   {n}", "{n}\n\n\fThe Tides"])
def test_page_numbers_and_running_heads_leave_the_sentence_whole(foot):
    words = "the tide came in over our flat grey sands and " * 90 + "then"
    lines = textwrap.wrap(f"Then {words} stopped.", 60)
    pages = ["\n".join(lines[first : first + 15]) for first in range(0, len(lines), 15)]
    document = read("".join(f"{text}\n\n{foot.format(n=n)}\n\n" for n, text in enumerate(pages, 1)))
    assert document.text == f"Then {words} stopped."
    assert "page numbers" in document.left_out


def test_page_numbers_in_braces_count_up():
    assert read("It {7} was {8} a {9} long {10} day.").text == "It was a long day."


def test_numbered_stanzas_are_not_pages():
    stanza = "The tide came in,\nthe tide went out,\n" * 4 + "And that was all.\n\n"
    assert read("".join(f"{number}\n\n{stanza}" for number in range(1, 6))).left_out == ()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<div class="dropcap">T</div><p>he harbour froze.</p>', "The harbour froze."),
        ("<div>“T</div><p>HE harbour froze.”</p>", "“THE harbour froze.”"),
        ('<div class="figleft"><img src="w.png" alt="W"/></div><p>hen it rang we left.</p>', "When it rang we left."),
        ('<p><img alt="Illustrated W"/> hen it rang we left.</p>', "When it rang we left."),
        ('<div><img class="drop-cap" alt="T"/></div><p>THE harbour froze.</p>', "THE harbour froze."),
        ('<p><span class="dropcap">M</span>\n r. Hale left.</p>', "Mr. Hale left."),
        ('<div class="dropcap">A</div><p>man came in.</p>', "A man came in."),
        ('<div class="dropcap">A</div><p>fter that he left.</p>', "After that he left."),
        ('<div class="dropcap">I</div><p>t was late.</p>', "It was late."),
        ('<div class="dropcap">I</div><p>was late.</p>', "I was late."),
        ('<div class="dropcap">É</div><p>rase una vez.</p>', "Érase una vez."),
        ('<p><span class="dropcap">I</span> went.</p>', "I went."),
    ],
)
def test_a_drop_capital_joins_its_word(body, expected):
    assert page(body) == [expected]


NOTED = [
    '<p>It flooded<a epub:type="noteref" href="#n">1</a> often.</p><p>We left.</p>'
    '<aside epub:type="footnote" id="n"><p>See the survey.</p></aside>',
    '<p>It flooded<span class="footnote">See the survey.</span> often.</p><p>We left.</p>',
    '<p>It flooded<sup><a href="#f" id="r">2</a></sup> often.</p><p>We left.</p><p id="f">2. See the survey.</p>',
    '<p>It flooded<a id="r"/><a href="#f" class="fnanchor">[A]</a> often.</p><p>We left.</p><div class="footnotes">'
    '<h3>FOOTNOTES:</h3><div class="footnote"><p><a id="f"/><a href="#r">[A]</a> See the survey.</p></div></div>',
    '<p>It flooded<a href="#note-1" id="noteref-1">1</a> often.</p><p>We left.</p><p><a id="note-1"/></p>'
    '<p class="foot">1 (<a href="#noteref-1">return</a>)<br/>[ See the survey.]</p>',
    '<p>It flooded<a href="#f" role="doc-noteref"><sup>1</sup></a> often.</p><p>We left.</p>'
    '<section role="doc-endnotes"><ol><li id="f"><p>See the survey.<a href="#r">↩</a></p></li></ol></section>',
    "<p>It flooded [Footnote: See the survey.] often.</p><p>We left.</p>",
    "<p>It flooded(*) often.</p><pre>(*) See the survey.</pre><p>We left.</p>",
]


@pytest.mark.parametrize("body", NOTED)
def test_a_note_is_skipped_or_read_after_its_paragraph_or_chapter(body):
    assert page(body) == ["It flooded often.", "We left."]
    assert page(body, notes="paragraph") == ["It flooded often.", "See the survey.", "We left."]
    assert page(body, notes="chapter") == ["It flooded often.", "We left.", "See the survey."]


@pytest.mark.parametrize("file", ["end.xhtml", "notes.xhtml"])  # the second is outside the reading order
def test_notes_in_a_file_of_their_own_join_the_chapter_of_their_mark(file):
    pages = {
        "a.xhtml": f'<h1>One</h1><p>First.<a epub:type="noteref" href="{file}#n1">1</a></p>',
        "b.xhtml": "<h1>Two</h1><p>Second.</p>",
        file: '<h1>Notes</h1><p id="n1"><a href="a.xhtml"><sup>1</sup></a> A remark.</p>',
    }
    book = epub(pages, contents=None)
    assert read(book, "a.epub").text == "One\n\nFirst.\n\nTwo\n\nSecond."
    assert read(book, "a.epub", notes="chapter").text == "One\n\nFirst.\n\nA remark.\n\nTwo\n\nSecond."


def test_a_note_in_a_list_of_notes_may_have_several_paragraphs():
    assert read("It rose[1] and fell.[2]\n\n[1] At six.\n\nOr at seven.\n\n[2] At noon.\n\nWe left.").text == (
        "It rose and fell.\n\nWe left."
    )


def test_a_note_never_comes_inside_a_sentence():
    body = '<p>The ferry<span class="footnote">Of oak.</span> crossed,</p><p>And sank.</p><p>We swam.</p>'
    assert page(body, notes="paragraph") == ["The ferry crossed,", "And sank.", "Of oak.", "We swam."]


def test_a_raised_link_to_a_section_takes_nothing_away():
    assert page('<p>See<sup><a href="#s">2</a></sup> below.</p><p id="s">The tide turns.</p>')[-1] == "The tide turns."


def test_chapters_follow_the_contents_at_any_depth():
    def entry(anchor, title, below=""):
        return f'<li><a href="../a.xhtml#{anchor}">{title}</a><ol>{below}</ol></li>'

    tales = entry("t1", "The Mill") + entry("t2", "The Inn")
    nav = f'<nav epub:type="toc"><ol>{entry("v", "Prólogo", entry("p", "Sallies", tales))}</ol></nav>'
    body = '<h1 id="v">Prólogo</h1><p>Idle.</p><h2 id="p">Sallies</h2>'
    body += '<h3 id="t1">Mill</h3><p>A.</p><h3 id="t2">Inn</h3><p>B.</p>'
    document = read(epub({"a.xhtml": body}, replaced={"OPS/n/nav.xhtml": nav}), "a.epub")
    assert [chapter.title for chapter in document.chapters] == ["Prólogo", "The Mill", "The Inn"]
    assert document.chapters[1].text == "Sallies\n\nMill\n\nA."


FIVE = "# Contents\n\nOne 1\n\nTwo 2\n\n" + "".join(
    f"# {title}\n\nText.\n\n" for title in ("One", "Two", "Three", "Four")
)


@pytest.mark.parametrize(
    ("choice", "numbers"),
    [
        (None, [2, 3, 4, 5]),
        ("2-3,5", [2, 3, 5]),
        (" 5, 2 – 3", [2, 3, 5]),
        ("4-", [4, 5]),
        ("-2", [2]),
        (1, [1]),
        ([3, 4], [3, 4]),
    ],
)
def test_chapters_are_chosen_by_their_numbers(choice, numbers):
    chapters = read(FIVE, "a.md", chapters=choice).chapters
    assert [number for number, chapter in enumerate(chapters, 1) if not chapter.left_out] == numbers


@pytest.mark.parametrize(
    ("choice", "fault"),
    [
        ("6", "no chapter 6"),
        ("0-2", "no chapter 0"),
        ("4-2", "backwards"),
        ("two", "2-5,9"),
        ("", "2-5,9"),
        ("-", "2-5,9"),
    ],
)
def test_a_bad_choice_is_refused(choice, fault):
    with pytest.raises(InputError, match=fault):
        read(FIVE, "a.md", chapters=choice)


PARAGRAPHS = st.lists(
    st.sampled_from(["Contents", "1. a", "# b", "<p>c</p>", "T", "he end[1]", "[1] d", "Chapter 2"]), min_size=1
)
TITLES = st.text("ab [:]é", max_size=8).map(lambda title: " ".join(title.split()))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(TITLES, PARAGRAPHS), min_size=1, max_size=4), TITLES)
def test_the_text_of_a_dry_run_reads_back_as_the_same_book(chapters, author):
    document = Document([Chapter(title, "\n\n".join(texts)) for title, texts in chapters], Metadata("T", author, "en"))
    assert read(script_of(document).replace("\n", "\r\n"), "edited.md") == document
