"""Reads that let a person leaf through the journal. None asks Honcho."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from honcho_mcp.journal import entries, outbox, overview
from honcho_mcp.journal.mirror import copies
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope

PAGE_SIZE = 50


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


def entry(scope: Scope, public_id: str) -> Entry | None:
    with scope.journal.read() as db:
        found = entries.by_ids(db, scope.visibility, [public_id])
    return next((each for each in found if each.forgotten_at is None), None)


def card(scope: Scope) -> list[Entry]:
    """Every agent's lines, each once."""
    with scope.journal.read() as db:
        return list({line.digest: line for line in copies.of_kind(db, scope.visibility, "card")}.values())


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
