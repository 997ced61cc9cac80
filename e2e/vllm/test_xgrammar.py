"""The `vllm` targets against xgrammar, which builds vLLM's grammars. See `run`."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import xgrammar

FILES = sorted(Path(os.environ["TOOL_LISTS"]).glob("*.json"))
LISTS = [file for file in FILES if "tools" in json.loads(file.read_bytes())]
# One token for each byte, so that no model is needed.
BYTES = xgrammar.TokenizerInfo([bytes([byte]) for byte in range(256)], stop_token_ids=[0])


def grammar(schema):
    return xgrammar.GrammarCompiler(BYTES, max_threads=1).compile_json_schema(json.dumps(schema))


def failure(schema):
    try:
        grammar(schema)
    except RuntimeError as error:
        return str(error)[:200]


def compiled(source, target):
    command = [os.environ["TOOLWIRE"], "compile", *source, "-t", target, "--api", "mcp"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["tools"]


@pytest.mark.parametrize("target", ["vllm", "vllm-strict"])
def test_a_grammar_is_built_for_every_tool(target):
    tools = [(file.stem, tool) for file in LISTS for tool in compiled([file], target)]
    failures = {(file, tool["name"]): failure(tool["inputSchema"]) for file, tool in tools}
    print(f"\n{target}: {len(tools)} tools")
    assert tools
    assert {name: text for name, text in failures.items() if text} == {}


def test_a_schema_that_breaks_the_grammar_works_once_compiled():
    tag = {"type": "string", "pattern": r"^(a)\1$"}
    tool = {"name": "tag", "inputSchema": {"type": "object", "properties": {"tag": tag}}}
    assert failure(tool["inputSchema"])
    assert not failure(compiled(["-e", json.dumps(tool)], "vllm")[0]["inputSchema"])


@pytest.mark.parametrize(
    ("member", "value"),
    [
        ({"type": "string", "minLength": 1}, 'two\n"lines"'),
        ({"type": "string", "maxLength": 80}, 'two\n"lines"'),
        ({"type": "object", "properties": {}}, {"any": "key"}),
    ],
)
def test_a_value_that_the_grammar_would_bar_can_be_written_once_compiled(member, value):
    def admits(schema):
        return xgrammar.GrammarMatcher(grammar(schema)).accept_string(json.dumps({"v": value}))

    tool = {"name": "put", "inputSchema": {"type": "object", "properties": {"v": member}}}
    assert not admits(tool["inputSchema"])
    assert admits(compiled(["-e", json.dumps(tool)], "vllm")[0]["inputSchema"])
