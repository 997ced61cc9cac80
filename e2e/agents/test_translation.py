"""Claude Code and Codex finish an edit on each API that is not their own. See `run`."""

import json
import os
import subprocess

import pytest
from agents import claude, codex, list_server
from launched import KEY, keys_in, launch
from provider import ANSWER
from reasoner import Reasoner
from serving import TOOLWIRE, upstream

MODEL = "scripted-model"
PATHS = {
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": f"/v1beta/models/{MODEL}:streamGenerateContent?alt=sse",
}
WEATHER = "mcp__sky__weather"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
BEFORE, AFTER = "It is warm.", "It is cold."


def search(name, query):
    def step(tools):
        assert WEATHER not in tools, "the tool is not deferred"
        assert name in tools, f"{name} is not among {list(tools)}"
        return name, {"query": query}

    return step


def ask_for_weather(tools):
    assert list(tools)[-1] == WEATHER, f"the found tool is not the last of {list(tools)}"
    return WEATHER, {"city": "Oslo"}


def claude_script(note):
    """Its arguments, and the model's steps. It edits only a file that it has read."""
    file = {"file_path": str(note)}
    return ["--allowedTools=Edit"], [
        search("ToolSearch", f"select:{WEATHER}"),
        ask_for_weather,
        lambda _: ("Read", file),
        lambda _: ("Edit", {**file, "old_string": BEFORE, "new_string": AFTER}),
    ]


def codex_script(note):
    """Likewise. Only for a model that it knows does it defer tools and take a patch as free text."""

    def patch(tools):
        [parameter] = tools["apply_patch"]["properties"]
        lines = [
            "*** Begin Patch",
            f"*** Update File: {note.name}",
            "@@",
            f"-{BEFORE}",
            f"+{AFTER}",
        ]
        return "apply_patch", {parameter: "\n".join([*lines, "*** End Patch\n"])}

    arguments = ["--model=gpt-5.5", "--sandbox=workspace-write", "-c", "model_reasoning_effort=low"]
    return arguments, [search("tool_search", "weather"), ask_for_weather, patch]


@pytest.mark.parametrize(
    ("agent", "script", "api"),
    [
        pytest.param(agent, script, api, id=f"{agent.__name__}-{api}")
        for agent, script, own in [
            (claude, claude_script, "anthropic"),
            (codex, codex_script, "openai-responses"),
        ]
        for api in PATHS
        if api != own
    ],
)
def test_an_edit_with_reasoning_and_a_deferred_tool(agent, script, api, tmp_path):
    note, calls, tools = (tmp_path / name for name in ["note.txt", "calls.jsonl", "tools.json"])
    note.write_text(f"{BEFORE}\n")
    tool = {"name": "weather", "description": "Tells the weather.", "inputSchema": CITY}
    tools.write_text(json.dumps({"tools": [tool]}))
    arguments, steps = script(note)
    model = Reasoner(steps)
    options = ["--upstream-api", api, "--upstream-model", MODEL, "--key-env", "UPSTREAM_KEY"]
    options += ["--record", recording := tmp_path / "recording.jsonl"]
    with upstream(model) as server:
        servers = {"sky": list_server(tools, calls)}
        done = launch(agent, server.url, options, tmp_path, servers, arguments)

    assert model.faults == []
    assert done.returncode == 0
    assert ANSWER in done.stdout
    assert note.read_text() == f"{AFTER}\n"
    assert json.loads(calls.read_text()) == ["weather", {"city": "Oslo"}]
    assert len(model.turns) == len(steps) + 1
    assert "4 C in Oslo" in json.dumps(model.turns[-1])
    assert {path for path, *_ in server.seen} == {PATHS[api]}
    assert api == "gemini" or {turn["model"] for turn in model.turns} == {MODEL}
    assert keys_in(server.seen) == {KEY}
    assert KEY not in recording.read_text()
    replayed = subprocess.check_output([TOOLWIRE, "replay", recording], text=True)
    assert replayed == f"exchanges replayed: {len(server.seen)}; with a difference: 0\n"
    with open(os.environ.get("RECORDING", os.devnull), "a") as for_playground:
        for_playground.write(recording.read_text())
