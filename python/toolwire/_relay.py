"""One request to a model. It does what the core's driver says, for a blocking or an async client."""

import functools
import logging
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._results import log

Headers = list[tuple[str, str]]


class Step(NamedTuple):
    kind: str
    status: int
    path: str
    headers: Headers
    body: bytes | None


def library_of(request: object) -> Any:
    """httpx2 or httpx, whichever the request is of."""
    *_, own, _ = type(request).__mro__
    return sys.modules[own.__module__.partition(".")[0]]


class _Relay:
    def __init__(self, gateway: _core.Gateway, request: Any, send: Callable[[Any], Any]) -> None:
        self._library, self._given, self._send = library_of(request), request, send
        origin = f"{request.url.scheme}://{request.url.netloc.decode()}"
        self._driver = gateway.drive(
            origin, request.url.raw_path.decode(), _as_text(request.headers), request.content
        )
        self._response: Any = None
        self._pieces: Any = None
        self._is_reported = False

    def _request(self, step: Step) -> Any:
        if step.body is None:
            return self._given
        return self._library.Request(
            "POST",
            self._given.url.copy_with(raw_path=step.path.encode()),
            headers=_as_bytes(step.headers),
            content=step.body,
            extensions=self._given.extensions,
        )

    def _answered(self, response: Any) -> None:
        self._response, self._pieces = response, None
        self._driver.answered(response.status_code, _as_text(response.headers))

    def _response_for(self, step: Step) -> Any:
        if step.kind == "pass":
            self._report()
            return self._response
        return self._library.Response(
            step.status,
            headers=_as_bytes(step.headers),
            extensions=self._response and self._response.extensions,
            stream=stream_class(Stream, self._library)(self)
            if step.body is None
            else self._library.ByteStream(step.body),
        )

    def _report(self) -> None:
        level = logging.WARNING if self._driver.has_errors() else logging.INFO
        if not self._is_reported and log.isEnabledFor(level):
            line, data = self._driver.report()
            log.log(level, "%s", line, extra={"toolwire": data})
        self._is_reported = True


class Relay(_Relay):
    def respond(self) -> Any:
        return self._response_for(self.step_for_client())

    def step_for_client(self) -> Step:
        try:
            while (step := Step(*self._driver.step())).kind in ("send", "read"):
                try:
                    self._take(step)
                except Exception:
                    # A failure of the network is the client's own, unless it was a retry's.
                    if self._is_reported or not self._driver.fall_back():
                        raise
        except BaseException:
            self.close()
            raise
        if step.kind in ("respond", "done"):
            self.close()
        return step

    def _take(self, step: Step) -> None:
        if step.kind == "send":
            self._answered(self._send(self._request(step)))
        else:
            self._pieces = self._pieces or self._response.iter_bytes()
            self._driver.received(next(self._pieces, None))

    def close(self) -> None:
        self._report()
        if self._response:
            self._response.close()


class AsyncRelay(_Relay):
    async def respond(self) -> Any:
        return self._response_for(await self.step_for_client())

    async def step_for_client(self) -> Step:
        try:
            while (step := Step(*self._driver.step())).kind in ("send", "read"):
                try:
                    await self._take(step)
                except Exception:
                    if self._is_reported or not self._driver.fall_back():
                        raise
        except BaseException:
            await self.close()
            raise
        if step.kind in ("respond", "done"):
            await self.close()
        return step

    async def _take(self, step: Step) -> None:
        if step.kind == "send":
            self._answered(await self._send(self._request(step)))
        else:
            self._pieces = self._pieces or self._response.aiter_bytes()
            self._driver.received(await anext(self._pieces, None))

    async def close(self) -> None:
        self._report()
        if self._response:
            await self._response.aclose()


class Stream:
    """A rewritten stream. Closing it closes the provider's, even before its first piece."""

    def __init__(self, relay: Any) -> None:
        self._relay = relay

    def __iter__(self) -> Iterator[bytes]:
        while body := self._relay.step_for_client().body:
            yield body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while body := (await self._relay.step_for_client()).body:
            yield body

    def close(self) -> None:
        self._relay.close()

    async def aclose(self) -> None:
        await self._relay.close()


@functools.cache
def stream_class(kind: type, library: Any) -> type:
    """Each library takes only streams of its own classes."""
    return type(kind.__name__, (kind, library.SyncByteStream, library.AsyncByteStream), {})


def _as_text(headers: Any) -> Headers:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers.raw]


def _as_bytes(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
