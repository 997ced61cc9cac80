"""Claude Code and Codex get an answer from a real llama-server's chat API. See `../agents/run`."""

import json

import pytest
from agents import claude, codex
from launched import launch

# The agents' own instructions would fill the small model's window.
INSTRUCTIONS = "You are a helpful assistant."
# Codex fails on an answer that is cut off, so this one must be short.
QUESTION = "What is the capital of France?"
OPTIONS = "--upstream-api openai-chat --upstream-model model.gguf -t llama-cpp"
LIMITS = "--max-output-tokens 512 --no-thinking"


@pytest.mark.parametrize(
    ("agent", "arguments"),
    [
        pytest.param(claude, ["--system-prompt", INSTRUCTIONS, "--tools=Read"], id="claude"),
        pytest.param(
            codex,
            ["-c", f"instructions={INSTRUCTIONS}", "-c", "skills.include_instructions=false"],
            id="codex",
        ),
    ],
)
def test_an_agent_gets_an_answer_in_translation(url, agent, arguments, tmp_path):
    log = tmp_path / "log.jsonl"
    options = [*OPTIONS.split(), *LIMITS.split(), "--log", log]
    done = launch(agent, url, options, tmp_path, arguments=arguments, prompt=QUESTION)
    rows = [json.loads(line) for line in log.read_text().splitlines()]
    assert done.returncode == 0
    assert done.stdout.strip()
    assert {row["status"] for row in rows if row["method"] == "POST"} == {200}
    assert any(row.get("output_tokens") for row in rows)
