"""Short-lived pages for what a model may not do: giving a key, and answering waiting approvals."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals
from honcho_mcp.memory.sign_in import credentials, pending
from honcho_mcp.memory.sign_in.credentials import LONGEST_KEY, SignInTarget, Verified
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.local import LocalSite, serve_locally
from honcho_mcp.web.pages import render

OPEN_SECONDS = 120.0
KEY_PATH = "/key"
APPROVALS_PATH = "/approvals"


class LocalRequest:
    """The pages close `OPEN_SECONDS` after they were offered, or once nothing is left to answer."""

    site: LocalSite

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._key_for: SignInTarget | None = None
        self._said = ""
        self._closing = anyio.CancelScope(deadline=anyio.current_time())
        # A double click must not answer twice.
        self._turn = anyio.Lock()

    def key_link(self, target: SignInTarget) -> str:
        self._key_for = target
        return self._link(KEY_PATH)

    def approvals_link(self) -> str:
        return self._link(APPROVALS_PATH)

    def _link(self, path: str) -> str:
        self._closing.deadline = anyio.current_time() + OPEN_SECONDS
        return self.site.link(path)

    async def until_closed(self) -> None:
        with self._closing:
            await anyio.sleep_forever()

    async def offer(self, verified: Verified, *, at_this_machine: bool) -> None:
        if await pending.offer(self._caller, verified, at_this_machine=at_this_machine):
            obstacles = await in_thread(credentials.obstacles, self._caller, verified.target)
            self._said = " ".join([f"Signed in to {verified.place}.", *obstacles])

    async def key(self, request: Request) -> Response:
        async with self._turn:
            if (target := self._key_for) is None:
                return await self.outcome()
            if request.method != "POST":
                return _key_page(target)
            try:
                key = credentials.typed_key((await _form(request)).get("key", ""))
                await self.offer(await credentials.verify(self._caller, target, key), at_this_machine=True)
            except UserError as error:
                return _key_page(target, explain(error, "page"))
            self._key_for = None
            self._closing.deadline = anyio.current_time() + OPEN_SECONDS
            return await self.outcome()

    async def approvals(self, request: Request) -> Response:
        async with self._turn:
            if request.method == "POST":
                try:
                    await self._decide(await _form(request))
                except UserError as error:
                    return await self.outcome(explain(error, "page"))
            return await self.outcome()

    async def _decide(self, form: dict[str, str]) -> None:
        approve = form.get("answer") == "approve"
        self._said = await approvals.decide(self._caller, form.get("id", ""), approve=approve)

    async def outcome(self, error: str = "") -> Response:
        changes = [each.change for each in await in_thread(approvals.waiting, self._caller)]
        if not changes and self._key_for is None:
            self._closing.cancel()
        said = "" if error else self._said
        return render(
            "sign_in_outcome.html", status=400 if error else 200, said=said, error=error, changes=changes
        )


def _key_page(target: SignInTarget, error: str = "") -> Response:
    return render("sign_in_key.html", status=400 if error else 200, server=target.shown, error=error)


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > 4 * LONGEST_KEY:
            raise UserError("That is too long. Nothing was changed.")
    return dict(parse_qsl(body.decode(errors="replace")))


@asynccontextmanager
async def visiting(caller: Caller) -> AsyncIterator[LocalRequest]:
    visit = LocalRequest(caller)
    routes = [
        Route(KEY_PATH, visit.key, methods=["GET", "POST"]),
        Route(APPROVALS_PATH, visit.approvals, methods=["GET", "POST"]),
    ]
    async with serve_locally(Starlette(routes=routes)) as visit.site:
        yield visit
