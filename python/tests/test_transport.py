"""The transport, under the official SDKs and under a bare client."""

import asyncio
import gzip
import json
import logging
import threading

import anthropic
import httpx
import httpx2
import openai
import pytest
from google import genai
from provider import ANSWER, chat, framed
from serving import ARGUMENTS, SCHEMA, WIRE, upstream
from toolwire import Transport

QUESTION = [{"role": "user", "content": "Is it dry?"}]
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
URL = "https://api.openai.com/v1/chat/completions"


@pytest.mark.parametrize("streams", [False, True])
def test_openai(requests, streams):
    http = openai.DefaultHttpxClient(transport=Transport("openai-strict"))
    sent = openai.OpenAI(http_client=http).chat.completions.create(
        model="m", messages=QUESTION, tools=TOOLS, stream=streams
    )
    messages = [chunk.choices[0].delta for chunk in sent] if streams else [sent.choices[0].message]
    text = "".join(
        call.function.arguments or "" for one in messages for call in one.tool_calls or []
    )
    assert json.loads(text) == ARGUMENTS
    assert requests[0]["tools"][0]["function"]["strict"]


def test_anthropic_async(requests):
    async def ask():
        http = anthropic.DefaultAsyncHttpxClient(transport=Transport("anthropic-strict"))
        tools = [{"name": "weather", "input_schema": SCHEMA}]
        async with (
            anthropic.AsyncAnthropic(http_client=http) as client,
            client.messages.stream(
                model="m", max_tokens=9, messages=QUESTION, tools=tools
            ) as stream,
        ):
            return await stream.get_final_message()

    assert asyncio.run(ask()).content[-1].input == ARGUMENTS
    assert requests[0]["tools"][0]["strict"]


def test_google_genai(requests):
    given = {"transport": Transport("gemini-openapi")}
    client = genai.Client(http_options={"client_args": given, "async_client_args": given})
    declaration = {"name": "weather", "parameters_json_schema": SCHEMA}
    request = {
        "model": "m",
        "contents": "Hi",
        "config": {"tools": [{"function_declarations": [declaration]}]},
    }
    answers = [
        client.models.generate_content(**request),
        next(client.models.generate_content_stream(**request)),
        asyncio.run(client.aio.models.generate_content(**request)),
    ]
    assert [answer.function_calls[0].args for answer in answers] == [ARGUMENTS] * 3
    assert all("additionalProperties" not in json.dumps(one) for one in requests)


@pytest.fixture(params=["httpx2", "httpx2-async", "httpx", "httpx-async"])
def post(request):
    """Posts through a transport that wraps one which gives these answers. It gives what was sent too."""
    library = httpx2 if request.param.startswith("httpx2") else httpx

    def post(*answers, url=URL, headers=None, streams=False, **options):
        waiting, seen = list(answers), []

        def answer(sent):
            seen.append(sent)
            status, own, body = waiting.pop(0)
            if status is None:
                raise library.ConnectError("down")
            return library.Response(status, headers=own, stream=library.ByteStream(body))

        transport = Transport(
            transport=library.MockTransport(answer), **{"target": "openai-strict", **options}
        )
        body = {"model": "m", "messages": QUESTION, "tools": TOOLS, "stream": streams}
        is_async = request.param.endswith("async")
        client = (library.AsyncClient if is_async else library.Client)(
            transport=transport, timeout=7
        )
        response = client.post(url, json=body, headers=headers)
        return asyncio.run(response) if is_async else response, seen

    return post


def calling(arguments, streams=False):
    body, events = chat(arguments, ANSWER)
    stream = b"".join(map(framed, events)) + b"data: [DONE]\n\n"
    return 200, {}, stream if streams else json.dumps(body).encode()


def arguments_of(response):
    return json.loads(
        response.json()["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]
    )


def test_headers_and_time_limits_pass_and_a_compressed_answer_is_restored(post):
    own = {"content-encoding": "gzip", "x-request-id": "7"}
    response, [sent] = post(
        (200, own, gzip.compress(calling(WIRE)[2])), headers={"authorization": "Bearer k"}
    )
    assert (arguments_of(response), response.headers["x-request-id"]) == (ARGUMENTS, "7")
    assert (sent.headers["authorization"], sent.extensions["timeout"]["read"]) == ("Bearer k", 7)
    assert int(sent.headers["content-length"]) == len(sent.content)
    assert response.elapsed


def test_an_error_and_any_other_path_pass_as_they_are(post):
    response, _ = post((429, {"retry-after": "1"}, b"slow"))
    assert (response.status_code, response.headers["retry-after"], response.text) == (
        429,
        "1",
        "slow",
    )
    _, [sent] = post((200, {}, b"{}"), url="https://api.openai.com/v1/embeddings")
    assert json.loads(sent.content)["tools"] == TOOLS


@pytest.mark.parametrize("streams", [False, True])
def test_a_wrong_call_is_asked_for_again(post, streams):
    answers = [calling('{"units": []}', streams), calling(WIRE, streams)]
    response, [first, second] = post(
        *answers, retries=1, streams=streams, headers={"idempotency-key": "1"}
    )
    assert response.text.count("Oslo") == 1
    assert ("idempotency-key" in first.headers, "idempotency-key" in second.headers) == (
        True,
        False,
    )
    assert "city" in json.loads(second.content)["messages"][-1]["content"]


@pytest.mark.parametrize("failure", [(500, {}, b""), (None, {}, b"")])
def test_if_a_retry_fails_the_attempt_before_it_stands(post, failure):
    response, _ = post(calling('{"units": []}'), failure, retries=1)
    assert arguments_of(response) == {"units": {}}


def test_a_failure_of_the_network_is_the_clients_own(post):
    with pytest.raises((httpx.ConnectError, httpx2.ConnectError)):
        post((None, {}, b""))


def test_what_cannot_be_done_is_an_error_in_the_apis_form(post):
    response, _ = post(calling(WIRE), max_held_bytes=10)
    assert (response.status_code, "message" in response.json()["error"]) == (413, True)
    response, seen = post(headers={"authorization": "AWS4-HMAC-SHA256 x"})
    assert (response.status_code, seen) == (400, [])
    assert "SigV4" in response.text


def test_the_host_chooses_a_target_and_each_request_is_logged(post, caplog):
    with caplog.at_level(logging.INFO, "toolwire"):
        post(
            calling('{"city": "Oslo", "units": {},}'),
            target=None,
            url="https://api.groq.com/openai/v1/chat/completions",
        )
    [record] = [record for record in caplog.records if record.name == "toolwire"]
    assert record.message == "openai-chat for groq: 1 tool; call weather: valid (trailing-comma)"
    assert record.toolwire["target"] == "groq"


def test_text_comes_at_once_and_closing_a_stream_hangs_up():
    closed = threading.Event()

    def script(request):
        def pieces():
            yield framed(chat(None, "Hello")[1][0])
            request.rfile.read(1)
            closed.set()

        request.stream(pieces())

    with upstream(script) as server, httpx2.Client(transport=Transport("openai")) as client:
        body = {"messages": QUESTION, "tools": TOOLS, "stream": True}
        with client.stream("POST", f"{server.url}/chat/completions", json=body) as response:
            pieces = response.iter_bytes()
            assert b"Hello" in next(pieces)
        assert closed.wait(30)


def test_a_proxy_in_the_environment_is_used(monkeypatch):
    with upstream(lambda request: request.send(b"{}")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        httpx2.Client(transport=Transport()).get("http://127.0.0.1:9/models")
    assert proxy.seen[0][0] == "http://127.0.0.1:9/models"
