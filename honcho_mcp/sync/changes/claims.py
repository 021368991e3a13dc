"""Applies the records of rebuilds. The log's order decides between machines, so all agree."""

from dataclasses import replace

from honcho_mcp.journal import outbox, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.mirror import rebuilds
from honcho_mcp.journal.mirror.rebuilds import Rebuilds
from honcho_mcp.sync import queueing, session_ids
from honcho_mcp.sync.changes.records import Checked, Rebuild
from honcho_mcp.sync.writers import Route

# A holder may have to wait that long, in silence, to learn whether a write has landed.
_SETTLING_TIMES = 5


def apply(db: Db, account: Account, record: Rebuild) -> None:
    """A record can name only an id of its own session, so it cannot have another one deleted."""
    name, claim = record.session, record.claim_id
    if claim == name or session_ids.name_of(claim) != name:
        return
    state = rebuilds.of_session(db, account.id, name)
    rows = sessions.named(db, [account.id], name)
    if record.stage == "claimed" and record.after_id == state.ids[-1] and claim not in state.ids:
        state = replace(state, ids=[*state.ids, claim], claim=claim)
        if any(row.forgotten_at for row in rows):
            queueing.add_job(db, account.id, name, "delete_session", in_flight=True, if_ours=True)
    elif claim != state.claim:
        return
    elif record.stage == "switched":
        state = replace(state, present=claim)
        sessions.change(db, account.id, name, joined=None)
    elif record.stage == "ended":
        state = replace(state, claim=None)
        is_rejected = queueing.rebuild_lane(name) in {job.lane for job in outbox.set_aside(db, [account.id])}
        if rows and not is_rejected:
            # To square this journal with the result.
            queueing.rebuild(db, account.id, name, follows_up=True)
    rebuilds.save(db, replace(state, heard_at=current_time(db)))


def check_too(db: Db, account: Account, record: Checked) -> None:
    """No rebuild's end will come to release the session's summary and derived facts."""
    if record.session in sessions.hiding(db, account.id):
        queueing.rebuild(db, account.id, record.session, follows_up=True)


def is_abandoned(route: Route, state: Rebuilds, share: float = 1.0) -> bool:
    """Whether its holder has been silent for too long, or for that share of it. Being wrong loses nothing."""
    patience = max(_SETTLING_TIMES * route.settings.settle_seconds, route.runtime.timings.rebuild_patience)
    return abs(route.runtime.clock() - state.heard_at) > share * patience


async def take_up_abandoned(route: Route) -> None:
    account_id = route.account.id

    def orphans(db: Db) -> list[str]:
        names = [each.session for each in rebuilds.under_way(db, account_id) if is_abandoned(route, each)]
        known = [row.name for row in sessions.named(db, [account_id], *names) if not row.forgotten_at]
        return [name for name in known if not outbox.head(db, account_id, queueing.rebuild_lane(name), 1)]

    def queue(db: Db) -> None:
        for name in orphans(db):
            queueing.rebuild(db, account_id, name)

    if await route.runtime.read(orphans):
        await route.write(queue)
        route.runtime.wake()
