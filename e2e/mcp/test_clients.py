"""Client profiles in the proxy, and `toolwire config` with servers that really start."""

import json
import os
import subprocess

import pytest
from support import TOOLWIRE, Proxy, python, scripted

LONG = "n" * 60
SCHEMA = {
    "type": "object",
    "properties": {"free": {"type": "object"}, "n": {"type": "integer", "minimum": 1}},
}


@pytest.fixture
def server(tmp_path):
    tools = [{"name": name, "inputSchema": SCHEMA} for name in ["search", LONG]]
    (tmp_path / "tools.json").write_text(json.dumps({"tools": tools}))
    return python("stub_server.py", tmp_path / "tools.json")


def listed(server, client, *options):
    with Proxy(*options, "--", *server) as proxy:
        proxy.request("initialize", clientInfo={"name": client})
        return proxy.request("tools/list")["result"]["tools"]


def form(tools):
    properties = tools[0]["inputSchema"]["properties"]
    return properties["free"]["type"], "minimum" in properties["n"]


@pytest.mark.parametrize(
    ("client", "options", "expected"),
    [
        ("somebody", [], ("string", False)),
        ("claude-code", [], ("object", True)),
        ("gemini-cli-mcp-client", [], ("object", True)),
        ("codex-mcp-client", [], ("object", False)),
        ("codex-mcp-client", ["-t", "portable"], ("string", False)),
        ("codex-mcp-client", ["-t", "openai"], ("object", True)),
        ("somebody", ["--client", "codex", "--model", "gpt-5"], ("object", False)),
    ],
)
def test_the_form_depends_on_the_client_unless_a_target_is_named(server, client, options, expected):
    assert form(listed(server, client, *options)) == expected


def test_a_client_without_a_handshake_is_known_by_its_requests(server):
    meta = {"io.modelcontextprotocol/clientInfo": {"name": "gemini-cli-mcp-client"}}
    with Proxy("--", *server) as proxy:
        assert form(proxy.request("tools/list", _meta=meta)["result"]["tools"]) == ("object", True)


@pytest.mark.parametrize(
    ("client", "options", "length"),
    [
        ("codex-mcp-client", [], 60),
        ("opencode", [], 60),
        ("opencode", ["--server-name", "a-shop"], 57),
        ("opencode", ["--server-name", "a"], 60),
        ("opencode", ["--client-prefix", "0123456789"], 54),
        ("qwen-cli-mcp-client-shop", [], 60),
    ],
)
def test_names_leave_room_for_the_prefix(server, client, options, length):
    short, long = (tool["name"] for tool in listed(server, client, *options))
    assert (short, len(long)) == ("search", length)


def test_the_user_is_told_of_each_new_name(server):
    with Proxy("--client-prefix", "0123456789", "--", *server) as proxy:
        _, renamed = proxy.request("tools/list")["result"]["tools"]
        proxy.process.stdin.close()
        assert f"`{LONG}` is listed as `{renamed['name']}`" in proxy.end()[1]


def config(*words, **variables):
    command = [TOOLWIRE, "config", *map(str, words)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_configuration_is_checked_as_a_whole_and_only_started_when_told(server, tmp_path):
    mark, file = tmp_path / "started", tmp_path / "opencode.json"
    servers = {
        "a.shop": {"command": server},
        "a_shop": {"command": [*server[:-1], "{env:FOLDER}/tools.json"]},
        "broken": {
            "command": ["sh", "-c", f"touch {mark}; echo no $KEY >&2"],
            "environment": {"KEY": "hunter2"},
        },
        "asleep": {"command": ["false"], "enabled": False},
        "unset": {"command": ["{env:NOT_SET}"]},
    }
    file.write_text(json.dumps({"mcp": servers}))
    assert config("check", file).returncode == 0
    assert not mark.exists()

    done = config("check", file, "--start", "--format", "json", FOLDER=str(tmp_path))
    report = json.loads(done.stdout)
    shop, _, broken, asleep, unset = report["servers"]
    assert (done.returncode, report["tools"], asleep["reason"]) == (1, 4, "disabled")
    assert "no [redacted]" in broken["reason"]
    assert "NOT_SET" in unset["reason"]
    errors = {(one["tool"], one["rule"]) for one in shop["findings"] if one["severity"] == "error"}
    assert errors == {(LONG, "tool-name")}
    assert {
        "name": "a_shop_search",
        "servers": ["a.shop", "a_shop"],
        "severity": "error",
    } in report["clashes"]

    config("wrap", file, "--write", "--program", TOOLWIRE)
    done = config("check", file, "--start", "--only", "a.shop")
    assert done.returncode == 0
    assert "\n1 server, with 2 tools in all." in done.stdout


def test_a_wrapped_url_is_sent_the_same_headers(tmp_path):
    file = tmp_path / "mcp.json"
    with scripted() as (url, requests):
        headers = {"Authorization": "Bearer ${TOKEN}", "X-Region": "eu"}
        file.write_text(
            json.dumps({"servers": {"a": {"url": f"{url}/mcp?team=7", "headers": headers}}})
        )
        for _ in ["direct", "wrapped"]:
            requests.clear()
            assert config("check", file, "--start", TOKEN="hunter2").returncode == 0
            path, sent, _ = requests[0]
            assert (path, sent["Authorization"], sent["X-Region"]) == (
                "/mcp?team=7",
                "Bearer hunter2",
                "eu",
            )
            config("wrap", file, "--write", "--program", TOOLWIRE)
    assert "--url-env" in file.read_text()
