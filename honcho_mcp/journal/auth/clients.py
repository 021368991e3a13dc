"""The OAuth clients that have registered, or whose metadata documents have been fetched."""

import time
from typing import Any, NamedTuple

from sqlalchemy import select

from honcho_mcp.journal.database import Db, upsert
from honcho_mcp.journal.schema import clients

_c = clients.c


class StoredClient(NamedTuple):
    details: dict[str, Any]
    # When a fetched document must be fetched again. None for a registration.
    fresh_until: float | None


def get(db: Db, client_id: str) -> StoredClient | None:
    row = db.execute(select(_c.details, _c.fresh_until).where(_c.id == client_id)).first()
    return StoredClient(*row) if row else None


def save(db: Db, client_id: str, client: StoredClient, *, most_unapproved: int) -> None:
    """Anyone can register, so the oldest clients that nobody ever approved make room."""
    row = {"id": client_id, "saved_at": time.time(), "approved": False, **client._asdict()}
    upsert(db, clients, [row], replacing=("details", "saved_at", "fresh_until"))
    surplus = select(_c.id).where(~_c.approved).order_by(_c.saved_at.desc()).offset(most_unapproved)
    db.execute(clients.delete().where(_c.id.in_(surplus)))


def approve(db: Db, client_id: str) -> None:
    db.execute(clients.update().where(_c.id == client_id).values(approved=True))
