"""Each official SDK runs a tool loop of two turns, with only its base URL changed."""

import json
import time

import anthropic
import openai
import pytest
from google import genai
from provider import ANSWER
from serving import ARGUMENTS, SCHEMA, WIRE, serving

NAME, RESULT = "sky watch", "4 C in Oslo"
MARKUP = """<tool_call>
<function=sky_watch>
<parameter=city>
Oslo
</parameter>
<parameter=units>
[{"key": "heat", "value": "C"}]
</parameter>
</function>
</tool_call>"""
QUESTION = {"role": "user", "content": "Is it dry?"}


def chat(url, streams):
    completions = openai.OpenAI(base_url=f"{url}/v1", api_key="none").chat.completions
    function = {"name": NAME, "parameters": SCHEMA, "strict": True}

    def ask(*messages):
        request = {"messages": messages, "tools": [{"type": "function", "function": function}]}
        if not streams:
            return completions.create(model="m", **request).choices[0].message
        with completions.stream(model="m", **request) as stream:
            return stream.get_final_completion().choices[0].message

    turn = ask(QUESTION)
    [call] = turn.tool_calls
    last = ask(QUESTION, turn, {"role": "tool", "tool_call_id": call.id, "content": RESULT})
    return call.function.name, json.loads(call.function.arguments), last.content


def responses(url, streams):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none").responses
    tools = [{"type": "function", "name": NAME, "parameters": SCHEMA}]

    def ask(*items):
        if not streams:
            return client.create(model="m", input=items, tools=tools)
        with client.stream(model="m", input=items, tools=tools) as stream:
            return stream.get_final_response()

    *_, call = turn = ask(QUESTION).output
    result = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
    return call.name, json.loads(call.arguments), ask(QUESTION, *turn, result).output_text


def messages(url, streams):
    client = anthropic.Anthropic(base_url=url, api_key="none").messages
    request = {"model": "m", "max_tokens": 9, "tools": [{"name": NAME, "input_schema": SCHEMA}]}

    def ask(*history):
        if not streams:
            return client.create(messages=history, **request).content
        with client.stream(messages=history, **request) as stream:
            return stream.get_final_message().content

    *_, call = turn = ask(QUESTION)
    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    last = ask(
        QUESTION, {"role": "assistant", "content": turn}, {"role": "user", "content": [result]}
    )
    return call.name, call.input, last[-1].text


def gemini(url, streams):
    tools = [{"function_declarations": [{"name": NAME, "parameters_json_schema": SCHEMA}]}]
    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": url}) as client:
        session = client.chats.create(model="m", config={"tools": tools})

        def ask(said):
            return (
                list(session.send_message_stream(said)) if streams else [session.send_message(said)]
            )

        [call] = [call for chunk in ask("Is it dry?") for call in chunk.function_calls or []]
        result = genai.types.Part.from_function_response(
            name=call.name, response={"output": RESULT}
        )
        return call.name, call.args, "".join(chunk.text or "" for chunk in ask(result))


LOOPS = [
    (chat, "openai-strict"),
    (responses, "openai-strict"),
    (messages, "anthropic-strict"),
    (gemini, "gemini-openapi"),
]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(("loop", "target"), LOOPS)
def test_two_turns(loop, target, streams):
    def model(request):
        if RESULT.encode() in request.body:
            request.answer(None, ANSWER)
        else:
            # The pause is long enough for a keep-alive, which the SDK must take too.
            request.answer(WIRE, name="sky_watch", pause=lambda: time.sleep(1.3))

    with serving(model, "-t", target, "--keep-alive", 1) as (gateway, seen):
        assert loop(gateway.url, streams) == (NAME, ARGUMENTS, ANSWER)
    first, second = (body.decode().replace("\\", "") for _, _, body, _ in seen)
    assert NAME not in first + second
    assert '"units":[{"key":"heat","value":"C"}]' in second


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("flag", "prose"), [("--text-calls", "I will look.\n\n"), ("--prompt-tools", "")]
)
@pytest.mark.parametrize(("loop", "target"), LOOPS)
def test_two_turns_with_a_call_written_as_text(loop, target, flag, prose, streams):
    def model(request):
        request.answer(None, ANSWER if RESULT.encode() in request.body else prose + MARKUP)

    with serving(model, "-t", target, flag) as (gateway, seen):
        assert loop(gateway.url, streams) == (NAME, ARGUMENTS, ANSWER)
    first, second = (json.loads(body) for _, _, body, _ in seen)
    is_prompted = flag == "--prompt-tools"
    assert ("tools" in first, "<tool_call>" in str(second)) == (not is_prompted, is_prompted)


def test_a_call_that_is_not_read_is_mentioned_once():
    request = {"messages": [QUESTION], "tools": [{"type": "function", "function": {"name": NAME}}]}
    with serving(lambda request: request.answer(None, MARKUP)) as (gateway, _):
        for _ in range(3):
            assert b"<function=" in gateway.request("/v1/chat/completions", request).read()
        lines = [gateway.next_line() for _ in range(4)]
    assert ["--text-calls" in line for line in lines] == [False, True, False, False]


@pytest.mark.parametrize(("loop", "target"), LOOPS)
def test_a_stream_that_breaks_off_raises(loop, target):
    errors = (openai.APIError, anthropic.APIError, genai.errors.APIError)
    with (
        serving(lambda request: request.stream([], ends=False), "-t", target) as (gateway, _),
        pytest.raises(errors, match="the upstream's answer broke off"),
    ):
        loop(gateway.url, True)
