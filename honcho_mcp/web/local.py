"""Serves a page to the person at this machine, from inside any process, the stdio server included."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from honcho_mcp.web.pages import is_cross_site, notice
from honcho_mcp.web.serving import HttpServer, listen

_COOKIE = "honcho_mcp_visit"


class LocalSite:
    """An app on a loopback port.

    Browsers send a host's cookies to all its ports. So a guarded app lives under a secret path, and the
    cookie is for that path alone. Its links must be relative, or start with the request's `root_path`.
    """

    def __init__(self, app: ASGIApp, port: int, *, guarded: bool) -> None:
        self.port = port
        self.origin = f"http://127.0.0.1:{port}"
        self._app = app
        self._root = f"/{secrets.token_urlsafe(12)}" if guarded else ""
        self._cookie = secrets.token_urlsafe(32)
        self._links: dict[str, str] = {}

    def link(self, path: str = "/") -> str:
        """The address of one of the app's paths. On a guarded site, each link works once."""
        if not self._root:
            return self.origin + path
        ticket = f"/open/{secrets.token_urlsafe(24)}"
        self._links[ticket] = path
        return self.origin + ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if response := self._intercept(Request(scope)):
            await response(scope, receive, send)
            return
        await self._app({**scope, "root_path": self._root}, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        if request.headers.get("host") not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return notice("Wrong address", "This page answers only at its own address.", status=421)
        if request.method not in ("GET", "HEAD") and is_cross_site(request):
            return notice("Not sent from this page", "Nothing was changed.", status=403)
        if not self._root:
            return None
        path = request.scope["path"]
        if request.method == "GET" and (target := self._links.pop(path, None)):
            response = RedirectResponse(self._root + target, 303, {"Cache-Control": "no-store"})
            response.set_cookie(_COOKIE, self._cookie, path=self._root, httponly=True, samesite="lax")
            return response
        cookie = request.cookies.get(_COOKIE, "")
        if path.startswith(f"{self._root}/") and secrets.compare_digest(
            cookie.encode(), self._cookie.encode()
        ):
            return None
        return notice(
            "This link works only once",
            "Go back to the tab that it opened, or get a new link where you got this one.",
            status=403,
        )


@asynccontextmanager
async def serve_locally(app: ASGIApp, *, guarded: bool = True, port: int = 0) -> AsyncIterator[LocalSite]:
    """Serves until the block ends, and lets responses under way finish."""
    listener = listen("127.0.0.1", port)
    site = LocalSite(app, listener.getsockname()[1], guarded=guarded)
    server = HttpServer(site, drain_seconds=2, proxy_headers=False)

    async def serve() -> None:
        # Cancelled, uvicorn would leave its connections open. It is asked to exit instead.
        with anyio.CancelScope(shield=True), listener:
            await server.serve([listener])

    failure: Exception | None = None
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve)
        try:
            yield site
        except Exception as error:
            # Raised below, so that callers see the error itself rather than a group of one.
            failure = error
        finally:
            server.should_exit = True
    if failure:
        raise failure
