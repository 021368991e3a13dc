"""What the journal's modules share in building statements."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import BindParameter, Connection, Table, bindparam

Db = Connection
# Seconds since 1970.
Clock = Callable[[], float]


def current_time(db: Db) -> float:
    """By the clock that the journal was given."""
    clock: Clock = db.get_execution_options()["clock"]
    return clock()


def many(name: str) -> BindParameter[Any]:
    """The right side of an IN whose values come with each call."""
    return bindparam(name, expanding=True)


def upsert(db: Db, table: Table, rows: Sequence[dict[str, Any]], *, replacing: tuple[str, ...] = ()) -> None:
    """Inserts rows. Where the primary key is taken, changes only the columns in `replacing`."""
    if rows:
        db.execute(_upsert(db.dialect.name, table, replacing), rows)


@cache
def _upsert(dialect: str, table: Table, replacing: tuple[str, ...]) -> Any:
    statement: Any
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        statement = sqlite.insert(table)
    else:
        from sqlalchemy.dialects import postgresql

        statement = postgresql.insert(table)
    changes = {name: statement.excluded[name] for name in replacing}
    return (
        statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
        if changes
        else statement.on_conflict_do_nothing()
    )
