"""What came of a run, and when that is worse through the gateway."""

import json
from dataclasses import dataclass

from provider import ANSWER
from scenarios import ARGUMENTS


@dataclass
class Outcome:
    ran_rightly: bool
    wrong_calls: list
    went_on: bool
    failed: bool

    @classmethod
    def of(cls, script, report):
        # Some clients pass null for a parameter that was left out.
        calls = [
            {name: value for name, value in (call or {}).items() if value is not None}
            for call in report.calls
        ]
        ran_rightly = script.scenario.may_run and ARGUMENTS in calls
        if ran_rightly:
            calls.remove(ARGUMENTS)
        went_on = len(script.turns) > 1 and ANSWER in report.said and not report.error
        return cls(ran_rightly, calls, went_on, bool(report.error))

    def __str__(self):
        end = "goes on" if self.went_on else "fails" if self.failed else "ends"
        runs = ["runs"] * self.ran_rightly
        runs += [f"runs `{json.dumps(call, separators=(',', ':'))}`" for call in self.wrong_calls]
        return ", ".join(runs if runs and self.went_on else [*runs, end])


@dataclass
class Cell:
    direct: Outcome
    gateway: Outcome
    shown: str | None = None

    @property
    def is_worse(self):
        direct, gateway = self.direct, self.gateway
        return (
            (direct.ran_rightly and not gateway.ran_rightly)
            or any(call not in direct.wrong_calls for call in gateway.wrong_calls)
            or (direct.went_on and not gateway.went_on)
        )

    def __str__(self):
        text = " → ".join(dict.fromkeys([str(self.direct), str(self.gateway)]))
        return f"**{text}**" if self.is_worse else text
