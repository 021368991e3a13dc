"""A round of the pull, under the account's lease: the change log, the news, then all that is unfinished."""

import uuid
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import lanes
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.journal.mirror.pulls import Cursor, PullState, SessionCursor
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.runtime import background_tasks, gather
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.pull import listings, messages, news, profile, sweep
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure

_DAY = 86_400
_REQUESTS_FOR_A_PURGE = 4
_PROFILE_SECONDS, _LOG_SECONDS = 600, 15
_SESSIONS_PER_BATCH, _SIDE_BY_SIDE, _MOST_FAILED = 24, 4, 8


@asynccontextmanager
async def leased(route: Route, identity: Identity) -> AsyncIterator[Puller | None]:
    """None if another process is pulling this account."""
    holder, account_id, seconds = uuid.uuid4().hex, route.account.id, route.runtime.timings.lease
    puller, failure = Puller(route, identity, holder), None

    async def keep_lease() -> None:
        with suppress(UserError):
            while True:
                await anyio.sleep(seconds / 4)
                await puller.write(lambda _: None)

    def release(db: Db) -> None:
        if failure and pulls.renew_lease(db, account_id, holder, seconds):
            pulls.set_state(db, account_id, error=str(failure))
        pulls.release_lease(db, account_id, holder)

    if not await route.write(lambda db: pulls.take_lease(db, account_id, holder, seconds)):
        yield None
        return
    try:
        async with background_tasks() as tasks:
            tasks.start_soon(keep_lease)
            yield puller
    except HonchoFailure as error:
        failure = error
        raise
    finally:
        with anyio.CancelScope(shield=True):
            await route.write(release)


def is_caught_up(state: PullState, settings: Settings, now: float) -> bool:
    """Whether the journal has once held all that these settings ask for."""
    return state.caught_up_at is not None and not any(_widened(state, settings, now))


def _since(settings: Settings, now: float) -> float:
    return max(now - settings.pull_days * _DAY, 0) if settings.pull_days else 0


def _widened(state: PullState, settings: Settings, now: float) -> tuple[bool, bool]:
    """Whether more messages are wanted than were pulled, and whether more facts."""
    wants_shared_view = settings.observation_mode == "unified"
    is_further_back = state.since is None or _since(settings, now) < state.since - _DAY / 2
    return is_further_back, wants_shared_view and not state.has_shared_view


def _apply_settings(puller: Puller, db: Db) -> None:
    account_id, now = puller.account_id, puller.runtime.clock()
    state, since = pulls.state(db, account_id), _since(puller.settings, now)
    more_messages, more_facts = _widened(state, puller.settings, now)
    # A first pull that is told to go less far back starts again too.
    is_narrowed = state.caught_up_at is None and since > (state.since or 0) + _DAY
    if more_messages or is_narrowed:
        # A session's cursor counts the messages since that time.
        pulls.drop_sessions(db, account_id)
        pulls.set_cursor(db, account_id, "sessions", Cursor())
        pulls.set_state(db, account_id, since=since, caught_up_at=None, news_from=None)
    if more_facts or (state.has_shared_view and puller.settings.observation_mode != "unified"):
        pulls.set_state(db, account_id, has_shared_view=more_facts)
    if more_facts:
        pulls.set_cursor(db, account_id, "facts", Cursor())
        pulls.set_state(db, account_id, caught_up_at=None)


async def read_log(puller: Puller) -> None:
    """First in every round, so that nothing forgotten elsewhere is copied."""
    await puller.ask(partial(catch_up, puller.route))


async def read_news(puller: Puller, observers: Collection[str]) -> None:
    """`observers` are the agents whose view of the user is wanted, where each has its own."""
    began = puller.runtime.clock()
    await read_log(puller)
    await puller.write(partial(_apply_settings, puller))
    await _ask_about_purges(puller)
    await listings.walk(puller, "facts")
    await listings.read_wanted_facts(puller)
    state = await puller.state()
    is_due = state.profile_at is None or abs(began - state.profile_at) > _PROFILE_SECONDS
    for observer in observers if puller.settings.observation_mode == "directional" else [puller.user]:
        if is_due or observer not in (state.frequent or {}):
            await profile.keep(puller, observer, await profile.fetch(puller, observer))
    if state.news_from is None:
        await listings.walk(puller, "sessions")
        # Whatever arrives while the sessions are read is dated later than the newest of them.
        listed = await puller.read(partial(pulls.cursor, listing="sessions"))
        await puller.set_state(news_from=min(listed.done_to or began - listings.LATE_SECONDS, began))
    try:
        await news.note(puller)
    except HonchoFailure as failure:
        # A search needs Honcho's embedding provider. Without it, the sweep finds the news.
        if failure.kind not in ("broken", "rejected"):
            raise
    await puller.set_state(news_at=began, error=None)


async def _ask_about_purges(puller: Puller) -> None:
    """Lets the sender look once more at the deletions that it has stopped waiting for."""
    patience = puller.runtime.timings.purge_patience
    if count := await puller.write(lambda db: lanes.unpark(db, puller.account_id, after=patience)):
        puller.requests += _REQUESTS_FOR_A_PURGE * count
        puller.runtime.wake()


async def read_unfinished(puller: Puller) -> None:
    """A session that Honcho fails on does not hold up the others. Its failure is raised at the end."""
    failures: dict[str, HonchoFailure] = {}
    log_read_at = anyio.current_time()

    async def read_each(waiting: Iterator[SessionCursor]) -> None:
        for cursor in waiting:
            try:
                await messages.read_on(puller, cursor)
            except HonchoFailure as failure:
                failures[cursor.honcho_id] = failure
                if failure.kind not in ("broken", "rejected", "missing") or len(failures) > _MOST_FAILED:
                    raise

    while True:
        found = await puller.read(partial(pulls.unfinished, limit=_SESSIONS_PER_BATCH))
        if not (batch := [cursor for cursor in found if cursor.honcho_id not in failures]):
            break
        if anyio.current_time() - log_read_at > _LOG_SECONDS:
            await read_log(puller)
            log_read_at = anyio.current_time()
        await gather(*map(read_each, [iter(batch)] * _SIDE_BY_SIDE))
        puller.runtime.stored.send()
    await scrubbing.resume(puller.runtime, puller.identity.home)
    for failure in failures.values():
        raise failure
    if (await puller.state()).caught_up_at is None:
        await puller.set_state(caught_up_at=puller.runtime.clock())


async def catch_up_fully(puller: Puller) -> None:
    """For a command, which speaks for no one agent."""
    await puller.set_state(profile_at=None)
    await read_news(puller, ())
    if puller.settings.observation_mode == "directional":
        for observer in await puller.read(copies.observers):
            await profile.keep(puller, observer, await profile.fetch(puller, observer))
    await listings.walk(puller, "sessions")
    await read_unfinished(puller)


async def sweep_fully(puller: Puller, began: float) -> None:
    """All that the sweep does a step at a time, but for the sessions that have been read since `began`."""
    await puller.set_state(swept_fact=None, swept_session=None)
    for check in (sweep.check_facts, sweep.check_sessions):
        while not await check(puller):
            pass
    await listings.walk(puller, "facts again")
    await listings.walk(puller, "sessions again")
    # Honcho writes a summary some time after the messages.
    for cursor in await puller.read(partial(pulls.last_active, limit=sweep.RECENT_SESSIONS)):
        await profile.renew_summary(puller, cursor.honcho_id)
    await puller.write(lambda db: pulls.note_unchecked(db, puller.account_id, began))
    await read_unfinished(puller)
