"""OpenAI's Agents SDK."""

import asyncio

import agents
from driver import drive, weather
from openai import AsyncOpenAI

MODELS = {"chat": agents.OpenAIChatCompletionsModel, "responses": agents.OpenAIResponsesModel}


async def loop(api, streams, url):
    async with AsyncOpenAI(base_url=f"{url}/v1", api_key="none") as client:
        tools = [agents.function_tool(weather)]
        agent = agents.Agent(name="sky", model=MODELS[api]("m", client), tools=tools)
        if not streams:
            return (await agents.Runner.run(agent, "go")).final_output
        result = agents.Runner.run_streamed(agent, "go")
        async for _ in result.stream_events():
            pass
        return result.final_output


agents.set_tracing_disabled(True)
drive(lambda *run: asyncio.run(loop(*run)))
