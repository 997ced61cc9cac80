"""Several sources in one toolbox, parts of it, and copies of it."""

import copy
import json
import pickle
from pathlib import Path

import pytest
from pydantic import BaseModel
from toolwire import (
    Call,
    Compiled,
    Error,
    OpenApi,
    Options,
    Output,
    Source,
    Tool,
    Toolbox,
    check,
    target_for,
    tool,
)

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
LABELS = {"type": "object", "additionalProperties": {"type": "string"}}
LISTED = {
    "tools": [
        {"name": name, "inputSchema": {"properties": {"labels": LABELS}}}
        for name in ["find", "a.b"]
    ]
}


@tool(timeout=5)
def double(n: int) -> int:
    return 2 * n


class Film(BaseModel):
    ratings: dict[str, int]


def texts(toolbox, *names, arguments="{}"):
    return [
        message["content"]
        for message in toolbox.run([Call(name, arguments, name) for name in names])
    ]


@pytest.fixture
def toolbox():
    sources = [
        Source(LISTED, prefix="git", handler=lambda name, _: f"git ran {name}"),
        Source([LISTED, Source(double, prefix="sums")], prefix="web"),
    ]
    return Toolbox(
        sources, "openai-strict", api="openai-chat", handler=lambda name, _: f"ran {name}"
    )


def test_each_source_has_its_prefix_and_its_handler(toolbox):
    assert toolbox.names == ["git__find", "git__a.b", "web__find", "web__a.b", "web__sums__double"]
    assert texts(toolbox, "git__a_b", "web__find") == ["git ran a.b", "ran web__find"]
    assert texts(toolbox, "web__sums__double", arguments='{"n": 2}') == ["4"]
    assert {one.tool for one in check(Source(LISTED, prefix="git"), "openai")} == set(
        toolbox.names[:2]
    )


def test_a_selection_offers_and_runs_only_its_own_tools(toolbox):
    some = toolbox.select(lambda name: name.endswith("find"))
    assert some.tools == [toolbox.tools[0], toolbox.tools[2]]
    ran, refused = texts(some, "git__find", "git__a_b")
    assert (ran, "there is no tool" in refused) == ("git ran find", True)
    assert (some.select(["web__find"]).names, len(toolbox.names)) == (["web__find"], 5)
    with pytest.raises(Error, match="did you mean"):
        toolbox.select(["git__fnd"])


def test_a_tool_is_added_unless_its_name_is_taken(toolbox):
    assert texts(toolbox.select([]).add(double), "double", arguments='{"n": 4}') == ["8"]
    again = toolbox.select([]).add(Source(Tool("find", parameters="n int"), prefix="git"))
    assert list(again.tools[0]["function"]["parameters"]["properties"]) == ["n"]
    with pytest.raises(Error, match="same name"):
        toolbox.add(Source(LISTED, prefix="git"))


def test_a_selection_has_the_limits_of_strict_mode_to_itself():
    toolbox = Toolbox([Tool(f"t{n}", parameters="a") for n in range(30)], "anthropic-strict")
    assert not toolbox.get("t29").declaration.get("strict")
    assert toolbox.select(["t29"]).tools[0]["strict"]


def test_one_tool_by_its_name(toolbox):
    one, wire = toolbox.get("git__a.b"), {"labels": [{"key": "k", "value": "v"}]}
    assert (one.wire_name, toolbox.get("git__a_b").name, one.declaration) == (
        "git__a_b",
        one.name,
        toolbox.tools[1],
    )
    assert one.encode({"labels": {"k": "v"}}) == wire
    assert one.decode(wire) == one.decode(json.dumps(wire)) == {"labels": {"k": "v"}}


@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))]
)
def test_compiled_values_can_be_copied_and_pickled(twin, tmp_path):
    schema, file = {"properties": {"n": {"type": "integer"}}}, tmp_path / "mine.toml"
    file.write_text('version = 1\nextends = "openai-strict"')
    compiled = Compiled(schema, file, options=Options(repair=False))
    schema.clear()
    file.unlink()
    assert twin(compiled).decode('{"n": null}') == {}
    with pytest.raises(Error):
        twin(compiled).decode('{"n": "1"}')

    output = Output(Film, target_for("claude-sonnet-5"))
    assert twin(output).decode('{"ratings": []}') == Film(ratings={})

    tools = [
        double,
        Source(OpenApi(EXAMPLES / "openapi.yaml"), prefix="api"),
        Tool("film", parameters=Film),
        LISTED,
    ]
    toolbox = Toolbox(tools, "openai-strict", api="openai-chat").select(lambda name: name != "find")
    assert twin(toolbox).tools == toolbox.tools
    assert texts(twin(toolbox), "double", arguments='{"n": 1}') == ["2"]
    assert twin(toolbox.get("a.b")).wire_name == "a_b"


def test_a_wire_name_never_passes_to_another_tool():
    both = Toolbox([Tool("a.b"), Tool("a_b")], "openai", api="openai-chat", handler=own_name)
    one = pickle.loads(pickle.dumps(both.select(["a.b"])))
    assert one.get("a.b").wire_name == both.get("a.b").wire_name
    assert "there is no tool" in texts(one, "a_b")[0]

    grown = Toolbox(Tool("a.b"), "openai", api="openai-chat", handler=own_name).add(Tool("a_b"))
    assert texts(grown, "a_b", grown.get("a_b").wire_name) == ["a.b", "a_b"]


def own_name(name, _):
    return name
