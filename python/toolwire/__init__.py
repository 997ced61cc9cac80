"""Write a tool once, and every model can call it.

Start from `Toolbox` for tools, `Output` for structured output, and `check` to lint a server.
"""

from ._check import Finding, check
from ._errors import Error, ToolError
from ._openapi import HttpRequest, OpenApi
from ._responses import Call, Response, ResponseStream
from ._results import Result
from ._schemas import Change, Compiled, Output
from ._settings import Options, target_for
from ._toolbox import Toolbox
from ._tools import Tool, tool
from ._turn import Decoded

__all__ = [
    "Call",
    "Change",
    "Compiled",
    "Decoded",
    "Error",
    "Finding",
    "HttpRequest",
    "OpenApi",
    "Options",
    "Output",
    "Response",
    "ResponseStream",
    "Result",
    "Tool",
    "ToolError",
    "Toolbox",
    "check",
    "target_for",
    "tool",
]
