"""A recording and its replay, and that no key is in anything that the gateway writes."""

import json
import stat
import subprocess
import time
from base64 import b64decode, b64encode
from http.client import HTTPException

import pytest
from asking import CHAT, ask, asking, chunk, refusing, rows
from serving import TOOLWIRE, WIRE, gateway, serving, upstream

KEY = "sk-planted0123456789abcdefXYZ"


def toolwire(*arguments):
    return subprocess.run([TOOLWIRE, *map(str, arguments)], capture_output=True, text=True)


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


def test_a_recorded_answer_is_asked_for_in_a_compression_that_can_be_read(tmp_path):
    def script(request):
        request.send(b"{}", Content_Encoding="snappy")

    recording = tmp_path / "recording"
    with serving(script, "--record", recording) as (served, seen):
        assert ask(served, {"messages": []}, Accept_Encoding="snappy, gzip") == b"{}"
        [row] = rows(recording, 1)
    assert seen[0][1]["Accept-Encoding"] == "gzip"
    # This provider has taken no notice, so the recording must not claim to have its whole answer.
    assert not row["attempts"][0]["has_ended"]
