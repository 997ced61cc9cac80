"""The gateway as a transport for httpx2 and httpx. It only moves bytes: the core rewrites them."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from ._relay import AsyncRelay, Relay, library_of
from ._settings import Api, Options, Target, native_target

if TYPE_CHECKING:
    import httpx
    import httpx2
    from typing_extensions import Self

    class _Base(
        httpx2.BaseTransport,
        httpx2.AsyncBaseTransport,
        httpx.BaseTransport,
        httpx.AsyncBaseTransport,
    ):
        def handle_request(self, request: Any) -> Any: ...
        async def handle_async_request(self, request: Any) -> Any: ...

    _Own = (
        httpx2.BaseTransport
        | httpx2.AsyncBaseTransport
        | httpx.BaseTransport
        | httpx.AsyncBaseTransport
    )
else:
    # Neither library is needed until a client of it sends a request.
    _Base = object


class GatewaySettings(NamedTuple):
    provider: str | None
    upstream_api: Api | None
    upstream_model: str | None
    max_output_tokens: int | None
    thinking: bool
    retries: int
    text_calls: bool
    prompt_tools: bool
    streamed_tools: list[str]
    max_held_bytes: int
    options: Options | None


class Transport(_Base):
    """Compiles the tools of each request to a model, and restores, repairs and validates its calls.

    Give it to a blocking or an async HTTP client, and that to your SDK. Other requests pass as they are.

    Args:
        target: A target's name, or the `Path` of a target file. Without one, each request's host,
            API and model choose it, and only a tool that asks for strict mode is strict.
        transport: Your own, of the same library as the client, which sends the requests. The default obeys `HTTPS_PROXY` and the like.
        provider: Who is behind a URL that does not tell, such as `groq`.
        upstream_api: The API that the provider speaks. A request in another is translated.
        upstream_model: The model to ask in every request. Answers keep the client's name for it.
        max_output_tokens: Lowers each request's limit on the output to this.
        thinking: With `False`, no request asks the model to think.
        retries: Asks the model again with feedback, up to so many times, after a wrong call.
        text_calls: Turns calls that the model wrote as text into ordinary calls.
        prompt_tools: Offers tools in the system text, for a model or server with no tool API.
        streamed_tools: The tools whose calls stream as an output does, such as `final_result`.
        max_held_bytes: The most that is held back of one answer.
    """

    def __init__(
        self,
        target: Target | None = None,
        *,
        transport: "_Own | None" = None,
        provider: str | None = None,
        upstream_api: Api | None = None,
        upstream_model: str | None = None,
        max_output_tokens: int | None = None,
        thinking: bool = True,
        retries: int = 0,
        text_calls: bool = False,
        prompt_tools: bool = False,
        streamed_tools: str | Iterable[str] = (),
        max_held_bytes: int = 64 << 20,
        options: Options | None = None,
    ) -> None:
        if min(retries, max_held_bytes, max_output_tokens or 0) < 0:
            raise ValueError("a count cannot be negative")
        streamed = [streamed_tools] if isinstance(streamed_tools, str) else list(streamed_tools)
        settings = GatewaySettings(
            provider=provider,
            upstream_api=upstream_api,
            upstream_model=upstream_model,
            max_output_tokens=max_output_tokens,
            thinking=thinking,
            retries=retries,
            text_calls=text_calls,
            prompt_tools=prompt_tools,
            streamed_tools=streamed,
            max_held_bytes=max_held_bytes,
            options=options,
        )
        self._gateway = _core.Gateway(native_target(target) if target else None, settings)
        self._own: Any = transport
        self._clients: dict[tuple[str, Any], Any] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: Any) -> Any:
        if not self._rewrites(request):
            return self._send(request)
        request.read()
        return Relay(self._gateway, request, self._send).respond()

    async def handle_async_request(self, request: Any) -> Any:
        if not self._rewrites(request):
            return await self._send_async(request)
        await request.aread()
        return await AsyncRelay(self._gateway, request, self._send_async).respond()

    def _rewrites(self, request: Any) -> bool:
        return request.method == "POST" and self._gateway.rewrites(request.url.path)

    def _send(self, request: Any) -> Any:
        if self._own:
            return self._own.handle_request(request)
        return self._client("Client", request).send(request, stream=True)

    async def _send_async(self, request: Any) -> Any:
        if self._own:
            return await self._own.handle_async_request(request)
        return await self._client("AsyncClient", request).send(request, stream=True)

    def _client(self, kind: str, request: Any) -> Any:
        """A client and not a bare transport, since only that finds a proxy in the environment."""
        library = library_of(request)
        with self._lock:
            if (kind, library) not in self._clients:
                # As many connections as the SDKs allow themselves.
                limits = library.Limits(max_connections=1000, max_keepalive_connections=100)
                self._clients[kind, library] = getattr(library, kind)(limits=limits)
            return self._clients[kind, library]

    def _to_close(self, kind: str) -> list[Any]:
        with self._lock:
            own = [self._clients.pop(key) for key in list(self._clients) if key[0] == kind]
        return [self._own] if self._own else own

    def close(self) -> None:
        for sender in self._to_close("Client"):
            sender.close()

    async def aclose(self) -> None:
        for sender in self._to_close("AsyncClient"):
            await sender.aclose()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object, **__: object) -> None:
        self.close()

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object, **__: object) -> None:
        await self.aclose()

    def __deepcopy__(self, _: object) -> "Transport":
        """SDKs copy their settings, and the copies should share the connections."""
        return self
