"""`toolwire serve -- CLIENT`, with small programs for clients."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from serving import PATIENCE, SCHEMA, TOOLWIRE, WIRE, upstream

DUMMY = "toolwire-has-no-key"
SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
TOOL = {"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "?"}], "tools": [TOOL]})
POST = f"""
import os, urllib.error, urllib.request
def post(variable="OPENAI_BASE_URL", path="/chat/completions"):
    try:
        return urllib.request.urlopen(os.environ[variable] + path, {BODY!r}.encode()).read()
    except urllib.error.HTTPError as error:
        return error.code
"""


@pytest.fixture
def server():
    with upstream(lambda request: request.send(b"{}")) as server:
        yield server


def python(code):
    return [sys.executable, "-c", POST + code]


def launch(url, client, *options, **variables):
    command = [TOOLWIRE, "serve", "--upstream", url, *options, "--", *client]
    return subprocess.run(
        command, env=variables, input="typed", capture_output=True, text=True, timeout=PATIENCE
    )


def shown(url, folder, name, *options, **variables):
    """The arguments and the environment that a program of this name is given."""
    program = folder / name
    program.write_text(f"#!{sys.executable}\n{SHOW}")
    program.chmod(0o755)
    return json.loads(launch(url, [program, "own"], *options, **variables).stdout)


def test_the_client_has_the_terminal_and_one_line_follows(tmp_path):
    answers = [WIRE, '{"city": "Os', None]

    def model(request):
        arguments = answers.pop(0)
        request.answer(arguments) if arguments else request.send(b"{}", 429)

    log = tmp_path / "log.jsonl"
    client = python("post(), post(), post(); print(input()); os.write(2, b'own\\n'); exit(7)")
    with upstream(model) as server:
        done = launch(server.url, client, "-t", "openai-strict", "--log", log)
    assert (done.returncode, done.stdout) == (7, "typed\n")
    assert done.stderr.splitlines() == [
        "own",
        (
            "toolwire: 3 requests, 2 calls (1 repaired, 1 withheld), "
            "1 error (last: status 429 for /v1/chat/completions)"
        ),
    ]
    assert [json.loads(line)["status"] for line in log.read_text().splitlines()] == [200, 200, 429]


def test_the_summary_has_an_error_inside_an_answer_and_each_hint_once():
    answers = [(b"{}", 404), (b"{}", 404), (b'{"error": {"message": "Busy."}}', 200)]
    with upstream(lambda request: request.send(*answers.pop(0))) as server:
        done = launch(server.url, python("post(), post(), post()"), "-t", "openai-strict")
    summary, hint = done.stderr.splitlines()
    assert summary.endswith("3 errors (last: the provider's error for /v1/chat/completions)")
    assert hint.endswith("--upstream-api")


@pytest.mark.parametrize(
    ("given", "chat", "messages"),
    [
        ("", "/v1/chat/completions", "/v1/messages"),
        ("/v1", "/v1/chat/completions", "/v1/messages"),
        ("/api/v1/?a=b", "/api/v1/chat/completions?a=b", "/api/v1/messages?a=b"),
        ("/paas/v4", "/paas/v4/chat/completions", "/paas/v1/messages"),
        ("/v1beta/openai", "/v1beta/openai/chat/completions", "/v1beta/openai/v1/messages"),
        ("/vertex", "/vertex/v1/chat/completions", "/vertex/v1/messages"),
    ],
)
def test_the_upstream_may_have_a_version(server, given, chat, messages):
    launch(server.url + given, python("post(), post('ANTHROPIC_BASE_URL', '/v1/messages')"))
    assert [path for path, *_ in server.seen] == [chat, messages]


@pytest.mark.parametrize(
    ("name", "given", "taken"),
    [
        (
            "claude",
            "ANTHROPIC_AUTH_TOKEN",
            ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK"],
        ),
        ("codex", "TOOLWIRE_KEY", ["OPENAI_API_KEY", "CODEX_API_KEY"]),
        ("gemini", "GEMINI_API_KEY", ["GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"]),
        ("opencode.exe", "TOOLWIRE_KEY", ["OPENAI_API_KEY", "OPENCODE_AUTH_CONTENT"]),
        ("other", "OPENAI_API_KEY", ["ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"]),
    ],
)
def test_a_client_gets_the_named_key_or_a_dummy(server, tmp_path, name, given, taken):
    planted = dict.fromkeys([given, *taken], "planted") | {"MINE": "secret"}
    for options, key in ([], DUMMY), (["--key-env", "MINE"], "secret"):
        arguments, variables = shown(server.url, tmp_path, name, *options, **planted)
        assert variables[given] == key
        assert "planted" not in variables.values()
        assert "own" in arguments and key not in str(arguments)
        assert "http://127.0.0.1:" in str([arguments, variables])
        assert "{url" not in str([arguments, variables])


@pytest.mark.parametrize(
    ("given", "expected"),
    [({}, "127.0.0.1"), ({"no_proxy": "a,b"}, "a,b,127.0.0.1"), ({"NO_PROXY": "*"}, "*")],
)
def test_the_gateway_is_exempt_from_proxies(server, tmp_path, given, expected):
    _, variables = shown(server.url, tmp_path, "other", **given)
    assert variables["NO_PROXY"] == variables["no_proxy"] == expected


def test_the_port_is_a_free_one_unless_it_is_given(server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    _, variables = shown(server.url, tmp_path, "other", "--listen", address)
    assert variables["ANTHROPIC_BASE_URL"] == f"http://{address}"
    _, variables = shown(server.url, tmp_path, "other")
    assert not variables["ANTHROPIC_BASE_URL"].endswith(":8642")


@pytest.mark.parametrize(
    ("client", "options", "message"),
    [
        (python("print(1)"), ["--key-env", "sk-slip"], "error[usage]: the variable that --key-env"),
        (python("print(1)"), ["--key-env", "EMPTY"], "is unset or empty"),
        ([], ["--key-env", "EMPTY"], "<CLIENT>"),
        (["./no-such-client"], [], "error[io]: cannot run ./no-such-client"),
    ],
)
def test_a_client_that_cannot_start_is_an_error(server, client, options, message):
    done = launch(server.url, client, *options, EMPTY="")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "sk-slip" not in done.stderr


@contextmanager
def waiting(url, code):
    """The launcher and its client in a group of their own, as a shell starts them."""
    command = [TOOLWIRE, "serve", "--upstream", url, "--", *python(code)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env={}, start_new_session=True, **pipes) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT])
def test_the_terminals_signals_are_left_to_the_client(server, number):
    code = f"""
import signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [{number}])
print(flush=True)
signal.sigwait([{number}])
time.sleep(0.3)
print(post(), signal.sigpending())
"""
    with waiting(server.url, code) as process:
        os.killpg(process.pid, number)
        assert process.communicate(timeout=PATIENCE)[0] == "b'{}' set()\n"
    assert process.returncode == 0


def test_sigterm_is_passed_on(server):
    with waiting(server.url, "import time; print(flush=True); time.sleep(60)") as process:
        process.terminate()
        said = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert said == "toolwire: no request reached the gateway\n"


def test_the_user_s_own_settings_for_opencode_stay_in_their_order(server, tmp_path):
    (tmp_path / "opencode").write_text(f"#!{sys.executable}\n{SHOW}")
    (tmp_path / "opencode").chmod(0o755)
    rules = {"shop_*": "allow", "bash": "deny", "*": "ask"}
    own = json.dumps(
        {"permission": rules, "provider": {"openai": {"options": {"baseURL": "elsewhere"}}}}
    )
    done = launch(server.url, [tmp_path / "opencode"], OPENCODE_CONFIG_CONTENT=own)
    settings = json.loads(json.loads(done.stdout)[1]["OPENCODE_CONFIG_CONTENT"])
    assert list(settings["permission"].items()) == list(rules.items())
    assert settings["provider"]["openai"]["options"]["baseURL"].startswith("http://127.0.0.1")
    done = launch(server.url, [tmp_path / "opencode"], OPENCODE_CONFIG_CONTENT="{ // mine\n}")
    assert (done.returncode, done.stdout) == (2, "")
