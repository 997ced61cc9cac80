"""Python's types as schemas. pydantic does the work, and is imported late."""

import typing
from typing import Any

from ._context import refuse_context
from ._errors import Error
from ._json import with_large_integers_plain


def is_type(schema: object) -> bool:
    """Whether it is something like a model class or `list[int]`, and no schema already."""
    is_alias = hasattr(schema, "__value__") or hasattr(schema, "__supertype__")
    return isinstance(schema, type) or typing.get_origin(schema) is not None or is_alias


def import_pydantic() -> Any:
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
        self._hint = hint
        self._adapter = import_pydantic().TypeAdapter(hint)
        from pydantic.json_schema import GenerateJsonSchema

        class ForModels(GenerateJsonSchema):
            def generate_inner(self, schema: Any) -> dict[str, Any]:
                refuse_context(schema.get("cls"))
                return super().generate_inner(schema)

            def field_title_should_be_set(self, schema: object) -> bool:
                return False

            def decimal_schema(self, schema: Any) -> dict[str, Any]:
                # pydantic reads a number through a float, which loses digits.
                return {"type": "string", "format": "decimal"}

        self.schema: dict[str, Any] = self._adapter.json_schema(schema_generator=ForModels)

    def __reduce__(self) -> tuple[object, ...]:
        return Typed, (self._hint,)

    def load(self, text: str) -> Any:
        """A validator of the type's own may refuse what the schema admits."""
        try:
            return self._adapter.validate_json(with_large_integers_plain(text))
        except import_pydantic().ValidationError as error:
            faults = [
                ("".join(f"/{step}" for step in one["loc"]), one["msg"]) for one in error.errors()
            ]
            feedback = "\n".join(
                f"{path}: {message}" if path else message for path, message in faults
            )
            problems = [{"path": path, "message": message} for path, message in faults]
            raise Error(
                feedback, "invalid-arguments", None, faults[0][0], feedback, problems
            ) from error
