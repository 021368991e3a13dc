"""Finds what news does not tell of: back-dated messages, and facts and sessions that another tool deleted.

A copy goes only when Honcho, asked for it by id, answers in full without it. What was recorded here stays.
"""

from collections.abc import Sequence
from functools import partial

from honcho_mcp.journal import erasure
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls, rebuilds
from honcho_mcp.journal.mirror.pulls import SessionCursor
from honcho_mcp.sync import remade, scrubbing, session_ids
from honcho_mcp.sync.pull import listings, messages
from honcho_mcp.sync.pull.puller import Puller

_AT_ONCE = 100
RECENT_SESSIONS = 20


async def step(puller: Puller) -> None:
    """About one request. The kinds take turns, the likeliest to find something most often."""
    count = (await puller.state()).sweep_steps or 0
    await puller.set_state(sweep_steps=count + 1)
    kinds = (
        partial(listings.step, listing="sessions"),
        check_facts,
        _read_a_recent_session,
        check_sessions,
        partial(listings.step, listing="sessions"),
        _read_any_session,
        _read_a_recent_session,
        partial(listings.step, listing="facts again" if count // 8 % 2 else "sessions again"),
    )
    await kinds[count % len(kinds)](puller)


async def _read_a_recent_session(puller: Puller) -> None:
    if recent := await puller.read(partial(pulls.last_active, limit=RECENT_SESSIONS)):
        await messages.read_end(puller, min(recent, key=lambda cursor: cursor.checked_at))


async def _read_any_session(puller: Puller) -> None:
    for cursor in await puller.read(partial(pulls.longest_unchecked, limit=1)):
        await messages.read_end(puller, cursor)


async def check_facts(puller: Puller) -> bool:
    """The next hundred. True if they were the last."""
    after = (await puller.state()).swept_fact or 0
    held = await puller.read(lambda db, account_id: copies.facts_after(db, account_id, after, _AT_ONCE))
    if held:
        page = await puller.ask(lambda: puller.honcho.conclusion_page({"id": {"in": list(held.values())}}))
        there = {it.id for it in listings.complete(page)}
        if (gone := [row for row, it in held.items() if it not in there]) and await _is_there(puller, there):
            # A fact may have been given another id meanwhile.
            now = await puller.read(lambda db, own: copies.facts_after(db, own, after, _AT_ONCE))
            await _delete(puller, [row for row in gone if now.get(row) == held[row]])
    is_last = len(held) < _AT_ONCE
    await puller.set_state(swept_fact=None if is_last else max(held))
    return is_last


async def check_sessions(puller: Puller) -> bool:
    """The next hundred. True if they were the last."""
    after = (await puller.state()).swept_session or ""
    held = await puller.read(lambda db, account_id: pulls.sessions_after(db, account_id, after, _AT_ONCE))
    there = await listings.still_listed(puller, [it.honcho_id for it in held])
    if (gone := [it for it in held if it.honcho_id not in there]) and await _is_there(puller, there):
        # A rebuild deletes a session once it has made a copy, and the log and the list tell of that.
        await listings.walk(puller, "sessions")
        for cursor in gone:
            await _drop_session(puller, cursor)
    is_last = len(held) < _AT_ONCE
    await puller.set_state(swept_session=None if is_last else held[-1].honcho_id)
    return is_last


async def _is_there(puller: Puller, found: set[str]) -> bool:
    """Honcho also answers with empty lists for a workspace that it does not have."""
    return bool(found or await puller.ask(lambda: puller.honcho.peer(puller.user)))


async def _drop_session(puller: Puller, cursor: SessionCursor) -> None:
    name = session_ids.name_of(cursor.honcho_id)
    for series in (await puller.read(partial(remade.continued, names=[cursor.honcho_id]))).values():
        name = series.successor.name

    def doomed(db: Db, account_id: int) -> Sequence[int]:
        others = set(rebuilds.of_session(db, account_id, name).ids) - {cursor.honcho_id}
        lives_on = pulls.sessions(db, account_id, list(others))
        return [] if lives_on else copies.of_session(db, account_id, name, _AT_ONCE)

    while row_ids := await puller.read(doomed):
        await _delete(puller, row_ids)
    await puller.write(lambda db: pulls.drop_sessions(db, puller.account_id, [cursor.honcho_id]))


async def _delete(puller: Puller, row_ids: Sequence[int]) -> None:
    def delete(db: Db) -> None:
        erasure.delete_copies(db, puller.identity.home, row_ids)
        scrubbing.want(db, puller.identity.home)

    async with puller.between_calls():
        await puller.write(delete)
