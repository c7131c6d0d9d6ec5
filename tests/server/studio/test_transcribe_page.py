"""The studio's Transcribe page, in a real browser."""

import json
import random
import re
import threading
import wave

import av
import numpy as np
import pytest
from browsing import PHONE, browser, button, check_usable, downloaded, label, told, visit, wait_for
from playwright.sync_api import expect
from serving import PATIENCE, wait_until

import corevoice
from corevoice.asr.transcript import Segment, Transcript, Word
from corevoice.server.studio import stages, transcriptions

SAID = ["The kitchen lights are off now.", "Please close the garden door.", "We can leave in the morning."]
MARKUP = '<img src=x onerror="document.title=1">'
RATE = 22050

# Notes every track that the microphone gives the page.
WATCH_MICROPHONE = """() => {
  window.tracks = [];
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    const stream = await open(wanted);
    tracks.push(...stream.getTracks());
    return stream;
  };
}"""
SPOKEN_WORD = "[...(CSS.highlights.get('spoken') ?? [])].join()"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """said.wav has one sentence. call.wav has three, far apart, and the second is on the right channel."""
    folder = tmp_path_factory.mktemp("transcribe")
    voice = corevoice.load("en_US-ljspeech-medium", threads=1)
    sentences = [np.pad(voice.speak(text).samples, (RATE // 2, 5 * RATE // 2)) for text in SAID]
    corevoice.Audio(sentences[0], RATE).save(folder / "said.wav")
    sides = [np.outer(samples, gains) for samples, gains in zip(sentences, [(1, 0), (0, 1), (1, 0)], strict=True)]
    with wave.open(str(folder / "call.wav"), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes((32767 * np.concatenate(sides)).astype("<i2").tobytes())
    return folder


@pytest.fixture(scope="module")
def chromium(folder):
    with browser(microphone=folder / "said.wav") as running:
        yield running


@pytest.fixture
def page(chromium, server):
    permissions = ("microphone", "clipboard-read")
    with visit(chromium, f"{server.url}/#transcribe", permissions=permissions) as page:
        expect(label(page, "Model")).to_have_value("whisper-tiny")
        yield page


@pytest.fixture
def go_on(monkeypatch):
    """The server's work waits after each line until this is set."""
    event = threading.Event()
    add = transcriptions.Transcription._add

    def add_and_wait(transcription, segment):
        add(transcription, segment)
        event.wait(PATIENCE)

    monkeypatch.setattr(transcriptions.Transcription, "_add", add_and_wait)
    yield event
    event.set()


def choose(page, file):
    page.locator("input[type=file]").set_input_files(file)


def lines(page):
    return page.get_by_role("list", name="Transcript", exact=True).get_by_role("textbox")


def kept(page):
    return page.get_by_role("list", name="Kept transcripts").get_by_role("listitem")


def export(page, name):
    return downloaded(page, button(page, f"Download as {name}"))[1].decode()


def middle_of(line, word):
    """Where a word is on the screen."""
    line.scroll_into_view_if_needed()
    return line.evaluate(
        """(line, word) => {
          const range = new Range();
          range.setStart(line.firstChild, line.textContent.indexOf(word));
          range.setEnd(line.firstChild, range.startOffset + word.length);
          const box = range.getBoundingClientRect();
          return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        word,
    )


def test_a_file_becomes_the_captions_that_the_library_makes_and_no_other_action_loses_it(page, folder):
    wanted = corevoice.load("whisper-tiny", threads=1).transcribe(folder / "said.wav")
    choose(page, {"name": f"{MARKUP}.wav", "mimeType": "audio/wav", "buffer": (folder / "said.wav").read_bytes()})
    told(page, f"{MARKUP}.wav: 0:0")
    assert page.locator("main img").count() == 0
    assert export(page, "SRT") == wanted.srt()
    assert export(page, "VTT") == wanted.vtt()
    assert json.loads(export(page, "JSON")) == {"file": f"{MARKUP}.wav"} | wanted.as_dict()
    expect(button(page, "Download as RTTM")).to_be_hidden()
    page.get_by_text("Captions", exact=True).click()
    label(page, "Characters in a line").fill("12")
    assert export(page, "SRT") == wanted.srt(caption_width=12)

    lines(page).fill("Mine.")
    choose(page, {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"not sound at all"})
    expect(page.locator(".note.bad")).to_be_visible()
    expect(lines(page)).to_have_text(["Mine."])

    page.reload()
    button(page, "Run again").dblclick()
    expect(lines(page)).to_have_text([wanted.text])
    told(page, "of English")
    expect(kept(page)).to_have_count(2)
    kept(page).first.get_by_role("button", name="Remove").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(lines(page)).to_have_text(["Mine."])
    page.reload()
    expect(kept(page)).to_have_count(1)
    wait_for(page, "document.querySelector('audio').duration > 4")  # the two runs shared the recording


def test_a_call_is_played_corrected_renamed_and_exported(page, server, folder):
    label(page, "Speakers").select_option("channel")
    choose(page, folder / "call.wav")
    told(page, "of English")
    heard = json.loads(export(page, "JSON"))["segments"]
    garden = next(word for word in heard[1]["words"] if word["text"] == "garden")

    page.mouse.click(*middle_of(lines(page).nth(1), "garden"))
    assert page.evaluate("document.querySelector('audio').currentTime") == pytest.approx(garden["start"], abs=0.01)
    wait_for(page, f"{SPOKEN_WORD} === 'garden'")
    page.keyboard.press("Control+Enter")
    wait_for(page, f"{SPOKEN_WORD} === 'door.'")
    page.keyboard.press("Control+Enter")
    expect(page.locator("li[aria-current]")).to_contain_text("garden")

    page.mouse.dblclick(*middle_of(lines(page).nth(1), "garden"))
    page.keyboard.type("old barn")
    page.keyboard.press("Enter")
    expect(lines(page).last).to_be_focused()
    label(page, "Name of Channel 1").fill("Ana <b>")
    button(page, "Channel 2").click()
    page.keyboard.type("Ben Ito")
    page.keyboard.press("Enter")
    check_usable(page)

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    lines(other_tab).first.fill("Hello.")
    expect(lines(page).first).to_have_text("Hello.")
    other_tab.close()
    page.reload()

    text = f"Ana <b>: Hello.\nBen Ito: Please close the old barn door.\nAna <b>: {heard[2]['text']}\n"
    assert export(page, "Text") == text
    button(page, "Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == text.strip()
    assert "old barn" in export(page, "SRT")
    assert "<v Ben Ito>Please close the old barn door." in export(page, "VTT")
    assert [line.split()[7] for line in export(page, "RTTM").splitlines()] == ["Ana_<b>", "Ben_Ito", "Ana_<b>"]
    words = json.loads(export(page, "JSON"))["segments"][1]["words"]
    assert (words[3]["start"], words[4]["end"]) == (garden["start"], garden["end"])
    assert words[5] == heard[1]["words"][4] | {"speaker": "Ben Ito"}

    button(page, "Ana <b>").last.click()
    label(page, "Who says this line").select_option(label="Ben Ito")
    button(page, "Save").click()
    lines(page).first.fill("")
    assert [line.split()[7] for line in export(page, "RTTM").splitlines()] == ["Ben_Ito", "Ben_Ito"]
    page.set_viewport_size(PHONE["viewport"])
    check_usable(page)


def test_work_shows_its_progress_and_outlasts_a_reload(page, server, folder, go_on):
    choose(page, folder / "call.wav")
    expect(lines(page)).to_have_count(1)
    expect(page.get_by_text(re.compile(r"Transcribing: [1-9]\d %")).first).to_be_visible()
    expect(button(page, "Download as SRT")).to_be_disabled()
    expect(button(page, "Copy")).to_be_disabled()
    lines(page).fill("Corrected midway.")
    page.reload()
    expect(page.get_by_role("progressbar")).to_be_visible()
    go_on.set()
    told(page, "of English")
    expect(lines(page)).to_contain_text(["Corrected midway.", "garden", "morning"])
    expect(lines(page)).to_have_count(3)


def test_what_is_left_after_cancel_says_that_it_is_unfinished(page, server, folder, go_on):
    choose(page, folder / "call.wav")
    expect(lines(page)).to_have_count(1)
    with page.expect_response(lambda reply: reply.request.method == "DELETE"):
        button(page, "Cancel").dblclick()
    go_on.set()
    wait_until(lambda: not server.service.requests)
    page.reload()
    told(page, "Cancelled. Unfinished")
    expect(kept(page)).to_have_count(1)
    assert downloaded(page, button(page, "Download as SRT"))[0] == "call.unfinished.srt"
    for name in ("Text", "SRT", "VTT", "JSON"):
        assert "Unfinished" in export(page, name)


def test_dictation_survives_a_double_click_and_gives_the_microphone_back(page):
    page.evaluate(WATCH_MICROPHONE)
    button(page, "Use the microphone").click()
    expect(lines(page).first).to_contain_text("kitchen")
    button(page, "Stop listening").dblclick()
    told(page, "Finished.")
    assert page.evaluate("tracks.map((track) => track.readyState)") == ["ended"]
    name, content = downloaded(page, button(page, "Download as VTT"))
    assert name == "dictation.vtt" and b"kitchen" in content
    wait_for(page, "document.querySelector('audio').duration > 2")

    page.wait_for_timeout(700)
    button(page, "Use the microphone").click()
    told(page, "Listening…")
    page.get_by_role("link", name="Models").first.click()
    wait_for(page, "tracks.length === 2 && tracks[1].readyState === 'ended'")
    page.go_back()
    page.reload()
    kept(page).last.get_by_role("button").first.click()
    expect(lines(page).first).to_contain_text("kitchen")


def test_a_recording_that_the_browser_cannot_play_is_converted(page, folder):
    with av.open(folder / "said.wav") as source, av.open(folder / "said.aiff", "w") as target:
        stream = target.add_stream("pcm_s16be", rate=RATE, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    choose(page, folder / "said.aiff")
    wait_for(page, "document.querySelector('audio').duration > 4")


def test_any_correction_gives_ordered_times_within_the_line_and_the_typed_text(page, server):
    pool = ["one", "Two,", "three.", "x", "—", "你", "好。", "「は", "น้ำ", "🙂", "it's", "<i>"]
    chance = random.Random(0)
    cases = []
    for _ in range(300):
        times = sorted(round(chance.uniform(5, 8), 2) for _ in range(2 * chance.randint(1, 6)))
        words = [Word(chance.choice(pool), *times[at : at + 2], 0.5) for at in range(0, len(times), 2)]
        segment = Segment(" ".join(word.text for word in words), times[0], times[-1], "en", tuple(words))
        typed = "".join(chance.choice(pool) + chance.choice(["", " ", " \n"]) for _ in range(chance.randint(1, 8)))
        cases.append([segment.as_dict(), typed])
    results = page.evaluate(
        """async (cases) => {
          const { corrected } = await import("/studio/static/corrections.js");
          return cases.map(([segment, typed]) => corrected(segment, typed));
        }""",
        cases,
    )
    for (segment, typed), result in zip(cases, results, strict=True):
        times = [word[edge] for word in result["words"] for edge in ("start", "end")]
        assert times == sorted(times) and segment["start"] <= times[0] and times[-1] <= segment["end"]
        whole = json.loads(written(server, "json", [result]).json()["text"])
        assert whole["text"] == " ".join(typed.split())


def written(server, format, segments):
    sent = {"format": format, "duration": 10, "segments": segments}
    return server.http.post("/studio/api/captions", files={"file": json.dumps(sent).encode()})


def test_exports_keep_the_spacing_of_their_script(server):
    words = [("你", False), ("好", False), ("world", True), ("。", False), ("Yes.", True)]
    timed = [Word(text, at, at + 1, 1.0, spaced) for at, (text, spaced) in enumerate(words)]
    segments = (Segment("你好 world。", 0, 4, "zh", tuple(timed[:4])), Segment("Yes.", 4, 5, "en", tuple(timed[4:])))
    sent = [segment.as_dict() for segment in segments]
    assert written(server, "srt", sent).json()["text"] == Transcript(segments, 10).srt()
    assert json.loads(written(server, "json", sent).json()["text"])["text"] == "你好 world。 Yes."
    assert "Unknown format" in written(server, "doc", sent).json()["error"]["message"]


def test_the_time_left_follows_the_pace_since_the_first_report(monkeypatch):
    now = 100
    monkeypatch.setattr(stages, "monotonic", lambda: now)
    stage = stages.Stage("Transcribing", 0.1)
    now = 101
    stage.advance(0.2)
    assert stage.seconds_left is None
    now = 120
    stage.advance(0.5)
    assert stage.seconds_left == pytest.approx(25)
