"""What the change log has told of each session's rebuilds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import bindparam, select

from honcho_mcp.journal.database import Db, many, upsert
from honcho_mcp.journal.schema import rebuilds


@dataclass(frozen=True)
class Rebuilds:
    account_id: int
    session: str
    # The session's id in Honcho now, and all that it has had or was about to have, oldest first.
    present: str
    ids: list[str]
    # The rebuild under way, named by the id that it may copy to, and when it was last heard of.
    claim: str | None = None
    heard_at: float = 0.0


_c = rebuilds.c
_OF_ACCOUNT = select(rebuilds).where(_c.account_id == bindparam("account"))
_NAMED = _OF_ACCOUNT.where(_c.session.in_(many("sessions")))
_CLAIMED = _OF_ACCOUNT.where(_c.claim.is_not(None))


def of_sessions(db: Db, account_id: int, sessions: Sequence[str]) -> list[Rebuilds]:
    """One for each, also if it has never been rebuilt."""
    rows = db.execute(_NAMED, {"account": account_id, "sessions": sessions})
    found = {row.session: Rebuilds(*row) for row in rows}
    return [found.get(name) or Rebuilds(account_id, name, name, [name]) for name in sessions]


def of_session(db: Db, account_id: int, session: str) -> Rebuilds:
    return of_sessions(db, account_id, [session])[0]


def every(db: Db, account_id: int) -> dict[str, Rebuilds]:
    return {row.session: Rebuilds(*row) for row in db.execute(_OF_ACCOUNT, {"account": account_id})}


def under_way(db: Db, account_id: int) -> list[Rebuilds]:
    return [Rebuilds(*row) for row in db.execute(_CLAIMED, {"account": account_id})]


def save(db: Db, state: Rebuilds) -> None:
    upsert(db, rebuilds, [asdict(state)], replacing=("present", "ids", "claim", "heard_at"))
