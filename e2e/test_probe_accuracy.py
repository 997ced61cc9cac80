"""A probed file against stand-ins that refuse by another reading of the providers' rules."""

import json
import sys

import pytest
from probing import probe, refusing, take, toolwire
from serving import ROOT

SHARED = ROOT.parent / "shared"
SOURCES = [
    f"s{n}={file}" for n, file in enumerate(sorted((SHARED / "data/mcp-tools").glob("*.json")))
]

sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "tools"))
provider_rules = __import__("provider_rules")


def compiled(folder, text):
    (folder / "target.toml").write_text(text)
    tools = json.loads(toolwire("compile", *SOURCES, "-t", folder / "target.toml").stdout)
    assert len(tools) == 2018
    return [tool["function"] for tool in tools]


@pytest.mark.parametrize("rules", ["moonshot", "xai", "ollama"])
def test_the_probed_file_gets_the_real_tools_accepted(rules, tmp_path):
    def faults(function):
        return provider_rules.faults(rules, function["name"], function["parameters"])

    script = refusing(lambda sent: any(map(faults, sent)))
    done, seen = probe(script)
    refused = {one["name"]: faults(one) for one in compiled(tmp_path, done.stdout) if faults(one)}
    print(f"\n{rules}: {len(seen)} requests, {2018 - len(refused)} of 2018 tools accepted")
    assert len(refused) <= 0.01 * 2018, refused
    again, _ = probe(script, "-t", tmp_path / "target.toml")
    assert (again.returncode, again.stdout) == (0, "")


def test_where_all_is_taken_no_real_tool_is_lowered(tmp_path):
    done, seen = probe(take)
    print(
        f"\n{len(seen)} requests, the largest of {max(len(body) for _, _, body, _ in seen)} bytes"
    )
    assert compiled(tmp_path, done.stdout) == compiled(tmp_path, "version = 1")
