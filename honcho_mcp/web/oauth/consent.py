"""The page on which a person approves a host, or signs in to our own pages. It is never skipped."""

import re
import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass

from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import clients, tickets
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import MachineOwner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts, bearers
from honcho_mcp.web.access.browsers import SESSION_SECONDS, Browsers, WrongBrowser, redirect
from honcho_mcp.web.address import UI_PATH
from honcho_mcp.web.oauth import redirects
from honcho_mcp.web.oauth.clients import Clients, OAuthClient, scope_in
from honcho_mcp.web.oauth.endpoints import ErrorResponse, Handler
from honcho_mcp.web.pages import notice
from honcho_mcp.web.service import Service

CODE_SECONDS = 300
UNNAMED = "Unnamed app"
_ONCE_ONLY = ("client_id", "redirect_uri", "response_type", "code_challenge", "code_challenge_method")
_OUR_PAGE = re.compile(rf"{UI_PATH}(/[\w/-]*)?(\?[\w=&%+.~-]*)?", re.A)


@dataclass(frozen=True)
class AuthorizationRequest:
    """A host asks for access."""

    path = "/authorize"
    query: QueryParams
    client: OAuthClient
    redirect_uri: str
    issuer: str
    resource: str
    # The person ticked "Only let it read".
    read_only: bool

    @property
    def may_write(self) -> bool:
        return scope_in(self.query.get("scope")) == self.client.scope == bearers.READ_WRITE

    @property
    def name(self) -> str:
        return self.client.name or UNNAMED

    def finish(self, db: Db, owner: str, credential_id: str | None) -> Response:
        scope = bearers.READ_WRITE if self.may_write and not self.read_only else bearers.READ
        links = {"audience": self.resource, "client_id": self.client.id, "credential_id": credential_id}
        grant = bearers.new_grant(owner, "oauth", self.name, scope, **links)
        request = {
            "code_challenge": self.query["code_challenge"],
            "redirect_uri": self.redirect_uri,
            "redirect_uri_provided_explicitly": bool(self.query.get("redirect_uri")),
        }
        clients.approve(db, self.client.id)
        code = bearers.issue(db, grant, "code", CODE_SECONDS, request=request, salt=secrets.token_hex(16))
        return self.reply(code=code)

    def decline(self) -> Response:
        return self.reply(error="access_denied", error_description="The person declined.")

    def reply(self, **answer: str) -> Response:
        state = self.query.get("state")
        return redirect(redirects.with_query(self.redirect_uri, **answer, state=state, iss=self.issuer))


@dataclass(frozen=True)
class SignInRequest:
    """A person wants our own pages."""

    path = "/sign-in"
    query: QueryParams
    resource: str
    browsers: Browsers
    read_only = False

    def finish(self, db: Db, owner: str, credential_id: str | None) -> Response:
        links = {"audience": self.resource, "credential_id": credential_id}
        grant = bearers.new_grant(owner, "browser", "Browser", bearers.READ_WRITE, **links)
        wanted = self.query.get("next", "")
        response = redirect(wanted if _OUR_PAGE.fullmatch(wanted) else f"{UI_PATH}/")
        return self.browsers.set_session(response, bearers.issue(db, grant, "cookie", SESSION_SECONDS))

    def decline(self) -> Response:
        return redirect("/")


# Carried from page to page as its query string, and checked afresh at each.
Purpose = AuthorizationRequest | SignInRequest


def database_down() -> Response:
    return notice("Try again shortly", "The server cannot reach its database.", 503)


def page_route(path: str, method: str, handler: Handler) -> Route:
    """A route that answers a person, also when it fails."""

    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except ErrorResponse as refusal:
            return refusal.response
        except attempts.TooManyAttempts as error:
            response = notice("Too many attempts", explain(error, "page"), 429)
            response.headers["Retry-After"] = str(attempts.WINDOW_SECONDS)
            return response
        except JournalError:
            return database_down()
        except UserError as error:
            status = 403 if isinstance(error, WrongBrowser) else 400
            return notice("That did not work", explain(error, "page"), status)

    return Route(path, answer, methods=[method])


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
        resource = address.resource(request)
        if path == SignInRequest.path:
            return SignInRequest(query, resource, self.browsers)
        if any(len(query.getlist(name)) > 1 for name in _ONCE_ONLY):
            raise UserError("The app sent the same parameter twice.")
        client = await self._clients.current(request, query.get("client_id", ""))
        if client is None:
            raise UserError(
                "This server does not know that app. Remove the connection in the app, and add it again."
            )
        uri = redirects.choose(query.get("redirect_uri") or None, client.redirect_uris)
        if uri is None:
            raise UserError("The app asked to return to an address that it has not registered.")

        asked = AuthorizationRequest(query, client, uri, address.origin(request), resource, read_only)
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
        self, request: Request, purpose: Purpose, problem: str = "", status: int = 200
    ) -> Response:
        context = {
            "app": purpose if isinstance(purpose, AuthorizationRequest) else None,
            "action": f"{purpose.path}?{purpose.query}",
            "ways": await self.sign_in_methods(),
            "destination": redirects.destination,
            "is_on_device": redirects.is_on_device,
        }
        return self.browsers.page(request, "consent.html", status, problem=problem, **context)

    async def _ask(self, request: Request) -> Response:
        purpose = await self.purpose(request, request.url.path, request.url.query, read_only=False)
        return await self.show(request, purpose)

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
        journal, passcode = self.service.journal, self.service.passcode

        def finish() -> Response | None:
            attempts.PASSCODES.spend(journal, request)
            if passcode is None or not passcode.accepts(str(form.get("passcode", ""))):
                return None
            with journal.write(tickets.LOCK) as db:
                attempts.PASSCODES.refund(journal, request)
                return purpose.finish(db, MachineOwner.name, None)

        return await in_thread(finish) or await self.show(request, purpose, "That is not the passcode.", 403)
