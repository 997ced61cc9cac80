from __future__ import annotations

import datetime
import decimal
import functools
import json
import pickle
from typing import Annotated

import pytest
from mcp import types
from pydantic import BaseModel, Field, field_validator
from toolwire import (
    Call,
    Compiled,
    Error,
    OpenApi,
    Response,
    Result,
    Tool,
    Toolbox,
    Usage,
    check,
    target_for,
    tool,
)


class Room(BaseModel):
    """Books a room."""

    floor: int

    @field_validator("floor")
    @classmethod
    def exists(cls, floor):
        if floor == 13:
            raise ValueError("there is no such floor")
        return floor


def answer(toolbox, name, arguments):
    return toolbox.run([Call(name, arguments, "1")])[0]["content"][0]["content"][0]["text"]


def test_hints_and_the_docstring_make_the_declaration():
    @tool(name="hotel.book")
    def book(day: datetime.date, /, json: Room, _id: Annotated[int, Field(gt=0)] = 7):
        """Books.

        Args:
            day: The first night.
        """
        return f"{day:%A} {json.floor} {_id}"

    toolbox = Toolbox([book], "anthropic")
    [declared] = toolbox.tools
    assert (declared["name"], declared["description"]) == ("hotel_book", "Books.")
    assert declared["input_schema"]["required"] == ["day", "json"]
    assert declared["input_schema"]["properties"]["day"] == {
        "type": "string",
        "description": "The first night.",
        "format": "date",
    }
    assert (
        answer(toolbox, "hotel_book", '{"day": "2027-01-01", "json": {"floor": 2}}') == "Friday 2 7"
    )
    refusal = answer(toolbox, "hotel_book", '{"day": "2027-01-01", "json": {"floor": 13}}')
    assert "/json/floor: Value error, there is no such floor" in refusal
    assert book(datetime.date(2027, 1, 2), Room(floor=1)) == "Saturday 1 7"


def test_a_method_and_a_partial_show_only_what_is_left_to_give():
    class Shop:
        @tool
        def price(self, item: str, key: str = "none"):
            return f"{item} {key}"

    toolbox = Toolbox([functools.partial(Shop().price, key="secret")], "anthropic")
    assert list(toolbox.tools[0]["input_schema"]["properties"]) == ["item"]
    assert answer(toolbox, "price", '{"item": "tea"}') == "tea secret"
    assert "not run" in answer(toolbox, "price", '{"item": "tea", "key": "mine"}')


def test_a_model_is_a_tool_or_its_parameters():
    toolbox = Toolbox(
        [Room, Tool("rate", parameters=Room, handler=lambda room: room.floor * 10)], "anthropic"
    )
    assert (toolbox.tools[0]["name"], toolbox.tools[0]["description"]) == ("Room", "Books a room.")
    assert answer(toolbox, "rate", '{"floor": 2}') == "20"


def test_mcp_objects_go_in_and_their_results_come_back():
    schema = {"type": "object", "properties": {"n": {"type": "integer", "default": None}}}
    listed = types.ListToolsResult(tools=[types.Tool(name="a", inputSchema=schema)])
    failure = types.CallToolResult(
        content=[types.TextContent(type="text", text="No.")], isError=True
    )
    for source in (listed, listed.tools):
        toolbox = Toolbox(source, "anthropic", handler=lambda *_: failure)
        assert toolbox.tools == [{"name": "a", "input_schema": schema}]
        [block] = toolbox.run([Call("a", "{}", "1")])[0]["content"]
        assert (block["content"][0]["text"], block["is_error"]) == ("No.", True)


def test_a_providers_own_tool_passes_through():
    assert Toolbox([{"type": "web_search"}, Tool("a")], "openai").tools[0] == {"type": "web_search"}


def test_an_operation_becomes_a_request():
    paths = {"/notes/{title}": {"get": {"tags": ["notes"], "operationId": "read"}, "delete": {}}}
    api = OpenApi({"openapi": "3.1.0", "paths": paths}, tags=["notes"])

    def send(name, arguments):
        request = api.request(name, arguments, base_url="https://example.org")
        return Result.from_http(200, "text/plain", f"{request.method} {request.url}".encode())

    toolbox = Toolbox(api, "anthropic", handler=send)
    assert [declared["name"] for declared in toolbox.tools] == ["read"]
    assert answer(toolbox, "read", '{"title": "a/b"}') == "GET https://example.org/notes/a%2Fb"


def test_a_broken_tool_of_ones_own_raises_and_anothers_is_set_aside():
    broken = {"$ref": "#/gone"}
    toolbox = Toolbox([{"name": "theirs", "inputSchema": broken}], "anthropic")
    assert [(error.tool, error.code) for error in toolbox.errors] == [("theirs", "dangling-ref")]
    with pytest.raises(Error, match="points at nothing"):
        Toolbox([Tool("mine", parameters=broken)], "anthropic")
    with pytest.raises(Error, match="same name"):
        Toolbox([Tool("a"), Tool("a")], "anthropic")
    with pytest.raises(TypeError, match="rest"):
        Toolbox([lambda *rest: None], "anthropic")


def test_a_target_may_be_a_file_or_come_from_a_model(tmp_path):
    def count(most: Annotated[int, Field(le=5)]): ...

    mine = tmp_path / "mine.toml"
    mine.write_text('version = 1\nextends = "anthropic-strict"\nkeywords.maximum = "hint"')
    assert "unsupported-keyword" in [finding.rule for finding in check(count, "anthropic-strict")]
    assert check(count, mine) == []
    assert [change.code for change in Toolbox(count, "anthropic-strict").report()] == ["described"]


def test_a_chosen_target_brings_the_facts_of_its_model():
    assert target_for("glm-5", provider="https://api.groq.com/openai/v1").name == "groq"
    tools, chosen = [{"name": "f"}], target_for("claude-opus-5-5")
    assert (str(chosen), chosen.model) == ("anthropic", "claude-opus-5-5")
    assert check(tools, chosen) == check(tools, "anthropic")
    assert Toolbox(tools, "anthropic").fields("required")["tool_choice"] == {"type": "any"}
    with pytest.raises(Error, match="refuses the tool choice"):
        Toolbox(tools, chosen).fields("required")


def test_one_function_can_be_offered_twice():
    def query(db: str): ...

    tools = {
        "a": tool(name="first")(query),
        "b": tool(name="second")(functools.partial(query, db="x")),
    }
    declared = Toolbox(tools.values(), "anthropic").tools
    assert [(one["name"], list(one["input_schema"]["properties"])) for one in declared] == [
        ("first", ["db"]),
        ("second", []),
    ]


@pytest.mark.parametrize(
    "docstring",
    [
        "Deletes.\n\nArgs:\n    path: Which\n        one.\n\nAsk first.",
        "Deletes.\n\n:param path: Which\n    one.\n\nAsk first.",
        "Deletes.\n\nParameters\n----------\npath : str\n    Which\n    one.\n\nNotes\n-----\nAsk first.",
    ],
)
def test_only_the_parameters_leave_the_description(docstring):
    def delete(path: str): ...

    delete.__doc__ = docstring
    [declared] = Toolbox(delete, "anthropic").tools
    assert declared["description"].endswith("Ask first.")
    assert "Which" not in declared["description"]
    assert declared["input_schema"]["properties"]["path"]["description"].startswith("Which")


def test_hints_are_read_in_all_their_forms():
    def pay(
        amount: Annotated[decimal.Decimal, "In euros."],
        payer: Annotated[str, Field(alias="from")],
        rooms: list[Room] = (),
    ) -> Unknown:  # noqa: F821
        return f"{payer} {amount}"

    toolbox = Toolbox(pay, "anthropic")
    assert toolbox.tools[0]["input_schema"]["properties"]["amount"]["description"] == "In euros."
    arguments = '{"amount": "1.123456789012345678", "from": "Ann"}'
    assert answer(toolbox, "pay", arguments) == "Ann 1.123456789012345678"


@pytest.mark.parametrize(("tools", "advice"), [("tools.json", "Path"), ("city, n int", "`Tool`")])
def test_a_text_without_tools_is_no_clean_bill(tools, advice):
    with pytest.raises(TypeError, match=advice):
        check(tools)


def test_a_typed_function_gets_the_whole_number_that_was_validated():
    def show(count: int, size: float, note: str) -> str:
        return f"{count} {size} {note}"

    toolbox = Toolbox(show, "anthropic")
    for written, meant in [("9007199254740993.0", 9007199254740993), ("-1e20", -(10**20))]:
        arguments = f'{{"count": {written}, "size": 6.02e23, "note": "\\" 1e20"}}'
        assert answer(toolbox, "show", arguments) == f'{meant} 6.02e+23 " 1e20'


def test_findings_follow_the_source_with_or_without_a_text():
    properties = {"a": {"type": "string", "format": "x"}, "b": {"type": "strng"}, "c": {"not": {}}}
    tools = [{"name": "a b", "inputSchema": {"type": "object", "properties": properties}}]
    findings = check(tools, "all")
    assert len({finding.path for finding in findings}) > 3
    assert findings == check(json.dumps(tools[0]), "all")


def test_bytes_are_no_name():
    with pytest.raises(TypeError, match="bytes"):
        Toolbox(Tool(b"ab"), "openai")


def test_a_response_has_its_usage():
    usage = {"input_tokens": 4, "cache_read_input_tokens": 96, "output_tokens": 7}
    assert Response({"content": [], "usage": usage}, "anthropic").usage == Usage(100, 7, usage)
    assert Response({"content": []}, "anthropic").usage is None


def test_an_error_has_each_of_its_problems():
    with pytest.raises(Error) as raised:
        Compiled("a int, b int", "openai").decode('{"a": "x", "b": "y"}')
    assert [path for path, _ in pickle.loads(pickle.dumps(raised.value)).problems] == ["/a", "/b"]


def test_check_takes_a_client():
    findings = check(Tool("a" * 60, "Does it.", "b"), "openai", client="opencode")
    assert {finding.target for finding in findings} == {"opencode+openai"}
    assert check(Tool("a" * 60, "Does it.", "b"), "openai") == []
