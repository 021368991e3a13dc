"""A link is a Honcho server together with the credential that may be sent to it."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import urlsplit

from honcho_mcp.config.settings import CLOUD_URL, Settings


class Credential(Protocol):
    @property
    def identity(self) -> str:
        """The same for as long as this is the same sign-in, however often its token is renewed."""

    async def bearer(self) -> str | None: ...

    async def renew(self, refused: str) -> bool:
        """Called when Honcho refuses a token. True if `bearer` now has another."""


@dataclass(frozen=True)
class ApiKey:
    """Empty for a keyless Honcho."""

    identity: str = field(repr=False)

    async def bearer(self) -> str | None:
        return self.identity or None

    async def renew(self, refused: str) -> bool:
        return False


@dataclass(frozen=True)
class Link:
    url: str
    credential: Credential

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.url} {self.credential.identity}".encode()).hexdigest()[:32]

    @property
    def scoped_workspace(self) -> str | None:
        """The one workspace that a self-hosted Honcho's key names. Honcho checks the signature."""
        try:
            _, claims, _ = self.credential.identity.split(".")
            workspace = json.loads(base64.urlsafe_b64decode(claims + "=="))["w"]
        except (ValueError, KeyError, TypeError):
            return None
        return workspace if isinstance(workspace, str) else None


def is_cloud(url: str) -> bool:
    return f".{urlsplit(url).hostname}".rstrip(".").endswith(".honcho.dev")


def link_for(settings: Settings) -> Link | None:
    """None when nothing may be sent: Honcho Cloud is never called without a credential."""
    url = settings.url or CLOUD_URL
    if settings.api_key:
        return Link(url, ApiKey(settings.api_key))
    if settings.oauth:
        # Loaded here, since a hook pays for every import and most have no grant.
        from honcho_mcp.upstream.oauth.credential import FileGrants, GrantCredential
        from honcho_mcp.upstream.oauth.grants import HonchoGrant

        grant = HonchoGrant.from_json(settings.oauth)
        return Link(url, GrantCredential(grant, FileGrants())) if grant and grant.url == url else None
    return None if is_cloud(url) else Link(url, ApiKey(""))
