"""Values that replicas share for a while: sign-ins under way, counts of attempts, locks."""

import time
from typing import Any

from sqlalchemy import ColumnElement, and_, or_, select

from honcho_mcp.journal.database import Db, upsert
from honcho_mcp.journal.schema import tickets

# What to pass to `Journal.write` for tickets, clients and tokens, which no owner's writes should wait for.
LOCK = "sign-in"

_c = tickets.c


def _live(key: str) -> ColumnElement[bool]:
    return and_(_c.key == key, or_(_c.expires_at.is_(None), _c.expires_at > time.time()))


def put(db: Db, key: str, value: object, seconds: float | None) -> None:
    row = {"key": key, "value": value, "expires_at": None if seconds is None else time.time() + seconds}
    upsert(db, tickets, [row], replacing=("value", "expires_at"))


def get(db: Db, key: str) -> Any:
    return db.scalar(select(_c.value).where(_live(key)))


def take(db: Db, key: str) -> Any:
    """Of several callers, one gets the value."""
    return db.scalar(tickets.delete().where(_live(key)).returning(_c.value))


def add_to(db: Db, key: str, amount: int, seconds: float) -> None:
    """Changes a count, which lapses `seconds` after it began."""
    if (count := get(db, key)) is not None:
        db.execute(tickets.update().where(_c.key == key).values(value=count + amount))
    elif amount > 0:
        put(db, key, amount, seconds)


def drop_expired(db: Db) -> None:
    db.execute(tickets.delete().where(_c.expires_at <= time.time()))
