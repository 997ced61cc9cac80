from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from . import _core
from ._json import as_input, dump
from ._settings import Options


@dataclass(frozen=True)
class HttpRequest:
    """A request to send with any HTTP library."""

    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes | None


class OpenApi:
    """A Swagger 2.0 or OpenAPI 3 document. Give it to a `Toolbox` for a tool for each operation.

    Args:
        document: A dict, its text in JSON or YAML, or its `Path`.
        tags: Keeps the operations that have one of these tags, or one of the `names`.
        names: The names of operations. With neither these nor `tags`, all are kept.
    """

    def __init__(
        self,
        document: object,
        *,
        tags: Iterable[str] = (),
        names: Iterable[str] = (),
        options: Options | None = None,
    ) -> None:
        tags, names = ([one] if isinstance(one, str) else list(one) for one in (tags, names))
        self._native = _core.OpenApi(as_input(document), options, tags, names)

    def request(
        self,
        name: str,
        arguments: Mapping[str, object],
        *,
        base_url: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> HttpRequest:
        """The request for a tool's decoded arguments. Credentials go in `headers`."""
        pairs = list((headers or {}).items())
        return HttpRequest(*self._native.request(name, dump(arguments), base_url, pairs))
