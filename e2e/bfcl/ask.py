"""Asks a local model each question with OpenAI's SDK, directly and through the gateway. See `run`."""

import argparse
import json
import socket
import subprocess
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

from openai import OpenAI
from score import VERDICTS, json_schema, verdict

# The prompt's wording was chosen on the first 30 questions.
PARTS = {"tuning": slice(30), "held-out": slice(30, None)}
AT_ONCE = 4
# Whether each way goes through the gateway, and its `tool_choice`.
WAYS: dict[str, tuple[bool, Literal["auto", "required"]]] = {
    "direct": (False, "auto"),
    "gateway": (True, "auto"),
    "required": (True, "required"),
}


@contextmanager
def served(command: str, health: str) -> Iterator[str]:
    """Runs a server and gives its URL. In its command, `PORT` stands for a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    url = f"http://127.0.0.1:{port}"
    words = command.replace("PORT", port).split()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_up(url + health):
                assert server.poll() is None, f"{words[0]} did not start"
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def is_up(url: str) -> bool:
    try:
        with urllib.request.urlopen(url):
            return True
    except OSError:
        return False


def ask(client: OpenAI, way: str, question: dict[str, Any]) -> dict[str, Any]:
    tools: list[Any] = [
        {"type": "function", "function": {**tool, "parameters": json_schema(tool["parameters"])}}
        for tool in question["function"]
    ]
    completion = client.chat.completions.create(
        model="smollm2",
        messages=[{"role": "user", "content": question["question"]}],
        tools=tools,
        tool_choice=WAYS[way][1],
        temperature=0,
        max_tokens=200,
    )
    message = completion.choices[0].message
    made = [call.function for call in message.tool_calls or [] if call.type == "function"]
    calls = [(function.name, function.arguments) for function in made]
    judged = verdict(question, calls)
    return {
        "id": question["id"],
        "way": way,
        "verdict": judged,
        "calls": calls,
        "text": message.content,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "questions", "model", "toolwire":
        parser.add_argument(name, type=Path)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--target", help="the gateway's, in place of the one that it chooses")
    options = parser.parse_args()
    questions = [json.loads(line) for line in options.questions.read_text().splitlines()]

    llama = f"llama-server -m {options.model} --port PORT -c 8192 -np {AT_ONCE} --offline --jinja"
    serve = f"{options.toolwire} serve --prompt-tools --listen 127.0.0.1:PORT"
    serve += f" --target {options.target}" if options.target else ""
    with (
        served(llama, "/health") as direct,
        served(f"{serve} --upstream {direct}", "/_toolwire/health") as gateway,
        ThreadPoolExecutor(AT_ONCE) as pool,
        options.model.with_name("answers.jsonl").open("w") as log,
    ):
        print(f"{'':22}", *(f"{name:>8}" for name in VERDICTS))
        for way, part in product(options.ways, options.parts):
            if not questions[PARTS[part]]:
                continue
            client = OpenAI(base_url=f"{gateway if WAYS[way][0] else direct}/v1", api_key="none")
            answers = list(pool.map(partial(ask, client, way), questions[PARTS[part]]))
            print(*map(json.dumps, answers), sep="\n", file=log, flush=True)
            counts = Counter(answer["verdict"] for answer in answers)
            print(f"{way:10}{part:9}{len(answers):3}", *(f"{counts[name]:8}" for name in VERDICTS))


if __name__ == "__main__":
    main()
