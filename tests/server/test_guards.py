"""Who may ask, and for how much."""

import http.client
import json
import socket
import subprocess
from contextlib import ExitStack

import media
import numpy as np
import pytest
from serving import serving
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from corevoice import InputError
from corevoice.cli import application
from corevoice.models.catalogue import AUTO_MEMBERS
from corevoice.server.access import Access
from corevoice.server.model_names import Names
from corevoice.server.settings import Limits, Settings

KEY = "open-sesame"
BEARER = {"Authorization": f"Bearer {KEY}"}
FRIEND = "https://friend.example"


@pytest.fixture(scope="module")
def strict():
    limits = Limits(text_characters=50, upload_bytes=300_000, audio_seconds=4)
    with serving(api_key=KEY, allowed_hosts=("voice.example",), allowed_origins=(FRIEND,), limits=limits) as running:
        yield running


def handshake(server, query="", **options):
    try:
        with connect(f"ws://127.0.0.1:{server.port}/v1/speak{query}", proxy=None, open_timeout=60, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_a_wider_address_needs_a_key_or_an_opt_out():
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "voice.example"):  # only checked: nothing is bound
        with pytest.raises(InputError, match="--no-api-key"):
            Settings(host=host).check()
        Settings(host=host, api_key=KEY).check()
        Settings(host=host, no_api_key=True).check()


def test_the_key(strict):
    for path in ("/v1/models", "/metrics", "/openapi.json", "/tts", "/nowhere"):
        assert strict.http.get(path).status_code == 401
    for wrong in (b"Bearer open", b"Bearer \xe9", KEY.encode()):
        assert (
            strict.http.get("/v1/models", headers={"Authorization": wrong}).json()["error"]["code"] == "invalid_api_key"
        )
    for way in ({"headers": BEARER}, {"headers": {"X-API-Key": KEY}}, {"params": {"api_key": KEY}}):
        assert strict.http.get("/v1/models", **way).status_code == 200
    for path in ("/health", "/v1/audio/voices", "/v1/audio/models"):
        assert strict.http.get(path).status_code == 200
    assert (handshake(strict), handshake(strict, f"?api_key={KEY}")) == (401, 101)


def test_a_browser_trades_the_key_for_a_cookie(strict):
    page = strict.http.get("/", headers={"Accept": "text/html"})
    assert page.status_code == 401 and 'type="password"' in page.text
    assert "set-cookie" not in strict.http.post("/sign-in", headers={"X-API-Key": "no"}).headers
    cookie = strict.http.post("/sign-in", headers={"X-API-Key": KEY}).headers["set-cookie"]
    strict.http.cookies.clear()
    assert "HttpOnly" in cookie and KEY not in cookie
    headers = {"Cookie": cookie.partition(";")[0]}
    assert strict.http.get("/v1/models", headers=headers).status_code == 200
    assert handshake(strict, additional_headers=headers, origin=strict.url) == 101
    assert handshake(strict, additional_headers=headers, origin="http://127.0.0.1:1") == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:8880"}, 200),
        ({"Host": "host.docker.internal:8880"}, 200),
        ({"Host": "Voice.Example.", "Origin": "https://voice.example."}, 200),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": FRIEND, "Sec-Fetch-Site": "cross-site"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Referer": f"{FRIEND}/page"}, 200),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Referer": "http://other.example/page"}, 403),
    ],
)
def test_other_sites_cannot_drive_it(strict, headers, status):
    assert strict.http.get("/metrics", headers=BEARER | headers).status_code in (
        [status] if status == 200 else [400, 403]
    )


def test_names_of_the_local_network_serve_only_when_it_is_shared():
    from starlette.requests import HTTPConnection

    for name in (b"corevoice:8880", b"attic.local"):
        connection = HTTPConnection({"type": "http", "headers": [(b"host", name)]})
        Access(Settings(host="0.0.0.0")).check_host(connection)
        with pytest.raises(InputError, match="--allow-host"):
            Access(Settings()).check_host(connection)


def test_another_site_may_link_to_a_page_but_not_frame_it(server):
    for destination, status in [("document", 200), ("iframe", 403)]:
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        assert server.http.get("/docs", headers=headers).status_code == status


def test_only_an_allowed_origin_passes_a_preflight(strict):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    allowed = strict.http.options("/v1/audio/speech", headers=asking | {"Origin": FRIEND})
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (204, FRIEND)
    refused = strict.http.options("/v1/audio/speech", headers=asking | {"Origin": "https://other.example"})
    assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers


@pytest.mark.parametrize("path", ["/v1/audio/speech", "/v1/audio/transcriptions"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_its_end(strict, path, chunked):
    connection = http.client.HTTPConnection("127.0.0.1", strict.port, timeout=60)
    length = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": str(10**12)}
    connection.request("POST", path, headers=BEARER | length | {"Content-Type": "multipart/form-data; boundary=x"})
    if chunked:
        start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + bytes(310_000)
        connection.send(b"%x\r\n%s\r\n" % (len(start), start))
    reply = connection.getresponse()
    assert reply.status == 413 and (b"--max-text" if "speech" in path else b"--max-upload") in reply.read()
    connection.close()


@pytest.mark.parametrize("path", ["/v1/audio/transcriptions", "/studio/api/transcripts", "/studio/api/speech"])
@pytest.mark.parametrize("name", [None, "a.wav"], ids=["fields", "files"])
def test_a_form_cannot_fill_the_memory_with_small_parts(server, path, name):
    reply = server.http.post(path, files=[(f"part{number}", (name, b"a")) for number in range(200)])
    assert reply.status_code == 400 and "Too many" in reply.json()["error"]["message"]


def test_captions_of_a_segment_without_words_are_refused(server):
    segment = {"text": "a", "start": 0, "end": 1, "language": "en", "words": [], "support": {}, "looped": False}
    heard = json.dumps({"format": "srt", "duration": 1, "segments": [segment]})
    assert server.http.post("/studio/api/captions", files={"file": heard}).status_code == 400


def test_a_connection_that_never_finishes_its_headers_is_closed():
    whole = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with serving(lambda _: [], limits=Limits(stall_seconds=0.2)) as hasty, ExitStack() as stack:

        def opened():
            return stack.enter_context(socket.create_connection(("127.0.0.1", hasty.port), 20))

        def is_healthy(connection):
            connection.sendall(whole)
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            return b"healthy" in reply.read()

        kept, cut_later = opened(), opened()
        assert is_healthy(kept) and is_healthy(cut_later)
        silent, cut = opened(), opened()
        for connection in (cut, cut_later):
            connection.sendall(whole[:30])
        assert [connection.recv(1) for connection in (silent, cut, cut_later)] == [b""] * 3
        assert is_healthy(kept)


def test_the_limits_on_text_and_sound_are_named(strict):
    def refusal(path, **body):
        reply = strict.http.post(f"/v1/audio/{path}", headers=BEARER, **body)
        assert reply.status_code == 413
        return reply.json()["error"]["message"]

    assert "--max-text" in refusal("speech", json={"input": "a " * 26})
    assert "--max-audio" in refusal("speech", json={"input": "Hi. [pause:60s] Bye.", "stream": False})
    silence = np.zeros(5 * 48000, np.float32)
    unmeasured = media.encoded("webm", "libopus", silence, live="1")
    for data in (media.encoded("flac", "flac", silence), unmeasured):
        assert "--max-audio" in refusal("transcriptions", files={"file": data}, data={"stream": "true"})


def test_an_uploaded_playlist_opens_nothing(server, tmp_path):
    private = tmp_path / "private.mp3"
    private.write_bytes(media.encoded("mp3", "libmp3lame", media.tone(1, 48000)))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for target in (private, f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp3"):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"
            for name, playlist in [("a.m3u8", hls), ("a.ffconcat", f"ffconcat version 1.0\nfile '{target}'\n")]:
                reply = server.http.post("/v1/audio/transcriptions", files={"file": (name, playlist.encode())})
                assert reply.status_code == 400
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_request_names_only_what_is_configured_or_on_disk(published, tmp_path, monkeypatch):
    graph = str(published("en_US-ljspeech-medium")[0])
    monkeypatch.setenv("COREVOICE_HOME", str(tmp_path))
    names = Names(Settings(models={"mine": graph}))  # looks names up, and so can fetch nothing
    assert names.tts("Mine").spec.source == names.tts(None, "mine").spec.source == graph
    assert names.tts("tts-1-1106").spec.source == "kokoro"
    assert [model.name for model in names.models()] == ["kokoro", "auto", "mine", *AUTO_MEMBERS]
    for name in (graph, "./kokoro", "someone/model", "http://127.0.0.1:1/a.onnx", "moss-tts", "de_DE-karl-low"):
        with pytest.raises(InputError, match=r"Unknown model|--allow-downloads"):
            names.tts(name)
    with pytest.raises(InputError, match="--allow-downloads"):
        names.tts(None, "en_US-john-medium")
    generous = Names(Settings(allow_downloads=True))
    assert generous.asr("whisper-small").source == "whisper-small"
    with pytest.raises(InputError, match="Unknown model"):
        generous.asr("someone/model")


def test_https(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with serving(lambda _: [], api_key=KEY, tls_certificate=certificate, tls_key=key) as secure:
        assert "Secure" in secure.http.post("/sign-in", headers=BEARER).headers["set-cookie"]
    with pytest.raises(InputError, match="matching pair"), serving(lambda _: [], tls_certificate=key):
        pass


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "already in use"),
        (["--model", "whisper-tiny"], "--listening-model"),
        (["--model", "kokoor"], "Did you mean 'kokoro'"),
        (["--voice", "af_hart"], "Did you mean 'af_heart'"),
        (["--idle", "nan"], "--idle"),
        (["--api-key", ""], "API key"),
        (["--allow-origin", "friend.example"], "not an origin"),
    ],
)
def test_bad_flags_are_refused_at_the_start(server, flags, message, monkeypatch):
    from corevoice.server import running

    monkeypatch.setattr(running, "run", lambda *given: running.asyncio.run(running.serve(*given)))
    error = CliRunner().invoke(application(), ["serve", "--port", str(server.port), *flags]).exception
    assert isinstance(error, InputError) and message in str(error)
