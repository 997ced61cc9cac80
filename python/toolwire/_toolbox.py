import inspect
import math
from collections.abc import Iterable
from typing import Any, Literal

from . import _core
from ._errors import Error
from ._json import load, load_arguments
from ._responses import Call, Response
from ._results import log, native_result, refusal
from ._schemas import Change, changes
from ._settings import Options, Target, native_target
from ._tools import collect
from ._turn import Decoded, Handler, Permission, Runner
from ._work import is_in_a_loop


class Toolbox:
    """Tools that are compiled for one target, and can be run.

    Args:
        tools: One of these, or a list: a function, a `Tool`, a pydantic model, an `OpenApi`, MCP's
            tool or list of tools, any API's declaration as a dict, or a text or `Path` with tools.
        target: A target's name, or the `Path` of a target file.
        api: The format of requests and responses, in place of the target's usual one.
        handler: Runs the tools that have no handler of their own. It gets the name and the
            arguments, as MCP's `call_tool` does.
        permission: Is asked before each call runs. `True` allows it, and a string denies it with
            that reason. It may be async, like any handler.
        timeout: The seconds that a call may take. With `None`, `run` uses no thread for a call
            that runs alone.

    Raises:
        Error: If two tools have one name, or one that was written in Python cannot be compiled.
    """

    api: str
    errors: list[Error]
    """Why other tools were set aside, and what is wrong with the request as a whole."""

    def __init__(
        self,
        tools: object,
        target: Target,
        *,
        api: str | None = None,
        handler: Handler | None = None,
        permission: Permission | None = None,
        timeout: float | None = 120,
        options: Options | None = None,
    ) -> None:
        native = native_target(target, api)
        collected, defined = collect(tools, options)
        timeouts = {
            one.name: one.settings.timeout for one in defined if one.settings.timeout is not None
        }
        if any(seconds is not None and seconds <= 0 for seconds in (timeout, *timeouts.values())):
            raise ValueError("a timeout must be positive, or `None`")
        concurrent = [one.name for one in defined if one.settings.concurrent]
        self._native = _core.Toolbox(
            collected, native, options, timeout or math.inf, timeouts, concurrent
        )
        self._runner = Runner(
            {one.name: one.bind for one in defined if one.bind}, handler, permission
        )
        self.api, self.errors = native.api, self._native.errors()
        for error in self.errors:
            if any(error.tool == one.name for one in defined):
                raise error
            log.warning("%s", error)
        functions = [handler, permission, *(one.settings.handler for one in defined)]
        self._has_async_code = any(map(inspect.iscoroutinefunction, functions))

    @property
    def tools(self) -> Any:
        """The value of the request's `tools` field."""
        return self._native.declarations()

    def fields(
        self, choice: Literal["auto", "none", "required"] = "auto", *, tool: str | None = None
    ) -> Any:
        """The tools and the choice, where the API wants them. `tool` names one that must be called."""
        if choice not in ("auto", "none", "required"):
            raise ValueError(f"there is no choice {choice!r}; to force a tool, pass `tool=`")
        return self._native.fields(choice, tool)

    def report(self) -> list[Change]:
        """Every rewrite and loss."""
        return changes(self._native.report())

    def read(self, received: object) -> Response:
        """Reads an SDK's response or stream, a dict, or a raw body."""
        return Response(received, self.api)

    def run(self, calls: Iterable[Call]) -> list[Any]:
        """Decodes and runs the calls, and gives the messages that answer them all.

        Bad arguments, a denial, an exception or a timeout becomes that call's result.
        """
        if self._has_async_code and is_in_a_loop():
            raise RuntimeError(
                "`run` would block the loop that a handler may need; use `run_async`"
            )
        turn = self._native.turn(list(calls))
        self._runner.run(turn)
        return [load(message) for message in turn.reply()]

    async def run_async(self, calls: Iterable[Call]) -> list[Any]:
        """Like `run`, on asyncio. A plain handler runs on a thread."""
        turn = self._native.turn(list(calls))
        await self._runner.run_async(turn)
        return [load(message) for message in turn.reply()]

    def decode(self, call: Call) -> Decoded:
        """Finds a call's tool, and restores, repairs and validates its arguments as JSON."""
        name, (text, repairs) = self._native.decode(call)
        return Decoded(name=name, arguments=load_arguments(text), repairs=repairs)

    def reply(self, results: Iterable[tuple[Call, object]]) -> list[Any]:
        """The messages for calls that you ran yourself.

        A result is whatever a handler may return, or an exception, such as the one from `decode`.
        """
        pairs = list(results)
        natives = [
            refusal(result) if isinstance(result, Error) else native_result(call.name, result)
            for call, result in pairs
        ]
        return [
            load(message) for message in self._native.reply([call for call, _ in pairs], natives)
        ]
