"""Inputs that are made up: hostile ones, and plain ones of any size."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

Json = Any
INTEGER = {"type": "integer"}


class Job(NamedTuple):
    kind: str
    source: str
    text: str = ""


def taking(schema: Json, **rest: Json) -> str:
    return json.dumps({"type": "object", "properties": {"v": schema}, "required": ["v"], **rest})


def chain(levels: int, link: Callable[[Json], Json], last: Json = INTEGER) -> str:
    definitions = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(levels)}
    return taking({"$ref": "#/$defs/d0"}, **{"$defs": {**definitions, f"d{levels}": last}})


def having(*names: str, schema: Json = INTEGER) -> Json:
    return {"type": "object", "properties": dict.fromkeys(names, schema), "required": names}


def deep(opening: str, closing: str, levels: int = 10_000, inner: str = "null") -> str:
    return opening * levels + inner + closing * levels


def hostile() -> dict[str, Job]:
    jobs = {}
    for levels in (22, 30):
        objects = chain(levels, lambda inner: having("a", "b", schema=inner))
        jobs[f"references doubling {levels} times"] = Job("compile", objects)
        jobs[f"… checked, {levels}"] = Job("check", objects)
        for keyword in ("allOf", "anyOf", "oneOf"):
            doubled = chain(levels, lambda inner: {keyword: [inner, inner]})  # noqa: B023
            jobs[f"… validated in {keyword}, {levels}"] = Job("decode", doubled, '{"v": true}')
    unions = {"allOf": [{"anyOf": [having(f"a{n}"), having(f"b{n}")]} for n in range(20)]}
    nested = chain(40, lambda to: {"anyOf": [having("a", schema=to), having("a", "b", schema=to)]})
    aliases = "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}, *l{n}]\n" for n in range(30))
    patterns = {f"p{n}": {"pattern": f"^(\\p{{L}}{{{n + 99}}}){{9}}$"} for n in range(300)}
    wide = {"anyOf": [having(f"a{n}", "b") | {"required": []} for n in range(5000)]}
    jobs |= {
        "an empty cycle": Job("compile", taking({"$ref": "#/properties/v"})),
        "a deep schema": Job("compile", deep('{"items":', "}")),
        "deep shorthand": Job("compile", deep("a {", "}", inner="b")),
        "deep arguments": Job("decode", taking({}), deep('{"v":', "}")),
        "allOf over twenty unions": Job("decode", taking(unions), '{"v": {"a0": "1"}}'),
        "nested unions in repair": Job("decode", nested, '{"v":' + deep('{"A":', "}", 40) + "}"),
        "a union of 5,000 objects": Job("decode", taking(wide), '{"v": {"b": "x"}}'),
        "aliases that multiply": Job("compile", f"type: object\nl0: &l0 [1]\n{aliases}"),
        "huge patterns": Job("compile", taking({"properties": patterns})),
    }
    for pattern in ("^(a+)+$", r"^(a+)+\1$", r"^(?=(a+)+$)(a|a)*\1b"):
        for count in (1, 10_000):
            words = json.dumps({"v": ["a" * (60 if count == 1 else 17) + "!"] * count})
            schema = taking({"type": "array", "items": {"not": {"pattern": pattern}}})
            jobs[f"{pattern} on {count} words"] = Job("decode", schema, words)
    large: dict[str, tuple[Json, Json]] = {
        "text": ({"type": "string"}, "a line\n" * 1_250_000),
        "digits": ({"type": "array", "items": INTEGER}, [0] * 3_300_000),
        "records": ({"type": "array", "items": having("id")}, [{"id": 1234567}] * 600_000),
        "quoted numbers": ({"type": "array", "items": INTEGER}, ["123456"] * 1_000_000),
        "keys": ({"additionalProperties": INTEGER}, {f"k{n}": n for n in range(530_000)}),
    }
    for name, (schema, value) in large.items():
        whole = json.dumps({"v": value})
        forms = {"whole": whole, "cut off": whole[:-9], "trailing comma": whole[:-1] + ",}"}
        for form, text in forms.items():
            jobs[f"10 MB of {name}, {form}"] = Job("decode", taking(schema), text)
    return jobs


def growing(size: int) -> dict[str, Job]:
    names = [f"name_{n}" for n in range(size)]
    field = {"type": "string", "description": "Some words.", "maxLength": 9}
    tools = [{"name": name, "inputSchema": having("a", "b", schema=field)} for name in names]
    records = taking({"type": "array", "items": having("id")})
    call = json.dumps({"v": [{"id": n} for n in range(size * 5)]})
    events = [{"id": "c", "function": {"name": "a"}}] + [{"function": {"arguments": " "}}] * size
    deltas = [{"delta": {"tool_calls": [{"index": 0, **event}]}} for event in events]
    ending = {"delta": {}, "finish_reason": "tool_calls"}
    stream = "".join(f"data: {json.dumps({'choices': [one]})}\n\n" for one in [*deltas, ending])
    return {
        "tools": Job("compile", json.dumps(tools)),
        "properties": Job("compile", json.dumps(having(*names, schema=field))),
        "enum values": Job("compile", taking({"enum": [f"value {n}" for n in range(size * 5)]})),
        "argument bytes": Job("decode", records, call),
        "pieces of arguments": Job("partial", records, call),
        "events of a stream": Job("stream", "", stream),
    }
