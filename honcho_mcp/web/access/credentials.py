"""A member of a multi-user server, and their Honcho credentials as the journal keeps them."""

import time
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.auth import owners, tickets
from honcho_mcp.journal.auth.owners import StoredCredential
from honcho_mcp.journal.database import Journal
from honcho_mcp.scope.caller import Owner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import ApiKey, Credential, Link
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

    def __init__(self, runtime: Runtime, vault: Vault, stored: StoredCredential, secret: Secret) -> None:
        self.id = stored.id
        self.refused = stored.refused
        self.grant = HonchoGrant.from_json(secret.get("oauth"))
        self._runtime = runtime
        store = _JournalGrantStore(runtime.journal, vault, stored.id)
        self._inner: Credential = GrantCredential(self.grant, store) if self.grant else ApiKey(secret["key"])
        self.identity = self._inner.identity

    async def bearer(self) -> str | None:
        return await self._watching(self._inner.bearer())

    async def renew(self, refused: str) -> bool:
        renewed = await self._watching(self._inner.renew(refused))
        if not renewed:
            await self.note(refused=True)
        return renewed

    async def note(self, *, refused: bool) -> None:
        if refused != self.refused:
            self.refused = refused
            await self._runtime.write(
                tickets.LOCK, lambda db: owners.change_credential(db, self.id, refused=refused), durable=False
            )

    async def _watching(self, work: Awaitable[T]) -> T:
        try:
            return await work
        except HonchoFailure as failure:
            if failure.kind == "not_signed_in":
                await self.note(refused=True)
            raise


@dataclass
class MemberOwner(Owner):
    """An account on a multi-user server. A request has its grant's credential only; the sender has all."""

    base: Settings
    credentials: list[MemberCredential]

    def settings(self, project: str | None = None) -> Settings:
        return self._with(self.credentials[0])

    def every_settings(self) -> list[Settings]:
        return [self._with(credential) for credential in self.credentials]

    def link(self, settings: Settings) -> Link | None:
        identity = settings.oauth["id"] if settings.oauth else settings.api_key
        credential = next((each for each in self.credentials if each.identity == identity), None)
        return Link(settings.url, credential) if credential and settings.url else None

    def save(self, changes: Mapping[str, object | None]) -> None:
        fixed = {"mode": "honcho", "workspace": self.values["workspace"], "peerName": self.values["peerName"]}
        if any(changes.get(key, value) != value for key, value in fixed.items()):
            raise UserError(
                "Nothing was changed: on this server the mode, workspace and user are fixed at sign-in. "
                "To use others, connect again and choose them there."
            )
        super().save(changes)

    def _with(self, credential: MemberCredential) -> Settings:
        settings = self._over(self.base, is_served=True)
        if credential.grant:
            return replace(settings, oauth={"id": credential.identity})
        return replace(settings, api_key=credential.identity)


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
