"""Serves a page to the person at this machine and opens it in their browser, also from the stdio server."""

import asyncio
import os
import secrets
import shlex
import shutil
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired

import anyio
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from honcho_mcp.web.pages import is_cross_site, notice
from honcho_mcp.web.serving import HttpServer, listen

_COOKIE = "honcho_mcp_visit"
_TEXT_BROWSERS = {"www-browser", "links", "links2", "elinks", "lynx", "w3m", "browsh", "carbonyl"}
_LAUNCH_SECONDS = 1.0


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
        self._first_page = ""

    def link(self, path: str = "/") -> str:
        """The address of one of the app's paths. On a guarded site, each link works once."""
        if not self._root:
            return self.origin + path
        ticket = f"/open/{secrets.token_urlsafe(24)}"
        self._links[ticket] = path
        return self.origin + ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._intercept(Request(scope)) or self._app
        await app({**scope, "root_path": self._root}, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        if request.headers.get("host") not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return notice(
                "Wrong address",
                "This page answers only at its own address. Use the link as it was given.",
                421,
            )
        path = request.scope["path"]
        is_inside = bool(self._root) and path.startswith(f"{self._root}/")
        if request.method not in ("GET", "HEAD") and is_cross_site(request):
            # The secret path is told only to a request that has it.
            way_back = ("Go to the first page", self._root + self._first_page) if is_inside else None
            return notice(
                "Not sent from this page", "Nothing was changed. Go back, and try again.", 403, way_back
            )
        if not self._root:
            return None
        if request.method == "GET" and (target := self._links.pop(path, None)):
            self._first_page = self._first_page or target
            # So this browser can follow its link again, while we answer it only once.
            response = RedirectResponse(self._root + target, 303, {"Cache-Control": "private, max-age=86400"})
            response.set_cookie(_COOKIE, self._cookie, path=self._root, httponly=True, samesite="lax")
            return response
        has_cookie = secrets.compare_digest(request.cookies.get(_COOKIE, "").encode(), self._cookie.encode())
        if is_inside and has_cookie:
            return None
        advice = "Go back to the tab that it opened, or get a new link where you got this one."
        return notice("This link works only once", advice, 403)


@asynccontextmanager
async def serve_locally(app: ASGIApp, *, guarded: bool = True, port: int = 0) -> AsyncIterator[LocalSite]:
    """Serves until the block ends, and lets responses under way finish."""
    listener = listen("127.0.0.1", port)
    site = LocalSite(app, listener.getsockname()[1], guarded=guarded)
    server = HttpServer(site, drain_seconds=2, proxy_headers=False)
    # Cancelled, uvicorn would leave its connections open. So it has its own task, and is asked to exit.
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield site
    finally:
        server.should_exit = True
        with anyio.CancelScope(shield=True), listener:
            await serving


def open_browser(url: str) -> bool:
    """False where no graphical browser can open. May wait a second, so call it in a thread.

    The standard `webbrowser` would start a text browser, and hand it the stdio that carries MCP.
    """
    if not url.startswith(("http://", "https://")):
        return False
    if chosen := os.environ.get("BROWSER"):
        return any(_launch(_command(entry, url)) for entry in chosen.split(os.pathsep) if entry.strip())
    if sys.platform in ("win32", "darwin") and "SSH_CONNECTION" in os.environ:
        return False
    if sys.platform == "win32":
        try:
            os.startfile(url)
        except OSError:
            return False
        return True
    if sys.platform == "darwin":
        return _launch(["open", url])
    if "WSL_DISTRO_NAME" in os.environ and _launch(["wslview", url]):
        return True
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_display) and (_launch(["xdg-open", url]) or _launch(["x-www-browser", url]))


def _command(entry: str, url: str) -> list[str]:
    """An entry of BROWSER is a program, or a command line in which `%s` may stand for the URL."""
    try:
        words = [entry] if shutil.which(entry) else shlex.split(entry, posix=os.name == "posix")
    except ValueError:
        words = [entry]
    words = [word.strip('"') for word in words]
    return [word.replace("%s", url) for word in words] if "%s" in entry else [*words, url]


def _launch(command: list[str]) -> bool:
    if Path(command[0]).stem in _TEXT_BROWSERS:
        return False
    try:
        child = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    except OSError:
        return False
    try:
        return child.wait(_LAUNCH_SECONDS) == 0
    except TimeoutExpired:
        # Still running: it is the browser itself.
        threading.Thread(target=child.wait, daemon=True).start()
        return True
