"""A whole tool round through each official SDK."""

import asyncio
import json

import anthropic
import openai
import pytest
from google import genai
from provider import ANSWER, SIGNATURE
from pydantic import BaseModel
from toolwire import Output, ResponseStream, Toolbox

QUESTION = {"role": "user", "content": "Is it dry?"}


def weather(city: str, units: dict[str, str] | None = None) -> str:
    """Tells the weather."""
    return f"4 {units['heat']} in {city}"


def chat(history, fields, how):
    completions = openai.OpenAI().chat.completions
    if how in ("helper", "final"):
        with completions.stream(model="m", messages=history, **fields) as stream:
            return stream.get_final_completion() if how == "final" else list(stream)
    return completions.create(model="m", messages=history, stream=how == "stream", **fields)


def responses(history, fields, how):
    if how in ("helper", "final"):
        with openai.OpenAI().responses.stream(model="m", input=history, **fields) as stream:
            return stream.get_final_response() if how == "final" else list(stream)
    return openai.OpenAI().responses.create(
        model="m", input=history, stream=how == "stream", **fields
    )


def messages(history, fields, how):
    client, request = (
        anthropic.Anthropic(),
        {"model": "m", "max_tokens": 9, "messages": history, **fields},
    )
    if how in ("helper", "final"):
        with client.messages.stream(**request) as stream:
            return stream.get_final_message() if how == "final" else list(stream)
    return client.messages.create(**request, stream=how == "stream")


def gemini(history, fields, how):
    contents = [{"role": "user", "parts": [{"text": history[0]["content"]}]}, *history[1:]]
    with genai.Client(vertexai=False) as client:
        request = {
            "model": "m",
            "contents": contents,
            "config": fields.get("generationConfig", fields),
        }
        if how == "whole":
            return client.models.generate_content(**request)
        return list(client.models.generate_content_stream(**request))


CLIENTS = [
    (chat, "openai-strict", "openai-chat"),
    (responses, "openai-strict", None),
    (messages, "anthropic-strict", None),
    (messages, "anthropic", None),
    (gemini, "gemini", None),
    (gemini, "gemini-openapi", None),
]


@pytest.mark.parametrize("how", ["whole", "stream", "helper", "final"])
@pytest.mark.parametrize(("ask", "target", "api"), CLIENTS)
def test_a_tool_round(requests, ask, target, api, how):
    toolbox = Toolbox([weather], target, api=api)
    first = toolbox.read(ask([QUESTION], toolbox.fields(tool="weather"), how))
    history = [QUESTION, *first.turn, *toolbox.run(first.calls)]
    second = toolbox.read(ask(history, toolbox.fields(), how))

    assert len(first.calls) == 1
    assert (second.text, second.calls, second.stop) == (ANSWER, [], "finished")
    sent = json.dumps(requests[1])
    assert "4 C in Oslo" in sent
    assert "parsed" not in sent
    # Google's SDK writes base64 in its other alphabet.
    assert ask is chat or SIGNATURE in sent.replace("-_", "+/")
    assert ask is gemini or requests[0]["tools"] == toolbox.tools


@pytest.mark.parametrize(("ask", "target", "api"), [CLIENTS[n] for n in (0, 1, 2, 5)])
def test_structured_output_becomes_a_model(requests, ask, target, api):
    class Film(BaseModel):
        title: str
        ratings: dict[str, int]

    output = Output(Film, target, api=api)
    assert output.decode(ask([QUESTION], output.fields(), "whole")) == Film(
        title="Stalker", ratings={"me": 9}
    )
    assert "ratings" in json.dumps(requests[0])


def test_an_async_stream_shows_its_text(requests):
    async def listen():
        stream = ResponseStream("anthropic")
        async with anthropic.AsyncAnthropic() as client:
            events = await client.messages.create(
                model="m", max_tokens=9, messages=[QUESTION], stream=True
            )
            return [stream.push(event) async for event in events], stream.finish()

    pieces, response = asyncio.run(listen())
    assert "".join(pieces) == response.text != ""
