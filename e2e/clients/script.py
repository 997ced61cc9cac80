"""The scripted provider: it plays one scenario, and then answers with text.

Like a real one, it refuses a history in which a call has no result.
"""

import json
import re
import time

from answers import APIS
from history import unanswered_calls
from model import offered
from provider import ANSWER, api_of, framed
from scenarios import ERROR, SLOW, TOOL, UNKNOWN

KEEP_ALIVE = 1
PAUSE = 2.5 * KEEP_ALIVE


class Script:
    def __init__(self, scenario):
        self.scenario = scenario
        self.turns = []  # The bodies of the loop's own requests, without those for a title.
        self.tool_name = self.user_agent = None

    def __call__(self, request):
        if request.command != "POST":
            return request.send(b"{}", 404)
        body, api = json.loads(request.body), api_of(request.path)
        tool = next((tool for tool in offered(body) if tool[0].endswith(TOOL["name"])), None)
        # A thread has its tools only in its first request.
        if tool or "thread" in body:
            self.turns.append(body)
        if calls := unanswered_calls(body):
            return refuse(request, f"These calls have no result: {', '.join(calls)}")
        if tool and len(self.turns) == 1:
            self.tool_name, self.user_agent = tool[0], request.headers["User-Agent"]
            name = "send_fax" if self.scenario == UNKNOWN else self.tool_name
            answer = APIS[api.__name__](self.scenario, name, tool[1])
            whole, events = answer.body, self.played(answer)
        else:
            whole, events = last_words(api)

        if not (body.get("stream") or "stream" in request.path):
            request.send(json.dumps(whole).encode())
        elif "/models/" in request.path and "alt=sse" not in request.path:
            stream_as_list(request, events)
        else:
            request.stream(as_sse(events, says_done="/chat/" in request.path))

    def played(self, answer):
        yield from answer.events[: answer.middle]
        if self.scenario == SLOW:
            time.sleep(PAUSE)
        yield from [answer.error] if self.scenario == ERROR else answer.events[answer.middle :]


def refuse(request, message):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    request.send(json.dumps(error).encode(), 400)


def last_words(api):
    """With ids of its own, since LangChain replaces a message whose id comes again."""
    return json.loads(re.sub(r'(id": "\w+)', r"\1_last", json.dumps(api(None, ANSWER))))


def as_sse(events, says_done):
    for event in events:
        yield framed(event)
    if says_done and "error" not in event:
        yield b"data: [DONE]\n\n"


def stream_as_list(request, events):
    """Without `alt=sse`, Gemini streams one JSON list."""
    request.begin(200, Connection="close")
    for position, event in enumerate(events):
        request.wfile.write((b",\r\n" if position else b"[") + json.dumps(event, indent=2).encode())
    request.wfile.write(b"]")
