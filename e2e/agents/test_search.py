"""The real opencode, with more tools than its provider takes. No model takes part. See `run`."""

import json
import subprocess
from functools import partial

import pytest
from agents import AGENTS, list_server, opencode, run
from model import call, offered
from provider import ANSWER
from serving import ROOT, serving

LISTS = ROOT.parent / "shared/data/mcp-tools"
SERVERS = ["notion", "github", "postman", "antv-chart"]
ARGUMENTS = {"owner": "o", "repo": "r", "branch": "b"}
COUNT = """
const text = require("fs").readFileSync(0, "utf8");
console.log(require("js-tiktoken").getEncoding("o200k_base").encode(text).length);
"""


def tokens(value):
    command = [AGENTS / "env/bin/node", "-e", COUNT]
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()
    return int(subprocess.check_output(command, input=text, cwd=AGENTS))


@pytest.mark.parametrize("permission", ["allow", "ask"])
def test_a_hidden_tool_is_found_and_runs_only_if_it_is_allowed(permission, tmp_path):
    calls, lists = tmp_path / "calls.jsonl", []

    def model(request):
        body = json.loads(request.body)
        if len(body.get("tools", [])) > 128:
            return request.send(b'{"error": {"message": "array too long"}}', 400)
        lists.extend([body["tools"]] if body.get("tools") else [])
        shown = {tool[0]: tool for tool in offered(body)}
        if not shown or len(lists) > 2:
            return request.answer(None, ANSWER)
        if len(lists) == 1:
            return call(request, shown["search_tools"], {"query": "make a new branch"}, 1)
        return call(request, shown["github_create_branch"], ARGUMENTS, 2)

    def prepare(file):
        rules = {"permission": {"github_create_branch": permission}}
        file.write_text(json.dumps(json.loads(file.read_text()) | rules))

    servers = {name: list_server(LISTS / f"{name}.json", calls) for name in SERVERS}
    with serving(model, "--provider", "api.openai.com") as (gateway, _):
        done = run(partial(opencode, "own", "m"), gateway.url, servers, tmp_path, prepare)
    log, most = "".join(gateway.lines.queue), max(map(tokens, lists))
    print(log, done.stdout, done.stderr, f"at most {most} tokens of tools")
    assert "369 hidden, 1 search; call github_create_branch: valid" in log
    assert most < 20_000
    ran = [json.loads(line) for line in calls.read_text().splitlines()] if calls.exists() else []
    assert ran == ([["create_branch", ARGUMENTS]] if permission == "allow" else [])
