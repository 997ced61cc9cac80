"""Defining tools, and collecting them from whatever the user has."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple, TypeVar, cast, overload

from . import _core
from ._json import as_input, dump, is_collection, load
from ._openapi import OpenApi
from ._settings import Options
from ._signature import Signature, layers
from ._types import Typed, is_type
from ._work import Work

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Tool:
    """A tool that is not simply a function."""

    name: str
    description: str = ""
    parameters: object = None
    """JSON Schema, shorthand such as `"city, nights? int"`, or a type such as a pydantic model."""
    _: KW_ONLY
    handler: Callable[[Any], object] | None = None
    """Plain or async. It gets all the arguments as one value: of the type, or else a dict."""
    read_only: bool = False
    """Says that it changes nothing, so its calls may run beside others."""
    concurrent: bool = False
    """Lets its calls run beside others, though it changes something."""
    timeout: float | None = None
    """In seconds, in place of the toolbox's."""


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
) -> Function | Callable[[Function], Function]:
    """Marks a plain or async function, or a method, as a tool. It stays callable as it is.

    Its type hints become the schema, and its docstring (Google, NumPy or Sphinx) the descriptions.
    The settings are those of `Tool`.
    """
    settings = Tool(name, description, read_only=read_only, concurrent=concurrent, timeout=timeout)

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


class Defined(NamedTuple):
    """A tool that was written in Python."""

    name: str
    description: str
    schema: object
    settings: Tool
    bind: Callable[[str], Work] | None
    """Takes valid arguments as JSON, and gives the work to do."""

    def declaration(self) -> dict[str, object]:
        annotations = {"annotations": {"readOnlyHint": True}} if self.settings.read_only else {}
        described = {"description": self.description} if self.description else {}
        return {"name": self.name, **described, "inputSchema": self.schema, **annotations}


def collect(tools: object, options: Options | None) -> tuple[_core.Tools, list[Defined]]:
    parts, defined = [], []
    for one in _flattened(tools):
        if isinstance(one, dict):
            # Only in a list is a provider's own tool told from a bare schema.
            is_typed = one.get("type", "object") != "object"
            parts.append(_core.Tools([one] if is_typed else one, options))
        elif isinstance(one, OpenApi):
            parts.append(one._native.tools())
        elif isinstance(one, Tool) or callable(one):
            defined.append(_define(one, options))
            parts.append(_core.Tools(dump(defined[-1].declaration()).encode(), options))
        else:
            parts.append(_core.Tools(as_input(one), options))
    return _core.Tools.join(parts), defined


def _flattened(tools: object) -> Iterator[object]:
    for one in tools if is_collection(tools) else [tools]:
        if not isinstance(one, dict) and is_collection(one):
            yield from _flattened(one)
        else:
            yield one


def _define(one: Tool | Callable[..., object], options: Options | None) -> Defined:
    if isinstance(one, type):
        return _from_tool(Tool(one.__name__, inspect.cleandoc(one.__doc__ or ""), one), options)
    return _from_tool(one, options) if isinstance(one, Tool) else _from_function(one)


def _from_tool(tool: Tool, options: Options | None) -> Defined:
    schema = tool.parameters
    read: Callable[[str], object] = load
    if schema is None:
        schema = {"type": "object", "properties": {}}
    elif is_type(schema):
        typed = Typed(schema)
        schema, read = typed.schema, typed.load
        if typed.schema.get("description") == tool.description:
            del typed.schema["description"]
    elif not isinstance(schema, dict):
        schema = load(_core.mended(as_input(schema), options))
    handler = tool.handler
    bind = None if handler is None else lambda text: functools.partial(handler, read(text))
    return Defined(tool.name, tool.description, schema, tool, bind)


def _from_function(function: Callable[..., object]) -> Defined:
    marks = (layer.__toolwire__ for layer in layers(function) if hasattr(layer, "__toolwire__"))
    settings: Tool = next(marks, Tool(""))
    signature = Signature(function)

    def bind(text: str) -> Work:
        positional, others = signature.load(text)
        return functools.partial(function, *positional, **others)

    name = settings.name or signature.name
    description = settings.description or signature.description
    return Defined(name, description, signature.schema, replace(settings, handler=function), bind)
