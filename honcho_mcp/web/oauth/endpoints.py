"""The endpoints that a host calls itself: metadata, registration, tokens and revocation."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.settings import ClientRegistrationOptions
from pydantic_core import from_json
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from honcho_mcp.journal.database import JournalError
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts
from honcho_mcp.web.address import MCP_PATH
from honcho_mcp.web.oauth.clients import Clients, redirects_fault
from honcho_mcp.web.oauth.provider import Provider
from honcho_mcp.web.service import Service

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_SERVER_METADATA = ("/.well-known/oauth-authorization-server", "/.well-known/openid-configuration")
_SCOPES = ["read", "write"]
_AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
# For clients in a browser, such as the MCP Inspector. An Origin that we do not accept never gets this far.
_CORS = [Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"])]

Handler = Callable[[Request], Awaitable[Response]]


class ErrorResponse(Exception):
    """Ends a request with this answer to the client."""

    def __init__(self, response: Response) -> None:
        self.response = response


def oauth_error(status: int, code: str, description: str, headers: dict[str, str] | None = None) -> Response:
    body = {"error": code, "error_description": description}
    return JSONResponse(body, status, {"Cache-Control": "no-store", **(headers or {})})


def unavailable() -> Response:
    """Never a 401, which would make a host throw away good tokens."""
    text = "The server cannot reach its database. Nothing was changed; try again."
    return oauth_error(503, "temporarily_unavailable", text, {"Retry-After": "5"})


class OAuthEndpoints:
    def __init__(self, service: Service, clients: Clients) -> None:
        self._service = service
        self._clients = clients

    def routes(self) -> list[Route]:
        documents = {RESOURCE_METADATA: self._resource, **dict.fromkeys(_SERVER_METADATA, self._server)}
        actions = {"/register": self._register, "/token": self._token, "/revoke": self._revoke}
        return [
            _route(path, "GET", handler)
            for name, handler in documents.items()
            for path in (name, name + MCP_PATH, MCP_PATH + name)
        ] + [_route(path, "POST", handler) for path, handler in actions.items()]

    async def _resource(self, request: Request) -> Response:
        return JSONResponse(
            {
                "resource": self._service.address.resource(request),
                "resource_name": "honcho-mcp",
                "authorization_servers": [self._service.address.origin(request)],
                "scopes_supported": _SCOPES,
                "bearer_methods_supported": ["header"],
            }
        )

    async def _server(self, request: Request) -> Response:
        issuer = self._service.address.origin(request)
        return JSONResponse(
            {
                "issuer": issuer,
                "authorization_endpoint": f"{issuer}/authorize",
                "token_endpoint": f"{issuer}/token",
                "registration_endpoint": f"{issuer}/register",
                "revocation_endpoint": f"{issuer}/revoke",
                "scopes_supported": _SCOPES,
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": ["authorization_code", "refresh_token"],
                "token_endpoint_auth_methods_supported": _AUTH_METHODS,
                "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
                "code_challenge_methods_supported": ["S256"],
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    async def _register(self, request: Request) -> Response:
        await in_thread(attempts.REGISTRATIONS.spend, self._service.journal, request)
        # The URIs are checked as they were sent, since the SDK's parser smooths faults away.
        try:
            fault = redirects_fault(from_json(await request.body()).get("redirect_uris"))
        except (ValueError, AttributeError):
            return oauth_error(400, "invalid_client_metadata", "the body must be a JSON object")
        if fault:
            return oauth_error(400, "invalid_redirect_uri", fault)
        options = ClientRegistrationOptions(enabled=True, default_scopes=_SCOPES)
        response = await RegistrationHandler(self._provider(request), options).handle(request)
        response.headers["Cache-Control"] = "no-store"
        return response

    async def _token(self, request: Request) -> Response:
        for named in (await request.form()).getlist("resource"):
            if named and not self._service.address.is_resource(request, str(named)):
                ours = self._service.address.resource(request)
                return oauth_error(400, "invalid_target", f"This server issues tokens only for {ours}")
        provider = self._provider(request)
        response: Response = await TokenHandler(provider, client_authenticator=provider).handle(request)
        return response

    async def _revoke(self, request: Request) -> Response:
        provider = self._provider(request)
        return await RevocationHandler(provider, client_authenticator=provider).handle(request)

    def _provider(self, request: Request) -> Any:
        # It lacks the methods of the SDK's protocol that only the handlers we replace would call.
        return Provider(self._service, self._clients, request)


def _route(path: str, method: str, handler: Handler) -> Route:
    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except attempts.TooManyAttempts as error:
            return oauth_error(429, "slow_down", str(error), {"Retry-After": str(attempts.WINDOW_SECONDS)})
        except JournalError:
            return unavailable()

    return Route(path, answer, methods=[method, "OPTIONS"], middleware=_CORS)
