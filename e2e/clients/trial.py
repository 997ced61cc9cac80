"""Tries one form of one client in every scenario, both ways. `compare.py` runs it in a namespace."""

import json
import pickle
import sys
from contextlib import ExitStack
from dataclasses import asdict

from agents import AGENTS
from clients import CLIENTS, Form
from history import shows
from outcome import Cell, Outcome
from scenarios import GOOD, SLOW, UNREADABLE, possible
from script import KEEP_ALIVE, Script
from serving import gateway, upstream

RECORDS = AGENTS / "records"


class Run:
    """A provider of its own for one run, and perhaps a gateway before it."""

    def __init__(self, scenario, way, servers):
        self.script, self.log = Script(scenario), []
        self.url = servers.enter_context(upstream(self.script)).url
        if way == "gateway":
            options = ["--keep-alive", KEEP_ALIVE] if scenario == SLOW else []
            served = servers.enter_context(gateway(self.url, *options))
            self.url, self.log = served.url, served.lines.queue

    def record(self, report):
        seen = {"user_agent": self.script.user_agent, "requests": self.script.turns}
        return json.dumps({**asdict(report), "gateway": list(self.log), **seen}, indent=1)


def trial(name, form):
    """Gives a cell for each scenario that is possible. Each run leaves a record."""
    scenarios = possible(form.api, form.delivery == "streamed")
    with ExitStack() as servers:
        runs = {
            (scenario, way): Run(scenario, way, servers)
            for scenario in scenarios
            for way in ["direct", "gateway"]
        }
        reports = CLIENTS[name].run(form, [run.url for run in runs.values()])

    folder = RECORDS / "-".join([name, *form])
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = {}
    for ((scenario, way), run), report in zip(runs.items(), reports, strict=True):
        (folder / f"{scenario.name.replace(' ', '-')}-{way}.json").write_text(run.record(report))
        outcomes[scenario, way] = Outcome.of(run.script, report)
    print(f"{folder.name}: {runs[GOOD, 'direct'].script.user_agent}", file=sys.stderr)

    cells = {one: Cell(outcomes[one, "direct"], outcomes[one, "gateway"]) for one in scenarios}
    if (run := runs.get((UNREADABLE, "gateway"))) and len(run.script.turns) > 1:
        cells[UNREADABLE].shown = shows(run.script.turns[1], run.script.tool_name, UNREADABLE.text)
    return cells


if __name__ == "__main__":
    pickle.dump(trial(sys.argv[1], Form(*sys.argv[2:])), sys.stdout.buffer)
