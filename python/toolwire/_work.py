"""Runs plain or async code from either kind of caller. An outcome is what it returns or raises."""

import asyncio
import contextvars
import inspect
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeAlias

Work: TypeAlias = Callable[[], object]
# A lock refuses a wait that is too long.
FOREVER = threading.TIMEOUT_MAX / 2


def outcome(work: Work, cancelled: Future[None] | None = None) -> object:
    try:
        value = work()
        if not inspect.isawaitable(value):
            return value
        task = asyncio.run_coroutine_threadsafe(_awaited(value), _loop(os.getpid()))
        if cancelled:
            cancelled.add_done_callback(lambda _: task.cancel())
        return task.result()
    except Exception as error:
        return error


async def awaited_outcome(work: Work) -> object:
    def guarded() -> object:
        # No future of asyncio's can hold a `StopIteration` that was raised.
        try:
            return work()
        except Exception as error:
            return error

    try:
        is_async = inspect.iscoroutinefunction(work)
        return await _awaited(work() if is_async else await asyncio.wrap_future(_thread(guarded)))
    except Exception as error:
        return error


class Running:
    """Work on a thread, which can be given up on."""

    def __init__(self, work: Work, seconds: float | None) -> None:
        self._deadline = time.monotonic() + min(seconds or FOREVER, FOREVER)
        self._cancelled: Future[None] = Future()
        self._ended = _thread(lambda: outcome(work, self._cancelled))
        self.outcome = self._ended.result

    def wait(self) -> bool:
        """Whether it ended in time. If not, a coroutine is cancelled."""
        is_done = bool(wait([self._ended], self._deadline - time.monotonic()).done)
        if not is_done:
            self._cancelled.set_result(None)
        return is_done


def is_in_a_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


_loops: dict[int, asyncio.AbstractEventLoop] = {}
_lock = threading.Lock()


def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all blocking callers, since a client's connections belong to their loop."""
    with _lock:
        if process not in _loops:
            _loops[process] = asyncio.new_event_loop()
            _thread(_loops[process].run_forever)
        return _loops[process]


def _thread(work: Work) -> Future[object]:
    """Unlike an executor's, it does not keep the program alive once it is given up on."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future
