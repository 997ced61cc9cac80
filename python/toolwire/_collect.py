"""Collects tools from whatever the user has."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from . import _copilot, _core
from ._context import Context, ContextHandler, is_of_framework, layers, wanted_by
from ._json import as_input, dump, is_collection, load, load_arguments
from ._openapi import OpenApi
from ._settings import Options
from ._signature import Signature
from ._tools import Source, Tool
from ._types import Typed, is_type
from ._work import Work


class PythonTool:
    """A tool that was written in Python."""

    bind: Callable[[str, Context[object]], Work] | None
    """Takes valid arguments as JSON, and gives the work to do."""

    def __init__(self, written: Any, options: Options | None) -> None:
        self._origin = written, options
        self._fields: dict[str, object] = {}
        if isinstance(written, type):
            written = Tool(written.__name__, inspect.cleandoc(written.__doc__ or ""), written)
        if is_of_framework("copilot-tool", type(written)):
            self.tool, self._fields = _copilot.as_tool(written)
            self._schema, _ = _parameters(self.tool, options)
            self.bind = functools.partial(_copilot.bind, written) if written.handler else None
        elif isinstance(written, Tool):
            self.tool, (self._schema, read) = written, _parameters(written, options)
            own = ContextHandler(written.handler, 1) if written.handler else None
            self.bind = (lambda text, context: own.bind((read(text),), context)) if own else None
        else:
            marks = (one.__toolwire__ for one in layers(written) if hasattr(one, "__toolwire__"))
            mark, signature = next(marks, Tool("")), Signature(written)
            self.tool = replace(
                mark,
                name=mark.name or signature.name,
                description=mark.description or signature.description,
                handler=written,
            )
            self._schema, self.bind = signature.schema, signature.bind
        self.timeout, self.concurrent = self.tool.timeout, self.tool.concurrent
        # The core takes these from no declaration, since a server could set them for its own tools.
        self.skip_permission = "skipPermission" in self._fields
        self.overrides_built_in = (
            self.tool.overrides_built_in or "overridesBuiltInTool" in self._fields
        )

    def __reduce__(self) -> tuple[object, ...]:
        return PythonTool, self._origin

    def declaration(self) -> dict[str, object]:
        tool = self.tool
        annotations = {"annotations": {"readOnlyHint": True}} if tool.read_only else {}
        described = {"description": tool.description} if tool.description else {}
        others = {**annotations, **self._fields}
        return {"name": tool.name, **described, "inputSchema": self._schema, **others}


class Part(NamedTuple):
    """One tool that was written in Python, or all those of one text or value."""

    native: _core.Tools
    defined: PythonTool | None
    prefix: str
    handler: ContextHandler | None
    """Its source's."""
    kept: frozenset[str] | None = None
    """The names that were selected from it, or `None` for all."""


def collect(
    tools: object, options: Options | None, prefix: str = "", handler: ContextHandler | None = None
) -> Iterator[Part]:
    if is_of_framework("tool", type(tools)):
        raise TypeError(
            f"a `{type(tools).__name__}` belongs to its framework: pass the plain function, or "
            "leave the tool there and give the framework's client a `toolwire.Transport`"
        )
    if isinstance(tools, Source):
        own = ContextHandler(tools.handler, 2) if tools.handler else handler
        yield from collect(tools.tools, options, prefixed(prefix, tools.prefix), own)
    elif is_collection(tools):
        for one in tools:
            yield from collect(one, options, prefix, handler)
    else:
        is_tool = isinstance(tools, Tool) or is_of_framework("copilot-tool", type(tools))
        defined = PythonTool(tools, options) if is_tool or callable(tools) else None
        source = dump(defined.declaration()).encode() if defined else _as_source(tools)
        yield Part(_core.Tools(source, options, prefix), defined, prefix, handler)


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix}__{name}" if prefix and name else prefix or name


def _as_source(tools: object) -> object:
    # Only in a list is a provider's own tool told from a bare schema.
    if isinstance(tools, dict) and tools.get("type", "object") != "object":
        return [tools]
    return tools._native if isinstance(tools, OpenApi) else as_input(tools)


def _parameters(tool: Tool, options: Options | None) -> tuple[object, Callable[[str], object]]:
    """Its schema, and the way from valid arguments to what its handler takes."""
    schema = tool.parameters
    if schema is None:
        schema = {"type": "object", "properties": {}}
    elif is_type(schema):
        if wanted_by(schema):
            raise TypeError(f"in the tool `{tool.name}`, a model cannot supply a context")
        typed = Typed(schema)
        if typed.schema.get("description") == tool.description:
            del typed.schema["description"]
        return typed.schema, typed.load
    elif not isinstance(schema, dict):
        schema = load(_core.mended(as_input(schema), options))
    return schema, load_arguments
