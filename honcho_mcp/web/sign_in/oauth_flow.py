"""Takes the person through Honcho's OAuth: in this machine's browser if one opens, else by device code."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import variable
from honcho_mcp.memory.signing_in import SignInTarget
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth import flows
from honcho_mcp.upstream.oauth.discovery import Metadata
from honcho_mcp.upstream.oauth.grants import HonchoGrant, Registration, SignInRefused
from honcho_mcp.web.local import open_browser, serve_locally
from honcho_mcp.web.pages import notice

BROWSER_SECONDS = 300
_CALLBACK = "/callback"
# The server will not have this client, whatever the person does.
_NOT_THIS_CLIENT = ("invalid_client", "unauthorized_client", "invalid_scope", "unsupported_grant_type")


class NoOAuth(UserError):
    """The server has no OAuth, or none for us. A key may do."""


@dataclass(frozen=True)
class Prompt:
    """Where the person goes next."""

    link: str
    seconds: float
    # For the device flow. Without it, `link` leads back to this machine and is not for a model.
    user_code: str | None = None
    opened: bool = False


Show = Callable[[Prompt], None]
# Given the grant, and whether it came through this machine's browser. Returns the page for that browser.
Accept = Callable[[HonchoGrant, bool], Awaitable[Response]]


async def sign_in(target: SignInTarget, show: Show, accept: Accept, *, browser: bool = True) -> None:
    try:
        metadata = await flows.discover(target.url)
    except SignInRefused as refusal:
        raise NoOAuth(str(refusal)) from None
    except HonchoFailure as failure:
        raise UserError(f"{failure} at {target.shown}. Nothing was saved.") from None
    if metadata is None or not (metadata.authorization_endpoint or metadata.device_endpoint):
        raise NoOAuth(f"{target.shown} has no browser sign-in.")
    shown: list[Prompt] = []

    def note_and_show(prompt: Prompt) -> None:
        shown.append(prompt)
        show(prompt)

    try:
        await _either_flow(metadata, note_and_show, accept, browser)
    except (SignInRefused, HonchoFailure) as error:
        if shown and getattr(error, "code", "") not in _NOT_THIS_CLIENT:
            raise
        reason = error if isinstance(error, SignInRefused) else "The server did not accept an OAuth client."
        raise NoOAuth(str(reason)) from None


async def _either_flow(metadata: Metadata, show: Show, accept: Accept, browser: bool) -> None:
    callback = _Callback()
    async with serve_locally(Starlette(routes=[Route(_CALLBACK, callback.answer)]), guarded=False) as site:
        redirect_uri = site.link(_CALLBACK)
        given = variable("HONCHO_OAUTH_CLIENT_ID")
        client = Registration(given) if given else await flows.register(metadata, [redirect_uri])
        if metadata.authorization_endpoint:
            begun = await flows.authorization(metadata, client, redirect_uri)
            callback.state = begun.state
            opened = browser and await in_thread(open_browser, begun.url)
            if opened or not metadata.device_endpoint:
                show(Prompt(begun.url, BROWSER_SECONDS, opened=opened))
                query = await callback.arrival()
                try:
                    callback.page = await accept(await flows.exchange(metadata, client, begun, query), True)
                except UserError as error:
                    callback.page = notice("Not signed in", explain(error, "page"), 400)
                    raise
                finally:
                    callback.answered.set()
                return

    code = await flows.start_device(metadata, client)
    show(Prompt(code.link, code.seconds, code.user_code))
    await accept(await flows.await_device(metadata, client, code), False)


class _Callback:
    """Takes the one request that knows `state`, and holds it until there is an outcome to show."""

    def __init__(self) -> None:
        self.state: str | None = None
        self.page: Response = notice("Not signed in", "The sign-in was stopped.", 400)
        self.answered = anyio.Event()
        self._query: dict[str, str] = {}
        self._arrived = anyio.Event()

    async def answer(self, request: Request) -> Response:
        state = request.query_params.get("state", "")
        if self.state is None or not secrets.compare_digest(state.encode(), self.state.encode()):
            return notice("Not this sign-in", "This link belongs to no sign-in that is under way.", 400)
        self.state, self._query = None, dict(request.query_params)
        self._arrived.set()
        await self.answered.wait()
        return self.page

    async def arrival(self) -> dict[str, str]:
        with anyio.move_on_after(BROWSER_SECONDS):
            await self._arrived.wait()
            return self._query
        raise UserError(f"Nobody signed in within {BROWSER_SECONDS // 60} minutes. Nothing was saved.")
