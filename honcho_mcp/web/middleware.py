"""What every request passes: the Host and Origin checks, the size limit, the log and the metrics."""

import logging
import secrets
import time
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bind_contextvars

from honcho_mcp.config import limits
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.web.address import MCP_PATH, UI_PATH, Address
from honcho_mcp.web.metrics import Metrics

HEALTH_PATH = "/health"
# Where the ASGI scope holds a request's `RequestLog`.
REQUEST_LOG = "honcho_mcp.request_log"
_SIGN_IN_BYTES = 32 * 1024
_METHODS = ("GET", "HEAD", "POST", "DELETE", "OPTIONS")


@dataclass
class RequestLog:
    """For the request's line in the log."""

    status: int = 0
    tool: str | None = None
    grant: str | None = None


class RequestMiddleware:
    def __init__(
        self, address: Address, metrics: Metrics, endpoint: ASGIApp, site: ASGIApp, paths: set[str]
    ) -> None:
        """`/mcp` goes straight to `endpoint`. `paths` are those of `site` that logs may name."""
        self._address = address
        self._metrics = metrics
        self._endpoint = endpoint
        self._site = site
        self._paths = {MCP_PATH, *paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._site(scope, receive, send)
            return
        began, route = time.perf_counter(), self._route(scope["path"])
        logged = scope[REQUEST_LOG] = RequestLog()
        bind_contextvars(request=secrets.token_hex(4))

        async def send_and_log_status(message: Message) -> None:
            if message["type"] == "http.response.start":
                logged.status = message["status"]
            await send(message)

        refusal = await self._serve(route, scope, receive, send_and_log_status)
        if refusal and not logged.status:
            await refusal(scope, receive, send_and_log_status)
        seconds = time.perf_counter() - began
        self._metrics.observe(route, logged.tool, logged.status, seconds)
        logger().log(
            logging.DEBUG if route == HEALTH_PATH and logged.status == 200 else logging.INFO,
            "request",
            method=scope["method"] if scope["method"] in _METHODS else "other",
            route=route,
            ms=round(seconds * 1000, 1),
            **{name: value for name, value in vars(logged).items() if value is not None},
        )

    async def _serve(self, route: str, scope: Scope, receive: Receive, send: Send) -> Response | None:
        """Returns the response that is still to be sent, if any."""
        most = limits.REQUEST_BYTES if route in (MCP_PATH, UI_PATH) else _SIGN_IN_BYTES
        try:
            self._check(route, Headers(scope=scope), most)
            await (self._endpoint if route == MCP_PATH else self._site)(scope, _limited(receive, most), send)
        except HTTPException as refusal:
            return PlainTextResponse(refusal.detail, refusal.status_code)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            # Left to uvicorn, the error's text would be logged, and it may quote a message or a key.
            log_crash("request crashed", error)
            return PlainTextResponse("This is a fault in honcho-mcp. Its log says where.", 500)
        return None

    def _route(self, path: str) -> str:
        """A name from a fixed list, since a path can hold anything."""
        if path.startswith(f"{UI_PATH}/"):
            return UI_PATH
        path = path.rstrip("/") or "/"
        return path if path in self._paths else "other"

    def _check(self, route: str, headers: Headers, most: int) -> None:
        hosts = headers.getlist("host")
        # A load balancer's probe names the replica by its IP address.
        if len(hosts) != 1 or not self._address.accepts_host(hosts[0], any_ip=route == HEALTH_PATH):
            raise HTTPException(421, "This server does not answer to that Host. Name it with --public-url.")
        if not all(map(self._address.accepts_origin, headers.getlist("origin"))):
            raise HTTPException(403, "This server does not answer requests from that Origin.")
        if any(length.isdecimal() and int(length) > most for length in headers.getlist("content-length")):
            raise _too_large(most)


def _too_large(most: int) -> HTTPException:
    """Of this kind so that Starlette answers it, rather than reporting a crash."""
    size = f"{most >> 20} MiB" if most >> 20 else f"{most >> 10} KiB"
    return HTTPException(413, f"The request is over the limit of {size}. Nothing was done.")


def _limited(receive: Receive, most: int) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise _too_large(most)
        return message

    return counting
