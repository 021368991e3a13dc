"""Routes that answer a person, also when they fail."""

import re
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.database import JournalError
from honcho_mcp.results.refusals import explain
from honcho_mcp.web.access import attempts
from honcho_mcp.web.access.browsers import WrongBrowser
from honcho_mcp.web.oauth.endpoints import ErrorResponse, Handler
from honcho_mcp.web.pages import render

_START = ("Go to the start page", "/")


def card(title: str, text: str, status: int = 200, link: tuple[str, str] = _START) -> Response:
    """Says one thing, and has a way on: `link` is its label and address."""
    return render("notice.html", status=status, title=title, text=text, link=link)


def came_from(request: Request) -> str:
    """The path and query of our own page that a form was on, or "" if the browser does not say."""
    referer = request.headers.get("referer", "")
    if request.headers.get("sec-fetch-site") != "same-origin" or not re.match(r"https?://[^/]+/\w", referer):
        return ""
    try:
        page = urlsplit(referer)
    except ValueError:
        return ""
    return f"{page.path}?{page.query}".rstrip("?")


def _way_back(request: Request) -> tuple[str, str]:
    page = came_from(request) if request.method == "POST" else ""
    return ("Go back", page) if page else _START


def database_down(request: Request) -> Response:
    text = "The server cannot reach its database. Reload this page in a moment."
    return card("Try again shortly", text, 503, _way_back(request))


def no_such_page(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = card("No such page", "Check the address.", error.status_code)
    response.headers.update(error.headers or {})
    return response


def page_route(path: str, method: str, handler: Handler) -> Route:
    async def answer(request: Request) -> Response:
        response = await _explaining(handler, request)
        if method == "POST" and response.status_code != 303:
            # Browsers come Back to a form's answer only if they may keep it. No such page holds a secret.
            response.headers["Cache-Control"] = "private, max-age=0"
        return response

    return Route(path, answer, methods=[method])


async def _explaining(handler: Handler, request: Request) -> Response:
    try:
        return await handler(request)
    except ErrorResponse as refusal:
        return refusal.response
    except attempts.TooManyAttempts as error:
        response = card("Too many attempts", explain(error, "page"), 429, _way_back(request))
        response.headers["Retry-After"] = str(attempts.WINDOW_SECONDS)
        return response
    except JournalError:
        return database_down(request)
    except WrongBrowser as error:
        return card("This page has expired", explain(error, "page"), 403, _way_back(request))
    except UserError as error:
        return card("That did not work", explain(error, "page"), 400, _way_back(request))
