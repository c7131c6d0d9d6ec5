"""Scheduling, memory and shutdown."""

import asyncio
import itertools
import json
import signal
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import httpx
import media
import numpy as np
import psutil
import pytest
from serving import PATIENCE, serving, serving_process, wait_until

from corevoice import Error, InputError
from corevoice.asr.pipeline import ASRPipeline
from corevoice.models.phoneme_voice import PhonemeVoice
from corevoice.server import model_pool, scheduler, tts_jobs
from corevoice.server.errors import Busy
from corevoice.server.jobs import Inbox
from corevoice.server.model_pool import ModelSpec, Pool
from corevoice.server.service import Service
from corevoice.server.settings import Limits, Settings

BOOK = "The long road went on and on. " * 3000
PIPER, WHISPER = ModelSpec("en_US-ljspeech-medium"), ModelSpec("whisper-tiny")


def pcm(text, **fields):
    return {"json": {"input": text, "response_format": "pcm"} | fields, "url": "/v1/audio/speech"}


def sent(server, **request):
    """A client that has asked, and reads nothing."""
    built = server.http.build_request("POST", **request)
    head = "".join(f"{name}: {value}\r\n" for name, value in built.headers.items())
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(f"POST {built.url.path} HTTP/1.1\r\n{head}\r\n".encode() + built.read())
    return connection


@pytest.fixture(scope="module")
def sentence(server):
    return server.http.post(**pcm("The long road went on and on.", sample_rate=16000)).content


def long_request(kind, sentence):
    if "speech" in kind:
        return pcm(BOOK, stream=kind == "streamed speech")
    upload = {"files": {"file": media.wav((sentence + bytes(3 * 32000)) * 200)}}
    return upload | {"url": "/v1/audio/transcriptions", "data": {"stream": kind == "streamed text", "language": "en"}}


@pytest.fixture
def passes(monkeypatch):
    """The job behind each pass of a model."""
    found = []

    def noting(function):
        return lambda *given, **named: found.append(scheduler.current()) or function(*given, **named)

    monkeypatch.setattr(PhonemeVoice, "generate", noting(PhonemeVoice.generate))
    for name in ("_encode", "_decode"):
        monkeypatch.setattr(ASRPipeline, name, noting(getattr(ASRPipeline, name)))
    return found


@pytest.mark.parametrize("kind", ["streamed speech", "whole speech", "streamed text", "whole text"])
def test_a_short_request_passes_a_long_one_and_leaving_stops_the_work(server, sentence, passes, monkeypatch, kind):
    service, before = server.service, []
    monkeypatch.setattr(service.scheduler, "_clock", lambda: 0.0)  # so that a busy machine changes no order
    queue = service.scheduler.queue
    with sent(server, **long_request(kind, sentence)):
        long = wait_until(lambda: passes)[0]

        def noting(ticket, *delay):
            if ticket is not long and not before:
                before.append(len(passes))
            queue(ticket, *delay)

        monkeypatch.setattr(service.scheduler, "queue", noting)
        assert server.http.post(**pcm("This is short. It has two segments.")).status_code == 200
        last = max(place for place, ticket in enumerate(passes) if ticket is not long)
        assert passes[before[0] : last].count(long) <= 1
        assert server.http.get("/health").is_success and service.requests >= 1
    wait_until(lambda: not service.requests)
    assert passes.count(long) < 50


def test_a_long_job_is_not_starved():
    now, order, tickets = [0.0], [], []
    turns = scheduler.Scheduler(lambda: now[0])

    def job(name, sound_seconds):
        ticket = scheduler.Ticket(turns)
        tickets.append(ticket)
        ticket.sound_seconds = sound_seconds
        with turns.turn(ticket):
            wait_until(lambda: len(tickets) == 2 and (order or turns.waiting))
            for _ in range(30):
                order.append(name)
                now[0] += 1
                scheduler.give_way()

    with ThreadPoolExecutor() as threads:
        list(threads.map(job, ["book", "short"], [1e6, 1]))
    streaks = [(name, len(list(run))) for name, run in itertools.groupby(order)]
    assert all(length <= (10 if name == "short" else 1) for name, length in streaks[:-1])


def test_one_job_computes_at_a_time_and_a_slow_reader_or_writer_holds_no_turn():
    async def check():
        service, computing, made = Service(Settings()), threading.Lock(), []

        def endless(_):
            for number in itertools.count():
                assert computing.acquire(blocking=False)
                made.append(number)
                threading.Event().wait(0.001)
                computing.release()
                yield number

        async def first(count):
            async with await service.stream(None, endless) as stream:
                return [await anext(stream) for _ in range(count)]

        inbox = Inbox()
        unread = await service.stream(None, endless)
        waiting = await service.stream(None, lambda _: itertools.chain([None], inbox), inbox=inbox)
        assert await asyncio.gather(*(first(30) for _ in range(4))) == [list(range(30))] * 4
        assert made.count(20) == 4 and await anext(unread) == 0
        await inbox.put("late")
        inbox.end()
        assert [item async for item in waiting] == ["late"]
        del unread
        await asyncio.to_thread(wait_until, lambda: not service.jobs)

    asyncio.run(check())


def test_replies_at_once_equal_their_serial_results(server, sentence):
    requests = [
        pcm("One sentence here. Then another.", response_format="mp3"),
        pcm("A different text. In two parts.", speed=1.5, stream=False, response_format="flac"),
        pcm("A third, with its own seed. And more.", seed=3, response_format="opus"),
        {"url": "/v1/audio/transcriptions", "files": {"file": media.wav(sentence)}},
    ]

    def reply(request):
        return server.http.post(**request).raise_for_status().content

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(reply, requests)) == list(map(reply, requests))


def test_a_full_queue_gives_429():
    with serving(limits=Limits(waiting=1)) as small:
        with sent(small, **pcm(BOOK)), sent(small, **pcm(BOOK)):
            wait_until(lambda: small.service.requests == 2)
            for request in (pcm("Hi."), {"url": "/v1/audio/transcriptions", "files": {"file": b"RIFF"}}):
                reply = small.http.post(**request)
                assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
            assert small.metric("corevoice_jobs") == 2
        wait_until(lambda: not small.service.requests)
        assert small.http.post(**pcm("Hi.")).status_code == 200
        assert 'corevoice_requests_total{route="/v1/audio/speech",status="429"} 1' in small.http.get("/metrics").text


def test_a_stalled_client_is_dropped():
    with serving(limits=Limits(stall_seconds=0.5)) as impatient:
        with sent(impatient, **pcm("Hi. " + "[pause:60s] " * 200)):
            wait_until(lambda: 'speech",status="408"' in impatient.http.get("/metrics").text)
            wait_until(lambda: not impatient.service.requests)
        with socket.create_connection(("127.0.0.1", impatient.port), PATIENCE) as silent:
            silent.sendall(b"POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            assert silent.recv(100).startswith(b"HTTP/1.1 408")


def test_a_run_of_pauses_comes_a_minute_at_a_time(piper):
    seconds = [chunk.duration for chunk in piper.stream("Hi " + "[pause:50s]" * 5)]
    assert max(seconds) < 62 and 250 < sum(seconds) < 252


def test_a_failure_in_the_middle_is_visible(server, monkeypatch):
    def failing(seconds, limits):
        if seconds > 30:
            raise Error("The model broke.")

    monkeypatch.setattr(tts_jobs, "check_duration", failing)
    text = "This segment is fine. [pause:10s] Fine too. [pause:40s] No."
    with pytest.raises(httpx.RemoteProtocolError, match="incomplete"):
        server.http.post(**pcm(text))
    last = server.http.post(**pcm(text, stream_format="sse")).text.strip().splitlines()[-1]
    assert json.loads(last.removeprefix("data: "))["error"]["message"] == "The model broke."
    assert server.http.post(**pcm(text, stream=False)).status_code == 500


def test_the_budget_unloads_what_is_idle_and_never_what_is_in_use(monkeypatch):
    monkeypatch.setattr(model_pool, "_ROOM_SECONDS", 0.01)
    models = Pool(300e6, 1)
    with models.lease(PIPER):
        models.unload_idle(0)
        with pytest.raises(Busy, match="--memory"), models.lease(WHISPER):
            pass
        with pytest.raises(Busy, match="in use"), models.withdrawn(PIPER.source):
            pass
        assert [model.name for model in models.loaded()] == [PIPER.source]
    with models.lease(WHISPER):
        assert [model.name for model in models.loaded()] == [WHISPER.source]
    with models.withdrawn(WHISPER.source), pytest.raises(Busy, match="removed"), models.lease(WHISPER):
        pass
    with pytest.raises(InputError, match="--memory"), Pool(100e6, 1).lease(PIPER):
        pass


def test_an_unloaded_model_is_gone_even_after_a_refusal(server, sentence):
    def models():
        return [weakref.ref(slot.loaded.model) for slot in server.service.pool._slots.values()]

    assert server.http.post(**pcm("Hi.", voice="nobody")).status_code == 400
    assert server.http.post("/v1/audio/transcriptions", files={"file": b"not sound"}).status_code == 400
    loaded = models()
    wait_until(lambda: not server.service.jobs)
    server.service.pool.unload_idle(0)
    assert len(loaded) >= 2 and not any(model() for model in loaded)


def test_the_command_frees_idle_memory_and_drains_on_sigterm():
    flags = ["--model", "piper", "--threads", 1, "--idle", 0.5]
    with serving_process("serve", *flags, env={"COREVOICE_API_KEY": "k"}) as real:
        assert real.http.post(**pcm("Hi.")).status_code == 401
        real.http.headers["Authorization"] = "Bearer k"
        request = pcm("It begins here. " + "[pause:60s] " * 8 + "It ends here.")  # more than the buffers hold
        with real.http.stream("POST", **request) as reply:
            busy, expected = psutil.Process(real.process.pid).memory_info().rss, reply.raise_for_status().read()
        wait_until(lambda: "Unloaded" in real.log() and not real.metric("corevoice_model_bytes"))
        assert psutil.Process(real.process.pid).memory_info().rss < busy - 30e6

        with real.http.stream("POST", **request) as reply:
            real.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "Stopping" in real.log() and not real.answers())
            assert np.array_equal(np.frombuffer(reply.read(), "<i2"), np.frombuffer(expected, "<i2"))
        assert real.process.wait(PATIENCE) == 0 and "Traceback" not in real.log()
