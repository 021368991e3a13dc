"""Who may use an HTTP server, and the digests of the tokens that prove it."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, exists, func, or_, select

from honcho_mcp.journal.auth.owners import StoredCredential
from honcho_mcp.journal.database import Db, many, upsert
from honcho_mcp.journal.schema import credentials, grants, owners, tokens

TokenKind = Literal["code", "access", "refresh", "cookie"]


@dataclass(frozen=True)
class Grant:
    """An OAuth client that was approved, a token made for a header, or a browser that signed in."""

    id: str
    owner: str
    kind: Literal["oauth", "token", "browser"]
    name: str
    scope: str
    created_at: float
    # The URL that it is good for. None: any server on this journal.
    audience: str | None = None
    client_id: str | None = None
    credential_id: str | None = None
    # Where an app had the browser sent, without a port.
    returns_to: str | None = None
    # Stands for the browser in which it was made.
    browser: str | None = None
    # The IP addresses of that browser, and of the last use.
    made_from: str | None = None
    used_from: str | None = None
    used_at: float | None = None


class Token(NamedTuple):
    digest: str
    grant_id: str
    kind: TokenKind
    scope: str
    expires_at: float | None
    details: dict[str, Any] | None = None


class Access(NamedTuple):
    """All that a request needs to know about the token that it came with."""

    token: Token
    grant: Grant
    settings: dict[str, Any]
    credential: StoredCredential | None


_t = tokens.c
_UNEXPIRED = or_(_t.expires_at.is_(None), _t.expires_at > bindparam("now"))
_TOKEN = [_t[name] for name in Token._fields]
_ACCESS = (
    select(*_TOKEN, *grants.c, owners.c.settings, credentials.c.sealed, credentials.c.refused)
    .select_from(
        tokens.join(grants).join(owners).outerjoin(credentials, credentials.c.id == grants.c.credential_id)
    )
    .where(_t.digest.in_(many("digests")), _UNEXPIRED)
)


def add(db: Db, grant: Grant) -> None:
    db.execute(grants.insert(), asdict(grant))


def add_tokens(db: Db, *new: Token) -> None:
    upsert(db, tokens, [token._asdict() for token in new])


def find(db: Db, digests: Collection[str]) -> dict[str, Access]:
    """By digest, in one query. An expired or revoked token is left out."""
    found = {}
    for *row, settings, sealed, refused in db.execute(
        _ACCESS, {"digests": list(digests), "now": time.time()}
    ):
        token, grant = Token(*row[: len(_TOKEN)]), Grant(*row[len(_TOKEN) :])
        credential = StoredCredential(grant.credential_id, sealed, refused) if grant.credential_id else None
        found[token.digest] = Access(token, grant, settings, credential)
    return found


def first_token(db: Db, grant_id: str) -> Token | None:
    """The code or cookie that a grant began with. None once a code is spent, or the grant has ended."""
    is_first = _t.kind.in_(("code", "cookie"))
    query = select(*_TOKEN, _t.spent_at).where(_t.grant_id == grant_id, is_first, _UNEXPIRED)
    rows = db.execute(query, {"now": time.time()}).all()
    return Token(*rows[0][:-1]) if rows and not any(row.spent_at for row in rows) else None


def code_details(db: Db, grant_id: str) -> dict[str, Any]:
    """Empty once its code's row has been dropped."""
    return db.scalar(select(_t.details).where(_t.grant_id == grant_id, _t.kind == "code").limit(1)) or {}


def note_use(db: Db, grant_id: str, when: float, address: str | None) -> None:
    db.execute(grants.update().where(grants.c.id == grant_id).values(used_at=when, used_from=address))


def spend(db: Db, digest: str, *, keep_seconds: float) -> bool:
    """True for the first caller only. The row is kept for a while, so that a replay is recognised."""
    now = time.time()
    unspent = tokens.update().where(_t.digest == digest, _t.spent_at.is_(None))
    return db.execute(unspent.values(spent_at=now, expires_at=now + keep_seconds)).rowcount > 0


def spent_at(db: Db, digest: str) -> float | None:
    when: float | None = db.scalar(select(_t.spent_at).where(_t.digest == digest))
    return when


def listed(db: Db, **columns: str) -> list[tuple[Grant, float | None]]:
    """The grants in force that have these values, oldest first. Each comes with the time when it lapses."""
    query = (
        select(*grants.c, func.max(_t.expires_at))
        .where(*(grants.c[name] == value for name, value in columns.items()))
        .join(tokens)
        .where(_t.kind != "code", _t.spent_at.is_(None), _UNEXPIRED)
        .group_by(*grants.c)
        .order_by(grants.c.created_at)
    )
    return [(Grant(*row), lapses) for *row, lapses in db.execute(query, {"now": time.time()})]


def revoke(db: Db, grant_id: str) -> None:
    db.execute(grants.delete().where(grants.c.id == grant_id))


def revoke_all(db: Db) -> None:
    db.execute(grants.delete())
    db.execute(credentials.delete())


def drop_expired(db: Db) -> None:
    db.execute(tokens.delete().where(_t.expires_at <= time.time()))
    db.execute(grants.delete().where(~exists().where(_t.grant_id == grants.c.id)))
