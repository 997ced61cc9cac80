import threading
from http.server import ThreadingHTTPServer

import pytest
from provider import Provider


@pytest.fixture
def requests(monkeypatch):
    """Points every SDK at a stand-in on loopback, and gives what that receives."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.requests = []
        for name in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"):
            monkeypatch.setenv(f"{name}_BASE_URL", f"http://127.0.0.1:{server.server_port}")
            monkeypatch.setenv(f"{name.removesuffix('_GEMINI')}_API_KEY", "none")
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.requests
        server.shutdown()
