"""Puts the HTTP server together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from honcho_mcp.config.logs import logger
from honcho_mcp.journal.database import JournalError
from honcho_mcp.scope.runtime import in_own_thread, in_thread
from honcho_mcp.search import background
from honcho_mcp.sync.sender import sending
from honcho_mcp.tools.server import ToolFilter
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.web.account import SignedInPages
from honcho_mcp.web.endpoint import McpEndpoint
from honcho_mcp.web.metrics import Metrics
from honcho_mcp.web.middleware import HEALTH_PATH, RequestMiddleware
from honcho_mcp.web.oauth.clients import Clients
from honcho_mcp.web.oauth.consent import OwnerConsent
from honcho_mcp.web.oauth.documents import Fetcher
from honcho_mcp.web.oauth.endpoints import OAuthEndpoints
from honcho_mcp.web.oauth.member_consent import MemberConsent
from honcho_mcp.web.oauth.page_routes import no_such_page
from honcho_mcp.web.pages import render
from honcho_mcp.web.service import Service


class App:
    """Serve `asgi` inside `running`."""

    def __init__(
        self, service: Service, offer: ToolFilter, *, no_auth: bool = False, fetcher: Fetcher | None = None
    ) -> None:
        self.service = service
        self.metrics = Metrics(service.journal)
        self._endpoint = McpEndpoint(service, offer, no_auth=no_auth)
        clients = Clients(service.runtime, fetcher or Fetcher())
        members = service.members
        consent = MemberConsent(service, clients, members) if members else OwnerConsent(service, clients)
        routes: list[BaseRoute] = [
            Route("/", self._home),
            Route(HEALTH_PATH, _Health(service).answer),
            # A host that finds OAuth metadata signs in, whether or not it has to.
            *([] if no_auth else OAuthEndpoints(service, clients).routes()),
            *consent.routes(),
            *SignedInPages(service).routes(),
        ]
        site = Starlette(routes=routes, exception_handlers={404: no_such_page, 405: no_such_page})
        site.router.redirect_slashes = False
        paths = {route.path for route in routes if isinstance(route, Route)}
        self.asgi: ASGIApp = RequestMiddleware(service.address, self.metrics, self._endpoint, site, paths)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        service = self.service
        async with sending(service.runtime, service.owner_to_send_for):
            if service.members:
                try:
                    await service.members.refuse_open_honcho()
                except HonchoFailure as failure:
                    # Turns can queue meanwhile, and every sign-in makes the same check.
                    logger().warning("could not check that Honcho demands a key", cause=str(failure))
            service.runtime.in_background("clean-up", service.clean_up_regularly)
            service.runtime.is_server = True
            background.start(service.runtime)
            async with self._endpoint.running():
                yield
            if service.passcode:
                with suppress(JournalError):
                    await in_thread(service.passcode.withdraw)

    async def _home(self, request: Request) -> Response:
        return render("access/home.html", resource=self.service.address.resource(request))


class _Health:
    """Whether this replica can serve. Honcho is left out, since recording goes on without it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._reading: anyio.Future[bool] | None = None

    async def answer(self, request: Request) -> Response:
        runtime = self._service.runtime
        timings, is_readable = runtime.timings, False
        # Requests share a read, so that they do not pile up while the database is silent.
        if self._reading is None:
            self._reading = anyio.Future()
            runtime.in_background(object(), partial(self._read, self._reading))
        with anyio.move_on_after(timings.healthy_read):
            is_readable = await self._reading
        if not is_readable:
            return JSONResponse({"status": "journal unavailable"}, 503)
        if self._service.journal.longest_wait() > timings.healthy_wait:
            return JSONResponse({"status": "journal locked"}, 503)
        return JSONResponse({"status": "ok"})

    async def _read(self, reading: anyio.Future[bool]) -> None:
        try:
            await in_own_thread(self._service.machine_settings, abandon_on_cancel=True)
            reading.return_value = True
        except JournalError:
            reading.return_value = False
        finally:
            self._reading = None
