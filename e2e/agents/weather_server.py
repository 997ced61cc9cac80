"""An MCP server with one tool, which appends each call's arguments to a file."""

import json
import sys
from pathlib import Path

schema, calls = json.loads(sys.argv[1]), Path(sys.argv[2])
for line in sys.stdin:
    request = json.loads(line)
    match request.get("method"):
        case "initialize":
            version, info = request["params"]["protocolVersion"], {"name": "sky", "version": "1"}
            answer = {
                "result": {
                    "protocolVersion": version,
                    "capabilities": {"tools": {}},
                    "serverInfo": info,
                }
            }
        case "tools/list":
            tool = {"name": "weather", "description": "Tells the weather.", "inputSchema": schema}
            answer = {"result": {"tools": [tool]}}
        case "tools/call":
            with calls.open("a") as file:
                print(json.dumps(request["params"]["arguments"]), file=file)
            answer = {"result": {"content": [{"type": "text", "text": "4 C in Oslo"}]}}
        case _:
            answer = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
