"""What Honcho has still to be told. Jobs of one lane go in order; a finished job is deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, func, select

from honcho_mcp.journal import lanes
from honcho_mcp.journal.database import Db, many
from honcho_mcp.journal.schema import accounts, outbox

Action = Literal[
    "message",
    "fact",
    "delete_fact",
    "delete_session",
    "delete_workspace",
    "annotate",
    "change",
    "mark",
    "blank",
    "rebuild",
]
State = Literal["waiting", "sent", "refused", "set_aside"]


@dataclass
class Job:
    """`sent` means that an attempt was made and its fate is unknown; `refused` that it was turned away."""

    account_id: int
    lane: str
    action: Action
    payload: dict[str, Any]
    queued_at: float
    entry_id: int | None = None
    state: State = "waiting"
    failures: int = 0
    attempted_at: float | None = None
    # When a look first failed to find the last attempt in Honcho, or first found a deletion unpurged.
    missed_at: float | None = None
    error: str | None = None
    id: int = 0


class Tally(NamedTuple):
    account_id: int
    action: Action
    state: State
    jobs: int
    entries: int
    oldest: float


_c = outbox.c
_INSERT = outbox.insert()
_OF_LANE = select(outbox).where(_c.account_id == bindparam("account"), _c.lane == bindparam("lane"))
_HEAD = _OF_LANE.where(_c.state != "set_aside").order_by(_c.id).limit(bindparam("limit"))
_OF_ENTRIES = select(outbox).where(_c.entry_id.in_(many("entries")))
_CHANGE = outbox.update().where(_c.id.in_(many("jobs")))
_FINISH = outbox.delete().where(_c.id.in_(many("jobs")))


def add(db: Db, jobs: Sequence[Job], *, urgent: bool = True) -> None:
    """Lanes with urgent jobs are served first, so that an import does not delay a live turn."""
    if jobs:
        db.execute(
            _INSERT, [{name: value for name, value in vars(job).items() if name != "id"} for job in jobs]
        )
        lanes.open_for(db, {(job.account_id, job.lane) for job in jobs}, urgent=urgent)


def head(db: Db, account_id: int, lane: str, limit: int) -> list[Job]:
    return [Job(*row) for row in db.execute(_HEAD, {"account": account_id, "lane": lane, "limit": limit})]


def of_entries(db: Db, entry_ids: Sequence[int]) -> list[Job]:
    return [Job(*row) for row in db.execute(_OF_ENTRIES, {"entries": entry_ids})]


def change(db: Db, jobs: Sequence[Job], **values: object) -> int:
    """Returns how many of the jobs still exist."""
    return db.execute(_CHANGE, {"jobs": [job.id for job in jobs], **values}).rowcount if jobs else 0


def finish(db: Db, jobs: Sequence[Job]) -> None:
    if jobs:
        db.execute(_FINISH, {"jobs": [job.id for job in jobs]})


def set_aside(db: Db, account_ids: Sequence[int], limit: int | None = None) -> list[Job]:
    query = select(outbox).where(_c.account_id.in_(account_ids), _c.state == "set_aside")
    return [Job(*row) for row in db.execute(query.order_by(_c.id).limit(limit))]


def retry_set_aside(db: Db, account_ids: Sequence[int]) -> int:
    jobs = set_aside(db, account_ids)
    chosen = outbox.update().where(_c.account_id.in_(account_ids), _c.state == "set_aside")
    # As `refused`, so that a look comes before the next attempt.
    db.execute(chosen.values(state="refused", failures=0, error=None))
    lanes.open_for(db, {(job.account_id, job.lane) for job in jobs}, urgent=True)
    return len(jobs)


def is_waiting(db: Db, owner: str, lane: str | None = None, *, only_pending: int | None = None) -> bool:
    """With `only_pending`, no other pending account counts.

    It is one statement, so that jobs which move between the owner's accounts are not missed.
    """
    owned = select(accounts.c.id).where(accounts.c.owner == owner)
    if only_pending is not None:
        owned = owned.where((accounts.c.kind != "pending") | (accounts.c.id == only_pending))
    query = select(_c.id).where(_c.account_id.in_(owned), _c.state != "set_aside").limit(1)
    return db.scalar(query if lane is None else query.where(_c.lane == lane)) is not None


def tallies(db: Db, account_ids: Sequence[int] | None = None) -> list[Tally]:
    """Of these accounts, or of every account."""
    groups = _c.account_id, _c.action, _c.state
    query = select(*groups, func.count(), func.count(_c.entry_id.distinct()), func.min(_c.queued_at))
    if account_ids is not None:
        query = query.where(_c.account_id.in_(account_ids))
    return [Tally(*row) for row in db.execute(query.group_by(*groups))]
