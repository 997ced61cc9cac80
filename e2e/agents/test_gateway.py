"""Real agents call an MCP tool through the gateway. No model takes part. See `run`."""

import json
import re
import time
from functools import partial

import pytest
from agents import codex, gemini, list_server, opencode, run
from provider import ANSWER
from serving import ARGUMENTS, SCHEMA, WIRE, serving


def model(request):
    """Calls the tool under the name that it is shown, once. It pauses so that keep-alives are sent."""
    shown = re.search(rb'"name":\s*"([\w-]*weather)"', request.body)
    if shown and b"4 C in Oslo" not in request.body:
        # opencode deletes `additionalProperties` for Gemini, which leaves an object of any form.
        is_text = b"An object as JSON text." in request.body[shown.end() :][:400]
        wire = (
            json.dumps({**ARGUMENTS, "units": json.dumps(ARGUMENTS["units"])}) if is_text else WIRE
        )
        request.answer(wire, name=shown[1].decode(), pause=lambda: time.sleep(2.5))
    else:
        request.answer(None, ANSWER)


@pytest.mark.parametrize(
    ("agent", "target"),
    [
        pytest.param(codex, "openai-strict", id="codex"),
        pytest.param(codex, "deepseek-strict", id="codex-flattened"),
        pytest.param(gemini, "gemini-openapi", id="gemini"),
        pytest.param(
            partial(opencode, "openai", "gpt-5"), "openai-strict", id="opencode-responses"
        ),
        pytest.param(partial(opencode, "own", "m"), "openai-strict", id="opencode-chat"),
        pytest.param(
            partial(opencode, "anthropic", "claude-m"), "anthropic-strict", id="opencode-messages"
        ),
        pytest.param(
            partial(opencode, "google", "gemini-m"), "gemini-openapi", id="opencode-gemini"
        ),
    ],
)
def test_a_map_and_a_trailing_comma_arrive_right(agent, target, tmp_path):
    calls, tools = tmp_path / "calls.jsonl", tmp_path / "tools.json"
    tool = {"name": "weather", "description": "Tells the weather.", "inputSchema": SCHEMA}
    tools.write_text(json.dumps({"tools": [tool]}))
    server = list_server(tools, calls)
    with serving(model, "-t", target, "--keep-alive", 1) as (gateway, _):
        done = run(agent, gateway.url, {"sky": server}, tmp_path)
    log = "".join(gateway.lines.queue)
    print(log, done.stdout, done.stderr)
    assert done.returncode == 0
    assert [json.loads(line) for line in calls.read_text().splitlines()] == [["weather", ARGUMENTS]]
    # Gemini's arguments are an object, which has no comma to spare.
    assert "trailing-comma" in log or target == "gemini-openapi"
    assert "left out" not in log
