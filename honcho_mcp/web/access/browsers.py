"""Cookies: one that ties a form to the browser that loaded it, and one for a browser that has signed in."""

import re
import secrets
from typing import NamedTuple

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.web.access.bearers import digest
from honcho_mcp.web.address import UI_PATH, Address, client_ip
from honcho_mcp.web.pages import is_cross_site, let_forms_leave, render

SESSION_SECONDS = 8 * 3600
_BROWSER, _SESSION = "honcho_mcp_browser", "honcho_mcp_session"
# The longest that browsers keep a cookie. It is how an app that connects again is known to be on this device.
_BROWSER_SECONDS = 400 * 86_400
# By a word of the User-Agent. Each also claims to be those after it.
_PROGRAMS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "CriOS": "Chrome", "Safari": "Safari"}
_SYSTEMS = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")


class WrongBrowser(UserError):
    def __init__(self) -> None:
        super().__init__(
            "It was open too long, or was begun in another browser, so it can change nothing. "
            "Start again from your app or from these pages. If this stays, allow cookies for this site."
        )


class Visitor(NamedTuple):
    """What a grant notes of the browser in which it is made."""

    # Not the mark itself, since forms are checked against that.
    browser: str
    address: str | None
    program: str


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303, {"Cache-Control": "no-store", "Referrer-Policy": "same-origin"})


class Browsers:
    def __init__(self, address: Address) -> None:
        self._secure = address.is_secure
        self._prefix = "__Host-" if self._secure else ""

    def page(self, request: Request, template: str, status: int = 200, **context: object) -> Response:
        """A page whose forms carry `csrf`. A second tab gets the same one, so both stay valid."""
        cookie = self._cookie(request) or secrets.token_urlsafe(32)
        response = render(f"access/{template}", status=status, csrf=digest(cookie), **context)
        let_forms_leave(response)
        name = self._prefix + _BROWSER
        response.set_cookie(name, cookie, _BROWSER_SECONDS, secure=self._secure, httponly=True)
        return response

    def mark(self, request: Request) -> str:
        """What stands for this browser in a form, or in the record of a sign-in under way."""
        if mark := self.known_mark(request):
            return mark
        raise WrongBrowser

    def known_mark(self, request: Request) -> str:
        """Empty for a browser that has no cookie yet."""
        cookie = self._cookie(request)
        return digest(cookie) if cookie else ""

    def visitor(self, request: Request) -> Visitor:
        agent = request.headers.get("user-agent", "")
        program = next((name for word, name in _PROGRAMS.items() if word in agent), "Browser")
        system = next((f" on {name}" for name in _SYSTEMS if name in agent), "")
        return Visitor(digest(self.known_mark(request)), client_ip(request), program + system)

    async def form(self, request: Request) -> FormData:
        # Read whole first, so that it can be read again.
        await request.body()
        form = await request.form(max_files=0)
        is_ours = secrets.compare_digest(digest(str(form.get("csrf"))), digest(self.mark(request)))
        if is_cross_site(request) or not is_ours:
            raise WrongBrowser
        return form

    def session(self, request: Request) -> str | None:
        return request.cookies.get(self._prefix + _SESSION)

    def set_session(self, response: Response, secret: str | None) -> Response:
        # Loopback's cookies go to every port, a host's callback included, so there the path is narrowed.
        path = "/" if self._secure else UI_PATH
        seconds = SESSION_SECONDS if secret else 0
        name = self._prefix + _SESSION
        response.set_cookie(name, secret or "", seconds, path=path, secure=self._secure, httponly=True)
        return response

    def _cookie(self, request: Request) -> str | None:
        cookie = request.cookies.get(self._prefix + _BROWSER, "")
        return cookie if re.fullmatch(r"[A-Za-z0-9_-]{43}", cookie) else None
