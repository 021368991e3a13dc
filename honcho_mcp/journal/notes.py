"""Small JSON values that an account keeps by key: caches, session names and other bookkeeping."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, func, select

from honcho_mcp.journal.schema import notes
from honcho_mcp.journal.statements import Db, current_time, many, upsert


class Note(NamedTuple):
    key: str
    value: Any
    updated_at: float


_ANY = (
    select(notes.c.key, notes.c.value, notes.c.updated_at)
    .where(notes.c.account_id.in_(many("accounts")))
    .order_by(notes.c.updated_at)
)
_ONE = select(notes.c.key, notes.c.value, notes.c.updated_at).where(
    notes.c.account_id == bindparam("account"), notes.c.key == bindparam("key")
)


def _key_starts(prefix: str) -> ColumnElement[bool]:
    # SQLite's LIKE ignores case.
    return func.substr(notes.c.key, 1, len(prefix)) == prefix


def get(db: Db, account_id: int, key: str) -> Note | None:
    rows = db.execute(_ONE, {"account": account_id, "key": key}).all()
    return Note(*rows[0]) if rows else None


def value(db: Db, account_id: int, key: str) -> Any:
    note = get(db, account_id, key)
    return note.value if note else None


def starting_with(db: Db, account_ids: Sequence[int], prefix: str) -> list[Note]:
    """Oldest first."""
    query = _ANY.where(_key_starts(prefix))
    return [Note(*row) for row in db.execute(query, {"accounts": account_ids})]


def put(db: Db, account_id: int, key: str, content: object) -> None:
    put_all(db, account_id, {key: content})


def put_all(db: Db, account_id: int, contents: Mapping[str, object]) -> None:
    common = {"account_id": account_id, "updated_at": current_time(db)}
    rows = [{"key": key, "value": content, **common} for key, content in contents.items()]
    upsert(db, notes, rows, replacing=("value", "updated_at"))


def drop(db: Db, account_id: int, key: str) -> bool:
    return db.execute(notes.delete().where(notes.c.account_id == account_id, notes.c.key == key)).rowcount > 0


def drop_starting_with(db: Db, account_ids: Sequence[int], prefix: str, before: float | None = None) -> None:
    """With `before`, only those that have not changed since."""
    chosen = [notes.c.account_id.in_(account_ids), _key_starts(prefix)]
    if before is not None:
        chosen.append(notes.c.updated_at < before)
    db.execute(notes.delete().where(*chosen))
