"""Keeps a grant fresh. A stale token is replaced once, however many calls and processes meet it together."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Protocol
from weakref import WeakValueDictionary

import anyio

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth.grants import HonchoGrant, SignInRefused

# By grant and stale token, so that the calls of one process share one renewal.
_renewals: WeakValueDictionary[tuple[str, str], Future[HonchoGrant]] = WeakValueDictionary()


class GrantStore(Protocol):
    """Where one grant is kept. Called on a thread of its own, so every method may block."""

    def lock(self) -> AbstractContextManager[object]:
        """Excludes every other process, for about ten seconds at most. `load` and `save` come inside it."""

    def load(self) -> HonchoGrant | None: ...

    def save(self, grant: HonchoGrant) -> None: ...


class FileGrants:
    """Our block of the shared config file."""

    def __init__(self) -> None:
        self._block: dict[str, Any] = {}

    @contextmanager
    def lock(self) -> Iterator[None]:
        from honcho_mcp.config.saving import editing_block

        try:
            with editing_block() as self._block:
                yield
        except ConfigError as error:
            # Nothing has been sent, so to the sender this is an outage like any other.
            raise HonchoFailure("busy", detail=str(error)) from None

    def load(self) -> HonchoGrant | None:
        return HonchoGrant.from_json(self._block.get("oauth"))

    def save(self, grant: HonchoGrant) -> None:
        self._block["oauth"] = grant.to_json()


@dataclass
class UnsavedGrant:
    """A grant that is still being verified. No other process knows it."""

    grant: HonchoGrant

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()

    def load(self) -> HonchoGrant:
        return self.grant

    def save(self, grant: HonchoGrant) -> None:
        self.grant = grant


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
        key = stale.id, stale.access_token
        renewal = _renewals.get(key)
        if renewal is None or renewal.done():
            # Its thread outlives a cancelled call and delays exit: a new token must not go unsaved.
            executor = ThreadPoolExecutor(1, "refresh")
            renewal = _renewals[key] = executor.submit(_renew, stale, self._store)
            executor.shutdown(wait=False)
        # A limiter of its own, so that waiting takes no thread from the journal's work.
        self.grant = await anyio.to_thread.run_sync(
            renewal.result, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )


def _renew(stale: HonchoGrant, store: GrantStore) -> HonchoGrant:
    from honcho_mcp.upstream.oauth import flows

    with store.lock():
        saved = store.load()
        # A later sign-in may be to another store, so its token is no substitute.
        if saved is None or saved.id != stale.id or saved.refresh_token is None:
            raise HonchoFailure("not_signed_in")
        if saved.access_token != stale.access_token and not saved.due:
            return saved
        try:
            fresh = anyio.run(flows.refresh, saved)
        except SignInRefused:
            store.save(replace(saved, refresh_token=None))
        else:
            store.save(fresh)
            return fresh
    raise HonchoFailure("not_signed_in")
