"""Runs plain or async code from either kind of caller. An outcome is what it returns or raises."""

import asyncio
import contextlib
import contextvars
import functools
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
TIMED_OUT = object()
# Seconds that a cancelled coroutine gets to clean up.
GRACE = 1


def outcome(work: Work, cancelled: Future[None] | None = None) -> object:
    value = _guarded(work)
    if not inspect.isawaitable(value):
        return value
    task = asyncio.run_coroutine_threadsafe(_awaited(value), _loop(os.getpid()))
    if cancelled:
        cancelled.add_done_callback(lambda _: task.cancel())
    try:
        return _guarded(task.result)
    finally:
        task.cancel()  # Ctrl-C ends only the wait.


async def awaited_outcome(work: Work, seconds: float | None = None) -> object:
    """`TIMED_OUT` if it takes longer than `seconds`."""

    async def attempt() -> object:
        if inspect.iscoroutinefunction(work):
            return await _awaited(work())
        # No future of asyncio's can hold a `StopIteration` that was raised.
        return await _awaited(await asyncio.wrap_future(_thread(lambda: _guarded(work))))

    # In a task of its own, so that a cancellation inside the work is told from the caller's.
    task = asyncio.ensure_future(attempt())
    try:
        done, _ = await asyncio.wait([task], timeout=seconds)
        return _guarded(task.result) if done else TIMED_OUT
    finally:
        if task.cancel():
            await asyncio.wait([task], timeout=GRACE)


class Running:
    """Work on a thread, which can be given up on."""

    def __init__(self, work: Work, seconds: float | None) -> None:
        self._deadline = time.monotonic() + min(seconds or FOREVER, FOREVER)
        self._cancelled: Future[None] = Future()
        self._ended = _thread(lambda: outcome(work, self._cancelled))

    def outcome(self) -> object:
        """Waits for it. `TIMED_OUT` if it does not end in time."""
        if wait([self._ended], self._deadline - time.monotonic()).done:
            return self._ended.result()
        self.cancel()
        return TIMED_OUT

    def cancel(self) -> None:
        """Stops a coroutine. Nothing can stop a plain function."""
        self._cancelled.cancel()


def _guarded(work: Work) -> object:
    """Only Ctrl-C and `sys.exit` reach the caller. All else is the outcome."""
    try:
        return work()
    except Exception as error:
        return error
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        failure = RuntimeError(f"it ended with {type(error).__name__}")
        failure.__cause__ = error
        return failure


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
            _thread(functools.partial(_keep_running, _loops[process]))
        return _loops[process]


def _keep_running(loop: asyncio.AbstractEventLoop) -> None:
    """`sys.exit` in any task stops a loop. That task's caller hears of it, and the rest go on."""
    while True:
        with contextlib.suppress(KeyboardInterrupt, SystemExit):
            loop.run_forever()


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
