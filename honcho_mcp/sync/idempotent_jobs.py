"""Jobs that are safe to repeat: deletions, and changes to metadata.

Each returns None when it is done, or else the seconds to wait before it runs again.
"""

from collections.abc import Awaitable, Callable

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Action, Job
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.sync import remote
from honcho_mcp.sync.changes import deleting, log, marks
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.writers import Route, UnpurgedError
from honcho_mcp.text.ids import PUBLIC_ID
from honcho_mcp.upstream.errors import HonchoFailure

# What is written in a session within this time of its forgetting was on its way before the news.
_NEWS_SECONDS = 600


def _still_watching(route: Route, job: Job) -> bool:
    """A write that was under way when this was forgotten may yet land, so the deletion outlasts it."""
    if not job.payload.get("in_flight"):
        return False
    return abs(route.runtime.clock() - job.queued_at) < route.settings.settle_seconds


async def _delete_fact(route: Route, job: Job, tombstone: Entry | None) -> float | None:
    # Judged first, so that the last look comes after the wait.
    is_watching = _still_watching(route, job)
    if tombstone is None or await deleting.delete_fact(route, job, tombstone):
        return None
    return route.runtime.timings.deletion_poll if is_watching else None


async def _delete_session(route: Route, job: Job, _: Entry | None) -> float | None:
    honcho, session = route.honcho, job.lane
    # It may have been rebuilt elsewhere.
    await catch_up(route)
    honcho_ids, remains = await route.every_id(session), _still_watching(route, job)
    if job.payload.get("if_ours") and await _spare(route, session, honcho_ids):
        return route.runtime.timings.deletion_poll if remains else None
    for honcho_id in honcho_ids:
        await honcho.delete_session(honcho_id)
    if remains:
        return route.runtime.timings.deletion_poll
    for honcho_id in honcho_ids:
        if (await honcho.messages(honcho_id, size=1)).items:
            raise UnpurgedError
    if await honcho.conclusions({"session_id": {"in": honcho_ids}}):
        raise UnpurgedError
    await route.write(lambda db: sessions.change(db, route.account.id, session, purging=False), durable=True)
    return None


async def _spare(route: Route, session: str, honcho_ids: list[str]) -> bool:
    """Whether others have begun a deleted session anew. If so, what is forgotten in it is only marked."""
    from honcho_mcp.sync.rebuild.selection import is_foreign  # Loads Honcho's types.

    found = [message for each in honcho_ids for message in await route.honcho.all_messages(each, {})]
    dates = {remote.message_id(message): remote.seconds(message.created_at) for message in found}

    def load(db: Db) -> tuple[float, list[Entry]]:
        [row], whole = sessions.named(db, [route.account.id], session), Visibility.whole([route.account.id])
        return row.forgotten_at or 0, entries.by_ids(db, whole, list(dates), whole=False)

    forgotten_at, held = await route.runtime.read(load)
    # These are sent again, to the session that follows.
    ours = {it.public_id for it in held if it.origin == "here" and PUBLIC_ID.fullmatch(it.public_id)}
    is_in_use = any(at > forgotten_at + _NEWS_SECONDS for each, at in dates.items() if each not in ours)
    if is_in_use:
        gone = [it.public_id for it in held if it.forgotten_at and it.created_at <= forgotten_at]
        await marks.mark(route, session, gone)
    return is_in_use or (bool(found) and all(map(is_foreign, found)))


async def _delete_workspace(route: Route, job: Job, _: Entry | None) -> float | None:
    remaining = await route.honcho.sessions()
    for session in remaining:
        await route.honcho.delete_session(session)
    if remaining or _still_watching(route, job):
        return 0.0 if remaining else route.runtime.timings.deletion_poll
    await route.honcho.delete()
    return None


async def _annotate(route: Route, job: Job, _: Entry | None) -> float | None:
    """Honcho replaces metadata whole, so this reads, merges and writes."""
    key, value, peer = job.payload["key"], job.payload["value"], job.payload.get("peer")
    workspace = route.honcho.sibling(job.payload.get("workspace") or route.honcho.name)
    try:
        record = await (workspace.get_or_create_peer(peer) if peer else workspace.get_or_create())
    except HonchoFailure as failure:
        # A key scoped to one workspace cannot reach `cursor`, and has no need of a default.
        if failure.kind == "forbidden":
            return None
        raise
    metadata = record.metadata
    if metadata.get(key) != value and (job.payload["overwrite"] or not metadata.get(key)):
        others = {name: item for name, item in metadata.items() if name != key}
        await workspace.set_metadata(others if value is None else others | {key: value}, peer)
    return None


async def _mark(route: Route, job: Job, _: Entry | None) -> float | None:
    # Judged first, so that the last look comes after the wait.
    is_watching = _still_watching(route, job)
    await marks.mark(route, job.lane, job.payload["ids"])
    return route.runtime.timings.deletion_poll if is_watching else None


async def _rebuild(route: Route, job: Job, _: Entry | None) -> float | None:
    from honcho_mcp.sync.rebuild.job import run  # A recording hook has no time to load it.

    return await run(route, job)


IDEMPOTENT_JOBS: dict[Action, Callable[[Route, Job, Entry | None], Awaitable[float | None]]] = {
    "delete_fact": _delete_fact,
    "delete_session": _delete_session,
    "delete_workspace": _delete_workspace,
    "annotate": _annotate,
    "mark": _mark,
    "rebuild": _rebuild,
    "change": log.write,
    "blank": log.blank,
}
