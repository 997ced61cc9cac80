"""Write a tool once, and every model can call it.

Start from `Transport` inside an SDK or a framework, `Toolbox` for a tool loop of your own, `Output`
for structured output, and `check` to lint a server.
"""

from ._check import Finding, check
from ._context import Context
from ._errors import Error, ToolError
from ._history import Mended, mend_history
from ._openapi import HttpRequest, OpenApi
from ._responses import Call, Delta, Response, ResponseStream, Usage
from ._results import Result
from ._schemas import Change, Compiled, Output, Partial
from ._settings import Api, ModelTarget, Options, target_for
from ._toolbox import CompiledTool, Toolbox
from ._tools import Source, Tool, tool
from ._transport import Transport
from ._turn import Decoded, Outcome, Turn

__all__ = [
    "Api",
    "Call",
    "Change",
    "Compiled",
    "CompiledTool",
    "Context",
    "Decoded",
    "Delta",
    "Error",
    "Finding",
    "HttpRequest",
    "Mended",
    "ModelTarget",
    "OpenApi",
    "Options",
    "Outcome",
    "Output",
    "Partial",
    "Response",
    "ResponseStream",
    "Result",
    "Source",
    "Tool",
    "ToolError",
    "Toolbox",
    "Transport",
    "Turn",
    "Usage",
    "check",
    "mend_history",
    "target_for",
    "tool",
]
