"""The studio in a real browser, against a real server with a store of its own."""

import hashlib
import io
import json
import re
import shutil
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, browser, button, check_usable, downloaded, label, own_store, told, visit, wait_for
from gpt_sovits_vectors import find, from_pcm, recipe, tiny_pair, with_config, written
from playwright.sync_api import expect
from serving import PATIENCE, serving, wait_until
from tiny_moss import CODEC, LM

import corevoice
from corevoice.eval.audit.running import USUAL_JUDGE
from corevoice.models import catalogue, speakers
from corevoice.server import tts_jobs
from corevoice.server.limits import check_duration
from corevoice.server.settings import Limits
from corevoice.server.studio.downloads import download_size
from corevoice.store import sources, voices
from corevoice.store.home import home, model_folder

PIPER, OTHER, WHISPER = "en_US-ljspeech-medium", "moonshine-tiny", "whisper-tiny"
TRAINED = {"gpt": "mine.ckpt", "sovits": "v2ProPlus.pth"}
SAID = "The kitchen lights are off now."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a clip of speech and a trained GPT-SoVITS voice."""
    folder = tmp_path_factory.mktemp("studio")
    speech = corevoice.load(PIPER, threads=1).speak(SAID)
    corevoice.Audio(np.pad(speech.samples, (speech.rate // 2, 2 * speech.rate)), speech.rate).save(folder / "said.wav")
    corevoice.Audio(from_pcm(np.load(find("tiny-a/shared/recordings.npz"))["ref"]), 16000).save(folder / "ref.wav")
    trained = folder / "trained"
    trained.mkdir()
    gpt, _ = tiny_pair("v2ProPlus", trained)
    shutil.copyfile(gpt.folder / gpt.files[0], trained / "mine.ckpt")
    with_config("tiny-a/shared/hubert", trained / "chinese-hubert-base")
    written(trained / "sv.ckpt", recipe("tiny-a/shared/sv"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def studio(folder):
    store = folder / "store"
    store.mkdir()
    with own_store(store, PIPER, WHISPER, USUAL_JUDGE), serving(folders=(folder / "trained",)) as server:
        yield server


@pytest.fixture(scope="module")
def chromium(folder):
    with browser(microphone=folder / "said.wav") as running:
        yield running


def samples_of(content):
    with wave.open(io.BytesIO(content)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32767, file.getframerate()


def test_typed_text_is_heard_and_downloaded_by_keyboard(chromium, studio, monkeypatch):
    with visit(chromium, studio.url) as page:
        expect(page.get_by_role("radio", name="Ljspeech")).to_be_checked()
        label(page, "Text").fill("  ")
        page.keyboard.press("Control+Enter")
        told(page, "There is nothing to say yet")
        label(page, "Text").fill(SAID)
        expect(page.locator(".note.bad")).to_have_count(0)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        told(page, "s of speech")
        name, content = downloaded(page, button(page, "Download the speech"))
        samples, rate = samples_of(content)
        assert name == f"{PIPER}.wav"
        assert "kitchen lights" in corevoice.load(WHISPER, threads=1).transcribe(corevoice.Audio(samples, rate)).text
        expect(button(page, "Play the speech")).to_be_visible()
        assert sum(page.evaluate("sounds.started")) == pytest.approx(len(samples) / rate)

        label(page, "Text").fill("a" * 100_001)
        button(page, "Speak").click()
        told(page, "over the limit of 100,000 characters. Send it in parts.")
        monkeypatch.setattr(tts_jobs, "check_duration", lambda made, _: check_duration(made, Limits(audio_seconds=3)))
        label(page, "Text").fill("Good evening. " * 9)
        button(page, "Speak").click()
        expect(page.locator(".note.bad")).to_have_text("The audio is over the limit of 3 s. Send it in parts.")
        monkeypatch.undo()
        label(page, "Text").fill("Keep me.")
        assert downloaded(page, button(page, "Download the speech")) == (name, content)
        label(page, "Speed").fill("1.5")
        page.reload()
        expect(label(page, "Text")).to_have_value("Keep me.")
        expect(label(page, "Speed")).to_have_value("1.5")

        button(page, "Hear Ljspeech").click()
        expect(button(page, "Stop Ljspeech")).to_be_visible()
        button(page, "Stop Ljspeech").click()
        expect(button(page, "Hear Ljspeech")).to_be_visible()
        page.get_by_role("searchbox").fill("klingon")
        expect(page.get_by_text("No voice matches.")).to_be_visible()
        expect(page.locator(".chosen")).to_contain_text("Ljspeech")


def test_sound_begins_before_the_end_and_stop_ends_the_work(chromium, studio):
    with visit(chromium, studio.url) as page:
        label(page, "Text").fill(f"{SAID} " * 3000)
        button(page, "Speak").click()
        wait_for(page, "sounds.started.length")
        assert studio.service.requests == 1
        button(page, "Stop").click()
        told(page, "Stopped.")
        wait_until(lambda: studio.service.requests == 0)
        assert page.evaluate("sounds.stopped")
        expect(button(page, "Speak")).to_be_focused()
        expect(button(page, "Download the speech")).to_be_enabled()


def test_gpt_sovits_clones_with_its_pickers_and_controls(chromium, studio, folder):
    trained, text, transcript = folder / "trained", "The boat is late, so we wait.", "A calm voice reads this line"
    with visit(chromium, f"{studio.url}/#clone") as page:
        label(page, "GPT weights").select_option(label="mine.ckpt")
        label(page, "SoVITS weights").select_option(label="v2ProPlus.pth")
        label(page, "Text").fill(text)
        button(page, "Speak").click()
        told(page, "Choose or make a recording")
        page.locator(".drop input").set_input_files(folder / "said.wav")
        expect(page.locator(".note.bad")).to_have_count(0)
        button(page, "Write it for me").click()
        expect(label(page, "What the recording says")).to_have_value(re.compile("kitchen lights"))
        page.locator(".drop input").set_input_files(folder / "ref.wav")
        expect(label(page, "What the recording says")).to_have_value("")
        label(page, "What the recording says").fill(transcript)
        label(page, "Cut the text").select_option("cut5")
        button(page, "Preview the cut").click()
        expect(page.get_by_role("list", name="Segments").get_by_role("listitem")).to_have_text(
            ["The boat is late,", "so we wait."]
        )
        page.get_by_text("Sampling and seed").click()
        label(page, "Top k").fill("5")
        label(page, "Seed").fill("7")
        button(page, "Speak").click()
        told(page, "Seed 7.")
        samples, _ = samples_of(downloaded(page, button(page, "Download the speech"))[1])
        model = corevoice.load(trained / "v2ProPlus.pth", gpt=trained / "mine.ckpt", threads=1)
        options = {"reference_text": transcript, "cut": "cut5", "top_k": 5, "seed": 7, "pause": 0.3}
        chunks = model.stream(text, reference=folder / "ref.wav", **options)
        np.testing.assert_allclose(samples, np.concatenate([chunk.samples for chunk in chunks]), atol=1e-4)
        check_usable(page)

        label(page, "Name").fill("../calm")
        button(page, "Save the voice").click()
        told(page, "letters, digits, dots and dashes")
        label(page, "Name").fill("calm")
        button(page, "Save the voice").click()
        told(page, "Saved.")
        button(page, "Save the voice").click()
        button(page.get_by_role("dialog", name="Replace calm?"), "Keep").click()
        label(page, "Name").fill("af_heart")
        button(page, "Save the voice").click()
        told(page, "built-in voice")
        label(page, "Name").fill("calm")
        button(page, "Save the voice").click()
        button(page.get_by_role("dialog", name="Replace calm?"), "Replace").click()
        told(page, "Saved.")

        page.get_by_role("link", name="Speak").click()
        expect(page.get_by_role("radio", name="calm")).to_be_checked()
        label(page, "Text").fill(text)
        button(page, "Speak").click()
        told(page, "s of speech")
        button(page, "Remove calm").click()
        button(page, "Remove").click()
        expect(page.get_by_role("radio", name="calm")).to_have_count(0)
        assert voices.names() == []


def test_moss_clones_from_the_microphone(chromium, studio):
    with (
        serving(tts_model=str(LM), tts_load_options={"codec": str(CODEC)}) as server,
        visit(chromium, f"{server.url}/#clone") as page,
    ):
        button(page, "Record").click()
        button(page, "Stop recording 0:02").click()
        told(page, "recording.wav, 2.")
        expect(page.get_by_label("GPT weights")).to_be_hidden()
        label(page, "Name").fill("me")
        button(page, "Save the voice").click()
        told(page, "Saved.")
        assert voices.load("me").family == "moss_tts"
        voices.remove("me")


@pytest.fixture
def hub(monkeypatch):
    """Serves the test checkpoint of Moonshine. It holds back the second half of the large file until `go` is set."""
    files = {path.name: path.read_bytes() for path in (Path(__file__).parents[2] / "models/tiny/moonshine").iterdir()}
    files["tokenizer.json"] = files["tokenizer.json"].ljust(30_000_000)  # the hub's client reads 10 MB at a time

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = files.get(self.path.split("/", 5)[-1], b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", catalogue.find(OTHER).revision)
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            self.wfile.write(body[: len(body) // 2])
            self.server.go.wait(PATIENCE if len(body) > 1e7 else 0)
            self.wfile.write(body[len(body) // 2 :])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = files
        server.go, server.handle_error = threading.Event(), lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.go.set()
        server.shutdown()


def test_a_model_is_downloaded_with_progress_and_removed(chromium, studio, hub):
    with visit(chromium, f"{studio.url}/#models") as page:
        button(page, "Download en_GB-cori-high").click()
        expect(page.locator(".note.bad")).to_contain_text("Check the server's connection")

        row = page.get_by_role("listitem").filter(has_text=OTHER)
        expect(row).to_contain_text("about 110 MB to download")
        button(page, f"Download {OTHER}").click()
        expect(row).to_contain_text(re.compile(rf"Downloading {OTHER}: [1-9]\d MB of 110 MB"))
        assert studio.http.delete(f"/studio/api/models/{OTHER}").status_code == 429
        button(page, f"Cancel {OTHER}").click()
        expect(button(page, f"Download {OTHER}")).to_be_focused()
        assert not list(model_folder(OTHER).rglob("*.incomplete"))
        hub.go.set()
        button(page, f"Download {OTHER}").click()
        told(page, f"{OTHER} is ready.")

        with studio.service.pool.lease(studio.service.names.asr(OTHER)):
            button(page, f"Remove {OTHER}").click()
            button(page, "Remove").click()
            told(page, "is in use")
        assert model_folder(OTHER).exists()
        button(page, f"Remove {OTHER}").click()
        button(page, "Remove").click()
        expect(button(page, f"Download {OTHER}")).to_be_visible()
        assert not model_folder(OTHER).exists()


def test_nothing_is_downloaded_before_its_size_is_agreed_to(chromium, studio, folder, hub):
    with serving(tts_model="kokoro", asr_model=OTHER) as server, visit(chromium, server.url) as page:

        def decline(size):
            button(page.get_by_role("dialog", name=f"This needs a download of {size}"), "Not now").click()

        def open_page(name):
            page.get_by_role("navigation").get_by_role("link", name=name).click()

        expect(page.locator(".chosen")).to_contain_text("First downloads 354 MB")
        for name in ("Speak", "Hear Bella"):
            button(page, name).click()
            decline("354 MB")
        open_page("Measure")
        expect(label(page, "Model")).to_contain_text("kokoro (first downloads 354 MB)")
        button(page, "Run").click()
        decline("354 MB")
        open_page("Books")
        page.locator(".drop:visible input").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"Hello."})
        button(page, "Make the audiobook").click()
        decline("354 MB")
        open_page("Transcribe")
        button(page, "Use the microphone").click()
        decline("about 110 MB")
        assert not server.http.get("/studio/api/jobs").json()
        assert not model_folder("kokoro").exists() and not model_folder(OTHER).exists()

        page.locator(".drop:visible input").set_input_files(folder / "said.wav")
        button(page, "Download").click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"[1-9]\d MB of 110 MB"))
        button(page.get_by_role("dialog"), "Cancel").click()
        wait_until(lambda: server.http.get("/studio/api/jobs").json()[0]["state"] == "cancelled")
        hub.go.set()
        page.locator(".drop:visible input").set_input_files(folder / "said.wav")
        button(page, "Download").click()
        expect(page.get_by_role("heading", name="said.wav")).to_be_visible()
        expect(label(page, "Model")).not_to_contain_text(f"{OTHER} (first downloads")
    sources.remove(OTHER)


@pytest.mark.parametrize(
    ("work", "plan", "expected"),
    [
        ("speech", {}, []),
        ("measurement", {"kind": "bench", "model": WHISPER}, []),
        ("measurement", {"kind": "audit", "model": WHISPER}, ["kokoro"]),
        ("transcription", {"diarize": True}, ["pyannote-segmentation", "campplus"]),
        ("speech", {"sovits": "v2ProPlus.pth", "has_reference": True}, ["gpt-sovits-v2proplus"]),
        ("speech", TRAINED | {"has_reference": True, "text": "これは声です。"}, []),
        ("speech", TRAINED | {"text": "你好，这是我的声音。"}, ["gpt-sovits-bert", "gpt-sovits-g2pw"]),
    ],
)
def test_what_a_piece_of_work_would_download_is_known(studio, folder, monkeypatch, work, plan, expected):
    monkeypatch.delenv("COREVOICE_SPEAKER_MODEL", raising=False)
    paths = {role: str(folder / "trained" / plan[role]) for role in ("gpt", "sovits") if role in plan}
    downloads = studio.http.post(f"/studio/api/downloads/{work}", json=plan | paths).json()
    assert [each["name"] for each in downloads] == expected


def test_every_download_has_a_size():
    names = [*catalogue.ENTRIES, *catalogue.PARTS, *(entry.name for entry in speakers.ENTRIES)]
    assert [name for name in names if not download_size(name)["bytes"]] == []


def test_a_shared_part_is_a_download_of_its_own(studio, hub):
    hub.files["G2PWModel.zip"] = b"an archive"
    studio.http.post("/studio/api/jobs", json={"kind": "download", "model": "gpt-sovits-g2pw"})
    wait_until(lambda: studio.http.get("/studio/api/jobs").json()[0]["state"] in ("done", "failed"))
    assert (model_folder("gpt-sovits-g2pw") / "G2PWModel.zip").read_bytes() == b"an archive"
    sources.remove("gpt-sovits-g2pw")


def test_a_bench_is_run_and_viewed_and_an_audit_is_cancelled(chromium, studio):
    with visit(chromium, f"{studio.url}/#measure") as page:
        label(page, "Model").select_option(WHISPER)
        expect(label(page, "int4")).to_be_checked()
        for box in page.get_by_role("checkbox").all():
            box.set_checked(box.get_attribute("value") == "full_int8")
        button(page, "Run").click()
        report = page.frame_locator("iframe")
        expect(report.get_by_role("heading", level=1)).to_have_text(f"corevoice bench: {WHISPER}")
        expect(report.get_by_role("table").first).to_contain_text("full_int8")
        expect(report.get_by_role("table").first).to_have_css("border-collapse", "collapse")
        page.reload()
        expect(report.get_by_role("heading", level=1)).to_have_text(f"corevoice bench: {WHISPER}")
        with serving() as restarted:
            (kept,) = restarted.http.get("/studio/api/jobs").json()
            assert (kept["model"], kept["modes"]) == (WHISPER, ["full_int8"])
            assert "full_int8" in restarted.http.get(f"/studio/api/jobs/{kept['id']}/report").text
        button(page, f"Remove the bench of {WHISPER}").click()
        button(page, "Remove").click()
        expect(page.locator("iframe")).to_have_count(0)
        assert not list((home() / "studio/reports").iterdir())

        label(page, "Measure").select_option("audit")
        label(page, "Model").select_option(PIPER)
        expect(label(page, "int4")).to_have_count(0)
        label(page, "Voices").fill("--help")
        button(page, "Run").click()
        expect(page.get_by_role("listitem").first).to_contain_text("'--help'")
        label(page, "Voices").fill("")
        button(page, "Run").click()
        button(page, f"Cancel {PIPER}").click()
        expect(page.get_by_role("listitem").first).to_contain_text("Cancelled")


def test_every_page_fits_a_phone_and_names_its_controls(chromium, studio):
    with visit(chromium, studio.url, PHONE, color_scheme="dark") as page:
        for name in ("Clone", "Transcribe", "Models", "Measure", "Speak"):
            with page.expect_response("**/studio/api/**"):
                page.get_by_role("navigation").get_by_role("link", name=name).tap()
            expect(page.get_by_role("heading", level=1, name=name)).to_be_focused()
            expect(page.locator("select:has(option):visible, .voice:visible, li:visible").first).to_be_visible()
            check_usable(page)


def test_it_works_behind_an_api_key_and_tells_when_the_server_has_gone(chromium, studio):
    with serving(api_key="sesame") as server, visit(chromium, f"{server.url}/?api_key=sesame#transcribe") as page:
        assert server.http.get("/studio/api/models").status_code == 401
        label(page, "API key").fill("sesame")
        button(page, "Sign in").click()
        button(page, "Use the microphone").click()
        told(page, "Listening…")
        button(page, "Stop listening").click()
        button(page, "Sign out").click()
        label(page, "API key").fill("open")
        assert not page.context.cookies()
        button(page, "Sign in").click()
        expect(page.get_by_role("alert")).to_have_text("The server did not accept that key.")
        label(page, "API key").fill("sesame")
        expect(page.get_by_role("alert")).to_be_empty()
        button(page, "Sign in").click()
        page.get_by_role("link", name="Speak").click()
        label(page, "Text").fill("Hello.")
        button(page, "Speak").click()
        told(page, "s of speech")
        server.service.stop()
        wait_until(lambda: not server.answers())
        button(page, "Speak").click()
        told(page, "The server does not answer")
        with serving(api_key="sesame", port=server.port):
            expect(page.locator(".note.bad")).to_have_count(0)


def test_the_page_cannot_be_framed_or_given_markup(chromium, studio):
    assert "frame-ancestors 'none'" in studio.http.get("/").headers["content-security-policy"]
    with visit(chromium, studio.url) as page, pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "jobs", {"kind": "download", "model": "someone/model"}, 400, "Unknown catalogue model"),
        ("POST", "jobs", {"kind": "download", "model": "--help"}, 400, "Unknown catalogue model"),
        ("POST", "jobs", {"kind": "bench", "model": "kokoro"}, 400, "Download it first"),
        ("POST", "jobs", {"kind": "bench", "model": PIPER, "modes": ["--html=page"]}, 400, "Unknown mode"),
        ("POST", "jobs", {"kind": "audit", "model": PIPER, "voices": "a/b"}, 400, "voices"),
        ("POST", "jobs", {"kind": "say", "model": PIPER}, 400, "kind"),
        ("DELETE", "jobs/999", None, 404, "no job 999"),
        ("DELETE", "models/voices", None, 400, "Unknown catalogue model"),
        ("DELETE", "voices/nobody", None, 400, "Unknown saved voice"),
        ("POST", "cuts", {"text": "...", "cut": "cut1"}, 400, "no words"),
        ("POST", "cuts", {"text": "a" * 100_001, "cut": "cut1"}, 413, "over the limit"),
        ("GET", "../static/pages.py", None, 404, "no such file"),
    ],
)
def test_bad_requests_are_refused_by_name(studio, method, path, body, status, words):
    reply = studio.http.request(method, f"/studio/api/{path}", json=body)
    assert reply.status_code == status and words in reply.json()["error"]["message"]


def test_half_a_character_is_no_failure_of_the_server(studio):
    text = json.dumps({"text": "Half \ud83d of it.", "cut": "cut0"})
    assert (
        studio.http.post("/studio/api/cuts", content=text, headers={"Content-Type": "application/json"}).status_code
        < 500
    )
    assert studio.http.post("/studio/api/speech", data={"settings": text}).status_code == 400


def test_a_clone_names_no_file_outside_the_folders(studio, folder):
    def refusal(recording=b"", **settings):
        files = {"reference": ("me.wav", recording)} if recording else None
        sent = {"settings": json.dumps({"text": "Hello."} | settings)}
        reply = studio.http.post("/studio/api/speech", data=sent, files=files)
        assert 400 <= reply.status_code < 500
        return reply.json()["error"]["message"]

    outside = folder / "outside.ckpt"
    shutil.copyfile(folder / "trained/mine.ckpt", outside)
    assert "--allow-folder" in refusal(gpt=str(outside))
    assert "options.reference" in refusal(options={"reference": str(folder / "ref.wav")})
    assert "Unknown model" in refusal(model=str(folder / "trained"))
    assert "me.wav" in refusal(b"not sound at all")
    long = folder / "long.wav"
    corevoice.Audio(np.full(301 * 8000, 0.1), 8000).save(long)
    assert "limit of 300 s" in refusal(long.read_bytes())
