"""What the gateway says of its work: the log, the metrics, and a recording with its replay."""

import gzip
import json
import stat
import subprocess
import time
from base64 import b64decode, b64encode
from contextlib import closing
from http.client import HTTPException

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


HEADERS = [
    "Authorization",
    "X_Api_Key",
    "X_Goog_Api_Key",
    "Api_Key",
    "Cookie",
    "X_Other",
    "Referer",
    "Accept",
]


def chunk(**fields):
    return f"data: {json.dumps(fields)}\n\n".encode()


def repeating(request):
    """Repeats the request's key in each place where a provider could."""
    key = request.headers["Authorization"].split()[-1]
    if b"Refuse" in request.body:
        error = {"message": f"Wrong key: {key}", "type": key, "code": key}
        return refusing(error, Set_Cookie=key, X_Request_Id=key)(request)
    if b'"stream":true' not in request.body.replace(b" ", b""):
        return request.answer(json.dumps({"city": key, "units": {}}))
    deltas = [{"content": piece} for piece in ("It is " + key[:9], key[9:20], key[20:] + ".")]
    pieces = [chunk(choices=[{"index": 0, "delta": delta}]) for delta in deltas]
    return request.stream([*pieces, chunk(choices=[{"delta": {}, "finish_reason": "stop"}])])


@pytest.mark.parametrize("path", [CHAT, "/v1/messages"])
def test_a_key_is_in_no_log_recording_or_metric(path, tmp_path):
    log, recording = tmp_path / "log", tmp_path / "recording"
    # Each place has a key of its own, so that none is hidden only for another's sake.
    keys = {
        name: f"sk-planted{name}0123456789" for name in [*HEADERS, "step", "own", "key", "other"]
    }
    headers = {name: keys[name] for name in HEADERS} | {"Authorization": f"Bearer {KEY}"}
    # A session's id is no secret, unless it is the key too.
    headers["Session_Id"] = KEY
    options = ["--log", log, "--record", recording, "--upstream-api", "openai-chat"]
    with (
        upstream(repeating) as server,
        gateway(f"{server.url}/{keys['step']}?key={keys['own']}", *options) as served,
    ):
        told = []
        for words, streams in ("Refuse.", False), ("Go.", False), ("Go.", True):
            body = asking("weather", stream=streams) | {
                "messages": [{"role": "user", "content": words}]
            }
            query = f"key={keys['key']}&other={keys['other']}"
            served.request(f"/{KEY}{path}?{query}", body, **headers).read()
            told.append(served.next_line())
        told.append(served.request("/_toolwire/metrics").read().decode())
        recorded = rows(recording, 3)
    assert keys["own"] in server.seen[0][0]
    assert "Wrong key: ***" in recorded[0]["attempts"][0]["answer"]
    assert "It is ***" in recorded[2]["response"]["body"]
    assert all(row["has_masked_key"] for row in recorded)
    everything = "".join([*told, log.read_text(), recording.read_text()])
    assert "plante" not in everything and KEY[-8:] not in everything
    assert stat.S_IMODE(recording.stat().st_mode) == 0o600
    assert toolwire("replay", recording).returncode == 0


def test_a_short_key_and_an_encoded_one_are_hidden_too(tmp_path):
    def script(request):
        events = [json.dumps({"text": piece}).encode() for piece in ("Key:\nhunt", "er22.")]
        request.send(b"\xff".join(b'{"bytes":"%s"}' % b64encode(event) for event in events))

    recording = tmp_path / "recording"
    with serving(script, "--record", recording) as (served, _):
        ask(served, {"messages": []}, Authorization="Bearer hunter22")
        [row] = rows(recording, 1)
    frames = b64decode(row["attempts"][0]["answer"]["base64"]).split(b"\xff")
    events = [json.loads(b64decode(json.loads(frame)["bytes"])) for frame in frames]
    assert [event["text"] for event in events] == ["Key:\n****", "****."]


def test_what_only_looks_like_a_key_stays_in_a_recording(tmp_path):
    recording, session = tmp_path / "recording", "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"
    words = f"Ask ollama about /tmp/{session}."
    options = ["--record", recording, "--upstream-api", "openai-chat"]
    with (
        upstream(lambda request: request.answer(WIRE)) as server,
        gateway(f"{server.url}/v1/{session.replace('-', '')}/openai", *options) as served,
    ):
        body = {"model": "m", "messages": [{"role": "user", "content": words}]}
        ask(
            served,
            body,
            "/v1/messages",
            Authorization="Bearer ollama",
            X_Claude_Code_Session_Id=session,
            X_Trace=session,
        )
        [row] = rows(recording, 1)
    assert words in row["request"]["body"] and not row["has_masked_key"]
    assert toolwire("replay", recording).returncode == 0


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
@pytest.mark.parametrize(("events", "error"), [(EVENTS, None), ([TEXT], "client-hung-up")])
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


def test_an_answer_that_passes_untouched_is_recorded_as_far_as_it_came(tmp_path):
    def script(request):
        if b"Break" in request.body:
            return request.stream([b"data: 1\n\n"], ends=False)
        return (
            request.stream([b"data: 1\n\n"]) if b"Stream" in request.body else request.send(b"{}")
        )

    recording = tmp_path / "recording"
    with serving(script, "--record", recording) as (served, _):
        for words in "Whole", "Stream":
            ask(served, {"messages": [], "user": words})
        with pytest.raises(HTTPException):
            ask(served, {"messages": [], "user": "Break"})
        recorded = rows(recording, 3)
    assert [row["error"] for row in recorded] == [None, None, "upstream-failed"]
    assert [row["attempts"][0]["has_ended"] for row in recorded] == [True, True, False]
    assert toolwire("replay", recording).returncode == 0


def test_a_later_run_starts_on_the_next_line_also_after_a_cut_one(tmp_path):
    log, recording = tmp_path / "log", tmp_path / "recording"
    log.write_text('{"time": "cut o')
    for count in 1, 2:
        options = ["--log", log, "--record", recording]
        with serving(lambda request: request.answer(WIRE), *options) as (served, _):
            ask(served, asking("weather"))
            assert len(rows(recording, count)) == count
    assert toolwire("report", log).stdout.startswith("requests: 2 ")
    same = toolwire("serve", "--upstream", "http://127.0.0.1:9", "--log", log, "--record", log)
    assert "name one file" in same.stderr


def test_only_its_owner_can_read_an_exchange_that_is_cut_out(tmp_path):
    recording, cut = tmp_path / "recording", tmp_path / "cut"
    with serving(lambda request: request.answer(WIRE), "--record", recording) as (served, _):
        ask(served, asking("weather"))
        rows(recording, 1)
    with cut.open("w") as output:
        cut.chmod(0o644)
        subprocess.run([TOOLWIRE, "replay", recording, "--cut", "1"], stdout=output, check=True)
    assert (stat.S_IMODE(cut.stat().st_mode), cut.read_text()) == (0o600, recording.read_text())


def test_a_recording_holds_its_target_file(tmp_path):
    recording, target = tmp_path / "recording", tmp_path / "mine.toml"
    target.write_text('version = 1\nextends = "openai-strict"')
    options = ["--record", recording, "-t", target]
    with serving(lambda request: request.answer(WIRE), *options) as (served, _):
        ask(served, asking("weather"))
        rows(recording, 1)
    target.unlink()
    assert toolwire("replay", recording).returncode == 0
    assert toolwire("replay", recording, "-t", "openai").returncode == 1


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
