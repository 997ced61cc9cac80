from collections.abc import Iterable
from dataclasses import dataclass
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


def mend_history(
    messages: Iterable[object],
    target: Target,
    *,
    api: Api,
    model: str | None = None,
    toolbox: Toolbox | None = None,
) -> Mended:
    """Mends a conversation for an agent that changes its model on the way. The API stays the same.

    Ids and names become legal, every call gets a result, and a missing signature its placeholder.

    Args:
        api: The format of the messages.
        model: Only some of Gemini's demand signatures.
        toolbox: Also writes each call to one of its tools as their model would have sent it. The
            calls must then have the tools' own names, and decoded arguments.
    """
    if not is_collection(messages):
        raise TypeError("give a list of messages")
    native = native_target(target, api, model)
    texts, rows = _core.mend_history(
        dump_received(list(messages)),
        native,
        native.model or "",
        toolbox._native if toolbox else None,
    )
    return Mended(messages=[load(text) for text in texts], changes=changes(rows))
