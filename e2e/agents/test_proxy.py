"""Real agents offer 369 real tools to a stand-in provider, directly and through the proxy.

Each run prints its row of the table in docs/figures.md. No model takes part. See `run`.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import partial
from itertools import compress
from unicodedata import normalize

import pytest
from agents import AGENTS, claude, codex, gemini, list_server, opencode, qwen, run
from model import call, offered, shown_as
from provider import ANSWER
from serving import ROOT, TOOLWIRE, upstream

LISTS = ROOT.parent / "shared/data/mcp-tools"
SERVERS = ["notion", "github", "postman", "antv-chart"]
CONSTRAINTS = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "default",
]
MEASURES = ["refused", "properties", "constraints", "descriptions"]

REPOSITORY = {"owner": "o", "repo": "r"}
RUN = {"method": "run_workflow", **REPOSITORY, "inputs": {"env": "prod"}}
# Each tool, what the model sends, and what the server should get. All but the first are slips.
CALLS = [
    ("actions_run_trigger", RUN, RUN),
    ("list_branches", {**REPOSITORY, "page": "2"}, {**REPOSITORY, "page": 2}),
    ("list_issues", {**REPOSITORY, "labels": '["bug"]'}, {**REPOSITORY, "labels": ["bug"]}),
    ("list_tags", {**REPOSITORY, "page": None}, REPOSITORY),
]


@dataclass
class Outcome:
    # For each measure, the tools that suffer from it.
    harmed: dict
    # For each of the calls, whether it reached the server as it should.
    arrived: list
    # What the request's tools cost.
    tokens: int


def contents(schema):
    """The property names, the constraints and the descriptions in a schema, at any depth."""
    names, constraints, descriptions = set(), set(), set()
    definitions, waiting = dict(schema.get("$defs", {})), [schema]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            properties = node.get("properties", {})
            names |= properties.keys()
            constraints |= {key for key in CONSTRAINTS if node.get(key) is not None}
            # Claude Code writes an ellipsis as three dots, which loses nothing.
            descriptions.add(" ".join(normalize("NFKC", node.get("description", "")).split()))
            waiting += [*properties.values(), node.get("items"), node.get("additionalProperties")]
            waiting += [one for key in ["anyOf", "oneOf", "allOf"] for one in node.get(key, [])]
            waiting.append(definitions.pop(str(node.get("$ref")).removeprefix("#/$defs/"), None))
    return names, constraints, descriptions


def listed_by(command, client):
    """The tools that a server lists for a client of this name."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": client}}
    steps = [("initialize", hello), ("tools/list", {})]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": one, "method": one, "params": params}) + "\n"
        for one, params in steps
    ]
    done = subprocess.run(command, input="".join(lines), capture_output=True, text=True, check=True)
    answers = {answer["id"]: answer for answer in map(json.loads, done.stdout.splitlines())}
    return answers["tools/list"]["result"]["tools"]


def tokens_of(value):
    """As compact JSON, by OpenAI's o200k_base."""
    script = """console.log(require("js-tiktoken").getEncoding("o200k_base")
        .encode(fs.readFileSync(0, "utf8")).length)"""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    command = [AGENTS / "env/bin/node", "-e", script]
    return int(subprocess.check_output(command, input=text.encode(), cwd=AGENTS))


def measure(agent, client, target, proxy, home):
    """Runs an agent with `proxy` before each server's command, and sees what it deleted from the lists."""
    home.mkdir()
    requests, calls = [], home / "calls.jsonl"

    def model(request):
        tools = list(offered(body := json.loads(request.body)))
        # A request for a title or the like has no tools.
        requests.extend([body] if tools else [])
        if not tools or len(requests) > len(CALLS):
            return request.answer(None, ANSWER)
        name, arguments, _ = CALLS[len(requests) - 1]
        call(request, shown_as("github", name, tools), arguments, len(requests))

    servers = {name: [*proxy, *list_server(LISTS / f"{name}.json", calls)] for name in SERVERS}
    with upstream(model) as provider:
        done = run(agent, provider.url, servers, home)
    assert done.returncode == 0, done.stderr
    (home / "request.json").write_text(json.dumps(requests[0]))
    check = [TOOLWIRE, "check", home / "request.json", "-t", target, "--format", "json"]
    findings = json.loads(subprocess.run(check, capture_output=True).stdout)
    refused = {finding["tool"] for finding in findings if finding["severity"] == "error"}

    harmed, tools = {key: set() for key in MEASURES}, list(offered(requests[0]))
    for server, command in servers.items():
        listed = listed_by(command, client.format(server=server))
        assert len(listed) == len(json.loads((LISTS / f"{server}.json").read_bytes())["tools"])
        for tool in listed:
            if not (shown := shown_as(server, tool["name"], tools)):
                # Some clients keep a tool that is meant for an app from the model.
                assert tool["_meta"]["ui"]["visibility"] == ["app"]
                continue
            name, namespace, description, schema = shown
            given, shown = contents(tool["inputSchema"]), contents(schema)
            outline = re.sub(r"\n +", "\n", description)
            words = " ".join([*normalize("NFKC", description).split(), *shown[2]])
            harms = [
                {name, f"{namespace}__{name}"} & refused,
                [one for one in given[0] - shown[0] if f"\n{one}" not in outline],
                given[1] - shown[1],
                any(text not in words for text in given[2]),
            ]
            for key in compress(MEASURES, harms):
                harmed[key].add(tool["name"])
    received = [json.loads(line) for line in calls.read_text().splitlines()]
    arrived = [[name, meant] in received for name, _, meant in CALLS]
    return Outcome(harmed, arrived, tokens_of(requests[0]["tools"]))


CODEX, GEMINI, QWEN = "codex-mcp-client", "gemini-cli-mcp-client", "qwen-cli-mcp-client-{server}"
RUNS = {
    "Claude Code": (claude, "claude-code", "anthropic"),
    "Codex, Responses": (codex, CODEX, "openai"),
    "Gemini CLI": (gemini, GEMINI, "gemini"),
    "Qwen Code, chat": (partial(qwen, "openai"), QWEN, "openai"),
    "Qwen Code, Anthropic": (partial(qwen, "anthropic"), QWEN, "anthropic"),
    "opencode, Responses": (partial(opencode, "openai", "gpt-5"), "opencode", "openai"),
    "opencode, chat": (partial(opencode, "own", "m"), "opencode", "openai"),
    "opencode, Anthropic": (
        partial(opencode, "anthropic", "claude-m"),
        "opencode",
        "anthropic",
    ),
    "opencode, Gemini": (partial(opencode, "google", "gemini-m"), "opencode", "gemini-openapi"),
}


@pytest.mark.skipif(not LISTS.exists(), reason="the lists are in ../shared")
@pytest.mark.parametrize("label", RUNS)
def test_no_tool_is_refused_and_none_is_worse_off(label, tmp_path):
    agent, client, target = RUNS[label]
    direct = measure(agent, client, target, [], tmp_path / "direct")
    proxied = measure(agent, client, target, [TOOLWIRE, "mcp", "--"], tmp_path / "proxied")
    cells = [f"{len(direct.harmed[key])} → {len(proxied.harmed[key])}" for key in MEASURES]
    cells.append(f"{sum(direct.arrived[1:])} → {sum(proxied.arrived[1:])}")
    cells.append(f"{proxied.tokens / direct.tokens - 1:+.0%}")
    row = f"| {label} | {' | '.join(cells)} |"
    print(row)

    assert {key: proxied.harmed[key] - direct.harmed[key] for key in MEASURES} == {
        key: set() for key in MEASURES
    }
    assert proxied.harmed["refused"] == set()
    assert proxied.arrived[0]
    assert agent is not codex or proxied.tokens <= 1.15 * direct.tokens
    assert all(
        after or not before for before, after in zip(direct.arrived, proxied.arrived, strict=True)
    )
    assert row in (ROOT / "docs/figures.md").read_text()
