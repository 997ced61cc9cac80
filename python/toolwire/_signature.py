"""A function as a tool's name, description and parameters."""

import functools
import inspect
import re
import typing
from collections.abc import Callable
from typing import Annotated, Any

from ._context import Context, ContextParameter, hint_of, layers, wanted_by
from ._types import Typed, import_pydantic

# In Google's, NumPy's and Sphinx's style.
PARAMETERS = re.compile(
    r"""^(Args|Arguments|Parameters|Params):\n(\n*[ \t].*\n)*\n*
      | ^Parameters\n-+\n((?!.+\n-+\n).*\n)*
      | ^:(param|type)\ .*\n([ \t].*\n)*""",
    re.MULTILINE | re.VERBOSE,
)


class Signature:
    def __init__(self, function: Callable[..., object]) -> None:
        pydantic = import_pydantic()
        from docstring_parser import parse

        self._function, inner = function, list(layers(function))
        partials = [layer for layer in inner if isinstance(layer, functools.partial)]
        named = inner[inner.index(partials[-1]) + 1] if partials else function
        self.name: str = getattr(named, "__name__", type(named).__name__)

        # What a partial has given is not for the model to see or to change.
        given = {name for partial in partials for name in partial.keywords}
        parameters = inspect.signature(function).parameters.values()
        self._parameters = [one for one in parameters if one.name not in given]
        self._wanted: dict[str, ContextParameter] = {}
        fields: dict[str, Any] = {}
        for one in self._parameters:
            hint, wanted = self._read(one, inner[-1])
            if wanted:
                self._wanted[one.name] = wanted
            else:
                fields[f"p{len(fields)}"] = _field(one, hint)
        closed = pydantic.ConfigDict(extra="forbid")
        self._typed = Typed(pydantic.create_model("Arguments", __config__=closed, **fields))
        self.schema = {key: value for key, value in self._typed.schema.items() if key != "title"}

        docstring, properties = inspect.getdoc(named) or "", self.schema["properties"]
        self.description = PARAMETERS.sub("", docstring + "\n").strip()
        for told in parse(docstring).params:
            if told.description and told.arg_name in properties:
                properties[told.arg_name].setdefault("description", told.description)

    def bind(self, text: str, context: Context[object]) -> Callable[[], object]:
        """Takes valid arguments as JSON, and gives the work to do."""
        values = (value for _, value in self._typed.load(text))
        positional, named = [], {}
        for one in self._parameters:
            wanted = self._wanted.get(one.name)
            value = wanted.value_from(context) if wanted else next(values)
            if one.kind == one.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[one.name] = value
        return functools.partial(self._function, *positional, **named)

    def _read(
        self, one: inspect.Parameter, owner: object
    ) -> tuple[object, ContextParameter | None]:
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) or one.name == "self":
            raise TypeError(f"the tool `{self.name}` cannot take `{one}` from a model")
        try:
            hint = hint_of(one, owner)
            return hint, wanted_by(hint, one.default)
        except (NameError, TypeError) as error:
            raise TypeError(f"in the tool `{self.name}`, the type of `{one}`: {error}") from error


def _field(one: inspect.Parameter, hint: object) -> tuple[object, object]:
    bare, *extras = typing.get_args(hint) if typing.get_origin(hint) is Annotated else [hint]
    field = import_pydantic().Field
    extras = [field(description=extra) if isinstance(extra, str) else extra for extra in extras]
    # Under an alias, since a model reserves names such as `json` and `_id`.
    annotated = Annotated[(bare, field(alias=one.name), *extras)]  # type: ignore[valid-type]
    return annotated, ... if one.default is one.empty else one.default
