"""The Wyoming port, through the wyoming library's own client."""

import asyncio
import functools
import socket
import sys
import threading
from contextlib import ExitStack, asynccontextmanager, contextmanager

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from serving import PATIENCE, free_port, serving, wait_until
from typer.testing import CliRunner
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, read_event
from wyoming.info import Describe, Info, WakeModel, WakeProgram
from wyoming.ping import Ping
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop, SynthesizeVoice
from wyoming.wake import Detect, Detection
from wyoming_fuzz import fuzz

import corevoice
from corevoice.audio.wav import Pcm
from corevoice.cli import application
from corevoice.server import wyoming
from corevoice.server.settings import Limits, Settings
from corevoice.server.wyoming import listener
from corevoice.server.wyoming.sound import Converter

BOOK = "This sentence is one of very many. " * 500


class Loudness(wyoming.WyomingService):
    """Wakes at the first loud sound."""

    opened_by = ("detect",)

    def describe(self, info):
        model = WakeModel("loud", wyoming.ATTRIBUTION, True, None, None, ["en"], "Anything")
        info.wake.append(WakeProgram("loudness", wyoming.ATTRIBUTION, True, None, None, [model]))

    async def answer(self, request, client):
        async for samples in client.audio(request, endless=True):
            if samples.max() > 0.5:
                return await client.send(Detection("loud"))


@contextmanager
def serving_wyoming(**more):
    with serving(lambda service: [wyoming.plugin(service, [Loudness()])], wyoming_port=free_port(), **more) as server:
        yield server


@pytest.fixture(scope="module")
def server():
    with serving_wyoming() as running:
        yield running


@pytest.fixture(scope="module")
def spoken(server):
    async def speak():
        async with talking(server, Synthesize("Turn on the kitchen lights.")) as client:
            return sound_of(await client.until("audio-stop"))

    return asyncio.run(speak())


def synchronous(test):
    return functools.wraps(test)(lambda *arguments, **fixtures: asyncio.run(test(*arguments, **fixtures)))


class Client(AsyncTcpClient):
    async def say(self, *messages):
        for message in messages:
            await self.write_event(message if isinstance(message, Event) else message.event())

    async def until(self, kind):
        events = []
        while not events or events[-1].type != kind:
            events.append(await asyncio.wait_for(self.read_event(), PATIENCE))
            assert events[-1] is not None, events
            assert kind == "error" or events[-1].type != "error", events[-1]
        return events

    async def has_ended(self):
        return await asyncio.wait_for(self.read_event(), PATIENCE) is None


@asynccontextmanager
async def talking(server, *messages):
    async with Client("127.0.0.1", server.service.settings.wyoming_port) as client:
        await client.say(*messages)
        yield client


def connection_to(server):
    return socket.create_connection(("127.0.0.1", server.service.settings.wyoming_port), PATIENCE)


def answer_to(server, data):
    with connection_to(server) as connection, connection.makefile("rb") as file:
        connection.sendall(data)
        return read_event(file)


def sound_of(events):
    pcm = b"".join(event.payload for event in events if event.type == "audio-chunk")
    return corevoice.Audio(np.frombuffer(pcm, "<i2"), events[0].data["rate"])


def raw(samples, width, channels):
    whole = np.round(np.repeat(samples, channels).astype(np.float64) * (2 ** (8 * width - 1) - 1)).astype("<i4")
    zero = 128 if width == 1 else 0  # 8-bit samples are unsigned
    return (whole + zero).astype("<i4").view(np.uint8).reshape(-1, 4)[:, :width].tobytes()


def chunks(audio, rate=16000, width=2, channels=1):
    data = raw(np.clip(soxr.resample(audio.samples, audio.rate, rate), -1, 1), width, channels)
    return [AudioChunk(rate, width, channels, data[first : first + 3001]) for first in range(0, len(data), 3001)]


def silence(seconds):
    return AudioChunk(16000, 2, 1, bytes(32000 * seconds))


@synchronous
async def test_describe_lists_every_service_and_loads_no_model():
    with serving_wyoming() as server:
        async with talking(server, Describe(), Event("from-the-future"), Ping("hello")) as client:
            described, pong = await client.until("pong")
        assert not server.service.pool.loaded()
    info = Info.from_event(described)
    (recognition,), (synthesis,), (wake,) = info.asr, info.tts, info.wake
    assert (recognition.models[0].name, synthesis.voices[0].name) == ("whisper-tiny", "en_US-ljspeech-medium")
    assert {"en", "de"} <= set(recognition.models[0].languages) and synthesis.voices[0].languages == ["en-US"]
    assert recognition.supports_transcript_streaming and synthesis.supports_synthesize_streaming
    assert (wake.name, pong.data["text"]) == ("loudness", "hello")


@synchronous
async def test_describe_is_answered_while_a_request_waits_for_the_processor(server):
    held, release = threading.Event(), threading.Event()

    def hold():
        with server.service.turn(None):
            held.set()
            release.wait(PATIENCE)

    threading.Thread(target=hold).start()
    held.wait(PATIENCE)
    try:
        async with talking(server, Synthesize("Hi."), Describe()) as client:
            assert [event.type for event in await client.until("info")] == ["info"]
            release.set()
            assert sound_of(await client.until("audio-stop")).duration > 0.2
    finally:
        release.set()


@pytest.mark.parametrize(("form", "asked", "told"), [((16000, 2, 1), "en-GB", "en-GB"), ((44100, 3, 2), "auto", "en")])
@synchronous
async def test_what_is_spoken_is_recognised(server, spoken, form, asked, told):
    request = [Transcribe(language=asked), AudioStart(*form), *chunks(spoken, *form), AudioStop()]
    async with talking(server, *request) as client:
        events = await client.until("transcript-stop")
    assert [event.type for event in events] == ["transcript-start", "transcript-chunk", "transcript", "transcript-stop"]
    assert "turn on the kitchen light" in Transcript.from_event(events[2]).text.lower()
    assert Transcript.from_event(events[2]).language == told


@synchronous
async def test_an_utterance_is_reported_before_the_audio_ends(server, spoken):
    async with talking(server, AudioStart(16000, 2, 1), *chunks(spoken), silence(2)) as client:
        first = (await client.until("transcript-chunk"))[-1].data["text"]
        await client.say(*chunks(spoken), AudioStop())
        *_, second, whole = await client.until("transcript")
    assert first.lower().count("kitchen") == 1 and whole.data["text"].lower().count("kitchen") == 2
    assert second.data["text"] == whole.data["text"] and whole.data["text"].startswith(f"{first} ")


@synchronous
async def test_one_connection_takes_request_after_request(server):
    async with talking(server, Transcribe(), AudioStop(), Detect(), silence(1)) as client:
        assert (await client.until("transcript"))[-1].data["text"] == ""
        await client.say(AudioChunk(16000, 2, 1, b"\xff\x7f" * 160), silence(1), AudioStop(), Synthesize("Hi."))
        kinds = [event.type for event in await client.until("audio-start")]
    assert kinds == ["transcript-stop", "detection", "audio-start"]


@synchronous
async def test_streamed_text_is_spoken_as_it_comes_and_only_once(server, spoken):
    fragments = ["Turn on the kit", "chen lights. Th", "anks."]
    async with talking(server, SynthesizeStart(), *map(SynthesizeChunk, fragments[:2])) as client:
        events = await client.until("audio-chunk")
        await client.say(SynthesizeChunk(fragments[2]), Synthesize("".join(fragments)), SynthesizeStop())
        events += await client.until("synthesize-stopped")
    assert [event.type for event in events if not event.payload] == ["audio-start", "audio-stop", "synthesize-stopped"]
    assert spoken.duration < sound_of(events).duration < 2 * spoken.duration


@pytest.mark.parametrize(
    ("fragments", "has_silence"), [([], False), ([""], False), ([" ", "..."], True), (["<br>", "[pause:1s]"], True)]
)
@synchronous
async def test_a_stream_with_nothing_to_say_is_a_sound_file_still(server, fragments, has_silence):
    async with talking(server, SynthesizeStart(), *map(SynthesizeChunk, fragments), SynthesizeStop()) as client:
        events = await client.until("synthesize-stopped")
    kinds = [event.type for event in events if event.type != "audio-chunk"]
    sound = b"".join(event.payload or b"" for event in events)
    assert kinds == ["audio-start", "audio-stop", "synthesize-stopped"]
    assert bool(sound) == has_silence and not any(sound)


@pytest.mark.parametrize("voice", [SynthesizeVoice("en_US-ljspeech-medium"), SynthesizeVoice(language="en_us")])
@synchronous
async def test_a_voice_is_chosen_by_name_or_language(server, voice):
    async with talking(server, Synthesize("Hi.", voice)) as client:
        assert sound_of(await client.until("audio-stop")).rate == 22050


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([SynthesizeStart(SynthesizeVoice("nobody")), Synthesize("Hi."), SynthesizeStop()], "nobody"),
        ([Synthesize("Hi.", SynthesizeVoice(language="tlh"))], "There are voices for"),
        ([Synthesize("<speak>Hi</speak>", text_format="ssml")], "not SSML"),
        ([Synthesize("a" * 100_001)], "100,000"),
        ([Event("synthesize", {"text": 5})], "text of synthesize must be text"),
        ([Transcribe("someone/some-model"), AudioStart(16000, 2, 1), AudioStop()], "Unknown model"),
        ([Transcribe(language="tlh"), AudioStart(16000, 2, 1), AudioStop()], "Unknown language"),
        ([AudioStart(16, 2, 1), *[silence(10)] * 20], "1000"),
        ([AudioStart(16000, 16, 1)], "width, in bytes"),
    ],
)
@synchronous
async def test_a_refusal_is_an_error_event_and_the_last(server, messages, words):
    async with talking(server, *messages) as client:
        events = await client.until("error")
        assert words in events[-1].data["text"] and await client.has_ended()
    assert not {"audio-start", "transcript"} & {event.type for event in events}


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b'{"type": "audio-chunk", "payload_length": 5000000}\n', "too_large"),
        (b'{"type": "synthesize", "data_length": 5000000}\n', "too_large"),
        (b"x" * 2_000_000, "too_large"),
        (b'{"type": "ping", "data": {"text": "\\ud800"}}\n', "invalid_value"),
        (b'POST / HTTP/1.1\r\nHost: localhost\r\n\r\n{"type": "describe"}\n', "invalid_value"),  # as a web page could
    ],
    ids=["payload", "data", "line", "surrogate", "http"],
)
def test_a_broken_event_is_refused_without_waiting_for_the_rest(server, data, code):
    assert answer_to(server, data).data["code"] == code


def test_lines_may_be_written_as_on_windows(server):
    assert answer_to(server, b'\r\n\xef\xbb\xbf{"type": "ping"}\r\n').type == "pong"


@synchronous
async def test_limits_on_streams():
    with serving_wyoming(limits=Limits(text_characters=10, audio_seconds=2)) as server:
        for messages in ([SynthesizeStart(), *[SynthesizeChunk("abcd")] * 3], [Transcribe(), silence(3)]):
            async with talking(server, *messages) as client:
                assert (await client.until("error"))[-1].data["code"] == "too_large"
        async with talking(server, Detect(), silence(3), AudioChunk(16000, 2, 1, b"\xff\x7f" * 160)) as client:
            assert len(await client.until("detection")) == 1


def test_idle_deaf_and_surplus_connections_are_turned_away(monkeypatch):
    monkeypatch.setattr(listener, "SPARE_CONNECTIONS", 1)
    with serving_wyoming(limits=Limits(stall_seconds=0.2)) as server:
        assert answer_to(server, b'{"type": "desc').data["code"] == "timeout"
        with connection_to(server) as deaf, pytest.raises(ConnectionError):
            while True:
                deaf.sendall(b'{"type": "ping", "data": {"text": "%s"}}\n' % (b"a" * 1_000_000))
    with serving_wyoming(limits=Limits(waiting=1)) as server:
        with ExitStack() as stack:
            for _ in range(2):
                stack.enter_context(connection_to(server))
            assert answer_to(server, b'{"type": "ping"}\n').data["code"] == "rate_limit_exceeded"
        wait_until(lambda: answer_to(server, b'{"type": "ping"}\n').type == "pong")


@pytest.mark.parametrize(
    ("message", "begun"), [(Synthesize(BOOK), "audio-chunk"), (Transcribe(), "transcript-start")], ids=["tts", "asr"]
)
@synchronous
async def test_a_client_that_leaves_stops_its_work(server, message, begun):
    async with talking(server, message) as client:
        await client.until(begun)
        assert server.service.requests
    await asyncio.to_thread(wait_until, lambda: not server.service.requests, 30)


@synchronous
async def test_stopping_finishes_requests_and_ends_the_rest():
    with serving_wyoming(drain_seconds=PATIENCE) as server:
        async with (
            talking(server, Ping()) as idle,
            talking(server, Detect(), silence(1), Ping()) as satellite,
            talking(server, SynthesizeStart(), SynthesizeChunk("Good")) as speaker,
        ):
            await idle.until("pong"), await satellite.until("pong")
            wait_until(lambda: server.service.requests)
            server.service.stop()
            assert await idle.has_ended() and await satellite.has_ended()
            with pytest.raises(ConnectionRefusedError):
                connection_to(server)
            await speaker.say(SynthesizeChunk("bye."), SynthesizeStop())
            assert sound_of(await speaker.until("synthesize-stopped")).duration > 0.3
            assert await speaker.has_ended()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = pytest.raises(corevoice.InputError, match=r"already in use.*--wyoming-port")
        with refusal, serving(lambda service: [wyoming.plugin(service)], wyoming_port=taken.getsockname()[1]):
            pass


def test_a_fuzzed_stream_neither_crashes_nor_hangs(server):
    answers = fuzz(server.service.settings.wyoming_port, connections=60)
    assert all(answers[kind] for kind in ("info", "transcript", "audio-stop", "invalid_value")), answers
    wait_until(lambda: not server.service.requests)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from([8000, 16000, 22050, 48000]), st.integers(1, 4), st.integers(1, 6), st.integers(50, 9000))
def test_any_format_cut_anywhere_gives_the_same_tone(rate, width, channels, size):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 10) / rate)

    converter, data = Converter(Pcm(rate, channels, width, "iu"[width == 1])), raw(tone(rate), width, channels)
    blocks = [block for first in range(0, len(data), size) for block in converter.push(data[first : first + size])]
    assert np.abs(np.concatenate([*blocks, converter.finish()]) - tone(16000))[100:-100].max() < 0.02


@pytest.mark.parametrize("command", [["serve"], ["assistant", "run"]])
@pytest.mark.parametrize(
    ("flags", "address"),
    [([], "127.0.0.1"), (["--wyoming-host", ""], "127.0.0.1"), (["--wyoming-host", "192.0.2.1"], "192.0.2.1")],
)
def test_wyoming_leaves_loopback_only_by_its_own_flag(command, flags, address, monkeypatch):
    chosen = []
    monkeypatch.setattr(Settings, "check", lambda settings: chosen.append(settings) or sys.exit())  # before any socket
    CliRunner().invoke(
        application(), [*command, "--host", "0.0.0.0", "--api-key", "K", "--wyoming-port", "10300", *flags]
    )
    assert [settings.wyoming_host for settings in chosen] == [address]
    assert Settings(host="0.0.0.0").wyoming_host == "127.0.0.1"


def test_loopback_and_named_peers_are_trusted():
    named = Settings(wyoming_peers=("192.0.2.7", "198.51.100.0/24", "2001:db8::1"))
    trusted = ["127.0.0.1", "::1", "::ffff:127.0.0.1", "192.0.2.7", "::ffff:192.0.2.7", "198.51.100.9", "2001:db8::1"]
    others = ["192.0.2.70", "203.0.113.1", "2001:db8::2", "fe80::1%eth0", ""]
    assert [peer for peer in trusted + others if named.trusts_wyoming_peer(peer)] == trusted
    assert not Settings().trusts_wyoming_peer("192.0.2.7")


@pytest.mark.parametrize("peer", ["homeassistant.local", "192.0.2.7:8123", "192.0.2.7/24", ""])
def test_a_peer_is_an_address_or_a_network(peer):
    with pytest.raises(corevoice.InputError, match="--wyoming-peer"):
        Settings(wyoming_peers=(peer,)).check()
