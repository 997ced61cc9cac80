"""Prints every figure of speed and memory: `compare.py DATA BINARIES FOLDER`. `run` sets it up."""

import functools
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anthropic
import bounds
import corpus
import toolwire

WORKS = {
    "lists": "Compile a server's tools",
    "schemas": "Compile one schema",
    "calls": "Decode a valid call",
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
    for one in figures(binaries / "speed", folder):
        own = (WORKS[one["work"]], one["target"], one["ours"])
        row(*own, "serde_json", one["yardstick"])
        if peer := peers.get(one["work"]):
            row(*own, peer["peer"], peer["seconds"])


def compare_python(folder: Path) -> None:
    def is_taken(schema: Any) -> bool:
        try:
            return bool(anthropic.transform_schema(schema))
        except (ValueError, TypeError, AssertionError):
            return False

    def mean(convert: Callable[[Any], object]) -> float:
        start = time.perf_counter()
        for schema in schemas:
            convert(schema)
        return (time.perf_counter() - start) / len(schemas)

    lines = (folder / "schemas.jsonl").read_bytes().splitlines()
    # Both get only what the peer does not throw on.
    schemas = list(filter(is_taken, (json.loads(json.loads(line)) for line in lines)))
    for target in ("anthropic", "anthropic-strict"):
        contestants: list[Callable[[Any], object]] = [
            functools.partial(toolwire.Compiled, target=target),
            anthropic.transform_schema,
        ]
        rounds = [[mean(one) for one in contestants] for _ in range(30)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        row("From Python, dict to dict", target, ours, "transform_schema", theirs)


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
