"""Prints every figure of speed and memory: `compare.py DATA BINARIES FOLDER`. `run` sets it up."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anthropic
import bounds
import corpus
import toolwire

Tool = dict[str, Any]

WORKS = {
    "lists": "Compile a server's tools",
    "schemas": "Compile one schema",
    "calls": "Decode a valid call, 100 calls in turn",
    "scattered-calls": "Decode a valid call, all calls in turn",
    "openapi": "Compile GitHub's API",
}


def figures(*command: str | Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def row(work: str, target: str, ours: float, peer: str, theirs: float) -> None:
    times = [
        f"{one * 1e6:,.1f} µs" if one < 0.01 else f"{one * 1e3:.0f} ms" for one in (ours, theirs)
    ]
    print(f"| {work} | `{target}` | {times[0]} | {peer} | {times[1]} | {ours / theirs:.2f} |")


def compare_native(binaries: Path, folder: Path) -> None:
    peers = {
        one["work"]: one for one in figures("node", Path(__file__).with_name("peers.mjs"), folder)
    }
    plain, ordered = (
        figures(one, folder) for one in (binaries / "speed", folder / "speed-ordered")
    )
    for one, other in zip(plain, ordered, strict=True):
        work = (WORKS[one["work"]], one["target"])
        row(*work, one["ours"], "serde_json", one["yardstick"])
        row(*work, other["ours"], "serde_json, `preserve_order`", other["yardstick"])
        if peer := peers.get(one["work"]):
            row(*work, one["ours"], peer["peer"], peer["seconds"])


def is_taken(tool: Tool) -> bool:
    try:
        return bool(anthropic.transform_schema(tool["inputSchema"]))
    except (ValueError, TypeError, AssertionError):
        return False


def race(*contestants: Callable[[], None]) -> list[float]:
    """The best time of each. They take turns, so that a busy moment hits them alike."""

    def seconds(work: Callable[[], None]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [[seconds(one) for one in contestants] for _ in range(50)]
    return [min(times) for times in zip(*rounds, strict=True)]


def compare_python(folder: Path) -> None:
    lines = (folder / "lists.jsonl").read_bytes().splitlines()
    # Both get only what the peer does not throw on.
    servers = [list(filter(is_taken, json.loads(json.loads(line))["tools"])) for line in lines]
    schemas = [tool["inputSchema"] for tools in servers for tool in tools]

    def our_schemas(target: str) -> None:
        for schema in schemas:
            _ = toolwire.Compiled(schema, target).schema

    def their_schemas() -> None:
        for schema in schemas:
            _ = anthropic.transform_schema(schema)

    def our_tools(target: str) -> None:
        for tools in servers:
            _ = toolwire.Toolbox(tools, target).tools

    def their_tools() -> None:
        for tools in servers:
            _ = [
                {
                    "name": tool["name"],
                    "description": tool.get("description"),
                    "input_schema": anthropic.transform_schema(tool["inputSchema"]),
                }
                for tool in tools
            ]

    targets = ("anthropic", "anthropic-strict")
    for work, ours, theirs in (
        ("Python: one schema, dict to dict", our_schemas, their_schemas),
        ("Python: a tool in a `Toolbox`", our_tools, their_tools),
    ):
        totals = race(*(partial(ours, target) for target in targets), theirs)
        *times, peer = (total / len(schemas) for total in totals)
        for target, seconds in zip(targets, times, strict=True):
            row(work, target, seconds, "transform_schema", peer)


def main(data: Path, binaries: Path, folder: Path) -> None:
    corpus.make(data, folder)
    print("| Work | Target | toolwire | Beside | Its time | Ratio |\n|---|---|---|---|---|---|")
    compare_native(binaries, folder)
    compare_python(folder)
    document = folder / "openapi.json"
    [run] = figures(binaries / "once", "compile", "anthropic", document)
    print(
        f"\nPeak memory for GitHub's API: {run['bytes'] / document.stat().st_size:.1f} times its file\n"
    )
    runner = bounds.Runner(binaries, folder)
    bounds.print_growth(runner)
    print()
    bounds.print_hostile(runner)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
