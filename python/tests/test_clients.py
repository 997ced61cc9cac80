"""A client is never worse off with the transport: it keeps its settings, its loops and its streams."""

import asyncio
import gc
import json
import socket
import threading

import anthropic
import httpx
import httpx2
import openai
import pytest
from anthropic.lib.credentials import StaticToken
from google import genai
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from serving import ARGUMENTS, SCHEMA, WIRE, upstream
from toolwire import Transport

QUESTION = [{"role": "user", "content": "Is it dry?"}]
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
BODY = {"model": "m", "messages": QUESTION, "tools": TOOLS}
KINDS = pytest.mark.parametrize(
    "kind", [httpx2.Client, httpx2.AsyncClient, httpx.Client, httpx.AsyncClient]
)


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with upstream(lambda request: request.answer(WIRE)) as server:
        yield server


@pytest.fixture
def proxy(provider, monkeypatch):
    """The environment names it, and it answers as the provider would."""
    with upstream(lambda request: request.answer(WIRE)) as server:
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("NO_PROXY", "")
        yield server


def done(result):
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


def post(client, server, **more):
    return done(client.post(f"{server.url}/chat/completions", json={**BODY, **more}))


def are_strict(server):
    return [json.loads(one[2])["tools"][0]["function"].get("strict", False) for one in server.seen]


@KINDS
@pytest.mark.parametrize("is_wrapped", [True, False])
@pytest.mark.parametrize("trust_env", [True, False])
def test_trust_env_decides_about_the_proxy(provider, proxy, kind, is_wrapped, trust_env):
    transport = Transport("openai-strict")
    if is_wrapped:
        post(transport.wrap(kind(trust_env=trust_env)), provider)
    else:
        post(kind(transport=transport, trust_env=trust_env), provider)
    used, unused = (proxy, provider) if trust_env else (provider, proxy)
    assert (are_strict(used), unused.seen) == ([True], [])


def test_a_retry_that_is_sent_while_a_stream_is_read_avoids_the_proxy_too(provider, proxy):
    provider.script = lambda request: request.answer(WIRE if provider.seen[1:] else "{}")
    client = httpx2.Client(transport=Transport("openai-strict", retries=1), trust_env=False)
    assert "Oslo" in post(client, provider, stream=True).text
    assert (len(provider.seen), proxy.seen) == (2, [])


@KINDS
def test_a_clients_own_proxy_is_used_and_covered(provider, proxy, kind):
    post(Transport("openai-strict").wrap(kind(proxy=proxy.url, trust_env=False)), provider)
    assert (are_strict(proxy), provider.seen) == ([True], [])


def test_limits_and_keep_alive_stay(provider):
    transport = Transport("anthropic-strict")
    client = transport.wrap(anthropic.Anthropic(base_url=provider.url, api_key="none"))
    tools = [{"name": "weather", "input_schema": SCHEMA}]
    answer = client.with_options(timeout=9).messages.with_raw_response.create(
        model="m", max_tokens=9, messages=QUESTION, tools=tools
    )
    assert answer.parse().content[-1].input == ARGUMENTS
    connection = answer.http_response.extensions["network_stream"].get_extra_info("socket")
    assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)

    limits, timeout = httpx2.Limits(max_connections=1), httpx2.Timeout(60, pool=0.01)
    http = transport.wrap(httpx2.Client(limits=limits, timeout=timeout))
    with (
        http.stream("POST", f"{provider.url}/chat/completions", json={"stream": True}),
        pytest.raises(httpx2.PoolTimeout),
    ):
        post(http, provider)


def test_only_the_wrapped_model_changes_though_langchain_shares_http_clients(provider):
    settings = {"model": "m", "base_url": provider.url, "api_key": "none"}
    wrapped, plain = ChatOpenAI(**settings), ChatOpenAI(**settings)
    Transport("openai-strict").wrap(wrapped)
    wrapped.bind_tools(TOOLS).invoke("Hi")
    asyncio.run(wrapped.bind_tools(TOOLS).ainvoke("Hi"))
    del wrapped
    gc.collect()
    plain.bind_tools(TOOLS).invoke("Hi")
    assert are_strict(provider) == [True, True, False]


def test_wrapping_again_replaces_the_transport(provider):
    client = openai.OpenAI(base_url=provider.url, api_key="none")
    for target in ["openai", "openai-strict", "openai-strict"]:
        with pytest.raises(ValueError, match="leave out"):
            Transport(transport=httpx2.HTTPTransport()).wrap(client)
        Transport(target).wrap(client).chat.completions.create(**BODY)
    assert are_strict(provider) == [False, True, True]
    assert provider.seen[0][1]["User-Agent"].startswith("OpenAI/")
    client.close()
    assert client.is_closed()


def test_googles_client_is_covered_on_every_loop(provider):
    client = genai.Client(api_key="none", http_options={"base_url": provider.url})
    Transport("gemini-openapi").wrap(client)
    declaration = {"name": "weather", "parameters_json_schema": SCHEMA}
    config = {"tools": [{"function_declarations": [declaration]}]}
    for models in [client.models, *[client.aio.models] * 3]:
        answer = done(models.generate_content(model="m", contents="Hi", config=config))
        assert answer.function_calls[0].args == ARGUMENTS


def test_an_sdks_copy_keeps_its_credentials_and_its_type(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another")
    own = anthropic.Anthropic(base_url=provider.url, credentials=StaticToken("mine"))
    client = Transport("anthropic-strict").wrap(own).with_options(timeout=9)
    tools = [{"name": "weather", "input_schema": SCHEMA}]
    answer = client.messages.create(model="m", max_tokens=9, messages=QUESTION, tools=tools)
    headers = provider.seen[0][1]
    assert (headers["Authorization"], headers["x-api-key"]) == ("Bearer mine", None)
    assert (type(client), answer.content[-1].input) == (anthropic.Anthropic, ARGUMENTS)


def test_a_later_http_client_of_googles_is_covered(provider):
    client = genai.Client(api_key="none", http_options={"base_url": provider.url})
    Transport("gemini-openapi").wrap(client)
    client._api_client._httpx_client = httpx.Client()  # as pydantic-ai does after a run
    declared = {"name": "weather", "parameters_json_schema": SCHEMA}
    config = {"tools": [{"function_declarations": [declared]}]}
    answer = client.models.generate_content(model="m", contents="Is it dry?", config=config)
    assert answer.function_calls[0].args == ARGUMENTS


def test_langchain_cannot_make_an_unwrapped_model_of_a_wrapped_one():
    model = Transport("anthropic").wrap(ChatAnthropic(model="m", api_key="none"))
    with pytest.raises(TypeError, match="goes round"):
        model.configurable_fields()


def test_what_could_go_round_it_is_refused():
    with pytest.raises(TypeError, match="cannot be wrapped"):
        Transport().wrap(object())
    if genai._api_client.has_aiohttp:
        options = {"async_client_args": {"ssl": False}}
        with pytest.raises(TypeError, match="aiohttp"):
            Transport().wrap(genai.Client(api_key="none", http_options=options))


@pytest.mark.parametrize("library", [httpx2, httpx])
def test_one_transport_serves_loops_in_turn_and_at_once(provider, library):
    transport, statuses = Transport("openai-strict"), []

    def ask():
        for _ in range(3):
            statuses.append(post(library.AsyncClient(transport=transport), provider).status_code)

    threads = [threading.Thread(target=ask) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert statuses == [200] * 6


@pytest.mark.parametrize("has_own", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_closing_one_client_cuts_no_other_and_the_last_answer_hangs_up(provider, is_async, has_own):
    is_closed, has_hung_up = threading.Event(), threading.Event()

    def script(request):
        request.answer(WIRE, pause=is_closed.wait)
        if not request.rfile.read(1):
            has_hung_up.set()

    provider.script = script
    own = httpx2.AsyncHTTPTransport if is_async else httpx2.HTTPTransport
    transport = Transport("openai-strict", transport=own() if has_own else None)
    request = ("POST", f"{provider.url}/chat/completions")

    def read():
        client = httpx2.Client(transport=transport)
        with client.stream(*request, json={**BODY, "stream": True}) as response:
            httpx2.Client(transport=transport).close()
            is_closed.set()
            return response.read()

    async def read_async():
        client = httpx2.AsyncClient(transport=transport)
        async with client.stream(*request, json={**BODY, "stream": True}) as response:
            await httpx2.AsyncClient(transport=transport).aclose()
            is_closed.set()
            return await response.aread()

    assert b"[DONE]" in done(read_async() if is_async else read())
    assert has_hung_up.wait(30)
