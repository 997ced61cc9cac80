class Error(ValueError):
    """A schema, a call or a response that toolwire cannot take."""

    code: str
    """A stable name, such as `invalid-arguments` or `truncated`."""
    tool: str | None
    path: str | None
    """A JSON Pointer to the first fault, in the source's terms."""
    feedback: str
    """What to tell the model, in the names that it was shown."""

    def __init__(
        self, message: str, code: str, tool: str | None, path: str | None, feedback: str
    ) -> None:
        super().__init__(message, code, tool, path, feedback)
        self.code, self.tool, self.path, self.feedback = code, tool, path, feedback

    def __str__(self) -> str:
        return str(self.args[0])


class ToolError(Exception):
    """Raise it in a handler to tell the model why its call failed.

    Any other exception may hold secrets, so it is logged and the model gets fixed text.
    """
