"""Squares this journal with a session that has been rebuilt, here or elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from honcho_mcp.journal import accounts, entries, erasure, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.sync.changes import publishing
from honcho_mcp.sync.rebuild import selection
from honcho_mcp.sync.rebuild.listing import Listing
from honcho_mcp.sync.writers import Route, pair_of
from honcho_mcp.text.ids import PUBLIC_ID
from honcho_mcp.upstream.endpoints import Conclusion


def delivered(db: Db, route: Route, session: str) -> set[int]:
    """Row ids of what Honcho should hold. Ask before listing it, or a new arrival would seem lost."""
    found: set[int] = set()
    for page in entries.each(db, _within(route, session)):
        ids = [entry.id for entry in page]
        waiting = {job.entry_id for job in outbox.of_entries(db, ids) if job.action in ("message", "fact")}
        found |= set(ids) - waiting
    return found


def _within(route: Route, session: str) -> Within:
    return Within(Visibility.whole([route.account.id]), sessions=[session])


def _still_there(db: Db, route: Route, session: str, row_ids: set[int]) -> list[Entry]:
    return [it for page in entries.each(db, _within(route, session)) for it in page if it.id in row_ids]


def relink(db: Db, route: Route, session: str, facts: Sequence[Conclusion], *, publish: bool = False) -> None:
    """Gives facts the ids that their copies have."""
    ids, by_key = {fact.id for fact in facts}, {selection.key(fact): fact.id for fact in facts}
    within = Within(Visibility.whole([route.account.id]), ["fact"], [session])
    held = [each for page in entries.each(db, within) for each in page]
    # The pull may have met a copy first, and taken it for a new fact.
    pulled = {fact.public_id: fact.id for fact in held}
    for fact in held:
        copy = by_key.get(selection.fact_key(**pair_of(fact), text=fact.content))
        if copy and fact.remote_id and fact.remote_id not in ids:
            entries.change(db, fact.id, remote_id=copy)
            if copy in pulled:
                copies.delete(db, [pulled.pop(copy)])
            if publish and PUBLIC_ID.fullmatch(fact.public_id):
                publishing.facts(db, route.account, [fact.id])


def release(db: Db, route: Route, session: str, present: str) -> None:
    """Honcho holds nothing forgotten of it any more. Only what it derives from now on can be trusted."""
    account_id = route.account.id
    if any(row.hides_messages for row in sessions.named(db, [account_id], session)):
        stale = copies.of_kind(db, Visibility.whole([account_id]), "summary", session=session)
        copies.delete(db, [summary.id for summary in stale])
        for cursor in pulls.sessions(db, account_id, [present]).values():
            pulls.save_session(db, replace(cursor, summarised=0, has_news=True))
        sessions.change(db, account_id, session, hides_messages=False)
        pulls.want_facts(db, account_id, session)


def square(
    db: Db,
    route: Route,
    session: str,
    expected: set[int],
    found: Sequence[Listing],
    facts: Sequence[Conclusion],
) -> None:
    """Drops the facts that went with a deleted session, and sends again what of ours went with it."""
    relink(db, route, session, facts)
    there = {remote.message_id(message) for each in found for message in each.messages}
    there |= {fact.id for fact in facts}
    absent = [
        entry
        for entry in _still_there(db, route, session, expected)
        if (entry.public_id if entry.kind == "message" else entry.remote_id) not in there
    ]
    if derived := [it.id for it in absent if it.kind == "fact" and not PUBLIC_ID.fullmatch(it.public_id)]:
        home = accounts.ensure_home(db, route.account.owner)
        erasure.delete_copies(db, home, derived)
        scrubbing.want(db, home)
    ours = [it for it in absent if it.origin == "here" and PUBLIC_ID.fullmatch(it.public_id)]
    queueing.enqueue(db, ours, route.settings)
    # As `refused`, so that a look comes before the attempt.
    jobs = outbox.of_entries(db, [entry.id for entry in ours])
    outbox.change(db, [job for job in jobs if job.action == "message"], state="refused")
