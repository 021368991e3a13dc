"""An OAuth grant, and the credential that keeps it fresh. Imported on every call, so it stays light."""

import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from honcho_mcp.config import values
from honcho_mcp.config.errors import UserError
from honcho_mcp.upstream.errors import HonchoFailure

_EARLY_SECONDS = 60.0


class SignInRefused(UserError):
    """The authorization server said no, or said something unusable. `code` is OAuth's name for why."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Registration:
    """Who we are to the authorization server."""

    client_id: str
    client_secret: str | None = field(default=None, repr=False)
    auth_method: str = "none"


@dataclass(frozen=True)
class HonchoGrant:
    # Ours, and the same through every refresh.
    id: str
    # The Honcho server that the access token may be sent to.
    url: str
    client: Registration
    token_endpoint: str
    revocation_endpoint: str | None
    access_token: str = field(repr=False)
    # None if the server gave none, or has since refused it.
    refresh_token: str | None = field(repr=False)
    issued_at: float
    expires_at: float | None

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and time.time() >= self.expires_at

    @property
    def due(self) -> bool:
        """Whether to refresh now: a little early, so that no token expires on its way."""
        if self.expires_at is None or self.refresh_token is None:
            return False
        early = min(_EARLY_SECONDS, max(self.expires_at - self.issued_at, 0) / 10)
        return time.time() >= self.expires_at - early

    def to_json(self) -> dict[str, Any]:
        saved = {
            "id": self.id,
            "host": self.url,
            "clientId": self.client.client_id,
            "clientSecret": self.client.client_secret,
            "authMethod": self.client.auth_method,
            "tokenEndpoint": self.token_endpoint,
            "revocationEndpoint": self.revocation_endpoint,
            "accessToken": self.access_token,
            "refreshToken": self.refresh_token,
            "issuedAt": self.issued_at,
            "accessExpiresAt": self.expires_at,
        }
        return {name: value for name, value in saved.items() if value is not None}

    @classmethod
    def from_json(cls, saved: object) -> "HonchoGrant | None":
        """None for anything that `to_json` did not write, such as another tool's grant."""
        if not isinstance(saved, Mapping):
            return None
        try:
            return cls(
                id=values.key(saved["id"]),
                url=saved["host"],
                client=Registration(saved["clientId"], saved.get("clientSecret"), saved["authMethod"]),
                token_endpoint=saved["tokenEndpoint"],
                revocation_endpoint=saved.get("revocationEndpoint"),
                access_token=values.key(saved["accessToken"]),
                refresh_token=saved.get("refreshToken"),
                issued_at=float(saved["issuedAt"]),
                expires_at=float(saved["accessExpiresAt"]) if "accessExpiresAt" in saved else None,
            )
        except (KeyError, TypeError, ValueError):
            return None


class GrantStore(Protocol):
    """Where one grant is kept. Called on a thread of its own, so every method may block."""

    def lock(self) -> AbstractContextManager[object]:
        """Excludes every other process, for about ten seconds at most. `load` and `save` come inside it."""

    def load(self) -> HonchoGrant | None: ...

    def save(self, grant: HonchoGrant) -> None: ...


class GrantCredential:
    """Refresh tokens rotate and a replay revokes the grant, so each is spent once, under the store's lock."""

    def __init__(self, grant: HonchoGrant, store: GrantStore) -> None:
        self.grant = grant
        self._store = store

    @property
    def identity(self) -> str:
        return self.grant.id

    async def bearer(self) -> str:
        if self.grant.due:
            try:
                await self._replace(self.grant)
            except HonchoFailure as failure:
                if self.grant.expired or failure.kind == "not_signed_in":
                    raise
        return self.grant.access_token

    async def renew(self, refused: str) -> bool:
        if self.grant.access_token == refused and self.grant.refresh_token:
            await self._replace(self.grant)
        return self.grant.access_token != refused

    async def _replace(self, stale: HonchoGrant) -> None:
        from honcho_mcp.upstream.oauth.renewal import renewed

        self.grant = await renewed(stale, self._store)
