"""Real agents take the configuration that `toolwire config wrap` wrote. See `run`."""

import json
import subprocess
from functools import partial

import pytest
from agents import codex, gemini, list_server, opencode, qwen, run
from model import call, offered, shown_as
from provider import ANSWER
from serving import TOOLWIRE, upstream
from support import scripted

TOOL = {
    "name": "count",
    "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}},
}


def with_url(file, url):
    """Adds a server on HTTP, whose token the client takes from its environment."""
    if file.suffix == ".toml":
        entry = f'\n[mcp_servers.far]\nurl = "{url}"\nbearer_token_env_var = "FAR_TOKEN"\nrequired = true\n'
        return file.write_text(file.read_text() + entry)
    settings = json.loads(file.read_text())
    if "mcp" in settings:
        settings["mcp"]["far"] = {
            "type": "remote",
            "url": url,
            "headers": {"Authorization": "Bearer {env:FAR_TOKEN}"},
        }
    else:
        settings["mcpServers"]["far"] = {
            "httpUrl": url,
            "headers": {"Authorization": "Bearer $FAR_TOKEN"},
            "trust": True,
        }
    return file.write_text(json.dumps(settings, indent=2))


@pytest.mark.parametrize(
    "agent",
    [codex, gemini, partial(qwen, "openai"), partial(opencode, "own", "m")],
    ids=["codex", "gemini", "qwen", "opencode"],
)
def test_a_program_and_a_url_work_behind_the_proxy(agent, tmp_path):
    tools, calls, turns = tmp_path / "tools.json", tmp_path / "calls.jsonl", []
    tools.write_text(json.dumps({"tools": [TOOL]}))

    def model(request):
        shown = list(offered(json.loads(request.body)))
        turns.extend([shown] if shown else [])
        if shown and len(turns) == 1:
            return call(request, shown_as("near", "count", shown), {"n": 2}, 1)
        return request.answer(None, ANSWER)

    def wrap(file):
        with_url(file, f"{url}/mcp?team=7")
        subprocess.run(
            [TOOLWIRE, "config", "wrap", file, "--write", "--program", TOOLWIRE], check=True
        )
        assert file.read_text().count(TOOLWIRE) == 2

    with upstream(model) as provider, scripted() as (url, requests):
        done = run(
            agent,
            provider.url,
            {"near": list_server(tools, calls)},
            tmp_path,
            wrap,
            FAR_TOKEN="hunter2",
        )
    assert done.returncode == 0, done.stderr
    assert json.loads(calls.read_text()) == ["count", {"n": 2}]
    assert shown_as("far", "f", turns[0])
    assert {(path, headers["Authorization"]) for path, headers, _ in requests} == {
        ("/mcp?team=7", "Bearer hunter2")
    }
