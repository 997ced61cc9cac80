"""A pydantic-ai agent."""

from driver import drive, weather
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider

MODELS = {
    "chat": (OpenAIChatModel, OpenAIProvider, "/v1"),
    "responses": (OpenAIResponsesModel, OpenAIProvider, "/v1"),
    "messages": (AnthropicModel, AnthropicProvider, ""),
    "gemini": (GoogleModel, GoogleProvider, ""),
}


async def watch(_context, events):
    """An agent streams when something watches its events."""
    async for _ in events:
        pass


def loop(api, streams, url):
    model, provider, path = MODELS[api]
    agent = Agent(
        model("m", provider=provider(base_url=url + path, api_key="none")), tools=[weather]
    )
    return agent.run_sync("go", event_stream_handler=watch if streams else None).output


drive(loop)
