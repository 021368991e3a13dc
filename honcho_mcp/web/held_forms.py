"""A form that is sent after the sign-in has ended waits here, until the person has signed in again."""

import secrets
from typing import NamedTuple
from urllib.parse import parse_qsl, quote

from starlette.requests import Request

from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts, lockers
from honcho_mcp.web.address import FINISH_PATH
from honcho_mcp.web.oauth.page_routes import came_from
from honcho_mcp.web.service import Service

_SECONDS = 1800
# Anyone can send a form, so the size and the number of those that wait are limited.
_MOST_BYTES = 256 * 1024


class HeldForm(NamedTuple):
    action: str
    fields: list[tuple[str, str]]
    # The page that it was on, if the browser said.
    page: str


async def hold(service: Service, request: Request) -> str:
    """Returns the page on which to finish it. That page says so if the form could not be kept."""
    body, browser = await request.body(), service.browsers.known_mark(request)
    if not browser or len(body) > _MOST_BYTES:
        return FINISH_PATH
    try:
        await in_thread(attempts.HELD_FORMS.spend, service.journal, request)
    except attempts.TooManyAttempts:
        return FINISH_PATH
    action = f"{quote(request.url.path)}?{request.url.query}".rstrip("?")
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    name = secrets.token_urlsafe(24)
    await lockers.keep(
        service.runtime, [browser, name], HeldForm(action, fields, came_from(request)), _SECONDS
    )
    return f"{FINISH_PATH}?form={name}"


async def find(service: Service, request: Request) -> HeldForm | None:
    """Only for the browser that sent it, so that a link cannot put a stranger's form before the person."""
    secret = [service.browsers.known_mark(request), request.query_params.get("form", "")]
    held = await lockers.fetch(service.runtime, secret)
    return HeldForm(*held) if held else None
