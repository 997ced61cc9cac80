import json

import pytest
from support import python


@pytest.fixture
def stub(tmp_path):
    """The arguments that put the stub server, with a few tools, behind the proxy."""
    labels = {"type": "object", "additionalProperties": {"type": "string"}}
    properties = {"act": {"type": "string"}, "n": {"type": "integer"}, "labels": labels}
    schema = {"type": "object", "properties": properties}
    tools = [{"name": f"do.{n}", "inputSchema": schema, "execution": {"x": n}} for n in range(9)]
    broken = {"name": "broken", "inputSchema": {"$ref": "#/gone"}}
    file = tmp_path / "tools.json"
    file.write_text(json.dumps({"tools": [*tools, broken]}))
    return ["--", *python("stub_server.py", file)]
