"""What the server adds to the library's exchange: HTTP, limits, guards, signals and its log."""

import gzip
import json
import select
import signal
import socket
import ssl
import subprocess
import threading
import zlib
from http.client import IncompleteRead

import brotli
import pytest
import zstandard
from provider import chat, framed
from serving import ARGUMENTS, PATIENCE, SCHEMA, TOOLWIRE, WIRE, gateway, serving, upstream

CHAT, STRICT = "/v1/chat/completions", ["-t", "openai-strict"]
TOOL = {"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}
ASKED = {"model": "m", "messages": [{"role": "user", "content": "private"}], "tools": [TOOL]}
STREAMED = {**ASKED, "stream": True}
TEXT = framed({"choices": [{"index": 0, "delta": {"content": "x" * 1000}}]})
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstandard.compress,
}


def calls(request):
    request.answer(WIRE)


def arguments(response):
    [call] = json.load(response)["choices"][0]["message"]["tool_calls"]
    return json.loads(call["function"]["arguments"])


@pytest.mark.parametrize("coding", CODINGS)
def test_compressed_bodies_are_rewritten_both_ways(coding):
    def script(request):
        answer = json.dumps(chat(WIRE, None)[0]).encode()
        request.send(CODINGS[coding](answer), Content_Encoding=coding)

    with serving(script, *STRICT) as (served, seen):
        body, accepted = CODINGS[coding](json.dumps(ASKED).encode()), f"{coding}, lz4"
        response = served.request(CHAT, body, Content_Encoding=coding, Accept_Encoding=accepted)
        assert arguments(response) == ARGUMENTS
        [(_, headers, sent, _)] = seen
        assert (headers["Content-Encoding"], headers["Accept-Encoding"]) == (None, coding)
        assert json.loads(sent)["tools"][0]["function"]["strict"]

        plain = CODINGS[coding](b'{"messages": []}')
        response = served.request(CHAT, plain, Content_Encoding=coding)
        assert (seen[1][2], response.headers["Content-Encoding"]) == (plain, coding)


def test_connections_are_used_again_and_the_upstream_s_path_and_query_stay():
    with upstream(calls) as server, gateway(f"{server.url}/v1/?version=2", *STRICT) as served:
        client = served.connect()
        for _ in range(3):
            headers = {"Connection": "X-Hop", "X-Hop": "1", "X-Key": "k"}
            client.request("POST", "/chat/completions?a=%2F", json.dumps(ASKED), headers)
            assert arguments(client.getresponse()) == ARGUMENTS
        assert served.request("/../admin").status == served.request("/%2e%2e/admin").status == 400
    assert {(path, headers["X-Hop"], headers["X-Key"]) for path, headers, *_ in server.seen} == {
        (f"{CHAT}?version=2&a=%2F", None, "k")
    }
    assert len({address for *_, address in server.seen}) == 1


def test_the_usual_proxy_variable_is_obeyed():
    with upstream(calls) as proxy, upstream(calls) as direct:
        with gateway(direct.url, *STRICT, HTTP_PROXY=proxy.url) as served:
            assert arguments(served.request(CHAT, ASKED)) == ARGUMENTS
        assert ([path for path, *_ in proxy.seen], direct.seen) == ([direct.url + CHAT], [])


def test_a_certificate_is_trusted_only_if_it_is_named(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-addext", "basicConstraints=CA:FALSE", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with upstream(calls, tls) as server:
        for variables, status in [({}, 502), ({"SSL_CERT_FILE": str(certificate)}, 200)]:
            with gateway(server.url, *STRICT, **variables) as served:
                assert served.request(CHAT, ASKED).status == status


def test_a_body_past_the_limit_gets_413_however_it_comes():
    large = json.dumps({**ASKED, "padding": "x" * 5_000_000}).encode()
    with serving(lambda request: request.send(b"{}"), "--max-body-bytes", 100_000) as (
        served,
        seen,
    ):
        for body, headers in [
            (large, {}),
            (iter([large]), {}),
            (gzip.compress(large), {"Content_Encoding": "gzip"}),
        ]:
            response = served.request("/v1/messages", body, **headers)
            error = json.load(response)["error"]
            assert (response.status, error["type"]) == (413, "request_too_large")
            assert "--max-body-bytes" in error["message"]
        assert not seen
        assert served.request("/v1/files", large).status == 200
        assert seen[0][2] == large


def test_an_answer_that_would_hold_too_much_ends_with_an_error():
    long = WIRE.replace("Oslo", "x" * 9000)
    with serving(lambda request: request.answer(long), *STRICT, "--max-held-bytes", 5000) as (
        served,
        _,
    ):
        whole = served.request(CHAT, ASKED)
        assert whole.status == 413
        assert b"--max-held-bytes" in whole.read()
        last = served.request(CHAT, STREAMED).read().splitlines()[-2]
        assert "--max-held-bytes" in json.loads(last.removeprefix(b"data: "))["error"]["message"]


def test_a_dead_upstream_is_a_502_in_each_api_s_form():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with gateway(f"http://127.0.0.1:{closed.getsockname()[1]}") as served:
            for path, message in [
                (CHAT, lambda body: body["error"]["message"]),
                ("/v1/messages", lambda body: body["type"] == "error" and body["error"]["message"]),
                (
                    "/v1/models/m:generateContent?key=private",
                    lambda body: body["error"]["code"] == 502 and body["error"]["message"],
                ),
                ("/model/m/converse", lambda body: body["message"]),
                ("/api/chat", lambda body: body["error"]),
            ]:
                response = served.request(path, STREAMED)
                said = message(json.load(response))
                assert response.status == 502
                assert "refused" in said
                assert "private" not in said + served.next_line()
            assert served.request("/_toolwire/health", Host="balancer").status == 200


@pytest.mark.parametrize("asked", [ASKED, STREAMED, {"messages": [], "stream": True}])
def test_a_client_that_hangs_up_ends_the_upstream_s_request(asked):
    waiting, closed = threading.Event(), threading.Event()

    def script(request):
        def pieces():
            yield TEXT
            wait()

        def wait():
            waiting.set()
            if select.select([request.connection], [], [], PATIENCE)[0]:
                closed.set()

        request.stream(pieces()) if asked.get("stream") else wait()

    with serving(script) as (served, _):
        client = served.connect()
        client.request("POST", CHAT, json.dumps(asked))
        assert waiting.wait(PATIENCE)
        client.close()
        assert closed.wait(PATIENCE)
        assert "tools" not in asked or "client-hung-up" in served.next_line()


def test_a_slow_client_slows_the_upstream():
    sent, done = [], threading.Event()

    def script(request):
        # It writes until the connection has had no room for two seconds.
        request.connection.settimeout(2)
        try:
            request.stream(sent.append(len(TEXT)) or TEXT for _ in range(200_000))
        finally:
            done.set()

    with serving(script) as (served, _):
        response = served.request(CHAT, STREAMED)
        assert done.wait(PATIENCE)
        assert sum(sent) < 50_000_000
        assert response.read(len(TEXT)) == TEXT


def test_a_held_call_is_bridged_by_keep_alives_and_survives_sigterm():
    may_go_on = threading.Event()

    def script(request):
        request.answer(WIRE, pause=lambda: may_go_on.wait(PATIENCE))

    with serving(script, *STRICT, "--keep-alive", 1) as (served, _):
        response = served.request(CHAT, STREAMED)
        deltas = (json.loads(line[6:])["choices"][0]["delta"] for line in response if line.strip())
        assert [next(deltas), next(deltas)] == [{"role": "assistant"}, {}]
        served.process.send_signal(signal.SIGTERM)
        assert "stopping" in served.next_line()
        with pytest.raises(ConnectionRefusedError):
            served.request("/_toolwire/health")
        may_go_on.set()
        [call] = next(delta for delta in deltas if delta)["tool_calls"]
        assert json.loads(call["function"]["arguments"]) == ARGUMENTS
        assert response.read().endswith(b"data: [DONE]\n\n")
        assert served.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("asked", [ASKED, STREAMED])
def test_a_retry_that_fails_gives_the_first_answer(asked):
    def script(request):
        is_retry = b'"tool"' in request.body
        request.send(b"{}", 429) if is_retry else request.answer('{"city": "Oslo"}')

    with serving(script, "--retries", 2) as (served, seen):
        response = served.request(CHAT, asked, Idempotency_Key="1")
        assert (response.status, response.read().count(b"Oslo")) == (200, 1)
        assert [headers["Idempotency-Key"] for _, headers, *_ in seen] == ["1", None]
        assert "call weather: invalid (invalid-arguments at /units)" in served.next_line()


def test_strangers_and_what_cannot_work_are_refused_with_the_cause():
    options = ["--allow-host", "tools.internal", "--allow-origin", "https://app.test/"]
    with serving(calls, *STRICT, *options) as (served, seen):
        for headers, status, words in [
            ({"Host": "localhost.other.test"}, 403, "--allow-host"),
            ({"Origin": "http://localhost:3000"}, 403, "--allow-origin"),
            ({"Origin": "null"}, 403, "--allow-origin"),
            ({"Upgrade": "websocket", "Connection": "Upgrade"}, 426, "POST"),
            ({"Authorization": "AWS4-HMAC-SHA256 Credential=x"}, 400, "Bedrock API key"),
        ]:
            response = served.request(CHAT, ASKED, **headers)
            assert (response.status, words in response.read().decode()) == (status, True)
        page = {"Host": "Tools.internal:80", "Origin": "https://app.test"}
        preflight = served.request(
            CHAT, method="OPTIONS", Access_Control_Request_Method="POST", **page
        )
        assert (preflight.status, seen) == (204, [])
        response = served.request(CHAT, ASKED, **page)
        assert response.headers["Access-Control-Allow-Origin"] == "https://app.test"
        assert arguments(response) == ARGUMENTS


def test_each_request_is_one_line_and_one_row(tmp_path):
    log = tmp_path / "log.jsonl"
    with serving(calls, *STRICT, "--log", log) as (served, _):
        served.request(f"{CHAT}?key=private", ASKED, Authorization="private").read()
        line = served.next_line()
        served.process.terminate()
        served.process.wait(PATIENCE)
    assert line.startswith(f"POST {CHAT} 200 ")
    assert line.endswith(
        " ms | openai-chat for openai-strict: 1 tool; call weather: valid (trailing-comma)\n"
    )
    row = json.loads(log.read_text())
    assert (row["status"], row["tools"], row["calls"][0]["repairs"][0]["code"]) == (
        200,
        1,
        "trailing-comma",
    )
    assert "private" not in log.read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--upstream", "127.0.0.1:1"], "starts with https://"),
        (["--upstream", "http://me:private@127.0.0.1:1"], "no credentials"),
        (["--upstream", "http://127.0.0.1:1", "--listen", "8642"], "cannot listen on 8642"),
    ],
)
def test_a_start_that_cannot_work_says_why(options, words):
    done = subprocess.run(
        [TOOLWIRE, "serve", *options], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, words in done.stderr, "private" in done.stderr) == (2, True, False)


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/completions"])
def test_all_that_came_before_a_break_reaches_the_client(path):
    pieces = [b"data: %d\n\n" % number for number in range(9)]
    with serving(lambda request: request.stream(pieces, ends=False)) as (served, _):
        for _ in range(30):
            with pytest.raises(IncompleteRead) as broken:
                served.request(path, {"messages": [], "stream": True}).read()
            assert broken.value.partial == b"".join(pieces)
