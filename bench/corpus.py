"""Turns real inputs into the texts that every contestant gets."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jsonschema.validators import validator_for

SCALARS = {"string": "a few plain words", "integer": 3, "number": 2.5, "boolean": True}


def example(schema: Any, root: Any, is_full: bool, depth: int = 0) -> Any:
    """A guess at a value, with every property or only the required ones."""
    if not isinstance(schema, dict) or depth > 6:
        return None

    def inner(child: Any) -> Any:
        return example(child, root, is_full, depth + 1)

    match schema:
        case {"$ref": str(reference)}:
            return inner(root.get("$defs", {}).get(reference.removeprefix("#/$defs/")))
        case {"const": value} | {"enum": [*_, value]} | {"minimum": value}:
            return value
        case {"properties": dict(properties)}:
            names = [name for name in properties if is_full or name in schema.get("required", [])]
            return {name: inner(properties[name]) for name in names}
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return inner(first)
        case {"type": "array"}:
            return [inner(schema.get("items"))] * max(2, schema.get("minItems", 0))
        case {"type": "object"}:
            return {}
        case {"type": str(name) | [name, *_]}:
            return SCALARS.get(name)
    return None


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def write_lines(file: Path, values: Iterable[object]) -> None:
    file.write_text("".join(compact(value) + "\n" for value in values))


def make(data: Path, folder: Path) -> None:
    lists = [file.read_text() for file in sorted(data.glob("mcp-tools/*.json"))]
    schemas = [tool["inputSchema"] for text in lists for tool in json.loads(text)["tools"]]
    guesses = [(one, example(one, one, is_full)) for one in schemas for is_full in (False, True)]
    valid = [(one, call) for one, call in guesses if validator_for(one)(one).is_valid(call)]
    calls = [[compact(one), compact(call)] for one, call in valid if isinstance(call, dict)]
    write_lines(folder / "lists.jsonl", lists)
    write_lines(folder / "schemas.jsonl", map(compact, schemas))
    write_lines(folder / "calls.jsonl", calls)
    github = (data / "openapi/github-3.0.json.gz").read_bytes()
    (folder / "openapi.json").write_bytes(gzip.decompress(github))
