"""A function as a tool's name, description and parameters."""

import functools
import inspect
import re
import types
import typing
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from ._types import Typed, import_pydantic

# In Google's, NumPy's and Sphinx's style.
PARAMETERS = re.compile(
    r"""^(Args|Arguments|Parameters|Params):\n(\n*[ \t].*\n)*\n*
      | ^Parameters\n-+\n((?!.+\n-+\n).*\n)*
      | ^:(param|type)\ .*\n([ \t].*\n)*""",
    re.MULTILINE | re.VERBOSE,
)


def layers(function: Any) -> Iterator[Any]:
    """The function, and those that it wraps."""
    while function is not None:
        yield function
        is_partial = isinstance(function, functools.partial)
        function = function.func if is_partial else getattr(function, "__wrapped__", None)


class Signature:
    def __init__(self, function: Callable[..., object]) -> None:
        pydantic = import_pydantic()
        from docstring_parser import parse

        inner = list(layers(function))
        partials = [layer for layer in inner if isinstance(layer, functools.partial)]
        named = inner[inner.index(partials[-1]) + 1] if partials else function
        self.name: str = getattr(named, "__name__", type(named).__name__)

        # What a partial has given is not for the model to see or to change.
        given = {name for partial in partials for name in partial.keywords}
        parameters = inspect.signature(function).parameters.values()
        self._parameters = [one for one in parameters if one.name not in given]
        scope = getattr(inner[-1], "__globals__", None) or vars(inspect.getmodule(named) or typing)
        fields = {f"p{n}": self._field(one, scope) for n, one in enumerate(self._parameters)}
        closed = pydantic.ConfigDict(extra="forbid")
        self._typed = Typed(pydantic.create_model("Arguments", __config__=closed, **fields))
        self.schema = {key: value for key, value in self._typed.schema.items() if key != "title"}

        docstring, properties = inspect.getdoc(named) or "", self.schema["properties"]
        self.description = PARAMETERS.sub("", docstring + "\n").strip()
        for one in parse(docstring).params:
            if one.description and one.arg_name in properties:
                properties[one.arg_name].setdefault("description", one.description)

    def load(self, text: str) -> tuple[list[object], dict[str, object]]:
        """The positional arguments, and the others."""
        values = [value for _, value in self._typed.load(text)]
        pairs = list(zip(self._parameters, values, strict=True))
        positional = [value for one, value in pairs if one.kind == one.POSITIONAL_ONLY]
        return positional, {one.name: value for one, value in pairs[len(positional) :]}

    def _field(self, one: inspect.Parameter, scope: dict[str, Any]) -> tuple[object, object]:
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) or one.name == "self":
            raise TypeError(f"the tool `{self.name}` cannot take `{one}` from a model")
        # One at a time, since the return type may name something that only a type checker knows.
        written = Any if one.annotation is one.empty else one.annotation
        holder = types.SimpleNamespace(__annotations__={"hint": written})
        try:
            hint = typing.get_type_hints(holder, scope, include_extras=True)["hint"]
        except NameError as error:
            raise TypeError(f"in the tool `{self.name}`, the type of `{one}`: {error}") from error
        bare, *extras = typing.get_args(hint) if typing.get_origin(hint) is Annotated else [hint]
        field = import_pydantic().Field
        extras = [field(description=extra) if isinstance(extra, str) else extra for extra in extras]
        # Under an alias, since a model reserves names such as `json` and `_id`.
        annotated = Annotated[(bare, field(alias=one.name), *extras)]  # type: ignore[valid-type]
        return annotated, ... if one.default is one.empty else one.default
