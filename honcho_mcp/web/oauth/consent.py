"""The page on which a person approves a host, or signs in to our own pages. It is never skipped."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import zone
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Db
from honcho_mcp.scope.caller import MachineOwner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts, bearers, connections
from honcho_mcp.web.access.connections import Connection
from honcho_mcp.web.oauth import redirects
from honcho_mcp.web.oauth.clients import Clients
from honcho_mcp.web.oauth.endpoints import ErrorResponse
from honcho_mcp.web.oauth.page_routes import page_route
from honcho_mcp.web.oauth.purposes import Approval, AuthorizationRequest, NotShown, Purpose, SignInRequest
from honcho_mcp.web.once import once
from honcho_mcp.web.pages import ONCE
from honcho_mcp.web.service import Service

NOT_SHOWN = "Nothing is connected yet: this would replace an earlier connection. Check that, then go on."
_ONCE_ONLY = ("client_id", "redirect_uri", "response_type", "code_challenge", "code_challenge_method")
_START_AGAIN = "Nothing was connected. Remove this server from the app, and add it again."

T = TypeVar("T")


class Consent(ABC):
    def __init__(self, service: Service, clients: Clients) -> None:
        self.service = service
        self.browsers = service.browsers
        self._clients = clients

    def routes(self) -> list[Route]:
        return [
            page_route(path, method, handler)
            for path in (AuthorizationRequest.path, SignInRequest.path)
            for method, handler in (("GET", self._ask), ("POST", self._answer))
        ]

    @abstractmethod
    async def sign_in_methods(self) -> set[str]:
        """What the page offers: `passcode`, `key`, `honcho`."""

    @abstractmethod
    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        """The person said yes, and has yet to show who they are."""

    async def purpose(self, request: Request, path: str, query_string: str, read_only: bool) -> Purpose:
        """Raises UserError, for the person alone, until it has a redirect URI that the client registered."""
        address, query = self.service.address, QueryParams(query_string)
        visitor, resource = self.browsers.visitor(request), address.resource(request)
        if path == SignInRequest.path:
            return SignInRequest(query, visitor, resource, self.browsers)
        if any(len(query.getlist(name)) > 1 for name in _ONCE_ONLY):
            raise UserError(f"The app sent a request that contradicts itself. {_START_AGAIN}")
        client = await self._clients.current(request, query.get("client_id", ""))
        if client is None:
            raise UserError(f"This server does not know that app. {_START_AGAIN}")
        uri = redirects.choose(query.get("redirect_uri") or None, client.redirect_uris)
        if uri is None:
            raise UserError(
                f"The app asked to return to an address that it has not registered. {_START_AGAIN}"
            )

        asked = AuthorizationRequest(
            query, visitor, client, uri, address.origin(request), resource, read_only
        )
        challenge = query.get("code_challenge", "")
        if query.get("response_type") != "code":
            error, problem = "unsupported_response_type", "Only response_type=code is supported."
        elif query.get("code_challenge_method") != "S256" or not re.fullmatch("[A-Za-z0-9_-]{43}", challenge):
            error, problem = "invalid_request", "PKCE with S256 is required."
        elif not all(address.is_resource(request, named) for named in query.getlist("resource") if named):
            error, problem = "invalid_target", f"This server issues tokens only for {resource}"
        else:
            return asked
        raise ErrorResponse(asked.reply(error=error, error_description=problem))

    async def show(
        self,
        request: Request,
        purpose: Purpose,
        problem: str = "",
        status: int = 200,
        form: FormData | None = None,
    ) -> Response:
        """`form` is what was sent, so that a mistake does not undo the person's choices."""
        is_app, members = isinstance(purpose, AuthorizationRequest), self.service.members
        context = {
            "app": purpose if is_app else None,
            "sign_in": None if is_app else purpose,
            "action": f"{purpose.path}?{purpose.query}",
            "ways": await self.sign_in_methods(),
            # A member's are listed only once they have shown whose account it is.
            "earlier": [] if members else await self.earlier(purpose, MachineOwner.name),
            "kept": form.getlist("keep") if form else [],
        }
        return self.browsers.page(request, "consent.html", status, problem=problem, **context)

    async def earlier(self, purpose: Purpose, owner: str) -> list[Connection]:
        """What a read-only connection would replace."""

        def find(db: Db) -> list[Connection]:
            found = purpose.earlier(db, owner) if isinstance(purpose, AuthorizationRequest) else []
            if not found:
                return []
            person = self.service.owner_to_send_for(owner) or MachineOwner()
            return connections.described(found, zone(person.settings()))

        return await self.service.runtime.read(find)

    async def once(self, request: Request, form: FormData, act: Callable[[], Awaitable[T]], **how: Any) -> T:
        post = [self.browsers.mark(request), request.url.path, request.url.query, form.multi_items()]
        return await once(self.service.runtime, str(form.get(ONCE, "")), post, act, **how)

    async def hand_over(self, purpose: Purpose, approval: Approval) -> Response:
        """A browser drops the answer to the first of two clicks, so the second leads to the same grant."""

        def again(db: Db) -> Response:
            secret = bearers.issue_again(db, approval.grant_id)
            return purpose.hand_over(secret) if secret else purpose.over(db, approval.grant_id)

        if approval.secret:
            return purpose.hand_over(approval.secret)
        return await self.service.runtime.write(tickets.LOCK, again)

    async def _ask(self, request: Request) -> Response:
        purpose = await self.purpose(request, request.url.path, request.url.query, read_only=False)

        def if_answered(db: Db) -> Response | None:
            made = purpose.answered(db) if isinstance(purpose, AuthorizationRequest) else None
            return purpose.over(db, made.id) if made else None

        return await self.service.runtime.read(if_answered) or await self.show(request, purpose)

    async def _answer(self, request: Request) -> Response:
        form = await self.browsers.form(request)
        read_only = bool(form.get("read_only"))
        purpose = await self.purpose(request, request.url.path, request.url.query, read_only)
        if form.get("decision") == "deny":
            return purpose.decline()
        return await self.approved(request, purpose, form)


class OwnerConsent(Consent):
    async def sign_in_methods(self) -> set[str]:
        return {"passcode"}

    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        runtime, passcode = self.service.runtime, self.service.passcode

        def is_the_owner() -> bool:
            attempts.PASSCODES.spend(runtime.journal, request)
            if passcode is None or not passcode.accepts(str(form.get("passcode", ""))):
                return False
            attempts.PASSCODES.refund(runtime.journal, request)
            return True

        async def finish() -> Approval:
            return await runtime.write(
                tickets.LOCK, lambda db: purpose.finish(db, MachineOwner.name, None, form)
            )

        if not await in_thread(is_the_owner):
            return await self.show(request, purpose, "That is not the passcode. Try again.", 403, form)
        try:
            approval = await self.once(request, form, finish, dump=lambda it: it.grant_id, load=Approval)
        except NotShown:
            return await self.show(request, purpose, NOT_SHOWN, 409, form)
        return await self.hand_over(purpose, approval)
