"""The two drivers of a turn. The core decodes, orders and answers; these only run Python's code."""

import contextvars
import functools
import inspect
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._errors import Error, ToolError
from ._json import load
from ._results import native_result
from ._tools import Work

log = logging.getLogger("toolwire")


@dataclass(frozen=True, kw_only=True)
class Decoded:
    """A call whose arguments are restored and valid."""

    name: str
    """The tool's name, as its author gave it."""
    arguments: Any
    repairs: list[tuple[str, str]]
    """The code and the path of each."""


Handler: TypeAlias = Callable[[str, Any], object]
Permission: TypeAlias = Callable[[Decoded], bool | str | Awaitable[bool | str]]


class Runner(NamedTuple):
    binders: dict[str, Callable[[str], Work]]
    handler: Handler | None
    permission: Permission | None

    def run(self, turn: _core.Turn) -> None:
        while batch := turn.next_batch():
            running = []
            for call in batch:
                work, decoded = self._prepare(call)
                if callable(work) and self.permission:
                    work = _permitted(work, _outcome(functools.partial(self.permission, decoded)))
                if not callable(work):
                    turn.answer(call, work)
                elif len(batch) == 1 and call.timeout() is None:
                    turn.answer(call, _result(_outcome(work)))
                else:
                    running.append(
                        (call, time.monotonic(), _on_thread(functools.partial(_outcome, work)))
                    )
            for call, start, future in running:
                limit = call.timeout()
                wait([future], None if limit is None else start + limit - time.monotonic())
                turn.answer(call, _result(future.result()) if future.done() else call.time_out())

    async def run_async(self, turn: _core.Turn) -> None:
        import asyncio

        async def answer(call: _core.PendingCall, work: Work) -> None:
            try:
                result = _result(await asyncio.wait_for(_awaited_outcome(work), call.timeout()))
            except asyncio.TimeoutError:
                result = call.time_out()
            turn.answer(call, result)

        while batch := turn.next_batch():
            allowed = []
            for call in batch:
                work, decoded = self._prepare(call)
                if callable(work) and self.permission:
                    work = _permitted(
                        work, await _awaited_outcome(functools.partial(self.permission, decoded))
                    )
                if callable(work):
                    allowed.append((call, work))
                else:
                    turn.answer(call, work)
            await asyncio.gather(*(answer(call, work) for call, work in allowed))

    def _prepare(self, call: _core.PendingCall) -> tuple[Work | _core.ToolResult, Decoded]:
        name, (text, repairs) = call.decoded()
        decoded = Decoded(name=name, arguments=load(text), repairs=repairs)
        try:
            if name in self.binders:
                return self.binders[name](text), decoded
            if self.handler:
                return functools.partial(self.handler, name, load(text)), decoded
            raise LookupError(f"the tool `{name}` has no handler")
        except Error as refusal:
            return native_result(refusal), decoded
        except Exception as error:
            return _result(error), decoded


def _permitted(work: Work, verdict: object) -> Work | _core.ToolResult:
    """Anything but `True` denies, so a hook that fails or forgets to answer lets nothing run."""
    if isinstance(verdict, Exception):
        log.error("the permission hook failed", exc_info=verdict)
    reason = verdict if isinstance(verdict, str) else ""
    return work if verdict is True else _core.ToolResult("denied", reason, None, [])


def _result(outcome: object) -> _core.ToolResult:
    try:
        if isinstance(outcome, Exception) and not isinstance(outcome, ToolError):
            raise outcome
        return native_result(outcome)
    except Exception:
        log.exception("a tool failed")
        return native_result(Exception())


def _outcome(work: Work) -> object:
    """What it returns or raises."""
    try:
        value = work()
        if not inspect.isawaitable(value):
            return value
        import asyncio

        # This thread may already have a loop.
        return _on_thread(lambda: asyncio.run(_awaited(value))).result()
    except Exception as error:
        return error


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


async def _awaited_outcome(work: Work) -> object:
    import asyncio

    try:
        is_async = inspect.iscoroutinefunction(work)
        return await _awaited(work() if is_async else await asyncio.wrap_future(_on_thread(work)))
    except Exception as error:
        return error


def _on_thread(work: Work) -> Future[object]:
    """Unlike an executor's, this thread does not keep the program alive once it is given up on."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except StopIteration as error:
            # No future of asyncio's can hold it.
            future.set_result(error)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future
