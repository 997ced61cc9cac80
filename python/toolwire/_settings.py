import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from . import _core

Target: TypeAlias = str | os.PathLike[str]
"""A built-in target's name, or the path of a target file."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to compile and decode."""

    repair: bool = True
    """With `False`, whatever would need a repair is refused."""
    validate: bool = True
    """With `False`, values are only restored: for a server whose schema is wrong."""
    check_formats: bool = False
    """Makes `format` a constraint."""
    keep_default_null: bool = False
    """Keeps null and absence apart even under `default: null`."""
    inline_refs: bool | None = None
    """Overrides the target's choice between inlining and keeping references."""
    client_prefix: str = ""
    """Leaves room in names for what a client puts before them."""
    limits: dict[str, int] = field(default_factory=dict)
    """Bounds on toolwire's own work, such as `{"argument-bytes": 100_000}`."""


def target_for(model: str) -> str:
    """The name of the target that serves a model, or else `portable`."""
    return _core.target_for(model)


def native_target(target: Target, api: str | None = None) -> _core.Target:
    if isinstance(target, str):
        return _built_in(target, api)
    return _core.Target("", Path(target).read_bytes(), api)


@functools.cache
def _built_in(name: str, api: str | None) -> _core.Target:
    return _core.Target(name, None, api)
