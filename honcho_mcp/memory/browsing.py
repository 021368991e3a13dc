"""Reads that let a person leaf through the journal. None asks Honcho."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from math import ceil
from typing import Generic, TypeVar

from honcho_mcp.journal import entries, outbox, overview
from honcho_mcp.journal.mirror import copies
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Kind
from honcho_mcp.scope.resolve import Scope

T = TypeVar("T")

PAGE_SIZE = 50
_OPENING_CHARACTERS = 200


@dataclass(frozen=True)
class Page(Generic[T]):
    """Page 1 holds the newest."""

    items: list[T]
    number: int
    total: int

    @property
    def last(self) -> int:
        return _last_page(self.total)


@dataclass(frozen=True)
class SessionSummary:
    name: str
    kind: str
    last_at: float
    messages: int
    opening: str


@dataclass(frozen=True)
class Day:
    date: date
    people: int
    agents: int

    @property
    def total(self) -> int:
        return self.people + self.agents


@dataclass(frozen=True)
class Queued:
    job: Job
    entry: Entry | None


def _last_page(total: int) -> int:
    return max(ceil(total / PAGE_SIZE), 1)


def sessions(
    scope: Scope, number: int = 1, *, containing: str = "", size: int = PAGE_SIZE
) -> Page[SessionSummary]:
    """A page past the end gives the first."""
    visible, skip = scope.visibility, (number - 1) * size
    with scope.journal.read() as db:
        heads, total = overview.recent_sessions(db, visible, size, skip=skip, containing=containing)
        sizes = overview.sizes(db, visible, [head.name for head in heads])
        opening = partial(overview.opening, db, visible, length=_OPENING_CHARACTERS)
        summaries = [SessionSummary(*head, sizes.get(head.name, 0), opening(head.name)) for head in heads]
    if not summaries and number > 1:
        return sessions(scope, containing=containing, size=size)
    return Page(summaries, number, total)


def entry(scope: Scope, public_id: str) -> Entry | None:
    with scope.journal.read() as db:
        found = entries.by_ids(db, scope.visibility, [public_id])
    return next((each for each in found if each.forgotten_at is None), None)


def card(scope: Scope) -> list[Entry]:
    """Every agent's lines, each once."""
    with scope.journal.read() as db:
        return list({line.digest: line for line in copies.of_kind(db, scope.visibility, "card")}.values())


def count(scope: Scope, kind: Kind) -> int:
    with scope.journal.read() as db:
        return entries.count(db, replace(scope.within, kinds=(kind,)))


def activity(scope: Scope, days: int) -> list[Day]:
    """Messages on each of the last days in the user's time zone, ending with today."""
    zone = scope.zone
    tomorrow = datetime.now(zone).date() + timedelta(days=1)
    dates = [tomorrow - timedelta(days=back) for back in range(days, -1, -1)]
    midnights = [datetime.combine(day, time(), zone).timestamp() for day in dates]
    with scope.journal.read() as db:
        counts = overview.messages_between(db, scope.visibility, midnights)
    pairs = zip(dates, map(Counter, counts), strict=False)
    return [Day(day, by_role["user"] + by_role["guest"], by_role["agent"]) for day, by_role in pairs]


def backlog(scope: Scope) -> tuple[list[Queued], list[Queued]]:
    """The oldest of what is set aside, and of what waits, for this workspace."""
    ids = scope.identity.account_ids
    with scope.journal.read() as db:
        set_aside, waiting = outbox.set_aside(db, ids, PAGE_SIZE), overview.waiting_jobs(db, ids, PAGE_SIZE)
        entry_ids = [job.entry_id for job in set_aside + waiting if job.entry_id]
        found = entries.by_row_ids(db, scope.visibility, entry_ids)

    def queued(jobs: list[Job]) -> list[Queued]:
        # A long message is several jobs.
        distinct = {(job.action, job.entry_id or -job.id): job for job in jobs}
        return [Queued(job, found.get(job.entry_id or 0)) for job in distinct.values()]

    return queued(set_aside), queued(waiting)
