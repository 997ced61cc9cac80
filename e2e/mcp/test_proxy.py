"""The proxy, between raw JSON-RPC and a stub server."""

import json
import subprocess

import pytest
from support import TOOL_LISTS, TOOLWIRE, Proxy, answering, eventually, is_running, python

NEW = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


def received(response):
    return response["result"]["received"]["params"]


def test_all_pages_come_as_one_with_their_other_fields(stub):
    with Proxy(*stub) as proxy:
        result = proxy.request("tools/list")["result"]
    assert [tool["name"] for tool in result["tools"]] == [f"do_{n}" for n in range(9)]
    assert (result["tools"][8]["execution"], result["ttlMs"]) == ({"x": 8}, 5)
    assert "nextCursor" not in result
    assert "error[dangling-ref]: tool `broken`" in proxy.end()[1]


def test_more_tools_than_the_target_takes_are_all_listed_with_a_warning(tmp_path):
    file = tmp_path / "tools.json"
    tools = [{"name": f"do_{n}", "inputSchema": {"type": "object"}} for n in range(130)]
    file.write_text(json.dumps({"tools": tools}))
    with Proxy("-t", "openai", "--", *python("stub_server.py", file)) as proxy:
        assert len(proxy.request("tools/list")["result"]["tools"]) == 130
    told = proxy.end()[1]
    assert "warning[too-many-tools]: there are 130 tools" in told and "--include" in told


def test_a_call_before_any_list_is_restored_and_repaired(stub):
    arguments = {"n": str(10**30), "labels": [{"key": "a", "value": "b"}]}
    rest = {"_meta": {"progressToken": 1}, "task": {"ttl": 9}, "x-future": True}
    with Proxy(*stub) as proxy:
        response = proxy.request("tools/call", name="do_1", arguments=arguments, **rest)
    restored = {"n": 10**30, "labels": {"a": "b"}}
    assert received(response) == {"name": "do.1", "arguments": restored, **rest}


def test_bad_arguments_never_reach_the_server_or_the_log(stub, tmp_path):
    log = tmp_path / "log.jsonl"
    with Proxy("--log", log, "--server-name", "shop", *stub) as proxy:
        arguments = {"act": "die", "n": "secret"}
        result = proxy.request("tools/call", name="do_1", arguments=arguments, _meta=NEW)["result"]
        assert received(proxy.call("do_1", n="7"))["arguments"] == {"n": 7}
        proxy.call("do_1", n=7)
        proxy.call('do_1{"n": "secret"}')
    assert (result["isError"], result["resultType"]) == (True, "complete")
    assert '/n: expected an integer, got "secret"' in result["content"][0]["text"]
    refusal, repair, plain, unknown = map(json.loads, log.read_text().splitlines())
    assert (list(plain), plain["time"][-1]) == (["time", "server", "tool", "repairs"], "Z")
    assert plain["server"] == "shop"
    assert refusal["error"] == {"code": "invalid-arguments", "paths": ["/n"]}
    assert repair["repairs"] == [{"code": "quoted-scalar", "path": "/n"}]
    assert (unknown["tool"], unknown["error"]["code"]) == (None, "unknown-tool")
    assert "secret" not in log.read_text()


def test_numbers_that_json_lacks_become_null(stub):
    with Proxy(*stub) as proxy:
        result = proxy.call("do_1", act="overflow")["result"]
    assert result["structuredContent"] == {'"NaN\\': [None, None]}


def test_a_hidden_tool_cannot_be_called(stub):
    with Proxy("--include", "do.*", "--exclude", "do.1", *stub) as proxy:
        assert len(proxy.request("tools/list")["result"]["tools"]) == 8
        assert {proxy.call(name)["error"]["code"] for name in ("do.1", "do_1")} == {-32602}
        proxy.write('{"jsonrpc":"2.0","method":"tools/call","params":{"name":"do.1"}}')
        proxy.write('[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"do.1"}}]')
        assert proxy.read()["error"]["code"] == -32602
        proxy.write('{"jsonrpc":"2.0","id":1,"method":"tools/call","method":"ping"}')
        assert proxy.read()["error"]["code"] == -32600


def test_everything_else_passes_untouched_in_both_directions(stub):
    with Proxy(*stub) as proxy:
        line = '{"x": 1.10, "jsonrpc": "2.0", "id": "\\u00e9", "method": "x/future"}'
        proxy.write(line)
        assert proxy.read() == {"jsonrpc": "2.0", "id": "é", "result": {"line": line}}
        question = proxy.call("do_1", act="ask")
        assert question["params"] == {"x-future": 1}
        assert proxy.read()["id"] == question["id"]
        answer = json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": {"a": 1}})
        proxy.write(answer)
        assert proxy.read()["params"]["line"] == answer


def test_a_slow_call_holds_up_no_other_and_can_be_cancelled(stub):
    with Proxy(*stub) as proxy:
        slow = proxy.send("tools/call", name="do_1", arguments={"act": "wait"})
        assert proxy.call("do_2")["id"] == slow + 1
        cancel = {"method": "notifications/cancelled", "params": {"requestId": slow}}
        proxy.write(json.dumps({"jsonrpc": "2.0", **cancel}))
        assert "cancelled" in proxy.read()["params"]["line"]


def test_a_changed_list_is_fetched_again(stub):
    with Proxy(*stub) as proxy:
        assert proxy.call("do_1", act="grow")["method"] == "notifications/tools/list_changed"
        proxy.read()
        assert received(proxy.call("new_tool"))["name"] == "new.tool"


def test_results_are_made_plain_only_if_asked(stub):
    with Proxy(*stub) as proxy, Proxy("--plain-results", *stub) as plain:
        assert proxy.call("do_1", act="link")["result"]["content"][0]["type"] == "resource_link"
        result = plain.call("do_1", act="link")["result"]
    assert [block["text"] for block in result["content"]] == ["Link: a://b (b)", '{"n":1}']
    assert result["structuredContent"] == {"n": 1}


def test_noise_moves_to_standard_error(stub):
    with Proxy(*stub) as proxy:
        assert received(proxy.call("do_1", act="noise"))
    assert 'Listening...\n{"level": "info"}\nno line end\n' in proxy.end()[1]


def test_a_message_past_the_limit_gets_an_error_from_either_side(stub):
    with Proxy("--max-message-bytes", 9000, *stub) as proxy:
        for act in ("x" * 100_000, "huge"):
            response = proxy.call("do_1", act=act)
            assert response["id"] == proxy.last_id
            assert "limit of 9000 bytes" in response["error"]["message"]
        assert received(proxy.call("do_1"))


def test_when_the_server_dies_each_pending_call_is_told(stub):
    with Proxy(*stub) as proxy:
        ids = {
            proxy.send("tools/call", name="do_1", arguments={"act": act}) for act in ("wait", "die")
        }
        assert {proxy.read()["id"], proxy.read()["id"]} == ids
        status, stderr = proxy.end()
    assert status == 1
    assert "error[server-ended]: the server ended (exit status: 3)" in stderr


@pytest.mark.parametrize(
    "leave", [lambda process: process.stdin.close(), subprocess.Popen.terminate]
)
def test_a_stubborn_server_and_its_children_end_with_the_client(stub, leave):
    with Proxy(*stub) as proxy:
        pids = proxy.call("do_1", act="spawn")["result"]["pids"]
        leave(proxy.process)
        assert proxy.process.wait(60) == 0
    eventually(lambda: not any(map(is_running, pids)))


def test_they_end_even_if_the_proxy_is_killed_outright(stub):
    with Proxy(*stub) as proxy:
        pids = proxy.call("do_1", act="spawn")["result"]["pids"]
        proxy.process.kill()
    eventually(lambda: not any(map(is_running, pids)))


def test_requests_that_are_piped_in_are_answered(stub):
    line = '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "do_1"}}'
    done = subprocess.run([TOOLWIRE, "mcp", *stub], input=line, capture_output=True, text=True)
    assert (done.returncode, received(json.loads(done.stdout))) == (0, {"name": "do.1"})


def test_a_401_says_how_to_get_in():
    header = "Authorization: Bearer ${TOKEN}"
    with answering(401) as (url, requests), Proxy("--url", url, "-H", header, TOKEN="t0k") as proxy:
        assert "mcp-remote" in proxy.request("initialize")["error"]["message"]
        status, stderr = proxy.end()
    assert (status, requests[0]["Authorization"]) == (1, "Bearer t0k")
    assert stderr.startswith("error[unauthorized]") and "t0k" not in stderr


def test_no_redirect_carries_credentials_to_another_host():
    with (
        answering(200) as (elsewhere, leaked),
        answering(307, Location=elsewhere) as (url, _),
        Proxy("--url", url, "-H", "X-Key: secret") as proxy,
    ):
        assert "redirect" in proxy.request("ping")["error"]["message"]
    assert leaked == []


def example(schema, root, depth=0):
    """A value with every property, which the schema is likely to admit."""
    if not isinstance(schema, dict) or depth > 8:
        return "text"
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[int(step) if isinstance(target, list) else step]
        return example(target, root, depth + 1)
    if "const" in schema or schema.get("enum"):
        return schema["const"] if "const" in schema else schema["enum"][0]
    if "type" not in schema and (branches := schema.get("anyOf") or schema.get("oneOf")):
        return example(branches[0], root, depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            members = schema.get("properties") or {}
            if isinstance(schema.get("additionalProperties"), dict):
                members = {**members, "other": schema["additionalProperties"]}
            return {key: example(member, root, depth + 1) for key, member in members.items()}
        case "array":
            return [example(schema.get("items"), root, depth + 1)]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case other:
            return {"boolean": True, "null": None}.get(other, "text")


@pytest.mark.skipif(not TOOL_LISTS.is_dir(), reason="the lists of real servers are missing")
def test_real_servers_receive_exactly_the_original_arguments():
    sent = listed = 0
    for file in sorted(TOOL_LISTS.glob("*.json")):
        tools = json.loads(file.read_bytes())["tools"]
        calls = [
            {"name": t["name"], "arguments": example(t["inputSchema"], t["inputSchema"])}
            for t in tools
        ]
        lines = "\n".join(map(json.dumps, calls))
        command = [TOOLWIRE, "encode", file, "-t", "portable"]
        encoded = subprocess.run(
            command, input=lines.encode(), capture_output=True
        ).stdout.splitlines()
        with Proxy("--", *python("stub_server.py", file)) as proxy:
            assert len(proxy.request("tools/list")["result"]["tools"]) == len(tools)
            for call, wire in zip(calls, map(json.loads, encoded), strict=True):
                if wire.get("error", {}).get("code") != "invalid-arguments":
                    assert received(proxy.request("tools/call", **wire)) == call
                    sent += 1
        listed += len(tools)
    assert sent > 0.9 * listed > 0
