"""Opens the approvals page in the person's browser, for hosts that cannot ask them."""

from dataclasses import replace
from weakref import WeakValueDictionary

import anyio
from starlette.requests import Request

from honcho_mcp.memory import approvals
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.web.local import LocalSite, open_browser, serve_locally
from honcho_mcp.web.ui import ui_app

IDLE_SECONDS = 300.0
_START_SECONDS = 10

# Neither holds the link: with it, a model could approve its own change.
_OPENED = "A page has opened in the person's browser, where they can approve or decline it."
_OPEN_ALREADY = (
    "The person can answer on the approvals page that is open in their browser, after reloading it."
)


class _ApprovalServer:
    def __init__(self, caller: Caller) -> None:
        self._caller = replace(caller, in_person=True)
        self.site: LocalSite | None = None
        self.started = anyio.Event()
        self.lifetime = anyio.CancelScope(deadline=anyio.current_time() + IDLE_SECONDS)
        # False again once the person has answered everything, since they then close the tab.
        self.has_tab = False

    async def serve(self) -> None:
        try:
            async with serve_locally(ui_app(self._person)) as self.site:
                self.started.set()
                with self.lifetime:
                    await anyio.sleep_forever()
                self.site = None
        finally:
            self.site = None
            self.started.set()

    def keep_open(self) -> None:
        self.lifetime.deadline = anyio.current_time() + IDLE_SECONDS

    async def _person(self, _request: Request) -> Caller:
        self.keep_open()
        if not await in_thread(approvals.waiting, self._caller):
            self.has_tab = False
        return self._caller


_servers: WeakValueDictionary[Runtime, _ApprovalServer] = WeakValueDictionary()


async def show_approvals(caller: Caller) -> str:
    """One sentence for the model, or "" where no browser can open."""
    runtime = caller.runtime
    async with runtime.locks["approvals page"]:
        server = _servers.get(runtime)
        if server is None or server.site is None:
            server = _servers[runtime] = _ApprovalServer(caller)
            runtime.in_background(server, server.serve)
            with anyio.move_on_after(_START_SECONDS):
                await server.started.wait()
        if server.site is None:
            return ""
        if server.has_tab:
            return _OPEN_ALREADY
        server.keep_open()
        server.has_tab = True
        if await in_thread(open_browser, server.site.link("/approvals")):
            return _OPENED
        server.site = None
        server.lifetime.cancel()
        return ""
