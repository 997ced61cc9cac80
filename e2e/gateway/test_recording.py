"""What the gateway says of its work: the log, the metrics, and a recording with its replay."""

import gzip
import json
import stat
import subprocess
import time

import pytest
from serving import SCHEMA, TOOLWIRE, WIRE, gateway, serving, upstream

KEY = "sk-planted0123456789abcdefXYZ"
CHAT = "/v1/chat/completions"


def asking(*names, **more):
    tools = [
        {"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in names
    ]
    return {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": tools, **more}


def ask(served, body, path=CHAT, **headers):
    """The client's answer, once the request's line is in the files."""
    answer = served.request(path, body, **headers).read()
    served.next_line()
    return answer


def rows(file, count):
    deadline = time.monotonic() + 30
    while len(lines := file.read_text().splitlines()) < count and time.monotonic() < deadline:
        time.sleep(0.01)
    return [json.loads(line) for line in lines]


def toolwire(*arguments):
    return subprocess.run([TOOLWIRE, *map(str, arguments)], capture_output=True, text=True)


def refusing(error, **headers):
    return lambda request: request.send(json.dumps({"error": error}).encode(), 400, **headers)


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


def test_a_key_is_in_no_log_recording_or_metric(tmp_path):
    log, recording = tmp_path / "log", tmp_path / "recording"
    names = [
        "Authorization",
        "X_Api_Key",
        "X_Goog_Api_Key",
        "Api_Key",
        "Cookie",
        "X_Other",
        "Referer",
        "Accept",
    ]
    script = refusing({"message": f"Wrong key: {KEY}"}, Set_Cookie=KEY, X_Echo=KEY)
    with (
        upstream(script) as server,
        gateway(f"{server.url}/{KEY}?key={KEY}", "--log", log, "--record", recording) as served,
    ):
        served.request(
            f"{CHAT}?key={KEY}&other={KEY}", asking("weather"), **dict.fromkeys(names, KEY)
        ).read()
        told = [served.next_line(), served.request("/_toolwire/metrics").read().decode()]
        assert "Wrong key" in rows(recording, 1)[0]["attempts"][0]["answer"]
    assert KEY in server.seen[0][0]
    assert KEY[3:] not in "".join([*told, log.read_text(), recording.read_text()])
    assert stat.S_IMODE(recording.stat().st_mode) == 0o600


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


def eventful(request):
    """Each way in which an attempt can go, by the words of its request."""
    if b"cannot be used" in request.body or b"invalid" in request.body or b"Error" in request.body:
        return request.answer(WIRE, pause=lambda: time.sleep(1.3))
    if b"Refuse" in request.body:
        return refusing({"message": "No."})(request)
    if b"Break" in request.body:
        return request.stream(
            [b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\n'], ends=False
        )
    return request.answer('{"city": 1e999, "units": 3}', pause=lambda: time.sleep(1.3))


@pytest.mark.parametrize("api", ["openai-chat", "anthropic"])
def test_a_recording_replays_exactly_whatever_has_happened(api, tmp_path):
    recording = tmp_path / "recording"
    recording.write_text('{"time": "an earlier run was cut o')
    options = ["--record", recording, "-t", "openai-strict", "--retries", 1, "--keep-alive", 1]
    with serving(eventful, *options, "--upstream-api", api) as (served, _):
        for words in "Go.", "Refuse.", "Break.":
            for streams in False, True:
                body = asking("weather", stream=streams)
                body["messages"][0]["content"] = words
                ask(served, body)
        ask(served, {"model": "m", "messages": [{"role": "user", "content": "No tools."}]})
        while len(recording.read_text().splitlines()) < 8:
            time.sleep(0.01)
    streamed = json.loads(recording.read_text().splitlines()[2])
    assert len(streamed["attempts"]) == 2 and streamed["attempts"][1]["keep_alives"]
    done = toolwire("replay", recording)
    assert (done.returncode, done.stdout) == (0, "exchanges replayed: 7; with a difference: 0\n")
    assert "first line 1" in done.stderr


def test_a_full_disk_loses_no_answer():
    with serving(lambda request: request.answer(WIRE), "--record", "/dev/full") as (served, _):
        assert b"Oslo" in ask(served, asking("weather"))
        assert "cannot record" in served.next_line()
        assert b"Oslo" in ask(served, asking("weather"))
