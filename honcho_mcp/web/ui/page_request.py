"""One request to the pages: who asks, what they sent, and the ways to answer."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals
from honcho_mcp.memory.connect import locate
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.pull import schedule
from honcho_mcp.web.pages import render

# Carries a form's outcome over the redirect, so that a reload repeats nothing and any replica can show it.
_OUTCOME_COOKIE = "honcho_mcp_outcome"
_OUTCOME_BYTES = 1_000
_MOST_FIELDS = 20


class PageRequest:
    scope: Scope

    def __init__(self, request: Request, caller: Caller, links: Mapping[str, str] | None = None) -> None:
        self.caller = caller
        self.links = links or {}
        self.approvals = 0
        self.outcome = unquote(request.cookies.get(_OUTCOME_COOKIE, ""))
        self._request = request
        self._root: str = quote(request.scope.get("root_path", ""))
        self._fields = dict(request.query_params)

    async def begin(self) -> None:
        if self._request.method == "POST":
            self._fields = await read_form(self._request)
        self.scope = await in_thread(locate, self.caller, SessionHints(), touches_memory=False)
        schedule.behind_call(self.scope)
        self.approvals = len(await in_thread(approvals.waiting, self.caller))

    def field(self, name: str) -> str:
        """From the query, or from the form that was posted. Browsers send a typed line break as CRLF."""
        return self._fields.get(name, "").replace("\r\n", "\n").replace("\0", "").strip()

    @property
    def page_number(self) -> int:
        text = self.field("page")
        return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1

    def url(self, path: str, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return self._root + path + (given and f"?{given}")

    def when(self, seconds: float) -> str:
        if not seconds:
            return "undated"
        moment = datetime.fromtimestamp(seconds, self.scope.zone)
        return f"{moment.day} {moment:%b %Y, %H:%M}"

    def show(self, template: str, *, error: str = "", status: int = 0, **context: object) -> Response:
        status = status or (400 if error else 200)
        page = {"request": self, "error": error, "counted": lines.counted, "speaker": entry_lines.speaker}
        page["project_label"] = project_labels.label
        response = render(f"ui/{template}.html", status=status, **page, **context)
        if self.outcome:
            response.delete_cookie(_OUTCOME_COOKIE, path=self.url("/"))
        return response

    def problem(self, text: str, status: int = 400) -> Response:
        return self.show("problem", error=text, status=status)

    def done(self, outcome: str, path: str, **query: object) -> Response:
        response = RedirectResponse(self.url(path, **query), 303)
        value = quote(outcome.encode()[:_OUTCOME_BYTES], safe="")
        response.set_cookie(_OUTCOME_COOKIE, value, max_age=60, path=self.url("/"), httponly=True)
        return response


View = Callable[[PageRequest], Awaitable[Response]]


@dataclass(frozen=True)
class Routes:
    """Views by their paths."""

    pages: Mapping[str, View]
    forms: Mapping[str, View] = field(default_factory=dict)


async def read_form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise UserError("The form is over the limit of 4 MiB. Nothing was changed.")
    try:
        return dict(parse_qsl(body.decode(), max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise UserError("The form could not be read. Nothing was changed.") from None
