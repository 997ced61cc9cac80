"""Runs `toolwire serve` in front of a scripted upstream, both on loopback."""

import json
import os
import queue
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from provider import api_of, framed

ROOT = Path(__file__).resolve().parents[2]
TOOLWIRE = os.environ.get("TOOLWIRE", str(ROOT / "target/release/toolwire"))
PATIENCE = 60

UNITS = {"type": "object", "additionalProperties": {"type": "string"}}
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "units": UNITS},
    "required": ["city", "units"],
}
ARGUMENTS = {"city": "Oslo", "units": {"heat": "C"}}
# The same from a model that was shown the map as a list of entries, and left a comma at the end.
WIRE = '{"city": "Oslo", "units": [{"key": "heat", "value": "C"}],}'


class Upstream(BaseHTTPRequestHandler):
    """Hands each request to the server's `script`."""

    protocol_version = "HTTP/1.1"

    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, self.body, self.client_address))
        self.server.script(self)

    do_GET = do_POST = respond

    def send(self, body, status=200, **headers):
        self.begin(status, Content_Length=len(body), **headers)
        self.wfile.write(body)

    def stream(self, pieces, ends=True):
        self.begin(200, Content_Type="text/event-stream", Transfer_Encoding="chunked")
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n" if ends else b"")
        self.close_connection = not ends

    def begin(self, status, **headers):
        self.send_response_only(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def answer(self, arguments, text=None, name="weather", pause=lambda: None):
        """A call or a text, as the request asks for it. A stream pauses before its last events."""
        body, events = api_of(self.path)(arguments, text, name)
        if not (json.loads(self.body).get("stream") or "stream" in self.path):
            return self.send(json.dumps(body).encode())

        def pieces():
            for position, event in enumerate(events):
                if position == max(1, len(events) - 2):
                    pause()
                yield framed(event)
            yield from [b"data: [DONE]\n\n"] * ("/chat/" in self.path)

        self.stream(pieces())

    def handle(self):
        with suppress(OSError):
            super().handle()


@contextmanager
def upstream(script, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.script, server.seen = script, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@dataclass
class Gateway:
    process: subprocess.Popen
    port: int
    lines: queue.Queue

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def connect(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, path, body=None, method=None, **headers):
        connection = self.connect()
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        return connection.getresponse()

    def next_line(self):
        return self.lines.get(timeout=PATIENCE)


@contextmanager
def gateway(url, *options, **variables):
    command = [TOOLWIRE, "serve", "--upstream", url, "--listen", "127.0.0.1:0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as process:
        try:
            ready, lines = process.stderr.readline(), queue.Queue()
            assert ready.startswith("listening on http://127.0.0.1:"), ready
            reader = threading.Thread(target=lambda: [lines.put(one) for one in process.stderr])
            reader.start()
            yield Gateway(process, int(ready.rsplit(":", 1)[1]), lines)
        finally:
            process.kill()
        reader.join()


@contextmanager
def serving(script, *options):
    """A gateway, and the requests that its upstream gets."""
    with upstream(script) as server, gateway(server.url, *options) as served:
        yield served, server.seen
