import io
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.io.documents import read_stream

PARAGRAPHS = [
    "Chapter 1: The Long Road Out of the Valley",
    "The keeper of the lighthouse, a well-known man named Mr. Harlow, climbed the stairs at dusk. He had counted them "
    "once, and there were 112. Nobody believed him, though the figure is given in Chapter 2 of his book.",
    "“Is it lit?” asked Mara. “It is,” he said - and it was, for the first time since 1999. Then the wind rose and "
    "the boats came in from the North Sea one by one.",
    "“Good.”",
    "CHAPTER II.",
    "Morning came late. The gulls were on the rail—all of them—and the self-appointed harbour master was asleep in "
    "his chair, as he had been on every morning of that long and quiet year.",
]
BOOK = "\n\n".join(PARAGRAPHS)


def read(text):
    return read_stream(io.BytesIO(text.encode()), "a.txt")


def paragraphs(text):
    return [paragraph for chapter in read(text).chapters for paragraph in chapter.text.split("\n\n")]


def titles(text):
    return [chapter.title for chapter in read(text).chapters]


def wrapped(width, between="\n\n", texts=PARAGRAPHS, **options):
    return between.join(textwrap.fill(text, width, break_long_words=False, **options) for text in texts)


@pytest.mark.parametrize("margin", ["", "    ", "> "])
def test_every_width_reads_as_unwrapped(margin):
    for width in range(16, 220):
        assert read(wrapped(width, initial_indent=margin, subsequent_indent=margin)) == read(BOOK), width
    assert paragraphs(BOOK) == PARAGRAPHS
    assert titles(BOOK) == [PARAGRAPHS[0], "CHAPTER II."]


@pytest.mark.parametrize("indent", ["  ", "\t"])
def test_paragraphs_marked_by_indentation(indent):
    for width in range(20, 220):
        assert paragraphs(wrapped(width, "\n", initial_indent=indent)) == PARAGRAPHS, width


def test_paragraphs_marked_by_a_short_last_line_or_one_to_a_line():
    assert paragraphs(wrapped(72, "\n")) == PARAGRAPHS
    assert paragraphs("\n".join(PARAGRAPHS)) == PARAGRAPHS


def test_double_spacing_and_cuts_inside_words():
    assert paragraphs(wrapped(60).replace("\n", "\n\n")) == PARAGRAPHS
    for width in (30, 45, 60):
        folded = ["\n".join(re.findall(f".{{1,{width}}}", text)) for text in PARAGRAPHS]
        assert paragraphs("\n\n".join(folded)) == PARAGRAPHS


@pytest.mark.parametrize(
    "texts",
    [
        [
            "第一章 雨",
            "東京は朝から雨でした。傘を持たずに出た私は、駅の前で長いあいだ待ちました。",
            "夜になって、ようやく空が晴れてきました。",
        ],
        [
            "第一章 春天",
            "今天天气很好，我们一起去公园散步。路上遇到了很多老朋友，大家都很高兴。",
            "晚上回到家里，我给母亲写了一封长信。",
        ],
    ],
)
def test_chinese_and_japanese(texts):
    for width in range(8, 40):
        assert paragraphs("\n\n".join(textwrap.fill(text, width) for text in texts)) == texts, width
    assert paragraphs("\n".join(texts)) == texts
    assert titles("\n".join(texts)) == texts[:1]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("exam-\nple", "example"),
        ("under-\nstanding", "understanding"),
        ("well-\nknown", "well-known"),
        ("twenty-\nfive", "twenty-five"),
        ("mother-in-\nlaw", "mother-in-law"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("CD-\nSeller", "CD-Seller"),
        ("harbour-\nzorvane", "harbour-zorvane"),
        ("1914-\n1918", "1914-1918"),
        ("Zor\xad\nvane", "Zorvane"),
    ],
)
def test_hyphen_at_a_line_end(broken, whole):
    assert paragraphs(f"They spoke of the {broken} at length.") == [f"They spoke of the {whole} at length."]


@pytest.mark.parametrize(
    "lines",
    [
        ["Shopping list", "eggs", "brown bread", "milk"],
        ["Bring these:", "- a lamp", "- some rope", "1. Tie it", "2. Climb"],
        ["7.", "Winter.", "The snow came early that year and it stayed until the end of March."],
        ["The Long Road", "It was a dark night and the rain had not stopped for a week."],
        ["Jane Doe", "12 Harbour Street", "Springfield"],
    ],
)
def test_headings_and_items_stay_apart(lines):
    assert paragraphs("\n".join(lines)) == lines


def test_wrapped_list_items():
    items = ["1. Take the lamp down from its hook and fill it with oil from the Blue Can", "2. Trim the wick with care"]
    for width in range(20, 80):
        for hanging in ("", "   "):
            assert paragraphs(wrapped(width, "\n", items, subsequent_indent=hanging)) == items, width


@pytest.mark.parametrize(
    "heading", ["Chapter 3", "CHAPTER IV.", "Prologue", "Chapter Twenty-One", "Capítulo 2. El mar"]
)
def test_headings(heading):
    assert titles(f"Preface\n\nSome words.\n\n{heading}\n\nMore words.") == ["Preface", heading]


@pytest.mark.parametrize(
    "prose",
    ["Chapter 3 explains it.", "Part of it fell.", "Introduction of the tax failed.", "Book a room", "Act I was dull."],
)
def test_prose_that_begins_like_a_heading(prose):
    assert titles(f"Some words.\n\n{prose}\n\nMore words.") == [""]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("caption", ["", "Contents\n\n"])
@pytest.mark.parametrize("foreword", ["", "This book is for my mother, who asked for it.\n\n"])
def test_table_of_contents_is_left_out(between, caption, foreword):
    headings = ["Prologue", "Chapter 1. The Start", "Chapter 2. The End"]
    body = "".join(f"{heading}\n\nSomething happened.\n\n" for heading in headings)
    document = read(f"Title: Tides\nAuthor: A. Harlow\n\n{caption}{between.join(headings)}\n\n{foreword}{body}")
    assert (document.metadata.title, document.metadata.author) == ("Tides", "A. Harlow")
    assert [chapter.title for chapter in document.chapters] == ["Tides", *headings]
    assert document.chapters[0].text == f"Title: Tides\n\nAuthor: A. Harlow\n\n{foreword}".strip()
    assert document.chapters[1].text == "Prologue\n\nSomething happened."


def test_parts_whose_chapters_count_from_one_and_bare_numerals():
    part = "PART {}\n\nChapter 1\n\nShort.\n\nChapter 2\n\nShort.\n\n"
    document = read(part.format("ONE") + part.format("TWO"))
    assert [chapter.title for chapter in document.chapters] == ["Chapter 1", "Chapter 2"] * 2
    assert document.chapters[2].text == "PART TWO\n\nChapter 1\n\nShort."
    assert titles("I.\n\nIt began.\n\nII.\n\nIt ended.") == ["I.", "II."]


PARTS = [
    "\n",
    "\n",
    "\n\n",
    " ",
    " ",
    "  ",
    "\t",
    "-",
    ".",
    "- ",
    "1. ",
    "Chapter 2",
    "word",
    "The",
    "雨",
    "。",
    "* * *",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PARTS) | st.text("abé“>\xad", max_size=4), max_size=60))
def test_no_letter_is_lost_or_moved(parts):
    text = "Start " + "".join(parts)
    found = paragraphs(text)
    assert re.findall(r"\w", "".join(found)) == re.findall(r"\w", text)
    assert all(paragraph == paragraph.strip() != "" and "\n" not in paragraph for paragraph in found)


def test_japanese_with_latin_words_wrapped_by_characters():
    text = (
        "Debian プロジェクトは 1993 年に始まりました。Linux カーネルと何千もの GNU のソフトウェアから成り立っています。"
        * 3
    )
    for width in range(20, 60):
        found = paragraphs(f"{textwrap.fill(text, width)}\n\n" * 2)
        assert [paragraph.replace(" ", "") for paragraph in found] == [text.replace(" ", "")] * 2, width
