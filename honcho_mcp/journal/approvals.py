"""Changes that wait for the person's answer."""

import json
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select

from honcho_mcp.journal.database import Db, upsert
from honcho_mcp.journal.schema import accounts, approvals
from honcho_mcp.text import ids


class ApprovalRow(NamedTuple):
    id: str
    action: str
    summary: str
    arguments: dict[str, Any]
    removals: dict[str, int]
    asker: str | None
    asked_at: float
    # An agent's peer, or `ELSEWHERE`.
    asked_by: str | None


# It never expires, since nobody here asked for it and so would miss it.
SHARED_PIN = "shared_pin"
_c = approvals.c


def id_of(action: str, arguments: dict[str, Any]) -> str:
    return ids.short_hash(json.dumps([action, arguments], sort_keys=True))[:8]


def _of(owner: str) -> ColumnElement[bool]:
    return _c.account_id.in_(select(accounts.c.id).where(accounts.c.owner == owner))


def every(db: Db, owner: str) -> list[ApprovalRow]:
    """Oldest first."""
    query = select(*(_c[name] for name in ApprovalRow._fields)).where(_of(owner)).order_by(_c.asked_at)
    return [ApprovalRow(*row) for row in db.execute(query)]


def save(db: Db, home_id: int, row: ApprovalRow, *, keep_since: float) -> None:
    db.execute(
        approvals.delete().where(_c.account_id == home_id, _c.asked_at < keep_since, _c.action != SHARED_PIN)
    )
    upsert(db, approvals, [{"account_id": home_id, **row._asdict()}], replacing=row._fields)


def drop(db: Db, owner: str, change_id: str) -> None:
    db.execute(approvals.delete().where(_of(owner), _c.id == change_id))
