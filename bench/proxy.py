"""What `toolwire mcp` adds to a call, and its memory: `python3 bench/proxy.py TOOL_LIST`. Linux only."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CALLS, ROUND = 100_000, 1000
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}, "n": {"type": "integer"}}}
CALL = {"name": "echo", "arguments": {"text": "hello", "n": 1}}


class Peer:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.count = 0

    def seconds_for(self, method: str, params: object) -> float:
        assert self.process.stdin and self.process.stdout
        self.count += 1
        request = {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}
        line = json.dumps(request).encode() + b"\n"
        start = time.perf_counter()
        self.process.stdin.write(line)
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        seconds = time.perf_counter() - start
        assert method != "tools/call" or b"received" in answer, answer
        return seconds

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1000


def main(tool_list: str) -> None:
    real = json.loads(Path(tool_list).read_bytes())["tools"]
    tools = [{**real[n % len(real)], "name": f"tool_{n}"} for n in range(249)]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"tools": [*tools, {"name": "echo", "inputSchema": SCHEMA}]}, file)
        file.flush()
        server = [sys.executable, str(ROOT / "e2e/mcp/stub_server.py"), file.name]
        direct = Peer(server)
        proxied = Peer([str(ROOT / "target/release/toolwire"), "mcp", "--", *server])
        for peer in (direct, proxied):
            peer.seconds_for("tools/list", {})
    times: dict[Peer, list[float]] = {direct: [], proxied: []}
    memory = []
    for _ in range(CALLS // ROUND):
        for peer, seconds in times.items():
            seconds.extend(peer.seconds_for("tools/call", CALL) for _ in range(ROUND))
        memory.append(proxied.megabytes())
    alone, through = (statistics.median(seconds) * 1000 for seconds in times.values())
    print(f"median call: {alone:.3f} ms direct, {through:.3f} ms proxied")
    print(f"resident: {memory[0]:.1f} MB after {ROUND} calls, {memory[-1]:.1f} MB after {CALLS}")


if __name__ == "__main__":
    main(sys.argv[1])
