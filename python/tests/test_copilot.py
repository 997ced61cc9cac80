"""The Copilot SDK's own `Tool` and `ToolResult`, into a toolbox and out of one."""

import asyncio
import json

import pytest
from pydantic import BaseModel
from toolwire import Call, Context, Error, Result, Tool, Toolbox, ToolError, tool

sdk = pytest.importorskip("copilot.tools", reason="it needs Python 3.11")


class Payment(BaseModel):
    euros: int


def invoke(own, arguments):
    invocation = sdk.ToolInvocation("session", "call_1", own.name, arguments)
    result = asyncio.run(own.handler(invocation))
    assert sdk._normalize_result(result) is result
    sdk.tool_result_to_external_tool_text_result_for_llm(result).to_dict()
    return result


def test_its_tool_is_a_source_and_gets_an_invocation():
    @sdk.define_tool(description="Pays.")
    def pay(payment: Payment, invocation: sdk.ToolInvocation) -> str:
        return f"{payment.euros} for {invocation.tool_call_id}"

    toolbox = Toolbox([pay, sdk.Tool("ask", "Asks.")], "openai-strict", api="openai-chat")
    assert toolbox.tools[0]["function"]["description"] == "Pays."
    assert toolbox.run([Call("pay", '{"euros": "3",}', "7")])[0]["content"] == "3 for 7"
    assert [call.name for call in toolbox.turn([Call("ask", "{}", "8")]).run()] == ["ask"]


@pytest.mark.parametrize("status", ["failure", "rejected", "denied", "timeout"])
def test_its_result_keeps_its_status_and_its_private_fields(status):
    result = sdk.ToolResult(
        "Not today.", status, error="secret", session_log="secret", tool_telemetry={"a": "secret"}
    )
    turn = Toolbox(Tool("pay", handler=lambda _: result), "anthropic").turn(
        [Call("pay", "{}", "1")]
    )
    turn.run()
    [sent] = turn.reply()[0]["content"]
    assert (turn.outcomes[0].status, sent["is_error"]) == (status, True)
    assert "Not today." in json.dumps(sent)
    assert "secret" not in json.dumps(sent)


@pytest.mark.parametrize("nest", [lambda one: [one], lambda one: Result(data=one)])
def test_its_result_inside_other_data_shows_only_its_status_and_text(nest):
    result = nest(sdk.ToolResult("Not today.", "denied", error="secret", session_log="secret"))
    toolbox = Toolbox(Tool("pay", handler=lambda _: result), "openai", api="openai-chat")
    sent = toolbox.run([Call("pay", "{}", "1")])[0]["content"]
    assert ("denied" in sent, "Not today." in sent, "secret" in sent) == (True, True, False)


def test_a_toolbox_gives_its_tools_and_its_results():
    @tool(overrides_built_in=True)
    def grep(context: Context[str], count: int) -> Result:
        """Finds it."""
        if not count:
            raise ToolError("Too few.")
        return Result(f"{count} for {context.value}", media=[(b"a,b", "text/csv")])

    toolbox = Toolbox(
        grep,
        "openai",
        api="copilot",
        built_in=["grep"],
        permission=lambda call: call.arguments["count"] < 9 or "Too many.",
    )
    [own] = toolbox.copilot_tools(context="Ann")
    assert (type(own), own.description, own.overrides_built_in_tool) == (
        sdk.Tool,
        "Finds it.",
        True,
    )
    results = [invoke(own, {"count": count}) for count in ["2", 0, 9, "some"]]
    assert [one.result_type for one in results] == ["success", "failure", "denied", "failure"]
    assert results[0].text_result_for_llm.startswith("2 for Ann")
    with pytest.raises(ValueError, match="copilot"):
        Toolbox(grep, "openai").copilot_tools()


def test_there_and_back_nothing_is_lost():
    image = sdk.ToolBinaryResult("iVBORw0KGgo=", "image/png", "image", "")
    result = sdk.ToolResult("No.", "denied", "why", [image], "log", {"a_b": 1}, ["other"])
    namespace = sdk.ToolNamespace.from_dict({"name": "bank", "description": "Money."})
    seen = []

    def handler(invocation):
        seen.append(invocation)
        return result

    flags = {"skip_permission": True, "is_terminal": True, "defer": "never", "metadata": {"a": 1}}
    given = sdk.Tool(
        "pay", "Pays.", handler, Payment.model_json_schema(), namespace=namespace, **flags
    )
    [own] = Toolbox(given, "openai", api="copilot", permission=lambda _: False).copilot_tools()
    assert ({name: getattr(own, name) for name in flags}, own.namespace) == (flags, namespace)
    assert invoke(own, {"euros": "3"}) == result
    assert seen == [sdk.ToolInvocation("session", "call_1", "pay", {"euros": 3})]


def test_only_a_tool_that_says_so_overrides_a_built_in_one():
    with pytest.raises(Error, match="built-in"):
        Toolbox(Tool("grep"), "openai", built_in="grep")
    for one in [
        Tool("grep", overrides_built_in=True),
        sdk.Tool("grep", "", overrides_built_in_tool=True),
    ]:
        assert "overrides" not in json.dumps(Toolbox(one, "openai", built_in="grep").tools)


def test_a_source_cannot_say_that_it_overrides_a_built_in_tool():
    listed = [{"name": "grep", "inputSchema": {"type": "object"}, "overridesBuiltInTool": True}]
    with pytest.raises(Error, match="built-in"):
        Toolbox(listed, "openai", built_in="grep")
    assert not Toolbox(listed, "openai", api="copilot").copilot_tools()[0].overrides_built_in_tool


def test_a_tool_without_a_handler_stays_without_one():
    [own] = Toolbox(sdk.Tool("ask.user", "Asks."), "openai", api="copilot").copilot_tools()
    assert own.handler is None
