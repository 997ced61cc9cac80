"""What other converters make of real tools for OpenAI's strict mode: `alternatives.py DATA`.

All are judged by python/tests/strict_rules.py, which is written apart from toolwire's own facts.
"""

import copy
import json
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import toolwire
from agents.strict_schema import ensure_strict_json_schema
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

Schema = dict[str, Any]
faults = runpy.run_path(str(Path(__file__).parents[1] / "python/tests/strict_rules.py"))["faults"]


def by_toolwire(schema: Schema) -> Schema | None:
    compiled = toolwire.Compiled(schema, "openai-strict")
    return compiled.schema if compiled.is_strict else None


def by_pydantic_ai(schema: Schema) -> Schema:
    return OpenAIJsonSchemaTransformer(schema, strict=True).walk()


def by_langchain(schema: Schema) -> Any:
    return convert_to_openai_function({"name": "a", "parameters": schema}, strict=True)[
        "parameters"
    ]


CONVERTERS: dict[str, Callable[[Schema], Schema | None]] = {
    "toolwire": by_toolwire,
    "openai-agents": ensure_strict_json_schema,
    "pydantic-ai": by_pydantic_ai,
    "LangChain": by_langchain,
}


def dead_ends(value: object, is_root: bool = True) -> int:
    """The objects that can hold nothing. Where a map was, the model can then only send `{}`."""
    if isinstance(value, list):
        return sum(dead_ends(item, False) for item in value)
    if not isinstance(value, dict):
        return 0
    is_one = value.get("additionalProperties") is False and not value.get("properties")
    return int(is_one and not is_root) + dead_ends(list(value.values()))


def outcome(convert: Callable[[Schema], Schema | None], schema: Schema) -> str:
    try:
        converted = convert(copy.deepcopy(schema))
    except Exception:  # noqa: BLE001 (each raises its own kind)
        converted = None
    if converted is None:
        return "gives up"
    # Which keywords OpenAI minds is not certain, so in doubt none counts against a converter.
    if set(faults(converted)) - {"a keyword is not permitted"}:
        return "breaks a rule"
    return "closes a map" if dead_ends(converted) > dead_ends(schema) else "strict"


def main(data: Path) -> None:
    files = sorted(data.glob("mcp-tools/*.json"))
    schemas = [
        tool["inputSchema"] for file in files for tool in json.loads(file.read_bytes())["tools"]
    ]
    kinds = ["strict", "closes a map", "breaks a rule", "gives up"]
    print(f"| Converter | {' | '.join(kinds)} |\n{'|---' * 5}|")
    for name, convert in CONVERTERS.items():
        outcomes = [outcome(convert, schema) for schema in schemas]
        print(f"| {name} | {' | '.join(f'{outcomes.count(kind):,}' for kind in kinds)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
