"""What the calls of one process share: the journal, the connections to Honcho and background work."""

import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, ParamSpec, TypeVar, overload

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.config.paths import data_dir, variable
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.database import Clock, Db, Journal, JournalError
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import Link

if TYPE_CHECKING:
    import httpx
    from anyio.abc import TaskGroup

    from honcho_mcp.upstream.workspace import Workspace

# Keeps other processes' wait for the journal's lock short.
_BATCH_SIZE = 100
# More would only contend for the GIL, outgrow the pool of connections, and take the threads of other work.
_READS_AT_ONCE = 4
_MOST_SAVED_REQUESTS = 8
# Background work goes on once calls have paused for the first, or else after the second.
_QUIET_SECONDS, _LONGEST_DELAY_SECONDS = 0.1, 0.6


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
    # Lets a burst of turns share a request.
    batch_window: float = 0.02
    # How often to ask whether a deletion is complete.
    deletion_poll: float = 1.0
    # How long a server keeps asking whether Honcho has purged a session. Then it asks only behind calls.
    purge_patience: float = 60.0
    # Before a session is rebuilt, so that further forgettings share the work.
    rebuild_pause: float = 10.0
    # The least that a rebuild's holder is silent before another machine takes over.
    rebuild_patience: float = 30.0
    # How often to ask whether the user has been named elsewhere, while turns wait for that.
    user_poll: float = 5.0
    # Before the journal's files are rewritten. Lets the turn end, and further deletions share the work.
    scrub_pause: float = 5.0
    longest_scrub_pause: float = 300.0
    # On the way out, for what is being sent. After a command, no other process may be there to send it.
    exit_wait: float = 1.5
    command_exit_wait: float = 4.0
    # For a healthy Honcho to have done it by the time that we answer.
    forget_wait: float = 1.5
    api_message_wait: float = 4.0
    api_fact_wait: float = 3.0
    # `/health` fails when a read of the journal takes this long, or a write has waited this long.
    healthy_read: float = 2.0
    healthy_wait: float = 10.0
    # How often a server looks for what other processes have stored, to embed it.
    embedding_poll: float = 1.0
    # After the embedding model's download has failed. It doubles each time.
    download_retry: float = 15.0
    # Before a server goes back to its own model, when the process that chose another has ended.
    model_takeover: float = 60.0
    # Between two rounds of the pull behind ordinary turns, and how long a first turn waits for news.
    pull_pause: float = 2.0
    news_wait: float = 1.5
    # For this long, news may serve further first turns too.
    news_reuse: float = 60.0
    # Between progress notifications.
    progress: float = 2.0

    def backoff(self, stalls: int, retry_after: float | None = None) -> float:
        """The rest after `stalls` failures in a row, or what Honcho asked for if that is longer."""
        doubled = self.first_backoff * 2.0 ** min(stalls - 1, 10)
        return max(min(retry_after or 0.0, self.longest_retry_after), min(doubled, self.longest_backoff))


P = ParamSpec("P")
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


@asynccontextmanager
async def background_tasks() -> AsyncIterator["TaskGroup"]:
    """Its tasks are cancelled when the body ends. The body's error is raised itself, not a group of one."""
    failure: Exception | None = None
    async with anyio.create_task_group() as tasks:
        try:
            yield tasks
        except Exception as error:
            failure = error
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs journal and file work off the event loop. Once begun, it is not abandoned by a cancellation."""
    return await anyio.to_thread.run_sync(partial(function, *args, **kwargs))


async def in_own_thread(function: Callable[[], T], *, abandon_on_cancel: bool = False) -> T:
    """For work that must not queue for a shared thread: those may all be waiting for their turn to write."""
    limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(function, abandon_on_cancel=abandon_on_cancel, limiter=limiter)


class Batcher(Generic[T, U]):
    """Items that arrive together share one call of `process`, which gives each one's result or error."""

    def __init__(self, runtime: "Runtime", process: Callable[[list[T]], Sequence[U | Exception]]) -> None:
        self._runtime = runtime
        self._process = process
        self._waiting: list[tuple[T, anyio.Future[U | Exception]]] = []

    async def submit(self, item: T) -> U:
        """The call starts after the item arrived, and is made even if this is cancelled."""
        assert self._runtime.tasks
        future: anyio.Future[U | Exception] = anyio.Future()
        self._waiting.append((item, future))
        self._runtime.in_background(self, self._drain)
        if isinstance(outcome := await future, Exception):
            raise outcome
        return outcome

    async def _drain(self) -> None:
        with anyio.CancelScope(shield=True):
            while batch := self._waiting[:_BATCH_SIZE]:
                del self._waiting[:_BATCH_SIZE]
                try:
                    outcomes = await in_own_thread(partial(self._process, [item for item, _ in batch]))
                except Exception as error:
                    outcomes = [error] * len(batch)
                for (_, future), outcome in zip(batch, outcomes, strict=True):
                    future.return_value = outcome


class Signal:
    """Wakes one background task."""

    _event: "anyio.Event | None" = None

    def send(self) -> None:
        if self._event is not None:
            self._event.set()

    def next(self) -> "anyio.Event":
        """Is set by any later `send`."""
        self._event = anyio.Event()
        return self._event


@dataclass
class PullBudget:
    """What a process may still ask of Honcho for one account's pull. Times are on the event loop's clock."""

    requests: float = _MOST_SAVED_REQUESTS
    # When a first turn last asked for news, and when the next round may start.
    asked_at: float = -math.inf
    rest_until: float = -math.inf

    def add(self, requests: float) -> None:
        self.requests = min(max(self.requests + requests, -_MOST_SAVED_REQUESTS), _MOST_SAVED_REQUESTS)


class Runtime:
    """Work that needs no request to Honcho can use a runtime as it is. All else needs `running`."""

    # A test's process sets these at its start.
    default_clock: ClassVar[Clock] = time.time
    default_timings: ClassVar[Timings] = Timings()

    # anyio loads its parts on first use, and a recording hook uses none.
    locks: "defaultdict[object, anyio.Lock]"

    def __init__(self, database_url: str | None = None, *, clock: Clock | None = None) -> None:
        # The time of day, which the journal uses too. It may jump, so deadlines use the event loop's.
        self.clock = clock or Runtime.default_clock
        self.timings = Runtime.default_timings
        location = database_url or variable("HONCHO_MCP_DATABASE_URL") or data_dir() / "journal.db"
        self.journal = Journal(location, self.clock)
        self.locks = defaultdict(lambda: anyio.Lock())
        # When this process last asked Honcho which store a credential yields, on the event loop's clock.
        self.verified: dict[object, float] = {}
        # Only a process that stays pulls behind its calls. `called_at` is on the monotonic clock.
        self.is_server = False
        self.called_at = -math.inf
        self.pull_budgets: defaultdict[int, PullBudget] = defaultdict(PullBudget)
        self._pool: httpx.AsyncClient | None = None
        self.tasks: TaskGroup | None = None
        # For the sender, and for the embedding task, which also has work in local mode.
        self.wakeup, self.stored = Signal(), Signal()
        self._background: set[object] = set()
        self._commits: dict[str, Batcher[Callable[[], Any], Any]] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Runtime"]:
        try:
            async with background_tasks() as self.tasks:
                yield self
        finally:
            self.tasks = None
            with anyio.CancelScope(shield=True):
                if self._pool:
                    await self._pool.aclose()
                    self._pool = None
            self.journal.close()

    async def workspace(self, link: Link, name: str, settings: Settings) -> "Workspace":
        if self._pool is None:
            async with self.locks["pool"]:
                self._pool = self._pool or await in_thread(_new_pool)
        from honcho_mcp.scope.rate_limit import give_way
        from honcho_mcp.upstream.workspace import Workspace

        async def make_room(retry_after: float | None) -> float | None:
            return await in_thread(give_way, self.journal, link, retry_after)

        return Workspace(name, self._pool, link, settings.send_seconds, make_room)

    async def read(self, query: Callable[[Db], T]) -> T:
        """Runs `query` on the journal, off the event loop."""

        def run() -> T:
            with self.journal.read() as db:
                return query(db)

        return await anyio.to_thread.run_sync(run, limiter=self._readers)

    @cached_property
    def _readers(self) -> "anyio.CapacityLimiter":
        return anyio.CapacityLimiter(_READS_AT_ONCE)

    async def write(self, owner: str, change: Callable[[Db], T], *, durable: bool = True) -> T:
        """Runs `change` in a transaction of its own, off the event loop."""

        def run() -> T:
            with self.journal.write(owner, durable=durable) as db:
                return change(db)

        return await in_thread(run)

    async def commit(self, owner: str, write: Callable[[], T]) -> T:
        """Returns once `write` is on disk. It may run twice, so it must change nothing but the journal."""
        if owner not in self._commits:
            self._commits[owner] = Batcher(self, partial(self._commit_together, owner))
        result: T = await self._commits[owner].submit(write)
        self.stored.send()
        return result

    def _commit_together(self, owner: str, writes: list[Callable[[], object]]) -> list[object]:
        try:
            with self.journal.write(owner):
                return [write() for write in writes]
        except Exception as error:
            if len(writes) == 1 or isinstance(error, JournalError):
                return [error] * len(writes)
            # One caller's mistake has undone the others' writes too.
            return [outcome for write in writes for outcome in self._commit_together(owner, [write])]

    def in_background(self, key: object, work: Callable[[], Awaitable[object]]) -> None:
        """Starts work that no call waits for, unless work with this key is under way."""

        async def run() -> None:
            try:
                await work()
            except UserError as error:
                logger().debug("background work failed", error=type(error).__name__)
            except Exception as error:
                log_crash("background work crashed", error)
            finally:
                self._background.discard(key)

        if self.tasks is not None and key not in self._background:
            self._background.add(key)
            self.tasks.start_soon(run)

    async def give_way(self, waited: float = 0) -> None:
        """Until calls pause, or the background work has waited long enough in all."""
        with anyio.move_on_after(_LONGEST_DELAY_SECONDS - waited):
            while (wait := self.called_at + _QUIET_SECONDS - time.monotonic()) > 0:
                await anyio.sleep(wait)

    def wake(self) -> None:
        """Tells the sender that there may be work."""
        self.wakeup.send()
        self.stored.send()


def _new_pool() -> "httpx.AsyncClient":
    from honcho_mcp.upstream.workspace import connection_pool

    return connection_pool()
