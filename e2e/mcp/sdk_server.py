"""A server on the official Python SDK, which speaks every revision: `sdk_server.py [PORT]`."""

import sys
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

server = MCPServer("sdk", log_level="ERROR")


@server.tool(name="stock.count")
def count(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    stock: dict[str, int],
) -> str:
    return f"{sum(stock.values())} in {region}"


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
