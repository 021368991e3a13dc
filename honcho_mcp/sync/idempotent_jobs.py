"""Jobs that are safe to repeat: deletions, and changes to metadata.

Each returns None when it is done, or else the seconds to wait before it runs again.
"""

from collections.abc import Awaitable, Callable

from honcho_mcp.journal.outbox import Action, Job
from honcho_mcp.model import Entry
from honcho_mcp.sync.changes import deleting, log, marks
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure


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
    from honcho_mcp.sync.changes.session_deletion import delete  # Loads Honcho's types.

    is_watching = _still_watching(route, job)
    await delete(route, job, awaits_purge=not is_watching)
    return route.runtime.timings.deletion_poll if is_watching else None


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
