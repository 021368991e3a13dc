"""One row for each lane that has jobs: who is sending it, or how long it rests."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, exists, or_, select

from honcho_mcp.journal.database import Db, current_time, upsert
from honcho_mcp.journal.schema import accounts, import_paces, lanes, outbox

_PACE_SECONDS = 60
# A rest that only `unpark` and `end_rests` end.
PARKED = 1e10


class Pace(NamedTuple):
    """How fast an import's lanes may go with one credential."""

    gap: float
    next_step_at: float
    # Requests that were under way together are refused together, and count as one.
    has_stepped: bool
    has_waited: bool = False


_c = lanes.c
_THIS = _c.account_id == bindparam("account"), _c.name == bindparam("lane")
# A wait that starts in the future was set before the clock jumped back, and is void.
_FREE = or_(_c.busy_until <= bindparam("now"), _c.busy_since - 60 > bindparam("now"))
_DUE = (
    select(_c.name, _c.urgency)
    .where(_c.account_id == bindparam("account"), _FREE)
    .order_by(_c.urgency.desc())
    .limit(bindparam("limit"))
)
_TAKE = lanes.update().where(*_THIS, or_(_FREE, _c.holder == bindparam("sender"))).returning(_c.stalls)
_HELD = lanes.update().where(*_THIS, _c.holder == bindparam("sender"))
_HAS_JOBS = exists().where(
    outbox.c.account_id == _c.account_id, outbox.c.lane == _c.name, outbox.c.state != "set_aside"
)
_CLOSE = lanes.delete().where(*_THIS, _c.holder == bindparam("sender"), ~_HAS_JOBS)
_OWNERS = select(accounts.c.owner).where(exists().where(_c.account_id == accounts.c.id)).distinct()
_PACE = select(*(import_paces.c[name] for name in Pace._fields)).where(
    import_paces.c.credential == bindparam("credential"), import_paces.c.expires_at > bindparam("now")
)


def open_for(db: Db, keys: Collection[tuple[int, str]], *, urgent: bool) -> None:
    idle = {"urgency": current_time(db) if urgent else 0.0, "busy_since": 0.0, "busy_until": 0.0, "stalls": 0}
    rows = [{"account_id": account_id, "name": name, **idle} for account_id, name in keys]
    upsert(db, lanes, rows, replacing=("urgency",) if urgent else ())


def owners_with_jobs(db: Db) -> list[str]:
    return list(db.scalars(_OWNERS))


def any_open(db: Db, account_id: int) -> bool:
    return bool(db.scalar(select(exists().where(_c.account_id == account_id))))


def any_not_urgent(db: Db) -> bool:
    return bool(db.scalar(select(exists().where(_c.urgency == 0))))


def not_urgent(db: Db, account_id: int) -> set[str]:
    return set(db.scalars(select(_c.name).where(_c.account_id == account_id, _c.urgency == 0)))


def due(db: Db, account_id: int, limit: int) -> dict[str, bool]:
    """Whether each is urgent. Those come first."""
    found = db.execute(_DUE, {"account": account_id, "now": current_time(db), "limit": limit})
    return {name: urgency > 0 for name, urgency in found}


def take(db: Db, account_id: int, lane: str, sender: str, seconds: float) -> int | None:
    """Takes the lane's lease. Returns how often it has stalled in a row, or None if it is not free."""
    now = current_time(db)
    lease = {"holder": sender, "busy_since": now, "busy_until": now + seconds}
    return db.execute(
        _TAKE, {"account": account_id, "lane": lane, "sender": sender, "now": now, **lease}
    ).scalar()


def renew(db: Db, account_id: int, lane: str, sender: str, seconds: float) -> bool:
    """False if the lease has passed to another sender."""
    now = current_time(db)
    lease = {"busy_since": now, "busy_until": now + seconds}
    return db.execute(_HELD, {"account": account_id, "lane": lane, "sender": sender, **lease}).rowcount > 0


def release(db: Db, account_id: int, lane: str, sender: str, *, rest: float, stalls: int) -> None:
    held = {"account": account_id, "lane": lane, "sender": sender}
    if not db.execute(_CLOSE, held).rowcount:
        now = current_time(db)
        db.execute(
            _HELD, {**held, "holder": None, "busy_since": now, "busy_until": now + rest, "stalls": stalls}
        )


def rest(db: Db, account_id: int, lane: str, seconds: float) -> None:
    """Unless it is being sent."""
    now = current_time(db)
    idle = lanes.update().where(*_THIS, _c.holder.is_(None)).values(busy_since=now, busy_until=now + seconds)
    db.execute(idle.values(stalls=0), {"account": account_id, "lane": lane})


def unpark(db: Db, account_id: int, lane: str | None = None, *, after: float = 0.0) -> int:
    """That lane or else all, if parked for `after` seconds. Returns how many."""
    is_parked = _c.busy_until - _c.busy_since > PARKED / 2, _c.busy_since <= current_time(db) - after
    parked = lanes.update().where(_c.account_id == account_id, *is_parked).values(busy_until=0.0)
    return db.execute(parked if lane is None else parked.where(_c.name == lane)).rowcount


def end_rests(db: Db, account_ids: Sequence[int]) -> None:
    resting = lanes.update().where(_c.account_id.in_(account_ids), _c.holder.is_(None))
    db.execute(resting.values(busy_until=0.0, stalls=0))


def pace(db: Db, credential: str) -> Pace | None:
    row = db.execute(_PACE, {"credential": credential, "now": current_time(db)}).first()
    return Pace(*row) if row else None


def set_pace(db: Db, credential: str, new: Pace) -> None:
    now = current_time(db)
    db.execute(import_paces.delete().where(import_paces.c.expires_at <= now))
    values = new._asdict() | {"expires_at": now + _PACE_SECONDS}
    upsert(db, import_paces, [{"credential": credential, **values}], replacing=tuple(values))
