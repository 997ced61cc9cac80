"""Runs a client once for each of some URLs, with an empty environment and a fresh home."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import agents
from scenarios import TOOL

PATIENCE = 240


@dataclass
class Report:
    """What a client did in one run."""

    calls: list = field(default_factory=list)
    said: str = ""
    error: str = ""


def run_agent(agent, url):
    """An agent gets the tool from an MCP server."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        tools, calls = home / "tools.json", home / "calls.jsonl"
        tools.write_text(json.dumps({"tools": [TOOL]}))
        calls.touch()
        try:
            done = agents.run(agent, url, {"sky": agents.list_server(tools, calls)}, home)
            said = done.stdout
            error = f"exit status {done.returncode}\n{done.stderr}" if done.returncode else ""
        except subprocess.TimeoutExpired as timeout:
            said, error = "", str(timeout)
        return Report([json.loads(line)[1] for line in calls.read_text().splitlines()], said, error)


def run_driver(command, urls):
    """A driver takes all the URLs at once, since loading an SDK takes longer than its runs.

    It prints lines of JSON: `{"ran": ARGUMENTS}` for each call, and `{"said": TEXT}` or
    `{"error": TEXT}` at the end of each run. After a crash, a new one takes the URLs that are left.
    """
    reports = []
    while left := urls[len(reports) :]:
        with TemporaryDirectory() as home:
            done = subprocess.run(
                ["timeout", str(PATIENCE), *command, *left],
                env=agents.QUIET | {"HOME": home, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
                cwd=home,
                input="",
                capture_output=True,
                text=True,
            )
        calls = []
        for line in map(json.loads, done.stdout.splitlines()):
            if "ran" in line:
                calls.append(line["ran"])
            else:
                reports.append(Report(calls, **line))
                calls = []
        if len(reports) < len(urls):
            reports.append(Report(calls, error=f"exit status {done.returncode}\n{done.stderr}"))
    return reports
