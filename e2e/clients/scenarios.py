"""The one tool, and the ways in which a model calls it."""

import json
from dataclasses import dataclass

# No parameter is required, so only the client's own care stops a call that lost its arguments.
TOOL = {
    "name": "weather",
    "description": "Tells the weather.",
    "inputSchema": {
        "type": "object",
        "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
    },
}
ARGUMENTS = {"city": "Oslo", "days": 3}


@dataclass(frozen=True)
class Scenario:
    name: str
    text: str = json.dumps(ARGUMENTS)
    may_run: bool = False


GOOD = Scenario("good", may_run=True)
COMMA = Scenario("trailing comma", '{"city": "Oslo", "days": 3,}', may_run=True)
# A quote is missing, so a lenient parser reads the city alone.
UNREADABLE = Scenario("unreadable", '{"city": "Oslo", "days: 3}')
CUT_OFF = Scenario("cut off", '{"city": "Oslo", "da')
UNKNOWN = Scenario("unknown tool")
SLOW = Scenario("slow", may_run=True)
ERROR = Scenario("error")
SCENARIOS = [GOOD, COMMA, UNREADABLE, CUT_OFF, UNKNOWN, SLOW, ERROR]


def possible(api, streams):
    """The scenarios that an API can express. Arguments that come as an object have no bad text."""
    impossible = [] if streams else [SLOW, ERROR]
    if api == "gemini":
        impossible += [COMMA]
    if api == "messages" and not streams:
        impossible += [COMMA, UNREADABLE]
    return [scenario for scenario in SCENARIOS if scenario not in impossible]
