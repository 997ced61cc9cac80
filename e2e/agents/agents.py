"""How each real agent is set up to reach a stand-in provider and some MCP servers, and no more."""

import json
import os
import subprocess
import sys
from pathlib import Path

AGENTS = Path(os.environ["AGENTS_HOME"])
BIN = AGENTS / "node_modules/.bin"
QUIET = {
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "METADATA_SERVER_DETECTION": "none",
    "NO_GCE_CHECK": "true",
}


def list_server(tools, calls):
    return [sys.executable, str(Path(__file__).with_name("list_server.py")), str(tools), str(calls)]


def claude(url, servers):
    settings = {
        "mcpServers": {
            name: {"command": server[0], "args": server[1:]} for name, server in servers.items()
        }
    }
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    program = AGENTS / "node_modules/@anthropic-ai/claude-code-linux-x64/claude"
    allowed = [f"--allowedTools=mcp__{name}" for name in [*servers, "far"]]
    command = [program, "-p", "go", "--mcp-config=.mcp.json", *allowed]
    return command, variables, ".mcp.json", json.dumps(settings)


def codex(url, servers):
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
    """
    for name, server in servers.items():
        settings += f"""
            [mcp_servers.{name}]
            command = {json.dumps(server[0])}
            args = {json.dumps(server[1:])}
            required = true
            startup_timeout_sec = 60
            default_tools_approval_mode = "approve"
        """
    command = [BIN / "codex", "exec", "--skip-git-repo-check", "go"]
    return command, {"OPENAI_API_KEY": "none"}, ".codex/config.toml", settings


def gemini_settings(login, servers):
    """Qwen Code is a fork of Gemini CLI, and reads the same."""
    return {
        "security": {"auth": {"selectedType": login}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "mcpServers": {
            name: {"command": server[0], "args": server[1:], "trust": True}
            for name, server in servers.items()
        },
    }


def gemini(url, servers):
    settings = gemini_settings("gemini-api-key", servers)
    variables = {
        "GEMINI_API_KEY": "none",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    command = [BIN / "gemini", "-m", "gemini-2.5-pro", "-p", "go"]
    return command, variables, ".gemini/settings.json", json.dumps(settings)


def qwen(provider, url, servers):
    settings = gemini_settings(provider, servers) | {"tools": {"toolSearch": {"enabled": False}}}
    own = {"API_KEY": "none", "BASE_URL": url + "/v1" * (provider == "openai"), "MODEL": "m"}
    variables = {f"{provider.upper()}_{name}": value for name, value in own.items()} | {
        "QWEN_CODE_NO_RELAUNCH": "true",
        "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",
        "QWEN_USAGE_STATISTICS_ENABLED": "false",
    }
    return [BIN / "qwen", "-p", "go"], variables, ".qwen/settings.json", json.dumps(settings)


def opencode(provider, model, url, servers):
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
        "mcp": {
            name: {"type": "local", "command": server, "timeout": 60_000}
            for name, server in servers.items()
        },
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


def run(agent, url, servers, home, prepare=lambda file: None, **more):
    """Runs an agent to its end. `prepare` may change its configuration first."""
    command, variables, file, settings = agent(url, servers)
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text(settings)
    prepare(home / file)
    own = {"HOME": str(home), "PATH": f"{AGENTS}/env/bin:/usr/bin:/bin"}
    return subprocess.run(
        command,
        env=QUIET | variables | own | more,
        cwd=home,
        input="",
        capture_output=True,
        text=True,
        timeout=240,
    )
