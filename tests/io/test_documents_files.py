import gzip
import io
import os
import shutil
import subprocess
import sys
import threading
import tracemalloc
import zipfile

import pytest
from epubs import epub
from hypothesis import given, settings
from hypothesis import strategies as st

from corevoice.errors import InputError
from corevoice.io.documents import Chapter, Metadata, read_document, read_stream

CHAPTERS = [
    Chapter("Chapter One", "I\n\nFirst.\n\nSection."),
    Chapter("Two", "II\n\nSecond.\n\nStill second."),
    Chapter("Three", "Third."),
]


def encryption(path):
    return {"META-INF/encryption.xml": f'<encryption><enc:CipherReference URI="{path}"/></encryption>'}


@pytest.mark.parametrize("contents", ["nav", "ncx"])
def test_epub(contents):
    book = epub(contents=contents, replaced=encryption("OPS/font.otf"))
    document = read_stream(io.BytesIO(book), "download")
    assert (document.metadata, document.chapters) == (Metadata("Tides & Rain", "A. Harlow", "en"), CHAPTERS)
    assert document.left_out == ("pages outside the reading order",)


@pytest.mark.parametrize("stated", ["", "<dc:language>und</dc:language>"])
def test_an_epub_that_states_no_language_takes_that_of_its_pages(stated):
    package = f"""<package><metadata>{stated}</metadata><manifest><item id="a" href="a.xhtml"/></manifest>
    <spine><itemref idref="a"/></spine></package>"""
    files = {"OPS/book.opf": package, "OPS/a.xhtml": '<html xml:lang="fr"><body><p>Bonjour.</p></body></html>'}
    assert read_stream(io.BytesIO(epub(replaced=files)), "a").metadata.language == "fr"


def test_epub_without_contents_is_cut_at_headings_or_files():
    assert [chapter.title for chapter in read_stream(io.BytesIO(epub(contents=None)), "a").chapters] == ["I", "II"]
    book = epub({"z.xhtml": "<p>One.", "a.xhtml": "<p>Two."}, contents=None)
    assert [chapter.text for chapter in read_stream(io.BytesIO(book), "a").chapters] == ["One.", "Two."]


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (epub(replaced=encryption("OPS/text/b.xhtml")), "DRM"),
        (epub()[:-200], "damaged"),
        (epub(replaced={"OPS/text/b.xhtml": None}), "damaged.*b.xhtml' is missing"),
        (epub(replaced={"OPS/book.opf": None}), "damaged.*no package"),
        (epub({"a.xhtml": "<img src='a.jpg'/>"}), "no text"),
        (b"Not found", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_books_are_refused(data, fault):
    with pytest.raises(InputError, match=f"^a.EPUB .*{fault}"):
        read_stream(io.BytesIO(data), "a.EPUB")


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "x")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (rb"{\rtf1\ansi Hello}", "RTF"),
        (zipped("a.txt"), "zip"),
        (gzip.compress(b"Hello", mtime=0), "compressed"),
        (b"RIFF\x24\0\0\0WAVEfmt ", "sound"),
        (b"\x89PNG\r\n\x1a\n", "image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(data, kind):
    with pytest.raises(InputError, match=f"^f .*{kind}"):
        read_stream(io.BytesIO(data), "f")


@pytest.mark.parametrize("text", ["ID3 tags name a song.", "RIFF is a container.", "BMW makes cars.", "PK is short."])
def test_words_that_begin_like_a_signature_are_text(text):
    assert read_stream(io.BytesIO(text.encode()), "f").chapters[0].text == text


def test_xhtml_that_an_html_parser_would_misread():
    page = '<title/><script src="a"/><p>One<span hidden=""/> two <![CDATA[a < b]]>.</p><x:p>Three<o:p/>.</x:p>'
    assert read_stream(io.BytesIO(epub({"a.xhtml": page})), "a").chapters[0].text == "One two a < b.\n\nThree."


def test_other_office_file_is_named():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("xl/workbook.xml", "<w/>")
    with pytest.raises(InputError, match="Office document"):
        read_stream(io.BytesIO(buffer.getvalue()), "a.txt")


def test_entities_are_not_nested_or_fetched():
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    prologue = f'<!DOCTYPE html [<!ENTITY e0 "ha">{bomb}<!ENTITY file SYSTEM "s.css">]>'
    book = epub({"a.xhtml": "<p>Say &e0;&e12;&file;.</p>"}, prologue=prologue)
    assert read_stream(io.BytesIO(book), "a").chapters[0].text == "Say ha."


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, len(epub()) - 1), st.integers(1, 255))
def test_any_damaged_byte_is_refused_or_loses_no_text(position, change):
    book = bytearray(epub())
    book[position] ^= change
    try:
        document = read_stream(io.BytesIO(bytes(book)), "a.epub")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        spoken = "".join(chapter.text for chapter in document.chapters)
        assert all(words in spoken for words in ("First.", "Second.", "Still second.", "Third."))


def test_limit_is_refused_before_reading(tmp_path):
    huge = tmp_path / "huge.txt"
    with huge.open("wb") as file:
        file.write(b"Words. " * 5000)
        file.truncate(1 << 30)
    bomb = tmp_path / "bomb.epub"
    bomb.write_bytes(epub({"a.xhtml": "word " * 9_000_000}))
    tracemalloc.start()
    for path in (huge, bomb):
        with pytest.raises(InputError, match=r"10,000,000 characters.*--max-characters"):
            read_document(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(("name", "form"), [("a.txt", "{}\n"), ("a.md", "{}"), ("a.html", "<html><p>{}</p>")])
def test_limit_counts_characters_not_bytes_or_tags(name, form):
    assert (
        read_stream(io.BytesIO(form.format("é" * 50).encode("utf-32")), name, max_characters=50).chapters[0].text
        == "é" * 50
    )
    with pytest.raises(InputError, match="--max-characters"):
        read_stream(io.BytesIO(form.format("é" * 51).encode()), name, max_characters=50)


def test_unusable_paths(tmp_path):
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "blank").write_bytes(b"\xef\xbb\xbf \r\n")
    for name, fault in [
        ("none", "No such file"),
        ("a\nb", "No such"),
        ("", "folder"),
        ("empty", "empty"),
        ("blank", "empty"),
    ]:
        with pytest.raises(InputError, match=fault) as refusal:
            read_document(tmp_path / name)
        assert "\n" not in str(refusal.value)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("data", [epub(), b"Some words. " * 9000], ids=["epub", "text"])
def test_pipe(tmp_path, data):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[data])
    writer.start()
    assert read_document(pipe) == read_stream(io.BytesIO(data), "a")
    writer.join()


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_plain_text_from_standard_input_imports_no_other_reader():
    script = """import sys, pathlib
before = set(sys.modules)
from corevoice.io.documents import read_document
print(read_document(pathlib.Path("/dev/stdin")).chapters[0].text)
print(*(set(sys.modules) - before) & {"selectolax", "html", "markdown_it", "numpy", "corevoice.text.g2p.english"})"""
    result = subprocess.run([sys.executable, "-c", script], input="Hello\nthere.", capture_output=True, text=True)
    assert result.stdout == "Hello there.\n\n"


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
@pytest.mark.parametrize("kind", ["epub2", "epub3", "html"])
def test_pandocs_output_reads_as_its_source(kind):
    source = b"---\ntitle: Tides\nauthor: Harlow\n---\n# One\n\nFirst.\n\n## Sub\n\n1. a\n2. b\n\n# Two\n\nSecond.\n"
    made = subprocess.run(
        ["pandoc", "-s", "--toc", "-t", kind, "-o", "-"], input=source, capture_output=True, check=True
    )
    document = read_stream(io.BytesIO(made.stdout), "a")
    assert (document.metadata.title, document.metadata.author) == ("Tides", "Harlow")
    assert document.text.endswith(read_stream(io.BytesIO(source), "a.md").text)
    assert [chapter.title for chapter in document.chapters][1:] == (
        ["One", "Two"] if kind == "html" else ["One", "Sub", "Two"]
    )
