"""The manual's settings for gptel and PHP, each run as it is written. `run` says what that needs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from provider import ANSWER
from serving import ROOT, serving
from strict_rules import faults

HERE = Path(__file__).parent
GUZZLE = "/usr/share/php/GuzzleHttp/autoload.php"
PEOPLE = [{"name": "Ann", "age": 31}]

needs_gptel = pytest.mark.skipif("GPTEL" not in os.environ, reason="GPTEL is not set")
DELIVERIES = pytest.mark.parametrize("delivery", ["whole", "streamed"])


def setting(client, gateway):
    manual = (ROOT / "docs/gateway.md").read_text()
    written = re.search(rf"^\| {re.escape(client)} \| `(.*?)`", manual, re.MULTILINE)[1]
    return written.replace("8642", str(gateway.port))


def run(command, home):
    variables = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    ended = subprocess.run(
        command, env=variables, cwd=home, capture_output=True, text=True, timeout=120
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def gptel(gateway, home, *words, backend="openai"):
    emacs = [os.environ.get("EMACS", "emacs"), "-Q", "--batch", "-L", os.environ["GPTEL"]]
    form = setting("gptel", gateway).replace("make-openai", f"make-{backend}")
    return run([*emacs, "-l", HERE / "ask.el", form, *words], home)


def model(request):
    if b"4 C in Oslo for 2 days" in request.body:
        return request.answer(None, ANSWER)
    if len(request.server.seen) > 1:
        return request.answer(None, "The result is wrong.")
    return request.answer('{"city": "Oslo", "days": "2",}', name="sky_weather")


def check_requests(seen, *, streams):
    for path, headers, body, _ in seen:
        sent = json.loads(body)
        assert (path, headers["authorization"]) == ("/v1/chat/completions", "Bearer KEY")
        assert bool(sent.get("stream")) == streams
        assert not [
            fault for one in sent["tools"] for fault in faults(one["function"]["parameters"])
        ]


@needs_gptel
@DELIVERIES
def test_gptel_runs_a_tool(tmp_path, delivery):
    with serving(model, "-t", "openai-strict") as (gateway, seen):
        assert gptel(gateway, tmp_path, delivery) == ANSWER
    check_requests(seen, streams=delivery == "streamed")


@needs_gptel
@DELIVERIES
@pytest.mark.parametrize("options", [[], ["--unwrap-items"]])
@pytest.mark.parametrize("backend", ["openai", "openai-responses", "gemini"])
def test_gptel_gets_a_bare_array_when_asked(tmp_path, delivery, options, backend):
    wrapped = {"items": PEOPLE}
    script = lambda request: request.answer(None, json.dumps(wrapped))
    with serving(script, *options) as (gateway, _):
        said = gptel(gateway, tmp_path, delivery, "[name, age int]", backend=backend)
    assert json.loads(said) == (PEOPLE if options else wrapped)


@pytest.mark.parametrize(
    ("client", "autoload"),
    [("PHP, Guzzle", GUZZLE), ("PHP, `openai-php/client`", os.environ.get("PHP_AUTOLOAD", ""))],
)
def test_php_runs_a_tool(tmp_path, client, autoload):
    if not Path(autoload).is_file():
        pytest.skip(f"{client} is not installed")
    with serving(model, "-t", "openai-strict") as (gateway, seen):
        assert (
            run(["php", HERE / "ask.php", autoload, setting(client, gateway)], tmp_path) == ANSWER
        )
    check_requests(seen, streams=False)
