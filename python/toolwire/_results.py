import logging
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from . import _core
from ._context import is_of_framework
from ._errors import Error, ToolError
from ._json import dump_received, dump_result

log = logging.getLogger("toolwire")


@dataclass(frozen=True)
class Result:
    """A tool's answer, where a plain return value is not enough."""

    text: str = ""
    _: KW_ONLY
    data: object = None
    """Anything that has a form in JSON."""
    media: Sequence[tuple[bytes, str]] = ()
    """Images, sounds and files, each as its bytes and its media type."""
    is_error: bool = False
    _http: tuple[int, str, bytes] | None = field(default=None, repr=False)

    @staticmethod
    def from_http(status: int, content_type: str, body: bytes) -> "Result":
        """An error status is a failure with its body, and an image stays an image."""
        return Result(is_error=not 200 <= status < 300, _http=(status, content_type, body))


def native_result(tool: str, outcome: object) -> _core.ToolResult:
    """It never raises. What the model must not read goes to the log."""
    try:
        return _converted(outcome)
    except Exception:
        log.exception("the tool `%s` failed", tool)
        return _converted(Result("The tool failed unexpectedly.", is_error=True))


def refusal(error: Error) -> _core.ToolResult:
    return _core.ToolResult.refusal(error.code, error.feedback)


def _converted(value: object) -> _core.ToolResult:
    if isinstance(value, ToolError):
        value = Result(str(value), is_error=True)
    elif isinstance(value, BaseException):
        raise value
    elif isinstance(value, bytes):
        value = Result(media=[(value, "")])
    elif is_of_framework("copilot-result", type(value)):
        value = dict(vars(value))
    if isinstance(value, Result):
        if value._http:
            return _core.ToolResult.from_http(*value._http)
        data = None if value.data is None else dump_result(value.data)
        return _core.ToolResult(bool(value.is_error), value.text, data, list(value.media))
    # By name, so that the MCP SDK need not be installed.
    if type(value).__name__ == "CallToolResult":
        return _core.ToolResult.from_mcp(dump_received(value, is_lossy=True))
    return _core.ToolResult.from_value(dump_result(value))
