"""OAuth clients: those that registered, and those whose id is the URL of a metadata document."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from starlette.requests import Request

from honcho_mcp.journal.auth import clients, tickets
from honcho_mcp.journal.auth.clients import StoredClient
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.web.access import attempts
from honcho_mcp.web.access.bearers import READ, READ_WRITE, digest, printable
from honcho_mcp.web.oauth import redirects
from honcho_mcp.web.oauth.documents import DocumentError, Fetcher

MOST_UNAPPROVED = 5000
_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class OAuthClient:
    id: str
    # Empty if it gave none.
    name: str
    redirect_uris: list[str]
    # The most that it may ask for.
    scope: str
    secret_digest: str | None = None

    @classmethod
    def described(cls, client_id: str, metadata: Mapping[str, Any], secret: str | None) -> "OAuthClient":
        name = printable(given) if isinstance(given := metadata.get("client_name"), str) else ""
        uris = [str(uri) for uri in metadata["redirect_uris"]]
        return cls(client_id, name, uris, scope_in(metadata.get("scope")), secret and digest(secret))

    @property
    def publisher(self) -> str | None:
        """The host that vouches for it by serving its document."""
        return self.id.split("/")[2] if self.id.startswith("https://") else None


def scope_in(asked: object) -> str:
    """Scopes that we do not have are ignored, since hosts send their habitual ones. Writing needs reading."""
    words = asked.split() if isinstance(asked, str) else []
    return READ if "read" in words and "write" not in words else READ_WRITE


def redirects_fault(uris: object) -> str | None:
    if not isinstance(uris, list) or not 0 < len(uris) <= _MOST_REDIRECTS:
        return f"redirect_uris must list between 1 and {_MOST_REDIRECTS} URIs"
    fault = next(filter(None, map(redirects.fault, uris)), None)
    return fault and f"a redirect URI {fault}"


class Clients:
    def __init__(self, runtime: Runtime, fetcher: Fetcher) -> None:
        self._runtime = runtime
        self._fetcher = fetcher

    async def known(self, client_id: str) -> OAuthClient | None:
        """Fetches nothing, so that a refresh does not depend on the publisher's site being up."""
        stored = await self._load(client_id)
        return OAuthClient(**stored.details) if stored else None

    async def current(self, request: Request, client_id: str) -> OAuthClient | None:
        stored = await self._load(client_id)
        if stored and (stored.fresh_until is None or stored.fresh_until > time.time()):
            return OAuthClient(**stored.details)
        if not client_id.startswith("https://"):
            return None
        await in_thread(attempts.DOCUMENT_FETCHES.spend, self._runtime.journal, request)
        document, seconds = await self._fetcher.fetch(client_id)
        if fault := redirects_fault(document.get("redirect_uris")):
            raise DocumentError(f"cannot be used: {fault}")
        others = document.get("token_endpoint_auth_methods_supported")
        method = document.get("token_endpoint_auth_method") or "none"
        methods = [method, *(others if isinstance(others, list) else [])]
        if "none" not in methods or "client_secret" in document:
            raise DocumentError("must allow the token_endpoint_auth_method `none`, and hold no secret")
        client = OAuthClient.described(client_id, document, secret=None)
        await self.save(client, fresh_until=time.time() + seconds)
        return client

    async def save(self, client: OAuthClient, fresh_until: float | None = None) -> None:
        stored = StoredClient(asdict(client), fresh_until)
        await self._runtime.write(
            tickets.LOCK, lambda db: clients.save(db, client.id, stored, most_unapproved=MOST_UNAPPROVED)
        )

    async def _load(self, client_id: str) -> StoredClient | None:
        if not client_id.isprintable():
            return None
        return await self._runtime.read(lambda db: clients.get(db, client_id))
