from collections.abc import AsyncIterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from . import _core
from ._json import dump_received, is_collection, load
from ._settings import Api


@dataclass(frozen=True)
class Call:
    """A call as the model made it, not yet decoded."""

    name: str
    arguments: str
    """The model's text."""
    id: str | None = None
    _: KW_ONLY
    is_complete: bool = True
    """A call that the provider did not finish is answered, but never run."""
    is_custom: bool = False
    """Whether it calls one of OpenAI's custom tools, whose input is free text."""
    namespace: str | None = None
    """The namespace of its tool, on the Responses API."""
    caller: str | None = field(default=None, compare=False)
    """Who made the call, as JSON text. Its result repeats this where the API needs it."""
    toolset_name: str | None = None
    """The Anthropic toolset that its tool belongs to. Its result repeats this."""

    def __post_init__(self) -> None:
        if not isinstance(self.arguments, str):
            raise TypeError("a call's arguments are the model's text; `json.dumps` a value")


@dataclass(frozen=True)
class Usage:
    """The tokens that a provider counted for one response."""

    input_tokens: int
    """Cached ones included."""
    output_tokens: int
    """Reasoning included."""
    raw: Any = field(repr=False)
    """The provider's own object, with its further details."""


class Response:
    """A model's answer.

    Args:
        received: An SDK's response or stream, a dict, any iterable of events, or the raw body.
        api: Its format, such as `openai-chat`, `openai-responses`, `anthropic` or `gemini`.
    """

    calls: list[Call]
    """Those that the client must answer."""
    client_items: list[Any]
    """Other items that the client must answer, such as a `shell_call`, as they came."""
    text: str
    """Without reasoning."""
    turn: list[Any]
    """The messages to append to the conversation, with their signatures and reasoning."""
    stop: Literal["finished", "length", "refused", "paused", "malformed", "unknown"]
    usage: Usage | None

    def __init__(self, received: object, api: Api) -> None:
        stream = (
            received
            if isinstance(received, ResponseStream)
            else push_all(ResponseStream(api), received)
        )
        self._native = native = stream._native.finish()
        self.calls = [Call(**fields) for fields in native.calls()]
        self.client_items = [load(item) for item in native.client_items()]
        self.text, self.stop = native.text(), native.stop()
        self.turn = [load(message) for message in native.turn()]
        usage = native.usage()
        self.usage = Usage(usage[0], usage[1], load(usage[2])) if usage else None

    def __repr__(self) -> str:
        return f"Response(text={self.text!r}, calls={self.calls!r}, stop={self.stop!r})"


@dataclass(frozen=True)
class Delta:
    """Progress of a response, for display. Act only on the finished `Response`."""

    kind: Literal["text", "call", "arguments"]
    text: str
    """More of the answer's text, the name of a call that begins, or more of its arguments."""
    index: int | None
    """The call that it belongs to, from 0."""


class ResponseStream:
    """Reads a response as it arrives: for showing its progress, and for async streams."""

    def __init__(self, api: Api) -> None:
        self._api, self._native = api, _core.ResponseStream(api, None)

    def push(self, event: object) -> str:
        """Takes an SDK's event, a dict or raw bytes, and gives what that adds to the text."""
        return "".join(delta.text for delta in self.deltas(event) if delta.kind == "text")

    def deltas(self, event: object) -> list[Delta]:
        """Use it in place of `push` to follow the calls too."""
        if self._api == "openai-chat" and type(event).__module__.startswith("openai.lib"):
            # The SDK's helper wraps each chunk, and adds events of its own.
            event = getattr(event, "chunk", b"")
        if not isinstance(event, str | bytes):
            event = dump_received(event) + "\n"
        rows = self._native.push(event.encode() if isinstance(event, str) else event)
        return [Delta(*row) for row in rows]

    def finish(self) -> Response:
        """Says that there is no more. A stream that just stopped is an `Error`."""
        return Response(self, self._api)


def push_all(stream: ResponseStream, received: object) -> ResponseStream:
    if isinstance(received, AsyncIterable) and not is_collection(received):
        raise TypeError("to read an async stream, push each of its events to a `ResponseStream`")
    for event in received if is_collection(received) else [received]:
        stream.push(event)
    return stream
