import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL = "".join((ROOT / "docs" / page).read_text() for page in ["python.md", "frameworks.md"])
BLOCKS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
EXAMPLES = [block for block in BLOCKS if "from forecast" not in block]  # see test_snippets.py
COMMAND = Path(sys.executable).with_name("toolwire")


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(requests, example):
    if "copilot_tools" in example:
        pytest.importorskip("copilot", reason="it needs Python 3.11")
    subprocess.run([sys.executable, "-c", example], cwd=ROOT, check=True)


def test_the_table_of_interfaces_has_only_names_that_exist():
    def text(*patterns):
        return "".join(file.read_text() for one in patterns for file in ROOT.glob(one))

    commands = [[], ["serve"], ["check"], ["schema"]]
    sources = [
        text("crates/toolwire/src/**/*.rs"),
        text("python/toolwire/*.py"),
        text("js/src/*.ts"),
        "".join(subprocess.check_output([COMMAND, *one, "--help"], text=True) for one in commands),
    ]
    known = [set(re.findall(r"[\w-]+", source)) for source in sources]
    for row in text("docs/interfaces.md").splitlines()[4:]:
        cells = row.split("|")[2:6]
        for cell, names in zip(cells, known, strict=True):
            assert set(re.findall(r"[\w-]+", cells[0] if "the same" in cell else cell)) <= names, (
                row
            )


def test_the_command_comes_with_its_statuses():
    checked = subprocess.run([COMMAND, "check", ROOT / "examples/server.json"], capture_output=True)
    assert (checked.returncode, checked.stdout[:6]) == (1, b"error[")


def test_the_command_starts_the_proxy():
    server = [sys.executable, ROOT / "e2e/mcp/stub_server.py", ROOT / "examples/tools.json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "mcp", "--", *server], **pipes) as proxy:
        print('{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', file=proxy.stdin, flush=True)
        assert json.loads(proxy.stdout.readline())["result"]["tools"][0]["name"] == "issues_update"


def test_pydantic_is_needed_only_for_types():
    program = """
import sys
sys.modules["pydantic"] = None
from toolwire import Tool, Toolbox
Toolbox([Tool("a", parameters="b int")], "openai")
Toolbox([lambda: None], "openai")
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "line 6" in ended.stderr
    assert "toolwire[pydantic]" in ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_it_leaves_room_under_a_cap_on_addresses():
    program = """
import toolwire
toolwire.Compiled("a int", "openai")
print(open("/proc/self/status").read().split("VmSize:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 500_000
