"""The two drivers of a turn. The core decodes, orders and answers; these only run Python's code."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._errors import Error
from ._json import load_arguments
from ._results import log, native_result, refusal
from ._work import Running, Work, awaited_outcome, outcome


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
                if callable(work) and self.permission and call.needs_permission():
                    verdict = outcome(functools.partial(self.permission, decoded))
                    work = call.refusal(_denial(verdict)) or work
                if not callable(work):
                    turn.answer(call, work)
                elif len(batch) == 1 and call.timeout() is None:
                    turn.answer(call, native_result(decoded.name, outcome(work)))
                else:
                    running.append((call, decoded.name, Running(work, call.timeout())))
            for call, name, job in running:
                is_done = job.wait()
                turn.answer(
                    call, native_result(name, job.outcome()) if is_done else call.time_out()
                )

    async def run_async(self, turn: _core.Turn) -> None:
        async def answer(call: _core.PendingCall, name: str, work: Work) -> None:
            try:
                ended = await asyncio.wait_for(awaited_outcome(work), call.timeout())
                turn.answer(call, native_result(name, ended))
            except asyncio.TimeoutError:
                turn.answer(call, call.time_out())

        while batch := turn.next_batch():
            allowed = []
            for call in batch:
                work, decoded = self._prepare(call)
                if callable(work) and self.permission and call.needs_permission():
                    ask = functools.partial(self.permission, decoded)
                    work = call.refusal(_denial(await awaited_outcome(ask))) or work
                if callable(work):
                    allowed.append((call, decoded.name, work))
                else:
                    turn.answer(call, work)
            await asyncio.gather(*(answer(*one) for one in allowed))

    def _prepare(self, call: _core.PendingCall) -> tuple[Work | _core.ToolResult, Decoded]:
        name, (text, repairs) = call.decoded()
        decoded = Decoded(name=name, arguments=None, repairs=repairs)
        try:
            decoded = replace(decoded, arguments=load_arguments(text))
            if name in self.binders:
                return self.binders[name](text), decoded
            if self.handler:
                return functools.partial(self.handler, name, load_arguments(text)), decoded
            raise LookupError("it has no handler")
        except Error as error:
            return refusal(error), decoded
        except Exception as error:
            return native_result(name, error), decoded


def _denial(verdict: object) -> str | None:
    """Anything but `True` denies, so a hook that fails or forgets to answer lets nothing run."""
    if isinstance(verdict, Exception):
        log.error("the permission hook failed", exc_info=verdict)
    if verdict is True:
        return None
    return verdict if isinstance(verdict, str) else ""
