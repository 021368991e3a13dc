"""Rows that are copies of what Honcho holds. One that Honcho drops is deleted, and leaves no tombstone."""

from collections.abc import Mapping, Sequence
from functools import cache

from sqlalchemy import Executable, bindparam, select

from honcho_mcp.journal.bulk import link_replies
from honcho_mcp.journal.database import Db, many
from honcho_mcp.journal.entries import erase, look_up
from honcho_mcp.journal.schema import entries
from honcho_mcp.journal.sessions import named
from honcho_mcp.model import Entry, Kind, Visibility

_c = entries.c
_IS_COPY = _c.origin == "honcho", _c.forgotten_at.is_(None)


def delete(db: Db, row_ids: Sequence[int]) -> None:
    erase(db, row_ids)
    db.execute(entries.delete().where(_c.id.in_(row_ids)))


def has_newer(db: Db, account_id: int, row_id: int) -> bool:
    """Whether anything has been copied since that row was stored."""
    newer = select(_c.id).where(_c.id > row_id, _c.account_id + 0 == account_id, _c.origin == "honcho")
    return db.scalar(newer.limit(1)) is not None


def of_session(db: Db, account_id: int, session: str, limit: int) -> Sequence[int]:
    """Row ids of its messages and its summary."""
    query = select(_c.id).filter_by(account_id=account_id, session=session)
    return db.scalars(query.where(*_IS_COPY, _c.kind.concat("") != "fact").limit(limit)).all()


def facts_after(db: Db, account_id: int, row_id: int, limit: int) -> dict[int, str]:
    """Honcho's ids, by row id and in order."""
    query = select(_c.id, _c.remote_id).filter_by(account_id=account_id, kind="fact")
    query = query.where(*_IS_COPY, _c.remote_id.is_not(None), _c.id + 0 > row_id)
    return dict(db.execute(query.order_by(_c.id).limit(limit)).all())


def of_kind(db: Db, visibility: Visibility, kind: Kind, **columns: str | None) -> list[Entry]:
    """Card lines or summaries, in the order stored."""
    given = {name: value for name, value in columns.items() if value is not None}
    query = _of_kind(tuple(given), tuple(columns.keys() - given.keys()))
    return look_up(db, visibility, query, kind=kind, **given)


@cache
def _of_kind(given: tuple[str, ...], empty: tuple[str, ...]) -> Executable:
    tests = [_c[name] == bindparam(name) for name in ("kind", *given)] + [
        _c[name].is_(None) for name in empty
    ]
    return select(entries).where(_c.account_id.in_(many("accounts")), *tests, *_IS_COPY).order_by(_c.id)


def summaries(db: Db, visibility: Visibility, session: str) -> list[Entry]:
    """None where Honcho holds a forgotten message, since a summary may tell of it."""
    found = of_kind(db, visibility, "summary", session=session)
    return (
        [] if found and any(it.hides_messages for it in named(db, visibility.account_ids, session)) else found
    )


def drop_derived(db: Db, account_ids: Sequence[int], sessions: set[str]) -> None:
    """The card, and these sessions' summaries, which may tell what has just been erased."""
    query = select(_c.id, _c.kind, _c.session).where(
        _c.account_id.in_(account_ids), _c.kind.in_(["card", "summary"])
    )
    if found := [row.id for row in db.execute(query) if row.kind == "card" or row.session in sessions]:
        delete(db, found)


def inferred(db: Db, account_ids: Sequence[int], sessions: set[str]) -> list[int]:
    """Row ids of the facts that Honcho drew from several sessions, and labelled with one of these."""
    query = select(_c.id, _c.thread).where(_c.account_id.in_(account_ids), _c.kind == "fact", *_IS_COPY)
    rows = db.execute(query.where(_c.thread.is_not(None), _c.session.is_(None))).all() if sessions else []
    return [row.id for row in rows if row.thread in sessions]


def link_facts(db: Db, account_id: int, messages: Sequence[Entry]) -> None:
    """A fact that the change log brought ahead of its message names that in `source_id`."""
    if row_ids := {message.public_id: message.id for message in messages}:
        query = select(_c.id, _c.source_id).filter_by(account_id=account_id, kind="fact", reply_to=None)
        waiting = db.execute(query.where(_c.source_id.in_(row_ids)))
        link_replies(db, {fact: row_ids[said] for fact, said in waiting})


def set_times(db: Db, times: Mapping[int, float]) -> None:
    if times:
        change = entries.update().where(_c.id == bindparam("entry")).values(created_at=bindparam("at"))
        db.execute(change, [{"entry": row_id, "at": at} for row_id, at in times.items()])


def observers(db: Db, account_id: int) -> list[str]:
    """The agents that have a view of their own."""
    query = select(_c.agent).filter_by(account_id=account_id, kind="fact").where(_c.agent.is_not(None))
    return list(db.scalars(query.distinct()))


def newest_of_view(db: Db, account_id: int, agent: str | None, limit: int) -> set[int]:
    """Row ids of the user's newest facts in Honcho."""
    query = select(_c.id).filter_by(account_id=account_id, kind="fact", role="user", agent=agent)
    query = query.where(_c.remote_id.is_not(None), _c.forgotten_at.is_(None))
    return set(db.scalars(query.order_by(_c.created_at.desc(), _c.id.desc()).limit(limit)))
