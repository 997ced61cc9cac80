"""The gateway as a transport for httpx2 and httpx. It only moves bytes: the core rewrites them."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from . import _core
from ._relay import AsyncRelay, Relay
from ._senders import Pools
from ._settings import Api, Options, Target, native_target
from ._wrapping import wrap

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

Client = TypeVar("Client")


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
    max_tools: int | None
    kept_tools: list[str]
    max_held_bytes: int
    options: Options | None


class Transport(_Base):
    """Compiles the tools of each request to a model, and restores, repairs and validates its calls.

    `wrap` puts it under your client. It is also a transport for httpx2 and httpx. Any number of clients and
    event loops may share one. Other requests pass as they are.

    Args:
        target: A target's name, or the `Path` of a target file. Without one, each request's host,
            API and model choose it, and only a tool that asks for strict mode is strict.
        transport: What sends the requests where this is a client's `transport=`. The default obeys
            `HTTPS_PROXY` and the like, unless the client has `trust_env=False`.
        provider: Who is behind a URL that does not tell, such as `groq`.
        upstream_api: The API that the provider speaks. A request in another is translated.
        upstream_model: The model to ask in every request. Answers keep the client's name for it.
        max_output_tokens: Lowers each request's limit on the output to this.
        thinking: With `False`, no request asks the model to think.
        retries: Asks the model again with feedback, up to so many times, after a wrong call.
        text_calls: Turns calls that the model wrote as text into ordinary calls.
        prompt_tools: Offers tools in the system text, for a model or server with no tool API.
        streamed_tools: The tools whose calls stream as an output does, such as `final_result`.
        max_tools: Past so many tools, hides some behind a search. Unless set, that is the provider's
            known limit.
        kept_tools: The tools that are never hidden.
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
        max_tools: int | None = None,
        kept_tools: str | Iterable[str] = (),
        max_held_bytes: int = 64 << 20,
        options: Options | None = None,
    ) -> None:
        if min(retries, max_held_bytes, max_output_tokens or 0, max_tools or 0) < 0:
            raise ValueError("a count cannot be negative")
        settings = GatewaySettings(
            provider=provider,
            upstream_api=upstream_api,
            upstream_model=upstream_model,
            max_output_tokens=max_output_tokens,
            thinking=thinking,
            retries=retries,
            text_calls=text_calls,
            prompt_tools=prompt_tools,
            streamed_tools=_names(streamed_tools),
            max_tools=max_tools,
            kept_tools=_names(kept_tools),
            max_held_bytes=max_held_bytes,
            options=options,
        )
        self._gateway = _core.Gateway(native_target(target) if target else None, settings)
        self._has_own = transport is not None
        self._sender: Any = Pools(transport)

    def wrap(self, client: Client) -> Client:
        """Sends all of a client's requests through this transport, and gives the same client back.

        The client keeps its proxy, TLS, limits and other settings.

        Args:
            client: One of `openai`, `anthropic`, `google-genai`, httpx2 or httpx, blocking or async, or
                LangChain's `ChatOpenAI` or `ChatAnthropic`.

        Raises:
            TypeError: For any other, and for one that could go round the transport.
        """
        if self._has_own:
            raise ValueError("a wrapped client sends its requests itself; leave out `transport=`")
        wrap(client, self._over)
        return client

    def _over(self, sender: Any) -> "Transport":
        """A twin that sends through this. It replaces another, since nothing must be compiled twice."""
        twin = copy.copy(self)
        twin._sender = sender._sender if isinstance(sender, Transport) else sender
        return twin

    def handle_request(self, request: Any) -> Any:
        send = self._sender.handle_request
        if not self._rewrites(request):
            return send(request)
        request.read()
        return Relay(self._gateway, request, send).respond()

    async def handle_async_request(self, request: Any) -> Any:
        send = self._sender.handle_async_request
        if not self._rewrites(request):
            return await send(request)
        await request.aread()
        return await AsyncRelay(self._gateway, request, send).respond()

    def _rewrites(self, request: Any) -> bool:
        return request.method == "POST" and self._gateway.rewrites(request.url.path)

    def close(self) -> None:
        self._sender.close()

    async def aclose(self) -> None:
        await self._sender.aclose()

    def __enter__(self) -> "Self":
        if not isinstance(self._sender, Pools):
            self._sender.__enter__()
        return self

    def __exit__(self, *failure: object, **_: object) -> None:
        if isinstance(self._sender, Pools):
            self.close()
        else:
            self._sender.__exit__(*failure)

    async def __aenter__(self) -> "Self":
        if not isinstance(self._sender, Pools):
            await self._sender.__aenter__()
        return self

    async def __aexit__(self, *failure: object, **_: object) -> None:
        if isinstance(self._sender, Pools):
            await self.aclose()
        else:
            await self._sender.__aexit__(*failure)

    def __deepcopy__(self, _: object) -> "Transport":
        """SDKs copy their settings, and the copies should share the connections."""
        return self


def _names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
