"""An OAuth grant, and how it is saved. Hooks import this, so it does without pydantic."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from honcho_mcp.config import values
from honcho_mcp.config.errors import UserError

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
