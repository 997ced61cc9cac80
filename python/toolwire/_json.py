"""Python values to JSON text, and back."""

import base64
import dataclasses
import datetime
import decimal
import enum
import json
import os
import re
import sys
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeGuard

from . import _core
from ._context import is_of_framework
from ._errors import Error

_MAY_BE_LARGE = re.compile(r"[0-9]{16}\.|[0-9][eE]")
_STRING_OR_FLOAT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[0-9]+[.eE][-+0-9eE]*)|[0-9]+')

load = _core.load


def load_long(text: str) -> Any:
    """What `load` falls back on, for an integer of any length."""
    return json.loads(text, parse_int=_integer)


def load_arguments(text: str) -> Any:
    """A whole number stays the one that was validated, however it is written."""
    return json.loads(text, parse_int=_integer, parse_float=_number)


def with_large_integers_plain(text: str) -> str:
    """For pydantic, which reads `1e20` and `9007199254740993.0` through a float."""

    def plain(token: re.Match[str]) -> str:
        number = _number(token[1]) if token[1] else 0
        if isinstance(number, decimal.Decimal) or abs(number) < 2**53:
            return token[0]
        return str(int(decimal.Decimal(token[1])))

    return _STRING_OR_FLOAT.sub(plain, text) if _MAY_BE_LARGE.search(text) else text


def _integer(digits: str) -> int:
    return int(digits if len(digits) < 600 else decimal.Decimal(digits))


def _number(text: str) -> float | decimal.Decimal:
    near = float(text)
    if abs(near) < 2**53:
        return near
    try:
        exact = decimal.Decimal(text)
    except decimal.InvalidOperation:
        raise Error(
            "a number is too large", "inexact-number", None, None, "it is too large"
        ) from None
    if exact == decimal.Decimal(repr(near)):
        return near
    # An exponent could otherwise ask for any amount of memory.
    return int(exact) if exact.adjusted() < 600 and exact == exact.to_integral_value() else exact


def dump(value: object) -> str:
    return _core.dump(value, _simplify, False)


def as_text(arguments: object) -> str:
    """The model's text, or the value that an SDK made of it as text again."""
    return arguments if isinstance(arguments, str) else dump(arguments)


def dump_result(value: object) -> str:
    """For what a handler returned. The tool has acted, so nearly any form beats a failure."""
    return _core.dump(value, _simplify_result, True)


def dump_received(value: object, *, is_lossy: bool = False) -> str:
    """For an SDK's object: what came over the wire, without what the SDK added."""
    return _core.dump(value, simplify_received, is_lossy)


def as_input(source: object) -> object:
    """A text of any syntax as `bytes`, and values as they are."""
    if isinstance(source, str):
        if re.fullmatch(r"\S+\.(json|ya?ml)", source):
            raise TypeError(f"a `str` is a source's text; for a file, pass Path({source!r})")
        return source.encode()
    if not isinstance(source, dict) and isinstance(source, os.PathLike):
        return Path(source).read_bytes()
    return source


def is_collection(value: object) -> TypeGuard[Iterable[Any]]:
    """A pydantic model and an enum's class are iterable too, but are one thing."""
    is_one = isinstance(value, str | bytes | Mapping | type) or hasattr(value, "model_dump")
    return isinstance(value, Iterable) and not is_one and not isinstance(value, enum.Enum)


def _simplify(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID | os.PathLike):
        return str(value)
    if is_collection(value):
        return list(value)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    what = value if isinstance(value, float) else type(value).__name__
    raise TypeError(f"JSON has no form for {what}")


def _simplify_result(value: Any) -> object:
    if isinstance(value, float):
        return None
    # Inside other data, nothing would keep its error and its log from the model.
    if is_of_framework("copilot-result", type(value)):
        return {"status": value.result_type, "text": value.text_result_for_llm}
    try:
        return _simplify(value)
    except TypeError:
        if "pydantic_core" not in sys.modules:
            raise
        return sys.modules["pydantic_core"].to_jsonable_python(value, bytes_mode="base64")


def simplify_received(value: Any) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    fields = getattr(type(value), "model_fields", None)
    if fields is None:
        return _simplify(value)
    # As a dict, it may also speak of what is inside a field.
    excluded = getattr(value, "__api_exclude__", ())
    added = {name for name in excluded if not isinstance(excluded, dict) or excluded[name] is True}
    added |= {"parsed", "parsed_arguments", "sdk_http_response"}
    return {
        (fields[name].alias or name) if name in fields else name: member
        for name, member in value
        if member is not None and name not in added
    }
