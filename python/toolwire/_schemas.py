from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from . import _core
from ._json import as_input, as_text, dump, load, load_arguments
from ._responses import Response
from ._settings import Api, Options, Target, native_target
from ._types import Typed, is_type

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Change:
    """One thing that reading or compiling did to a schema."""

    code: str
    tool: str | None
    path: str
    detail: str
    narrows: bool
    """Whether some value that the source admits can no longer be sent."""


def changes(report: list[dict[str, Any]]) -> list[Change]:
    return [Change(**fields) for fields in report]


class Partial(Generic[T]):
    """Follows arguments or a structured output as they stream in. Get one from `partial()`."""

    def __init__(self, native: _core.Partial, read: Callable[[str], T]) -> None:
        self._native, self._read = native, read

    def push(self, text: str) -> None:
        """Takes the next piece of the model's text."""
        self._native.push(text)

    @property
    def value(self) -> Any:
        """What has come so far, in the source's terms, or `None`.

        It is for display: it is not validated, and may lack anything. Each use builds it anew.
        """
        text = self._native.value()
        return None if text is None else load(text)

    def finish(self) -> T:
        """Decodes the whole text, as `decode` does."""
        return self._read(self._native.finish())


class Compiled:
    """One tool's parameters, compiled for a target, for those who build requests themselves.

    Args:
        schema: A dict, a text (JSON, YAML or shorthand), a `Path`, or a type.
        target: A target's name, or the `Path` of a target file.
    """

    schema: dict[str, Any]
    """What to send to the provider."""

    def __init__(self, schema: object, target: Target, *, options: Options | None = None) -> None:
        source = as_input(Typed(schema).schema if is_type(schema) else schema)
        self._native = _core.Compiled(source, native_target(target), options)
        self.schema = load(self._native.schema())

    @property
    def is_strict(self) -> bool:
        """Whether to ask the provider for strict mode."""
        return self._native.is_strict()

    def report(self) -> list[Change]:
        """Every rewrite and loss."""
        return changes(self._native.report())

    def decode(self, arguments: object) -> Any:
        """Restores, repairs and validates the model's text, or the value that an SDK made of it.

        It gives plain JSON values, even if the schema came from a type.
        """
        return load_arguments(self._native.decode(as_text(arguments))[0])

    def encode(self, value: object) -> Any:
        """The reverse of `decode`: what a model would have sent."""
        return load(self._native.encode(dump(value)))

    def partial(self) -> Partial[Any]:
        """Starts to follow arguments that stream in."""
        return Partial(self._native.partial(), load_arguments)


class Output(Generic[T]):
    """A structured output.

    Args:
        schema: A type such as a pydantic model, or whatever else `Compiled` takes.
        target: A target's name, or the `Path` of a target file.
        api: The request's format, in place of the target's usual one.
    """

    prompt: str | None
    """Text to add as well, on a target whose model would never see the schema."""

    @overload
    def __init__(
        self,
        schema: type[T],
        target: Target,
        *,
        api: Api | None = None,
        options: Options | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: "Output[Any]",
        schema: object,
        target: Target,
        *,
        api: Api | None = None,
        options: Options | None = None,
    ) -> None: ...
    def __init__(
        self,
        schema: object,
        target: Target,
        *,
        api: Api | None = None,
        options: Options | None = None,
    ) -> None:
        typed = Typed(schema) if is_type(schema) else None
        self._load, self._target = (
            typed.load if typed else load_arguments,
            native_target(target, api),
        )
        source = as_input(typed.schema if typed else schema)
        self._native = _core.Output(source, self._target, options)
        self.prompt = self._native.prompt()

    def fields(self) -> Any:
        """What to add to the request. With only a JSON mode, that includes system text."""
        return load(self._native.fields())

    def decode(self, answer: object) -> T:
        """Takes the model's text, a `Response`, or an SDK's response or stream.

        A refusal, and an answer that was cut off, raise `Error`.
        """
        if isinstance(answer, str):
            text = self._native.decode(answer)
        else:
            response = (
                answer if isinstance(answer, Response) else Response(answer, self._target.api)
            )
            text = self._native.decode_response(response._native)
        value: T = self._load(text)
        return value

    def partial(self) -> Partial[T]:
        """Starts to follow an answer that streams in."""
        return Partial(self._native.partial(), self._load)
