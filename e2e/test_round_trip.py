"""The real MCP tools make the round trip on the targets that the conformance script lacks."""

import json
import subprocess
import sys

import pytest
from serving import ROOT, TOOLWIRE

SHARED = ROOT.parent / "shared"
LISTS = sorted((SHARED / "data/mcp-tools").glob("*.json"))

sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "tools"))
provider_rules, round_trip, samples = map(__import__, ["provider_rules", "round_trip", "samples"])


def toolwire(*arguments, rows=()):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    done = subprocess.run([TOOLWIRE, *arguments], input=lines.encode(), capture_output=True)
    assert done.returncode == 0, (done.stderr, done.stdout[-500:])
    return done.stdout


TARGETS = [line.split()[0] for line in toolwire("targets").decode().splitlines()]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """For each request's worth of tools, sampled calls with the schemas of their tools."""
    folder, found = tmp_path_factory.mktemp("tools"), {}
    for file in LISTS:
        tools = json.loads(file.read_bytes())["tools"]
        for start in range(0, len(tools), 100):
            source, some = folder / f"{file.stem}-{start}.json", tools[start : start + 100]
            source.write_text(json.dumps(some))
            found[source] = [
                ({"name": tool["name"], "arguments": value}, tool["inputSchema"])
                for tool in some
                for value in samples.samples(tool["inputSchema"], f"{file.stem} {tool['name']}")
            ]
    return found


def canonical(call, schema):
    """Under `default: null`, null and absence are the same by design."""
    members = round_trip.members(schema)
    nulls = {name for name, member in members if member.get("default", 0) is None}
    return [call["name"], round_trip.without_default_nulls(call["arguments"], nulls)]


@pytest.mark.parametrize("target", [name for name in TARGETS if name not in provider_rules.TARGETS])
def test_every_sampled_call_comes_back_as_it_was(target, calls):
    tools = carried = 0
    for file, sent in calls.items():
        listed = json.loads(toolwire("compile", file, "-t", target, "--api", "mcp"))["tools"]
        schemas = {tool["name"]: tool["inputSchema"] for tool in listed}
        tools += len(listed)
        encoded = toolwire("encode", file, "-t", target, rows=(call for call, _ in sent))
        wire = [json.loads(line) for line in encoded.splitlines()]
        decoded = toolwire("decode", file, "-t", target, rows=wire).splitlines()
        for (call, schema), written, line in zip(sent, wire, decoded, strict=True):
            back = json.loads(line)
            assert samples.is_valid(schemas[written["name"]], written["arguments"]) is not False
            assert round_trip.same(canonical(back, schema), canonical(call, schema)), call
            assert back["repairs"] == []
            carried += 1
    print(f"\n{target}: {tools} tools, {carried} calls")
    assert tools == 2018 < carried
