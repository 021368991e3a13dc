"""What the SDK's registration, token and revocation handlers ask of us."""

import hmac
import secrets
import time

from authlib.oauth2.rfc6749.util import extract_basic_authorization
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, TokenError
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.requests import Request

from honcho_mcp.journal.auth import grants, tickets
from honcho_mcp.journal.auth.grants import Access, Token, TokenKind
from honcho_mcp.journal.database import Db
from honcho_mcp.web.access.bearers import PREFIX, digest
from honcho_mcp.web.oauth.clients import Clients, OAuthClient, scope_in
from honcho_mcp.web.service import Service

ACCESS_SECONDS = 3600
REFRESH_SECONDS = 90 * 86_400
# Hosts repeat a refresh whose answer was lost, or refresh from two processes at once.
GRACE_SECONDS = 30.0
_REPLAY_NOTICED_SECONDS = 7 * 86_400


class Provider:
    """Lasts for one request, since a token is good only at the address that it was issued for."""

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
