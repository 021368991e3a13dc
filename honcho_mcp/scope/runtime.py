"""What the calls of one process share: the journal, the connections to Honcho and background work."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, TypeVar, overload

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.config.paths import data_dir, variable
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.statements import Clock, Db
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import Link

if TYPE_CHECKING:
    import httpx
    from anyio.abc import TaskGroup

    from honcho_mcp.upstream.workspace import Workspace


@dataclass(frozen=True)
class Timings:
    """All in seconds."""

    # A lane whose sender was killed is free again after this.
    lease: float = 6.0
    first_backoff: float = 0.2
    longest_backoff: float = 10.0
    longest_retry_after: float = 900.0
    # How often the sender looks for work that other processes have queued, with and without a backlog.
    busy_poll: float = 0.25
    idle_poll: float = 2.0
    # Lets the answer leave before the sender takes the processor, and lets a burst share a request.
    gather: float = 0.02
    # How often to ask whether a deletion is complete.
    deletion_poll: float = 1.0
    # How often to ask whether the user has been named elsewhere, while turns wait for that.
    user_poll: float = 5.0
    # Before the journal's files are rewritten. Lets the turn end, and further deletions share the work.
    scrub_pause: float = 5.0
    longest_scrub_pause: float = 300.0
    # On the way out, for what is being sent. After a command, no other process may be there to send it.
    parting: float = 1.5
    command_parting: float = 4.0
    # For a healthy Honcho to have done it by the time that we answer.
    forget_wait: float = 1.5
    api_message_wait: float = 4.0
    api_fact_wait: float = 3.0
    # `/health` fails when a read of the journal takes this long, or a write has waited this long.
    healthy_read: float = 2.0
    healthy_wait: float = 10.0
    # Between progress notifications.
    progress: float = 2.0

    def backoff(self, stalls: int, retry_after: float | None = None) -> float:
        """The rest after `stalls` failures in a row, or what Honcho asked for if that is longer."""
        doubled = self.first_backoff * 2.0 ** min(stalls - 1, 10)
        return max(min(retry_after or 0.0, self.longest_retry_after), min(doubled, self.longest_backoff))


T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")


async def attempt(request: Awaitable[T], deadline: float = math.inf) -> T | HonchoFailure:
    """The result, or how Honcho failed. `deadline` is on the event loop's clock."""
    with anyio.CancelScope(deadline=deadline):
        try:
            return await request
        except HonchoFailure as failure:
            return failure
    return HonchoFailure("too_slow")


def first_failure(*results: object) -> HonchoFailure | None:
    return next((result for result in results if isinstance(result, HonchoFailure)), None)


def result_or(result: T | HonchoFailure, default: U) -> T | U:
    return default if isinstance(result, HonchoFailure) else result


@overload
async def gather(a: Awaitable[T], b: Awaitable[U], /) -> tuple[T, U]: ...
@overload
async def gather(a: Awaitable[T], b: Awaitable[U], c: Awaitable[V], /) -> tuple[T, U, V]: ...
@overload
async def gather(*work: Awaitable[T]) -> tuple[T, ...]: ...
async def gather(*work: Awaitable[object]) -> tuple[object, ...]:
    """Runs all at once, each to its end. Returns the results in order, or raises the first one's error."""
    results: list[object] = [None] * len(work)
    errors: dict[int, Exception] = {}

    async def run(index: int) -> None:
        try:
            results[index] = await work[index]
        except Exception as error:
            errors[index] = error

    async with anyio.create_task_group() as tasks:
        for index in range(len(work)):
            tasks.start_soon(run, index)
    if errors:
        raise errors[min(errors)]
    return tuple(results)


_Waiting = tuple[Callable[[], Any], asyncio.Future[Any]]
# Keeps other processes' wait for the lock short.
_MOST_IN_A_COMMIT = 100


class SharedCommits:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._waiting: dict[str, list[_Waiting]] = {}
        self._writers: set[asyncio.Task[None]] = set()

    async def run(self, owner: str, write: Callable[[], T]) -> T:
        """Returns once `write` is on disk. It may run twice, so it must change nothing but the journal."""
        if owner not in self._waiting:
            self._waiting[owner] = []
            writer = asyncio.create_task(self._drain(owner))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting[owner].append((write, result))
        return await result

    async def _drain(self, owner: str) -> None:
        waiting = self._waiting[owner]
        try:
            while batch := waiting[:_MOST_IN_A_COMMIT]:
                del waiting[:_MOST_IN_A_COMMIT]
                outcomes = await asyncio.to_thread(self._commit, owner, [write for write, _ in batch])
                for (_, result), outcome in zip(batch, outcomes, strict=True):
                    # Its caller may have been cancelled.
                    with suppress(asyncio.InvalidStateError):
                        (result.set_exception if isinstance(outcome, Exception) else result.set_result)(
                            outcome
                        )
        finally:
            del self._waiting[owner]

    def _commit(self, owner: str, writes: list[Callable[[], Any]]) -> list[Any]:
        """Each write's result or error."""
        try:
            with self._journal.write(owner):
                return [write() for write in writes]
        except Exception as error:
            if len(writes) == 1 or isinstance(error, JournalError):
                return [error] * len(writes)
            # One caller's mistake has undone the others' writes too.
            return [outcome for write in writes for outcome in self._commit(owner, [write])]


P = ParamSpec("P")


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs journal and file work off the event loop. Once begun, it is not abandoned by a cancellation."""
    return await anyio.to_thread.run_sync(partial(function, *args, **kwargs))


class Runtime:
    """Work that needs no request to Honcho can use a runtime as it is. All else needs `running`."""

    # Used when neither is given, as by the commands. A test's process sets them at its start.
    default_clock: ClassVar[Clock] = time.time
    default_timings: ClassVar[Timings] = Timings()

    # anyio loads its parts on first use, and a recording hook uses none.
    locks: "defaultdict[object, anyio.Lock]"
    _wakeup: "anyio.Event | None" = None

    def __init__(
        self,
        database_url: str | None = None,
        *,
        clock: Clock | None = None,
        timings: Timings | None = None,
    ) -> None:
        # The time of day, which the journal uses too. It may jump, so deadlines use the event loop's.
        self.clock = clock or Runtime.default_clock
        self.timings = timings or Runtime.default_timings
        self.journal = Journal(
            database_url or variable("HONCHO_MCP_DATABASE_URL") or data_dir() / "journal.db", self.clock
        )
        self.locks = defaultdict(lambda: anyio.Lock())
        # When this process last asked Honcho which store a credential yields, on the event loop's clock.
        self.verified: dict[object, float] = {}
        self._pool: httpx.AsyncClient | None = None
        self._tasks: TaskGroup | None = None
        self._behind: set[object] = set()

    @cached_property
    def commits(self) -> "SharedCommits":

        return SharedCommits(self.journal)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Runtime"]:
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
        from honcho_mcp.scope.rate_limit import give_way
        from honcho_mcp.upstream.client import HonchoClient
        from honcho_mcp.upstream.workspace import Workspace

        async def make_room(retry_after: float | None) -> float | None:
            return await in_thread(give_way, self.journal, link, retry_after)

        return Workspace(HonchoClient(self._pool, link, settings.send_seconds, make_room), name)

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
                logger().debug("background work failed", error=type(error).__name__)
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
