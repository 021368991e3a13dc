"""Opens the approvals page in the person's browser, for hosts that cannot ask them."""

import time
from dataclasses import replace

import anyio
from starlette.requests import Request

from honcho_mcp.memory import approvals
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.web.launching import open_browser
from honcho_mcp.web.local import LocalSite, serve_locally
from honcho_mcp.web.ui import ui_app

IDLE_SECONDS = 300.0
_START_SECONDS = 10

# Neither holds the link: with it, a model could approve its own change.
_OPENED = "A page has opened in the person's browser, where they can approve or decline it."
_OPEN_ALREADY = (
    "The person can answer on the approvals page that is open in their browser, after reloading it."
)


class _Desk:
    def __init__(self, caller: Caller) -> None:
        self._caller = replace(caller, in_person=True)
        self._wanted_at = time.monotonic()
        self.site: LocalSite | None = None
        self.started = anyio.Event()
        self.lifetime = anyio.CancelScope()
        # False again once the person has answered everything, since they then close the tab.
        self.has_tab = False

    async def serve(self) -> None:
        with self.lifetime:
            async with serve_locally(ui_app(self._person)) as self.site:
                self.started.set()
                try:
                    while (left := self._wanted_at + IDLE_SECONDS - time.monotonic()) > 0:
                        await anyio.sleep(left)
                finally:
                    self.site = None

    def keep_open(self) -> None:
        self._wanted_at = time.monotonic()

    async def _person(self, _request: Request) -> Caller:
        self.keep_open()
        if not await in_thread(approvals.waiting, self._caller):
            self.has_tab = False
        return self._caller


_desks: dict[Runtime, _Desk] = {}


async def show_approvals(caller: Caller) -> str:
    """One sentence for the model, or "" where no browser can open."""
    runtime = caller.runtime
    async with runtime.locks["approvals page"]:
        desk = _desks.get(runtime)
        if desk is None or desk.site is None:
            desk = await _start(caller)
        if desk.site is None:
            return ""
        if desk.has_tab:
            return _OPEN_ALREADY
        desk.keep_open()
        desk.has_tab = True
        if await in_thread(open_browser, desk.site.link("/approvals")):
            return _OPENED
        desk.site = None
        desk.lifetime.cancel()
        return ""


async def _start(caller: Caller) -> _Desk:
    runtime, desk = caller.runtime, _Desk(caller)

    async def serve() -> None:
        _desks[runtime] = desk
        try:
            await desk.serve()
        finally:
            desk.started.set()
            if _desks.get(runtime) is desk:
                del _desks[runtime]

    runtime.in_background(desk, serve)
    with anyio.move_on_after(_START_SECONDS):
        await desk.started.wait()
    return desk
