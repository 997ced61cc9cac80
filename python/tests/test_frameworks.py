"""Three frameworks, with their own MCP clients and GitHub's tools, through the transport."""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import agents
import agents.mcp
import httpx2
import jsonschema
import openai
import pydantic_ai
import pytest
from fastmcp.client.transports import StdioTransport
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain.tools import InjectedState, ToolRuntime
from langchain.tools import tool as langchain_tool
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from provider import ANSWER, api_of
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from serving import upstream
from strict_rules import faults
from toolwire import Call, Toolbox, Transport

ROOT = Path(__file__).resolve().parents[2]
GITHUB = ROOT.parent / "shared/data/mcp-tools/github.json"
NAME = "actions_run_trigger"
MEANT = {"method": "run_workflow", "owner": "o", "repo": "r", "inputs": {"env": "prod"}}
WIRE = {**MEANT, "inputs": '{"env":"prod"}', "ref": None, "run_id": None, "workflow_id": None}

needs_github = pytest.mark.skipif(not GITHUB.exists(), reason="the list is in ../shared")
agents.set_tracing_disabled(True)


async def with_openai_agents(url, http, server):
    client = openai.AsyncOpenAI(base_url=url, api_key="none", http_client=http, max_retries=0)
    async with agents.mcp.MCPServerStdio(
        {"command": server[0], "args": server[1:]}, client_session_timeout_seconds=60
    ) as github:
        agent = agents.Agent(
            "a", model=agents.OpenAIResponsesModel("gpt-5", client), mcp_servers=[github]
        )
        return (await agents.Runner.run(agent, "Deploy.")).final_output


async def with_pydantic_ai(url, http, server):
    model = OpenAIResponsesModel(
        "gpt-5",
        provider=OpenAIProvider(url, "none", http_client=http),
        profile={"json_schema_transformer": None},
    )
    github = MCPToolset(StdioTransport(server[0], server[1:], keep_alive=False))
    return (await pydantic_ai.Agent(model, toolsets=[github]).run("Deploy.")).output


async def with_langchain(url, http, server):
    model = ChatOpenAI(model="gpt-4.1", base_url=url, api_key="none", http_async_client=http)
    async with MCPAdapter(StdioTransport(server[0], server[1:], keep_alive=False)) as github:
        state = await create_agent(model, await github.list_tools()).ainvoke(
            {"messages": ["Deploy."]}
        )
    return state["messages"][-1].text


FRAMEWORKS = pytest.mark.parametrize(
    "framework", [with_openai_agents, with_pydantic_ai, with_langchain]
)


def functions(body):
    return [tool.get("function", tool) for tool in body["tools"]]


def converse(framework, tmp_path, arguments, is_cut_off=False):
    """The stand-in calls once and then answers. It refuses a tool that breaks strict mode's rules."""

    def model(request):
        body = json.loads(request.body)
        if wrong := [
            fault
            for one in functions(body)
            if one.get("strict")
            for fault in faults(one["parameters"])
        ]:
            return request.send(json.dumps({"error": {"message": wrong[0]}}).encode(), 400)
        is_first = len(provider.seen) == 1
        answer, _ = api_of(request.path)(arguments if is_first else None, ANSWER, NAME)
        if is_first and is_cut_off and "choices" in answer:
            answer["choices"][0]["finish_reason"] = "length"
        elif is_first and is_cut_off:
            answer["status"] = answer["output"][-1]["status"] = "incomplete"
            answer["incomplete_details"] = {"reason": "max_output_tokens"}
        return request.send(json.dumps(answer).encode())

    calls, said = tmp_path / "calls.jsonl", None
    calls.touch()
    server = [sys.executable, *map(str, [ROOT / "e2e/agents/list_server.py", GITHUB, calls])]
    # After a call that was cut off, a framework may ask again, end or raise.
    failures = (agents.AgentsException, pydantic_ai.AgentRunError) if is_cut_off else ()
    with upstream(model) as provider, suppress(*failures):
        http = httpx2.AsyncClient(transport=Transport("openai-strict"))
        said = asyncio.run(framework(f"{provider.url}/v1", http, server))
    received = [json.loads(line) for line in calls.read_text().splitlines()]
    return said, [json.loads(body) for _, _, body, _ in provider.seen], received


@needs_github
@FRAMEWORKS
def test_all_tools_are_strict_and_a_map_arrives_despite_a_trailing_comma(framework, tmp_path):
    said, [first, second], received = converse(framework, tmp_path, json.dumps(WIRE)[:-1] + ",}")
    tools = {one["name"]: one for one in functions(first)}
    # A framework may keep the one tool that is meant for an app from the model.
    assert {one["name"] for one in json.loads(GITHUB.read_bytes())["tools"]} - set(tools) <= {
        "ui_get"
    }
    assert all(one["strict"] for one in tools.values())
    jsonschema.validate(WIRE, tools[NAME]["parameters"])
    assert (said, received) == (ANSWER, [[NAME, MEANT]])

    history = second.get("input") or [
        call["function"] for one in second["messages"] for call in one.get("tool_calls", [])
    ]
    assert [json.loads(item["arguments"]) for item in history if "arguments" in item] == [WIRE]


@needs_github
@FRAMEWORKS
@pytest.mark.parametrize("end", [-1, None], ids=["inside", "after-the-last-brace"])
def test_a_call_that_was_cut_off_never_runs(framework, end, tmp_path):
    _, requests, received = converse(framework, tmp_path, json.dumps(WIRE)[:end], is_cut_off=True)
    assert requests
    assert received == []


@needs_github
def test_the_stand_in_refuses_the_tools_as_they_are_written():
    tools = json.loads(GITHUB.read_bytes())["tools"]
    assert sum(any(faults(one["inputSchema"])) for one in tools) > 100


@pytest.mark.parametrize(
    "hint",
    [
        agents.RunContextWrapper[int],
        agents.tool_context.ToolContext,
        pydantic_ai.RunContext[int],
        ToolRuntime,
        RunnableConfig,
    ],
)
def test_their_contexts_are_never_offered(hint):
    def find(ctx: hint, q: str): ...

    assert list(Toolbox(find, "anthropic").tools[0]["input_schema"]["properties"]) == ["q"]


def test_what_only_they_can_run_is_refused_with_advice():
    def find(q: str):
        """Finds it."""

    def injected(state: Annotated[dict, InjectedState]): ...

    for wrap in [agents.function_tool, pydantic_ai.Tool, langchain_tool]:
        with pytest.raises(TypeError, match="pass the plain function"):
            Toolbox([wrap(find)], "anthropic")
    with pytest.raises(TypeError, match="only its framework"):
        Toolbox(injected, "anthropic")


def test_langchains_configuration_reaches_a_function():
    def find(config: RunnableConfig):
        return config["tags"]

    toolbox = Toolbox(find, "openai", api="openai-chat")
    assert toolbox.run([Call("find", "{}", "1")], context={"tags": ["a"]})[0]["content"] == '["a"]'
