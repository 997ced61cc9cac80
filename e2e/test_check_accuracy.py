"""`check` against another reading of the providers' rules, and against recorded traffic."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
TOOLWIRE = os.environ.get("TOOLWIRE", ROOT / "target/release/toolwire")
HARDEST = ["openai-strict", "anthropic-strict", "gemini-openapi"]
LISTS = sorted((SHARED / "data/mcp-tools").glob("*.json"))

sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "tools"))
provider_rules = __import__("provider_rules")


def findings(source, target, *severities):
    """By tool."""
    command = [TOOLWIRE, "check", "-", "-t", target, "--format", "json"]
    found = defaultdict(list)
    for finding in json.loads(subprocess.run(command, input=source, capture_output=True).stdout):
        if finding["severity"] in severities:
            found[finding["tool"]].append(finding["message"])
    return found


@pytest.mark.parametrize("target", HARDEST)
def test_nearly_every_tool_that_the_other_reading_faults_is_found(target):
    faulted, missed = 0, []
    for file in LISTS:
        found = findings(file.read_bytes(), target, "error", "warning")
        for tool in json.loads(file.read_bytes())["tools"]:
            if faults := provider_rules.faults(target, tool["name"], tool["inputSchema"]):
                faulted += 1
                missed += [] if tool["name"] in found else [(tool["name"], faults)]
    print(f"\n{target}: {faulted - len(missed)} of {faulted} found")
    assert len(missed) <= 0.02 * faulted > 0, missed


def target_of(recording):
    strict = "-strict" if recording["strict"] else ""
    match recording["provider"], recording["api"], recording["field"]:
        case "openai", _, _:
            return f"openai{strict}"
        case "anthropic", _, _:
            return "anthropic-strict" if recording["kind"] == "output" else f"anthropic{strict}"
        case _, "gemini", "parameters" | "responseSchema":
            return "gemini-openapi"
        case _, "gemini", _:
            return "gemini"


@pytest.mark.parametrize("target", [*HARDEST, "openai", "anthropic", "gemini"])
def test_hardly_any_schema_that_a_provider_accepted_gets_an_error(target):
    lines = (SHARED / "data/traffic/accepted-schemas.jsonl").read_bytes().splitlines()
    accepted = [row["schema"] for row in map(json.loads, lines) if target_of(row) == target]
    tools = [{"name": f"t{n}", "inputSchema": schema} for n, schema in enumerate(accepted)]
    errors = findings(json.dumps(tools).encode(), target, "error")
    print(f"\n{target}: {len(errors)} of {len(accepted)} get an error")
    assert len(errors) <= 0.02 * len(accepted) > 0, errors


@pytest.mark.parametrize("target", provider_rules.TARGETS)
def test_compiled_tools_never_get_an_error(target):
    sources = [f"s{n}={file}" for n, file in enumerate(LISTS)]
    compiled = subprocess.run([TOOLWIRE, "compile", *sources, "-t", target], capture_output=True)
    assert len(compiled.stdout) > 1_000_000
    assert findings(compiled.stdout, target, "error") == {}
