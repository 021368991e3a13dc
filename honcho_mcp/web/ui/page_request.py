"""One request to the pages: who asks, what they sent, and the ways to answer."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals
from honcho_mcp.memory.connect import connect, locate
from honcho_mcp.results import lines
from honcho_mcp.results.refusals import for_page
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.pull import schedule
from honcho_mcp.text import ids
from honcho_mcp.text.hidden import revealed
from honcho_mcp.web.pages import render
from honcho_mcp.web.ui import names, workspaces

# Carries a form's outcome over the redirect, so that a reload repeats nothing and any replica can show it.
# Only the page whose address has the outcome's mark shows it, and no link can put words there.
_OUTCOME_COOKIE, _OUTCOME_MARK = "honcho_mcp_outcome", "done"
_OUTCOME_BYTES, _OUTCOME_SECONDS = 1_000, 600
_MOST_FIELDS = 5_000
_WORKSPACE = "workspace"
_FOR_TEMPLATES = {
    "counted": lines.counted,
    "duration": lines.duration,
    "for_page": for_page,
    "in_words": names.in_words,
    "project_label": project_labels.label,
    "revealed": revealed,
    "who": names.who,
}

# Raises unless the caller may use the workspace.
Admit = Callable[[Caller, str], Awaitable[None]]


class PageRequest:
    scope: Scope

    def __init__(self, request: Request, caller: Caller, links: Mapping[str, str] | None = None) -> None:
        # In the chosen workspace, and in the one that the settings name.
        self.caller = self.usual_caller = caller
        self.links = links or {}
        self.approvals = 0
        # The usual one first.
        self.workspaces: list[str] = []
        self.sent = request.query_params.multi_items()
        outcome = request.cookies.get(_OUTCOME_COOKIE, "")
        self.outcome = unquote(outcome) if self.field(_OUTCOME_MARK) == _mark(outcome) else ""
        self._request = request
        self._root: str = quote(request.scope.get("root_path", ""))
        self._chosen = ""
        self._admit: Admit | None = None

    async def begin(self, admit: Admit | None = None) -> None:
        self._admit = admit
        if self._request.method == "POST":
            self.sent += (await read_form(self._request)).multi_items()
        await self.locate()
        self.approvals = len(await in_thread(approvals.waiting, self.caller))
        choices = await in_thread(workspaces.choices, self.scope)
        self.workspaces = list(choices)
        if (name := self.field(_WORKSPACE)) not in ("", self.workspaces[0]):
            if name not in choices:
                raise UserError(
                    "You have no memory in that workspace. It may have been forgotten. Choose another."
                )
            if admit:
                await admit(choices[name], name)
            self.caller, self._chosen = choices[name], name
            await self.locate()
        self._keep_fresh()

    async def may_use(self, workspace: str) -> bool:
        try:
            if self._admit:
                await self._admit(self.usual_caller, workspace)
        except UserError:
            return False
        return True

    async def locate(self) -> None:
        self.scope = await in_thread(locate, self.caller, SessionHints(), touches_memory=False)

    def _keep_fresh(self) -> None:
        """Behind the page, which does not wait: whether the sign-in holds, and what is new in Honcho."""
        caller, identity = self.caller, self.scope.identity

        async def check() -> None:
            schedule.behind_call(await connect(caller, SessionHints(), touches_memory=False))

        if identity.link:
            caller.runtime.in_background(("page", identity.account.id), check)

    def field(self, name: str) -> str:
        """From the form that was posted, or else from the query."""
        return (self.fields(name) or [""])[-1]

    def fields(self, name: str) -> list[str]:
        """Every value, as of checkboxes. Browsers send a typed line break as CRLF."""
        values = (value for each, value in self.sent if each == name)
        return [value.replace("\r\n", "\n").replace("\0", "").strip() for value in values]

    @property
    def page_number(self) -> int:
        text = self.field("page")
        return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1

    def url(self, path: str, **query: object) -> str:
        """In the chosen workspace, unless `query` names another."""
        query = {_WORKSPACE: self._chosen, **query}
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        return self._root + path + (given and f"?{given}")

    def when(self, seconds: float) -> str:
        if not seconds:
            return "undated"
        moment = datetime.fromtimestamp(seconds, self.scope.zone)
        return f"{moment.day} {moment:%b %Y, %H:%M}"

    def show(self, template: str, *, error: str = "", status: int = 0, **context: object) -> Response:
        status = status or (400 if error else 200)
        page = {"request": self, "error": error, **_FOR_TEMPLATES, **context}
        # The usual workspace too, since the settings may name another by the time that a form is sent.
        carried = {_WORKSPACE: self._chosen or self.workspaces[0]} if self.workspaces else {}
        return render(f"ui/{template}.html", carried, status=status, **page)

    def problem(self, text: str, status: int = 400, title: str = "That did not work") -> Response:
        return self.show("problem", error=text, status=status, title=title)

    def done(self, outcome: str, path: str, *, anchor: str = "", **query: object) -> Response:
        """Ends a form that has changed something. A repeat of the form gets this again, and does not act."""
        value = quote(outcome.encode()[:_OUTCOME_BYTES], safe="")
        url = self.url(path, **query, **{_OUTCOME_MARK: value and _mark(value)})
        response = RedirectResponse(url + (anchor and f"#{quote(anchor)}"), 303)
        response.set_cookie(_OUTCOME_COOKIE, value, _OUTCOME_SECONDS, path=f"{self._root}/", httponly=True)
        return response


def _mark(outcome: str) -> str:
    return ids.short_hash(outcome)[:8]


View = Callable[[PageRequest], Awaitable[Response]]


@dataclass(frozen=True)
class Routes:
    """Views by their paths."""

    pages: Mapping[str, View]
    forms: Mapping[str, View] = field(default_factory=dict)


async def read_form(request: Request) -> ImmutableMultiDict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise UserError("The form is over the limit of 4 MiB. Nothing was changed.")
    try:
        return ImmutableMultiDict(parse_qsl(body.decode(), max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise UserError("The form could not be read. Nothing was changed.") from None
