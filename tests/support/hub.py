"""A model hub on loopback, which serves the real model's files under any name and can spoil them."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from honcho_mcp.search.model_files import DEFAULT_DIGESTS, DEFAULT_REVISION
from tests.support.model import FOLDER


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {name: (FOLDER / name).read_bytes() for name in DEFAULT_DIGESTS}
        # For the weights: "refused", "partial", "corrupt" or "stalled".
        self.fault = None
        # Each one's method, path and headers.
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may be killed at any time."""


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._start_answer()

    def do_GET(self):
        body, fault = self._start_answer()
        if fault == "stalled":
            self.server.closing.wait()
        elif fault == "partial":
            body = body[:1000]
        elif fault == "corrupt":
            body = body[:5_000_000] + bytes(1000) + body[5_001_000:]
        self.wfile.write(body)

    def _start_answer(self):
        self.server.requests.append((self.command, self.path, self.headers))
        name = self.path.partition("/resolve/")[2].partition("/")[2]
        body = self.server.files.get(name, b"")
        fault = self.server.fault if name.endswith(".onnx") else None
        self.send_response(403 if fault == "refused" else 200 if body else 404)
        if not body and name.endswith(".json"):
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", DEFAULT_REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body, fault

    def log_message(self, *_):
        pass
