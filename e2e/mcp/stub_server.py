"""An MCP server that lists a file's tools, and answers each call with the request that it got.

A call's argument `act` makes it misbehave. Each `--flag` changes how it starts.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

PAGE = 7
tools = json.loads(Path(sys.argv[1]).read_bytes())["tools"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def page(params):
    start = int(params.get("cursor", 0))
    more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(tools) else {}
    return {"tools": tools[start : start + PAGE], "ttlMs": 5, **more}


def call(request):
    """Gives no result when the answer is to wait."""
    arguments = request["params"].get("arguments")
    match arguments.get("act") if isinstance(arguments, dict) else None:
        case "wait":
            return None
        case "die":
            os._exit(3)
        case "noise":
            print('Listening...\n{"level": "info"}\nno line end', end="")
        case "grow":
            tools.append({"name": "new.tool", "inputSchema": {"type": "object"}})
            send(method="notifications/tools/list_changed")
        case "ask":
            send(id=request["id"], method="elicitation/create", params={"x-future": 1})
        case "overflow":
            return {"content": [], "structuredContent": {'"NaN\\': [float("nan"), float("-inf")]}}
        case "huge":
            return {"content": [{"type": "text", "text": "x" * 100_000}]}
        case "spawn":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            return {"pids": [os.getpid(), subprocess.Popen(["sleep", "600"]).pid]}
        case "link":
            link = {"type": "resource_link", "uri": "a://b", "name": "b"}
            return {"content": [link], "structuredContent": {"n": 1}}
    return {"content": [], "received": request}


def serve():
    for line in sys.stdin:
        request = json.loads(line)
        match request.get("method"):
            case "tools/list":
                send(id=request["id"], result=page(request.get("params", {})))
            case "tools/call":
                if (result := call(request)) is not None:
                    send(result=result, id=request["id"])
            case "initialize" if "--new" in sys.argv:
                send(id=request["id"], error={"code": -32601, "message": "no handshake"})
            case str() if "id" in request:
                send(id=request["id"], result={"line": line.strip()})
            case _:
                send(method="notifications/echo", params={"line": line.strip()})


if "--mute" in sys.argv:
    print(f"pid {os.getpid()}", file=sys.stderr, flush=True)
else:
    serve()
if signal.getsignal(signal.SIGTERM) == signal.SIG_IGN or "--mute" in sys.argv:
    time.sleep(600)
