from collections.abc import Iterable

from . import _core
from ._errors import Error, ToolError
from ._json import dump, dump_received


class Result:
    """A tool's answer, where a plain return value is not enough.

    Args:
        text: What the model reads.
        data: Anything that has a form in JSON.
        media: Images, sounds and files, each as its bytes and its media type.
        is_error: Marks it as a failure.
    """

    def __init__(
        self,
        text: str = "",
        *,
        data: object = None,
        media: Iterable[tuple[bytes, str]] = (),
        is_error: bool = False,
    ) -> None:
        status = "failure" if is_error else "success"
        self._native = _core.ToolResult(
            status, text, None if data is None else dump(data), list(media)
        )

    @staticmethod
    def from_http(status: int, content_type: str, body: bytes) -> "Result":
        """An error status is a failure with its body, and an image stays an image."""
        result = Result()
        result._native = _core.ToolResult.from_http(status, content_type, body)
        return result


def native_result(value: object) -> _core.ToolResult:
    if isinstance(value, Result):
        return value._native
    if isinstance(value, Error):
        return Result(f"The call was not run:\n{value.feedback}", is_error=True)._native
    if isinstance(value, ToolError):
        return Result(str(value), is_error=True)._native
    if isinstance(value, BaseException):
        return Result("The tool failed unexpectedly.", is_error=True)._native
    if isinstance(value, bytes):
        return Result(media=[(value, "")])._native
    # By name, so that the MCP SDK need not be installed.
    if type(value).__name__ == "CallToolResult":
        return _core.ToolResult.from_mcp(dump_received(value))
    return _core.ToolResult.from_value(dump(value))
