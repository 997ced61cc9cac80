"""Real agents call an MCP tool through the gateway. No model takes part. See `run`."""

import json
import os
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from provider import ANSWER
from serving import ARGUMENTS, SCHEMA, WIRE, serving

AGENTS = Path(os.environ["AGENTS_HOME"])
BIN = AGENTS / "node_modules/.bin"
QUIET = {
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "METADATA_SERVER_DETECTION": "none",
    "NO_GCE_CHECK": "true",
}


def codex(url, server):
    settings = f"""
        model = "stand-in"
        model_provider = "gateway"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, apps = false }}
        [model_providers.gateway]
        name = "toolwire"
        base_url = "{url}/v1"
        env_key = "OPENAI_API_KEY"
        [mcp_servers.sky]
        command = {json.dumps(server[0])}
        args = {json.dumps(server[1:])}
        required = true
        default_tools_approval_mode = "approve"
    """
    command = [BIN / "codex", "exec", "--skip-git-repo-check", "go"]
    return command, {"OPENAI_API_KEY": "none"}, ".codex/config.toml", settings


def gemini(url, server):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "mcpServers": {"sky": {"command": server[0], "args": server[1:], "trust": True}},
    }
    variables = {
        "GEMINI_API_KEY": "none",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    command = [BIN / "gemini", "-m", "gemini-2.5-pro", "-p", "go"]
    return command, variables, ".gemini/settings.json", json.dumps(settings)


def opencode(provider, model, url, server):
    base = url + ("/v1beta" if provider == "google" else "/v1")
    own = {"npm": "@ai-sdk/openai-compatible"} if provider == "own" else {}
    settings = {
        "autoupdate": False,
        "share": "disabled",
        "model": f"{provider}/{model}",
        "enabled_providers": [provider],
        "provider": {
            provider: {**own, "options": {"baseURL": base, "apiKey": "none"}, "models": {model: {}}}
        },
        "mcp": {"sky": {"type": "local", "command": server, "timeout": 60_000}},
    }
    unwanted = [
        "AUTOUPDATE",
        "MODELS_FETCH",
        "DEFAULT_PLUGINS",
        "LSP_DOWNLOAD",
        "SHARE",
        "CLAUDE_CODE",
    ]
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
    variables |= {"OPENCODE_PURE": "1", "npm_config_offline": "true"}
    command = [AGENTS / "node_modules/opencode-linux-x64/bin/opencode", "run", "go"]
    return command, variables, ".config/opencode/opencode.json", json.dumps(settings)


def model(request):
    """Calls the tool under the name that it is shown, once. It pauses so that keep-alives are sent."""
    shown = re.search(rb'"name":\s*"([\w-]*weather)"', request.body)
    if shown and b"4 C in Oslo" not in request.body:
        # opencode deletes `additionalProperties` for Gemini, which leaves an object of any form.
        is_text = b"An object as JSON text." in request.body[shown.end() :][:400]
        wire = (
            json.dumps({**ARGUMENTS, "units": json.dumps(ARGUMENTS["units"])}) if is_text else WIRE
        )
        request.answer(wire, name=shown[1].decode(), pause=lambda: time.sleep(2.5))
    else:
        request.answer(None, ANSWER)


@pytest.mark.parametrize(
    ("agent", "target"),
    [
        pytest.param(codex, "openai-strict", id="codex"),
        pytest.param(codex, "deepseek-strict", id="codex-flattened"),
        pytest.param(gemini, "gemini-openapi", id="gemini"),
        pytest.param(
            partial(opencode, "openai", "gpt-5"), "openai-strict", id="opencode-responses"
        ),
        pytest.param(partial(opencode, "own", "m"), "openai-strict", id="opencode-chat"),
        pytest.param(
            partial(opencode, "anthropic", "claude-m"), "anthropic-strict", id="opencode-messages"
        ),
        pytest.param(
            partial(opencode, "google", "gemini-m"), "gemini-openapi", id="opencode-gemini"
        ),
    ],
)
def test_a_map_and_a_trailing_comma_arrive_right(agent, target, tmp_path):
    calls, script = tmp_path / "calls.jsonl", Path(__file__).with_name("weather_server.py")
    server = [sys.executable, str(script), json.dumps(SCHEMA), str(calls)]
    with serving(model, "-t", target, "--keep-alive", 1) as (gateway, _):
        command, variables, file, settings = agent(gateway.url, server)
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(settings)
        own = {"HOME": str(tmp_path), "PATH": f"{AGENTS}/env/bin:/usr/bin:/bin"}
        run = partial(subprocess.run, input="", capture_output=True, text=True, timeout=240)
        done = run(command, env=QUIET | variables | own, cwd=tmp_path)
    log = "".join(gateway.lines.queue)
    print(log, done.stdout, done.stderr)
    assert done.returncode == 0
    assert [json.loads(line) for line in calls.read_text().splitlines()] == [ARGUMENTS]
    # Gemini's arguments are an object, which has no comma to spare.
    assert "trailing-comma" in log or target == "gemini-openapi"
    assert "left out" not in log
