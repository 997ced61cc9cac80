from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from . import _core
from ._json import as_input, dump, load, load_arguments
from ._responses import Response
from ._settings import Options, Target, native_target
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
        return load_arguments(
            self._native.decode(arguments if isinstance(arguments, str) else dump(arguments))[0]
        )

    def encode(self, value: object) -> Any:
        """The reverse of `decode`: what a model would have sent."""
        return load(self._native.encode(dump(value)))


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
        api: str | None = None,
        options: Options | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: "Output[Any]",
        schema: object,
        target: Target,
        *,
        api: str | None = None,
        options: Options | None = None,
    ) -> None: ...
    def __init__(
        self,
        schema: object,
        target: Target,
        *,
        api: str | None = None,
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
        """What to add to the request."""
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
