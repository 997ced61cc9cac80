"""What a scripted model needs to find a tool in an agent's request, and to call it."""

import json

from provider import api_of, framed


def offered(body):
    """The tools of a request in any API: each one's name, namespace, description and schema."""
    for entry in body.get("tools", []):
        namespace = entry["name"] if entry.get("type") == "namespace" else None
        for tool in entry.get("tools") or entry.get("functionDeclarations") or [entry]:
            tool = tool.get("function", tool)
            keys = ["parameters", "input_schema", "parametersJsonSchema"]
            schema = next((tool[key] for key in keys if key in tool), {})
            yield tool.get("name", ""), namespace, tool.get("description", ""), schema


def shown_as(server, name, tools):
    """The offered tool that stands for a server's, under any client's prefix, or `None`."""
    whole = {
        f"{start}{server}{gap}{name}" for start, gap in [("", "_"), ("mcp_", "_"), ("mcp__", "__")]
    }
    namespace = "mcp__" + server.replace("-", "_")
    exact = [
        tool
        for tool in tools
        if tool[0] in whole or tool[:2] == (name.replace("-", "_"), namespace)
    ]
    return next(iter(exact), None)


def call(request, tool, arguments, number):
    """Streams a call, with ids of its own."""
    name, namespace, _, _ = tool
    _, events = api_of(request.path)(json.dumps(arguments), None, name)
    stream = b"".join(map(framed, events)).replace(b'_1"', b'_%d"' % number)
    if namespace:
        stream = stream.replace(b'"call_id"', b'"namespace": "%s", "call_id"' % namespace.encode())
    request.stream([stream + b"data: [DONE]\n\n" * ("/chat/" in request.path)])
