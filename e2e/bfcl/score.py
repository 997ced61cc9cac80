"""Judges an answer to a question of the Berkeley Function Calling Leaderboard, by its labels."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator

VERDICTS = ("right", "wrong", "invalid", "missing")
TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def json_schema(node: Any) -> Any:
    """The questions' schemas have Python's names for types."""
    if not isinstance(node, dict):
        return node
    schema = {key: json_schema(value) for key, value in node.items()}
    if isinstance(kind := schema.get("type"), str):
        schema["type"] = TYPES.get(kind, kind)
        if kind == "any":
            del schema["type"]
    return schema


def verdict(question: dict[str, Any], calls: list[tuple[str, str]]) -> str:
    """`calls` has each call's name and its arguments as text."""
    if not calls:
        return "missing"
    schemas = {tool["name"]: json_schema(tool["parameters"]) for tool in question["function"]}
    try:
        parsed = [{name: json.loads(arguments)} for name, arguments in calls]
        for (name, _), call in zip(calls, parsed, strict=True):
            if not Draft202012Validator(schemas[name]).is_valid(call[name]):
                return "invalid"
    except (ValueError, KeyError):
        return "invalid"
    [(name, allowed)] = question["ground_truth"][0].items()
    return "right" if len(parsed) == 1 and fits(parsed[0].get(name), allowed) else "wrong"


def fits(value: Any, label: Any) -> bool:
    """An object's label lists the allowed values of each key, with "" where it may be absent."""
    if isinstance(label, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= label.keys()
            and all(
                any(fits(value[key], one) for one in allowed) if key in value else "" in allowed
                for key, allowed in label.items()
            )
        )
    if isinstance(label, list):
        return isinstance(value, list) and len(value) == len(label) and all(map(fits, value, label))
    if isinstance(label, str):
        return isinstance(value, str) and plain(value) == plain(label)
    return isinstance(value, bool) == isinstance(label, bool) and bool(value == label)


def plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower()
