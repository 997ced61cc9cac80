"""The two drivers of a turn. The core decodes, orders and answers; these only run Python's code."""

import asyncio
import functools
import logging
import time
from collections.abc import Awaitable, Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._context import Context
from ._errors import Error
from ._json import load, load_arguments
from ._responses import Call
from ._results import log, native_result, refusal
from ._work import TIMED_OUT, Running, Work, awaited_outcome, is_in_a_loop, outcome


@dataclass(frozen=True, kw_only=True)
class Decoded:
    """A call whose arguments are restored and valid."""

    name: str
    """The tool's name, as its author gave it, after its source's prefix."""
    arguments: Any
    repairs: list[tuple[str, str]]
    """The code and the path of each."""
    read_only: bool = field(default=False, compare=False)
    """Whether its tool says that it changes nothing. An MCP server may say so untruly."""
    call_id: str | None = field(default=None, compare=False)
    context: Any = field(default=None, compare=False, repr=False)
    """What the caller gave as `context=`."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What became of one call."""

    call: Call
    status: Literal["success", "failure", "rejected", "denied", "timeout"] | None
    """`None` while it has no result."""
    decoded: Decoded | None
    """With its repairs. `None` if it could not be decoded, or has not had its turn."""


Permission: TypeAlias = Callable[[Decoded], bool | str | Awaitable[bool | str]]


class Runner(NamedTuple):
    """What a toolbox gives its turns."""

    bind: Callable[[str, str, Context[object]], Work | None]
    """Takes a tool's name and valid arguments as JSON. It gives `None` if there is no handler."""
    tool_of: Callable[[Call], str | None]
    permission: Permission | None
    has_async_code: bool


class Step(NamedTuple):
    """A call that has been decoded, and has no result yet."""

    native: _core.PendingCall
    decoded: Decoded
    work: Work | None


class Turn:
    """The calls of one response, and their results so far. Get one from `Toolbox.turn`."""

    def __init__(
        self, native: _core.Turn, calls: list[Call], runner: Runner, context: object
    ) -> None:
        self._native, self._calls, self._runner, self._context = native, calls, runner, context
        self._decoded: dict[int, Decoded] = {}
        self._pending: list[Step] = []
        self._is_running = False
        self._starts: dict[int, float] = {}
        self._logged: set[int] = set()

    def run(self) -> list[Decoded]:
        """Runs the calls in order, and stops at those whose tools have no handler.

        It gives those: `answer` or `reject` each, and run again. At the end it gives none.
        """
        if self._runner.has_async_code and is_in_a_loop():
            raise RuntimeError(
                "`run` would block the loop that a handler may need; use `run_async`"
            )
        with closing(self._batches()) as batches:
            for batch in batches:
                running: list[tuple[Step, Running]] = []
                try:
                    for step in filter(None, map(self._prepare, batch)):
                        ask = self._question(step)
                        if not (work := self._admit(step, outcome(ask) if ask else True)):
                            continue
                        if len(batch) == 1 and step.native.timeout() is None:
                            self._settle(step, outcome(work))
                        else:
                            running.append((step, Running(work, step.native.timeout())))
                    for step, job in running:
                        self._settle(step, job.outcome())
                finally:
                    for _, job in running:
                        job.cancel()
        return [step.decoded for step in self._pending]

    async def run_async(self) -> list[Decoded]:
        """Like `run`, on asyncio. A plain handler runs on a thread."""

        async def settle(step: Step, work: Work) -> None:
            self._settle(step, await awaited_outcome(work, step.native.timeout()))

        with closing(self._batches()) as batches:
            for batch in batches:
                allowed = []
                for step in filter(None, map(self._prepare, batch)):
                    ask = self._question(step)
                    if work := self._admit(step, await awaited_outcome(ask) if ask else True):
                        allowed.append((step, work))
                await asyncio.gather(*(settle(*one) for one in allowed))
        return [step.decoded for step in self._pending]

    def answer(self, call: Decoded, result: object) -> None:
        """Gives a call from `run` its result: whatever a handler may return, or an exception."""
        self._settle(self._take(call), result)

    def reject(self, call: Decoded, reason: str = "") -> None:
        """Tells the model that the user said no to a call from `run`."""
        self._answer(self._take(call).native, _core.ToolResult.rejection(reason))

    @property
    def outcomes(self) -> list[Outcome]:
        """One for each call, in order."""
        statuses = zip(self._calls, self._native.statuses(), strict=True)
        return [
            Outcome(call=call, status=status, decoded=self._decoded.get(position))
            for position, (call, status) in enumerate(statuses)
        ]

    def reply(self) -> list[Any]:
        """The messages that answer every call. One without a result is reported as failed."""
        return [load(message) for message in self._native.reply()]

    def _batches(self) -> Generator[list[_core.PendingCall], None, None]:
        """The calls that may run together, until one must wait for an answer."""
        if self._is_running:
            raise RuntimeError("the turn is running already")
        self._is_running = True
        try:
            while not self._pending:
                batch = self._native.next_batch()
                self._log()  # The calls that could not be decoded.
                if not batch:
                    return
                yield batch
        finally:
            self._is_running = False

    def _prepare(self, call: _core.PendingCall) -> Step | None:
        position, name, (text, repairs) = call.decoded()
        self._starts[position] = time.monotonic()
        context = Context(self._context, self._calls[position].id)
        try:
            decoded = self._decoded[position] = Decoded(
                name=name,
                arguments=load_arguments(text),
                repairs=repairs,
                read_only=call.is_read_only(),
                call_id=context.call_id,
                context=context.value,
            )
            return Step(call, decoded, self._runner.bind(name, text, context))
        except Error as error:
            self._answer(call, refusal(error))
        except Exception as error:
            self._answer(call, native_result(name, error))
        return None

    def _question(self, step: Step) -> Work | None:
        hook = self._runner.permission
        return (
            functools.partial(hook, step.decoded)
            if hook and step.native.needs_permission()
            else None
        )

    def _admit(self, step: Step, verdict: object) -> Work | None:
        """The work to do, unless the call is denied or must wait for an answer."""
        if denied := step.native.refusal(_denial(verdict)):
            self._answer(step.native, denied)
            return None
        if not step.work:
            self._pending.append(step)
        return step.work

    def _settle(self, step: Step, ended: object) -> None:
        is_late = ended is TIMED_OUT
        result = step.native.time_out() if is_late else native_result(step.decoded.name, ended)
        self._answer(step.native, result)

    def _answer(self, call: _core.PendingCall, result: _core.ToolResult) -> None:
        self._native.answer(call, result)
        self._log()

    def _log(self) -> None:
        """One line for each call that has got its result. A name that no tool has may hold values."""
        if not log.isEnabledFor(logging.INFO):
            return
        for position, status in enumerate(self._native.statuses()):
            if status is None or position in self._logged:
                continue
            self._logged.add(position)
            call, decoded, now = (
                self._calls[position],
                self._decoded.get(position),
                time.monotonic(),
            )
            tool = self._runner.tool_of(call)
            repairs = sorted({code for code, _ in decoded.repairs}) if decoded else []
            millis = round((now - self._starts.get(position, now)) * 1000)
            facts = {
                "tool": tool,
                "call_id": call.id,
                "status": status,
                "repairs": repairs,
                "millis": millis,
            }
            notes = f" ({', '.join(repairs)})" if repairs else ""
            subject = f"call {tool!r}" if tool else "call"
            log.info("%s: %s%s in %d ms", subject, status, notes, millis, extra={"toolwire": facts})

    def _take(self, call: Decoded) -> Step:
        for position, step in enumerate(self._pending):
            if step.decoded is call or (call.call_id and step.decoded.call_id == call.call_id):
                return self._pending.pop(position)
        raise ValueError(f"this call to `{call.name}` does not wait for an answer")


def _denial(verdict: object) -> str | None:
    """Anything but `True` denies, so a hook that fails or forgets to answer lets nothing run."""
    if isinstance(verdict, Exception):
        log.error("the permission hook failed", exc_info=verdict)
    if verdict is True:
        return None
    return verdict.encode(errors="replace").decode() if isinstance(verdict, str) else ""
