"""The types of the GitHub Copilot SDK. It is imported only where the user has one of them, or asks for one."""

import contextvars
import dataclasses
import functools
import importlib
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from ._context import Context
from ._json import dump, load, load_arguments
from ._responses import Call
from ._tools import Tool
from ._work import Work

# The fields of the SDK's `Tool` that only its runtime reads, each with its key in a declaration.
_FIELDS = {
    "overrides_built_in_tool": "overridesBuiltInTool",
    "skip_permission": "skipPermission",
    "defer": "defer",
    "metadata": "metadata",
    "is_terminal": "isTerminal",
    "namespace": "namespace",
}

Run: TypeAlias = Callable[[Call], Awaitable[str]]
"""Gives a call's result object as JSON."""

_invocation: contextvars.ContextVar[Any] = contextvars.ContextVar("invocation", default=None)
"""The SDK's own, while it runs a toolbox's tool. It has the session's id, which a `Context` lacks."""


def _sdk() -> Any:
    return importlib.import_module("copilot.tools")


def as_tool(own: Any) -> tuple[Tool, dict[str, object]]:
    """The SDK's `Tool` as toolwire's, and the further fields of its declaration."""
    values = {key: getattr(own, name, None) for name, key in _FIELDS.items()}
    fields = {key: _as_data(value) for key, value in values.items() if value}
    return Tool(own.name, own.description, own.parameters, handler=own.handler), fields


def _as_data(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else value


def bind(own: Any, text: str, context: Context[object]) -> Work:
    """The work for a call to the SDK's `Tool`, whose handler takes an invocation."""
    given = _invocation.get() or _sdk().ToolInvocation(tool_call_id=context.call_id or "")
    invocation = dataclasses.replace(given, tool_name=own.name, arguments=load_arguments(text))
    return functools.partial(own.handler, invocation)


def from_declaration(declaration: Any, run: Run | None) -> Any:
    """The SDK's `Tool`. Without `run`, the SDK leaves its calls for a person or another client."""

    async def handler(run: Run, invocation: Any) -> Any:
        sent = invocation.arguments
        text = sent if isinstance(sent, str) else dump({} if sent is None else sent)
        token = _invocation.set(invocation)
        try:
            return _result(
                load(await run(Call(declaration["name"], text, invocation.tool_call_id)))
            )
        finally:
            _invocation.reset(token)

    fields = {name: declaration[key] for name, key in _FIELDS.items() if key in declaration}
    if "namespace" in fields:
        fields["namespace"] = _sdk().ToolNamespace.from_dict(fields["namespace"])
    name, description = declaration["name"], declaration.get("description", "")
    return _sdk().Tool(
        name,
        description,
        run and functools.partial(handler, run),
        declaration.get("parameters"),
        **fields,
    )


def _result(fields: dict[str, Any]) -> Any:
    sdk = _sdk()
    result = _filled(sdk.ToolResult, fields)
    if binaries := result.binary_results_for_llm:
        result.binary_results_for_llm = [_filled(sdk.ToolBinaryResult, one) for one in binaries]
    return result


def _filled(kind: Any, fields: dict[str, Any]) -> Any:
    """One of the SDK's classes, from the protocol's keys in camel case."""
    names = {name.replace("_", ""): name for name in inspect.signature(kind).parameters}
    return kind(**{names[key.lower()]: one for key, one in fields.items() if key.lower() in names})
