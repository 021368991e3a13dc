"""The endpoints that a host calls itself: metadata, registration, tokens and revocation."""

import hmac
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any

from authlib.oauth2.rfc6749.util import extract_basic_authorization
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, TokenError
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic_core import from_json
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from honcho_mcp.journal.auth import grants, tickets
from honcho_mcp.journal.auth.grants import Access, Token, TokenKind
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import attempts
from honcho_mcp.web.access.bearers import PREFIX, digest
from honcho_mcp.web.address import MCP_PATH
from honcho_mcp.web.oauth.clients import Clients, OAuthClient, redirects_fault, scope_in
from honcho_mcp.web.service import Service

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_SERVER_METADATA = ("/.well-known/oauth-authorization-server", "/.well-known/openid-configuration")
_SCOPES = ["read", "write"]
_AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
# For clients in a browser, such as the MCP Inspector. An Origin that we do not accept never gets this far.
_CORS = [Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"])]

Handler = Callable[[Request], Awaitable[Response]]
ACCESS_SECONDS = 3600
REFRESH_SECONDS = 90 * 86_400
# Hosts repeat a refresh whose answer was lost, or refresh from two processes at once.
GRACE_SECONDS = 30.0
_REPLAY_NOTICED_SECONDS = 7 * 86_400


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
        document = {
            "resource": self._service.address.resource(request),
            "resource_name": "honcho-mcp",
            "authorization_servers": [self._service.address.origin(request)],
            "scopes_supported": _SCOPES,
            "bearer_methods_supported": ["header"],
        }
        return JSONResponse(document)

    async def _server(self, request: Request) -> Response:
        issuer = self._service.address.origin(request)
        document = {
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
        return JSONResponse(document)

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
        return _Provider(self._service, self._clients, request)


def _route(path: str, method: str, handler: Handler) -> Route:
    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except attempts.TooManyAttempts as error:
            return oauth_error(429, "slow_down", str(error), {"Retry-After": str(attempts.WINDOW_SECONDS)})
        except JournalError:
            return unavailable()

    return Route(path, answer, methods=[method, "OPTIONS"], middleware=_CORS)


class _Provider:
    """What the SDK's registration, token and revocation handlers ask of us.

    Lasts for one request, since a token is good only at the address that it was issued for.
    """

    def __init__(self, service: Service, clients: Clients, request: Request) -> None:
        self._service = service
        self._clients = clients
        self._request = request
        self._found: dict[str, Access] = {}

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        """The SDK's own authenticator needs client secrets stored in the clear."""
        form = await request.form()
        try:
            basic_id, basic_secret = extract_basic_authorization(request.headers)
        except ValueError:
            raise AuthenticationError("Invalid Authorization header") from None
        client = await self._clients.known(str(basic_id or form.get("client_id", "")))
        if client is None:
            raise AuthenticationError("Unknown client_id")
        secret = str(basic_secret or form.get("client_secret", ""))
        if client.secret_digest and not secrets.compare_digest(client.secret_digest, digest(secret)):
            raise AuthenticationError("Invalid client_secret")
        return OAuthClientInformationFull(client_id=client.id)

    async def register_client(self, info: OAuthClientInformationFull) -> None:
        await self._clients.save(OAuthClient.described(info.client_id, info.model_dump(), info.client_secret))

    async def load_authorization_code(self, client: object, code: str) -> AuthorizationCode | None:
        if access := await self._load(code, "code"):
            return AuthorizationCode(
                code=code,
                scopes=access.token.scope.split(),
                expires_at=access.token.expires_at or 0,
                client_id=access.grant.client_id or "",
                **(access.token.details or {})["request"],
            )
        return None

    async def load_refresh_token(self, client: object, token: str) -> RefreshToken | None:
        if access := await self._load(token, "refresh"):
            # What a host asked for at first, it may ask for again. It gets no more than it was granted.
            asked = str((await self._request.form()).get("scope", "")).split()
            scopes = access.token.scope.split() + asked
            return RefreshToken(token=token, client_id=access.grant.client_id or "", scopes=scopes)
        return None

    async def load_access_token(self, token: str) -> AccessToken | None:
        if access := await self._load(token, "access"):
            return AccessToken(token=token, client_id=access.grant.client_id or "", scopes=[])
        return None

    async def exchange_authorization_code(self, client: object, code: AuthorizationCode) -> OAuthToken:
        return await self._exchange(code.code, " ".join(code.scopes), grace=0)

    async def exchange_refresh_token(
        self, client: object, token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        access = self._found[token.token]
        # Given a fresh token, a host would try again rather than ask the person to connect.
        if await self._service.is_signed_out(self._service.owner_of(access), ask=True):
            raise TokenError("invalid_grant", "The sign-in to Honcho has ended. Connect again.")
        scope = scope_in(" ".join(scopes)) if "write" in access.token.scope else access.token.scope
        return await self._exchange(token.token, scope, grace=GRACE_SECONDS)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        grant = self._found[token.token].grant
        await self._service.runtime.write(tickets.LOCK, lambda db: grants.revoke(db, grant.id))

    async def _load(self, secret: str, kind: TokenKind) -> Access | None:
        if access := await self._service.access(self._request, secret, kind):
            self._found[secret] = access
        return access

    async def _exchange(self, secret: str, scope: str, *, grace: float) -> OAuthToken:
        spent = self._found[secret].token
        # A repeat gets the same successors, so that two holders of one token cannot go separate ways.
        access, refresh = (_successor(spent, secret, label) for label in (f"access {scope}", "refresh"))

        def rotate(db: Db) -> bool:
            now, salt = time.time(), {"salt": secrets.token_hex(16)}
            if not grants.spend(db, spent.digest, keep_seconds=_REPLAY_NOTICED_SECONDS):
                first_use = grants.spent_at(db, spent.digest)
                if first_use is None or abs(now - first_use) >= grace:
                    grants.revoke(db, spent.grant_id)
                    return False
            grants.add_tokens(
                db,
                Token(digest(access), spent.grant_id, "access", scope, now + ACCESS_SECONDS),
                Token(digest(refresh), spent.grant_id, "refresh", spent.scope, now + REFRESH_SECONDS, salt),
            )
            return True

        if not await self._service.runtime.write(tickets.LOCK, rotate):
            raise TokenError("invalid_grant", "That was used before, so its grant is revoked. Connect again.")
        return OAuthToken(access_token=access, expires_in=ACCESS_SECONDS, scope=scope, refresh_token=refresh)


def _successor(spent: Token, secret: str, label: str) -> str:
    """Takes both the token, which we do not store, and the salt, which its holder never sees."""
    salt = (spent.details or {})["salt"]
    return PREFIX + hmac.new(salt.encode(), f"{label} {secret}".encode(), "sha256").hexdigest()
