"""Real agents take the configuration that `toolwire config wrap` wrote. See `run`."""

import json
import subprocess
from functools import partial

import pytest
from agents import claude, codex, gemini, list_server, opencode, qwen, run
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
    if file.name == ".mcp.json":
        headers = {"Authorization": "Bearer ${FAR_TOKEN}"}
        settings["mcpServers"]["far"] = {"type": "http", "url": url, "headers": headers}
    elif "mcp" in settings:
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
    [claude, codex, gemini, partial(qwen, "openai"), partial(opencode, "own", "m")],
    ids=["claude", "codex", "gemini", "qwen", "opencode"],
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


def deny_in_claude(file):
    rules = {"permissions": {"deny": ["mcp__shop__3d_print", "mcp__shop__files_erase"]}}
    (file.parent / ".claude").mkdir(exist_ok=True)
    (file.parent / ".claude/settings.json").write_text(json.dumps(rules))


def deny_in_codex(file):
    """`codex exec` has nobody to ask, and so refuses what needs approval."""
    rules = 'disabled_tools = ["3d_print"]\ntools."files.erase".approval_mode = "prompt"\n'
    file.write_text(file.read_text() + rules)


def deny_in_opencode(file):
    rules = {"permission": {"shop_3d_print": "deny", "shop_*erase": "deny"}}
    file.write_text(json.dumps(json.loads(file.read_text()) | rules))


@pytest.mark.parametrize("is_wrapped", [False, True], ids=["direct", "wrapped"])
@pytest.mark.parametrize(
    ("agent", "deny"),
    [
        pytest.param(claude, deny_in_claude, id="claude"),
        pytest.param(codex, deny_in_codex, id="codex"),
        pytest.param(partial(opencode, "own", "m"), deny_in_opencode, id="opencode"),
    ],
)
def test_a_denied_tool_with_an_odd_name_stays_denied(agent, deny, is_wrapped, tmp_path):
    tools, calls, tried = tmp_path / "tools.json", tmp_path / "calls.jsonl", []
    names = ["3d_print", "files.erase", "2d.show"]
    listed = [TOOL | {"name": name, "description": "Of the shop."} for name in names]
    tools.write_text(json.dumps({"tools": listed}))

    def model(request):
        """Calls each of the server's tools that it is shown, under whatever name."""
        shown = [one for one in offered(json.loads(request.body)) if one[2] == "Of the shop."]
        if len(tried) == len(shown) or not shown:
            return request.answer(None, ANSWER)
        tried.append(shown[len(tried)])
        return call(request, tried[-1], {}, len(tried))

    def prepare(file):
        deny(file)
        if is_wrapped:
            command = [TOOLWIRE, "config", "wrap", file, "--write", "--program", TOOLWIRE]
            subprocess.run(command, env={"HOME": str(tmp_path)}, check=True)
        assert (TOOLWIRE in file.read_text()) == is_wrapped

    with upstream(model) as provider:
        done = run(agent, provider.url, {"shop": list_server(tools, calls)}, tmp_path, prepare)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)[0] for line in calls.read_text().splitlines()] == ["2d.show"]
