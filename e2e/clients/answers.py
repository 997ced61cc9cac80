"""A scenario's call in each of four APIs."""

from dataclasses import dataclass

import provider
from scenarios import ARGUMENTS, CUT_OFF, GOOD, UNREADABLE

OVERLOADED = "The server is overloaded."


@dataclass
class Answer:
    body: dict
    events: list
    middle: int  # How many events come before a pause or an error.
    error: dict


def chat(scenario, name, _namespace):
    body, events = provider.chat(scenario.text, None, name)
    if scenario == CUT_OFF:
        for last in body, events[-1]:
            last["choices"][0]["finish_reason"] = "length"
    error = {"error": {"type": "server_error", "code": "server_error", "message": OVERLOADED}}
    return Answer(body, events, len(events) - 2, error)


def responses(scenario, name, namespace):
    body, [*start, added, done, end] = provider.responses(scenario.text, None, name)
    call = body["output"][-1]
    if namespace:
        call["namespace"] = namespace
    if scenario == CUT_OFF:
        call["status"] = body["status"] = "incomplete"
        body["incomplete_details"] = {"reason": "max_output_tokens"}
        end["type"] = "response.incomplete"
    added["item"] = {**call, "arguments": "", "status": "in_progress"}
    kind, place = "response.function_call_arguments", {"item_id": call["id"], "output_index": 1}
    first, second = (
        {"type": f"{kind}.delta", **place, "delta": half} for half in provider.halves(scenario.text)
    )
    whole = {"type": f"{kind}.done", **place, "name": name, "arguments": scenario.text}
    events = [*start, added, first, second, whole, done, end]
    events = [{**event, "sequence_number": number} for number, event in enumerate(events)]
    middle = len(events) - 4
    cause = {"code": "server_error", "message": OVERLOADED}
    failed = {**start[0]["response"], "status": "failed", "error": cause}
    error = {"type": "response.failed", "response": failed, "sequence_number": middle}
    return Answer(body, events, middle, error)


def messages(scenario, name, _namespace):
    body, events = provider.messages(GOOD.text, None, name)
    *_, first, second, _, end, _ = events
    first["delta"]["partial_json"], second["delta"]["partial_json"] = provider.halves(scenario.text)
    if scenario == CUT_OFF:
        body["content"][-1]["input"] = {"city": ARGUMENTS["city"]}
        body["stop_reason"] = end["delta"]["stop_reason"] = "max_tokens"
    error = {"type": "error", "error": {"type": "overloaded_error", "message": OVERLOADED}}
    return Answer(body, events, events.index(second), error)


def gemini(scenario, name, _namespace):
    """Gemini sends a call whole or not at all, so a thought comes before the pause or the error."""
    body, events = provider.gemini(GOOD.text, None, name)
    reasons = {
        CUT_OFF: {"finishReason": "MAX_TOKENS"},
        UNREADABLE: {
            "finishReason": "MALFORMED_FUNCTION_CALL",
            "finishMessage": f"Malformed function call: {name}({scenario.text})",
        },
    }
    if scenario in reasons:
        body = {"candidates": [{"content": {"role": "model"}, **reasons[scenario]}]}
        events = [body]
    thought = {"role": "model", "parts": [{"text": "Hm.", "thought": True}]}
    error = {"error": {"code": 503, "status": "UNAVAILABLE", "message": OVERLOADED}}
    return Answer(body, [{"candidates": [{"content": thought}]}, *events], 1, error)


APIS = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}
