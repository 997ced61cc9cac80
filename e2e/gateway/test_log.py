"""What the gateway's log and its metrics say of a request."""

import gzip
import json
import time
from contextlib import closing
from pathlib import Path

import pytest
from asking import CHAT, ask, asking, chunk, refusing, rows
from serving import WIRE, serving


@pytest.mark.parametrize(
    "error",
    [
        {"message": "Invalid schema for function 'sky_now': a-value is bad."},
        {"message": "a-value is bad.", "param": "tools[1].function.parameters"},
        {"message": "tools.1.custom.input_schema: a-value is bad"},
    ],
)
def test_the_log_names_the_provider_s_error_and_the_client_s_tool(error, tmp_path):
    log, error = tmp_path / "log", error | {"type": "invalid_request_error", "code": "bad"}
    body = gzip.compress(json.dumps({"error": error}).encode())
    headers = {"X_Request_Id": "req_7", "Content_Encoding": "gzip"}
    with serving(lambda request: request.send(body, 400, **headers), "--log", log) as (served, _):
        assert ask(served, asking("first", "sky.now")) == body
        [row] = rows(log, 1)
    wanted = {"status": 400, "type": "invalid_request_error", "code": "bad", "tool": "sky.now"}
    assert (row["provider_error"], row["model"], row["request_id"]) == (wanted, "m", "req_7")
    assert row["refused_as_it_came"] == ["tool-name"]
    assert "a-value" not in log.read_text()


def test_no_log_has_a_map_s_key(tmp_path):
    log, arguments = tmp_path / "log", '{"city": "Oslo", "units": {"maria": 5, "4711": []}}'
    with serving(lambda request: request.answer(arguments), "--log", log) as (served, _):
        served.request(CHAT, asking("weather")).read()
        told = served.next_line() + json.dumps(rows(log, 1)[0]["calls"])
    assert "/units/*" in told
    assert "maria" not in told and "4711" not in told


def test_each_error_of_the_provider_s_is_logged(tmp_path):
    def script(request):
        error = {"type": "overloaded_error", "message": "Busy."}
        if b"Stream" in request.body:
            return request.stream([chunk(error=error)])
        if b"Retry" in request.body and b"tool_call_id" not in request.body:
            return request.answer("[")
        return refusing(error, X_Request_Id="req_7")(request)

    log = tmp_path / "log"
    with serving(script, "--log", log, "--retries", 1) as (served, _):
        ask(served, asking("weather", user="Stream", stream=True))
        ask(served, asking("weather", user="Retry"))
        ask(served, {"input": "a"}, "/v1/embeddings")
        logged = rows(log, 3)
    assert [row["provider_error"]["type"] for row in logged] == ["overloaded_error"] * 3
    assert [row["error"] for row in logged] == [None, "retry-failed", None]
    assert logged[2]["request_id"] == "req_7"


TEXT = chunk(choices=[{"index": 0, "delta": {"content": "Hello."}}])
STOP = chunk(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}])
OTHER_TEXT = chunk(choices=[{"index": 1, "delta": {"content": "Hi."}}])
USAGE = {"prompt_tokens": 11, "completion_tokens": 3}
EVENTS = [TEXT, STOP, chunk(choices=[], usage=USAGE), b"data: [DONE]\n\n"]


@pytest.mark.parametrize("coding", ["identity", "gzip"])
def test_an_answer_that_passes_untouched_is_logged_with_its_tokens(coding, tmp_path):
    message = {"role": "assistant", "content": "Hello."}
    whole = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": USAGE})
    bodies = [whole.encode(), b"".join(EVENTS)]
    sent = [gzip.compress(body) if coding == "gzip" else body for body in bodies]

    def script(request):
        body = sent[len(request.server.seen) - 1]
        request.begin(200, Content_Encoding=coding, Transfer_Encoding="chunked")
        for byte in body:
            request.wfile.write(b"1\r\n%c\r\n" % byte)
        request.wfile.write(b"0\r\n\r\n")

    recording = tmp_path / "recording"
    with serving(script, "--record", recording) as (served, _):
        assert [ask(served, {"messages": []}) for _ in sent] == sent
        recorded = rows(recording, 2)
    assert [(row["input_tokens"], row["output_tokens"]) for row in recorded] == [(11, 3)] * 2
    assert [row["attempts"][0]["answer"].encode() for row in recorded] == bodies


@pytest.mark.parametrize(
    ("path", "event"),
    [
        (CHAT, {"error": {"code": "busy", "message": "No."}}),
        (
            "/v1/responses",
            {
                "type": "response.failed",
                "response": {"status": "failed", "error": {"code": "busy", "message": "No."}},
            },
        ),
    ],
)
def test_an_error_in_a_stream_that_passes_untouched_is_logged(path, event, tmp_path):
    log, sent = tmp_path / "log", chunk(**event)
    with serving(lambda request: request.stream([sent]), "--log", log) as (served, _):
        assert ask(served, {"messages": [], "input": [], "stream": True}, path) == sent
        [row] = rows(log, 1)
    assert (row["status"], row["provider_error"]["code"]) == (200, "busy")


@pytest.mark.parametrize("tools", [[], ["weather"]])
@pytest.mark.parametrize(
    ("events", "error"),
    [
        (EVENTS, None),
        ([TEXT], "client-hung-up"),
        ([OTHER_TEXT, *EVENTS], None),
        ([TEXT, STOP, OTHER_TEXT], "client-hung-up"),
    ],
)
def test_a_client_has_hung_up_only_if_it_has_missed_something(tools, events, error, tmp_path):
    def script(request):
        request.stream(events, ends=False)
        # This waits until the gateway closes the connection.
        request.rfile.read()

    log = tmp_path / "log"
    with serving(script, "--log", log) as (served, _):
        connection = served.connect()
        connection.request("POST", CHAT, json.dumps(asking(*tools, stream=True)))
        with closing(connection), connection.getresponse() as response:
            assert any(events[-1].strip() in line for line in response)
        [row] = rows(log, 1)
    assert row["error"] == error


def test_the_metrics_count_requests_calls_and_times():
    with serving(lambda request: request.answer(WIRE), "-t", "openai-strict") as (served, _):
        for _ in range(2):
            ask(served, asking("weather"))
        ask(served, None, "/v1/models", Host="elsewhere")
        assert served.request("/_toolwire/metrics", Host="elsewhere").status == 403
        time.sleep(0.1)
        text = served.request("/_toolwire/metrics").read().decode()
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    for name in [
        'requests_total{api="openai-chat",status="200"}',
        'calls_total{fate="valid"}',
        'repairs_total{repair="trailing-comma"}',
        'request_seconds_bucket{api="openai-chat",le="+Inf"}',
        'first_byte_seconds_count{api="openai-chat"}',
    ]:
        assert samples[f"toolwire_{name}"] == "2", name


def logged(script, body, tmp_path, *options, path=CHAT):
    log = tmp_path / "log"
    with serving(script, "--log", log, *options) as (served, _):
        ask(served, body, path)
        return rows(log, 1)[0]


def test_the_metrics_count_an_error_inside_a_stream():
    with serving(lambda request: request.stream([TEXT, chunk(error="Busy.")])) as (served, _):
        ask(served, asking(stream=True))
        text = served.request("/_toolwire/metrics").read().decode()
    assert 'toolwire_provider_errors_total{api="openai-chat"} 1\n' in text


@pytest.mark.parametrize("odd", [b"data: PROCESSING\n\n", chunk(error="Busy.")])
def test_the_tokens_after_an_odd_event_are_logged(odd, tmp_path):
    row = logged(lambda request: request.stream([odd, *EVENTS]), asking(stream=True), tmp_path)
    assert (row["input_tokens"], row["output_tokens"]) == (11, 3)


@pytest.mark.parametrize(
    ("path", "body", "options"),
    [
        (CHAT, asking(stream=True), []),
        (CHAT, asking("weather", stream=True), []),
        ("/v1/messages", asking(stream=True), ["--upstream-api", "openai-chat"]),
        ("/v1/messages", asking(), ["--upstream-api", "openai-chat"]),
    ],
)
def test_an_answer_that_just_stops_is_logged_as_incomplete(path, body, options, tmp_path):
    def script(request):
        request.stream([TEXT]) if body.get("stream") else request.send(b"<html>")

    assert logged(script, body, tmp_path, *options, path=path)["error"] == "answer-incomplete"


@pytest.mark.parametrize(
    ("path", "status"), [("/v1/responses", "queued"), ("/v1beta/interactions", "in_progress")]
)
def test_a_request_that_runs_in_the_background_has_no_error(path, status, tmp_path):
    answer = json.dumps({"id": "r", "status": status, "error": None, "output": []}).encode()
    body = {"model": "m", "input": "Go.", "background": True}
    row = logged(lambda request: request.send(answer), body, tmp_path, path=path)
    assert (row["error"], row["provider_error"]) == (None, None)


@pytest.mark.parametrize(
    ("error", "headers"),
    [
        ({"message": "No."}, {"X_Amzn_ErrorType": "ValidationException:http://aws.test/a#b"}),
        ({"message": "No.", "__type": "com.amazon#ValidationException"}, {}),
        ({"ValidationException": {"message": "No."}}, {}),
    ],
)
def test_an_error_of_aws_is_logged_with_its_type(error, headers, tmp_path):
    def script(request):
        request.send(json.dumps(error).encode(), 400, **headers)

    row = logged(script, {"messages": []}, tmp_path, path="/model/m/converse")
    assert row["provider_error"]["type"] == "ValidationException"


@pytest.mark.parametrize("code", ["sk-planted0123456789", "sk-planted" * 20, "Bad value 'planted'"])
def test_an_error_s_code_brings_no_key_or_value_into_the_log(code, tmp_path):
    script = refusing({"message": "No.", "type": code, "code": code})
    row = logged(script, asking(), tmp_path, path=f"{CHAT}?key=sk-planted0123456789")
    assert row["provider_error"]["status"] == 400
    assert "planted" not in json.dumps(row)


@pytest.mark.skipif(not Path("/proc").exists(), reason="it reads the memory from /proc")
def test_a_small_body_that_holds_many_events_takes_little_memory():
    body = gzip.compress(TEXT + b"\n" * (1 << 20))
    with serving(lambda request: request.send(body, Content_Encoding="gzip")) as (served, _):
        assert ask(served, asking(stream=True)) == body
        status = Path(f"/proc/{served.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 100_000


@pytest.mark.parametrize("key", ['","method":"POST', 'planted"0123456789'])
def test_a_key_with_quotes_is_hidden_and_spoils_no_line(key, tmp_path):
    log = tmp_path / "log"
    with serving(refusing("No.", X_Request_Id=key), "--log", log) as (served, _):
        ask(served, asking(), X_Api_Key=key)
        [row] = rows(log, 1)
    assert (row["method"], row["request_id"]) == ("POST", "[redacted]")
