"""Defining tools."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, cast, overload

from ._context import Context

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., object])
Arguments: TypeAlias = dict[str, Any]
Schema: TypeAlias = str | bytes | Mapping[str, Any] | os.PathLike[str]
HandlerOf: TypeAlias = Callable[[T], object] | Callable[[T, Context[Any]], object]
Handler: TypeAlias = (
    Callable[[str, Arguments], object] | Callable[[str, Arguments, Context[Any]], object]
)


class RunSettings(TypedDict, total=False):
    read_only: bool
    concurrent: bool
    timeout: float | None
    overrides_built_in: bool


@dataclass(frozen=True)
class Tool:
    """A tool that is not simply a function."""

    name: str
    description: str = ""
    parameters: object = None
    """JSON Schema, shorthand such as `"city, nights? int"`, or a type such as a pydantic model."""
    _: KW_ONLY
    handler: Callable[..., object] | None = None
    """Plain or async. It gets all the arguments as one value: of the type, or else a dict. A second
    parameter may ask for a `Context`."""
    read_only: bool = False
    """Says that it changes nothing, so its calls may run beside others."""
    concurrent: bool = False
    """Lets its calls run beside others, though it changes something."""
    timeout: float | None = None
    """In seconds, in place of the toolbox's."""
    overrides_built_in: bool = False
    """Lets it have the name of one of the host's built-in tools."""

    if TYPE_CHECKING:
        # These tie the handler's argument to the parameters, which a dataclass cannot say.
        @overload
        def __init__(
            self,
            name: str,
            description: str = "",
            parameters: Schema | None = None,
            *,
            handler: HandlerOf[Arguments] | None = None,
            **settings: Unpack[RunSettings],
        ) -> None: ...
        @overload
        def __init__(
            self,
            name: str,
            description: str,
            parameters: type[T],
            *,
            handler: HandlerOf[T] | None = None,
            **settings: Unpack[RunSettings],
        ) -> None: ...
        @overload
        def __init__(
            self,
            name: str,
            description: str = "",
            *,
            parameters: type[T],
            handler: HandlerOf[T] | None = None,
            **settings: Unpack[RunSettings],
        ) -> None: ...
        def __init__(self, *_: Any, **__: Any) -> None: ...


@dataclass(frozen=True)
class Source:
    """Tools that share a prefix or a handler, such as those of one MCP server."""

    tools: object
    """Whatever a `Toolbox` takes."""
    _: KW_ONLY
    prefix: str = ""
    """It and `__` go before each name, so that the tools of several sources cannot collide."""
    handler: Handler | None = None
    """Runs those that have no handler of their own. It gets the name without the prefix."""


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    name: str = "",
    description: str = "",
    read_only: bool = False,
    concurrent: bool = False,
    timeout: float | None = None,
    overrides_built_in: bool = False,
) -> Callable[[Function], Function]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str = "",
    description: str = "",
    read_only: bool = False,
    concurrent: bool = False,
    timeout: float | None = None,
    overrides_built_in: bool = False,
) -> Function | Callable[[Function], Function]:
    """Marks a plain or async function, or a method, as a tool. It stays callable as it is.

    Its type hints become the schema, and its docstring (Google, NumPy or Sphinx) the descriptions.
    The settings are those of `Tool`.
    """
    settings = Tool(
        name,
        description,
        read_only=read_only,
        concurrent=concurrent,
        timeout=timeout,
        overrides_built_in=overrides_built_in,
    )

    def mark(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(mark(function.__func__))
        if not callable(function):
            raise TypeError("`tool` takes a function; give a name as `name=`")

        # A new function, so that one can be offered twice with different settings.
        def plain(*positional: object, **others: object) -> object:
            return function(*positional, **others)

        async def awaiting(*positional: object, **others: object) -> object:
            return await function(*positional, **others)

        marked = awaiting if inspect.iscoroutinefunction(function) else plain
        vars(functools.update_wrapper(marked, function))["__toolwire__"] = settings
        return marked

    return mark if function is None else cast(Function, mark(function))
