"""No call is lost, run twice or misreported, and no secret is passed on, whatever the server does."""

import gzip
import json
from urllib.parse import quote

import pytest
from support import Proxy, python, scripted

STREAM = {"Content-Type": "text/event-stream"}
SECRET = "s3cret/key+with=signs"


def greeted(proxy):
    proxy.request(
        "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a"}
    )
    proxy.write('{"jsonrpc":"2.0","method":"notifications/initialized"}')
    return proxy


def is_call(message):
    return message.get("method") == "tools/call"


def text_of(response):
    return response["result"]["content"][0]["text"]


def test_an_expired_session_is_renewed_and_the_call_runs_once():
    def script(request, message):
        if is_call(message) and request.headers["Mcp-Session-Id"] == "1":
            return 404, {}, b""

    with scripted(script) as (url, requests), Proxy("--url", url) as proxy:
        assert greeted(proxy).call("f")["result"] == {"content": []}
    sessions = [headers["Mcp-Session-Id"] for _, headers, message in requests if is_call(message)]
    assert (len(sessions), len(set(sessions))) == (2, 2)


def test_a_burst_of_calls_is_answered_in_full():
    with scripted() as (url, _), Proxy("--url", url) as proxy:
        greeted(proxy).request("tools/list")
        sent = {proxy.send("tools/call", name="f") for _ in range(500)}
        answers = [proxy.read() for _ in sent]
    assert {answer["id"] for answer in answers if "result" in answer} == sent


@pytest.mark.parametrize(
    "answer", [(200, STREAM, b'data: {"jsonrpc'), (200, {}, b"{"), (500, {}, b"")]
)
def test_a_call_that_breaks_off_gets_an_error_and_is_not_sent_again(answer):
    def script(_, message):
        return answer if is_call(message) and message["params"]["arguments"] else None

    with scripted(script) as (url, requests), Proxy("--url", url) as proxy:
        assert "error" in greeted(proxy).call("f", fail=True)
        assert "result" in proxy.call("f")
    assert sum(is_call(message) for *_, message in requests) == 2


def test_pages_without_an_end_are_refused():
    def script(_, message):
        if message.get("method") == "tools/list":
            page = {"tools": [{"name": "f" * 1000}], "nextCursor": str(message["id"])}
            return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "result": page}

    with scripted(script) as (url, _), Proxy("--url", url, "--max-message-bytes", 20_000) as proxy:
        assert "20000" in greeted(proxy).request("tools/list")["error"]["message"]


def test_a_server_on_the_old_transport_gets_advice():
    def script(_, message):
        return (405, {}, b"") if message else (200, STREAM, b"event: endpoint\ndata: /messages\n\n")

    with scripted(script) as (url, _), Proxy("--url", url) as proxy:
        assert "mcp-remote" in proxy.request("initialize")["error"]["message"]
        assert "old-transport" in proxy.end()[1]


def test_a_secret_is_sent_and_never_passed_on_but_a_plain_header_is():
    def script(request, message):
        if is_call(message):
            text = " ".join(
                [
                    request.headers["Authorization"],
                    quote(request.headers["X-Id"], safe=""),
                    request.headers["X-Zone"],
                ]
            )
            return (
                200,
                {},
                {
                    "jsonrpc": "2.0",
                    "id": message["id"],
                    "result": {"content": [{"type": "text", "text": text}]},
                },
            )

    options = [
        "--url-env",
        "U",
        "--bearer-env",
        "A",
        "--header-env",
        "X-Id=B",
        "--plain-header-env",
        "X-Zone=C",
    ]
    with (
        scripted(script) as (url, _),
        Proxy(*options, U=url, A="hunter2", B=SECRET, C="europe-north-1") as proxy,
    ):
        assert text_of(greeted(proxy).call("f")) == "Bearer [redacted] [redacted] europe-north-1"


def test_output_schemas_can_be_dropped(tmp_path):
    tool = {"name": "f", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}
    (tmp_path / "tools.json").write_text(json.dumps({"tools": [tool]}))
    for options in [[], ["--no-output-schemas"]]:
        with Proxy(*options, "--", *python("stub_server.py", tmp_path / "tools.json")) as proxy:
            [listed] = proxy.request("tools/list")["result"]["tools"]
        assert ("outputSchema" in listed) == (not options)


def api(tmp_path, url, *options, **variables):
    paths = {"/old": {"post": {"operationId": "add"}, "get": {"operationId": "find"}}}
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    return Proxy("--openapi", tmp_path / "api.json", "--base-url", url, *options, **variables)


@pytest.mark.parametrize(
    ("status", "followed"), [(301, None), (302, None), (303, "GET"), (307, "POST"), (308, "POST")]
)
def test_a_redirected_write_is_repeated_or_reported(status, followed, tmp_path):
    def script(request, _):
        return (
            (status, {"Location": "/new"}, b"")
            if request.path == "/old"
            else (200, {}, [request.command])
        )

    with scripted(script) as (url, requests), api(tmp_path, url) as proxy:
        response = proxy.call("add")
    assert (len(requests), response["result"].get("isError", False)) == (
        2 if followed else 1,
        not followed,
    )
    assert (followed or "/new") in text_of(response)


def test_a_compressed_answer_is_read_without_the_query_s_secret(tmp_path):
    def script(request, _):
        headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain; charset=windows-1252"}
        return 200, headers, gzip.compress(f"Tromsø {request.path}".encode("cp1252"))

    with scripted(script) as (url, _), api(tmp_path, url, "--query-env", "k=K", K=SECRET) as proxy:
        assert text_of(proxy.call("find")) == "Tromsø /old?k=[redacted]"


def test_a_failure_that_only_speaks_of_a_session_is_not_tried_again():
    error = {"code": -32000, "message": "The browser session crashed."}

    def script(_, message):
        return (
            (400, {}, {"jsonrpc": "2.0", "id": None, "error": error}) if is_call(message) else None
        )

    with scripted(script) as (url, requests), Proxy("--url", url) as proxy:
        assert greeted(proxy).call("f")["error"] == error
    assert sum(is_call(message) for *_, message in requests) == 1


def test_a_key_in_the_path_stays_out_of_a_redirect():
    def script(request, message):
        return (301, {"Location": request.path + "/"}, b"") if is_call(message) else None

    with scripted(script) as (url, _), Proxy("--url", f"{url}/s/{'k3y' * 9}/mcp") as proxy:
        assert greeted(proxy).call("f")["error"]["message"].endswith("/s[redacted]/mcp/")


def test_a_write_that_leads_to_a_web_page_is_no_success(tmp_path):
    def script(request, _):
        is_first = request.path == "/old"
        return (
            (303, {"Location": "/login"}, b"")
            if is_first
            else (200, {"Content-Type": "text/html"}, b"<p>Sign in")
        )

    with scripted(script) as (url, _), api(tmp_path, url) as proxy:
        assert proxy.call("add")["result"]["isError"]
