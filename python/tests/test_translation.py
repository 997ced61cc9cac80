"""An SDK of one API in front of a provider of another, the search for tools, and converted histories."""

import json
import logging

import anthropic
import openai
import pytest
from provider import ANSWER
from serving import ARGUMENTS, SCHEMA, WIRE, upstream
from toolwire import Error, Transport, mend_history

QUESTION = [{"role": "user", "content": "Is it dry?"}]


def model(request):
    request.answer(None, ANSWER) if b"Rain." in request.body else request.answer(WIRE)


@pytest.fixture
def provider(requests):
    with upstream(model) as server:
        yield server


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("api", "target", "path"),
    [
        ("openai-chat", "openai-strict", "/v1/chat/completions"),
        ("openai-responses", "openai-strict", "/v1/responses"),
        ("gemini", "gemini-openapi", "/v1beta/models/other:"),
    ],
)
def test_anthropics_sdk_runs_a_loop_on_another_api(provider, api, target, path, streams):
    transport = Transport(target, upstream_api=api, upstream_model="other")
    client = transport.wrap(anthropic.Anthropic(base_url=provider.url, api_key="key"))

    def ask(messages):
        tools = [{"name": "weather", "input_schema": SCHEMA}]
        request = {"model": "m", "max_tokens": 99, "messages": messages, "tools": tools}
        if not streams:
            return client.messages.create(**request)
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()

    first = ask(QUESTION)
    call = first.content[-1]
    assert (first.model, first.stop_reason, call.input) == ("m", "tool_use", ARGUMENTS)
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "Rain."}
    turns = [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
    assert ANSWER in [getattr(block, "text", "") for block in ask(QUESTION + turns).content]
    for sent, headers, *_ in provider.seen:
        assert sent.startswith(path)
        assert (headers["authorization"] or headers["x-goog-api-key"]).endswith("key")
        assert "x-api-key" not in headers


@pytest.mark.parametrize("streams", [False, True])
def test_openais_sdk_reaches_anthropic_within_the_given_limits(provider, streams, caplog):
    transport = Transport(
        "anthropic-strict", upstream_api="anthropic", max_output_tokens=50, thinking=False
    )
    client = transport.wrap(openai.OpenAI(base_url=f"{provider.url}/v1"))
    tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
    with caplog.at_level(logging.INFO, "toolwire"):
        sent = client.chat.completions.create(
            model="m", messages=QUESTION, tools=tools, reasoning_effort="high", stream=streams
        )
        parts = (
            [c.delta for one in sent for c in one.choices] if streams else [sent.choices[0].message]
        )
    text = "".join(call.function.arguments or "" for one in parts for call in one.tool_calls or [])
    assert json.loads(text) == ARGUMENTS
    [(path, _, body, _)] = provider.seen
    assert (path, json.loads(body)["max_tokens"]) == ("/v1/messages", 50)
    assert json.loads(body).get("thinking", {"type": "disabled"}) == {"type": "disabled"}
    [record] = [record for record in caplog.records if record.name == "toolwire"]
    assert record.toolwire["upstream_api"] == "anthropic"


def test_tools_past_a_limit_are_found_by_a_search_and_kept_ones_stay(provider, caplog):
    def names(body):
        return [tool["function"]["name"] for tool in json.loads(body)["tools"]]

    def searching(request):
        if provider.seen[1:]:
            return request.answer("{}", name="farm_17")
        [search] = [one["function"] for one in json.loads(request.body)["tools"]][-1:]
        query = dict.fromkeys(search["parameters"]["properties"], "farm_17")
        return request.answer(json.dumps(query), name=search["name"])

    provider.script = searching
    tools = [{"type": "function", "function": {"name": f"farm_{n}"}} for n in range(30)]
    transport = Transport("openai", max_tools=10, kept_tools="farm_3")
    with caplog.at_level(logging.INFO, "toolwire"):
        sent = transport.wrap(openai.OpenAI(base_url=provider.url)).chat.completions.create(
            model="m", messages=QUESTION, tools=tools
        )
    assert [call.function.name for call in sent.choices[0].message.tool_calls] == ["farm_17"]
    first, second = (names(one[2]) for one in provider.seen)
    assert ("farm_3" in first, "farm_17" in first, "farm_17" in second) == (True, False, True)
    assert len(second) <= 10
    [report] = [record.toolwire for record in caplog.records if record.name == "toolwire"]
    assert (report["hidden_tools"] > 0, report["searches"]) == (True, 1)


def test_a_history_is_converted_and_one_of_another_api_is_refused():
    history = [
        {"role": "system", "content": "Be brief."},
        *QUESTION,
        {"type": "function_call", "call_id": "call_1", "name": "clock", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_1", "output": "noon"},
    ]
    mended = mend_history(history, "anthropic", api="anthropic", from_api="openai-responses")
    assert (mended.system, mended.left_out) == ("Be brief.", [])
    _, [call], [result] = (message["content"] for message in mended.messages)
    assert (call["type"], result["tool_use_id"]) == ("tool_use", call["id"])
    with pytest.raises(Error, match="openai-responses"):
        mend_history(history, "anthropic", api="anthropic")
