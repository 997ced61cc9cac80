"""Requests built from a FastAPI application's own document arrive with the values that were meant."""

import asyncio
import json
import urllib.request

import pytest
from mcp import Client, StdioServerParameters
from support import TOOLWIRE, Proxy, answering, listening, python

PNG = "iVBORw0KGgoAAAANSUhEUg=="


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    with listening(lambda port: python("shop_app.py", port)) as (url, _):
        document = tmp_path_factory.mktemp("shop") / "openapi.json"
        document.write_bytes(urllib.request.urlopen(f"{url}/openapi.json").read())
        yield ["--openapi", str(document), "--base-url", url]


@pytest.fixture(scope="module")
def shop(options):
    with Proxy(*options, "-H", "X-Key: ${KEY}", KEY="secret") as proxy:
        yield proxy


def answer(response):
    assert not response["result"].get("isError"), response
    return json.loads(response["result"]["content"][0]["text"])


def test_parameters_arrive_as_data(shop):
    name, tags = "a b?c=d#é%2F", ["x&sold=false", "+, ="]
    response = shop.call("find", name=name, tags=tags, sold=True, x_trace="t 1", theme="dark")
    assert answer(response) == [name, tags, True, "t 1", "dark", "[redacted]"]
    assert "X-Key" not in json.dumps(shop.request("tools/list"))
    climbing = shop.call("find", name="..", tags=[], sold=True, x_trace="t", theme="t")["result"]
    assert climbing["isError"] and "not run" in climbing["content"][0]["text"]


def test_json_bodies_keep_maps_nulls_unions_and_recursion(shop):
    item = {"kind": "box", "holds": [{"kind": "box", "holds": [{"kind": "book", "pages": 10**20}]}]}
    response = shop.call(
        "order", number=1, item=item, prices=[{"key": "eur", "value": 1.5}], note=None
    )
    assert answer(response) == {"item": item, "prices": {"eur": 1.5}, "note": None}
    assert answer(shop.call("order", number=1, item=item, prices=[]))["note"] == "unset"
    assert answer(shop.call("total", body=[1, 2])) == 3


def test_forms_and_files_arrive_and_an_image_comes_back_as_one(shop):
    assert answer(shop.call("review", text="a&b=é", stars=[4, 5])) == ["a&b=é", [4, 5]]
    response = shop.call("upload", file=f"data:image/png;name=a.png;base64,{PNG}", title="é")
    assert response["result"]["content"] == [
        {"type": "image", "data": PNG, "mimeType": "image/png"}
    ]


def test_an_error_status_is_a_failure_with_its_body(shop):
    result = shop.call("order", number=0, item={"kind": "box"}, prices=[])["result"]
    assert result["isError"] and "No such order" in result["content"][1]["text"]


def test_a_redirect_is_followed_only_within_the_host(shop):
    assert "openapi" in answer(shop.call("redirect", to="/openapi.json"))
    with answering(200) as (elsewhere, leaked):
        assert elsewhere in shop.call("redirect", to=elsewhere)["result"]["content"][0]["text"]
    assert leaked == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_accepts_results_against_their_output_schemas(options, mode):
    async def session():
        server = StdioServerParameters(command=TOOLWIRE, args=["mcp", *options, "--output-schemas"])
        async with Client(server, mode=mode) as client:
            [tool] = [tool for tool in (await client.list_tools()).tools if tool.name == "total"]
            return tool.output_schema, await client.call_tool("total", {"body": [1, 2]})

    schema, result = asyncio.run(session())
    assert schema["properties"]["result"]["type"] == "integer"
    assert result.structured_content == {"result": 3}
