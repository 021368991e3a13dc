"""Deletes a forgotten fact's conclusions, once the log has what other machines need to know of them."""

from typing import TYPE_CHECKING

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.sync import session_ids
from honcho_mcp.sync.changes import log, marks, seals
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.changes.records import Forgot, Gone, LogRecord
from honcho_mcp.sync.writers import Route, pair_of
from honcho_mcp.text.ids import PUBLIC_ID, digest_of

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion


async def delete_fact(route: Route, job: Job, tombstone: Entry) -> bool:
    """True if Honcho has, or had, a copy."""
    copies = [] if job.payload.get("alone") else await _copies(route, job, tombstone)
    if any(copy.id != tombstone.remote_id for copy in copies):
        # Another machine may have saved it anew.
        await catch_up(route)
    # The fact that replaces this one may have the same digest, and may have got there first.
    successors = await route.runtime.read(lambda db: _live_copies(db, route, tombstone))
    kept = {(fact.content, session) for fact in successors for session in (None, fact.session)}
    # The session of each.
    doomed = {tombstone.remote_id: tombstone.session} if tombstone.remote_id else {}
    for copy in copies:
        session = copy.session_id and session_ids.name_of(copy.session_id)
        is_anothers = job.payload.get("in_session") and session not in (None, tombstone.session)
        if not is_anothers and (copy.content, session) not in kept:
            doomed[copy.id] = session
    for fact in successors:
        doomed.pop(fact.remote_id or "", None)
    await _tell(route, job, tombstone, doomed)
    for conclusion_id in doomed:
        await route.honcho.delete_conclusion(conclusion_id)
    if not successors:
        await marks.strip_card(route, tombstone)
    return bool(copies or tombstone.remote_id)


async def _copies(route: Route, job: Job, tombstone: Entry) -> list["Conclusion"]:
    """Found by the text's digest: among the newest, and wherever a rebuild has put them."""
    honcho, pair, is_anywhere = route.honcho, pair_of(tombstone), job.payload.get("anywhere")
    found = [] if is_anywhere else await honcho.conclusions(pair)
    honcho_ids = await route.every_id(tombstone.session) if tombstone.session else []
    if is_anywhere or len(honcho_ids) > 1:
        found += await honcho.all_conclusions(
            pair if is_anywhere else pair | {"session_id": {"in": honcho_ids}}
        )
    if exactly := job.payload.get("exactly"):
        return [it for it in found if digest_of("message", it.content) == exactly]
    return [it for it in found if digest_of("fact", it.content) == tombstone.digest]


def _live_copies(db: Db, route: Route, tombstone: Entry) -> list[Entry]:
    alike = entries.by_digests(db, Visibility.whole([route.account.id]), "fact", [tombstone.digest])
    return [fact for fact in alike if fact.forgotten_at is None and pair_of(fact) == pair_of(tombstone)]


async def _tell(route: Route, job: Job, tombstone: Entry, doomed: dict[str, str | None]) -> None:
    """Not through the outbox: a machine that misses a conclusion must find the reason in the log."""
    at = job.payload.get("at") or tombstone.forgotten_at or 0
    records: list[LogRecord] = []
    # Other machines may have pulled them.
    if untold := sorted(doomed.keys() - {tombstone.remote_id}):
        records.append(Forgot([Gone("fact", each) for each in untold], at))
    # Whoever saved one of these does not learn that from its id.
    unclaimed = {doomed[each] for each in (untold if PUBLIC_ID.fullmatch(tombstone.public_id) else doomed)}
    rows = await route.runtime.read(
        lambda db: sessions.named(db, [route.account.id], *filter(None, unclaimed))
    )
    if unclaimed := unclaimed - {row.name for row in rows if row.forgotten_at}:
        records += await seals.seal(route, tombstone, unclaimed, at)
    if records:
        await log.append(route, records)
