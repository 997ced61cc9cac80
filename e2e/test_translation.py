"""Recorded requests and answers, translated, against the official SDKs' own types and readers."""

import json
import random
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise

import anthropic
import openai
import pytest
from anthropic.types.message_create_params import MessageCreateParams
from google import genai
from google.genai import types as google
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParams
from pydantic import ConfigDict, TypeAdapter
from serving import ROOT, gateway, upstream

DATA = ROOT.parent / "shared/data"
CHAT, RESPONSES, MESSAGES, GEMINI = APIS = [
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
]
ENDS = {
    CHAT: "/chat/completions",
    RESPONSES: "/responses",
    MESSAGES: "/messages",
    GEMINI: "Content",
}
NO_EXTRAS = ConfigDict(extra="forbid")
TYPES = {
    CHAT: TypeAdapter(list[CompletionCreateParams], config=NO_EXTRAS),
    RESPONSES: TypeAdapter(list[ResponseCreateParams], config=NO_EXTRAS),
    MESSAGES: TypeAdapter(list[MessageCreateParams], config=NO_EXTRAS),
}


@pytest.fixture(scope="module")
def served():
    """The scripted provider, and a gateway in front of it for each API."""
    with upstream(None) as server, ExitStack() as stack:
        options = ["--upstream-model", "m", "--upstream-api"]
        yield server, {api: stack.enter_context(gateway(server.url, *options, api)) for api in APIS}


def recorded_requests():
    for file in sorted((DATA / "client-requests").rglob("*.json")):
        request = json.loads(file.read_bytes())
        path = request["path"].partition("?")[0]
        for own in (api for api in APIS if path.endswith(ENDS[api]) and request.get("body")):
            yield from (
                pytest.param(request, api, id=f"{file.stem} {api}") for api in APIS if api != own
            )


def walk(value):
    """Pydantic checks the items of an `Iterable` only when they are asked for."""
    if isinstance(value, dict | list | Iterator):
        for child in value.values() if isinstance(value, dict) else value:
            walk(child)


@pytest.mark.parametrize(("given", "api"), list(recorded_requests()))
def test_a_real_client_s_request_passes_the_provider_s_types(served, given, api):
    server, gateways = served
    server.script = lambda upstream: upstream.send(b"{}", 503)
    response = gateways[api].request(given["path"], given["body"])
    assert response.status == 503, response.read()
    sent = json.loads(server.seen[-1][2])
    if api != GEMINI:
        return walk(TYPES[api].validate_python([sent]))
    for content in sent.pop("contents"):
        google.Content.model_validate(content)
    google.GenerateContentConfig.model_validate(sent.pop("generationConfig", {}) | sent)


def ask_chat(url, streams):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    request = {"model": "m", "messages": [{"role": "user", "content": "Go."}]}
    if streams:
        with client.chat.completions.stream(**request) as stream:
            for _ in stream:
                pass
            answer = stream.current_completion_snapshot
    else:
        answer = ChatCompletion.model_validate_json(
            client.chat.completions.with_raw_response.create(**request).text
        )
    [choice] = answer.choices
    calls = [
        (call.function.name, call.function.arguments) for call in choice.message.tool_calls or []
    ]
    return choice.message.content or "", calls, choice.finish_reason


def ask_responses(url, streams):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    if streams:
        with client.responses.stream(model="m", input="Go.") as stream:
            *_, last = stream
        answer = last.response
    else:
        answer = Response.model_validate_json(
            client.responses.with_raw_response.create(model="m", input="Go.").text
        )
    calls = [(item.name, item.arguments) for item in answer.output if item.type == "function_call"]
    return answer.output_text, calls, answer.status


def ask_messages(url, streams):
    client = anthropic.Anthropic(base_url=url, api_key="none", max_retries=0)
    request = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "Go."}]}
    if streams:
        with client.messages.stream(**request) as stream:
            answer = stream.get_final_message()
    else:
        raw = client.messages.with_raw_response.create(**request)
        answer = anthropic.types.Message.model_validate_json(raw.http_response.text)
    calls = [(block.name, block.input) for block in answer.content if block.type == "tool_use"]
    return (
        "".join(block.text for block in answer.content if block.type == "text"),
        calls,
        answer.stop_reason,
    )


def ask_gemini(url, streams):
    with genai.Client(api_key="none", http_options={"base_url": url}) as client:
        ask = client.models.generate_content_stream if streams else client.models.generate_content
        answer = ask(model="m", contents="Go.")
        candidates = [chunk.candidates[0] for chunk in (answer if streams else [answer])]
    parts = [part for candidate in candidates for part in candidate.content.parts or []]
    calls = [
        (part.function_call.name, part.function_call.args) for part in parts if part.function_call
    ]
    text = "".join(part.text for part in parts if part.text and not part.thought)
    return text, calls, candidates[-1].finish_reason.name


ASK = {CHAT: ask_chat, RESPONSES: ask_responses, MESSAGES: ask_messages, GEMINI: ask_gemini}
CALLED = {CHAT: "tool_calls", RESPONSES: "completed", MESSAGES: "tool_use", GEMINI: "STOP"}
FINISHED = {CHAT: "stop", RESPONSES: "completed", MESSAGES: "end_turn", GEMINI: "STOP"}
CUT_OFF = {CHAT: "length", RESPONSES: "incomplete", MESSAGES: "max_tokens", GEMINI: "MAX_TOKENS"}


def payloads(file):
    text = file.read_text()
    if file.suffix == ".json":
        return [json.loads(text)]
    data = (line[5:].strip() for line in text.splitlines() if line.startswith("data:"))
    return [json.loads(one) for one in data if one != "[DONE]"]


def text_in(node):
    """The answer's text, read without toolwire. The four APIs use no key in two senses."""
    if isinstance(node, list):
        return "".join(text_in(child) for child in node)
    if not isinstance(node, dict) or node.get("thought"):
        return node if isinstance(node, str) else ""
    kind = node.get("type", "")
    if kind == "response.output_text.delta":
        return node["delta"]
    if kind not in ("", "message", "text", "output_text", "content_block_delta", "text_delta"):
        return ""
    keys = ["choices", "candidates", "output", "message", "delta", "content", "parts", "text"]
    return "".join(text_in(node.get(key)) for key in keys)


def recorded_answers():
    for api in APIS:
        for file in sorted(DATA.glob(f"traffic/*s/{api}/???.*")):
            if file.parts[-3] != "followups" and "expected" not in file.name:
                yield pytest.param(api, file, id=f"{api} {file.name}")


@pytest.mark.parametrize(("api", "file"), list(recorded_answers()))
def test_a_recorded_answer_keeps_its_text_calls_and_reason_for_each_sdk(served, api, file):
    server, gateways = served
    dice, data, streams = (
        random.Random(f"{api} {file.name}"),
        file.read_bytes(),
        file.suffix != ".json",
    )
    wanted = json.loads(file.with_suffix(".expected.json").read_text())
    text = text_in(payloads(file))
    is_cut_off = any(
        word in data
        for word in [
            b'"length"',
            b'"max_tokens"',
            b'"reason":"max_output_tokens"',
            b'"MAX_TOKENS"',
            b'"pause_turn"',
        ]
    )

    def script(upstream):
        cuts = [0, *sorted(dice.sample(range(1, len(data)), 20)), len(data)]
        upstream.stream(data[start:end] for start, end in pairwise(cuts))

    server.script = script
    for client in (other for other in APIS if other != api):
        heard, calls, reason = ASK[client](gateways[api].url, streams)
        calls = [
            (name, json.loads(own or "{}") if isinstance(own, str) else own) for name, own in calls
        ]
        assert heard == text
        for (name, arguments), call in zip(calls, wanted, strict=True):
            if "raw_arguments" in call:
                assert (name, arguments["text"]) == ("invalid", call["raw_arguments"])
            else:
                assert (name, arguments or {}) == (call["name"], call["arguments"] or {})
        assert reason == (CUT_OFF if is_cut_off else CALLED if wanted else FINISHED)[client]
