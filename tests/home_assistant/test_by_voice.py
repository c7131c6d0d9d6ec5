"""From sound to a changed state and a spoken answer, through `corevoice assistant run`."""

import io
import threading
from contextlib import suppress

import hass as rig
import pytest
from browsing import own_store
from serving import free_port, serving_process, wait_until
from talkers import MODELS, RATE, open_tab, pcm, scene
from websockets.exceptions import ConnectionClosed

import corevoice


@pytest.fixture(scope="session")
def assistant(hass, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("by-voice"), free_port()
    settings = f'local_audio = false\n[home_assistant]\nurl = "{hass.url}"\ntoken = "{hass.token}"\n'
    (folder / "assistant.toml").write_text(settings)
    with own_store(folder, *MODELS):  # only the process is to keep it
        pass
    command = ["assistant", "run", "--settings", folder / "assistant.toml", "--wyoming-port", port, "--threads", 1]
    with serving_process(*command, "--model", MODELS[1], env={"COREVOICE_HOME": str(folder)}) as server:
        server.wyoming_port = port
        yield server
        assert hass.token not in server.log()


def wait_for_the_home(assistant):
    def state():
        return assistant.http.get("/assistant/api/state").json()

    wait_until(lambda: state()["home_assistant"]["connected"] and state()["home_assistant"]["entities"])


def words_in(sound):
    return corevoice.load("whisper-base", threads=1).transcribe(sound, "en").text.lower()


def test_speech_switches_the_upstairs_lights_and_is_answered(assistant, hass):
    for light in ("light.bed_light", "light.office_rgbw_lights", "light.kitchen_lights"):
        hass.call("light.turn_on", light)
    wait_for_the_home(assistant)
    with open_tab(assistant, "satellite?room=Kitchen") as tab:
        tab.say(1, "Hey Atticus, turn off the upstairs lights.", 1.5)
        tab.answer()
    assert hass.state("light.bed_light") == hass.state("light.office_rgbw_lights") == "off"
    assert hass.state("light.kitchen_lights") == "on" and "lights" in words_in(tab.sound)


def test_home_assistants_own_pipeline_from_wake_phrase_to_speech(assistant, hass, monkeypatch):
    def microphone(websocket, handler, audio):
        """In real time and without end, so the assistant must find the end of speech."""

        def stream():
            with suppress(ConnectionClosed):
                for first in range(0, 1000 * RATE, 800):
                    chunk = audio.samples[first : first + 800]
                    websocket.send(bytes([handler]) + pcm(chunk).ljust(1600, b"\0"))
                    threading.Event().wait(0.05)

        threading.Thread(target=stream, daemon=True).start()

    monkeypatch.setattr(rig, "_send_audio", microphone)
    hass.call("light.turn_off", "light.bed_light")
    wait_for_the_home(assistant)
    entities = hass.add_wyoming(assistant.wyoming_port)
    assert entities.keys() >= {"wake_word", "stt", "conversation", "tts"}
    said = corevoice.Audio(scene(1, "Hey Atticus, turn on the reading lamp."), RATE)
    events = hass.pipeline(entities, "wake_word", "tts", audio=said)
    assert "error" not in events, events
    assert events["wake_word-end"]["wake_word_output"]["wake_word_phrase"] == "Hey Atticus"
    assert events["stt-end"]["stt_output"]["text"].lower().strip(".") == "turn on the reading lamp"
    assert hass.state("light.bed_light") == "on"
    assert "light" in words_in(io.BytesIO(hass.download(events["tts-end"]["tts_output"]["url"])))
    hass.remove_wyoming()


def test_speech_still_works_after_home_assistant_restarts(assistant, restarted):
    restarted.call("light.turn_off", "light.kitchen_lights")
    wait_for_the_home(assistant)
    with open_tab(assistant, "satellite?room=Kitchen") as tab:
        tab.say(1, "Hey Atticus, turn on the lights.", 1.5)
        tab.answer()
    assert restarted.state("light.kitchen_lights") == "on" and "kitchen" in words_in(tab.sound)
