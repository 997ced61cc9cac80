from collections.abc import Iterable, Mapping


class Error(ValueError):
    """A schema, a call or a response that toolwire cannot take."""

    code: str
    """A stable name, such as `invalid-arguments` or `truncated`."""
    tool: str | None
    path: str | None
    """A JSON Pointer to the first fault, in the source's terms."""
    feedback: str
    """What to tell the model, in the names that it was shown."""
    problems: list[tuple[str, str]]
    """What is wrong with a value: the path and the message for each place."""

    def __init__(
        self,
        message: str,
        code: str,
        tool: str | None,
        path: str | None,
        feedback: str,
        problems: Iterable[Mapping[str, str]] = (),
    ) -> None:
        super().__init__(message, code, tool, path, feedback)
        self.code, self.tool, self.path, self.feedback = code, tool, path, feedback
        self.problems = [(one["path"], one["message"]) for one in problems]

    def __str__(self) -> str:
        return str(self.args[0])


class ToolError(Exception):
    """Raise it in a handler to tell the model why its call failed.

    Any other exception may hold secrets, so it is logged and the model gets fixed text.
    """
