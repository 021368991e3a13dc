"""Moves all that one account holds into another, or names its user, once it is known whose it is."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import Table, select

from honcho_mcp.journal import accounts, lanes, schema, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db, upsert
from honcho_mcp.journal.entries import erase, unindex
from honcho_mcp.journal.schema import entries, outbox, vector_blocks
from honcho_mcp.journal.sessions import Session


def merge(db: Db, source: Account, target: Account, renamed: Callable[[Session], Session]) -> None:
    """Deletes `source`. Its jobs keep their order, and the user's entries take the target's user peer."""
    _drop_entries_in_both(db, source, target)
    own_entries = entries.update().where(entries.c.account_id == source.id)
    own_jobs = outbox.update().where(outbox.c.account_id == source.id)
    unhurried = lanes.not_urgent(db, source.id)

    for session in sessions.every(db, [source.id]):
        moved = renamed(session)
        name = moved.name
        if name != session.name:
            db.execute(own_entries.where(entries.c.session == session.name).values(session=name))
            db.execute(own_jobs.where(outbox.c.lane == session.name).values(lane=name))
            unhurried |= {name} if session.name in unhurried else set()
        prefix = None if target.user_peer else session.user_prefix
        sessions.ensure(db, replace(moved, account_id=target.id, user_prefix=prefix))
        if session.hides_messages:
            sessions.change(db, target.id, name, hides_messages=True)
        if session.forgotten_at is not None:
            sessions.change(db, target.id, name, forgotten_at=session.forgotten_at, purging=session.purging)

    if target.user_peer:
        db.execute(own_entries.where(entries.c.role == "user").values(peer=target.user_peer))
    db.execute(own_entries.values(account_id=target.id))
    db.execute(vector_blocks.update().filter_by(account_id=source.id).values(account_id=target.id))

    busy = db.scalars(select(outbox.c.lane).where(outbox.c.account_id == source.id).distinct()).all()
    db.execute(own_jobs.values(account_id=target.id))
    lanes.open_for(db, [(target.id, lane) for lane in busy if lane in unhurried], urgent=False)
    lanes.open_for(db, [(target.id, lane) for lane in busy if lane not in unhurried], urgent=True)

    for table in schema.metadata.sorted_tables:
        if "account_id" in table.c and table not in (schema.sessions, entries, outbox, schema.lanes):
            _copy_rows(db, table, source, target)
    accounts.delete(db, source)


def _copy_rows(db: Db, table: Table, source: Account, target: Account) -> None:
    """Where both have a row, what the source's says replaces the target's."""
    for row in db.execute(select(table).where(table.c.account_id == source.id)).mappings().all():
        given = tuple(name for name, value in row.items() if value is not None)
        upsert(db, table, [{**row, "account_id": target.id}], replacing=given)


def _drop_entries_in_both(db: Db, source: Account, target: Account) -> None:
    """The target's copy stays, as a tombstone if either was forgotten."""
    copy = entries.alias()
    in_both = select(entries.c.id, copy.c.id, entries.c.forgotten_at).where(
        entries.c.account_id == source.id,
        copy.c.account_id == target.id,
        copy.c.public_id == entries.c.public_id,
    )
    for dropped, kept, forgotten_at in db.execute(in_both).all():
        unsent = [dropped]
        if forgotten_at is not None:
            erase(db, [kept])
            unsent.append(kept)
        unindex(db, [dropped])
        db.execute(outbox.delete().where(outbox.c.entry_id.in_(unsent)))
        db.execute(entries.update().where(entries.c.reply_to == dropped).values(reply_to=kept))
        db.execute(entries.delete().where(entries.c.id == dropped))


def mark_user(db: Db, account: Account, peer: str) -> None:
    """Tombstones too, since a fact is known by its subject's role."""
    theirs = entries.update().where(entries.c.account_id == account.id, entries.c.peer == peer)
    db.execute(theirs.values(role="user"))


def give_to(db: Db, account: Account, peer: str) -> None:
    """In place, so that a send under way keeps its lease. `peer` must have no account of this store."""
    mark_user(db, account, peer)
    db.execute(schema.accounts.update().where(schema.accounts.c.id == account.id).values(user_peer=peer))
