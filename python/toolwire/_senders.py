"""What really sends a transport's requests, and when its connections are closed."""

import asyncio
import functools
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ._relay import library_of, stream_class


@dataclass(eq=False)
class Pool:
    """An HTTP client or transport, and how many of its responses are open."""

    sender: Any
    open_count: int = 0
    is_retired: bool = False


class Pools:
    """Connections that several clients share.

    Those of an async client belong to the event loop that opened them, so each loop has its own. A
    client that closes leaves them open until the last answer has been read.

    Args:
        own: The user's transport, which then sends everything.
    """

    def __init__(self, own: Any) -> None:
        self._own = own
        self._pools: dict[tuple[Any, ...], Pool] = {}
        # The garbage collector may close a client while this thread holds the lock.
        self._lock = threading.RLock()

    # Each of these is taken once for a request. A stream's later attempts are sent while it is read, when
    # its client is no longer among the callers.
    @property
    def handle_request(self) -> Callable[[Any], Any]:
        return functools.partial(self._send, _client_trusts_environment())

    @property
    def handle_async_request(self) -> Callable[[Any], Any]:
        return functools.partial(self._send_async, _client_trusts_environment())

    def _send(self, trusts_environment: bool, request: Any) -> Any:
        pool, response = self._acquire(request, trusts_environment, is_async=False), None
        try:
            send = self._own.handle_request if self._own else _streaming(pool.sender)
            response = send(request)
        finally:
            if not self._follows(pool, request, response):
                self.release(pool)
        return response

    async def _send_async(self, trusts_environment: bool, request: Any) -> Any:
        pool, response = self._acquire(request, trusts_environment, is_async=True), None
        try:
            send = self._own.handle_async_request if self._own else _streaming(pool.sender)
            response = await send(request)
        finally:
            if not self._follows(pool, request, response):
                await self.release_async(pool)
        return response

    def _acquire(self, request: Any, trusts: bool, *, is_async: bool) -> Pool:
        library = library_of(request)
        key = self._place(is_async) if self._own else (*self._place(is_async), library, trusts)
        with self._lock:
            if key not in self._pools:
                # What an ended loop has left can be neither used nor closed.
                for ended in [one for one in list(self._pools) if one[1] and one[1].is_closed()]:
                    del self._pools[ended]
                self._pools[key] = Pool(self._own or _default_client(library, is_async, trusts))
            self._pools[key].open_count += 1
            return self._pools[key]

    def _place(self, is_async: bool) -> tuple[bool, Any]:
        return is_async, _running_loop() if is_async and not self._own else None

    def _follows(self, pool: Pool, request: Any, response: Any) -> bool:
        """Whether the response is open, and so will release the pool when it is closed."""
        if response is None or response.is_closed:
            return False
        response.stream = stream_class(Counted, library_of(request))(response.stream, self, pool)
        return True

    def release(self, pool: Pool) -> None:
        if self._was_last(pool):
            pool.sender.close()

    async def release_async(self, pool: Pool) -> None:
        if self._was_last(pool):
            await pool.sender.aclose()

    def _was_last(self, pool: Pool) -> bool:
        with self._lock:
            pool.open_count -= 1
            is_last = pool.is_retired and not pool.open_count
            pool.is_retired &= not is_last
            return is_last

    def _retire(self, *, is_async: bool) -> list[Any]:
        """Gives the senders that can be closed at once."""
        place = self._place(is_async)
        with self._lock:
            if self._own:
                pools = [self._pools.setdefault(place, Pool(self._own))]
            else:
                pools = [self._pools.pop(key) for key in list(self._pools) if key[:2] == place]
            for pool in pools:
                pool.is_retired = pool.open_count > 0
            return [pool.sender for pool in pools if not pool.is_retired]

    def close(self) -> None:
        for sender in self._retire(is_async=False):
            sender.close()

    async def aclose(self) -> None:
        for sender in self._retire(is_async=True):
            await sender.aclose()


class Counted:
    """A response's body, which tells its pool when it is closed."""

    def __init__(self, stream: Any, pools: Pools, pool: Pool) -> None:
        self._stream, self._pools, self._held = stream, pools, [pool]

    def __iter__(self) -> Iterator[bytes]:
        yield from self._stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._stream:
            yield piece

    def close(self) -> None:
        try:
            self._stream.close()
        finally:
            if self._held:
                self._pools.release(self._held.pop())

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            if self._held:
                await self._pools.release_async(self._held.pop())


def _streaming(client: Any) -> Callable[[Any], Any]:
    return functools.partial(client.send, stream=True)


def _default_client(library: Any, is_async: bool, trusts_environment: bool) -> Any:
    """A client and not a bare transport, since only that finds a proxy in the environment."""
    # As many connections as the SDKs allow themselves.
    limits = library.Limits(max_connections=1000, max_keepalive_connections=100)
    kind = library.AsyncClient if is_async else library.Client
    return kind(limits=limits, trust_env=trusts_environment)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _client_trusts_environment() -> bool:
    """The `trust_env` of the client that is sending.

    A client tells its transport nothing about itself, so it is looked up among the callers. Otherwise
    a key would go to a proxy that the user has ruled out.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_send_single_request":
        frame = frame.f_back
    return bool(getattr(frame and frame.f_locals.get("self"), "trust_env", True))
