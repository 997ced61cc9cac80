"""A real llama-server on loopback."""

import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

HOME = Path(os.environ["LLAMA_HOME"])


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 8192 -np 1 -t 1 --temp 0 --offline --jinja"
    template = ["--chat-template-file", Path(__file__).with_name("template.jinja")]
    command = [HOME / "env/bin/llama-server", "-m", HOME / "model.gguf", *options.split()]
    with (HOME / "server.log").open("w") as log:
        server = subprocess.Popen([*command, *template], stdout=log, stderr=log)
    try:
        while not is_healthy(f"http://127.0.0.1:{port}"):
            assert server.poll() is None, "the server ended; see server.log"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()


def is_healthy(url):
    try:
        return urllib.request.urlopen(f"{url}/health").status == 200
    except OSError:
        return False
