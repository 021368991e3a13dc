"""A form that is sent after the sign-in has ended waits here, until the person has signed in again.

Only if a line can say all that it does. To erase or approve, they go back to the page that shows it.
"""

import secrets
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.requests import Request

from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts, lockers
from honcho_mcp.web.address import ACCOUNT_PATH, FINISH_PATH, UI_PATH
from honcho_mcp.web.oauth.page_routes import came_from
from honcho_mcp.web.service import Service

_SECONDS = 1800
# Anyone can send a form, so the size and the number of those that wait are limited.
_MOST_BYTES = 256 * 1024
# By their paths: the button that finishes each, and what it is about.
_HELD = {
    f"{ACCOUNT_PATH}/revoke": ("Revoke", "connection"),
    f"{ACCOUNT_PATH}/token": ("Create", "token"),
    f"{UI_PATH}/facts": ("Save", "fact"),
    f"{UI_PATH}/facts/edit": ("Save", "fact"),
    f"{UI_PATH}/pins": ("Save", "pin"),
    f"{UI_PATH}/pins/edit": ("Save", "pin"),
    f"{UI_PATH}/card/edit": ("Save", "line of Honcho's card"),
}


class HeldForm(NamedTuple):
    action: str
    fields: list[tuple[str, str]]
    # The page that it was on, if the browser said.
    page: str
    verb: str
    noun: str


async def hold(service: Service, request: Request) -> str:
    """Returns the page for after the sign-in: that on which to finish the form, or else the form's own."""
    body, browser = await request.body(), service.browsers.known_mark(request)
    page, words = came_from(request), _HELD.get(request.url.path)
    if not words:
        return page
    # With no form named, that page says that it could not be kept.
    if not browser or len(body) > _MOST_BYTES:
        return FINISH_PATH
    try:
        await in_thread(attempts.HELD_FORMS.spend, service.journal, request)
    except attempts.TooManyAttempts:
        return FINISH_PATH
    # The query is left out, so that the form can do nothing that its fields do not show.
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    name, held = secrets.token_urlsafe(24), HeldForm(request.url.path, fields, page, *words)
    await lockers.keep(service.runtime, [browser, name], held, _SECONDS)
    return f"{FINISH_PATH}?form={name}"


async def find(service: Service, request: Request) -> HeldForm | None:
    """Only for the browser that sent it, so that a link cannot put a stranger's form before the person."""
    secret = [service.browsers.known_mark(request), request.query_params.get("form", "")]
    held = await lockers.fetch(service.runtime, secret)
    return HeldForm(*held) if held else None
