"""Real providers' answers of all nine APIs arrive in random pieces, and their recording replays exactly."""

import json
import random
import subprocess
from itertools import pairwise, product

import pytest
from serving import ROOT, SCHEMA, TOOLWIRE, gateway, upstream

TRAFFIC = ROOT.parent / "shared/data/traffic"
# The path for a whole answer, and for a stream where that differs.
PATHS = {
    "openai-chat": ["/v1/chat/completions"],
    "openai-responses": ["/v1/responses"],
    "anthropic": ["/v1/messages"],
    "gemini": [
        "/v1beta/models/m:generateContent",
        "/v1beta/models/m:streamGenerateContent?alt=sse",
    ],
    "gemini-interactions": ["/v1beta/interactions"],
    "bedrock": ["/model/m/converse", "/model/m/converse-stream"],
    "ollama": ["/api/chat"],
    "mistral": ["/v1/chat/completions"],
    "cohere": ["/v2/chat"],
}
# Bedrock's streams come in two forms, of which the first here is the one on the wire.
MEDIA_TYPES = {
    ".eventstream": "application/vnd.amazon.eventstream",
    ".jsonl": "application/x-ndjson",
    ".sse": "text/event-stream",
    ".json": "application/json",
}


def answers(api):
    for expected in sorted(TRAFFIC.glob(f"*/{api}/*.expected.json")):
        files = (expected.with_suffix("").with_suffix(suffix) for suffix in MEDIA_TYPES)
        names = {call["name"] for call in json.loads(expected.read_bytes())}
        yield next(file for file in files if file.exists()), sorted(names)


def in_own_api(api, _names, streams):
    body = json.loads((TRAFFIC / "followups" / api / "001.json").read_bytes())
    path, *stream_path = PATHS[api]
    if stream_path:
        return stream_path[0] if streams else path, body
    return path, body | {"stream": streams}


def in_messages(_api, names, streams):
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in names]
    body = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "Go."}]}
    return "/v1/messages", body | {"tools": tools, "stream": streams}


def in_responses(_api, names, streams):
    """No recorded call fits these tools."""
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in names]
    return "/v1/responses", {"model": "m", "input": "Go.", "tools": tools, "stream": streams}


def in_pieces(file):
    data = file.read_bytes()
    cuts = [0, *sorted(random.Random(data).sample(range(1, len(data)), 20)), len(data)]

    def script(request):
        request.begin(200, Content_Type=MEDIA_TYPES[file.suffix], Content_Length=len(data))
        for start, end in pairwise(cuts):
            request.wfile.write(data[start:end])

    return script


# No request is translated into Gemini's Interactions.
TRANSLATED = product(
    [api for api in PATHS if api != "gemini-interactions"], [in_messages, in_responses]
)


@pytest.mark.parametrize(("api", "asking"), [*product(PATHS, [in_own_api]), *TRANSLATED])
def test_a_recording_of_real_answers_replays_exactly(api, asking, tmp_path):
    recording, given = tmp_path / "recording.jsonl", list(answers(api))
    options = ["--record", recording, "--retries", 1]
    options += [] if asking is in_own_api else ["--upstream-api", api, "--upstream-model", "m"]
    with upstream(None) as server, gateway(server.url, *options) as served:
        for file, names in given:
            server.script = in_pieces(file)
            response = served.request(*asking(api, names, file.suffix != ".json"))
            assert (response.status, bool(response.read())) == (200, True), file
        served.process.terminate()
        served.process.wait()
    replay = subprocess.run([TOOLWIRE, "replay", recording], capture_output=True, text=True)
    assert replay.stdout == f"exchanges replayed: {len(given)}; with a difference: 0\n"
    errors = [json.loads(line)["error"] for line in recording.read_text().splitlines()]
    assert errors == [None] * len(given)


@pytest.mark.parametrize("api", PATHS)
def test_an_untouched_answer_is_logged_like_a_rewritten_one(api, tmp_path):
    log = tmp_path / "log.jsonl"
    with upstream(None) as server, gateway(server.url, "--log", log) as served:
        for file, names in answers(api):
            server.script = in_pieces(file)
            path, body = in_own_api(api, names, file.suffix != ".json")
            served.request(path, body).read()
            served.next_line()
            assert served.request(path, b"{}").read() == file.read_bytes()
            served.next_line()
        served.process.terminate()
        served.process.wait()
    fields = ["error", "provider_error", "input_tokens", "output_tokens"]
    rows = [[row[name] for name in fields] for row in map(json.loads, log.read_text().splitlines())]
    assert rows[1::2] == rows[::2]
    assert any(tokens for *_, tokens in rows)
