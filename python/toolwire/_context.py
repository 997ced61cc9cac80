"""Parameters that the caller fills, and that a model must never see."""

import functools
import inspect
import json
import types
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import resources
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Context(Generic[T_co]):
    """A handler's parameter of this type is never in a schema, and never filled from arguments."""

    value: T_co
    """What the caller gave as `context=`."""
    call_id: str | None = None


class ContextParameter(NamedTuple):
    """What one parameter asks for."""

    kind: type
    """`Context`, or a framework's own type, which the caller's context must then have."""
    is_optional: bool

    def value_from(self, context: Context[object]) -> object:
        if issubclass(self.kind, Context):
            return context
        kind = dict if issubclass(self.kind, dict) else self.kind
        if isinstance(context.value, kind) or (context.value is None and self.is_optional):
            return context.value
        raise TypeError(f"it takes a `{self.kind.__name__}`, so give one to `run` as `context=`")


Role = Literal[
    "context",
    "injected",
    "tool",
    "copilot-tool",
    "copilot-result",
    "sdk-client",
    "google-client",
    "chat-model",
]


def is_of_framework(role: Role, kind: type) -> bool:
    """It goes by names, so that no framework need be installed."""
    return any(
        base.__name__ in names
        and (package == "*" or f"{base.__module__}.".startswith(f"{package}."))
        for base in kind.__mro__
        for package, names in _frameworks()[role].items()
    )


@functools.cache
def _frameworks() -> Any:
    """By role and then by module, the names of frameworks' classes. `*` is any module."""
    return json.loads(resources.files(__package__).joinpath("frameworks.json").read_bytes())


def wanted_by(hint: object, default: object = None) -> ContextParameter | None:
    """What a parameter asks for, or `None` if it is for the model.

    Raises:
        TypeError: If it is for neither, as a context inside a list or a framework's injection.
    """
    parts = list(_parts(hint, {}))
    for part in [*parts, default]:
        if is_of_framework("injected", part if isinstance(part, type) else type(part)):
            raise TypeError("only its framework can fill it; ask for a `toolwire.Context`")
    if not any(map(_is_context, parts)):
        return None
    forms = list(_forms(hint))
    kinds = [typing.get_origin(form) or form for form in forms if form is not type(None)]
    if len(kinds) != 1 or not _is_context(kinds[0]):
        raise TypeError("a context must be a parameter of its own, and not part of a value")
    return ContextParameter(kinds[0], is_optional=len(forms) > 1)


def refuse_context(kind: object) -> None:
    """For each class in a schema, all of which a model fills."""
    if _is_context(kind):
        raise TypeError(
            f"a model cannot supply a context, so {kind} must be a parameter of its own"
        )


def hint_of(
    parameter: inspect.Parameter, function: object, more_names: dict[str, object] | None = None
) -> object:
    """Resolves one annotation alone, since another may name what only a type checker knows."""
    scope = getattr(function, "__globals__", None) or vars(inspect.getmodule(function) or typing)
    written = Any if parameter.annotation is parameter.empty else parameter.annotation
    holder = types.SimpleNamespace(__annotations__={"hint": written})
    return typing.get_type_hints(holder, scope, more_names, include_extras=True)["hint"]


def layers(function: Any) -> Iterator[Any]:
    """The function, and those that it wraps."""
    while function is not None:
        yield function
        is_partial = isinstance(function, functools.partial)
        function = function.func if is_partial else getattr(function, "__wrapped__", None)


class ContextHandler:
    """A handler that takes `count` values, and perhaps a `Context` after them.

    Its other parameters are its own business, even those of a framework's context type.
    """

    def __init__(self, handler: Callable[..., object], count: int) -> None:
        self.handler, self._count = handler, count
        self._wanted: list[inspect.Parameter] = []
        try:
            parameters = list(inspect.signature(handler).parameters.values())
        except (TypeError, ValueError):
            return  # Some built-in functions have no signature.
        inner = list(layers(handler))
        bound = {
            name for one in inner if isinstance(one, functools.partial) for name in one.keywords
        }
        for position, one in enumerate(parameters):
            if one.name not in bound and _asks_for_context(one, inner[-1]):
                if position < count and one.kind != one.KEYWORD_ONLY:
                    raise TypeError(f"a handler takes `{one}` after the arguments, not before")
                self._wanted.append(one)

    def __reduce__(self) -> tuple[object, ...]:
        return ContextHandler, (self.handler, self._count)

    def bind(self, values: tuple[object, ...], context: Context[object]) -> Callable[[], object]:
        positional = [context for one in self._wanted if one.kind == one.POSITIONAL_ONLY]
        named = {one.name: context for one in self._wanted if one.kind != one.POSITIONAL_ONLY}
        return functools.partial(self.handler, *values, *positional, **named)


def _asks_for_context(parameter: inspect.Parameter, function: object) -> bool:
    unknown: dict[str, object] = {}
    while True:
        try:
            forms = _forms(hint_of(parameter, function, unknown))
            return any((typing.get_origin(form) or form) is Context for form in forms)
        except Exception as error:
            # What only a type checker knows, as in `Context[User]`, does not matter here.
            if not isinstance(error, NameError) or not error.name or error.name in unknown:
                return False
            unknown[error.name] = Any


def _is_context(part: object) -> bool:
    is_class = isinstance(part, type) and not isinstance(part, types.GenericAlias)
    kind = typing.cast(type, part)
    return is_class and (Context in kind.__mro__ or is_of_framework("context", kind))


def _forms(hint: Any) -> Iterator[Any]:
    """The alternatives of a type, without their annotations and aliases."""
    origin = typing.get_origin(hint)
    if origin is Annotated:
        yield from _forms(typing.get_args(hint)[0])
    elif origin in (typing.Union, types.UnionType):
        for alternative in typing.get_args(hint):
            yield from _forms(alternative)
    elif (meant := _aliased(hint)) is not None:
        yield from _forms(meant)
    else:
        yield hint


def _aliased(hint: object) -> object:
    return getattr(hint, "__value__", None) or getattr(hint, "__supertype__", None)


def _parts(hint: Any, seen: dict[int, object]) -> Iterator[object]:
    """A type and all that it is made of, down to the fields of models."""
    if hint is None or id(hint) in seen:
        return
    seen[id(hint)] = hint  # Kept alive, so that no other takes its id.
    yield hint
    inner = [typing.get_origin(hint), _aliased(hint), *typing.get_args(hint)]
    if isinstance(hint, type) and isinstance(fields := getattr(hint, "model_fields", None), dict):
        inner += [part for field in fields.values() for part in (field.annotation, *field.metadata)]
    for part in inner:
        yield from _parts(part, seen)
