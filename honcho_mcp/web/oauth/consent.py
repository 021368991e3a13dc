"""The page on which a person approves a host, or signs in to our own pages. It is never skipped."""

from abc import ABC, abstractmethod

from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import JournalError
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import MachineOwner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts
from honcho_mcp.web.access.browsers import Browsers, WrongBrowser
from honcho_mcp.web.oauth import sign_in_requests
from honcho_mcp.web.oauth.clients import Clients
from honcho_mcp.web.oauth.endpoints import ErrorResponse, Handler
from honcho_mcp.web.oauth.sign_in_requests import AuthorizationRequest, Purpose, SignInRequest
from honcho_mcp.web.pages import notice
from honcho_mcp.web.service import Service

AUTHORIZE_PATH, SIGN_IN_PATH = "/authorize", "/sign-in"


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
            return notice(
                "That did not work",
                explain(error, "page"),
                status=403 if isinstance(error, WrongBrowser) else 400,
            )

    return Route(path, answer, methods=[method])


class Consent(ABC):
    def __init__(self, service: Service, clients: Clients) -> None:
        self.service = service
        self.browsers = Browsers(service.address)
        self._clients = clients

    def routes(self) -> list[Route]:
        return [
            page_route(path, method, handler)
            for path in (AUTHORIZE_PATH, SIGN_IN_PATH)
            for method, handler in (("GET", self._ask), ("POST", self._answer))
        ]

    @abstractmethod
    async def sign_in_methods(self) -> set[str]:
        """What the page offers: `passcode`, `key`, `honcho`."""

    @abstractmethod
    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        """The person said yes, and has yet to show who they are."""

    async def purpose(self, request: Request, path: str, query: str) -> Purpose:
        address = self.service.address
        if path == SIGN_IN_PATH:
            return SignInRequest(QueryParams(query), address.resource(request), self.browsers)
        return await sign_in_requests.connection(request, QueryParams(query), address, self._clients)

    async def show(
        self,
        request: Request,
        purpose: Purpose,
        problem: str = "",
        status: int = 200,
        *,
        read_only: bool = False,
    ) -> Response:
        return self.browsers.page(
            request,
            "consent.html",
            status,
            app=purpose if isinstance(purpose, AuthorizationRequest) else None,
            action=f"{path_of(purpose)}?{purpose.query}",
            ways=await self.sign_in_methods(),
            problem=problem,
            read_only=read_only,
        )

    async def _ask(self, request: Request) -> Response:
        return await self.show(request, await self.purpose(request, request.url.path, request.url.query))

    async def _answer(self, request: Request) -> Response:
        form = await self.browsers.form(request)
        purpose = await self.purpose(request, request.url.path, request.url.query)
        if form.get("decision") == "deny":
            return purpose.decline()
        return await self.approved(request, purpose, form)


def is_narrowed(form: FormData) -> bool:
    """Whether the person ticked "Only let it read"."""
    return bool(form.get("read_only"))


def path_of(purpose: Purpose) -> str:
    return AUTHORIZE_PATH if isinstance(purpose, AuthorizationRequest) else SIGN_IN_PATH


class OwnerConsent(Consent):
    async def sign_in_methods(self) -> set[str]:
        return {"passcode"}

    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        journal, passcode, read_only = self.service.journal, self.service.passcode, is_narrowed(form)

        def finish() -> Response | None:
            attempts.PASSCODES.spend(journal, request)
            if passcode is None or not passcode.accepts(str(form.get("passcode", ""))):
                return None
            with journal.write(tickets.LOCK) as db:
                attempts.PASSCODES.refund(journal, request)
                return purpose.finish(db, MachineOwner.name, None, read_only=read_only)

        problem = "That is not the passcode."
        return await in_thread(finish) or await self.show(request, purpose, problem, 403, read_only=read_only)
