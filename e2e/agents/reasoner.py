"""A scripted model that reasons before each step, and refuses a history without that reasoning."""

import base64
import json

from history import history, objects_in, unanswered_calls
from model import offered
from provider import ANSWER, SIGNATURE, api_of, framed


def state(turn):
    """Its characters differ between the two alphabets of base64, so a rewritten one shows."""
    return base64.b64encode(b"\xfb\xff\xfe state of turn %d" % turn).decode()


def returned_states(body):
    """The reasoning state of a request, from the one field in which each API takes it."""
    for part in objects_in(history(body)):
        match part:
            case (
                {"reasoning_content": found, "tool_calls": _}
                | {"type": "reasoning", "encrypted_content": found}
                | {"type": "thinking", "thinking": "Hm.", "signature": found}
                | {"functionCall": _, "thoughtSignature": found}
            ):
                yield found


class Reasoner:
    """Takes one of `steps` in each turn, and then answers with text.

    A step is given the names and schemas of the tools on show, and gives a name and arguments.
    """

    def __init__(self, steps):
        self.steps = steps
        self.turns = []  # The bodies of the loop's own requests, without those for a title.
        self.faults = []

    def __call__(self, request):
        try:
            self.respond(request)
        except (AssertionError, LookupError, StopIteration) as fault:
            self.faults.append(f"turn {len(self.turns)}: {fault!r}")
            error = {"type": "invalid_request_error", "message": self.faults[-1]}
            request.send(json.dumps({"type": "error", "error": error}).encode(), 400)

    def respond(self, request):
        assert request.command == "POST", f"{request.path} was forwarded"
        body = json.loads(request.body)
        if not body.get("tools"):
            return request.answer(None, ANSWER)
        turn = len(self.turns)
        self.turns.append(body)
        states = list(returned_states(body))
        assert states == [state(earlier) for earlier in range(turn)], f"the states are {states}"
        assert not unanswered_calls(body), "a call has no result"
        if turn == len(self.steps):
            return answer(request, turn, None, None)
        shown = [tool for tool in body["tools"] if not tool.get("defer_loading") or turn > 0]
        tools = {name: schema for name, _, _, schema in offered({"tools": shown})}
        name, arguments = self.steps[turn](tools)
        answer(request, turn, name, json.dumps(arguments))


def answer(request, turn, name, arguments):
    """Streams a call or the last words, with ids and reasoning state of their own."""
    _, events = api_of(request.path)(arguments, None if name else ANSWER, name)
    is_chat = "/chat/" in request.path
    if is_chat:
        events[0]["choices"][0]["delta"]["reasoning_content"] = SIGNATURE
    if "/messages" in request.path:
        events[1:2] = thinking_events()
    stream = b"".join(map(framed, events)).replace(SIGNATURE.encode(), state(turn).encode())
    stream = stream.replace(b'_1"', b'_%d"' % turn)
    for shared in b"c", b"m", b"r":
        stream = stream.replace(b'"id": "%s"' % shared, b'"id": "%s_%d"' % (shared, turn))
    request.stream([stream + b"data: [DONE]\n\n" * is_chat])


def thinking_events():
    """As Anthropic sends them: the block starts empty, and its signature comes last."""
    block = {"type": "thinking", "thinking": "", "signature": ""}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for field, value in ("thinking", "Hm."), ("signature", SIGNATURE):
        delta = {"type": f"{field}_delta", field: value}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
