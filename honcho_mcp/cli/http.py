"""`honcho-mcp serve --http`."""

import signal
import socket

import anyio
import click
from prometheus_client import start_http_server

from honcho_mcp import __version__
from honcho_mcp.config.values import is_loopback
from honcho_mcp.tools.server import ToolFilter
from honcho_mcp.web.access.passcode import VARIABLE as PASSCODE_VARIABLE
from honcho_mcp.web.address import MCP_PATH, UI_PATH, Address, public_origin
from honcho_mcp.web.app import App
from honcho_mcp.web.service import Service
from honcho_mcp.web.serving import HttpServer, explaining_address, listen

# With the sender's `exit_wait`, under the ten seconds that container runtimes allow.
_DRAIN_SECONDS = 7


def serve_http(
    offer: ToolFilter,
    host: str,
    port: int,
    public_url: str | None,
    multi_user: bool,
    database_url: str | None,
    no_auth: bool,
    metrics_port: int | None,
) -> None:
    if no_auth and (public_url or multi_user or not is_loopback(host)):
        raise click.UsageError("--no-auth is only for loopback, without --public-url or --multi-user.")
    address = Address(public_origin(public_url) if public_url else None)
    with listen(host, port) as listener:
        app = App(Service(address, database_url, multi_user=multi_user), offer, no_auth=no_auth)
        local = _url(host, listener.getsockname()[1])
        origin = address.public or local
        banner = [
            f"honcho-mcp {__version__} is listening on {local}",
            f"MCP URL:   {origin}{MCP_PATH}{' (no token needed)' if no_auth else ''}",
            f"Pages:     {origin}{UI_PATH}/",
        ]
        if passcode := app.service.passcode:
            banner.append(f"Passcode:  {passcode.generated or f'as set in {PASSCODE_VARIABLE}'}")
        else:
            banner.append("Sign-in:   each person's own, at Honcho")
        if metrics_port is not None:
            with explaining_address(host, metrics_port):
                exporter, _ = start_http_server(metrics_port, host, app.metrics.registry)
            banner.append(f"Metrics:   {_url(host, exporter.server_port)}/metrics")
        if not (public_url or is_loopback(host)):
            banner.append("Without --public-url, only requests addressed to localhost are answered.")
        anyio.run(_serve, app, listener, "\n".join(banner))


async def _serve(app: App, listener: socket.socket, banner: str) -> None:
    server = HttpServer(app.asgi, drain_seconds=_DRAIN_SECONDS, proxy_headers=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    async with app.running():
        click.echo(banner)
        await server.serve([listener])


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host).strip("[]")
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
