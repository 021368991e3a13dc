"""Brings the copy of Honcho up to date for a command, and says how fresh it is."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import anyio

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.memory.connect import connect, locate
from honcho_mcp.model import Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import background_tasks, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.pull import rounds
from honcho_mcp.sync.pull.puller import LeaseLost
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure

_TRIES = 4


@dataclass(frozen=True)
class Copy:
    caught_up: bool
    # Since Honcho last answered a request for news. None if it never has.
    age_seconds: int | None
    sessions: int
    sessions_left: int
    # The first day of the messages that are pulled, where `pullDays` limits that.
    since: str | None
    error: str | None


# Is also given the numbers of messages and facts in the journal.
Show = Callable[[Copy, int, int], None]


def copy_of(db: Db, scope: Scope) -> Copy:
    account_id, now = scope.identity.unheld.account.id, scope.caller.runtime.clock()
    state = pulls.state(db, account_id)
    age = None if state.news_at is None else max(int(now - state.news_at), 0)
    since = f"{datetime.fromtimestamp(state.since, scope.zone):%Y-%m-%d}" if state.since else None
    is_caught_up = rounds.is_caught_up(state, scope.settings, now)
    return Copy(is_caught_up, age, *pulls.progress(db, account_id), since, state.error)


async def pull(caller: Caller, seconds: float, *, sweeps: bool = False, show: Show | None = None) -> bool:
    """False if Honcho may hold more. With `sweeps`, it outlasts failures, and sweeps in the time left."""
    runtime, is_done = caller.runtime, False
    with anyio.move_on_after(seconds):
        for stalls in range(1, _TRIES + 1):
            scope = await connect(caller, SessionHints(), touches_memory=False)
            if not (scope.honcho or scope.failure):
                return True
            try:
                if scope.failure:
                    raise scope.failure
                assert scope.honcho
                identity, began = scope.identity.unheld, runtime.clock()
                route = Route(runtime, identity.account, scope.honcho, scope.settings)
                async with background_tasks() as tasks:
                    if show:
                        tasks.start_soon(_keep_showing, scope, show)
                    while not is_done:
                        async with rounds.leased(route, identity) as puller:
                            if puller is None:
                                await anyio.sleep(runtime.timings.busy_poll)
                                continue
                            await rounds.catch_up_fully(puller)
                            is_done = True
                            if sweeps:
                                await rounds.sweep_fully(puller, began)
                if show:
                    await _show(scope, show)
                return True
            except (HonchoFailure, LeaseLost) as failure:
                is_done = False
                if not sweeps or (isinstance(failure, HonchoFailure) and failure.is_refusal):
                    break
                await anyio.sleep(runtime.timings.backoff(stalls))
    return is_done


async def has_wanted_facts(caller: Caller) -> bool:
    """The end of a rebuild releases facts that the last pull withheld."""
    scope = await in_thread(locate, caller, SessionHints(), touches_memory=False)
    return bool(await scope.read(lambda db: pulls.wanted_facts(db, scope.identity.unheld.account.id)))


async def pull_unless_fresh(caller: Caller, seconds: float) -> None:
    scope = await in_thread(locate, caller, SessionHints(), touches_memory=False)
    copy = await scope.read(lambda db: copy_of(db, scope))
    if (
        not copy.caught_up
        or copy.sessions_left
        or (copy.age_seconds or 0) > caller.runtime.timings.news_reuse
    ):
        await pull(caller, seconds)


async def _keep_showing(scope: Scope, show: Show) -> None:
    while True:
        await anyio.sleep(scope.caller.runtime.timings.progress)
        await _show(scope, show)


async def _show(scope: Scope, show: Show) -> None:
    def read(db: Db) -> tuple[Copy, int, int]:
        messages, facts = (
            entries.count(db, Within(scope.visibility, [kind])) for kind in ("message", "fact")
        )
        return copy_of(db, scope), messages, facts

    show(*await scope.read(read))
