"""The clients, and the forms in which each is tried."""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import agents
from answers import APIS
from launch import run_agent, run_driver

HERE = Path(__file__).parent
OPENCODE_MODELS = {
    "chat": ("own", "m"),
    "responses": ("openai", "gpt-5"),
    "messages": ("anthropic", "claude-m"),
    "gemini": ("google", "gemini-m"),
}


class Form(NamedTuple):
    api: str
    delivery: str  # "streamed" or "whole"


@dataclass
class Client:
    version: str
    run: Callable  # From a form and some URLs to a report for each.
    forms: list[Form]


def streamed(*apis):
    return [Form(api, "streamed") for api in apis]


def both(*apis):
    return [Form(api, delivery) for delivery in ["streamed", "whole"] for api in apis]


def npm_version(package):
    manifest = agents.AGENTS / "node_modules" / package / "package.json"
    return json.loads(manifest.read_text())["version"]


def agent(package, **setups):
    def run(form, urls):
        return [run_agent(setups[form.api], url) for url in urls]

    return Client(npm_version(package), run, streamed(*setups))


def driven(*command):
    return lambda form, urls: run_driver([*command, *form], urls)


def javascript(package, file, forms):
    run = driven(agents.AGENTS / "env/bin/node", agents.AGENTS / file)
    return Client(npm_version(package), run, forms)


def python(package, file, forms):
    return Client(version(package), driven(sys.executable, "-B", HERE / "python" / file), forms)


def gptel(folder):
    number = re.search(r";; Version: (\S+)", (folder / "gptel.el").read_text())[1]
    emacs = agents.AGENTS / "emacs/bin/emacs"
    run = driven(emacs, "-Q", "--batch", "-L", folder, "-l", HERE / "emacs/driver.el")
    return Client(number, run, both(*APIS))


CLIENTS = {
    "claude-code": agent("@anthropic-ai/claude-code", messages=agents.claude),
    "codex": agent("@openai/codex", responses=agents.codex),
    "gemini-cli": agent("@google/gemini-cli", gemini=agents.gemini),
    "opencode": agent(
        "opencode-linux-x64",
        **{api: partial(agents.opencode, *model) for api, model in OPENCODE_MODELS.items()},
    ),
    "gptel": gptel(Path(os.environ["GPTEL"]).resolve()) if os.environ.get("GPTEL") else None,
    "openai-js": javascript("openai", "openai.mjs", both("chat") + streamed("responses")),
    "openai-js-6": javascript("openai-6", "openai-6.mjs", both("chat") + streamed("responses")),
    "openai-js-zod": javascript("openai", "openai-zod.mjs", both("chat")),
    "anthropic-js": javascript("@anthropic-ai/sdk", "anthropic.mjs", both("messages")),
    "anthropic-py": python("anthropic", "with_anthropic.py", both("messages")),
    "ai-sdk": javascript("ai", "ai-sdk.mjs", both(*APIS)),
    "openai-agents-js": javascript("@openai/agents", "agents.mjs", both("chat", "responses")),
    "openai-agents-py": python("openai-agents", "with_agents.py", both("chat", "responses")),
    "pydantic-ai": python("pydantic-ai-slim", "with_pydantic_ai.py", both(*APIS)),
    "langchain": python("langchain", "with_langchain.py", both("chat", "responses", "messages")),
    "google-genai": python("google-genai", "with_genai.py", both("gemini")),
}
