"""A stand-in for four APIs. It calls `weather` once, and then answers with text."""

import json
from http.server import BaseHTTPRequestHandler

SIGNATURE = "c2ln+/8="
ANSWER = "Take a coat."
FILM = '{"title": "Stalker", "ratings": [{"key": "me", "value": 9}]}'


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def parsed(arguments):
    """Where arguments are an object, the provider has parsed them, and no comma is left over."""
    return json.loads(arguments.replace(",}", "}"))


def chat(arguments, text, name="weather"):
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }
    message = {"content": None, "tool_calls": [call]} if arguments else {"content": text}
    reason = "tool_calls" if arguments else "stop"
    head = {"id": "c", "created": 1, "model": "m"}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    deltas = [{"role": "assistant", "content": text}]
    if arguments:
        pieces = [{**call, "function": {"name": name}}]
        pieces += [{"function": {"arguments": half}} for half in halves(arguments)]
        deltas = [{"role": "assistant"}, *({"tool_calls": [{"index": 0, **one}]} for one in pieces)]
    choices = [
        *({"index": 0, "delta": delta} for delta in deltas),
        {"index": 0, "delta": {}, "finish_reason": reason},
    ]
    events = [{**head, "object": "chat.completion.chunk", "choices": [one]} for one in choices]
    return {**head, "object": "chat.completion", "choices": [choice]}, events


def responses(arguments, text, name="weather"):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    call = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "call_1",
        "name": name,
        "arguments": arguments,
    }
    said = {
        "type": "message",
        "id": "m_1",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }
    output = [thought, {**(call if arguments else said), "status": "completed"}]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    head = {"id": "r", "object": "response", "created_at": 1, "model": "m", "usage": usage}
    body = {**head, "status": "completed", "output": output}
    events = [
        {"type": "response.created", "response": {**body, "status": "in_progress", "output": []}}
    ]
    for index, item in enumerate(output):
        added = {**item, "content": []} if "content" in item else item
        events += [
            {"type": "response.output_item.added", "output_index": index, "item": added},
            *(text_events(index, item) if "content" in item else []),
            {"type": "response.output_item.done", "output_index": index, "item": item},
        ]
    return body, [*events, {"type": "response.completed", "response": body}]


def text_events(index, item):
    [part], place = (
        item["content"],
        {"item_id": item["id"], "output_index": index, "content_index": 0},
    )
    steps = [
        ("content_part.added", {"part": {**part, "text": ""}}),
        *(("output_text.delta", {"delta": half, "logprobs": []}) for half in halves(part["text"])),
        ("output_text.done", {"text": part["text"], "logprobs": []}),
        ("content_part.done", {"part": part}),
    ]
    return [{"type": f"response.{kind}", **place, **fields} for kind, fields in steps]


def messages(arguments, text, name="weather"):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}
    if arguments:
        start = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}
        block = {**start, "input": parsed(arguments)}
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(arguments)]
    else:
        start, block = {"type": "text", "text": ""}, {"type": "text", "text": text}
        deltas = [{"type": "text_delta", "text": half} for half in halves(text)]
    end, usage = (
        {"stop_reason": "tool_use" if arguments else "end_turn"},
        {"input_tokens": 1, "output_tokens": 1},
    )
    head = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return {**head, "content": [thought, block], **end}, [
        {"type": "message_start", "message": {**head, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": thought},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": start},
        *({"type": "content_block_delta", "index": 1, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini(arguments, text, name="weather"):
    part = (
        {"functionCall": {"name": name, "args": parsed(arguments)}} if arguments else {"text": text}
    )
    content = {"role": "model", "parts": [{**part, "thoughtSignature": SIGNATURE}]}
    body = {"candidates": [{"content": content, "finishReason": "STOP"}]}
    return body, [
        {"candidates": [{"content": content}]},
        {"candidates": [{"content": {**content, "parts": [{"text": ""}]}, "finishReason": "STOP"}]},
    ]


def api_of(path):
    paths = {"/chat/": chat, "/responses": responses, "/messages": messages, "/models/": gemini}
    return next(api for part, api in paths.items() if part in path)


def framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(raw)
        self.server.requests.append(request)
        history = request.get("messages") or request.get("input") or request["contents"]
        # Like a model, it writes the map in the form that it was shown.
        units = [{"key": "heat", "value": "C"}] if b'"key"' in raw else {"heat": "C"}
        calls = "tools" in request and len(history) == 1
        arguments = json.dumps({"city": "Oslo", "units": units}) if calls else None
        body, events = api_of(self.path)(arguments, ANSWER if "tools" in request else FILM)
        streams = request.get("stream") or "stream" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        for event in events if streams else []:
            self.wfile.write(framed(event))
        self.wfile.write(b"" if streams else json.dumps(body).encode())

    def log_message(self, *_):
        pass
