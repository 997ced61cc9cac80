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
    targets: Target | Iterable[Target] = ("openai", "anthropic", "gemini"),
    *,
    options: Options | None = None,
) -> list[Finding]:
    """Finds what each target would refuse or drop if it were sent the tools as they are written.

    Args:
        tools: Whatever a `Toolbox` takes.
        targets: One or several, or `"all"`.
    """
    listed = [targets] if isinstance(targets, str | ModelTarget | os.PathLike) else targets
    targets = [name for one in listed for name in (_core.Target.names() if one == "all" else [one])]
    parts = [part.native for part in collect(tools, options)]
    findings = _core.Tools.check(parts, [native_target(one) for one in targets], options)
    return [Finding(**fields) for fields in findings]
