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


class _TooLarge(HTTPException):
    """Of this kind so that Starlette answers it, rather than reporting a crash."""

    def __init__(self, most: int) -> None:
        size = f"{most >> 20} MiB" if most >> 20 else f"{most >> 10} KiB"
        super().__init__(413, f"The request is over the limit of {size}. Nothing was done.")
        self.response = PlainTextResponse(self.detail, self.status_code)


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
        if refusal := self._check(route, scope, most):
            return refusal
        try:
            await (self._endpoint if route == MCP_PATH else self._site)(scope, _limited(receive, most), send)
        except _TooLarge as error:
            return error.response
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

    def _check(self, route: str, scope: Scope, most: int) -> Response | None:
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        # A load balancer's probe names the replica by its IP address.
        if len(hosts) != 1 or not self._address.accepts_host(hosts[0], any_ip=route == HEALTH_PATH):
            problem = "This server does not answer to that Host. Name it with --public-url."
            return PlainTextResponse(problem, 421)
        if not all(map(self._address.accepts_origin, headers.getlist("origin"))):
            return PlainTextResponse("This server does not answer requests from that Origin.", 403)
        if any(length.isdecimal() and int(length) > most for length in headers.getlist("content-length")):
            return _TooLarge(most).response
        return None


def _limited(receive: Receive, most: int) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise _TooLarge(most)
        return message

    return counting
