"""What a request costs in `toolwire serve`: `python3 bench/gateway.py TOOL_LIST [LITELLM]`. Linux only.

The upstream and the clients run in this process. Only the gateway's own CPU time is counted.
"""

import asyncio
import json
import os
import resource
import socket
import sys
import tempfile
import time
import timeit
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import ClientError, ClientSession, ClientTimeout, TCPConnector, web

TOOLWIRE = os.environ.get("TOOLWIRE", str(Path(__file__).parents[1] / "target/release/toolwire"))
STREAMS, REQUESTS = 1000, int(os.environ.get("REQUESTS", "50000"))
ARGUMENTS = ['{"query": "is:open ', 'label:bug",}']
HEAD = {"id": "c", "created": 1, "model": "m"}
MESSAGES_START = b'{"max_tokens"'
QUIET = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_USE_CHAT_COMPLETIONS_URL_FOR_ANTHROPIC_MESSAGES": "True",
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def call(arguments: str, call_id: str = "call_1") -> dict[str, object]:
    function = {"name": "search_issues", "arguments": arguments}
    return {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}


def event(delta: dict[str, object], reason: str | None = None) -> bytes:
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    return f"data: {json.dumps({**HEAD, 'object': 'chat.completion.chunk', 'choices': choices})}\n\n".encode()


class Upstream:
    """Answers with one call. A stream has 20 words before it, and waits there for `together` others."""

    def __init__(self) -> None:
        self.together = asyncio.Barrier(1)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        if b"a stream, please" not in await request.read():
            message = {"role": "assistant", **call("".join(ARGUMENTS))}
            choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
            return web.json_response({**HEAD, "object": "chat.completion", "choices": [choice]})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for _ in range(20):
            await response.write(event({"content": "word "}))
        await self.together.wait()
        rest = {"tool_calls": [{"index": 0, "function": {"arguments": ARGUMENTS[1]}}]}
        for piece in event(call(ARGUMENTS[0])), event(dict(rest)), event({}, "tool_calls"):
            await response.write(piece)
        await response.write(b"data: [DONE]\n\n")
        return response


class Proxy:
    def __init__(self, pid: int, url: str, client: ClientSession) -> None:
        self.pid, self.url, self.client = pid, url, client

    async def post(self, body: bytes) -> None:
        path = "messages" if body.startswith(MESSAGES_START) else "chat/completions"
        async with self.client.post(f"{self.url}/v1/{path}", data=body) as response:
            answer = await response.read()
        assert b"label:bug" in answer, answer

    async def milliseconds(self, bodies: list[bytes]) -> float:
        """The CPU time of a request, in all of the process's threads."""
        await self.post(bodies[-1])
        before = self.cpu_seconds()
        for body in bodies:
            await self.post(body)
        return (self.cpu_seconds() - before) * 1000 / len(bodies)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> str:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return f"{int(status.split(f'{field}:')[1].split()[0]) / 1000:.1f} MB"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def started(*command: str) -> AsyncIterator[Proxy]:
    """Runs a proxy. In its command, `PORT` stands for a free port."""
    port, hidden = free_port(), asyncio.subprocess.DEVNULL
    words = [word.replace("PORT", str(port)) for word in command]
    headers = {"Content-Type": "application/json", "Authorization": "Bearer sk-none"}
    with tempfile.TemporaryDirectory() as home:
        own = {**QUIET, "HOME": home, "OPENAI_API_KEY": "none", "LITELLM_MASTER_KEY": "sk-none"}
        process = await asyncio.create_subprocess_exec(
            *words, env=own, stdout=hidden, stderr=hidden
        )
        try:
            async with ClientSession(
                connector=TCPConnector(limit=0), headers=headers, timeout=ClientTimeout(120)
            ) as client:
                proxy, deadline = (
                    Proxy(process.pid, f"http://127.0.0.1:{port}", client),
                    time.monotonic() + 120,
                )
                while not await is_up(proxy):
                    assert process.returncode is None and time.monotonic() < deadline, (
                        f"{command[0]} did not start"
                    )
                    await asyncio.sleep(0.2)
                yield proxy
        finally:
            process.kill()


async def is_up(proxy: Proxy) -> bool:
    try:
        async with proxy.client.get(f"{proxy.url}/_toolwire/health"):
            return True
    except ClientError:
        return False


def request(tool_list: str, stream: bool, mark: str = "") -> bytes:
    """A `mark` makes the tools new to the gateway's cache."""
    tools = json.loads(Path(tool_list).read_bytes())["tools"]
    functions = [
        {
            "name": tool["name"],
            "description": tool["description"] + mark,
            "parameters": tool["inputSchema"],
        }
        for tool in tools
    ]
    messages = [
        {"role": "user", "content": "a stream, please" if stream else "Which bugs are open?"}
    ]
    declared = [{"type": "function", "function": function} for function in functions]
    return json.dumps(
        {"model": "openai/m", "messages": messages, "tools": declared, "stream": stream}
    ).encode()


def as_messages(body: bytes) -> bytes:
    """The same request in Anthropic's API."""
    chat, messages = json.loads(body), []
    for message in chat["messages"]:
        content = [{"type": "text", "text": message["content"]}]
        if message["role"] == "tool":
            content = [
                {
                    "type": "tool_result",
                    "tool_use_id": message["tool_call_id"],
                    "content": message["content"],
                }
            ]
        for made in message.get("tool_calls", []):
            name, arguments = made["function"]["name"], json.loads(made["function"]["arguments"])
            content.append({"type": "tool_use", "id": made["id"], "name": name, "input": arguments})
        messages.append({"role": message["role"].replace("tool", "user"), "content": content})
    functions = [tool["function"] for tool in chat["tools"]]
    tools = [{"input_schema": function.pop("parameters"), **function} for function in functions]
    return json.dumps({"max_tokens": 999, **chat, "messages": messages, "tools": tools}).encode()


def long_history(tool_list: str) -> bytes:
    """About 1.1 MB in 300 turns, as an agent that reads files sends them."""
    body = json.loads(request(tool_list, stream=False))
    code = "".join(f'    total += weigh("crate {n}", units["kg"])\n' for n in range(64))
    for n in range(300):
        made = call(json.dumps({"query": f"is:open label:{n}"}), f"call_{n}")
        body["messages"].append({"role": "assistant", "content": "Let me look.", **made})
        body["messages"].append({"role": "tool", "tool_call_id": f"call_{n}", "content": code})
    return json.dumps(body).encode()


def python_milliseconds(body: bytes) -> float:
    return min(timeit.repeat(lambda: json.dumps(json.loads(body)), number=20, repeat=10)) * 50


async def main(tool_list: str, litellm: str | None = None) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    upstream, application, port = Upstream(), web.Application(client_max_size=1 << 26), free_port()
    application.router.add_post("/v1/chat/completions", upstream.answer)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=4096).start()
    url = f"http://127.0.0.1:{port}"
    whole, streamed = request(tool_list, stream=False), request(tool_list, stream=True)

    long = long_history(tool_list)
    for body in whole, long:
        size, python = len(body) / 1000, python_milliseconds(body)
        print(f"a request of {size:.0f} kB; Python's json.loads and json.dumps: {python:.2f} ms")
    serve = [
        TOOLWIRE,
        "serve",
        "--upstream",
        url,
        "-t",
        "openai-strict",
        "--listen",
        "127.0.0.1:PORT",
    ]
    async with started(*serve) as gateway:
        times = [await gateway.milliseconds([body] * 2000) for body in (whole, streamed)]
        print(f"toolwire: {times[0]:.2f} ms, streamed {times[1]:.2f} ms; {gateway.megabytes()}")
        print(f"  the long history: {await gateway.milliseconds([long] * 500):.2f} ms")
        sizes = []
        for _ in range(REQUESTS // 10):
            await asyncio.gather(*(gateway.post(body) for body in [whole] * 9 + [streamed]))
            sizes.append(gateway.megabytes())
        print(
            f"  ten at a time: {sizes[len(sizes) // 10]} after a tenth, {sizes[-1]} after {REQUESTS}"
        )
        new = await gateway.milliseconds([request(tool_list, False, f" {n}") for n in range(300)])
        print(f"  new tools each time: {new:.2f} ms; {gateway.megabytes()} with the cache full")
    translated = [as_messages(body) for body in (whole, streamed, long)]
    async with started(*serve, "--upstream-api", "openai-chat") as gateway:
        times = [await gateway.milliseconds([body] * 1000) for body in translated]
        print(
            "  from Messages: {:.2f} ms, streamed {:.2f} ms, the long history {:.2f} ms".format(
                *times
            )
        )
    async with started(*serve) as gateway:
        upstream.together = asyncio.Barrier(STREAMS)
        await asyncio.gather(*(gateway.post(streamed) for _ in range(STREAMS)))
        print(f"  {STREAMS} streams at once: none lost; {gateway.megabytes('VmHWM')} at the peak")
        upstream.together = asyncio.Barrier(1)
    if litellm:
        options = (
            f"--model openai/m --api_base {url}/v1 --host 127.0.0.1 --port PORT --telemetry False"
        )
        async with started(litellm, *options.split()) as peer:
            times = [await peer.milliseconds([body] * 100) for body in (whole, streamed)]
            print(f"litellm: {times[0]:.1f} ms, streamed {times[1]:.1f} ms; {peer.megabytes()}")
            times = [await peer.milliseconds([body] * 100) for body in translated[:2]]
            print("  from Messages: {:.1f} ms, streamed {:.1f} ms".format(*times))
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
