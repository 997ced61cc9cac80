"""Puts a transport under a client that exists already, so that the client keeps its own settings.

No library offers a public way to do that. So this goes by their attributes, and raises where those are not
as expected: a client that was silently left as it is would look as if it worked.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from ._context import is_of_framework

Cover: TypeAlias = Callable[[Any], Any]
"""Takes what sends the requests, and gives the transport to put in its place."""

# The attributes in which LangChain's models hold their SDK's blocking and async client.
_SDK_CLIENTS = [("root_client", "root_async_client"), ("_client", "_async_client")]
# google-genai's async client sends through a further one for each event loop, which this method gives.
_FOR_LOOP = "_client_for_running_loop"


def wrap(client: Any, cover: Cover) -> None:
    if _is_http(client):
        _wrap_http(client, cover)
    elif is_of_framework("sdk-client", type(client)):
        _wrap_sdk(client, cover)
    elif is_of_framework("google-client", type(client)):
        _wrap_google(client._api_client, cover)
    elif is_of_framework("chat-model", type(client)):
        names = next((pair for pair in _SDK_CLIENTS if hasattr(client, pair[1])), None)
        if not names:
            raise _unknown(client)
        for inner in filter(None, (getattr(client, name) for name in names)):
            wrap(inner, cover)
        # The new model that this makes gets only the fields, and so a client of its own.
        if names[0] not in type(client).model_fields:
            vars(client)["configurable_fields"] = _refuse_new_model
    else:
        raise _unknown(client)


def _refuse_new_model(**_: object) -> None:
    raise TypeError(
        "`configurable_fields` would make a model that goes round the transport; "
        "wrap one model for each setting, and use `configurable_alternatives`"
    )


def _unknown(client: object) -> TypeError:
    return TypeError(
        f"a `{type(client).__name__}` cannot be wrapped; wrap an HTTP client of httpx2 or httpx "
        "and give it that, for blocking and for async calls"
    )


def _is_http(client: object) -> bool:
    return hasattr(client, "_transport") and isinstance(getattr(client, "_mounts", None), dict)


def _wrap_http(http: Any, cover: Cover) -> None:
    """A proxy is a mount, and its requests never reach the client's main transport."""
    http._transport = cover(http._transport)
    http._mounts = {pattern: own and cover(own) for pattern, own in http._mounts.items()}
    if hasattr(http, _FOR_LOOP):

        def for_loop() -> Any:
            inner = getattr(type(http), _FOR_LOOP)(http)
            if getattr(inner, "_toolwire_cover", None) is not cover:
                _wrap_http(inner, cover)
            return inner

        setattr(http, _FOR_LOOP, for_loop)
    http._toolwire_cover = cover


def _wrapped_copy(http: Any, cover: Cover) -> Any:
    """Others may share an SDK's HTTP client, as LangChain's models do, and must stay as they are."""
    if not _is_http(http):
        raise _unknown(http)
    twin = copy.copy(http)
    kind: type = type(http)
    # The original closes the connections when it is collected.
    twin.__class__, twin._toolwire_original = _without_finalizer(kind), http
    _wrap_http(twin, cover)
    return twin


@functools.cache
def _without_finalizer(kind: type) -> type:
    if kind.__module__ == __name__:
        return kind
    return type(kind.__name__, (kind,), {"__del__": lambda _: None, "__module__": __name__})


class _Covering:
    """An attribute that covers each HTTP client that is put in it, but only on a wrapped object.

    It goes on the library's own class: SDKs and frameworks test `type(client) is ...`, which a subclass fails.
    It has no `__get__`, so the attribute is read as ever.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __set__(self, owner: object, http: Any) -> None:
        cover = vars(owner).get("_toolwire_cover")
        if cover and getattr(http, "_toolwire_cover", None) is not cover:
            http = _wrapped_copy(http, cover)
        vars(owner)[self._name] = http

    def __delete__(self, owner: object) -> None:
        del vars(owner)[self._name]


def _keep_covered(owner: Any, name: str, cover: Cover) -> None:
    """It also covers any later HTTP client, such as the one that pydantic-ai puts in after each run."""
    if not isinstance(getattr(type(owner), name, None), _Covering):
        setattr(type(owner), name, _Covering(name))
    owner._toolwire_cover = cover
    setattr(owner, name, getattr(owner, name))


def _wrap_sdk(sdk: Any, cover: Cover) -> None:
    if not _is_http(getattr(sdk, "_client", None)):
        raise _unknown(sdk)
    _keep_covered(sdk, "_client", cover)

    def copied(*args: Any, **kwargs: Any) -> Any:
        twin = type(sdk).copy(sdk, *args, **kwargs)
        _wrap_sdk(twin, cover)
        return twin

    sdk.copy = sdk.with_options = copied


def _wrap_google(api: Any, cover: Cover) -> None:
    """Where aiohttp is installed, this SDK prefers that to its async client of httpx."""
    options = api._http_options
    only_for_aiohttp = set(options.async_client_args or {}) - set(api._async_httpx_client_args)
    needs_aiohttp = api._use_aiohttp() and (
        options.aiohttp_client
        or only_for_aiohttp
        or not hasattr(api._async_httpx_client, _FOR_LOOP)
    )
    if needs_aiohttp or api._use_google_auth_sync() or api._use_google_auth_async():
        raise TypeError(
            "this client needs aiohttp or google-auth, which take no transport; "
            "give it `httpx_client` and `httpx_async_client` in its `http_options`"
        )
    api._use_aiohttp = lambda: False
    for name, is_given in [
        ("_httpx_client", options.httpx_client),
        ("_async_httpx_client", options.httpx_async_client),
    ]:
        if not is_given:
            _wrap_http(getattr(api, name), cover)
        _keep_covered(api, name, cover)
