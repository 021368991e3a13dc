"""Signing in from a chat. The model learns what the person should do, never a credential or our links."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import anyio
from starlette.responses import RedirectResponse, Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.approvals import ApprovalNeeded, waiting
from honcho_mcp.memory.sign_in import credentials, pending
from honcho_mcp.memory.sign_in.credentials import SignInTarget
from honcho_mcp.results.instructions import AFTER_SIGN_IN
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.upstream.oauth.grants import HonchoGrant
from honcho_mcp.web.launching import open_browser
from honcho_mcp.web.sign_in import oauth_flow
from honcho_mcp.web.sign_in.oauth_flow import NoOAuth, Prompt
from honcho_mcp.web.sign_in.pages import SignInPages, serving

# A call that comes sooner is a model repeating itself. A later one may be for a tab that was closed.
_REOPEN_SECONDS = 20
_USE_A_TERMINAL = (
    "No browser can open here. Have the person run `honcho-mcp login` in a terminal. Never ask for a key."
)


class _Flow:
    """A sign-in that goes on behind the call that began it."""

    def __init__(self) -> None:
        self.is_over = False
        self.failure: UserError | None = None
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
        try:
            await _sign_in(caller, target, self)
        except UserError as error:
            self.failure = error
        finally:
            self.is_over = True
            self._told.set()


_flows: WeakKeyDictionary[Runtime, _Flow] = WeakKeyDictionary()


async def begin(caller: Caller) -> str:
    """Starts signing in to the configured server, or asks about a sign-in that waits for approval."""
    if found := await in_thread(pending.waiting, caller):
        raise ApprovalNeeded(found.change, found.summary)
    await pending.drop_declined(caller)
    if source := credentials.outranking_key(await in_thread(caller.owner.settings)):
        raise UserError(
            f"This server is started with a key in {source}, which wins over any sign-in. "
            "Have the person replace or remove it there. Never ask for a key."
        )
    target = await in_thread(credentials.target_for, caller)
    last = _flows.get(caller.runtime)
    if last and not last.is_over:
        # A model that calls again while the person is busy gets the same answer, and the same code.
        await last.reopen()
        return await last.told()
    flow = _flows[caller.runtime] = _Flow()
    caller.runtime.in_background(flow, partial(flow.run, caller, target))
    failure = explain(last.failure, "model").rstrip(".") if last and last.failure else ""
    earlier = failure and f"The last attempt failed. {failure}. "
    return earlier + await flow.told()


async def _sign_in(caller: Caller, target: SignInTarget, flow: _Flow) -> None:
    async with serving(caller) as pages:

        async def accept(grant: HonchoGrant, in_browser: bool) -> Response:
            await pages.offer(await credentials.verify(caller, target, grant), at_this_machine=in_browser)
            changes = await in_thread(waiting, caller)
            if in_browser and changes:
                return RedirectResponse(pages.outcome_link(), 303)
            return pages.done()

        try:
            await oauth_flow.sign_in(target, partial(_show, flow), accept)
        except NoOAuth:
            await _ask_for_key(caller, target, pages, flow)
        else:
            flow.is_over = True
        await pages.until_closed()


def _show(flow: _Flow, prompt: Prompt) -> None:
    within = f"within {max(prompt.seconds // 60, 1):.0f} min"
    if prompt.user_code:
        flow.tell(
            f"Ask the person to open {prompt.link} and enter the code {prompt.user_code} {within}. "
            f"Give the code to nobody else. {AFTER_SIGN_IN}"
        )
    elif prompt.opened:
        text = (
            f"Honcho's sign-in is open in the person's browser. Ask them to finish {within}. {AFTER_SIGN_IN}"
        )
        flow.tell(text, lambda: prompt.link)
    else:
        raise UserError(_USE_A_TERMINAL)


async def _ask_for_key(caller: Caller, target: SignInTarget, pages: SignInPages, flow: _Flow) -> None:
    if await credentials.without_key(caller, target):
        flow.tell(f"The Honcho at {target.shown} needs no sign-in.")
        flow.is_over = True
    elif await in_thread(open_browser, pages.key_link(target)):
        flow.tell(
            "A page on this machine is open in the person's browser for two minutes. "
            f"Ask them to paste their Honcho key there, not in this chat. {AFTER_SIGN_IN}",
            partial(pages.key_link, target),
        )
    else:
        raise UserError(_USE_A_TERMINAL)
