"""The manual's snippet for each framework, as it stands, with maps in a tool and in the output."""

import asyncio
import json
import re
from pathlib import Path

import agents
import pytest
from forecast import Forecast
from serving import upstream
from strict_rules import faults

PAGE = (Path(__file__).resolve().parents[2] / "docs/frameworks.md").read_text()
SNIPPETS = dict(re.findall(r"\*\*([\w-]+)\*\*.*?```python\n(.*?)```", PAGE, re.DOTALL))
FOR_ANTHROPIC = {
    "openai-strict": "anthropic-strict",
    "models.openai": "models.anthropic",
    "OpenAIResponsesModel": "AnthropicModel",
    "langchain_openai": "langchain_anthropic",
    "ChatOpenAI": "ChatAnthropic",
    "gpt-5.5": "claude-sonnet-5",
    "gpt-4.1": "claude-sonnet-5",
}


def as_shown(schema, name, entries):
    """A map as a strict model would write it. One that was closed stays empty."""
    assert not list(faults(schema))
    is_list = schema["properties"][name]["type"] == "array"
    return [{"key": key, "value": value} for key, value in entries.items()] if is_list else {}


def model(request):
    """Calls `weather`, and then gives the output in whichever way it is asked for."""
    body = json.loads(request.body)
    functions = [tool.get("function", tool) for tool in body["tools"]]
    assert all(one["strict"] for one in functions)
    schemas = {one["name"]: one.get("parameters") or one["input_schema"] for one in functions}
    weather = schemas.pop("weather")
    if b"4 C in Oslo" not in request.body:
        assert len(request.server.seen) == 1
        units = as_shown(weather, "units", {"heat": "C"})
        return request.answer(json.dumps({"city": "Oslo", "units": units}))
    asked = body.get("text") or body.get("output_config")
    name, schema = next(iter(schemas.items()), None) or (None, asked["format"]["schema"])
    output = json.dumps({"degrees": as_shown(schema, "degrees", {"noon": 4})})
    return request.answer(output, name=name) if name else request.answer(None, output)


async def with_openai_agents(agent, streams):
    if not streams:
        return (await agents.Runner.run(agent, "Is it dry?")).final_output
    result = agents.Runner.run_streamed(agent, "Is it dry?")
    async for _ in result.stream_events():
        pass
    return result.final_output


async def with_pydantic_ai(agent, streams):
    if not streams:
        return (await agent.run("Is it dry?")).output
    async with agent.run_stream("Is it dry?") as result:
        return await result.get_output()


async def with_langchain(agent, streams):
    question = {"messages": ["Is it dry?"]}
    if not streams:
        return (await agent.ainvoke(question))["structured_response"]
    events = [event async for event in agent.astream(question, stream_mode=["messages", "values"])]
    return events[-1][1]["structured_response"]


RUNS = {
    "openai-agents": with_openai_agents,
    "pydantic-ai": with_pydantic_ai,
    "LangChain": with_langchain,
}


@pytest.fixture
def provider(requests, monkeypatch):
    with upstream(model) as server:
        for name in ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"]:
            monkeypatch.setenv(name, server.url)
        yield server
    agents.set_default_openai_client(None, use_for_tracing=False)


def agent_of(framework, replacements):
    snippet, names = SNIPPETS[framework], {}
    for old, new in replacements.items():
        snippet = snippet.replace(old, new)
    exec(snippet, names)  # noqa: S102
    return names["agent"]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("framework", "replacements"),
    [*((name, {}) for name in RUNS), ("pydantic-ai", FOR_ANTHROPIC), ("LangChain", FOR_ANTHROPIC)],
)
def test_maps_arrive(provider, framework, replacements, streams):
    output = asyncio.run(RUNS[framework](agent_of(framework, replacements), streams))
    assert output == Forecast(degrees={"noon": 4})
    assert json.loads(provider.seen[-1][2]).get("stream") or not streams


def test_langchains_blocking_calls_are_covered_too(provider):
    state = agent_of("LangChain", {}).invoke({"messages": ["Is it dry?"]})
    assert state["structured_response"] == Forecast(degrees={"noon": 4})


def test_pydantic_ai_stays_covered_after_it_has_replaced_its_http_client(provider):
    agent = agent_of("pydantic-ai", {})

    async def run():
        provider.seen.clear()
        async with agent:
            return await with_pydantic_ai(agent, streams=False)

    assert [asyncio.run(run()).degrees for _ in range(2)] == [{"noon": 4}] * 2
