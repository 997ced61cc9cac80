"""`check` and `compile` on a running server."""

import json
import re
import subprocess
import sys

import pytest
from support import TOOLWIRE, answering, eventually, is_running, listening, node_server, python


def toolwire(*args):
    return subprocess.run([TOOLWIRE, *map(str, args)], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("flags", [[], ["--new"]])
def test_every_page_is_checked_in_either_revision(stub, flags):
    outcome = toolwire("check", "-t", "openai", "--format", "json", *stub, *flags)
    errors = {row["tool"] for row in json.loads(outcome.stdout) if row["severity"] == "error"}
    assert errors == {"broken", *(f"do.{n}" for n in range(9))}
    assert outcome.returncode == 1


def test_a_real_server_gives_the_same_tools_on_stdio_and_http():
    local = toolwire("compile", "-t", "openai-strict", "--", *node_server("everything"))
    with listening(lambda _: node_server("everything", "streamableHttp")) as (url, _):
        remote = toolwire("compile", "-t", "openai-strict", "--url", f"{url}/mcp")
    assert "echo" in [tool["name"] for tool in json.loads(local.stdout)]
    assert local.stdout == remote.stdout


def test_a_server_that_never_answers_is_ended(stub):
    outcome = toolwire("check", "--timeout", 2, *stub, "--mute")
    assert outcome.returncode == 2
    assert "did not answer" in outcome.stderr
    pid = re.search(r"pid (\d+)", outcome.stderr)[1]
    eventually(lambda: not is_running(pid))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-server"], "no-such-server"),
        ([sys.executable, "-c", "raise SystemExit('set API_KEY')"], "set API_KEY"),
        ([sys.executable, "-uc", "print('Usage: serve'); input(); input()"], "Usage: serve"),
        (python("stub_server.py", "missing.json"), "FileNotFoundError"),
    ],
)
def test_a_server_that_fails_is_quoted(command, words):
    outcome = toolwire("check", "--timeout", 2, "--", *command)
    assert (outcome.returncode, outcome.stdout) == (2, "")
    assert words in outcome.stderr


def test_a_server_that_wants_a_login_gets_advice():
    with answering(401) as (url, _):
        assert "mcp-remote" in toolwire("check", "--url", url).stderr
