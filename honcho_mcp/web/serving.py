"""The one way to listen and to run uvicorn: for `serve --http`, and for pages on loopback."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from honcho_mcp.config.errors import UserError

# Longer than common proxies keep an idle connection, or they would send into one that is closing.
_KEEP_ALIVE_SECONDS = 130


class HttpServer(uvicorn.Server):
    """Does not run the app's lifespan."""

    def __init__(self, app: ASGIApp, *, drain_seconds: int, proxy_headers: bool) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=proxy_headers,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=drain_seconds,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the program's. uvicorn would raise one again on stopping, and cut the sender short."""
        yield


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with explaining_address(host, port):
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    # Connections inherit it. asyncio sets it only on sockets of its own, and without it replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def explaining_address(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        raise UserError(f"Cannot listen on {host}:{port}: {cause}. Choose another host or port.") from None
