"""Signing in from a chat. The model learns what the person should do, never a credential or our pages."""

from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, signing_in
from honcho_mcp.memory.signing_in import CredentialRefused, SignInTarget, Verified
from honcho_mcp.results.changes import summary
from honcho_mcp.results.instructions import AFTER_SIGN_IN, NO_SIGN_IN_WAITS, PASTE_FINAL_URL
from honcho_mcp.results.refusals import explain
from honcho_mcp.results.settings import sign_in_obstacles
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.upstream.oauth.grants import HonchoGrant
from honcho_mcp.web.local import LocalSite, open_browser, serve_locally
from honcho_mcp.web.pages import notice, render
from honcho_mcp.web.sign_in import oauth_flow
from honcho_mcp.web.sign_in.oauth_flow import NoOAuth, Prompt
from honcho_mcp.web.ui import ui_app
from honcho_mcp.web.ui.page_request import PageRequest, read_form

# A call that comes sooner is a model repeating itself. A later one may be for a tab that was closed.
_REOPEN_SECONDS = 20
_USE_A_TERMINAL = (
    "No browser can open here. Have the person run `honcho-mcp login` in a terminal. Never ask for a key."
)
OPEN_SECONDS = 120.0
# So that a second click, Reload or a slow person gets an answer in words, and not a dead port.
LINGER_SECONDS = 900.0
_KEY_PATH, _OUTCOME_PATH = "/key", "/outcome"
_EXPIRED = (
    "Nothing was saved. For your safety it takes a key for only two minutes. "
    "Ask your assistant to sign in to Honcho again, and a new page will open."
)


class SignInPages:
    """Pages for what a model may not do: giving a key, and then answering what waits for approval.

    They close `OPEN_SECONDS` after they were offered, or once nothing is left to answer. From then on they
    only say how it ended.
    """

    site: LocalSite

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._key_for: SignInTarget | None = None
        self.said = ""
        # Why the last key was not taken.
        self._error = ""
        self._closing = anyio.CancelScope(deadline=anyio.current_time())
        self._is_closed = False
        # A double click must not sign in twice.
        self._turn = anyio.Lock()

    def app(self) -> Starlette:
        key, outcome = Route(_KEY_PATH, self.key, methods=["GET", "POST"]), Route(_OUTCOME_PATH, self.outcome)
        return Starlette(routes=[key, outcome, Mount("", ui_app(self.person))])

    def key_link(self, target: SignInTarget) -> str:
        self._key_for = target
        return self.link(_KEY_PATH)

    def link(self, path: str) -> str:
        self._closing.deadline = anyio.current_time() + OPEN_SECONDS
        return self.site.link(path)

    async def until_over(self) -> None:
        with self._closing:
            await anyio.sleep_forever()

    def close(self) -> None:
        self._is_closed = True

    async def offer(self, verified: Verified, *, at_this_machine: bool) -> None:
        if await signing_in.offer(self._caller, verified, summary, at_this_machine=at_this_machine):
            obstacles = sign_in_obstacles(await in_thread(self._caller.owner.settings), verified.target)
            self.said = " ".join([f"Signed in to {verified.place}.", *obstacles])

    async def key(self, request: Request) -> Response:
        async with self._turn:
            if (target := self._key_for) is None:
                return await self.outcome(request)
            if request.method == "POST":
                if not self._is_closed:
                    await self._take_key(request, target)
                return RedirectResponse(request.url.path, 303)
            if self._is_closed:
                return self.done()
            status = 400 if self._error else 200
            return render("sign_in_key.html", status=status, server=target.shown, error=self._error)

    async def _take_key(self, request: Request, target: SignInTarget) -> None:
        try:
            key = signing_in.typed_key((await read_form(request)).get("key", ""))
            await self.offer(await signing_in.verify(self._caller, target, key), at_this_machine=True)
        except UserError as error:
            step = " Check the key, and paste it again." if isinstance(error, CredentialRefused) else ""
            self._error = explain(error, "page") + step
        else:
            self._key_for = None
            self._closing.deadline = anyio.current_time() + OPEN_SECONDS

    async def outcome(self, request: Request) -> Response:
        """Leads on to the approvals page, with what has been done so far."""
        return PageRequest(request, self._caller).done(self.said, "/approvals")

    async def person(self, request: Request) -> Caller | Response:
        is_waiting = bool(await in_thread(approvals.waiting, self._caller))
        # The second of two clicks finds nothing waiting, and must get the first one's answer.
        is_repeat = request.method == "POST" and self._key_for is None
        if not self._is_closed and (is_waiting or is_repeat):
            return replace(self._caller, in_person=True)
        if request.method == "POST":
            return await self.outcome(request)
        self.said = PageRequest(request, self._caller).outcome or self.said
        return self.done(is_waiting=is_waiting)

    def done(self, *, is_waiting: bool = False) -> Response:
        if self._key_for is None:
            self._closing.cancel()
        elif self._is_closed:
            return notice("This page has expired", _EXPIRED, 410)
        return render("sign_in_done.html", said=self.said, is_waiting=is_waiting and self._is_closed)


class _Flow:
    """A sign-in that goes on behind the call that began it."""

    def __init__(self) -> None:
        self.failure: UserError | None = None
        self.over = anyio.Event()
        self.paste: Callable[[str], None] | None = None
        # What came of a sign-in that succeeded.
        self.said = ""
        self._text = ""
        self._told = anyio.Event()
        self._link: Callable[[], str] | None = None
        self._opened_at = 0.0

    def tell(self, text: str, opened: Callable[[], str] | None = None) -> None:
        """`opened` gives a link to the page that the person's browser is showing."""
        self._text, self._link, self._opened_at = text, opened, anyio.current_time()
        self._told.set()

    async def reopen(self) -> None:
        if self._link and anyio.current_time() > self._opened_at + _REOPEN_SECONDS:
            self._opened_at = anyio.current_time()
            await in_thread(open_browser, self._link())

    async def told(self) -> str:
        await self._told.wait()
        if not self._text:
            failure, self.failure = self.failure, None
            raise failure or UserError("The sign-in could not start. The server's log says where it failed.")
        return self._text

    async def run(self, caller: Caller, target: SignInTarget) -> None:
        async with AsyncExitStack() as ports:
            try:
                await _sign_in(caller, target, self, ports)
            except UserError as error:
                self.failure = error
            finally:
                self.over.set()
                self._told.set()
            await anyio.sleep(LINGER_SECONDS if self._text else 0)


_flows: WeakKeyDictionary[Runtime, _Flow] = WeakKeyDictionary()


async def begin(caller: Caller) -> str:
    """Starts signing in to the configured server, or asks about a sign-in that waits for approval."""
    if found := await in_thread(signing_in.pending, caller):
        raise approvals.ApprovalNeeded(found.change, found.summary)
    await signing_in.drop_declined(caller)
    if source := signing_in.outranking_key(await in_thread(caller.owner.settings)):
        raise UserError(
            f"This server is started with a key in {source}, which wins over any sign-in. "
            "Have the person replace or remove it there. Never ask for a key."
        )
    target = await in_thread(signing_in.target_for, caller)
    last = _flows.get(caller.runtime)
    if last and not last.over.is_set():
        # A model that calls again while the person is busy gets the same answer, and the same code.
        await last.reopen()
        return await last.told()
    flow = _flows[caller.runtime] = _Flow()
    caller.runtime.in_background(flow, partial(flow.run, caller, target))
    failure = explain(last.failure, "model").rstrip(".") if last and last.failure else ""
    earlier = failure and f"The last attempt failed. {failure}. "
    return earlier + await flow.told()


async def finish(caller: Caller, address: str) -> str:
    """Takes the address that the person's browser ended on. Its code is useless without our PKCE verifier."""
    flow = _flows.get(caller.runtime)
    if flow is None or flow.paste is None or flow.over.is_set():
        raise UserError(NO_SIGN_IN_WAITS)
    flow.paste(address)
    await flow.over.wait()
    if flow.said:
        return flow.said
    if not flow.failure and (found := await in_thread(signing_in.pending, caller)):
        raise approvals.ApprovalNeeded(found.change, found.summary)
    failure, flow.failure = flow.failure, None
    raise UserError(f"{explain(failure, 'model') if failure else ''} Call `sign_in` for a new link.".lstrip())


async def _sign_in(caller: Caller, target: SignInTarget, flow: _Flow, ports: AsyncExitStack) -> None:
    with closing(SignInPages(caller)) as pages:
        pages.site = await ports.enter_async_context(serve_locally(pages.app()))

        async def accept(grant: HonchoGrant, in_browser: bool) -> Response:
            await pages.offer(await signing_in.verify(caller, target, grant), at_this_machine=in_browser)
            # These pages can approve, so they are not for a link that the model was given.
            return RedirectResponse(pages.link(_OUTCOME_PATH), 303) if in_browser else pages.done()

        try:
            await oauth_flow.sign_in(target, partial(_show, flow), accept, ports)
        except NoOAuth:
            await _ask_for_key(caller, target, pages, flow)
        else:
            flow.said = pages.said
            flow.over.set()
        await pages.until_over()


def _show(flow: _Flow, prompt: Prompt) -> None:
    within = f"within {max(prompt.seconds // 60, 1):.0f} min"
    if prompt.user_code:
        flow.tell(
            f"Ask the person to open {prompt.link} and enter the code {prompt.user_code} {within}. "
            f"Give the code to nobody else. {AFTER_SIGN_IN}"
        )
    elif prompt.paste:
        flow.paste = prompt.paste
        flow.tell(
            f"Ask the person to open {prompt.link} on any device and sign in {within}. Give the link to "
            f"nobody else. {PASTE_FINAL_URL} {AFTER_SIGN_IN}"
        )
    else:
        text = f"Honcho's sign-in is open in the person's browser. Ask them to finish {within}."
        flow.tell(f"{text} {AFTER_SIGN_IN}", lambda: prompt.link)


async def _ask_for_key(caller: Caller, target: SignInTarget, pages: SignInPages, flow: _Flow) -> None:
    if await signing_in.without_key(caller, target):
        flow.tell(f"The Honcho at {target.shown} needs no sign-in.")
        flow.over.set()
    elif await in_thread(open_browser, pages.key_link(target)):
        flow.tell(
            "A page on this machine is open in the person's browser for two minutes. "
            f"Ask them to paste their Honcho key there, not in this chat. {AFTER_SIGN_IN}",
            partial(pages.key_link, target),
        )
    else:
        raise UserError(_USE_A_TERMINAL)
