"""What an HTTP server keeps for each owner: their settings, and their Honcho credentials, encrypted."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, select

from honcho_mcp.journal import accounts, schema
from honcho_mcp.journal.database import Db, upsert
from honcho_mcp.journal.schema import credentials, grants, lanes, owners


class StoredCredential(NamedTuple):
    id: str
    sealed: str
    # Honcho turned it away when it was last tried.
    refused: bool


_c = credentials.c
_SETTINGS = select(owners.c.settings).where(owners.c.name == bindparam("owner"))
_CREDENTIALS = select(_c.id, _c.sealed, _c.refused).order_by(_c.refused, _c.created_at.desc())
_OF_OWNER = _CREDENTIALS.where(_c.owner == bindparam("owner"))


def ensure(db: Db, owner: str, settings: Mapping[str, object]) -> None:
    """An owner who is known already keeps their settings."""
    upsert(db, owners, [{"name": owner, "settings": dict(settings)}])


def settings(db: Db, owner: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = db.scalar(_SETTINGS, {"owner": owner})
    return found


def in_workspace(db: Db, workspace: str) -> dict[str, str]:
    """The peer of each owner who signed in to a workspace of this name, in whichever store."""
    values = owners.c.settings
    query = select(owners.c.name, values["peerName"].as_string()).where(
        values["workspace"].as_string() == workspace
    )
    return dict(db.execute(query.order_by(owners.c.name)).all())


def change_settings(db: Db, owner: str, changes: Mapping[str, object | None]) -> dict[str, Any]:
    """None unsets one. Returns them all."""
    merged = {**(settings(db, owner) or {}), **changes}
    kept = {key: value for key, value in merged.items() if value is not None}
    db.execute(owners.update().where(owners.c.name == owner).values(settings=kept))
    return kept


def delete(db: Db, owner: str) -> None:
    """Deletes the owner with every grant, credential and account."""
    db.execute(owners.delete().where(owners.c.name == owner))
    for account in accounts.of_owner(db, owner):
        accounts.delete(db, account)


def departed(db: Db, prefix: str) -> list[str]:
    """Deleted owners for whom a call that was still under way has written something."""
    name = schema.accounts.c.owner
    query = select(name).where(name.startswith(prefix), ~exists().where(owners.c.name == name))
    return list(db.scalars(query.distinct()))


def add_credential(db: Db, owner: str, credential_id: str, sealed: str) -> None:
    row = {"id": credential_id, "owner": owner, "sealed": sealed, "refused": False, "created_at": time.time()}
    db.execute(credentials.insert(), row)


def credential(db: Db, credential_id: str) -> StoredCredential | None:
    row = db.execute(_CREDENTIALS.where(_c.id == credential_id)).first()
    return StoredCredential(*row) if row else None


def credentials_of(db: Db, owner: str) -> list[StoredCredential]:
    """The likeliest to work comes first."""
    return [StoredCredential(*row) for row in db.execute(_OF_OWNER, {"owner": owner})]


def change_credential(db: Db, credential_id: str, **values: object) -> None:
    db.execute(credentials.update().where(_c.id == credential_id).values(**values))


def drop_unused_credentials(db: Db) -> list[StoredCredential]:
    """One that no grant uses stays while its owner has a backlog, since those turns were acknowledged."""
    has_grant = exists().where(grants.c.credential_id == _c.id)
    has_backlog = exists().where(
        schema.accounts.c.owner == _c.owner, lanes.c.account_id == schema.accounts.c.id
    )
    unused = credentials.delete().where(~has_grant, ~has_backlog).returning(_c.id, _c.sealed, _c.refused)
    return [StoredCredential(*row) for row in db.execute(unused)]
