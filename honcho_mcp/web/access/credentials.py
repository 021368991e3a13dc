"""A member's Honcho credential, as the journal keeps it."""

import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from honcho_mcp.journal.auth import owners, tickets
from honcho_mcp.journal.auth.owners import StoredCredential
from honcho_mcp.journal.database import Journal
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import ApiKey, Credential
from honcho_mcp.upstream.oauth.credential import GrantCredential
from honcho_mcp.upstream.oauth.grants import HonchoGrant
from honcho_mcp.web.access.vault import Vault

T = TypeVar("T")
# What is sealed: `url`, and either `key` or `oauth`.
Secret = dict[str, Any]

# Longer than a refresh can take.
_LEASE_SECONDS = 20.0


class MemberCredential:
    """Notes in the journal when Honcho turns it away, so that every replica knows."""

    def __init__(self, journal: Journal, vault: Vault, stored: StoredCredential, secret: Secret) -> None:
        self.id = stored.id
        self.refused = stored.refused
        self.grant = HonchoGrant.from_json(secret.get("oauth"))
        self._journal = journal
        self._inner: Credential = (
            GrantCredential(self.grant, _JournalGrantStore(journal, vault, stored.id))
            if self.grant
            else ApiKey(secret["key"])
        )

    @property
    def identity(self) -> str:
        return self._inner.identity

    async def bearer(self) -> str | None:
        return await self._watching(self._inner.bearer())

    async def renew(self, refused: str) -> bool:
        renewed = await self._watching(self._inner.renew(refused))
        if not renewed:
            await self.note(refused=True)
        return renewed

    async def note(self, *, refused: bool) -> None:
        def write() -> None:
            with self._journal.write(tickets.LOCK, durable=False) as db:
                owners.change_credential(db, self.id, refused=refused)

        if refused != self.refused:
            self.refused = refused
            await in_thread(write)

    async def _watching(self, work: Awaitable[T]) -> T:
        try:
            return await work
        except HonchoFailure as failure:
            if failure.kind == "not_signed_in":
                await self.note(refused=True)
            raise


class _JournalGrantStore:
    def __init__(self, journal: Journal, vault: Vault, credential_id: str) -> None:
        self._journal = journal
        self._vault = vault
        self._id = credential_id
        self._lease = f"refresh {credential_id}"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """A lease, since a transaction held during the refresh would stop every other writer."""
        while not self._take_lease():
            time.sleep(0.05)
        try:
            yield
        finally:
            with self._journal.write(tickets.LOCK, durable=False) as db:
                tickets.take(db, self._lease)

    def _take_lease(self) -> bool:
        with self._journal.write(tickets.LOCK, durable=False) as db:
            if tickets.get(db, self._lease):
                return False
            tickets.put(db, self._lease, True, _LEASE_SECONDS)
            return True

    def load(self) -> HonchoGrant | None:
        with self._journal.read() as db:
            stored = owners.credential(db, self._id)
        secret = stored and self._vault.open(stored.sealed)
        return HonchoGrant.from_json(secret["oauth"]) if secret else None

    def save(self, grant: HonchoGrant) -> None:
        sealed = self._vault.seal({"url": grant.url, "oauth": grant.to_json()})
        with self._journal.write(tickets.LOCK) as db:
            owners.change_credential(db, self._id, sealed=sealed)
