"""One request of a `Transport`: all that is the same for blocking and async clients."""

import functools
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

from . import _core
from ._errors import Error
from ._results import log

BODY_HEADERS = {"transfer-encoding", *_core.Gateway.body_headers()}


def library_of(request: object) -> Any:
    """httpx2 or httpx, whichever the request is of."""
    *_, own, _ = type(request).__mro__
    return sys.modules[own.__module__.partition(".")[0]]


class Relay:
    def __init__(self, gateway: _core.Gateway, request: Any, body: bytes) -> None:
        self._library, self._original, url = library_of(request), request, request.url
        path = url.raw_path.decode()
        self.exchange, sent = gateway.exchange(
            f"{url.scheme}://{url.netloc.decode()}{url.path}", path, body
        )
        self.request = request if sent is None else self._with_body(sent)
        refusal = gateway.refusal(path, request.headers.get("authorization", ""))
        self.refusal = self._error(400, refusal) if refusal and sent else None
        self._answered: Any = None
        """The response of the attempt that the client gets."""
        self._failure: Any = None

    def passes(self, response: Any) -> bool:
        """Whether the response goes to the client as it is."""
        passes = not (response.is_success and self.exchange.rewrites_answer())
        if passes:
            self.report()
        return passes

    def streams(self, response: Any) -> bool:
        kind: str = response.headers.get("content-type", "")
        return self.exchange.rewrites_stream() or kind.startswith("text/event-stream")

    def check_retry(self, response: Any) -> None:
        if not response.is_success:
            message = f"a retry got the status {response.status_code}"
            raise Error(message, "provider-error", None, None, message)

    def finish(self, response: Any) -> tuple[bytes, Any]:
        """The last bytes of an attempt, and the request for the next if there is one."""
        last, retry = self.exchange.finish()
        self._answered = response
        # The provider would answer a repeated key with the same wrong answer.
        return last, retry and self._with_body(retry, "idempotency-key")

    def recover(self, error: Exception) -> bytes:
        """The bytes that end an answer which has failed. A failure of the network is the client's."""
        if (earlier_attempt := self.exchange.give_up()) is not None:
            log.warning(
                "a retry failed (%s), so the attempt before it stands",
                error if isinstance(error, Error) else type(error).__name__,
            )
            return earlier_attempt
        if not isinstance(error, Error):
            raise error
        status = 413 if error.code == "limit-exceeded" else 502
        last = self.exchange.fail(status, str(error))
        self._failure = self._error(status, last)
        return last

    def whole(self, pieces: list[bytes]) -> Any:
        return self._failure or self._like(
            self._answered, self._library.ByteStream(b"".join(pieces))
        )

    def streamed(self, response: Any, pieces: object) -> Any:
        return self._like(response, _body_class(self._library)(pieces, response))

    def report(self) -> None:
        level = logging.WARNING if self.exchange.has_errors() else logging.INFO
        if log.isEnabledFor(level):
            line, data = self.exchange.report()
            log.log(level, "%s", line, extra={"toolwire": data})

    def _with_body(self, body: bytes, *stale: str) -> Any:
        old = self._original
        headers = _without(old.headers, {*BODY_HEADERS, *stale})
        return self._library.Request(
            old.method, old.url, headers=headers, content=body, extensions=old.extensions
        )

    def _like(self, response: Any, stream: object) -> Any:
        headers = _without(response.headers, BODY_HEADERS)
        return self._library.Response(
            response.status_code, headers=headers, extensions=response.extensions, stream=stream
        )

    def _error(self, status: int, body: bytes) -> Any:
        return self._library.Response(
            status, headers={"content-type": "application/json"}, content=body
        )


def _without(headers: Any, names: set[str]) -> list[tuple[bytes, bytes]]:
    return [
        (name, value) for name, value in headers.raw if name.decode("latin-1").lower() not in names
    ]


class Body:
    """A rewritten stream. Closing it closes the provider's, even before its first piece."""

    def __init__(self, pieces: Any, first: Any) -> None:
        self._pieces, self._first = pieces, first

    def __iter__(self) -> Iterator[bytes]:
        return filter(None, self._pieces)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._pieces:
            if piece:
                yield piece

    def close(self) -> None:
        self._first.close()
        # Another thread may be reading, and then meets the closed connection.
        if not self._pieces.gi_running:
            self._pieces.close()

    async def aclose(self) -> None:
        await self._first.aclose()
        if not self._pieces.ag_running:
            await self._pieces.aclose()


@functools.cache
def _body_class(library: Any) -> type:
    """Each library takes only streams of its own classes."""
    return type("Body", (Body, library.SyncByteStream, library.AsyncByteStream), {})
