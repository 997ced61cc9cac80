"""An MCP server that lists a file's tools, and appends each call to another file."""

import json
import sys
from pathlib import Path

tools, calls = json.loads(Path(sys.argv[1]).read_bytes())["tools"], Path(sys.argv[2])
for request in map(json.loads, sys.stdin):
    params = request.get("params", {})
    match request.get("method") if "id" in request else None:
        case "initialize":
            info = {"name": "list", "version": "1"}
            answer = {
                "result": {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": info,
                }
            }
        case "tools/list":
            answer = {"result": {"tools": tools}}
        case "tools/call":
            with calls.open("a") as file:
                print(json.dumps([params["name"], params.get("arguments")]), file=file)
            answer = {"result": {"content": [{"type": "text", "text": "4 C in Oslo"}]}}
        case None:
            continue
        case _:
            answer = {"error": {"code": -32601, "message": "There is no such method."}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
