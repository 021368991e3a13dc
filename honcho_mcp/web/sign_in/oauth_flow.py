"""Takes the person through Honcho's OAuth: in this machine's browser if one opens.

Otherwise by device code where the server grants us that, or else in any browser, by pasting where it ends.
"""

import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl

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
_START_AGAIN = "Go back to your chat or terminal to sign in."
_PASTED_QUERY = re.compile(r"""\?([^#"'`<>()\[\]]*)""")
# The server will not have this client, whatever the person does.
_NOT_THIS_CLIENT = ("invalid_client", "unauthorized_client", "invalid_scope", "unsupported_grant_type")


class NoOAuth(UserError):
    """The server has no OAuth, or none for us. A key may do."""


@dataclass(frozen=True)
class Prompt:
    """Where the person goes next."""

    link: str
    seconds: float
    # For the device flow.
    user_code: str | None = None
    # In this machine's browser. What comes back through `link` is then trusted, so it is not for a model.
    opened: bool = False
    # Takes the address at which the browser ends, if that cannot reach us. Raises UserError for any other.
    paste: Callable[[str], None] | None = None


Show = Callable[[Prompt], None]
# Given the grant, and whether it came through this machine's browser. Returns the page for that browser.
Accept = Callable[[HonchoGrant, bool], Awaitable[Response]]


async def sign_in(
    target: SignInTarget, show: Show, accept: Accept, ports: AsyncExitStack, *, browser: bool = True
) -> None:
    """The page on which a browser ends can be reloaded until `ports` is closed."""
    try:
        metadata = await flows.discover(target.url)
    except SignInRefused as refusal:
        raise NoOAuth(str(refusal)) from None
    except HonchoFailure as failure:
        raise UserError(f"{failure} at {target.shown}. Nothing was saved.{failure.remedy}") from None
    if metadata is None or not (metadata.authorization_endpoint or metadata.device_endpoint):
        raise NoOAuth(f"{target.shown} has no browser sign-in.")
    shown: list[Prompt] = []
    try:
        await _either_flow(metadata, partial(_note_and_show, shown, show), accept, ports, browser)
    except (SignInRefused, HonchoFailure) as error:
        if _is_the_outcome(error, shown):
            raise
        reason = error if isinstance(error, SignInRefused) else "The server did not accept an OAuth client."
        raise NoOAuth(str(reason)) from None


async def _either_flow(
    metadata: Metadata, show: Show, accept: Accept, ports: AsyncExitStack, browser: bool
) -> None:
    callback = _Callback()
    app = Starlette(routes=[Route(_CALLBACK, callback.answer)])
    redirect_uri = (await ports.enter_async_context(serve_locally(app, guarded=False))).link(_CALLBACK)
    with closing(callback):
        given = variable("HONCHO_OAUTH_CLIENT_ID")
        client = Registration(given) if given else await flows.register(metadata, [redirect_uri])
        if not metadata.authorization_endpoint:
            await accept(await _by_device(metadata, client, show), False)
            return
        begun = await flows.authorization(metadata, client, redirect_uri)
        callback.state = begun.state
        opened = browser and await in_thread(open_browser, begun.url)
        if not opened and (grant := await _by_device_if_granted(metadata, client, show, bool(given))):
            await accept(grant, False)
            return
        show(Prompt(begun.url, BROWSER_SECONDS, opened=opened, paste=None if opened else callback.paste))
        query = await callback.arrival()
        try:
            # A link that we did not open ourselves may have been handed to anyone.
            callback.page = await accept(await flows.exchange(metadata, client, begun, query), opened)
        except UserError as error:
            callback.page = notice("Not signed in", f"{explain(error, 'page')} {_START_AGAIN}", 400)
            raise


async def _by_device(metadata: Metadata, client: Registration, show: Show) -> HonchoGrant:
    code = await flows.start_device(metadata, client)
    show(Prompt(code.link, code.seconds, code.user_code))
    return await flows.await_device(metadata, client, code)


async def _by_device_if_granted(
    metadata: Metadata, client: Registration, show: Show, is_given: bool
) -> HonchoGrant | None:
    """A server that offers the flow may keep it for its own clients, and says so only when it is asked."""
    shown: list[Prompt] = []
    try:
        return await _by_device(metadata, client, partial(_note_and_show, shown, show))
    except (SignInRefused, HonchoFailure) as error:
        # A mistyped client id would fail in the browser too.
        if _is_the_outcome(error, shown) or (is_given and getattr(error, "code", "") == "invalid_client"):
            raise
        return None


def _note_and_show(shown: list[Prompt], show: Show, prompt: Prompt) -> None:
    shown.append(prompt)
    show(prompt)


def _is_the_outcome(error: UserError, shown: list[Prompt]) -> bool:
    """False if the flow was never open to us, so that another is worth trying."""
    return bool(shown) and getattr(error, "code", "") not in _NOT_THIS_CLIENT


class _Callback:
    """Takes the one answer that knows `state`. A browser's request is held until there is an outcome."""

    def __init__(self) -> None:
        self.state: str | None = None
        self.page: Response = notice("Not signed in", f"The sign-in was stopped. {_START_AGAIN}", 400)
        self._answered = anyio.Event()
        self._query: dict[str, str] = {}
        self._arrived = anyio.Event()

    async def answer(self, request: Request) -> Response:
        query = dict(request.query_params)
        # A browser that asks twice has dropped the first answer.
        if not (self._take(query) or (self._query and query == self._query)):
            advice = f"This link belongs to no sign-in that is under way. {_START_AGAIN}"
            return notice("Not this sign-in", advice, 400)
        await self._answered.wait()
        return self.page

    def close(self) -> None:
        """`page` is the outcome, and no answer is taken any more."""
        self.state = None
        self._answered.set()

    def paste(self, address: str) -> None:
        """Takes the address at which a browser on another machine ended. It is read, never fetched."""
        # Terminals and chats wrap a long address, and put marks round it.
        found = _PASTED_QUERY.search("".join(address.split()))
        query = dict(parse_qsl(found[1].rstrip("."))) if found else {}
        if query.keys().isdisjoint(("code", "error")):
            raise UserError(f"That is not the address that the browser ended on. It has {_CALLBACK}?… in it.")
        if not self._take(query):
            raise UserError("That address is cut short, or from another sign-in. Use the latest link.")

    def _take(self, query: dict[str, str]) -> bool:
        state = query.get("state", "").encode(errors="replace")
        if self.state is None or not secrets.compare_digest(state, self.state.encode()):
            return False
        self.state, self._query = None, query
        self._arrived.set()
        return True

    async def arrival(self) -> dict[str, str]:
        with anyio.move_on_after(BROWSER_SECONDS):
            await self._arrived.wait()
            return self._query
        raise UserError(f"Nobody signed in within {BROWSER_SECONDS // 60} minutes. Nothing was saved.")
