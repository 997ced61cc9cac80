import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from . import _core


@dataclass(frozen=True)
class ModelTarget:
    """A built-in target with the facts of one model. It is taken wherever a target's name is."""

    name: str
    model: str

    def __str__(self) -> str:
        return self.name


Target: TypeAlias = str | ModelTarget | os.PathLike[str]
"""A built-in target's name, what `target_for` gives, or the path of a target file."""

Api: TypeAlias = Literal[
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "gemini-interactions",
    "bedrock",
    "ollama",
    "mistral",
    "cohere",
    "mcp",
    "copilot",
]
"""The format of requests and responses."""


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


def target_for(model: str, *, provider: str | None = None) -> ModelTarget:
    """The target that serves a model, or else `portable`.

    It brings the facts of that model, such as that it has only a JSON mode.

    Args:
        model: Its name, with or without a router's prefix.
        provider: The provider's URL or name, which decides before the model does.
    """
    return ModelTarget(_core.target_for(model, provider), model)


def native_target(target: Target, api: str | None = None, model: str | None = None) -> _core.Target:
    if isinstance(target, ModelTarget):
        return _built_in(target.name, api, model or target.model)
    if isinstance(target, str):
        return _built_in(target, api, model)
    return _core.Target("", Path(target).read_bytes(), api, model)


@functools.lru_cache(maxsize=256)
def _built_in(name: str, api: str | None, model: str | None) -> _core.Target:
    return _core.Target(name, None, api, model)
