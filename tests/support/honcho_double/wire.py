"""HTTP/1.1 on loopback: keep-alive, each reply in one write, and a stop that cuts every connection."""

import contextlib
import json
import selectors
import socket
import threading
import time
from dataclasses import dataclass, field
from http.client import responses
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, unquote


@dataclass
class Request:
    """A request as it arrived. `status` stays None until it is answered, and for good if it is dropped."""

    method: str
    path: str
    query: dict[str, str | list[str]]
    body: Any  # Parsed JSON, None when absent, or the bytes when they are not JSON.
    bearer: str | None
    client_port: int
    headers: dict[str, str] = field(repr=False)
    status: int | None = None
    arrived_at: float = field(default_factory=time.monotonic, repr=False, compare=False)

    @property
    def route(self):
        return f"{self.method} {self.path}"


class Reply:
    """Encodes its body at once, so that later changes to stored data cannot reach it."""

    def __init__(self, status, body=None, headers=None):
        self.status = status
        content = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
        fields = {"Content-Type": "application/json", "Content-Length": len(content), **(headers or {})}
        lines = [f"HTTP/1.1 {status} {responses.get(status, '')}", *(f"{k}: {v}" for k, v in fields.items())]
        self.encoded = "\r\n".join([*lines, "", ""]).encode() + content


class RefusalError(Exception):
    """Ends a request with one of Honcho's error replies."""

    def __init__(self, status, detail="An unexpected error occurred"):
        super().__init__(status, detail)
        self.status = status
        self.detail = detail


def _parse_body(content):
    try:
        return json.loads(content) if content else None
    except ValueError:
        return content


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _exchange(self):
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        reply = None
        if len(content) == length:
            reply = self.server.answer(self._request(content), self.server.stopped)
        if reply is None:
            self.close_connection = True
        else:
            self.wfile.write(reply.encoded)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _exchange

    def _request(self, content):
        path, _, query = self.path.partition("?")
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        return Request(
            method=self.command,
            path=unquote(path),
            query={k: v if len(v) > 1 else v[0] for k, v in parse_qs(query, keep_blank_values=True).items()},
            body=_parse_body(content),
            bearer=token if token and scheme.lower() == "bearer" else None,
            client_port=self.client_address[1],
            headers={name.lower(): value for name, value in self.headers.items()},
        )

    def log_message(self, *_):
        pass


class Listener:
    """Serves `answer(request, stopped)` from now until `close`. An answer of None drops the connection.

    It has its own accept loop because `socketserver` polls for shutdown and leaves connections open.
    """

    def __init__(self, port, answer):
        self.answer = answer
        self.stopped = threading.Event()
        self._socket = socket.create_server(("127.0.0.1", port), backlog=socket.SOMAXCONN)
        self.port = self._socket.getsockname()[1]
        self._connections = set()
        self._alarm, self._alarm_trigger = socket.socketpair()
        self._acceptor = threading.Thread(target=self._accept, name="honcho-double", daemon=True)
        self._acceptor.start()

    def close(self):
        self.stopped.set()
        self._alarm_trigger.close()
        self._acceptor.join()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with self._socket, self._alarm, selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._alarm, selectors.EVENT_READ)
            while selector.select() and not self.stopped.is_set():
                with contextlib.suppress(ConnectionError):
                    connection, address = self._socket.accept()
                    self._connections.add(connection)
                    threading.Thread(target=self._serve, args=(connection, address), daemon=True).start()

    def _serve(self, connection, address):
        with connection, contextlib.suppress(OSError):
            _Connection(connection, address, self)
        self._connections.discard(connection)
