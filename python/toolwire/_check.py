import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from . import _core
from ._collect import collect
from ._settings import ModelTarget, Options, Target, native_target


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that is wrong with a tool."""

    severity: Literal["error", "warning", "note"]
    """`error` if the provider refuses the tool as it is written; else `warning` or `note`."""
    rule: str
    tool: str | None
    target: str | None
    """`None` when it hurts on any target."""
    path: str
    message: str
    detail: str | None
    help: str
    provider_error: str | None
    line: int | None = field(default=None, compare=False)
    """From 1, where the tools came as text. Like `column`, it does not count for equality."""
    column: int | None = field(default=None, compare=False)


def check(
    tools: object,
    targets: Target | Iterable[Target] | None = None,
    *,
    client: str | None = None,
    options: Options | None = None,
) -> list[Finding]:
    """Finds what each target would refuse or drop if it were sent the tools as they are written.

    Args:
        tools: Whatever a `Toolbox` takes.
        targets: One or several, or `"all"`. Without any it takes the client's usual ones, or else
            `openai`, `anthropic` and `gemini`.
        client: The MCP client that the tools pass through on their way, such as `codex`.
    """
    parts = [part.native for part in collect(tools, options)]
    natives = None if targets is None else _natives(targets)
    return [Finding(**fields) for fields in _core.Tools.check(parts, natives, client, options)]


def _natives(targets: Target | Iterable[Target]) -> list[_core.Target]:
    listed = [targets] if isinstance(targets, str | ModelTarget | os.PathLike) else targets
    each = [name for one in listed for name in (_core.Target.names() if one == "all" else [one])]
    return [native_target(one) for one in each]
