"""The example's tool loop, the `llama-cpp` target and the gateway against a real server. See `run`."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from serving import gateway

HOME = Path(os.environ["LLAMA_HOME"])


def earlier_round(api, city):
    """The model is too small to call a tool without an example."""
    question = {"role": "user", "content": f"What is the weather in {city}?"}
    call = {"name": "weather", "arguments": json.dumps({"city": city})}
    result = f"Sun in {city}."
    if api == "anthropic":
        use = {"type": "tool_use", "id": city, "name": "weather", "input": {"city": city}}
        answer = {"type": "tool_result", "tool_use_id": city, "content": result}
        middle = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]}]
    elif api == "openai-responses":
        output = {"type": "function_call_output", "call_id": city, "output": result}
        middle = [{"type": "function_call", "call_id": city, **call}, output]
    else:
        calls = [{"id": city, "type": "function", "function": call}]
        answer = {"role": "tool", "tool_call_id": city, "content": result}
        middle = [{"role": "assistant", "tool_calls": calls}, answer]
    kind = {"type": "message"} if api == "openai-responses" else {}
    return [question, *middle, {**kind, "role": "assistant", "content": result}]


@pytest.mark.parametrize("stream", [[], ["stream"]])
@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_the_tool_loop_gets_a_call_and_its_result_across(url, api, stream, tmp_path):
    history = tmp_path / "history.json"
    history.write_text(json.dumps(earlier_round(api, "Rome") + earlier_round(api, "Lima")))
    command = ["target/debug/examples/tool_loop", url, api, "model.gguf", *stream]
    environment = {**os.environ, "HISTORY": str(history), "API_KEY": "none"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    first, *_, last = done.stdout.splitlines()
    assert 'name: "weather"' in first and "Paris" in first
    assert "Rain" in last


def refusal(url, tool):
    # Under one name, every request has the same prompt, which the server has cached.
    tool = {**tool, "function": {**tool["function"], "name": "subject"}}
    messages = [{"role": "user", "content": "Go."}]
    body = {"messages": messages, "tools": [tool], "tool_choice": "required", "max_tokens": 1}
    with (HOME / "server.log").open(errors="replace") as log:
        log.seek(0, os.SEEK_END)
        try:
            urllib.request.urlopen(f"{url}/v1/chat/completions", json.dumps(body).encode())
        except urllib.error.HTTPError as error:
            return error.read().decode()
        # A grammar that does not parse is only logged.
        return [line[:200] for line in log if "error parsing grammar" in line]


def compiled(*source):
    command = ["target/debug/toolwire", "compile", *source, "-t", "llama-cpp"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("pattern", ["[0-9]", r"^[a\-b]+$"])
def test_a_schema_that_breaks_the_grammar_works_once_compiled(url, pattern):
    schema = {"type": "object", "properties": {"tag": {"type": "string", "pattern": pattern}}}
    tool = {"type": "function", "function": {"name": "tag", "parameters": schema}}
    assert refusal(url, tool)
    assert not refusal(url, compiled("-e", json.dumps(tool))[0])


def test_a_probe_finds_no_difference_from_the_target(url):
    options = ["--upstream", url, "--model", "model.gguf", "-t", "llama-cpp"]
    done = subprocess.run(["target/debug/toolwire", "probe", *options], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b""), done.stderr


def test_the_server_builds_a_grammar_for_every_tool(url):
    files = Path(os.environ["TOOL_LISTS"]).glob("*.json")
    lists = [file for file in sorted(files) if "tools" in json.loads(file.read_bytes())]
    tools = [(file.stem, tool) for file in lists for tool in compiled(file)]
    refusals = {(file, tool["function"]["name"]): refusal(url, tool) for file, tool in tools}
    print(f"\n{len(tools)} tools were sent")
    assert tools
    assert {name: text for name, text in refusals.items() if text} == {}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_the_gateway_restores_a_real_call(url, api, stream):
    """The tool's name is illegal, and its pattern would break the server's grammar."""
    name, city = "weather now", {"type": "string", "pattern": "[A-Z]"}
    schema = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    function = {"name": name, "parameters": schema}
    path, key, tool = {
        "openai-chat": ("chat/completions", "messages", {"type": "function", "function": function}),
        "openai-responses": ("responses", "input", {"type": "function", **function}),
        "anthropic": ("messages", "messages", {"name": name, "input_schema": schema}),
    }[api]
    earlier = json.dumps(earlier_round(api, "Rome") + earlier_round(api, "Lima"))
    history = json.loads(earlier.replace('"weather"', f'"{name}"'))
    history.append({"role": "user", "content": "What is the weather in Paris?"})
    asked = {
        "model": "model.gguf",
        key: history,
        "tools": [tool],
        "stream": stream,
        "max_tokens": 80,
    }
    with gateway(url, "-t", "llama-cpp") as served:
        answer = served.request(f"/v1/{path}", asked).read()
        assert f"history: 2 renamed-tool; call {name}: valid" in served.next_line()
    command = ["target/debug/toolwire", "calls", "--api", api]
    call = json.loads(subprocess.run(command, input=answer, capture_output=True, check=True).stdout)
    assert call["name"] == name
    assert "Paris" in str(call["arguments"])
