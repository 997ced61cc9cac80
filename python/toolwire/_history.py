from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._json import dump_received, is_collection, load
from ._schemas import Change, changes
from ._settings import Api, Target, native_target
from ._toolbox import Toolbox


@dataclass(frozen=True, kw_only=True)
class Mended:
    """A history that its target takes."""

    messages: list[Any]
    changes: list[Change]
    system: str | None = None
    """The system messages that began a converted history, where the new API has a field for them."""
    left_out: list[str] = field(default_factory=list)
    """The kinds of content that the new API has no counterpart for."""


def mend_history(
    messages: Iterable[object],
    target: Target,
    *,
    api: Api,
    from_api: Api | None = None,
    model: str | None = None,
    toolbox: Toolbox | None = None,
) -> Mended:
    """Mends a conversation for an agent that changes its model on the way.

    Ids and names become legal, every call gets a result, and a missing signature its placeholder.

    Args:
        api: The format that the messages are to have.
        from_api: The format that they have, if that is another.
        model: Only some of Gemini's demand signatures.
        toolbox: Also writes each call to one of its tools as their model would have sent it. The
            calls must then have the tools' own names, and decoded arguments.
    """
    if not is_collection(messages):
        raise TypeError("give a list of messages")
    native = native_target(target, api, model)
    texts, system, left_out, rows = _core.mend_history(
        dump_received(list(messages)),
        native,
        native.model or "",
        toolbox._native if toolbox else None,
        from_api or api,
    )
    messages = [load(text) for text in texts]
    return Mended(messages=messages, changes=changes(rows), system=system, left_out=left_out)
