import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLWIRE = os.environ.get("TOOLWIRE", str(HERE.parents[1] / "target/release/toolwire"))
TOOL_LISTS = Path(os.environ.get("TOOL_LISTS", HERE.parents[2] / "shared/data/mcp-tools"))


def python(script, *args):
    return [sys.executable, str(HERE / script), *map(str, args)]


def node_server(name, *args):
    script = HERE / f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js"
    return ["node", "--require", str(HERE / "loopback.cjs"), str(script), *map(str, args)]


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@contextmanager
def listening(command):
    """Starts `command(port)`, which also finds its port in PORT."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(command(port), env={**os.environ, "PORT": str(port)})

    def accepts():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(accepts)
        yield f"http://127.0.0.1:{port}", server
    finally:
        server.kill()


@contextmanager
def answering(status, **headers):
    """An HTTP server with one answer. It gives its URL, and the headers of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self.headers)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


@contextmanager
def scripted(script=lambda request, message: None):
    """An MCP server on HTTP with the tool `f`. It gives its URL, and each path, headers and message.

    `script` may give a status, headers and a body in place of the usual answer.
    """
    requests = []

    def usual(message):
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "a", "version": "1"},
            },
            "tools/list": {
                "tools": [{"name": "f", "inputSchema": {"type": "object", "properties": {}}}]
            },
        }
        if "id" not in message:
            return 202 if message else 405, {}, b""
        if message["method"] == "server/discover":
            return 400, {}, b"There is no session."
        answer = {
            "jsonrpc": "2.0",
            "id": message["id"],
            "result": results.get(message["method"], {"content": []}),
        }
        is_handshake = message["method"] == "initialize"
        return 200, {"Mcp-Session-Id": str(len(requests))} if is_handshake else {}, answer

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            message = json.loads(
                self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}"
            )
            requests.append((self.path, self.headers, message))
            status, headers, body = script(self, message) or usual(message)
            self.send_response_only(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_DELETE = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


class Proxy:
    """`toolwire mcp`, spoken to in raw JSON-RPC."""

    def __init__(self, *args, **environment):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [TOOLWIRE, "mcp", *map(str, args)]
        self.process = subprocess.Popen(command, env={**os.environ, **environment}, **pipes)
        self.lines, self.last_id = queue.Queue(), 0
        threading.Thread(target=self.listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def listen(self):
        for line in self.process.stdout:
            self.lines.put(line)

    def write(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        self.last_id += 1
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params, "id": self.last_id})
        )
        return self.last_id

    def read(self):
        return json.loads(self.lines.get(timeout=60))

    def request(self, method, **params):
        self.send(method, **params)
        return self.read()

    def call(self, name, /, **arguments):
        return self.request("tools/call", name=name, arguments=arguments)

    def end(self):
        """Waits for the exit, and gives its status and standard error."""
        return self.process.wait(60), self.process.stderr.read().decode()
