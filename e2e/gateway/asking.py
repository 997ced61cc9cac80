"""Requests and answers for the tests of the log and the recording."""

import json
import time

from serving import SCHEMA

CHAT = "/v1/chat/completions"


def asking(*names, **more):
    tools = [
        {"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in names
    ]
    return {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": tools, **more}


def ask(served, body, path=CHAT, **headers):
    """The client's answer, once the request's line is in the files."""
    answer = served.request(path, body, **headers).read()
    served.next_line()
    return answer


def rows(file, count):
    deadline = time.monotonic() + 30
    while len(lines := file.read_text().splitlines()) < count and time.monotonic() < deadline:
        time.sleep(0.01)
    return [json.loads(line) for line in lines]


def refusing(error, **headers):
    return lambda request: request.send(json.dumps({"error": error}).encode(), 400, **headers)


def chunk(**fields):
    return f"data: {json.dumps(fields)}\n\n".encode()
