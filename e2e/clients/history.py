"""What a request's history holds, in any of the four APIs."""

import json

# The ids that `provider.py` gives its call, by which a request can refer to it.
HELD_CALL, HELD_ITEM = "toolu_1", "fc_1"


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from objects_in(inner)


def history(body):
    return body.get("messages") or body.get("input") or body.get("contents") or []


def continues_thread(body):
    return body.get("thread", {}).get("type") == "continue"


def unanswered_calls(body):
    """The ids of calls with no result. Gemini's calls have no ids."""
    calls, results = {HELD_CALL} if continues_thread(body) else set(), set()
    for part in objects_in(history(body)):
        match part:
            case {"type": "function" | "tool_use", "id": call} | {
                "type": "function_call",
                "call_id": call,
            }:
                calls.add(call)
            case (
                {"tool_call_id": call}
                | {"tool_use_id": call}
                | {"type": "function_call_output", "call_id": call}
            ):
                results.add(call)
    return calls - results


def shows(body, name, text):
    """Whether a request shows the model the text that it wrote as a call of the named tool."""
    parts = list(objects_in(history(body)))
    if any(part.get("name", name) != name for part in parts):
        return "stand-in"
    # The text may be quoted, and more than once.
    if text in json.dumps(history(body)).replace("\\", ""):
        return "yes"
    is_held = continues_thread(body) or {"type": "item_reference", "id": HELD_ITEM} in parts
    return "held" if is_held else "no"
