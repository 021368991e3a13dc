"""What importing and exporting ask of many entries at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import and_, bindparam, exists, func, or_, select

from honcho_mcp.journal.database import Db, current_time, many, upsert
from honcho_mcp.journal.entries import look_up
from honcho_mcp.journal.schema import accounts, entries, imported_threads, sessions
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.text import terms

# In the metadata of a message from a host's history. Holds the host's name.
IMPORTED_FROM = "imported_from"
# In the metadata of an imported conversation's first message.
TITLE = "title"
_PAGE = 200


class Stored(NamedTuple):
    id: int
    account_id: int
    forgotten_at: float | None


_c = entries.c
# `+ 0` keeps the planner off the account's indexes, which would scan all that the account holds.
_OWN = (_c.account_id + 0).in_(many("accounts"))
_STORED = select(_c.public_id, _c.session, _c.id, _c.account_id, _c.forgotten_at).where(
    _OWN, _c.public_id.in_(many("ids"))
)
_LIVE_OR_FORGOTTEN = select(entries).where(
    _OWN,
    _c.digest.in_(many("digests")),
    _c.id + 0 <= bindparam("last"),
    _c.kind.concat("") == "message",
    or_(
        _c.forgotten_at.is_not(None),
        and_(_c.agent.is_not(None), _c.metadata[IMPORTED_FROM].as_string().is_(None)),
    ),
)
_SAID_AT = select(entries).where(
    _c.account_id.in_(many("accounts")),
    _c.kind == "message",
    _c.created_at.in_(many("times")),
    _c.id + 0 <= bindparam("last"),
)
_LINK = entries.update().where(_c.id == bindparam("entry")).values(reply_to=bindparam("question"))
_question = entries.alias()
_AFTER = (
    select(entries, _question.c.public_id)
    .outerjoin(_question, and_(_question.c.id == _c.reply_to, _question.c.forgotten_at.is_(None)))
    .where(_OWN, _c.forgotten_at.is_(None), _c.id > bindparam("after"))
    .order_by(_c.id)
    .limit(_PAGE)
)
_TOMBSTONES = (
    select(entries)
    .where(_OWN, _c.forgotten_at.is_not(None), _c.id > bindparam("after"))
    .order_by(_c.id)
    .limit(_PAGE)
)


def expect_batches(db: Db) -> None:
    """A batch changes two index pages for each entry, far more than SQLite's defaults are made for."""
    terms.expect_much_text()
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA cache_size=-12000")
        db.exec_driver_sql("PRAGMA wal_autocheckpoint=10000")


def checkpoint(db: Db) -> None:
    """Moves what was committed from the log to the database. Waits for the disk, and blocks nobody."""
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()


def last_id(db: Db) -> int:
    return db.scalar(select(func.max(_c.id))) or 0


def stored(db: Db, visibility: Visibility, public_ids: Sequence[str]) -> dict[str, Stored]:
    """Includes tombstones."""
    rows = db.execute(_STORED, {"accounts": visibility.account_ids, "ids": public_ids})
    return {public_id: Stored(*rest) for public_id, session, *rest in rows if visibility.includes(session)}


def live_or_forgotten(db: Db, visibility: Visibility, digests: Sequence[str], last: int) -> list[Entry]:
    """Messages with these digests, up to the row `last`, that an agent reported or that were forgotten."""
    return look_up(db, visibility, _LIVE_OR_FORGOTTEN, digests=digests, last=last) if digests and last else []


def said_at(db: Db, visibility: Visibility, times: Sequence[float], last: int) -> list[Entry]:
    """Messages of exactly these times, up to the row `last`. Includes tombstones."""
    return look_up(db, visibility, _SAID_AT, times=times, last=last) if times and last else []


def link_replies(db: Db, questions: Mapping[int, int]) -> None:
    if questions:
        db.execute(_LINK, [{"entry": entry, "question": question} for entry, question in questions.items()])


def unlisted_sessions(db: Db) -> list[tuple[int, str]]:
    """The account and the name of each session that has entries but no row."""
    is_listed = exists().where(sessions.c.account_id == _c.account_id, sessions.c.name == _c.session)
    query = select(_c.account_id, _c.session).join(accounts).where(_c.session.is_not(None), ~is_listed)
    return [(account_id, name) for account_id, name in db.execute(query.distinct())]


def with_questions(db: Db, visibility: Visibility) -> Iterator[tuple[Entry, str | None]]:
    """All that is not forgotten, in the order stored, each with the public id of the message it answers."""
    after = 0
    while rows := db.execute(_AFTER, {"accounts": visibility.account_ids, "after": after}).all():
        for *columns, question in rows:
            entry = Entry(*columns)
            after = entry.id
            if visibility.admits(entry):
                yield entry, question


def tombstones(db: Db, visibility: Visibility) -> Iterator[Entry]:
    """In the order stored."""
    after = 0
    while page := look_up(db, visibility, _TOMBSTONES, after=after):
        yield from page
        after = page[-1].id


def note_exported(db: Db, account_id: int, messages: Iterable[Entry]) -> None:
    """These came from another journal, which may have delivered them."""
    common = {"account_id": account_id, "imported_at": current_time(db)}
    rows = [{"thread": thread, **common} for thread in {message.thread or "" for message in messages}]
    upsert(db, imported_threads, rows, replacing=("imported_at",))


def imported_at(db: Db, message: Entry) -> float | None:
    """When its conversation last came from an export."""
    query = select(imported_threads.c.imported_at)
    return db.execute(query.filter_by(account_id=message.account_id, thread=message.thread or "")).scalar()


def drop_titles(db: Db, erased: Sequence[Entry]) -> None:
    """Of their conversations, since a title may tell what they said."""
    imported = [entry for entry in erased if IMPORTED_FROM in (entry.metadata or {})]
    for account_id, session in {(entry.account_id, entry.session) for entry in imported}:
        titled = select(_c.id, _c.metadata).where(_c.metadata[TITLE].as_string().is_not(None))
        for row_id, metadata in db.execute(titled.filter_by(account_id=account_id, session=session)).all():
            kept = {key: value for key, value in metadata.items() if key != TITLE}
            db.execute(entries.update().where(_c.id == row_id).values(metadata=kept))
