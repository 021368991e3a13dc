"""What the calls of one process share: the journal, the connections to Honcho and background work."""

import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, ParamSpec, Protocol, TypeVar

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log, log_crash
from honcho_mcp.config.paths import data_dir, variable
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.statements import Clock, Db
from honcho_mcp.memory.owners import Machine, Owner, settings_in
from honcho_mcp.memory.timings import Timings
from honcho_mcp.upstream.links import Link

if TYPE_CHECKING:
    import httpx
    from anyio.abc import TaskGroup

    from honcho_mcp.memory.commits import SharedCommits
    from honcho_mcp.upstream.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs journal and file work off the event loop. Once begun, it is not abandoned by a cancellation."""
    return await anyio.to_thread.run_sync(partial(function, *args, **kwargs))


def _this_machine(name: str) -> Owner | None:
    return Machine() if name == Machine.name else None


class Hub:
    """Work that needs no request to Honcho can use a hub as it is. All else needs `running`."""

    # For hubs that are given neither, as those of the commands are. A test's process sets them at its start.
    default_clock: ClassVar[Clock] = time.time
    default_timings: ClassVar[Timings] = Timings()

    # anyio loads its parts on first use, and a recording hook uses none.
    locks: "defaultdict[object, anyio.Lock]"
    _wakeup: "anyio.Event | None" = None

    def __init__(
        self,
        database_url: str | None = None,
        find_owner: Callable[[str], Owner | None] = _this_machine,
        *,
        clock: Clock | None = None,
        timings: Timings | None = None,
    ) -> None:
        # The time of day, which the journal uses too. It may jump, so deadlines use the event loop's.
        self.clock = clock or Hub.default_clock
        self.timings = timings or Hub.default_timings
        self.journal = Journal(
            database_url or variable("HONCHO_MCP_DATABASE_URL") or data_dir() / "journal.db", self.clock
        )
        self.find_owner = find_owner
        self.locks = defaultdict(lambda: anyio.Lock())
        # When this process last asked Honcho which store a credential yields, on the event loop's clock.
        self.verified: dict[object, float] = {}
        self._pool: httpx.AsyncClient | None = None
        self._tasks: TaskGroup | None = None
        self._behind: set[object] = set()

    @cached_property
    def commits(self) -> "SharedCommits":
        from honcho_mcp.memory.commits import SharedCommits

        return SharedCommits(self.journal)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Hub"]:
        failure: Exception | None = None
        try:
            async with anyio.create_task_group() as self._tasks:
                try:
                    yield self
                except Exception as error:
                    # Raised below, so that callers see the error itself rather than a group of one.
                    failure = error
                self._tasks.cancel_scope.cancel()
        finally:
            self._tasks = None
            with anyio.CancelScope(shield=True):
                if self._pool:
                    await self._pool.aclose()
                    self._pool = None
            self.journal.close()
        if failure:
            raise failure

    async def workspace(self, link: Link, name: str, settings: Settings) -> "Workspace":
        if self._pool is None:
            async with self.locks["pool"]:
                self._pool = self._pool or await in_thread(_new_pool)
        from honcho_mcp.memory.rate_limit import give_way
        from honcho_mcp.upstream.client import Client
        from honcho_mcp.upstream.workspace import Workspace

        async def make_room(retry_after: float | None) -> float | None:
            return await in_thread(give_way, self.journal, link, retry_after)

        return Workspace(Client(self._pool, link, settings.send_seconds, make_room), name)

    async def read(self, query: Callable[[Db], T]) -> T:
        """Runs `query` on the journal, off the event loop."""

        def run() -> T:
            with self.journal.read() as db:
                return query(db)

        return await in_thread(run)

    def behind(self, key: object, work: Callable[[], Awaitable[object]]) -> None:
        """Starts work that no call waits for, unless work with this key is under way."""

        async def run() -> None:
            try:
                await work()
            except UserError as error:
                log(logging.DEBUG, "background work failed", error=type(error).__name__)
            except Exception as error:
                log_crash("background work crashed", error)
            finally:
                self._behind.discard(key)

        if self._tasks is not None and key not in self._behind:
            self._behind.add(key)
            self._tasks.start_soon(run)

    def wake(self) -> None:
        """Tells the sender that there may be work."""
        if self._wakeup is not None:
            self._wakeup.set()

    def next_wakeup(self) -> "anyio.Event":
        self._wakeup = anyio.Event()
        return self._wakeup


def _new_pool() -> "httpx.AsyncClient":
    from honcho_mcp.upstream.client import connection_pool

    return connection_pool()


class Pages(Protocol):
    """Our pages, where the person does what a model may not. Each returns what to tell the model."""

    async def sign_in(self, caller: "Caller") -> str: ...

    async def approvals(self, caller: "Caller") -> str: ...


@dataclass(frozen=True)
class Caller:
    hub: Hub
    owner: Owner
    # The host's or OAuth client's name: the agent's name when nothing else gives one.
    client: str | None = None
    # The folders that the host has open. A call may concern any of them, so all their policies apply.
    roots: tuple[str, ...] = ()
    # The owner in person, at a terminal or on our page, rather than a model.
    in_person: bool = False
    pages: Pages | None = None

    @property
    def journal(self) -> Journal:
        return self.hub.journal

    def folders(self, *named: str | None) -> tuple[str, ...]:
        """Those that a call names, then the roots. A root with its own settings says where memory goes."""
        roots = self.roots
        if len(roots) > 1:
            roots = tuple(sorted(roots, key=lambda root: self.owner.settings(root) == self.owner.settings()))
        return tuple(dict.fromkeys(filter(None, (*named, *roots))))

    def settings(self, *named: str | None) -> Settings:
        return settings_in(self.owner, self.folders(*named))
