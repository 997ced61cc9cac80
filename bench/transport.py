"""What Python's transport adds to a repeated request: `python3 bench/transport.py TOOL_LIST`.

The provider is a function in this process, so that no time on a socket hides the difference.
"""

import json
import sys
import time
import timeit
from pathlib import Path

import httpx2
from gateway import ARGUMENTS, HEAD, call, event
from toolwire import Transport

MESSAGE = {"role": "assistant", **call("".join(ARGUMENTS))}
WHOLE = {**HEAD, "choices": [{"index": 0, "message": MESSAGE, "finish_reason": "tool_calls"}]}
STREAM = [
    *[event({"content": "word "})] * 20,
    event(MESSAGE),
    event({}, "tool_calls"),
    b"data: [DONE]\n\n",
]


def milliseconds(request: dict[str, object], pieces: list[bytes]) -> float:
    body = json.dumps(request).encode()
    provider = httpx2.MockTransport(lambda _: httpx2.Response(200, content=iter(pieces)))

    def best(client: httpx2.Client) -> float:
        times = timeit.repeat(
            lambda: client.post("/chat/completions", content=body),
            timer=time.process_time,
            number=100,
            repeat=20,
        )
        return min(times) * 10

    plain, wrapped = (
        httpx2.Client(transport=provider, base_url="http://127.0.0.1") for _ in range(2)
    )
    return best(Transport("openai-strict").wrap(wrapped)) - best(plain)


def main(file: Path) -> None:
    tools = [
        {
            "type": "function",
            "function": {
                "name": one["name"],
                "description": one["description"],
                "parameters": one["inputSchema"],
            },
        }
        for one in json.loads(file.read_bytes())["tools"]
    ]
    request: dict[str, object] = {
        "model": "m",
        "messages": [{"role": "user", "content": "Find bugs."}],
        "tools": tools,
    }
    whole = milliseconds(request, [json.dumps(WHOLE).encode()])
    streamed = milliseconds({**request, "stream": True}, STREAM)
    print(
        f"Python's transport adds {whole:.2f} ms with {len(tools)} tools, and {streamed:.2f} ms when streamed"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
