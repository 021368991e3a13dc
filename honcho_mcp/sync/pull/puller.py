"""What each part of a pull is given: whose it is, and how to ask and write without being in the way."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.journal.mirror.pulls import PullState
from honcho_mcp.model import Entry
from honcho_mcp.scope import rate_limit
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.sync.pull import rows
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

T = TypeVar("T")
_ENTRIES_AT_ONCE, _CHARACTERS_AT_ONCE = 50, 30_000
# SQLite keeps no queue. A writer that waits looks again every few milliseconds, and must find a gap.
_GAP_SECONDS = 0.005
_TRIES = 6


class LeaseLost(UserError):
    def __init__(self) -> None:
        super().__init__("Another process has taken over the pull.")


@dataclass
class Puller:
    route: Route
    identity: Identity
    # Names its lease. None for what a call fetches itself, which is safe beside any puller and never waits.
    holder: str | None = None
    requests: int = 0
    _working: anyio.Lock = field(default_factory=anyio.Lock)

    @property
    def runtime(self) -> Runtime:
        return self.route.runtime

    @property
    def settings(self) -> Settings:
        return self.route.settings

    @property
    def honcho(self) -> "Workspace":
        return self.route.honcho

    @property
    def account_id(self) -> int:
        return self.route.account.id

    @property
    def user(self) -> str:
        return self.identity.user_peer

    async def state(self) -> PullState:
        return await self.read(pulls.state)

    async def set_state(self, **values: object) -> None:
        await self.write(lambda db: pulls.set_state(db, self.account_id, **values))

    async def read(self, query: Callable[[Db, int], T]) -> T:
        """`query` is given the account's id."""
        return await self.runtime.read(lambda db: query(db, self.account_id))

    async def ask(self, request: Callable[[], Awaitable[T]]) -> T:
        """One request. Under a lease it keeps to Honcho's rate limit, and outlasts a passing fault."""
        stalls = 0
        if self.holder:
            await self.runtime.give_way()
        while True:
            journal, link = self.runtime.journal, self.honcho.link
            while self.holder and (seconds := await in_thread(rate_limit.take_step, journal, link)):
                await anyio.sleep(seconds)
            self.requests += 1
            try:
                return await request()
            except HonchoFailure as failure:
                stalls += 1
                is_passing = failure.kind in ("busy", "broken") or failure.may_have_landed
                if not (self.holder and is_passing) or stalls == _TRIES:
                    raise
                await anyio.sleep(self.runtime.timings.backoff(stalls, failure.retry_after))

    async def write(self, change: Callable[[Db], T]) -> T:
        """All that a pull writes can be had again, so none of it waits for the disk."""

        def while_held(db: Db) -> T:
            lease = self.runtime.timings.lease
            if self.holder and not pulls.renew_lease(db, self.account_id, self.holder, lease):
                raise LeaseLost
            return change(db)

        return await self.route.write(while_held)

    async def keep(self, found: Sequence[rows.Pulled]) -> list[Entry]:
        """`rows.store`, in short transactions."""
        kept = []
        for batch in _batches(found):
            async with self.between_calls():
                kept += await self.write(partial(rows.store, to=self, pulled=batch))
        return kept

    @asynccontextmanager
    async def between_calls(self) -> AsyncIterator[None]:
        """For work on this machine. Sessions are read side by side, but a call waits for one step at most."""
        if not self.holder:
            yield
            return
        began = anyio.current_time()
        await anyio.sleep(_GAP_SECONDS)
        async with self._working:
            await self.runtime.give_way(anyio.current_time() - began)
            yield


def _batches(found: Sequence[rows.Pulled]) -> Iterator[list[rows.Pulled]]:
    batch: list[rows.Pulled] = []
    characters = 0
    for each in found:
        batch.append(each)
        characters += len(each.entry.content)
        if len(batch) == _ENTRIES_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
