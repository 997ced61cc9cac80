"""Runs hostile and growing inputs under a cap of 1 GB. Linux only."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from inputs import Job, growing, hostile

TARGETS = ["openai-strict", "anthropic", "gemini-openapi"]
SIZE = 5000


class Run(NamedTuple):
    seconds: float
    outcome: str
    bytes: int


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


class Runner(NamedTuple):
    binaries: Path
    folder: Path

    def files(self, job: Job) -> list[Path]:
        files = [self.folder / "source", self.folder / "text"]
        files[0].write_text(job.source)
        files[1].write_text(job.text)
        return files

    def library(self, job: Job, target: str) -> Run:
        command: list[str | Path] = [self.binaries / "once", job.kind, target, *self.files(job)]
        return Run(**json.loads(subprocess.check_output(command, preexec_fn=cap, timeout=60)))

    def command(self, job: Job, target: str) -> float:
        """Its seconds. It must end with one of its own statuses."""
        command: list[str | Path] = [self.binaries / "toolwire", job.kind, self.files(job)[0]]
        line = json.dumps({"name": "tool", "arguments": job.text}).encode()
        start = time.perf_counter()
        ended = subprocess.run(
            [*command, "-t", target], input=line, capture_output=True, preexec_fn=cap, timeout=60
        )
        assert ended.returncode in (0, 1, 2), ended.stderr
        return time.perf_counter() - start

    def race(self, jobs: tuple[Job, Job], target: str) -> list[Run]:
        """The best run of each. They take turns, so that a busy moment hits them alike."""
        rounds = [[self.library(job, target) for job in jobs] for _ in range(15)]
        return [min(runs) for runs in zip(*rounds, strict=True)]


def print_hostile(runner: Runner) -> None:
    print("| Hostile input | Outcomes | Library, s | Command, s | MB |\n|---|---|---|---|---|")
    for name, job in hostile().items():
        runs = [runner.library(job, target) for target in TARGETS]
        command = max(runner.command(job, target) for target in TARGETS)
        outcomes = ", ".join(sorted({run.outcome for run in runs}))
        peak = max(run.bytes for run in runs) / 1e6
        print(f"| {name} | {outcomes} | {max(runs).seconds:.2f} | {command:.2f} | {peak:.0f} |")


def print_growth(runner: Runner) -> None:
    print("| Ten times the | Time | Memory |\n|---|---|---|")
    for (name, job), larger in zip(growing(SIZE).items(), growing(10 * SIZE).values(), strict=True):
        targets = ["portable"] if job.kind == "stream" else TARGETS
        pairs = [runner.race((job, larger), target) for target in targets]
        assert all(run.outcome == "done" for pair in pairs for run in pair), pairs
        slower = max(large.seconds / small.seconds for small, large in pairs)
        fatter = max(large.bytes / small.bytes for small, large in pairs)
        print(f"| {name} | {slower:.1f} | {fatter:.1f} |")


if __name__ == "__main__":
    runner = Runner(Path(sys.argv[1]), Path(sys.argv[2]))
    print_growth(runner)
    print()
    print_hostile(runner)
