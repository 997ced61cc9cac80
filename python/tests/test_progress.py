"""Streams and partial values, a turn in steps, calls written as text, and histories."""

import asyncio
import json

import pytest
from provider import chat
from pydantic import BaseModel
from toolwire import Call, Output, Tool, Toolbox, mend_history


def weather(city: str, units: dict[str, str]) -> str:
    return "Rain. " * 100


def box(tools, **settings):
    return Toolbox(tools, "openai-strict", api="openai-chat", **settings)


def test_a_calls_arguments_can_be_followed_in_the_sources_terms():
    toolbox, values = box(weather), []
    stream = toolbox.stream()
    for event in chat('{"units": [{"key": "heat", "value": "Celsius"}], "city": "Oslo"}', None)[1]:
        for delta in stream.deltas(event):
            if delta.kind == "call":
                partial = toolbox.get(delta.text).partial()
            else:
                assert (delta.kind, delta.index) == ("arguments", 0)
                partial.push(delta.text)
                values.append(partial.value)
    whole = {"units": {"heat": "Celsius"}, "city": "Oslo"}
    assert values == [{"units": {}}, whole]
    assert partial.finish() == toolbox.decode(stream.finish().calls[0]).arguments == whole


def test_a_structured_output_can_be_followed():
    class Film(BaseModel):
        title: str

    partial = Output(Film, "anthropic").partial()
    assert partial.value is None
    partial.push('{"title": "Stal')
    assert partial.value == {"title": "Stal"}
    partial.push('ker"}')
    assert partial.finish() == Film(title="Stalker")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_person_answers_some_calls_and_each_has_an_outcome(is_async):
    ran = []
    tools = [Tool("ask", parameters="n int"), Tool("log", handler=ran.append), Tool("wipe")]
    toolbox = box(tools, permission=lambda call: call.name != "wipe")
    calls = [
        ("ask", '{"n": "1"}'),
        ("log", "{}"),
        ("ask", '{"n": 2}'),
        ("ask", "{}"),
        ("wipe", "{}"),
    ]
    turn = toolbox.turn([Call(*call, f"id{n}") for n, call in enumerate(calls)])

    def run():
        return asyncio.run(turn.run_async()) if is_async else turn.run()

    [first] = run()
    assert (first.call_id, first.arguments, run(), ran) == ("id0", {"n": 1}, [first], [])
    turn.answer(first, "Yes.")
    turn.reject(*run(), "No.")
    assert (run(), ran) == ([], [{}])
    assert [one.status for one in turn.outcomes] == [
        "success",
        "success",
        "rejected",
        "failure",
        "denied",
    ]
    assert turn.outcomes[0].decoded.repairs == [("quoted-scalar", "/n")]
    assert turn.reply()[0]["content"] == "Yes."
    with pytest.raises(ValueError, match="does not wait"):
        turn.answer(first, "Again.")


def test_a_long_result_is_cut_however_it_was_run():
    toolbox, call = (
        box(weather, max_text_bytes=200),
        Call("weather", '{"city": "", "units": []}', "1"),
    )
    [ran], [told] = toolbox.run([call]), toolbox.reply([(call, weather("", {}))])
    assert ran == told
    assert 100 < len(ran["content"]) < 400


def test_calls_written_as_text_are_read_only_if_asked():
    text = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo", "units": []}}</tool_call>'
    body, events = chat(None, text)
    assert box(weather).read(body).calls == []
    for received in [body, events]:
        response = box(weather, text_calls=True).read(received)
        assert (response.text, [call.name for call in response.calls]) == ("", ["weather"])


def test_a_history_is_mended_and_written_in_the_toolboxs_form():
    function = {"name": "weather", "arguments": '{"city": "Oslo", "units": {"heat": "C"}}'}
    history = [
        {
            "role": "assistant",
            "tool_calls": [{"id": "a:0", "type": "function", "function": function}],
        }
    ]
    mended = mend_history(history, "mistral", api="mistral")
    call, result = mended.messages
    assert len(result["tool_call_id"]) == len(call["tool_calls"][0]["id"]) == 9
    assert "replaced-id" in {change.code for change in mended.changes}

    call, _ = mend_history(
        history, "openai-strict", api="openai-chat", toolbox=box(weather)
    ).messages
    assert json.loads(call["tool_calls"][0]["function"]["arguments"])["units"] == [
        {"key": "heat", "value": "C"}
    ]
