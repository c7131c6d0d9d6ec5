"""Seeing a book before it is spoken, choosing its chapters, and keeping its cover."""

import io
import json
import subprocess
import sys

import av
import numpy as np
import pytest
from epubs import epub

PIPER = ["--model", "en_US-ljspeech-medium"]


def say(*arguments, status=0):
    command = [sys.executable, "-m", "corevoice", "say", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == status, done.stderr
    return done


def picture(codec, pixels):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 32, 48, pixels
    frame = av.VideoFrame.from_ndarray(np.full((48, 32, 3), 200, np.uint8), "rgb24").reformat(format=pixels)
    return b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))


def cover_of(path):
    with av.open(str(path)) as container:
        (stream,) = container.streams.video
        assert stream.disposition & av.stream.Disposition.attached_pic
        return bytes(next(container.demux(stream)))


@pytest.fixture
def book(tmp_path):
    package = """<package><metadata><dc:title>Tides</dc:title><dc:creator>A. Harlow</dc:creator><dc:date>1911</dc:date>
    <dc:description>&lt;p&gt;A log.&lt;/p&gt;</dc:description><meta name="cover" content="c"/></metadata><manifest>
    <item id="a" href="a.xhtml"/><item id="c" href="c.png" media-type="image/png"/></manifest>
    <spine><itemref idref="a"/></spine></package>"""
    body = """<p>A licence.</p><p>*** START OF THE PROJECT GUTENBERG EBOOK TIDES ***</p>
    <h2>Storm</h2><p>It blew<span class="footnote">Hard.</span> all night.</p><h2>Calm</h2><p>It stopped.</p>"""
    path = tmp_path / "tides.epub"
    path.write_bytes(epub({"a.xhtml": body}, replaced={"OPS/book.opf": package, "OPS/c.png": picture("png", "rgb24")}))
    return path


def test_the_list_needs_no_model(book):
    done = say("-f", book, "--list-chapters", "--json", "--model", "no-such-model")
    listed = json.loads(done.stdout)
    chapters = [(each["number"], each["title"], each["words"], each["read"]) for each in listed["chapters"]]
    assert chapters == [(1, "Tides", 9, False), (2, "Storm", 5, True), (3, "Calm", 3, True)]
    assert done.stderr == "Left out: Project Gutenberg's header and notes.\n"
    assert "no: not chosen" in say("-f", book, "--list-chapters", "--chapters", "3").stdout.splitlines()[2]


def test_a_dry_run_is_edited_and_read_with_the_books_cover(book, tmp_path):
    text = say("-f", book, "--dry-run", "--notes", "paragraph", "-o", tmp_path / "unused.m4b").stdout
    assert text.endswith(
        "[chapter: Storm]\n\nStorm\n\nIt blew all night.\n\nHard.\n\n[chapter: Calm]\n\nCalm\n\nIt stopped.\n"
    )
    assert not (tmp_path / "unused.m4b").exists()
    (tmp_path / "edited.txt").write_text(text.replace("[chapter: Calm]", "[chapter: Peace]"), "utf-16")
    say("-f", tmp_path / "edited.txt", "-o", tmp_path / "a.m4b", "--cover", book, *PIPER)
    with av.open(str(tmp_path / "a.m4b")) as container:
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["Storm", "Peace"]
        assert [container.metadata[key] for key in ("title", "artist", "date", "comment")] == [
            "Tides",
            "A. Harlow",
            "1911",
            "A log.",
        ]
    assert cover_of(tmp_path / "a.m4b") == picture("png", "rgb24")


def test_chapters_made_in_two_runs_keep_their_numbers(piper, book, tmp_path, caplog):
    for number in (3, 2):
        piper.save(book, tmp_path / "out", format="mp3", per_chapter=True, chapters=number)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.mp3")) == ["02 Storm.mp3", "03 Calm.mp3"]
    assert "earlier run" not in caplog.text
    assert cover_of(tmp_path / "out/03 Calm.mp3") == picture("png", "rgb24")


def test_a_cover_in_another_format_becomes_a_jpeg_and_a_bad_one_is_refused(piper, tmp_path):
    (tmp_path / "c.bmp").write_bytes(picture("bmp", "bgr24"))
    piper.save("Hello.", tmp_path / "a.flac", cover=tmp_path / "c.bmp")
    with av.open(io.BytesIO(cover_of(tmp_path / "a.flac"))) as container:
        frame = next(container.decode(video=0))
        assert (container.streams.video[0].codec_context.name, frame.width, frame.height) == ("mjpeg", 32, 48)
    assert (
        "not a picture"
        in say("Hello.", "-o", tmp_path / "b.mp3", "--cover", tmp_path / "a.flac", *PIPER, status=2).stderr
    )
