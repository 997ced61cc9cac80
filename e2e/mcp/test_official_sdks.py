"""The official clients in front of the proxy, and official servers behind it."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters, types
from support import HERE, TOOLWIRE, Proxy, listening, node_server, python


def connect(upstream, **options):
    return Client(StdioServerParameters(command=TOOLWIRE, args=["mcp", *upstream]), **options)


def through_python(upstream, calls):
    async def session():
        async with connect(upstream) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(name, arguments) for name, arguments in calls]

    return ([item.model_dump(by_alias=True) for item in items] for items in asyncio.run(session()))


def through_typescript(sdk):
    def drive(upstream, calls):
        command = ["node", HERE / "client.mjs", sdk, json.dumps(calls), TOOLWIRE, "mcp", *upstream]
        return json.loads(subprocess.check_output(command, timeout=120)).values()

    return drive


CLIENTS = {
    "python": through_python,
    "ts-1": through_typescript("1"),
    "ts-2": through_typescript("2"),
}
each_client = pytest.mark.parametrize("drive", CLIENTS.values(), ids=CLIENTS)


def everything_on_http():
    return listening(lambda _: node_server("everything", "streamableHttp"))


@pytest.fixture(scope="module", params=["stdio", "http"])
def everything(request):
    if request.param == "stdio":
        yield ["--", *node_server("everything", "stdio")]
    else:
        with everything_on_http() as (url, _):
            yield ["--url", f"{url}/mcp"]


@pytest.fixture(scope="module", params=["stdio", "http"])
def new_server(request):
    if request.param == "stdio":
        yield ["--", *python("sdk_server.py")]
    else:
        with listening(lambda port: python("sdk_server.py", port)) as (url, _):
            yield ["--url", f"{url}/mcp"]


@each_client
def test_server_everything(drive, everything):
    calls = [
        ("get-sum", {"a": "2", "b": 3}),
        ("get-sum", {"a": "two"}),
        ("get-structured-content", {"location": "new york"}),
        ("get-tiny-image", {}),
    ]
    tools, (repaired, refused, structured, image) = drive(everything, calls)
    assert "5" in repaired["content"][0]["text"]
    assert refused["isError"] and "/b: this required property" in refused["content"][0]["text"]
    assert "temperature" in structured["structuredContent"]
    assert "image" in [block["type"] for block in image["content"]]
    [weather] = [tool for tool in tools if tool["name"] == "get-structured-content"]
    assert "2020-12" in weather["outputSchema"]["$schema"]


@each_client
def test_server_filesystem_previews_an_edit_whose_flag_is_respelled(drive, tmp_path):
    file = tmp_path / "a.txt"
    file.write_text("old\n")
    edit = {"path": str(file), "edits": '[{"oldText": "old", "newText": "new"}]', "dry_run": True}
    _, [result] = drive(["--", *node_server("filesystem", tmp_path)], [("edit_file", edit)])
    assert "+new" in result["content"][0]["text"]
    assert file.read_text() == "old\n"


@each_client
def test_a_server_of_the_new_revision_gets_its_headers(drive, new_server):
    arguments = {"region": "Zürich", "stock": [{"key": "a", "value": 2}, {"key": "b", "value": 3}]}
    _, [result] = drive(new_server, [("stock_count", arguments)])
    assert result["content"][0]["text"] == "5 in Zürich"


def test_the_new_revision_is_negotiated_through_the_proxy(new_server):
    async def session():
        async with connect(new_server) as client:
            return client.protocol_version

    assert asyncio.run(session()) == "2026-07-28"


def test_progress_sampling_and_elicitation_pass(everything):
    steps = []

    async def progress(done, *_):
        steps.append(done)

    async def sample(*_):
        content = types.TextContent(type="text", text="sampled")
        return types.CreateMessageResult(role="assistant", content=content, model="none")

    async def elicit(*_):
        return types.ElicitResult(action="accept", content={"name": "elicited"})

    async def session():
        async with connect(
            everything, sampling_callback=sample, elicitation_callback=elicit
        ) as client:
            arguments = {"duration": 0.3, "steps": 3}
            await client.call_tool(
                "trigger-long-running-operation", arguments, progress_callback=progress
            )
            sampled = await client.call_tool("trigger-sampling-request", {"prompt": "x"})
            return str(sampled), str(await client.call_tool("trigger-elicitation-request", {}))

    sampled, elicited = asyncio.run(session())
    assert steps[:2] == [1, 2] and "sampled" in sampled and "elicited" in elicited


def test_when_an_http_server_dies_the_call_is_told_and_the_proxy_goes_on():
    with everything_on_http() as (url, server), Proxy("--url", f"{url}/mcp") as proxy:
        info = {"name": "test", "version": "1"}
        proxy.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        proxy.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        call = {
            "name": "trigger-long-running-operation",
            "arguments": {"duration": 600, "steps": 6000},
        }
        pending = proxy.send("tools/call", **call, _meta={"progressToken": 1})
        while proxy.read().get("method") != "notifications/progress":
            pass
        server.kill()
        while "error" not in (response := proxy.read()):
            pass
        assert (response["id"], proxy.process.poll()) == (pending, None)
