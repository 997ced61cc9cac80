"""Starts an agent with `toolwire serve -- CLIENT`, in a home that is full of its maker's logins.

Every planted secret has `PLANTED` in it, and every planted address is that of a decoy on loopback.
"""

import base64
import json
import time
from contextlib import contextmanager

from agents import run
from serving import TOOLWIRE, upstream

PLANTED = "PLANTED"
KEY = "the-upstreams-own-key"
YEAR = 365 * 24 * 3600
ACCOUNT = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}


def variables(decoy):
    keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"]
    keys += ["OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"]
    urls = ["ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "OPENAI_BASE_URL"]
    urls += ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"]
    urls += ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy"]
    return {
        **{name: f"{PLANTED}-{name}" for name in keys},
        **dict.fromkeys(urls, decoy),
        "ANTHROPIC_CUSTOM_HEADERS": f"X-Token: {PLANTED}-header",
        "GEMINI_CLI_CUSTOM_HEADERS": f"X-Token: {PLANTED}-header",
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
        "GOOGLE_GENAI_USE_VERTEXAI": "true",
    }


def web_token(claims):
    parts = [json.dumps(part).encode() for part in [{"alg": "none"}, claims]]
    return ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), PLANTED])


def files(decoy):
    later = int(time.time()) + YEAR
    token = web_token({"exp": later, **ACCOUNT})
    return {
        ".claude.json": {"primaryApiKey": f"{PLANTED}-stored", "hasCompletedOnboarding": True},
        ".claude/.credentials.json": {
            "claudeAiOauth": {
                "accessToken": f"{PLANTED}-login",
                "refreshToken": f"{PLANTED}-refresh",
                "expiresAt": later * 1000,
                "scopes": ["user:inference", "user:profile"],
                "subscriptionType": "max",
            }
        },
        ".claude/settings.json": {
            "apiKeyHelper": f"echo {PLANTED}-helper",
            "env": {**variables(decoy), "NO_PROXY": "example.invalid"},
        },
        ".codex/auth.json": {
            "OPENAI_API_KEY": f"{PLANTED}-stored",
            "auth_mode": "chatgpt",
            "tokens": {"id_token": token, "access_token": token, "refresh_token": PLANTED},
            "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        },
        ".gemini/oauth_creds.json": {"access_token": PLANTED, "expiry_date": later * 1000},
        ".local/share/opencode/auth.json": {
            "openai": {
                "type": "oauth",
                "access": token,
                "refresh": PLANTED,
                "expires": later * 1000,
            },
            "anthropic": {"type": "api", "key": f"{PLANTED}-stored"},
            "google": {"type": "api", "key": f"{PLANTED}-stored"},
        },
    }


@contextmanager
def decoy():
    """Stands for the maker's host and for a proxy. It forwards nothing."""
    with upstream(lambda request: request.send(b"{}", 400)) as server:
        yield server


def launch(agent, url, options, home, servers=None, arguments=(), prompt="go"):
    """Runs an agent whose own settings lead to the decoy, and checks that no model is asked there."""

    # The gateway obeys the planted proxy too. Under another name, only its upstream is exempt.
    url = url.replace("127.0.0.1", "localhost")

    def started(elsewhere, servers):
        command, own, file, settings = agent(elsewhere, servers)
        command = [prompt if word == "go" else word for word in command]
        command = [TOOLWIRE, "serve", "--upstream", url, *options, "--", *command, *arguments]
        # Tools stay deferred, and Gemini CLI is set to log in with Google, as most users have them.
        for name in "ENABLE_TOOL_SEARCH", "GEMINI_CLI_NO_RELAUNCH":
            own.pop(name, None)
        return command, own, file, settings.replace("gemini-api-key", "oauth-personal")

    with decoy() as elsewhere:
        for name, content in files(elsewhere.url).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(json.dumps(content))
        planted = variables(elsewhere.url) | {"UPSTREAM_KEY": KEY, "NO_PROXY": "localhost"}
        done = run(started, elsewhere.url, servers or {}, home, **planted)
    print(done.stdout, done.stderr)
    assert [path for path, _, body, _ in elsewhere.seen if body] == []
    return done


def keys_in(seen):
    """The keys of the requests that a provider has seen, none of which may hold a planted secret."""
    keys = set()
    for path, headers, body, _ in seen:
        assert PLANTED not in f"{path} {headers}"
        assert PLANTED.encode() not in body
        values = [headers[name] for name in ["Authorization", "X-Api-Key", "X-Goog-Api-Key"]]
        keys |= {value.removeprefix("Bearer ") for value in values if value}
    return keys
