"""What a type checker makes of a user's program."""

import re
import subprocess
import sys
import typing

import pytest
from test_package import EXAMPLES
from toolwire import Api, Error, Toolbox

HEAD = """
from typing import Any
from pydantic import BaseModel
from toolwire import *
class Film(BaseModel): ...
def by_name(city: str) -> None: ...
def by_model(film: Film, context: Context[int]) -> None: ...
def by_dict(arguments: dict[str, Any]) -> None: ...
"""
RIGHT = [
    'Tool("a", "", Film, handler=by_model, read_only=True)',
    'Tool("a", parameters="city", handler=by_dict)',
]
WRONG = [
    'Toolbox([], "openai", api="openai-chta")',
    'Output(Film, "openai", api="claude")',
    'Tool("a", parameters="city", handler=by_name)',
    'Tool("a", parameters=Film, handler=by_dict)',
    'Toolbox([], "openai", handler=by_dict)',
    "Source([], handler=by_name)",
]


def test_the_manual_passes_and_each_mistake_fails(tmp_path):
    for number, example in enumerate(EXAMPLES):
        (tmp_path / f"manual_{number}.py").write_text(example)
    (tmp_path / "mine.py").write_text(HEAD + "\n".join(RIGHT + WRONG))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "."],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    first = HEAD.count("\n") + len(RIGHT) + 1
    expected = {f"mine.py:{first + number}" for number in range(len(WRONG))}
    assert set(re.findall(r"^(\S+): error", done.stdout, re.MULTILINE)) == expected, done.stdout


def test_the_names_of_apis_are_the_cores():
    assert [Toolbox([], "openai", api=api).api for api in typing.get_args(Api)] == list(
        typing.get_args(Api)
    )
    with pytest.raises(Error) as refusal:
        Toolbox([], "openai", api="?")
    assert set(re.findall(r"[a-z-]+", str(refusal.value).split(" are ")[1])) == set(
        typing.get_args(Api)
    )
