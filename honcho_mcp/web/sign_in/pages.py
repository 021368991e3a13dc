"""Short-lived pages for what a model may not do: giving a key, and then answering what waits for approval."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals
from honcho_mcp.memory.sign_in import credentials, pending
from honcho_mcp.memory.sign_in.credentials import SignInTarget, Verified
from honcho_mcp.results import sign_in
from honcho_mcp.results.changes import summary
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.local import LocalSite, serve_locally
from honcho_mcp.web.pages import render
from honcho_mcp.web.ui import ui_app
from honcho_mcp.web.ui.page_request import PageRequest, read_form

OPEN_SECONDS = 120.0
KEY_PATH = "/key"
OUTCOME_PATH = "/outcome"


class SignInPages:
    """The pages close `OPEN_SECONDS` after they were offered, or once nothing is left to answer."""

    site: LocalSite

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._key_for: SignInTarget | None = None
        self._said = ""
        self._closing = anyio.CancelScope(deadline=anyio.current_time())
        # A double click must not sign in twice.
        self._turn = anyio.Lock()

    def key_link(self, target: SignInTarget) -> str:
        self._key_for = target
        return self._link(KEY_PATH)

    def outcome_link(self) -> str:
        return self._link(OUTCOME_PATH)

    def _link(self, path: str) -> str:
        self._closing.deadline = anyio.current_time() + OPEN_SECONDS
        return self.site.link(path)

    async def until_closed(self) -> None:
        with self._closing:
            await anyio.sleep_forever()

    async def offer(self, verified: Verified, *, at_this_machine: bool) -> None:
        if await pending.offer(self._caller, verified, summary, at_this_machine=at_this_machine):
            obstacles = sign_in.obstacles(await in_thread(self._caller.owner.settings), verified.target)
            self._said = " ".join([f"Signed in to {verified.place}.", *obstacles])

    async def key(self, request: Request) -> Response:
        async with self._turn:
            if (target := self._key_for) is None:
                return await self.outcome(request)
            if request.method != "POST":
                return _key_page(target)
            try:
                key = credentials.typed_key((await read_form(request)).get("key", ""))
                await self.offer(await credentials.verify(self._caller, target, key), at_this_machine=True)
            except UserError as error:
                return _key_page(target, explain(error, "page"))
            self._key_for = None
            self._closing.deadline = anyio.current_time() + OPEN_SECONDS
            return await self.outcome(request)

    async def outcome(self, request: Request) -> Response:
        """Leads on to the approvals page, with what has been done so far."""
        page_request = PageRequest(request, self._caller, ())
        return page_request.done(self._said, page_request.url("/approvals"))

    async def person(self, request: Request) -> Caller | Response:
        if await in_thread(approvals.waiting, self._caller):
            return replace(self._caller, in_person=True)
        self._said = PageRequest(request, self._caller, ()).outcome or self._said
        return self.done()

    def done(self) -> Response:
        if self._key_for is None:
            self._closing.cancel()
        return render("sign_in_done.html", said=self._said)


def _key_page(target: SignInTarget, error: str = "") -> Response:
    return render("sign_in_key.html", status=400 if error else 200, server=target.shown, error=error)


@asynccontextmanager
async def serving(caller: Caller) -> AsyncIterator[SignInPages]:
    pages = SignInPages(caller)
    routes = [
        Route(KEY_PATH, pages.key, methods=["GET", "POST"]),
        Route(OUTCOME_PATH, pages.outcome),
        Mount("", ui_app(pages.person)),
    ]
    async with serve_locally(Starlette(routes=routes)) as pages.site:
        yield pages
