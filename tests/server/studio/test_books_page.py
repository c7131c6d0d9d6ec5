"""The studio's Books page in a real browser, and its routes, against a server with a store of its own."""

import io
import json
import shutil
import threading
import zipfile
from pathlib import Path

import av
import numpy as np
import pytest
from browsing import PHONE, browser, button, check_usable, downloaded, label, own_store, told, visit, wait_for
from playwright.sync_api import expect
from serving import PATIENCE, serving, wait_until

from corevoice.server.settings import Limits
from corevoice.server.studio import audiobooks
from corevoice.store.home import home

PIPER, OTHER_PIPER = "en_US-ljspeech-medium", "en_US-john-medium"
TITLE = '../<img src=x onerror="document.title=1"> é'
CHAPTERS = {
    "Contents": '<p><a href="1.xhtml">Storm</a></p><p><a href="2.xhtml">Calm</a></p><p><a href="3.xhtml">Port</a></p>',
    "Storm": '<p>The wind rose.<a epub:type="noteref" href="#n">1</a></p>'
    '<aside epub:type="footnote" id="n">A gale.</aside>',
    "Calm": "<p>“Look,” she said.</p>",
    "Port": "<p>We were home.</p>",
}
SCRIPT = b'[chapter: One]\n\nThe wind rose.\n\n[chapter: Stars]\n\n* * *\n\n[chapter: Two]\n\n"Look," she said.'


def picture():
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 20, 30, "rgb24"
    frame = av.VideoFrame.from_ndarray(np.full((30, 20, 3), 90, np.uint8), format="rgb24")
    return b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))


def epub():
    numbers = range(len(CHAPTERS))
    items = "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>'
        f"<dc:title>{TITLE.replace('<', '&lt;')}</dc:title><dc:creator>Ana Reed</dc:creator></metadata><manifest>"
        f'{items}<item id="p" href="p.png" media-type="image/png" properties="cover-image"/></manifest>'
        f"<spine>{spine}</spine></package>"
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/epub+zip")
        container = '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>'
        archive.writestr("META-INF/container.xml", container)
        archive.writestr("book.opf", package)
        archive.writestr("p.png", picture())
        for number, (title, body) in enumerate(CHAPTERS.items()):
            archive.writestr(f"{number}.xhtml", f"<html><body><h1>{title}</h1>{body}</body></html>")
    return data.getvalue()


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with own_store(tmp_path_factory.mktemp("books"), PIPER, OTHER_PIPER, "whisper-tiny"), serving() as server:
        yield server


@pytest.fixture(autouse=True)
def empty_shelf(studio):
    yield
    for book in studio.http.get("/studio/api/books").json()["books"]:
        studio.http.delete(f"/studio/api/books/{book['id']}")


@pytest.fixture
def spoken(monkeypatch):
    """The texts that reach the model. One that holds `spoken.held` waits until it is stopped, or `spoken.go` is set."""

    class Spoken(list):
        held = None
        go = threading.Event()

    texts = Spoken()
    whole = audiobooks._SharingPipeline.whole

    def noting(pipeline, text, *rest):
        if texts.held and texts.held in text:
            with audiobooks.scheduler.aside():
                wait_until(lambda: texts.go.is_set() or audiobooks.scheduler.current().is_stopped, PATIENCE)
        texts.append(text)
        return whole(pipeline, text, *rest)

    monkeypatch.setattr(audiobooks._SharingPipeline, "whole", noting)
    yield texts
    texts.go.set()


def add(server, content=SCRIPT, name="sea.txt"):
    reply = server.http.post("/studio/api/books", files={"file": (name, content)})
    assert reply.is_success, reply.text
    return f"/studio/api/books/{reply.json()['id']}"


def made(server, path, **choices):
    assert server.http.patch(path, json=choices).is_success
    assert server.http.post(f"{path}/run").is_success
    wait_until(lambda: not server.http.get(path).json()["stage"])
    return server.http.get(path).json()


def refusal(reply):
    assert 400 <= reply.status_code < 500
    return reply.json()["error"]["message"]


def test_a_book_is_previewed_edited_stopped_finished_heard_and_removed(studio, spoken):
    with browser() as chromium:
        with visit(chromium, f"{studio.url}/#books") as page:
            page.locator(".drop input").set_input_files({"name": "me.png", "mimeType": "", "buffer": picture()})
            told(page, "me.png seems to be an image")
            page.locator(".drop input").set_input_files({"name": "sea.epub", "mimeType": "", "buffer": epub()})
            expect(label(page, "Title")).to_have_value(TITLE)
            expect(label(page, "Author")).to_have_value("Ana Reed")
            wait_for(page, "document.querySelector('.book-head img').naturalWidth === 20")
            rows = page.get_by_role("list", name="Chapters").get_by_role("listitem")
            expect(rows.first).to_contain_text("left out as the contents")
            expect(rows.last).to_contain_text("4 words · about 1 s")
            expect(page.get_by_text("Left out: the contents and notes.")).to_be_visible()

            label(page, "Notes").select_option("paragraph")
            expect(page.get_by_text("Left out: the contents.")).to_be_visible()
            label(page, "Read Port").uncheck()
            button(page, "Text of Calm").click()
            label(page, "The text to be spoken").fill("The sea lay flat.")
            page.reload()
            told(page, "were not saved")
            button(page, "Save").click()
            expect(rows.nth(2)).to_contain_text("Edited")
            script = downloaded(page, page.get_by_role("link", name="The text"))[1].decode()
            assert "A gale." in script and "The sea lay flat." in script and "home" not in script

            spoken.held = "flat"
            button(page, "Make the audiobook").click()
            expect(page.get_by_text("chapter 2 of 2")).to_be_visible()
            expect(label(page, "Voice")).to_be_disabled()
            button(page, "Stop").click()
            told(page, "Stopped with 1 of 2 chapters spoken")
            button(page, "Go on").click()
            told(page, "goes on if you close")

        with visit(chromium, f"{studio.url}/#books", PHONE) as page:
            expect(page.get_by_role("list", name="Books")).to_contain_text("Being made")
            check_usable(page)
            spoken.go.set()
            page.get_by_role("link", name=TITLE).click()
            told(page, "The audiobook is ready")
            assert spoken == ["Storm\n\nThe wind rose.\n\nA gale.", "The sea lay flat."]
            button(page, "Listen").click()
            wait_for(page, "document.querySelector('audio').currentTime > 0")
            check_usable(page)
            name, content = downloaded(page, page.get_by_role("link", name="Download M4B"))
            assert name == "img src=x onerror= document.title=1 é.m4b"
            with av.open(io.BytesIO(content)) as file:
                assert [chapter["metadata"]["title"] for chapter in file.chapters()] == ["Storm", "Calm"]
                assert (file.metadata["title"], file.metadata["artist"]) == (TITLE, "Ana Reed")
                assert file.streams.video[0].width == 20
            assert page.title() == "Books · corevoice"

            button(page, "Remove the book").click()
            button(page, "Remove").click()
            expect(button(page, "Choose a file")).to_be_visible()
            assert not list((home() / "studio/books").iterdir())


def test_only_what_a_change_touches_is_spoken_again(studio, spoken):
    path = add(studio)
    first = made(studio, path, format="mp3")
    assert [bool(chapter["sound"]) for chapter in first["chapters"]] == [True, False, True]
    assert studio.http.get(f"{path}/audiobook", headers={"Range": "bytes=0-2"}).content == b"ID3"

    spoken.clear()
    edited = studio.http.put(f"{path}/chapters/1", files={"file": b"The rain fell."}).json()
    assert not edited["audiobook"]["is_current"]
    assert made(studio, path, format="chapters")["audiobook"]["is_current"]
    assert spoken == ["The rain fell.", "* * *"]
    with zipfile.ZipFile(io.BytesIO(studio.http.get(f"{path}/audiobook").content)) as archive:
        assert archive.namelist() == ["01 One.mp3", "03 Two.mp3"]
    assert len(list(home().glob("studio/books/*/output/*"))) == 1
    assert not studio.http.delete(f"{path}/chapters/1").json()["chapters"][0]["is_edited"]
    assert studio.http.get(f"{path}/chapters/1").json() == {"text": "The wind rose."}


def test_the_dialogue_voice_may_be_of_another_model_and_a_failure_keeps_the_audiobook(studio):
    path = add(studio, b'"Look," she said.')
    made(studio, path)
    alone = studio.http.get(f"{path}/chapters/1/sound").content
    book = made(studio, path, dialogue_voice=OTHER_PIPER)
    assert book["problem"] is None and studio.http.get(f"{path}/chapters/1/sound").content != alone
    assert OTHER_PIPER in [model.name for model in studio.service.pool.loaded()]

    audiobook = studio.http.get(f"{path}/audiobook").content
    studio.http.put(f"{path}/chapters/1", files={"file": b"[voice:en_GB-cori-high] Look."})
    problem = made(studio, path)["problem"]
    assert "cannot be obeyed" in problem and "corevoice" not in problem
    assert studio.http.get(f"{path}/audiobook").content == audiobook
    assert studio.http.delete(f"{path}/chapters/1").json()["problem"] is None


def test_a_restarted_server_goes_on_from_the_finished_chapters(studio, spoken):
    spoken.held = "Look"
    with serving() as first:
        path = add(first)
        first.http.post(f"{path}/run")
        wait_until(lambda: first.http.get(path).json()["speaking"] == 3)
        assert "is being made" in refusal(first.http.patch(path, json={"speed": 2}))
    with serving() as second:
        book = second.http.get(path).json()
        assert book["is_unfinished"] and not book["stage"] and not book["problem"]
        spoken.held = None
        assert made(second, path)["audiobook"]["is_current"]
    assert spoken.count("The wind rose.") == 1


def test_a_book_keeps_within_the_limits(studio):
    with serving(limits=Limits(audio_seconds=5, upload_bytes=5000)) as server:
        too_large = refusal(server.http.post("/studio/api/books", files={"file": b"word " * 2000}))
        assert "over the limit" in too_large and "--" not in too_large
        assert "in one piece" in refusal(server.http.post(f"{add(server, b'word ' * 100)}/run"))
        assert "over the limit of 5 s" in made(server, add(server, b"[pause:9s] Now."))["problem"]
    path = add(studio)
    with serving(limits=Limits(books=3, books_bytes=20_000)) as server:
        assert "Remove a book" in refusal(server.http.post(f"{path}/run"))
        assert "at most 3 books" in refusal(server.http.post("/studio/api/books", files={"file": SCRIPT}))


def test_a_book_in_format_1_opens_with_its_edit_and_its_audiobook(studio):
    shutil.copytree(Path(__file__).with_name("book-1"), home() / "studio/books" / ("a" * 32))
    path = f"/studio/api/books/{'a' * 32}"
    text = studio.http.get(f"{path}/text").text
    assert text.startswith("[title: The Sea]") and "Rain." in text and "Look" not in text
    with av.open(io.BytesIO(studio.http.get(f"{path}/audiobook").content)) as container:
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["One"]


def test_a_title_stays_text_in_a_header(studio):
    path = add(studio, name="..\\../up/\u202etxt.sea.txt")
    assert studio.http.get(path).json()["file"] == "txt.sea.txt"
    studio.http.patch(path, json={"title": 'a"\r\nSet-Cookie: b=c; /../' + "語" * 100})
    reply = studio.http.get(f"{path}/text")
    assert "set-cookie" not in reply.headers and reply.headers["content-type"].startswith("text/plain")
    name = "a%20Set-Cookie%20b%3Dc%3B%20..%20" + "%E8%AA%9E" * 33
    assert reply.headers["content-disposition"] == f"attachment; filename*=utf-8''{name}.txt"


def test_bad_requests_are_refused_by_name(studio):
    http, path = studio.http, add(studio)
    assert "is empty" in refusal(http.post("/studio/api/books", files={"file": ("a.txt", b"")}))
    assert "does not have this book" in refusal(http.delete("/studio/api/books/%2e%2e"))
    assert "no chapter 9" in refusal(http.patch(path, json={"ticks": {"9": True}}))
    assert "no chapter 0" in refusal(http.get(f"{path}/chapters/0"))
    assert "speed" in refusal(http.patch(path, json={"speed": 0}))
    assert "untick it" in refusal(http.put(f"{path}/chapters/1", files={"file": b" \n"}))
    assert "not a picture" in refusal(http.put(f"{path}/cover", files={"file": b"<svg onload='1'/>"}))
    assert "not been made" in refusal(http.get(f"{path}/audiobook"))
    http.patch(path, json={"voice": "af_heart"})
    assert refusal(http.post(f"{path}/run")) == "The server does not have kokoro. Download it under Models."
    http.patch(path, json={"voice": None, "ticks": dict.fromkeys("123", False)})
    assert "No chapter is ticked" in refusal(http.post(f"{path}/run"))
    assert http.put(f"{path}/cover", files={"file": picture()}).json()["cover"]
    assert http.get(f"{path}/cover").headers["content-type"] == "image/png"


@pytest.mark.parametrize(("content", "words"), [(json.dumps({"version": 2}), "newer corevoice"), ("{", "damaged")])
def test_a_book_that_cannot_be_read_is_listed_and_can_be_removed(studio, content, words):
    path = add(studio)
    next(home().glob("studio/books/*/book.json")).write_text(content)
    (listed,) = studio.http.get("/studio/api/books").json()["books"]
    assert words in listed["problem"] and words in refusal(studio.http.get(path))
    assert studio.http.delete(path).is_success and not studio.http.get("/studio/api/books").json()["books"]
