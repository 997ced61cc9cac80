"""Python's types and signatures as schemas. pydantic does the work, and is imported late."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any

from ._errors import Error


def is_type(schema: object) -> bool:
    """Whether it is something like a model class or `list[int]`, and no schema already."""
    return isinstance(schema, type) or typing.get_origin(schema) is not None


def _pydantic() -> Any:
    try:
        import docstring_parser  # noqa: F401
        import pydantic
    except ImportError as error:
        advice = "types and functions need an extra: pip install 'toolwire[pydantic]'"
        raise ImportError(advice) from error
    return pydantic


class Typed:
    """A type's schema, and the way from JSON to its values."""

    def __init__(self, hint: object) -> None:
        self._adapter = _pydantic().TypeAdapter(hint)
        from pydantic.json_schema import GenerateJsonSchema

        class Untitled(GenerateJsonSchema):
            def field_title_should_be_set(self, schema: object) -> bool:
                return False

        self.schema: dict[str, Any] = self._adapter.json_schema(schema_generator=Untitled)

    def load(self, text: str) -> Any:
        """A validator of the type's own may refuse what the schema admits."""
        try:
            return self._adapter.validate_json(text)
        except _pydantic().ValidationError as error:
            faults = [
                ("".join(f"/{step}" for step in one["loc"]), one["msg"]) for one in error.errors()
            ]
            feedback = "\n".join(
                f"{path}: {message}" if path else message for path, message in faults
            )
            raise Error(feedback, "invalid-arguments", None, faults[0][0], feedback) from error


class Signature:
    """A function's parameters as one object, and its docstring as descriptions."""

    def __init__(self, function: Callable[..., object]) -> None:
        pydantic = _pydantic()
        from docstring_parser import parse

        # What `functools.partial` has given is not for the model to see or to change.
        given = getattr(function, "keywords", {})
        self._parameters = [
            one
            for one in inspect.signature(function, eval_str=True).parameters.values()
            if one.name not in given
        ]
        fields = {}
        for index, parameter in enumerate(self._parameters):
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise TypeError(f"a tool cannot take `{parameter}`")
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            default = ... if parameter.default is parameter.empty else parameter.default
            # Under an alias, since a model reserves names such as `json` and `_id`.
            fields[f"p{index}"] = (Annotated[hint, pydantic.Field(alias=parameter.name)], default)
        closed = pydantic.ConfigDict(extra="forbid")
        self._typed = Typed(pydantic.create_model("Arguments", __config__=closed, **fields))
        self.schema = {key: value for key, value in self._typed.schema.items() if key != "title"}

        docstring = parse(inspect.getdoc(getattr(function, "func", function)) or "")
        self.description = (docstring.description or "").strip()
        for documented in docstring.params:
            if documented.description and documented.arg_name in self.schema["properties"]:
                self.schema["properties"][documented.arg_name].setdefault(
                    "description", documented.description
                )

    def load(self, text: str) -> tuple[list[object], dict[str, object]]:
        """The positional arguments, and the others."""
        values = [value for _, value in self._typed.load(text)]
        pairs = list(zip(self._parameters, values, strict=True))
        positional = [value for one, value in pairs if one.kind == one.POSITIONAL_ONLY]
        return positional, {one.name: value for one, value in pairs[len(positional) :]}
